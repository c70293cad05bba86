//! The values of several iterations that run in step, one in each SIMD lane.
//!
//! Float arithmetic, its comparisons and its selects are on vectors. All else is on one scalar for
//! each lane.

use super::builder::Builder;
use super::copier::Copier;
use crate::code::*;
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
            _ => self.gather(c.b, c.g[value].ty, |lane| self.scalar(c, value, lane)),
        }
    }

    pub fn splat(&self, b: &Builder, scalar: Reg) -> Reg {
        self.gather(b, b.ty(scalar), |_| scalar)
    }

    fn gather(&self, b: &Builder, ty: Ty, mut lane: impl FnMut(u32) -> Reg) -> Reg {
        let ty = self.vector_of(ty).expect("a float or a truth");
        (0..self.width).fold(b.emit(Action::Poison, ty, &[]), |vector, at| {
            b.emit(Action::Insert(at), ty, &[vector, lane(at)])
        })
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
