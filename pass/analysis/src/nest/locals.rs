//! Variables declared inside a loop, of which each thread can have its own.

use super::precedes_always;
use crate::memory::object;
use crate::model::*;
use crate::obstacle::Obstacle;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// The most bytes that a thread adds to its stack for such variables.
const MAX_BYTES: u64 = 64 << 10;

/// The stack slots whose lifetimes start or end in the loop.
pub fn find(g: &Graph, top: Loop) -> Result<Vec<Value>, Obstacle> {
    let marks: Vec<_> = g
        .insts(top)
        .filter(|&inst| g[inst].op == Op::Lifetime)
        .collect();
    let slots: BTreeSet<_> = marks.iter().map(|&mark| g[mark].args[0]).collect();
    let mut total = 0u64;
    for &slot in &slots {
        let marks: Vec<_> = marks
            .iter()
            .copied()
            .filter(|&mark| g[mark].args[0] == slot)
            .collect();
        let Op::Stack { bytes, .. } = g[slot].op else {
            return Err(Obstacle::Local(marks[0]));
        };
        total = total.saturating_add(bytes);
        let local = Local {
            g,
            top,
            slot,
            marks,
        };
        if total > MAX_BYTES || !local.is_only_addressed() || !local.dies() {
            return Err(Obstacle::Local(slot));
        }
    }
    Ok(slots.into_iter().collect())
}

struct Local<'g> {
    g: &'g Graph,
    top: Loop,
    slot: Value,
    marks: Vec<Value>,
}

impl Local<'_> {
    fn points_here(&self, value: Value) -> bool {
        self.g[value].ty == Ty::Ptr && object(self.g, value) == self.slot
    }

    /// Whether the loop only loads and stores through it, and never sees older contents.
    fn is_only_addressed(&self) -> bool {
        let g = self.g;
        let afresh = |user| {
            self.marks
                .iter()
                .any(|&mark| precedes_always(g, mark, user))
        };
        g.insts(self.top).all(|user| {
            let mut uses = g[user]
                .args
                .iter()
                .enumerate()
                .filter(|&(_, &arg)| self.points_here(arg));
            uses.all(|(at, &arg)| {
                self.is_rebuilt(arg)
                    && match g[user].op {
                        Op::Load { .. } | Op::Fill | Op::Copy => afresh(user),
                        Op::Store { .. } => at == 0 && afresh(user),
                        Op::Index(_) | Op::Phi | Op::Select => {
                            self.points_here(user) && g.carrier(user) != Some(self.top)
                        }
                        Op::Lifetime | Op::Hint => true,
                        Op::Cmp(_) => g[user].args.iter().all(|&arg| self.points_here(arg)),
                        _ => false,
                    }
            })
        })
    }

    /// Whether a thread can work the pointer out from its own copy of the slot.
    fn is_rebuilt(&self, pointer: Value) -> bool {
        let inst = &self.g[pointer];
        pointer == self.slot
            || self.g.defines(self.top, pointer)
            || matches!(inst.op, Op::Index(_)) && self.is_rebuilt(inst.args[0])
    }

    /// Whether its lifetime ends after the last write on every way to the end of an iteration.
    fn dies(&self) -> bool {
        let g = self.g;
        let (mut seen, mut work) = (FxHashSet::default(), vec![g[self.top].latch]);
        while let Some(block) = work.pop() {
            let writes = |inst: Value| g[inst].op.is_write() && self.points_here(g[inst].args[0]);
            match g[block]
                .insts
                .iter()
                .rfind(|&&inst| writes(inst) || self.marks.contains(&inst))
            {
                Some(&last) if writes(last) => return false,
                None if block != g[self.top].header && seen.insert(block) => {
                    work.extend(&g[block].preds)
                }
                _ => {}
            }
        }
        true
    }
}
