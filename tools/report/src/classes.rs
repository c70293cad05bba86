//! Threads' time, as work and four classes of overhead.

use compass_profile::ThreadTime;
use serde::{Serialize, Serializer};
use std::ops::{AddAssign, Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Work,
    Synchronisation,
    Imbalance,
    Limited,
    Management,
}

impl Class {
    pub const ALL: [Class; 5] = [
        Class::Work,
        Class::Synchronisation,
        Class::Imbalance,
        Class::Limited,
        Class::Management,
    ];

    pub fn name(self) -> &'static str {
        [
            "work",
            "synchronisation",
            "imbalance",
            "limited parallelism",
            "thread management",
        ][self as usize]
    }

    /// The title of its column.
    pub fn title(self) -> &'static str {
        ["Work", "Sync", "Imbal", "Limited", "Mgmt"][self as usize]
    }
}

/// The names of the phases, in the order of `Phase::ALL`.
pub const PHASES: [&str; 5] = ["guard", "inspector", "distribution", "executor", "merge"];

/// Nanoseconds in each class, summed over threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Classes([f64; 5]);

impl Classes {
    pub fn of(threads: &[ThreadTime]) -> Self {
        let mut sum = Self::default();
        for time in threads {
            let work = time
                .work
                .to_array()
                .into_iter()
                .fold(0, u64::saturating_add);
            sum += Self(
                [
                    work,
                    time.synchronisation_ns,
                    time.imbalance_ns,
                    time.limited_ns,
                    time.management_ns,
                ]
                .map(|time| time as f64),
            );
        }
        sum
    }

    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    pub fn fraction(&self, class: Class) -> f64 {
        compass_terminal::units::ratio(self[class], self.total())
    }

    pub fn largest_overhead(&self) -> Class {
        let overheads = Class::ALL.into_iter().skip(1);
        overheads
            .max_by(|&a, &b| self[a].total_cmp(&self[b]))
            .unwrap_or(Class::Limited)
    }

    pub fn divided_by(self, count: usize) -> Self {
        Self(self.0.map(|time| time / count as f64))
    }
}

impl Index<Class> for Classes {
    type Output = f64;

    fn index(&self, class: Class) -> &f64 {
        &self.0[class as usize]
    }
}

impl IndexMut<Class> for Classes {
    fn index_mut(&mut self, class: Class) -> &mut f64 {
        &mut self.0[class as usize]
    }
}

impl AddAssign for Classes {
    fn add_assign(&mut self, other: Self) {
        Class::ALL
            .into_iter()
            .for_each(|class| self[class] += other[class]);
    }
}

impl Serialize for Classes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Class::ALL.map(|class| (class.name(), self[class])))
    }
}
