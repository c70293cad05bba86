//! How many of our processors others are using: what is neither idle nor ours.

use crate::sys::os::{self, Processors};

/// The hundredths of a core that others may use before it counts as taken.
const TOLERANCE: u64 = 40;

/// Running totals, in nanoseconds. All zeroes is no sample.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Sample {
    at: u64,
    idle: u64,
    process: u64,
    /// The part of `process` that is the team's workers'.
    workers: u64,
    /// Whether the workers are libomp's, whose time is not known apart.
    pooled: bool,
}

impl Sample {
    pub fn take(processors: &Processors, workers: Option<u64>) -> Option<Self> {
        let stat = std::fs::read_to_string("/proc/stat").ok()?;
        Some(Self {
            at: os::now(),
            idle: idle_ticks(
                &stat,
                |processor| processors.contains(processor),
                processors.count(),
            )? * os::proc_tick(),
            process: os::process_time(),
            workers: workers.unwrap_or(0),
            pooled: workers.is_none(),
        })
    }

    /// How many of `processors` were the team's to use between two samples.
    pub fn free_since(&self, earlier: &Self, processors: usize) -> Option<usize> {
        let elapsed = self
            .at
            .checked_sub(earlier.at)
            .filter(|&elapsed| elapsed > 0 && earlier.at > 0)?;
        let process = self.process.saturating_sub(earlier.process);
        // Beyond one caller, the program's own threads compete with the team as others do.
        let ours = match self.pooled {
            true => process,
            false => process.min(self.workers.saturating_sub(earlier.workers) + elapsed),
        };
        let hundredths = (self.idle.saturating_sub(earlier.idle) + ours) * 100 / elapsed;
        Some(processors.min(((hundredths + TOLERANCE) / 100) as usize))
    }
}

/// The idle time of the `count` chosen processors, unless `/proc/stat` does not keep it for all of
/// them, as in some sandboxes.
fn idle_ticks(stat: &str, is_chosen: impl Fn(usize) -> bool, count: usize) -> Option<u64> {
    let of_line = |line: &str| {
        let mut fields = line.strip_prefix("cpu")?.split(' ');
        fields
            .next()?
            .parse()
            .ok()
            .filter(|&processor| is_chosen(processor))?;
        let idle: u64 = fields.nth(3)?.parse().ok()?;
        let awaiting_input: u64 = fields.next()?.parse().ok()?;
        Some(idle + awaiting_input)
    };
    let (found, ticks) = stat
        .lines()
        .filter_map(of_line)
        .fold((0, 0), |(found, sum), ticks| (found + 1, sum + ticks));
    (found == count && ticks > 0).then_some(ticks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_time_is_that_of_the_chosen_processors() {
        let stat = "cpu  9 9 9 900 90 9\ncpu0 1 1 1 100 10 1\ncpu1 2 2 2 200 20 2\ncpu2 3 3 3 600 60 3\nintr 5 5\n";
        assert_eq!(idle_ticks(stat, |processor| processor != 1, 2), Some(770));
        assert_eq!(idle_ticks(stat, |processor| processor >= 2, 2), None);
        assert_eq!(idle_ticks("cpu0 0 0 0 0 0 0\n", |_| true, 1), None);
    }

    #[test]
    fn cores_are_free_when_idle_or_ours() {
        let start = Sample {
            at: 1,
            ..Sample::default()
        };
        let free = |idle, process, workers, processors| {
            Sample {
                at: 101,
                idle,
                process,
                workers,
                pooled: false,
            }
            .free_since(&start, processors)
        };
        assert_eq!(free(100, 100, 0, 2), Some(2), "serial and alone");
        assert_eq!(
            free(0, 190, 95, 2),
            Some(2),
            "parallel, with a little noise"
        );
        assert_eq!(
            free(0, 133, 66, 2),
            Some(1),
            "parallel beside a serial program"
        );
        assert_eq!(
            free(0, 100, 0, 2),
            Some(1),
            "serial beside a serial program"
        );
        assert_eq!(free(0, 200, 0, 2), Some(1), "the program's own threads");
        assert_eq!(free(0, 400, 350, 8), Some(4), "half of a larger machine");
        assert_eq!(start.free_since(&Sample::default(), 2), None);
    }
}
