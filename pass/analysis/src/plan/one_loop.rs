//! Plans one loop, from its normal form to its rewrites.

use super::conflicts::Dependences;
use super::inspect::Inspector;
use super::names::Names;
use super::strategy::{Draft, Planner};
use super::*;
use crate::carried::Carry;
use crate::facts::{Finder, Knowledge};
use crate::obstacle::Obstacle;
use crate::span::Reach;
use compass_abi::WRITE_TAG;

/// The plan for a loop, and why its iterations must keep their order. It may have both.
pub(super) fn plan(
    finder: &mut Finder,
    source: Loop,
    options: Options,
) -> (Option<Plan>, Option<Obstacle>) {
    let mut nest = match Nest::new(finder.g, finder.host, finder.index, source) {
        Ok(nest) => nest,
        Err(obstacle) => return (None, Some(obstacle)),
    };
    let rewrites = Rewrites::in_order(finder.g, &nest);
    let pay_in_order = rewrites.pay_in_order(finder.g, nest.top);
    let (mut carried, mut obstacle) = match Carried::find(finder.g, &nest) {
        Ok(carried) => (carried, None),
        Err(obstacle) => (Carried::default(), Some(obstacle)),
    };
    if obstacle.is_none()
        && carried.kinds.is_empty()
        && !nest.accesses.iter().any(|access| access.writes)
    {
        obstacle = Some(if nest.side_exits.is_empty() {
            Obstacle::Idle
        } else {
            Obstacle::Uncounted
        });
    }
    if obstacle.is_some() && !pay_in_order {
        let (g, host, none) = (&*finder.g, finder.host, Dependences::default());
        let may_trail = options.threads && matches!(obstacle, Some(Obstacle::OrderedSum(_)));
        let drafted = may_trail.then(|| trailing::draft(g, &nest)).flatten();
        let plan = drafted.map(|(carried, draft)| {
            finish(
                Names { g, host },
                finder.knowledge,
                nest,
                carried,
                &none,
                draft,
                true,
            )
        });
        return (plan, obstacle);
    }
    let mut found = Dependences::find(finder, &mut nest, obstacle.is_none());
    obstacle = obstacle.or(found.obstacle.take());
    let (g, host) = (&*finder.g, finder.host);
    let names = Names { g, host };
    let draft = |carried: &Carried, found: &Dependences, reorder| {
        let planner = || {
            Planner::new(
                Inspector {
                    g,
                    nest: &nest,
                    carried,
                },
                names,
                found,
            )
        };
        // Where no check can fail but for overlap, a jam needs no strategy of its own.
        let in_order = !rewrites.searches.is_empty()
            || pay_in_order && !(reorder && found.conflicts.is_empty());
        let draft = planner().draft(reorder, in_order).or_else(|why| {
            reorder
                .then(|| planner().draft_unguarded())
                .flatten()
                .ok_or(why)
        })?;
        let moves = draft
            .strategies
            .iter()
            .all(|strategy| strategy.kind.has_copies());
        match found
            .conflicts
            .first()
            .filter(|_| moves && options.keep_addresses)
            .map(|conflict| conflict.example(&nest))
        {
            Some((write, other)) => Err(Obstacle::Dependence(write, other)),
            None => Ok(draft),
        }
    };
    let mut drafted = obstacle
        .clone()
        .map_or_else(|| draft(&carried, &found, true), Err);
    if let Err(why) = &drafted {
        obstacle = Some(why.clone());
        if pay_in_order {
            // On one thread, only the reads that the normal form relies on need a guard.
            carried = Carried::default();
            let all = std::mem::take(&mut found.overlaps);
            found.overlaps = all
                .iter()
                .copied()
                .filter(|&(_, other)| nest.relied.contains(&nest.accesses[other].inst))
                .collect();
            found.conflicts.clear();
            drafted = draft(&carried, &found, false);
            // So does whatever that guard reads.
            let is_unguarded = |load: &Value| {
                !nest.relied.contains(load)
                    && all
                        .iter()
                        .any(|&(_, other)| nest.accesses[other].inst == *load)
            };
            if drafted
                .as_ref()
                .is_ok_and(|draft| draft.inspected.iter().any(is_unguarded))
            {
                found.overlaps = all;
                drafted = draft(&carried, &found, false);
            }
        }
    }
    let Ok(mut draft) = drafted else {
        return (None, obstacle);
    };
    draft
        .strategies
        .retain(|strategy| !strategy.strays() || !options.keep_addresses);
    let mut plan = finish(
        names,
        finder.knowledge,
        nest,
        carried,
        &found,
        draft,
        obstacle.is_some(),
    );
    // Where checks can be reused, they cost less than watching.
    let reuses = plan.window.as_ref().is_some_and(|window| window.is_quiet);
    plan.strategies
        .retain(|strategy| strategy.kind != Kind::Watched || !reuses);
    let top_is_free = plan.carried.kinds.is_empty() && obstacle.is_none();
    plan.rewrites = rewrites.completed(g, host, &plan, top_is_free, options);
    if options.threads {
        stencils::add(g, host, &mut plan);
    }
    if plan.has(Kind::Sandboxed) {
        plan.last_round = rounds::last(finder.g, source);
    }
    (Some(plan), obstacle)
}

fn finish(
    names: Names,
    knowledge: &Knowledge,
    nest: Nest,
    carried: Carried,
    found: &Dependences,
    draft: Draft,
    serial: bool,
) -> Plan {
    let Names { g, host } = names;
    let Draft {
        mut slots,
        checks,
        guards,
        strategies,
        classes,
        apart,
        tallies,
        hopeful,
        inspected,
    } = draft;
    let inspector = Inspector {
        g,
        nest: &nest,
        carried: &carried,
    };
    let ordered = carried.any(|kind| {
        !matches!(
            kind,
            Carry::Reduced(_) | Carry::Taken | Carry::Chosen { contest: None, .. }
        )
    });
    let verdict = match () {
        _ if serial => Verdict::Serial,
        _ if ordered || !hopeful => Verdict::Scheduled,
        _ if checks.is_empty() && nest.entry_checks.is_empty() => Verdict::Proved,
        _ => Verdict::Guarded,
    };
    let starts = carried
        .prepared()
        .map(|phi| (phi, slots.take(g[phi].ty.words())))
        .collect();

    let reads = inspector.reads(&inspected);
    let (window, inputs) = (
        Window::find(g, host, &nest, &reads),
        inspector.inputs(&reads),
    );

    let audited: BTreeSet<_> = found.proved.iter().flat_map(|&(w, a)| [w, a]).collect();
    let audited = audited
        .into_iter()
        .map(|at| &nest.accesses[at])
        .map(|access| (vec![access], if access.writes { WRITE_TAG } else { 0 }));
    let auditable = !found.proved.is_empty() && found.conflicts.is_empty();
    let audit = auditable
        .then(|| inspector.trace(audited, Reach::EXACT).ok())
        .flatten();
    let facts: Vec<_> = found.facts.iter().copied().collect();
    let proof = facts
        .iter()
        .map(|&id| report::fact(names, &knowledge[id]).text)
        .collect::<Vec<_>>()
        .join(", ");
    let deepest = reads
        .iter()
        .max_by_key(|read| g.loops_around(g.block_of(read.inst)).count());
    let scanned = deepest
        .map(|read| names.array(read.inst))
        .filter(|name| name.starts_with('`'))
        .unwrap_or_default();
    let rewrites = Rewrites::default();
    Plan {
        nest,
        verdict,
        carried,
        slots,
        starts,
        checks,
        guards,
        strategies,
        rewrites,
        classes,
        apart,
        tallies,
        inputs,
        window,
        stencils: None,
        last_round: None,
        delegates: false,
        counts: None,
        chain: Chain::default(),
        inspected,
        facts,
        audit,
        scanned,
        proof,
    }
}
