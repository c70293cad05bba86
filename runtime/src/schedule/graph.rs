//! The dependences between blocks of consecutive iterations.
//!
//! Blocks keep a thread on neighbouring data, and need few waits. But a block that straddles a
//! place where the chain of dependences is loose, such as the start of a mesh's next plane, ties
//! both sides together. So a first look finds how far back the loosest dependences reach, and
//! blocks end wherever one reaches that far.

use super::cells::Layout;
use super::push;
use super::walk::{Tracer, Walk};
use crate::execute::part;
use crate::generated::{Bytes, Touch};
use crate::profile;
use crate::team::in_parts;
use std::cell::Cell;
use std::ops::Range;

/// The first look covers one part in so many of the iterations.
const LOOKED_PART: u32 = 32;
/// It covers more, up to an eighth, to see this many. So many say how to cut the arrays into cells.
const LEAST_LOOKED: u32 = 2048;
/// Where no dependence reaches further back than this, waits would cost more than they free.
const LEAST_REACH: u32 = 32;
/// Between two loose places there are this many blocks for each thread.
const BLOCKS_PER_THREAD: u32 = 4;
const BLOCK_LENGTH: Range<u32> = 8..4096;

/// The most parts that are inspected at once. Each has tables of its own.
const MAX_PARTS: usize = 8;
/// An edge between parts is not added again if it is among so many before it.
const RECENT_EDGES: usize = 8;

pub struct Block {
    pub start: u32,
    pub work: u64,
    /// The blocks that must end before it starts.
    before: Vec<u32>,
}

pub struct Graph {
    pub blocks: Vec<Block>,
    count: u32,
}

/// How blocks are cut: at this length, and where no dependence is nearer than `loose`.
#[derive(Clone, Copy)]
struct Cuts {
    length: u32,
    loose: u32,
}

/// Some consecutive iterations, as if there were no others.
struct Part {
    blocks: Vec<Block>,
    memory: Bytes,
    /// Accesses that may depend on earlier parts, each with its block.
    exposed: Vec<(u32, Touch)>,
}

impl Part {
    fn new(
        tracer: &impl Tracer,
        range: Range<usize>,
        Cuts { length, loose }: Cuts,
        layout: &Layout,
    ) -> Option<Part> {
        let (first, mut memory, mut numbers) = (
            range.start as u32,
            layout.memory()?,
            Bytes::zeroed(4 * range.len() as u64, 0)?,
        );
        let (mut blocks, mut exposed) = (
            vec![Block {
                start: first,
                work: 0,
                before: Vec::new(),
            }],
            Vec::new(),
        );
        // For each iteration its block, and for each block the last one that was found to follow
        // it.
        let (block_of, mut followed_by, mut last_loose) = (numbers.words(), vec![0u32], first);
        Walk::new(layout, &mut memory).through(tracer, range, |walk, touches| {
            let iteration = touches[0].iteration as u32;
            let so_far = iteration - blocks.last()?.start;
            // Where loose places are everywhere, they would cut the blocks to nothing.
            let may_cut = so_far > 0 && iteration - last_loose >= length;
            let is_loose = may_cut
                && walk
                    .reach(touches, loose)
                    .is_none_or(|reach| reach >= loose);
            last_loose = if is_loose { iteration } else { last_loose };
            if so_far >= length || is_loose {
                push(
                    &mut blocks,
                    Block {
                        start: iteration,
                        work: 0,
                        before: Vec::new(),
                    },
                )?;
                push(&mut followed_by, 0)?;
            }
            let (own, fine) = (blocks.len() as u32 - 1, Cell::new(Some(())));
            let Block {
                start,
                work,
                before,
            } = blocks.last_mut()?;
            *work += 1 + touches.len() as u64;
            block_of[(iteration - first) as usize] = own;
            walk.enter(
                touches,
                *start,
                #[inline(always)]
                |other| {
                    let block = block_of[(other - first) as usize];
                    if std::mem::replace(&mut followed_by[block as usize], own) != own {
                        fine.set(fine.get().and(push(before, block)));
                    }
                },
                #[inline(always)]
                |touch| {
                    if first > 0 {
                        fine.set(fine.get().and(push(&mut exposed, (own, *touch))));
                    }
                },
            );
            fine.get()
        })?;
        Some(Part {
            blocks,
            memory,
            exposed,
        })
    }
}

impl Graph {
    pub fn of(tracer: &impl Tracer, count: u32, threads: usize, must_pay: bool) -> Option<Graph> {
        let looked = count.div_ceil(LOOKED_PART).max(LEAST_LOOKED.min(count / 8)) as usize;
        let (layout, mut furthest) = (
            Layout::new(
                tracer,
                looked.min(LEAST_LOOKED as usize) as u64,
                count.into(),
            )?,
            0,
        );
        Walk::new(&layout, &mut layout.memory()?).through(tracer, 0..looked, |walk, touches| {
            furthest = walk.reach(touches, furthest).unwrap_or(0).max(furthest);
            walk.enter(touches, touches[0].iteration as u32, |_| {}, |_| {});
            Some(())
        })?;
        let loose = if furthest == 0 {
            (count / 4).max(1)
        } else {
            1 << (furthest - furthest / 4).ilog2()
        };
        if must_pay && loose < LEAST_REACH {
            return None;
        }
        let length = (loose / (BLOCKS_PER_THREAD * threads as u32)).clamp(
            if must_pay { BLOCK_LENGTH.start } else { 1 },
            BLOCK_LENGTH.end,
        );

        let count_of_parts = threads.min(MAX_PARTS).min(count as usize);
        profile::scratch(count_of_parts * layout.bytes());
        let parts = in_parts(count_of_parts, |own| {
            Part::new(
                tracer,
                part(count as usize, own, count_of_parts),
                Cuts { length, loose },
                &layout,
            )
        })?;
        let (mut graph, mut tables) = (
            Graph {
                blocks: Vec::new(),
                count,
            },
            Vec::new(),
        );
        for part in parts {
            graph.append(part, &layout, &mut tables)?;
        }
        Some(graph)
    }

    /// Adds the next part. `tables` has how each earlier one left the cells.
    fn append(
        &mut self,
        Part {
            mut blocks,
            memory,
            exposed,
        }: Part,
        layout: &Layout,
        tables: &mut Vec<Bytes>,
    ) -> Option<()> {
        blocks
            .iter_mut()
            .flat_map(|block| &mut block.before)
            .for_each(|other| *other += self.blocks.len() as u32);
        for table in tables.iter_mut() {
            let walk = Walk::new(layout, table);
            let mut fine = Some(());
            for (own, touch) in &exposed {
                let before = &mut blocks[*own as usize].before;
                walk.last_users(touch, |user| {
                    let other = self.blocks.partition_point(|block| block.start <= user) as u32 - 1;
                    if !before
                        .iter()
                        .rev()
                        .take(RECENT_EDGES)
                        .any(|&known| known == other)
                    {
                        fine = fine.and(push(before, other));
                    }
                });
            }
            fine?;
        }
        tables.push(memory);
        self.blocks
            .try_reserve(blocks.len())
            .ok()
            .map(|()| self.blocks.append(&mut blocks))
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
        self.blocks[block]
            .before
            .iter()
            .map(|&other| other as usize)
    }

    pub fn bytes(&self) -> u64 {
        self.blocks
            .iter()
            .map(|block| (size_of::<Block>() + 4 * block.before.capacity()) as u64)
            .sum()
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
