//! Values that are only ever replaced: by the last candidate, or by the least or greatest.

use super::web::{Web, is_closed, keeps, web};
use super::{Carried, Carry};
use crate::model::*;
use crate::nest::Nest;
use rustc_hash::FxHashMap;

/// A search for a least or greatest value: `test` of a candidate and the phi `best` is `wins`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contest {
    pub best: Value,
    pub test: Value,
    pub candidate: Value,
    pub wins: bool,
}

/// Whether `other` flows as `own` does, and changes exactly when the contest is won.
fn mirrors(
    g: &Graph,
    own: Value,
    other: Value,
    contest @ &(update, held, test, wins): &(Value, Value, Value, bool),
    pairs: &mut FxHashMap<Value, Value>,
) -> bool {
    if let Some(known) = pairs.insert(own, other) {
        return known == other;
    }
    let (own_inst, other_inst) = (&g[own], &g[other]);
    if own == update {
        return other_inst.op == Op::Select
            && other_inst.args[0] == test
            && mirrors(
                g,
                held,
                other_inst.args[if wins { 2 } else { 1 }],
                contest,
                pairs,
            );
    }
    let alike = own_inst.op == other_inst.op && own_inst.block == other_inst.block;
    match own_inst.op {
        Op::Phi if alike && pairs.len() == 1 => mirrors(
            g,
            g.first_and_next(own).1,
            g.first_and_next(other).1,
            contest,
            pairs,
        ),
        Op::Phi | Op::Select if alike => {
            let from = usize::from(own_inst.op == Op::Select);
            let mut operands = own_inst.args.iter().zip(&other_inst.args).skip(from);
            own_inst.args[..from] == other_inst.args[..from]
                && operands.all(|(&a, &b)| mirrors(g, a, b, contest, pairs))
        }
        _ => false,
    }
}

/// Adds a web of flags to the nest that says whether the phi's value has been replaced, and
/// returns its carried phi.
pub(super) fn shadow(
    g: &mut Graph,
    nest: &Nest,
    phi: Value,
    web: &Web,
    contest: Option<(Value, Value, Contest)>,
) -> Value {
    let (yes, no) = (g.int(Ty::BOOL, -1), g.int(Ty::BOOL, 0));
    let mut flags = FxHashMap::default();
    for &member in web {
        let op = if g[member].op == Op::Phi {
            Op::Phi
        } else {
            Op::Select
        };
        let (mut block, is_phi) = (g.block_of(member), op == Op::Phi);
        if let Some((_, _, contest)) = contest.filter(|&(update, ..)| update == member) {
            block = std::cmp::max_by_key(block, g.block_of(contest.test), |&block| g[block].depth);
        }
        let flag = g.derive(op, Ty::BOOL, &[], Flags::empty());
        g[flag].block = Some(block);
        flags.insert(member, flag);
        if is_phi {
            g[block].insts.insert(0, flag);
        }
    }
    for member in g
        .insts(nest.top)
        .filter(|member| web.contains(member))
        .collect::<Vec<_>>()
    {
        let flag_of = |arg: &Value| flags.get(arg).copied().unwrap_or(yes);
        let args = &g[member].args;
        let args = match contest {
            _ if member == phi => args
                .iter()
                .map(|arg| flags.get(arg).copied().unwrap_or(no))
                .collect(),
            Some((update, held, Contest { test, wins, .. })) if update == member => {
                if wins {
                    vec![test, yes, flags[&held]]
                } else {
                    vec![test, flags[&held], yes]
                }
            }
            _ if g[member].op == Op::Select => vec![args[0], flag_of(&args[1]), flag_of(&args[2])],
            _ => args.iter().map(flag_of).collect(),
        };
        g[flags[&member]].args = args;
    }
    flags[&phi]
}

impl Carried {
    /// Finds out if `best` is the running least or greatest of some candidates, and which other
    /// phis change along with it.
    pub(super) fn contest(
        &mut self,
        g: &mut Graph,
        nest: &Nest,
        best: Value,
        phis: &[Value],
    ) -> Option<()> {
        let is_test = |value: Value| matches!(g[value].op, Op::Cmp(_) | Op::FloatCmp(_));
        let own = web(g, nest, best, |user| !is_test(user));
        let mut tests = own
            .iter()
            .flat_map(|&member| nest.users(member))
            .copied()
            .filter(|&user| is_test(user));
        let (Some(test), None) = (tests.next(), tests.next()) else {
            return None;
        };
        let at = g[test].args.iter().position(|arg| own.contains(arg))?;
        let (held, candidate) = (g[test].args[at], g[test].args[1 - at]);
        let mut updates = own
            .iter()
            .copied()
            .filter(|&member| g[member].args.contains(&candidate));
        let (Some(update), None) = (updates.next(), updates.next()) else {
            return None;
        };
        let wins = match (&g[update].op, &g[update].args[..], &g[test].op) {
            (Op::Select, &[by, yes, no], _) if by == test && [yes, no].contains(&held) => {
                yes == candidate
            }
            (Op::Bin(bin), args, &Op::Cmp(pred)) if args.contains(&held) => {
                match (bin, if at == 1 { pred } else { pred.swapped() }) {
                    (Bin::SMax, Pred::Gt(Sign::Signed) | Pred::Ge(Sign::Signed))
                    | (Bin::UMax, Pred::Gt(Sign::Unsigned) | Pred::Ge(Sign::Unsigned))
                    | (Bin::SMin, Pred::Lt(Sign::Signed) | Pred::Le(Sign::Signed))
                    | (Bin::UMin, Pred::Lt(Sign::Unsigned) | Pred::Le(Sign::Unsigned)) => true,
                    (Bin::SMin, Pred::Gt(Sign::Signed) | Pred::Ge(Sign::Signed))
                    | (Bin::UMin, Pred::Gt(Sign::Unsigned) | Pred::Ge(Sign::Unsigned))
                    | (Bin::SMax, Pred::Lt(Sign::Signed) | Pred::Le(Sign::Signed))
                    | (Bin::UMax, Pred::Lt(Sign::Unsigned) | Pred::Le(Sign::Unsigned)) => false,
                    _ => return None,
                }
            }
            _ => return None,
        };
        // A NaN that won would restart the contest, which no merging of chunks can follow.
        let is_order = match g[test].op {
            Op::Cmp(pred) => !matches!(pred, Pred::Eq | Pred::Ne),
            Op::FloatCmp(holds) => holds.greater != holds.less && holds.unordered != wins,
            _ => false,
        };
        let passes = |member: Value| {
            member == update || keeps(g, nest, member, &own) && !g[member].args.contains(&test)
        };
        if !is_order || !is_closed(g, nest, best, &own) || !own.iter().all(|&member| passes(member))
        {
            return None;
        }
        let mut followers = vec![best];
        let mut seen = own.clone();
        for &phi in phis.iter().filter(|&&phi| phi != best) {
            let web = web(g, nest, phi, |_| true);
            let mut pairs = FxHashMap::default();
            if mirrors(g, best, phi, &(update, held, test, wins), &mut pairs)
                && pairs.len() == web.len()
                && is_closed(g, nest, phi, &web)
            {
                followers.push(phi);
                seen.extend(web);
            }
        }
        let whole = web(g, nest, best, |_| true);
        let leaks = whole
            .iter()
            .any(|member| *member != test && !seen.contains(member))
            || whole.contains(&candidate);
        let feeds_back = seen
            .iter()
            .filter(|&&member| g[member].op == Op::Select && g[member].args[0] == test)
            .any(|&member| seen.contains(&g[member].args[if wins { 1 } else { 2 }]));
        if leaks || feeds_back || nest.is_condition(test) || nest.is_result(test) {
            return None;
        }
        let contest = Contest {
            best,
            test,
            candidate,
            wins,
        };
        let taken = shadow(g, nest, best, &own, Some((update, held, contest)));
        self.kinds.insert(taken, Carry::Taken);
        self.kinds.extend(followers.into_iter().map(|phi| {
            (
                phi,
                Carry::Chosen {
                    taken,
                    contest: Some(contest),
                },
            )
        }));
        Some(())
    }
}
