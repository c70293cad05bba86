//! Turns the dependences of a nest into ways of running it.

use super::conflicts::{Conflict, Dependences};
use super::guard::{self, Class, Overlaps, Use};
use super::inspect::{Cells, Inspection, Inspector, Measure};
use super::names::Names;
use super::updates::{self, Indexed, Marker};
use super::*;
use crate::carried::Carry;
use crate::nest::Access;
use crate::obstacle::Obstacle;
use crate::prove::Offer;
use crate::slice::Need;
use crate::span::{Place, Reach};
use compass_abi::{MAX_ARRAYS, Order, WRITE_TAG};

/// The parts of a plan that borrow nothing.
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
    inspector: Inspector<'a>,
    names: Names<'a>,
    found: &'a Dependences,
    overlaps: Overlaps<'a>,
    slots: Slots,
    checks: Vec<Check>,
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
            strategies.push(plain(Kind::InOrder, Vec::new()));
        }
        let side_exit = (!nest.side_exits.is_empty()).then(|| {
            self.check(
                Test::All(Vec::new()),
                "no iteration leaves the loop early".into(),
            )
        });
        let guards = self.overlaps.guards(&late, side_exit)?;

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
        for strategy in strategies
            .iter()
            .filter(|strategy| !strategy.late.is_empty())
        {
            self.is_safe_before_late(strategy)?;
        }

        let simple = self.found.conflicts.is_empty() && reorder && !in_order;
        let relaxed = if simple {
            self.overlaps.allow_lockstep(&mut self.checks, &inspected)
        } else {
            Vec::new()
        };
        if simple && strategies[0].kind == Kind::Independent {
            strategies.extend(super::watch::strategy(
                self.inspector,
                &self.overlaps,
                &guards[0],
            ));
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

    fn check(&mut self, test: Test, text: String) -> usize {
        self.checks.push(Check { test, text });
        self.checks.len() - 1
    }

    fn class_of(&self, measure: &Measure) -> Option<Class> {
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
            tries.push(self.apart(conflicts.iter()).map(|guard| plain(kind, guard)));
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
        if !on_grid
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

    /// Whether the address depends on more than loop counters.
    fn is_irregular(&self, access: &Access) -> bool {
        let Inspector { g, nest, .. } = self.inspector;
        access
            .form
            .values()
            .any(|value| g.defines(nest.top, value) && g[value].op != Op::Counter)
    }

    /// Whether a conflict is likely to be none: each iteration has stretches of its own.
    fn is_hopeful(&self, conflict: &Conflict) -> bool {
        let Inspector { g, nest, .. } = self.inspector;
        let written = |access: &Access| {
            conflict
                .accesses(nest)
                .any(|write| write.writes && write.form == access.form)
        };
        let stretch = |access: &Access| {
            let spans = Span::of(g, nest, [access].into_iter(), Reach::ITERATION);
            let whole = spans.iter().all(|span| {
                span.gather.is_none()
                    && span
                        .block(g)
                        .is_none_or(|block| g[block].owner == Some(nest.top))
            });
            whole
                && (written(access)
                    || !self.is_irregular(access)
                    || !matches!(spans[0].place, Place::Before(_)))
        };
        match &conflict.tally {
            Some(_) => false,
            None => {
                conflict.stationary
                    || conflict.offers.is_some()
                    || conflict.accesses(nest).all(stretch)
            }
        }
    }

    /// A guard that the conflicts are none.
    fn apart(
        &mut self,
        conflicts: impl Iterator<Item = &'a Conflict>,
    ) -> Result<Vec<Inspection>, Obstacle> {
        let (mut measures, mut checks) = (Vec::new(), Vec::new());
        for conflict in conflicts {
            self.part(conflict, &mut measures, &mut checks)?;
        }
        self.pass(measures, checks)
    }

    fn part(
        &mut self,
        conflict: &'a Conflict,
        measures: &mut Vec<Measure>,
        checks: &mut Vec<usize>,
    ) -> Result<(), Obstacle> {
        let Inspector { nest, .. } = self.inspector;
        let (write, _) = conflict.example(nest);
        let text = format!(
            "no two iterations share an element of {}",
            self.names.array(write)
        );
        if let Some(test) = guard::lockstep(self.inspector, conflict.accesses(nest)) {
            checks.push(self.check(test, text));
        } else if let Some(offers) = &conflict.offers {
            checks.extend(offers.iter().map(|offer| self.offered(offer, measures)));
        } else {
            let written = |access: &&Access| {
                conflict
                    .accesses(nest)
                    .any(|write| write.writes && write.form == access.form)
            };
            let (own, others): (Vec<_>, Vec<_>) = conflict.accesses(nest).partition(written);
            let (hull, mut test) = self.ordered(own.iter().copied(), measures)?;
            if !others.is_empty() {
                let slot = self.slots.take(2);
                measures.push(Measure::Hull {
                    spans: self.inspector.spans(others.into_iter(), Reach::HULL)?,
                    slot,
                });
                let beside = Test::All(vec![test, Test::Disjoint(hull, slot)]);
                test = Test::Any(vec![
                    beside,
                    self.ordered(conflict.accesses(nest), measures)?.1,
                ]);
            }
            checks.push(self.check(test, text));
        }
        Ok(())
    }

    fn ordered(
        &mut self,
        accesses: impl Iterator<Item = &'a Access>,
        measures: &mut Vec<Measure>,
    ) -> Result<(Slot, Test), Obstacle> {
        let slot = self.slots.take(4);
        measures.push(Measure::Ordered {
            spans: self.inspector.spans(accesses, Reach::ITERATION)?,
            slot,
        });
        Ok((
            slot,
            Test::Any(vec![Test::Flag(slot + 2), Test::Flag(slot + 3)]),
        ))
    }

    fn offered(&mut self, offer: &Offer, measures: &mut Vec<Measure>) -> usize {
        let scan = match offer {
            Offer::AtLeast(value, least) => {
                return self.check(
                    Test::AtLeast(*value, *least),
                    format!("{} is at least {least}", self.names.value(*value)),
                );
            }
            Offer::Monotone(scan) | Offer::Injective(scan) => scan.clone(),
        };
        let (slot, name) = (self.slots.take(2), self.names.array(scan.loads[0].0));
        let strict = matches!(offer, Offer::Injective(_));
        measures.push(Measure::Sorted {
            scan: scan.clone(),
            strict,
            slot,
        });
        if strict {
            let test = Test::Any(vec![
                Test::Flag(slot),
                Test::Flag(slot + 1),
                Test::Distinct(scan),
            ]);
            self.check(test, format!("{name} is injective"))
        } else {
            self.check(
                Test::Flag(slot + Slot::from(scan.descends())),
                format!("{name} is monotone"),
            )
        }
    }

    /// The slots of the hull of an array's writes, measured now unless the common guard does so.
    fn write_hull(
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

    /// The slots of a hull of all accesses to an array. Where the function made the array, that
    /// needs no look at the subscripts.
    fn bounds(
        &mut self,
        conflict: &Conflict,
        measures: &mut Vec<Measure>,
    ) -> Result<Slot, Obstacle> {
        let Inspector { g, nest, .. } = self.inspector;
        let writes_all = conflict.tally.is_some();
        // Cursors are counted before the last checks, so a key may still be one that the loop would not use.
        let is_early = conflict
            .tally
            .as_ref()
            .is_some_and(|tally| tally.cursor_step.is_some())
            && !self.overlaps.clauses.is_empty();
        let spans = match Span::of_allocation(g, self.names.host, nest, conflict.array)
            .filter(|_| !is_early)
        {
            _ if writes_all
                && self
                    .overlaps
                    .footprints
                    .contains_key(&(conflict.array, Use::Write)) =>
            {
                return self.write_hull(conflict, measures);
            }
            Some(span) => vec![span],
            None => self.inspector.spans(conflict.accesses(nest), Reach::HULL)?,
        };
        let slot = self.slots.take(2);
        measures.push(Measure::Hull { spans, slot });
        Ok(slot)
    }

    fn pass(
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

    fn private(&mut self) -> Result<Strategy, Obstacle> {
        let Inspector { g, nest, carried } = self.inspector;
        let conflicts = &self.found.conflicts;
        let (mut arrays, mut measures, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        let (mut cursors, mut rest) = (Vec::new(), Vec::new());
        for conflict in conflicts {
            let mut array = Array {
                array: conflict.array,
                role: Role::Scratch,
                hull: 0,
                width: 1,
                step: 0,
                range: 0,
            };
            if let Some(tally) = &conflict.tally {
                array = Array {
                    role: Role::Tally,
                    hull: self.bounds(conflict, &mut measures)?,
                    width: tally.width,
                    ..array
                };
                if let Some(step) = tally.cursor_step {
                    array = Array {
                        role: Role::Cursor,
                        step,
                        ..array
                    };
                    cursors.push((tally, arrays.len()));
                }
            } else if let Some(marker) = Marker::find(g, nest, conflict) {
                let (hull, range) = (self.bounds(conflict, &mut measures)?, self.slots.take(1));
                measures.push(Measure::Value {
                    value: marker.first.clone(),
                    slot: range,
                });
                array = Array {
                    role: Role::Marker,
                    hull,
                    width: marker.width,
                    step: marker.step,
                    range,
                    ..array
                };
            } else if conflict.stationary {
                array.hull = self.covered(conflict, &mut measures, &mut checks)?;
            } else {
                rest.push(conflict);
                continue;
            }
            arrays.push(array);
        }
        let (write, other) = conflicts[0].example(nest);
        let moves = |access: &Access| access.writes && nest.follows_top(g, access.address);
        let counts = arrays.iter().any(|array| array.role != Role::Scratch)
            && g[nest.top].children.is_empty();
        if arrays.len() > MAX_ARRAYS
            || !(counts || nest.accesses.iter().any(moves) || !carried.kinds.is_empty())
        {
            return Err(Obstacle::SamePlace(write, other));
        }

        let mut late = Vec::new();
        for conflict in rest {
            let accesses: Vec<_> = conflict.accesses(nest).collect();
            match cursors
                .iter()
                .find_map(|&(tally, at)| Some((tally.indexes(g, nest, &accesses)?, at)))
            {
                Some((addresses, at)) => {
                    if arrays[at].range == 0 {
                        arrays[at].range = self.slots.take(2);
                    }
                    late.extend(self.late_hulls(conflict, &addresses, arrays[at].range));
                }
                None => self.part(conflict, &mut measures, &mut checks)?,
            }
        }
        let classes: Vec<_> = late
            .iter()
            .filter_map(|measure| self.class_of(measure))
            .collect();
        let due = self
            .overlaps
            .clauses
            .iter()
            .filter(|(pair, _)| pair.iter().any(|class| classes.contains(class)));
        let late = self.pass(late, due.map(|&(_, check)| check).collect())?;
        let updates = || cursors.iter().flat_map(|(tally, _)| &tally.updates);
        let helper = if cursors.is_empty() {
            Helper::None
        } else {
            let loads: Vec<_> = updates().map(|&[load, ..]| load).collect();
            let addresses = updates().flat_map(|&[load, ..]| {
                [Need::Value(g[load].args[0]), Need::Block(g.block_of(load))]
            });
            self.inspector.slice(addresses, &[])?;
            Helper::Count(
                self.inspector
                    .slice(updates().map(|&[.., store]| Need::Value(store)), &loads)?,
            )
        };
        Ok(Strategy {
            kind: Kind::Private,
            guard: self.pass(measures, checks)?,
            arrays,
            helper,
            late,
        })
    }

    fn late_hulls(&self, conflict: &Conflict, addresses: &Indexed, range: Slot) -> Vec<Measure> {
        let footprints = [Use::Write, Use::Read]
            .into_iter()
            .filter_map(|kind| self.overlaps.footprints.get(&(conflict.array, kind)));
        footprints
            .map(|footprint| Measure::Indexed {
                addresses: addresses.clone(),
                range,
                slot: footprint.slot,
            })
            .collect()
    }

    /// What runs before the late checks must not steer by loads that they vouch for.
    fn is_safe_before_late(&self, strategy: &Strategy) -> Result<(), Obstacle> {
        let Inspector { g, nest, .. } = self.inspector;
        let measures = strategy.guard.iter().flat_map(|pass| &pass.measures);
        let mut steering: Vec<_> = measures
            .flat_map(|measure| self.inspector.steering(measure))
            .collect();
        if let Helper::Count(slice) = &strategy.helper {
            // The cursors' own addresses are inside a hull that was measured from the same values.
            let stores = slice.values.iter().filter(|&&inst| g[inst].op.is_store());
            let addresses = stores.flat_map(|&store| {
                [
                    Need::Value(g[store].args[0]),
                    Need::Block(g.block_of(store)),
                ]
            });
            steering.extend(Slice::new(g, nest, addresses).steering(g, nest, []));
        }
        let is_late = |check: usize| {
            strategy
                .late
                .iter()
                .any(|pass| pass.checks.contains(&check))
        };
        steering
            .into_iter()
            .find(|&load| self.overlaps.vouching(load).any(is_late))
            .map_or(Ok(()), |load| Err(Obstacle::SelfSteering(load)))
    }

    fn covered(
        &mut self,
        conflict: &Conflict,
        measures: &mut Vec<Measure>,
        checks: &mut Vec<usize>,
    ) -> Result<Slot, Obstacle> {
        let Inspector { g, nest, .. } = self.inspector;
        // Summing up a loop moves its accesses ahead of it, which is wrong if it both reads and writes.
        let alone = |access: &Access| {
            let outermost = g
                .loops_around(g.block_of(access.inst))
                .find(|&of| g[of].parent == Some(nest.top));
            outermost.is_some_and(|of| {
                conflict
                    .accesses(nest)
                    .all(|other| other.writes == access.writes || !g.defines(of, other.inst))
            })
        };
        let spans = |writes: bool, reach: Reach| -> Result<Vec<Span>, Obstacle> {
            let (summed, single): (Vec<_>, Vec<_>) = conflict
                .accesses(nest)
                .filter(|access| access.writes == writes)
                .partition(|access| alone(access));
            let single = self.inspector.spans(single.into_iter(), Reach::EXACT)?;
            Ok([self.inspector.spans(summed.into_iter(), reach)?, single].concat())
        };
        if let Some(span) = Span::of_allocation(g, self.names.host, nest, conflict.array)
            && let Some(cells) = Cells::of(g, span, conflict.accesses(nest))
        {
            let [writes, reads] = [true, false].map(|writes| {
                self.inspector.spans(
                    conflict
                        .accesses(nest)
                        .filter(|access| access.writes == writes),
                    Reach::EXACT,
                )
            });
            return Ok(self.coverage(
                conflict,
                Measure::Covered {
                    writes: writes?,
                    reads: reads?,
                    cells: Some(cells),
                    slot: self.slots.used,
                },
                measures,
                checks,
            ));
        }
        let writes = spans(
            true,
            Reach {
                chunks: false,
                ..Reach::TOUCHED
            },
        )?;
        let reads = spans(
            false,
            Reach {
                skipped: false,
                ..Reach::ITERATION
            },
        )?;
        Ok(self.coverage(
            conflict,
            Measure::Covered {
                writes,
                reads,
                cells: None,
                slot: self.slots.used,
            },
            measures,
            checks,
        ))
    }

    /// Adds a measure that starts at the next free slot, and its check.
    fn coverage(
        &mut self,
        conflict: &Conflict,
        measure: Measure,
        measures: &mut Vec<Measure>,
        checks: &mut Vec<usize>,
    ) -> Slot {
        let slot = self.slots.take(3);
        measures.push(measure);
        let name = self.names.array(conflict.example(self.inspector.nest).0);
        checks.push(self.check(
            Test::Flag(slot + 2),
            format!("each iteration writes what it reads of {name}"),
        ));
        slot
    }

    fn owned(&mut self) -> Result<Strategy, Obstacle> {
        let (mut arrays, mut measures) = (Vec::new(), Vec::new());
        for conflict in &self.found.conflicts {
            let hull = self.write_hull(conflict, &mut measures)?;
            arrays.push(Array {
                array: conflict.array,
                role: Role::Ordered,
                hull,
                width: 1,
                step: 0,
                range: 0,
            });
        }
        // Owners need each chunk's own hull.
        let mut guard = self.pass(measures, Vec::new())?;
        guard.iter_mut().for_each(|pass| pass.order = Order::Any);
        Ok(Strategy {
            arrays,
            helper: Helper::Masked,
            ..plain(Kind::Owned, guard)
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
            ..plain(Kind::Wavefront, Vec::new())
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

fn plain(kind: Kind, guard: Vec<Inspection>) -> Strategy {
    let helper = if kind == Kind::Streamed {
        Helper::Drain
    } else {
        Helper::None
    };
    Strategy {
        kind,
        guard,
        arrays: Vec::new(),
        helper,
        late: Vec::new(),
    }
}
