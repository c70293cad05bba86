//! How often a loop will be called, which tells whether a costly inspection can repay itself.
//!
//! It is only a hint: nothing is wrong if the calls are fewer or differ.

use crate::induction::Trips;
use crate::model::*;

/// The most steps from a condition back to what it is computed from.
const MAX_DEPTH: usize = 8;

/// The number of the last iteration of the loop around this one, if each is likely to call it.
pub fn last(g: &mut Graph, source: Loop) -> Option<Value> {
    let around = g[source].parent?;
    let above = std::iter::successors(Some(g[source].preheader), |&block| g[block].idom);
    let mut deciders = above
        .take_while(|&block| g.contains(around, block))
        .filter(|&block| !g.dominates(block, g[around].latch))
        .filter_map(|block| g[g[block].idom?].exit.condition());
    let is_chosen = deciders.any(|condition| follows(g, around, condition, MAX_DEPTH));
    // An exit that ends the function at once is for errors.
    let exits = g
        .exits(around)
        .filter(|&(_, to)| !g[to].succs.is_empty())
        .count();
    (!is_chosen && exits <= 1).then_some(())?;
    let trips = Trips::of(g, around)?;
    trips.plain.then_some(trips.last)
}

/// Whether a value is computed from one that the loop carries.
fn follows(g: &Graph, of: Loop, value: Value, depth: usize) -> bool {
    let mut args = g[value].args.iter();
    g.defines(of, value)
        && (g.carrier(value) == Some(of)
            || depth > 0 && args.any(|&arg| follows(g, of, arg, depth - 1)))
}
