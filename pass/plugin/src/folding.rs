//! Keeps the result of a float operation the same if its operands turn out to be constant.
//!
//! Inlining, and the no-alias scopes of a body, show LLVM constants that the plain build never
//! sees. It folds some operations in another way than the machine runs them: a multiply-add fused
//! or not whatever the target does, and libm's functions in double precision or by way of others.
//! So those are *pinned* first, to what they would do at run time.

use crate::llvm::{Analyses, Builder, Function, Module, Val};
use inkwell::values::InstructionOpcode as Opcode;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::{LLVMFastMathAllowReassoc, LLVMTypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

/// How the names of the functions start whose results are not rounded exactly.
const INEXACT: [&str; 11] = [
    "exp", "log", "pow", "sin", "cos", "tan", "asin", "acos", "atan", "erf", "cbrt",
];
/// The most values that are searched for one that inlining could change.
const MAX_SOURCES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Fragile {
    MulAdd,
    /// The intrinsic, which the vectoriser makes anew without its attributes.
    Power,
    Library,
}

fn fragile(inst: Val) -> Option<Fragile> {
    let callee = inst.callee().filter(|callee| !callee.has_body())?;
    if inst.fast_math() & LLVMFastMathAllowReassoc != 0 {
        return None;
    }
    let name = callee.name();
    let intrinsic = name.strip_prefix("llvm.");
    match intrinsic.map_or(name.as_str(), |rest| rest.split('.').next().unwrap_or(rest)) {
        "fmuladd" if callee.is_intrinsic() => Some(Fragile::MulAdd),
        "pow" if callee.is_intrinsic() => Some(Fragile::Power),
        "expect" | "experimental" => None,
        stem => INEXACT
            .iter()
            .any(|start| stem.starts_with(start))
            .then_some(Fragile::Library),
    }
}

/// Pins those of a function's instructions that need it. Multiply-adds are replaced.
pub fn pin(module: Module, function: Function, insts: impl Iterator<Item = Val>) {
    let b = Builder::new(module);
    let mut features = FxHashMap::default();
    let mut has = |feature| {
        *features
            .entry(feature)
            .or_insert_with(|| function.has_feature(feature))
    };
    let calls: Vec<_> = insts
        .filter_map(|inst| Some((inst, fragile(inst)?)))
        .collect();
    for (call, kind) in calls {
        let (operands, ty) = (call.operands(), call.ty());
        b.before(call);
        if kind == Fragile::MulAdd {
            let fuses = match ty.scalar().kind() {
                LLVMTypeKind::LLVMFloatTypeKind | LLVMTypeKind::LLVMDoubleTypeKind => {
                    has("+fma") || has("+fma4")
                }
                LLVMTypeKind::LLVMHalfTypeKind => has("+avx512fp16"),
                _ => false,
            };
            call.replace_with(if fuses {
                b.call(module.intrinsic("llvm.fma", &[ty]), &operands[..3])
            } else {
                let product = b.binary(Opcode::FMul, operands[0], operands[1]);
                b.binary(Opcode::FAdd, product, operands[2])
            });
            call.erase();
        } else if call.pin() && kind == Fragile::Power && !operands[1].is_constant() {
            // One constant operand is enough for LLVM to rewrite it. A fence on a value that varies
            // keeps a loop from being vectorised, so nothing else gets one.
            let fence = module.intrinsic("llvm.arithmetic.fence", &[ty]);
            for at in (0..2).filter(|&at| !operands[at].is_constant()) {
                call.set_operand(at, b.call(fence, &[operands[at]]));
            }
        }
    }
}

/// Pins a function that is about to be inlined, or to have a call inlined into it. A call that the
/// user's vector library replaces must stay as it is.
pub fn pin_for_inlining(module: Module, analyses: Analyses, function: Function) {
    let is_exposed = |&inst: &Val| {
        fragile(inst).is_some()
            && !analyses.effects(inst).has_vector_form
            && !is_self_contained(inst)
    };
    pin(module, function, function.insts().filter(is_exposed));
    analyses.changed(function);
}

/// Whether a value comes from constants alone, as in a loop of a fixed length that fills a table.
/// Inlining tells LLVM nothing new of it, and the plain build may yet unroll and fold it.
fn is_self_contained(value: Val) -> bool {
    let (mut seen, mut work) = (FxHashSet::default(), vec![value]);
    while let Some(value) = work.pop() {
        if !seen.insert(value) {
            continue;
        }
        let is_fixed = match value.as_function() {
            Some(function) => !function.has_body(),
            None if value.is_global() => value.is_constant_variable(),
            None if value.is(LLVMPHI) => {
                // An induction variable also depends on its loop's test.
                let steps = value.incoming().into_iter();
                let steps = steps.filter(|(_, step)| !step.is_constant());
                let tests: Vec<_> = steps
                    .filter_map(|(from, _)| from.terminator().operands().first().copied())
                    .collect();
                work.extend(&tests);
                !tests.is_empty()
            }
            None => value.is_constant() || value.is_inst() && !value.is(LLVMAlloca),
        };
        if !is_fixed || seen.len() > MAX_SOURCES {
            return false;
        }
        if !value.is_global() {
            work.extend(value.operands());
        }
    }
    true
}
