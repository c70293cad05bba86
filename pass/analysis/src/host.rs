//! What the analysis asks of the compiler that it runs in.

use crate::model::Handle;
use compass_verdict::Position;

/// The memory that an instruction touches: for a copy, its source or else its destination.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Touched {
    pub inst: Handle,
    pub source: bool,
}

/// Questions about the instructions behind a [`Graph`](crate::model::Graph).
pub trait Host {
    /// Whether any execution of `writer` may change memory that any execution of the memory
    /// instruction `access` touches, whatever its offset from its base pointer. Both
    /// run within one execution of the loop whose header ends in `within`, if it is given.
    fn may_write(&self, writer: Handle, access: Touched, within: Option<Handle>) -> bool;

    /// The same for two that `may_write` parts, if their types do not count. Types show that a load
    /// never sees an earlier store of another type, but a later store may give the memory a new
    /// one.
    fn may_retype(&self, writer: Handle, access: Touched, within: Option<Handle>) -> bool;

    /// If the value is the start of an allocation: its bytes, to be multiplied by these operands.
    fn allocation(&self, value: Handle) -> Option<(u64, Vec<usize>)>;

    /// Whether the value is the start of an allocation that comes filled with zeroes.
    fn is_zeroed(&self, value: Handle) -> bool;

    /// The name that the source gives a value, or the function that a call calls.
    fn name(&self, value: Handle) -> Option<String>;

    /// The field of a record that an address is that of.
    fn field(&self, address: Handle) -> Option<String>;

    /// Where an instruction stands in the source.
    fn position(&self, value: Handle) -> Option<Position>;
}
