//! Ordered sums of one length, which can run side by side.

use super::rewrites::is_self_contained;
use crate::model::*;
use crate::nest::Nest;
use std::collections::BTreeSet;

/// The most instructions in a loop that is copied for each SIMD lane.
const MAX_LANE_INSTS: usize = 96;

/// A loop whose iterations are independent and all take the same path, through a sum that must
/// keep its order. Several of them can run in step, one in each SIMD lane.
pub struct Lanes {
    /// The values that differ from lane to lane.
    pub varying: BTreeSet<Value>,
    /// The width of the floats that are summed.
    pub bits: u32,
    /// Loads in inner loops whose lanes are adjacent in memory.
    pub across: BTreeSet<Value>,
    /// Loads that move on by one element in each iteration of their inner loop.
    pub along: BTreeSet<Value>,
}

impl Lanes {
    /// For a loop whose iterations are independent.
    pub fn of(g: &Graph, nest: &Nest, of: Loop) -> Option<Lanes> {
        let children = &g[of].children;
        if children.is_empty()
            || children.iter().any(|&child| !g[child].children.is_empty())
            || !is_self_contained(g, nest, of)
            || g.insts(of).count() > MAX_LANE_INSTS
        {
            return None;
        }
        let (mut varying, mut work) = (
            BTreeSet::new(),
            g.phis(g[of].header)
                .chain([g[of].counter])
                .collect::<Vec<_>>(),
        );
        while let Some(value) = work.pop() {
            if varying.insert(value) {
                work.extend(nest.users(value));
            }
        }
        let forks = g[of]
            .blocks
            .iter()
            .filter(|&&block| block != g[of].latch && nest.forks(g, block));
        if forks
            .filter_map(|&block| g[block].exit.condition())
            .any(|condition| varying.contains(&condition))
        {
            return None;
        }
        let carried = g[of]
            .children
            .iter()
            .flat_map(|&child| g.phis(g[child].header))
            .filter(|phi| varying.contains(phi));
        let bits = carried.into_iter().find_map(|phi| match g[phi].ty {
            Ty::Float(bits) => Some(bits),
            _ => None,
        })?;
        let mut lanes = Lanes {
            varying,
            bits,
            across: BTreeSet::new(),
            along: BTreeSet::new(),
        };
        for access in nest
            .accesses
            .iter()
            .filter(|access| lanes.varying.contains(&access.inst) && !access.writes)
        {
            let inner = g[g.block_of(access.inst)]
                .owner
                .filter(|&inner| g[inner].parent == Some(of));
            let Some(inner) = inner.filter(|_| g[access.inst].ty == Ty::Float(bits)) else {
                continue;
            };
            let width = Some(i64::from(bits / 8));
            if let Some((rest, stride)) = access.form.split(g[of].counter)
                && stride.as_constant() == width
                && rest.values().all(|value| !lanes.varying.contains(&value))
            {
                lanes.across.insert(access.inst);
            } else if access
                .form
                .affine_in(g, inner)
                .is_some_and(|(_, stride)| stride.as_constant() == width)
            {
                lanes.along.insert(access.inst);
            }
        }
        Some(lanes)
    }
}
