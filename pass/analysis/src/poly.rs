//! Integers and addresses as polynomials.
//!
//! A value's polynomial equals it modulo 2^64 wherever the value is not poison. A narrow
//! operation is looked through only if its flags say that widening it changes nothing, so a
//! polynomial needs no assumption. Pointer walks, offsets and LLVM's spellings all end here.

use crate::induction::Induction;
use crate::model::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;

const MAX_TERMS: usize = 24;
const MAX_DEGREE: usize = 4;
const MAX_DEPTH: usize = 48;

/// A value that is not looked through, widened to a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Leaf {
    pub value: Value,
    pub unsigned: bool,
}

impl Leaf {
    pub fn sign(self) -> Sign {
        if self.unsigned {
            Sign::Unsigned
        } else {
            Sign::Signed
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Poly(BTreeMap<Vec<Leaf>, i64>);

impl Poly {
    pub fn constant(value: i64) -> Poly {
        Poly::default().plus_term(Vec::new(), value)
    }

    pub fn leaf(value: Value) -> Poly {
        Poly::of_leaf(Leaf {
            value,
            unsigned: false,
        })
    }

    pub fn of_leaf(leaf: Leaf) -> Poly {
        Poly::default().plus_term(vec![leaf], 1)
    }

    fn plus_term(mut self, product: Vec<Leaf>, factor: i64) -> Poly {
        let sum = self.0.remove(&product).unwrap_or(0).wrapping_add(factor);
        if sum != 0 {
            self.0.insert(product, sum);
        }
        self
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[Leaf], i64)> {
        self.0
            .iter()
            .map(|(product, &factor)| (&product[..], factor))
    }

    /// `self + other * factor`
    pub fn plus(&self, other: &Poly, factor: i64) -> Poly {
        other.terms().fold(self.clone(), |sum, (product, own)| {
            sum.plus_term(product.to_vec(), own.wrapping_mul(factor))
        })
    }

    pub fn times(&self, other: &Poly) -> Poly {
        let mut result = Poly::default();
        for (left, left_factor) in self.terms() {
            for (right, right_factor) in other.terms() {
                let mut product = [left, right].concat();
                product.sort();
                result = result.plus_term(product, left_factor.wrapping_mul(right_factor));
            }
        }
        result
    }

    /// The same with other values, which must equal its own.
    pub fn renamed(&self, rename: impl Fn(Value) -> Value) -> Poly {
        self.terms()
            .fold(Poly::default(), |sum, (product, factor)| {
                let leaf = |leaf: &Leaf| Leaf {
                    value: rename(leaf.value),
                    ..*leaf
                };
                let mut product: Vec<_> = product.iter().map(leaf).collect();
                product.sort();
                sum.plus_term(product, factor)
            })
    }

    pub fn offset(&self) -> i64 {
        self.0.get(&Vec::new()).copied().unwrap_or(0)
    }

    pub fn without_offset(&self) -> Poly {
        self.clone()
            .plus_term(Vec::new(), self.offset().wrapping_neg())
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.leaves().next().is_none().then(|| self.offset())
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn leaves(&self) -> impl Iterator<Item = Leaf> + '_ {
        self.0.keys().flatten().copied()
    }

    pub fn values(&self) -> impl Iterator<Item = Value> + '_ {
        self.leaves().map(|leaf| leaf.value)
    }

    pub fn varies_in(&self, g: &Graph, of: Loop) -> bool {
        self.values().any(|value| g.defines(of, value))
    }

    /// `(rest, slope)` such that this is `rest + slope * value`, if `value` is never squared and
    /// is always widened in one way.
    pub fn split(&self, value: Value) -> Option<(Poly, Poly)> {
        let (mut rest, mut slope) = (Poly::default(), Poly::default());
        let first = self.leaves().find(|leaf| leaf.value == value);
        for (product, factor) in self.terms() {
            let (own, others): (Vec<Leaf>, _) =
                product.iter().partition(|leaf| leaf.value == value);
            match own[..] {
                [] => rest = rest.plus_term(others, factor),
                [leaf] if Some(leaf) == first => slope = slope.plus_term(others, factor),
                _ => return None,
            }
        }
        Some((rest, slope))
    }

    /// The sum of the terms that are fixed in a loop, and that of the others.
    pub fn parted(&self, g: &Graph, of: Loop) -> (Poly, Poly) {
        let moving = self
            .terms()
            .filter(|(product, _)| product.iter().any(|leaf| g.defines(of, leaf.value)));
        let moving = moving.fold(Poly::default(), |sum, (product, factor)| {
            sum.plus_term(product.to_vec(), factor)
        });
        (self.plus(&moving, -1), moving)
    }

    /// `(first, stride)`, both known before the loop, if this moves evenly with its counter.
    pub fn affine_in(&self, g: &Graph, of: Loop) -> Option<(Poly, Poly)> {
        let (first, stride) = self.split(g[of].counter)?;
        (!first.varies_in(g, of) && !stride.varies_in(g, of)).then_some((first, stride))
    }

    /// The pointer that this is an offset from, and that offset.
    pub fn pointer(&self, g: &Graph) -> Option<(Value, Poly)> {
        let mut pointers = self.values().filter(|&value| g[value].ty == Ty::Ptr);
        let (Some(base), None) = (pointers.next(), pointers.next()) else {
            return None;
        };
        let (offset, slope) = self.split(base)?;
        (slope.as_constant() == Some(1)).then_some((base, offset))
    }

    /// This as a derived word.
    pub fn derive(&self, g: &mut Graph) -> Value {
        let mut sum = g.int(Ty::WORD, self.offset());
        for (product, factor) in self.without_offset().terms() {
            let mut term = g.int(Ty::WORD, factor);
            for leaf in product {
                let word = g.derive_word(leaf.value, leaf.sign());
                term = match g.as_int(term) {
                    Some(1) => word,
                    _ => g.derive_bin(Bin::Mul, word, term, Flags::empty()),
                };
            }
            sum = match g.as_int(sum) {
                Some(0) => term,
                _ => g.derive_bin(Bin::Add, term, sum, Flags::empty()),
            };
        }
        sum
    }

    fn is_small(&self) -> bool {
        self.0.len() <= MAX_TERMS && self.0.keys().all(|product| product.len() <= MAX_DEGREE)
    }
}

/// Finds polynomials. The induction variables of one loop and those inside it become multiples
/// of their loops' counters.
pub struct Forms {
    scope: Loop,
    known: RefCell<FxHashMap<(Value, Option<Sign>), Poly>>,
}

impl Forms {
    pub fn new(scope: Loop) -> Forms {
        Forms {
            scope,
            known: RefCell::default(),
        }
    }

    /// The polynomial that equals the value in all of the value's own bits.
    pub fn of(&self, g: &Graph, value: Value) -> Poly {
        self.widened(g, value, None, 0)
    }

    /// How far an induction variable moves in one iteration.
    pub fn step(&self, g: &Graph, induction: &Induction) -> Poly {
        self.step_widened(g, induction, None, 0)
    }

    fn step_widened(&self, g: &Graph, of: &Induction, sign: Option<Sign>, depth: usize) -> Poly {
        let sign = if g[of.first].ty == Ty::Ptr {
            Some(Sign::Signed)
        } else {
            sign
        };
        of.step
            .iter()
            .fold(Poly::default(), |sum, &(value, factor)| {
                sum.plus(&self.widened(g, value, sign, depth), factor)
            })
    }

    fn widened(&self, g: &Graph, value: Value, sign: Option<Sign>, depth: usize) -> Poly {
        let sign = sign.filter(|_| g[value].ty.integer_bits() != Some(64));
        if let Some(known) = self.known.borrow().get(&(value, sign)) {
            return known.clone();
        }
        let inner = (depth < MAX_DEPTH).then(|| self.look_through(g, value, sign, depth + 1));
        let leaf = Leaf {
            value,
            unsigned: sign == Some(Sign::Unsigned),
        };
        let poly = inner.flatten().filter(Poly::is_small);
        let poly = poly.unwrap_or_else(|| Poly::of_leaf(leaf));
        self.known.borrow_mut().insert((value, sign), poly.clone());
        poly
    }

    fn look_through(
        &self,
        g: &Graph,
        value: Value,
        sign: Option<Sign>,
        depth: usize,
    ) -> Option<Poly> {
        let inst = &g[value];
        let bits = inst.ty.integer_bits()?;
        if inst.op != Op::Phi
            && inst
                .args
                .iter()
                .any(|&arg| g[arg].ty.integer_bits().is_none())
        {
            return None;
        }
        let exact = |flags: Flags| sign.is_none_or(|sign| flags.contains(Flags::no_wrap(sign)));
        let with = |at: usize, sign| self.widened(g, inst.args[at], sign, depth);
        let arg = |at| with(at, sign);
        Some(match inst.op {
            Op::Int(int) if sign == Some(Sign::Unsigned) => Poly::constant(int & ((1 << bits) - 1)),
            Op::Int(int) => Poly::constant(int),
            Op::Bin(Bin::Or) if inst.flags.contains(Flags::DISJOINT) => arg(0).plus(&arg(1), 1),
            Op::Bin(Bin::Xor)
                if sign != Some(Sign::Unsigned) && g.as_int(inst.args[1]) == Some(-1) =>
            {
                Poly::constant(-1).plus(&arg(0), -1)
            }
            Op::Bin(Bin::Add) if exact(inst.flags) => arg(0).plus(&arg(1), 1),
            Op::Bin(Bin::Sub) if exact(inst.flags) => arg(0).plus(&arg(1), -1),
            Op::Bin(Bin::Mul) if exact(inst.flags) => arg(0).times(&arg(1)),
            Op::Bin(Bin::Shl) if exact(inst.flags) => {
                let shift = g
                    .as_int(inst.args[1])
                    .filter(|shift| (0..63).contains(shift))?;
                Poly::default().plus(&arg(0), 1 << shift)
            }
            Op::Cast(Cast::Extend(_)) if inst.flags.contains(Flags::NNEG) => {
                with(0, Some(Sign::Signed))
            }
            Op::Cast(Cast::Extend(Sign::Signed)) if sign == Some(Sign::Unsigned) => return None,
            Op::Cast(Cast::Extend(own)) => with(0, Some(own)),
            Op::Cast(Cast::Trunc) if exact(inst.flags) => arg(0),
            Op::Cast(Cast::PtrToInt) if bits == 64 => arg(0),
            Op::Index(scale) => arg(0).plus(&with(1, Some(Sign::Signed)), scale),
            Op::Phi if g.defines(self.scope, value) => {
                let induction = Induction::of(g, value).filter(|found| exact(found.flags))?;
                let counter = Poly::leaf(g[g.carrier(value)?].counter);
                let moved = self
                    .step_widened(g, &induction, sign, depth)
                    .times(&counter);
                self.widened(g, induction.first, sign, depth)
                    .plus(&moved, 1)
            }
            _ => return None,
        })
    }
}
