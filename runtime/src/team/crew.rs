//! The runtime's own workers.
//!
//! After a job a worker lingers, polling its seat, so that consecutive loops pay for no system
//! call. Then it sleeps, and soon afterwards it ends: an idle program has no thread of ours, and
//! one whose main thread has left does not live on.

use super::seat::{Job, Seat};
use super::wait;
use super::{Hold, LEAST_STACK_BYTES, MAX_THREADS, Shared};
use crate::process;
use crate::settings::{self, Mode};
use crate::sys::os::{self, MICROSECOND, MILLISECOND, Thread, Undisturbed};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering, fence};

/// How long a worker polls for the next job: some ten times the delay of waking it.
const LINGER: u64 = 500 * MICROSECOND;
/// How long it then sleeps before it ends.
const RETIREMENT: u64 = 200 * MILLISECOND;
/// How long a caller that has done its own share waits for a worker to begin another.
const GRACE: u64 = 2 * MICROSECOND;
/// How long after failing to start a thread the crew stays at its size.
const RETRY: u64 = 500 * MILLISECOND;
const MOST_STACK_BYTES: usize = 1 << 30;

/// Whether this copy has started a worker, and whether it may start no more.
static HAS_HIRED: AtomicBool = AtomicBool::new(false);
static CLOSED: AtomicBool = AtomicBool::new(false);

/// All zeroes is an empty crew.
#[repr(C)]
pub(super) struct Crew {
    /// Seats 1 to `ready` have a worker.
    ready: usize,
    /// No later seat has had one.
    highest: usize,
    retry_at: u64,
    /// The processor time of workers that have ended.
    past_time: u64,
    members: [Member; MAX_THREADS],
}

#[repr(C)]
struct Member {
    /// Whether `thread` has yet to be joined.
    hired: bool,
    retired: bool,
    thread: MaybeUninit<Thread>,
}

impl Member {
    fn working(&self) -> Option<&Thread> {
        // SAFETY: `hired` says that it is initialised.
        (self.hired && !self.retired).then(|| unsafe { self.thread.assume_init_ref() })
    }

    fn take(&mut self) -> Option<Thread> {
        // SAFETY: as above, and it is read once.
        std::mem::take(&mut self.hired).then(|| unsafe { self.thread.assume_init_read() })
    }
}

impl Crew {
    /// Nanoseconds of processor time that workers have used.
    pub fn time(&self) -> u64 {
        let working = self.members[..=self.highest]
            .iter()
            .filter_map(Member::working);
        self.past_time + working.map(Thread::time).sum::<u64>()
    }
}

/// As much as the main thread has, within bounds.
pub(super) fn stack_bytes() -> usize {
    os::stack_limit().clamp(LEAST_STACK_BYTES, MOST_STACK_BYTES)
}

/// Does a job on at most `threads` threads, and returns how many there were.
#[inline]
pub(super) fn run(hold: &mut Hold, threads: usize, job: Job) -> usize {
    if hold.private().crew.ready + 1 < threads {
        hire(hold, threads - 1);
    }
    let count = threads.min(hold.private().crew.ready + 1);
    let job = job.among(count);
    let seats = &hold.0.seats[..count];
    seats[1..].iter().for_each(|seat| seat.post(hold, job));
    fence(Ordering::SeqCst);
    seats[1..].iter().for_each(Seat::rouse);
    seats[0].fill_in(hold, &job, 0);

    let all_done = || seats[1..].iter().all(Seat::is_idle);
    if !wait::poll(GRACE, all_done) {
        // The other modes are for testing, and there a loop should really run on several threads.
        if settings::get().mode == Mode::Auto {
            for (thread, seat) in seats.iter().enumerate().skip(1) {
                if seat.withdraw() {
                    seat.fill_in(hold, &job, thread);
                }
            }
        }
        wait::block(all_done);
    }
    count
}

/// Tries to have a worker on each of seats 1 to `workers`.
#[cold]
fn hire(hold: &mut Hold, workers: usize) {
    if CLOSED.load(Ordering::Relaxed) || os::coarse_now() < hold.private().crew.retry_at {
        return;
    }
    let _undisturbed = Undisturbed::new();
    let stack = stack_bytes() + process::image().thread_local_bytes + (64 << 10);
    for number in hold.private().crew.ready + 1..=workers {
        if hold.private().crew.members[number].working().is_none() {
            release(hold, number);
            let seat = &hold.0.seats[number];
            let crew = &mut hold.private().crew;
            let Some(thread) = Thread::spawn(stack, work, seat) else {
                crew.retry_at = os::coarse_now() + RETRY;
                return;
            };
            HAS_HIRED.store(true, Ordering::Relaxed);
            seat.worker.store(thread.id(), Ordering::Relaxed);
            crew.members[number] = Member {
                hired: true,
                retired: false,
                thread: MaybeUninit::new(thread),
            };
            crew.highest = crew.highest.max(number);
        }
        hold.private().crew.ready = number;
    }
}

extern "C" fn work(seat: &'static Seat) -> usize {
    os::name_thread(c"compass");
    let shared = super::shared().expect("the seat is in the registry");
    let number =
        (std::ptr::from_ref(seat).addr() - shared.seats.as_ptr().addr()) / size_of::<Seat>();
    while !seat.is_dismissed() {
        seat.serve(number);
        if !wait::poll(LINGER, || seat.has_news()) {
            while !seat.sleep(RETIREMENT) {
                if retire(shared, number) {
                    return 0;
                }
            }
        }
    }
    0
}

/// Takes the calling worker off the crew, unless the team is in use.
fn retire(shared: &'static Shared, number: usize) -> bool {
    let time = os::thread_time();
    let Some(mut hold) = Hold::take(shared) else {
        return false;
    };
    let crew = &mut hold.private().crew;
    crew.members[number].retired = true;
    crew.ready = crew.ready.min(number - 1);
    crew.past_time += time;
    true
}

/// Ends the worker of one seat, if it has one, and waits until it is gone.
fn release(hold: &mut Hold, number: usize) {
    let seat = &hold.0.seats[number];
    let crew = &mut hold.private().crew;
    crew.past_time += crew.members[number].working().map_or(0, Thread::time);
    if let Some(thread) = crew.members[number].take() {
        seat.dismiss(hold);
        thread.join();
    }
    seat.vacate(hold);
}

/// Ends all workers. The next job starts new ones.
pub(super) fn dismiss(hold: &mut Hold) {
    for number in 1..=hold.private().crew.highest {
        release(hold, number);
    }
    hold.private().crew.ready = 0;
}

/// Empties a crew whose threads do not exist.
pub(super) fn forget(hold: &mut Hold) {
    for number in 1..=hold.private().crew.highest {
        hold.private().crew.members[number].hired = false;
        hold.0.seats[number].vacate(hold);
    }
    let crew = &mut hold.private().crew;
    (crew.ready, crew.highest, crew.past_time) = (0, 0, 0);
}

/// Stops this copy from hiring, and returns whether the calling thread has to [`dismiss`] the crew.
pub(super) fn close(shared: &Shared) -> bool {
    CLOSED.store(true, Ordering::Relaxed);
    // A worker gets here only through `exit`, while the holder waits for it.
    let is_worker = || {
        shared
            .seats
            .iter()
            .any(|seat| seat.worker.load(Ordering::Relaxed) == os::thread_id())
    };
    HAS_HIRED.load(Ordering::Relaxed) && !is_worker()
}
