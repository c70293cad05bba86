//! Consecutive loops that need no join between them.
//!
//! A loop may put its iterations off if nothing can tell until the next loop starts. Each thread
//! then runs a chunk of the first and the same chunk of the second in turn, while its data is in
//! the cache. That is right if the two meet only within iterations of the same number.

use super::{Decision, Plan};
use crate::host::{Host, Touched};
use crate::memory;
use crate::model::*;
use crate::nest::Access;
use crate::poly::Poly;
use compass_abi::Kind;
use indexmap::IndexSet;

/// The most loops that wait for another, and the most pairs of accesses tested between them.
const MAX_LEADERS: usize = 7;
const MAX_TESTS: usize = 32;
/// Times a count of iterations, a stride below this cannot wrap.
const MAX_STRIDE: u64 = 1 << 12;

/// An access that moves evenly with its loop.
#[derive(PartialEq, Eq, Hash)]
pub struct Walk {
    pub start: Poly,
    pub stride: i64,
    pub size: i64,
}

/// Two walks that must have nothing in common.
#[derive(PartialEq, Eq, Hash)]
pub struct Pair {
    pub walks: [Walk; 2],
    /// Or they may start at one address.
    pub may_share: bool,
}

#[derive(Default)]
pub struct Chain {
    /// The loop just before this one, if that may wait for it.
    pub leader: Option<Loop>,
    /// What must hold for the leaders to wait on.
    pub tests: Vec<Pair>,
    /// This loop may wait for the next.
    pub leads: bool,
}

impl Walk {
    fn of(g: &Graph, plan: &Plan, access: &Access) -> Option<Walk> {
        let (start, stride) = access.form.affine_in(g, plan.nest.top)?;
        let stride = stride
            .as_constant()
            .filter(|stride| stride.unsigned_abs() < MAX_STRIDE)?;
        Some(Walk {
            start,
            stride,
            size: access.fixed_size()?,
        })
    }
}

/// Whether a value from before a loop can be worked out again after it.
fn is_lasting(g: &Graph, value: Value) -> bool {
    let Inst {
        op, args, flags, ..
    } = &g[value];
    matches!(op, Op::Int(_))
        || flags.contains(Flags::LIFTED)
        || op.is_pure() && flags.contains(Flags::SAFE) && args.iter().all(|&arg| is_lasting(g, arg))
}

/// The blocks from the end of one loop to the start of another, if there is no other way in or out.
fn gap(g: &Graph, first: &Plan, second: &Plan) -> Option<Vec<Block>> {
    let (end, mut blocks) = (first.nest.end, vec![g[second.nest.source].preheader]);
    while blocks[blocks.len() - 1] != end {
        let &[from] = &g[blocks[blocks.len() - 1]].preds[..] else {
            return None;
        };
        matches!(g[from].exit, Exit::Jump).then(|| blocks.push(from))?;
    }
    (g[end].preds == [g[first.nest.source].latch]).then_some(blocks)
}

/// The tests under which a loop can follow some others chunk by chunk.
fn tests(g: &Graph, host: &dyn Host, leaders: &[&Plan], own: &Plan) -> Option<Vec<Pair>> {
    let earlier = || {
        leaders
            .iter()
            .flat_map(|&plan| plan.nest.accesses.iter().map(move |access| (plan, access)))
    };
    let hits = |write: &Access, other: &Access| {
        write.writes
            && memory::may_write_part(g, host, write.inst, (other.inst, !other.writes), None)
    };
    let is_blind = |inst: Value| match g[inst].op {
        Op::Load { .. } => {
            earlier().all(|(_, write)| !memory::may_write(g, host, write.inst, inst, None))
        }
        Op::Phi | Op::Hint => true,
        _ => g[inst].op.is_pure() && g[inst].flags.contains(Flags::SAFE),
    };
    let between = gap(g, leaders.last()?, own)?
        .into_iter()
        .flat_map(|block| g[block].insts.clone());
    // The loop's guards run before its leaders do.
    between
        .chain(own.inspected.iter().chain(&own.nest.relied).copied())
        .all(is_blind)
        .then_some(())?;

    let mut tests = IndexSet::new();
    for ((plan, first), second) in
        earlier().flat_map(|first| own.nest.accesses.iter().map(move |second| (first, second)))
    {
        let walks = Walk::of(g, plan, first).zip(Walk::of(g, own, second));
        // A workspace may get another type in the later loop.
        let retypes = || {
            let (writer, inst) = g[second.inst].origin.zip(g[first.inst].origin)?;
            Some(host.may_retype(
                writer,
                Touched {
                    inst,
                    source: !first.writes,
                },
                None,
            ))
        };
        if hits(first, second) || hits(second, first) || second.writes && retypes() != Some(false) {
            let (earlier, later) =
                walks.filter(|(own, _)| own.start.values().all(|leaf| is_lasting(g, leaf)))?;
            let is_alike = earlier.stride == later.stride
                && earlier.size.max(later.size) <= later.stride.abs();
            // A body may read an index in another iteration than the original does.
            let may_share = is_alike && !plan.nest.relied.contains(&first.inst);
            tests.insert(Pair {
                walks: [earlier, later],
                may_share,
            });
        }
    }
    (tests.len() <= MAX_TESTS).then(|| tests.into_iter().collect())
}

/// Links the dispatched loops that can run as one.
pub fn link(g: &Graph, host: &dyn Host, decisions: &mut [Decision]) {
    let plans = decisions.iter().enumerate();
    let mut plans: Vec<_> = plans
        .filter_map(|(at, own)| Some((at, own.plan.as_ref()?)))
        .collect();
    plans.sort_by_key(|(_, plan)| {
        let of = &g[plan.nest.source];
        (of.parent, g[of.header].rank)
    });
    let (mut leaders, mut links) = (Vec::new(), Vec::new());
    for pair in plans.windows(2) {
        let [(first, leader), (second, own)] = [pair[0], pair[1]];
        leaders.push(leader);
        let may_link = leaders.len() <= MAX_LEADERS
            && leader.only_writes(g)
            && leader.has(Kind::Independent)
            && (own.has(Kind::Independent) || own.has(Kind::Trailing));
        match may_link.then(|| tests(g, host, &leaders, own)).flatten() {
            Some(tests) => links.push(([first, second], leader.nest.source, tests)),
            None => leaders.clear(),
        }
    }
    for ([first, second], leader, tests) in links {
        decisions[first]
            .plan
            .iter_mut()
            .for_each(|plan| plan.chain.leads = true);
        let Decision { plan, report, .. } = &mut decisions[second];
        if let Some(Plan { chain, .. }) = plan {
            (chain.leader, chain.tests) = (Some(leader), tests);
        }
        report.summary += "; it follows the loop before it with no join";
    }
    for Decision { plan, .. } in decisions {
        plan.take_if(|plan| plan.has(Kind::Trailing) && plan.chain.leader.is_none());
    }
}
