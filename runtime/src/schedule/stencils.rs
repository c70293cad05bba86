//! The table from which bodies take their rows' indices: see [`ENTRIES_SLOT`].

use super::{Allowance, SCATTER, filled, in_stretches};
use crate::generated::{Bytes, Call, Element, Records, Span, Touch};
use crate::{profile, team};
use compass_abi::{ENTRIES_SLOT, STENCILS_SLOT};
use std::ops::Range;

const SAMPLED_ROWS: u64 = 31;
/// A row with no more indices than this gains nothing.
const SHORT_ROW_BYTES: u64 = 40;
/// Entering a row in the table takes as long as reading so many bytes.
const BUILDING_BYTES: u64 = 200;
/// A part gives up once its stencils take more than this and half as much as its indices.
const SPARE_BYTES: u64 = 32 << 10;
/// Earlier stencils are found in a table with this many bits of their hash.
const KNOWN_BITS: u32 = 10;

pub struct Stencils {
    entries: Bytes,
    stencils: Bytes,
    _allowance: Allowance,
}

/// The stencils of some iterations, each a range of `bytes`.
struct Part {
    bytes: Vec<u8>,
    known: Vec<Range<usize>>,
    last: Range<usize>,
    /// The bytes of all its rows so far.
    seen: u64,
}

/// The elements of an array that is all there to read.
fn elements<T: Element>(span: Span) -> impl Iterator<Item = u64> + Clone {
    (0..span.len() / T::BYTES).map(move |at| T::read(span.start + at * T::BYTES))
}

impl Part {
    fn new() -> Option<Part> {
        Some(Part {
            bytes: Vec::new(),
            known: filled(1 << KNOWN_BITS)?,
            last: 0..0,
            seen: 0,
        })
    }

    /// The entry of a row. `None` if an index is too large or negative, or stencils do not pay.
    fn enter<T: Element>(&mut self, iteration: u64, row: Span) -> Option<u64> {
        let stencil = elements::<T>(row).map(|index| T::wrap(index.wrapping_sub(iteration)).into());
        let is_at = |bytes: &[u8], at: &Range<usize>| {
            let own = Span::new(bytes[at.clone()].as_ptr() as u64, at.len() as u64);
            let pairs = elements::<T>(own).zip(stencil.clone());
            own.len() == row.len() && pairs.fold(0, |all, (own, due)| all | own ^ due) == 0
        };
        (elements::<T>(row).fold(0, |all, index| all | index) <= i32::MAX as u64).then_some(())?;
        self.seen += row.len();
        if !is_at(&self.bytes, &self.last) {
            let mix = |hash: u64, offset: u64| hash.rotate_left(7) ^ offset;
            let hash = stencil.clone().fold(row.len(), mix).wrapping_mul(SCATTER);
            let known = &mut self.known[(hash >> (64 - KNOWN_BITS)) as usize];
            if !is_at(&self.bytes, known) {
                *known = self.bytes.len()..self.bytes.len() + row.len() as usize;
                (known.end as u64 <= SPARE_BYTES + self.seen / 2).then_some(())?;
                self.bytes.try_reserve(known.len()).ok()?;
                for offset in stencil.clone() {
                    self.bytes
                        .extend(&offset.to_le_bytes()[..T::BYTES as usize]);
                }
            }
            self.last = known.clone();
        }
        Some(self.last.start as u64)
    }
}

impl Stencils {
    /// Whether a table would have repaid itself in so many calls, to judge by a few rows.
    pub fn would_have_paid(call: Call, records: &Records, calls: u32) -> bool {
        let Some(program) = call.of.rows else {
            return false;
        };
        let mut bytes = 0;
        for row in (0..SAMPLED_ROWS).map(|row| row * call.count / SAMPLED_ROWS) {
            call.trace(program, row..row + 1, records.get(0), |rows| {
                bytes += rows.iter().map(|row| row.span.len()).sum::<u64>()
            });
        }
        let saved = (bytes / SAMPLED_ROWS).saturating_sub(SHORT_ROW_BYTES);
        saved.saturating_mul(calls.into()) >= BUILDING_BYTES
    }

    /// `None` if too few rows share a stencil, or memory is short.
    pub fn of(call: Call, records: &Records) -> Option<Stencils> {
        let (program, entries) = (call.of.rows?, Bytes::zeroed(4 * call.count, 0)?);
        let place = |iteration: u64| entries.span().start + 4 * iteration;
        let parts = in_stretches(call, |range| {
            let mut part = Some(Part::new()?);
            let enter = |part: &mut Part, row: &Touch| {
                let entry = match row.tag {
                    4 => part.enter::<u32>(row.iteration, row.span),
                    _ => part.enter::<u64>(row.iteration, row.span),
                };
                entry.map(|entry| u32::write(place(row.iteration), entry))
            };
            call.trace(program, range.clone(), records.get(0), |rows| {
                part.take_if(|part| rows.iter().try_for_each(|row| enter(part, row)).is_none());
            });
            Some((range, part?.bytes))
        })?;
        let bytes: u64 = parts.iter().map(|(_, own)| own.len() as u64).sum();
        u32::try_from(bytes).ok()?;
        let stencils = Bytes::zeroed(bytes, 0)?;
        team::in_parts(parts.len(), |number| {
            let before = parts[..number].iter().map(|(_, own)| own.len() as u64);
            let ((range, own), offset) = (&parts[number], before.sum::<u64>());
            Span::new(stencils.span().start + offset, own.len() as u64)
                .fill_from(own.as_ptr() as u64);
            for entry in range.clone().map(place) {
                u32::write(entry, u32::read(entry) + offset);
            }
            Some(())
        })?;
        let bytes = bytes + entries.span().len();
        profile::scratch(bytes as usize);
        Some(Stencils {
            _allowance: Allowance::take(bytes)?,
            entries,
            stencils,
        })
    }

    /// Tells the bodies of a call where their table is, or that they have none.
    pub fn show(table: Option<&Stencils>, call: Call) {
        let starts = table.map(|own| [&own.entries, &own.stencils].map(|own| own.span().start));
        let [entries, stencils] = starts.unwrap_or_default();
        call.whole.set(ENTRIES_SLOT as u64, entries);
        call.whole.set(STENCILS_SLOT as u64, stencils);
    }
}
