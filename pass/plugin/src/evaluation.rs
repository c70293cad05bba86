//! Fixes one evaluation of float arithmetic that the user's flags leave open.
//!
//! LLVM could reorder or contract each copy of a loop in its own way, and the results would then
//! depend on which copy ran. So products that may be fused are fused here, once, and all licence
//! to change anything else is taken away, in the original loop too.

use crate::llvm::{Bb, Builder, Function, Module, Val};
use crate::pass::DONE;
use llvm_sys::LLVMFastMathAllowContract;
use llvm_sys::LLVMOpcode::*;

/// Attributes with which the code generator takes the same licence.
const LICENCES: [&str; 4] = [
    "no-nans-fp-math",
    "no-infs-fp-math",
    "no-signed-zeros-fp-math",
    "reciprocal-estimates",
];

pub fn is_open(blocks: &[Bb]) -> bool {
    blocks
        .iter()
        .flat_map(|block| block.insts())
        .any(|inst| inst.fast_math() != 0)
}

pub fn fix(module: Module, function: Function, blocks: &[Bb]) {
    let b = Builder::new(module);
    let insts: Vec<_> = blocks.iter().flat_map(|block| block.insts()).collect();
    let may_fuse = |inst: Val| inst.fast_math() & LLVMFastMathAllowContract != 0;
    for &sum in insts
        .iter()
        .filter(|&&inst| (inst.is(LLVMFAdd) || inst.is(LLVMFSub)) && may_fuse(inst))
    {
        let operands = sum.operands();
        // Each operand, if it is a product or the negation of one, and whether it is subtracted.
        let product = |at: usize| {
            let (negated, own) = (operands[at].is(LLVMFNeg), operands[at]);
            let own = if negated { own.operands()[0] } else { own };
            (own.is(LLVMFMul) && may_fuse(own)).then_some((
                at,
                own,
                negated != (at == 1 && sum.is(LLVMFSub)),
            ))
        };
        let Some((at, product, subtracted)) = product(0).or(product(1)) else {
            continue;
        };
        b.before(sum);
        let signed = |value: Val, negate: bool| if negate { b.negate(value) } else { value };
        let (factors, rest) = (
            product.operands(),
            signed(operands[1 - at], at == 0 && sum.is(LLVMFSub)),
        );
        sum.replace_with(b.call(
            module.intrinsic("llvm.fmuladd", &[sum.ty()]),
            &[signed(factors[0], subtracted), factors[1], rest],
        ));
    }
    for inst in insts.into_iter().rev() {
        let is_arithmetic = inst.is(LLVMFAdd) || inst.is(LLVMFSub) || inst.is(LLVMFMul);
        if is_arithmetic && inst.users().is_empty() {
            inst.erase()
        } else {
            inst.clear_fast_math()
        }
    }
    LICENCES
        .into_iter()
        .for_each(|licence| function.remove(licence));
}

/// With clang's `-ffp-contract=fast`, the code generator would fuse any product and sum that end up
/// side by side, whatever their flags. Which ones do differs between the copies of a loop.
pub fn must_fuse_by_flags(module: Module) -> bool {
    module.functions().into_iter().any(|own| own.has(DONE))
}
