//! How many threads the process may use. The answer is kept, and reviewed now and then by
//! whichever caller finds it old.

use super::load::Sample;
use super::{Hold, MAX_THREADS, Private, Shared, crew};
use crate::settings::{self, Variable};
use crate::sys::openmp;
use crate::sys::os::{self, MILLISECOND, Processors, SECOND, Undisturbed};
use std::hint::black_box;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// The time between reviews on two cores. The kernel counts idle time in steps of 10 ms a core,
/// so the error of the sum, and with it this period, grows with the root of the number of cores.
const PERIOD: u64 = 50 * MILLISECOND;
/// The time between readings of the cgroup quota.
const ALLOWANCE_PERIOD: u64 = 2 * SECOND;
/// More than a review allocates.
const REVIEW_BYTES: usize = 64 << 10;

/// What the environment asks for. It is read at the first loop only, since another thread may be
/// changing it later.
#[derive(Clone, Copy)]
#[repr(C)]
struct Request {
    /// `OMP_NUM_THREADS`, or 0.
    threads: usize,
    /// `OMP_THREAD_LIMIT`; 0 until the request is read.
    limit: usize,
    ranks: usize,
}

impl Request {
    fn read() -> Self {
        // ThreadSanitizer cannot see the team's synchronisation, and would report races.
        let most = if os::has_thread_sanitizer() {
            1
        } else {
            MAX_THREADS
        };
        Self {
            threads: Variable::Threads.count().unwrap_or(0),
            limit: Variable::ThreadLimit.count().unwrap_or(most).min(most),
            ranks: settings::local_ranks(),
        }
    }

    fn allowance(self) -> Allowance {
        let allowed = Processors::allowed().count().max(1);
        let within_quota = std::thread::available_parallelism().map_or(1, usize::from);
        let quota = (within_quota < allowed).then_some(within_quota);
        let own = openmp::pool().map_or(allowed, |libomp| allowed.max(libomp.processors()));
        let cores = share(own, Processors::of_parent().count(), quota, self.ranks);
        let threads = if self.threads > 0 {
            self.threads
        } else {
            cores
        };
        Allowance {
            cores,
            threads: threads.min(self.limit),
        }
    }
}

/// What the process has been given, whoever else is running.
pub(crate) struct Allowance {
    /// By affinity and cgroup quota, shared among the node's MPI ranks.
    pub cores: usize,
    /// `OMP_NUM_THREADS`, or else `cores`.
    pub threads: usize,
}

impl Allowance {
    pub fn read() -> Self {
        Request::read().allowance()
    }
}

/// The cores of one of `ranks` processes, which may run on `own` of the `launcher`'s processors.
fn share(own: usize, launcher: usize, quota: Option<usize>, ranks: usize) -> usize {
    let node = own.max(launcher).min(quota.unwrap_or(usize::MAX));
    own.min(node / ranks).max(1)
}

/// The result of the last review. All zeroes asks for one.
#[repr(C)]
pub(super) struct Budget {
    review_at: AtomicU64,
    cores: AtomicUsize,
    threads: AtomicUsize,
    limit: AtomicUsize,
    /// The size of the affinity mask.
    processors: AtomicUsize,
    /// Those of `cores` that others are not using.
    free: AtomicUsize,
}

impl Budget {
    #[inline]
    pub fn cores(&self) -> usize {
        self.cores.load(Relaxed)
    }
}

/// What one review leaves for the next.
#[repr(C)]
pub(super) struct Ledger {
    request: Request,
    allowance_at: u64,
    sample: Sample,
    processors: Processors,
}

/// The size of a team, given what the caller has asked of its OpenMP runtime.
#[inline]
pub(super) fn threads(shared: &'static Shared, wanted: Option<usize>, force: bool) -> usize {
    let budget = &shared.budget;
    if os::coarse_now() >= budget.review_at.load(Acquire) {
        review(shared);
    }
    let (threads, cores) = (budget.threads.load(Relaxed), budget.cores());
    let threads = match (wanted, force) {
        // An OpenMP runtime's default is every processor, whatever the quota and the ranks.
        (Some(wanted), true) if threads == cores && wanted == budget.processors.load(Relaxed) => {
            threads
        }
        (wanted, true) => wanted.unwrap_or(threads),
        (wanted, false) => wanted.unwrap_or(threads).min(budget.free.load(Relaxed)),
    };
    threads.min(budget.limit.load(Relaxed)).max(1)
}

#[cold]
fn review(shared: &'static Shared) {
    let Some(mut hold) = Hold::take(shared) else {
        return;
    };
    let _undisturbed = Undisturbed::new();
    let processors = Processors::allowed();
    let period = PERIOD * (processors.count() as u64 / 2).isqrt().max(1);
    // Rust aborts when an allocation fails.
    let has_memory = black_box(&mut Vec::<u8>::new())
        .try_reserve(REVIEW_BYTES)
        .is_ok();
    if has_memory {
        if processors != hold.private().ledger.processors {
            // New workers inherit the new affinity.
            crew::dismiss(&mut hold);
            forget(&mut hold);
            hold.private().ledger.processors = processors;
        }
        review_allowance(&shared.budget, &mut hold.private().ledger);
        review_load(&shared.budget, hold.private());
    }
    shared
        .budget
        .review_at
        .store(os::coarse_now() + period, Release);
}

fn review_allowance(budget: &Budget, ledger: &mut Ledger) {
    if ledger.request.limit == 0 {
        ledger.request = Request::read();
        budget.limit.store(ledger.request.limit, Relaxed);
    }
    let now = os::coarse_now();
    if now >= ledger.allowance_at {
        let allowance = ledger.request.allowance();
        budget.cores.store(allowance.cores, Relaxed);
        budget.threads.store(allowance.threads, Relaxed);
        budget.processors.store(ledger.processors.count(), Relaxed);
        ledger.allowance_at = now + ALLOWANCE_PERIOD;
    }
}

fn review_load(budget: &Budget, Private { ledger, crew }: &mut Private) {
    let (cores, processors) = (budget.cores(), ledger.processors.count());
    // A thread that libomp has bound cannot tell which processors its team is on.
    let is_measurable = (2..=processors).contains(&cores);
    let workers = super::pool().is_none().then(|| crew.time());
    let sample = is_measurable.then(|| Sample::take(&ledger.processors, workers));
    let sample = sample.flatten().unwrap_or_default();
    let free = sample
        .free_since(&ledger.sample, processors)
        .unwrap_or(cores);
    budget.free.store(free.min(cores), Relaxed);
    ledger.sample = sample;
}

/// Makes the next review start afresh, as after a fork or on other processors.
pub(super) fn forget(hold: &mut Hold) {
    let ledger = &mut hold.private().ledger;
    (ledger.allowance_at, ledger.sample) = (0, Sample::default());
    hold.0.budget.review_at.store(0, Relaxed);
}

#[cfg(test)]
mod tests {
    use super::share;

    #[test]
    fn ranks_share_a_node() {
        assert_eq!(share(16, 16, None, 1), 16);
        assert_eq!(share(4, 16, None, 1), 4, "affinity");
        assert_eq!(share(16, 4, None, 1), 16, "a parent with fewer");
        assert_eq!(share(16, 16, Some(3), 1), 3, "a quota");
        assert_eq!(share(16, 16, None, 4), 4, "unbound ranks");
        assert_eq!(share(4, 16, None, 4), 4, "ranks with cores of their own");
        assert_eq!(share(8, 16, None, 4), 4, "two ranks a socket");
        assert_eq!(share(16, 16, Some(8), 4), 2, "ranks under one quota");
        assert_eq!(share(2, 2, None, 4), 1, "more ranks than cores");
    }
}
