//! Runs a loop over dense rows for a few columns at a time: see [`Tiles`].

use super::copier::{Copier, FINISHED, Hooks, Unchanged};
use super::wide::{Wide, Widened};
use crate::code::*;
use crate::memory::moved_value;
use crate::model::*;
use crate::plan::{Jam, Tiles};
use rustc_hash::FxHashMap;

/// The bits of a row in the widest tile. Each of the others is half as wide as the last.
const WIDEST_BITS: u32 = 1024;
/// Times a narrow index, a pitch below this cannot wrap.
const MAX_PITCH: i64 = 1 << 30;
/// How far along its row a shared load is prefetched.
const BYTES_AHEAD: i64 = 128;

/// One execution of the loop, which is about to start.
pub struct Row {
    map: FxHashMap<Value, Reg>,
    /// The address and the length of the row that its first iteration updates.
    start: Reg,
    pub length: Reg,
    /// How many iterations it has.
    pub steps: Reg,
}

/// The iterations of the inner loop for some columns, all at once.
struct Tile<'t> {
    tiles: &'t Tiles,
    values: Widened,
    /// The part of the one row that all iterations update.
    held: Option<Var>,
    /// Loads that keep the value which the last tile gave them.
    kept: &'t [Value],
}

impl Tile<'_> {
    fn store(&self, c: &Copier, address: Reg, value: Reg) {
        c.like(self.tiles.store, &[address, value]);
    }
}

impl Hooks for Tile<'_> {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        if !self.tiles.wide.contains(&inst) {
            return false;
        }
        let (b, Inst { op, args, .. }) = (c.b, &c.g[inst]);
        match (op, self.held) {
            _ if self.kept.contains(&inst) => {}
            (Op::Load { .. }, Some(held)) if self.tiles.own.contains(&inst) => {
                self.values.insert(inst, Wide::Vector(b.get(held)))
            }
            (Op::Load { .. }, _) => self.values.load_across(c, inst),
            (Op::Store { .. }, Some(held)) => b.set(held, self.values.vector(c, args[1])),
            (Op::Store { .. }, None) => {
                let (address, value) = (c.value(args[0]), self.values.vector(c, args[1]));
                self.store(c, address, value);
            }
            _ => self.values.widen(c, inst),
        }
        true
    }
}

#[derive(Clone, Copy)]
pub struct Tiler<'p> {
    of: Loop,
    jam: &'p Jam,
    tiles: &'p Tiles,
    /// The width of an element.
    pub bits: u32,
}

impl<'p> Tiler<'p> {
    pub fn new(c: &Copier<'p>, of: Loop) -> Self {
        let (jam, tiles) = (&c.plan.rewrites.jams[&of], &c.plan.rewrites.tiles[&of]);
        Tiler {
            of,
            jam,
            tiles,
            bits: 8 * c.g[moved_value(c.g, tiles.store)].ty.bytes(),
        }
    }

    /// Jumps to `astray` unless the first iteration updates its row. Only then is it known that
    /// the rows have a length, and that this one is there.
    pub fn row(&self, c: &mut Copier, astray: Label, hooks: &mut impl Hooks) -> Row {
        let (b, map) = (c.b, c.map.clone());
        c.approach(b.word(0), &self.jam.path, astray, hooks);
        let [steps, length] = [self.of, self.jam.inner].map(|of| c.trips(of));
        Row {
            start: c.poly(&self.tiles.start),
            map,
            length,
            steps,
        }
    }

    /// Runs the loop and returns [`FINISHED`], or runs none of it. It leaves out the `hole`, which
    /// is so many columns from one on.
    pub fn run(&self, c: &mut Copier, hole: Option<[Reg; 2]>) -> Reg {
        let (b, outer) = (c.b, c.map.clone());
        let (done, end) = (b.var(b.word(0)), b.label());
        let rows = [self.row(c, end, &mut Unchanged)];
        let length = rows[0].length;
        if let Some(pitch) = &self.tiles.pitch {
            let pitch = c.poly(pitch);
            b.leave_if(b.cmp(pitch, Pred::Ge(Sign::Unsigned), MAX_PITCH), end);
            b.leave_if(
                b.cmp(pitch, Pred::SLT, b.mul(length, i64::from(self.bits / 8))),
                end,
            );
        }
        let widest = WIDEST_BITS / self.bits;
        let widths = Vec::from_iter((0..=widest.ilog2()).map(|halvings| widest >> halvings));
        match hole {
            None => self.sweep(c, (&rows, &[b.word(0)]), length, &widths, &[]),
            Some([from, count]) => b.each(b.word(0), b.word(2), 1, Hints::AS_WRITTEN, |side| {
                let from = b.select(b.cmp(count, Pred::Ne, 0), from, 0);
                let (is_head, after) = (b.cmp(side, Pred::Eq, 0), b.count(from, count));
                let (start, count) = (
                    b.select(is_head, b.word(0), after),
                    b.select(is_head, from, b.sub(length, after)),
                );
                self.sweep(c, (&rows, &[start]), count, &widths, &[]);
            }),
        }
        b.set(done, b.word(FINISHED));
        b.fall_to(end);
        c.map = outer;
        b.get(done)
    }

    /// Runs some executions for so many columns, each from a column of its own, in tiles of the
    /// given widths. All have as many steps, and the same values in the `shared` loads.
    pub fn sweep(
        &self,
        c: &mut Copier,
        (rows, starts): (&[Row], &[Reg]),
        count: Reg,
        widths: &[u32],
        shared: &[Value],
    ) {
        let (b, next) = (c.b, c.b.var(c.b.word(0)));
        for (tier, &width) in widths.iter().enumerate() {
            let cycle = b.open();
            let first = b.get(next);
            b.leave_if(
                b.cmp(b.sub(count, first), Pred::SLT, i64::from(width)),
                cycle.exit,
            );
            let columns = starts.iter().map(|&start| b.count(start, first));
            self.tile(c, &Vec::from_iter(rows.iter().zip(columns)), width, shared);
            b.set(next, b.count(first, i64::from(width)));
            match tier > 0 && widths[tier - 1] == 2 * width {
                true => b.fall_to(cycle.exit),
                false => b.close(cycle, Hints::AS_WRITTEN),
            }
        }
    }

    fn tile(&self, c: &mut Copier, rows: &[(&Row, Reg)], width: u32, shared: &[Value]) {
        let (
            b,
            Tiler {
                jam, tiles, bits, ..
            },
        ) = (c.b, *self);
        let address =
            |&(row, column): &(&Row, Reg)| b.offset(row.start, b.mul(column, i64::from(bits / 8)));
        let load = |row| b.var(b.load(Ty::Lanes { bits, count: width }, address(row)));
        let held: Vec<_> = rows
            .iter()
            .map(|row| jam.holds.then(|| load(row)))
            .collect();
        let mut tile = Tile {
            tiles,
            values: Widened::new(width),
            held: None,
            kept: &[],
        };
        b.each(b.word(0), rows[0].0.steps, 1, Hints::AS_WRITTEN, |step| {
            let skipped = b.label();
            for (&(row, column), &own) in rows.iter().zip(&held) {
                (c.map, tile.held) = (row.map.clone(), own);
                c.approach(step, &jam.path, skipped, &mut Unchanged);
                c.start_at(jam.inner, column);
                c.iteration(jam.inner, &mut tile);
                tile.kept = shared;
            }
            // The hardware does not follow a walk across rows.
            for &load in shared {
                let later = b.offset(c.value(c.g[load].args[0]), BYTES_AHEAD);
                b.emit(Action::Prefetch, Ty::Void, &[later]);
            }
            b.fall_to(skipped);
        });
        for (row, held) in rows.iter().zip(held.into_iter().flatten()) {
            tile.store(c, address(row), b.get(held));
        }
    }
}
