//! Markers, as in `if (mark[j] != i) mark[j] = i`.
//!
//! If every element starts below the first stamp, an element holds an iteration's stamp only once
//! that iteration has stored it. So a part can work on a copy with any value below the stamps.

use super::private::Copied;
use crate::generated::{Call, Element};
use crate::{by_width, profile};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A value below all stamps.
fn unmarked(call: Call, copied: &Copied) -> i64 {
    (call.whole.get(copied.array.range) as i64).saturating_sub(1)
}

pub(super) fn check(call: Call, copied: &Copied, threads: usize) -> Option<()> {
    fn are_below<T: Element>(copied: &Copied, limit: i64, threads: usize) -> bool {
        let all = AtomicBool::new(true);
        copied.in_shares(threads, |elements| {
            let greatest = elements
                .map(|element| T::signed(T::read(copied.hull.start + element * T::BYTES)))
                .max();
            all.fetch_and(greatest.is_none_or(|greatest| greatest <= limit), Relaxed);
        });
        all.into_inner()
    }
    let (limit, width) = (unmarked(call, copied), copied.array.width);
    let last = (call.count as i64 * copied.array.step).saturating_add(limit);
    let fine = limit >= -1
        && last < i64::MAX >> (64 - 8 * width)
        && copied.hull.is_readable()
        && by_width!(width, are_below(copied, limit, threads));
    if !fine {
        profile::guard_failed("the markers start below the first stamp", None);
    }
    fine.then_some(())
}

pub(super) fn blank(call: Call, copied: &Copied, part: usize) {
    fn fill<T: Element>(start: u64, elements: u64, value: i64) {
        (0..elements).for_each(|element| T::write(start + element * T::BYTES, value as u64));
    }
    by_width!(
        copied.array.width,
        fill(
            copied.starts[part],
            copied.elements(),
            unmarked(call, copied)
        )
    );
}

/// Each element gets the last stamp that any part gave it.
pub(super) fn finish(call: Call, copied: &Copied, threads: usize) {
    fn merge<T: Element>(copied: &Copied, unmarked: i64, threads: usize) {
        copied.in_shares(threads, |elements| {
            for offset in elements.map(|element| element * T::BYTES) {
                let stamps = copied.starts[1..]
                    .iter()
                    .map(|start| T::signed(T::read(start + offset)));
                if let Some(stamp) = stamps.max().filter(|&stamp| stamp > unmarked) {
                    T::write(copied.hull.start + offset, stamp as u64);
                }
            }
        });
    }
    by_width!(
        copied.array.width,
        merge(copied, unmarked(call, copied), threads)
    );
}
