//! Searches as merges.
//!
//! A search skips the iterations whose element is not the key, as they do nothing. In a list that
//! it has seen to be sorted, it goes on from where the last key was found. It sees that for itself,
//! by reading only what the original loop reads, so it needs no guard, and an unsorted list is
//! merely slow.

use super::builder::Builder;
use super::copier::{Copier, FINISHED};
use super::join;
use super::list::{Found, List};
use crate::code::*;
use crate::model::*;
use crate::plan::Search;
use std::collections::BTreeMap;

/// What a body remembers of one search's list. The elements at `start..sorted` are in order.
struct State {
    start: Var,
    sorted: Var,
    cursor: Var,
    /// For a list that is read whole: whether it rises strictly, and a key that all elements
    /// from `first` to before the cursor are below.
    strict: Var,
    first: Var,
    key: Var,
    /// How many values from that key on are known not to be in the list.
    gap: Var,
}

pub struct Merges(BTreeMap<Loop, State>);

impl Merges {
    pub fn new(c: &mut Copier) -> Merges {
        let (b, g) = (c.b, c.g);
        let zero = |ty: Ty| b.var(b.int(ty, 0));
        let state = |search: &Search| State {
            start: zero(Ty::WORD),
            sorted: zero(Ty::WORD),
            cursor: zero(Ty::WORD),
            strict: zero(Ty::BOOL),
            first: zero(Ty::WORD),
            key: zero(g[search.key].ty),
            gap: zero(g[search.key].ty),
        };
        Merges(
            c.plan
                .rewrites
                .searches
                .iter()
                .map(|(&of, search)| (of, state(search)))
                .collect(),
        )
    }

    /// Runs before each inner loop, for the searches that read their whole lists.
    pub fn lead(&self, c: &mut Copier, of: Loop) -> Option<Reg> {
        let searches = &c.plan.rewrites.searches;
        for (&inner, search) in searches
            .iter()
            .filter(|(_, search)| search.whole_from == Some(of))
        {
            self.0[&inner].meet(&List::new(c, inner), search.whole_from != Some(inner));
        }
        if let [inner] = c.g[of].children[..]
            && let Some(keys) = &searches.get(&inner)?.keys
        {
            return Some(join::run(c, inner, keys, c.b.get(self.0[&inner].strict)));
        }
        searches.get(&of)?.whole_from?;
        Some(self.0[&of].find(c, of))
    }

    /// For a search that may stop early: the first iteration from `counter` on that finds the key,
    /// or else the last.
    pub fn seek(&self, c: &mut Copier, of: Loop, counter: Reg) -> Option<Reg> {
        let search = c
            .plan
            .rewrites
            .searches
            .get(&of)
            .filter(|search| search.whole_from.is_none())?;
        let (
            State {
                start,
                sorted,
                cursor,
                ..
            },
            list,
            key,
            b,
        ) = (&self.0[&of], List::new(c, of), c.value(search.key), c.b);
        let (width, less) = (list.width, |left, right| list.less(left, right));
        let (at, found) = (b.var(b.add(list.first, b.mul(counter, width))), b.label());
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
        let known = b.min(b.get(*sorted), list.last);
        b.when(less(b.get(at), known), || {
            let hint = b.min(b.get(*cursor), known);
            b.when(less(b.get(at), hint), || {
                b.set(
                    at,
                    b.select(less(list.read(b.sub(hint, width)), key), hint, b.get(at)),
                )
            });
            list.advance(at, known, key);
            b.set(*cursor, b.get(at));
            b.when(less(b.get(at), known), || {
                b.leave_if(b.cmp(list.read(b.get(at)), Pred::Eq, key), found)
            });
            b.set(at, known);
        });
        // Beyond what is known to be sorted, it reads one element at a time.
        let walk = b.open();
        b.leave_if(b.cmp(list.last, Pred::SLE, b.get(at)), walk.exit);
        let (here, value) = (b.get(at), list.read(b.get(at)));
        b.when(b.cmp(here, Pred::Eq, b.get(*sorted)), || {
            let before = list.read(b.max(b.sub(here, width), b.get(*start)));
            b.set(
                *sorted,
                b.select(less(value, before), here, b.add(here, width)),
            );
        });
        b.leave_if(b.cmp(value, Pred::Eq, key), walk.exit);
        b.update(at, Bin::Add, width);
        b.close(walk, Hints::AS_WRITTEN);
        b.fall_to(found);
        Some(list.iteration(b.get(at)))
    }
}

impl State {
    fn is_absent(&self, b: &Builder, key: Reg) -> Reg {
        b.cmp(b.sub(key, b.get(self.key)), Pred::ULT, b.get(self.gap))
    }

    /// Takes up a list. If it is not part of the last one, checks its order. If `for_many`, all
    /// searches until the next call are of this list.
    fn meet(&self, list: &List, for_many: bool) {
        let (b, end) = (list.b, list.b.add(list.last, list.width));
        let is_new = b.or(
            list.less(list.first, b.get(self.start)),
            list.less(b.get(self.sorted), end),
        );
        let rewind = || {
            let ty = list.g[list.search.key].ty;
            b.set(self.first, list.first);
            b.set(self.cursor, list.first);
            b.set(self.gap, b.int(ty, 0));
            b.set(self.key, b.int(ty, i64::MIN >> (64 - 8 * ty.bytes())));
        };
        b.when(is_new, || {
            b.set(self.strict, list.rises());
            b.set(self.start, list.first);
            b.set(self.sorted, end);
            rewind();
        });
        if for_many {
            return rewind();
        }
        b.when(b.cmp(b.get(self.first), Pred::Ne, list.first), rewind);
        b.update(self.cursor, Bin::SMin, list.last);
        b.set(self.gap, b.int(list.g[list.search.key].ty, 0));
    }

    /// Runs the one iteration that finds the key, if the list rises strictly. Returns the iteration
    /// at which the loop itself goes on.
    fn find(&self, c: &mut Copier, of: Loop) -> Reg {
        let (b, g, list) = (c.b, c.g, List::new(c, of));
        let (key, last) = (c.value(list.search.key), c.last(of));
        let resume = b.var(if list.search.ends_idle {
            b.word(FINISHED)
        } else {
            last
        });
        let (done, step, missed) = (b.label(), b.label(), b.label());
        b.leave_if(self.is_absent(b, key), done);
        b.seldom(b.not(b.get(self.strict)), || {
            b.set(resume, b.word(0));
            b.leave(done);
        });
        b.seldom(list.less(key, b.get(self.key)), || {
            b.set(self.cursor, list.first)
        });
        b.set(self.key, key);
        b.set(self.gap, b.int(b.ty(key), 0));
        // In a merge the cursor seldom has to move: it steps past each element that is found.
        let compare = |b: &Builder, moves: Label| {
            let value = list.read(b.get(self.cursor));
            b.leave_if(b.cmp(value, Pred::Eq, key), step);
            b.end(End::Branch(
                b.and(
                    list.less(value, key),
                    list.less(b.get(self.cursor), list.last),
                ),
                moves,
                missed,
            ));
        };
        let moves = b.label();
        compare(b, moves);
        b.go_on_at(moves);
        b.update(self.cursor, Bin::Add, list.width);
        list.advance(self.cursor, list.last, key);
        compare(b, missed);

        b.go_on_at(step);
        let at = b.get(self.cursor);
        if !list.search.ends_idle {
            b.leave_if(b.cmp(at, Pred::Eq, list.last), done);
        }
        let outer = c.map.clone();
        c.start_at(of, list.iteration(at));
        c.iteration(
            of,
            &mut Found {
                element: list.search.element,
                key,
            },
        );
        c.cross(
            g[of].latch,
            g[of].header,
            &mut Found {
                element: list.search.element,
                key,
            },
        );
        c.map = outer;
        // The key that stands for the cursor is now one more, unless the cursor cannot move.
        let more = b.label();
        b.end(End::Seldom(b.cmp(at, Pred::Eq, list.last), done, more));
        b.go_on_at(more);
        b.set(self.cursor, b.add(at, list.width));
        b.set(self.key, b.add(key, 1));
        b.end(End::Jump(done));

        // Nothing lies between the key and the cursor's element, nor above the last.
        b.go_on_at(missed);
        let (next, greatest) = (
            list.read(b.get(self.cursor)),
            i64::MAX >> (64 - 8 * b.ty(key).bytes()),
        );
        b.set(
            self.gap,
            b.sub(b.select(list.less(key, next), next, greatest), key),
        );
        b.fall_to(done);
        b.get(resume)
    }
}
