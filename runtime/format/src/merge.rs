//! Adding records up: those of threads, of copies of the runtime, and of MPI ranks.

use crate::{Body, Failure, Loop, Phase, Phases, Profile, Region, ThreadTime, Timing};
use std::collections::BTreeMap;

/// A record that can absorb another about the same thing.
pub trait Merge {
    fn merge(&mut self, other: &Self);
}

impl Merge for u64 {
    fn merge(&mut self, other: &Self) {
        *self = self.saturating_add(*other);
    }
}

impl<T: Merge + Default> Merge for BTreeMap<String, T> {
    fn merge(&mut self, other: &Self) {
        for (key, value) in other {
            self.entry(key.clone()).or_default().merge(value);
        }
    }
}

macro_rules! merge_fields {
    ($into:ident, $from:ident: $($field:ident),*) => { $(Merge::merge(&mut $into.$field, &$from.$field);)* };
}

impl Merge for Body {
    fn merge(&mut self, other: &Self) {
        merge_fields!(self, other: calls, iterations, executor_ns);
    }
}

impl Merge for Failure {
    fn merge(&mut self, other: &Self) {
        self.count.merge(&other.count);
        self.position = self.position.or(other.position);
    }
}

impl Merge for Phases {
    fn merge(&mut self, other: &Self) {
        for (phase, time) in Phase::ALL.into_iter().zip(other.to_array()) {
            self.of(phase).merge(&time);
        }
    }
}

impl Merge for ThreadTime {
    fn merge(&mut self, other: &Self) {
        merge_fields!(self, other: calls, iterations, work, synchronisation_ns, imbalance_ns, limited_ns, management_ns);
    }
}

impl Merge for Timing {
    fn merge(&mut self, other: &Self) {
        merge_fields!(self, other: wall_ns, engaged_ns, nested_ns);
        for (number, time) in other.threads.iter().enumerate() {
            self.thread(number).merge(time);
        }
    }
}

impl Merge for Loop {
    fn merge(&mut self, other: &Self) {
        merge_fields!(self, other: parallel_calls, serial_calls, iterations, bodies, phases, time);
        merge_fields!(self, other: guards_passed, guards_failed, guards_reused, scans, failures);
        merge_fields!(self, other: schedules_built, schedules_reused);
        self.schedule = self
            .schedule
            .into_iter()
            .chain(other.schedule)
            .max_by_key(|schedule| schedule.work);
        self.scratch_bytes = self.scratch_bytes.max(other.scratch_bytes);
    }
}

impl Merge for Region {
    fn merge(&mut self, other: &Self) {
        merge_fields!(self, other: calls, time);
    }
}

impl Profile {
    /// Sorts loops and regions by their place, and leaves one record for each place.
    pub fn coalesce(&mut self) {
        coalesce(&mut self.loops, |a, b| {
            (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column))
        });
        coalesce(&mut self.regions, |a, b| {
            (&a.within, &a.at, a.construct).cmp(&(&b.within, &b.at, b.construct))
        });
    }
}

fn coalesce<T: Merge>(records: &mut Vec<T>, order: impl Fn(&T, &T) -> std::cmp::Ordering) {
    records.sort_by(&order);
    records.dedup_by(|next, kept| {
        let same = order(next, kept).is_eq();
        if same {
            kept.merge(next);
        }
        same
    });
}
