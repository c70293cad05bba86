//! Waiting for another thread without keeping it, or anyone else, from a core.

use crate::profile;
use crate::sys::os::{self, MICROSECOND, MILLISECOND};
use std::sync::atomic::{AtomicU32, Ordering};

/// How long to spin before offering the core to others.
const SPIN: u64 = 50 * MICROSECOND;
/// How long to poll before leaving the core idle, so that the kernel can move work to it.
const POLL: u64 = 2 * MILLISECOND;
const NAP: u64 = 50 * MICROSECOND;
const POLLS_PER_CLOCK_READING: usize = 32;

/// Returns once `condition` holds. The profile counts the wait as synchronisation.
#[inline]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    if !condition() {
        profile::waiting(|| block(condition));
    }
}

pub(super) fn block(mut condition: impl FnMut() -> bool) {
    if !poll(POLL, &mut condition) {
        while !condition() {
            os::sleep_while(&AtomicU32::new(0), 0, NAP);
        }
    }
}

/// Returns whether `condition` came to hold within about `nanoseconds`.
#[inline]
pub(super) fn poll(nanoseconds: u64, mut condition: impl FnMut() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..POLLS_PER_CLOCK_READING {
            if condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        let now = os::now();
        let waited = now - *start.get_or_insert(now);
        if waited >= nanoseconds {
            return false;
        }
        if waited >= SPIN
            || super::shared().is_some_and(|shared| shared.crowded.load(Ordering::Relaxed))
        {
            std::thread::yield_now();
        }
    }
}
