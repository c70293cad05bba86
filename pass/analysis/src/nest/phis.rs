//! Undoes the phis that LLVM makes when it reuses a value from another path or iteration.

use super::normalise::{Round, sources};
use crate::induction::Induction;
use crate::memory::{self, Point};
use crate::model::*;
use crate::poly::Poly;

impl Round<'_> {
    /// Turns phis back into the loads and the arithmetic that they stand for.
    pub fn undo_phis(&mut self) -> bool {
        let phis = self
            .g
            .insts(self.nest.top)
            .filter(|&inst| self.g[inst].op == Op::Phi);
        let mut changed = false;
        for phi in phis.collect::<Vec<_>>() {
            if let Some((like, address, outside)) =
                self.same_place(phi).or_else(|| self.previous_place(phi))
            {
                self.reload(phi, like, &address, outside);
            } else {
                changed |= self.recompute(phi).or_else(|| self.lag(phi)).is_some();
            }
        }
        self.apply() || changed
    }

    /// Replaces a phi that has the same operation on the same operands on each of its paths.
    fn recompute(&mut self, phi: Value) -> Option<()> {
        let g = &mut *self.g;
        let (block, paths) = (g.block_of(phi), &g[phi].args);
        let paths: Vec<_> = paths.iter().map(|&path| &g[path]).collect();
        let first = paths[0];
        let alike = paths
            .iter()
            .all(|path| (&path.op, &path.args) == (&first.op, &first.args));
        let known = |&arg: &Value| g.reaches(arg, block) && g[arg].block != Some(block);
        let is_arithmetic = matches!(first.op, Op::Bin(_) | Op::Cast(_) | Op::Index(_));
        if !(alike && is_arithmetic && g.carrier(phi).is_none() && first.args.iter().all(known)) {
            return None;
        }
        let flags = paths
            .iter()
            .fold(!Flags::LIFTED, |all, path| all & path.flags);
        let value = g.add_value(Inst {
            flags,
            block: None,
            ..first.clone()
        });
        self.insert(block, self.after_phis(block), value);
        self.replaced.insert(phi, value);
        Some(())
    }

    /// Replaces a phi that follows an induction variable, one iteration behind.
    fn lag(&mut self, phi: Value) -> Option<()> {
        let (g, forms) = (&mut *self.g, &self.nest.forms);
        let carrier = g.carrier(phi)?;
        if g[phi].ty != Ty::WORD || Induction::of(g, phi).is_some() {
            return None;
        }
        let (first, next) = g.first_and_next(phi);
        let next = forms.of(g, next);
        let (second, stride) = next.affine_in(g, carrier)?;
        if second.plus(&stride, -1) != forms.of(g, first) {
            return None;
        }
        let (block, step) = (g[carrier].header, stride.as_constant()?);
        // A real induction variable, so that trip counts and the prover can follow it.
        let step = g.int(Ty::WORD, step);
        let next = g.derive_bin(Bin::Add, phi, step, Flags::empty());
        let latch = g[block]
            .preds
            .iter()
            .position(|&from| from == g[carrier].latch)?;
        g[phi].args[latch] = next;
        self.insert(block, self.after_phis(block), next);
        Some(())
    }

    fn after_phis(&self, block: Block) -> usize {
        let insts = &self.g[block].insts;
        insts
            .iter()
            .rposition(|&inst| self.g[inst].op == Op::Phi)
            .map_or(0, |at| at + 1)
    }

    /// Puts a new value into a block, with the derived values that it needs.
    fn insert(&mut self, block: Block, at: usize, value: Value) {
        let mut new = Vec::new();
        collect_derived(self.g, value, &mut new);
        for &inst in &new {
            self.g[inst].block = Some(block);
        }
        self.g[block].insts.splice(at..at, new);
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
        let mut original = outside.filter(|_| !place.varies_in(self.g, self.nest.top));
        if let Some(first) = outside {
            let start = place.affine_in(self.g, self.nest.top)?.0;
            if !self.holds_on_entry(first, like, &start)? {
                let preheader = self.g[self.nest.top].preheader;
                let end = self.g[preheader].insts.len();
                let now = self.insert_load(preheader, end, like, &start);
                let check = self.g.derive_test(first, Pred::Eq, now);
                original = None;
                self.g[check].block = Some(preheader);
                self.g[preheader].insts.push(check);
                self.nest.entry_checks.push(check);
            }
        }
        let block = self.g.block_of(phi);
        let load = self.insert_load(block, self.after_phis(block), like, place);
        self.originals.extend(original.map(|first| (load, first)));
        self.replaced.insert(phi, load);
        Some(())
    }

    /// Whether `value` is certainly what `place` holds when the nest starts. `None` if the function
    /// has not been to that place, so that it may not be there to read.
    fn holds_on_entry(&self, value: Value, like: Value, place: &Poly) -> Option<bool> {
        let g = &*self.g;
        let entry = g[self.nest.source].preheader;
        let before = place.renamed(|leaf| self.originals.get(&leaf).copied().unwrap_or(leaf));
        let is_there = |access: Value| {
            !matches!(g[access].op, Op::Promise { .. })
                && g[memory::moved_value(g, access)].ty == g[like].ty
                && self.nest.forms.of(g, g[access].args[0]) == before
        };
        let near = self.index.near(g, before.pointer(g)?.0).iter().copied();
        let earlier: Vec<_> = near
            .filter(|&access| g.dominates(g.block_of(access), entry) && is_there(access))
            .collect();
        let all_writers = |access: Value, are: fn(&Op) -> bool| {
            memory::writers_between(g, self.host, Point::After(access), entry, like)
                .is_some_and(|writers| writers.iter().all(|&writer| are(&g[writer].op)))
        };
        let is_value = |access: Value| memory::moved_value(g, access) == value;
        if earlier
            .iter()
            .any(|&access| is_value(access) && all_writers(access, |_| false))
        {
            return Some(true);
        }
        // A call may have freed the memory since.
        let is_mapped = |access: Value| all_writers(access, Op::is_write);
        let merges_loads = g[value].op == Op::Phi
            && g[value]
                .args
                .iter()
                .all(|&arg| g[arg].op.is_load() && is_there(arg) && is_mapped(arg));
        // LLVM knows the first element of a fresh `calloc`, and the loop reads the second.
        let is_zeroed = |start: Value| g[start].origin.is_some_and(|own| self.host.is_zeroed(own));
        let is_first = g.as_int(value).is_some()
            && place
                .pointer(g)
                .is_some_and(|(start, offset)| offset.is_zero() && is_zeroed(start));
        let read_anyway = (is_first || self.place(like).as_ref() == Some(place))
            && g.always_runs(g.block_of(like), self.nest.top)
            && self.is_settled(like, self.nest.top);
        g[value].ty.integer_bits()?;
        (earlier.into_iter().any(is_mapped) || merges_loads || read_anyway).then_some(false)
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
        self.insert(block, at, load);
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
