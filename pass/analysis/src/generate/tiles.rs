//! Runs a loop over dense rows for a few columns at a time: see [`Tiles`].

use super::copier::{Copier, FINISHED, Hooks, Unchanged};
use super::wide::{Wide, Widened};
use crate::code::*;
use crate::memory::moved_value;
use crate::model::*;
use crate::plan::{Jam, Tiles};

/// The bits of a row in the widest tile. Each of the others is half as wide as the last.
const WIDEST_BITS: u32 = 1024;
/// Times a narrow index, a pitch below this cannot wrap.
const MAX_PITCH: i64 = 1 << 30;

struct Tile<'p> {
    tiles: &'p Tiles,
    column: Reg,
    values: Widened,
    /// The part of the one row that all iterations update.
    held: Option<Var>,
}

impl Tile<'_> {
    /// A load or a store like the given one, of all the tile's columns.
    fn access(&self, c: &Copier, inst: Value, args: &[Reg]) -> Reg {
        let ty = self.values.vector_of(c.g[inst].ty).unwrap_or(Ty::Void);
        c.b.amend(c.like(inst, args), |instr| instr.ty = ty)
    }
}

impl Hooks for Tile<'_> {
    fn lead(&mut self, c: &mut Copier, inner: Loop) -> Option<Reg> {
        c.start_at(inner, self.column);
        c.iteration(inner, self);
        Some(c.b.word(FINISHED))
    }

    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        if !self.tiles.wide.contains(&inst) {
            return false;
        }
        let (b, Inst { op, args, .. }) = (c.b, &c.g[inst]);
        match (op, self.held) {
            (Op::Load { .. }, Some(held)) if self.tiles.own.contains(&inst) => {
                self.values.insert(inst, Wide::Vector(b.get(held)))
            }
            (Op::Load { .. }, _) => {
                let address = c.value(args[0]);
                self.values
                    .insert(inst, Wide::Vector(self.access(c, inst, &[address])));
            }
            (Op::Store { .. }, Some(held)) => b.set(held, self.values.vector(c, args[1])),
            (Op::Store { .. }, None) => {
                let args = [c.value(args[0]), self.values.vector(c, args[1])];
                self.access(c, inst, &args);
            }
            _ => self.values.widen(c, inst),
        }
        true
    }
}

/// Runs all `until` iterations of a loop or none, and returns how many.
pub fn run(c: &mut Copier, of: Loop, jam: &Jam, tiles: &Tiles, until: Reg) -> Reg {
    let (b, g, nest, outer) = (c.b, c.g, &c.plan.nest, c.map.clone());
    let store = nest
        .accesses
        .iter()
        .find(|access| access.inst == tiles.store);
    let start = store.and_then(|store| store.form.split(g[jam.inner].counter));
    let (start, ty) = (
        start.expect("the planner checked").0,
        g[moved_value(g, tiles.store)].ty,
    );
    let (done, end, bytes) = (b.var(b.word(0)), b.label(), i64::from(ty.bytes()));
    // If the first iteration updates its row, the rows have a length and that one is there.
    c.approach(b.word(0), &jam.path, end, &mut Unchanged);
    let (row, length) = (
        c.poly(&start),
        b.count(c.value(nest.trips[&jam.inner].last), 1),
    );
    if let Some(pitch) = &tiles.pitch {
        let pitch = c.poly(pitch);
        b.leave_if(b.cmp(pitch, Pred::Ge(Sign::Unsigned), MAX_PITCH), end);
        b.leave_if(b.cmp(pitch, Pred::SLT, b.mul(length, bytes)), end);
    }
    let (next, widest) = (b.var(b.word(0)), WIDEST_BITS / (8 * ty.bytes()));
    for width in (0..=widest.ilog2()).map(|halvings| widest >> halvings) {
        let cycle = b.open();
        let (column, values) = (b.get(next), Widened::new(width));
        b.leave_if(
            b.cmp(b.sub(length, column), Pred::SLT, i64::from(width)),
            cycle.exit,
        );
        let (address, vector) = (b.offset(row, b.mul(column, bytes)), values.vector_of(ty));
        let held = vector
            .filter(|_| jam.holds)
            .map(|ty| b.var(b.load(ty, address)));
        let mut tile = Tile {
            tiles,
            column,
            values,
            held,
        };
        b.each(b.word(0), until, 1, Hints::AS_WRITTEN, |count| {
            c.map = outer.clone();
            c.start_at(of, count);
            c.iteration(of, &mut tile);
        });
        if let Some(held) = held {
            tile.access(c, tiles.store, &[address, b.get(held)]);
        }
        b.set(next, b.count(column, i64::from(width)));
        match width == widest {
            true => b.close(cycle, Hints::AS_WRITTEN),
            false => b.fall_to(cycle.exit),
        }
    }
    b.set(done, until);
    b.fall_to(end);
    c.map = outer;
    b.get(done)
}
