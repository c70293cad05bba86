//! For each small piece of the written arrays, the iterations that last used it.
//!
//! An access that splits a cell has all of it, which can only add dependences. Where accesses are
//! long, cells that are alike form a run, and only its first is kept up to date.

use super::walk::Tracer;
use crate::generated::{Bytes, Span, Touch};
use compass_abi::{MAX_ARRAYS, WRITE_TAG};
use std::ops::RangeInclusive;

/// The most cells of the tables for each word that is touched, which bounds them by the loop's own
/// data.
const MAX_CELLS_PER_WORD: u64 = 8;
/// Cells are this wide, as a power of two, where the first iterations give no hint.
const USUAL_SHIFT: u32 = 3;
/// An array has runs if its accesses have at least so many cells on average.
const LEAST_FOR_RUNS: u64 = 4;
/// Every run lies within a group of so many cells, which has a word of bits for their starts.
const GROUP: usize = u32::BITS as usize;

/// One more than the last iteration that wrote it, and than the last two that read it since.
pub type Cell = [u32; 3];

/// Where an array's cells are among all.
#[derive(Clone, Copy, Default)]
struct Table {
    span: Span,
    shift: u32,
    first: usize,
    has_runs: bool,
}

impl Table {
    #[inline(always)]
    fn only_cell(self, touched: Span) -> Option<usize> {
        let [first, last] = [touched.start, touched.end.wrapping_sub(1)]
            .map(|end| end.wrapping_sub(self.span.start));
        ((first ^ last) >> self.shift == 0 && first < self.span.len())
            .then(|| self.first + (first >> self.shift) as usize)
    }

    #[inline(always)]
    fn cells(self, touched: Span) -> Option<RangeInclusive<usize>> {
        let Span { start, end } = touched.shared(self.span)?;
        let cell = |address: u64| self.first + ((address - self.span.start) >> self.shift) as usize;
        Some(cell(start)..=cell(end - 1))
    }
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
    groups: usize,
}

fn array_of(touch: &Touch) -> usize {
    (touch.tag / 2) as usize % MAX_ARRAYS
}

impl Layout {
    /// From the accesses of the first `looked` iterations. `None` if the tables would be too large.
    pub fn new(tracer: &impl Tracer, looked: u64, count: u64) -> Option<Layout> {
        let mut grains = [Grain::default(); MAX_ARRAYS];
        tracer.trace(0..looked, |touches| {
            for touch @ Touch { span, .. } in touches {
                let grain = &mut grains[array_of(touch)];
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
                has_runs: grain.bytes >> shift > LEAST_FOR_RUNS * grain.accesses,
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

    pub fn bytes(&self) -> usize {
        self.groups * (GROUP * size_of::<Cell>() + size_of::<u32>())
    }

    pub fn memory(&self) -> Option<Bytes> {
        Bytes::zeroed(self.bytes() as u64, 0)
    }
}

pub struct Cells<'a> {
    tables: [Table; MAX_ARRAYS],
    cells: &'a mut [Cell],
    /// For each group, the cells besides its first at which a run starts.
    starts: &'a mut [u32],
}

/// Each group that has some of the cells, and the first and last of them there.
fn groups(cells: RangeInclusive<usize>) -> impl Iterator<Item = (usize, usize, usize)> {
    let (first, last) = cells.into_inner();
    (first / GROUP..last / GROUP + 1).map(move |group| {
        let start = group * GROUP;
        (
            group,
            first.saturating_sub(start),
            (last - start).min(GROUP - 1),
        )
    })
}

/// The bits up to one, which is included.
fn up_to(bit: usize) -> u32 {
    u32::MAX >> (GROUP - 1 - bit)
}

fn positions(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

impl<'a> Cells<'a> {
    pub fn new(layout: &Layout, memory: &'a mut Bytes) -> Self {
        let (starts, cells) = memory.words().split_at_mut(layout.groups);
        Cells {
            tables: layout.tables,
            cells: cells.as_chunks_mut().0,
            starts,
        }
    }

    /// Where the run that has a cell of a group starts.
    fn run_of(&self, group: usize, cell: usize) -> usize {
        ((self.starts[group] | 1) & up_to(cell)).ilog2() as usize
    }

    /// The starts of the runs that have some of a group's cells.
    fn runs(&self, group: usize, first: usize, last: usize) -> u32 {
        self.starts[group] & up_to(last) & !up_to(first) | 1 << self.run_of(group, first)
    }

    /// Calls `visit` with what each cell of an access holds, or with each of a run's once.
    #[inline(always)]
    pub fn look(&self, touch: &Touch, mut visit: impl FnMut(Cell)) {
        let table = self.tables[array_of(touch)];
        match table.cells(touch.span) {
            Some(cells) if table.has_runs => groups(cells).for_each(|(group, first, last)| {
                positions(self.runs(group, first, last))
                    .for_each(|at| visit(self.cells[GROUP * group + at]))
            }),
            Some(cells) => self.cells[cells].iter().copied().for_each(visit),
            None => {}
        }
    }

    /// The same, where `visit` may change them. A write must leave them all alike.
    #[inline(always)]
    pub fn update(&mut self, touch: &Touch, mut visit: impl FnMut(&mut Cell)) {
        let table = self.tables[array_of(touch)];
        let Some(cells) = table.cells(touch.span) else {
            return;
        };
        if !table.has_runs {
            return self.cells[cells].iter_mut().for_each(visit);
        }
        for (group, first, last) in groups(cells) {
            let start = GROUP * group;
            for cut in [first, last + 1].into_iter().filter(|&cut| cut < GROUP) {
                self.cells[start + cut] = self.cells[start + self.run_of(group, cut)];
                self.starts[group] |= 1 << cut;
            }
            positions(self.runs(group, first, last))
                .for_each(|at| visit(&mut self.cells[start + at]));
            if touch.tag & WRITE_TAG != 0 {
                self.starts[group] &= !up_to(last) | up_to(first);
            }
        }
    }

    /// How many of the first accesses are to the first array, and pass a test in every cell.
    /// `passed` is a span for which reads are known to.
    #[inline(always)]
    pub fn count_passing(
        &self,
        touches: &[Touch],
        passed: &mut Span,
        test: impl Fn(Cell, bool) -> bool,
    ) -> usize {
        let table = self.tables[0];
        if !table.has_runs {
            let cell = |touch: &Touch| {
                table
                    .only_cell(touch.span)
                    .and_then(|cell| self.cells.get(cell))
            };
            let passes = |touch: &&Touch| {
                touch.tag == 0 && cell(touch).is_some_and(|&cell| test(cell, false))
            };
            return touches.iter().take_while(passes).count();
        }
        let passes = |touch: &&Touch| {
            let (writes, mut all) = (touch.tag == WRITE_TAG, array_of(touch) == 0);
            if all && (writes || !passed.covers(touch.span)) {
                self.look(touch, |cell| all &= test(cell, writes));
                if all && !writes {
                    *passed = touch.span;
                }
            }
            all
        };
        touches.iter().take_while(passes).count()
    }
}
