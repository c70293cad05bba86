//! Runs a loop that only looks for adjacent keys in a list, by walking along both at once.
//!
//! Both must rise strictly. The original loop reads all of both, so they are safe to check.

use super::copier::{Copier, FINISHED, Hooks};
use super::list::{Found, List, are_ordered};
use crate::code::*;
use crate::model::*;
use crate::poly::Poly;

/// With more elements than this for each key, it is better to bisect the list.
const MAX_ELEMENTS_PER_KEY: i64 = 8;

/// An iteration whose key is at a known place in the list.
struct Hit {
    at: Reg,
    found: Found,
    key: Value,
}

impl Hooks for Hit {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        Found {
            element: self.key,
            ..self.found
        }
        .inst(c, inst)
    }
    fn lead(&mut self, c: &mut Copier, search: Loop) -> Option<Reg> {
        c.start_at(search, self.at);
        c.iteration(search, &mut self.found);
        Some(c.b.word(FINISHED))
    }
}

/// Runs all iterations of the loop around a search and returns [`FINISHED`], or runs none. `keys`
/// is the address of the first key.
pub fn run(c: &mut Copier, search: Loop, keys: &Poly, is_strict: Reg) -> Reg {
    let (b, g, list) = (c.b, c.g, List::new(c, search));
    let (of, ty) = (
        g[search].parent.expect("it is inside"),
        g[list.search.key].ty,
    );
    let (keys, last_key) = (c.poly(keys), c.last(of));
    let (last, class) = (
        list.iteration(list.last),
        c.plan.classes.get(&list.search.key).copied(),
    );
    let key = |at: Reg| {
        let own = b.load(ty, b.offset(keys, b.mul(at, i64::from(ty.bytes()))));
        b.amend(own, |instr| instr.class = class)
    };
    let (done, end) = (b.var(b.word(0)), b.label());
    let longest = b.mul(b.add(last_key, 2), MAX_ELEMENTS_PER_KEY);
    b.leave_if(
        b.not(b.and(is_strict, b.cmp(last, Pred::ULT, longest))),
        end,
    );
    b.leave_if(
        b.not(are_ordered(b, keys, last_key, ty.bytes(), Pred::SLT)),
        end,
    );
    b.set(done, b.word(FINISHED));

    let (next, greatest) = (b.var(b.word(0)), key(last_key));
    b.each(b.word(0), b.count(last, 1), 1, Hints::AS_WRITTEN, |at| {
        let element = list.at(at);
        b.leave_if(list.less(greatest, element), end);
        let below = b.open();
        let (count, own) = (b.get(next), key(b.get(next)));
        b.leave_if(b.not(list.less(own, element)), below.exit);
        b.set(next, b.count(count, 1));
        b.close(below, Hints::AS_WRITTEN);
        b.when(b.cmp(own, Pred::Eq, element), || {
            let (outer, found) = (
                c.map.clone(),
                Found {
                    element: list.search.element,
                    key: own,
                },
            );
            c.start_at(of, count);
            c.iteration(
                of,
                &mut Hit {
                    at,
                    found,
                    key: list.search.key,
                },
            );
            c.map = outer;
            b.leave_if(b.cmp(count, Pred::Eq, last_key), end);
            b.set(next, b.count(count, 1));
        });
    });
    b.fall_to(end);
    b.get(done)
}
