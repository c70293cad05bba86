//! The dependences between blocks of consecutive iterations.
//!
//! Blocks keep a thread on neighbouring data, and need few waits. But a block that straddles a
//! place where the chain of dependences is loose, such as the start of a mesh's next plane, ties
//! both sides together. So a first look finds how far back the loosest dependences reach, and
//! blocks end wherever one reaches that far.

use super::cells::Layout;
use super::push;
use super::users::Users;
use super::walk::{Tracer, Used, Walk};
use crate::execute::part;
use crate::profile;
use crate::team::in_parts;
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
/// Blocks that use a group of cells for fewer accesses than this are too scattered to pay.
const LEAST_WORK_PER_GROUP: u64 = 2;
/// So many uses of groups are too few to judge by.
const FEW_USES: usize = 1 << 16;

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
    must_pay: bool,
}

/// Some consecutive iterations, cut into blocks.
#[derive(Default)]
struct Part {
    /// Each block, and where its uses end.
    blocks: Vec<(Block, usize)>,
    uses: Vec<(usize, Used)>,
    work: u64,
}

impl Part {
    fn new(tracer: &impl Tracer, range: Range<usize>, cuts: Cuts, layout: &Layout) -> Option<Part> {
        let (mut part, mut walk) = (Part::default(), Walk::new(layout)?);
        let (mut start, mut last_loose, mut work) = (range.start as u32, range.start as u32, 0);
        walk.through(tracer, range, |walk, touches| {
            let iteration = touches[0].iteration as u32;
            // Where loose places are everywhere, they would cut the blocks to nothing.
            let may_cut = iteration > start && iteration - last_loose >= cuts.length;
            let is_loose = may_cut
                && walk
                    .reach(touches, cuts.loose)
                    .is_none_or(|reach| reach >= cuts.loose);
            last_loose = if is_loose { iteration } else { last_loose };
            if iteration - start >= cuts.length || is_loose {
                part.close(walk, start, work, cuts)?;
                (start, work) = (iteration, 0);
            }
            work += 1 + touches.len() as u64;
            walk.enter(touches);
            Some(())
        })?;
        part.close(&mut walk, start, work, cuts).map(|()| part)
    }

    fn close(&mut self, walk: &mut Walk, start: u32, work: u64, cuts: Cuts) -> Option<()> {
        walk.close(&mut self.uses)?;
        self.work += work;
        let (block, uses) = (
            Block {
                start,
                work,
                before: Vec::new(),
            },
            self.uses.len(),
        );
        let is_scattered = uses > FEW_USES && self.work < LEAST_WORK_PER_GROUP * uses as u64;
        push(&mut self.blocks, (block, uses)).filter(|()| !(is_scattered && cuts.must_pay))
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
        Walk::new(&layout)?.through(tracer, 0..looked, |walk, touches| {
            furthest = walk.reach(touches, furthest).unwrap_or(0).max(furthest);
            walk.enter(touches);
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
        profile::scratch(count_of_parts * layout.groups * Walk::GROUP_BYTES);
        let cuts = Cuts {
            length,
            loose,
            must_pay,
        };
        let parts = in_parts(count_of_parts, |own| {
            Part::new(
                tracer,
                part(count as usize, own, count_of_parts),
                cuts,
                &layout,
            )
        })?;
        Graph::link(parts, &layout).map(|blocks| Graph { blocks, count })
    }

    /// The parts' blocks, each with those that it must follow.
    fn link(parts: Vec<Part>, layout: &Layout) -> Option<Vec<Block>> {
        let (mut all, mut users) = (Vec::new(), Users::new(layout.groups)?);
        // For each block, the last one that was found to follow it.
        let mut followed_by = Vec::new();
        for Part { blocks, uses, .. } in parts {
            let mut next = 0;
            for (mut block, end) in blocks {
                let own = all.len() as u32;
                for &used in &uses[std::mem::replace(&mut next, end)..end] {
                    users.enter(own, used, |other| {
                        match std::mem::replace(&mut followed_by[other as usize], own) == own {
                            true => Some(()),
                            false => push(&mut block.before, other),
                        }
                    })?;
                }
                push(&mut all, block)?;
                push(&mut followed_by, own)?;
            }
        }
        Some(all)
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
