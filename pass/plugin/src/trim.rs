//! Drops the names and source positions that no remark and no profile will use.
//!
//! The drivers have the compiler keep both, which it otherwise would not, and every pass that
//! copies or makes an instruction then spends time and memory on them.

use crate::llvm::{Analyses, Function, Val};
use crate::promises;
use llvm_sys::LLVMOpcode::*;

/// Leaves the names of parameters, variables and fields.
pub fn names(function: Function) {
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

/// Leaves what a profile can point to: loops, accesses and promises. Code from a function with no
/// loop and no promise takes the position of the call that it is inlined at.
pub fn positions(analyses: Analyses, function: Function) {
    // A function that calls itself may yet become a loop.
    let is_landmark = |inst: Val| inst.callee() == Some(function) || promises::is_annotation(inst);
    if analyses.structure(function).loops.is_empty() && !function.insts().any(is_landmark) {
        return function.drop_locations();
    }
    for block in function.blocks() {
        let end = block.terminator();
        for inst in block.insts().filter(|&inst| inst != end) {
            if !matches!(inst.opcode(), Some(LLVMLoad | LLVMStore | LLVMCall)) {
                inst.clear_location();
            }
        }
    }
}
