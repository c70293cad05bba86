//! Basic blocks.

use super::{Function, Val};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::iter::successors;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bb(pub(super) LLVMBasicBlockRef);

unsafe extern "C" {
    fn compass_split_edge(from: Bb, to: Bb) -> Bb;
}

// SAFETY, for this file: see the module's comment.
impl Bb {
    pub(super) fn new(raw: LLVMBasicBlockRef) -> Option<Bb> {
        (!raw.is_null()).then_some(Bb(raw))
    }

    pub fn clear_name(self) {
        Val(unsafe { LLVMBasicBlockAsValue(self.0) }).clear_name()
    }

    pub fn insts(self) -> impl Iterator<Item = Val> {
        successors(
            Val::new(unsafe { LLVMGetFirstInstruction(self.0) }),
            |inst| Val::new(unsafe { LLVMGetNextInstruction(inst.0) }),
        )
    }

    pub fn terminator(self) -> Val {
        Val::new(unsafe { LLVMGetBasicBlockTerminator(self.0) }).expect("a finished block")
    }

    pub fn successors(self) -> Vec<Bb> {
        let end = self.terminator().0;
        unsafe {
            (0..LLVMGetNumSuccessors(end))
                .map(|at| Bb(LLVMGetSuccessor(end, at)))
                .collect()
        }
    }

    /// The block that all ways to it come from.
    pub fn only_predecessor(self) -> Option<Bb> {
        match Val(unsafe { LLVMBasicBlockAsValue(self.0) }).users()[..] {
            [end] if end.is_inst() => Some(end.block()),
            _ => None,
        }
    }

    pub fn function(self) -> Function {
        Function(Val(unsafe { LLVMGetBasicBlockParent(self.0) }))
    }

    /// A new block on the edge to a successor.
    pub fn split_edge(self, to: Bb) -> Bb {
        assert!(self.successors().contains(&to));
        unsafe { compass_split_edge(self, to) }
    }
}
