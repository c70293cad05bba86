//! Threads for a loop, borrowed in a way that the program does not notice.
//!
//! A process has one team, which one caller holds at a time; the others run serially. Where the
//! program has libomp workers of its own, the team is a region on those, so that two pools never
//! spin against each other. Otherwise it is the [`crew`].

mod budget;
mod crew;
mod load;
mod seat;
mod wait;

use crate::sys::float::{Environment, Flags};
use crate::sys::{openmp, os};
use crate::{process, profile};
use seat::{Job, Seat};
use std::cell::UnsafeCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub(crate) use budget::Allowance;
pub use wait::wait_until;

/// The size of the largest team.
pub const MAX_THREADS: usize = 512;
const LEAST_STACK_BYTES: usize = 8 << 20;

/// The part of the process's registry that is about threads. All zeroes is its first state.
#[repr(C)]
pub(crate) struct Shared {
    /// The thread that holds the team, or 0.
    holder: OwnLine<AtomicUsize>,
    /// Whether the last team had more threads than there are cores.
    crowded: AtomicBool,
    budget: budget::Budget,
    private: OwnLine<UnsafeCell<Private>>,
    /// By thread number.
    seats: [Seat; MAX_THREADS],
}

// SAFETY: only the holder touches `private`, and a seat has a protocol of its own.
unsafe impl Sync for Shared {}

/// Keeps a value off the cache lines of its neighbours, and the lines prefetched with those.
#[repr(C, align(128))]
struct OwnLine<T>(T);

/// What only the team's holder touches.
#[repr(C)]
struct Private {
    ledger: budget::Ledger,
    crew: crew::Crew,
}

/// The right to use the team.
struct Hold(&'static Shared);

impl Hold {
    #[inline]
    fn take(shared: &'static Shared) -> Option<Self> {
        let taken = shared.holder.0.compare_exchange(
            0,
            os::thread_id(),
            Ordering::Acquire,
            Ordering::Relaxed,
        );
        taken.is_ok().then(|| Self(shared))
    }

    #[inline]
    fn private(&mut self) -> &mut Private {
        // SAFETY: there is one `Hold` at a time.
        unsafe { &mut *self.0.private.0.get() }
    }
}

impl Drop for Hold {
    #[inline]
    fn drop(&mut self) {
        self.0.holder.0.store(0, Ordering::Release);
    }
}

#[inline]
fn shared() -> Option<&'static Shared> {
    process::registry().map(|registry| &registry.team)
}

/// How many threads a region that this thread started now should use.
///
/// With `force`, other processes' load is ignored, and the user may ask for more threads than
/// cores.
#[inline]
pub fn available(force: bool) -> usize {
    let Some(shared) = shared() else { return 1 };
    if shared.holder.0.load(Ordering::Relaxed) != 0 || Environment::current().has_traps() {
        return 1;
    }
    match openmp::wanted_threads() {
        Some(1) => 1,
        wanted => budget::threads(shared, wanted, force),
    }
}

/// Calls `work(thread, count)` once for each `thread` below `count`, which is between 1 and
/// `threads`, and returns when all calls have. The calls may wait for each other.
///
/// The caller is thread 0. In `auto` mode, once that call has returned, it also makes any call
/// that a worker has not yet begun. All calls run in the caller's floating-point modes, and the
/// caller gets their exception flags. Its `errno` is left as it was.
pub fn run(threads: usize, work: &(dyn Fn(usize, usize) + Sync)) {
    let errno = os::errno();
    match shared().filter(|_| threads > 1).and_then(Hold::take) {
        Some(hold) => run_team(hold, threads.min(MAX_THREADS), work),
        None => work(0, 1),
    }
    os::set_errno(errno);
}

/// The results of `work` on each part, which threads share out.
pub fn in_parts<T: Send>(parts: usize, work: impl Fn(usize) -> Option<T> + Sync) -> Option<Vec<T>> {
    let results: Vec<_> = (0..parts).map(|_| Mutex::new(None)).collect();
    run(parts, &|thread, threads| {
        for own in (thread..parts).step_by(threads) {
            results[own]
                .lock()
                .into_iter()
                .for_each(|mut result| *result = work(own));
        }
    });
    results
        .into_iter()
        .map(|result| result.into_inner().ok()?)
        .collect()
}

fn run_team(mut hold: Hold, threads: usize, work: &(dyn Fn(usize, usize) + Sync)) {
    let shared = hold.0;
    let started = profile::enabled().then(os::ticks);
    let crowded = threads > shared.budget.cores();
    if shared.crowded.load(Ordering::Relaxed) != crowded {
        shared.crowded.store(crowded, Ordering::Relaxed);
    }
    let job = Job::new(work);
    let count = match pool() {
        Some(libomp) => seat::run_in_pool(&mut hold, libomp, threads, job),
        None => crew::run(&mut hold, threads, job),
    };
    let outcomes = seat::outcomes(&hold, count);
    outcomes
        .clone()
        .fold(Flags::default(), |flags, outcome| {
            flags.union(outcome.flags)
        })
        .raise();
    if let Some(started) = started {
        profile::team_ran(started, outcomes.map(|outcome| outcome.share));
    }
}

/// The program's own libomp workers, if it has some whose stacks are large enough.
#[inline]
fn pool() -> Option<&'static openmp::Libomp> {
    openmp::pool().filter(|libomp| libomp.stack_bytes() >= LEAST_STACK_BYTES)
}

/// The size of the stacks that this thread's workers have: at least 8 MB.
pub fn stack_bytes() -> usize {
    pool().map_or_else(crew::stack_bytes, |libomp| libomp.stack_bytes())
}

/// Whether the calling thread holds the team.
pub(crate) fn is_held_here() -> bool {
    shared().is_some_and(|shared| shared.holder.0.load(Ordering::Relaxed) == os::thread_id())
}

/// In the child of a fork: the workers, and any holder, stayed with the parent.
pub(crate) fn forget_threads() {
    let Some(shared) = shared() else { return };
    shared.holder.0.store(0, Ordering::Relaxed);
    if let Some(mut hold) = Hold::take(shared) {
        crew::forget(&mut hold);
        budget::forget(&mut hold);
    }
}

/// Before this copy's code is unmapped: ends the workers, if any of them runs that code.
pub(crate) fn close() {
    // A holder gets here only by calling `exit`, which unmaps nothing.
    if let Some(shared) = shared().filter(|shared| crew::close(shared) && !is_held_here()) {
        wait_until(|| {
            Hold::take(shared)
                .map(|mut hold| crew::dismiss(&mut hold))
                .is_some()
        });
    }
}
