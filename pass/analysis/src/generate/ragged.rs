//! Starts the rows of a few iterations in SIMD lanes: see [`Ragged`].
//!
//! The lanes write nothing but their sums, to the stack. Each iteration then runs as ever, but
//! takes up its row where the lanes left it. So the lanes may stop at any point.

use super::copier::{Copier, Unchanged};
use super::wide::{Wide, Widened};
use crate::code::*;
use crate::model::*;
use crate::plan::Ragged;
use rustc_hash::FxHashMap;

/// The state of one row's loop between its executions.
pub struct Rows<'p> {
    ragged: &'p Ragged,
    inner: Loop,
    width: u32,
    /// The first iteration of the group, and how many elements of each row the lanes have done.
    group: Var,
    done: Var,
    /// For each sum, where the lanes leave it.
    slots: Vec<Reg>,
}

impl<'p> Rows<'p> {
    pub fn new(c: &Copier, inner: Loop, ragged: &'p Ragged, vector_bits: u32) -> Self {
        let (b, width) = (c.b, vector_bits / ragged.bits);
        let slot = |_| b.stack(8 * u64::from(width), 8);
        Rows {
            ragged,
            inner,
            width,
            group: b.var(b.word(-i64::from(width))),
            done: b.var(b.word(0)),
            slots: ragged.sums.iter().map(slot).collect(),
        }
    }

    /// Runs before each inner loop. For the row's, returns how many of its iterations are done.
    pub fn lead(&self, c: &mut Copier, next: Loop) -> Option<Reg> {
        let (b, g, nest, width) = (c.b, c.g, &c.plan.nest, i64::from(self.width));
        let of = g[self.inner].parent?;
        if next == of {
            b.set(self.group, b.word(-width));
        }
        (next == self.inner).then_some(())?;
        let own = c.value(g[of].counter);
        b.when(
            b.cmp(b.add(b.get(self.group), width), Pred::SLE, own),
            || {
                b.set(self.group, own);
                b.set(self.done, b.word(0));
                let until = match of == nest.top {
                    true => c.params.hi,
                    false => c.trips(of),
                };
                let (outer, end) = (c.map.clone(), b.label());
                b.leave_if(b.cmp(b.sub(until, own), Pred::SLT, width), end);
                self.start_group(c, own, end);
                b.fall_to(end);
                c.map = outer;
            },
        );
        b.when(b.cmp(b.get(self.done), Pred::Ne, 0), || {
            let lane = b.sub(own, b.get(self.group));
            for (&sum, &slot) in self.ragged.sums.iter().zip(&self.slots) {
                let offset = b.mul(lane, i64::from(g[sum].ty.bytes()));
                c.set(sum, b.load(g[sum].ty, b.offset(slot, offset)));
            }
        });
        Some(b.get(self.done))
    }

    fn start_group(&self, c: &mut Copier, first: Reg, give_up: Label) {
        let (b, g, Ragged { path, sums, .. }) = (c.b, c.g, self.ragged);
        let last = c.plan.nest.trips[&self.inner].last;
        let (mut lanes, mut shortest) = (Vec::new(), b.word(i64::MAX));
        for lane in 0..self.width {
            c.approach(
                b.count(first, i64::from(lane)),
                path,
                give_up,
                &mut Unchanged,
            );
            shortest = b.umin(shortest, c.value(last));
            lanes.push(c.map.clone());
        }
        let mut wide = Widened::at_rows(g, path, &lanes);
        let start = |&sum: &Value| b.var(wide.vector(c, g.first_and_next(sum).0));
        let vars: Vec<_> = sums.iter().map(start).collect();

        let cycle = b.open();
        let at = b.get(self.done);
        b.leave_if(b.cmp(at, Pred::Eq, shortest), cycle.exit);
        wide.enter_row(
            c,
            self.inner,
            at,
            sums.iter().copied().zip(vars.iter().copied()),
        );
        let mut step = Masked {
            wide,
            masks: FxHashMap::default(),
            stop: cycle.exit,
        };
        for &block in &g[self.inner].blocks {
            step.block(c, self.inner, block);
        }
        for (&sum, &var) in sums.iter().zip(&vars) {
            b.set(var, step.wide.vector(c, g.first_and_next(sum).1));
        }
        b.set(self.done, b.count(at, 1));
        b.close(cycle, Hints::AS_WRITTEN);
        for (&var, &slot) in vars.iter().zip(&self.slots) {
            b.write(slot, 0, b.get(var));
        }
    }
}

/// One iteration of a row's loop in all lanes, which runs every block and selects among the
/// results.
struct Masked {
    wide: Widened,
    /// The lanes that run each block that not all do.
    masks: FxHashMap<Block, Reg>,
    stop: Label,
}

impl Masked {
    /// The lanes that go from one block to another.
    fn edge(&self, c: &mut Copier, from: Block, to: Block) -> Reg {
        let (b, data) = (c.b, &c.g[from]);
        let [none, all] = [false, true].map(|truth| self.wide.splat(b, b.truth(truth)));
        let taken = match data.exit {
            Exit::Branch(condition) => {
                let [yes, no] = [0, 1].map(|side| if data.succs[side] == to { all } else { none });
                b.select(self.wide.vector(c, condition), yes, no)
            }
            _ => all,
        };
        // Unlike `and`, a select ignores the poison of lanes that are not there.
        (self.masks.get(&from)).map_or(taken, |&mask| b.select(mask, taken, none))
    }

    fn block(&mut self, c: &mut Copier, of: Loop, block: Block) {
        let (b, g) = (c.b, c.g);
        if block != g[of].header {
            let preds = &g[block].preds;
            let edges: Vec<_> = preds
                .iter()
                .map(|&from| self.edge(c, from, block))
                .collect();
            if !g.dominates(block, g[of].latch) {
                let any = edges.iter().copied().reduce(|any, edge| b.or(any, edge));
                self.masks.extend(any.map(|any| (block, any)));
            }
            for phi in g.phis(block) {
                let mut ways = g[phi].args.iter().map(|&arg| self.wide.vector(c, arg));
                let first = ways.next().expect("a phi has an operand");
                let chosen = (ways.zip(&edges[1..]))
                    .fold(first, |rest, (own, &edge)| b.select(edge, own, rest));
                self.wide.insert(phi, Wide::Vector(chosen));
            }
        }
        for &inst in g[block].insts.iter().filter(|&&inst| g[inst].op != Op::Phi) {
            match (&g[inst].op, self.masks.get(&block).copied()) {
                (Op::Math, mask) => self.square_root(c, inst, mask),
                (Op::Load { .. }, Some(mask)) => self.masked_load(c, inst, mask),
                _ => self.wide.widen(c, inst),
            }
        }
    }

    /// The lanes stop before one would set `errno`.
    fn square_root(&mut self, c: &mut Copier, call: Value, mask: Option<Reg>) {
        let (b, square) = (c.b, self.wide.vector(c, c.g[call].args[0]));
        let root = b.op(Op::Float(Float::Sqrt), b.ty(square), &[square]);
        let is_nan = Op::FloatCmp(Outcomes {
            equal: false,
            greater: false,
            less: false,
            unordered: true,
        });
        let none = self.wide.splat(b, b.truth(false));
        let fails = b.op(is_nan, b.ty(none), &[root, root]);
        let fails = mask.map_or(fails, |mask| b.select(mask, fails, none));
        let fails = b.convert(fails, Ty::Int(self.wide.width), Sign::Unsigned);
        b.leave_if(b.cmp(fails, Pred::Ne, 0), self.stop);
        self.wide.insert(call, Wide::Vector(root));
    }

    /// A lane that does not run the load reads the context instead.
    fn masked_load(&mut self, c: &mut Copier, load: Value, mask: Reg) {
        let lane = |lane| {
            let (b, address) = (c.b, self.wide.scalar(c, c.g[load].args[0], lane));
            let runs = b.emit(Action::Extract(lane), Ty::BOOL, &[mask]);
            b.load(c.g[load].ty, b.select(runs, address, c.params.context))
        };
        let lanes = (0..self.wide.width).map(lane).collect();
        self.wide.insert(load, Wide::Scalars(lanes));
    }
}
