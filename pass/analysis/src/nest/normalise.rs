//! Brings a nest to its normal form: nothing is computed in a loop that could be computed before
//! it, nothing is computed twice, and no phi stands for a load.

use super::Nest;
use crate::host::Host;
use crate::memory::{self, ByObject, Point};
use crate::model::*;
use crate::obstacle::Obstacle;
use crate::poly::{Forms, Poly};
use rustc_hash::{FxHashMap, FxHashSet};

/// Each round uncovers one more link of a chain of pointers.
const MAX_ROUNDS: usize = 8;

pub fn normalise(
    g: &mut Graph,
    host: &dyn Host,
    index: &ByObject,
    nest: &mut Nest,
) -> Result<(), Obstacle> {
    for _ in 0..MAX_ROUNDS {
        nest.find_accesses(g, host)?;
        let usable = steering_loads(g, nest);
        let mut round = Round {
            g,
            host,
            index,
            nest,
            usable,
            replaced: FxHashMap::default(),
        };
        let changed = round.hoist() | round.merge() || round.undo_phis();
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
    Ok(())
}

/// What the values in `work` are computed from within the nest, themselves included.
fn sources(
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

fn conditions<'g>(g: &'g Graph, nest: &Nest) -> impl Iterator<Item = Value> + use<'g> {
    g[nest.top]
        .blocks
        .iter()
        .filter_map(|&block| g[block].exit.condition())
}

/// The steady integer loads that addresses, sizes or branches depend on.
fn steering_loads(g: &Graph, nest: &Nest) -> FxHashSet<Value> {
    let mut roots: Vec<_> = conditions(g, nest).collect();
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
        .chain(conditions(g, nest))
        .chain(nest.entry_checks.iter().copied());
    let used = sources(g, nest, roots.collect(), |_| true);
    for block in all_blocks(g, nest) {
        g[block].insts.retain(|inst| used.contains(inst));
    }
}

fn all_blocks(g: &Graph, nest: &Nest) -> Vec<Block> {
    [&[g[nest.top].preheader], &g[nest.top].blocks[..]].concat()
}

struct Round<'a> {
    g: &'a mut Graph,
    host: &'a dyn Host,
    index: &'a ByObject,
    nest: &'a mut Nest,
    /// The loads that may be treated as functions of their address.
    usable: FxHashSet<Value>,
    replaced: FxHashMap<Value, Value>,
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
                    || !(safe
                        || g.always_runs(from, owner) && self.is_settled(&g[inst].args, owner))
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

    /// Whether the loop cannot write the loads that the values come from. If it can, they may be
    /// rubbish until it does, and nothing that can fault may use them ahead of it.
    fn is_settled(&self, values: &[Value], of: Loop) -> bool {
        let g = &*self.g;
        let feeding = sources(g, self.nest, values.to_vec(), |_| true);
        let writes = || {
            self.nest
                .accesses
                .iter()
                .filter(|write| write.writes && g.defines(of, write.inst))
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
                    self.replaced.insert(inst, other);
                }
                None => same.push(inst),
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

    fn apply(&mut self) -> bool {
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

    /// Turns phis that hold a loaded value back into loads.
    fn undo_phis(&mut self) -> bool {
        let phis = self
            .g
            .insts(self.nest.top)
            .filter(|&inst| self.g[inst].op == Op::Phi);
        for phi in phis.collect::<Vec<_>>() {
            if let Some((like, address, outside)) =
                self.same_place(phi).or_else(|| self.previous_place(phi))
            {
                self.reload(phi, like, &address, outside);
            }
        }
        self.apply()
    }

    fn place(&self, load: Value) -> Option<Poly> {
        self.nest
            .steady
            .contains(&load)
            .then(|| self.nest.forms.of(self.g, self.g[load].args[0]))
    }

    fn is_outside(&self, value: Value) -> bool {
        !self.g.defines(self.nest.top, value)
            && self.g[value].block != Some(self.g[self.nest.top].preheader)
    }

    /// For a phi whose every source is a load of one place: such a load, the place, and the
    /// source from before the nest, if there is one.
    fn same_place(&self, phi: Value) -> Option<(Value, Poly, Option<Value>)> {
        let g = &*self.g;
        let web = sources(g, self.nest, vec![phi], |value| g[value].op == Op::Phi);
        let mut inputs: Vec<_> = web.iter().flat_map(|&phi| &g[phi].args).copied().collect();
        inputs.retain(|input| !web.contains(input));
        inputs.sort();
        inputs.dedup();
        let (outside, inside): (Vec<_>, Vec<_>) = inputs
            .into_iter()
            .partition(|&input| self.is_outside(input));
        let place = self.place(*inside.first()?)?;
        let same = inside
            .iter()
            .all(|&load| self.place(load).as_ref() == Some(&place));
        let fixed = web
            .iter()
            .filter_map(|&phi| g.carrier(phi))
            .all(|carrier| !place.varies_in(g, carrier));
        let known = place
            .values()
            .all(|leaf| g.reaches(leaf, g.block_of(phi)) && g[leaf].block != g[phi].block);
        let enters_once =
            outside.is_empty() || outside.len() == 1 && !place.varies_in(g, self.nest.top);
        (same && fixed && known && enters_once)
            .then(|| (inside[0], place, outside.first().copied()))
    }

    /// The same for a phi that holds what its loop's previous iteration loaded.
    fn previous_place(&self, phi: Value) -> Option<(Value, Poly, Option<Value>)> {
        let g = &*self.g;
        let carrier = g.carrier(phi)?;
        let (first, next) = g.first_and_next(phi);
        let place = self.place(next)?;
        let (_, stride) = place.affine_in(g, carrier)?;
        let place = place.plus(&stride, -1);
        if carrier == self.nest.top && self.is_outside(first) {
            return Some((next, place, Some(first)));
        }
        (self.place(first)? == place.affine_in(g, carrier)?.0).then_some((next, place, None))
    }

    fn reload(
        &mut self,
        phi: Value,
        like: Value,
        place: &Poly,
        outside: Option<Value>,
    ) -> Option<()> {
        place.pointer(self.g)?;
        if let Some(first) = outside {
            let start = place.affine_in(self.g, self.nest.top)?.0;
            if !self.holds_on_entry(first, like, &start)? {
                let preheader = self.g[self.nest.top].preheader;
                let end = self.g[preheader].insts.len();
                let now = self.insert_load(preheader, end, like, &start);
                let check =
                    self.g
                        .derive(Op::Cmp(Pred::Eq), Ty::BOOL, &[first, now], Flags::empty());
                self.g[check].block = Some(preheader);
                self.g[preheader].insts.push(check);
                self.nest.entry_checks.push(check);
            }
        }
        let block = self.g.block_of(phi);
        let at = self.g[block]
            .insts
            .iter()
            .rposition(|&inst| self.g[inst].op == Op::Phi)?
            + 1;
        let load = self.insert_load(block, at, like, place);
        self.replaced.insert(phi, load);
        Some(())
    }

    /// Whether `value` is certainly what `place` holds when the nest starts. `None` if the function
    /// has not been to that place, so that it may not be there to read.
    fn holds_on_entry(&self, value: Value, like: Value, place: &Poly) -> Option<bool> {
        let g = &*self.g;
        let entry = g[self.nest.source].preheader;
        let is_there = |access: Value| {
            !matches!(g[access].op, Op::Promise { .. })
                && g[memory::moved_value(g, access)].ty == g[like].ty
                && self.nest.forms.of(g, g[access].args[0]) == *place
        };
        let near = self.index.near(g, place.pointer(g)?.0).iter().copied();
        let earlier: Vec<_> = near
            .filter(|&access| g.dominates(g.block_of(access), entry) && is_there(access))
            .collect();
        let mut moves_value = earlier
            .iter()
            .filter(|&&access| memory::moved_value(g, access) == value);
        let untouched = |&access: &Value| {
            memory::writers_between(g, self.host, Point::After(access), entry, like)
                .is_some_and(|writers| writers.is_empty())
        };
        if moves_value.any(untouched) {
            return Some(true);
        }
        let merges_loads = g[value].op == Op::Phi
            && g[value]
                .args
                .iter()
                .all(|&arg| g[arg].op.is_load() && is_there(arg));
        let read_anyway = self.place(like).as_ref() == Some(place)
            && g.always_runs(g.block_of(like), self.nest.top)
            && self.is_settled(&g[like].args, self.nest.top);
        g[value].ty.integer_bits()?;
        (!earlier.is_empty() || merges_loads || read_anyway).then_some(false)
    }

    /// Inserts a load of `place` that is in all else like `like`.
    fn insert_load(&mut self, block: Block, at: usize, like: Value, place: &Poly) -> Value {
        let g = &mut *self.g;
        let (base, offset) = place.pointer(g).expect("the caller checked");
        let offset = offset.derive(g);
        let address = g.derive(Op::Index(1), Ty::Ptr, &[base, offset], Flags::empty());
        let flags = g[like].flags - Flags::SAFE;
        let load = g.add_value(Inst {
            args: vec![address],
            flags,
            ..g[like].clone()
        });
        let mut new = Vec::new();
        collect_derived(g, load, &mut new);
        for &inst in &new {
            g[inst].block = Some(block);
        }
        g[block].insts.splice(at..at, new);
        self.nest.relied.insert(load);
        load
    }
}

/// Lists `value` after the derived values that it needs and that are in no block's list yet.
fn collect_derived(g: &Graph, value: Value, list: &mut Vec<Value>) {
    for &arg in &g[value].args {
        let listed = g[arg]
            .block
            .is_some_and(|block| g[block].insts.contains(&arg));
        if g[arg].op.is_pure() && !listed && !list.contains(&arg) {
            collect_derived(g, arg, list);
        }
    }
    list.push(value);
}
