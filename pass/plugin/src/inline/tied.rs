//! Instructions whose result could change if they were inlined.

use crate::llvm::{Function, Val};
use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMTypeKind;

/// Functions of floats whose result does not depend on who works it out.
const EXACT: [&str; 14] = [
    "fmuladd", "fma", "fabs", "sqrt", "sqrtf", "minnum", "maxnum", "copysign", "floor", "ceil",
    "trunc", "round", "rint", "ldexp",
];

/// Whether inlining would change what an instruction gives. With a constant exponent, LLVM turns
/// `pow` into other arithmetic.
pub fn is_tied_to_its_function(inst: Val) -> bool {
    let name = inst.callee().map(Function::name).unwrap_or_default();
    let name = name.strip_prefix("llvm.").unwrap_or(&name);
    let is_power = ["pow", "powf", "powl"].contains(&name.split('.').next().unwrap_or_default());
    // It folds a function of a constant in double precision, whatever the function's own.
    let is_double = inst.ty().kind() == LLVMTypeKind::LLVMDoubleTypeKind;
    let is_library = !name.is_empty()
        && inst.fast_math_applies()
        && !EXACT.contains(&name.split('.').next().unwrap_or_default())
        && inst.callee().is_some_and(|callee| !callee.has_body());
    is_power && !inst.operands()[1].is_constant()
        || is_library
            && !is_double
            && !inst
                .operands()
                .into_iter()
                .any(|operand| is_from_array(operand, 6))
        || ["returnaddress", "frameaddress", "addressofreturnaddress"]
            .iter()
            .any(|tied| name.starts_with(tied))
}

/// Whether a value is computed from an element at a subscript that is not a constant.
fn is_from_array(value: Val, steps: usize) -> bool {
    let is_element = || {
        value.is(LLVMLoad)
            && value.operands()[0]
                .operands()
                .iter()
                .skip(1)
                .any(|index| !index.is_constant())
    };
    steps > 0
        && value.is_inst()
        && !value.is(LLVMPHI)
        && !value.is(LLVMSelect)
        && (is_element()
            || value
                .operands()
                .into_iter()
                .any(|operand| is_from_array(operand, steps - 1)))
}
