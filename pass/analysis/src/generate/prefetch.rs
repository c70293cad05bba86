//! Asks for memory ahead of the accesses that will need it.

use super::copier::Copier;
use super::stencils::Table;
use crate::code::*;
use crate::model::*;
pub use crate::plan::LINE_BYTES;
use crate::plan::{Limit, Prefetch};
use crate::poly::Poly;

/// How many indices ahead an indirect access is asked for.
const INDICES_AHEAD: i64 = 32;
/// How many elements ahead a stream is asked for.
const ELEMENTS_AHEAD: i64 = 256;
/// The hardware follows longer rows by itself. Asking for just a part of each row misleads it.
const LONGEST_ROW: i64 = 128;

/// For each of the plan's prefetches, the address of the last index that the chunk reads.
pub struct Prefetches(Vec<Reg>);

pub type Redirect<'r> = dyn Fn(&mut Copier, Value, Reg) -> Reg + 'r;

/// A value as it would be with another index.
pub fn with_index(c: &mut Copier, value: Value, index: Value, other: Reg) -> Reg {
    if value == index {
        return other;
    } else if !c.g.defines(c.plan.nest.top, value) {
        return c.value(value);
    }
    let args: Vec<_> = c.g[value]
        .args
        .iter()
        .map(|&arg| with_index(c, arg, index, other))
        .collect();
    c.like(value, &args)
}

impl Prefetches {
    pub fn new(c: &mut Copier) -> Prefetches {
        let (b, g, plan) = (c.b, c.g, c.plan);
        c.map
            .insert(g[plan.nest.top].counter, b.sub(c.params.hi, 1));
        let limits = plan
            .rewrites
            .prefetches
            .iter()
            .map(|prefetch| match &prefetch.limit {
                Limit::Chunk(address) => c.poly(address),
                Limit::Rows {
                    first,
                    end,
                    address,
                    ..
                } => {
                    let end = b.convert(
                        b.load(g[end.value].ty, c.poly(address)),
                        Ty::WORD,
                        end.sign(),
                    );
                    b.add(
                        c.poly(first),
                        b.mul(b.sub(end, 1), i64::from(g[prefetch.index].ty.bytes())),
                    )
                }
            });
        Prefetches(limits.collect())
    }

    /// `private` gives the address of a cursor in the thread's copy, if the body has copies. Only
    /// accesses through cursors are then prefetched.
    pub fn before(&self, c: &mut Copier, inst: Value, private: Option<&Redirect>) {
        let (b, g) = (c.b, c.g);
        for (prefetch, &limit) in
            c.plan
                .rewrites
                .prefetches
                .iter()
                .zip(&self.0)
                .filter(|(prefetch, _)| {
                    prefetch.index == inst && prefetch.is_by_cursor() == private.is_some()
                })
        {
            let own = c.value(g[inst].args[0]);
            let index = index_ahead(c, prefetch, limit, own, b.word(INDICES_AHEAD));
            let subscript = private.map_or(index, |private| {
                let cursor = prefetch.subscript.value;
                let address = with_index(c, g[cursor].args[0], inst, index);
                b.load(g[cursor].ty, private(c, cursor, address))
            });
            let address = target(c, prefetch, subscript);
            b.emit(Action::Prefetch, Ty::Void, &[address]);
        }
    }

    /// Where the rows start that so many indices choose, from `skip` indices after the one at
    /// `own`.
    pub fn rows(&self, c: &mut Copier, number: usize, own: Reg, skip: Reg, count: u32) -> Vec<Reg> {
        let prefetch = &c.plan.rewrites.prefetches[number];
        let row = |lane: u32| {
            let index = index_ahead(
                c,
                prefetch,
                self.0[number],
                own,
                c.b.count(skip, i64::from(lane)),
            );
            target(c, prefetch, index)
        };
        (0..count).map(row).collect()
    }
}

/// The index so many after the one at `own`, or that one if the other lies past the limit.
fn index_ahead(c: &Copier, prefetch: &Prefetch, limit: Reg, own: Reg, by: Reg) -> Reg {
    let (b, ty, own) = (c.b, c.g[prefetch.index].ty, c.b.to_word(own));
    let ahead = b.add(own, b.mul(by, i64::from(ty.bytes())));
    b.load(ty, b.select(b.cmp(ahead, Pred::SLE, limit), ahead, own))
}

fn target(c: &mut Copier, prefetch: &Prefetch, subscript: Reg) -> Reg {
    let b = c.b;
    let subscript = b.convert(b.freeze(subscript), Ty::WORD, prefetch.subscript.sign());
    b.offset(
        c.poly(&prefetch.base),
        b.mul(subscript, c.poly(&prefetch.slope)),
    )
}

/// Asks for the blocks and columns that are due before an instruction.
pub fn strides(c: &mut Copier, inst: Value) {
    let (b, strides) = (c.b, c.plan.rewrites.strides.iter());
    for stride in strides.filter(|stride| stride.before == inst) {
        let (start, hints) = (c.poly(&stride.start), Hints::default());
        b.each(b.word(0), b.word(stride.bytes), LINE_BYTES, hints, |at| {
            b.emit(Action::Prefetch, Ty::Void, &[b.offset(start, at)]);
        });
    }
}

/// Before a row's loop, asks for as much of each of its streams as the row has, further on.
pub fn streams(c: &mut Copier, of: Loop, table: Option<Table>) {
    let Some(streams) = c.plan.rewrites.streams.get(&of) else {
        return;
    };
    let (b, last) = (c.b, c.value(streams.last));
    let widest = streams
        .arrays
        .iter()
        .map(|&(_, stride)| stride)
        .max()
        .unwrap_or(1);
    b.when(b.cmp(last, Pred::ULT, LONGEST_ROW), || {
        b.each(
            b.word(0),
            b.count(last, 1),
            LINE_BYTES / widest,
            Hints::AS_WRITTEN,
            |at| streams_at(c, of, table, at),
        );
    });
}

/// Asks for the line of each stream that lies some way on from one step of a row.
pub fn streams_at(c: &mut Copier, of: Loop, table: Option<Table>, at: Reg) {
    let (b, Some(streams)) = (c.b, c.plan.rewrites.streams.get(&of)) else {
        return;
    };
    let ahead = if streams.descend {
        -ELEMENTS_AHEAD
    } else {
        ELEMENTS_AHEAD
    };
    let is_read = |first: &Poly| table.is_none_or(|own| own.bands.streams[0].start != *first);
    for (first, stride) in streams.arrays.iter().filter(|(first, _)| is_read(first)) {
        let address = b.offset(c.poly(first), b.mul(b.add(at, ahead), *stride));
        b.emit(Action::Prefetch, Ty::Void, &[address]);
    }
}
