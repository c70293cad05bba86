//! The one dispatcher: for each call of a loop, whether and how to run it.

mod audit;
pub(crate) mod guard;
mod history;
pub(crate) mod reuse;
mod ways;

use crate::execute::{self, Link};
use crate::generated::{Call, Loop, Span};
use crate::profile::{self, Site};
use crate::settings::{self, Mode};
use crate::sys::os::{self, MICROSECOND};
use crate::team;
use compass_abi::{DONE, LEAST_FILL_BYTES, WAITS_SLOT};
use std::cell::{Cell, OnceCell};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use ways::{Inner, LEAST_ALONE};

/// The compiler's unit of work takes about a quarter of a nanosecond.
pub(crate) const WORK_PER_NANOSECOND: u64 = 4;
/// Where the program's own threads share a loop, shorter calls than this stop coming here at all,
/// so that they do not fight over the gate's cache line.
const LEAST_WHEN_SHARED: u64 = 100 * MICROSECOND;

/// A body's own variables take up to 64 KB.
const LEAST_STACK_BYTES: usize = 96 << 10;

/// What the runtime remembers of a loop.
pub struct State {
    site: Site,
    /// One caller at a time has it. The others run the original loop.
    inner: Mutex<Inner>,
}

impl State {
    pub(crate) fn new(of: Loop) -> State {
        State {
            site: of.site(),
            inner: Mutex::default(),
        }
    }
}

thread_local! {
    /// The dispatcher allocates, and the program's allocator or a signal handler may have loops
    /// too.
    static INSIDE: Cell<bool> = const { Cell::new(false) };
    static STACK_FLOOR: OnceCell<Option<usize>> = const { OnceCell::new() };
}

/// Whether the caller's stack has room for the runtime and a body.
fn has_stack() -> bool {
    let floor = STACK_FLOOR.with(|floor| *floor.get_or_init(os::stack_floor));
    let here = std::ptr::from_ref(&floor).addr();
    floor.is_none_or(|floor| here.wrapping_sub(floor) >= LEAST_STACK_BYTES)
}

fn is_forced() -> bool {
    matches!(settings::get().mode, Mode::Force | Mode::Verify)
}

/// How many threads the caller can use now.
pub(crate) fn threads() -> usize {
    team::available(is_forced())
}

/// Returns [`DONE`] if the loop has run. Otherwise the original must, and then [`finish`] if the
/// result is not 0.
pub fn dispatch(call: Call, weight: u64, window: Option<&mut u64>) -> u64 {
    let link = Link::new(call);
    let ticket = enter(call, weight, window, &link);
    link.catch_up();
    if call.of.leads != 0 && !link.waits() {
        call.whole.set(WAITS_SLOT as u64, 0);
    }
    ticket
}

fn enter(call: Call, weight: u64, window: Option<&mut u64>, link: &Link) -> u64 {
    if INSIDE.replace(true) {
        return 0;
    }
    let mut errno = os::errno();
    let state = call.of.state().filter(|_| has_stack());
    let ticket = state.map_or(0, |state| {
        profile::begin(&state.site, call.count);
        let work = call.count.min(1 << 31) * weight;
        let ticket = match state.inner.try_lock() {
            _ if settings::get().mode == Mode::Off => turn_off(call.of),
            Ok(mut inner) if is_forced() => inner.force(call, work, window, link, &mut errno),
            Ok(mut inner) => inner.choose(call, work, window, link, &mut errno),
            Err(_) if is_forced() => 0,
            Err(_) => share(call.of, work),
        };
        if ticket != DONE {
            profile::fall_back();
        }
        if ticket == 0 && profile::enabled() {
            u64::MAX
        } else {
            ticket
        }
    });
    os::set_errno(errno);
    INSIDE.set(false);
    ticket
}

/// The original loop has ended.
pub fn finish(of: Loop, ticket: u64) {
    let Some(state) = of.state() else { return };
    profile::original_ended(&state.site);
    if let Ok(mut inner) = state.inner.try_lock() {
        inner.history.original_ended(of, ticket, os::now());
    }
}

/// Sets each byte of a span. The threads take the parts that they would in a loop over it.
pub fn fill(span: Span, value: u8) {
    let threads = if settings::get().mode == Mode::Off {
        1
    } else {
        threads().min((span.len() / (LEAST_FILL_BYTES / 2)) as usize)
    };
    team::run(threads.max(1), &|thread, count| {
        let own = execute::part(span.len() as usize, thread, count);
        Span {
            start: span.start + own.start as u64,
            end: span.start + own.end as u64,
        }
        .fill(value);
    });
}

fn turn_off(of: Loop) -> u64 {
    // A profile still wants the time of every call that could have been shared out.
    of.gate.floor.store(
        if profile::enabled() {
            LEAST_ALONE * WORK_PER_NANOSECOND
        } else {
            u64::MAX
        },
        Relaxed,
    );
    0
}

fn share(of: Loop, work: u64) -> u64 {
    if work < LEAST_WHEN_SHARED * WORK_PER_NANOSECOND {
        of.gate
            .floor
            .fetch_max((work + 1).next_power_of_two(), Relaxed);
    }
    0
}
