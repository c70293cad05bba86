//! A trial, which can do no harm whatever it reads, and its replay: see [`Sandbox`].

use super::bounds::swept;
use super::builder::Builder;
use super::context::Params;
use super::copier::{Copier, Hooks};
use crate::code::*;
use crate::model::*;
use crate::plan::{Array, Sandbox, Slot};
use crate::poly::Poly;
use crate::span::Place;
use compass_abi::{Confines, DATA_MARK, Pane, READ_MARK, Role, WRITTEN_MARK};
use std::mem::offset_of;

const FUEL: Slot = (offset_of!(Confines, fuel) / 8) as Slot;

/// The words of one pane.
#[derive(Clone, Copy)]
struct Fields<'b> {
    b: &'b Builder,
    panes: Reg,
    number: usize,
}

impl<'b> Fields<'b> {
    fn of(c: &Copier<'b>, number: usize) -> Self {
        Fields {
            b: c.b,
            panes: c.params.extra,
            number,
        }
    }

    fn slot(self, offset: usize) -> Slot {
        ((self.number * size_of::<Pane>() + offset) / 8) as Slot
    }

    fn get(self, offset: usize) -> Reg {
        self.b.read(Ty::WORD, self.panes, self.slot(offset))
    }

    fn set(self, offset: usize, value: Reg) {
        self.b.write(self.panes, self.slot(offset), value);
    }

    /// Whether both addresses are in the start and length at `offset`.
    fn holds(self, offset: usize, ends: [Reg; 2]) -> Reg {
        let (b, start, length) = (self.b, self.get(offset), self.get(offset + 8));
        let [first, last] = ends.map(|end| b.cmp(b.sub(end, start), Pred::ULT, length));
        b.and(first, last)
    }
}

/// An element of a copy, which later accesses to the same address can use again.
struct Cell {
    access: Value,
    pane: usize,
    form: Poly,
    data: Reg,
    mark: Reg,
}

/// Writes a body, but for what it does with carried values other than running totals.
pub fn run(c: &mut Copier, sandbox: &Sandbox, arrays: &[Array], is_replay: bool) {
    let (b, g, Params { lo, record, .. }) = (c.b, c.g, c.params);
    let totals = || arrays.iter().filter(|array| array.role == Role::Total);
    let first = |c: &mut Copier, total: &Array| c.value(g.first_and_next(total.array).0);
    for total in totals() {
        let start = b.moved(first(c, total), b.read(Ty::WORD, record, total.hull));
        c.set(total.array, start);
    }
    if is_replay {
        c.run(lo, &mut Replay { sandbox, arrays });
    } else {
        let mut confined = Confined {
            sandbox,
            arrays,
            give_up: b.aside(|| b.give(sandbox.check as i64 + 1)),
            fuel: b.var(b.read(Ty::WORD, c.params.extra, FUEL)),
            cells: Vec::new(),
        };
        (c.side_exit, c.may_be_stale) = (Some(confined.give_up), true);
        c.map.insert(g[c.plan.nest.top].counter, lo);
        confined.at(c, Place::Chunk);
        c.run(lo, &mut confined);
        b.write(c.params.extra, FUEL, b.get(confined.fuel));
    }
    for total in totals() {
        let moved = b.sub(
            b.to_word(c.pending(total.array)),
            b.to_word(first(c, total)),
        );
        b.write(record, total.hull, moved);
    }
}

struct Replay<'p> {
    sandbox: &'p Sandbox,
    arrays: &'p [Array],
}

impl Hooks for Replay<'_> {
    fn address(&mut self, c: &mut Copier, inst: Value, _: usize, address: Reg) -> Reg {
        let number = self.sandbox.panes.get(&inst).copied();
        let Some(number) = number.filter(|&number| self.arrays[number].role != Role::Input) else {
            return address;
        };
        let (b, pane) = (c.b, Fields::of(c, number));
        let ends = b.on_entry(|| {
            [offset_of!(Pane, data), offset_of!(Pane, open)].map(|field| pane.get(field))
        });
        c.relocate(address, self.arrays[number].array, ends)
    }

    fn hints(&self, _: &Copier, _: Loop) -> Hints {
        Hints::AS_WRITTEN
    }
}

struct Confined<'p> {
    sandbox: &'p Sandbox,
    arrays: &'p [Array],
    give_up: Label,
    fuel: Var,
    cells: Vec<Cell>,
}

impl Confined<'_> {
    /// Has the runtime widen a pane to the elements at two addresses.
    fn widen(&self, pane: Fields, [first, last]: [Reg; 2]) {
        let b = pane.b;
        let args = [pane.panes, b.word(pane.number as i64), first, last];
        let widened = b.emit(Action::Runtime("compass_widen"), Ty::WORD, &args);
        b.leave_if(b.cmp(widened, Pred::Eq, 0), self.give_up);
    }

    /// Makes sure that the elements from one address to another can be read, and notes that they
    /// are.
    fn admit(&self, pane: Fields, ends: [Reg; 2]) {
        let (b, open) = (pane.b, offset_of!(Pane, open));
        b.seldom(b.not(pane.holds(open, ends)), || {
            b.seldom(b.not(pane.holds(offset_of!(Pane, readable), ends)), || {
                self.widen(pane, ends)
            });
            let start = b.min(pane.get(open), ends[0]);
            let end = b.max(b.add(pane.get(open), pane.get(open + 8)), b.add(ends[1], 1));
            pane.set(open, start);
            pane.set(open + 8, b.sub(end, start));
        });
    }

    /// Where the thread's copy has the element at an address, and where its mark is.
    fn locate(&self, pane: Fields, address: Reg) -> (Reg, Reg) {
        let (b, open) = (pane.b, offset_of!(Pane, open));
        let shift = i64::from(self.arrays[pane.number].width.trailing_zeros());
        // Rotated, an address in the middle of an element is far outside the pane.
        let number = || {
            let offset = b.sub(address, pane.get(open));
            match shift {
                0 => offset,
                _ => b.or(
                    b.bin(Bin::LShr, offset, shift),
                    b.bin(Bin::Shl, offset, 64 - shift),
                ),
            }
        };
        let cell = b.var(number());
        b.seldom(b.cmp(pane.get(open + 8), Pred::ULE, b.get(cell)), || {
            self.widen(pane, [address; 2]);
            b.set(cell, number());
        });
        let cell = b.get(cell);
        (
            b.offset(pane.get(offset_of!(Pane, data)), b.mul(cell, 1 << shift)),
            b.offset(pane.get(offset_of!(Pane, marks)), cell),
        )
    }

    fn at(&self, c: &mut Copier, place: Place) {
        let b = c.b;
        for (span, number) in (self.sandbox.spans.iter()).filter(|(span, _)| span.place == place) {
            let range = swept(c, span, &span.sweeps);
            let last = b.sub(range.hi, i64::from(self.arrays[*number].width));
            self.admit(Fields::of(c, *number), [range.lo, last]);
        }
        let thresholds = self.sandbox.thresholds.iter();
        for (threshold, number) in thresholds.filter(|(own, _)| own.place == place) {
            let (pane, least) = (Fields::of(c, *number), offset_of!(Pane, least));
            let mut value = b.to_word(c.value(threshold.value));
            if let Some(bits) = threshold.unsigned_bits {
                // Only these cannot equal a negative element that was widened with zeroes.
                value = b.select(b.cmp(value, Pred::ULT, 1 << (bits - 1)), value, i64::MIN);
            }
            pane.set(least, b.min(pane.get(least), value));
        }
    }

    /// Whether an instruction only moves or computes data, which a trial does without. It does
    /// store constants, to see whether a workspace is reset.
    fn is_data(&self, g: &Graph, inst: Value) -> bool {
        match g[inst].op {
            Op::Load { .. } | Op::Math => !self.sandbox.steering.contains(&inst),
            Op::Store { .. } => {
                let array = &self.arrays[self.sandbox.panes[&inst]];
                !array.steers
                    && (array.role == Role::Output
                        || !matches!(g[g[inst].args[1]].op, Op::Int(_) | Op::Constant))
            }
            _ => false,
        }
    }

    fn burn(&self, b: &Builder, iterations: Reg) {
        b.seldom(b.cmp(b.get(self.fuel), Pred::ULT, iterations), || {
            b.give(self.sandbox.check as i64 + 1)
        });
        b.update(self.fuel, Bin::Sub, iterations);
    }
}

impl Hooks for Confined<'_> {
    /// Of data, only the addresses matter. A counted loop ends by its counter, so that it keeps to
    /// its spans even if its variable wraps.
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        self.at(c, Place::Before(inst));
        let (b, g, nest) = (c.b, c.g, &c.plan.nest);
        if self.is_data(g, inst) {
            if g[inst].op != Op::Math {
                let address = c.value(g[inst].args[0]);
                self.address(c, inst, 0, address);
            }
            c.map.extend(
                (g[inst].ty != Ty::Void).then(|| (inst, b.emit(Action::Poison, g[inst].ty, &[]))),
            );
            return true;
        }
        let mut inner = (g.loops_around(g.block_of(inst))).take_while(|&of| of != nest.top);
        let ended = inner.find_map(|of| {
            let (last, (test, stays)) = (nest.exact_last(g, of)?, nest.trips[&of].compare);
            (test == inst).then_some((of, last, stays))
        });
        let Some((of, last, stays)) = ended else {
            return false;
        };
        let pred = if stays { Pred::Ne } else { Pred::Eq };
        let goes_on = b.cmp(c.value(g[of].counter), pred, c.value(last));
        c.map.insert(inst, goes_on);
        true
    }

    fn address(&mut self, c: &mut Copier, inst: Value, _: usize, address: Reg) -> Reg {
        let (b, g) = (c.b, c.g);
        let form = c.plan.nest.forms.of(g, g[inst].args[0]);
        let Some(&number) = self.sandbox.panes.get(&inst) else {
            // The span that was tested is that of the polynomial.
            return b.convert(c.poly(&form), Ty::Ptr, Sign::Signed);
        };
        let (pane, role) = (Fields::of(c, number), self.arrays[number].role);
        if role == Role::Input {
            self.admit(pane, [b.to_word(address); 2]);
            return address;
        }
        // Widening may move a copy, so no access to another element of it may come between.
        self.cells
            .retain(|cell| cell.pane != number || cell.form == form);
        let block = g.block_of(inst);
        let is_innermost = g[block].owner.is_some_and(|of| g[of].children.is_empty());
        let known = self.cells.iter().find(|cell| {
            let home = g.block_of(cell.access);
            cell.pane == number
                && (home == block
                    || is_innermost && g[home].owner == g[block].owner && g.dominates(home, block))
        });
        let (data, mark) = match known {
            Some(cell) => (cell.data, cell.mark),
            None => self.locate(pane, b.to_word(address)),
        };
        let byte = Ty::Int(8);
        let new = match (g[inst].op.is_store(), role) {
            (true, Role::Output) => b.int(byte, WRITTEN_MARK.into()),
            (true, _) if self.is_data(g, inst) => {
                b.or(b.load(byte, mark), i64::from(WRITTEN_MARK | DATA_MARK))
            }
            (true, _) => b.or(
                b.and(b.load(byte, mark), i64::from(READ_MARK)),
                i64::from(WRITTEN_MARK),
            ),
            (false, _) => b.bin(Bin::UMax, b.load(byte, mark), i64::from(READ_MARK)),
        };
        b.op(Op::Store { align: 1 }, Ty::Void, &[mark, new]);
        self.cells.push(Cell {
            access: inst,
            pane: number,
            form,
            data,
            mark,
        });
        data
    }

    fn block_start(&mut self, c: &mut Copier, block: Block) {
        let (b, nest) = (c.b, &c.plan.nest);
        let of = c.g.headed_by(block).filter(|&of| of != nest.top);
        if of.is_some_and(|of| nest.exact_last(c.g, of).is_none()) {
            self.burn(b, b.word(1));
        }
    }

    fn block_end(&mut self, c: &mut Copier, block: Block) {
        self.at(c, Place::End(block));
    }

    fn lead(&mut self, c: &mut Copier, of: Loop) -> Option<Reg> {
        let last = c.plan.nest.exact_last(c.g, of)?;
        self.burn(c.b, c.value(last));
        None
    }

    fn hints(&self, _: &Copier, _: Loop) -> Hints {
        Hints::AS_WRITTEN
    }
}
