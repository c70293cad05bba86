//! Runs chunks at once, and takes the terms of their ordered sums in turn.

use super::{Around, Job, Totals, Worker, Workspace};
use crate::dispatch::reuse::Entry;
use crate::generated::Bytes;
use crate::profile::{self, Phase};
use crate::team;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Each thread's buffer. A thread that fills it waits for its chunk's turn.
const BUFFER_BYTES: u64 = 1 << 20;

/// `None` if memory is short, and then no chunk has run.
pub(super) fn each(
    job: Job,
    entry: &Entry,
    workspace: &mut Workspace,
    totals: &Totals,
    around: &Around,
) -> Option<()> {
    let (call, drain, grid) = (job.call, job.plan.drain()?, entry.grid);
    let threads = job.threads.min(grid.chunks);
    workspace.counters(2)?;
    while workspace.buffers.len() < threads {
        workspace.buffers.try_reserve(1).ok()?;
        workspace.buffers.push(Bytes::zeroed(BUFFER_BYTES, 0)?);
    }
    profile::scratch(threads * BUFFER_BYTES as usize);
    let (taken, turn, buffers) = (
        &workspace.counters[0].0,
        &workspace.counters[1].0,
        &workspace.buffers,
    );
    profile::phase(Phase::Executor);
    team::run(threads, &|thread, _| {
        let mut worker = Worker::new(job, totals);
        // Chunks are taken in order, so the one whose turn it is always has a thread.
        for chunk in std::iter::repeat_with(|| taken.fetch_add(1, Relaxed))
            .take_while(|&chunk| chunk < grid.chunks as u64)
        {
            let (record, waited) = (entry.records.get(chunk as usize), std::cell::Cell::new(0));
            let await_turn =
                || waited.set(waited.get() + super::wait_until(|| turn.load(Acquire) == chunk));
            around(chunk as usize, &mut || {
                worker.run_with(grid.range(chunk as usize), |body, range| {
                    call.stream([body, drain], range, record, &buffers[thread], await_turn)
                })
            });
            await_turn();
            turn.store(chunk + 1, Release);
            worker.waited += waited.get();
        }
    });
    Some(())
}
