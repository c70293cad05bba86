//! Independent iterations that each update one dense row from the same others, as in a product of
//! dense blocks.
//!
//! A few of them can work on a tile together, and load what they share only once.

use super::rewrites::{approach, can_wait};
use super::{Plan, Rewrites};
use crate::model::*;
use crate::nest::Access;

pub struct Panels {
    /// The tiled loop, and the blocks from the start of an iteration to it.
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
        let path = approach(g, nest, of).filter(|_| jam.holds)?;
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

        let before = || {
            path.iter()
                .flat_map(|&block| g[block].insts.iter().copied())
        };
        let is_placed =
            |access: &Access| g.defines(of, access.inst) || path.contains(&g.block_of(access.inst));
        let is_steady = |&block: &Block| {
            g[block]
                .exit
                .condition()
                .is_none_or(|by| !g.defines(of, by))
        };
        let fits = plan.carried.kinds.is_empty()
            && g.insts(top)
                .all(|inst| g[inst].op != Op::Math && !nest.is_result(inst))
            && nest.accesses_in(g, top).all(is_placed)
            && before()
                .filter(|&inst| g[inst].op.is_write())
                .all(|write| can_wait(g, plan, write, before()))
            && jam.path.iter().all(is_steady);
        fits.then(|| Panels {
            of,
            shared: shared.collect(),
            shift: first,
            path,
        })
    }
}
