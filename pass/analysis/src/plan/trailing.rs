//! Ordered sums that are too cheap to share out, but can be taken while the loop before them runs.
//!
//! A dot product waits for each addition in turn, and would leave all other threads idle. At the
//! end of a chain, one thread instead adds each chunk's terms as soon as the leaders have made
//! them.

use super::Strategy;
use super::strategy::Draft;
use crate::carried::{Carried, Carry};
use crate::model::*;
use crate::nest::Nest;
use compass_abi::Kind;

/// For a loop that only reads and computes, and so needs no guard.
pub fn draft(g: &Graph, nest: &Nest) -> Option<(Carried, Draft)> {
    // LLVM vectorises a sum whose order is free.
    let is_plain = |inst: Value| {
        let Inst { op, flags, .. } = &g[inst];
        (op.is_pure() || op.is_load() || *op == Op::Phi) && !flags.contains(Flags::LOOSE)
    };
    let fits = g[nest.top].children.is_empty()
        && nest.side_exits.is_empty()
        && nest.locals.is_empty()
        && g.insts(nest.top).all(is_plain);
    fits.then(|| {
        let phis = nest.carried_by(g, nest.top);
        let carried = Carried {
            kinds: phis.map(|phi| (phi, Carry::Handed)).collect(),
            ..Carried::default()
        };
        let draft = Draft {
            guards: vec![Vec::new()],
            strategies: vec![Strategy::new(Kind::Trailing, Vec::new())],
            ..Draft::default()
        };
        (carried, draft)
    })
}
