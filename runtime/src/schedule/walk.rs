//! Goes through a loop's accesses in order, and knows which earlier iterations each must follow.

use crate::execute::{Job, part};
use crate::generated::{Bytes, Records, Span, Touch};
use crate::{profile, team};
use compass_abi::{MAX_ARRAYS, WRITE_TAG};
use std::ops::Range;
use std::sync::Mutex;

/// The most cells of the tables for each word that is touched, which bounds them by the loop's own data.
const MAX_CELLS_PER_WORD: u64 = 8;

/// Something that reports the accesses of some iterations, in order.
pub trait Tracer: Sync {
    fn trace(&self, range: Range<u64>, listen: impl FnMut(&[Touch]));
}

pub struct Program<'a>(pub Job<'a>, pub &'a Records);

impl Tracer for Program<'_> {
    fn trace(&self, range: Range<u64>, listen: impl FnMut(&[Touch])) {
        if let Some(program) = self.0.plan.helper() {
            self.0.call.trace(program, range, self.1.get(0), listen);
        }
    }
}

/// The written part of an array, and how it can be cut into cells that no access splits.
#[derive(Clone, Copy)]
struct Extent {
    written: Span,
    touched: Span,
    /// The bits that are set in some end of an access, and those that are set in all.
    some: u64,
    all: u64,
    bytes_touched: u64,
}

impl Extent {
    const NONE: Extent = Extent {
        written: Span {
            start: u64::MAX,
            end: 0,
        },
        touched: Span {
            start: u64::MAX,
            end: 0,
        },
        some: 0,
        all: u64::MAX,
        bytes_touched: 0,
    };

    #[inline]
    fn of(Touch { span, tag, .. }: Touch) -> Extent {
        let written = if tag & WRITE_TAG != 0 {
            span
        } else {
            Extent::NONE.written
        };
        Extent {
            written,
            touched: span,
            some: span.start | span.end,
            all: span.start & span.end,
            bytes_touched: span.len().min(1 << 24),
        }
    }

    #[inline]
    fn and(self, other: Extent) -> Extent {
        Extent {
            written: self.written.union(other.written),
            touched: self.touched.union(other.touched),
            some: self.some | other.some,
            all: self.all & other.all,
            bytes_touched: self.bytes_touched + other.bytes_touched,
        }
    }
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

/// The cells of all arrays.
pub struct Layout {
    tables: [Table; MAX_ARRAYS],
    cells: usize,
    /// For each part of the iterations, the cells of each array that it may touch.
    pub touched: Vec<[Range<usize>; MAX_ARRAYS]>,
}

impl Table {
    #[inline(always)]
    fn cells(self, touched: Span) -> Range<usize> {
        let cell = |address: u64| {
            self.first
                + ((address.max(self.span.start).min(self.span.end) - self.span.start)
                    >> self.shift) as usize
        };
        cell(touched.start)..cell(touched.end)
    }
}

impl Layout {
    /// For the iterations `0..count`, in so many parts. `None` if the tables would be too large.
    pub fn new(tracer: &impl Tracer, count: usize, parts: usize) -> Option<Layout> {
        let extents = in_parts(parts, |own| Some(extents(tracer, part(count, own, parts))))?;
        let (mut tables, mut cells) = ([Table::default(); MAX_ARRAYS], 0);
        for (array, table) in tables.iter_mut().enumerate() {
            let extent = extents
                .iter()
                .fold(Extent::NONE, |all, own| all.and(own[array]));
            if extent.written.start < extent.written.end {
                *table = Table {
                    span: extent.written,
                    shift: (extent.some ^ extent.all).trailing_zeros().min(32),
                    first: cells,
                };
                cells += Some(table.span.len() >> table.shift).filter(|&cells| {
                    cells <= MAX_CELLS_PER_WORD * (extent.bytes_touched / 4 + 512)
                })? as usize;
            }
        }
        profile::scratch(parts * cells * size_of::<Cell>());
        let touched = extents
            .iter()
            .map(|own| std::array::from_fn(|array| tables[array].cells(own[array].touched)))
            .collect();
        Some(Layout {
            tables,
            cells,
            touched,
        })
    }

    pub fn memory(&self) -> Option<Bytes> {
        Bytes::zeroed((self.cells * size_of::<Cell>()) as u64, 0)
    }
}

/// The results of `work` on each part, which threads share out.
pub fn in_parts<T: Send>(parts: usize, work: impl Fn(usize) -> Option<T> + Sync) -> Option<Vec<T>> {
    let results: Vec<_> = (0..parts).map(|_| Mutex::new(None)).collect();
    team::run(parts, &|thread, threads| {
        for own in (thread..parts).step_by(threads) {
            results[own]
                .lock()
                .into_iter()
                .for_each(|mut result| *result = work(own));
        }
    });
    results
        .into_iter()
        .map(|result| result.into_inner().ok()?)
        .collect()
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
        let offset = touch.span.start.wrapping_sub(table.span.start);
        if touch.span.len() >> table.shift == 1 && offset < table.span.len() {
            let cell = table.first + (offset >> table.shift) as usize;
            return visit(cell, &mut self.cells[cell]);
        }
        table
            .cells(touch.span)
            .for_each(|cell| visit(cell, &mut self.cells[cell]));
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
        for touch in touches {
            self.each_cell(
                touch,
                #[inline(always)]
                |number, cell| {
                    let [writer, reader, older] = *cell;
                    let writes = touch.tag & WRITE_TAG != 0;
                    if is_earlier(writer) {
                        follows(writer - 1);
                    } else if writer == 0 {
                        first(number, touch);
                    }
                    if writes && is_earlier(reader) {
                        follows(reader - 1);
                    }
                    // A reader that is forgotten goes before this one, and so before the next writer.
                    let is_new_block = reader <= start;
                    if (writes || is_new_block) && is_earlier(older) {
                        follows(older - 1);
                    }
                    *cell = if writes {
                        [stamp, 0, 0]
                    } else {
                        [writer, stamp, if is_new_block { reader } else { older }]
                    };
                },
            );
        }
    }
}

pub fn array_of(touch: &Touch) -> usize {
    (touch.tag / 2) as usize % MAX_ARRAYS
}

fn extents(tracer: &impl Tracer, range: Range<usize>) -> [Extent; MAX_ARRAYS] {
    let mut extents = [Extent::NONE; MAX_ARRAYS];
    tracer.trace(range.start as u64..range.end as u64, |touches| {
        for run in touches.chunk_by(|a, b| a.tag / 2 == b.tag / 2) {
            let extent = &mut extents[array_of(&run[0])];
            *extent = run
                .iter()
                .fold(*extent, |all, &touch| all.and(Extent::of(touch)));
        }
    });
    extents
}
