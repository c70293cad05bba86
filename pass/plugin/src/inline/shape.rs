//! A quick look at a function's loops, to see whether inlining could help to plan them.

use crate::llvm::{Bb, BlockFacts, Structure, Val};
use llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;

/// Whether a value is computed, within a few steps, from an integer that the loop loads.
fn is_from_index(value: Val, inside: &FxHashSet<Bb>, steps: usize) -> bool {
    let is_index = || {
        value.is(LLVMLoad) && value.ty().int_bits().is_some_and(|bits| bits >= 16) && {
            let address = value.operands()[0];
            address.is_inst()
                && inside.contains(&address.block())
                && (address.is(LLVMPHI)
                    || address.operands()[1..]
                        .iter()
                        .any(|index| !index.is_constant()))
        }
    };
    let follows =
        value.is_inst() && inside.contains(&value.block()) && steps > 0 && !value.is_call();
    follows
        && (is_index()
            || !value.is(LLVMLoad)
                && value
                    .operands()
                    .into_iter()
                    .any(|operand| is_from_index(operand, inside, steps - 1)))
}

/// The headers of the loops that look counted: the latch compares something that a phi steps.
pub fn counted(structure: &Structure) -> FxHashSet<Bb> {
    let is_counted = |facts: &&BlockFacts| {
        let is_phi = |value: Val| value.is(LLVMPHI) && Some(value.block()) == facts.header;
        let steps = |value: Val| {
            (value.is(LLVMAdd) || value.is(LLVMSub) || value.is(LLVMGetElementPtr))
                && value.operands().into_iter().any(is_phi)
        };
        let walks = |value: Val| {
            steps(value)
                || (is_phi(value) || value.is(LLVMTrunc) || value.is(LLVMZExt))
                    && value.operands().into_iter().any(steps)
        };
        let (test, is_latch) = (
            facts.block.terminator().operands(),
            facts
                .header
                .is_some_and(|header| facts.block.successors().contains(&header)),
        );
        is_latch
            && test
                .first()
                .is_some_and(|test| test.is(LLVMICmp) && test.operands().into_iter().any(walks))
    };
    structure
        .blocks
        .iter()
        .filter(is_counted)
        .filter_map(|facts| facts.header)
        .collect()
}

/// Whether the function's counted loops store numbers in arrays, and whether they are also
/// indirect.
pub fn shape(structure: &Structure) -> (bool, bool) {
    let counted = counted(structure);
    let inside: FxHashSet<_> = structure
        .blocks
        .iter()
        .filter(|facts| facts.header.is_some_and(|header| counted.contains(&header)))
        .map(|facts| facts.block)
        .collect();
    let insts = || inside.iter().flat_map(|block| block.insts());
    let is_number = |value: Val| {
        !value.ty().is_plain_pointer() && value.ty().int_bits().is_none_or(|bits| bits >= 32)
    };
    let is_element = |address: Val| {
        address.is_inst() && inside.contains(&address.block()) && !address.is(LLVMLoad)
    };
    let stores = insts().any(|inst| {
        inst.is(LLVMStore) && is_number(inst.operands()[0]) && is_element(inst.operands()[1])
    });
    (
        stores,
        stores
            && insts().any(|inst| {
                inst.is(LLVMGetElementPtr)
                    && inst.operands()[1..]
                        .iter()
                        .any(|&index| is_from_index(index, &inside, 4))
            }),
    )
}
