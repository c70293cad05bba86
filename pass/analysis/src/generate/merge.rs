//! Searches as merges.
//!
//! A search skips the iterations whose element is not the key, as they do nothing. It remembers
//! how much of its list it has seen to be sorted, and where the last key was found. In that part
//! it goes straight to the key, and past the rest once the elements are greater. Beyond it, it
//! reads one element at a time, as the original does. So the list needs no check in advance, an
//! unsorted list is merely slow, and no element is read that the original would not have read.

use super::copier::Copier;
use crate::code::*;
use crate::model::*;
use crate::plan::Search;
use std::collections::BTreeMap;

/// After so many single steps towards a key, the rest of the way is bisected.
const STEPS_BEFORE_BISECTING: i64 = 8;

/// The elements at addresses `start..sorted` do not decrease, and `start <= cursor <= sorted`.
struct State {
    start: Var,
    sorted: Var,
    cursor: Var,
}

pub struct Merges(BTreeMap<Loop, State>);

impl Merges {
    pub fn new(c: &mut Copier) -> Merges {
        let zero = || c.b.var(c.b.word(0));
        let states = c.plan.rewrites.searches.keys().map(|&of| {
            (
                of,
                State {
                    start: zero(),
                    sorted: zero(),
                    cursor: zero(),
                },
            )
        });
        Merges(states.collect())
    }

    /// The first iteration from `counter` on that finds the key, or else the last.
    pub fn seek(&self, c: &mut Copier, of: Loop, counter: Reg) -> Option<Reg> {
        let (b, g) = (c.b, c.g);
        let (
            State {
                start,
                sorted,
                cursor,
            },
            Search {
                load,
                element,
                key,
                start: first,
            },
        ) = (self.0.get(&of)?, &c.plan.rewrites.searches[&of]);
        let width = i64::from(g[*load].ty.bytes());
        let (first, key) = (c.poly(first), c.value(*key));
        let last = b.add(
            first,
            b.mul(b.umin(c.value(c.plan.nest.trips[&of].last), 1 << 56), width),
        );
        let read = |address: Reg| {
            let value = b.amend(b.load(g[*load].ty, address), |instr| {
                instr.class = c.plan.classes.get(load).copied()
            });
            if element == load {
                value
            } else {
                b.op(g[*element].op.clone(), g[*element].ty, &[value])
            }
        };
        let less = |left: Reg, right: Reg| b.cmp(left, Pred::SLT, right);
        let (at, found) = (b.var(b.add(first, b.mul(counter, width))), b.label());
        let rolled = Hints {
            scalar: true,
            rolled: true,
            ..Hints::default()
        };

        b.seldom(
            b.or(
                less(b.get(at), b.get(*start)),
                less(b.get(*sorted), b.get(at)),
            ),
            || {
                [start, sorted, cursor]
                    .into_iter()
                    .for_each(|&var| b.set(var, b.get(at)));
            },
        );
        let known = b.min(b.get(*sorted), last);
        b.when(less(b.get(at), known), || {
            let hint = b.min(b.get(*cursor), known);
            b.when(less(b.get(at), hint), || {
                b.set(
                    at,
                    b.select(less(read(b.sub(hint, width)), key), hint, b.get(at)),
                )
            });
            let near = b.min(b.add(b.get(at), STEPS_BEFORE_BISECTING * width), known);
            let arrived = b.label();
            let steps = b.open();
            b.leave_if(b.cmp(near, Pred::SLE, b.get(at)), steps.exit);
            b.leave_if(b.not(less(read(b.get(at)), key)), arrived);
            b.update(at, Bin::Add, width);
            b.close(steps, rolled);

            let above = b.var(known);
            let halves = b.open();
            b.leave_if(b.cmp(b.get(above), Pred::SLE, b.get(at)), halves.exit);
            let middle = b.add(
                b.get(at),
                b.and(b.bin(Bin::LShr, b.sub(b.get(above), b.get(at)), 1), -width),
            );
            let is_less = less(read(middle), key);
            b.set(at, b.select(is_less, b.add(middle, width), b.get(at)));
            b.set(above, b.select(is_less, b.get(above), middle));
            b.close(halves, rolled);

            b.fall_to(arrived);
            b.set(*cursor, b.get(at));
            b.when(less(b.get(at), known), || {
                b.leave_if(b.cmp(read(b.get(at)), Pred::Eq, key), found)
            });
            b.set(at, known);
        });

        let walk = b.open();
        b.leave_if(b.cmp(last, Pred::SLE, b.get(at)), walk.exit);
        let (here, value) = (b.get(at), read(b.get(at)));
        b.when(b.cmp(here, Pred::Eq, b.get(*sorted)), || {
            let before = read(b.max(b.sub(here, width), b.get(*start)));
            b.set(
                *sorted,
                b.select(less(value, before), here, b.add(here, width)),
            );
        });
        b.leave_if(b.cmp(value, Pred::Eq, key), walk.exit);
        b.update(at, Bin::Add, width);
        b.close(walk, rolled);
        b.fall_to(found);
        Some(b.bin(
            Bin::LShr,
            b.sub(b.get(at), first),
            i64::from(width.trailing_zeros()),
        ))
    }
}
