//! Accesses that move evenly, but in a way that the hardware follows poorly.

use super::Plan;
use crate::model::*;
use crate::nest::{Access, Nest};
use crate::poly::Poly;

pub const LINE_BYTES: i64 = 64;
/// The most accesses of a nest that are prefetched.
const MAX_STRIDES: usize = 4;
/// The sizes of the blocks that are prefetched, and how many iterations ahead.
const BLOCK_BYTES: std::ops::RangeInclusive<i64> = 256..=4096;
const BLOCKS_AHEAD: i64 = 2;
/// How far down its column an access is asked for.
const COLUMN_AHEAD: i64 = 4 * LINE_BYTES;

/// Memory to ask for before an instruction.
pub struct Stride {
    pub before: Value,
    pub start: Poly,
    pub bytes: i64,
}

impl Stride {
    pub fn all(g: &Graph, plan: &Plan) -> Vec<Stride> {
        let (nest, mut found) = (&plan.nest, indexmap::IndexMap::new());
        for access in nest
            .accesses
            .iter()
            .filter(|own| g.defines(nest.top, own.inst))
        {
            let own = Stride::block(g, nest, access)
                .or_else(|| Stride::column(g, nest, access))
                .or_else(|| Stride::bucket(plan, access));
            own.map(|own| found.entry(access.array).or_insert(own));
        }
        found.into_values().take(MAX_STRIDES).collect()
    }

    /// Each iteration has a block of indices, which inner loops read in parts and out of order. If
    /// one of them walks along the block, the requests are spread over its iterations.
    fn block(g: &Graph, nest: &Nest, index: &Access) -> Option<Stride> {
        let mut inner: Vec<_> = (g.loops_around(g.block_of(index.inst)))
            .take_while(|&of| of != nest.top)
            .collect();
        let child = inner.pop().filter(|_| nest.relied.contains(&index.inst))?;
        let at_first = |form: Poly, &of: &Loop| Some(form.split(g[of].counter)?.0);
        let part = inner.iter().try_fold(index.form.clone(), at_first)?;
        let (whole, step) = part.split(g[child].counter)?;
        let size = whole.affine_in(g, nest.top)?.1.as_constant();
        let (size, step) = (
            size.filter(|own| BLOCK_BYTES.contains(own))?,
            step.as_constant()?,
        );
        let (of, start, bytes) = match (LINE_BYTES..size).contains(&step) {
            true => (child, part, step),
            false => (nest.top, whole, size),
        };
        let mut insts = g[g[of].header].insts.iter().copied();
        Some(Stride {
            before: insts.find(|&inst| g[inst].op != Op::Phi)?,
            start: start.plus(&Poly::constant(size), BLOCKS_AHEAD),
            bytes,
        })
    }

    /// A cursor fills its bucket in order, but among too many others.
    fn bucket(plan: &Plan, write: &Access) -> Option<Stride> {
        let is_filled = write.writes && write.form.values().any(|own| plan.is_cursor(own));
        is_filled.then(|| Stride {
            before: write.inst,
            start: write.form.plus(&Poly::constant(LINE_BYTES), 1),
            bytes: 1,
        })
    }

    /// Each iteration takes the next element of many columns, as in the ELLPACK format.
    fn column(g: &Graph, nest: &Nest, load: &Access) -> Option<Stride> {
        let of = g[g.block_of(load.inst)].owner;
        let of = of.filter(|&of| g[of].parent == Some(nest.top) && !load.writes)?;
        let (first, pitch) = load.form.affine_in(g, of)?;
        let is_far = pitch
            .as_constant()
            .is_none_or(|own| own > *BLOCK_BYTES.end());
        let descends = first.affine_in(g, nest.top)?.1.as_constant()? == load.fixed_size()?;
        (is_far && descends).then(|| Stride {
            before: load.inst,
            start: load.form.plus(&Poly::constant(COLUMN_AHEAD), 1),
            bytes: 1,
        })
    }
}
