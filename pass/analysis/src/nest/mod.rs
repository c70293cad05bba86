//! A loop and all inside it, copied and brought to a normal form.
//!
//! A load is *steady* if no store of the nest looks as if it were meant for the same memory. The
//! normal form treats some steady loads as functions of their address: it hoists and merges them,
//! and undoes the recurrences that LLVM made of them. Those loads are *relied* on. The copy equals
//! the original if nothing in the nest writes what they read and each of `entry_checks` holds.
//! The planner proves or checks both.

mod access;
mod copy;
mod locals;
mod normalise;
mod phis;
mod zeros;

pub use access::{Access, Size};

use crate::host::Host;
use crate::induction::{Induction, Trips};
use crate::memory::ByObject;
use crate::model::*;
use crate::obstacle::{MAX_INSTS, Obstacle};
use crate::poly::Forms;
use petgraph::algo::dominators;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The trips assumed of an inner loop whose count is not known before the nest.
pub const USUAL_TRIPS: u64 = 8;

/// The most values that are seen to change places in turn.
const MAX_CYCLE: usize = 4;

pub struct Nest {
    /// The function's loop.
    pub source: Loop,
    /// Its copy. The copy's preheader holds what was hoisted.
    pub top: Loop,
    pub forms: Forms,
    pub trips: FxHashMap<Loop, Trips>,
    /// The block that the top loop leaves to after its last iteration.
    pub end: Block,
    /// Each phi of `end`, and its value after the last iteration.
    pub results: Vec<(Value, Value)>,
    /// Blocks with another edge out of the nest.
    pub side_exits: Vec<Block>,
    /// Stack slots whose contents do not outlive an iteration.
    pub locals: Vec<Value>,
    pub steady: FxHashSet<Value>,
    pub relied: BTreeSet<Value>,
    pub entry_checks: Vec<Value>,
    /// Accesses to memory other than the locals.
    pub accesses: Vec<Access>,
    /// For each block, where all ways on from it meet again within the iteration.
    joins: FxHashMap<Block, Block>,
    /// For each block, the blocks whose branches decide whether it runs.
    deciders: FxHashMap<Block, Vec<Block>>,
    users: FxHashMap<Value, Vec<Value>>,
    conditions: FxHashSet<Value>,
}

impl Nest {
    pub fn new(
        g: &mut Graph,
        host: &dyn Host,
        index: &ByObject,
        source: Loop,
    ) -> Result<Nest, Obstacle> {
        admit(g, source)?;
        let latch = g[source].latch;
        let end = g
            .exits(source)
            .find(|&(from, _)| from == latch)
            .ok_or(Obstacle::Uncounted)?
            .1;
        let (top, copies) = copy::copy_loop(g, source);
        let results = g.phis(end).map(|phi| (phi, g.incoming(phi, latch)));
        let results =
            results.map(|(phi, value)| (phi, copies.get(&value).copied().unwrap_or(value)));
        let side_exits = g.exits(top).filter(|&edge| edge != (g[top].latch, end));
        let mut nest = Nest {
            source,
            top,
            forms: Forms::new(top),
            trips: FxHashMap::default(),
            end,
            results: results.collect(),
            side_exits: side_exits.map(|(from, _)| from).collect(),
            locals: locals::find(g, top)?,
            steady: FxHashSet::default(),
            relied: BTreeSet::new(),
            entry_checks: Vec::new(),
            accesses: Vec::new(),
            joins: FxHashMap::default(),
            deciders: FxHashMap::default(),
            users: FxHashMap::default(),
            conditions: FxHashSet::default(),
        };
        normalise::normalise(g, host, index, &mut nest)?;
        nest.count_trips(g)?;
        nest.find_control(g);
        for user in g.insts(top) {
            for &arg in &g[user].args {
                nest.users.entry(arg).or_default().push(user);
            }
        }
        nest.conditions = nest.conditions(g).collect();
        Ok(nest)
    }

    fn count_trips(&mut self, g: &mut Graph) -> Result<(), Obstacle> {
        for inner in g.family(self.top) {
            let count = if inner == self.top {
                Trips::of_dispatched
            } else {
                Trips::of
            };
            match count(g, inner) {
                Some(trips) if inner != self.top || trips.plain && trips.test == g[inner].latch => {
                    self.trips.insert(inner, trips);
                }
                _ if inner == self.top => return Err(Obstacle::Uncounted),
                _ if !g[inner].finite => return Err(Obstacle::Endless),
                _ => {}
            }
        }
        Ok(())
    }

    /// Finds post-dominators and control dependences, as if no side exit were ever taken.
    fn find_control(&mut self, g: &Graph) {
        let LoopData { blocks, latch, .. } = &g[self.top];
        let mut reversed = DiGraph::<Block, ()>::new();
        let node: FxHashMap<_, _> = blocks
            .iter()
            .map(|&block| (block, reversed.add_node(block)))
            .collect();
        let onward = |from: Block| {
            g[from]
                .succs
                .iter()
                .copied()
                .filter(|to| node.contains_key(to))
        };
        for &from in blocks.iter().filter(|&from| from != latch) {
            for to in onward(from) {
                reversed.add_edge(node[&to], node[&from], ());
            }
        }
        let tree = dominators::simple_fast(&reversed, node[latch]);
        let joins = blocks
            .iter()
            .filter_map(|b| Some((*b, reversed[tree.immediate_dominator(node[b])?])));
        self.joins = joins.collect();
        for &from in blocks.iter().filter(|&from| from != latch) {
            for mut decided in onward(from) {
                while decided != self.joins[&from] {
                    self.deciders.entry(decided).or_default().push(from);
                    decided = self.joins[&decided];
                }
            }
        }
    }

    pub fn join(&self, block: Block) -> Block {
        self.joins[&block]
    }

    /// Whether the block has more than one way on within the nest.
    pub fn forks(&self, g: &Graph, block: Block) -> bool {
        g[block]
            .succs
            .iter()
            .filter(|&&to| g.contains(self.top, to))
            .count()
            > 1
    }

    pub fn deciders(&self, block: Block) -> &[Block] {
        self.deciders.get(&block).map_or(&[], Vec::as_slice)
    }

    pub fn users(&self, value: Value) -> &[Value] {
        self.users.get(&value).map_or(&[], Vec::as_slice)
    }

    /// The values that its branches test.
    pub fn conditions<'g>(&self, g: &'g Graph) -> impl Iterator<Item = Value> + use<'g> {
        let blocks = g[self.top].blocks.iter();
        blocks.filter_map(|&block| g[block].exit.condition())
    }

    /// Whether a branch tests the value.
    pub fn is_condition(&self, value: Value) -> bool {
        self.conditions.contains(&value)
    }

    pub fn is_result(&self, value: Value) -> bool {
        self.results.iter().any(|&(_, result)| result == value)
    }

    /// The counter's last value in a loop that always runs its full length, side exits aside.
    pub fn exact_last(&self, g: &Graph, of: Loop) -> Option<Value> {
        let trips = self.trips.get(&of)?;
        let mut exits = g.exits(of).filter(|&(_, to)| g.contains(self.top, to));
        let full =
            trips.plain && trips.test == g[of].latch && exits.all(|(from, _)| from == trips.test);
        full.then_some(trips.last)
    }

    pub fn is_local(&self, g: &Graph, address: Value) -> bool {
        !self.locals.is_empty() && self.locals.contains(&crate::memory::object(g, address))
    }

    /// Whether the value can differ between iterations of the top loop other than by the path
    /// taken.
    pub fn follows_top(&self, g: &Graph, value: Value) -> bool {
        self.follows(g, value, |_| true)
    }

    /// Whether it differs only as some carried values change places, like two buffers in a time
    /// loop. It then soon comes round again.
    pub fn cycles(&self, g: &Graph, value: Value) -> bool {
        let before =
            |&phi: &Value| (g.carrier(phi) == Some(self.top)).then(|| g.first_and_next(phi).1);
        let comes_back = |phi: Value| {
            let mut earlier = std::iter::successors(before(&phi), before).take(MAX_CYCLE);
            earlier.any(|own| own == phi)
        };
        self.follows_top(g, value) && !self.follows(g, value, |phi| !comes_back(phi))
    }

    /// `counts` says which of the top loop's phis are taken to differ.
    fn follows(&self, g: &Graph, value: Value, counts: impl Fn(Value) -> bool) -> bool {
        let (mut seen, mut work) = (FxHashSet::default(), vec![value]);
        while let Some(value) = work.pop() {
            if g.defines(self.top, value) && seen.insert(value) {
                let unsteady = g[value].op.is_load() && self.is_local(g, g[value].args[0]);
                let is_carried = g.carrier(value) == Some(self.top) && counts(value);
                if unsteady || is_carried || value == g[self.top].counter {
                    return true;
                }
                work.extend(&g[value].args);
            }
        }
        false
    }

    /// What some values are computed from within the nest, themselves included.
    pub fn sources(&self, g: &Graph, values: Vec<Value>) -> FxHashSet<Value> {
        normalise::sources(g, self, values, |_| true)
    }

    pub fn is_induction(&self, g: &Graph, value: Value) -> bool {
        Induction::of(g, value).is_some()
    }

    /// The values that a loop carries, but for induction variables.
    pub fn carried_by(&self, g: &Graph, of: Loop) -> impl Iterator<Item = Value> {
        g.phis(g[of].header)
            .filter(move |&phi| !self.is_induction(g, phi))
    }

    /// The cost of one iteration of a loop, counting the instructions that `counts` accepts.
    pub fn cost(&self, g: &Graph, of: Loop, counts: &impl Fn(Value) -> bool) -> u64 {
        let inner = g[of].children.iter().map(|&child| {
            let known = self
                .trips
                .get(&child)
                .and_then(|trips| constant(g, trips.last));
            self.cost(g, child, counts)
                .saturating_mul(known.map_or(USUAL_TRIPS, |last| last.saturating_add(1)))
        });
        inner.fold(own_cost(g, of, counts), u64::saturating_add)
    }
}

/// The cost of one iteration without its inner loops.
pub fn own_cost(g: &Graph, of: Loop, counts: &impl Fn(Value) -> bool) -> u64 {
    let own = g
        .insts(of)
        .filter(|&inst| g[g.block_of(inst)].owner == Some(of) && counts(inst));
    own.map(|inst| g[inst].op.cost()).sum()
}

/// The value of a trip count whose operands are all constants.
pub fn constant(g: &Graph, value: Value) -> Option<u64> {
    let inst = &g[value];
    let mask = |ty: Ty| Some(u64::MAX >> (64 - ty.integer_bits()?));
    let arg = |at: usize| constant(g, inst.args[at]);
    let signed = |at: usize| {
        let spare = 64 - g[inst.args[at]].ty.integer_bits()?;
        Some((arg(at)? << spare) as i64 >> spare)
    };
    let ordered = |sign| match sign {
        Sign::Signed => Some(signed(0)?.cmp(&signed(1)?)),
        Sign::Unsigned => Some(arg(0)?.cmp(&arg(1)?)),
    };
    let result = match inst.op {
        Op::Int(int) => int as u64,
        _ if inst.origin.is_some() => return None,
        Op::Bin(Bin::Add) => arg(0)?.wrapping_add(arg(1)?),
        Op::Bin(Bin::Sub) => arg(0)?.wrapping_sub(arg(1)?),
        Op::Bin(Bin::UDiv) => arg(0)?.checked_div(arg(1)?)?,
        Op::Bin(Bin::URem) => arg(0)?.checked_rem(arg(1)?)?,
        Op::Cast(Cast::Extend(Sign::Signed)) => signed(0)? as u64,
        Op::Cast(_) => arg(0)?,
        Op::Cmp(Pred::Lt(sign)) => ordered(sign)?.is_lt().into(),
        Op::Cmp(Pred::Le(sign)) => ordered(sign)?.is_le().into(),
        Op::Select => arg(if arg(0)? != 0 { 1 } else { 2 })?,
        _ => return None,
    };
    Some(result & mask(inst.ty)?)
}

/// Refuses a loop that holds something that no plan can move.
fn admit(g: &Graph, source: Loop) -> Result<(), Obstacle> {
    if g[source].opted_out {
        return Err(Obstacle::OptedOut);
    }
    for (count, inst) in g.insts(source).enumerate() {
        match g[inst].op {
            _ if count > MAX_INSTS => return Err(Obstacle::TooLarge),
            Op::Unknown(why) => return Err(Obstacle::Opaque(inst, why)),
            Op::Promise { .. } => return Err(Obstacle::Opaque(inst, Opaque::Call)),
            Op::Stack { .. } => return Err(Obstacle::Opaque(inst, Opaque::Other)),
            _ if zeros::is_fickle(g, source, inst) => return Err(Obstacle::Zeros(inst)),
            Op::Errno => return Err(Obstacle::Errno(inst)),
            Op::Load { .. } | Op::Store { .. }
                if g[crate::memory::object(g, g[inst].args[0])].op == Op::Errno =>
            {
                return Err(Obstacle::Errno(inst));
            }
            _ => {}
        }
    }
    let jumps = g[source]
        .blocks
        .iter()
        .all(|&block| !matches!(g[block].exit, Exit::Other));
    if jumps {
        Ok(())
    } else {
        Err(Obstacle::Uncounted)
    }
}

/// Whether `first` has run whenever `second` runs.
pub fn precedes_always(g: &Graph, first: Value, second: Value) -> bool {
    let (above, below) = (g.block_of(first), g.block_of(second));
    if above != below {
        return g.dominates(above, below);
    }
    g[above]
        .insts
        .iter()
        .find(|&&inst| inst == first || inst == second)
        == Some(&first)
        && first != second
}
