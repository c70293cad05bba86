//! Ordered sums. A body notes each term instead of adding it, and the terms are added in order
//! later.

use super::Layout;
use super::copier::Copier;
use crate::carried::{Carry, Step};
use crate::code::*;
use crate::model::*;
use crate::plan::{Plan, Slot};

const NEXT: Slot = 0;
const FULL: Slot = 1;

/// Every step of every streamed value. A term starts with its position here, unless there is just
/// one.
fn steps(plan: &Plan) -> Vec<(Value, &Step)> {
    let kinds = plan.carried.kinds.iter();
    let steps = kinds.flat_map(|(&phi, kind)| {
        if let Carry::Streamed(steps) = kind {
            &steps[..]
        } else {
            &[]
        }
        .iter()
        .map(move |step| (phi, step))
    });
    steps.collect()
}

/// Where each operand of a step lies in its term, and the term's length.
fn term(g: &Graph, step: &Step, tagged: bool) -> (Vec<(Value, Slot)>, Slot) {
    let mut words = Slot::from(tagged || step.operands.is_empty());
    let place = |&operand: &Value| {
        words += g[operand].ty.words();
        (operand, words - g[operand].ty.words())
    };
    (step.operands.iter().map(place).collect(), words)
}

pub struct Terms {
    next: Var,
    full: Reg,
}

impl Terms {
    pub fn new(c: &mut Copier) -> Terms {
        let (b, stream) = (c.b, c.params.extra);
        c.left_out.push(&c.plan.carried.streamed);
        Terms {
            next: b.var(b.read(Ty::Ptr, stream, NEXT)),
            full: b.read(Ty::Ptr, stream, FULL),
        }
    }

    /// Notes a term if the instruction is the last of a step.
    pub fn note(&self, c: &mut Copier, inst: Value) {
        let (b, steps) = (c.b, steps(c.plan));
        let Some(tag) = steps
            .iter()
            .position(|(_, step)| step.insts.last() == Some(&inst))
        else {
            return;
        };
        let (operands, words) = term(c.g, steps[tag].1, steps.len() > 1);
        let tag = (steps.len() > 1).then(|| (b.word(tag as i64), 0));
        let parts: Vec<_> = operands
            .into_iter()
            .map(|(operand, slot)| (c.value(operand), slot))
            .chain(tag)
            .collect();
        self.push(c, parts.into_iter(), words);
    }

    /// Appends a term of so many words.
    pub fn push(&self, c: &Copier, parts: impl Iterator<Item = (Reg, Slot)>, words: Slot) {
        let (b, at) = (c.b, c.b.get(self.next));
        parts.for_each(|(part, slot)| b.write(at, slot, part));
        b.set(self.next, b.offset(at, 8 * i64::from(words)));
        b.seldom(b.cmp(self.full, Pred::ULT, b.get(self.next)), || {
            self.finish(c);
            b.emit(
                Action::Runtime("compass_drain"),
                Ty::Void,
                &[c.params.extra],
            );
            b.set(self.next, b.read(Ty::Ptr, c.params.extra, NEXT));
        });
    }

    pub fn finish(&self, c: &Copier) {
        c.b.write(c.params.extra, NEXT, c.b.get(self.next));
    }
}

/// Takes the steps of the terms between the addresses `lo` and `hi`.
pub fn drain(c: &mut Copier, layout: &Layout) {
    let (b, g, whole, steps) = (c.b, c.g, c.params.whole, steps(c.plan));
    let phis: indexmap::IndexSet<_> = steps.iter().map(|&(phi, _)| phi).collect();
    phis.iter()
        .for_each(|&phi| c.set(phi, b.read(g[phi].ty, whole, layout.ends[&phi])));
    let next = b.var(b.convert(c.params.lo, Ty::Ptr, Sign::Signed));
    let cycle = b.open();
    let at = b.get(next);
    b.leave_if(b.cmp(b.to_word(at), Pred::Eq, c.params.hi), cycle.exit);
    let (labels, done): (Vec<_>, _) = (steps.iter().map(|_| b.label()).collect(), b.label());
    b.end(End::Switch(
        b.read(Ty::WORD, at, 0),
        (1..steps.len() as i64).collect(),
        labels.clone(),
    ));
    for (&(phi, step), label) in steps.iter().zip(labels) {
        b.go_on_at(label);
        let (operands, words) = term(g, step, steps.len() > 1);
        c.map.extend(
            operands
                .into_iter()
                .map(|(operand, slot)| (operand, b.read(g[operand].ty, at, slot))),
        );
        let mut current = c.pending(phi);
        c.map.insert(step.input, current);
        for &inst in &step.insts {
            let args: Vec<_> = g[inst].args.iter().map(|&arg| c.value(arg)).collect();
            current = c.like(inst, &args);
            c.map.insert(inst, current);
        }
        c.set(phi, current);
        b.set(next, b.offset(at, 8 * i64::from(words)));
        b.end(End::Jump(done));
    }
    b.go_on_at(done);
    b.close(cycle, Hints::default());
    phis.iter()
        .for_each(|&phi| b.write(whole, layout.ends[&phi], c.pending(phi)));
}
