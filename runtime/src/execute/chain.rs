//! Consecutive loops with no join between them.
//!
//! A loop that has settled on threads may leave its iterations to the next, whose threads run each
//! chunk of both in turn. If the next runs in any other way, the first catches up before it.

use super::{Grid, Workspace, share_out};
use crate::dispatch;
use crate::generated::{Call, Waiting};
use crate::sys::os;
use std::cell::Cell;

/// A leader with so many times the chunks of its follower needs them to balance its threads.
const MOST_FINER: usize = 4;

/// One call's part in a chain.
pub struct Link {
    /// The calls that still wait for it.
    leader: Cell<Option<&'static Waiting>>,
    /// Whether it has run with others, or waits.
    is_used: Cell<bool>,
    waits: Cell<bool>,
}

pub fn catch_up(leader: &Waiting) {
    let (errno, grid) = (
        os::errno(),
        Grid {
            count: leader.call().count,
            chunks: leader.chunks,
            grain: 1,
        },
    );
    share_out(
        grid.chunks,
        dispatch::threads(),
        &mut Workspace::default(),
        &|chunks| chunks.for_each(|chunk| leader.run(grid.range(chunk))),
    );
    leader.release();
    os::set_errno(errno);
}

impl Link {
    pub fn new(call: Call) -> Link {
        let link = Link {
            leader: Cell::new(call.leader),
            is_used: Cell::new(false),
            waits: Cell::new(false),
        };
        if call
            .leader
            .is_some_and(|leader| leader.call().count != call.count)
        {
            link.catch_up();
        }
        link
    }

    /// Runs the calls that wait, on their own.
    pub fn catch_up(&self) {
        self.leader.take().into_iter().for_each(catch_up);
    }

    /// Itself if the call may be part of a chain. Otherwise the calls that wait catch up.
    pub fn offer(&self, may_chain: bool) -> Option<&Link> {
        if !may_chain {
            self.catch_up();
        }
        may_chain.then_some(self)
    }

    pub fn has_leader(&self) -> bool {
        self.leader.get().is_some()
    }

    /// The calls that wait, which are now the caller's to run in so many chunks, or to wait with.
    pub(super) fn take(&self, waits: bool, chunks: usize) -> Option<&'static Waiting> {
        self.waits.set(waits);
        self.is_used.set(waits || self.has_leader());
        if !waits
            && self
                .leader
                .get()
                .is_some_and(|leader| leader.chunks > MOST_FINER * chunks)
        {
            self.catch_up();
        }
        self.leader.take()
    }

    /// The calls that wait, which are now the caller's to run. It is timed together with them.
    pub(super) fn take_along(&self) -> Option<&'static Waiting> {
        self.leader.take()
    }

    pub fn waits(&self) -> bool {
        self.waits.get()
    }

    pub fn is_used(&self) -> bool {
        self.is_used.get()
    }
}
