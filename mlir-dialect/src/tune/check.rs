//! Whether a candidate gives plain CSR's results.

use super::runner::Plan;
use crate::transform::rounding_bound;

/// Plain CSR's results, and the size against which a difference from each counts.
pub struct Reference {
    results: Vec<f64>,
    scales: Vec<f64>,
}

impl Reference {
    /// Sums may cancel, so the scale includes what the kernel gives for the values' magnitudes.
    pub fn new(plain: &Plan, of_magnitudes: &Plan) -> Self {
        let results = plain.results();
        let finite = |value: f64| if value.is_finite() { value.abs() } else { 0.0 };
        let mut scales: Vec<_> = results
            .iter()
            .zip(of_magnitudes.results())
            .map(|(&a, b)| finite(a).max(finite(b)))
            .collect();
        let floor = 1e-3
            * scales
                .iter()
                .map(|scale| scale / results.len() as f64)
                .sum::<f64>();
        scales.iter_mut().for_each(|scale| *scale += floor);
        Self { results, scales }
    }

    pub fn error(&self, plan: &Plan) -> f64 {
        let error =
            |((found, &wanted), scale): ((f64, &f64), &f64)| match (found - wanted).abs() / scale {
                _ if found == wanted || (found.is_nan() && wanted.is_nan()) => 0.0,
                error if error.is_finite() => error,
                _ => f64::MAX,
            };
        plan.results()
            .into_iter()
            .zip(&self.results)
            .zip(&self.scales)
            .map(error)
            .fold(0.0, f64::max)
    }
}

/// The error that another order of summing, and any rounding that was asked for, can explain.
pub fn tolerance(plan: &Plan) -> f64 {
    let signature = &plan.kernel.signature;
    let single = signature
        .parameters
        .iter()
        .any(|parameter| parameter.written && parameter.element == "f32");
    let rounding = if signature.layout.rounded {
        8.0 * rounding_bound(signature.layout.values)
    } else {
        0.0
    };
    rounding + if single { 1e-3 } else { 1e-10 }
}
