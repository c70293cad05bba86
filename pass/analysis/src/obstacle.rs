//! Why a loop stays serial.

use crate::model::{Opaque, Value};

/// The most instructions in a nest that is analysed.
pub const MAX_INSTS: usize = 12_000;
/// The most distinct memory accesses in a nest that is analysed.
pub const MAX_ACCESSES: usize = 2000;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("the source opts this loop out")]
    OptedOut,
    #[error("the nest has more than {MAX_INSTS} instructions or {MAX_ACCESSES} memory accesses")]
    TooLarge,
    #[error("{}", match .1 {
        Opaque::Call => "a call may have effects that must stay in order",
        Opaque::Volatile => "a volatile access must stay in order",
        Opaque::Atomic => "an atomic access must stay in order",
        Opaque::Reordered => "a pragma lets the vectoriser reorder a floating-point sum",
        Opaque::Other => "an instruction cannot be moved to another thread",
    })]
    Opaque(Value, Opaque),
    #[error("the loop reads or writes errno")]
    Errno(Value),
    #[error("a variable declared in the loop is too large to copy, or its address escapes")]
    Local(Value),
    #[error("the number of iterations is not known when the loop starts")]
    Uncounted,
    #[error("an inner loop may never end")]
    Endless,
    #[error("the loop changes nothing in memory and computes nothing")]
    Idle,
    #[error("each iteration needs a value from the one before it")]
    Recurrence(Value),
    #[error("a floating-point sum must keep its order, and little work feeds it")]
    OrderedSum(Value),
    #[error("which zero fmin or fmax returns depends on how a loop is unrolled")]
    Zeros(Value),
    #[error("every iteration writes the same memory")]
    SamePlace(Value, Value),
    #[error("each iteration touches memory that a nearby iteration writes")]
    Chain(Value, Value),
    #[error("two iterations may touch the same memory")]
    Dependence(Value, Value),
    #[error("the loop writes memory that its own addresses or exits depend on")]
    SelfSteering(Value),
}
