//! The file that `COMPASS_PROFILE` names. `docs/profiling.md` describes each field.
//!
//! Times are whole nanoseconds. The runtime never computes in floating point, which would raise
//! the program's exception flags.
#![forbid(unsafe_code)]

mod json;
mod merge;

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub use json::FormatError;
pub use merge::Merge;

/// The value of every profile's `format` field.
pub const FORMAT: &str = "compass-profile";
/// Raised when a field goes or changes its meaning; adding one keeps the version.
pub const VERSION: u32 = 1;

/// One run of one process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub format: String,
    pub version: u32,
    pub program: String,
    pub pid: u32,
    /// When the process began, in clock ticks since boot. With `pid`, it names the process.
    pub born: u64,
    /// The MPI rank, under a launcher.
    pub rank: Option<u32>,
    /// The threads that the run was given, or the size of its largest team if that is more.
    pub threads: u32,
    /// The cores that the process could use.
    pub cores: u32,
    /// When recording began, on the monotonic clock.
    pub start_ns: u64,
    pub wall_ns: u64,
    pub loops: Vec<Loop>,
    pub regions: Vec<Region>,
}

/// A source loop that reached the dispatcher.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: String,
    /// Calls whose executor ran on more than one thread.
    pub parallel_calls: u64,
    pub serial_calls: u64,
    pub iterations: u64,
    /// By name. The loop as the user wrote it is [`ORIGINAL`].
    pub bodies: BTreeMap<String, Body>,
    pub guards_passed: u64,
    pub guards_failed: u64,
    pub guards_reused: u64,
    /// How often guards scanned each index array, by its name in the source.
    #[serde(default)]
    pub scans: BTreeMap<String, u64>,
    /// By the text of the guard.
    pub failures: BTreeMap<String, Failure>,
    pub schedules_built: u64,
    pub schedules_reused: u64,
    /// The schedule with the most work.
    pub schedule: Option<Schedule>,
    /// The most scratch memory that one call held.
    pub scratch_bytes: u64,
    /// Wall time in each phase.
    pub phases: Phases,
    pub time: Timing,
}

/// The name of the body that is the user's own loop.
pub const ORIGINAL: &str = "original";

/// The calls that ran one body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub calls: u64,
    pub iterations: u64,
    /// Wall time in the executor.
    pub executor_ns: u64,
}

/// The failures of one guard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub count: u64,
    /// Where in the data it first failed, if it scans data.
    pub position: Option<u64>,
}

/// How much parallelism a schedule found. Work is in the scheduler's own unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub work: u64,
    pub critical_path: u64,
    /// The modelled speed-up on 16 threads, in hundredths.
    pub speedup_16_percent: u64,
    /// The modelled speed-up on 64 threads, in hundredths.
    pub speedup_64_percent: u64,
}

/// A step of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Guard,
    Inspector,
    Distribution,
    Executor,
    Merge,
}

impl Phase {
    pub const ALL: [Phase; 5] = [
        Phase::Guard,
        Phase::Inspector,
        Phase::Distribution,
        Phase::Executor,
        Phase::Merge,
    ];
}

/// A time for each [`Phase`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Phases {
    pub guard_ns: u64,
    pub inspector_ns: u64,
    pub distribution_ns: u64,
    pub executor_ns: u64,
    pub merge_ns: u64,
}

impl Phases {
    pub fn of(&mut self, phase: Phase) -> &mut u64 {
        match phase {
            Phase::Guard => &mut self.guard_ns,
            Phase::Inspector => &mut self.inspector_ns,
            Phase::Distribution => &mut self.distribution_ns,
            Phase::Executor => &mut self.executor_ns,
            Phase::Merge => &mut self.merge_ns,
        }
    }

    /// The times in the order of [`Phase::ALL`].
    pub fn to_array(mut self) -> [u64; 5] {
        Phase::ALL.map(|phase| *self.of(phase))
    }
}

/// Where the time of a loop or a region went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// Wall time, without that of loops and regions called from it.
    pub wall_ns: u64,
    /// Each stretch of `wall_ns` times the threads that took part in it.
    pub engaged_ns: u64,
    /// Time spent inside another parallel region, which already counts it as work.
    pub nested_ns: u64,
    /// By thread number.
    pub threads: Vec<ThreadTime>,
}

impl Timing {
    /// The record of a thread, added if it is new.
    pub fn thread(&mut self, number: usize) -> &mut ThreadTime {
        if self.threads.len() <= number {
            self.threads.resize(number + 1, ThreadTime::default());
        }
        &mut self.threads[number]
    }
}

/// One thread's part in a loop or a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThreadTime {
    pub calls: u64,
    pub iterations: u64,
    /// Time at work. Hand-written OpenMP has only an executor.
    pub work: Phases,
    /// Waiting for another thread's results, at an explicit barrier, or for a lock.
    pub synchronisation_ns: u64,
    /// Waiting for threads that had more work.
    pub imbalance_ns: u64,
    /// Waiting where there was no work to give.
    pub limited_ns: u64,
    /// Starting and ending the region.
    pub management_ns: u64,
}

/// A hand-written OpenMP construct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub construct: Construct,
    pub at: Address,
    /// The parallel region that it ran in. Its times are a part of that region's.
    pub within: Option<Address>,
    pub calls: u64,
    pub time: Timing,
}

/// A kind of OpenMP construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Construct {
    Parallel,
    Loop,
    Sections,
    Single,
    Masked,
    Barrier,
    Reduction,
    Critical,
    Lock,
    Ordered,
    Atomic,
    Taskwait,
}

/// The return address of a call into libomp, as an address in an ELF file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address {
    pub module: String,
    pub offset: u64,
}
