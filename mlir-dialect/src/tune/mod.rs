//! The tuner: compiles a shortlist of layouts, checks each against plain CSR, and times them.

mod check;
mod report;
mod runner;
mod shortlist;
mod structure;

use std::time::Instant;

use anyhow::{Context, Result};
use compass_mtx::Matrix;
use indicatif::ProgressBar;

use crate::{jit, kernel::Source, layout::Values, session::Session};
use check::{Reference, tolerance};
pub use report::{Candidate, Report};
use runner::{Arguments, Kernel, Plan};
use structure::Structure;

/// The fastest few candidates stay in memory, and are timed again in turn.
const FINALISTS: usize = 3;
const ROUNDS: usize = 7;
/// A timed batch of calls lasts at least this long.
const BATCH_SECONDS: f64 = 2e-3;

/// What to try, beyond the matrix and the kernel.
#[derive(Default)]
pub struct Choices {
    /// Lists of transforms, in place of the shortlist.
    pub only: Vec<String>,
    pub round: Option<Values>,
}

/// The seconds of one call, in a batch that follows a warm-up.
fn time(plan: &Plan, arguments: &mut Arguments) -> f64 {
    let mut batch = |calls: usize| {
        let start = Instant::now();
        plan.run(arguments, calls);
        start.elapsed().as_secs_f64() / calls as f64
    };
    let calls = (BATCH_SECONDS / batch(1).max(1e-8)).ceil();
    batch(calls as usize)
}

pub fn tune(
    session: &Session,
    source: &Source,
    matrix: &Matrix,
    choices: &Choices,
    progress: &ProgressBar,
) -> Result<Report> {
    let (start, threads) = (Instant::now(), jit::threads());
    let structure = Structure::of(matrix);
    progress.set_message("plain CSR");
    let plain = Kernel::compile(session, source, "")?.inspect(matrix, &matrix.val)?;
    let reference = {
        let magnitudes: Vec<_> = matrix.val.iter().map(|value| value.abs()).collect();
        Reference::new(
            &plain,
            &Kernel::compile(session, source, "")?.inspect(matrix, &magnitudes)?,
        )
    };
    let list = match &choices.only[..] {
        [] => shortlist::shortlist(&structure, &plain.kernel.signature, choices.round, threads),
        only => only.to_vec(),
    };
    progress.set_length(list.len() as u64 + 1);

    let mut arguments = plain.arguments();
    let (mut candidates, mut finalists) = (Vec::<Candidate>::new(), vec![]);
    for transforms in list {
        progress.set_message(transforms.clone());
        let kernel = Kernel::compile(session, source, &transforms)
            .with_context(|| format!("with '{transforms}'"))?;
        let before = Instant::now();
        let plan = kernel
            .inspect(matrix, &matrix.val)
            .with_context(|| format!("cannot inspect with '{transforms}'"))?;
        let inspector_seconds = before.elapsed().as_secs_f64();
        let error = reference.error(&plan);
        let correct = error <= tolerance(&plan);
        candidates.push(Candidate {
            transforms,
            seconds: (0..3)
                .map(|_| time(&plan, &mut arguments))
                .fold(f64::MAX, f64::min),
            bytes_per_entry: plan.bytes() as f64 / structure.entries.max(1) as f64,
            inspector_seconds,
            error,
            value_error: plan.rounding(),
            correct,
            ..Candidate::default()
        });
        finalists.extend(correct.then_some((candidates.len() - 1, plan)));
        finalists.sort_by(|a, b| candidates[a.0].seconds.total_cmp(&candidates[b.0].seconds));
        finalists.truncate(FINALISTS);
        progress.inc(1);
    }

    progress.set_message("the fastest, again");
    let mut plain_seconds = f64::MAX;
    for _ in 0..ROUNDS {
        plain_seconds = plain_seconds.min(time(&plain, &mut arguments));
        for (number, plan) in &finalists {
            let seconds = &mut candidates[*number].seconds;
            *seconds = seconds.min(time(plan, &mut arguments));
        }
    }
    progress.finish_and_clear();
    let (kernel, tuning_seconds) = (source.name.clone(), start.elapsed().as_secs_f64());
    Ok(Report {
        kernel,
        matrix: structure,
        threads,
        plain_seconds,
        candidates,
        best: None,
        tuning_seconds,
    }
    .ranked())
}

/// The entries on and below the diagonal.
pub fn lower_triangle(mut matrix: Matrix) -> Matrix {
    let (mut start, mut kept) = (0, 0);
    for row in 0..matrix.rows {
        let end = matrix.ptr[row + 1] as usize;
        let count = matrix.idx[start..end].partition_point(|&column| column as usize <= row);
        matrix.idx.copy_within(start..start + count, kept);
        matrix.val.copy_within(start..start + count, kept);
        (start, kept) = (end, kept + count);
        matrix.ptr[row + 1] = kept as i32;
    }
    matrix.idx.truncate(kept);
    matrix.val.truncate(kept);
    Matrix {
        imag: None,
        ..matrix
    }
}
