//! Goes through a loop's accesses in order, and knows which earlier iterations each must follow.

use crate::execute::Job;
use crate::generated::{Bytes, Records, Span, Touch};

use compass_abi::{MAX_ARRAYS, WRITE_TAG};
use std::ops::Range;

/// The most cells of the tables for each word that is touched, which bounds them by the loop's own data.
const MAX_CELLS_PER_WORD: u64 = 8;

/// Cells are this wide, as a power of two, where the first iterations give no hint.
const USUAL_SHIFT: u32 = 3;

/// Something that reports the accesses of some iterations, in order.
pub trait Tracer: Sync {
    fn trace(&self, range: Range<u64>, listen: impl FnMut(&[Touch]));

    /// A hull of all writes to an array.
    fn written(&self, array: usize) -> Option<Span>;
}

pub struct Program<'a>(pub Job<'a>, pub &'a Records);

impl Tracer for Program<'_> {
    fn written(&self, array: usize) -> Option<Span> {
        self.0
            .call
            .whole
            .hull(self.0.plan.arrays().get(array)?.hull)
    }

    fn trace(&self, range: Range<u64>, listen: impl FnMut(&[Touch])) {
        if let Some(program) = self.0.plan.helper() {
            self.0.call.trace(program, range, self.1.get(0), listen);
        }
    }
}

/// How some of an array's accesses lie, which says how to cut it into cells.
#[derive(Clone, Copy)]
struct Grain {
    /// The bits that are set in some end of an access, and those that are set in all.
    some: u64,
    all: u64,
    bytes_touched: u64,
}

/// For each cell, one more than the last iteration that wrote it and the last two that read it since.
type Cell = [u32; 3];

/// Where an array's cells are among all.
#[derive(Clone, Copy, Default)]
struct Table {
    span: Span,
    shift: u32,
    first: usize,
}

impl Table {
    #[inline(always)]
    fn only_cell(self, touched: Span) -> Option<usize> {
        let [first, last] = [touched.start, touched.end.wrapping_sub(1)]
            .map(|end| end.wrapping_sub(self.span.start));
        ((first ^ last) >> self.shift == 0 && first < self.span.len())
            .then(|| self.first + (first >> self.shift) as usize)
    }
}

/// The cells of all arrays.
pub struct Layout {
    tables: [Table; MAX_ARRAYS],
    cells: usize,
}

impl Layout {
    /// From the accesses of the first iterations, which are one part in so many of all. `None` if the
    /// tables would be too large.
    pub fn new(tracer: &impl Tracer, looked: u64, part: u64) -> Option<Layout> {
        let mut grains = [Grain {
            some: 0,
            all: u64::MAX,
            bytes_touched: 0,
        }; MAX_ARRAYS];
        tracer.trace(0..looked, |touches| {
            for touch @ Touch { span, .. } in touches {
                let grain = &mut grains[array_of(touch)];
                grain.some |= span.start | span.end;
                grain.all &= span.start & span.end;
                grain.bytes_touched += span.len().min(1 << 24);
            }
        });
        let (mut tables, mut cells) = ([Table::default(); MAX_ARRAYS], 0);
        for (array, (table, grain)) in tables.iter_mut().zip(grains).enumerate() {
            let Some(span) = tracer.written(array) else {
                continue;
            };
            let shift = match grain.bytes_touched {
                0 => USUAL_SHIFT,
                _ => (grain.some ^ grain.all).trailing_zeros().min(32),
            };
            *table = Table {
                span,
                shift,
                first: cells,
            };
            let most = MAX_CELLS_PER_WORD * (part * (grain.bytes_touched / 4 + looked) + 512);
            let own = span.len().div_ceil(1 << shift);
            (span.start < span.end && own <= most).then_some(())?;
            cells += own as usize;
        }
        Some(Layout { tables, cells })
    }

    pub fn bytes(&self) -> usize {
        self.cells * size_of::<Cell>()
    }

    pub fn memory(&self) -> Option<Bytes> {
        Bytes::zeroed(self.bytes() as u64, 0)
    }
}

pub struct Walk<'a> {
    tables: [Table; MAX_ARRAYS],
    cells: &'a mut [Cell],
}

impl<'a> Walk<'a> {
    pub fn new(layout: &Layout, memory: &'a mut Bytes) -> Self {
        Walk {
            tables: layout.tables,
            cells: memory.words().as_chunks_mut().0,
        }
    }

    /// Calls `visit` with the accesses of each iteration that has any.
    pub fn through(
        &mut self,
        tracer: &impl Tracer,
        range: Range<usize>,
        mut visit: impl FnMut(&mut Walk, &[Touch]) -> Option<()>,
    ) -> Option<()> {
        // The last iteration of a batch may go on in the next.
        let (mut open, mut fine) = (Vec::<Touch>::new(), Some(()));
        tracer.trace(range.start as u64..range.end as u64, |touches| {
            let mut iterations = touches
                .chunk_by(|a, b| a.iteration == b.iteration)
                .peekable();
            while let Some(own) = iterations.next() {
                if open
                    .first()
                    .is_some_and(|first| first.iteration != own[0].iteration)
                {
                    fine = fine.and_then(|()| visit(self, &open));
                    open.clear();
                }
                fine = match open.is_empty() && iterations.peek().is_some() {
                    true => fine.and_then(|()| visit(self, own)),
                    false => fine
                        .and_then(|()| open.try_reserve(own.len()).ok())
                        .map(|()| open.extend(own)),
                };
            }
        });
        if open.is_empty() {
            fine
        } else {
            fine.and_then(|()| visit(self, &open))
        }
    }

    /// The iterations of this walk that a later access to a cell must follow.
    pub fn last_users(&self, cell: usize, writes: bool) -> impl Iterator<Item = u32> {
        self.cells[cell]
            .into_iter()
            .take(if writes { 3 } else { 1 })
            .filter_map(|stamp| stamp.checked_sub(1))
    }

    #[inline(always)]
    fn each_cell(&mut self, touch: &Touch, mut visit: impl FnMut(usize, &mut Cell)) {
        let table = self.tables[array_of(touch)];
        if let Some(cell) = table.only_cell(touch.span) {
            return visit(cell, &mut self.cells[cell]);
        }
        // An access that splits a cell has all of it, which can only add dependences.
        if let Some(Span { start, end }) = touch.span.shared(table.span) {
            let cell =
                |address: u64| table.first + ((address - table.span.start) >> table.shift) as usize;
            (cell(start)..=cell(end - 1)).for_each(|cell| visit(cell, &mut self.cells[cell]));
        }
    }

    /// How far back the nearest iteration is that this one depends on, if it depends on any. It
    /// stops looking once that is less than `near`.
    #[inline(always)]
    pub fn reach(&mut self, touches: &[Touch], near: u32) -> Option<u32> {
        let (stamp, mut latest) = (touches[0].iteration as u32 + 1, 0);
        for touch in touches.iter().rev() {
            self.each_cell(touch, |_, &mut [writer, reader, _]| {
                latest = latest.max(writer).max(if touch.tag & WRITE_TAG != 0 {
                    reader
                } else {
                    0
                });
            });
            if latest != 0 && stamp - latest < near {
                break;
            }
        }
        (latest != 0).then(|| stamp - latest)
    }

    /// Skips reads of the first array that the block has made since their cells were last written. Most
    /// accesses are such.
    #[inline(always)]
    fn without_rereads<'t>(&self, touches: &'t [Touch], start: u32) -> &'t [Touch] {
        let (table, cells) = (self.tables[0], &*self.cells);
        let is_reread = |touch: &Touch| {
            let cell = table.only_cell(touch.span).and_then(|cell| cells.get(cell));
            touch.tag == 0 && cell.is_some_and(|&[_, reader, _]| reader > start)
        };
        &touches[touches.iter().take_while(|touch| is_reread(touch)).count()..]
    }

    /// Enters an iteration whose block starts at `start`, and names those before that block which
    /// it must follow. `first` hears of each access to a cell that this walk has not yet seen written.
    #[inline(always)]
    pub fn enter(
        &mut self,
        touches: &[Touch],
        start: u32,
        mut follows: impl FnMut(u32),
        mut first: impl FnMut(usize, &Touch),
    ) {
        let stamp = touches[0].iteration as u32 + 1;
        let is_earlier = |other: u32| other.wrapping_sub(1) < start;
        let mut rest = touches;
        while let [touch, later @ ..] = self.without_rereads(rest, start) {
            rest = later;
            self.each_cell(
                touch,
                #[inline(always)]
                |number, cell| {
                    let [writer, reader, older] = *cell;
                    let writes = touch.tag & WRITE_TAG != 0;
                    if !writes && reader > start {
                        return;
                    }
                    if is_earlier(writer) {
                        follows(writer - 1);
                    } else if writer == 0 {
                        first(number, touch);
                    }
                    if writes && is_earlier(reader) {
                        follows(reader - 1);
                    }
                    // A reader that is forgotten goes before this one, and so before the next writer.
                    if is_earlier(older) {
                        follows(older - 1);
                    }
                    *cell = if writes {
                        [stamp, 0, 0]
                    } else {
                        [writer, stamp, reader]
                    };
                },
            );
        }
    }
}

pub fn array_of(touch: &Touch) -> usize {
    (touch.tag / 2) as usize % MAX_ARRAYS
}
