//! Runs a loop's guards.

use super::history::Standing;
use super::reuse::Entry;
use crate::execute::{Grid, Job, Parts, Refusal, Workspace, share_out};
use crate::generated::{Call, Extra, Records};
use crate::profile::{self, Phase};
use crate::sys::os::MICROSECOND;
use compass_abi::{Kind, Order, PAYS_ALONE, Pass};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A guard takes a fraction of its loop's time, so it gets threads only in a call this long.
const LEAST_FOR_THREADS: u64 = 16 * MICROSECOND;
/// The most time, in hundredths of the original loop's, that a first attempt may be expected to
/// take.
const MOST_SHARE: u64 = 92;
/// A call with a trial in sandboxes takes so many times the original loop's work.
const TRIAL_WORK: u64 = 9;
/// A call this long gets a rehearsal even if it has few iterations, as a time-step loop does.
const LONG_CALL: u64 = 1000 * MICROSECOND;
/// A rehearsal covers one part in so many of the iterations, and at least two.
const REHEARSED_PART: u64 = 64;

/// The check that failed, and the first iteration of the chunk in which it did.
pub struct Failure(u64, u64);

/// Where passes run.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub call: Call,
    pub grid: Grid,
    pub records: &'a Records,
    pub threads: usize,
}

impl<'a> Stage<'a> {
    pub fn of(job: Job, entry: &'a Entry) -> Stage<'a> {
        let is_long = job.time.is_none_or(|time| time >= LEAST_FOR_THREADS);
        Stage {
            call: job.call,
            grid: entry.grid,
            records: &entry.records,
            threads: if is_long { job.threads } else { 1 },
        }
    }

    pub fn run(self, passes: &[Pass], workspace: &mut Workspace) -> Result<(), Failure> {
        passes
            .iter()
            .try_for_each(|pass| self.pass(pass, workspace))
    }

    fn pass(self, pass: &Pass, workspace: &mut Workspace) -> Result<(), Failure> {
        let Stage {
            call,
            grid,
            records,
            ..
        } = self;
        let step = |program, range: std::ops::Range<u64>, chunk: usize| match call.run(
            program,
            range.clone(),
            records.get(chunk),
            Extra::None,
        ) {
            0 => Ok(()),
            code => Err(Failure(code, range.start)),
        };
        step(pass.fold, 0..0, 0)?;
        match pass.order {
            Order::Whole => [pass.run, pass.fold]
                .into_iter()
                .try_for_each(|program| step(program, 0..call.count, 0)),
            Order::Chained => (0..grid.chunks).try_for_each(|chunk| {
                [pass.run, pass.fold]
                    .into_iter()
                    .try_for_each(|program| step(program, grid.range(chunk), chunk))
            }),
            Order::Any => {
                let failed = AtomicU64::new(0);
                share_out(grid.chunks, self.threads, workspace, &|chunks| {
                    chunks
                        .filter_map(|chunk| step(pass.run, grid.range(chunk), chunk).err())
                        .for_each(|Failure(code, _)| failed.store(code, Relaxed));
                });
                match failed.into_inner() {
                    0 => (0..grid.chunks)
                        .try_for_each(|chunk| step(pass.fold, grid.range(chunk), chunk)),
                    code => Err(Failure(code, 0)),
                }
            }
        }
    }

    /// Runs the first of the loop's common guards that passes. A pass over the whole call leaves
    /// its measures in every chunk's record, as bounds on the chunk's own.
    fn common(self, workspace: &mut Workspace) -> Result<(), Failure> {
        let shares_arrays = self.call.of.has(Kind::Owned);
        let guard = |passes: &[Pass], workspace: &mut Workspace| {
            passes.iter().enumerate().try_for_each(|(at, pass)| {
                self.pass(pass, workspace)?;
                if at == 0 && pass.order == Order::Whole && shares_arrays {
                    (1..self.grid.chunks)
                        .for_each(|chunk| self.records.get(chunk).copy_from(self.records.get(0)));
                }
                Ok(())
            })
        };
        let mut result = Err(Failure(0, 0));
        for passes in self.call.of.guards() {
            result = result.or_else(|_| guard(passes, workspace));
        }
        result
    }

    pub fn report(self, result: Result<(), Failure>) -> Option<()> {
        result
            .map_err(|Failure(code, at)| profile::guard_failed(self.call.of.check(code), Some(at)))
            .ok()
    }
}

fn is_dear(passes: &[Pass]) -> bool {
    passes.iter().any(|pass| pass.order != Order::Whole)
}

/// Makes the checks that a strategy needs, unless the entry has their results. Returns whether it
/// made any that look at every iteration, or `None` if one fails.
pub fn check(
    job: Job,
    number: usize,
    entry: &mut Entry,
    workspace: &mut Workspace,
) -> Option<bool> {
    let (call, own) = (job.call, job.plan.guard());
    let has_any = !own.is_empty() || call.of.guards().any(|passes| !passes.is_empty());
    if let Some(passed) = entry.verdict(number) {
        entry.restore(call);
        if passed && has_any {
            profile::guard_reused();
        }
        return passed.then_some(false);
    }
    profile::phase(Phase::Guard);
    let stage = Stage::of(job, entry);
    let common = match entry.common {
        Some(_) => {
            entry.restore(call);
            true
        }
        None => stage.report(stage.common(workspace)).is_some(),
    };
    let passed = common && stage.report(stage.run(own, workspace)).is_some();
    let dear = is_dear(own) || call.of.guards().next().is_some_and(is_dear);
    if dear && profile::enabled() && !call.of.scanned().is_empty() {
        profile::guard_scans(call.of.scanned());
    }
    entry.remember(call, common, number, passed, dear);
    if passed && has_any {
        profile::guard_passed();
    }
    passed.then_some(dear)
}

/// Whether a trial would add only a tenth to the time of so many calls, should the loop then end.
/// Or it is the first, this size has come before, and the calls still to come will repay it.
fn is_trial_due(job: Job, calls: u64, is_untried: bool) -> bool {
    let (threads, rounds) = (job.threads as u64, job.call.rounds);
    calls >= 10 * TRIAL_WORK.saturating_sub(threads) / threads
        || is_untried
            && !job.is_first
            && rounds.saturating_sub(calls).saturating_mul(threads - 1) > TRIAL_WORK
}

/// Whether to attempt a strategy, after so many calls of this size. One whose guards would cost
/// what it gains waits until their results can be reused, or until the loop has run so long that a
/// trial would not be noticed.
pub fn is_worth_trying(
    job: Job,
    number: usize,
    standing: Standing,
    calls: u64,
    entry: &Entry,
    workspace: &mut Workspace,
) -> Result<(), Refusal> {
    let threads = job.threads as u64;
    let passes = job
        .call
        .of
        .guards()
        .take(1)
        .flatten()
        .chain(job.plan.guard());
    let guards: u64 = passes
        .map(|pass| {
            if pass.order == Order::Any {
                pass.share / threads
            } else {
                pass.share
            }
        })
        .sum();
    let body = if job.plan.favourite().1 >= PAYS_ALONE {
        50
    } else {
        100
    } / threads;
    let trials = &workspace.trials;
    let waits = job.plan.kind() == Kind::Sandboxed
        && !trials.may_replay(Parts::of(job, entry))
        && !is_trial_due(job, calls, !trials.has_begun);
    match standing {
        _ if waits => Err(Refusal::Early),
        Standing::Works => Ok(()),
        _ if job.plan.kind() == Kind::Watched => Ok(()),
        Standing::New
            if guards + body > MOST_SHARE
                && !entry.has_repeated()
                && !matches!(job.plan.kind(), Kind::Wavefront | Kind::Sandboxed) =>
        {
            Err(Refusal::Early)
        }
        _ => rehearse(job, number, entry, workspace)
            .then_some(())
            .ok_or(Refusal::Unfit),
    }
}

/// Tries a strategy's guards on the first few iterations. Most that fail do so there, at a small
/// part of the cost. Returns whether the strategy is still worth an attempt.
fn rehearse(job: Job, number: usize, entry: &Entry, workspace: &mut Workspace) -> bool {
    let (owned, part) = (
        job.plan.kind() == Kind::Owned,
        job.call.count / REHEARSED_PART,
    );
    let is_long = job.time.is_some_and(|time| time >= LONG_CALL);
    let (count, least) = (part.max(2), if is_long { 8 } else { 8 * REHEARSED_PART });
    let is_trial = job.plan.kind() == Kind::Sandboxed;
    let dear =
        is_trial || is_dear(job.plan.guard()) || job.call.of.guards().next().is_some_and(is_dear);
    if !dear
        || job.call.count < least
        || entry.verdict(number).is_some()
        || job.plan.kind() == Kind::Wavefront
    {
        return true;
    }
    profile::phase(Phase::Guard);
    let mut records = Records::default();
    let Some(()) = records.resize(3, job.call.of.record_words) else {
        return false;
    };
    let call = job
        .call
        .prefix(if owned { 4 * count } else { count }, records.get(2));
    let stage = Stage {
        call,
        grid: Grid {
            count: call.count,
            chunks: 2,
            grain: 1,
        },
        records: &records,
        threads: 1,
    };
    if is_trial {
        return workspace.trials.rehearse(Parts {
            job: Job { call, ..job },
            grid: stage.grid,
            records: &records,
        });
    }
    if stage
        .report(
            stage
                .common(workspace)
                .and_then(|()| stage.run(job.plan.guard(), workspace)),
        )
        .is_none()
    {
        return false;
    }
    // Owners gain nothing if each chunk reaches all over the array.
    let moves_on = |slot: u64| match [0, 1].map(|chunk| records.get(chunk).hull(slot)) {
        [Some(first), Some(second)] => {
            first.shared(second).map_or(0, |shared| shared.len())
                < first.union(second).len() / 16 * 15
        }
        _ => true,
    };
    !owned || job.plan.arrays().iter().all(|array| moves_on(array.hull))
}
