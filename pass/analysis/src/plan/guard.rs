//! The guard that every strategy needs: no two arrays overlap, and no side exit is taken.
//!
//! An inspector reads memory as it is before the loop. Suppose that its checks pass, and take the
//! first write of the real loop to something that the inspector read. Up to there both saw the
//! same values, so that write and that read are in their hulls, which were found apart. So there
//! is no such write.
//!
//! Until its checks have passed, an inspector's values may be stale, and it must not load through
//! them. The fast guard works in stages, each of which loads only through what earlier ones have
//! cleared. Where no such order exists, the careful guard goes through the iterations one by one,
//! and stops as soon as a write meets something that it steers by.
//!
//! What is written through cursors is known only once they are counted, which is too late to vouch
//! for the indices. Those are then *probed*: if all that an inspector loads is readable, stale
//! values cannot harm it.
//!
//! Rows that own their storage lie all over the heap, with other arrays between them. If their
//! hull is in the way, a second fast guard tests them one by one against the other array's hull.

use super::conflicts::Pair;
use super::inspect::{Inspection, Inspector, Measure};
use super::names::Names;
use super::{Check, Slot, Slots, Test};
use crate::model::*;
use crate::nest::Access;
use crate::obstacle::Obstacle;
use crate::slice::{Need, Slice};
use crate::span::{Reach, Span};
use compass_abi::Order;
use indexmap::{IndexMap, IndexSet};
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    Write,
    Read,
    /// A read whose value the normal form relies on.
    Index,
}

/// Accesses that are tested for overlap as one.
pub type Class = (Value, Use);

pub struct Footprint<'a> {
    pub accesses: Vec<&'a Access>,
    pub slot: Slot,
}

/// A check that can take the place of a clause's, if one of its classes has many allocations.
struct Piecewise {
    replaces: usize,
    pieces: Class,
    other: Slot,
    slot: Slot,
    check: usize,
}

pub struct Overlaps<'a> {
    inspector: Inspector<'a>,
    pub footprints: IndexMap<Class, Footprint<'a>>,
    /// Each pair of classes that may overlap, and its check.
    pub clauses: Vec<([Class; 2], usize)>,
    piecewise: Vec<Piecewise>,
    /// The classes that are probed, and the check of each.
    probed: IndexMap<Class, usize>,
}

pub fn class(inspector: Inspector, access: &Access) -> Class {
    let read = if inspector.nest.relied.contains(&access.inst) {
        Use::Index
    } else {
        Use::Read
    };
    (access.array, if access.writes { Use::Write } else { read })
}

impl<'a> Overlaps<'a> {
    pub fn new(
        inspector: Inspector<'a>,
        names: Names,
        pairs: &[Pair],
        slots: &mut Slots,
        checks: &mut Vec<Check>,
    ) -> Self {
        let nest = inspector.nest;
        let mut found = Overlaps {
            inspector,
            footprints: IndexMap::new(),
            clauses: Vec::new(),
            piecewise: Vec::new(),
            probed: IndexMap::new(),
        };
        let involved: BTreeSet<_> = pairs.iter().flat_map(|&(w, a)| [w, a]).collect();
        let written: IndexSet<_> = involved
            .iter()
            .map(|&at| class(inspector, &nest.accesses[at]))
            .collect();
        for (at, access) in nest.accesses.iter().enumerate() {
            let class = class(inspector, access);
            // Strategies use the hull of an array's writes too, so it holds them all.
            if involved.contains(&at) || access.writes && written.contains(&class) {
                let new = || Footprint {
                    accesses: Vec::new(),
                    slot: slots.take(2),
                };
                found
                    .footprints
                    .entry(class)
                    .or_insert_with(new)
                    .accesses
                    .push(access);
            }
        }
        for &(w, a) in pairs {
            let accesses = [&nest.accesses[w], &nest.accesses[a]];
            let [first, second] = accesses.map(|access| class(inspector, access));
            if found.clause(first, second).is_none() {
                let [written, other] = names.arrays(accesses.map(|access| access.inst));
                let test = Test::Disjoint(
                    found.footprints[&first].slot,
                    found.footprints[&second].slot,
                );
                found.clauses.push(([first, second], checks.len()));
                checks.push(Check {
                    test,
                    text: format!("{written} does not overlap {other}"),
                });
            }
        }
        for &(pair, replaces) in &found.clauses {
            let (pieces, other) = match pair.map(|(array, _)| inspector.g.defines(nest.top, array))
            {
                [true, false] => (pair[0], found.footprints[&pair[1]].slot),
                [false, true] => (pair[1], found.footprints[&pair[0]].slot),
                _ => continue,
            };
            let (slot, check) = (slots.take(2), checks.len());
            found.piecewise.push(Piecewise {
                replaces,
                pieces,
                other,
                slot,
                check,
            });
            checks.push(Check {
                test: Test::Disjoint(other, slot),
                text: format!("{}, row by row", checks[replaces].text),
            });
        }
        found
    }

    pub fn clause(&self, a: Class, b: Class) -> Option<usize> {
        self.clauses
            .iter()
            .find(|(pair, _)| *pair == [a, b] || *pair == [b, a])
            .map(|&(_, check)| check)
    }

    /// The checks that vouch for a load.
    pub fn vouching(&self, load: Value) -> impl Iterator<Item = usize> + '_ {
        let holds = move |class: &Class| {
            self.footprints[class]
                .accesses
                .iter()
                .any(|access| access.inst == load && !access.writes)
        };
        self.clauses
            .iter()
            .filter(move |(pair, _)| pair.iter().any(holds))
            .map(|&(_, check)| check)
    }

    fn hulls(&self, late: &[Class], reach: Reach) -> Result<Vec<(Class, Measure)>, Obstacle> {
        let early = self
            .footprints
            .iter()
            .filter(|(class, _)| !late.contains(class));
        let hull = |(&class, footprint): (&Class, &Footprint)| {
            let spans = self
                .inspector
                .spans(footprint.accesses.iter().copied(), reach)?;
            Ok((
                class,
                Measure::Hull {
                    spans,
                    slot: footprint.slot,
                },
            ))
        };
        early.map(hull).collect()
    }

    /// Has the guards probe the index arrays.
    pub fn probe(&mut self, names: Names, checks: &mut Vec<Check>) {
        let Inspector { g, nest, .. } = self.inspector;
        for (&class, Footprint { accesses, slot }) in &self.footprints {
            if class.1 == Use::Index
                && accesses
                    .iter()
                    .any(|access| g.defines(nest.top, access.inst))
            {
                self.probed.insert(class, checks.len());
                checks.push(Check {
                    test: Test::Readable(*slot),
                    text: format!("{} can be read", names.array(accesses[0].inst)),
                });
            }
        }
    }

    /// Whether no stale value can harm a slice and some scans, once these classes are measured.
    pub fn is_harmless(
        &self,
        slice: &Slice,
        scanned: &[Value],
        is_measured: impl Fn(&Class) -> bool,
    ) -> bool {
        let Inspector { g, nest, .. } = self.inspector;
        let can_read = |load: Value| {
            let is_own = |access: &&Access| access.inst == load;
            let mut probed = self.probed.keys().filter(|class| is_measured(class));
            !g.defines(nest.top, load)
                || probed.any(|class| self.footprints[class].accesses.iter().any(is_own))
        };
        let can_run = |&value: &Value| match g[value].op {
            Op::Load { .. } => !nest.is_local(g, g[value].args[0]) && can_read(value),
            Op::Phi => true,
            _ => g[value].flags.contains(Flags::SAFE),
        };
        !self.probed.is_empty()
            && slice.values.iter().chain(scanned).all(can_run)
            && slice.runs_full_length(g, nest)
    }

    /// The guards, cheapest first. The hulls of the `late` classes are not known to them.
    pub fn guards(
        &self,
        late: &[Class],
        side_exit: Option<usize>,
    ) -> Result<Vec<Vec<Inspection>>, Obstacle> {
        let hulls = self.hulls(late, Reach::HULL)?;
        let tight = hulls
            .iter()
            .all(|(_, hull)| hull.spans().all(|span| span.tight));
        let fast = if side_exit.is_none() {
            self.staged(hulls)
        } else {
            Ok(None)
        }?;
        let Some(fast) = fast else {
            return match self.probed.keys().next() {
                Some(class) => Err(Obstacle::SelfSteering(
                    self.footprints[class].accesses[0].inst,
                )),
                None => Ok(vec![self.careful(late, side_exit)?]),
            };
        };
        if !self.probed.is_empty() {
            return Ok(vec![fast]);
        }
        let by_pieces = self.by_pieces(&fast)?;
        let careful = (!tight).then(|| self.careful(late, None).ok()).flatten();
        Ok([Some(fast), by_pieces, careful]
            .into_iter()
            .flatten()
            .collect())
    }

    /// The fast guard, with a pass after each stage for those of its checks that can be made
    /// piecewise.
    fn by_pieces(&self, fast: &[Inspection]) -> Result<Option<Vec<Inspection>>, Obstacle> {
        let mut stages = Vec::new();
        for stage in fast {
            let (mut stage, mut measures, mut checks) = (stage.clone(), Vec::new(), Vec::new());
            for &Piecewise {
                replaces,
                pieces,
                other,
                slot,
                check,
            } in &self.piecewise
            {
                if stage.checks.contains(&replaces) {
                    stage.checks.retain(|&own| own != replaces);
                    let accesses = self.footprints[&pieces].accesses.iter().copied();
                    let spans = self.inspector.spans(accesses, Reach::HULL)?;
                    measures.push(Measure::Meeting { spans, other, slot });
                    checks.push(check);
                }
            }
            stages.push(stage);
            if !checks.is_empty() {
                stages.push(self.inspector.inspection(measures, checks)?);
            }
        }
        Ok((stages.len() > fast.len()).then_some(stages))
    }

    fn staged(&self, hulls: Vec<(Class, Measure)>) -> Result<Option<Vec<Inspection>>, Obstacle> {
        let Inspector { g, nest, carried } = self.inspector;
        let mut waiting: Vec<_> = hulls
            .into_iter()
            .map(|(class, hull)| (Some(class), hull))
            .collect();
        waiting.extend(carried.prepared().next().map(|_| (None, Measure::Starts)));
        let (mut stages, mut measured, mut made) = (Vec::new(), Vec::new(), BTreeSet::new());
        while !waiting.is_empty() {
            let started = !waiting.iter().any(|(class, _)| class.is_none());
            let mut ranks = Vec::new();
            for (class, measure) in &waiting {
                let slice = self.inspector.slice(self.inspector.needs(measure), &[])?;
                let mut vouching = self
                    .inspector
                    .steering(measure)
                    .into_iter()
                    .flat_map(|load| self.vouching(load));
                let can_start =
                    started || class.is_none() || slice.carried(g, nest).next().is_none();
                let is_harmless = || {
                    self.is_harmless(&slice, &measure.scanned(), |class| measured.contains(class))
                };
                let ready =
                    can_start && (vouching.all(|check| made.contains(&check)) || is_harmless());
                ranks.push(ready.then_some((!measure.is_constant(), class.is_some())));
            }
            let Some(first) = ranks.iter().flatten().min().copied() else {
                return Ok(None);
            };
            let mut ranks = ranks.into_iter();
            let (now, later): (Vec<_>, _) = waiting
                .into_iter()
                .partition(|_| ranks.next() == Some(Some(first)));
            waiting = later;
            measured.extend(now.iter().filter_map(|(class, _)| *class));
            let due = self
                .clauses
                .iter()
                .filter(|(pair, _)| pair.iter().all(|class| measured.contains(class)));
            let checks = due
                .map(|&(_, check)| check)
                .chain(
                    measured
                        .iter()
                        .filter_map(|class| self.probed.get(class).copied()),
                )
                .filter(|&check| made.insert(check))
                .collect();
            stages.push(self.inspector.inspection(
                now.into_iter().map(|(_, measure)| measure).collect(),
                checks,
            )?);
        }
        Ok(Some(stages))
    }

    fn careful(
        &self,
        late: &[Class],
        side_exit: Option<usize>,
    ) -> Result<Vec<Inspection>, Obstacle> {
        let Inspector { g, nest, carried } = self.inspector;
        let hulls = self.hulls(
            late,
            Reach {
                skipped: true,
                ..Reach::EXACT
            },
        )?;
        let measures: Vec<_> = hulls.into_iter().map(|(_, hull)| hull).collect();
        let exits = || nest.side_exits.iter().copied().map(Need::Branch);
        let needs = measures
            .iter()
            .flat_map(|measure| self.inspector.needs(measure));
        let starts = carried.prepared().map(Need::Value);
        let slice = self
            .inspector
            .slice(needs.chain(exits()).chain(starts), &[])?;
        let early = self
            .clauses
            .iter()
            .filter(|(pair, _)| !pair.iter().any(|class| late.contains(class)));
        let mut watched = Vec::new();
        for load in slice.steering(g, nest, exits()) {
            for check in self.vouching(load) {
                let (pair, _) = early
                    .clone()
                    .find(|&&(_, other)| other == check)
                    .ok_or(Obstacle::SelfSteering(load))?;
                let entry = (
                    self.footprints[&pair[0]].slot,
                    self.footprints[&pair[1]].slot,
                    check,
                );
                watched.extend((!watched.contains(&entry)).then_some(entry));
            }
        }
        let checks = early.map(|&(_, check)| check).collect();
        let mut stages = vec![Inspection {
            order: Order::Whole,
            measures,
            slice,
            checks,
            watched,
            side_exit,
        }];
        if carried.prepared().next().is_some() {
            stages.push(
                self.inspector
                    .inspection(vec![Measure::Starts], Vec::new())?,
            );
        }
        Ok(stages)
    }

    /// Lets a written array be the very array that is read beside it, as in `x = x + y` through
    /// two pointers, unless an inspector reads it. Returns the checks that were so relaxed.
    pub fn allow_lockstep(&self, checks: &mut [Check], inspected: &BTreeSet<Value>) -> Vec<usize> {
        let mut relaxed = Vec::new();
        for &(pair, check) in &self.clauses {
            let accesses = || {
                pair.iter()
                    .flat_map(|class| self.footprints[class].accesses.iter().copied())
            };
            let free = pair[1].1 != Use::Index
                && !accesses().any(|access| inspected.contains(&access.inst));
            if let Some(lockstep) = lockstep(self.inspector, accesses()).filter(|_| free) {
                checks[check].test = Test::Any(vec![checks[check].test.clone(), lockstep]);
                relaxed.push(check);
            }
        }
        relaxed
    }
}

/// The test that iterations stay apart, if all the accesses move by one stride with the top loop.
pub fn lockstep<'a>(
    inspector: Inspector,
    accesses: impl Iterator<Item = &'a Access>,
) -> Option<Test> {
    let accesses: Vec<_> = accesses.collect();
    if inspector.are_peeled(&accesses) {
        return None;
    }
    let spans = Span::of(
        inspector.g,
        inspector.nest,
        accesses.into_iter(),
        Reach::HULL,
    );
    let stride = |span: &Span| {
        let top = span
            .sweeps
            .last()
            .filter(|sweep| sweep.last.is_none() && span.gather.is_none())?;
        Some(top.stride.clone())
    };
    let first = stride(spans.first()?)?;
    spans
        .iter()
        .all(|span| stride(span).as_ref() == Some(&first))
        .then_some(Test::Lockstep(spans))
}
