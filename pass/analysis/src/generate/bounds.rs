//! Code for the least and greatest address of a span.
//!
//! Addresses are signed words. An access that never happens may have any address, so a span that
//! cannot be worked out without overflow becomes all of memory.

use super::builder::{Builder, Operand};
use super::context::Params;
use super::copier::Copier;
use crate::code::*;
use crate::model::*;
use crate::nest::{Access, Size};
use crate::plan::Slot;
use crate::poly::Poly;
use crate::span::{Gather, Span, Sweep};

/// No array has more elements than this.
const MAX_STEPS: i64 = 1 << 46;
/// Products up to this size can be added up without overflow.
const MAX_PRODUCT: i64 = 1 << 59;
/// A constant factor whose product with a count or a narrow index is below `MAX_PRODUCT`.
const SMALL_FACTOR: u64 = 1 << 13;
/// A scan goes along so many parts of its run at once, as one stream leaves memory half idle.
const STREAMS: i64 = 4;

/// The addresses `lo..hi`.
#[derive(Clone, Copy)]
pub struct Range {
    pub lo: Reg,
    pub hi: Reg,
}

impl Range {
    pub fn empty(b: &Builder) -> Range {
        Range {
            lo: b.word(i64::MAX),
            hi: b.word(i64::MIN),
        }
    }

    /// What an access that does not step back touches in one execution of a loop.
    pub fn along(c: &mut Copier, of: Loop, access: &Access) -> Range {
        let (b, size) = (c.b, access.fixed_size().expect("a load or a store"));
        let (first, stride) = (access.form.split(c.g[of].counter)).expect("it moves evenly");
        let (lo, last) = (c.poly(&first), c.last(of));
        Range {
            lo,
            hi: b.add(b.add(lo, size), b.mul(last, c.poly(&stride))),
        }
    }

    pub fn read(b: &Builder, record: Reg, slot: Slot) -> Range {
        Range {
            lo: b.read(Ty::WORD, record, slot),
            hi: b.read(Ty::WORD, record, slot + 1),
        }
    }

    pub fn write(self, b: &Builder, record: Reg, slot: Slot) {
        b.write(record, slot, self.lo);
        b.write(record, slot + 1, self.hi);
    }

    pub fn union(self, b: &Builder, other: Range) -> Range {
        Range {
            lo: b.min(self.lo, other.lo),
            hi: b.max(self.hi, other.hi),
        }
    }

    pub fn is_empty(self, b: &Builder) -> Reg {
        b.cmp(self.hi, Pred::SLE, self.lo)
    }

    /// True too if either is empty.
    pub fn is_below(self, b: &Builder, other: Range) -> Reg {
        b.cmp(self.hi, Pred::SLE, other.lo)
    }

    pub fn is_apart(self, b: &Builder, other: Range) -> Reg {
        b.or(self.is_below(b, other), other.is_below(b, self))
    }

    /// Whether their union has no hole.
    pub fn joins(self, b: &Builder, other: Range) -> Reg {
        let touch = b.and(
            b.cmp(self.lo, Pred::SLE, other.hi),
            b.cmp(other.lo, Pred::SLE, self.hi),
        );
        b.or(touch, b.or(self.is_empty(b), other.is_empty(b)))
    }

    /// Moves each end by the less and the greater of two products.
    pub fn stretch(self, c: &mut Copier, factor: &Poly, by: [Reg; 2], narrow: bool) -> Range {
        let b = c.b;
        if let Some(factor) = factor
            .as_constant()
            .filter(|factor| narrow && factor.unsigned_abs() <= SMALL_FACTOR)
        {
            let [low, high] =
                if factor < 0 { [by[1], by[0]] } else { by }.map(|end| b.mul(end, factor));
            return Range {
                lo: b.add(self.lo, low),
                hi: b.add(self.hi, high),
            };
        }
        let factor = c.poly(factor);
        self.stretch_by(b, factor, by)
    }

    fn stretch_by(self, b: &Builder, factor: Reg, by: [Reg; 2]) -> Range {
        let wide = |value| b.convert(value, Ty::Int(128), Sign::Signed);
        let products = by.map(|end| b.mul(wide(factor), wide(end)));
        let fits =
            products.map(|product| b.cmp(b.add(product, MAX_PRODUCT), Pred::ULT, 2 * MAX_PRODUCT));
        let sane = [self.lo, self.hi]
            .map(|end| b.cmp(b.add(end, 4 * MAX_PRODUCT), Pred::ULT, 8 * MAX_PRODUCT));
        let fits = b.and(b.and(fits[0], fits[1]), b.and(sane[0], sane[1]));
        let [first, second] = products.map(|product| b.to_word(product));
        let lo = b.select(fits, b.add(self.lo, b.min(first, second)), -4 * MAX_PRODUCT);
        Range {
            lo,
            hi: b.select(fits, b.add(self.hi, b.max(first, second)), 4 * MAX_PRODUCT),
        }
    }
}

/// A range that grows.
#[derive(Clone, Copy, PartialEq)]
pub struct Hull {
    lo: Var,
    hi: Var,
}

impl Hull {
    pub fn new(b: &Builder) -> Hull {
        let empty = Range::empty(b);
        Hull {
            lo: b.var(empty.lo),
            hi: b.var(empty.hi),
        }
    }

    pub fn get(self, b: &Builder) -> Range {
        Range {
            lo: b.get(self.lo),
            hi: b.get(self.hi),
        }
    }

    pub fn set(self, b: &Builder, range: Range) {
        b.set(self.lo, range.lo);
        b.set(self.hi, range.hi);
    }

    pub fn extend(self, b: &Builder, range: Range) {
        self.set(b, self.get(b).union(b, range));
    }
}

fn last_step(c: &mut Copier, sweep: &Sweep) -> Reg {
    let b = c.b;
    let last = sweep.last.map(|last| c.value(last));
    b.umin(
        last.unwrap_or_else(|| b.sub(b.sub(c.params.hi, c.params.lo), 1)),
        MAX_STEPS,
    )
}

/// The range of a span without its gather, and with only the given sweeps.
pub fn swept(c: &mut Copier, span: &Span, sweeps: &[Sweep]) -> Range {
    let b = c.b;
    let lo = c.poly(&span.base);
    let size = match span.size {
        Size::Fixed(bytes) => b.word(bytes),
        Size::Varying(value) => b.umin(
            b.convert(c.value(value), Ty::WORD, Sign::Unsigned),
            MAX_PRODUCT,
        ),
    };
    sweeps.iter().fold(
        Range {
            lo,
            hi: b.add(lo, size),
        },
        |range, sweep| {
            let last = last_step(c, sweep);
            range.stretch(c, &sweep.stride, [b.word(0), last], true)
        },
    )
}

/// Runs `then` with the range of a span, unless the span has no bytes.
pub fn with_range(c: &mut Copier, span: &Span, then: impl FnOnce(&mut Copier, Range)) {
    let b = c.b;
    let range = swept(c, span, &span.sweeps);
    match span.size {
        Size::Fixed(bytes) if bytes > 0 || !span.sweeps.is_empty() => then(c, range),
        Size::Fixed(_) => {}
        Size::Varying(value) => b.when(b.cmp(c.value(value), Pred::Ne, 0), || then(c, range)),
    }
}

/// Runs `body` with each of `count` elements, from the one at `start`, as its address. Adjacent
/// elements get a loop of their own, which LLVM can vectorise.
pub fn each_element(
    b: &Builder,
    start: Reg,
    count: Reg,
    stride: (&Poly, Reg),
    width: i64,
    body: impl Fn(Reg, Reg),
) {
    let walk = |stride: Reg| {
        b.each(
            b.word(0),
            count,
            1,
            Hints {
                rolled: true,
                ..Hints::default()
            },
            |at| body(b.offset(start, b.mul(at, stride)), stride),
        )
    };
    if stride.0.as_constant().is_some() {
        return walk(stride.1);
    }
    let adjacent = b.cmp(stride.1, Pred::Eq, width);
    b.when(adjacent, || walk(width.reg(b, Ty::WORD)));
    b.when(b.not(adjacent), || walk(stride.1));
}

/// The indices of a gather that are still to be scanned. Runs that follow each other in memory,
/// as the rows of a matrix do, are scanned as one.
pub struct Run {
    start: Var,
    count: Var,
    /// What must be the same for two runs to be one: the span's range, its slope and its stride.
    terms: [Var; 4],
}

impl Run {
    pub fn new(b: &Builder) -> Run {
        let zero = || b.var(b.word(0));
        Run {
            start: zero(),
            count: zero(),
            terms: [zero(), zero(), zero(), zero()],
        }
    }

    pub fn add(&self, c: &mut Copier, span: &Span, gather: &Gather, hull: Hull) {
        let (b, g, top) = (c.b, c.g, c.plan.nest.top);
        let (start, terms) = Run::describe(c, span, gather);
        let mut follows = b.cmp(
            b.add(b.get(self.start), b.mul(b.get(self.count), terms[3])),
            Pred::Eq,
            start,
        );
        let others = Span {
            gather: None,
            ..span.clone()
        };
        let mut shared = others
            .values()
            .chain(gather.slope.values())
            .chain(gather.run.stride.values());
        if shared.any(|value| g.defines(top, value)) {
            follows = self
                .terms
                .iter()
                .zip(terms)
                .fold(follows, |all, (&old, new)| {
                    b.and(all, b.cmp(b.get(old), Pred::Eq, new))
                });
        }
        b.seldom(b.not(follows), || {
            self.scan(c, gather, hull);
            b.set(self.start, start);
            b.set(self.count, b.word(0));
        });
        self.extend(c, gather, terms);
    }

    /// Scans one run on its own.
    pub fn once(c: &mut Copier, span: &Span, gather: &Gather, hull: Hull) {
        let run = Run::new(c.b);
        let (start, terms) = Run::describe(c, span, gather);
        c.b.set(run.start, start);
        run.extend(c, gather, terms);
        run.scan_with(c, gather, hull, extremes);
    }

    fn describe(c: &mut Copier, span: &Span, gather: &Gather) -> (Reg, [Reg; 4]) {
        let (start, range) = (c.poly(&gather.start), swept(c, span, &span.sweeps));
        (
            start,
            [
                range.lo,
                range.hi,
                c.poly(&gather.slope),
                c.poly(&gather.run.stride),
            ],
        )
    }

    fn extend(&self, c: &mut Copier, gather: &Gather, terms: [Reg; 4]) {
        let b = c.b;
        self.terms
            .iter()
            .zip(terms)
            .for_each(|(&var, term)| b.set(var, term));
        b.update(self.count, Bin::Add, b.add(last_step(c, &gather.run), 1));
    }

    /// The vectorised loop is long, so it is a program of its own, which all such scans can share.
    pub fn scan(&self, c: &mut Copier, gather: &Gather, hull: Hull) {
        let (own, bits) = (Builder::new("extremes"), index_bits(c, gather));
        let Params {
            context,
            lo,
            hi,
            record,
            ..
        } = Params::new(&own);
        let ends = extremes(&own, gather, bits, [context, lo, hi]);
        ends.into_iter()
            .zip(0..)
            .for_each(|(end, slot)| own.write(record, slot, end));
        own.give(0);
        let program = Action::Program(c.programs.len());
        c.programs.push(own.finish());
        self.scan_with(c, gather, hull, |b, _, _, [start, count, stride]| {
            let (ends, unused) = (b.stack(16, 8), b.emit(Action::Poison, Ty::Ptr, &[]));
            let start = b.convert(start, Ty::Ptr, Sign::Signed);
            b.emit(
                program,
                Ty::WORD,
                &[start, count, stride, ends, unused, unused],
            );
            [0, 1].map(|slot| b.read(Ty::WORD, ends, slot))
        });
    }

    fn scan_with(
        &self,
        c: &mut Copier,
        gather: &Gather,
        hull: Hull,
        find: impl FnOnce(&Builder, &Gather, u32, [Reg; 3]) -> [Reg; 2],
    ) {
        let (b, bits) = (c.b, index_bits(c, gather));
        let (start, count) = (b.get(self.start), b.get(self.count));
        b.when(b.cmp(count, Pred::Ne, 0), || {
            let [lo, hi, slope, stride] = self.terms.map(|var| b.get(var));
            let ends = find(b, gather, bits, [start, count, stride]);
            let range = match gather.slope.as_constant() {
                Some(_) => Range { lo, hi }.stretch(c, &gather.slope, ends, bits <= 32),
                None => Range { lo, hi }.stretch_by(b, slope, ends),
            };
            hull.extend(b, range);
        });
    }
}

fn index_bits(c: &Copier, gather: &Gather) -> u32 {
    c.g[gather.index.value].ty.integer_bits().expect("an index")
}

/// The least and the greatest of some indices, as words. There is at least one.
fn extremes(b: &Builder, gather: &Gather, bits: u32, [start, count, stride]: [Reg; 3]) -> [Reg; 2] {
    let (sign, apart) = (gather.index.sign(), &gather.run.stride);
    let stride = apart.as_constant().map_or(stride, |stride| b.word(stride));
    let first = b.load(Ty::Int(bits), start);
    let (least, greatest) = (b.var(first), b.var(first));
    let [min, max] = Bin::extremes(sign);
    // The parts may overlap, and the last ends where the run does.
    let length = b.bin(
        Bin::LShr,
        b.add(count, STREAMS - 1),
        i64::from(STREAMS.ilog2()),
    );
    let parts =
        (0..STREAMS).map(|part| b.mul(b.min(b.mul(length, part), b.sub(count, length)), stride));
    let parts: Vec<_> = parts.collect();
    each_element(
        b,
        start,
        length,
        (apart, stride),
        (bits / 8).into(),
        |address, _| {
            for &part in &parts {
                let index = b.load(Ty::Int(bits), b.offset(address, part));
                b.update(least, min, index);
                b.update(greatest, max, index);
            }
        },
    );
    [least, greatest].map(|end| b.convert(b.get(end), Ty::WORD, sign))
}
