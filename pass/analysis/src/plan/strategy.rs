//! Turns the dependences of a nest into ways of running it.

use super::conflicts::{Conflict, Dependences};
use super::guard::{self, Class, Overlaps, Use};
use super::inspect::{Inspection, Inspector, Measure};
use super::names::Names;
use super::updates::{self, Marker};
use super::*;
use crate::carried::Carry;
use crate::nest::Access;
use crate::obstacle::Obstacle;
use crate::prove::Offer;
use crate::span::Reach;
use compass_abi::{MAX_ARRAYS, Order, WRITE_TAG};

/// The parts of a plan that borrow nothing.
#[derive(Default)]
pub struct Draft {
    pub slots: Slots,
    pub checks: Vec<Check>,
    pub guards: Vec<Vec<Inspection>>,
    pub strategies: Vec<Strategy>,
    pub classes: BTreeMap<Value, u16>,
    pub apart: BTreeSet<(u16, u16)>,
    pub tallies: BTreeSet<Value>,
    /// Checks alone are expected to make the iterations independent.
    pub hopeful: bool,
    /// Every load that a guard or an inspector makes.
    pub inspected: BTreeSet<Value>,
}

pub struct Planner<'a> {
    pub(super) inspector: Inspector<'a>,
    pub(super) names: Names<'a>,
    pub(super) found: &'a Dependences,
    pub(super) overlaps: Overlaps<'a>,
    pub(super) slots: Slots,
    pub(super) checks: Vec<Check>,
}

impl<'a> Planner<'a> {
    pub fn new(inspector: Inspector<'a>, names: Names<'a>, found: &'a Dependences) -> Self {
        let (mut slots, mut checks) = (Slots::default(), Vec::new());
        let overlaps = Overlaps::new(inspector, names, &found.overlaps, &mut slots, &mut checks);
        Planner {
            inspector,
            names,
            found,
            overlaps,
            slots,
            checks,
        }
    }

    /// Plans to run the iterations at once if `reorder`, and on one thread if `in_order`.
    pub fn draft(mut self, reorder: bool, in_order: bool) -> Result<Draft, Obstacle> {
        let Inspector { g, nest, .. } = self.inspector;
        let mut strategies = if reorder {
            self.reordered()?
        } else {
            Vec::new()
        };
        let late = strategies
            .iter()
            .flat_map(|strategy| &strategy.late)
            .flat_map(|pass| &pass.measures);
        let late: Vec<Class> = late.filter_map(|measure| self.class_of(measure)).collect();
        if in_order
            && late.is_empty()
            && !strategies
                .iter()
                .any(|strategy| strategy.kind == Kind::Independent && strategy.guard.is_empty())
        {
            strategies.push(Strategy::new(Kind::InOrder, Vec::new()));
        }
        let side_exit = (!nest.side_exits.is_empty()).then(|| {
            self.check(
                Test::All(Vec::new()),
                "no iteration leaves the loop early".into(),
            )
        });
        let guards = match self.guards(&strategies, &late, side_exit) {
            Err(why) if !late.is_empty() => {
                self.overlaps.probe(self.names, &mut self.checks);
                self.guards(&strategies, &late, side_exit).or(Err(why))?
            }
            guards => guards?,
        };
        let own = || strategies.iter().flat_map(|strategy| &strategy.guard);
        let helpers = strategies
            .iter()
            .filter_map(|strategy| match &strategy.helper {
                Helper::Count(slice) | Helper::Trace(Trace { slice, .. }) => Some(slice),
                _ => None,
            });
        let slices = guards
            .iter()
            .flatten()
            .chain(own())
            .map(|pass| &pass.slice)
            .chain(helpers);
        let mut inspected: BTreeSet<_> = slices.flat_map(|slice| slice.reads(g, nest)).collect();
        inspected.extend(
            guards
                .iter()
                .flatten()
                .chain(own())
                .flat_map(|pass| &pass.measures)
                .flat_map(Measure::scanned),
        );
        let simple = self.found.conflicts.is_empty() && reorder && !in_order;
        // Tiles need their arrays to be apart.
        let relaxed = if simple && Jam::all(g, nest).is_empty() {
            self.overlaps.allow_lockstep(&mut self.checks, &inspected)
        } else {
            Vec::new()
        };
        let is_free = |first: &&Strategy| matches!(first.kind, Kind::Independent | Kind::Streamed);
        let first = strategies
            .first()
            .filter(is_free)
            .filter(|_| !in_order && late.is_empty());
        let watched = first.and_then(|first| {
            super::watch::strategy(self.inspector, &self.overlaps, &guards[0], &first.guard)
        });
        strategies.extend(watched);
        if reorder
            && strategies
                .iter()
                .all(|strategy| strategy.kind != Kind::Private)
        {
            let before = strategies
                .iter()
                .take_while(|strategy| strategy.kind == Kind::Independent)
                .count();
            strategies.splice(before..before, self.sandboxed());
        }
        let (classes, apart) = self.classes(&relaxed);
        let tallies = self
            .found
            .conflicts
            .iter()
            .filter_map(|conflict| conflict.tally.as_ref());
        let tallies = tallies
            .flat_map(|tally| tally.updates.iter().map(|&[_, sum, _]| sum))
            .collect();
        let hopeful = self
            .found
            .conflicts
            .iter()
            .all(|conflict| self.is_hopeful(conflict));
        Ok(Draft {
            slots: self.slots,
            checks: self.checks,
            guards,
            strategies,
            classes,
            apart,
            tallies,
            hopeful,
            inspected,
        })
    }

    /// The common guards, if all that runs before the strategies' late checks is then safe.
    fn guards(
        &self,
        strategies: &[Strategy],
        late: &[Class],
        side_exit: Option<usize>,
    ) -> Result<Vec<Vec<Inspection>>, Obstacle> {
        let guards = self.overlaps.guards(late, side_exit)?;
        let mut with_late = strategies
            .iter()
            .filter(|strategy| !strategy.late.is_empty());
        with_late.try_for_each(|strategy| self.is_safe_before_late(strategy))?;
        Ok(guards)
    }

    /// Plans to run the iterations at once with no guard at all.
    pub fn draft_unguarded(mut self) -> Option<Draft> {
        Some(Draft {
            strategies: vec![self.sandboxed()?],
            slots: self.slots,
            checks: self.checks,
            guards: vec![Vec::new()],
            ..Draft::default()
        })
    }

    pub(super) fn check(&mut self, test: Test, text: String) -> usize {
        self.checks.push(Check { test, text });
        self.checks.len() - 1
    }

    pub(super) fn class_of(&self, measure: &Measure) -> Option<Class> {
        let Measure::Indexed { slot, .. } = measure else {
            return None;
        };
        self.overlaps
            .footprints
            .iter()
            .find(|(_, footprint)| footprint.slot == *slot)
            .map(|(&class, _)| class)
    }

    fn reordered(&mut self) -> Result<Vec<Strategy>, Obstacle> {
        let Inspector { g, nest, carried } = self.inspector;
        let conflicts = &self.found.conflicts;
        if let Some((&phi, _)) = carried
            .kinds
            .iter()
            .find(|(_, kind)| **kind == Carry::Guessed)
        {
            return Err(Obstacle::Recurrence(phi));
        }
        let streams = carried.any(|kind| matches!(kind, Carry::Streamed(_)));
        let on_grid = streams || carried.prepared().next().is_some();
        let needs_copy = |conflict: &Conflict| {
            conflict.stationary
                || conflict
                    .tally
                    .as_ref()
                    .is_some_and(|tally| tally.cursor_step.is_some())
        };
        let mut tries = Vec::new();
        if !conflicts.iter().any(needs_copy) {
            let kind = if streams {
                Kind::Streamed
            } else {
                Kind::Independent
            };
            tries.push(
                self.apart(conflicts.iter())
                    .map(|guard| Strategy::new(kind, guard)),
            );
        }
        if !streams
            && conflicts.iter().any(|conflict| {
                conflict.stationary
                    || conflict.tally.is_some()
                    || Marker::find(g, nest, conflict).is_some()
            })
        {
            tries.push(self.private());
        }
        let irregular = |conflict: &Conflict| {
            conflict
                .accesses(nest)
                .any(|access| self.is_irregular(access))
        };
        // Row pointers that step back are too rare to be worth more code.
        let are_rows = conflicts.iter().all(|conflict| {
            conflict.offers.as_ref().is_some_and(|offers| {
                offers
                    .iter()
                    .all(|offer| !matches!(offer, Offer::Injective(_)))
            })
        });
        // Stamps tie each iteration to its neighbours.
        let arrays = || {
            tries
                .iter()
                .flatten()
                .flat_map(|strategy: &Strategy| &strategy.arrays)
        };
        let stamps = arrays().any(|array| array.role == Role::Marker);
        if !on_grid
            && !stamps
            && !are_rows
            && !conflicts.iter().any(needs_copy)
            && conflicts.iter().any(irregular)
            && conflicts.len() <= MAX_ARRAYS
        {
            let owned = updates::are_self_contained(g, nest).then(|| self.owned());
            let is_owned = matches!(owned, Some(Ok(_)));
            tries.extend(owned);
            // Owners need no trace, and a few instructions an iteration cannot repay one.
            if !is_owned && nest.cost(g, nest.top, &|_| true) >= 12 {
                tries.push(self.wavefront());
            }
        }
        let obstacle = tries.iter().find_map(|tried| tried.as_ref().err().cloned());
        let strategies: Vec<_> = tries.into_iter().flatten().collect();
        if strategies.is_empty() {
            let (write, other) = conflicts[0].example(nest);
            return Err(obstacle.unwrap_or(Obstacle::Dependence(write, other)));
        }
        Ok(strategies)
    }

    /// The slots of the hull of an array's writes, measured now unless the common guard does so.
    pub(super) fn write_hull(
        &mut self,
        conflict: &Conflict,
        measures: &mut Vec<Measure>,
    ) -> Result<Slot, Obstacle> {
        if let Some(footprint) = self.overlaps.footprints.get(&(conflict.array, Use::Write)) {
            return Ok(footprint.slot);
        }
        let writes = conflict
            .accesses(self.inspector.nest)
            .filter(|access| access.writes);
        let slot = self.slots.take(2);
        measures.push(Measure::Hull {
            spans: self.inspector.spans(writes, Reach::HULL)?,
            slot,
        });
        Ok(slot)
    }

    pub(super) fn pass(
        &self,
        measures: Vec<Measure>,
        checks: Vec<usize>,
    ) -> Result<Vec<Inspection>, Obstacle> {
        if measures.is_empty() && checks.is_empty() {
            Ok(Vec::new())
        } else {
            Ok(vec![self.inspector.inspection(measures, checks)?])
        }
    }

    /// A strategy for arrays whose accesses keep their order, with the hulls of their writes.
    fn ordering(&mut self, kind: Kind) -> Result<Strategy, Obstacle> {
        let (mut arrays, mut measures) = (Vec::new(), Vec::new());
        for conflict in &self.found.conflicts {
            let hull = self.write_hull(conflict, &mut measures)?;
            arrays.push(Array {
                hull,
                ..Array::new(conflict.array, Role::Ordered, 1)
            });
        }
        Ok(Strategy {
            arrays,
            ..Strategy::new(kind, self.pass(measures, Vec::new())?)
        })
    }

    fn owned(&mut self) -> Result<Strategy, Obstacle> {
        let mut strategy = self.ordering(Kind::Owned)?;
        // Owners need each chunk's own hull.
        strategy
            .guard
            .iter_mut()
            .for_each(|pass| pass.order = Order::Any);
        Ok(Strategy {
            helper: Helper::Masked,
            ..strategy
        })
    }

    fn wavefront(&mut self) -> Result<Strategy, Obstacle> {
        let nest = self.inspector.nest;
        let groups = self
            .found
            .conflicts
            .iter()
            .zip(0..)
            .flat_map(|(conflict, number)| {
                [false, true].map(|writes| {
                    let accesses = conflict
                        .accesses(nest)
                        .filter(move |access| access.writes == writes);
                    // A read of what the same iteration writes adds no dependence.
                    let accesses = accesses.filter(|read| {
                        writes
                            || !conflict
                                .accesses(nest)
                                .any(|write| self.covers(write, read))
                    });
                    (
                        accesses.collect(),
                        2 * number + if writes { WRITE_TAG } else { 0 },
                    )
                })
            });
        let trace = self.inspector.trace(groups, Reach::DENSE)?;
        Ok(Strategy {
            helper: Helper::Trace(trace),
            ..self.ordering(Kind::Wavefront)?
        })
    }

    fn covers(&self, write: &Access, read: &Access) -> bool {
        let g = self.inspector.g;
        write.writes
            && (&write.form, write.size, g[write.inst].block)
                == (&read.form, read.size, g[read.inst].block)
    }

    /// Numbers the classes of accesses, and finds those that never meet in a guarded body.
    fn classes(&self, relaxed: &[usize]) -> (BTreeMap<Value, u16>, BTreeSet<(u16, u16)>) {
        let Inspector { g, nest, .. } = self.inspector;
        let simple = || {
            nest.accesses
                .iter()
                .filter(|access| matches!(g[access.inst].op, Op::Load { .. } | Op::Store { .. }))
        };
        let all: indexmap::IndexSet<Class> = simple()
            .map(|access| guard::class(self.inspector, access))
            .collect();
        let number = |access: &Access| {
            all.get_index_of(&guard::class(self.inspector, access))
                .expect("listed") as u16
        };
        let listed = self
            .found
            .overlaps
            .iter()
            .flat_map(|&(w, a)| [(w, a), (a, w)]);
        let listed: BTreeSet<_> = listed
            .map(|(w, a)| (nest.accesses[w].inst, nest.accesses[a].inst))
            .collect();
        let (mut apart, mut meet) = (BTreeSet::new(), BTreeSet::new());
        for write in simple().filter(|access| access.writes) {
            for other in simple() {
                let pair = (number(write), number(other));
                let check = self
                    .overlaps
                    .clause(all[pair.0 as usize], all[pair.1 as usize]);
                let checked = check.is_some_and(|check| !relaxed.contains(&check))
                    && listed.contains(&(write.inst, other.inst));
                let never = checked || !write.may_hit(other, g, self.names.host, nest.top);
                if never { &mut apart } else { &mut meet }.insert(pair);
            }
        }
        (
            simple()
                .map(|access| (access.inst, number(access)))
                .collect(),
            &apart - &meet,
        )
    }
}
