//! Runs the chunks of a call in any order, on its threads.

use super::{Grid, Job, Totals, Worker, Workspace, share_out};
use std::sync::atomic::Ordering::Relaxed;

/// A first call runs one chunk in so many before its threads start.
const SAMPLED: usize = 16;

/// Calls `work` once with each chunk.
///
/// Threads that share cache lines slow each other, so their times added up may be far more than one
/// thread would take. The sample shows that, and the original loop then gets its trial early.
pub(super) fn each(
    job: Job,
    grid: Grid,
    workspace: &mut Workspace,
    totals: &Totals,
    work: &(dyn Fn(&mut Worker, usize) + Sync),
) {
    let samples = job.is_first && job.threads > 1 && grid.chunks >= SAMPLED;
    let is_sampled = |chunk: &usize| samples && chunk % SAMPLED == SAMPLED / 2;
    let run = |chunks: &mut dyn Iterator<Item = usize>| {
        let mut worker = Worker::new(job, totals);
        chunks.for_each(|chunk| work(&mut worker, chunk));
    };
    let alone = samples.then(|| {
        let mut sample = (0..grid.chunks).filter(is_sampled);
        let count = sample.clone().count();
        run(&mut sample);
        totals.busy.load(Relaxed) * grid.chunks as u64 / count as u64
    });
    share_out(grid.chunks, job.threads, workspace, &|chunks| {
        run(&mut chunks.filter(|chunk| !is_sampled(chunk)))
    });
    alone.inspect(|&alone| _ = totals.busy.fetch_min(alone, Relaxed));
}
