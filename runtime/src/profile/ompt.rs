//! The tool that libomp reports hand-written OpenMP to, through OMPT.
//!
//! It follows a thread's outermost parallel region, and counts inner ones as work. The runtime's
//! own regions are booked by the team, and ignored here. The numbers are those of `omp-tools.h`.

use super::regions::{Member, Team, Wait};
use crate::sys::{loader, os};
use crate::{settings, team};
use compass_profile::Construct;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// `ompt_data_t`: a word that libomp keeps for the tool.
type Data<'a> = Option<&'a Cell<usize>>;
type Unused = usize;
type Lookup = extern "C" fn(*const c_char) -> Option<extern "C" fn(c_int, *const ()) -> c_int>;

const BEGIN: c_int = 1;
const INITIAL_TASK: c_int = 1;

#[repr(C)]
pub struct Tool {
    initialize: extern "C" fn(Lookup, c_int, Unused) -> c_int,
    finalize: extern "C" fn(Unused),
    data: AtomicU64,
}

/// libomp calls this as it starts. Declining lets it look for other tools.
#[unsafe(no_mangle)]
pub extern "C" fn ompt_start_tool(
    _version: c_uint,
    _runtime: *const c_char,
) -> Option<&'static Tool> {
    static TOOL: Tool = Tool {
        initialize,
        finalize,
        data: AtomicU64::new(0),
    };
    settings::get().profile.as_ref()?;
    let _undisturbed = os::Undisturbed::new();
    super::start();
    // libomp keeps the callbacks for good.
    loader::keep_loaded(initialize as *const () as usize);
    Some(&TOOL)
}

extern "C" fn initialize(lookup: Lookup, _device: c_int, _: Unused) -> c_int {
    const SET_CALLBACK: &CStr = c"ompt_set_callback";
    let Some(set_callback) = lookup(SET_CALLBACK.as_ptr()) else {
        return 0;
    };
    set_callback(3, parallel_begin as _);
    set_callback(4, parallel_end as _);
    set_callback(6, task_schedule as _);
    set_callback(7, implicit_task as _);
    set_callback(16, sync_region_wait as _);
    set_callback(20, work as _);
    set_callback(21, masked as _);
    set_callback(26, mutex_acquire as _);
    set_callback(27, mutex_acquired as _);
    set_callback(31, reduction as _);
    1
}

extern "C" fn finalize(_: Unused) {}

thread_local! {
    /// The region that this thread is in, as a counted reference, and its number there.
    static MEMBERSHIP: Cell<Option<(*const Team, usize)>> = const { Cell::new(None) };
    /// How many regions that are not followed this thread is in.
    static IGNORED: Cell<usize> = const { Cell::new(0) };
    /// Whether this thread's own region has ended, but for `parallel_end`.
    static ENDED: Cell<bool> = const { Cell::new(false) };
}

fn with_member(event: impl FnOnce(&mut Member, &Team)) {
    if let Some((team, number)) = MEMBERSHIP.get().filter(|_| IGNORED.get() == 0) {
        // SAFETY: the membership counts as a reference.
        unsafe { &*team }.with_member(number, event);
    }
}

extern "C" fn parallel_begin(
    _: Unused,
    _: Unused,
    region: &Cell<usize>,
    threads: c_uint,
    _flags: c_int,
    code: usize,
) {
    let follow = super::enabled()
        && MEMBERSHIP.get().is_none()
        && IGNORED.get() == 0
        && !team::is_held_here();
    region.set(if follow {
        Arc::into_raw(Arc::new(Team::new(code, threads as usize))) as usize
    } else {
        0
    });
}

extern "C" fn parallel_end(_: Unused, _: Unused, _flags: c_int, _code: usize) {
    // The word of a region that has ended may already belong to another thread's next region.
    if let Some((team, _)) = MEMBERSHIP.get().filter(|_| ENDED.replace(false)) {
        MEMBERSHIP.set(None);
        // SAFETY: the primary thread's reference is the one that `parallel_begin` made.
        unsafe { Arc::from_raw(team) }.finish();
    }
}

/// A worker hears of the end of its task only when it is given the next one.
extern "C" fn implicit_task(
    endpoint: c_int,
    region: Data,
    task: Data,
    _threads: c_uint,
    number: c_uint,
    flags: c_int,
) {
    if flags & INITIAL_TASK != 0 {
        return;
    }
    if endpoint == BEGIN {
        let team = region.map_or(0, Cell::get) as *const Team;
        if team.is_null() {
            return IGNORED.set(IGNORED.get() + 1);
        }
        if number > 0 {
            // SAFETY: the primary thread keeps its reference until all workers are done.
            unsafe { Arc::increment_strong_count(team) };
        }
        task.inspect(|task| task.set(0));
        MEMBERSHIP.set(Some((team, number as usize)));
        with_member(|member, _| member.start());
    } else if IGNORED.get() > 0 {
        IGNORED.set(IGNORED.get() - 1);
    } else if let Some((team, number)) = MEMBERSHIP.get() {
        if number == 0 {
            return ENDED.set(true);
        }
        MEMBERSHIP.set(None);
        // SAFETY: gives up the reference counted above.
        unsafe { Arc::decrement_strong_count(team) };
    }
}

extern "C" fn work(kind: c_int, endpoint: c_int, _: Unused, _: Unused, count: u64, code: usize) {
    let (construct, takers) = match kind {
        1 | 5 | 10..=13 => (Construct::Loop, u64::MAX),
        2 => (Construct::Sections, count),
        3 => (Construct::Single, u64::MAX),
        4 => (Construct::Single, 0),
        _ => return,
    };
    construct_event(endpoint, construct, takers, code);
}

extern "C" fn masked(endpoint: c_int, _: Unused, _: Unused, code: usize) {
    construct_event(endpoint, Construct::Masked, u64::MAX, code);
}

/// Threads numbered below `takers` get work from the construct.
fn construct_event(endpoint: c_int, construct: Construct, takers: u64, code: usize) {
    let has_work = MEMBERSHIP
        .get()
        .is_some_and(|(_, number)| (number as u64) < takers);
    with_member(|member, team| match endpoint {
        BEGIN => member.enter(team, construct, code, has_work),
        _ => member.leave(team),
    });
}

extern "C" fn sync_region_wait(kind: c_int, endpoint: c_int, _: Unused, _: Unused, code: usize) {
    let wait = match kind {
        3 => Wait::ExplicitBarrier,
        5 | 6 => Wait::Tasks,
        9 => Wait::Join,
        _ => Wait::ImplicitBarrier,
    };
    with_member(|member, team| match endpoint {
        BEGIN => member.begin_wait(team, wait),
        _ => member.end_wait(team, wait, code),
    });
}

/// A thread that waits may run tasks meanwhile. A suspended task's word says if it was waiting.
extern "C" fn task_schedule(prior: Data, _status: c_int, next: Data) {
    if let (Some(prior), Some(next)) = (prior, next) {
        with_member(|member, _| prior.set(member.switch_task(next.get())));
    }
}

extern "C" fn mutex_acquire(
    _kind: c_int,
    _hint: c_uint,
    _implementation: c_uint,
    _lock: u64,
    _code: usize,
) {
    with_member(|member, _| member.book());
}

extern "C" fn mutex_acquired(kind: c_int, _lock: u64, code: usize) {
    let construct = match kind {
        5 => Construct::Critical,
        6 => Construct::Atomic,
        7 => Construct::Ordered,
        _ => Construct::Lock,
    };
    with_member(|member, _| member.acquired(construct, code));
}

extern "C" fn reduction(_kind: c_int, endpoint: c_int, _: Unused, _: Unused, _code: usize) {
    with_member(|member, team| match endpoint {
        BEGIN => member.book(),
        _ => member.reduced(team),
    });
}
