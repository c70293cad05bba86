//! Plans every loop of a function, and chooses those to dispatch.

use super::names::Names;
use super::one_loop::plan;
use super::*;
use crate::code::Hints;
use crate::facts::{Finder, Knowledge};
use crate::host::Host;
use crate::memory::ByObject;
use crate::nest;
use crate::prove::Prover;
use compass_verdict::Report;
use rustc_hash::FxHashMap;

/// A nest of a known size that costs less than this is never worth a call.
const LEAST_COST: u64 = 1000;
/// A loop with fewer iterations leaves work for the loops inside it to share out.
const FEW_TRIPS: u64 = 16;

#[derive(Clone, Copy)]
pub struct Options {
    /// The runtime will be linked.
    pub threads: bool,
    /// Someone reads the verdicts, so loops that are not dispatched need one too.
    pub verdicts: bool,
    /// Accesses must stay at their addresses, for a sanitizer's sake.
    pub keep_addresses: bool,
    pub has_avx512: bool,
}

pub struct Decision {
    pub source: Loop,
    /// Its position and function are the host's to fill in.
    pub report: Report,
    /// What can be said of the loop as it stands.
    pub hints: Option<Hints>,
    /// How to run it, if it is dispatched.
    pub plan: Option<Plan>,
}

/// What a dispatched loop means for those inside it.
#[derive(Clone, Copy, PartialEq)]
enum Cover {
    /// It may well stay serial.
    Doubtful,
    Sure,
}

pub fn decide(g: &mut Graph, host: &dyn Host, prover: &Prover, options: Options) -> Vec<Decision> {
    let index = ByObject::new(g);
    let mut knowledge = Knowledge::default();
    let mut covers = FxHashMap::<Loop, Cover>::default();
    let mut decisions = Vec::new();
    for source in g.all_loops.clone() {
        let around = g[source]
            .parent
            .and_then(|parent| covers.get(&parent).copied());
        covers.extend(around.map(|cover| (source, cover)));
        if around == Some(Cover::Sure) && !options.verdicts && !g[source].children.is_empty() {
            continue;
        }
        let mut finder = Finder {
            g,
            host,
            index: &index,
            prover,
            knowledge: &mut knowledge,
        };
        let (mut plan, obstacle) = plan(&mut finder, source, options);
        let is_of_use = |plan: &Plan, strategy: &Strategy| {
            // Each call has another row, so nothing that is learnt of one serves the next.
            around.is_none()
                || !plan.is_row(g)
                || !matches!(strategy.kind, Kind::Wavefront | Kind::Sandboxed)
        };
        let dispatched = plan.as_ref().is_some_and(|plan| {
            is_worth_dispatch(g, plan, around, options)
                && plan.strategies.iter().any(|own| is_of_use(plan, own))
        });
        let names = Names { g, host };
        let report = report::report(
            names,
            &knowledge,
            plan.as_ref().filter(|plan| !plan.has(Kind::Trailing)),
            obstacle,
            dispatched || around.is_some(),
            options,
        );
        let hints = plan.as_ref().and_then(|plan| hints(g, plan));
        if let Some(plan) = plan.as_mut().filter(|_| dispatched) {
            let all = std::mem::take(&mut plan.strategies);
            plan.strategies = all.into_iter().filter(|own| is_of_use(plan, own)).collect();
            let few = nest::constant(g, plan.nest.trips[&plan.nest.top].last)
                .is_some_and(|last| last < FEW_TRIPS);
            let first = &plan.strategies[0];
            let scans = first
                .guard
                .iter()
                .flat_map(|pass| &pass.measures)
                .all(|measure| matches!(measure, Measure::Sorted { .. }));
            let sure = matches!(first.kind, Kind::Independent | Kind::Streamed)
                && scans
                && !few
                && !plan.is_rebased(g);
            covers.insert(
                source,
                if sure || !options.threads {
                    Cover::Sure
                } else {
                    Cover::Doubtful
                },
            );
        }
        decisions.push(Decision {
            source,
            report,
            hints,
            plan: plan.filter(|_| dispatched),
        });
    }
    let dispatched = decisions.iter().filter(|own| own.plan.is_some());
    let is_sure = |of: &Loop| covers[of] == Cover::Sure;
    let sure: Vec<_> = dispatched.map(|own| own.source).filter(is_sure).collect();
    for plan in decisions.iter_mut().flat_map(|own| &mut own.plan) {
        let inner = &g[plan.nest.source].children;
        plan.delegates = !inner.is_empty() && inner.iter().all(|of| sure.contains(of));
    }
    if options.threads {
        counts::hand_over(g, host, &mut decisions);
        chains::link(g, host, &mut decisions);
    }
    decisions
}

impl Plan {
    /// Whether the loop around it loads its length anew in each iteration.
    fn is_row(&self, g: &Graph) -> bool {
        let last = self.nest.trips[&self.nest.top].last;
        g[self.nest.source]
            .parent
            .is_some_and(|parent| is_loaded_in(g, last, parent, 8))
    }

    /// Whether a written array is another in each iteration, as when two buffers are swapped.
    fn is_rebased(&self, g: &Graph) -> bool {
        self.nest.accesses.iter().any(|access| {
            access.writes && g[access.array].op == Op::Phi && g.defines(self.nest.top, access.array)
        })
    }
}

fn is_worth_dispatch(g: &Graph, plan: &Plan, around: Option<Cover>, options: Options) -> bool {
    let (nest, top) = (&plan.nest, plan.nest.top);
    let last = nest.trips[&top].last;
    let all_known = g.family(top).iter().all(|of| {
        nest.trips
            .get(of)
            .is_some_and(|trips| nest::constant(g, trips.last).is_some())
    });
    let cost = nest::constant(g, last).map(|last| {
        last.saturating_add(1)
            .saturating_mul(nest.cost(g, top, &|_| true))
    });
    if around == Some(Cover::Sure) || all_known && cost.is_some_and(|cost| cost < LEAST_COST) {
        return false;
    }
    // A loop that only holds a search leaves it to the loops nearer to it, unless it needs next to
    // no guard.
    if plan.verdict == Verdict::Serial
        && (!plan.guards[0].iter().all(Inspection::is_constant)
            && g[top]
                .children
                .iter()
                .any(|&child| !g[child].children.is_empty())
            || g.family(top).iter().any(|&of| {
                g.loops_around(g[of].header)
                    .take_while(|&own| own != top)
                    .count()
                    > 3
            }))
    {
        return false;
    }
    if !options.threads {
        let Some(strategy) = crate::generate::standalone(plan) else {
            return false;
        };
        let passes = || plan.guards[0].iter().chain(&strategy.guard);
        let cheap = passes().flat_map(|pass| &pass.measures).all(|measure| {
            measure.is_constant() || matches!(measure, Measure::Sorted { strict: false, .. })
        });
        let gains = plan.verdict == Verdict::Guarded
            && nest.side_exits.is_empty()
            && (!g[top].children.is_empty() || plan.is_indirect(g, top));
        return plan.rewrites.pay_on_one_thread(g, top) || cheap && gains;
    }
    // The rows of a sparse loop are short, and a test in front of each would show.
    around.is_none() || !g[top].children.is_empty() || !plan.is_row(g)
}

fn is_loaded_in(g: &Graph, value: Value, of: Loop, depth: usize) -> bool {
    let inst = &g[value];
    g.defines(of, value)
        && depth > 0
        && (inst.op.is_load() && g.defines(of, inst.args[0])
            || inst
                .args
                .iter()
                .any(|&arg| is_loaded_in(g, arg, of, depth - 1)))
}

/// Parallel metadata for the original loop, if it needs no check and no copy of anything.
fn hints(g: &Graph, plan: &Plan) -> Option<Hints> {
    let top = plan.nest.top;
    let free = plan.verdict == Verdict::Proved
        && plan.nest.locals.is_empty()
        && !g.insts(top).any(|inst| g[inst].op == Op::Math);
    free.then(|| Hints {
        parallel: true,
        scalar: g[top].children.is_empty() && plan.is_indirect(g, top) || plan.is_order_fragile(g),
        rolled: false,
    })
}

/// Every fact that the function's loops and promises establish, in words.
pub fn describe_facts(
    g: &mut Graph,
    host: &dyn Host,
    prover: &Prover,
) -> Vec<compass_verdict::Note> {
    let (index, mut knowledge) = (ByObject::new(g), Knowledge::default());
    knowledge.with_ranges = true;
    let insts = g
        .body
        .iter()
        .flat_map(|&block| g[block].insts.iter().copied());
    let sources: Vec<_> = insts
        .filter(|&inst| matches!(g[inst].op, Op::Store { .. } | Op::Promise { .. }))
        .collect();
    let mut finder = Finder {
        g,
        host,
        index: &index,
        prover,
        knowledge: &mut knowledge,
    };
    let ids: Vec<_> = sources
        .into_iter()
        .flat_map(|source| finder.from(source, 0))
        .collect();
    ids.into_iter()
        .map(|id| report::fact(Names { g, host }, &knowledge[id]))
        .collect()
}
