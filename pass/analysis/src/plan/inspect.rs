//! What an inspector measures, and whether it can be measured before the loop runs.

use super::updates::Indexed;
use super::{Slot, Trace};
use crate::carried::Carried;
use crate::model::*;
use crate::nest::{Access, Nest, USUAL_TRIPS};
use crate::obstacle::Obstacle;
use crate::poly::Poly;
use crate::prove::Scan;
use crate::slice::{Need, Slice};
use crate::span::{Place, Reach, Span};
use compass_abi::Order;
use std::collections::BTreeSet;

/// What the runtime spends on one reported access, in the units of [`Op::cost`].
const REPORT_COST: u64 = 50;

#[derive(Clone)]
pub enum Measure {
    /// Two slots: the least address of the spans, and the one past their greatest.
    Hull { spans: Vec<Span>, slot: Slot },
    /// The hull of only those spans that meet the hull at `other`, which an earlier pass measured.
    Meeting {
        spans: Vec<Span>,
        other: Slot,
        slot: Slot,
    },
    /// A hull, then whether each iteration's hull lies above all earlier ones, and whether below.
    Ordered { spans: Vec<Span>, slot: Slot },
    /// A hull of the writes, then whether they fill it and each iteration reads only what it wrote.
    Covered {
        writes: Vec<Span>,
        reads: Vec<Span>,
        cells: Option<Cells>,
        slot: Slot,
    },
    /// One slot: a word that is known before the loop.
    Value { value: Poly, slot: Slot },
    /// Whether the elements rise, then whether they fall.
    Sorted {
        scan: Scan,
        strict: bool,
        slot: Slot,
    },
    /// The hull of accesses through cursors whose range is in the slots at `range`.
    Indexed {
        addresses: Indexed,
        range: Slot,
        slot: Slot,
    },
    /// The values of prepared phis at the start of each chunk.
    Starts,
}

/// A work array so small that one integer has a bit for each element. It can be written in any
/// order.
#[derive(Clone)]
pub struct Cells {
    pub start: Poly,
    pub width: i64,
}

impl Cells {
    pub const BITS: u32 = 128;

    pub fn of<'a>(
        g: &Graph,
        array: Span,
        mut accesses: impl Iterator<Item = &'a Access> + Clone,
    ) -> Option<Cells> {
        let crate::nest::Size::Fixed(bytes) = array.size else {
            return None;
        };
        let width = accesses.clone().map(|access| access.fixed_size()).min()??;
        let is_whole = |access: &Access| {
            let is_aligned = match g[access.inst].op {
                Op::Load { align } | Op::Store { align } => i64::from(align) >= width,
                _ => access
                    .form
                    .plus(&array.base, -1)
                    .terms()
                    .all(|(_, factor)| factor % width == 0),
            };
            is_aligned && access.fixed_size().is_some_and(|size| size % width == 0)
        };
        let fits = array.sweeps.is_empty()
            && (width as u64).is_power_of_two()
            && bytes / width < Cells::BITS.into();
        (fits && accesses.all(is_whole)).then_some(Cells {
            start: array.base,
            width,
        })
    }
}

impl Measure {
    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        let (first, second): (&[Span], &[Span]) = match self {
            Measure::Hull { spans, .. }
            | Measure::Meeting { spans, .. }
            | Measure::Ordered { spans, .. } => (spans, &[]),
            Measure::Covered { writes, reads, .. } => (writes, reads),
            Measure::Sorted { .. }
            | Measure::Indexed { .. }
            | Measure::Value { .. }
            | Measure::Starts => (&[], &[]),
        };
        first.iter().chain(second)
    }

    /// The loads whose values it scans without running their loops.
    pub fn scanned(&self) -> Vec<Value> {
        match self {
            Measure::Sorted { scan, .. } => scan.loads.iter().map(|&(load, _)| load).collect(),
            _ => self
                .spans()
                .filter_map(|span| Some(span.gather.as_ref()?.index.value))
                .collect(),
        }
    }

    /// Whether it takes the same time for any number of iterations.
    pub fn is_constant(&self) -> bool {
        match self {
            Measure::Hull { spans, .. } => spans
                .iter()
                .all(|span| span.place == Place::Chunk && span.gather.is_none()),
            Measure::Indexed { .. } | Measure::Value { .. } => true,
            _ => false,
        }
    }
}

/// One sweep over the iterations.
#[derive(Clone)]
pub struct Inspection {
    pub order: Order,
    pub measures: Vec<Measure>,
    pub slice: Slice,
    /// The checks to make afterwards, as positions in the plan's list.
    pub checks: Vec<usize>,
    /// Pairs of hulls that are tested whenever one grows, and the check that fails if they meet.
    pub watched: Vec<(Slot, Slot, usize)>,
    /// The check that fails if a side exit would be taken.
    pub side_exit: Option<usize>,
}

impl Inspection {
    /// Its cost in hundredths of the loop's.
    pub fn share(&self, g: &Graph, nest: &Nest) -> u64 {
        let places = || {
            self.measures
                .iter()
                .flat_map(Measure::spans)
                .map(|span| span.place)
        };
        let probed = nest.cost(g, nest.top, &|inst| {
            places().any(|place| place == Place::Before(inst))
        });
        let summed = places()
            .filter(|place| matches!(place, Place::End(_)))
            .count() as u64;
        let scanned: Vec<_> = self.measures.iter().flat_map(Measure::scanned).collect();
        let own = nest.cost(g, nest.top, &|inst| self.slice.values.contains(&inst))
            + 2 * probed
            + 2 * summed;
        let all = nest.cost(g, nest.top, &|_| true).max(1);
        (own.saturating_mul(100)
            + nest
                .cost(g, nest.top, &|inst| scanned.contains(&inst))
                .saturating_mul(50))
            / all
    }

    pub fn is_constant(&self) -> bool {
        self.side_exit.is_none() && self.measures.iter().all(Measure::is_constant)
    }
}

/// Builds slices that read only what the loop leaves as it was.
#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    pub g: &'a Graph,
    pub nest: &'a Nest,
    pub carried: &'a Carried,
}

impl<'n> Inspector<'n> {
    /// Whether the load sees what memory held before the loop, given that no two arrays overlap.
    fn is_readable(self, load: Value) -> bool {
        let Inspector { g, nest, .. } = self;
        let Some(read) = nest
            .accesses
            .iter()
            .find(|access| access.inst == load && !access.writes)
        else {
            return false;
        };
        // An element that only its own iteration writes is unchanged until it does.
        let comes_later = |write: &Access| {
            let after = g[g.block_of(load)].rank < g[g.block_of(write.inst)].rank
                || crate::nest::precedes_always(g, load, write.inst);
            write.in_lockstep(read, g, nest.top)
                && after
                && g[g.block_of(load)].owner == Some(nest.top)
        };
        let mut writes = nest
            .accesses
            .iter()
            .filter(|write| write.writes && write.array == read.array);
        nest.steady.contains(&load) || writes.all(comes_later)
    }

    pub fn slice(
        self,
        needs: impl IntoIterator<Item = Need>,
        also_readable: &[Value],
    ) -> Result<Slice, Obstacle> {
        let Inspector { g, nest, carried } = self;
        let slice = Slice::new(g, nest, needs);
        if let Some(load) = slice
            .reads(g, nest)
            .find(|load| !also_readable.contains(load) && !self.is_readable(*load))
        {
            return Err(Obstacle::SelfSteering(load));
        }
        if let Some(phi) = slice
            .carried(g, nest)
            .find(|&phi| !carried.prepared().any(|other| other == phi))
        {
            return Err(Obstacle::Recurrence(phi));
        }
        Ok(slice)
    }

    /// The spans of the accesses. Where `reach` allows, one ignores conditions that cannot be
    /// known.
    pub fn spans<'a>(
        self,
        accesses: impl Iterator<Item = &'a Access>,
        reach: Reach,
    ) -> Result<Vec<Span>, Obstacle> {
        let Inspector { g, nest, .. } = self;
        let known = |mut span: Span| loop {
            let Err(obstacle) = self.slice(span.needs(g, nest), &[]) else {
                return Ok(span);
            };
            span = span
                .unconditional(g)
                .filter(|_| reach.skipped)
                .ok_or(obstacle)?;
        };
        let accesses: Vec<_> = accesses.collect();
        let skipped = reach.skipped && !self.are_peeled(&accesses);
        Span::of(g, nest, accesses.into_iter(), Reach { skipped, ..reach })
            .into_iter()
            .map(known)
            .collect()
    }

    /// Whether an inner loop writes one row in parts, as it does with a remainder. Some parts are
    /// often skipped, and the span of a skipped part lies outside the row.
    pub fn are_peeled(self, accesses: &[&Access]) -> bool {
        let Inspector { g, nest, .. } = self;
        let are_parts = |first: &Access, second: &Access| {
            let gap = first.form.plus(&second.form, -1);
            g[first.inst].block != g[second.inst].block
                && !gap.is_zero()
                && !gap
                    .values()
                    .any(|value| g[value].op.is_load() && g.defines(nest.top, value))
        };
        g[nest.top].children.iter().any(|&inner| {
            let mut writes = accesses
                .iter()
                .filter(|access| access.writes && g.defines(inner, access.inst));
            writes
                .next()
                .is_some_and(|first| writes.any(|other| are_parts(first, other)))
        })
    }

    pub fn needs(self, measure: &Measure) -> Vec<Need> {
        match measure {
            Measure::Starts => self.carried.prepared().map(Need::Value).collect(),
            _ => measure
                .spans()
                .flat_map(|span| span.needs(self.g, self.nest))
                .collect(),
        }
    }

    /// The reads that must be right before the measure can be taken safely.
    pub fn steering(self, measure: &Measure) -> Vec<Value> {
        let Inspector { g, nest, .. } = self;
        let scans = measure.scanned().into_iter().flat_map(|load| {
            let bound = g[g.block_of(load)]
                .owner
                .and_then(|of| nest.trips.get(&of))
                .map(|trips| trips.last);
            let values = [g[load].args[0], nest.trips[&nest.top].last]
                .into_iter()
                .chain(bound);
            values
                .map(Need::Value)
                .chain([Need::Block(g.block_of(load))])
        });
        Slice::new(g, nest, self.needs(measure)).steering(g, nest, scans)
    }

    pub fn inspection(
        self,
        measures: Vec<Measure>,
        checks: Vec<usize>,
    ) -> Result<Inspection, Obstacle> {
        let slice = self.slice(measures.iter().flat_map(|measure| self.needs(measure)), &[])?;
        let replays = self
            .carried
            .any(|kind| *kind == crate::carried::Carry::Replayed);
        let order = match measures[..] {
            [Measure::Starts] if replays => Order::Chained,
            _ if measures.iter().all(Measure::is_constant) => Order::Whole,
            _ => Order::Any,
        };
        Ok(Inspection {
            order,
            measures,
            slice,
            checks,
            watched: Vec::new(),
            side_exit: None,
        })
    }

    /// A trace of groups of accesses, each group with its tag.
    pub fn trace<'a>(
        self,
        groups: impl IntoIterator<Item = (Vec<&'a Access>, u64)>,
        reach: Reach,
    ) -> Result<Trace, Obstacle> {
        let mut spans = Vec::new();
        for (accesses, tag) in groups {
            spans.extend(
                self.spans(accesses.into_iter(), reach)?
                    .into_iter()
                    .map(|span| (span, tag)),
            );
        }
        let slice = self.slice(
            spans
                .iter()
                .flat_map(|(span, _)| span.needs(self.g, self.nest)),
            &[],
        )?;
        Ok(Trace { spans, slice })
    }

    /// The accesses of those loads that are made inside the loop.
    pub fn reads(self, loads: &BTreeSet<Value>) -> Vec<&'n Access> {
        let Inspector { g, nest, .. } = self;
        let is_among = |access: &&Access| {
            !access.writes && loads.contains(&access.inst) && g.defines(nest.top, access.inst)
        };
        nest.accesses.iter().filter(is_among).collect()
    }

    /// A trace of what guards and inspectors read. Kept copies are compared in its order, each only
    /// if those before it are unchanged. That is safe if no load decides what an earlier one reads
    /// in a later iteration.
    pub fn inputs(self, reads: &[&Access]) -> Option<Trace> {
        let Inspector { g, nest, .. } = self;
        let groups = reads.iter().map(|&read| vec![read]).zip(0..);
        self.trace(groups, Reach::TOUCHED).ok().filter(|trace| {
            let values = trace.slice.values.iter();
            let mut carried = values.filter(|&&value| g.carrier(value).is_some());
            !reads.is_empty()
                && nest.side_exits.is_empty()
                && carried.all(|&phi| nest.is_induction(g, phi))
                && trace.slice.runs_full_length(g, nest)
        })
    }
}

impl Trace {
    /// Its cost in hundredths of the loop's, with the runtime's work on its reports.
    pub fn share(&self, g: &Graph, nest: &Nest) -> u64 {
        let reports = self
            .spans
            .iter()
            .filter_map(|(span, _)| span.block(g))
            .map(|block| {
                let depth = g
                    .loops_around(block)
                    .take_while(|&of| of != nest.top)
                    .count();
                USUAL_TRIPS
                    .saturating_pow(depth as u32)
                    .saturating_mul(REPORT_COST)
            });
        let own = nest.cost(g, nest.top, &|inst| self.slice.values.contains(&inst));
        reports.fold(own, u64::saturating_add).saturating_mul(100)
            / nest.cost(g, nest.top, &|_| true).max(1)
    }

    /// The pointers that only say where the traced arrays start. Moving one changes no dependence.
    pub fn bases(&self, g: &Graph) -> Vec<Value> {
        let base = |span: &Span| span.base.pointer(g).map(|(base, _)| base);
        let only_starts = |&own: &Value| {
            let has = |tag: u64| {
                self.spans
                    .iter()
                    .any(|(span, other)| other / 2 == tag / 2 && base(span) == Some(own))
            };
            let is_based = |(span, tag): &(Span, u64)| {
                let uses = span.values().filter(|&value| value == own).count();
                (base(span) == Some(own)) == has(*tag) && uses == usize::from(has(*tag))
            };
            let mut sliced = self.slice.values.iter();
            self.spans.iter().all(is_based)
                && sliced.all(|&value| value != own && !g[value].args.contains(&own))
        };
        let bases = self.spans.iter().filter_map(|(span, _)| base(span));
        bases.filter(only_starts).collect()
    }
}
