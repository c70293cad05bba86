//! Goes through a loop's accesses in order, and sums them up as the cells that each block uses.

use super::cells::{GROUP, Layout, groups};
use super::{filled, push};
use crate::execute::Job;
use crate::generated::{Bytes, Records, Span, Touch};
use compass_abi::WRITE_TAG;
use std::ops::Range;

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

/// The cells of one group that a block reads, and those that it writes.
#[derive(Clone, Copy, Default)]
pub struct Used {
    pub read: u64,
    pub written: u64,
}

pub struct Walk<'a> {
    layout: &'a Layout,
    /// What the open block uses of each group, and the groups that it uses. There is room for all.
    used: Vec<Used>,
    open: Vec<usize>,
    /// For each cell, one more than an iteration of the last block that wrote it.
    writers: Bytes,
    /// Which of its accesses tied the last iteration to a near one.
    tie: usize,
}

impl<'a> Walk<'a> {
    pub const GROUP_BYTES: usize = size_of::<Used>() + size_of::<usize>() + 4 * GROUP;

    /// `None` if memory is short.
    pub fn new(layout: &'a Layout) -> Option<Self> {
        let mut open = Vec::new();
        open.try_reserve_exact(layout.groups).ok()?;
        Some(Walk {
            layout,
            used: filled(layout.groups)?,
            open,
            writers: Bytes::zeroed((4 * GROUP * layout.groups) as u64, 0)?,
            tie: 0,
        })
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

    /// About how far back the nearest iteration is that wrote what this one uses, if any did. It
    /// stops looking once that is less than `near`. This only guides where blocks end.
    #[inline(always)]
    pub fn reach(&mut self, touches: &[Touch], near: u32) -> Option<u32> {
        let (stamp, writers) = (touches[0].iteration as u32 + 1, self.writers.words());
        let last_writer = |&Touch { span, tag, .. }: &Touch| {
            let table = self.layout.table(tag);
            match table.only_cell(span) {
                Some(cell) => writers[cell],
                None => writers[table.cells(span)].iter().fold(0, |a, &b| a.max(b)),
            }
        };
        let near = stamp.saturating_sub(near);
        let mut latest = touches.get(self.tie).map_or(0, last_writer);
        for (at, touch) in touches.iter().enumerate() {
            if latest > near {
                break;
            }
            (latest, self.tie) = (latest.max(last_writer(touch)), at);
        }
        (latest != 0).then(|| stamp - latest)
    }

    /// Adds an iteration to the open block.
    #[inline(always)]
    pub fn enter(&mut self, touches: &[Touch]) {
        let (first, writers) = (self.layout.table(0), self.writers.words());
        let (all, open) = (&mut self.used[..], &mut self.open);
        let mut mark = |group: usize, cells: u64, writes: bool| {
            let used = &mut all[group];
            let is_new = used.read | used.written == 0;
            let own = if writes {
                &mut used.written
            } else {
                &mut used.read
            };
            // Storing what is already there would make the next access wait for this one.
            let adds = *own & cells != cells;
            if adds {
                *own |= cells;
                if is_new {
                    note(open, group);
                }
            }
            adds
        };
        for &Touch {
            iteration,
            span,
            tag,
        } in touches
        {
            // Most accesses are to one cell of the first array.
            match first.only_cell(span) {
                Some(cell) if tag == 0 => _ = mark(cell / GROUP, 1 << (cell % GROUP), false),
                Some(cell) if tag == WRITE_TAG => {
                    mark(cell / GROUP, 1 << (cell % GROUP), true);
                    writers[cell] = iteration as u32 + 1;
                }
                _ => {
                    let (cells, writes) =
                        (self.layout.table(tag).cells(span), tag & WRITE_TAG != 0);
                    let mut adds = false;
                    for (group, cells) in groups(cells.clone()) {
                        adds |= mark(group, cells, writes);
                    }
                    if adds && writes {
                        writers[cells].fill(iteration as u32 + 1);
                    }
                }
            }
        }
    }

    /// Ends the open block, and appends what it used of each group.
    pub fn close(&mut self, uses: &mut Vec<(usize, Used)>) -> Option<()> {
        let mut open = self.open.drain(..);
        open.try_for_each(|at| push(uses, (at, std::mem::take(&mut self.used[at]))))
    }
}

#[cold]
fn note(open: &mut Vec<usize>, group: usize) {
    open.push(group);
}
