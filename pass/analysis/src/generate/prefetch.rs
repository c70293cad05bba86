//! Asks for memory ahead of the accesses that will need it.

use super::copier::Copier;
use crate::code::*;
use crate::model::*;
use crate::plan::Limit;

/// How many indices ahead an indirect access is asked for.
const INDICES_AHEAD: i64 = 32;
/// How many bytes ahead of a row its streams are asked for.
const STREAM_BYTES_AHEAD: i64 = 1024;

/// For each of the plan's prefetches, the address of the last index that the chunk reads.
pub struct Prefetches(Vec<Reg>);

type Redirect<'r> = dyn Fn(&mut Copier, Value, Reg) -> Reg + 'r;

/// A value as it would be with another index.
fn with_index(c: &mut Copier, value: Value, index: Value, other: Reg) -> Reg {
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
            let (ty, own) = (g[inst].ty, b.to_word(c.value(g[inst].args[0])));
            let ahead = b.add(own, INDICES_AHEAD * i64::from(ty.bytes()));
            let index = b.load(ty, b.select(b.cmp(ahead, Pred::SLE, limit), ahead, own));
            let subscript = private.map_or(index, |private| {
                let cursor = prefetch.subscript.value;
                let address = with_index(c, g[cursor].args[0], inst, index);
                b.load(g[cursor].ty, private(c, cursor, address))
            });
            let offset = b.mul(
                b.convert(b.freeze(subscript), Ty::WORD, prefetch.subscript.sign()),
                c.poly(&prefetch.slope),
            );
            b.emit(
                Action::Prefetch,
                Ty::Void,
                &[b.offset(c.poly(&prefetch.base), offset)],
            );
        }
    }

    /// The hardware follows a stream poorly across the ends of short rows.
    pub fn before_loop(&self, c: &mut Copier, of: Loop) {
        let (b, g, nest) = (c.b, c.g, &c.plan.nest);
        let inside = nest
            .accesses
            .iter()
            .filter(|access| g[g.block_of(access.inst)].owner == Some(of));
        for (first, stride) in inside.filter_map(|access| access.form.affine_in(g, of)) {
            if stride
                .as_constant()
                .is_some_and(|stride| (1..=16).contains(&stride))
                && first.values().any(|value| nest.relied.contains(&value))
            {
                b.emit(
                    Action::Prefetch,
                    Ty::Void,
                    &[b.offset(c.poly(&first), STREAM_BYTES_AHEAD)],
                );
            }
        }
    }
}
