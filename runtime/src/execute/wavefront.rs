//! Runs blocks of iterations by a schedule, each after those that it depends on.

use super::{Job, Refusal, Totals, Worker, Workspace, fold, wait_until};
use crate::dispatch::reuse::Entry;
use crate::generated::Extra;
use crate::profile::{self, Phase};
use crate::schedule::Schedule;
use crate::team;
use std::sync::atomic::Ordering::{Acquire, Release};

/// Sees to it that the entry has a schedule for the job's threads. Returns whether it is new.
pub(super) fn prepare(job: Job, entry: &mut Entry) -> Result<bool, Refusal> {
    let mut is_new = false;
    if entry.schedule.is_none() {
        entry.is_worth_inspecting(job)?;
        let schedule;
        (schedule, is_new) = Schedule::of(job, &entry.records, entry.pattern.as_deref());
        entry.schedule = Some(schedule);
    }
    let schedule = entry
        .schedule
        .as_mut()
        .and_then(Option::as_mut)
        .ok_or(Refusal::Unfit)?;
    if !is_new {
        profile::schedule_reused();
    }
    schedule
        .assign(job.threads, job.time.is_some())
        .then_some(is_new)
        .ok_or(Refusal::Unfit)
}

pub(super) fn run(
    job: Job,
    entry: &Entry,
    workspace: &mut Workspace,
    totals: &Totals,
) -> Option<&'static str> {
    let (call, schedule) = (job.call, entry.schedule.as_ref()?.as_ref()?);
    let (blocks, threads) = (schedule.blocks(), schedule.threads());
    let has_results = call.of.fold.is_some();
    workspace
        .records
        .resize(if has_results { blocks } else { 1 }, call.of.record_words)?;
    workspace.counters(threads)?;
    let (records, progress) = (&workspace.records, &workspace.counters);
    let record = |block: usize| records.get(if has_results { block } else { 0 });
    profile::phase(Phase::Executor);
    team::run(threads, &|thread, count| {
        let mut worker = Worker::new(job, totals);
        if count < threads {
            // The original order needs no waits.
            return (0..blocks)
                .filter(|_| thread == 0)
                .for_each(|block| worker.run(schedule.range(block), record(block), Extra::None));
        }
        for ((block, waits), done) in schedule.tasks(thread).zip(1..) {
            for wait in waits {
                worker.waited += wait_until(|| {
                    progress[wait.thread as usize].0.load(Acquire) >= wait.tasks.into()
                });
            }
            worker.run(schedule.range(block), record(block), Extra::None);
            progress[thread].0.store(done, Release);
        }
    });
    fold(
        call,
        (0..blocks).map(|block| (schedule.range(block), record(block))),
    );
    Some("wavefront")
}
