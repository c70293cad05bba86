//! Running `fmin` and `fmax` whose sign of zero is an accident of unrolling.
//!
//! Of two zeros, x86 returns the other one where an operand is known not to be a NaN. A first step
//! that LLVM peels off knows that of a constant or a converted integer, and later steps do not. No
//! body can tell what the plain build does.

use crate::model::*;
use rustc_hash::FxHashSet;

/// Whether the instruction is a step of a loop that may meet such a tie.
pub fn is_fickle(g: &Graph, top: Loop, inst: Value) -> bool {
    let Inst {
        op, args, flags, ..
    } = &g[inst];
    if !matches!(op, Op::Float(Float::MinNum | Float::MaxNum)) || flags.contains(Flags::LOOSE) {
        return false;
    }
    let may_tie = |start: Value, other: Value| {
        let is_positive =
            g[start].flags.contains(Flags::NNEG) && g[other].op == Op::Float(Float::Abs);
        (g[start].flags.contains(Flags::ZERO) || g[start].op == Op::Pure) && !is_positive
    };
    [[args[0], args[1]], [args[1], args[0]]]
        .into_iter()
        .any(|[own, other]| {
            let (mut seen, mut work) = (FxHashSet::default(), vec![own]);
            while let Some(value) = work.pop() {
                if seen.insert(value) && g[value].op == Op::Phi && g.defines(top, value) {
                    work.extend(&g[value].args);
                }
            }
            seen.iter()
                .any(|&value| g.carrier(value).is_some() && g.defines(top, value))
                && seen.iter().any(|&start| may_tie(start, other))
        })
}
