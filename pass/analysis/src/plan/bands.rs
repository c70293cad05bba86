//! Sparse rows that lie along diagonals, as those of a mesh do.
//!
//! Where each of a few adjacent rows has the last one's indices plus one, they gather neighbours.
//! The rows then run in step, one in each SIMD lane, with plain vector loads in place of gathers.

use super::rewrites::{approach, is_self_contained, steps_alike};
use super::{Plan, Strategy, Watch};
use crate::model::*;
use crate::nest::{Access, precedes_always};
use crate::poly::{Leaf, Poly};
use crate::span::Place;
use compass_abi::Kind;

/// The most instructions in a loop whose rows run in step.
const MAX_BAND_INSTS: usize = 64;

/// An array that each row walks a part of.
pub struct Stream {
    pub load: Value,
    pub start: Poly,
    pub width: i64,
    /// Where rows follow each other in the indices, they do in this too.
    pub follows: bool,
}

pub struct Bands {
    pub row: Loop,
    /// The blocks from the start of an iteration to the row's loop.
    pub path: Vec<Block>,
    /// The values that the row's loop carries, but for induction variables.
    pub sums: Vec<Value>,
    /// The width of the floats that are summed.
    pub bits: u32,
    pub index: Leaf,
    /// The index's, and then those of floats.
    pub streams: Vec<Stream>,
    /// The loads whose address moves by one element with the index.
    pub gathers: Vec<Value>,
    /// The stores up to the end of the row's loop. They are made once, after it.
    pub stores: Vec<Value>,
}

impl Bands {
    /// For a loop whose iterations are independent.
    pub fn of(g: &Graph, plan: &Plan) -> Option<Bands> {
        let (nest, top) = (&plan.nest, plan.nest.top);
        let &[row] = &g[top].children[..] else {
            return None;
        };
        nest.exact_last(g, row)?;
        let is_plain = g[row].blocks.len() == 1
            && is_self_contained(g, nest, top)
            && g.insts(top).count() <= MAX_BAND_INSTS;
        let path = approach(g, nest, row).filter(|_| is_plain)?;
        let sums = Vec::from_iter(nest.carried_by(g, row));
        let ty @ Ty::Float(bits) = g[*sums.first()?].ty else {
            return None;
        };

        let loads = || nest.accesses_in(g, row).filter(|access| !access.writes);
        let stream = |load: &Access| {
            let (start, stride) = load.form.affine_in(g, row)?;
            let width = load
                .fixed_size()
                .filter(|&width| stride.as_constant() == Some(width))?;
            start.varies_in(g, top).then_some(Stream {
                load: load.inst,
                start,
                width,
                follows: false,
            })
        };
        let index_of = |load: &Access| {
            let index = load.form.leaves().find(|leaf| g.defines(top, leaf.value))?;
            let (rest, slope) = load.form.split(index.value)?;
            let is_dense = slope.as_constant() == load.fixed_size() && !rest.varies_in(g, top);
            (is_dense && nest.relied.contains(&index.value) && g.defines(row, index.value))
                .then_some(index)
        };
        let floats = || loads().filter(|load| g[load.inst].ty == ty);
        let index = floats().find_map(index_of)?;
        let gathers = floats().filter(|load| index_of(load) == Some(index));

        let indices = stream(loads().find(|load| load.inst == index.value)?)?;
        let along: Vec<_> = floats()
            .filter_map(stream)
            .map(|own| {
                let scaled = Poly::default().plus(&own.start, indices.width);
                Stream {
                    follows: !scaled.plus(&indices.start, -own.width).varies_in(g, top),
                    ..own
                }
            })
            .collect();

        let before_end = path
            .iter()
            .chain(&g[row].blocks)
            .flat_map(|&block| &g[block].insts);
        let stores: Vec<_> = before_end
            .clone()
            .copied()
            .filter(|&inst| g[inst].op.is_store())
            .collect();
        let is_kept = |value: Value| {
            !g.defines(row, value) || sums.iter().any(|&sum| g.first_and_next(sum).1 == value)
        };
        let can_wait = |&store: &Value| {
            let mut later = before_end.clone().filter(|&&inst| {
                g[inst].op.is_load() && (g.defines(row, inst) || precedes_always(g, store, inst))
            });
            g[store].args.iter().all(|&arg| is_kept(arg))
                && later.all(|&load| nest.relied.contains(&load) || plan.are_apart(store, load))
        };
        let stays = |inst: Value| {
            is_kept(inst) || nest.users(inst).iter().all(|&user| g.defines(row, user))
        };
        let fits = matches!(g[index.value].ty, Ty::Int(16 | 32 | 64))
            && sums.iter().all(|&sum| g[sum].ty == ty)
            && g.phis(g[row].header).all(|phi| steps_alike(g, nest, phi))
            && stores.iter().all(can_wait)
            && g.insts(row).all(stays);
        fits.then_some(Bands {
            row,
            bits,
            index,
            streams: [indices].into_iter().chain(along).collect(),
            gathers: gathers.map(|load| load.inst).collect(),
            path,
            sums,
            stores,
        })
    }

    /// Whether a strategy can use them. Within a row, only a gather can be watched.
    pub fn suit(&self, g: &Graph, strategy: &Strategy) -> bool {
        let can_test = |watch: &Watch| match watch.span.place {
            Place::Before(inst) if self.gathers.contains(&inst) => true,
            _ => watch.span.block(g) != Some(g[self.row].header),
        };
        matches!(strategy.kind, Kind::Independent | Kind::Watched)
            && strategy.watches().iter().all(can_test)
    }
}
