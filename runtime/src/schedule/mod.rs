//! Schedules for loops with real dependences, and the copies that show when one is still valid.

mod assign;
mod cells;
mod graph;
mod inputs;
mod patterns;
mod stencils;
mod users;
mod walk;

use crate::execute::{Job, part};
use crate::generated::{Call, Records};
use crate::profile::{self, Phase};
use crate::{dispatch, team};
use assign::Assignment;
pub use assign::Wait;
use graph::Graph;
pub use inputs::{Inputs, Kept};
use patterns::Inspected;
pub use patterns::{Pattern, count_call};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
pub use stencils::Stencils;

/// The most memory that all kept copies and schedules take together.
const MAX_HELD_BYTES: u64 = 1 << 30;
/// A schedule is used only if its model promises this speed-up, in hundredths.
const LEAST_SPEEDUP: u64 = 115;

/// Each thread that goes through a call's reports has at least this many iterations.
const LEAST_ITERATIONS: usize = 4096;

/// A product with this has top bits that depend on all bits of the other factor.
const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

static HELD_BYTES: AtomicU64 = AtomicU64::new(0);

/// A part of the memory that is kept between calls.
pub struct Allowance(u64);

impl Allowance {
    fn take(bytes: u64) -> Option<Allowance> {
        let fits = |held: u64| {
            held.checked_add(bytes)
                .filter(|&total| total <= MAX_HELD_BYTES)
        };
        HELD_BYTES
            .fetch_update(Relaxed, Relaxed, fits)
            .ok()
            .map(|_| Allowance(bytes))
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        HELD_BYTES.fetch_sub(self.0, Relaxed);
    }
}

/// Adds to a vector, unless memory is short.
#[inline]
fn push<T>(to: &mut Vec<T>, value: T) -> Option<()> {
    to.try_reserve(1).ok().map(|()| to.push(value))
}

/// So many default values, unless memory is short.
fn filled<T: Default>(count: usize) -> Option<Vec<T>> {
    let mut all = Vec::new();
    all.try_reserve_exact(count).ok()?;
    all.resize_with(count, T::default);
    Some(all)
}

/// The results of `work` on consecutive stretches of a call's iterations, one for each thread.
fn in_stretches<T: Send>(
    call: Call,
    work: impl Fn(Range<u64>) -> Option<T> + Sync,
) -> Option<Vec<T>> {
    let count = call.count as usize;
    let parts = dispatch::threads().min(count / LEAST_ITERATIONS).max(1);
    team::in_parts(parts, |own| {
        let Range { start, end } = part(count, own, parts);
        work(start as u64..end as u64)
    })
}

pub struct Schedule {
    inspected: Arc<(Graph, Allowance)>,
    assignment: Assignment,
}

/// `None` if memory is short, or the iterations are clearly one chain.
fn inspect(job: Job, records: &Records) -> Inspected {
    profile::phase(Phase::Inspector);
    let count = job
        .call
        .count
        .try_into()
        .ok()
        .filter(|&count| count < u32::MAX)?;
    let graph = Graph::of(
        &walk::Program(job, records),
        count,
        job.threads,
        job.time.is_some(),
    )?;
    profile::schedule_built(|| {
        let speedup =
            |lanes| Assignment::new(&graph, lanes).map_or(0, |assignment| assignment.speedup);
        profile::Schedule {
            work: graph.total_work(),
            critical_path: graph.critical_path(),
            speedup_16_percent: speedup(16),
            speedup_64_percent: speedup(64),
        }
    });
    let allowance = Allowance::take(2 * graph.bytes())?;
    Some(Arc::new((graph, allowance)))
}

impl Schedule {
    /// The schedule of a call, and whether it took an inspector. `pattern` must be the call's own.
    pub fn of(job: Job, records: &Records, pattern: Option<&Pattern>) -> (Option<Schedule>, bool) {
        let known = pattern.and_then(|pattern| pattern.inspected.get().cloned());
        let is_new = known.is_none();
        let inspected = known.unwrap_or_else(|| inspect(job, records));
        if let Some(pattern) = pattern {
            _ = pattern.inspected.set(inspected.clone());
        }
        let schedule = inspected.map(|inspected| Schedule {
            inspected,
            assignment: Assignment::default(),
        });
        (schedule, is_new)
    }

    fn graph(&self) -> &Graph {
        &self.inspected.0
    }

    /// Shares the blocks out among so many lanes. Returns whether that worked and, if it must,
    /// pays.
    pub fn assign(&mut self, lanes: usize, must_pay: bool) -> bool {
        if self.lanes() != lanes {
            self.assignment = Assignment::new(self.graph(), lanes).unwrap_or_default();
        }
        self.lanes() == lanes && (!must_pay || self.assignment.speedup >= LEAST_SPEEDUP)
    }

    pub fn blocks(&self) -> usize {
        self.graph().blocks.len()
    }

    pub fn range(&self, block: usize) -> Range<u64> {
        self.graph().range(block)
    }

    pub fn lanes(&self) -> usize {
        self.assignment.lanes()
    }

    /// A lane's blocks, in iteration order, each with what it waits for.
    pub fn tasks(&self, lane: usize) -> impl Iterator<Item = (usize, &[Wait])> {
        self.assignment.tasks(lane)
    }
}
