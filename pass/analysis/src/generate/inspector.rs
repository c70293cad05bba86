//! Code that takes an inspection's measures over a chunk, or reports a trace.

use super::Layout;
use super::bounds::{Hull, Range, Run, each_element};
use super::copier::Copier;
use super::offsets::Offsets;
use super::probes::{PerIteration, Probes, Sink, cell_mask};
use super::stream::Terms;
use crate::code::*;
use crate::model::*;
use crate::plan::{Cells, Inspection, Measure, Slot, Trace};
use crate::poly::Poly;
use crate::prove::Scan;
use crate::span::Span;
use compass_abi::{COUNT_SLOT, Order};

/// Sets each prepared phi to its value at the start of the chunk.
pub fn start_prepared(c: &mut Copier) {
    for (&phi, &slot) in &c.plan.starts {
        c.set(phi, c.b.read(c.g[phi].ty, c.params.record, slot));
    }
}

pub fn measure(c: &mut Copier, layout: &Layout, pass: &Inspection) {
    let (b, g, record) = (c.b, c.g, c.params.record);
    let offsets = Offsets::new(c, pass);
    let (mut probes, mut filled) = (Probes::default(), Vec::new());
    let ranges = offsets.spans.iter();
    probes
        .spans
        .extend(ranges.map(|(span, range)| (span, Sink::Extend(*range))));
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
                let own = spans.iter().filter(|span| !offsets.replaced.contains(span));
                probes.spans.extend(own.map(|span| (span, sink(span))));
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
    offsets.finish(c, hull_at);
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
