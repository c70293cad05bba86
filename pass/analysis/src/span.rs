//! The memory that accesses touch, summed up so that an inspector need not run their loops.
//!
//! An address that moves evenly through a loop lies between its values in the first and the last
//! iteration. One that is a multiple of an index lies between its values at the least and the
//! greatest index. Summing up may only add addresses, never lose one.

use crate::host::Host;
use crate::model::*;
use crate::nest::{Access, Nest, Size};
use crate::poly::{Leaf, Poly};
use crate::slice::Need;

/// Where an inspector works a span out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Before(Value),
    End(Block),
    /// Once, for a whole chunk of top iterations.
    Chunk,
}

/// Steps through a loop: this many, or with `None`, those of the chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    pub stride: Poly,
    pub last: Option<Value>,
}

/// `slope` times each index in a run of an index array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gather {
    pub index: Leaf,
    pub slope: Poly,
    pub start: Poly,
    pub run: Sweep,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub place: Place,
    pub base: Poly,
    pub size: Size,
    pub sweeps: Vec<Sweep>,
    pub gather: Option<Gather>,
    /// It is no wider than the accesses, or they do not happen at all.
    pub tight: bool,
}

/// How far a span may be summed up.
#[derive(Clone, Copy)]
pub struct Reach {
    /// Over inner loops.
    pub loops: bool,
    /// Over the top loop, too.
    pub chunks: bool,
    /// It may have holes that no access touches.
    pub holes: bool,
    /// It may scan the indices of a gather.
    pub scans: bool,
    /// It may cover accesses that a condition skips.
    pub skipped: bool,
}

impl Reach {
    pub const EXACT: Reach = Reach {
        loops: false,
        chunks: false,
        holes: false,
        scans: false,
        skipped: false,
    };
    pub const HULL: Reach = Reach {
        loops: true,
        chunks: true,
        holes: true,
        scans: true,
        skipped: true,
    };
    pub const ITERATION: Reach = Reach {
        chunks: false,
        ..Reach::HULL
    };
    pub const DENSE: Reach = Reach {
        holes: false,
        ..Reach::ITERATION
    };
    pub const TOUCHED: Reach = Reach {
        holes: false,
        skipped: false,
        ..Reach::HULL
    };
}

impl Span {
    /// The spans of some accesses. Neighbours in one block share one.
    pub fn of<'a>(
        g: &Graph,
        nest: &Nest,
        accesses: impl Iterator<Item = &'a Access>,
        reach: Reach,
    ) -> Vec<Span> {
        let mut points: Vec<(Value, Poly, Size)> = Vec::new();
        let mut accesses: Vec<_> = accesses.collect();
        accesses.sort_by_key(|access| access.form.offset());
        for access in accesses {
            let joined = points.iter_mut().any(|(inst, base, size)| {
                let gap = access
                    .form
                    .plus(base, -1)
                    .as_constant()
                    .filter(|gap| (0..1 << 20).contains(gap));
                let (Some(gap), Size::Fixed(bytes), Some(own)) = (gap, *size, access.fixed_size())
                else {
                    return false;
                };
                let joins = reach.loops
                    && g[*inst].block == g[access.inst].block
                    && (reach.holes || gap <= bytes);
                *size = Size::Fixed(if joins { bytes.max(gap + own) } else { bytes });
                joins
            });
            if !joined {
                points.push((access.inst, access.form.clone(), access.size));
            }
        }
        let mut spans = Vec::new();
        for (inst, base, size) in points {
            let place = if g.defines(nest.top, inst) {
                Place::Before(inst)
            } else {
                Place::Chunk
            };
            let mut span = Span {
                place,
                base,
                size,
                sweeps: Vec::new(),
                gather: None,
                tight: true,
            };
            while let Some(wider) = span.lift(g, nest, reach) {
                span = wider;
            }
            if !spans.contains(&span) {
                spans.push(span);
            }
        }
        spans
    }

    /// All of the allocation that an array is in, if the function knows its size.
    pub fn of_allocation(g: &Graph, host: &dyn Host, nest: &Nest, array: Value) -> Option<Span> {
        let start = crate::memory::object(g, array);
        let (bytes, factors) =
            host.allocation(g[start].origin.filter(|_| !g.defines(nest.top, start))?)?;
        let factors: Vec<_> = factors
            .into_iter()
            .map(|at| g[start].args.get(at).copied())
            .collect::<Option<_>>()?;
        let (constant, varying): (Vec<_>, Vec<_>) = factors
            .into_iter()
            .partition(|&factor| g.as_int(factor).is_some());
        let bytes = constant
            .into_iter()
            .try_fold(i64::try_from(bytes).ok()?, |bytes, factor| {
                bytes.checked_mul(g.as_int(factor)?)
            })?;
        let mut span = Span {
            place: Place::Chunk,
            base: Poly::leaf(start),
            size: Size::Fixed(bytes),
            sweeps: Vec::new(),
            gather: None,
            tight: true,
        };
        match varying[..] {
            [] => {}

            [count] if g[count].ty == Ty::WORD => {
                span.size = Size::Fixed(0);
                span.sweeps.push(Sweep {
                    stride: Poly::constant(bytes),
                    last: Some(count),
                });
            }
            _ => return None,
        }
        Some(span)
    }

    pub fn block(&self, g: &Graph) -> Option<Block> {
        match self.place {
            Place::Before(inst) => g[inst].block,
            Place::End(block) => Some(block),
            Place::Chunk => None,
        }
    }

    /// The values that it is worked out from, but for a gather's indices.
    pub fn values(&self) -> impl Iterator<Item = Value> + '_ {
        let gather = self.gather.iter();
        let sweeps = self
            .sweeps
            .iter()
            .chain(gather.clone().map(|gather| &gather.run));
        let size = match self.size {
            Size::Varying(value) => Some(value),
            Size::Fixed(_) => None,
        };
        (self.base.values().chain(size))
            .chain(gather.flat_map(|gather| gather.slope.values().chain(gather.start.values())))
            .chain(sweeps.flat_map(|sweep| sweep.stride.values().chain(sweep.last)))
    }

    pub fn needs<'a>(&'a self, g: &'a Graph, nest: &'a Nest) -> impl Iterator<Item = Need> + 'a {
        let counts =
            move |&value: &Value| self.place != Place::Chunk || value != g[nest.top].counter;
        self.values()
            .filter(counts)
            .map(Need::Value)
            .chain(self.block(g).map(Need::Block))
    }

    /// The same span, worked out whether or not the nearest condition around it holds.
    pub fn unconditional(&self, g: &Graph) -> Option<Span> {
        let block = self.block(g).filter(|_| self.gather.is_none())?;
        let above = g[block]
            .idom
            .filter(|&above| g[above].owner == g[block].owner)?;
        let known = self.values().all(|value| g.reaches(value, above));
        known.then(|| Span {
            place: Place::End(above),
            tight: false,
            ..self.clone()
        })
    }

    /// The span of all iterations of the loop around this one.
    fn lift(&self, g: &Graph, nest: &Nest, reach: Reach) -> Option<Span> {
        let block = self.block(g).filter(|_| self.gather.is_none())?;
        let of = g[block].owner?;
        let is_top = of == nest.top;
        if !(if is_top { reach.chunks } else { reach.loops }) {
            return None;
        }
        let mut span = self.clone();
        span.base = Poly::default();
        if span.values().any(|value| g.defines(of, value)) {
            return None;
        }
        let full = is_top || nest.exact_last(g, of).is_some();
        let always = full && g.dominates(block, g[of].latch);
        if !always && !reach.skipped {
            return None;
        }
        span.place = if is_top {
            Place::Chunk
        } else {
            Place::End(g[of].preheader)
        };
        span.tight &= always || full && is_steadily_decided(g, nest, block, of);
        let last = || {
            if is_top {
                Some(None)
            } else {
                nest.trips.get(&of).map(|trips| Some(trips.last))
            }
        };
        // A chunk starts where the top counter stands, so its spans keep that term.
        let start = |form: &Poly, first: Poly| if is_top { form.clone() } else { first };

        if let Some((first, stride)) = self.base.affine_in(g, of) {
            span.base = start(&self.base, first);
            if !stride.is_zero() {
                let dense = matches!((stride.as_constant(), self.size), (Some(stride), Size::Fixed(bytes))
                    if stride.unsigned_abs() <= bytes as u64);
                // A bound that an early exit makes loose can be far outside the array.
                if !(reach.holes || dense) || !full {
                    return None;
                }
                span.sweeps.push(Sweep {
                    stride,
                    last: last()?,
                });
            }
            return Some(span);
        }
        let index = self.base.leaves().find(|leaf| g.defines(of, leaf.value))?;
        let load = &g[index.value];
        let scanned = reach.holes
            && reach.scans
            && full
            && load.op.is_load()
            && nest.steady.contains(&index.value);
        let home = load
            .block
            .filter(|&home| scanned && g[home].owner == Some(of) && g.dominates(home, g[of].latch));
        home?;
        let (rest, slope) = self.base.split(index.value)?;
        let place = nest.forms.of(g, load.args[0]);
        let (first, stride) = place.affine_in(g, of)?;
        let adjacent = stride
            .as_constant()
            .is_none_or(|stride| stride.unsigned_abs() == u64::from(load.ty.bytes()));
        if !adjacent
            || rest.varies_in(g, of)
            || slope.varies_in(g, of)
            || load.ty.integer_bits()? % 8 != 0
        {
            return None;
        }
        span.base = rest;
        span.gather = Some(Gather {
            index,
            slope,
            start: start(&place, first),
            run: Sweep {
                stride,
                last: last()?,
            },
        });
        Some(span)
    }
}

/// Whether the block runs in all iterations of the loop or in none.
fn is_steadily_decided(g: &Graph, nest: &Nest, block: Block, of: Loop) -> bool {
    let mut deciders = nest
        .deciders(block)
        .iter()
        .filter(|&&by| by != g[of].latch && g.contains(of, by));
    deciders.all(|&by| {
        g[by].rank < g[block].rank
            && g[by]
                .exit
                .condition()
                .is_some_and(|condition| !g.defines(of, condition))
            && is_steadily_decided(g, nest, by, of)
    })
}
