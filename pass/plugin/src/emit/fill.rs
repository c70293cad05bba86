//! Threads for the zeroing loops that LLVM made into `memset`, beside loops that have threads.

use crate::llvm::{Builder, Module, Val};
use compass_abi::LEAST_FILL_BYTES;
use compass_analysis::model::Ty;
use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode;

pub fn may_be_long_fill(inst: Val) -> bool {
    let is_long = |length: Val| {
        length
            .as_int()
            .is_none_or(|bytes| bytes as u64 >= LEAST_FILL_BYTES)
    };
    inst.callee()
        .is_some_and(|callee| callee.name() == "llvm.memset.p0.i64")
        && matches!(inst.operands()[..], [_, _, length, volatile, _] if is_long(length) && volatile.as_int() == Some(0))
}

/// Sends the fill to the runtime if it is long.
pub fn share_fill(module: Module, fill: Val) {
    let (b, operands, block) = (Builder::new(module), fill.operands(), fill.block());
    let (word, function) = (module.ty(Ty::WORD), block.function());
    let (long, short, rest) = (
        function.new_block("compass.fill"),
        function.new_block("compass.memset"),
        fill.cut_before(),
    );
    b.before(fill);
    b.at_end(block);
    b.branch(
        b.compare(
            IntPredicate::ULT,
            operands[2],
            module.int(64, LEAST_FILL_BYTES as i64),
        ),
        short,
        long,
    );
    b.at_end(short);
    b.copy(fill, &operands);
    b.jump(rest);
    b.at_end(long);
    let runtime = module.declare(
        "compass_fill",
        module.ty(Ty::Void),
        &[module.ty(Ty::Ptr), word, word],
    );
    runtime.add("nounwind", None);
    b.call(
        runtime,
        &[
            operands[0],
            b.cast(InstructionOpcode::ZExt, operands[1], word),
            operands[2],
        ],
    );
    b.jump(rest);
    fill.erase();
}
