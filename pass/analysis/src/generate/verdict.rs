//! Code that merges a chunk's measures into the whole call's, and makes the checks.

use super::Layout;
use super::bounds::{Range, swept};
use super::copier::Copier;
use super::probes::relations;
use crate::code::*;
use crate::model::*;
use crate::plan::{Inspection, Measure, Slot, Test};
use compass_abi::{COUNT_SLOT, Order};

/// Where a measure keeps its hull, if it has one, and its flags.
fn slots(measure: &Measure) -> (Option<Slot>, std::ops::Range<Slot>) {
    match *measure {
        Measure::Hull { slot, .. }
        | Measure::Meeting { slot, .. }
        | Measure::Indexed { slot, .. } => (Some(slot), 0..0),
        Measure::Ordered { slot, .. } => (Some(slot), slot + 2..slot + 4),
        Measure::Covered { slot, .. } => (Some(slot), slot + 2..slot + 3),
        Measure::Sorted { slot, .. } => (None, slot..slot + 2),
        Measure::Value { .. } | Measure::Starts => (None, 0..0),
    }
}

/// Called with no iterations, it prepares the whole record.
pub fn fold(c: &mut Copier, layout: &Layout, pass: &Inspection, threads: bool) {
    let (b, g, plan) = (c.b, c.g, c.plan);
    let (record, whole) = (c.params.record, c.params.whole);
    let starts = || {
        plan.starts
            .iter()
            .filter(|_| matches!(pass.measures[..], [Measure::Starts]))
    };
    b.when(b.cmp(c.params.hi, Pred::Eq, 0), || {
        for (hull, flags) in pass.measures.iter().map(slots) {
            hull.into_iter()
                .for_each(|slot| Range::empty(b).write(b, whole, slot));
            flags.for_each(|slot| b.write(whole, slot, b.word(-1)));
        }
        starts().for_each(|(phi, _)| {
            b.write(whole, layout.ends[phi], c.value(g.first_and_next(*phi).0))
        });
        b.give(0);
    });
    for (hull, flags) in pass.measures.iter().map(slots) {
        let mut between = Vec::new();
        if let Some(slot) = hull {
            let (before, now) = (Range::read(b, whole, slot), Range::read(b, record, slot));
            between = relations(b, flags.len(), before, now);
            before.union(b, now).write(b, whole, slot);
        }
        for (at, slot) in flags.enumerate() {
            let both = b.and(
                b.read(Ty::WORD, whole, slot),
                b.read(Ty::WORD, record, slot),
            );
            b.write(
                whole,
                slot,
                between
                    .get(at)
                    .map_or(both, |&holds| b.and(both, b.to_word(holds))),
            );
        }
    }
    for measure in &pass.measures {
        if let Measure::Value { slot, .. } = *measure {
            b.write(whole, slot, b.read(Ty::WORD, record, slot));
        }
    }
    for (phi, &start) in starts() {
        let (ty, end) = (g[*phi].ty, layout.ends[phi]);
        let before = b.read(ty, whole, end);
        b.write(record, start, before);
        let after = match (pass.order, ty) {
            (Order::Chained, _) => b.read(ty, record, end),
            (_, Ty::Ptr) => b.offset(before, b.read(Ty::WORD, record, end)),
            _ => b.add(before, b.read(ty, record, end)),
        };
        b.write(whole, end, after);
    }
    for &check in &pass.checks {
        let holds = test(c, &plan.checks[check].test, threads);
        b.when(b.not(holds), || b.give(check as i64 + 1));
    }
}

/// A test that the runtime makes, and only after the last chunk. `args` is given the call's count.
fn ask_at_end(
    c: &mut Copier,
    name: &'static str,
    args: impl FnOnce(&mut Copier, Reg) -> Vec<Reg>,
) -> Reg {
    let b = c.b;
    let (count, holds) = (
        b.read(Ty::WORD, c.params.whole, COUNT_SLOT as Slot),
        b.var(b.truth(true)),
    );
    b.when(b.cmp(c.params.hi, Pred::Eq, count), || {
        let answer = b.emit(Action::Runtime(name), Ty::WORD, &args(c, count));
        b.set(holds, b.cmp(answer, Pred::Ne, 0));
    });
    b.get(holds)
}

fn test(c: &mut Copier, of: &Test, threads: bool) -> Reg {
    let (b, g, whole) = (c.b, c.g, c.params.whole);
    c.map.insert(g[c.plan.nest.top].counter, b.word(0));
    match of {
        Test::Flag(slot) => b.cmp(b.read(Ty::WORD, whole, *slot), Pred::Ne, 0),
        Test::Disjoint(first, second) => {
            Range::read(b, whole, *first).is_apart(b, Range::read(b, whole, *second))
        }
        Test::AtLeast(value, least) => b.cmp(b.word(*least), Pred::SLE, b.to_word(c.value(*value))),
        Test::Lockstep(spans) => {
            let split = spans.iter().map(|span| {
                (
                    span,
                    span.sweeps
                        .split_last()
                        .expect("it moves with the top loop"),
                )
            });
            let first = split
                .clone()
                .fold(Range::empty(b), |all, (span, (_, inner))| {
                    all.union(b, swept(c, span, inner))
                });
            let stride = c.poly(&split.clone().next().expect("it has spans").1.0.stride);
            let pace = b.max(stride, b.sub(b.word(0), stride));
            // With the whole walk below 2^59 bytes, no address comes round again.
            let count = b.read(Ty::WORD, whole, COUNT_SLOT as Slot);
            let short = b.cmp(
                pace,
                Pred::ULE,
                b.bin(Bin::UDiv, b.word(1 << 59), b.max(count, 1)),
            );
            b.and(short, b.cmp(b.sub(first.hi, first.lo), Pred::ULE, pace))
        }
        Test::Distinct(scan) if threads => ask_at_end(c, "compass_distinct", |c, count| {
            let width = b.word(g[scan.loads[0].0].ty.bytes().into());
            vec![
                c.poly(&scan.address),
                b.add(count, scan.lead()),
                c.poly(&scan.stride),
                width,
            ]
        }),
        Test::Readable(slot) if threads => ask_at_end(c, "compass_readable", |_, _| {
            let hull = Range::read(b, whole, *slot);
            vec![hull.lo, hull.hi]
        }),
        Test::Distinct(_) | Test::Readable(_) => b.truth(false),
        Test::Any(parts) | Test::All(parts) => {
            let goes_on = matches!(of, Test::All(_));
            let holds = b.var(b.truth(goes_on));
            for part in parts {
                b.when(b.cmp(b.get(holds), Pred::Eq, b.truth(goes_on)), || {
                    b.set(holds, test(c, part, threads))
                });
            }
            b.get(holds)
        }
    }
}
