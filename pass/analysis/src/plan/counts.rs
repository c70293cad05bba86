//! Counts that one loop hands to a later one.
//!
//! A counting sort makes a histogram of its keys, and then scatters them through cursors. Each
//! thread of the second loop must first know how far it will move each cursor, which is just what
//! that thread counted in the first, if the keys are the same.

use super::updates::Tally;
use super::{Decision, Plan};
use crate::host::Host;
use crate::memory::{self, Point};
use crate::model::*;
use crate::poly::Poly;
use compass_abi::{Kind, Role};
use rustc_hash::FxHashMap;

/// The most steps from a counter's address back to values that two loops share.
const MAX_DEPTH: usize = 16;

/// One loop's side of a handover.
#[derive(Clone, Copy)]
pub struct Counts {
    /// The loop that counts.
    pub giver: Loop,
    /// The pointer that the counters are indexed from.
    pub origin: Value,
    /// For the loop that takes them: a block before both, at whose end older counts are forgotten.
    pub reset: Option<Block>,
}

/// A loop that steps one counter in each iteration.
struct Counter<'p> {
    plan: &'p Plan,
    origin: Value,
    offset: Poly,
    step: (Ty, i64),
}

impl<'p> Counter<'p> {
    fn of(g: &Graph, plan: &'p Plan, role: Role) -> Option<Self> {
        let (nest, mut strategies) = (&plan.nest, plan.strategies.iter());
        let [array] = &strategies.find(|own| own.kind == Kind::Private)?.arrays[..] else {
            return None;
        };
        let tally = Tally::find(g, nest, array.array).filter(|_| array.role == role)?;
        let &[[load, ..]] = &tally.updates[..] else {
            return None;
        };
        let (origin, offset) = nest.forms.of(g, g[load].args[0]).pointer(g)?;
        let is_regular = g[nest.top].children.is_empty()
            && g.dominates(g.block_of(load), g[nest.top].latch)
            && !g.defines(nest.top, origin);
        is_regular.then_some(Counter {
            plan,
            origin,
            offset,
            step: (g[load].ty, tally.step?),
        })
    }
}

/// Finds whether values of two loops are equal in iterations of the same number, provided that
/// `loads` see the same memory.
struct Likeness<'a> {
    g: &'a Graph,
    plans: [&'a Plan; 2],
    loads: Vec<Value>,
}

impl Likeness<'_> {
    fn forms(&mut self, first: &Poly, second: &Poly, depth: usize) -> bool {
        let mut twins = FxHashMap::default();
        for own in second.values() {
            let twin = first
                .values()
                .find(|&other| self.values([other, own], depth));
            twins.extend(twin.map(|twin| (own, twin)));
        }
        *first == second.renamed(|own| twins.get(&own).copied().unwrap_or(own))
    }

    fn values(&mut self, pair: [Value; 2], depth: usize) -> bool {
        let (g, nests) = (self.g, self.plans.map(|plan| &plan.nest));
        let [first, second] = pair.map(|value| &g[value]);
        if pair[0] == pair[1] || pair == nests.map(|nest| g[nest.top].counter) {
            return true;
        } else if depth == MAX_DEPTH || first.ty != second.ty {
            return false;
        } else if (0..2).all(|side| nests[side].relied.contains(&pair[side])) {
            let places = [0, 1].map(|side| nests[side].forms.of(g, g[pair[side]].args[0]));
            self.loads.push(pair[1]);
            return self.forms(&places[0], &places[1], depth + 1);
        }
        first.op == second.op
            && matches!(first.op, Op::Bin(_) | Op::Cast(_) | Op::Cmp(_) | Op::Select)
            && (first.args.iter().zip(&second.args)).all(|(&a, &b)| self.values([a, b], depth + 1))
    }
}

/// If the keys of the two are the same: the last block that every way to either passes.
fn common_start(g: &Graph, host: &dyn Host, giver: &Counter, taker: &Counter) -> Option<Block> {
    let [first, second] = [giver, taker].map(|side| side.plan.nest.source);
    let (plans, entry) = ([giver.plan, taker.plan], g[second].preheader);
    let mut likeness = Likeness {
        g,
        plans,
        loads: Vec::new(),
    };
    let are_alike = giver.step == taker.step
        && g[first].parent == g[second].parent
        && likeness.forms(&giver.offset, &taker.offset, 0);
    let mut above = std::iter::successors(Some(g[first].preheader), |&block| g[block].idom);
    let start = above.find(|&block| are_alike && g.dominates(block, entry))?;
    // The giver hands over only once its guards have shown that it leaves its keys alone.
    let is_unchanged = |&load: &Value| {
        memory::writers_between(g, host, Point::End(start), entry, load)
            .is_some_and(|writers| writers.iter().all(|&writer| g.defines(first, writer)))
    };
    likeness.loads.iter().all(is_unchanged).then_some(start)
}

/// Gives each loop with cursors the counts of the nearest loop before it that has them.
pub fn hand_over(g: &Graph, host: &dyn Host, decisions: &mut [Decision]) {
    let counters = |role: Role| {
        let plans = decisions.iter().enumerate();
        plans.filter_map(move |(at, own)| Some((at, Counter::of(g, own.plan.as_ref()?, role)?)))
    };
    let (givers, mut sides) = (Vec::from_iter(counters(Role::Tally)), Vec::new());
    for (own, taker) in counters(Role::Cursor) {
        let rank = |side: &Counter| g[g[side.plan.nest.source].header].rank;
        let earlier = givers
            .iter()
            .filter(|(_, giver)| rank(giver) < rank(&taker));
        if let Some((other, giver)) = earlier.max_by_key(|(_, giver)| rank(giver))
            && let Some(start) = common_start(g, host, giver, &taker)
        {
            let source = giver.plan.nest.source;
            sides.push((
                *other,
                Counts {
                    giver: source,
                    origin: giver.origin,
                    reset: None,
                },
            ));
            sides.push((
                own,
                Counts {
                    giver: source,
                    origin: taker.origin,
                    reset: Some(start),
                },
            ));
        }
    }
    for (at, counts) in sides {
        let Decision { plan, report, .. } = &mut decisions[at];
        plan.iter_mut().for_each(|plan| plan.counts = Some(counts));
        if counts.reset.is_some() {
            report.summary += "; the counts come from the loop that made the histogram";
        }
    }
}
