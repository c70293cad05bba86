//! Takes rows' indices from the runtime's table of stencils.

use super::builder::Builder;
use super::copier::Copier;
use crate::code::*;
use crate::model::*;
use crate::plan::{Bands, Slot};
use compass_abi::{ENTRIES_SLOT, STENCILS_SLOT};

#[derive(Clone, Copy)]
pub struct Table<'p> {
    pub bands: &'p Bands,
    entries: Reg,
    stencils: Reg,
    /// Where the stencil of the row that was last entered starts.
    stencil: Var,
}

impl<'p> Table<'p> {
    /// Writes code that runs only if the call has a table, and then ends the body.
    pub fn if_given(c: &mut Copier, bands: &'p Bands, write: impl FnOnce(&mut Copier, Table<'p>)) {
        let (b, outer) = (c.b, c.map.clone());
        let read = |slot: usize| b.read(Ty::WORD, c.params.whole, slot as Slot);
        let table = Table {
            bands,
            entries: read(ENTRIES_SLOT),
            stencils: read(STENCILS_SLOT),
            stencil: b.declare(Ty::Ptr),
        };
        b.when(b.cmp(table.entries, Pred::Ne, 0), || {
            write(c, table);
            b.give(0);
        });
        c.map = outer;
    }

    fn entry(&self, b: &Builder, iteration: Reg, ty: Ty) -> Reg {
        b.load(ty, b.offset(self.entries, b.mul(iteration, 4)))
    }

    /// Whether so many rows have one stencil, so that each index is one more than in the row
    /// before.
    pub fn are_alike(&self, b: &Builder, first: Reg, count: u32) -> Reg {
        let ty = Ty::Integers { bits: 32, count };
        let due = b.splat(self.entry(b, first, Ty::Int(32)), ty);
        let truths = Ty::Lanes { bits: 1, count };
        let differ = b.op(Op::Cmp(Pred::Ne), truths, &[self.entry(b, first, ty), due]);
        b.cmp(
            b.convert(differ, Ty::Int(count), Sign::Unsigned),
            Pred::Eq,
            0,
        )
    }

    /// Comes before the row's loop.
    pub fn enter(&self, c: &mut Copier) {
        let (b, iteration) = (c.b, c.value(c.g[c.plan.nest.top].counter));
        let offset = b.convert(
            self.entry(b, iteration, Ty::Int(32)),
            Ty::WORD,
            Sign::Unsigned,
        );
        b.set(self.stencil, b.offset(self.stencils, offset));
    }

    /// The index of one of the row's steps.
    pub fn index(&self, c: &mut Copier, step: Reg) -> Reg {
        let (b, ty) = (c.b, c.g[self.bands.index.value].ty);
        let address = b.offset(b.get(self.stencil), b.mul(step, i64::from(ty.bytes())));
        b.moved(b.load(ty, address), c.value(c.g[c.plan.nest.top].counter))
    }
}
