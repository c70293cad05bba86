//! Accesses whose addresses can be known some iterations ahead.
//!
//! A prefetch cannot fault, but the index that it is worked out from is a real load. So it looks
//! ahead only as far as the last index that the chunk is sure to read.

use super::Plan;
use crate::model::*;
use crate::nest::{Access, Nest};
use crate::poly::{Leaf, Poly};
use std::collections::BTreeMap;

/// The most accesses of a nest that are prefetched.
const MAX_PREFETCHES: usize = 4;
/// The most instructions between an index and the cursor that it chooses.
const MAX_KEY_INSTS: usize = 12;

/// An access to `base + slope * subscript`, where the subscript follows from indices that are read
/// one after another.
pub struct Prefetch {
    pub index: Value,
    /// The index itself, or a cursor that is chosen by it.
    pub subscript: Leaf,
    pub base: Poly,
    pub slope: Poly,
    pub limit: Limit,
}

/// The arrays that a short row's loop walks along. The hardware follows those poorly.
pub struct Streams {
    pub last: Value,
    /// Where the row starts in each, and the bytes of a step.
    pub arrays: Vec<(Poly, i64)>,
    /// Later rows lie at lower addresses.
    pub descend: bool,
}

impl Streams {
    pub fn of(g: &Graph, nest: &Nest, of: Loop) -> Option<Streams> {
        let last = nest
            .exact_last(g, of)
            .filter(|_| g[of].parent == Some(nest.top))?;
        let (mut arrays, mut start) = (Vec::<(Poly, i64)>::new(), None);
        for access in nest.accesses_in(g, of) {
            let Some((first, stride)) = access.form.affine_in(g, of) else {
                continue;
            };
            let loaded = first
                .values()
                .find(|value| g.defines(nest.top, *value) && nest.relied.contains(value));
            let is_new = arrays
                .iter()
                .all(|(known, _)| known.without_offset() != first.without_offset());
            if let (Some(stride @ 1..=32), Some(_), true) = (stride.as_constant(), loaded, is_new) {
                start = start.or(loaded);
                arrays.push((first, stride));
            }
        }
        arrays.truncate(MAX_PREFETCHES);
        let walk = nest.forms.of(g, g[start?].args[0]).affine_in(g, nest.top);
        let descend = walk
            .and_then(|(_, stride)| stride.as_constant())
            .is_some_and(|stride| stride < 0);
        Some(Streams {
            last,
            arrays,
            descend,
        })
    }
}

/// Where the indices that a chunk reads end.
pub enum Limit {
    /// One is read in each top iteration, at this address.
    Chunk(Poly),
    /// They are read in rows, each of which starts where the one before it ends. The last ends at
    /// `first + width * end`, where `end` is loaded from the given address in each top iteration.
    Rows {
        first: Poly,
        end: Leaf,
        address: Poly,
        /// How a row's ends are compared.
        sign: Sign,
    },
}

impl Prefetch {
    pub fn is_by_cursor(&self) -> bool {
        self.subscript.value != self.index
    }

    /// The rows of `streams` are left to those.
    pub fn all(g: &Graph, plan: &Plan, streams: &BTreeMap<Loop, Streams>) -> Vec<Prefetch> {
        let nest = &plan.nest;
        let mut found: Vec<Prefetch> = Vec::new();
        let is_streamed = |access: &Access| {
            streams.iter().any(|(&of, own)| {
                let row = access
                    .form
                    .affine_in(g, of)
                    .filter(|_| g.defines(of, access.inst));
                row.is_some_and(|(first, _)| own.arrays.iter().any(|(known, _)| *known == first))
            })
        };
        for new in nest
            .accesses
            .iter()
            .filter(|access| !is_streamed(access))
            .filter_map(|access| Prefetch::of(g, plan, access))
        {
            if !found.iter().any(|old| {
                (old.subscript, &old.slope) == (new.subscript, &new.slope)
                    && old.base.plus(&new.base, -1).as_constant().is_some()
            }) {
                found.push(new);
            }
        }
        found.truncate(MAX_PREFETCHES);
        found
    }

    fn of(g: &Graph, plan: &Plan, access: &Access) -> Option<Prefetch> {
        let nest = &plan.nest;
        let mut leaves = access
            .form
            .leaves()
            .filter(|leaf| g.defines(nest.top, leaf.value));
        let (subscript, index) =
            leaves.find_map(|leaf| match nest.relied.contains(&leaf.value) {
                true => Some((leaf, leaf.value)),
                false => Some((leaf, cursor_key(g, plan, leaf.value)?)),
            })?;
        let (rest, slope) = access.form.split(subscript.value)?;
        let block = g.block_of(index);
        let of = g[block].owner?;
        let address = nest.forms.of(g, g[index].args[0]);
        let (start, stride) = address.affine_in(g, of)?;
        // The start of a row that inner loops walk along is enough.
        let inner = g
            .loops_around(g.block_of(access.inst))
            .take_while(|&inner| inner != of);
        let base = inner
            .into_iter()
            .try_fold(rest, |base, inner| Some(base.split(g[inner].counter)?.0))?;
        let width = i64::from(g[index].ty.bytes());
        let fixed = !base.varies_in(g, nest.top)
            && !slope.varies_in(g, nest.top)
            && nest.side_exits.is_empty();
        if !fixed || stride.as_constant() != Some(width) || !g.dominates(block, g[of].latch) {
            return None;
        }
        let limit = if of == nest.top {
            Limit::Chunk(address)
        } else {
            rows(g, nest, of, &start, width)?
        };
        Some(Prefetch {
            index,
            subscript,
            base,
            slope,
            limit,
        })
    }
}

/// If the value is a cursor that is read for every index, and depends on that alone: the index.
fn cursor_key(g: &Graph, plan: &Plan, cursor: Value) -> Option<Value> {
    let nest = &plan.nest;
    let access = nest.accesses.iter().find(|access| access.inst == cursor)?;
    plan.is_cursor(cursor).then_some(())?;
    let (mut work, mut found) = (vec![access.address], None);
    for _ in 0..MAX_KEY_INSTS {
        let Some(value) = work.pop() else {
            return found.filter(|&index: &Value| g[index].block == g[cursor].block);
        };
        let inst = &g[value];
        match inst.op.is_pure() && inst.flags.contains(Flags::SAFE) {
            true => work.extend(inst.args.iter().filter(|&&arg| g.defines(nest.top, arg))),
            false if nest.relied.contains(&value) && *found.get_or_insert(value) == value => {}
            false => return None,
        }
    }
    None
}

/// The limit for a loop over `k` from `p[i]` to `p[i + 1]` that runs whenever that range is not
/// empty. Between them, such rows read every element from the chunk's first up to its `p[i + 1]`.
fn rows(g: &Graph, nest: &Nest, of: Loop, start: &Poly, width: i64) -> Option<Limit> {
    let top = nest.top;
    let begin = start.leaves().find(|leaf| g.defines(top, leaf.value))?;
    let (first, slope) = start.split(begin.value)?;
    let place = |load: Value| {
        nest.relied
            .contains(&load)
            .then(|| nest.forms.of(g, g[load].args[0]))
    };
    let (begin_at, last) = (place(begin.value)?, nest.exact_last(g, of)?);
    let address = begin_at.plus(&begin_at.affine_in(g, top)?.1, 1);
    let &[guard] = nest.deciders(g[of].preheader) else {
        return None;
    };
    let (condition, enters_on) = (
        g[guard].exit.condition()?,
        g.dominates(g[guard].succs[0], g[of].preheader),
    );
    let Op::Cmp(pred) = g[condition].op else {
        return None;
    };
    let (low, high, sign) = match (
        if enters_on { pred } else { pred.negated() },
        &g[condition].args[..],
    ) {
        (Pred::Lt(sign), &[low, high]) | (Pred::Gt(sign), &[high, low])
            if sign == begin.sign() || g[low].ty == Ty::WORD =>
        {
            (low, high, sign)
        }
        _ => return None,
    };
    let end = Leaf {
        value: high,
        ..begin
    };
    let length = Poly::of_leaf(end).plus(&Poly::of_leaf(begin), -1);
    let runs_it = length.plus(&Poly::constant(1), -1) == nest.forms.of(g, last);
    let every_time = g[of].parent == Some(top)
        && g.dominates(guard, g[top].latch)
        && matches!(g[guard].exit, Exit::Branch(_));
    let follows = low == begin.value
        && place(high)? == address
        && slope.as_constant() == Some(width)
        && !first.varies_in(g, top);
    (runs_it && every_time && follows).then_some(Limit::Rows {
        first,
        end,
        address,
        sign,
    })
}
