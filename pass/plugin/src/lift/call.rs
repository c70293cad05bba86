//! The operation that a call stands for: an intrinsic, a promise, or a function of libm.

use super::Lifter;
use crate::llvm::{Effects, Val};
use crate::promises;
use compass_analysis::model::*;
use llvm_sys::LLVMTypeKind;

/// The compiler's own helpers for complex arithmetic, which touch no memory.
const COMPLEX_HELPERS: [&str; 4] = ["__mulsc3", "__muldc3", "__divsc3", "__divdc3"];
/// Intrinsics that only inform the optimiser.
const HINTS: [&str; 6] = [
    "assume",
    "experimental.noalias.scope.decl",
    "prefetch",
    "annotation",
    "pseudoprobe",
    "fake.use",
];
/// Intrinsics that end up as calls of libm.
const SLOW: [&str; 12] = [
    "exp", "log", "pow", "sin", "cos", "tan", "asin", "acos", "atan", "ldexp", "frexp", "modf",
];

impl Lifter {
    pub(super) fn call(&mut self, val: Val, inst: &mut Inst, effects: &Effects, sized: bool) -> Op {
        let Some(callee) = val.callee() else {
            return Op::Unknown(Opaque::Call);
        };
        let (name, operands) = (callee.name(), val.operands());
        if let Some(promise) = promises::lifted(&name, &operands) {
            inst.args.truncate(2);
            return promise;
        }
        let Some(intrinsic) = name.strip_prefix("llvm.") else {
            return match name.as_str() {
                "__errno_location" => Op::Errno,
                _ if is_math(val, &name, effects) && sized => Op::Math,
                _ => Op::Unknown(Opaque::Call),
            };
        };
        let is = |family: &str| {
            intrinsic
                .strip_prefix(family)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let (is_int, is_float) = (
            matches!(inst.ty, Ty::Int(_)),
            matches!(inst.ty, Ty::Float(_)),
        );
        let known = match intrinsic.split('.').next().unwrap_or_default() {
            _ if HINTS.into_iter().any(is) && val.users().is_empty() => Op::Hint,
            _ if !sized || effects.has_vector_form => return Op::Unknown(Opaque::Call),
            "lifetime" => Op::Lifetime,
            "memset" | "memcpy" | "memmove"
                if operands.len() == 5 && operands[3].as_int() == Some(0) =>
            {
                let plain = operands.iter().all(|operand| {
                    operand.ty().kind() != LLVMTypeKind::LLVMPointerTypeKind
                        || operand.ty().is_plain_pointer()
                });
                return match (plain && !intrinsic.contains("pattern"), is("memset")) {
                    (false, _) => Op::Unknown(Opaque::Other),
                    (true, true) => Op::Fill,
                    (true, false) => Op::Copy,
                };
            }
            "smin" if is_int => Op::Bin(Bin::SMin),
            "smax" if is_int => Op::Bin(Bin::SMax),
            "umin" if is_int => Op::Bin(Bin::UMin),
            "umax" if is_int => Op::Bin(Bin::UMax),
            "fmuladd" if is_float => Op::Float(Float::MulAdd),
            "fma" if is_float => Op::Float(Float::Fma),
            "sqrt" if is_float => Op::Float(Float::Sqrt),
            "fabs" if is_float => Op::Float(Float::Abs),
            "minnum" if is_float => Op::Float(Float::MinNum),
            "maxnum" if is_float => Op::Float(Float::MaxNum),
            "threadlocal" => {
                inst.args[0] = self.outside(operands[0], Op::Constant);
                inst.flags |= Flags::SAFE;
                return Op::Pure;
            }
            _ if effects.side_effects
                || effects.touches_memory
                || !effects.speculatable
                || operands.len() == 1 =>
            {
                return Op::Unknown(Opaque::Call);
            }
            _ if SLOW.iter().any(|slow| intrinsic.starts_with(slow)) => return Op::Math,
            _ => return Op::Pure,
        };
        inst.args.pop();
        known
    }
}

/// Whether a call is of a libm function that at most sets `errno`. One that the user's vector
/// library replaces is left to the vectoriser, whose results differ.
pub fn is_math(call: Val, name: &str, effects: &Effects) -> bool {
    let on_numbers = call
        .operands()
        .iter()
        .filter(|operand| operand.ty().is_plain_pointer())
        .count()
        == 1;
    effects.library && effects.only_errno && on_numbers && !effects.has_vector_form
        || COMPLEX_HELPERS.contains(&name)
}
