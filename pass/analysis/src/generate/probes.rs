//! Goes through a slice of a nest, and hands each span's range to what measures it.

use super::bounds::{Hull, Range, Run, with_range};
use super::builder::Builder;
use super::clusters::Clusters;
use super::copier::{Copier, Hooks};
use super::stream::Terms;
use crate::code::*;
use crate::model::*;
use crate::nest::Access;
use crate::plan::Cells;
use crate::slice::Slice;
use crate::span::{Place, Span};

/// The longest stride that the vectoriser takes with plain loads.
const NEAR_BYTES: u64 = 16;

/// What is done with a span's range.
pub enum Sink<'p> {
    Extend(Hull),
    Gather(Hull, Run),
    /// It extends the hull only if it meets the range.
    Meeting(Hull, Range),
    /// It extends what the iteration has written, which must stay in one piece.
    Written(Hull, Var),
    /// It must lie in what the iteration has written.
    Read(Hull, Var),
    /// It marks its cells as written in this iteration, or if the flag is given, they must be.
    Cells(&'p Cells, Var, Option<Var>),
    Report(&'p Terms, u64),
}

impl Sink<'_> {
    fn take(&self, c: &mut Copier, range: Range) {
        let b = c.b;
        match *self {
            Sink::Extend(hull) | Sink::Gather(hull, _) => hull.extend(b, range),
            Sink::Meeting(hull, other) => {
                b.seldom(b.not(range.is_apart(b, other)), || hull.extend(b, range))
            }
            Sink::Written(hull, fine) => {
                b.update(fine, Bin::And, hull.get(b).joins(b, range));
                hull.extend(b, range);
            }
            Sink::Read(hull, fine) => {
                let written = hull.get(b);
                b.update(
                    fine,
                    Bin::And,
                    b.and(
                        b.cmp(written.lo, Pred::SLE, range.lo),
                        b.cmp(range.hi, Pred::SLE, written.hi),
                    ),
                );
            }
            Sink::Cells(cells, written, fine) => {
                let own = cell_mask(c, cells, range);
                match fine {
                    Some(fine) => b.update(
                        fine,
                        Bin::And,
                        b.cmp(b.and(b.get(written), own), Pred::Eq, own),
                    ),
                    None => b.update(written, Bin::Or, own),
                }
            }
            Sink::Report(terms, tag) => {
                let iteration = c.value(c.g[c.plan.nest.top].counter);
                terms.push(
                    c,
                    [iteration, range.lo, range.hi, b.word(tag as i64)]
                        .into_iter()
                        .zip(0..),
                    4,
                );
            }
        }
    }
}

/// A bit for each cell in a range.
pub fn cell_mask(c: &mut Copier, cells: &Cells, range: Range) -> Reg {
    let (b, ty, start) = (c.b, Ty::Int(Cells::BITS), c.poly(&cells.start));
    let bit = |address: Reg| {
        let cell = b.bin(
            Bin::LShr,
            b.sub(address, start),
            i64::from(cells.width.trailing_zeros()),
        );
        b.bin(
            Bin::Shl,
            b.int(ty, 1),
            b.convert(b.umin(cell, i64::from(Cells::BITS - 1)), ty, Sign::Unsigned),
        )
    };
    b.sub(bit(range.hi), bit(range.lo))
}

/// A hull that starts afresh in each iteration, and is then added to the chunk's.
pub struct PerIteration {
    pub own: Hull,
    pub all: Hull,
    /// Whether each lies above, and below, those before it; or with one flag, whether they join.
    pub flags: Vec<Var>,
}

#[derive(Default)]
pub struct Probes<'p> {
    pub spans: Vec<(&'p Span, Sink<'p>)>,
    /// Masks of cells: those that this iteration has written, and those that the chunk has.
    pub masks: Vec<[Var; 2]>,
    pub iterations: Vec<PerIteration>,
    /// Hulls that must stay apart, and the check that fails otherwise.
    pub watched: Vec<(Hull, Hull, usize)>,
    pub clusters: Clusters,
}

impl Probes<'_> {
    fn fire(&self, c: &mut Copier, place: Place) {
        let b = c.b;
        let mut fired = false;
        for (span, sink) in self.spans.iter().filter(|(span, _)| span.place == place) {
            fired = true;
            let own = span.gather.as_ref().map(|gather| {
                (
                    gather,
                    if let Sink::Gather(hull, _) = sink {
                        *hull
                    } else {
                        Hull::new(b)
                    },
                )
            });
            match (sink, own) {
                (Sink::Gather(_, run), Some((gather, hull))) => run.add(c, span, gather, hull),
                (_, Some((gather, hull))) => {
                    Run::once(c, span, gather, hull);
                    sink.take(c, hull.get(b));
                }
                (_, None) => with_range(c, span, |c, range| sink.take(c, range)),
            }
        }
        for &(first, second, check) in self.watched.iter().filter(|_| fired) {
            b.seldom(b.not(first.get(b).is_apart(b, second.get(b))), || {
                b.give(check as i64 + 1)
            });
        }
    }

    /// Goes through the chunk.
    pub fn sweep(&mut self, c: &mut Copier, slice: &Slice) {
        let (g, nest) = (c.g, &c.plan.nest);
        // Watched hulls must grow before each access.
        self.spans.retain(|(span, sink)| match *sink {
            Sink::Extend(hull) if self.watched.is_empty() => !self.clusters.take(g, span, hull),
            _ => true,
        });
        c.slice = Some(slice.clone());
        c.map.insert(g[nest.top].counter, c.params.lo);
        self.fire(c, Place::Chunk);
        if slice.iterates(g, nest) {
            c.run(c.params.lo, self);
        }
        for (span, sink) in &self.spans {
            if let (Sink::Gather(hull, run), Some(gather)) = (sink, &span.gather) {
                run.scan(c, gather, *hull);
            }
        }
    }
}

impl Hooks for Probes<'_> {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        self.fire(c, Place::Before(inst));
        false
    }

    /// For loads that lie far apart the vectoriser would use gathers, which are slower than
    /// scalars.
    fn hints(&self, c: &Copier, of: Loop) -> Hints {
        let mut loads = (c.plan.nest.accesses_in(c.g, of)).filter(|own| c.keeps(own.inst));
        let is_near = |load: &Access| {
            let stride = load
                .form
                .affine_in(c.g, of)
                .and_then(|(_, own)| own.as_constant());
            stride.is_some_and(|stride| stride.unsigned_abs() <= NEAR_BYTES)
        };
        Hints {
            scalar: !loads.all(is_near),
            ..Hints::default()
        }
    }

    fn block_start(&mut self, c: &mut Copier, block: Block) {
        if block == c.g[c.plan.nest.top].header {
            self.iterations
                .iter()
                .for_each(|hulls| hulls.own.set(c.b, Range::empty(c.b)));
            self.masks
                .iter()
                .for_each(|&[own, _]| c.b.set(own, c.b.int(Ty::Int(Cells::BITS), 0)));
        }
    }

    fn block_end(&mut self, c: &mut Copier, block: Block) {
        let b = c.b;
        self.clusters.extend(c, block);
        self.fire(c, Place::End(block));
        for &[own, all] in self
            .masks
            .iter()
            .filter(|_| block == c.g[c.plan.nest.top].latch)
        {
            b.update(all, Bin::Or, b.get(own));
        }
        for PerIteration { own, all, flags } in self
            .iterations
            .iter()
            .filter(|_| block == c.g[c.plan.nest.top].latch)
        {
            let (before, now) = (all.get(b), own.get(b));
            for (&flag, holds) in flags.iter().zip(relations(b, flags.len(), before, now)) {
                b.update(flag, Bin::And, holds);
            }
            all.extend(b, now);
        }
    }
}

/// How a later hull must lie to those before it, for a measure with so many flags.
pub fn relations(b: &Builder, flags: usize, before: Range, now: Range) -> Vec<Reg> {
    match flags {
        0 => Vec::new(),
        1 => vec![before.joins(b, now)],
        _ => vec![before.is_below(b, now), now.is_below(b, before)],
    }
}
