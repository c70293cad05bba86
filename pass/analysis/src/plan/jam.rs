//! Loops that update a dense row in each iteration, as a sparse matrix times a block of vectors
//! does, or a dense product.
//!
//! A few iterations can share one pass along their rows. Each element still gets its updates in
//! order, and one that all of them update stays in a register meanwhile.

use super::rewrites::{approach, is_self_contained};
use crate::model::*;
use crate::nest::{self, Access, Nest};
use std::collections::BTreeMap;

/// The most instructions in a loop whose iterations are jammed.
const MAX_JAMMED_INSTS: usize = 48;

pub struct Jam {
    pub inner: Loop,
    /// The blocks from the start of an iteration to the inner loop.
    pub path: Vec<Block>,
    /// Every iteration updates the same row.
    pub holds: bool,
}

impl Jam {
    pub fn all(g: &Graph, nest: &Nest) -> BTreeMap<Loop, Jam> {
        let inside = g.family(nest.top).into_iter().skip(1);
        inside
            .filter_map(|of| Some((of, Jam::of(g, nest, of)?)))
            .collect()
    }

    fn of(g: &Graph, nest: &Nest, of: Loop) -> Option<Jam> {
        let &[inner] = &g[of].children[..] else {
            return None;
        };
        let last = nest.exact_last(g, inner)?;
        let is_plain = g[inner].blocks.len() == 1
            && !g.defines(of, last)
            && nest::constant(g, last).is_none_or(|last| last >= 3)
            && is_self_contained(g, nest, of)
            && g.phis(g[inner].header).all(|phi| nest.is_induction(g, phi))
            && g.insts(of).count() <= MAX_JAMMED_INSTS;
        is_plain.then_some(())?;

        let mut own = nest.accesses_in(g, of);
        let stride = |access: &Access| access.form.affine_in(g, inner)?.1.as_constant();
        let is_row = |access: &Access| match (g.defines(inner, access.inst), access.writes) {
            (false, writes) => !writes,
            (true, writes) => {
                stride(access) == access.fixed_size() || !writes && stride(access) == Some(0)
            }
        };
        let moves = |access: &Access| {
            let mut values = access.form.values();
            values.any(|value| g.defines(of, value) && value != g[inner].counter)
        };
        let mut writes = own.clone().filter(|access| access.writes);
        let holds = !moves(writes.next()?);
        // Rows that merely follow each other gain nothing.
        let is_indirect = |access: &Access| {
            let mut values = access.form.values();
            values.any(|value| g.defines(of, value) && g[value].op.is_load())
        };
        (writes.next().is_none() && own.clone().all(is_row) && (holds || own.any(is_indirect)))
            .then_some(())?;
        Some(Jam {
            inner,
            path: approach(g, nest, inner)?,
            holds,
        })
    }
}
