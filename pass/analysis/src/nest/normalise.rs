//! Brings a nest to its normal form: nothing is computed in a loop that could be computed before
//! it, nothing is computed twice, and no phi stands for a load.

use super::{Access, Nest, precedes_always};
use crate::host::Host;
use crate::memory::{self, ByObject};
use crate::model::*;
use crate::obstacle::Obstacle;
use crate::poly::{Forms, Poly};
use rustc_hash::{FxHashMap, FxHashSet};

/// Each round uncovers one more link of a chain of pointers.
const MAX_ROUNDS: usize = 12;

pub fn normalise(
    g: &mut Graph,
    host: &dyn Host,
    index: &ByObject,
    nest: &mut Nest,
) -> Result<(), Obstacle> {
    let mut originals = FxHashMap::default();
    for _ in 0..MAX_ROUNDS {
        nest.find_accesses(g, host)?;
        let mut usable = steering_loads(g, nest);
        usable.extend(&nest.relied);
        let mut round = Round {
            g,
            host,
            index,
            nest,
            originals: &mut originals,
            usable,
            replaced: FxHashMap::default(),
        };
        let changed = round.hoist() | round.merge() || round.undo_phis() || round.reuse_loads();
        nest.forms = Forms::new(nest.top);
        if !changed {
            break;
        }
    }
    remove_unused(g, nest);
    nest.find_accesses(g, host)?;
    nest.relied = nest
        .relied
        .iter()
        .copied()
        .filter(|load| nest.steady.contains(load))
        .collect();
    nest.relied.extend(steering_loads(g, nest));
    // Nothing checks a load that is not relied on, so it stays steady only if that is certain.
    for load in nest.accesses.iter().filter(|load| !load.writes) {
        let hits =
            |write: &Access| write.array == load.array && write.may_hit(load, g, host, nest.top);
        if !nest.relied.contains(&load.inst) && nest.accesses.iter().any(hits) {
            nest.steady.remove(&load.inst);
        }
    }
    Ok(())
}

/// What the values in `work` are computed from within the nest, themselves included.
pub(super) fn sources(
    g: &Graph,
    nest: &Nest,
    mut work: Vec<Value>,
    follows: impl Fn(Value) -> bool,
) -> FxHashSet<Value> {
    let mut seen = FxHashSet::default();
    while let Some(value) = work.pop() {
        let inside = g.defines(nest.top, value) || g[value].block == Some(g[nest.top].preheader);
        if inside && follows(value) && seen.insert(value) {
            work.extend(&g[value].args);
        }
    }
    seen
}

/// The steady integer loads that addresses, sizes or branches depend on.
fn steering_loads(g: &Graph, nest: &Nest) -> FxHashSet<Value> {
    let mut roots: Vec<_> = nest.conditions(g).collect();
    for access in &nest.accesses {
        roots.push(access.address);
        roots.extend(g[access.inst].args.get(2));
    }
    let integers = sources(g, nest, roots, |value| g[value].ty.integer_bits().is_some());
    integers
        .into_iter()
        .filter(|value| nest.steady.contains(value))
        .collect()
}

/// Drops what nothing uses. A load that stood for an unused phi goes too, and so is not checked.
fn remove_unused(g: &mut Graph, nest: &Nest) {
    let effects = nest
        .insts(g)
        .filter(|&inst| g[inst].op.is_write() || g[inst].op == Op::Math);
    let results = nest.results.iter().map(|&(_, value)| value);
    let roots = effects
        .chain(results)
        .chain(nest.conditions(g))
        .chain(nest.entry_checks.iter().copied());
    let used = sources(g, nest, roots.collect(), |_| true);
    for block in all_blocks(g, nest) {
        g[block].insts.retain(|inst| used.contains(inst));
    }
}

fn all_blocks(g: &Graph, nest: &Nest) -> Vec<Block> {
    [&[g[nest.top].preheader], &g[nest.top].blocks[..]].concat()
}

pub(super) struct Round<'a> {
    pub g: &'a mut Graph,
    pub host: &'a dyn Host,
    pub index: &'a ByObject,
    pub nest: &'a mut Nest,
    /// Loads, and the values from before the nest that they certainly equal.
    pub originals: &'a mut FxHashMap<Value, Value>,
    /// The loads that may be treated as functions of their address.
    usable: FxHashSet<Value>,
    pub replaced: FxHashMap<Value, Value>,
}

impl Round<'_> {
    /// Moves each instruction out of the loops that it does not vary in.
    fn hoist(&mut self) -> bool {
        let mut changed = false;
        for inst in self.g.insts(self.nest.top).collect::<Vec<_>>() {
            let g = &*self.g;
            let is_load = self.usable.contains(&inst);
            let safe = g[inst].flags.contains(Flags::SAFE);
            if !(is_load || g[inst].op.is_pure()) {
                continue;
            }
            while self.g.defines(self.nest.top, inst) {
                let g = &*self.g;
                let from = g.block_of(inst);
                let owner = g[from].owner.expect("it is in the nest");
                if g[inst].args.iter().any(|&arg| g.defines(owner, arg))
                    || !(safe || g.always_runs(from, owner) && self.is_settled(inst, owner))
                {
                    break;
                }
                let to = g[owner].preheader;
                let g = &mut *self.g;
                g[from].insts.retain(|&other| other != inst);
                g[to].insts.push(inst);
                g[inst].block = Some(to);
                self.nest.relied.extend(is_load.then_some(inst));
                changed = true;
            }
        }
        self.nest.forms = Forms::new(self.nest.top);
        changed
    }

    /// Whether the loop cannot write the loads that an instruction's operands come from, before
    /// the instruction first runs. If it can, they may be rubbish until it does, and nothing that
    /// can fault may use them ahead of it.
    pub fn is_settled(&self, inst: Value, of: Loop) -> bool {
        let g = &*self.g;
        let feeding = sources(g, self.nest, g[inst].args.clone(), |_| true);
        // An operand that has still to pass an entry check may be rubbish from the start.
        let comes_later = |write: &Access| {
            self.nest.entry_checks.is_empty() && precedes_always(g, inst, write.inst)
        };
        let writes = || {
            self.nest
                .accesses
                .iter()
                .filter(|write| write.writes && g.defines(of, write.inst) && !comes_later(write))
        };
        let mut loads = feeding.iter().filter(|&&value| g[value].op.is_load());
        loads.all(|&load| {
            writes().all(|write| !memory::may_write(g, self.host, write.inst, load, Some(of)))
        })
    }

    /// Replaces each value that an earlier one equals.
    fn merge(&mut self) -> bool {
        let mut earlier = FxHashMap::<(Op, Ty, Vec<Value>, Poly), Vec<Value>>::default();
        for inst in self.nest.insts(self.g).collect::<Vec<_>>() {
            let g = &*self.g;
            let Inst { op, ty, args, .. } = &g[inst];
            let args: Vec<_> = args.iter().map(|&arg| self.resolve(arg)).collect();
            let block = g.block_of(inst);
            let key = if self.usable.contains(&inst) {
                (
                    Op::Load { align: 0 },
                    *ty,
                    Vec::new(),
                    self.nest.forms.of(g, args[0]),
                )
            } else if op.is_pure() && !matches!(op, Op::Pure | Op::Freeze) {
                (op.clone(), *ty, args, Poly::default())
            } else {
                let mut others = args.iter().copied().filter(|&arg| arg != inst);
                let only = others
                    .next()
                    .filter(|&first| others.all(|arg| arg == first));
                if let Some(only) = only.filter(|&only| *op == Op::Phi && g.reaches(only, block)) {
                    self.replaced.insert(inst, only);
                }
                continue;
            };
            let same = earlier.entry(key).or_default();
            match same.iter().copied().find(|&other| g.reaches(other, block)) {
                Some(other) => {
                    let kept = g[inst].flags | !Flags::POISON;
                    self.g[other].flags &= kept;
                    self.nest
                        .relied
                        .extend(self.usable.contains(&inst).then_some(other));
                    if let Some(&original) = self.originals.get(&inst) {
                        self.originals.entry(other).or_insert(original);
                    }
                    self.replaced.insert(inst, other);
                }
                None => same.push(inst),
            }
        }
        self.apply()
    }

    /// Replaces an indirect load that LLVM repeats only for fear of a store to another array. The
    /// guard checks that the two do not overlap. It leaves out such checks only for arrays that
    /// move evenly, and for nests with inner loops that stay on one thread.
    fn reuse_loads(&mut self) -> bool {
        let (g, nest) = (&*self.g, &*self.nest);
        let accesses = nest
            .accesses
            .iter()
            .filter(|_| g[nest.top].children.is_empty());
        let mut held: Vec<&Access> = Vec::new();
        for access in accesses {
            let inst = &g[access.inst];
            held.retain(|load| g[load.inst].block == inst.block);
            if access.writes {
                held.retain(|load| load.array != access.array);
            } else if inst.op.is_load()
                && !nest.steady.contains(&access.inst)
                && access.form.affine_in(g, nest.top).is_none()
            {
                let is_checked = |load: &Access| {
                    nest.accesses.iter().all(|write| {
                        let hits = |read| write.may_hit(read, g, self.host, nest.top);
                        hits(load) || !hits(access)
                    })
                };
                let same = held.iter().find(|load| {
                    (&load.form, load.array, g[load.inst].ty)
                        == (&access.form, access.array, inst.ty)
                        && is_checked(load)
                });
                match same {
                    Some(load) => _ = self.replaced.insert(access.inst, load.inst),
                    None => held.push(access),
                }
            }
        }
        self.apply()
    }

    fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.replaced.get(&value) {
            value = next;
        }
        value
    }

    pub fn apply(&mut self) -> bool {
        if self.replaced.is_empty() {
            return false;
        }
        for block in all_blocks(self.g, self.nest) {
            self.g[block]
                .insts
                .retain(|inst| !self.replaced.contains_key(inst));
            for inst in self.g[block].insts.clone() {
                self.g[inst].args = self.g[inst]
                    .args
                    .iter()
                    .map(|&arg| self.resolve(arg))
                    .collect();
            }
            let mut exit = self.g[block].exit.clone();
            exit.condition_mut()
                .into_iter()
                .for_each(|value| *value = self.resolve(*value));
            self.g[block].exit = exit;
        }
        self.nest.results = self
            .nest
            .results
            .iter()
            .map(|&(phi, value)| (phi, self.resolve(value)))
            .collect();
        self.nest.entry_checks = self
            .nest
            .entry_checks
            .iter()
            .map(|&check| self.resolve(check))
            .collect();
        self.replaced.clear();
        true
    }
}
