//! The memory that one thread may use while it runs a part of a loop on trial.
//!
//! The program's memory does not change during a trial. A body reads it only where a pane says that
//! it is readable, and has a copy of every page of an array that it writes. Panes start empty, and
//! grow as the body asks.

pub mod replay;
mod settle;

pub use settle::{Fault, commit, find_fault};

use crate::generated::{Bytes, PAGE, Span};
use compass_abi::{Array, Confines, MAX_PANES, Pane, Role};

/// No program has an address above this.
const HIGHEST_ADDRESS: u64 = 1 << 56;
/// Reading costs no memory, so an input may be so many times as wide as a copy.
const INPUT_FACTOR: u64 = 64;
/// A trial may take so many inner iterations for each byte that a copy may have.
const FUEL_FACTOR: u64 = 4;
/// The least that is probed ahead, and the least room for a copy.
const LEAST_BYTES: u64 = 64 << 10;

/// What the runtime knows of a pane.
#[derive(Default)]
struct Room {
    /// Pages that were found to be readable.
    probed: Span,
    /// The pages that are copied.
    copied: Span,
    data: Bytes,
    /// All zeroes, but for those of the copied pages.
    marks: Bytes,
    /// The address that the start of `data` stands for.
    origin: u64,
    /// How long `data` last was, and where it had the first page that was used.
    capacity: u64,
    anchor: u64,
}

#[repr(C)]
pub struct Sandbox {
    confines: Confines,
    /// For each running total, how far it is taken to have moved when the part starts, and how far
    /// it then has when the part ends.
    pub totals: [[u64; 2]; MAX_PANES],
    rooms: Vec<Room>,
    arrays: Vec<Array>,
    /// The most bytes of one copy.
    limit: u64,
}

impl Sandbox {
    pub fn new(arrays: &[Array]) -> Sandbox {
        Sandbox {
            confines: Confines {
                panes: [Pane::default(); MAX_PANES],
                fuel: 0,
            },
            totals: [[0; 2]; MAX_PANES],
            rooms: arrays.iter().map(|_| Room::default()).collect(),
            arrays: arrays.to_vec(),
            limit: 0,
        }
    }

    /// Empties the panes for another trial.
    pub fn reset(&mut self, limit: u64) {
        for (room, array) in self.rooms.iter_mut().zip(&self.arrays) {
            room.marks_of(room.copied, array.width).fill(0);
            (room.probed, room.copied) = Default::default();
        }
        (self.limit, self.confines.fuel) = (limit, limit.saturating_mul(FUEL_FACTOR));
        self.confines.panes.fill(Pane {
            least: i64::MAX,
            ..Pane::default()
        });
    }

    pub fn bytes(&self) -> u64 {
        self.rooms.iter().map(|room| room.copied.len()).sum()
    }

    /// Frees the copies, but remembers their sizes.
    pub fn release(&mut self) {
        self.rooms.iter_mut().for_each(Room::release);
    }

    /// Makes a pane hold the elements from one address to another, if that is safe.
    pub fn widen(&mut self, number: usize, first: u64, last: u64) -> Option<()> {
        let (room, pane) = (&mut self.rooms[number], &mut self.confines.panes[number]);
        let Array {
            role,
            width,
            steers,
            ..
        } = self.arrays[number];
        (PAGE <= first && first <= last && last < HIGHEST_ADDRESS).then_some(())?;
        let pages = Span {
            start: first / PAGE * PAGE,
            end: (last + width).next_multiple_of(PAGE),
        };
        if role == Role::Input {
            match steers {
                // A trial does not load it.
                0 => {
                    room.probed = Span {
                        start: PAGE,
                        end: HIGHEST_ADDRESS + PAGE,
                    }
                }
                _ => room.probe(pages, INPUT_FACTOR.saturating_mul(self.limit))?,
            }
            pane.readable = [room.probed.start, room.probed.len() - width + 1];
            if pane.open[1] == 0 {
                pane.open[0] = first;
            }
            return Some(());
        }
        let (old, new) = grown(room.copied, pages);
        (first.is_multiple_of(width) && new.len() <= self.limit).then_some(())?;
        room.make_space(old, new, width, role != Role::Output)?;
        if steers != 0 {
            room.probe(new, u64::MAX)?;
            for added in added(old, new) {
                room.data_of(added).fill_from(added.start);
            }
        }
        room.copied = new;
        pane.open = [new.start, new.len() / width];
        (pane.data, pane.marks) = (room.data_of(new).start, room.marks_of(new, width).start);
        Some(())
    }
}

/// A span before and after it takes in another. An empty one is moved to the other's start.
fn grown(span: Span, more: Span) -> (Span, Span) {
    match span.is_empty() {
        true => (Span::new(more.start, 0), more),
        false => (span, span.union(more)),
    }
}

/// What `new` has below and above `old`.
fn added(old: Span, new: Span) -> [Span; 2] {
    [(new.start, old.start), (old.end, new.end)].map(|(start, end)| Span { start, end })
}

impl Room {
    fn release(&mut self) {
        (self.copied, self.data, self.marks) = Default::default();
    }

    fn data_of(&self, own: Span) -> Span {
        let offset = own.start.wrapping_sub(self.origin);
        Span::new(self.data.span().start.wrapping_add(offset), own.len())
    }

    fn marks_of(&self, own: Span, width: u64) -> Span {
        let offset = own.start.wrapping_sub(self.origin) / width;
        Span::new(
            self.marks.span().start.wrapping_add(offset),
            own.len() / width,
        )
    }

    /// Finds that some pages are readable, and to save system calls, some beyond them.
    fn probe(&mut self, pages: Span, limit: u64) -> Option<()> {
        let (old, new) = grown(self.probed, pages);
        (new.len() <= limit).then_some(())?;
        let furthest = (new.len() / 4).max(LEAST_BYTES);
        let ahead = std::iter::successors(Some(furthest / PAGE), |&pages| {
            (pages > 0).then_some(pages / 4)
        });
        let [below, above] = added(old, new);
        let reach = |own: Span, further: &dyn Fn(u64) -> Span| match own.is_empty() {
            true => Some(own),
            false => ahead
                .clone()
                .map(|pages| further(pages * PAGE))
                .find(|span| span.is_readable()),
        };
        let below = reach(below, &|more| Span {
            start: below.start.saturating_sub(more),
            ..below
        })?;
        let above = reach(above, &|more| Span {
            end: above.end + more,
            ..above
        })?;
        self.probed = below.union(above);
        Some(())
    }

    /// Moves the copy of `old`, if there is no room around it for `new`.
    fn make_space(&mut self, old: Span, new: Span, width: u64, has_data: bool) -> Option<()> {
        if old.is_empty() {
            self.origin = new.start.wrapping_sub(self.anchor);
        }
        let end = new
            .start
            .wrapping_sub(self.origin)
            .saturating_add(new.len());
        if end <= self.data.span().len() {
            return Some(());
        }
        let (mut capacity, mut origin) = (self.capacity, self.origin);
        if end > capacity {
            // Most of the room goes to the side that grew.
            let length = new.len().max(LEAST_BYTES);
            let below = if new.start < old.start {
                2 * length
            } else {
                length / PAGE / 4 * PAGE
            };
            (capacity, origin) = (4 * length, new.start.wrapping_sub(below));
        }
        let moved = Room {
            data: Bytes::zeroed(capacity, 0)?,
            marks: Bytes::zeroed(capacity / width, 0)?,
            anchor: self.origin.wrapping_add(self.anchor).wrapping_sub(origin),
            origin,
            capacity,
            probed: self.probed,
            copied: self.copied,
        };
        if has_data {
            moved.data_of(old).fill_from(self.data_of(old).start);
        }
        (moved.marks_of(old, width)).fill_from(self.marks_of(old, width).start);
        *self = moved;
        Some(())
    }
}
