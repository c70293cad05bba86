//! Makes a trial of a loop's parts, each in a [`Sandbox`], and replays it for real if it was right.
//!
//! A running total starts each part where it did in the last call. If that guess is wrong, the
//! trial has shown how far each part moves it, and is made once more.

use super::private::copy_limit;
use super::{Grid, Job, Totals, Worker, part};
use crate::dispatch::reuse::Entry;
use crate::generated::{Extra, Plan, Records};
use crate::profile::{self, Phase};
use crate::sandbox::replay::{self, Steering};
use crate::sandbox::{self, Fault, Sandbox};
use crate::settings;
use crate::team::in_parts;
use compass_abi::{Array, Program, Role};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Copies of more than this in all are freed after the call.
const MAX_KEPT_BYTES: u64 = 256 << 20;

/// The position and the slot of each running total.
fn running_totals(plan: Plan) -> impl Iterator<Item = (usize, u64)> {
    let arrays = plan.arrays().iter().enumerate();
    arrays.filter_map(|(at, array)| (array.role == Role::Total).then_some((at, array.hull)))
}

/// A loop's sandboxes, and the trial that they can replay.
#[derive(Default)]
pub struct Trials {
    parts: Vec<Mutex<Sandbox>>,
    last: Option<Trial>,
    /// Whether that trial has served a second call.
    has_paid: bool,
    /// Whether any call has had a trial.
    pub has_begun: bool,
}

struct Trial {
    shape: Shape,
    /// Where each array starts, if it can move.
    bases: Vec<u64>,
    steering: Steering,
}

/// The other values from the function, and where each part ends.
#[derive(PartialEq)]
struct Shape(Vec<u64>, Vec<u64>);

/// One call's parts.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub job: Job<'a>,
    pub grid: Grid,
    pub records: &'a Records,
}

impl<'a> Parts<'a> {
    pub fn of(job: Job<'a>, entry: &'a Entry) -> Parts<'a> {
        Parts {
            job,
            grid: entry.grid,
            records: &entry.records,
        }
    }

    fn count(self) -> usize {
        self.job.threads.min(self.grid.chunks)
    }

    fn chunks(self, own: usize) -> Range<usize> {
        part(self.grid.chunks, own, self.count())
    }

    fn shape(self) -> Shape {
        let ends = (0..self.count()).map(|own| self.grid.range(self.chunks(own).end - 1).end);
        let arrays = self.job.plan.arrays();
        let key = self.job.call.key().iter().zip(1..);
        let key = key.filter(|&(_, slot)| arrays.iter().all(|array| array.base != slot));
        Shape(key.map(|(&word, _)| word).collect(), ends.collect())
    }

    fn bases(self) -> Vec<u64> {
        let (arrays, key) = (self.job.plan.arrays().iter(), self.job.call.key());
        let base = |array: &Array| {
            array
                .base
                .checked_sub(1)
                .map_or(0, |slot| key[slot as usize])
        };
        arrays.map(base).collect()
    }

    /// Runs each part once: on trial, or for real with the given body. Returns the code of the
    /// check that made one give up.
    fn run(self, sandboxes: &[Mutex<Sandbox>], replay: Option<(Program, &Totals)>) -> u64 {
        let (job, failed) = (self.job, AtomicU64::new(0));

        in_parts(self.count(), |own| {
            let mut sandbox = sandboxes[own].lock().ok()?;
            let mut worker = replay.map(|(body, totals)| (body, Worker::new(job, totals)));
            match replay {
                Some(_) => sandbox.refresh(),
                None => sandbox.reset(copy_limit(job)),
            }
            (sandbox.totals.iter_mut()).for_each(|[start, end]| *end = *start);
            for chunk in self.chunks(own).take_while(|_| failed.load(Relaxed) == 0) {
                let record = self.records.get(chunk);
                running_totals(job.plan)
                    .for_each(|(at, slot)| record.set(slot, sandbox.totals[at][1]));
                let (range, extra) = (self.grid.range(chunk), Extra::Sandbox(&mut sandbox));
                match &mut worker {
                    Some((body, worker)) => {
                        _ = worker
                            .run_with(range, |_, range| job.call.run(*body, range, record, extra))
                    }
                    None => match job.call.run(job.plan.body(0), range, record, extra) {
                        0 => {}
                        code => failed.store(code, Relaxed),
                    },
                }
                running_totals(job.plan)
                    .for_each(|(at, slot)| sandbox.totals[at][1] = record.get(slot));
            }
            Some(())
        });
        failed.into_inner()
    }
}

/// Makes each part's guesses what the parts before it add up to. Returns whether they already were.
fn correct_guesses(plan: Plan, parts: &mut [&mut Sandbox]) -> bool {
    let mut were_right = true;
    for (at, _) in running_totals(plan) {
        parts.iter_mut().fold(0, |sum: u64, own| {
            let [start, end] = own.totals[at];
            were_right &= start == sum;
            own.totals[at][0] = sum;
            sum.wrapping_add(end.wrapping_sub(start))
        });
    }
    were_right
}

fn shared<'a>(parts: &'a [&mut Sandbox]) -> Vec<&'a Sandbox> {
    parts.iter().map(|own| &**own).collect()
}

impl Trials {
    fn opened(&mut self, parts: Parts) -> Vec<&mut Sandbox> {
        let own = self.parts[..parts.count()].iter_mut();
        own.map(|own| own.get_mut().unwrap_or_else(PoisonError::into_inner))
            .collect()
    }

    /// `None` unless the parts do what the original loop would. Nothing of the program's changes.
    fn try_out(&mut self, parts: Parts) -> Option<()> {
        let Job { call, plan, .. } = parts.job;
        self.last = None;
        while self.parts.len() < parts.count() {
            self.parts.try_reserve(1).ok()?;
            self.parts.push(Mutex::new(Sandbox::new(plan.arrays())));
        }
        let mut failure = "a running total is where its guess put it";
        for _ in 0..2 {
            let code = parts.run(&self.parts, None);
            let mut sandboxes = self.opened(parts);
            if code != 0 {
                failure = call.of.check(code);
                break;
            }
            if correct_guesses(plan, &mut sandboxes) {
                failure = match sandbox::find_fault(&shared(&sandboxes)) {
                    Some(Fault::Overlap) => "the arrays that threads copy overlap no others",
                    Some(Fault::StaleRead) => "no thread reads what an earlier one changes",
                    None => return Some(()),
                };
                break;
            }
        }
        profile::guard_failed(failure, None);
        self.parts.clear();
        None
    }

    /// Whether a trial succeeds. It is not kept.
    pub fn rehearse(&mut self, parts: Parts) -> bool {
        self.try_out(parts).is_some()
    }

    /// Whether the last trial was of a call with the same values from the function.
    pub fn may_replay(&self, parts: Parts) -> bool {
        (self.last.as_ref()).is_some_and(|last| last.shape == parts.shape())
    }

    /// Whether a trial now would be the first, or would follow one that was of use.
    pub(super) fn is_promising(&self) -> bool {
        self.last.is_none() || self.has_paid
    }

    /// The last trial, moved to this call's workspaces, if it holds for the call.
    fn recall(&mut self, parts: Parts) -> Option<Trial> {
        let mut last = self
            .last
            .take()
            .filter(|last| last.shape == parts.shape())?;
        let (mut sandboxes, bases) = (self.opened(parts), parts.bases());
        for (number, (new, old)) in bases.iter().zip(&last.bases).enumerate() {
            if new != old {
                last.steering
                    .shift(&mut sandboxes, number, new.wrapping_sub(*old));
            }
        }
        (last.steering.is_current(sandboxes[0])).then_some(Trial { bases, ..last })
    }

    pub(super) fn run(&mut self, parts: Parts, totals: &Totals) -> Option<&'static str> {
        let replay = parts.job.plan.helper()?;
        self.last = self.recall(parts);
        self.has_paid = self.last.is_some();
        if self.has_paid {
            profile::guard_reused();
        } else {
            self.has_begun = true;
            profile::phase(Phase::Inspector);
            self.try_out(parts)?;
            profile::guard_passed();
            let mut sandboxes = self.opened(parts);
            let steering = settings::get()
                .reuse
                .then(|| Steering::of(&shared(&sandboxes)));
            replay::prepare(&mut sandboxes);
            self.last = steering.flatten().map(|steering| Trial {
                shape: parts.shape(),
                bases: parts.bases(),
                steering,
            });
        }
        profile::phase(Phase::Executor);
        parts.run(&self.parts, Some((replay, totals)));
        profile::phase(Phase::Merge);
        let mut sandboxes = self.opened(parts);
        sandbox::commit(&shared(&sandboxes));
        let bytes: u64 = sandboxes.iter().map(|own| own.bytes()).sum();
        profile::scratch(bytes as usize);
        if bytes > MAX_KEPT_BYTES {
            sandboxes.iter_mut().for_each(|own| own.release());
            self.last = None;
        }
        Some("sandboxed")
    }
}
