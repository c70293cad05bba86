//! Running a call as a trial ran it, without the trial's tests.
//!
//! If the values from the function are the same, and so is all memory that the trial steered by,
//! then each part takes the same path through the same addresses. So the trial's marks and its
//! finding still hold. An array that no two parts share needs no copy.
//!
//! A workspace may have moved, if nothing but its own addresses depends on where it is. All of that
//! then holds at its new place, as long as it overlaps no other array there.

use super::Sandbox;
use super::settle::{hull, overlap};
use crate::generated::Span;
use crate::schedule::{Inputs, Kept};
use compass_abi::{READ_MARK, Role};
use std::collections::BTreeMap;

/// What the memory that decided a trial held before it.
pub struct Steering {
    /// Of each array.
    hulls: Vec<Option<Span>>,
    /// Each array that can move has one to itself, with its number.
    copies: Vec<(Option<usize>, Vec<Span>, Kept)>,
}

/// Whether each part's accesses to an array lie apart from all others'.
fn is_unshared(parts: &[&Sandbox], number: usize) -> bool {
    let mut hulls: Vec<_> = parts.iter().filter_map(|own| own.touched(number)).collect();
    hulls.sort_unstable();
    hulls.windows(2).all(|pair| pair[0].end <= pair[1].start)
}

impl Steering {
    /// Must come before the trial's first replay. `None` if memory is short.
    pub fn of(parts: &[&Sandbox]) -> Option<Steering> {
        let hulls = Vec::from_iter((0..parts[0].arrays.len()).map(|number| hull(parts, number)));
        let mut groups = BTreeMap::<_, Vec<Span>>::new();
        for (number, array) in parts[0].arrays.iter().enumerate() {
            let is_seen = |own: &Sandbox| {
                let marks = own.marks(number, own.rooms[number].copied);
                marks.contents().iter().fold(0, |all, mark| all | mark) & READ_MARK != 0
            };
            let matters = match array.role {
                Role::Input => array.steers != 0,
                Role::Output | Role::Total => false,
                _ => {
                    (array.steers != 0 || !is_unshared(parts, number))
                        && parts.iter().any(|own| is_seen(own))
                }
            };
            let group = groups.entry((array.base != 0).then_some(number));
            group.or_default().extend(hulls[number].filter(|_| matters));
        }
        let keep = |(number, spans)| {
            let inputs = Inputs::unordered(spans);
            let spans: Vec<_> = inputs.spans().collect();
            spans.iter().all(|span| span.is_readable()).then_some(())?;
            Some((number, spans, Kept::new(inputs)?))
        };
        let copies = groups.into_iter().map(keep).collect::<Option<_>>()?;
        Some(Steering { hulls, copies })
    }

    /// Follows an array that has moved by so many bytes.
    pub fn shift(&mut self, parts: &mut [&mut Sandbox], number: usize, by: u64) {
        self.hulls[number] = self.hulls[number].map(|hull| hull.shifted(by));
        for (_, spans, kept) in self.copies.iter_mut().filter(|own| own.0 == Some(number)) {
            spans.iter_mut().for_each(|span| *span = span.shifted(by));
            kept.shift(by);
        }
        for own in parts {
            let (room, pane) = (&mut own.rooms[number], &mut own.confines.panes[number]);
            let is_in_place = room.copied.is_empty();
            (room.copied, room.origin) = (room.copied.shifted(by), room.origin.wrapping_add(by));
            pane.open[0] = pane.open[0].wrapping_add(by);
            pane.data = if is_in_place { pane.open[0] } else { pane.data };
        }
    }

    pub fn is_current(&self, sandbox: &Sandbox) -> bool {
        !overlap(sandbox, &self.hulls)
            && (self.copies.iter()).all(|(_, spans, kept)| {
                spans.iter().all(|span| span.is_readable()) && kept.is_current()
            })
    }
}

/// Gives up the copies that a replay does without.
pub fn prepare(parts: &mut [&mut Sandbox]) {
    for number in 0..parts[0].arrays.len() {
        let shared: Vec<_> = parts.iter().map(|own| &**own).collect();
        if parts[0].is_copy(number) && is_unshared(&shared, number) {
            for own in parts.iter_mut() {
                own.rooms[number].release();

                own.confines.panes[number].data = own.confines.panes[number].open[0];
            }
        }
    }
}

impl Sandbox {
    /// Starts a replay: copies anew the elements that the part reads before it writes them.
    pub fn refresh(&self) {
        for (number, room) in self.rooms.iter().enumerate() {
            self.runs(number, room.copied, READ_MARK, |run| {
                room.data_of(run).fill_from(run.start)
            });
        }
    }
}
