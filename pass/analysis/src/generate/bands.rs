//! Runs rows that lie along diagonals in step: see [`Bands`].
//!
//! A group stores nothing until its rows are known to fit. If they do not, each runs alone.

use super::copier::{Copier, Hooks, WithoutWrites};
use super::stencils::Table;
use super::transpose::{GROUP_BITS, TILE_BITS};
use super::wide::{Wide, Widened};
use super::{prefetch, watch};
use crate::code::*;
use crate::model::*;
use crate::plan::{Bands, Watch};
use crate::span::Place;
use rustc_hash::FxHashMap;

/// After so many groups in a row that did not fit, so many rows run alone.
const PATIENCE: i64 = 4;
const PAUSE: i64 = 256;
/// Shorter rows run alone. Those of a group but its last then have enough indices to check at once.
const SHORTEST_ROW: u32 = 3;
const INDICES_AT_ONCE: u32 = 8;
/// The short rows of meshes in two and three dimensions get code of their own.
const USUAL_LENGTHS: [i64; 3] = [5, 7, 9];

/// Runs the chunk. The hooks see all but the steps that rows take together.
pub fn run(
    c: &mut Copier,
    bands: &Bands,
    watches: &[Watch],
    table: Option<Table>,
    hooks: &mut impl Hooks,
) {
    let (b, top, hi, outer) = (c.b, c.plan.nest.top, c.params.hi, c.map.clone());
    let width = i64::from(TILE_BITS / bands.bits);
    let (next, misses) = (b.var(c.params.lo), b.var(b.word(0)));
    let cycle = b.open();
    let (first, [missed, alone, onward]) = (b.get(next), [(); 3].map(|()| b.label()));
    let lonely = b.var(b.word(1));
    b.leave_if(b.cmp(first, Pred::Eq, hi), cycle.exit);
    b.leave_if(b.cmp(b.sub(hi, first), Pred::SLT, width), alone);
    if let Some(table) = table {
        // This test is so cheap that a group can be tried at every row.
        b.leave_if(b.not(table.are_alike(b, first, width as u32)), alone);
    }
    group(c, bands, first, missed, watches, table, hooks);
    b.set(next, b.count(first, width));
    b.set(misses, b.word(0));
    b.end(End::Jump(onward));

    b.go_on_at(missed);
    b.update(misses, Bin::Add, 1);
    let is_patient = b.cmp(b.get(misses), Pred::SLT, PATIENCE);
    b.set(lonely, b.select(is_patient, b.word(width), PAUSE));
    b.fall_to(alone);
    c.map = outer;
    let until = b.min(b.count(first, b.get(lonely)), hi);
    b.each(first, until, 1, Hints::AS_WRITTEN, |count| {
        c.start_at(top, count);
        c.iteration(top, hooks);
    });
    b.set(next, until);
    b.fall_to(onward);
    b.close(cycle, Hints::AS_WRITTEN);
}

fn group(
    c: &mut Copier,
    bands: &Bands,
    first: Reg,
    give_up: Label,
    watches: &[Watch],
    table: Option<Table>,
    hooks: &mut impl Hooks,
) {
    let (b, g, nest, row) = (c.b, c.g, &c.plan.nest, bands.row);
    let (mut lanes, mut shape) = (Vec::new(), None);
    let streams = || bands.streams.iter();
    for lane in 0..i64::from(TILE_BITS / bands.bits) {
        c.approach(
            b.count(first, lane),
            &bands.path,
            give_up,
            &mut WithoutWrites(hooks),
        );
        let own = c.trips(row);
        let starts: Vec<_> = streams().map(|stream| c.poly(&stream.start)).collect();
        let (length, firsts) = shape.get_or_insert_with(|| {
            b.leave_if(b.cmp(own, Pred::SLT, i64::from(SHORTEST_ROW)), give_up);
            (own, starts.clone())
        });
        b.leave_if(b.cmp(own, Pred::Ne, *length), give_up);
        for ((stream, &first), start) in streams()
            .zip(firsts.iter())
            .zip(starts)
            .filter(|((stream, _), _)| !stream.follows)
        {
            let due = b.add(first, b.mul(*length, lane * stream.width));
            b.leave_if(b.cmp(start, Pred::Ne, due), give_up);
        }
        lanes.push(c.map.clone());
    }
    let (length, starts) = shape.expect("there are lanes");

    let wide = Widened::at_rows(g, &bands.path, &lanes);
    c.map = lanes[0].clone();
    let start = |&sum: &Value| b.var(wide.vector(c, g.first_and_next(sum).0));
    let mut rows = Rows {
        bands,
        watches,
        table,
        length,
        starts,
        sums: bands.sums.iter().map(start).collect(),
        wide,
    };
    let summed = b.label();
    // Such short rows seldom get a table.
    for known in USUAL_LENGTHS.into_iter().filter(|_| table.is_none()) {
        b.when(b.cmp(length, Pred::Eq, known), || {
            rows.length = b.word(known);
            rows.sum(
                c,
                give_up,
                Hints {
                    scalar: true,
                    ..Hints::default()
                },
            );
            b.leave(summed);
        });
    }
    rows.length = length;
    table.iter().for_each(|table| table.enter(c));
    rows.sum(c, give_up, Hints::AS_WRITTEN);
    b.fall_to(summed);

    let (latch, exit) = g
        .exits(row)
        .find(|&(_, to)| g.contains(nest.top, to))
        .expect("it is counted");
    for (map, lane) in lanes.into_iter().zip(0..) {
        c.map = map;
        for (&sum, &var) in bands.sums.iter().zip(&rows.sums) {
            let own = b.emit(Action::Extract(lane), g[sum].ty, &[b.get(var)]);
            c.map.insert(g.first_and_next(sum).1, own);
        }
        bands.stores.iter().for_each(|&store| c.copy(store));
        c.cross(latch, exit, hooks);
        c.iteration_from(nest.top, exit, hooks);
    }
}

/// Whether each index of each row is one more than that of the row before it.
fn are_shifted(c: &Copier, bands: &Bands, start: Reg, length: Reg) -> Reg {
    let (b, width) = (c.b, bands.streams[0].width);
    let (bits, pairs) = (8 * width as u32, i64::from(TILE_BITS / bands.bits - 1));
    let greater = if bands.index.unsigned {
        Bin::UMax
    } else {
        Bin::SMax
    };
    b.holds_everywhere(b.mul(length, pairs), &[INDICES_AT_ONCE], |at, count| {
        let ty = Ty::Integers { bits, count };
        let [own, next] =
            [at, b.count(at, length)].map(|at| b.load(ty, b.offset(start, b.mul(at, width))));
        // An index that wraps round is not the greater, and so differs by nothing.
        let (step, one) = (
            b.sub(b.bin(greater, own, next), own),
            b.splat(b.int(Ty::Int(bits), 1), ty),
        );
        b.op(
            Op::Cmp(Pred::Ne),
            Ty::Lanes { bits: 1, count },
            &[step, one],
        )
    })
}

/// The rows of a group, which follow each other in each stream.
struct Rows<'p> {
    bands: &'p Bands,
    watches: &'p [Watch],
    table: Option<Table<'p>>,
    length: Reg,
    /// Where the first starts in each stream.
    starts: Vec<Reg>,
    sums: Vec<Var>,
    wide: Widened,
}

impl Rows<'_> {
    /// Takes all steps of every row, or gives up before the first.
    fn sum(&mut self, c: &mut Copier, give_up: Label, hints: Hints) {
        let (b, length, size) = (c.b, self.length, GROUP_BITS / self.bands.bits);
        if self.table.is_none() {
            let fit = are_shifted(c, self.bands, self.starts[0], length);
            b.leave_if(b.not(fit), give_up);
        }
        let (whole, rest) = (
            b.and(length, -i64::from(size)),
            b.and(length, i64::from(size - 1)),
        );
        b.each(b.word(0), whole, size.into(), hints, |at| {
            self.steps(c, at, size)
        });
        b.each(b.word(0), rest, 1, hints, |at| {
            self.steps(c, b.count(whole, at), 1)
        });
    }
    /// Takes one step of every row, or as many as are transposed at once.
    fn steps(&mut self, c: &mut Copier, first: Reg, count: u32) {
        let (b, g, row) = (c.b, c.g, self.bands.row);
        prefetch::streams_at(c, row, self.table, b.mul(first, i64::from(self.wide.width)));
        let carried: Vec<_> = self
            .bands
            .sums
            .iter()
            .copied()
            .zip(self.sums.clone())
            .collect();
        let mut columns = FxHashMap::default();
        for column in 0..count {
            let at = b.count(first, i64::from(column));
            self.wide.enter_row(c, row, at, carried.iter().copied());
            for inst in g
                .insts(row)
                .filter(|&inst| g[inst].op != Op::Phi && !g[inst].op.is_store())
            {
                let is_stream = self.locate(c, inst, at);
                if is_stream && count > 1 && inst != self.bands.index.value {
                    let all = columns
                        .entry(inst)
                        .or_insert_with(|| self.wide.columns(c, inst, 1, true));
                    self.wide.insert(inst, Wide::Vector(all[column as usize]));
                } else {
                    self.inst(c, inst, at);
                }
            }
            for &(sum, var) in &carried {
                b.set(var, self.wide.vector(c, g.first_and_next(sum).1));
            }
        }
    }

    /// If an instruction reads a stream, works its addresses out from the first row's alone.
    fn locate(&mut self, c: &Copier, inst: Value, at: Reg) -> bool {
        let (b, mut streams) = (c.b, self.bands.streams.iter().zip(&self.starts));
        let Some((stream, &start)) = streams.find(|(stream, _)| stream.load == inst) else {
            return false;
        };
        let address = |lane: u32| {
            let row = b.offset(start, b.mul(self.length, i64::from(lane) * stream.width));
            b.offset(row, b.mul(at, stream.width))
        };
        let addresses = (0..self.wide.width).map(address).collect();
        self.wide
            .insert(c.g[inst].args[0], Wide::Scalars(addresses));
        true
    }

    fn inst(&mut self, c: &mut Copier, inst: Value, at: Reg) {
        let (b, lanes) = (c.b, i64::from(self.wide.width));
        if inst == self.bands.index.value {
            let address = self.wide.scalar(c, c.g[inst].args[0], 0);
            let first = match self.table {
                Some(table) => table.index(c, at),
                None => c.like(inst, &[address]),
            };
            // Watches take it from the copier, whose other values are the first row's too.
            c.map.insert(inst, first);
            self.wide.insert(
                inst,
                Wide::Scalars((0..lanes).map(|lane| b.add(first, lane)).collect()),
            );
        } else if self.bands.gathers.contains(&inst) {
            let further = (lanes - 1) * i64::from(self.bands.bits / 8);
            watch::test(c, self.watches, Place::Before(inst), further);
            self.wide.load_across(c, inst);
        } else {
            self.wide.widen(c, inst);
        }
    }
}
