//! Shares the updated arrays out among the threads, in place of the iterations.
//!
//! Each thread goes through the chunks in order and makes the updates of its own addresses, so
//! each element's updates keep their order. It skips a chunk whose hull is all in others' parts,
//! and runs one that is all in its own at full speed.

use super::{Job, Totals, Worker, Workspace, fold_chunks, part};
use crate::dispatch::reuse::Entry;
use crate::generated::{Extra, Span};
use crate::profile::{self, Phase};
use crate::team;
use compass_abi::{MAX_ARRAYS, Ownership};

/// What a chunk costs a thread, in eighths, if it owns all or only some of the chunk's addresses.
const WHOLE_COST: usize = 8;
const MASKED_COST: usize = 11;

struct Shares<'a> {
    job: Job<'a>,
    entry: &'a Entry,
    /// For each array, the addresses at which the threads' parts start, and one past the last.
    cuts: Vec<Vec<u64>>,
}

enum Duty {
    Whole,
    Masked { home: bool },
}

impl Shares<'_> {
    fn hull(&self, chunk: usize, array: usize) -> Option<Span> {
        self.entry
            .records
            .get(chunk)
            .hull(self.job.plan.arrays()[array].hull)
    }

    fn part(&self, array: usize, thread: usize) -> Span {
        Span {
            start: self.cuts[array][thread],
            end: self.cuts[array][thread + 1],
        }
    }

    /// What a thread has to do in a chunk. Each chunk has one home, which makes its other stores
    /// and keeps its results.
    fn duty(&self, chunk: usize, thread: usize) -> Option<Duty> {
        let mut hulls = (0..self.cuts.len())
            .filter_map(|array| Some((self.hull(chunk, array)?, self.part(array, thread))));
        let home = match hulls.clone().next() {
            Some((hull, own)) => (own.start..own.end).contains(&middle(hull)),
            None => part(self.entry.grid.chunks, thread, self.cuts[0].len() - 1).contains(&chunk),
        };
        if home && hulls.clone().all(|(hull, own)| own.covers(hull)) {
            return Some(Duty::Whole);
        }
        (home || hulls.any(|(hull, own)| hull.start < own.end && own.start < hull.end))
            .then_some(Duty::Masked { home })
    }
}

fn middle(hull: Span) -> u64 {
    hull.start + hull.len() / 2
}

pub(super) fn run(
    job: Job,
    entry: &Entry,
    workspace: &mut Workspace,
    totals: &Totals,
) -> Option<&'static str> {
    let (call, grid, masked) = (job.call, entry.grid, job.plan.helper()?);
    let threads = job.threads.min(grid.chunks);
    let mut shares = Shares {
        job,
        entry,
        cuts: Vec::new(),
    };
    for (array, own) in job.plan.arrays().iter().enumerate() {
        call.whole
            .hull(own.hull)
            .is_none_or(|hull| (hull.start as i64) >= 0)
            .then_some(())?;
        let mut middles: Vec<_> = (0..grid.chunks)
            .filter_map(|chunk| shares.hull(chunk, array).map(middle))
            .collect();
        middles.sort_unstable();
        let at = |thread: usize| middles.len() * thread / threads;
        let cut = |thread| {
            middles.get(at(thread)).map_or(0, |&above| {
                above.midpoint(middles[at(thread).saturating_sub(1)])
            })
        };
        shares.cuts.push(
            [0].into_iter()
                .chain((1..threads).map(cut))
                .chain([u64::MAX])
                .collect(),
        );
    }
    let cost = |thread: usize| -> usize {
        let duties = (0..grid.chunks).filter_map(|chunk| shares.duty(chunk, thread));
        duties
            .map(|duty| {
                if matches!(duty, Duty::Whole) {
                    WHOLE_COST
                } else {
                    MASKED_COST
                }
            })
            .sum()
    };
    if job.time.is_some()
        && (0..threads).any(|thread| cost(thread) >= (WHOLE_COST - 1) * grid.chunks)
    {
        return None;
    }
    workspace.records.resize(threads, call.of.record_words)?;
    let spare = &workspace.records;

    profile::phase(Phase::Executor);
    team::run(threads, &|first, count| {
        let mut worker = Worker::new(job, totals);
        for thread in (first..threads).step_by(count) {
            let mut parts = [[0; 2]; MAX_ARRAYS];
            (0..shares.cuts.len()).for_each(|array| {
                parts[array] = [
                    shares.part(array, thread).start,
                    shares.part(array, thread).len(),
                ]
            });
            for chunk in 0..grid.chunks {
                let (range, record) = (grid.range(chunk), entry.records.get(chunk));
                let mask = |home: bool, range, record| {
                    _ = call.run(
                        masked,
                        range,
                        record,
                        Extra::Ownership(&Ownership {
                            home: home.into(),
                            parts,
                        }),
                    )
                };
                match shares.duty(chunk, thread) {
                    Some(Duty::Whole) => _ = worker.run(range, record, Extra::None),
                    Some(Duty::Masked { home: true }) => {
                        totals.watch(range, |range| mask(true, range, record))
                    }
                    Some(Duty::Masked { home: false }) => mask(false, range, spare.get(thread)),
                    None => {}
                }
            }
        }
    });
    fold_chunks(call, entry);
    Some("owned")
}
