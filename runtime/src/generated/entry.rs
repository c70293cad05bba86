//! The functions that generated code calls.

use super::{Call, Column, Loop, Outlet, Span, Waiting, text};
use crate::sandbox::Sandbox;
use crate::sys::os;
use crate::{dispatch, distinct, promise};
use compass_abi::{Descriptor, Promise, VERSION};
use std::ffi::c_char;
use std::sync::atomic::Ordering;

/// `weight` is the work in one iteration. `window`, if not null, is 0 on the first call since
/// anything that the loop's guards read could last have changed.
#[unsafe(no_mangle)]
unsafe extern "C" fn compass_dispatch(
    descriptor: &'static Descriptor,
    context: *const u64,
    whole: *mut u64,
    weight: u64,
    window: Option<&mut u64>,
) -> u64 {
    if descriptor.version != VERSION {
        descriptor.gate.floor.store(u64::MAX, Ordering::Relaxed);
        return 0;
    }
    // SAFETY: generated code filled both for this loop.
    dispatch::dispatch(
        unsafe { Call::new(Loop(descriptor), context, whole) },
        weight,
        window,
    )
}

#[unsafe(no_mangle)]
extern "C" fn compass_finish(descriptor: &'static Descriptor, ticket: u64) {
    dispatch::finish(Loop(descriptor), ticket);
}

#[unsafe(no_mangle)]
extern "C" fn compass_catch_up(leader: &'static Waiting) {
    crate::execute::catch_up(leader);
}

#[unsafe(no_mangle)]
extern "C" fn compass_drain(outlet: &mut Outlet) {
    outlet.empty();
}

#[unsafe(no_mangle)]
extern "C" fn compass_distinct(start: u64, count: u64, stride: i64, width: u64) -> u64 {
    distinct::are_distinct(Column {
        start,
        count,
        stride,
        width,
    })
    .into()
}

/// The hull may be empty, or all of memory.
#[unsafe(no_mangle)]
extern "C" fn compass_readable(lo: i64, hi: i64) -> u64 {
    let hull = Span {
        start: lo as u64,
        end: hi as u64,
    };
    (hi <= lo || lo > 0 && hull.is_readable()).into()
}

/// Returns 0 if the body must give up.
#[unsafe(no_mangle)]
extern "C" fn compass_widen(sandbox: &mut Sandbox, pane: usize, first: u64, last: u64) -> u64 {
    let errno = os::errno();
    let widened = sandbox.widen(pane, first, last);
    os::set_errno(errno);
    widened.is_some().into()
}

/// `memset`, for a length that may be worth threads.
#[unsafe(no_mangle)]
extern "C" fn compass_fill(start: u64, value: u64, len: u64) {
    dispatch::fill(Span::new(start, len), value as u8);
}

/// `element` is the bytes in an element, negated if elements are signed.
#[unsafe(no_mangle)]
extern "C" fn compass_promise(
    start: u64,
    count: i64,
    element: i64,
    kind: Promise,
    file: *const c_char,
    line: u64,
) {
    let width = element.unsigned_abs();
    let column = Column {
        start,
        count: count.max(0) as u64,
        stride: width as i64,
        width,
    };
    promise::make(kind, column, element < 0, || (text(file), line));
}
