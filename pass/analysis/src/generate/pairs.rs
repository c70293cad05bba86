//! Runs two stretches of iterations in step: see [`Pairs`].
//!
//! No iteration of one depends on any of the other, so their operations may be mixed in any way
//! that keeps each stretch's order. An iteration that reaches its row runs the whole of its partner
//! from there. If that reaches its own row, the two rows go side by side until one is about to end.

use super::copier::{Copier, Hooks, Unchanged};
use super::prefetch;
use crate::code::*;
use crate::model::*;
use crate::plan::Pairs;
use rustc_hash::FxHashMap;

/// An iteration that stands at the start of its row.
struct Row {
    of: Loop,
    map: FxHashMap<Value, Reg>,
    last: Reg,
    /// The values that the row's loop carries, but for induction variables.
    carried: Vec<(Value, Var)>,
    /// How many of its steps are taken.
    done: Var,
}

impl Row {
    fn enter(c: &mut Copier, of: Loop) -> Row {
        let (b, g, nest) = (c.b, c.g, &c.plan.nest);
        let carried = nest.carried_by(g, of);
        Row {
            of,
            last: c.last(of),
            carried: carried.map(|phi| (phi, b.var(c.pending(phi)))).collect(),
            done: b.var(b.word(0)),
            map: c.map.clone(),
        }
    }

    /// Makes this the iteration that the copier is in, and returns how many steps are taken.
    fn resume(&self, c: &mut Copier) -> Reg {
        c.map = self.map.clone();
        for &(phi, var) in &self.carried {
            c.set(phi, c.b.get(var));
        }
        c.b.get(self.done)
    }

    fn step(&self, c: &mut Copier, at: Reg) {
        let LoopData { header, latch, .. } = c.g[self.of];
        self.resume(c);
        c.start_at(self.of, at);
        c.iteration(self.of, &mut Unchanged);
        c.cross(latch, header, &mut Unchanged);
        for &(phi, var) in &self.carried {
            c.b.set(var, c.pending(phi));
        }
    }
}

enum Side<'r> {
    /// Its partner has still to run if the flag is set.
    First {
        partner: Reg,
        waits: Var,
    },
    Second(&'r Row),
}

struct Paired<'r> {
    row: Option<Loop>,
    side: Side<'r>,
}

impl Paired<'_> {
    fn iteration(&mut self, c: &mut Copier, count: Reg) {
        c.start_at(c.plan.nest.top, count);
        c.iteration(c.plan.nest.top, self);
    }
}

impl Hooks for Paired<'_> {
    fn lead(&mut self, c: &mut Copier, of: Loop) -> Option<Reg> {
        prefetch::streams(c, of, None);
        let (b, own) = (c.b, Row::enter(c, self.row.filter(|&row| row == of)?));
        match self.side {
            Side::First { partner, waits } => b.when(b.get(waits), || {
                b.set(waits, b.truth(false));
                Paired {
                    row: self.row,
                    side: Side::Second(&own),
                }
                .iteration(c, partner);
            }),
            Side::Second(first) => {
                let (rows, shared) = ([first, &own], b.umin(first.last, own.last));
                b.each(b.word(0), shared, 1, Hints::AS_WRITTEN, |at| {
                    rows.iter().for_each(|row| row.step(c, at))
                });
                rows.iter().for_each(|row| b.set(row.done, shared));
            }
        }
        Some(own.resume(c))
    }

    fn hints(&self, _: &Copier, _: Loop) -> Hints {
        Hints::AS_WRITTEN
    }
}

pub fn run(c: &mut Copier, pairs: &Pairs) {
    let (b, params) = (c.b, c.params);
    let gap = b.sub(b.read(Ty::WORD, params.extra, 0), params.lo);
    b.each(params.lo, params.hi, 1, Hints::AS_WRITTEN, |first| {
        let (partner, next, waits) = (b.add(first, gap), b.var(first), b.var(b.truth(true)));
        let both = b.open();
        Paired {
            row: pairs.row,
            side: Side::First { partner, waits },
        }
        .iteration(c, b.get(next));
        b.leave_if(b.not(b.get(waits)), both.exit);
        b.set(next, partner);
        b.set(waits, b.truth(false));
        b.close(both, Hints::AS_WRITTEN);
    });
}
