//! How a job reaches one thread and its outcome comes back: both in one cache line.
//!
//! The letter belongs to the team's holder while the state is `IDLE`, to nobody while it is
//! `POSTED`, and while it is `RUNNING` to the thread that made it so.

use super::Hold;
use crate::profile::{self, Share};
use crate::sys::float::{Environment, Flags};
use crate::sys::openmp::Libomp;
use crate::sys::os;
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

const IDLE: u32 = 0;
const POSTED: u32 = 1;
const RUNNING: u32 = 2;
const DISMISSED: u32 = 3;

type Work = *const (dyn Fn(usize, usize) + Sync);

/// A call for each thread to make. The worker may be of another copy of the runtime, and so only
/// `enter` reads the other fields.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Job {
    enter: extern "C" fn(&Job, usize) -> Outcome,
    work: Work,
    environment: Environment,
    count: u32,
}

// SAFETY: the work is `Sync`.
unsafe impl Sync for Job {}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Outcome {
    pub flags: Flags,
    pub share: Share,
}

impl Job {
    /// The job must be over before `work` is dropped.
    #[inline]
    pub fn new(work: &(dyn Fn(usize, usize) + Sync)) -> Self {
        // SAFETY: only the lifetime changes.
        let work = unsafe { std::mem::transmute::<&(dyn Fn(usize, usize) + Sync), Work>(work) };
        Self {
            enter,
            work,
            environment: Environment::current(),
            count: 1,
        }
    }

    #[inline]
    pub fn among(self, count: usize) -> Self {
        Self {
            count: count as u32,
            ..self
        }
    }

    #[inline]
    fn call(&self, thread: usize) -> Share {
        // SAFETY: `team::run` returns only when the job is over.
        profile::share(|| unsafe { (*self.work)(thread, self.count as usize) })
    }

    /// Makes the call on the thread whose environment the job has.
    #[inline]
    fn call_at_home(&self, thread: usize) -> Outcome {
        Outcome {
            share: self.call(thread),
            flags: Flags::default(),
        }
    }
}

extern "C" fn enter(job: &Job, thread: usize) -> Outcome {
    job.environment.install();
    let share = job.call(thread);
    Outcome {
        flags: Flags::current(),
        share,
    }
}

#[repr(C)]
union Letter {
    job: Job,
    outcome: Outcome,
}

#[repr(C, align(128))]
pub(super) struct Seat {
    state: AtomicU32,
    asleep: AtomicU32,
    letter: UnsafeCell<Letter>,
    /// The [`os::thread_id`] of its worker.
    pub worker: AtomicUsize,
}

const _: () = assert!(std::mem::offset_of!(Seat, worker) <= 64);

// SAFETY: the state says whose the letter is.
unsafe impl Sync for Seat {}

/// What the holder does.
impl Seat {
    /// Offers an idle seat a job. A `SeqCst` fence and [`Seat::rouse`] must follow.
    #[inline]
    pub fn post(&self, _: &Hold, job: Job) {
        // SAFETY: the seat is idle.
        unsafe { (*self.letter.get()).job = job };
        self.state.store(POSTED, Ordering::Release);
    }

    #[inline]
    pub fn rouse(&self) {
        if self.asleep.load(Ordering::SeqCst) == 1 && self.asleep.swap(0, Ordering::Relaxed) == 1 {
            os::wake(&self.asleep);
        }
    }

    /// Does the job of an idle seat on the holder's own thread.
    #[inline]
    pub fn fill_in(&self, _: &Hold, job: &Job, thread: usize) {
        self.reply(job.call_at_home(thread));
    }

    /// Takes back a job that the worker has not begun.
    pub fn withdraw(&self) -> bool {
        self.claim(IDLE)
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.state.load(Ordering::Acquire) == IDLE
    }

    pub fn dismiss(&self, _: &Hold) {
        self.state.store(DISMISSED, Ordering::SeqCst);
        self.rouse();
    }

    /// Readies the seat of a worker that is gone for another.
    pub fn vacate(&self, _: &Hold) {
        self.state.store(IDLE, Ordering::Relaxed);
        self.asleep.store(0, Ordering::Relaxed);
        self.worker.store(0, Ordering::Relaxed);
    }
}

/// What a worker does.
impl Seat {
    #[inline]
    pub fn has_news(&self) -> bool {
        !self.is_idle()
    }

    pub fn is_dismissed(&self) -> bool {
        self.state.load(Ordering::Acquire) == DISMISSED
    }

    /// Does the posted job, if there is one.
    #[inline]
    pub fn serve(&self, thread: usize) {
        if self.claim(RUNNING) {
            // SAFETY: the letter is ours, and was posted as a job.
            let job = unsafe { (*self.letter.get()).job };
            self.reply((job.enter)(&job, thread));
            self.state.store(IDLE, Ordering::Release);
        }
    }

    /// Returns whether it was roused within `nanoseconds`.
    pub fn sleep(&self, nanoseconds: u64) -> bool {
        self.asleep.store(1, Ordering::SeqCst);
        if self.state.load(Ordering::SeqCst) == IDLE {
            os::sleep_while(&self.asleep, 1, nanoseconds);
        }
        self.asleep.swap(0, Ordering::SeqCst) == 0 || self.has_news()
    }

    #[inline]
    fn claim(&self, state: u32) -> bool {
        self.state.load(Ordering::Relaxed) == POSTED
            && self
                .state
                .compare_exchange(POSTED, state, Ordering::Acquire, Ordering::Relaxed)
                .is_ok()
    }

    #[inline]
    fn reply(&self, outcome: Outcome) {
        // SAFETY: the letter is the caller's, or lent to it by the holder.
        unsafe { (*self.letter.get()).outcome = outcome };
    }
}

/// Does a job in a region of libomp, and returns the size of its team. The seats stay idle and
/// only carry the outcomes.
pub(super) fn run_in_pool(hold: &mut Hold, libomp: &Libomp, threads: usize, job: Job) -> usize {
    let seats = &hold.0.seats;
    let size = AtomicUsize::new(1);
    libomp.parallel(threads, &|thread, count| {
        let job = job.among(count);
        if thread == 0 {
            size.store(count, Ordering::Relaxed);
            seats[0].reply(job.call_at_home(0));
        } else {
            let (environment, flags, errno) =
                (Environment::current(), Flags::current(), os::errno());
            seats[thread].reply(enter(&job, thread));
            environment.install();
            flags.raise();
            os::set_errno(errno);
        }
    });
    size.into_inner()
}

/// The outcomes of the job that `count` threads have just done.
#[inline]
pub(super) fn outcomes(
    hold: &Hold,
    count: usize,
) -> impl ExactSizeIterator<Item = Outcome> + Clone {
    // SAFETY: the seats are idle, and each has had a reply.
    hold.0.seats[..count]
        .iter()
        .map(|seat| unsafe { (*seat.letter.get()).outcome })
}
