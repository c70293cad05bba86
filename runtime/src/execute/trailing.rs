//! Runs a serial loop just behind the chain that it follows.

use super::{Grid, Job, Link, Totals, Worker, Workspace, fold, wait_until};
use crate::dispatch::reuse::Entry;
use crate::generated::Extra;
use crate::profile::{self, Phase};
use crate::team;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Each thread has at least so many chunks, or too much of the loop would be left for the end.
const LEAST_CHUNKS: usize = 16;

/// All threads take the leaders' chunks in order. The first puts the loop's own before those.
pub(super) fn run(
    job: Job,
    entry: &Entry,
    workspace: &mut Workspace,
    totals: &Totals,
    link: &Link,
) -> Option<&'static str> {
    let (call, records) = (job.call, &entry.records);
    let chunks = call.leader?.chunks.max(LEAST_CHUNKS * job.threads);
    let grid = Grid {
        chunks: chunks.min(call.count as usize),
        grain: 1,
        ..entry.grid
    };
    let (taken, done) = workspace.counters(1 + grid.chunks)?.split_first()?;
    let leader = link.take_along()?;
    let lead = || {
        let chunk = taken.0.fetch_add(1, Relaxed) as usize;
        done.get(chunk).map(|done| {
            leader.run(grid.range(chunk));
            done.0.store(1, Release);
        })
    };
    profile::phase(Phase::Executor);
    team::run(job.threads, &|thread, _| {
        if thread > 0 {
            return std::iter::from_fn(lead).for_each(drop);
        }
        let mut worker = Worker::new(job, totals);
        for (chunk, done) in done.iter().enumerate() {
            let is_ready = || done.0.load(Acquire) != 0;
            while !is_ready() && lead().is_some() {}
            worker.waited += wait_until(is_ready);
            worker.run(grid.range(chunk), records.get(0), Extra::None);
        }
    });
    leader.release();
    fold(call, [(0..call.count, records.get(0))].into_iter());
    Some("trailing")
}
