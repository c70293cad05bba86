//! Calls whose iterations wait for the next loop's. Each lives in its own record, on the stack of
//! the loop's function.

use super::{Call, Extra, Loop, Record};
use crate::schedule::Stencils;
use compass_abi::{COUNT_SLOT, Program, WAITING_SLOTS, WAITS_SLOT};
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

#[repr(C)]
pub struct Waiting {
    of: Loop,
    context: *const u64,
    whole: *mut u64,
    body: Program,
    leader: Option<&'static Waiting>,
    /// Into how many chunks the longest of them would be cut.
    pub chunks: usize,
    /// The body's table, which its loop may meanwhile give up.
    stencils: Cell<Option<Arc<Stencils>>>,
}

// SAFETY: as for a call. Only the calling thread releases it, once the others are done.
unsafe impl Sync for Waiting {}

const _: () = assert!(size_of::<Waiting>() == 8 * (WAITING_SLOTS.end - WAITING_SLOTS.start));

impl Waiting {
    /// # Safety
    /// The handle must be 0, or from [`Waiting::leave`] in a function that is still running.
    pub(super) unsafe fn of(handle: u64) -> Option<&'static Waiting> {
        // SAFETY: the caller's promise.
        unsafe { (handle as *const Waiting).as_ref() }
    }

    /// Leaves a call that leads a chain to be run by a body, after the calls that wait for it.
    pub fn leave(
        call: Call,
        body: Program,
        chunks: usize,
        leader: Option<&'static Waiting>,
        stencils: Option<Arc<Stencils>>,
    ) {
        let chunks = leader.map_or(chunks, |leader| leader.chunks.max(chunks));
        let (Call { of, context, .. }, whole) = (call, call.whole.start());
        let place = whole.wrapping_add(WAITING_SLOTS.start);
        assert!(WAITING_SLOTS.end as u64 <= of.record_words);
        // SAFETY: those slots are the runtime's.
        unsafe {
            place.cast::<Waiting>().write(Waiting {
                of,
                context,
                whole,
                body,
                leader,
                chunks,
                stencils: Cell::new(stencils),
            })
        };
        call.whole.set(WAITS_SLOT as u64, place as u64);
    }

    /// All of their iterations have run.
    pub fn release(&self) {
        self.stencils.take();
        self.leader.inspect(|leader| leader.release());
    }

    pub fn call(&self) -> Call {
        // SAFETY: it is the record of a call that has not yet been given up.
        let whole = unsafe { Record::new(self.whole, self.of.record_words as usize) };
        Call {
            of: self.of,
            context: self.context,
            whole,
            count: whole.get(COUNT_SLOT as u64),
            counts: None,
            leader: self.leader,
            rounds: 0,
        }
    }

    /// Runs some iterations of each call in turn. Their bodies leave nothing in a record.
    pub fn run(&self, range: Range<u64>) {
        self.leader.inspect(|leader| leader.run(range.clone()));
        let call = self.call();
        call.run(self.body, range, call.whole, Extra::None);
    }
}
