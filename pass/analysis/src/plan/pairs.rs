//! Loops of which one thread can run two independent stretches in step.
//!
//! Each iteration of a solve waits for the arithmetic of the one before it, which leaves most of a
//! core idle. Another chain of iterations can use the rest.

use super::Plan;
use crate::model::*;

/// The most instructions in a loop that is paired.
const MAX_PAIRED_INSTS: usize = 128;

pub struct Pairs {
    /// An inner loop with an ordered sum, whose steps the two iterations take in turn.
    pub row: Option<Loop>,
}

impl Pairs {
    pub fn of(g: &Graph, plan: &Plan) -> Option<Pairs> {
        let (nest, top) = (&plan.nest, plan.nest.top);
        let is_row = |&of: &Loop| {
            let mut carried = g.phis(g[of].header);
            nest.exact_last(g, of).is_some() && carried.any(|phi| matches!(g[phi].ty, Ty::Float(_)))
        };
        let is_small = g.insts(top).count() <= MAX_PAIRED_INSTS
            && g[top].children.iter().all(|&of| g[of].children.is_empty());
        (is_small && nest.locals.is_empty() && plan.only_writes(g)).then(|| Pairs {
            row: g[top].children.iter().copied().find(is_row),
        })
    }
}
