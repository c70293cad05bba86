//! The patterns that loops have met, so that one schedule serves all calls and loops that have it.
//!
//! A schedule depends on the code of the inspector, on some values from the function, and on the
//! memory that the inspector reads. Where the updated arrays start is not among those, so a solver
//! has one schedule for all of its vectors.

use super::graph::Graph;
use super::{Allowance, Inputs, Kept};
use crate::execute::Job;
use crate::generated::Records;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// The most patterns that are remembered for other calls.
const MAX_PATTERNS: usize = 32;

/// A graph and the memory that it may take. `None` if the inspector found no good schedule.
pub type Inspected = Option<Arc<(Graph, Allowance)>>;

pub struct Pattern {
    kept: Kept,
    has_changed: AtomicBool,
    pub(super) inspected: OnceLock<Inspected>,
}

struct Known {
    key: Vec<u64>,
    calls: u32,
    pattern: Option<Arc<Pattern>>,
}

/// The one that was last used is last. Nobody waits for it.
static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

fn with_known<T>(job: Job, visit: impl FnOnce(&mut Known) -> T) -> Option<T> {
    let programs = [job.plan.helper()?, job.call.of.inputs?].map(|program| program as usize as u64);
    let values = job.call.of.pattern().map(|slot| job.call.key()[slot]);
    let key: Vec<_> = programs
        .into_iter()
        .chain([job.call.count])
        .chain(values)
        .collect();
    let mut all = KNOWN.try_lock().ok()?;
    for known in all.iter_mut() {
        known
            .pattern
            .take_if(|pattern| pattern.has_changed.load(Relaxed));
    }
    let known = match all.iter().position(|known| known.key == key) {
        Some(at) => all.remove(at),
        None => Known {
            key,
            calls: 0,
            pattern: None,
        },
    };
    if all.len() == MAX_PATTERNS {
        all.remove(0);
    }
    all.push(known);
    all.last_mut().map(visit)
}

/// Counts a call, and returns how many before it had the same inspector and values.
pub fn count_call(job: Job) -> u32 {
    let count = |known: &mut Known| {
        known.calls = known.calls.saturating_add(1);
        known.calls - 1
    };
    with_known(job, count).unwrap_or(0)
}

impl Pattern {
    /// What an earlier call with the same inspector and values left. It may not be current.
    pub fn find(job: Job) -> Option<Arc<Pattern>> {
        with_known(job, |known| known.pattern.clone())?
    }

    /// Copies a call's inputs. `None` if the loop cannot list them, or memory is short.
    pub fn take(job: Job, records: &Records) -> Option<Arc<Pattern>> {
        let pattern = Arc::new(Pattern {
            kept: Kept::new(Inputs::of(job.call, records)?)?,
            has_changed: AtomicBool::new(false),
            inspected: OnceLock::new(),
        });
        with_known(job, |known| known.pattern = Some(pattern.clone()));
        Some(pattern)
    }

    pub fn is_current(&self) -> bool {
        let is_current = self.kept.is_current();
        self.has_changed.store(!is_current, Relaxed);
        is_current
    }
}
