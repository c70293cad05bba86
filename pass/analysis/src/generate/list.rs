//! The list that a search looks through. Positions in it are addresses.

use super::builder::Builder;
use super::copier::{Copier, Hooks};
use crate::code::*;
use crate::model::*;
use crate::plan::Search;

/// After so many single steps towards a key, the rest of the way is bisected.
const STEPS_BEFORE_BISECTING: i64 = 8;
/// The bytes whose order is checked at once.
const SCANNED_BYTES: u32 = 32;
/// One search, where its list is known.
pub struct List<'a> {
    pub b: &'a Builder,
    pub g: &'a Graph,
    pub search: &'a Search,
    class: Option<u16>,
    pub width: i64,
    pub first: Reg,
    pub last: Reg,
}

impl<'a> List<'a> {
    pub fn new(c: &mut Copier<'a>, of: Loop) -> List<'a> {
        let (b, g, plan) = (c.b, c.g, c.plan);
        let search = &plan.rewrites.searches[&of];
        let (width, first) = (i64::from(g[search.load].ty.bytes()), c.poly(&search.start));
        let last = b.add(first, b.mul(b.umin(c.last(of), 1 << 56), width));
        List {
            b,
            g,
            search,
            class: plan.classes.get(&search.load).copied(),
            width,
            first,
            last,
        }
    }

    pub fn read(&self, address: Reg) -> Reg {
        let (b, g, Search { load, element, .. }) = (self.b, self.g, self.search);
        let value = b.amend(b.load(g[*load].ty, address), |instr| {
            instr.class = self.class
        });
        if element == load {
            value
        } else {
            b.op(g[*element].op.clone(), g[*element].ty, &[value])
        }
    }

    pub fn less(&self, left: Reg, right: Reg) -> Reg {
        self.b.cmp(left, Pred::SLT, right)
    }

    pub fn iteration(&self, address: Reg) -> Reg {
        self.b.bin(
            Bin::LShr,
            self.b.sub(address, self.first),
            i64::from(self.width.trailing_zeros()),
        )
    }

    /// The element that so many others come before.
    pub fn at(&self, count: Reg) -> Reg {
        self.read(self.b.offset(self.first, self.b.mul(count, self.width)))
    }

    pub fn rises(&self) -> Reg {
        let sign = match self.g[self.search.element].op {
            Op::Cast(Cast::Extend(sign)) => sign,
            _ => Sign::Signed,
        };
        are_ordered(
            self.b,
            self.first,
            self.iteration(self.last),
            self.width as u32,
            Pred::Lt(sign),
        )
    }

    /// Moves `at` to the first element that is not below the key, but no further than `end`.
    pub fn advance(&self, at: Var, end: Reg, key: Reg) {
        let (b, width) = (self.b, self.width);
        let near = b.min(b.add(b.get(at), STEPS_BEFORE_BISECTING * width), end);
        let arrived = b.label();
        let steps = b.open();
        b.leave_if(b.cmp(near, Pred::SLE, b.get(at)), steps.exit);
        b.leave_if(b.not(self.less(self.read(b.get(at)), key)), arrived);
        b.update(at, Bin::Add, width);
        b.close(steps, Hints::AS_WRITTEN);

        let above = b.var(end);
        let halves = b.open();
        b.leave_if(b.cmp(b.get(above), Pred::SLE, b.get(at)), halves.exit);
        let middle = b.add(
            b.get(at),
            b.and(b.bin(Bin::LShr, b.sub(b.get(above), b.get(at)), 1), -width),
        );
        let is_less = self.less(self.read(middle), key);
        b.set(at, b.select(is_less, b.add(middle, width), b.get(at)));
        b.set(above, b.select(is_less, b.get(above), middle));
        b.close(halves, Hints::AS_WRITTEN);
        b.fall_to(arrived);
    }
}

/// Whether each of `count` integers at `first` stands in an order to the one after it.
pub fn are_ordered(b: &Builder, first: Reg, count: Reg, bytes: u32, order: Pred) -> Reg {
    let width = i64::from(bytes);
    b.holds_everywhere(count, &[SCANNED_BYTES / bytes, 1], |at, count| {
        let (own, ty) = (
            b.offset(first, b.mul(at, width)),
            Ty::Integers {
                bits: 8 * bytes,
                count,
            },
        );
        let pair = [own, b.offset(own, width)].map(|address| b.load(ty, address));
        b.op(
            Op::Cmp(order.negated()),
            Ty::Lanes { bits: 1, count },
            &pair,
        )
    })
}

/// An iteration whose element is known to be the key.
pub struct Found {
    pub element: Value,
    pub key: Reg,
}

impl Hooks for Found {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        c.map
            .extend((inst == self.element).then_some((inst, self.key)));
        inst == self.element
    }
}
