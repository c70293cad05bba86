//! Runs blocks of iterations by a schedule, each after those that it depends on.
//!
//! An iteration of a solve mostly waits for the arithmetic of the one before it. So where a loop
//! has a body for pairs, each thread has two lanes of blocks, and runs them in step while both are
//! ready.

use super::{Counter, Job, Refusal, Totals, Worker, Workspace, fold, wait_until};
use crate::dispatch::reuse::Entry;
use crate::generated::{Extra, Record};
use crate::profile::{self, Phase};
use crate::schedule::{Schedule, Wait};
use crate::team;
use std::iter::Peekable;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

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
        .assign(job.threads * job.plan.lanes(), job.time.is_some())
        .then_some(is_new)
        .ok_or(Refusal::Unfit)
}

/// One of the sequences of blocks that a thread runs.
struct Lane<'a, Tasks: Iterator> {
    tasks: Peekable<Tasks>,
    /// The block that it is in, and the iterations that are left of it.
    block: usize,
    left: Range<u64>,
    /// How many blocks it has done.
    done: &'a AtomicU64,
}

impl<'a, Tasks: Iterator<Item = (usize, &'a [Wait])>> Lane<'a, Tasks> {
    /// Whether it has iterations that may run now. It starts its next block if it can.
    fn is_ready(&mut self, schedule: &Schedule, progress: &[Counter]) -> bool {
        let is_over =
            |wait: &Wait| progress[wait.lane as usize].0.load(Acquire) >= wait.tasks.into();
        if self.left.is_empty()
            && let Some((block, _)) = self.tasks.next_if(|(_, waits)| waits.iter().all(is_over))
        {
            (self.block, self.left) = (block, schedule.range(block));
        }
        !self.left.is_empty()
    }

    fn length(&self) -> u64 {
        self.left.end - self.left.start
    }

    /// So many of the iterations that were left have run.
    fn pass(&mut self, count: u64) {
        self.left.start += count;
        if self.left.is_empty() {
            self.done.store(self.done.load(Relaxed) + 1, Release);
        }
    }
}

pub(super) fn run(
    job: Job,
    entry: &Entry,
    workspace: &mut Workspace,
    totals: &Totals,
) -> Option<&'static str> {
    let (call, schedule) = (job.call, entry.schedule.as_ref()?.as_ref()?);
    let (blocks, each) = (schedule.blocks(), job.plan.lanes());
    let has_results = call.of.fold.is_some();
    workspace
        .records
        .resize(if has_results { blocks } else { 1 }, call.of.record_words)?;
    workspace.counters(schedule.lanes())?;
    let (records, progress) = (&workspace.records, &workspace.counters);
    let record = |block: usize| records.get(if has_results { block } else { 0 });
    profile::phase(Phase::Executor);
    team::run(job.threads, &|thread, count| {
        let mut worker = Worker::new(job, totals);
        if count < job.threads {
            // The original order needs no waits.
            return (0..blocks)
                .filter(|_| thread == 0)
                .for_each(|block| worker.run_single(schedule.range(block), record(block)));
        }
        let mut lanes = [0, each - 1]
            .map(|own| thread * each + own)
            .map(|lane| Lane {
                tasks: schedule.tasks(lane).peekable(),
                block: 0,
                left: 0..0,
                done: &progress[lane].0,
            });
        let lanes = &mut lanes[..each];
        loop {
            let mut ready = lanes
                .iter_mut()
                .filter_map(|lane| lane.is_ready(schedule, progress).then_some(lane));
            match (ready.next(), ready.next()) {
                (Some(first), Some(second)) => {
                    let length = first.length().min(second.length());
                    worker.run_pair([first.left.start, second.left.start], length, record(0));
                    [first, second]
                        .into_iter()
                        .for_each(|lane| lane.pass(length));
                }
                (Some(only), None) => {
                    worker.run_single(only.left.clone(), record(only.block));
                    only.pass(only.length());
                }
                _ => {
                    if lanes.iter_mut().all(|lane| lane.tasks.peek().is_none()) {
                        break;
                    }
                    worker.waited += wait_until(|| {
                        lanes
                            .iter_mut()
                            .any(|lane| lane.is_ready(schedule, progress))
                    });
                }
            }
        }
    });
    fold(
        call,
        (0..blocks).map(|block| (schedule.range(block), record(block))),
    );
    let is_paired = job.plan.is_paired(job.chooser.best(job.plan));
    Some(if is_paired {
        "wavefront-pairs"
    } else {
        "wavefront"
    })
}

impl Worker<'_> {
    /// Runs iterations that have no others beside them. Where pairs are an option, only they are
    /// timed.
    fn run_single(&mut self, range: Range<u64>, record: Record) {
        let Job {
            call,
            plan,
            chooser,
            ..
        } = self.job;
        if plan.lanes() == 1 {
            self.run(range, record, Extra::None);
            return;
        }
        let best = chooser.best(plan);
        let body = plan.body(best - usize::from(plan.is_paired(best)));
        self.totals.watch(range, |range| {
            _ = call.run(body, range, record, Extra::None)
        });
    }

    /// Runs two independent ranges of one length, with whichever body is due.
    fn run_pair(&mut self, starts: [u64; 2], length: u64, record: Record) {
        let Job { call, plan, .. } = self.job;
        self.timer.time(2 * length, |body| {
            let run =
                |start, extra| _ = call.run(plan.body(body), start..start + length, record, extra);
            match plan.is_paired(body) {
                true => run(starts[0], Extra::Partner(&starts[1])),
                false => starts.into_iter().for_each(|start| run(start, Extra::None)),
            }
        });
        profile::iterations(2 * length);
    }
}
