//! Ordered sums of one length, which can run side by side.

use super::rewrites::is_self_contained;
use crate::model::*;
use crate::nest::Nest;
use crate::poly::Poly;
use indexmap::IndexMap;
use std::collections::{BTreeMap, BTreeSet};

/// The most instructions in a loop that is copied for each SIMD lane.
const MAX_LANE_INSTS: usize = 96;
/// The same for one whose sum LLVM has unrolled, and the fewest steps of such a sum. The core
/// overlaps shorter ones by itself.
const MAX_UNROLLED_INSTS: usize = 800;
const LEAST_UNROLLED_STEPS: usize = 16;
/// The width in bits of the groups within which x86 shuffles are cheap.
pub const GROUP_BITS: u32 = 128;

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
    /// Those are best made two groups at a time, and transposed in vectors of 512 bits.
    pub is_broad: bool,
    /// The loads of an unrolled sum that can be made a group at a time.
    pub pieces: BTreeMap<Value, Piece>,
}

/// One of [`GROUP_BITS`] of adjacent elements, which a block loads in order.
#[derive(Clone, Copy)]
pub struct Piece {
    pub first: Value,
    pub column: usize,
    /// The bytes from the start of its row.
    pub offset: i64,
}

/// The type of the longest chain of float operations in a loop, if that is long.
fn unrolled_sum(g: &Graph, of: Loop) -> Option<Ty> {
    let mut steps = BTreeMap::<Value, usize>::new();
    for inst in g
        .insts(of)
        .filter(|&inst| matches!(g[inst].op, Op::Float(_)))
    {
        let before = g[inst].args.iter().filter_map(|arg| steps.get(arg)).max();
        steps.insert(inst, before.map_or(1, |before| before + 1));
    }
    let (last, length) = steps.into_iter().max_by_key(|&(_, length)| length)?;
    (length >= LEAST_UNROLLED_STEPS).then_some(g[last].ty)
}

/// The loads that walk along rows in a block, before it writes anything.
fn pieces(g: &Graph, nest: &Nest, block: Block, lanes: &Lanes) -> Vec<(Value, Piece)> {
    let (width, size) = (
        i64::from(lanes.bits / 8),
        (GROUP_BITS / lanes.bits) as usize,
    );
    let mut rows = IndexMap::<Poly, Vec<(Value, i64)>>::new();
    let insts = g[block].insts.iter().copied();
    for inst in insts.take_while(|&inst| !g[inst].op.is_write()) {
        let is_float = g[inst].op.is_load() && g[inst].ty == Ty::Float(lanes.bits);
        if is_float && lanes.varying.contains(&inst) {
            let form = nest.forms.of(g, g[inst].args[0]);
            let row = rows.entry(form.without_offset()).or_default();
            row.push((inst, form.offset()));
        }
    }
    let runs =
        (rows.values()).flat_map(|row| row.chunk_by(|a, b| a.1.checked_add(width) == Some(b.1)));
    let groups = runs.flat_map(|run| run.chunks_exact(size).map(|group| (run[0].1, group)));
    let members = groups.flat_map(|(start, group)| {
        group.iter().zip(0..).map(move |(&(load, offset), column)| {
            (
                load,
                Piece {
                    first: group[0].0,
                    column,
                    offset: offset - start,
                },
            )
        })
    });
    members.collect()
}

impl Lanes {
    /// For a loop whose iterations are independent.
    pub fn of(g: &Graph, nest: &Nest, of: Loop, has_avx512: bool) -> Option<Lanes> {
        let children = &g[of].children;
        let is_unrolled = children.is_empty();
        let most = if is_unrolled {
            MAX_UNROLLED_INSTS
        } else {
            MAX_LANE_INSTS
        };
        if children.iter().any(|&child| !g[child].children.is_empty())
            || !is_self_contained(g, nest, of)
            || g.insts(of).count() > most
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
        let unrolled = is_unrolled.then(|| unrolled_sum(g, of)).flatten();
        let bits = carried
            .map(|phi| g[phi].ty)
            .chain(unrolled)
            .find_map(|ty| match ty {
                Ty::Float(bits) => Some(bits),
                _ => None,
            })?;
        let mut lanes = Lanes {
            varying,
            bits,
            across: BTreeSet::new(),
            along: BTreeSet::new(),
            is_broad: false,
            pieces: BTreeMap::new(),
        };
        if is_unrolled {
            let blocks = g[of].blocks.iter().filter(|_| bits <= 64);
            lanes.pieces = blocks
                .flat_map(|&block| pieces(g, nest, block, &lanes))
                .collect();
            return (lanes.pieces.len() >= LEAST_UNROLLED_STEPS).then_some(lanes);
        }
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
        lanes.is_broad = has_avx512 && lanes.across.is_empty() && !lanes.along.is_empty();
        Some(lanes)
    }
}
