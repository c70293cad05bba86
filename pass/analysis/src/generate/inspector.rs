//! Code that takes an inspection's measures over a chunk, or reports a trace.

use super::Layout;
use super::bounds::{Hull, Range, Run, each_element, with_range};
use super::copier::{Copier, Hooks};
use super::stream::Terms;
use crate::code::*;
use crate::model::*;
use crate::plan::{Cells, Inspection, Measure, Slot, Trace};
use crate::poly::Poly;
use crate::prove::Scan;
use crate::slice::Slice;
use crate::span::{Place, Span};
use compass_abi::{COUNT_SLOT, Order};

/// What is done with a span's range.
enum Sink<'p> {
    Extend(Hull),
    Gather(Hull, Run),
    /// It extends the hull only if it meets the range.
    Meeting(Hull, Range),
    /// It extends what the iteration has written, which must stay in one piece.
    Written(Hull, Var),
    /// It must lie in what the iteration has written.
    Read(Hull, Var),
    /// It marks its cells as written in this iteration, or if the flag is given, they must be.
    Cells(&'p Cells, Var, Option<Var>),
    Report(&'p Terms, u64),
}

impl Sink<'_> {
    fn take(&self, c: &mut Copier, range: Range) {
        let b = c.b;
        match *self {
            Sink::Extend(hull) | Sink::Gather(hull, _) => hull.extend(b, range),
            Sink::Meeting(hull, other) => {
                b.seldom(b.not(range.is_apart(b, other)), || hull.extend(b, range))
            }
            Sink::Written(hull, fine) => {
                b.update(fine, Bin::And, hull.get(b).joins(b, range));
                hull.extend(b, range);
            }
            Sink::Read(hull, fine) => {
                let written = hull.get(b);
                b.update(
                    fine,
                    Bin::And,
                    b.and(
                        b.cmp(written.lo, Pred::SLE, range.lo),
                        b.cmp(range.hi, Pred::SLE, written.hi),
                    ),
                );
            }
            Sink::Cells(cells, written, fine) => {
                let own = cell_mask(c, cells, range);
                match fine {
                    Some(fine) => b.update(
                        fine,
                        Bin::And,
                        b.cmp(b.and(b.get(written), own), Pred::Eq, own),
                    ),
                    None => b.update(written, Bin::Or, own),
                }
            }
            Sink::Report(terms, tag) => {
                let iteration = c.value(c.g[c.plan.nest.top].counter);
                terms.push(
                    c,
                    [iteration, range.lo, range.hi, b.word(tag as i64)]
                        .into_iter()
                        .zip(0..),
                    4,
                );
            }
        }
    }
}

/// A bit for each cell in a range.
fn cell_mask(c: &mut Copier, cells: &Cells, range: Range) -> Reg {
    let (b, ty, start) = (c.b, Ty::Int(Cells::BITS), c.poly(&cells.start));
    let bit = |address: Reg| {
        let cell = b.bin(
            Bin::LShr,
            b.sub(address, start),
            i64::from(cells.width.trailing_zeros()),
        );
        b.bin(
            Bin::Shl,
            b.int(ty, 1),
            b.convert(b.umin(cell, i64::from(Cells::BITS - 1)), ty, Sign::Unsigned),
        )
    };
    b.sub(bit(range.hi), bit(range.lo))
}

/// A hull that starts afresh in each iteration, and is then added to the chunk's.
struct PerIteration {
    own: Hull,
    all: Hull,
    /// Whether each lies above, and below, those before it; or with one flag, whether they join.
    flags: Vec<Var>,
}

#[derive(Default)]
struct Probes<'p> {
    spans: Vec<(&'p Span, Sink<'p>)>,
    /// Masks of cells: those that this iteration has written, and those that the chunk has.
    masks: Vec<[Var; 2]>,
    iterations: Vec<PerIteration>,
    /// Hulls that must stay apart, and the check that fails otherwise.
    watched: Vec<(Hull, Hull, usize)>,
}

impl Probes<'_> {
    fn fire(&self, c: &mut Copier, place: Place) {
        let b = c.b;
        let mut fired = false;
        for (span, sink) in self.spans.iter().filter(|(span, _)| span.place == place) {
            fired = true;
            let own = span.gather.as_ref().map(|gather| {
                (
                    gather,
                    if let Sink::Gather(hull, _) = sink {
                        *hull
                    } else {
                        Hull::new(b)
                    },
                )
            });
            match (sink, own) {
                (Sink::Gather(_, run), Some((gather, hull))) => run.add(c, span, gather, hull),
                (_, Some((gather, hull))) => {
                    Run::once(c, span, gather, hull);
                    sink.take(c, hull.get(b));
                }
                (_, None) => with_range(c, span, |c, range| sink.take(c, range)),
            }
        }
        for &(first, second, check) in self.watched.iter().filter(|_| fired) {
            b.seldom(b.not(first.get(b).is_apart(b, second.get(b))), || {
                b.give(check as i64 + 1)
            });
        }
    }

    /// Goes through the chunk.
    fn sweep(&mut self, c: &mut Copier, slice: &Slice) {
        let (g, nest) = (c.g, &c.plan.nest);
        c.slice = Some(slice.clone());
        c.map.insert(g[nest.top].counter, c.params.lo);
        self.fire(c, Place::Chunk);
        if slice.iterates(g, nest) {
            c.run(c.params.lo, self);
        }
        for (span, sink) in &self.spans {
            if let (Sink::Gather(hull, run), Some(gather)) = (sink, &span.gather) {
                run.scan(c, gather, *hull);
            }
        }
    }
}

impl Hooks for Probes<'_> {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        self.fire(c, Place::Before(inst));
        false
    }

    fn block_start(&mut self, c: &mut Copier, block: Block) {
        if block == c.g[c.plan.nest.top].header {
            self.iterations
                .iter()
                .for_each(|hulls| hulls.own.set(c.b, Range::empty(c.b)));
            self.masks
                .iter()
                .for_each(|&[own, _]| c.b.set(own, c.b.int(Ty::Int(Cells::BITS), 0)));
        }
    }

    fn block_end(&mut self, c: &mut Copier, block: Block) {
        let b = c.b;
        self.fire(c, Place::End(block));
        for &[own, all] in self
            .masks
            .iter()
            .filter(|_| block == c.g[c.plan.nest.top].latch)
        {
            b.update(all, Bin::Or, b.get(own));
        }
        for PerIteration { own, all, flags } in self
            .iterations
            .iter()
            .filter(|_| block == c.g[c.plan.nest.top].latch)
        {
            let (before, now) = (all.get(b), own.get(b));
            for (&flag, holds) in flags.iter().zip(relations(b, flags.len(), before, now)) {
                b.update(flag, Bin::And, holds);
            }
            all.extend(b, now);
        }
    }
}

/// How a later hull must lie to those before it, for a measure with so many flags.
pub fn relations(b: &super::builder::Builder, flags: usize, before: Range, now: Range) -> Vec<Reg> {
    match flags {
        0 => Vec::new(),
        1 => vec![before.joins(b, now)],
        _ => vec![before.is_below(b, now), now.is_below(b, before)],
    }
}

/// Sets each prepared phi to its value at the start of the chunk.
pub fn start_prepared(c: &mut Copier) {
    for (&phi, &slot) in &c.plan.starts {
        c.set(phi, c.b.read(c.g[phi].ty, c.params.record, slot));
    }
}

pub fn measure(c: &mut Copier, layout: &Layout, pass: &Inspection) {
    let (b, g, record) = (c.b, c.g, c.params.record);
    let (mut probes, mut filled) = (Probes::default(), Vec::new());
    let mut kept: Vec<(Slot, Hull, Vec<Var>)> = Vec::new();
    for measure in &pass.measures {
        let all = Hull::new(b);
        let mut per_iteration = |slot, flags: usize| {
            let (own, flags) = (
                Hull::new(b),
                (0..flags).map(|_| b.var(b.truth(true))).collect::<Vec<_>>(),
            );
            probes.iterations.push(PerIteration {
                own,
                all,
                flags: flags.clone(),
            });
            kept.push((slot, all, flags.clone()));
            (own, flags[0])
        };
        match measure {
            Measure::Hull { spans, slot } => {
                let sink = |span: &Span| {
                    if span.gather.is_some() {
                        Sink::Gather(all, Run::new(b))
                    } else {
                        Sink::Extend(all)
                    }
                };
                probes
                    .spans
                    .extend(spans.iter().map(|span| (span, sink(span))));
                kept.push((*slot, all, Vec::new()));
            }
            Measure::Meeting { spans, other, slot } => {
                let other = Range::read(b, c.params.whole, *other);
                probes
                    .spans
                    .extend(spans.iter().map(|span| (span, Sink::Meeting(all, other))));
                kept.push((*slot, all, Vec::new()));
            }
            Measure::Ordered { spans, slot } => {
                let (own, _) = per_iteration(*slot, 2);
                probes
                    .spans
                    .extend(spans.iter().map(|span| (span, Sink::Extend(own))));
            }
            Measure::Covered {
                writes,
                reads,
                cells: Some(cells),
                slot,
            } => {
                let (masks, fine) = (
                    [(); 2].map(|()| b.var(b.int(Ty::Int(Cells::BITS), 0))),
                    b.var(b.truth(true)),
                );
                probes.spans.extend(
                    reads
                        .iter()
                        .map(|span| (span, Sink::Cells(cells, masks[0], Some(fine)))),
                );
                probes.spans.extend(writes.iter().flat_map(|span| {
                    [
                        (span, Sink::Cells(cells, masks[0], None)),
                        (span, Sink::Extend(all)),
                    ]
                }));
                probes.masks.push(masks);
                filled.push((cells, masks[1], all, fine));
                kept.push((*slot, all, vec![fine]));
            }
            Measure::Value { value, slot } => b.write(record, *slot, c.poly(value)),
            Measure::Covered {
                writes,
                reads,
                cells: None,
                slot,
            } => {
                let (own, fine) = per_iteration(*slot, 1);
                probes
                    .spans
                    .extend(reads.iter().map(|span| (span, Sink::Read(own, fine))));
                probes
                    .spans
                    .extend(writes.iter().map(|span| (span, Sink::Written(own, fine))));
            }
            Measure::Sorted { scan, strict, slot } => sorted(c, scan, *strict, *slot),
            Measure::Indexed {
                addresses,
                range,
                slot,
            } => {
                let (base, cursors) = (
                    c.poly(&addresses.base),
                    Range::read(b, c.params.whole, *range),
                );
                let element = Range {
                    lo: b.add(base, addresses.low),
                    hi: b.add(base, addresses.high),
                };
                let range = element.stretch(
                    c,
                    &Poly::constant(addresses.slope),
                    [cursors.lo, cursors.hi],
                    false,
                );
                b.when(b.cmp(cursors.lo, Pred::SLE, cursors.hi), || {
                    all.extend(b, range)
                });
                kept.push((*slot, all, Vec::new()));
            }
            Measure::Starts => {}
        }
    }
    let hull_at = |slot: Slot| {
        kept.iter()
            .find(|(own, ..)| *own == slot)
            .expect("it is measured")
            .1
    };
    probes.watched = pass
        .watched
        .iter()
        .map(|&(first, second, check)| (hull_at(first), hull_at(second), check))
        .collect();
    if let Some(check) = pass.side_exit {
        c.side_exit = Some(b.aside(|| b.give(check as i64 + 1)));
    }
    let finds_starts = matches!(pass.measures[..], [Measure::Starts]);
    let mut firsts = Vec::new();
    for phi in c
        .plan
        .carried
        .prepared()
        .filter(|phi| pass.slice.values.contains(phi))
    {
        let first = match pass.order {
            Order::Chained => b.read(g[phi].ty, c.params.whole, layout.ends[&phi]),
            Order::Any if !finds_starts => b.read(g[phi].ty, record, c.plan.starts[&phi]),
            Order::Any | Order::Whole => c.value(g.first_and_next(phi).0),
        };
        c.set(phi, first);
        firsts.push((phi, first));
    }
    probes.sweep(c, &pass.slice);
    for (cells, written, hull, fine) in filled {
        let whole = b.cmp(cell_mask(c, cells, hull.get(b)), Pred::Eq, b.get(written));
        b.update(fine, Bin::And, b.or(whole, hull.get(b).is_empty(b)));
    }
    for (phi, first) in firsts.into_iter().filter(|_| finds_starts) {
        let last = c.pending(phi);
        let moved = if pass.order == Order::Chained {
            last
        } else {
            b.sub(b.to_word(last), b.to_word(first))
        };
        b.write(record, layout.ends[&phi], moved);
    }
    for (slot, hull, flags) in kept {
        hull.get(b).write(b, record, slot);
        flags
            .iter()
            .zip(slot + 2..)
            .for_each(|(&flag, slot)| b.write(record, slot, b.to_word(b.get(flag))));
    }
}

/// Compares each of the chunk's elements with the next.
fn sorted(c: &mut Copier, scan: &Scan, strict: bool, slot: Slot) {
    let (b, g) = (c.b, c.g);
    let (lo, hi, ty) = (c.params.lo, c.params.hi, g[scan.loads[0].0].ty);
    c.map.insert(g[c.plan.nest.top].counter, lo);
    let is_last = b.cmp(
        hi,
        Pred::Eq,
        b.read(Ty::WORD, c.params.whole, COUNT_SLOT as Slot),
    );
    let count = b.add(b.sub(hi, lo), b.select(is_last, b.word(scan.lead() - 1), 0));
    // Flags as wide as the elements keep the vectorised loop in one register width.
    let [rises, falls] = [(); 2].map(|()| b.var(b.int(ty, -1)));
    let order = if strict { Pred::SLT } else { Pred::SLE };
    let (start, stride) = (c.poly(&scan.address), c.poly(&scan.stride));
    each_element(
        b,
        start,
        count,
        (&scan.stride, stride),
        ty.bytes().into(),
        |address, stride| {
            let (own, next) = (b.load(ty, address), b.load(ty, b.offset(address, stride)));
            let widen = |holds| b.convert(holds, ty, Sign::Signed);
            b.update(rises, Bin::And, widen(b.cmp(own, order, next)));
            if strict || scan.descends() {
                b.update(falls, Bin::And, widen(b.cmp(next, order, own)));
            }
        },
    );
    b.write(c.params.record, slot, b.to_word(b.get(rises)));
    b.write(c.params.record, slot + 1, b.to_word(b.get(falls)));
}

pub fn report(c: &mut Copier, trace: &Trace) {
    let terms = Terms::new(c);
    let spans = trace
        .spans
        .iter()
        .map(|(span, tag)| (span, Sink::Report(&terms, *tag)))
        .collect();
    start_prepared(c);
    Probes {
        spans,
        ..Probes::default()
    }
    .sweep(c, &trace.slice);
    terms.finish(c);
}
