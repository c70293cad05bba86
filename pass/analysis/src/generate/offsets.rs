//! Accesses at one offset from several fixed places, as in `x[i]`, `y[i]` and `y[i + n]`.
//!
//! An inspector follows only the offset's range, and works out all their hulls at the end.

use super::bounds::{Hull, Range};
use super::copier::Copier;
use crate::nest::Size;
use crate::plan::{Inspection, Measure, Slot};
use crate::poly::Poly;
use crate::span::{Place, Span};
use indexmap::IndexMap;

/// The slot of a hull, the fixed place, and the bytes of the access.
type Target = (Slot, Poly, i64);

#[derive(Default)]
pub struct Offsets<'p> {
    /// The spans that are looked after here.
    pub replaced: Vec<&'p Span>,
    /// A span of one byte at each offset, and the range that it extends.
    pub spans: Vec<(Span, Hull)>,
    ranges: IndexMap<Vec<Target>, Hull>,
}

impl<'p> Offsets<'p> {
    pub fn new(c: &Copier, pass: &'p Inspection) -> Offsets<'p> {
        let (g, mut found) = (c.g, Offsets::default());
        let mut shared = IndexMap::<_, Vec<(&Span, Target)>>::new();
        // Watched hulls must grow before each access.
        for measure in pass.measures.iter().filter(|_| pass.watched.is_empty()) {
            let Measure::Hull { spans, slot } = measure else {
                continue;
            };
            for span in spans
                .iter()
                .filter(|own| own.sweeps.is_empty() && own.gather.is_none())
            {
                let (fixed, offset) = span.base.parted(g, c.plan.nest.top);
                // The byte after an even offset does not wrap.
                let is_even = offset.terms().all(|(_, factor)| factor % 2 == 0);
                if let (Place::Before(_), Size::Fixed(size @ 1..), true) =
                    (span.place, span.size, is_even)
                {
                    let alike = shared.entry((span.block(g), offset)).or_default();
                    alike.push((span, (*slot, fixed, size)));
                }
            }
        }
        for ((_, base), alike) in shared.into_iter().filter(|(_, alike)| alike.len() > 1) {
            let (spans, targets): (Vec<_>, Vec<_>) = alike.into_iter().unzip();
            let range = *found
                .ranges
                .entry(targets)
                .or_insert_with(|| Hull::new(c.b));
            let span = Span {
                base,
                size: Size::Fixed(1),
                ..spans[0].clone()
            };
            found.spans.push((span, range));
            found.replaced.extend(spans);
        }
        found
    }

    /// Extends the hulls, once the ranges are complete.
    pub fn finish(&self, c: &mut Copier, hull_at: impl Fn(Slot) -> Hull) {
        let b = c.b;
        for (targets, range) in &self.ranges {
            let range = range.get(b);
            b.when(b.not(range.is_empty(b)), || {
                for (slot, fixed, size) in targets {
                    let (lo, ends) = (c.poly(fixed), [range.lo, b.sub(range.hi, 1)]);
                    let element = Range {
                        lo,
                        hi: b.add(lo, *size),
                    };
                    hull_at(*slot).extend(b, element.stretch(c, &Poly::constant(1), ends, false));
                }
            });
        }
    }
}
