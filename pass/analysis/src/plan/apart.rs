//! Checks that the accesses to one array do not meet in different iterations after all.

use super::conflicts::Conflict;
use super::guard::{self};
use super::inspect::{Inspection, Inspector, Measure};
use super::strategy::Planner;
use super::*;
use crate::nest::Access;
use crate::obstacle::Obstacle;
use crate::prove::Offer;
use crate::span::{Place, Reach};

impl<'a> Planner<'a> {
    /// Whether the address depends on more than loop counters.
    pub(super) fn is_irregular(&self, access: &Access) -> bool {
        let Inspector { g, nest, .. } = self.inspector;
        access
            .form
            .values()
            .any(|value| g.defines(nest.top, value) && g[value].op != Op::Counter)
    }

    /// Whether a conflict is likely to be none: each iteration has stretches of its own.
    pub(super) fn is_hopeful(&self, conflict: &Conflict) -> bool {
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
    pub(super) fn apart(
        &mut self,
        conflicts: impl Iterator<Item = &'a Conflict>,
    ) -> Result<Vec<Inspection>, Obstacle> {
        let (mut measures, mut checks) = (Vec::new(), Vec::new());
        for conflict in conflicts {
            self.part(conflict, &mut measures, &mut checks)?;
        }
        self.pass(measures, checks)
    }

    pub(super) fn part(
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

    pub(super) fn ordered(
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

    pub(super) fn offered(&mut self, offer: &Offer, measures: &mut Vec<Measure>) -> usize {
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
}
