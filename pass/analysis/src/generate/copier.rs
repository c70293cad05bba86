//! Writes a nest, or a slice of it, as code. Rewrites hook into the copy as it is made.

use super::builder::Builder;
use super::context::{Context, Params};
use crate::code::*;
use crate::induction::Induction;
use crate::model::*;
use crate::plan::Plan;
use crate::poly::Poly;
use crate::slice::Slice;
use rustc_hash::FxHashMap;

pub const FINISHED: i64 = -1;

#[allow(unused_variables)]
pub trait Hooks {
    /// Runs before an instruction. Returns true if it takes the instruction's place.
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        false
    }
    /// The address that an access uses in place of its operand `at`.
    fn address(&mut self, c: &mut Copier, inst: Value, at: usize, address: Reg) -> Reg {
        address
    }
    fn block_start(&mut self, c: &mut Copier, block: Block) {}
    fn block_end(&mut self, c: &mut Copier, block: Block) {}
    /// Runs on an edge, after the phis of its target are set.
    fn edge(&mut self, c: &mut Copier, from: Block, to: Block) {}
    /// Runs before an inner loop. It may run the first iterations itself, and say how many; or if
    /// nothing that the loop computes is used after it, all of them, and say [`FINISHED`].
    fn lead(&mut self, c: &mut Copier<'_>, of: Loop) -> Option<Reg> {
        None
    }
    /// Runs at the start of an iteration, and may skip to a later one.
    fn skip(&mut self, c: &mut Copier, of: Loop, counter: Reg) -> Option<Reg> {
        None
    }
    fn hints(&self, c: &Copier, of: Loop) -> Hints {
        Hints::default()
    }
}

pub struct Unchanged;

impl Hooks for Unchanged {}

/// Another's hooks, for looking ahead along a path.
pub struct WithoutWrites<'h, H>(pub &'h mut H);

impl<H: Hooks> Hooks for WithoutWrites<'_, H> {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        self.0.inst(c, inst) || c.g[inst].op.is_write()
    }

    fn block_end(&mut self, c: &mut Copier, block: Block) {
        self.0.block_end(c, block);
    }
}

pub struct Copier<'a> {
    pub b: &'a Builder,
    pub g: &'a Graph,
    pub plan: &'a Plan,
    pub params: Params,
    context: &'a Context,
    /// The loop's programs so far. This one may add some for itself to call.
    pub programs: &'a mut Vec<Code>,
    /// What to copy, if not everything.
    pub slice: Option<Slice>,
    /// Values that a hook looks after.
    pub left_out: Vec<&'a std::collections::BTreeSet<Value>>,
    /// Where side exits lead, if they are tested.
    pub side_exit: Option<Label>,
    /// Whether any load may give a value that the original loop would not see.
    pub may_be_stale: bool,
    /// Whether accesses get their classes.
    pub classed: bool,
    pub map: FxHashMap<Value, Reg>,
    vars: FxHashMap<Value, Var>,
}

impl<'a> Copier<'a> {
    pub fn new(
        b: &'a Builder,
        g: &'a Graph,
        plan: &'a Plan,
        context: &'a Context,
        programs: &'a mut Vec<Code>,
    ) -> Self {
        let params = Params::new(b);
        let (map, vars) = Default::default();
        Copier {
            b,
            g,
            plan,
            params,
            context,
            programs,
            slice: None,
            left_out: Vec::new(),
            side_exit: None,
            may_be_stale: false,
            classed: false,
            map,
            vars,
        }
    }

    pub fn keeps(&self, value: Value) -> bool {
        self.slice
            .as_ref()
            .is_none_or(|slice| slice.values.contains(&value))
            && !self.left_out.iter().any(|set| set.contains(&value))
    }

    pub fn value(&mut self, value: Value) -> Reg {
        if let Some(&reg) = self.map.get(&value) {
            return reg;
        }
        let (b, g, nest) = (self.b, self.g, &self.plan.nest);
        let inst = &g[value];
        let is_local = inst.ty == Ty::Ptr && nest.is_local(g, value);
        let reg = match inst.op {
            Op::Int(int) => return b.int(inst.ty, int),
            Op::Constant => {
                return b.emit(
                    Action::Host(inst.origin.expect("a constant is the host's")),
                    inst.ty,
                    &[],
                );
            }
            Op::Stack { bytes, align } if is_local => b.stack(bytes, align),
            _ if is_local || g.defines(nest.top, value) => {
                assert!(
                    inst.op.is_pure(),
                    "{value} is used where it has not been copied"
                );
                let args: Vec<_> = inst.args.iter().map(|&arg| self.value(arg)).collect();
                return self.like(value, &args);
            }
            _ => b.on_entry(|| b.read(inst.ty, self.params.context, self.context.take(g, value))),
        };
        self.map.insert(value, reg);
        reg
    }

    /// An instruction like `value`, on other operands.
    pub fn like(&self, value: Value, args: &[Reg]) -> Reg {
        let (g, inst) = (self.g, &self.g[value]);
        // An inspector may see stale values, and a partial sum may wrap where the whole does not.
        let steps = || {
            self.plan.nest.users(value).iter().any(|&user| {
                Induction::of(g, user).is_some_and(|_| g.first_and_next(user).1 == value)
            })
        };
        let may_wrap = self.may_be_stale
            || self.slice.is_some() && !steps()
            || self.plan.carried.partial.contains(&value)
            || self.plan.tallies.contains(&value);
        self.b
            .amend(self.b.op(inst.op.clone(), inst.ty, args), |instr| {
                instr.flags = if may_wrap {
                    Flags::empty()
                } else {
                    inst.flags & Flags::POISON
                };
                instr.origin = inst.origin;
                instr.class = self
                    .plan
                    .classes
                    .get(&value)
                    .copied()
                    .filter(|_| self.classed);
            })
    }

    /// The number of a counted loop's last iteration.
    pub fn last(&mut self, of: Loop) -> Reg {
        self.value(self.plan.nest.trips[&of].last)
    }

    /// How many iterations a counted loop has.
    pub fn trips(&mut self, of: Loop) -> Reg {
        self.b.count(self.last(of), 1)
    }

    /// Writes an instruction as it is.
    pub fn copy(&mut self, inst: Value) {
        let args: Vec<_> = self.g[inst]
            .args
            .iter()
            .map(|&arg| self.value(arg))
            .collect();
        self.map.insert(inst, self.like(inst, &args));
    }

    pub fn poly(&mut self, poly: &Poly) -> Reg {
        self.b.poly(poly, |value| self.value(value))
    }

    /// An address in a copy of an array, where `copy` stands for the address `first`. Both must be
    /// known on entry. The array's own start moves instead if it is fixed, which costs nothing.
    pub fn relocate(&mut self, address: Reg, array: Value, [copy, first]: [Reg; 2]) -> Reg {
        let b = self.b;
        let start = match self.g.defines(self.plan.nest.top, array) {
            true => first,
            false => b.on_entry(|| b.to_word(self.value(array))),
        };
        let moved = b.on_entry(|| b.offset(copy, b.sub(start, first)));
        b.offset(moved, b.sub(b.to_word(address), start))
    }

    /// An induction variable's value after so many iterations, given its first.
    pub fn advance(&mut self, induction: &Induction, first: Reg, count: Reg) -> Reg {
        let b = self.b;
        let step = self.poly(&self.plan.nest.forms.step(self.g, induction));
        b.moved(first, b.mul(step, count))
    }

    fn var(&mut self, value: Value) -> Var {
        *self
            .vars
            .entry(value)
            .or_insert_with(|| self.b.declare(self.g[value].ty))
    }

    /// Sets the value that a phi or a counter has when its block next starts.
    pub fn set(&mut self, phi: Value, reg: Reg) {
        let var = self.var(phi);
        self.b.set(var, reg);
    }

    /// That value.
    pub fn pending(&mut self, phi: Value) -> Reg {
        let var = self.var(phi);
        self.b.get(var)
    }

    /// Makes a loop's next iteration the one that `count` others come before.
    pub fn start_at(&mut self, of: Loop, count: Reg) {
        let g = self.g;
        self.set(g[of].counter, count);
        for phi in g.phis(g[of].header) {
            if let Some(induction) = Induction::of(g, phi).filter(|_| self.keeps(phi)) {
                let first = self.value(induction.first);
                let now = self.advance(&induction, first, count);
                self.set(phi, now);
            }
        }
    }

    /// Writes the iterations `from..hi` of the top loop, of which there is at least one. The caller
    /// has set the phis that are not induction variables, and finds their last values pending.
    pub fn run(&mut self, from: Reg, hooks: &mut impl Hooks) {
        let (b, g, top) = (self.b, self.g, self.plan.nest.top);
        self.start_at(top, from);
        let cycle = b.open();
        self.iteration(top, hooks);
        self.cross(g[top].latch, g[top].header, hooks);
        b.leave_if(
            b.cmp(self.pending(g[top].counter), Pred::Eq, self.params.hi),
            cycle.exit,
        );
        b.close(cycle, hooks.hints(self, top));
    }

    /// Writes one iteration of a loop, from the start of its header to just before its latch's
    /// branch.
    pub fn iteration(&mut self, of: Loop, hooks: &mut impl Hooks) {
        self.iteration_from(of, self.g[of].header, hooks);
    }

    /// The same from the start of a later block.
    pub fn iteration_from(&mut self, of: Loop, start: Block, hooks: &mut impl Hooks) {
        let (b, g) = (self.b, self.g);
        assert_eq!(g[of].blocks.last(), Some(&g[of].latch));
        let mut labels = FxHashMap::default();
        for &block in &g[of].blocks {
            match labels.get(&block) {
                Some(&label) => b.go_on_at(label),
                None if block == start => {}
                None => continue,
            }
            self.block(block, hooks);
            if block != g[of].latch {
                self.branch(block, &mut labels, hooks);
            }
        }
    }

    /// Writes the start of a loop's iteration, along a path from its header. If the iteration would
    /// leave the path, the code jumps to `astray`. Branches that meet again in the path are left
    /// out.
    pub fn approach(&mut self, count: Reg, path: &[Block], astray: Label, hooks: &mut impl Hooks) {
        let (b, g) = (self.b, self.g);
        self.start_at(g.headed_by(path[0]).expect("a header"), count);
        self.block(path[0], hooks);
        for (&from, &to) in path.iter().zip(&path[1..]) {
            if let (Exit::Branch(condition), [_]) = (&g[from].exit, &g[to].preds[..]) {
                let leaves = b.truth(g[from].succs[0] != to);
                b.leave_if(b.cmp(self.value(*condition), Pred::Eq, leaves), astray);
            }
            self.cross(from, to, hooks);
            self.block(to, hooks);
        }
    }

    fn block(&mut self, block: Block, hooks: &mut impl Hooks) {
        let g = self.g;
        if let Some(of) = g.headed_by(block) {
            let counter = self.pending(g[of].counter);
            if let Some(later) = hooks.skip(self, of, counter) {
                self.start_at(of, later);
            }
            let counter = self.pending(g[of].counter);
            self.map.insert(g[of].counter, counter);
        }
        for phi in g.phis(block) {
            if self.keeps(phi) {
                let reg = self.pending(phi);
                self.map.insert(phi, reg);
            }
        }
        hooks.block_start(self, block);
        for &inst in g[block].insts.iter().filter(|&&inst| g[inst].op != Op::Phi) {
            if !hooks.inst(self, inst) && self.keeps(inst) {
                let mut args: Vec<_> = g[inst].args.iter().map(|&arg| self.value(arg)).collect();
                let addresses = match g[inst].op {
                    Op::Load { .. } | Op::Store { .. } | Op::Fill => 1,
                    Op::Copy => 2,
                    _ => 0,
                };
                for (at, address) in args.iter_mut().enumerate().take(addresses) {
                    *address = hooks.address(self, inst, at, *address);
                }
                let reg = self.like(inst, &args);
                self.map.insert(inst, reg);
            }
        }
        hooks.block_end(self, block);
    }

    fn branch(
        &mut self,
        block: Block,
        labels: &mut FxHashMap<Block, Label>,
        hooks: &mut impl Hooks,
    ) {
        let (b, g, nest) = (self.b, self.g, &self.plan.nest);
        let tested = self.side_exit.is_some() && nest.side_exits.contains(&block);
        if !tested
            && (!nest.forks(g, block)
                || self
                    .slice
                    .as_ref()
                    .is_some_and(|slice| !slice.branches.contains(&block)))
        {
            return self.follow(block, nest.join(block), labels, hooks);
        }
        let targets: Vec<_> = g[block].succs.iter().map(|_| b.label()).collect();
        let condition = self.value(g[block].exit.condition().expect("it forks"));
        b.end(match &g[block].exit {
            Exit::Switch(_, cases) => End::Switch(condition, cases.clone(), targets.clone()),
            _ => End::Branch(condition, targets[0], targets[1]),
        });
        for (&to, label) in g[block].succs.iter().zip(targets) {
            b.go_on_at(label);
            match self.side_exit {
                _ if g.contains(nest.top, to) => self.follow(block, to, labels, hooks),
                Some(exit) => b.end(End::Jump(exit)),
                None => b.end(End::Unreachable),
            }
        }
    }

    fn follow(
        &mut self,
        from: Block,
        to: Block,
        labels: &mut FxHashMap<Block, Label>,
        hooks: &mut impl Hooks,
    ) {
        let (b, g) = (self.b, self.g);
        let label = *labels.entry(to).or_insert_with(|| b.label());
        let Some(of) = g.headed_by(to) else {
            self.cross(from, to, hooks);
            return b.end(End::Jump(label));
        };
        if g.contains(of, from) {
            self.cross(from, to, hooks);
            return b.end(End::Repeat(label, hooks.hints(self, of)));
        }
        self.cross(from, to, hooks);
        if let Some(done) = hooks.lead(self, of) {
            let (latch, exit) = g
                .exits(of)
                .find(|&(from, _)| from == g[of].latch)
                .expect("it is counted");
            if !g
                .phis(exit)
                .any(|phi| g.defines(of, g.incoming(phi, latch)))
            {
                let (finished, onward) = (b.label(), b.label());
                b.end(End::Branch(
                    b.cmp(done, Pred::Eq, FINISHED),
                    finished,
                    onward,
                ));
                b.go_on_at(finished);
                self.follow(latch, exit, labels, hooks);
                b.go_on_at(onward);
            }
            self.start_at(of, done);
        }
        b.end(End::Jump(label));
    }

    /// Sets the phis of `to` as the edge from `from` does.
    pub fn cross(&mut self, from: Block, to: Block, hooks: &mut impl Hooks) {
        let (b, g) = (self.b, self.g);
        if let Some(of) = g.headed_by(to) {
            let next = if g.contains(of, from) {
                b.count(self.map[&g[of].counter], 1)
            } else {
                b.word(0)
            };
            self.set(g[of].counter, next);
        }
        for phi in g.phis(to) {
            if self.keeps(phi) {
                let reg = self.value(g.incoming(phi, from));
                self.set(phi, reg);
            }
        }
        hooks.edge(self, from, to);
    }
}
