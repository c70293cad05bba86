//! Models of a time on `p` threads: `a + b/p`, and perhaps a term that grows with `p`.

use compass_terminal::units::time;
use std::fmt;

/// A model needs a point more than it has terms, or any data would fit it.
pub const LEAST_POINTS: usize = 3;
/// The relative error that is put down to noise.
const NOISE: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Term {
    Constant,
    Shared,
    Linear,
    Logarithmic,
}

impl Term {
    fn at(self, threads: u32) -> f64 {
        let threads = f64::from(threads);
        match self {
            Self::Constant => 1.0,
            Self::Shared => 1.0 / threads,
            Self::Linear => threads,
            Self::Logarithmic => threads.log2(),
        }
    }
}

#[derive(Debug)]
pub struct Model {
    /// With coefficients in nanoseconds, none negative.
    terms: Vec<(Term, f64)>,
    /// The root of the mean square of the relative errors.
    pub error: f64,
}

impl Model {
    /// The model of some times at different thread counts, if they are enough and not all zero.
    pub fn fit(points: &[(u32, f64)]) -> Option<Self> {
        use Term::*;
        if points.len() < LEAST_POINTS || points.iter().all(|point| point.1 == 0.0) {
            return None;
        }
        // Dropping terms in turn is how least squares is kept from negative coefficients.
        let plain: [&[Term]; 3] = [&[Constant], &[Shared], &[Constant, Shared]];
        let best = |choices: Vec<Vec<Term>>| {
            let models = choices
                .into_iter()
                .filter_map(|terms| least_squares(&terms, points));
            models.min_by(|a, b| a.error.total_cmp(&b.error))
        };
        let simple = best(plain.map(Vec::from).into())?;
        if points.len() == LEAST_POINTS || simple.error <= NOISE {
            return Some(simple);
        }
        let bases = plain.into_iter().chain([&[][..]]);
        let growing = best(
            bases
                .flat_map(|base| [Linear, Logarithmic].map(|term| [base, &[term]].concat()))
                .collect(),
        );
        growing
            .filter(|growing| growing.error <= simple.error / 2.0)
            .or(Some(simple))
    }

    pub fn at(&self, threads: u32) -> f64 {
        self.terms
            .iter()
            .map(|(term, coefficient)| coefficient * term.at(threads))
            .sum()
    }
}

/// The best coefficients of `terms`, unless one of them is negative.
fn least_squares(terms: &[Term], points: &[(u32, f64)]) -> Option<Model> {
    // A phase may take no time at some count, and must not get an infinite weight there.
    let floor = points.iter().map(|point| point.1).fold(0.0, f64::max) / 100.0;
    let scale = |time: f64| time.max(floor);
    // The normal equations, with the right-hand side last. They are positive definite.
    let size = terms.len();
    let mut rows = vec![vec![0.0; size + 1]; size];
    for &(threads, time) in points {
        let values: Vec<f64> = terms
            .iter()
            .map(|term| term.at(threads))
            .chain([time])
            .map(|value| value / scale(time))
            .collect();
        for (row, left) in rows.iter_mut().zip(&values) {
            row.iter_mut()
                .zip(&values)
                .for_each(|(sum, right)| *sum += left * right);
        }
    }
    for pivot in 0..size {
        let unit: Vec<f64> = rows[pivot]
            .iter()
            .map(|value| value / rows[pivot][pivot])
            .collect();
        for row in &mut rows {
            let factor = row[pivot];
            row.iter_mut()
                .zip(&unit)
                .for_each(|(value, unit)| *value -= factor * unit);
        }
        rows[pivot] = unit;
    }
    let mut model = Model {
        terms: terms
            .iter()
            .zip(rows)
            .map(|(&term, row)| (term, row[size]))
            .collect(),
        error: 0.0,
    };
    let squares = points
        .iter()
        .map(|&(threads, time)| ((model.at(threads) - time) / scale(time)).powi(2));
    model.error = (squares.sum::<f64>() / points.len() as f64).sqrt();
    model
        .terms
        .iter()
        .all(|term| term.1 >= 0.0)
        .then_some(model)
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self
            .terms
            .iter()
            .filter(|term| term.1 >= 0.5)
            .map(|&(term, coefficient)| {
                let factor = ["", " / p", " · p", " · log2(p)"][term as usize];
                format!("{}{factor}", time(coefficient))
            });
        write!(f, "{}", terms.collect::<Vec<_>>().join(" + "))
    }
}

#[cfg(test)]
mod tests {
    use super::Model;

    /// Fits milliseconds.
    fn fit(counts: &[u32], time: impl Fn(f64) -> f64) -> Option<Model> {
        Model::fit(&Vec::from_iter(
            counts
                .iter()
                .map(|&count| (count, 1e6 * time(count.into()))),
        ))
    }

    fn formula(time: impl Fn(f64) -> f64) -> String {
        fit(&[1, 2, 4, 8, 16], time).unwrap().to_string()
    }

    #[test]
    fn exact_laws_are_recovered() {
        assert_eq!(formula(|p| 5.0 + 80.0 / p), "5.00 ms + 80.0 ms / p");
        assert_eq!(formula(|_| 7.0), "7.00 ms");
        assert_eq!(
            formula(|p| 5.0 + 80.0 / p + 2.0 * p),
            "5.00 ms + 80.0 ms / p + 2.00 ms · p"
        );
        assert_eq!(formula(|p| 3.0 * p.log2()), "3.00 ms · log2(p)");
    }

    #[test]
    fn noise_is_not_growth() {
        let model = formula(|p| (5.0 + 80.0 / p) * if p == 16.0 { 1.04 } else { 0.99 });
        assert!(!model.contains('·'), "{model}");
    }

    #[test]
    fn a_superlinear_speed_up_predicts_no_negative_time() {
        assert!(fit(&[1, 2, 4, 8], |p| 100.0 / p - 10.0).unwrap().at(1024) > 0.0);
    }

    #[test]
    fn a_model_has_fewer_terms_than_points() {
        assert!(fit(&[1, 2], |p| 1.0 / p).is_none());
        assert!(
            !fit(&[1, 2, 4], |p| 1.0 / p + p)
                .unwrap()
                .to_string()
                .contains('·')
        );
    }
}
