//! The strategy in which each thread has its own copy of the arrays that all iterations use.

use super::conflicts::Conflict;
use super::guard::Use;
use super::inspect::{Cells, Inspector, Measure};
use super::strategy::Planner;
use super::updates::{Indexed, Marker};
use super::*;
use crate::nest::Access;
use crate::obstacle::Obstacle;
use crate::slice::Need;
use crate::span::Reach;
use compass_abi::MAX_ARRAYS;

impl<'a> Planner<'a> {
    pub(super) fn private(&mut self) -> Result<Strategy, Obstacle> {
        let Inspector { g, nest, carried } = self.inspector;
        let conflicts = &self.found.conflicts;
        let (mut arrays, mut measures, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        let (mut cursors, mut rest) = (Vec::new(), Vec::new());
        for conflict in conflicts {
            let mut array = Array::new(conflict.array, Role::Scratch, 1);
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

    /// The slots of a hull of all accesses to an array. Where the function made the array, that
    /// needs no look at the subscripts.
    pub(super) fn bounds(
        &mut self,
        conflict: &Conflict,
        measures: &mut Vec<Measure>,
    ) -> Result<Slot, Obstacle> {
        let Inspector { g, nest, .. } = self.inspector;
        let writes_all = conflict.tally.is_some();
        // Cursors are counted before the last checks, so a key may still be one that the loop would
        // not use.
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

    pub(super) fn late_hulls(
        &self,
        conflict: &Conflict,
        addresses: &Indexed,
        range: Slot,
    ) -> Vec<Measure> {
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
    pub(super) fn is_safe_before_late(&self, strategy: &Strategy) -> Result<(), Obstacle> {
        let Inspector { g, nest, .. } = self.inspector;
        let measures = strategy.guard.iter().flat_map(|pass| &pass.measures);
        let is_harmless =
            |slice: &Slice, scanned: &[Value]| self.overlaps.is_harmless(slice, scanned, |_| true);
        let mut steering: Vec<_> = measures
            .filter(|measure| {
                !is_harmless(
                    &Slice::new(g, nest, self.inspector.needs(measure)),
                    &measure.scanned(),
                )
            })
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
            let keys = Slice::new(g, nest, addresses);
            if !is_harmless(&keys, &[]) {
                steering.extend(keys.steering(g, nest, []));
            }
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

    pub(super) fn covered(
        &mut self,
        conflict: &Conflict,
        measures: &mut Vec<Measure>,
        checks: &mut Vec<usize>,
    ) -> Result<Slot, Obstacle> {
        let Inspector { g, nest, .. } = self.inspector;
        // Summing up a loop moves its accesses ahead of it, which is wrong if it both reads and
        // writes.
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
    pub(super) fn coverage(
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
}
