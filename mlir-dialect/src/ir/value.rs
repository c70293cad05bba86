//! Arithmetic on generated values. Counts and indices are all `i64`, and never overflow.

use std::ops;

use melior::ir::{Type, TypeLike, ValueLike};

use super::{Builder, Val};

/// A value of the generated program.
#[derive(Clone, Copy)]
pub struct V<'a> {
    pub b: &'a Builder<'a>,
    pub value: Val<'a>,
}

/// A generated value, or a number that can become one.
pub trait Int<'a>: Copy {
    fn of(self, b: &'a Builder<'a>) -> V<'a>;
}

impl<'a> Int<'a> for V<'a> {
    fn of(self, _: &'a Builder<'a>) -> V<'a> {
        self
    }
}

impl<'a> Int<'a> for i64 {
    fn of(self, b: &'a Builder<'a>) -> V<'a> {
        b.constant(&self.to_string(), b.ty("i64"))
    }
}

impl<'a> Builder<'a> {
    pub fn int(&'a self, number: i64) -> V<'a> {
        number.of(self)
    }

    pub fn constant(&'a self, literal: &str, ty: Type<'a>) -> V<'a> {
        self.op(
            "arith.constant",
            &[],
            ty,
            &[("value", &format!("{literal} : {ty}"))],
        )
    }

    pub fn null(&'a self) -> V<'a> {
        self.op("llvm.mlir.zero", &[], self.ty("!llvm.ptr"), &[])
    }

    /// A vector of `lanes` elements, or the element type itself for one.
    pub fn shaped(&self, element: Type<'a>, lanes: usize) -> Type<'a> {
        if lanes == 1 {
            element
        } else {
            Type::vector(&[lanes as u64], element)
        }
    }

    /// The vector of `elements`, or the element itself if there is one.
    pub fn vector(&'a self, elements: &[V<'a>]) -> V<'a> {
        match elements {
            [only] => *only,
            _ => {
                let ty = self.shaped(elements[0].ty(), elements.len());
                self.op("vector.from_elements", elements, ty, &[])
            }
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $name:literal),*) => {$(
        impl<'a, T: Int<'a>> ops::$trait<T> for V<'a> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.binary($name, other)
            }
        }
    )*};
}

operators!(
    Add add "arith.addi", Sub sub "arith.subi", Mul mul "arith.muli", Div div "arith.divui",
    Rem rem "arith.remui", BitAnd bitand "arith.andi", BitOr bitor "arith.ori",
    Shl shl "arith.shli", Shr shr "arith.shrui"
);

impl ops::Not for V<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.binary("arith.xori", self.b.constant("1", self.ty()))
    }
}

macro_rules! comparisons {
    ($($method:ident $predicate:literal),*) => {$(
        pub fn $method(self, other: impl Int<'a>) -> Self {
            self.compare("arith.cmpi", $predicate, other.of(self.b))
        }
    )*};
}

impl<'a> V<'a> {
    // `below` compares without sign, so it also tests that a value is not negative.
    comparisons!(eq "0", ne "1", lt "2", le "3", gt "4", ge "5", below "6");

    /// Whether a float is at most another, and neither is a NaN.
    pub fn at_most(self, other: Self) -> Self {
        self.compare("arith.cmpf", "5", other)
    }

    fn compare(self, name: &str, predicate: &str, other: Self) -> Self {
        let ty = self.b.shaped(self.b.ty("i1"), self.lanes());
        self.b
            .op(name, &[self, other], ty, &[("predicate", predicate)])
    }

    pub fn ty(self) -> Type<'a> {
        self.value.r#type()
    }

    pub fn lanes(self) -> usize {
        super::vector_shape(self.ty()).map_or(1, |(lanes, _)| lanes)
    }

    /// The value's type, or that of its lanes.
    pub fn element(self) -> Type<'a> {
        super::vector_shape(self.ty()).map_or(self.ty(), |(_, element)| element)
    }

    pub fn binary(self, name: &str, other: impl Int<'a>) -> Self {
        self.b.op(name, &[self, other.of(self.b)], self.ty(), &[])
    }

    pub fn min(self, other: impl Int<'a>) -> Self {
        self.binary("arith.minsi", other)
    }

    pub fn max(self, other: impl Int<'a>) -> Self {
        self.binary("arith.maxsi", other)
    }

    pub fn round_up(self, multiple: i64) -> Self {
        (self + (multiple - 1)) / multiple * multiple
    }

    pub fn select(self, yes: impl Int<'a>, no: impl Int<'a>) -> Self {
        let (yes, no) = (yes.of(self.b), no.of(self.b));
        self.b.op("arith.select", &[self, yes, no], yes.ty(), &[])
    }

    /// Applies the cast `name` to each lane, unless they have the type `element` already.
    pub fn cast(self, name: &str, element: &str) -> Self {
        let ty = self.b.shaped(self.b.ty(element), self.lanes());
        if ty == self.ty() {
            self
        } else {
            self.b.op(name, &[self], ty, &[])
        }
    }

    /// 1 for true, and 0 for false.
    pub fn count(self) -> Self {
        self.cast("arith.extui", "i64")
    }

    pub fn to_index(self) -> Self {
        self.cast("arith.index_cast", "index")
    }

    /// An `index` as an `i64`.
    pub fn to_int(self) -> Self {
        self.cast("arith.index_cast", "i64")
    }

    pub fn address(self) -> Self {
        self.cast("llvm.ptrtoint", "i64")
    }

    pub fn is_null(self) -> Self {
        self.address().eq(0)
    }

    pub fn splat(self, lanes: usize) -> Self {
        match lanes {
            1 => self,
            _ => self.b.op(
                "vector.broadcast",
                &[self],
                self.b.shaped(self.ty(), lanes),
                &[],
            ),
        }
    }

    pub fn lane(self, lane: usize) -> Self {
        if !self.ty().is_vector() {
            return self;
        }
        let position = format!("array<i64: {lane}>");
        self.b.op(
            "vector.extract",
            &[self],
            self.element(),
            &[("static_position", &position)],
        )
    }

    /// Some consecutive lanes.
    pub fn slice(self, lanes: ops::Range<usize>) -> Self {
        if lanes.len() == 1 {
            return self.lane(lanes.start);
        }
        self.shuffle(self, lanes)
    }

    /// The lanes of this vector, followed by those of `other`.
    pub fn join(self, other: Self) -> Self {
        self.shuffle(other, 0..self.lanes() + other.lanes())
    }

    fn shuffle(self, other: Self, lanes: ops::Range<usize>) -> Self {
        let ty = self.b.shaped(self.element(), lanes.len());
        let mask: Vec<_> = lanes.map(|lane| lane.to_string()).collect();
        let mask = format!("array<i64: {}>", mask.join(", "));
        self.b
            .op("vector.shuffle", &[self, other], ty, &[("mask", &mask)])
    }
}
