//! The dependences between blocks of consecutive iterations.
//!
//! Blocks keep a thread on neighbouring data, and need few waits. But a block that straddles a
//! place where the chain of dependences is loose, such as the start of a mesh's next plane, ties
//! both sides together. So a first look finds how far back the loosest dependences reach, and
//! blocks end wherever one reaches that far.

use super::push;
use super::walk::{Tracer, Walk};
use crate::generated::Bytes;
use std::ops::Range;

/// The first look covers one part in so many of the iterations.
const LOOKED_PART: u64 = 8;
/// Where no dependence reaches further back than this, waits would cost more than they free.
const LEAST_REACH: u32 = 32;
/// Between two loose places there are this many blocks for each thread.
const BLOCKS_PER_THREAD: u32 = 4;
const BLOCK_LENGTH: Range<u32> = 8..4096;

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

impl Graph {
    pub fn of(tracer: &impl Tracer, count: u32, threads: usize, must_pay: bool) -> Option<Graph> {
        let mut furthest = 0;
        Walk::through(
            tracer,
            u64::from(count).div_ceil(LOOKED_PART),
            threads,
            |walk, touches| {
                furthest = walk.reach(touches, furthest).unwrap_or(0).max(furthest);
                walk.enter(touches, 0, |_| {});
                Some(())
            },
        )?;
        let loose = if furthest == 0 {
            (count / 4).max(1)
        } else {
            1 << furthest.ilog2()
        };
        if must_pay && loose < LEAST_REACH {
            return None;
        }
        let length = (loose / (BLOCKS_PER_THREAD * threads as u32)).clamp(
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
        let mut memory = Bytes::zeroed(4 * u64::from(count), 0)?;
        let (block_of, mut last_loose) = (memory.words(), 0);
        Walk::through(tracer, count.into(), threads, |walk, touches| {
            let iteration = touches[0].iteration as u32;
            let so_far = iteration - graph.blocks.last()?.start;
            // Where loose places are everywhere, they would cut the blocks to nothing.
            let may_cut = so_far > 0 && iteration - last_loose >= length;
            let is_loose = may_cut
                && walk
                    .reach(touches, loose)
                    .is_some_and(|reach| reach >= loose);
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
            graph.blocks[own].work += 1 + touches.len() as u64;
            block_of[iteration as usize] = own as u32;
            walk.enter(
                touches,
                graph.blocks[own].start,
                #[inline(always)]
                |other| {
                    let block = block_of[other as usize];
                    if followed_by[block as usize] != own as u32 {
                        followed_by[block as usize] = own as u32;
                        fine = fine.and(push(&mut graph.edges, block));
                    }
                },
            );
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
