//! The tests that a watched body makes of its reads.

use super::bounds::{Range, with_range};
use super::copier::Copier;
use crate::model::*;
use crate::nest::Size;
use crate::plan::Watch;
use crate::span::Place;

/// Gives up if a read that is due here meets what the loop writes. Each reaches `further` more
/// bytes.
pub fn test(c: &mut Copier, watches: &[Watch], place: Place, further: i64) {
    let b = c.b;
    for Watch {
        span,
        written,
        check,
    } in watches.iter().filter(|watch| watch.span.place == place)
    {
        let written = b.on_entry(|| Range::read(b, c.params.whole, *written));
        with_range(c, span, |_, mut read| {
            read.hi = b.add(read.hi, further);
            // One comparison finds whether two ranges meet.
            let reach = b.add(b.sub(written.hi, written.lo), b.sub(read.hi, read.lo));
            let meets = match span.size {
                Size::Fixed(_) if span.sweeps.is_empty() => b.cmp(
                    b.sub(b.sub(read.hi, 1), written.lo),
                    Pred::ULT,
                    b.sub(reach, 1),
                ),
                _ => b.not(read.is_apart(b, written)),
            };
            b.seldom(meets, || b.give(*check as i64 + 1));
        });
    }
}
