//! Recording what loops did, for `COMPASS_PROFILE`.
//!
//! The dispatcher tells the story of a call, on the calling thread:
//!
//! ```text
//! begin(site, iterations)
//!     phase(Guard), guard_passed(), phase(Executor), team::run(..), ...
//! end("body")      or      fall_back() ... the original loop ... original_ended(site)
//! ```
//!
//! The team adds each thread's times by itself, to the phase that is current. With profiling off
//! every function here is one test of a flag. None changes `errno` or the floating-point flags.

mod calls;
mod ompt;
mod output;
mod regions;
mod store;

use crate::sys::os;
use std::cell::Cell;
use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use calls::team_ran;
pub use compass_profile::{Phase, Schedule};
pub(crate) use output::{finish, restart_in_child, start};

static ENABLED: AtomicBool = AtomicBool::new(false);

/// The name of a loop. Generated code may lay one out as `{ ptr, ptr, i32, i32 }`.
#[repr(C)]
pub struct Site {
    file: *const c_char,
    function: *const c_char,
    line: u32,
    column: u32,
}

// SAFETY: the strings are constant.
unsafe impl Sync for Site {}

impl Site {
    pub const fn new(
        file: &'static std::ffi::CStr,
        function: &'static std::ffi::CStr,
        line: u32,
        column: u32,
    ) -> Self {
        Self {
            file: file.as_ptr(),
            function: function.as_ptr(),
            line,
            column,
        }
    }

    pub fn file(&self) -> std::borrow::Cow<'_, str> {
        // SAFETY: a site's strings end in NUL and live as long as it does.
        unsafe { std::ffi::CStr::from_ptr(self.file) }.to_string_lossy()
    }

    pub fn function(&self) -> std::borrow::Cow<'_, str> {
        // SAFETY: as above.
        unsafe { std::ffi::CStr::from_ptr(self.function) }.to_string_lossy()
    }

    pub fn line(&self) -> u32 {
        self.line
    }

    pub fn column(&self) -> u32 {
        self.column
    }
}

#[inline]
pub fn enabled() -> bool {
    ENABLED.load(Ordering::Relaxed)
}

#[inline]
fn when_enabled(record: impl FnOnce()) {
    #[cold]
    #[inline(never)]
    fn outlined(record: impl FnOnce()) {
        record();
    }
    if enabled() {
        outlined(record);
    }
}

/// Opens a call, in [`Phase::Distribution`]. [`end`] or [`fall_back`] must follow.
#[inline]
pub fn begin(site: &'static Site, iterations: u64) {
    when_enabled(|| calls::begin(site, iterations));
}

/// From now on the open call's time, on all its threads, belongs to `phase`.
#[inline]
pub fn phase(phase: Phase) {
    when_enabled(|| calls::enter(phase));
}

/// Closes the open call, which ran `body`. It was parallel if its executor had a team.
#[inline]
pub fn end(body: &str) {
    when_enabled(|| calls::end(body));
}

/// The open call leaves its iterations to so many threads of a later one.
#[inline]
pub fn wait_for(threads: usize) {
    when_enabled(|| calls::wait_for(threads));
}

/// Counts the open call as a serial one of the original loop, which runs next.
#[inline]
pub fn fall_back() {
    when_enabled(calls::fall_back);
}

/// Adds the time since [`fall_back`]. It need never be called, and may be called without one.
#[inline]
pub fn original_ended(site: &'static Site) {
    when_enabled(|| calls::original_ended(site));
}

#[inline]
pub fn guard_passed() {
    when_enabled(|| calls::update(|record| record.guards_passed += 1));
}

/// A guard reads through the index array of this name, which the report may advise to freeze.
#[inline]
pub fn guard_scans(array: &str) {
    when_enabled(|| calls::update(|record| *store::entry(&mut record.scans, array) += 1));
}

/// A guard's earlier result still held.
#[inline]
pub fn guard_reused() {
    when_enabled(|| calls::update(|record| record.guards_reused += 1));
}

/// `guard` says what should have held, such as "`perm` is injective", and `position` at which
/// element it did not.
#[inline]
pub fn guard_failed(guard: &str, position: Option<u64>) {
    when_enabled(|| {
        calls::update(|record| {
            record.guards_failed += 1;
            let failure = store::entry(&mut record.failures, guard);
            failure.count += 1;
            failure.position = failure.position.or(position);
        });
    });
}

/// `describe` is called only when profiling is on.
#[inline]
pub fn schedule_built(describe: impl FnOnce() -> Schedule) {
    when_enabled(|| {
        let schedule = describe();
        calls::update(|record| {
            record.schedules_built += 1;
            record.schedule = record
                .schedule
                .filter(|kept| kept.work > schedule.work)
                .or(Some(schedule));
        });
    });
}

#[inline]
pub fn schedule_reused() {
    when_enabled(|| calls::update(|record| record.schedules_reused += 1));
}

/// The open call holds this much scratch memory in all.
#[inline]
pub fn scratch(bytes: usize) {
    when_enabled(|| {
        calls::update(|record| record.scratch_bytes = record.scratch_bytes.max(bytes as u64))
    });
}

/// From inside `team::run`: this thread has run `count` more of the executor's iterations.
#[inline]
pub fn iterations(count: u64) {
    when_enabled(|| {
        SHARE.set(SHARE.get().map(|share| Share {
            iterations: share.iterations + count,
            ..share
        }))
    });
}

/// One thread's part in a `team::run`, in ticks.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Share {
    start: u64,
    end: u64,
    waited: u64,
    iterations: u64,
}

impl Share {
    /// Splits the ticks outside this share, in a region whose `last` share ended last, into
    /// management and waiting for that share. As far as it only began later, that is management.
    fn margins(&self, started: u64, last: &Share, ended: u64) -> (u64, u64) {
        let wait = last.end.saturating_sub(self.end);
        let late = last.start.saturating_sub(self.start).min(wait);
        let edges = self.start.saturating_sub(started) + ended.saturating_sub(last.end);
        (edges + late, wait - late)
    }
}

thread_local! {
    /// The share that this thread is working on.
    static SHARE: Cell<Option<Share>> = const { Cell::new(None) };
}

/// Runs one thread's part in a `team::run`.
#[inline]
pub(crate) fn share(work: impl FnOnce()) -> Share {
    if !enabled() {
        work();
        return Share::default();
    }
    SHARE.set(Some(Share {
        start: os::ticks(),
        ..Share::default()
    }));
    work();
    Share {
        end: os::ticks(),
        ..SHARE.take().unwrap_or_default()
    }
}

/// Runs a wait for another thread of the team.
#[inline]
pub(crate) fn waiting(wait: impl FnOnce()) {
    let start = enabled().then(os::ticks);
    wait();
    if let Some(start) = start {
        let waited = os::ticks().saturating_sub(start);
        SHARE.set(SHARE.get().map(|share| Share {
            waited: share.waited + waited,
            ..share
        }));
    }
}
