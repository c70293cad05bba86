//! The user's promises: which arrays are frozen.

use crate::generated::{Column, Span};
use crate::settings::{self, Mode};
use crate::sys::os::Undisturbed;
use crate::{process, verify};
use compass_abi::Promise;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// The most arrays that are frozen at once. Freezing more does nothing.
const MAX_FROZEN: usize = 256;
/// The start of a place that is being filled.
const TAKEN: u64 = 1;

/// The frozen arrays of the process. All zeroes is its first state.
#[repr(C)]
pub struct Frozen {
    thaws: AtomicU64,
    /// How many of the places have ever been used.
    used: AtomicU64,
    /// The start and end of each array; a start of 0 marks a free place.
    places: [[AtomicU64; 2]; MAX_FROZEN],
}

impl Frozen {
    fn places(&self) -> &[[AtomicU64; 2]] {
        &self.places[..self.used.load(SeqCst) as usize]
    }

    fn spans(&self) -> impl Iterator<Item = Span> + '_ {
        let spans = self.places().iter().map(|[start, end]| Span {
            start: start.load(SeqCst),
            end: end.load(SeqCst),
        });
        spans.filter(|span| span.start > TAKEN)
    }

    fn freeze(&self, span: Span) {
        let mut free = self
            .places
            .iter()
            .zip(1..)
            .filter(|_| !self.spans().any(|known| known == span));
        if let Some(([start, end], used)) =
            free.find(|([start, _], _)| start.compare_exchange(0, TAKEN, SeqCst, SeqCst).is_ok())
        {
            end.store(span.end, SeqCst);
            start.store(span.start, SeqCst);
            self.used.fetch_max(used, SeqCst);
        }
    }

    fn thaw(&self, address: u64) {
        for [start, end] in self.places() {
            let own = Span {
                start: start.load(SeqCst),
                end: end.load(SeqCst),
            };
            if own.start > TAKEN
                && is_thawed_by(own, address)
                && start.compare_exchange(own.start, 0, SeqCst, SeqCst).is_ok()
            {
                self.thaws.fetch_add(1, SeqCst);
            }
        }
    }
}

/// The address 0 thaws everything.
pub fn is_thawed_by(span: Span, address: u64) -> bool {
    address == 0 || (span.start..span.end).contains(&address)
}

/// A number that changes with every thaw, if anything is frozen.
pub fn epoch() -> Option<u64> {
    let frozen = &process::registry()?.frozen;
    frozen.spans().next().map(|_| frozen.thaws.load(SeqCst))
}

pub fn is_frozen(span: Span) -> bool {
    process::registry()
        .is_some_and(|shared| shared.frozen.spans().any(|frozen| frozen.covers(span)))
}

pub fn make(kind: Promise, column: Column, signed: bool, place: impl Fn() -> (&'static str, u64)) {
    let span = Span {
        start: column.start,
        end: column
            .start
            .wrapping_add(column.count.wrapping_mul(column.width)),
    };
    if settings::get().mode == Mode::Verify {
        let (_undisturbed, (file, line)) = (Undisturbed::new(), place());
        verify::promise(kind, column, signed, span, format!("{file}:{line}"));
    }
    match (kind, process::registry()) {
        (Promise::Freeze, Some(shared)) if span.start > TAKEN && !span.is_empty() => {
            shared.frozen.freeze(span)
        }
        (Promise::Thaw, Some(shared)) => shared.frozen.thaw(span.start),
        _ => {}
    }
}
