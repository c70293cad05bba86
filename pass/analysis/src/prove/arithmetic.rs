//! Integer operations as linear terms.

use super::range::Range;
use super::{Instance, Query};
use crate::model::*;
use z3::ast::{Ast, Int};

/// The most products that are related to each other.
const MAX_PRODUCTS: usize = 16;

/// The values of an integer type, unless it is too wide for ranges.
fn values(bits: u32) -> Option<Range> {
    (bits < 127).then(|| (-1 << (bits - 1), (1 << (bits - 1)) - 1))
}

impl<'c> Query<'_, 'c> {
    pub(super) fn power(&self, bits: u32) -> Int<'c> {
        match bits {
            ..127 => self.wide_number(1 << bits),
            _ => self.power(64) * self.power(bits - 64),
        }
    }

    pub(super) fn bound(&self, term: Int<'c>, bits: u32) -> Int<'c> {
        match values(bits) {
            Some(range) => self.confine(term, range),
            None => term,
        }
    }

    /// Whether a term may lie below the values of a type, and whether above.
    fn may_leave(&self, term: &Int<'c>, bits: u32) -> (bool, bool) {
        let ranges = self.range(term).zip(values(bits));
        ranges.map_or((true, true), |(own, all)| (own.0 < all.0, own.1 > all.1))
    }

    /// A result that may have wrapped. One turn either way is followed; further out it is unknown.
    pub(super) fn wrap(&self, term: Int<'c>, bits: u32) -> Int<'c> {
        let (below, above) = self.may_leave(&term, bits);
        if !below && !above {
            return term;
        }
        let (result, half) = (Int::fresh_const(self.context, "w"), self.power(bits - 1));
        let turn = self.power(bits);
        let turns = [above.then(|| &term - &turn), below.then(|| &term + &turn)];
        for turned in turns.into_iter().flatten().chain([term]) {
            let fits = turned.ge(&-&half) & turned.lt(&half);
            self.assume(&fits.implies(&result._eq(&turned)));
        }
        self.bound(result, bits)
    }

    pub(super) fn as_unsigned(&self, term: Int<'c>, bits: u32) -> Int<'c> {
        let raised = || &term + self.power(bits);
        let either = || term.lt(&self.number(0)).ite(&raised(), &term);
        match self.range(&term) {
            Some((0.., _)) => term,
            Some((_, ..0)) => raised(),
            _ if self.may_leave(&term, bits) == (false, false) => {
                self.note(either(), (0, (1 << bits) - 1))
            }
            _ => either(),
        }
    }

    pub(super) fn as_signed(&self, term: Int<'c>, bits: u32) -> Int<'c> {
        if !self.may_leave(&term, bits).1 {
            return term;
        }
        term.ge(&self.power(bits - 1))
            .ite(&(&term - self.power(bits)), &term)
    }

    /// Runs an operation in the way that its flags allow, on operands read in that way.
    pub(super) fn arithmetic(
        &mut self,
        bits: u32,
        flags: Flags,
        compute: impl FnOnce(&mut Self, Sign) -> Int<'c>,
    ) -> Int<'c> {
        if flags.contains(Flags::NUW) && !flags.contains(Flags::NSW) {
            let result = compute(self, Sign::Unsigned);
            return self.as_signed(result, bits);
        }
        let result = compute(self, Sign::Signed);
        if flags.contains(Flags::NSW) {
            result
        } else {
            self.wrap(result, bits)
        }
    }

    /// A product, known only by how it compares with others that share a factor.
    pub(super) fn product(&mut self, left: Int<'c>, right: Int<'c>) -> Int<'c> {
        if left.as_i64().is_some() || right.as_i64().is_some() {
            return left * right;
        }
        let result = Int::fresh_const(self.context, "m");
        if self.products.len() >= 2 * MAX_PRODUCTS {
            return result;
        }
        let zero = self.number(0);
        for (factor, other) in [(&left, &right), (&right, &left)] {
            let sharing = self.products.iter().filter(|[shared, ..]| shared == factor);
            let mut peers = vec![
                (zero.clone(), zero.clone()),
                (self.number(1), factor.clone()),
            ];
            peers.extend(sharing.map(|[_, other, result]| (other.clone(), result.clone())));
            for (peer, peer_result) in peers {
                self.assume(&other._eq(&peer).implies(&result._eq(&peer_result)));
                for (less, gap) in [
                    (other.lt(&peer), &peer_result - &result),
                    (peer.lt(other), &result - &peer_result),
                ] {
                    self.assume(&(&less & factor.ge(&zero)).implies(&gap.ge(factor)));
                    self.assume(&(&less & factor.le(&zero)).implies(&gap.le(factor)));
                }
            }
        }
        self.products
            .push([left.clone(), right.clone(), result.clone()]);
        self.products.push([right, left, result.clone()]);
        result
    }

    pub(super) fn binary(
        &mut self,
        bin: Bin,
        [a, b]: [Value; 2],
        bits: u32,
        flags: Flags,
        at: Instance,
    ) -> Option<Int<'c>> {
        let constant = self.g.as_int(b);
        let shift = || {
            constant
                .filter(|shift| (0..i64::from(bits)).contains(shift))
                .map(|shift| shift as u32)
        };
        let both =
            |query: &mut Self, sign| (query.read_as(a, sign, at), query.read_as(b, sign, at));
        let positive = constant
            .filter(|&divisor| divisor > 0)
            .map(|divisor| self.number(divisor));
        Some(match bin {
            Bin::Or if flags.contains(Flags::DISJOINT) => self.int(a, at) + self.int(b, at),
            Bin::Add | Bin::Sub | Bin::Mul => self.arithmetic(bits, flags, |query, sign| {
                let (a, b) = both(query, sign);
                match bin {
                    Bin::Add => a + b,
                    Bin::Sub => a - b,
                    _ => query.product(a, b),
                }
            }),
            Bin::Shl => {
                let factor = self.power(shift()?);
                self.arithmetic(bits, flags, |query, sign| {
                    query.read_as(a, sign, at) * factor
                })
            }
            Bin::AShr => self.int(a, at).div(&self.power(shift()?)),
            Bin::LShr => self
                .read_as(a, Sign::Unsigned, at)
                .div(&self.power(shift().filter(|&shift| shift > 0)?)),
            Bin::Xor if constant == Some(-1) => self.number(-1) - self.int(a, at),
            Bin::And => {
                // A mask of adjacent bits keeps what lies between two remainders.
                let mask = constant.filter(|&mask| mask != 0)?;
                let low = mask.trailing_zeros();
                let high = low + (mask >> low).trailing_ones();
                let whole = self.int(a, at);
                let kept = match high {
                    64.. => whole.clone(),
                    _ if mask >> high == 0 => whole.modulo(&self.power(high)),
                    _ => return None,
                };
                if low == 0 {
                    kept
                } else {
                    kept - whole.modulo(&self.power(low))
                }
            }
            Bin::UDiv | Bin::URem => {
                let (divisor, whole) = (positive?, self.read_as(a, Sign::Unsigned, at));
                self.as_signed(
                    if bin == Bin::UDiv {
                        whole.div(&divisor)
                    } else {
                        whole.modulo(&divisor)
                    },
                    bits,
                )
            }
            Bin::SDiv | Bin::SRem => {
                let (divisor, whole) = (positive?, self.int(a, at));
                let quotient = whole
                    .lt(&self.number(0))
                    .ite(&-(-&whole).div(&divisor), &whole.div(&divisor));
                if bin == Bin::SDiv {
                    quotient
                } else {
                    whole - quotient * divisor
                }
            }
            Bin::SMin | Bin::SMax | Bin::UMin | Bin::UMax => {
                let sign = if matches!(bin, Bin::SMin | Bin::SMax) {
                    Sign::Signed
                } else {
                    Sign::Unsigned
                };
                let (left, right) = both(self, sign);
                let first = if matches!(bin, Bin::SMin | Bin::UMin) {
                    left.lt(&right)
                } else {
                    left.gt(&right)
                };
                first.ite(&self.int(a, at), &self.int(b, at))
            }
            Bin::Or | Bin::Xor => return None,
        })
    }
}
