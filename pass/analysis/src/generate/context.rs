//! What a program is given: its parameters, and through them values from the loop's function.

use super::builder::Builder;
use crate::code::*;
use crate::model::*;
use crate::plan::Slot;
use indexmap::{IndexMap, IndexSet};
use std::cell::RefCell;
use std::ops::Range;

/// The values that a loop's programs take from its function, and where the context holds each.
#[derive(Default)]
pub struct Context {
    slots: RefCell<IndexMap<Value, Range<Slot>>>,
    /// Those that programs have taken since [`Context::taken`] was last called.
    taken: RefCell<IndexSet<Value>>,
}

impl Context {
    pub fn slots(&self, g: &Graph, value: Value) -> Range<Slot> {
        let (next, mut slots) = (self.words(), self.slots.borrow_mut());
        slots
            .entry(value)
            .or_insert(next..next + g[value].ty.words())
            .clone()
    }

    pub fn take(&self, g: &Graph, value: Value) -> Slot {
        self.taken.borrow_mut().insert(value);
        self.slots(g, value).start
    }

    pub fn taken(&self) -> IndexSet<Value> {
        self.taken.take()
    }

    pub fn words(&self) -> Slot {
        self.slots.borrow().last().map_or(0, |(_, slots)| slots.end)
    }

    pub fn values(&self) -> Vec<(Value, Slot)> {
        let slots = self.slots.borrow();
        slots
            .iter()
            .map(|(&value, slots)| (value, slots.start))
            .collect()
    }
}

/// The parameters of a program.
#[derive(Clone, Copy)]
pub struct Params {
    pub context: Reg,
    pub lo: Reg,
    pub hi: Reg,
    pub record: Reg,
    pub whole: Reg,
    pub extra: Reg,
}

impl Params {
    pub fn new(b: &Builder) -> Params {
        let types = [Ty::Ptr, Ty::WORD, Ty::WORD, Ty::Ptr, Ty::Ptr, Ty::Ptr];
        let [context, lo, hi, record, whole, extra] = b.on_entry(|| {
            std::array::from_fn(|at| b.emit(Action::Param(at as u32), types[at], &[]))
        });
        Params {
            context,
            lo,
            hi,
            record,
            whole,
            extra,
        }
    }
}
