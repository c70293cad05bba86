//! Gives each thread its own copy of the arrays that all iterations use.
//!
//! Each thread runs one contiguous part of the iterations, so the copies can be merged in order.

use super::{Job, Totals, Worker, Workspace, counts, cursors, fold_chunks, markers, part};
use crate::dispatch::guard::Stage;
use crate::dispatch::reuse::Entry;
use crate::generated::{Bytes, Element, Extra, Span};
use crate::profile::{self, Phase};
use crate::{by_width, team};
use compass_abi::{Array, Copies, MAX_ARRAYS, Role};

/// A copy may always be this large. Beyond that, its size is bounded by the loop's work.
const SMALL_BYTES: u64 = 1 << 20;
/// Copies of more than this in all are freed after the call.
const MAX_KEPT_BYTES: u64 = 64 << 20;
/// Each thread that merges has at least this many elements.
const LEAST_SHARE: u64 = 1 << 14;

/// An array, and the address at which each copy has the first byte of its hull.
pub(super) struct Copied<'a> {
    pub array: &'a Array,
    pub hull: Span,
    pub starts: Vec<u64>,
    /// How many of those come before the first part's.
    pub spare: usize,
}

impl Copied<'_> {
    pub fn of_part(&self, part: usize) -> u64 {
        self.starts[self.spare + part]
    }

    pub fn elements(&self) -> u64 {
        self.hull.len() / self.array.width
    }

    /// Calls `work` on several threads with the positions of some elements.
    pub fn in_shares(&self, threads: usize, work: impl Fn(std::ops::Range<u64>) + Sync) {
        let threads = threads.min((self.elements() / LEAST_SHARE) as usize).max(1);
        team::run(threads, &|thread, count| {
            let own = part(self.elements() as usize, thread, count);
            work(own.start as u64..own.end as u64);
        });
    }
}

pub(super) fn run(
    job: Job,
    entry: &Entry,
    workspace: &mut Workspace,
    totals: &Totals,
) -> Option<&'static str> {
    let (call, grid) = (job.call, entry.grid);
    let parts = job.threads.min(grid.chunks);
    let arrays = allocate(job, parts, workspace)?;
    let copies = |own: usize| -> Copies {
        std::array::from_fn::<_, MAX_ARRAYS, _>(|at| {
            arrays.get(at).map_or(0, |copied| copied.of_part(own)) as *mut u8
        })
    };
    let clear = |own: usize, role: Role| {
        let zeroed = arrays
            .iter()
            .filter(|copied| copied.array.role == role && copied.of_part(own) != copied.hull.start);
        zeroed.for_each(|copied| Span::new(copied.of_part(own), copied.hull.len()).fill(0));
    };
    let in_parts = |work: &(dyn Fn(usize) + Sync)| {
        team::run(parts, &|thread, count| {
            (thread..parts).step_by(count).for_each(work)
        })
    };
    let with_role = |role: Role| {
        arrays
            .iter()
            .filter(move |copied| copied.array.role == role)
    };

    with_role(Role::Marker).try_for_each(|copied| markers::check(call, copied, job.threads))?;
    let ends = || {
        Vec::from_iter((0..parts).map(|own| grid.range(part(grid.chunks, own, parts).end - 1).end))
    };
    if let Some(count) = job.plan.helper() {
        profile::phase(Phase::Inspector);
        let count = |own| {
            clear(own, Role::Cursor);
            part(grid.chunks, own, parts).for_each(|chunk| {
                _ = call.run(
                    count,
                    grid.range(chunk),
                    entry.records.get(chunk),
                    Extra::Copies(&copies(own)),
                )
            });
        };
        match counts::take(call, &arrays[0], ends) {
            Some(()) => profile::guard_reused(),
            None => in_parts(&count),
        }
        with_role(Role::Cursor).try_for_each(|copied| cursors::place(call, copied, job.threads))?;
        let stage = Stage {
            call,
            grid,
            records: &entry.records,
            threads: 1,
        };
        stage.report(stage.run(job.plan.late(), workspace))?;
    }
    profile::phase(Phase::Executor);
    in_parts(&|own| {
        let (mut worker, copies) = (Worker::new(job, totals), copies(own));
        clear(own, Role::Tally);
        with_role(Role::Marker)
            .filter(|_| own > 0)
            .for_each(|copied| markers::blank(call, copied, own));
        part(grid.chunks, own, parts).for_each(|chunk| {
            worker.run(
                grid.range(chunk),
                entry.records.get(chunk),
                Extra::Copies(&copies),
            );
        });
    });

    profile::phase(Phase::Merge);
    with_role(Role::Marker).for_each(|copied| markers::finish(call, copied, job.threads));
    with_role(Role::Cursor).for_each(|copied| cursors::finish(copied, job.threads));
    for copied in with_role(Role::Tally) {
        add_copies(copied, job.threads);
        counts::give(call, copied, ends);
    }
    for (copied, own) in
        with_role(Role::Scratch).flat_map(|copied| (1..parts).map(move |own| (copied, own)))
    {
        // The guard showed that each chunk wrote all of its hull, but a part's chunks need not
        // join.
        let written = part(grid.chunks, own, parts)
            .filter_map(|chunk| entry.records.get(chunk).hull(copied.array.hull));
        let mut last = Span::default();
        for span in written {
            if !last.covers(span) {
                span.fill_from(copied.starts[own] + (span.start - copied.hull.start));
                last = span;
            }
        }
    }
    fold_chunks(call, entry);
    if workspace
        .buffers
        .iter()
        .map(|buffer| buffer.span().len())
        .sum::<u64>()
        > MAX_KEPT_BYTES
    {
        workspace.buffers.clear();
    }
    Some("private")
}

/// The most bytes that are worth copying of one array.
pub(super) fn copy_limit(job: Job) -> u64 {
    job.time
        .map_or(SMALL_BYTES.max(job.work.saturating_mul(16)), |time| {
            4 * time
        })
}

/// The first part works on the array itself, unless that holds cursors. Those have one more copy,
/// for their totals. It has a copy too of counts that are handed on.
fn allocate(job: Job, parts: usize, workspace: &mut Workspace) -> Option<Vec<Copied<'static>>> {
    let (mut arrays, mut used, mut bytes) = (Vec::new(), 0, 0);
    for array in job.plan.arrays() {
        let hull = job.call.whole.hull(array.hull).unwrap_or_default();
        let limit = if array.role == Role::Scratch {
            u64::MAX >> 8
        } else {
            copy_limit(job)
        };
        if hull.len() > limit
            || !hull.start.is_multiple_of(array.width)
            || !hull.len().is_multiple_of(array.width)
        {
            return None;
        }
        let mut starts = if array.role == Role::Cursor {
            Vec::new()
        } else {
            vec![hull.start]
        };
        let spare = usize::from(array.role == Role::Tally && job.call.counts.is_some());
        while starts.len() < spare + parts + usize::from(array.role == Role::Cursor) {
            if workspace.buffers.len() == used {
                workspace.buffers.push(Bytes::default());
            }
            // With room to line the copy up as the array is.
            if workspace.buffers[used].span().len() < hull.len() + 64 {
                workspace.buffers[used] = Bytes::zeroed(hull.len() + 64, 0)?;
            }
            starts.push(workspace.buffers[used].span().start + hull.start % 64);
            (used, bytes) = (used + 1, bytes + hull.len());
        }
        arrays.push(Copied {
            array,
            hull,
            starts,
            spare,
        });
    }
    profile::scratch(bytes as usize);
    Some(arrays)
}

/// Adds all copies but the first to the array.
pub(super) fn add_copies(copied: &Copied, threads: usize) {
    by_width!(copied.array.width, add_up(copied, threads));
}

/// An element that nothing was added to is not touched: the loop may never have gone there.
fn add_up<T: Element>(copied: &Copied, threads: usize) {
    copied.in_shares(threads, |elements| {
        for offset in elements.map(|element| element * T::BYTES) {
            let sum = copied.starts[1..]
                .iter()
                .fold(0u64, |sum, start| sum.wrapping_add(T::read(start + offset)));
            if T::wrap(sum).into() != 0 {
                T::write(
                    copied.hull.start + offset,
                    T::read(copied.hull.start + offset).wrapping_add(sum),
                );
            }
        }
    });
}
