//! Code that merges the values which chunks carry.

use super::Layout;
use super::copier::Copier;
use crate::carried::Carry;
use crate::model::*;

/// Merges a chunk's values into the whole call's. Called with no iterations, it prepares them.
pub fn fold(c: &mut Copier, layout: &Layout) {
    let (b, g, plan) = (c.b, c.g, c.plan);
    let (record, whole) = (c.params.record, c.params.whole);
    b.when(b.cmp(c.params.hi, Pred::Eq, 0), || {
        layout
            .ends
            .iter()
            .for_each(|(&phi, &slot)| b.write(whole, slot, c.value(g.first_and_next(phi).0)));
        b.give(0);
    });
    let sides = |phi: Value| [whole, record].map(|side| b.read(g[phi].ty, side, layout.ends[&phi]));
    let mut merged = Vec::new();
    for (&phi, kind) in &plan.carried.kinds {
        let [before, now] = sides(phi);
        match kind {
            Carry::Reduced(op) => merged.push((phi, b.op(op.clone(), g[phi].ty, &[before, now]))),
            Carry::Chosen { taken, contest } => {
                let mut counts = sides(*taken)[1];
                if let Some(contest) = contest {
                    let [held, candidate] = sides(contest.best);
                    let args: Vec<_> = g[contest.test]
                        .args
                        .iter()
                        .map(|&arg| {
                            if arg == contest.candidate {
                                candidate
                            } else {
                                held
                            }
                        })
                        .collect();
                    let outcome = b.op(g[contest.test].op.clone(), Ty::BOOL, &args);
                    counts = b.and(counts, b.cmp(outcome, Pred::Eq, b.truth(contest.wins)));
                }
                merged.push((phi, b.select(counts, now, before)));
            }
            _ => {}
        }
    }
    merged
        .into_iter()
        .for_each(|(phi, value)| b.write(whole, layout.ends[&phi], value));
    layout
        .latest()
        .for_each(|(value, slot)| b.write(whole, slot, b.read(g[value].ty, record, slot)));
}
