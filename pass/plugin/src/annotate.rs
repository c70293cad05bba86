//! Loop metadata.

use crate::llvm::{Bb, Module, Val};
use compass_analysis::code::Hints;

/// Marks a loop whose unrolling and vectorisation wait for the link step.
pub const DEFERRED: &str = "compass.deferred";
const NO_TRANSFORMS: &str = "llvm.loop.disable_nonforced";

/// Attaches hints to the loop that `latch` repeats, whose blocks are given.
pub fn hint(module: Module, latch: Val, blocks: impl Iterator<Item = Bb>, hints: Hints) {
    let mut properties = Vec::new();
    if hints.parallel {
        let group = module.access_group();
        blocks
            .flat_map(Bb::insts)
            .for_each(|inst| inst.join_access_group(group));
        properties.push(module.property("llvm.loop.parallel_accesses", &[], &[group]));
    }
    if hints.scalar {
        let one = [module.int(32, 1)];
        properties.extend(
            ["llvm.loop.vectorize.width", "llvm.loop.interleave.count"]
                .map(|name| module.property(name, &one, &[])),
        );
    }
    if hints.rolled {
        properties.push(module.property("llvm.loop.unroll.disable", &[], &[]));
    }
    if !properties.is_empty() {
        latch.change_loop(&properties, "");
    }
}

pub fn defer(module: Module, latch: Val) {
    latch.change_loop(
        &[DEFERRED, NO_TRANSFORMS].map(|name| module.property(name, &[], &[])),
        "",
    );
}

pub fn resume(latch: Val) {
    latch.change_loop(&[], &format!("{DEFERRED} {NO_TRANSFORMS}"));
}
