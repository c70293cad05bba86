//! Drops the names of values that no remark and no profile will use.
//!
//! The drivers have clang keep names, which it would otherwise discard, and every pass that copies
//! or makes an instruction then spends time on its name.

use crate::llvm::Function;
use llvm_sys::LLVMOpcode::*;

/// Leaves the names of parameters, variables and fields.
pub fn keep_only_the_sources(function: Function) {
    for block in function.blocks() {
        block.clear_name();
        for inst in block.insts().filter(|inst| inst.has_name()) {
            let is_field = || inst.is(LLVMGetElementPtr) && inst.indexes_a_record();
            if !inst.is(LLVMAlloca) && !is_field() {
                inst.clear_name();
            }
        }
    }
}
