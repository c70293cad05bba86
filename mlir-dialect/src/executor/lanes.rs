//! Values and addresses across SIMD lanes.

use melior::ir::{Type, TypeLike};

use crate::{
    ir::{Builder, V},
    layout::Combiner,
};

/// A value in each lane. Knowing how indices vary is what avoids gathers.
#[derive(Clone)]
pub enum Lanes<'a> {
    Same(V<'a>),
    /// Consecutive integers, from this one.
    Run(V<'a>),
    /// One base, and each lane's offset from it.
    Offsets(V<'a>, Vec<V<'a>>),
    Vector(V<'a>),
}

impl<'a> Lanes<'a> {
    pub fn of(value: V<'a>) -> Self {
        if value.ty().is_vector() {
            Self::Vector(value)
        } else {
            Self::Same(value)
        }
    }

    pub fn lane(&self, lane: usize) -> V<'a> {
        match self {
            Self::Same(value) => *value,
            Self::Run(first) => *first + lane as i64,
            Self::Offsets(base, offsets) => *base + offsets[lane],
            Self::Vector(vector) => vector.lane(lane),
        }
    }

    pub fn vector(&self, lanes: usize) -> V<'a> {
        match self {
            Self::Same(value) => value.splat(lanes),
            Self::Vector(vector) => *vector,
            Self::Run(base) | Self::Offsets(base, _) => base
                .b
                .vector(&(0..lanes).map(|lane| self.lane(lane)).collect::<Vec<_>>()),
        }
    }

    pub fn is_same(&self) -> bool {
        matches!(self, Self::Same(_))
    }
}

/// A contiguous array of any rank.
#[derive(Clone)]
pub struct Memory<'a> {
    pub ptr: V<'a>,
    pub element: Type<'a>,
    /// Elements between one index and the next, for each dimension.
    pub strides: Vec<V<'a>>,
}

/// An address in each lane.
pub enum Addresses<'a> {
    Same(V<'a>),
    Run(V<'a>),
    Each(Vec<V<'a>>),
}

impl<'a> Memory<'a> {
    pub fn with_ptr(&self, ptr: V<'a>) -> Self {
        Self {
            ptr,
            ..self.clone()
        }
    }

    /// Elements for each value of the first index.
    pub fn width(&self) -> V<'a> {
        self.strides
            .first()
            .copied()
            .unwrap_or_else(|| self.ptr.b.int(1))
    }

    pub fn row(&self, row: V<'a>) -> V<'a> {
        self.ptr.offset(self.element, row * self.width())
    }

    pub fn addresses(&self, indices: &[Lanes<'a>], lanes: usize) -> Addresses<'a> {
        let at = |lane: usize| {
            indices
                .iter()
                .zip(&self.strides)
                .fold(self.ptr, |ptr, (index, &stride)| {
                    let step = |ptr: V<'a>, count: V<'a>| {
                        ptr.offset(self.element, count.to_int() * stride)
                    };
                    match index {
                        // In two steps, so that the first leaves the loop.
                        Lanes::Offsets(base, offsets) => step(step(ptr, *base), offsets[lane]),
                        _ => step(ptr, index.lane(lane)),
                    }
                })
        };
        match indices {
            _ if lanes == 1 || indices.iter().all(Lanes::is_same) => Addresses::Same(at(0)),
            [outer @ .., Lanes::Run(_)] if outer.iter().all(Lanes::is_same) => {
                Addresses::Run(at(0))
            }
            _ => Addresses::Each((0..lanes).map(at).collect()),
        }
    }
}

impl<'a> Addresses<'a> {
    /// Scalar loads stand in for a gather, which is no faster on most CPUs and much slower on some.
    pub fn load(&self, element: Type<'a>, lanes: usize) -> Lanes<'a> {
        Lanes::of(match self {
            Self::Same(ptr) => ptr.load(element),
            Self::Run(ptr) => ptr.load(ptr.b.shaped(element, lanes)),
            Self::Each(ptrs) => ptrs[0]
                .b
                .vector(&ptrs.iter().map(|ptr| ptr.load(element)).collect::<Vec<_>>()),
        })
    }

    /// Combines each lane of `value` into its address. Addresses may repeat.
    pub fn accumulate(&self, combiner: Combiner, value: V<'a>) {
        let update =
            |ptr: &V<'a>, value: V<'a>| ptr.store(combiner.apply(ptr.load(value.ty()), value));
        match self {
            Self::Same(ptr) => update(ptr, combiner.reduce(value)),
            Self::Run(ptr) => update(ptr, value),
            Self::Each(ptrs) => ptrs
                .iter()
                .enumerate()
                .for_each(|(lane, ptr)| update(ptr, value.lane(lane))),
        }
    }
}

impl Combiner {
    pub fn apply<'a>(self, left: V<'a>, right: V<'a>) -> V<'a> {
        let (integer, float) = match self {
            Self::Add => ("arith.addi", "arith.addf"),
            Self::Mul => ("arith.muli", "arith.mulf"),
            Self::Min => ("arith.minsi", "arith.minimumf"),
            Self::Max => ("arith.maxsi", "arith.maximumf"),
        };
        left.binary(
            if left.element().is_integer() {
                integer
            } else {
                float
            },
            right,
        )
    }

    /// Combines a vector's lanes, as a tree of halves.
    fn reduce(self, value: V) -> V {
        let (lanes, half) = (value.lanes(), value.lanes() / 2);
        if lanes == 1 {
            return value;
        }
        let even = self.reduce(self.apply(value.slice(0..half), value.slice(half..2 * half)));
        if lanes % 2 == 0 {
            even
        } else {
            self.apply(even, value.lane(lanes - 1))
        }
    }

    pub fn identity<'a>(self, b: &'a Builder<'a>, element: Type<'a>) -> V<'a> {
        let name = element.to_string();
        let largest = || i64::MAX >> (64 - name[1..].parse::<u32>().expect("a width"));
        let literal = match (self, name.as_str()) {
            (Self::Add, "f32" | "f64") => "0.0".into(),
            (Self::Mul, "f32" | "f64") => "1.0".into(),
            (Self::Min, "f32") => format!("{:#x}", f32::INFINITY.to_bits()),
            (Self::Min, "f64") => format!("{:#x}", f64::INFINITY.to_bits()),
            (Self::Max, "f32") => format!("{:#x}", f32::NEG_INFINITY.to_bits()),
            (Self::Max, "f64") => format!("{:#x}", f64::NEG_INFINITY.to_bits()),
            (Self::Add, _) => "0".into(),
            (Self::Mul, _) => "1".into(),
            (Self::Min, _) => largest().to_string(),
            (Self::Max, _) => (-largest() - 1).to_string(),
        };
        b.constant(&literal, element)
    }
}
