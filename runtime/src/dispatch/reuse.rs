//! Keeps the results of guards and inspectors for later calls.
//!
//! They depend only on the key (the values that those programs take from the function) and on the
//! memory that they read. A result is reused if the key is the same and that memory is known not
//! to have changed: the compiler proved it, the user froze it, or it equals a kept copy. An
//! unchanged pointer or a hash would prove nothing.

use crate::execute::{Grid, Job, Refusal};
use crate::generated::{Call, Records};
use crate::profile::{self, Phase};
use crate::schedule::{self, Inputs, Pattern, Schedule, Stencils};
use crate::sys::os::MICROSECOND;
use crate::{promise, settings};
use std::sync::Arc;

/// The most keys of one loop that are remembered: enough for the levels of a multigrid solver.
const MAX_ENTRIES: usize = 8;
/// An inspector costs a few calls, so it waits until a pattern has been seen this often.
const CALLS_BEFORE_INSPECTING: u32 = 4;
/// A shorter call has its indices in the cache anyway.
const LEAST_FOR_STENCILS: u64 = 100 * MICROSECOND;

#[derive(Default)]
pub struct Cache {
    entries: Vec<Entry>,
    /// Counts calls and windows.
    clock: u64,
}

#[derive(Default)]
pub struct Entry {
    key: Vec<u64>,
    pub grid: Grid,
    /// One for each chunk, and last a copy of the whole record as the guards left it.
    pub records: Records,
    /// Whether the common guard passed, if it ran.
    pub common: Option<bool>,
    /// By strategy, a bit each.
    checked: u32,
    passed: u32,
    /// `Some(None)` if the inspector found no good schedule.
    pub schedule: Option<Option<Schedule>>,
    /// `Some(None)` if too few rows share a stencil.
    stencils: Option<Option<Arc<Stencils>>>,

    window: u64,
    frozen: Option<u64>,
    /// The thaws that there had been when the inputs were last found not to be frozen.
    not_frozen: Option<u64>,
    /// A copy of the inputs, which are as it has them.
    pub pattern: Option<Arc<Pattern>>,
    /// Earlier calls with this key, and those of them whose inputs were surely the same.
    calls: u32,
    repeats: u32,
    /// The inputs were compared with a copy in this call, and differed.
    changed: bool,
    used: u64,
}

impl Cache {
    /// The entry for a call, with all that no longer holds forgotten. `None` if memory is short. If
    /// `chunks` differs from what the entry has, it is used only if the entry knows nothing or
    /// `exact` is set.
    pub fn entry(
        &mut self,
        call: Call,
        window: Option<&mut u64>,
        chunks: usize,
        exact: bool,
    ) -> Option<&mut Entry> {
        self.clock += 1;
        let found = self
            .entries
            .iter()
            .position(|entry| entry.grid.count == call.count && entry.key == call.key());
        // A call with one key may write what the guards read for another.
        let is_in_turn = found.is_some_and(|at| self.entries[at].used + 1 == self.clock);
        let window = window.map_or(0, |token| {
            if *token == 0 || call.of.may_write_inputs != 0 && !is_in_turn {
                *token = self.clock;
            }
            *token
        });
        let at = match found {
            Some(at) => at,
            None if self.entries.len() < MAX_ENTRIES => {
                self.entries.try_reserve(1).ok()?;
                self.entries.push(Entry::default());
                self.entries.len() - 1
            }
            None => (0..MAX_ENTRIES).min_by_key(|&at| self.entries[at].used)?,
        };
        let entry = &mut self.entries[at];
        if found.is_none() {
            let (mut key, records) = (
                std::mem::take(&mut entry.key),
                std::mem::take(&mut entry.records),
            );
            key.clear();
            key.extend(call.key());
            *entry = Entry {
                key,
                records,
                ..Entry::default()
            };
        } else {
            entry.revisit(window);
        }
        (entry.window, entry.used) = (window, self.clock);
        if entry.common.is_none() || exact && entry.grid.chunks != chunks {
            (entry.common, entry.checked, entry.grid) = (None, 0, Grid::default());
            entry.records.resize(chunks + 1, call.of.record_words)?;
            entry.grid = Grid {
                count: call.count,
                chunks,
                grain: call.of.grain,
            };
        }
        Some(entry)
    }
}

impl Entry {
    fn revisit(&mut self, window: u64) {
        let proved = window != 0 && window == self.window
            || self.frozen.is_some() && self.frozen == promise::epoch();
        let same = settings::get().reuse
            && (proved
                || self
                    .pattern
                    .as_ref()
                    .is_some_and(|pattern| pattern.is_current()));
        (self.calls, self.changed) = (
            self.calls.saturating_add(1),
            !same && self.pattern.is_some(),
        );
        self.repeats = if same {
            self.repeats.saturating_add(1)
        } else {
            0
        };
        if !same {
            (
                self.common,
                self.checked,
                self.schedule,
                self.pattern,
                self.frozen,
            ) = (None, 0, None, None, None);
            self.stencils = None;
        }
    }

    /// Whether a strategy's guards passed, if that is known.
    pub fn verdict(&self, strategy: usize) -> Option<bool> {
        match self.common? {
            true => (self.checked >> strategy & 1 != 0).then_some(self.passed >> strategy & 1 != 0),
            false => Some(false),
        }
    }

    pub fn restore(&self, call: Call) {
        call.whole.copy_from(self.records.get(self.grid.chunks));
    }

    pub fn remember(
        &mut self,
        call: Call,
        common: bool,
        strategy: usize,
        passed: bool,
        dear: bool,
    ) {
        self.common = Some(common);
        self.checked |= 1 << strategy;
        self.passed = self.passed & !(1 << strategy) | u32::from(passed) << strategy;
        self.records.get(self.grid.chunks).copy_from(call.whole);
        if common && dear {
            self.look_for_freeze(call);
        }
    }

    /// Only after the common guard has passed may the inputs be traced.
    pub fn look_for_freeze(&mut self, call: Call) {
        let epoch = promise::epoch();
        // An array may be frozen late, so look again whenever the number of calls has doubled.
        if epoch.is_some()
            && self.frozen.is_none()
            && (self.not_frozen != epoch || self.calls.is_power_of_two())
        {
            let frozen = Inputs::of(call, &self.records)
                .is_some_and(|inputs| inputs.spans().all(promise::is_frozen));
            (self.frozen, self.not_frozen) = (epoch.filter(|_| frozen), epoch.filter(|_| !frozen));
        }
    }

    /// Makes the table of stencils once it is likely to pay. Returns whether it did so now.
    pub fn make_stencils(&mut self, job: Job) -> bool {
        let is_large = job.time.is_none_or(|time| time >= LEAST_FOR_STENCILS);
        if job.call.of.rows.is_none() || self.stencils.is_some() || !is_large {
            return false;
        }
        self.look_for_freeze(job.call);
        let is_due = self.has_repeated()
            && (job.time.is_none()
                || Stencils::would_have_paid(job.call, &self.records, self.repeats));
        if is_due {
            profile::phase(Phase::Inspector);
            self.stencils = Some(Stencils::of(job.call, &self.records).map(Arc::new));
            self.stencils().inspect(|_| job.chooser.start_afresh());
        }
        is_due
    }

    pub fn stencils(&self) -> Option<&Arc<Stencils>> {
        self.stencils.as_ref()?.as_ref()
    }

    pub fn has_repeated(&self) -> bool {
        self.repeats > 0
    }

    pub fn can_be_reused(&self) -> bool {
        settings::get().reuse
            && (self.window != 0 || self.frozen.is_some() || self.pattern.is_some())
    }

    /// Whether the pattern has come often enough to go on to its guards and its schedule.
    pub fn expect_repeats(&self, job: Job) -> Result<(), Refusal> {
        match job.time {
            None => Ok(()),
            Some(_) if job.plan.inspects_cheaply() => Ok(()),
            // A loop that leaves the pattern alone seldom ends after two rounds.
            Some(_) if self.window != 0 && self.has_repeated() => Ok(()),
            Some(_) if self.changed || self.window == 0 && job.call.of.inputs.is_none() => {
                Err(Refusal::Unfit)
            }
            Some(_)
                if self.calls + 1 < CALLS_BEFORE_INSPECTING
                    && schedule::count_call(job) + 1 < CALLS_BEFORE_INSPECTING =>
            {
                Err(Refusal::Early)
            }
            Some(_) => Ok(()),
        }
    }

    /// Whether to inspect now. Where only a copy can show that the pattern repeats, takes one
    /// first.
    pub fn is_worth_inspecting(&mut self, job: Job) -> Result<(), Refusal> {
        self.look_for_freeze(job.call);
        let is_cheap = job.time.is_some() && job.plan.inspects_cheaply();
        let mut seen = is_cheap || self.repeats > 0 || job.time.is_none() || !settings::get().reuse;
        if settings::get().reuse && self.pattern.is_none() {
            match Pattern::find(job).map(|known| known.is_current().then_some(known)) {
                Some(Some(known)) => (self.pattern, seen) = (Some(known), true),
                Some(None) if !seen => return Err(Refusal::Unfit),
                // A window may well last, and a pattern that has changed may change again.
                _ if is_cheap && (self.calls == 0 && self.window != 0 || self.changed) => {}
                // A freeze shows that a key's pattern repeats, but only to calls with that key.
                _ if self.repeats > 0 || self.frozen.is_some() && self.calls > 0 => {}
                _ => {
                    profile::phase(Phase::Inspector);
                    self.pattern = Pattern::take(job, &self.records);
                    if self.pattern.is_none() && !seen {
                        return Err(Refusal::Unfit);
                    }
                }
            }
        }
        if seen { Ok(()) } else { Err(Refusal::Early) }
    }
}
