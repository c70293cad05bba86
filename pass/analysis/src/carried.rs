//! The values that one iteration of the top loop hands to the next, and how a chunk of iterations
//! can do without them.
//!
//! A value's *web* is everything in the nest that is computed from it.

use crate::model::*;
use crate::nest::Nest;
use crate::obstacle::Obstacle;
use crate::slice::{Need, Slice};
use compass_abi::MAX_TERM_WORDS;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// The cost of a load that must wait for the one before it.
const CHASE_COST: u64 = 8;

type Web = BTreeSet<Value>;

#[derive(Clone, Debug, PartialEq)]
pub enum Carry {
    /// Only ever combined with other values by an associative operation. A chunk starts from the
    /// operation's identity.
    Reduced(Op),
    /// Only ever replaced. A chunk's value counts if the phi `taken` is true, and it beats the
    /// best so far in the contest, if there is one.
    Chosen {
        taken: Value,
        contest: Option<Contest>,
    },
    /// A flag that `Chosen` values name.
    Taken,
    /// Only ever added to, but also used. A first pass finds what each chunk adds.
    Summed,
    /// The same, but what is added depends on its value and on memory that the loop writes. A chunk
    /// can only start from a guess.
    Guessed,
    /// Anything else that is cheap. One thread works out its value at the start of each chunk.
    Replayed,
    /// Used for nothing but its own next value. Chunks note the other operands of each step, and
    /// the steps are taken later, in order.
    Streamed(Vec<Step>),
}

impl Carry {
    /// Whether a chunk is told the value that it starts with.
    pub fn is_prepared(&self) -> bool {
        matches!(self, Carry::Summed | Carry::Guessed | Carry::Replayed)
    }
}

/// A search for a least or greatest value: `test` of a candidate and the phi `best` is `wins`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contest {
    pub best: Value,
    pub test: Value,
    pub candidate: Value,
    pub wins: bool,
}

/// The part of a streamed web that is in one block.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub input: Value,
    pub insts: Vec<Value>,
    pub operands: Vec<Value>,
}

/// Each carried value that is not an induction variable.
#[derive(Default)]
pub struct Carried {
    pub kinds: BTreeMap<Value, Carry>,
    /// The webs of reduced values.
    pub partial: Web,
    /// The webs of streamed values.
    pub streamed: Web,
}

impl Carried {
    pub fn find(g: &mut Graph, nest: &Nest) -> Result<Carried, Obstacle> {
        let phis = g
            .phis(g[nest.top].header)
            .filter(|&phi| !nest.is_induction(g, phi));
        let phis: Vec<_> = phis.collect();
        let mut found = Carried::default();
        for &phi in &phis {
            let web = web(g, nest, phi, |_| true);
            if is_closed(g, nest, phi, &web)
                && let Some(op) = combiner(g, nest, &web, &web).filter(|op| match op {
                    Op::Index(_) => false,
                    Op::Float(_) => has_one_zero(g, phi, &web),
                    _ => true,
                })
            {
                found.kinds.insert(phi, Carry::Reduced(op));
                found.partial.extend(web);
                continue;
            }
            found.contest(g, nest, phi, &phis);
        }
        for &phi in &phis {
            if !found.kinds.contains_key(&phi) {
                let kind = found.classify(g, nest, phi)?;
                found.kinds.insert(phi, kind);
            }
        }
        Ok(found)
    }

    fn classify(&mut self, g: &mut Graph, nest: &Nest, phi: Value) -> Result<Carry, Obstacle> {
        let web = web(g, nest, phi, |_| true);
        let closed = is_closed(g, nest, phi, &web);
        if closed && web.iter().all(|&member| only_passes(g, member, &web)) {
            let taken = shadow(g, nest, phi, &web, None);
            self.kinds.insert(taken, Carry::Taken);
            return Ok(Carry::Chosen {
                taken,
                contest: None,
            });
        }
        let slice = Slice::new(g, nest, [Need::Value(phi)]);
        let own: Web = web.intersection(&slice.values).copied().collect();
        let decides = slice
            .branches
            .iter()
            .any(|&block| g[block].exit.condition().is_some_and(|c| web.contains(&c)));
        let next = g.first_and_next(phi).1;
        let adds = |own: &Web| {
            matches!(
                combiner(g, nest, own, &web),
                Some(Op::Bin(Bin::Add) | Op::Index(_))
            ) && own.contains(&next)
        };
        if !decides && adds(&own) && slice.carried(g, nest).eq([phi]) {
            return Ok(Carry::Summed);
        }
        let sources = nest.sources(g, vec![next]);
        if adds(
            &own.iter()
                .copied()
                .filter(|member| sources.contains(member))
                .collect(),
        ) && slice
            .reads(g, nest)
            .any(|load| !nest.steady.contains(&load))
        {
            return Ok(Carry::Guessed);
        }
        let all = nest.cost(g, nest.top, &|_| true);
        let is_float = matches!(g[phi].ty, Ty::Float(_));
        if let Some(steps) = closed.then(|| steps(g, nest, phi, &web)).flatten() {
            // Noting a term costs about as much as a few instructions of the loop.
            let noting = 5 * nest
                .cost(g, nest.top, &|inst| {
                    steps.iter().any(|step| step.insts[0] == inst)
                })
                .max(1);
            let vectorises = g[nest.top].children.is_empty()
                && web
                    .iter()
                    .any(|&member| g[member].flags.contains(Flags::LOOSE));
            if vectorises || nest.cost(g, nest.top, &|inst| !web.contains(&inst)) < noting {
                return Err(if is_float {
                    Obstacle::OrderedSum(phi)
                } else {
                    Obstacle::Recurrence(phi)
                });
            }
            self.streamed.extend(web);
            return Ok(Carry::Streamed(steps));
        }
        let waits = nest.cost(g, nest.top, &|inst| {
            own.contains(&inst) && g[inst].op.is_load()
        });
        let ahead = nest.cost(g, nest.top, &|inst| slice.values.contains(&inst));
        let cheap = ahead.saturating_add(waits.saturating_mul(CHASE_COST)) <= all / 2;
        if cheap {
            Ok(Carry::Replayed)
        } else {
            Err(Obstacle::Recurrence(phi))
        }
    }

    /// Finds out if `best` is the running least or greatest of some candidates, and which other
    /// phis change along with it.
    fn contest(&mut self, g: &mut Graph, nest: &Nest, best: Value, phis: &[Value]) -> Option<()> {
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

    pub fn any(&self, test: impl Fn(&Carry) -> bool) -> bool {
        self.kinds.values().any(test)
    }

    /// The values whose start in each chunk an earlier pass finds.
    pub fn prepared(&self) -> impl Iterator<Item = Value> + '_ {
        let kinds = self.kinds.iter();
        kinds
            .filter(|(_, kind)| kind.is_prepared())
            .map(|(&phi, _)| phi)
    }
}

fn web(g: &Graph, nest: &Nest, phi: Value, follows: impl Fn(Value) -> bool) -> Web {
    let (mut web, mut work) = (Web::from([phi]), vec![phi]);
    while let Some(value) = work.pop() {
        for &user in nest.users(value) {
            if follows(user) && web.insert(user) && g.carrier(user) != Some(nest.top) {
                work.push(user);
            }
        }
    }
    web
}

/// Whether nothing in the web matters but the phi's own next value.
fn is_closed(g: &Graph, nest: &Nest, phi: Value, web: &Web) -> bool {
    let next = g.first_and_next(phi).1;
    web.contains(&next)
        && web.iter().all(|&member| {
            let computes = g[member].op.is_pure() && g[member].flags.contains(Flags::SAFE)
                || g[member].op == Op::Phi;
            let own = member == phi || g.carrier(member) != Some(nest.top);
            computes
                && own
                && !nest.is_condition(member)
                && (member == next || !nest.is_result(member))
        })
}

/// Whether the member is one of its operands, chosen by something outside the web.
fn only_passes(g: &Graph, member: Value, web: &Web) -> bool {
    g[member].op == Op::Phi || g[member].op == Op::Select && !web.contains(&g[member].args[0])
}

/// Whether, besides, it can be nothing but the web's value.
fn keeps(g: &Graph, nest: &Nest, member: Value, web: &Web) -> bool {
    let mut operands = g[member]
        .args
        .iter()
        .skip(usize::from(g[member].op == Op::Select));
    g.carrier(member) == Some(nest.top)
        || only_passes(g, member, web) && operands.all(|arg| web.contains(arg))
}

/// The one associative operation that `members` apply to the value, with operands outside `web`.
fn combiner(g: &Graph, nest: &Nest, members: &Web, web: &Web) -> Option<Op> {
    let mut found = None;
    for &member in members {
        if keeps(g, nest, member, members) && only_passes(g, member, web) {
            continue;
        }
        let own: Vec<_> = g[member].args.iter().map(|arg| web.contains(arg)).collect();
        let op = match (&g[member].op, &own[..]) {
            (Op::Bin(Bin::Sub), [true, false]) if g[member].ty.integer_bits().is_some() => {
                Op::Bin(Bin::Add)
            }
            (Op::Index(_), [true, false]) => Op::Index(1),
            (op, [true, false] | [false, true]) if identity(op, g[member].ty).is_some() => {
                op.clone()
            }
            _ => return None,
        };
        if *found.get_or_insert(op.clone()) != op {
            return None;
        }
    }
    found
}

/// Whether no value that a float reduction sees is a negative zero. Which of two zeros `fmin` and
/// `fmax` return depends on the order of their operands.
fn has_one_zero(g: &Graph, phi: Value, web: &Web) -> bool {
    let first = &g[g.first_and_next(phi).0];
    let steps = web
        .iter()
        .filter(|&&member| matches!(g[member].op, Op::Float(_)));
    let mut operands = steps.flat_map(|&step| &g[step].args);
    first.op == Op::Constant
        && first.flags.contains(Flags::NNEG)
        && operands.all(|arg| web.contains(arg) || g[*arg].op == Op::Float(Float::Abs))
}

/// The bits of the value that an associative operation leaves others unchanged by.
pub fn identity(op: &Op, ty: Ty) -> Option<i64> {
    match (op, ty) {
        (Op::Float(Float::MinNum | Float::MaxNum), Ty::Float(bits @ (32 | 64))) => {
            Some(i64::MAX >> (64 - bits))
        }
        (Op::Bin(bin), Ty::Int(bits @ ..=64)) => match bin {
            Bin::Add | Bin::Or | Bin::Xor | Bin::UMax => Some(0),
            Bin::Mul => Some(1),
            Bin::And | Bin::UMin => Some(-1),
            Bin::SMin => Some(i64::MAX >> (64 - bits)),
            Bin::SMax => Some(i64::MIN >> (64 - bits)),
            _ => None,
        },
        _ => None,
    }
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
fn shadow(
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

/// The web as steps, if at every point of the nest just one of its values is current.
fn steps(g: &Graph, nest: &Nest, phi: Value, web: &Web) -> Option<Vec<Step>> {
    let mut current = FxHashMap::<Block, Value>::default();
    let mut steps = Vec::new();
    for &block in &g[nest.top].blocks {
        let members = g[block]
            .insts
            .iter()
            .copied()
            .filter(|inst| web.contains(inst));
        let (phis, insts): (Vec<_>, Vec<_>) = members.partition(|&inst| g[inst].op == Op::Phi);
        let input = match phis[..] {
            [] => *g[block].preds.iter().find_map(|pred| current.get(pred))?,
            [only] => only,
            _ => return None,
        };
        let output = insts.last().copied().unwrap_or(input);
        current.insert(block, output);
        let args = insts.iter().flat_map(|&inst| &g[inst].args).copied();
        let (own, mut operands): (Vec<_>, Vec<_>) = args.partition(|arg| web.contains(arg));
        operands.retain(|&operand| g.defines(nest.top, operand));
        operands.sort();
        operands.dedup();
        let words = operands
            .iter()
            .map(|&operand| g[operand].ty.words())
            .sum::<u32>() as usize;
        if g[output].ty != g[phi].ty
            || words >= MAX_TERM_WORDS
            || !own.iter().all(|arg| *arg == input || insts.contains(arg))
        {
            return None;
        }
        if !insts.is_empty() {
            steps.push(Step {
                input,
                insts,
                operands,
            });
        }
    }
    let agrees = |&block: &Block| {
        let own = g.phis(block).find(|phi| web.contains(phi));
        let mut preds = g[block]
            .preds
            .iter()
            .filter(|&pred| current.contains_key(pred));
        let first = preds.clone().next().map(|pred| current[pred]);
        preds.all(|&pred| Some(current[&pred]) == own.map(|phi| g.incoming(phi, pred)).or(first))
    };
    (!steps.is_empty() && g[nest.top].blocks.iter().all(agrees)).then_some(steps)
}
