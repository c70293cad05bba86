//! Limits the stack that inlining adds to a function.
//!
//! A callee's work arrays are on the stack only while it runs. Inlined, they are there during all
//! the caller's other calls too, and so in every frame of a recursion.

use crate::llvm::{Analyses, Function, Val};
use llvm_sys::LLVMOpcode::LLVMAlloca;
use rustc_hash::FxHashSet;

/// The most stack that one inlined function may bring along.
const MAX_CALLEE_BYTES: u64 = 8 << 10;
/// The most that all of them may add to a function.
const MAX_BYTES: u64 = 32 << 10;
/// The same, if that function may be recursive.
const MAX_RECURSIVE_BYTES: u64 = 256;

/// The bytes of a function's stack slots, if they are few enough to inline.
pub fn bytes(function: Function) -> Option<u64> {
    let mut slots = function.insts().filter(|inst| inst.is(LLVMAlloca));
    let total = slots.try_fold(0u64, |total, slot| total.checked_add(slot.slot()?.0))?;
    (total <= MAX_CALLEE_BYTES).then_some(total)
}

pub struct Frames {
    analyses: Analyses,
    caller: Function,
    added: u64,
    may_recurse: Option<bool>,
}

impl Frames {
    pub fn new(analyses: Analyses, caller: Function) -> Self {
        Frames {
            analyses,
            caller,
            added: 0,
            may_recurse: None,
        }
    }

    /// Counts the callee's stack in, if there is room for it.
    pub fn admit(&mut self, callee: Function) -> bool {
        let Some(total) = bytes(callee).map(|bytes| self.added + bytes) else {
            return false;
        };
        let find = || may_recurse(self.analyses, self.caller);
        let fits = total <= MAX_RECURSIVE_BYTES
            || total <= MAX_BYTES && !*self.may_recurse.get_or_insert_with(find);
        if fits {
            self.added = total;
        }
        fits
    }
}

/// Whether a function's calls lead back to it, or to code that is neither here nor a library's.
fn may_recurse(analyses: Analyses, function: Function) -> bool {
    if function.has("norecurse") || function.name() == "main" {
        return false;
    }
    let never_calls_back = |call: Val, callee: Function| {
        callee.is_intrinsic()
            || callee.has("nocallback")
            || callee.has("noreturn")
            || callee.name().starts_with("_Fortran")
            || analyses.effects(call).library
    };
    let (mut seen, mut work) = (FxHashSet::default(), vec![function]);
    while let Some(caller) = work.pop() {
        for call in caller.insts().filter(|inst| inst.is_call()) {
            match call.callee().filter(|&callee| callee != function) {
                Some(callee) if callee.has_body() => {
                    work.extend(seen.insert(callee).then_some(callee))
                }
                Some(callee) if never_calls_back(call, callee) => {}
                _ => return true,
            }
        }
    }
    false
}
