//! Cuts the written arrays into cells, which come in groups with a bit for each.
//!
//! An access that splits a cell has all of it, which can only add dependences.

use super::walk::Tracer;
use crate::generated::{Span, Touch};
use compass_abi::MAX_ARRAYS;
use std::ops::Range;

/// The most cells for each word that is touched, which bounds the tables by the loop's own data.
const MAX_CELLS_PER_WORD: u64 = 16;
/// Cells are this wide, as a power of two, where the first iterations give no hint.
const USUAL_SHIFT: u32 = 3;
pub const GROUP: usize = u64::BITS as usize;

/// Where an array's cells are among all.
#[derive(Clone, Copy, Default)]
pub struct Table {
    span: Span,
    shift: u32,
    first: usize,
}

impl Table {
    /// The cell of an access that lies within one.
    #[inline(always)]
    pub fn only_cell(self, touched: Span) -> Option<usize> {
        let [first, last] = [touched.start, touched.end.wrapping_sub(1)]
            .map(|end| end.wrapping_sub(self.span.start));
        let cell = first >> self.shift;
        (cell == last >> self.shift && first < self.span.len()).then(|| self.first + cell as usize)
    }

    #[inline(always)]
    pub fn cells(self, touched: Span) -> Range<usize> {
        let cell = |address: u64| self.first + ((address - self.span.start) >> self.shift) as usize;
        let own = touched.shared(self.span);
        own.map_or(0..0, |own| cell(own.start)..cell(own.end - 1) + 1)
    }
}

/// Each group that has some of the cells, and a bit for each of those.
#[inline(always)]
pub fn groups(mut cells: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    std::iter::from_fn(move || {
        let first = cells.clone().next()?;
        cells.start = cells.end.min((first / GROUP + 1) * GROUP);
        Some((
            first / GROUP,
            u64::MAX >> (GROUP - (cells.start - first)) << (first % GROUP),
        ))
    })
}

/// How some of an array's accesses lie, which says how to cut it into cells.
#[derive(Clone, Copy, Default)]
struct Grain {
    /// The bits that are set in some end of an access, and those that are clear in some.
    set: u64,
    clear: u64,
    accesses: u64,
    bytes: u64,
}

/// The cells of all arrays.
pub struct Layout {
    tables: [Table; MAX_ARRAYS],
    pub groups: usize,
}

fn array_of(tag: u64) -> usize {
    (tag / 2) as usize % MAX_ARRAYS
}

impl Layout {
    /// From the accesses of the first `looked` iterations. `None` if the tables would be too large.
    pub fn new(tracer: &impl Tracer, looked: u64, count: u64) -> Option<Layout> {
        let mut grains = [Grain::default(); MAX_ARRAYS];
        tracer.trace(0..looked, |touches| {
            for Touch { span, tag, .. } in touches {
                let grain = &mut grains[array_of(*tag)];
                grain.set |= span.start | span.end;
                grain.clear |= !(span.start & span.end);
                grain.accesses += 1;
                grain.bytes += span.len().min(1 << 24);
            }
        });
        let (mut tables, mut groups) = ([Table::default(); MAX_ARRAYS], 0);
        for (array, (table, grain)) in tables.iter_mut().zip(grains).enumerate() {
            let Some(span) = tracer.written(array) else {
                continue;
            };
            let shift = match grain.accesses {
                0 => USUAL_SHIFT,
                _ => (grain.set & grain.clear).trailing_zeros().min(32),
            };
            *table = Table {
                span,
                shift,
                first: GROUP * groups,
            };
            let words = (grain.bytes / 4)
                .saturating_mul(count / looked)
                .saturating_add(count + 512);
            let cells = span.len().div_ceil(1 << shift);
            (span.start < span.end && cells / MAX_CELLS_PER_WORD <= words).then_some(())?;
            groups += (cells as usize).div_ceil(GROUP);
        }
        Some(Layout { tables, groups })
    }

    /// The table of the accesses with a tag.
    #[inline(always)]
    pub fn table(&self, tag: u64) -> Table {
        self.tables[array_of(tag)]
    }
}
