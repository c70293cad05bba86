//! The dependences between blocks of consecutive iterations.
//!
//! Blocks keep a thread on neighbouring data, and need few waits. But a block that straddles a
//! place where the chain of dependences is loose, such as the start of a mesh's next plane, ties
//! both sides together. So a first look finds how far back the loosest dependences reach, and
//! blocks end wherever one reaches that far.

use super::push;
use crate::execute::Job;
use crate::generated::{Bytes, Record, Span, Touch};
use crate::profile;
use compass_abi::{MAX_ARRAYS, WRITE_TAG};
use std::ops::Range;

/// The first look covers one part in so many of the iterations.
const LOOKED_PART: u64 = 8;
/// Where no dependence reaches further back than this, waits would cost more than they free.
const LEAST_REACH: u32 = 32;
/// Between two loose places there are this many blocks for each thread.
const BLOCKS_PER_THREAD: u32 = 4;
const BLOCK_LENGTH: Range<u32> = 8..4096;
/// The most cells of the tables for each report, which bounds them by the loop's own data.
const MAX_CELLS_PER_TOUCH: u64 = 8;

pub struct Block {
    pub start: u32,
    pub work: u64,
    /// Where its predecessors start in the graph's list.
    first_edge: usize,
}

#[derive(Default)]
pub struct Graph {
    pub blocks: Vec<Block>,
    edges: Vec<u32>,
    count: u32,
}

/// The written part of an array, cut into cells that no access splits.
#[derive(Clone, Copy, Default)]
struct Extent {
    written: Option<Span>,
    /// An address that was touched, and all bits in which the ends of other accesses differ from it.
    origin: Option<u64>,
    offsets: u64,
    cells_touched: u64,
}

impl Extent {
    fn add(&mut self, touch: Touch) {
        let (origin, span) = (*self.origin.get_or_insert(touch.span.start), touch.span);
        self.offsets |= span.start.wrapping_sub(origin) | span.end.wrapping_sub(origin);
        self.cells_touched += span.len().div_ceil(8).min(1 << 20);
        if touch.tag & WRITE_TAG != 0 {
            self.written = Some(self.written.map_or(span, |written| written.union(span)));
        }
    }
}

/// For each cell, one more than the last iteration that wrote it and the last two that read it since.
struct Table {
    span: Span,
    shift: u32,
    cells: Bytes,
}

impl Table {
    fn new(extent: Extent) -> Option<Table> {
        let (span, shift) = (
            extent.written.unwrap_or_default(),
            extent.offsets.trailing_zeros().min(32),
        );
        let cells = Some(span.len() >> shift)
            .filter(|&cells| cells <= MAX_CELLS_PER_TOUCH * extent.cells_touched + 4096)?;
        Some(Table {
            span,
            shift,
            cells: Bytes::zeroed(12 * cells, 0)?,
        })
    }

    #[inline]
    fn cells(&mut self, touched: Span) -> &mut [[u32; 3]] {
        let [start, end] = [touched.start, touched.end].map(|end| {
            ((end.clamp(self.span.start, self.span.end) - self.span.start) >> self.shift) as usize
        });
        &mut self.cells.words().as_chunks_mut().0[start..end.max(start)]
    }
}

/// Something that reports the accesses of some iterations, in order.
pub trait Tracer {
    fn trace(&self, range: Range<u64>, listen: impl FnMut(Touch));
}

impl Tracer for (Job<'_>, Record) {
    fn trace(&self, range: Range<u64>, listen: impl FnMut(Touch)) {
        if let Some(program) = self.0.plan.helper() {
            self.0.call.trace(program, range, self.1, listen);
        }
    }
}

/// Goes through the iterations, and knows what each depends on.
struct Walk {
    tables: Vec<Table>,
    /// The accesses of the current iteration.
    touches: Vec<Touch>,
}

impl Walk {
    /// Calls `visit` with each iteration of `0..count` that touches anything.
    fn through(
        tracer: &impl Tracer,
        count: u64,
        mut visit: impl FnMut(&mut Walk, u32) -> Option<()>,
    ) -> Option<()> {
        let mut extents = [Extent::default(); MAX_ARRAYS];
        tracer.trace(0..count, |touch| {
            extents[(touch.tag / 2) as usize % MAX_ARRAYS].add(touch)
        });
        let used = extents
            .iter()
            .rposition(|extent| extent.origin.is_some())
            .map_or(0, |last| last + 1);
        let tables = extents[..used]
            .iter()
            .map(|&extent| Table::new(extent))
            .collect::<Option<Vec<_>>>()?;
        profile::scratch(
            tables
                .iter()
                .map(|table| table.cells.span().len() as usize)
                .sum(),
        );
        let (mut walk, mut fine) = (
            Walk {
                tables,
                touches: Vec::new(),
            },
            Some(()),
        );
        let mut flush = |walk: &mut Walk| {
            let result = walk
                .touches
                .first()
                .map(|touch| touch.iteration as u32)
                .map_or(Some(()), |iteration| visit(walk, iteration));
            walk.touches.clear();
            result
        };
        tracer.trace(0..count, |touch| {
            if walk
                .touches
                .last()
                .is_some_and(|last| last.iteration != touch.iteration)
            {
                fine = fine.and(flush(&mut walk));
            }
            fine = fine.and(push(&mut walk.touches, touch));
        });
        fine.and(flush(&mut walk))
    }

    /// How far back the nearest iteration is that the current one depends on, if it depends on any.
    #[inline]
    fn reach(&mut self, iteration: u32) -> Option<u32> {
        let mut latest = 0;
        for touch in &self.touches {
            for &mut [writer, reader, _] in self.tables[(touch.tag / 2) as usize].cells(touch.span)
            {
                latest = latest.max(writer).max(if touch.tag & WRITE_TAG != 0 {
                    reader
                } else {
                    0
                });
            }
        }
        (latest != 0).then(|| iteration + 1 - latest)
    }

    /// Enters the current iteration, whose block starts at `start`, and names those before that
    /// block which it must follow.
    #[inline]
    fn enter(&mut self, iteration: u32, start: u32, mut follows: impl FnMut(u32)) {
        let mut after = |other: u32| {
            if other != 0 && other <= start {
                follows(other - 1);
            }
        };
        for touch in &self.touches {
            for cell in self.tables[(touch.tag / 2) as usize].cells(touch.span) {
                let [writer, reader, older] = *cell;
                after(writer);
                *cell = if touch.tag & WRITE_TAG != 0 {
                    after(reader);
                    after(older);
                    [iteration + 1, 0, 0]
                } else if reader > start {
                    [writer, iteration + 1, older]
                } else {
                    // A reader that is forgotten goes before this one, and so before the next writer.
                    after(older);
                    [writer, iteration + 1, reader]
                };
            }
        }
    }
}

impl Graph {
    pub fn inspect(job: Job, record: Record) -> Option<Graph> {
        Graph::of(
            &(job, record),
            job.call
                .count
                .try_into()
                .ok()
                .filter(|&count| count < u32::MAX)?,
            job.threads as u32,
            job.time.is_some(),
        )
    }

    pub fn of(tracer: &impl Tracer, count: u32, threads: u32, must_pay: bool) -> Option<Graph> {
        let mut reaches = [0u32; 32];
        Walk::through(
            tracer,
            u64::from(count).div_ceil(LOOKED_PART),
            |walk, iteration| {
                walk.reach(iteration)
                    .into_iter()
                    .for_each(|reach| reaches[reach.ilog2() as usize] += 1);
                walk.enter(iteration, iteration, |_| {});
                Some(())
            },
        )?;
        let loose = reaches
            .iter()
            .rposition(|&seen| seen > 0)
            .map_or(count / 4, |class| 1 << class)
            .max(1);
        if must_pay && loose < LEAST_REACH {
            return None;
        }
        let length = (loose / (BLOCKS_PER_THREAD * threads)).clamp(
            if must_pay { BLOCK_LENGTH.start } else { 1 },
            BLOCK_LENGTH.end,
        );

        let mut graph = Graph {
            count,
            ..Graph::default()
        };
        push(
            &mut graph.blocks,
            Block {
                start: 0,
                work: 0,
                first_edge: 0,
            },
        )?;
        // For each block, the last block that was found to follow it.
        let mut followed_by = vec![0u32];
        let (mut cached, mut last_loose) = (0usize, 0);
        Walk::through(tracer, count.into(), |walk, iteration| {
            let so_far = iteration - graph.blocks.last()?.start;
            // Where loose places are everywhere, they would cut the blocks to nothing.
            let may_cut = so_far > 0 && iteration >= last_loose + length;
            let is_loose = may_cut && walk.reach(iteration).is_some_and(|reach| reach >= loose);
            last_loose = if is_loose { iteration } else { last_loose };
            if so_far >= length || is_loose {
                push(
                    &mut graph.blocks,
                    Block {
                        start: iteration,
                        work: 0,
                        first_edge: graph.edges.len(),
                    },
                )?;
                push(&mut followed_by, 0)?;
            }
            let (own, mut fine) = (graph.blocks.len() - 1, Some(()));
            graph.blocks[own].work += 1 + walk
                .touches
                .iter()
                .map(|touch| touch.span.len().div_ceil(32))
                .sum::<u64>();
            let blocks = &graph.blocks;
            walk.enter(iteration, blocks[own].start, |other| {
                if !(blocks[cached].start <= other && other < blocks[cached + 1].start) {
                    cached = blocks.partition_point(|block| block.start <= other) - 1;
                }
                if std::mem::replace(&mut followed_by[cached], own as u32) != own as u32 {
                    fine = fine.and(push(&mut graph.edges, cached as u32));
                }
            });
            fine
        })?;
        Some(graph)
    }

    pub fn range(&self, block: usize) -> Range<u64> {
        self.blocks[block].start.into()
            ..self
                .blocks
                .get(block + 1)
                .map_or(self.count, |next| next.start)
                .into()
    }

    /// The blocks that must end before this one starts.
    pub fn before(&self, block: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        let end = self
            .blocks
            .get(block + 1)
            .map_or(self.edges.len(), |next| next.first_edge);
        self.edges[self.blocks[block].first_edge..end]
            .iter()
            .map(|&other| other as usize)
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.blocks[..]) + size_of_val(&self.edges[..])) as u64
    }

    pub fn total_work(&self) -> u64 {
        self.blocks.iter().map(|block| block.work).sum()
    }

    /// The work along the longest chain of blocks.
    pub fn critical_path(&self) -> u64 {
        let mut ends: Vec<u64> = Vec::new();
        for (at, block) in self.blocks.iter().enumerate() {
            ends.push(block.work + self.before(at).map(|other| ends[other]).max().unwrap_or(0));
        }
        ends.into_iter().max().unwrap_or(0)
    }
}
