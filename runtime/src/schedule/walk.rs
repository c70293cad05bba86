//! Goes through a loop's accesses in order, and knows which earlier iterations each must follow.

use super::cells::{Cell, Cells, Layout};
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

pub struct Walk<'a>(Cells<'a>);

impl<'a> Walk<'a> {
    pub fn new(layout: &Layout, memory: &'a mut Bytes) -> Self {
        Walk(Cells::new(layout, memory))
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

    /// Names the iterations of this walk that a later access must follow.
    #[inline(always)]
    pub fn last_users(&self, touch: &Touch, mut visit: impl FnMut(u32)) {
        let kinds = if touch.tag & WRITE_TAG != 0 { 3 } else { 1 };
        self.0.look(touch, |cell| {
            let stamps = cell.into_iter().take(kinds);
            stamps
                .filter_map(|stamp| stamp.checked_sub(1))
                .for_each(&mut visit)
        });
    }

    /// How far back the nearest iteration is that this one depends on, if it depends on any. It
    /// stops looking once that is less than `near`.
    #[inline(always)]
    pub fn reach(&self, touches: &[Touch], near: u32) -> Option<u32> {
        let (own, mut latest) = (touches[0].iteration as u32, None);
        for touch in touches.iter().rev() {
            self.last_users(touch, |user| latest = latest.max(Some(user)));
            if latest.is_some_and(|latest| own - latest < near) {
                break;
            }
        }
        latest.map(|latest| own - latest)
    }

    /// Enters an iteration whose block starts at `start`, and names those before that block which
    /// it must follow. `first` hears of each access to a cell that this walk has not yet seen
    /// written.
    #[inline(always)]
    pub fn enter(
        &mut self,
        touches: &[Touch],
        start: u32,
        mut follows: impl FnMut(u32),
        mut first: impl FnMut(&Touch),
    ) {
        let stamp = touches[0].iteration as u32 + 1;
        let is_earlier = |other: u32| other.wrapping_sub(1) < start;
        // Most accesses add nothing to what the block has already done to their cells.
        let is_own =
            |[writer, reader, _]: Cell, writes: bool| writer > start || !writes && reader > start;
        let (mut rest, mut passed) = (touches, Span::default());
        while let [touch, later @ ..] = &rest[self.0.count_passing(rest, &mut passed, is_own)..] {
            let (writes, mut is_first) = (touch.tag & WRITE_TAG != 0, false);
            self.0.update(
                touch,
                #[inline(always)]
                |cell| {
                    let [writer, reader, older] = *cell;
                    if !writes && is_own(*cell, false) {
                        return;
                    }
                    is_first |= writer == 0;
                    // A reader that is forgotten goes before this one, and so before the next
                    // writer.
                    for other in [writer, if writes { reader } else { 0 }, older] {
                        if is_earlier(other) {
                            follows(other - 1);
                        }
                    }
                    *cell = if writes {
                        [stamp, 0, 0]
                    } else {
                        [writer, stamp, reader]
                    };
                },
            );
            if is_first {
                first(touch);
            }
            rest = later;
        }
    }
}
