//! Where a body can be made faster on one core without changing a bit.

use super::{
    Bands, Jam, Lanes, Options, Pairs, Panels, Plan, Prefetch, Ragged, Search, Streams, Stride,
    Tiles,
};
use crate::host::Host;
use crate::induction::Induction;
use crate::model::*;
use crate::nest::Nest;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Rewrites {
    pub searches: BTreeMap<Loop, Search>,
    pub jams: BTreeMap<Loop, Jam>,
    /// Of those loops, the ones that can also be tiled.
    pub tiles: BTreeMap<Loop, Tiles>,
    pub lanes: BTreeMap<Loop, Lanes>,
    /// By the loop over a row.
    pub ragged: BTreeMap<Loop, Ragged>,
    pub panels: Option<Panels>,
    pub bands: Option<Bands>,
    pub pairs: Option<Pairs>,
    pub prefetches: Vec<Prefetch>,
    pub streams: BTreeMap<Loop, Streams>,
    pub strides: Vec<Stride>,
}

impl Rewrites {
    /// Those that need no independent iterations.
    pub fn in_order(g: &Graph, nest: &Nest) -> Rewrites {
        Rewrites {
            searches: Search::all(g, nest),
            jams: Jam::all(g, nest),
            ..Rewrites::default()
        }
    }

    /// Adds the others.
    pub fn completed(
        mut self,
        g: &Graph,
        host: &dyn Host,
        plan: &Plan,
        top_is_free: bool,
        options: Options,
    ) -> Rewrites {
        let nest = &plan.nest;
        let is_free = |of: Loop| {
            let mut writes = nest.accesses_in(g, of).filter(|access| access.writes);
            writes.all(|write| {
                nest.accesses_in(g, of).all(|other| {
                    !write.may_hit(other, g, host, nest.top)
                        || plan.are_apart(write.inst, other.inst)
                        || write.in_lockstep(other, g, of)
                })
            })
        };
        let is_free = |of: Loop| {
            if of == nest.top {
                top_is_free
            } else {
                is_free(of)
            }
        };
        for of in g.family(nest.top) {
            self.streams
                .extend(Streams::of(g, nest, of).map(|streams| (of, streams)));
            self.lanes.extend(
                Lanes::of(g, nest, of, options.has_avx512)
                    .filter(|_| is_free(of))
                    .map(|lanes| (of, lanes)),
            );
            for &inner in g[of]
                .children
                .iter()
                .filter(|_| !self.lanes.contains_key(&of))
            {
                let ragged = Ragged::of(g, host, nest, inner).filter(|_| is_free(of));
                self.ragged.extend(ragged.map(|ragged| (inner, ragged)));
            }
        }
        let tiled = |(&of, jam)| Some((of, Tiles::of(g, plan, of, jam)?));
        self.tiles = self.jams.iter().filter_map(tiled).collect();
        self.panels = Panels::of(g, plan, &self).filter(|_| top_is_free);
        self.bands = Bands::of(g, plan).filter(|_| top_is_free);
        self.pairs = Pairs::of(g, plan);
        self.strides = Stride::all(g, plan);
        self.prefetches = Prefetch::all(g, plan, &self.streams);
        self
    }

    /// Whether a loop whose iterations must keep their order is worth a body.
    pub fn pay_in_order(&self, g: &Graph, top: Loop) -> bool {
        // A loop further out would keep threads from the loops between.
        let is_near = |(&of, jam): (&Loop, &Jam)| jam.holds && g[of].parent == Some(top);
        !self.searches.is_empty() || self.jams.iter().any(is_near)
    }

    pub fn pay_on_one_thread(&self, g: &Graph, top: Loop) -> bool {
        self.pay_in_order(g, top) || !self.lanes.is_empty() || !self.ragged.is_empty()
    }
}

/// Whether a loop runs its full length, carries only induction variables, and leaves nothing behind
/// but its stores.
pub fn is_self_contained(g: &Graph, nest: &Nest, of: Loop) -> bool {
    let stays = |inst: Value| {
        (g[inst].op.is_pure() || matches!(g[inst].op, Op::Phi | Op::Load { .. } | Op::Store { .. }))
            && !nest.is_result(inst)
            && nest.users(inst).iter().all(|&user| g.defines(of, user))
    };
    nest.exact_last(g, of).is_some()
        && nest.locals.is_empty()
        && g.phis(g[of].header).all(|phi| nest.is_induction(g, phi))
        && g.insts(of).all(stays)
}

/// Whether an inner loop's phi, if it is an induction variable, has one step in all executions.
pub(super) fn steps_alike(g: &Graph, nest: &Nest, phi: Value) -> bool {
    let of = g.carrier(phi).and_then(|inner| g[inner].parent);
    (Induction::of(g, phi).zip(of))
        .is_none_or(|(own, of)| !nest.forms.step(g, &own).varies_in(g, of))
}

/// The blocks from the header of a loop's parent to its preheader, if there is just one way there.
pub(super) fn approach(g: &Graph, nest: &Nest, inner: Loop) -> Option<Vec<Block>> {
    let of = g[inner].parent.filter(|_| inner != nest.top)?;
    let mut path = vec![g[inner].preheader];
    while path[0] != g[of].header {
        let &[from] = &g[path[0]].preds[..] else {
            return None;
        };
        let is_simple = match g[from].exit {
            Exit::Branch(_) => g[from].succs[0] != g[from].succs[1],
            Exit::Jump => true,
            _ => false,
        };
        (is_simple && g[from].owner == Some(of)).then_some(())?;
        path.insert(0, from);
    }
    Some(path)
}
