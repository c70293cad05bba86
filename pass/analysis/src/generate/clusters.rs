//! Accesses of one block that differ only in an index, as those of an unrolled loop do.
//!
//! Their hull follows from the least and the greatest index. Adjacent indices are compared in
//! vectors.

use super::bounds::{Hull, Range};
use super::copier::Copier;
use crate::code::*;
use crate::model::*;
use crate::nest::Size;
use crate::poly::{Leaf, Poly};
use crate::span::{Place, Span};

/// So many adjacent indices are loaded at once.
const LANES: usize = 4;

/// The bytes `0..size` from `rest + slope * index`, in a block.
#[derive(PartialEq)]
struct Shape {
    block: Block,
    rest: Poly,
    slope: Poly,
    size: i64,
    ty: Ty,
    sign: Sign,
}

impl Shape {
    fn of(g: &Graph, span: &Span) -> Option<(Shape, Value)> {
        let (Place::Before(inst), Size::Fixed(size @ 1..)) = (span.place, span.size) else {
            return None;
        };
        let block = g.block_of(inst);
        let is_index = |leaf: &Leaf| {
            let own = &g[leaf.value];
            own.op.is_load()
                && own.block == Some(block)
                && matches!(own.ty, Ty::Int(8 | 16 | 32 | 64))
        };
        let index = span.base.leaves().find(is_index)?;
        let (rest, slope) = span.base.split(index.value)?;
        let is_plain =
            span.sweeps.is_empty() && span.gather.is_none() && slope.as_constant().is_some();
        let (ty, sign) = (g[index.value].ty, index.sign());
        let shape = Shape {
            block,
            rest,
            slope,
            size,
            ty,
            sign,
        };
        is_plain.then_some((shape, index.value))
    }
}

/// The least and the greatest value of some loads that have been made.
fn extremes(c: &mut Copier, shape: &Shape, loads: &[Value]) -> [Reg; 2] {
    let (b, g, nest, width) = (c.b, c.g, &c.plan.nest, shape.ty.bytes());
    let place = |load: Value| nest.forms.of(g, g[load].args[0]);
    let mut loads = loads.to_vec();
    loads.sort_by_key(|&load| place(load).offset());
    let follows = |&first: &Value, &next: &Value| {
        place(next).plus(&place(first), -1).as_constant() == Some(width.into())
            && [first, next].iter().all(|load| nest.relied.contains(load))
    };
    let (long, short): (Vec<_>, Vec<_>) =
        loads.chunk_by(follows).partition(|run| run.len() >= LANES);
    let ty = Ty::Integers {
        bits: 8 * width,
        count: LANES as u32,
    };
    // A run's last vector overlaps the one before it.
    let starts = long.iter().flat_map(|run| {
        (0..run.len())
            .step_by(LANES)
            .map(|at| run[at.min(run.len() - LANES)])
    });
    let vectors: Vec<_> = starts
        .map(|load| b.load(ty, c.value(g[load].args[0])))
        .collect();
    let scalars: Vec<_> = short
        .concat()
        .into_iter()
        .map(|load| c.value(load))
        .collect();
    Bin::extremes(shape.sign).map(|bin| {
        let merge = |all, own| b.bin(bin, all, own);
        let vector = vectors.iter().copied().reduce(merge).into_iter();
        let lanes = vector.flat_map(|all| {
            (0..LANES as u32).map(move |lane| b.emit(Action::Extract(lane), shape.ty, &[all]))
        });
        lanes
            .chain(scalars.clone())
            .reduce(merge)
            .expect("there is a load")
    })
}

#[derive(Default)]
pub struct Clusters(Vec<(Shape, Hull, Vec<Value>)>);

impl Clusters {
    /// Takes over a span that extends a hull, if it can.
    pub fn take(&mut self, g: &Graph, span: &Span, hull: Hull) -> bool {
        let Some((shape, index)) = Shape::of(g, span) else {
            return false;
        };
        match (self.0.iter_mut()).find(|(own, into, _)| *own == shape && *into == hull) {
            Some((.., indices)) => indices.push(index),
            None => self.0.push((shape, hull, vec![index])),
        }
        true
    }

    /// Extends the hulls by the accesses of a block that has ended.
    pub fn extend(&self, c: &mut Copier, block: Block) {
        let b = c.b;
        for (shape, hull, indices) in self.0.iter().filter(|(own, ..)| own.block == block) {
            let ends = extremes(c, shape, indices).map(|end| b.convert(end, Ty::WORD, shape.sign));
            let lo = c.poly(&shape.rest);
            let element = Range {
                lo,
                hi: b.add(lo, shape.size),
            };
            // Only zero and addresses are sure to be far from where words wrap.
            let is_safe = shape.rest.is_zero() || shape.rest.pointer(c.g).is_some();
            let is_narrow = shape.ty.bytes() <= 4 && is_safe;
            hull.extend(b, element.stretch(c, &shape.slope, ends, is_narrow));
        }
    }
}
