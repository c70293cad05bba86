//! The values of several iterations that run in step, one in each SIMD lane.
//!
//! Float arithmetic, its comparisons and its selects are on vectors. All else is on one scalar for
//! each lane.

use super::builder::Builder;
use super::copier::Copier;
use super::transpose::{GROUP_BITS, transpose};
use crate::code::*;
use crate::induction::Induction;
use crate::model::*;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub enum Wide {
    Vector(Reg),
    Scalars(Vec<Reg>),
}

/// A value that it does not hold is the same in all lanes.
pub struct Widened {
    pub width: u32,
    values: FxHashMap<Value, Wide>,
}

impl Widened {
    pub fn new(width: u32) -> Widened {
        Widened {
            width,
            values: FxHashMap::default(),
        }
    }

    /// Some iterations that have come along a path, given the values of each.
    pub fn at_rows(g: &Graph, path: &[Block], lanes: &[FxHashMap<Value, Reg>]) -> Widened {
        let of = g.headed_by(path[0]).expect("a header");
        let before = path
            .iter()
            .flat_map(|&block| &g[block].insts)
            .chain([&g[of].counter]);
        let known = before.filter(|value| g[**value].ty != Ty::Void);
        let each = |&value: &Value| {
            (
                value,
                Wide::Scalars(lanes.iter().map(|map| map[&value]).collect()),
            )
        };
        Widened {
            width: lanes.len() as u32,
            values: known.map(each).collect(),
        }
    }

    /// Starts the same step of each lane's row, with its sums in these variables.
    pub fn enter_row(
        &mut self,
        c: &mut Copier,
        row: Loop,
        at: Reg,
        sums: impl Iterator<Item = (Value, Var)>,
    ) {
        let g = c.g;
        c.map.insert(g[row].counter, at);
        for (phi, induction) in g
            .phis(g[row].header)
            .filter_map(|phi| Some((phi, Induction::of(g, phi)?)))
        {
            let own = |lane| {
                let first = self.scalar(c, induction.first, lane);
                c.advance(&induction, first, at)
            };
            self.insert(phi, Wide::Scalars((0..self.width).map(own).collect()));
        }
        sums.for_each(|(sum, var)| self.insert(sum, Wide::Vector(c.b.get(var))));
    }

    pub fn insert(&mut self, value: Value, wide: Wide) {
        self.values.insert(value, wide);
    }

    /// The type of a float or a truth in every lane.
    pub fn vector_of(&self, ty: Ty) -> Option<Ty> {
        match ty {
            Ty::Float(bits) | Ty::Int(bits @ 1) => Some(Ty::Lanes {
                bits,
                count: self.width,
            }),
            _ => None,
        }
    }

    pub fn scalar(&self, c: &mut Copier, value: Value, lane: u32) -> Reg {
        match self.values.get(&value) {
            Some(Wide::Scalars(regs)) => regs[lane as usize],
            Some(Wide::Vector(vector)) => {
                c.b.emit(Action::Extract(lane), c.g[value].ty, &[*vector])
            }
            None => c.value(value),
        }
    }

    pub fn vector(&self, c: &mut Copier, value: Value) -> Reg {
        match self.values.get(&value) {
            Some(Wide::Vector(vector)) => *vector,
            _ => {
                let ty = self.vector_of(c.g[value].ty).expect("a float or a truth");
                c.b.vector(ty, |lane| self.scalar(c, value, lane))
            }
        }
    }

    pub fn splat(&self, b: &Builder, scalar: Reg) -> Reg {
        b.splat(
            scalar,
            self.vector_of(b.ty(scalar)).expect("a float or a truth"),
        )
    }

    /// Writes a load of floats whose lanes are adjacent in memory.
    pub fn load_across(&mut self, c: &mut Copier, load: Value) {
        let address = self.scalar(c, c.g[load].args[0], 0);
        let ty = self.vector_of(c.g[load].ty).expect("a float");
        self.insert(
            load,
            Wide::Vector(c.b.amend(c.like(load, &[address]), |instr| instr.ty = ty)),
        );
    }

    /// What a load that moves along each lane's row gives now, and in the next few steps. Unless
    /// it makes those steps itself, what is known of its memory need not hold for them.
    pub fn columns(&self, c: &mut Copier, load: Value, groups: u32, is_array: bool) -> Vec<Reg> {
        let bits = 8 * c.g[load].ty.bytes();
        let count = groups * GROUP_BITS / bits;
        let piece = |lane| {
            let address = self.scalar(c, c.g[load].args[0], lane);
            c.b.amend(c.like(load, &[address]), |instr| {
                instr.ty = Ty::Lanes { bits, count };
                if !is_array {
                    (instr.origin, instr.class) = (None, None);
                }
            })
        };
        let pieces: Vec<_> = (0..self.width).map(piece).collect();
        transpose(c.b, &pieces, count / groups, groups)
    }

    /// Writes an instruction for all lanes.
    pub fn widen(&mut self, c: &mut Copier, inst: Value) {
        let (b, g) = (c.b, c.g);
        let Inst { op, ty, args, .. } = &g[inst];
        let is_vector = |arg: &Value| matches!(self.values.get(arg), Some(Wide::Vector(_)));
        let fits = args.iter().all(|&arg| self.vector_of(g[arg].ty).is_some())
            && match op {
                Op::Float(_) | Op::FloatCmp(_) | Op::Cast(Cast::Resize) => true,
                Op::Select | Op::Bin(Bin::And | Bin::Or | Bin::Xor) => args.iter().any(is_vector),
                _ => false,
            };
        let wide = match self.vector_of(*ty).filter(|_| fits) {
            Some(vector) => {
                let args: Vec<_> = args.iter().map(|&arg| self.vector(c, arg)).collect();
                Wide::Vector(b.amend(c.like(inst, &args), |instr| instr.ty = vector))
            }
            None => {
                let lane = |lane| {
                    let args: Vec<_> = args.iter().map(|&arg| self.scalar(c, arg, lane)).collect();
                    c.like(inst, &args)
                };
                Wide::Scalars((0..self.width).map(lane).collect())
            }
        };
        self.insert(inst, wide);
    }
}
