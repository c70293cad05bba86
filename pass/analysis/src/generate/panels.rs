//! Runs a few iterations' tiles together: see [`Panels`].
//!
//! Each iteration of a group runs as ever, but for the columns that all of them have. Those come
//! last, which is right as nothing in an iteration follows its tiles.

use super::copier::{Copier, Hooks, Unchanged, WithoutWrites};
use super::tiles::{Row, Tiler};
use crate::code::*;
use crate::model::*;
use crate::plan::Panels;

/// The bits of a row in a group's tiles. The wider takes half of the registers of AVX2.
const TILE_BITS: [u32; 2] = [512, 256];

/// An iteration that leaves out so many columns from one on.
struct Member<'h, H> {
    hooks: &'h H,
    of: Loop,
    hole: [Reg; 2],
}

impl<H: Hooks> Hooks for Member<'_, H> {
    fn lead(&mut self, c: &mut Copier, of: Loop) -> Option<Reg> {
        (of == self.of).then(|| Tiler::new(c, of).run(c, Some(self.hole)))
    }

    fn hints(&self, c: &Copier, of: Loop) -> Hints {
        self.hooks.hints(c, of)
    }
}

/// Nothing that the tiled loop computes bears on its rows or its path.
struct OnlyBranches;

impl Hooks for OnlyBranches {
    fn inst(&mut self, _: &mut Copier, _: Value) -> bool {
        true
    }
}

/// Runs the chunk.
pub fn run(c: &mut Copier, panels: &Panels, hooks: &impl Hooks) {
    let (b, top, hi, outer) = (c.b, c.plan.nest.top, c.params.hi, c.map.clone());
    let tiler = Tiler::new(c, panels.of);
    let widths = TILE_BITS.map(|bits| bits / tiler.bits);
    // The first column that all have, as each counts it.
    let start = |member: Reg| b.mul(b.sub(b.word(Panels::GROUP - 1), member), panels.shift);
    b.each(c.params.lo, hi, Panels::GROUP, Hints::AS_WRITTEN, |first| {
        let (until, common, known) = (
            b.min(b.count(first, Panels::GROUP), hi),
            b.var(b.word(0)),
            b.label(),
        );
        b.leave_if(b.cmp(b.sub(until, first), Pred::SLT, Panels::GROUP), known);
        let (rows, mut least) = (group(c, panels, &tiler, first, known), b.word(i64::MAX));
        for (row, member) in rows.iter().zip(0..) {
            b.leave_if(b.cmp(row.steps, Pred::Ne, rows[0].steps), known);
            least = b.min(least, b.sub(row.length, start(b.word(member))));
        }
        b.set(common, b.and(b.max(least, 0), -i64::from(widths[1])));
        b.fall_to(known);

        let common = b.get(common);
        b.each(first, until, 1, Hints::AS_WRITTEN, |count| {
            c.map = outer.clone();
            c.start_at(top, count);
            let hole = [start(b.sub(count, first)), common];
            c.iteration(
                top,
                &mut Member {
                    hooks,
                    of: panels.of,
                    hole,
                },
            );
        });

        b.when(b.cmp(common, Pred::Ne, 0), || {
            c.map = outer.clone();
            let rows = group(c, panels, &tiler, first, b.label());
            let starts = Vec::from_iter((0..Panels::GROUP).map(|member| start(b.word(member))));
            tiler.sweep(c, (&rows, &starts), common, &widths, &panels.shared);
        });
    });
}

fn group(c: &mut Copier, panels: &Panels, tiler: &Tiler, first: Reg, astray: Label) -> Vec<Row> {
    let row = |member: i64| {
        c.approach(
            c.b.count(first, member),
            &panels.path,
            astray,
            &mut WithoutWrites(&mut Unchanged),
        );
        tiler.row(c, astray, &mut OnlyBranches)
    };
    (0..Panels::GROUP).map(row).collect()
}
