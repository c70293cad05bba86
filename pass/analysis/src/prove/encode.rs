//! Values and paths as terms.
//!
//! An integer is its signed value. An operation that may wrap does so exactly; one whose flags
//! forbid it is unbounded, for its result would be poison. What is not understood is an unknown.
//! Each constraint only defines new unknowns, so none can contradict a path that was not taken.
//!
//! A value stands for its latest execution: in the loops around the point of interest, the current
//! iteration; in loops that have ended, the last.
//!
//! Most of a function has no bearing on a loop. So a block before the loop in which paths meet is
//! at first *vague*: all that is said is that its dominator ran too. Its paths are described once
//! a phi or a fact needs them.

use super::Prover;
use super::range::{Range, hull};
use super::surroundings::Pending;
use crate::facts::Knowledge;
use crate::induction::Induction;
use crate::model::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use z3::ast::{Ast, Bool, Int};
use z3::{Context, FuncDecl, SatResult, Solver, Sort};

/// How far back from a nest its surroundings are described.
const MAX_DEPTH: usize = 60;
/// The most values described in one query.
const MAX_VALUES: usize = 1500;
/// No loop finishes 2^56 iterations: that would take years.
const MAX_COUNTER: i128 = (1 << 56) - 1;

/// A loop whose iterations a query can tell apart.
pub struct Scope {
    pub of: Loop,
    /// Loads of memory that the loop does not change.
    pub steady: FxHashSet<Value>,
}

/// One iteration of a scope, or the code around all scopes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instance(usize);

impl Instance {
    pub const AROUND: Instance = Instance(0);
}

/// A steady load in some iteration.
#[derive(Clone)]
pub(super) struct Read<'c> {
    pub load: Value,
    pub instance: Instance,
    pub address: Int<'c>,
    pub value: Int<'c>,
}

pub struct Query<'a, 'c> {
    pub g: &'a Graph,
    pub(super) knowledge: &'a Knowledge,
    pub context: &'c Context,
    solver: &'a Solver<'c>,
    pub(super) scopes: Vec<&'a Scope>,
    ints: FxHashMap<(Value, Instance), Int<'c>>,
    truths: FxHashMap<(Value, Instance), Bool<'c>>,
    reached: FxHashMap<(Block, Instance), Bool<'c>>,
    vague: Vec<Block>,
    pub(super) turns: FxHashMap<(Block, Block), Bool<'c>>,
    pub(super) pending: Vec<Pending<'c>>,
    /// Nothing is put off for now.
    pub(super) is_eager: bool,
    pub(super) ranges: RefCell<FxHashMap<Int<'c>, Option<Range>>>,
    pub(super) products: Vec<[Int<'c>; 3]>,
    pub(super) reads: Vec<Read<'c>>,
    depth: usize,
}

impl Drop for Query<'_, '_> {
    fn drop(&mut self) {
        self.solver.pop(1);
    }
}

impl<'a, 'c> Query<'a, 'c> {
    pub fn new(prover: &'a Prover<'c>, g: &'a Graph, knowledge: &'a Knowledge) -> Self {
        let (context, solver) = prover.solver();
        solver.push();
        Query {
            g,
            knowledge,
            context,
            solver,
            scopes: Vec::new(),
            ints: FxHashMap::default(),
            truths: FxHashMap::default(),
            reached: FxHashMap::default(),
            vague: Vec::new(),
            turns: FxHashMap::default(),
            pending: Vec::new(),
            is_eager: false,
            ranges: RefCell::default(),
            products: Vec::new(),
            reads: Vec::new(),
            depth: 0,
        }
    }

    /// Some iteration of the scope.
    pub fn iteration(&mut self, scope: &'a Scope) -> Instance {
        self.scopes.push(scope);
        Instance(self.scopes.len())
    }

    pub fn assume(&self, claim: &Bool<'c>) {
        self.solver.assert(claim);
    }

    /// Whether no execution makes all of these true.
    pub fn rules_out(&self, claims: &[Bool<'c>]) -> bool {
        self.solver.check_assumptions(claims) == SatResult::Unsat
    }

    /// Some of the claims just ruled out, which cannot all be true either.
    pub fn core(&self) -> Vec<Bool<'c>> {
        self.solver.get_unsat_core()
    }

    /// A name for the claim that `rules_out` accepts.
    pub fn name(&self, claim: &Bool<'c>) -> Bool<'c> {
        let name = self.unknown_truth();
        self.assume(&name.implies(claim));
        name
    }

    pub fn unknown_truth(&self) -> Bool<'c> {
        Bool::fresh_const(self.context, "p")
    }

    pub(super) fn is_described(&self, value: Value) -> bool {
        let key = (value, Instance::AROUND);
        self.ints.contains_key(&key) || self.truths.contains_key(&key)
    }

    fn home(&self, block: Option<Block>, instance: Instance) -> Instance {
        let scope = instance.0.checked_sub(1).map(|at| self.scopes[at].of);
        match (scope, block) {
            (Some(of), Some(block)) if self.g.contains(of, block) => instance,
            _ => Instance::AROUND,
        }
    }

    /// Runs `describe` unless the query has grown too deep or too large.
    fn within_limits<T>(&mut self, describe: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let small = self.depth < MAX_DEPTH && self.ints.len() + self.reached.len() < MAX_VALUES;
        let result = small.then(|| describe(self)).flatten();
        self.depth -= 1;
        result
    }

    pub fn read_as(&mut self, value: Value, sign: Sign, instance: Instance) -> Int<'c> {
        let (term, bits) = (
            self.int(value, instance),
            self.g[value].ty.integer_bits().unwrap_or(64),
        );
        match sign {
            Sign::Signed => term,
            Sign::Unsigned => self.as_unsigned(term, bits),
        }
    }

    pub fn int(&mut self, value: Value, instance: Instance) -> Int<'c> {
        let instance = self.home(self.g[value].block, instance);
        if let Some(known) = self.ints.get(&(value, instance)) {
            return known.clone();
        }
        let term = match (self.g[value].ty, self.g.as_int(value)) {
            (_, Some(int)) => self.number(int),
            (Ty::BOOL, _) => self
                .truth(value, instance)
                .ite(&self.number(-1), &self.number(0)),
            (ty, _) => self
                .within_limits(|query| query.describe(value, instance))
                .unwrap_or_else(|| {
                    let unknown = Int::fresh_const(self.context, "v");
                    ty.integer_bits()
                        .map_or(unknown.clone(), |bits| self.bound(unknown, bits))
                }),
        };
        self.ints.insert((value, instance), term.clone());
        self.bound_carried(value, instance, &term);
        term
    }

    fn describe(&mut self, value: Value, at: Instance) -> Option<Int<'c>> {
        let g = self.g;
        let Inst {
            op,
            ty,
            args,
            flags,
            ..
        } = &g[value];
        let bits = ty.integer_bits()?;
        if !matches!(op, Op::Phi) && args.iter().any(|&arg| g[arg].ty.integer_bits().is_none()) {
            return None;
        }
        Some(match *op {
            Op::Bin(bin) => self.binary(bin, [args[0], args[1]], bits, *flags, at)?,
            // Bounds that need no choice of cases keep a sum of many truths easy.
            Op::Cast(Cast::Extend(Sign::Unsigned)) if g[args[0]].ty == Ty::BOOL => {
                let bit = self.confine(Int::fresh_const(self.context, "b"), (0, 1));
                let truth = self.truth(args[0], at);
                self.assume(&truth.ite(&bit.ge(&self.number(1)), &bit.le(&self.number(0))));
                bit
            }
            Op::Cast(Cast::Extend(_)) if flags.contains(Flags::NNEG) => self.int(args[0], at),
            Op::Cast(Cast::Extend(sign)) => self.read_as(args[0], sign, at),
            Op::Cast(Cast::Trunc) => {
                self.arithmetic(bits, *flags, |query, sign| query.read_as(args[0], sign, at))
            }
            Op::Cast(Cast::PtrToInt) if bits == 64 => self.int(args[0], at),
            Op::Select => self
                .truth(args[0], at)
                .ite(&self.int(args[1], at), &self.int(args[2], at)),
            Op::Index(scale) => {
                let offset = self.int(args[1], at) * self.number(scale);
                let exact = scale == 1 || flags.contains(Flags::NSW) || g[args[1]].ty != Ty::WORD;
                self.int(args[0], at) + if exact { offset } else { self.wrap(offset, 64) }
            }
            Op::Counter => self.confine(Int::fresh_const(self.context, "t"), (0, MAX_COUNTER)),
            Op::Phi if g.carrier(value).is_some() => self.induction(value, bits, at)?,
            Op::Phi => self.join(value, at),
            Op::Load { .. } => {
                let scope = self
                    .scopes
                    .iter()
                    .find(|scope| scope.steady.contains(&value))?;
                let sort = Sort::int(self.context);
                let memory = FuncDecl::new(
                    self.context,
                    format!("{}.{bits}", scope.of),
                    &[&sort],
                    &sort,
                );
                let address = self.int(args[0], at);
                let result = self.bound(memory.apply(&[&address]).as_int()?, bits);
                self.reads.push(Read {
                    load: value,
                    instance: at,
                    address,
                    value: result.clone(),
                });
                result
            }
            _ => return None,
        })
    }

    /// Says that `result` is the operand of the phi for the edge that was taken.
    pub(super) fn describe_join(&mut self, phi: Value, result: &Int<'c>, at: Instance) {
        let (g, block) = (self.g, self.g.block_of(phi));
        self.reach(block, at);
        self.sharpen(|own| own == block);
        let mut ranges = Vec::new();
        for (&from, &arg) in g[block].preds.iter().zip(&g[phi].args) {
            let (taken, arg) = (self.edge(from, block, at), self.int(arg, at));
            self.assume(&taken.implies(&result._eq(&arg)));
            ranges.push(self.range(&arg));
        }
        if let Some(Some(range)) = ranges.into_iter().reduce(|a, b| Some(hull(a?, b?))) {
            self.confine(result.clone(), range);
        }
    }

    fn induction(&mut self, phi: Value, bits: u32, at: Instance) -> Option<Int<'c>> {
        let g = self.g;
        let Induction {
            first,
            step,
            mut flags,
        } = Induction::of(g, phi)?;
        if g[phi].ty == Ty::Ptr {
            flags &= Flags::NSW;
        }
        let counter = self.int(g[g.carrier(phi)?].counter, at);
        Some(self.arithmetic(bits, flags, |query, sign| {
            step.iter()
                .fold(query.read_as(first, sign, at), |sum, &(value, factor)| {
                    let step = query.read_as(value, sign, at);
                    sum + query.product(step, counter.clone()) * query.number(factor)
                })
        }))
    }

    /// A counter stays within its loop's trips, and a rising value does not fall below its first.
    fn bound_carried(&mut self, value: Value, at: Instance, term: &Int<'c>) {
        let g = self.g;
        if g[value].op == Op::Counter {
            let of = g
                .headed_by(g.block_of(value))
                .expect("a counter is in a header");
            if let Some(trips) = self.knowledge.trips(of) {
                let last = self.read_as(trips.last, Sign::Unsigned, at);
                self.assume(&(term._eq(&self.number(0)) | term.le(&last)));
            }
        } else if let Some(rises) = self.knowledge.direction(value) {
            let first = self.int(g.first_and_next(value).0, at);
            let runs = self.reach(g.block_of(value), at);
            self.assume(&runs.implies(&if rises {
                term.ge(&first)
            } else {
                term.le(&first)
            }));
        }
    }

    pub fn truth(&mut self, value: Value, instance: Instance) -> Bool<'c> {
        let at = self.home(self.g[value].block, instance);
        if let Some(known) = self.truths.get(&(value, at)) {
            return known.clone();
        }
        let truth = self.within_limits(|query| query.describe_truth(value, at));
        let truth = truth.unwrap_or_else(|| self.unknown_truth());
        self.truths.insert((value, at), truth.clone());
        truth
    }

    fn describe_truth(&mut self, value: Value, at: Instance) -> Option<Bool<'c>> {
        let g = self.g;
        let args = &g[value].args;
        Some(match g[value].op {
            Op::Int(int) => Bool::from_bool(self.context, int != 0),
            Op::Bin(Bin::And) => self.truth(args[0], at) & self.truth(args[1], at),
            Op::Bin(Bin::Or) => self.truth(args[0], at) | self.truth(args[1], at),
            Op::Bin(Bin::Xor) => self.truth(args[0], at) ^ self.truth(args[1], at),
            Op::Select => self
                .truth(args[0], at)
                .ite(&self.truth(args[1], at), &self.truth(args[2], at)),
            Op::Cmp(pred) => {
                g[args[0]].ty.integer_bits()?;
                let sign = match pred {
                    Pred::Eq | Pred::Ne => Sign::Signed,
                    Pred::Lt(sign) | Pred::Le(sign) | Pred::Gt(sign) | Pred::Ge(sign) => sign,
                };
                let (a, b) = (
                    self.read_as(args[0], sign, at),
                    self.read_as(args[1], sign, at),
                );
                match pred {
                    Pred::Eq => a._eq(&b),
                    Pred::Ne => !a._eq(&b),
                    Pred::Lt(_) => a.lt(&b),
                    Pred::Le(_) => a.le(&b),
                    Pred::Gt(_) => a.gt(&b),
                    Pred::Ge(_) => a.ge(&b),
                }
            }
            _ => return None,
        })
    }

    /// The block ran in the current iteration of each loop around it.
    pub fn reach(&mut self, block: Block, instance: Instance) -> Bool<'c> {
        let at = self.home(Some(block), instance);
        if let Some(known) = self.reached.get(&(block, at)) {
            return known.clone();
        }
        let g = self.g;
        let is_vague =
            at == Instance::AROUND && g[block].preds.len() > 1 && g.headed_by(block).is_none();
        let reached = self.within_limits(|query| match g[block].idom.filter(|_| is_vague) {
            Some(above) => {
                let above = query.reach(above, at);
                query.vague.push(block);
                Some(query.name(&above))
            }
            None => Some(query.ways_to(block, at)),
        });
        let reached = reached.unwrap_or_else(|| self.unknown_truth());
        self.reached.insert((block, at), reached.clone());
        reached
    }

    fn ways_to(&mut self, block: Block, at: Instance) -> Bool<'c> {
        let g = self.g;
        let is_forward = |&&from: &&Block| g.headed_by(block).is_none_or(|of| g[of].latch != from);
        let ways = g[block].preds.iter().filter(is_forward);
        let ways = ways.map(|&from| self.edge(from, block, at));
        ways.reduce(|a, b| a | b)
            .unwrap_or(Bool::from_bool(self.context, true))
    }

    /// Describes the paths to the vague blocks that are `wanted`.
    fn sharpen(&mut self, wanted: impl Fn(Block) -> bool) {
        while let Some(at) = self.vague.iter().position(|&block| wanted(block)) {
            let block = self.vague.swap_remove(at);
            let ways = self.ways_to(block, Instance::AROUND);
            self.assume(&self.reached[&(block, Instance::AROUND)]._eq(&ways));
        }
    }

    /// Describes enough of the paths to tell whether they led through the block.
    pub fn trace_through(&mut self, through: Block) {
        let g = self.g;
        let rank = g[through].rank;
        self.sharpen(|block| {
            rank < g[block].rank && g[block].idom.is_some_and(|above| g[above].rank <= rank)
        });
    }

    /// Control went from one block straight to the other.
    pub fn edge(&mut self, from: Block, to: Block, at: Instance) -> Bool<'c> {
        self.reach(from, at) & self.turn(from, to, at)
    }

    pub(super) fn describe_turn(&mut self, from: Block, to: Block, at: Instance) -> Bool<'c> {
        let g = self.g;
        let BlockData {
            exit, succs, owner, ..
        } = &g[from];
        let mut taken = match exit {
            Exit::Branch(condition) if succs[0] != succs[1] => {
                let truth = self.truth(*condition, at);
                if succs[0] == to { truth } else { !truth }
            }
            Exit::Jump | Exit::Branch(_) => Bool::from_bool(self.context, true),
            Exit::Switch(..) | Exit::Other => self.unknown_truth(),
        };
        if let Some(left) = owner.filter(|&owner| !g.contains(owner, to))
            && let Some(trips) = self
                .knowledge
                .trips(left)
                .filter(|trips| trips.plain && trips.test == from)
        {
            taken &=
                self.int(g[left].counter, at)
                    ._eq(&self.read_as(trips.last, Sign::Unsigned, at));
        }
        taken
    }

    /// Relates two iterations of a loop, neither of which stands inside one of its inner loops.
    /// The result says that the first comes before the second.
    pub fn relate(&mut self, of: Loop, a: Instance, b: Instance) -> Bool<'c> {
        let g = self.g;
        let (first, second) = (self.int(g[of].counter, a), self.int(g[of].counter, b));
        for phi in g.phis(g[of].header) {
            let Some(rises) = self.knowledge.direction(phi) else {
                continue;
            };
            let next = g.first_and_next(phi).1;
            let ordered = |a: &Int<'c>, b: &Int<'c>| if rises { a.le(b) } else { a.ge(b) };
            let [own, other] = [a, b].map(|at| {
                (
                    self.int(phi, at),
                    self.int(next, at),
                    self.reach(g[of].latch, at),
                )
            });
            for (before, (_, next, ends), (later, ..)) in [
                (first.lt(&second), &own, &other),
                (second.lt(&first), &other, &own),
            ] {
                self.assume(&before.implies(&(ends & ordered(next, later))));
            }
            for (value, next, ends) in [&own, &other] {
                self.assume(&ends.implies(&ordered(value, next)));
            }
            let same = own.0._eq(&other.0) & (&own.2 & &other.2).implies(&own.1._eq(&other.1));
            self.assume(&first._eq(&second).implies(&same));
        }
        first.lt(&second)
    }
}
