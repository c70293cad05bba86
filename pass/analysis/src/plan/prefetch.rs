//! Accesses whose addresses can be known some iterations ahead.
//!
//! A prefetch cannot fault, but the index that it is worked out from is a real load. So it looks
//! ahead only as far as the last index that the chunk is sure to read.

use crate::model::*;
use crate::nest::{Access, Nest};
use crate::poly::{Leaf, Poly};

/// The most accesses of a nest that are prefetched.
const MAX_PREFETCHES: usize = 4;

/// An access to `base + slope * index`, where the indices are read one after another.
pub struct Prefetch {
    pub index: Leaf,
    pub base: Poly,
    pub slope: Poly,
    pub limit: Limit,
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
    },
}

impl Prefetch {
    pub fn all(g: &Graph, nest: &Nest) -> Vec<Prefetch> {
        let mut found: Vec<Prefetch> = Vec::new();
        for new in nest
            .accesses
            .iter()
            .filter_map(|access| Prefetch::of(g, nest, access))
        {
            if !found.iter().any(|old| {
                (old.index, &old.slope) == (new.index, &new.slope)
                    && old.base.plus(&new.base, -1).as_constant().is_some()
            }) {
                found.push(new);
            }
        }
        found.truncate(MAX_PREFETCHES);
        found
    }

    fn of(g: &Graph, nest: &Nest, access: &Access) -> Option<Prefetch> {
        let index = access
            .form
            .leaves()
            .find(|leaf| g.defines(nest.top, leaf.value) && nest.relied.contains(&leaf.value))?;
        let (rest, slope) = access.form.split(index.value)?;
        let block = g.block_of(index.value);
        let of = g[block].owner?;
        let address = nest.forms.of(g, g[index.value].args[0]);
        let (start, stride) = address.affine_in(g, of)?;
        // The start of a row that inner loops walk along is enough.
        let inner = g
            .loops_around(g.block_of(access.inst))
            .take_while(|&inner| inner != of);
        let base = inner
            .into_iter()
            .try_fold(rest, |base, inner| Some(base.split(g[inner].counter)?.0))?;
        let width = i64::from(g[index.value].ty.bytes());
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
            base,
            slope,
            limit,
        })
    }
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
    let (low, high) = match (
        if enters_on { pred } else { pred.negated() },
        &g[condition].args[..],
    ) {
        (Pred::Lt(sign), &[low, high]) | (Pred::Gt(sign), &[high, low])
            if sign == begin.sign() || g[low].ty == Ty::WORD =>
        {
            (low, high)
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
    })
}
