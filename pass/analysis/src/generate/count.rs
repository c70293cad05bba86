//! Counts a chunk's cursors in one sweep over its indices, where its rows follow each other.
//!
//! Nothing but the index says which cursor is stepped, so the ends of the rows, which a processor
//! cannot foresee, need not be looked at.

use super::copier::Copier;
use super::list::are_ordered;
use super::prefetch::{Redirect, with_index};
use crate::code::*;
use crate::model::*;
use crate::plan::Limit;
use crate::slice::Slice;

/// Returns from the program if it could make all of the slice's steps in that way.
pub fn try_sweep(c: &mut Copier, slice: &Slice, private: &Redirect) -> Option<()> {
    let (b, g, plan, top) = (c.b, c.g, c.plan, c.plan.nest.top);
    let stores = Vec::from_iter(slice.values.iter().filter(|&&inst| g[inst].op.is_store()));
    let &[&store] = &stores[..] else { return None };
    let sum = g[store].args[1];
    let mut prefetches = plan.rewrites.prefetches.iter();
    let own =
        prefetches.find(|own| own.is_by_cursor() && g[sum].args.contains(&own.subscript.value))?;
    let Limit::Rows {
        first,
        end,
        address,
        sign,
    } = &own.limit
    else {
        return None;
    };
    let (cursor, ty, bytes) = (
        own.subscript.value,
        g[own.index].ty,
        g[end.value].ty.bytes(),
    );
    (address.affine_in(g, top)?.1.as_constant() == Some(bytes.into())).then_some(())?;

    c.map.insert(g[top].counter, b.sub(c.params.lo, 1));
    let (pointers, rows) = (c.poly(address), b.sub(c.params.hi, c.params.lo));
    b.when(
        are_ordered(b, pointers, rows, bytes, Pred::Le(*sign)),
        || {
            let [from, until] = [b.word(0), rows].map(|row| {
                let pointer = b.load(
                    g[end.value].ty,
                    b.offset(pointers, b.mul(row, i64::from(bytes))),
                );
                b.convert(pointer, Ty::WORD, end.sign())
            });
            let indices = c.poly(first);
            b.each(b.word(0), b.sub(until, from), 1, Hints::default(), |at| {
                let index = b.load(
                    ty,
                    b.offset(indices, b.mul(b.add(from, at), i64::from(ty.bytes()))),
                );
                let place = with_index(c, g[cursor].args[0], own.index, index);
                let place = private(c, cursor, place);
                let moved = with_index(c, sum, cursor, c.like(cursor, &[place]));
                c.like(store, &[place, moved]);
            });
            b.give(0);
        },
    );
    Some(())
}
