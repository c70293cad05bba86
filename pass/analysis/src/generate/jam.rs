//! Runs a few iterations of a loop in one pass along their rows: see [`Jam`].
//!
//! That is right if the row that each writes is apart from all else that the group touches, or is
//! the very same row. What the guards have not shown of that is tested for each group.

use super::bounds::Range;
use super::copier::{Copier, Hooks, Unchanged};
use crate::code::*;
use crate::memory::moved_value;
use crate::model::*;
use crate::nest::Access;
use crate::plan::Jam;

/// The iterations in a group.
const GROUP: i64 = 4;

/// The part of a group before its inner loop.
struct Start<'p> {
    jam: &'p Jam,
    /// The loads that the store may hit.
    rivals: &'p [&'p Access],
    /// What the group's iterations so far will write.
    written: Vec<Range>,
    give_up: Label,
}

impl Start<'_> {
    fn keep_apart(&self, c: &Copier, own: Range) {
        for written in &self.written {
            c.b.leave_if(c.b.not(own.is_apart(c.b, *written)), self.give_up);
        }
    }
}

impl Hooks for Start<'_> {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        if let Some(load) = self.rivals.iter().find(|load| load.inst == inst) {
            let own = Range::along(c, self.jam.inner, load);
            self.keep_apart(c, own);
        }
        false
    }
}

/// Hands an element that every iteration updates from one to the next.
struct Held<'p> {
    store: Value,
    loads: &'p [Value],
    value: Option<Reg>,
    is_last: bool,
}

impl Hooks for Held<'_> {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        if inst == self.store {
            self.value = Some(c.value(c.g[inst].args[1]));
            return !self.is_last;
        }
        let value = self.value.filter(|_| self.loads.contains(&inst));
        c.map.extend(value.map(|value| (inst, value)));
        value.is_some()
    }
}

/// Runs some of a loop's first iterations, and returns how many.
pub fn run(c: &mut Copier, of: Loop, jam: &Jam, until: Reg) -> Reg {
    let (b, g, plan) = (c.b, c.g, c.plan);
    let accesses = plan.nest.accesses_in(g, of);
    let store = (accesses.clone().find(|access| access.writes)).expect("the planner checked");
    let loads = accesses.filter(|load| !load.writes && !plan.are_apart(store.inst, load.inst));
    let (same, rivals): (Vec<_>, Vec<_>) = loads.partition(|load| {
        load.form == store.form && g[load.inst].ty == g[moved_value(g, store.inst)].ty
    });
    let (next, outer) = (b.var(b.word(0)), c.map.clone());
    let groups = b.open();
    let first = b.get(next);
    b.leave_if(b.cmp(b.sub(until, first), Pred::SLT, GROUP), groups.exit);

    let mut start = Start {
        jam,
        rivals: &rivals,
        written: Vec::new(),
        give_up: groups.exit,
    };
    let (mut members, mut read) = (Vec::new(), Vec::new());
    for member in 0..GROUP {
        c.approach(b.count(first, member), &jam.path, groups.exit, &mut start);
        if member == 0 || !jam.holds {
            let own = Range::along(c, jam.inner, store);
            start.keep_apart(c, own);
            start.written.push(own);
        }
        let inside = rivals.iter().filter(|load| g.defines(jam.inner, load.inst));
        read.extend(inside.map(|load| Range::along(c, jam.inner, load)));
        members.push(c.map.clone());
    }
    read.into_iter().for_each(|own| start.keep_apart(c, own));

    let loads: Vec<_> = same.iter().map(|load| load.inst).collect();
    let mut held = Held {
        store: store.inst,
        loads: &loads,
        value: None,
        is_last: false,
    };
    let length = c.trips(jam.inner);
    let hints = Hints {
        parallel: true,
        ..Hints::default()
    };
    b.each(b.word(0), length, 1, hints, |at| {
        for (map, member) in members.into_iter().zip(1..) {
            (c.map, held.is_last) = (map, member == GROUP);
            c.start_at(jam.inner, at);
            match jam.holds {
                true => c.iteration(jam.inner, &mut held),
                false => c.iteration(jam.inner, &mut Unchanged),
            }
        }
    });
    b.set(next, b.count(first, GROUP));
    b.close(groups, Hints::AS_WRITTEN);
    c.map = outer;
    b.get(next)
}
