//! A copy of a loop's inputs, to compare them with.
//!
//! Neighbouring indices seldom differ by much. Where all do by less than 2^15, the copy has just
//! those differences, which takes half the memory and loses nothing.

use super::{Allowance, Inputs, push};
use crate::execute::part;
use crate::generated::{Bytes, Element, Span};
use crate::profile::{self, Phase};
use crate::{dispatch, team};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The longest piece that one thread compares at a time, and the least bytes that get a thread.
const PIECE_BYTES: u64 = 64 << 10;
/// A word is taken less the one so many bytes before it, which suits indices of 64 bits too.
const LAG: u64 = 8;

/// Some of the program's memory.
struct Piece {
    span: Span,
    /// Whether the copy has its first bytes, and then 16 bits for each later word of 32.
    is_narrow: AtomicBool,
    copy: u64,
}

impl Piece {
    fn differences(&self) -> impl Iterator<Item = i32> {
        let words = |skip: u64| self.span.contents()[skip as usize..].as_chunks().0.iter();
        let pairs = words(LAG).zip(words(0));
        pairs.map(|(&own, &earlier)| {
            i32::from_ne_bytes(own).wrapping_sub(i32::from_ne_bytes(earlier))
        })
    }

    fn can_be_narrow(&self) -> bool {
        let excess = |own: i32| own ^ i32::from(own as i16);
        self.span.len() > LAG
            && self.span.len().is_multiple_of(4)
            && self.differences().fold(0, |all, own| all | excess(own)) == 0
    }

    /// The part that is copied as it is, and the bytes of the whole copy.
    fn layout(&self) -> (Span, u64) {
        match self.is_narrow.load(Relaxed) {
            true => (Span::new(self.span.start, LAG), (self.span.len() + LAG) / 2),
            false => (self.span, self.span.len()),
        }
    }

    fn keep(&self) {
        let (plain, _) = self.layout();
        Span::new(self.copy, plain.len()).fill_from(plain.start);
        if plain != self.span {
            let places = (0..).map(|at| self.copy + LAG + 2 * at);
            (self.differences().zip(places)).for_each(|(own, at)| u16::write(at, own as u64));
        }
    }

    fn is_current(&self) -> bool {
        let (plain, bytes) = self.layout();
        let copy = Span::new(self.copy, bytes);
        let (first, narrow) = copy.contents().split_at(plain.len() as usize);
        let change = |all: i32, (own, &kept): (i32, &[u8; 2])| {
            all | own ^ i32::from(i16::from_ne_bytes(kept))
        };
        plain.contents() == first
            && (narrow.is_empty()
                || self
                    .differences()
                    .zip(narrow.as_chunks().0)
                    .fold(0i32, change)
                    == 0)
    }
}

pub struct Kept {
    /// The pieces that each load reads.
    loads: Vec<Vec<Piece>>,
    _copy: Bytes,
    _allowance: Allowance,
}

/// Goes through the loads in order, with each of their pieces, until `test` fails.
fn all(loads: &[Vec<Piece>], test: impl Fn(&Piece) -> bool + Sync) -> bool {
    let failed = AtomicBool::new(false);
    loads.iter().all(|pieces| {
        let bytes: u64 = pieces.iter().map(|piece| piece.span.len()).sum();
        let threads = dispatch::threads().min((bytes / PIECE_BYTES) as usize);
        team::run(threads.max(1), &|thread, count| {
            let own = pieces[part(pieces.len(), thread, count)].iter();
            if !own.take_while(|_| !failed.load(Relaxed)).all(&test) {
                failed.store(true, Relaxed);
            }
        });
        !failed.load(Relaxed)
    })
}

impl Kept {
    pub fn new(inputs: Inputs) -> Option<Kept> {
        let mut loads = Vec::new();
        for spans in inputs.0 {
            let mut pieces = Vec::new();
            for span in spans {
                for start in (span.start..span.end).step_by(PIECE_BYTES as usize) {
                    let span = Span::new(start, PIECE_BYTES.min(span.end - start));
                    push(
                        &mut pieces,
                        Piece {
                            span,
                            is_narrow: AtomicBool::new(false),
                            copy: 0,
                        },
                    )?;
                }
            }
            push(&mut loads, pieces)?;
        }
        all(&loads, |piece| {
            piece.is_narrow.store(piece.can_be_narrow(), Relaxed);
            true
        });
        let pieces = || loads.iter().flatten();
        let bytes: u64 = pieces().map(|piece| piece.layout().1).sum();
        let _allowance = Allowance::take(bytes + (size_of::<Piece>() * pieces().count()) as u64)?;
        let _copy = Bytes::zeroed(bytes, 0)?;
        profile::scratch(bytes as usize);
        loads
            .iter_mut()
            .flatten()
            .fold(_copy.span().start, |next, piece| {
                piece.copy = next;
                next + piece.layout().1
            });
        all(&loads, |piece| {
            piece.keep();
            true
        });
        Some(Kept {
            loads,
            _copy,
            _allowance,
        })
    }

    /// Whether the program's memory still equals the copy.
    pub fn is_current(&self) -> bool {
        profile::phase(Phase::Guard);
        all(&self.loads, Piece::is_current)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_changed_bit_is_seen() {
        // Narrow, at the edge of being so, too wide, and not a whole number of words.
        for (step, bytes, kept) in [(3, 80, 44), (-16384, 80, 44), (16384, 80, 80), (3, 79, 79)] {
            let mut words: Vec<i32> = (0..20).map(|at| 7 + step * at).collect();
            let span = Span::new(words.as_mut_ptr() as u64, bytes);
            let copy = Kept::new(Inputs::unordered(vec![span])).unwrap();
            assert_eq!(copy._copy.span().len(), kept);
            for bit in 0..8 * bytes {
                let flip = || {
                    u8::write(
                        span.start + bit / 8,
                        u8::read(span.start + bit / 8) ^ 1 << (bit % 8),
                    )
                };
                assert!(copy.is_current());
                flip();
                assert!(!copy.is_current(), "step {step}, bit {bit}");
                flip();
            }
        }
    }
}
