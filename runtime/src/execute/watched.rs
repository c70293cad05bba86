//! Runs chunks at once before it is known that they may, and undoes them if a body finds not.

use super::private::copy_limit;
use super::{Around, Job, Totals, Workspace, chunks, fold_chunks, streamed};
use crate::dispatch::guard::Stage;
use crate::dispatch::reuse::Entry;
use crate::generated::{Bytes, Extra, Span};
use crate::profile::{self, Phase};
use compass_abi::Program;
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

/// Copies of the hulls that chunks write in.
struct Log {
    /// The memory that is still free.
    room: Span,
    /// A chunk, one of its hulls, and where the copy starts.
    copies: Vec<(usize, Span, u64)>,
}

impl Log {
    /// Where to copy a hull to, unless there is no room.
    fn add(&mut self, chunk: usize, hull: Span) -> Option<Span> {
        (hull.len() <= self.room.len()).then_some(())?;
        self.copies.try_reserve(1).ok()?;
        let copy = Span::new(self.room.start, hull.len());
        self.copies.push((chunk, hull, copy.start));
        self.room.start = copy.end;
        Some(copy)
    }
}

fn spans(job: Job, entry: &Entry, report: Program, range: Range<u64>, mut visit: impl FnMut(Span)) {
    job.call
        .trace(report, range, entry.records.get(0), |touches| {
            touches.iter().for_each(|touch| visit(touch.span))
        });
}

/// How much the chunks may copy. Hulls with holes may overlap, and must be found to be readable.
fn bytes_to_keep(job: Job, entry: &Entry, hulls: Program) -> Option<u64> {
    let (mut bytes, has_holes) = (Some(0), job.plan.writes().is_some());
    spans(job, entry, hulls, 0..job.call.count, |hull| {
        let is_fit = !has_holes || hull.len() <= copy_limit(job) && hull.is_readable();
        bytes = bytes.filter(|_| is_fit).map(|bytes| bytes + hull.len());
    });
    bytes.map(|bytes| bytes << u32::from(has_holes))
}

pub(super) fn run(
    job: Job,
    entry: &Entry,
    workspace: &mut Workspace,
    totals: &Totals,
) -> Option<&'static str> {
    let (call, grid, hulls) = (job.call, entry.grid, job.plan.helper()?);
    let stage = Stage::of(job, entry);
    profile::phase(Phase::Guard);
    stage.report(stage.run(job.plan.guard(), workspace))?;
    let bytes = bytes_to_keep(job, entry, hulls)?;
    if workspace.kept.span().len() < bytes {
        workspace.kept = Bytes::zeroed(bytes, 0)?;
    }
    profile::scratch(bytes as usize);
    let log = Mutex::new(Log {
        room: Span::new(workspace.kept.span().start, bytes),
        copies: Vec::new(),
    });

    let failure = OnceLock::new();
    let around: &Around = &|chunk, run| {
        let fail = |check| _ = failure.set((check, grid.range(chunk).start));
        spans(job, entry, hulls, grid.range(chunk), |hull| {
            match log.lock().ok().and_then(|mut log| log.add(chunk, hull)) {
                Some(copy) => copy.fill_from(hull.start),
                None => fail("each chunk writes close together"),
            }
        });
        if let Some(code @ 1..) = failure.get().is_none().then(run) {
            fail(call.of.check(code));
        }
    };
    profile::phase(Phase::Executor);
    match job.plan.drain() {
        Some(_) => streamed::each(job, entry, workspace, totals, around)?,
        None => chunks::each(job, grid, workspace, totals, &|worker, chunk| {
            let record = entry.records.get(chunk);
            around(chunk, &mut || {
                worker.run(grid.range(chunk), record, Extra::None)
            })
        }),
    }
    let Some(&(check, at)) = failure.get() else {
        profile::guard_passed();
        fold_chunks(call, entry);
        return Some("watched");
    };
    // Only this chunk writes these elements, so its copy has them as they were.
    let writes = job.plan.writes().unwrap_or(hulls);
    let log = log.into_inner().unwrap_or_else(PoisonError::into_inner);
    for (chunk, hull, copy) in log.copies {
        spans(job, entry, writes, grid.range(chunk), |span| {
            span.shared(hull)
                .inspect(|own| own.fill_from(copy + (own.start - hull.start)));
        });
    }
    profile::guard_failed(check, Some(at));
    None
}
