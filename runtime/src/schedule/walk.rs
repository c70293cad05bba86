//! Goes through a loop's accesses in order, and knows which earlier iterations each must follow.

use super::push;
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
            some: span.start | span.end,
            all: span.start & span.end,
            bytes_touched: span.len().min(1 << 24),
        }
    }

    #[inline]
    fn and(self, other: Extent) -> Extent {
        Extent {
            written: self.written.union(other.written),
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

pub struct Walk<'a> {
    tables: [Table; MAX_ARRAYS],
    cells: &'a mut [Cell],
}

impl Walk<'_> {
    /// Calls `visit` with the accesses of each iteration of `0..count` that has any.
    pub fn through(
        tracer: &impl Tracer,
        count: u64,
        threads: usize,
        mut visit: impl FnMut(&mut Walk, &[Touch]) -> Option<()>,
    ) -> Option<()> {
        let (mut tables, mut total) = ([Table::default(); MAX_ARRAYS], 0);
        for (table, extent) in tables
            .iter_mut()
            .zip(extents(tracer, count, threads)?)
            .filter(|(_, extent)| extent.written.start < extent.written.end)
        {
            *table = Table {
                span: extent.written,
                shift: (extent.some ^ extent.all).trailing_zeros().min(32),
                first: total,
            };
            total += Some(table.span.len() >> table.shift)
                .filter(|&cells| cells <= MAX_CELLS_PER_WORD * (extent.bytes_touched / 4 + 512))?
                as usize;
        }
        let mut memory = Bytes::zeroed((total * size_of::<Cell>()) as u64, 0)?;
        profile::scratch(total * size_of::<Cell>());
        let mut walk = Walk {
            tables,
            cells: memory.words().as_chunks_mut().0,
        };
        // The last iteration of a batch may go on in the next.
        let (mut open, mut fine) = (Vec::<Touch>::new(), Some(()));
        tracer.trace(0..count, |touches| {
            let mut iterations = touches
                .chunk_by(|a, b| a.iteration == b.iteration)
                .peekable();
            while let Some(own) = iterations.next() {
                if open
                    .first()
                    .is_some_and(|first| first.iteration != own[0].iteration)
                {
                    fine = fine.and_then(|()| visit(&mut walk, &open));
                    open.clear();
                }
                fine = match open.is_empty() && iterations.peek().is_some() {
                    true => fine.and_then(|()| visit(&mut walk, own)),
                    false => {
                        fine.and_then(|()| own.iter().try_for_each(|&touch| push(&mut open, touch)))
                    }
                };
            }
        });
        if open.is_empty() {
            fine
        } else {
            fine.and_then(|()| visit(&mut walk, &open))
        }
    }

    #[inline(always)]
    fn each_cell(&mut self, touch: &Touch, mut visit: impl FnMut(&mut Cell)) {
        let Table { span, shift, first } = self.tables[(touch.tag / 2) as usize % MAX_ARRAYS];
        let offset = touch.span.start.wrapping_sub(span.start);
        if touch.span.len() >> shift == 1 && offset < span.len() {
            return visit(&mut self.cells[first + (offset >> shift) as usize]);
        }
        let cell = |address: u64| {
            first + ((address.max(span.start).min(span.end) - span.start) >> shift) as usize
        };
        self.cells
            .get_mut(cell(touch.span.start)..cell(touch.span.end))
            .unwrap_or_default()
            .iter_mut()
            .for_each(visit);
    }

    /// How far back the nearest iteration is that this one depends on, if it depends on any. It
    /// stops looking once that is less than `near`.
    #[inline(always)]
    pub fn reach(&mut self, touches: &[Touch], near: u32) -> Option<u32> {
        let (stamp, mut latest) = (touches[0].iteration as u32 + 1, 0);
        for touch in touches.iter().rev() {
            self.each_cell(touch, |&mut [writer, reader, _]| {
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
    /// it must follow.
    #[inline(always)]
    pub fn enter(&mut self, touches: &[Touch], start: u32, mut follows: impl FnMut(u32)) {
        let stamp = touches[0].iteration as u32 + 1;
        let is_earlier = |other: u32| other.wrapping_sub(1) < start;
        for touch in touches {
            self.each_cell(
                touch,
                #[inline(always)]
                |cell| {
                    let [writer, reader, older] = *cell;
                    let writes = touch.tag & WRITE_TAG != 0;
                    if is_earlier(writer) {
                        follows(writer - 1);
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

fn extents(tracer: &impl Tracer, count: u64, threads: usize) -> Option<[Extent; MAX_ARRAYS]> {
    let all = Mutex::new([Extent::NONE; MAX_ARRAYS]);
    team::run(threads.min(count as usize), &|thread, threads| {
        let (own, mut extents) = (
            part(count as usize, thread, threads),
            [Extent::NONE; MAX_ARRAYS],
        );
        tracer.trace(own.start as u64..own.end as u64, |touches| {
            for run in touches.chunk_by(|a, b| a.tag / 2 == b.tag / 2) {
                let extent = &mut extents[(run[0].tag / 2) as usize % MAX_ARRAYS];
                *extent = run
                    .iter()
                    .fold(*extent, |all, &touch| all.and(Extent::of(touch)));
            }
        });
        all.lock().into_iter().for_each(|mut all| {
            all.iter_mut()
                .zip(extents)
                .for_each(|(all, own)| *all = all.and(own))
        });
    });
    all.into_inner().ok()
}
