//! Whether parts that run at once do what they would in order, and writing their copies back.
//!
//! Take the first read, in the original order, that gave a part a value which matters and is not
//! the true one. All before it is as in the original. So an earlier write went to its address:
//! either through another array, and then two arrays' hulls meet, or to an earlier part's copy, and
//! then that part's marks show a write where this one's show a read.

use super::Sandbox;
use crate::execute::part;
use crate::generated::{Element, Span};
use crate::team::in_parts;
use crate::{by_width, team};
use compass_abi::{DATA_MARK, READ_MARK, Role, WRITTEN_MARK};

/// Marks are looked at so many at a time, as most blocks are all alike.
const BLOCK: usize = 64;
/// Each thread that writes back has at least this many bytes.
const LEAST_SHARE: u64 = 64 << 10;

pub enum Fault {
    Overlap,
    StaleRead,
}

impl Sandbox {
    pub(super) fn is_copy(&self, number: usize) -> bool {
        !matches!(self.arrays[number].role, Role::Input | Role::Total)
    }

    pub(super) fn marks(&self, number: usize, own: Span) -> Span {
        self.rooms[number].marks_of(own, self.arrays[number].width)
    }

    /// Calls `visit` with each run of elements in a span that have a mark.
    pub(super) fn runs(&self, number: usize, own: Span, mark: u8, mut visit: impl FnMut(Span)) {
        let width = self.arrays[number].width;
        marked_runs(self.marks(number, own).contents(), mark, |first, count| {
            visit(Span::new(
                own.start + first as u64 * width,
                count as u64 * width,
            ))
        });
    }

    /// The hull of the part's accesses to an array.
    pub(super) fn touched(&self, number: usize) -> Option<Span> {
        let (width, copied) = (self.arrays[number].width, self.rooms[number].copied);
        if !self.is_copy(number) {
            let [start, reach] = self.confines.panes[number].open;
            return (reach > 0).then(|| Span::new(start, reach - 1 + width));
        }
        let marks = self.marks(number, copied);
        let first = marks.contents().iter().position(|&mark| mark != 0)? as u64;
        let last = marks.contents().iter().rposition(|&mark| mark != 0)? as u64;
        Some(Span::new(
            copied.start + first * width,
            (last + 1 - first) * width,
        ))
    }
}

pub(super) fn hull(parts: &[&Sandbox], number: usize) -> Option<Span> {
    let hulls = parts.iter().filter_map(|own| own.touched(number));
    hulls.reduce(Span::union)
}

/// Whether the hull of an array that is copied meets another's.
pub(super) fn overlap(sandbox: &Sandbox, hulls: &[Option<Span>]) -> bool {
    let meets =
        |own: usize, other: usize| hulls[own]?.shared(hulls[other].filter(|_| own != other)?);
    let mut copies = (0..hulls.len()).filter(|&number| sandbox.is_copy(number));
    copies.any(|own| (0..hulls.len()).any(|other| meets(own, other).is_some()))
}

pub fn find_fault(parts: &[&Sandbox]) -> Option<Fault> {
    let count = parts[0].arrays.len();
    let hulls: Vec<_> = (0..count).map(|number| hull(parts, number)).collect();
    let copies = (0..count).filter(|&number| parts[0].is_copy(number));
    if overlap(parts[0], &hulls) {
        return Some(Fault::Overlap);
    }
    let is_fresh = |later: usize, earlier: usize| {
        let pair = [parts[earlier], parts[later]];
        let is_stale =
            |number: usize| by_width!(pair[0].arrays[number].width, saw_stale(pair, number));
        !copies.clone().any(is_stale)
    };
    let check = |own: usize| {
        (0..=own)
            .all(|earlier| is_fresh(own + 1, earlier))
            .then_some(())
    };
    in_parts(parts.len() - 1, check)
        .is_none()
        .then_some(Fault::StaleRead)
}

/// Whether the later part read an element that the earlier one may change in a way that matters.
fn saw_stale<T: Element>([earlier, later]: [&Sandbox; 2], number: usize) -> bool {
    let Some(shared) = earlier.rooms[number]
        .copied
        .shared(later.rooms[number].copied)
    else {
        return false;
    };
    let least = match later.arrays[number].role {
        Role::Marker => later.confines.panes[number].least,
        _ => i64::MIN,
    };
    let matters = |cell: usize| {
        let offset = cell as u64 * T::BYTES;
        let seen = T::read(shared.start + offset);
        let left = T::read(earlier.rooms[number].data_of(shared).start + offset);
        seen != left && T::signed(seen).max(T::signed(left)) >= least
    };
    let [written, read] = [earlier, later].map(|own| own.marks(number, shared));
    // Where data was not copied, nothing has yet shown that the program's own can be read.
    let is_readable = std::cell::LazyCell::new(|| shared.is_readable());
    let meet =
        |(written, read): (&u8, &u8)| (written & WRITTEN_MARK != 0) & (read & READ_MARK != 0);
    let blocks = written
        .contents()
        .chunks(BLOCK)
        .zip(read.contents().chunks(BLOCK));
    blocks
        .zip((0..).step_by(BLOCK))
        .any(|((written, read), first)| {
            let cells = || written.iter().zip(read);
            let mut met = cells().zip(first..).filter(|&(marks, _)| meet(marks));
            cells().fold(false, |any, marks| any | meet(marks))
                && met.any(|((mark, _), cell)| {
                    mark & DATA_MARK != 0 || !*is_readable || matters(cell)
                })
        })
}

/// Each thread takes a stretch of every array, and writes the parts' elements there in order.
pub fn commit(parts: &[&Sandbox]) {
    let copies = (0..parts[0].arrays.len()).filter(|&number| parts[0].is_copy(number));
    let hulls: Vec<_> = copies
        .filter_map(|number| Some((number, hull(parts, number)?)))
        .collect();
    let bytes: u64 = hulls.iter().map(|(_, hull)| hull.len()).sum();
    let threads = (bytes / LEAST_SHARE).clamp(1, parts.len() as u64);
    team::run(threads as usize, &|thread, threads| {
        for &(number, hull) in &hulls {
            let width = parts[0].arrays[number].width;
            let cells = part((hull.len() / width) as usize, thread, threads);
            let stretch = Span::new(
                hull.start + cells.start as u64 * width,
                cells.len() as u64 * width,
            );
            for own in parts {
                let room = &own.rooms[number];
                let Some(shared) = stretch.shared(room.copied) else {
                    continue;
                };
                own.runs(number, shared, WRITTEN_MARK, |run| {
                    run.fill_from(room.data_of(run).start)
                });
            }
        }
    });
}

/// Calls `visit` with the first position and the length of each run of marks that have a bit.
fn marked_runs(marks: &[u8], bit: u8, mut visit: impl FnMut(usize, usize)) {
    let mut start = 0;
    let mut gap = |from: usize, until: usize| {
        if start < from {
            visit(start, from - start);
        }
        start = until;
    };
    for (block, first) in marks.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
        let (all, any) = (block.iter()).fold((!0, 0), |(all, any), mark| (all & mark, any | mark));
        if any & bit == 0 {
            gap(first, first + block.len());
        } else if all & bit == 0 {
            let cells = block.iter().zip(first..);
            (cells.filter(|&(mark, _)| mark & bit == 0)).for_each(|(_, at)| gap(at, at + 1));
        }
    }
    gap(marks.len(), 0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_the_written_elements_and_no_others() {
        for period in [1, 2, 63, 64, 65, 200] {
            let marks: Vec<u8> = (0..777).map(|at| (at / period % 4) as u8).collect();
            let mut found = vec![false; marks.len()];
            marked_runs(&marks, WRITTEN_MARK, |first, count| {
                found[first..][..count].fill(true)
            });
            let written: Vec<_> = marks.iter().map(|mark| mark & WRITTEN_MARK != 0).collect();
            assert_eq!(found, written, "period {period}");
        }
    }
}
