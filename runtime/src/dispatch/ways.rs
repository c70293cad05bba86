//! Tries the ways to run one call, until one does.

use super::history::{History, Outcome, Way};
use super::reuse::{self, Cache};
use super::{WORK_PER_NANOSECOND, audit, guard, share, threads};
use crate::execute::{self, Chooser, Job, Link, Refusal, Workspace};
use crate::generated::{Call, Loop, Plan};
use crate::profile::{self, Phase};
use crate::promise;
use crate::settings::{self, Mode};
use crate::sys::openmp;
use crate::sys::os::{self, MICROSECOND};
use compass_abi::{DONE, Kind, PAYS_ALONE};
use std::sync::atomic::Ordering::Relaxed;

/// The least time that a call must take for threads to be worth timing.
const LEAST_FOR_THREADS: u64 = 3 * MICROSECOND;
/// The same for sandboxes, which start with system calls.
const LEAST_FOR_SANDBOXES: u64 = 300 * MICROSECOND;
/// The same for a rewritten body on one thread.
pub(super) const LEAST_ALONE: u64 = 400;

/// A chain hides how long its loops take, so one call in so many stays out of it.
const CALLS_BETWEEN_TIMINGS: usize = 16;

#[derive(Default)]
pub(super) struct Inner {
    pub history: History,
    cache: Cache,
    workspace: Workspace,
    /// How many calls have come here.
    calls: usize,
}

/// With frozen arrays, the guards may well be free.
fn may_watch() -> bool {
    promise::epoch().is_none()
}

/// The ways to run a loop, best first, each with the least time that a call must take.
fn ways(of: Loop) -> impl Iterator<Item = (Way, Plan, u64)> + Clone {
    let numbered = of.plans().enumerate();
    let watched = numbered
        .clone()
        .filter(|(_, plan)| plan.kind() == Kind::Watched);
    let shared = watched.chain(
        numbered
            .clone()
            .filter(|(_, plan)| !matches!(plan.kind(), Kind::InOrder | Kind::Watched)),
    );
    let alone = numbered.filter(|(_, plan)| {
        matches!(plan.kind(), Kind::InOrder | Kind::Independent) && plan.favourite().1 >= PAYS_ALONE
    });
    let shared = shared.map(|(number, plan)| {
        (
            Way {
                plan: number,
                alone: false,
            },
            plan,
            if plan.kind() == Kind::Sandboxed {
                LEAST_FOR_SANDBOXES
            } else {
                LEAST_FOR_THREADS
            },
        )
    });
    shared.chain(alone.map(|(number, plan)| {
        (
            Way {
                plan: number,
                alone: true,
            },
            plan,
            LEAST_ALONE,
        )
    }))
}

impl Inner {
    /// Takes the first way that is safe, starting from another in each call so that all are used.
    #[inline(never)]
    pub(super) fn force(
        &mut self,
        call: Call,
        work: u64,
        window: Option<&mut u64>,
        link: &Link,
        errno: &mut i32,
    ) -> u64 {
        if settings::get().mode == Mode::Verify {
            crate::verify::frozen_arrays();
        }
        self.calls += 1;
        let threads = threads();
        let Some(entry) = self.cache.entry(
            call,
            window,
            execute::chunk_count(call, threads, None),
            true,
        ) else {
            return 0;
        };
        // Watching goes second, and then every other time, so that the guards run too.
        let watches =
            self.calls.is_multiple_of(2) && settings::get().mode != Mode::Verify && may_watch();
        let all = ways(call.of).filter(|&(way, plan, _)| {
            (!way.alone || plan.kind() == Kind::InOrder)
                && (watches || plan.kind() != Kind::Watched)
        });
        let (checked, scheduled): (Vec<_>, Vec<_>) = all.partition(|(_, plan, _)| {
            matches!(
                plan.kind(),
                Kind::Watched | Kind::Independent | Kind::Streamed
            )
        });
        let turn = (self.calls - 1) % scheduled.len().max(1);
        for &(way, plan, _) in checked
            .iter()
            .chain(&scheduled[turn..])
            .chain(&scheduled[..turn])
        {
            let chooser = Chooser::in_turn();
            let job = Job {
                call,
                plan,
                threads: if way.alone { 1 } else { threads },
                work,
                time: None,
                chooser: &chooser,
                is_first: false,
            };
            // Every other call is part of a chain, so that the joins run too.
            let chains = plan.kind() == Kind::Independent
                && self.calls % 2 == 1
                && settings::get().mode != Mode::Verify;
            if attempt(
                job,
                way,
                entry,
                &mut self.workspace,
                link.offer(chains || plan.kind() == Kind::Trailing),
                errno,
            )
            .is_ok()
            {
                return DONE;
            }
        }
        0
    }

    #[inline(never)]
    pub(super) fn choose(
        &mut self,
        call: Call,
        work: u64,
        window: Option<&mut u64>,
        link: &Link,
        errno: &mut i32,
    ) -> u64 {
        let (of, threads) = (call.of, threads());
        self.calls += 1;
        if of.exact_work != 0 && of.gate.floor.load(Relaxed) == 0 {
            let least = ways(of)
                .map(|(.., least)| least)
                .min()
                .unwrap_or(LEAST_FOR_THREADS);
            of.gate.floor.store(least * WORK_PER_NANOSECOND, Relaxed);
        }
        // Such a loop gains only with its leaders, and each way is timed together with them.
        let trails = of.has(Kind::Trailing);
        if trails && !link.has_leader() {
            return 0;
        }
        if threads == 1 && openmp::in_region() {
            share(of, work);
        }
        let mut now = os::now();
        let Some(size) = self.history.size(work) else {
            return 0;
        };
        let time = size.serial_time(work);
        // Iterations that are known to be independent need no schedule.
        let is_free =
            ways(of).any(|(way, plan, _)| plan.kind() == Kind::Independent && size.works(way));
        let is_needed = move |plan: Plan| match plan.kind() {
            Kind::Owned | Kind::Wavefront | Kind::Sandboxed => !is_free,
            Kind::Watched => may_watch(),
            _ => true,
        };
        let open = ways(of).filter(|&(way, plan, least)| {
            time >= least && (way.alone || threads * plan.lanes() > 1) && is_needed(plan)
        });
        let (mut window, mut looked_up) = (Some(window), None);
        let mut cache = Some(&mut self.cache);
        let mut tried = Vec::new();
        while let Some(way) = size.pick(
            open.clone()
                .map(|(way, ..)| way)
                .filter(|way| !tried.contains(way)),
            work,
            now,
        ) {
            let Some((_, plan, _)) = ways(of).find(|&(own, ..)| own == way) else {
                break;
            };
            if let Some(cache) = cache.take() {
                looked_up = cache.entry(
                    call,
                    window.take().flatten(),
                    execute::chunk_count(call, threads, Some(time)),
                    false,
                );
            }
            let Some(entry) = looked_up.as_deref_mut() else {
                break;
            };
            let (calls, is_first) = (size.spent() / time.max(1), size.spent() == 0);
            let is_settled = size.is_settled() && !self.calls.is_multiple_of(CALLS_BETWEEN_TIMINGS);
            let (chooser, standing) = size.chooser(way, plan, now);
            // A profile has each loop's own time.
            let chains = is_settled
                && plan.kind() == Kind::Independent
                && !way.alone
                && chooser.has_chosen(plan)
                && !profile::enabled();
            let (had_leader, offered) = (link.has_leader(), link.offer(chains || trails));
            if had_leader {
                now = os::now();
            }
            let job = Job {
                call,
                plan,
                threads: if way.alone { 1 } else { threads },
                work,
                time: Some(time),
                chooser,
                is_first,
            };
            let result =
                guard::is_worth_trying(job, way.plan, standing, calls, entry, &mut self.workspace)
                    .and_then(|()| attempt(job, way, entry, &mut self.workspace, offered, errno));
            if link.is_used() {
                return DONE;
            }
            let (started, ended) = (now, os::now());
            now = ended;
            size.note(way, result, work, started..ended);
            if result.is_ok() {
                self.history.open_gate(of, work);
                return DONE;
            }
            tried.push(way);
        }
        if link.has_leader() {
            link.catch_up();
            now = if trails { now } else { os::now() };
        }
        self.history
            .original_starts(work, open.map(|(way, ..)| way), now)
    }
}

/// Runs the loop in one way, if its guards let it.
fn attempt(
    job: Job,
    way: Way,
    entry: &mut reuse::Entry,
    workspace: &mut Workspace,
    link: Option<&Link>,
    errno: &mut i32,
) -> Result<Outcome, Refusal> {
    if job.plan.kind() == Kind::Wavefront {
        entry.expect_repeats(job)?;
    }
    let fresh = job.plan.kind().is_guarded()
        && guard::check(job, way.plan, entry, workspace).ok_or(Refusal::Unfit)?;
    if settings::get().mode == Mode::Verify {
        audit::check(job.call, entry);
    }
    profile::phase(Phase::Distribution);
    let ran = execute::run(job, entry, workspace, link)?;
    *errno = ran.errno.unwrap_or(*errno);
    profile::end(ran.name);
    Ok(Outcome {
        serial_time: ran.serial_time,
        prepared: fresh && entry.can_be_reused() || ran.prepared,
    })
}
