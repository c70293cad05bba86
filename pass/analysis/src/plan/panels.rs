//! Independent iterations that each update one dense row from the same others, as in a product of
//! dense blocks.
//!
//! A few of them can work on a tile together, and load what they share only once.

use super::{Plan, Rewrites};
use crate::model::*;
use crate::nest::{Access, Nest};

pub struct Panels {
    /// The tiled loop, and the blocks that an iteration passes on every way to it.
    pub of: Loop,
    pub path: Vec<Block>,
    /// The loads that iterations share.
    pub shared: Vec<Value>,
    /// How many columns further on each iteration starts in those.
    pub shift: i64,
}

impl Panels {
    /// The iterations that work together.
    pub const GROUP: i64 = 4;

    /// For a loop whose iterations are independent.
    pub fn of(g: &Graph, plan: &Plan, rewrites: &Rewrites) -> Option<Panels> {
        let (nest, top) = (&plan.nest, plan.nest.top);
        let &[of] = &g[top].children[..] else {
            return None;
        };
        let (tiles, jam) = (rewrites.tiles.get(&of)?, rewrites.jams.get(&of)?);
        let path = way_to(g, nest, of).filter(|_| jam.holds)?;
        let shift = |load: &Access| {
            let (rest, stride) = load.form.split(g[top].counter)?;
            let is_own = |value| {
                g.defines(top, value) && ![of, jam.inner].map(|own| g[own].counter).contains(&value)
            };
            let (stride, size) = (stride.as_constant()?, load.fixed_size()?);
            (!rest.values().any(is_own) && [0, size].contains(&stride)).then_some(stride / size)
        };
        let rows = nest.accesses_in(g, of).filter(|load| {
            !load.writes && tiles.wide.contains(&load.inst) && !tiles.own.contains(&load.inst)
        });
        let first = rows.clone().find_map(shift)?;
        let shared = rows
            .filter(|load| shift(load) == Some(first))
            .map(|load| load.inst);

        // The path is taken again before and after the iteration's writes.
        let writes = || nest.accesses.iter().filter(|access| access.writes);
        let fits_in = |access: &Access| {
            let block = g.block_of(access.inst);
            let is_unwritten = || {
                nest.relied.contains(&access.inst)
                    || writes().all(|write| plan.are_apart(write.inst, access.inst))
            };
            g[block].rank <= g[g[of].latch].rank
                && (access.writes || !path.contains(&block) || is_unwritten())
        };
        let is_steady = |&block: &Block| {
            g[block]
                .exit
                .condition()
                .is_none_or(|by| !g.defines(of, by))
        };
        let fits = plan.only_writes(g)
            && nest.locals.is_empty()
            && nest.exact_last(g, of).is_some()
            && nest.accesses_in(g, top).all(fits_in)
            && jam.path.iter().all(is_steady);
        fits.then(|| Panels {
            of,
            shared: shared.collect(),
            shift: first,
            path,
        })
    }
}

/// The dominators of a loop's preheader, if any branches that meet again on the way pass no value
/// on.
fn way_to(g: &Graph, nest: &Nest, of: Loop) -> Option<Vec<Block>> {
    let mut path = vec![g[of].preheader];
    while path[0] != g[nest.top].header {
        let (block, from) = (path[0], g[path[0]].idom?);
        let is_plain = match g[block].preds[..] {
            [_] => matches!(g[from].exit, Exit::Branch(_) | Exit::Jump),
            _ => nest.join(from) == block && g.phis(block).next().is_none(),
        };
        is_plain.then(|| path.insert(0, from))?;
    }
    Some(path)
}
