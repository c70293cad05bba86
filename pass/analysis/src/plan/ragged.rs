//! Rows of different lengths whose sums take much arithmetic, as the forces on an atom do.
//!
//! The rows of a few iterations start in step, one in each SIMD lane, with their branches turned
//! into selects. Where the shortest is about to end, each goes on alone.

use super::rewrites::{approach, steps_alike};
use crate::host::Host;
use crate::model::*;
use crate::nest::Nest;

/// With fewer float operations for each element, filling the lanes costs more than they save.
const LEAST_FLOAT_COST: u64 = 6;
/// The most instructions in a row's loop and on the way to it.
const MAX_RAGGED_INSTS: usize = 160;

pub struct Ragged {
    /// The blocks from the start of an iteration to the row's loop.
    pub path: Vec<Block>,
    /// The values that the row's loop carries, but for induction variables.
    pub sums: Vec<Value>,
    /// The width of the floats that are summed.
    pub bits: u32,
}

impl Ragged {
    /// For a row's loop whose parent's iterations are independent.
    pub fn of(g: &Graph, host: &dyn Host, nest: &Nest, inner: Loop) -> Option<Ragged> {
        let of = g[inner].parent?;
        nest.exact_last(g, of).and(nest.exact_last(g, inner))?;
        let path = approach(g, nest, inner)?;
        let (steps, sums): (Vec<_>, Vec<_>) =
            (g.phis(g[inner].header)).partition(|&phi| nest.is_induction(g, phi));
        let Ty::Float(bits) = g[*sums.first()?].ty else {
            return None;
        };
        let is_carried =
            |value: Value| g.carrier(value) == Some(of) && !nest.is_induction(g, value);
        let fits = |inst: Value| {
            let (own, block) = (&g[inst], g.block_of(inst));
            let is_inside = g.contains(inner, block);
            let can_run = match own.op {
                Op::Phi => !is_inside || steps.contains(&inst) || matches!(own.ty, Ty::Float(_)),
                Op::Load { .. } => own.ty.bytes() <= 8,
                Op::Math => is_inside && is_square_root(g, host, inst),
                _ if g.dominates(block, g[inner].latch) => own.op.is_pure(),
                _ => own.op.is_pure() && own.flags.contains(Flags::SAFE),
            };
            can_run
                && (block == path[0] && own.op == Op::Phi
                    || !own.args.iter().copied().any(is_carried))
        };
        let blocks = || path.iter().chain(&g[inner].blocks);
        let insts = || blocks().flat_map(|&block| g[block].insts.iter().copied());
        let branches = blocks().all(|&block| match g[block].exit {
            Exit::Branch(condition) => !is_carried(condition),
            Exit::Jump => true,
            _ => false,
        });
        let is_arithmetic = |inst: Value| matches!(g[inst].op, Op::Float(_) | Op::Math);
        let is_fit = g[inner].children.is_empty()
            && nest.locals.is_empty()
            && nest.side_exits.is_empty()
            && nest.cost(g, inner, &is_arithmetic) >= LEAST_FLOAT_COST
            && insts().count() <= MAX_RAGGED_INSTS
            && steps.iter().all(|&phi| steps_alike(g, nest, phi))
            && branches
            && insts().all(fits);
        is_fit.then_some(Ragged { path, sums, bits })
    }
}

/// Unless its argument is negative, it is an instruction, and leaves `errno` alone.
fn is_square_root(g: &Graph, host: &dyn Host, call: Value) -> bool {
    let callee = g[call].args.last().and_then(|&callee| g[callee].origin);
    let name = callee.and_then(|callee| host.name(callee));
    matches!(name.as_deref(), Some("sqrt" | "sqrtf"))
}
