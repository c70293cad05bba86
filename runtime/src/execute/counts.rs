//! Keeps what each part of a histogram counted, for a later loop that would have to count the same.

use super::private::Copied;
use crate::generated::{Bytes, Call, Span};
use compass_abi::RECEIPT_SLOT;
use std::sync::Mutex;

struct Kept {
    receipt: u64,
    /// The iteration at which each part ends.
    ends: Vec<u64>,
    /// Where the counters lie, from their origin.
    offset: u64,
    length: u64,
    /// Each part's counters in turn.
    counts: Bytes,
}

/// Only the last histogram's are kept. Nobody waits for them.
static LAST: Mutex<(u64, Option<Kept>)> = Mutex::new((0, None));

/// Keeps the parts' counts, and gives the call a receipt.
pub(super) fn give(call: Call, copied: &Copied, ends: impl FnOnce() -> Vec<u64>) -> Option<()> {
    let ([origin, _], length, ends) = (call.counts?, copied.hull.len(), ends());
    let counts = Bytes::zeroed(length * ends.len() as u64, 0)?;
    for part in 0..ends.len() {
        Span::new(counts.span().start + part as u64 * length, length)
            .fill_from(copied.of_part(part));
    }
    let (given, kept) = &mut *LAST.try_lock().ok()?;
    *given += 1;
    let offset = copied.hull.start.wrapping_sub(origin);
    *kept = Some(Kept {
        receipt: *given,
        ends,
        offset,
        length,
        counts,
    });
    call.whole.set(RECEIPT_SLOT as u64, *given);
    Some(())
}

/// Fills each part's copy with its counts, if the call has the receipt for those of the same parts.
pub(super) fn take(call: Call, copied: &Copied, ends: impl FnOnce() -> Vec<u64>) -> Option<()> {
    let ([origin, receipt], ends) = (call.counts?, ends());
    let is_due = |kept: &mut Kept| kept.receipt == receipt && kept.ends == ends;
    let kept = LAST.try_lock().ok()?.1.take_if(is_due)?;
    // Both hulls hold every counter that is stepped.
    let theirs = Span::new(origin.wrapping_add(kept.offset), kept.length);
    let both = theirs.shared(copied.hull)?;
    for part in 0..ends.len() {
        let (own, other) = (
            copied.of_part(part),
            kept.counts.span().start + part as u64 * kept.length,
        );
        Span::new(own, copied.hull.len()).fill(0);
        Span::new(own + (both.start - copied.hull.start), both.len())
            .fill_from(other + (both.start - theirs.start));
    }
    Some(())
}
