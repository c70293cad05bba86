//! Runs chunks at once before it is known that they may, and undoes them if a body finds not.

use super::{Job, Totals, Worker, Workspace, fold_chunks, share_out};
use crate::dispatch::guard::Stage;
use crate::dispatch::reuse::Entry;
use crate::generated::{Bytes, Extra, Span};
use crate::profile::{self, Phase};
use std::sync::Mutex;

/// The spans that some iterations write. Each moves along its array without a gap.
fn written(job: Job, entry: &Entry, chunk: Option<usize>, mut visit: impl FnMut(usize, Span)) {
    let (range, mut count) = (
        chunk.map_or(0..job.call.count, |chunk| entry.grid.range(chunk)),
        0..,
    );
    if let Some(report) = job.plan.helper() {
        job.call
            .trace(report, range, entry.records.get(0), |touches| {
                touches
                    .iter()
                    .zip(&mut count)
                    .for_each(|(touch, at)| visit(at, touch.span))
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
    let stage = Stage {
        call,
        grid,
        records: &entry.records,
        threads: 1,
    };
    stage.report(stage.run(job.plan.guard(), workspace))?;
    // For each span of the whole call, how far its copy is from it.
    let (mut spans, mut bytes) = (Vec::new(), 0);
    written(job, entry, None, |_, span| {
        spans.push(u64::wrapping_sub(bytes, span.start));
        bytes += span.len();
    });
    let copy = workspace
        .buffers
        .pop()
        .filter(|copy| copy.span().len() >= bytes)
        .or_else(|| Bytes::zeroed(bytes, 0))?;
    let copy_of = |at: usize, span: Span| {
        let start = span
            .start
            .wrapping_add(spans[at])
            .wrapping_add(copy.span().start);
        Span::new(start, span.len())
    };
    profile::scratch(bytes as usize);

    profile::phase(Phase::Executor);
    let failure = Mutex::new(None);
    share_out(grid.chunks, job.threads, workspace, &|chunks| {
        let mut worker = Worker::new(job, totals);
        for chunk in chunks {
            written(job, entry, Some(chunk), |at, span| {
                copy_of(at, span).fill_from(span.start)
            });
            worker.run_with(grid.range(chunk), |body, range| {
                match call.run(body, range.clone(), entry.records.get(chunk), Extra::None) {
                    0 => {}
                    code => failure
                        .lock()
                        .into_iter()
                        .for_each(|mut failure| *failure = Some((code, range.start))),
                }
            });
        }
    });
    let failure = failure
        .into_inner()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    match failure {
        Some((code, at)) => {
            written(job, entry, None, |at, span| {
                span.fill_from(copy_of(at, span).start)
            });
            profile::guard_failed(call.of.check(code), Some(at));
        }
        None => {
            profile::guard_passed();
            fold_chunks(call, entry);
        }
    }
    workspace.buffers.push(copy);
    failure.is_none().then_some("watched")
}
