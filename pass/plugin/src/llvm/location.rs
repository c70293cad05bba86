//! Places in the source.

use super::received;
use compass_verdict::Position;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use std::ffi::c_void;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Location(pub(super) LLVMMetadataRef);

unsafe extern "C" {
    fn compass_place(at: LLVMMetadataRef, file: *mut c_void, function: *mut c_void);
}

// SAFETY, for this file: see the module's comment.
impl Location {
    pub(super) fn new(raw: LLVMMetadataRef) -> Option<Location> {
        (!raw.is_null()).then_some(Location(raw))
    }

    /// Its place in the source, and the function that it was written in.
    pub fn place(self) -> (Position, String) {
        let mut function = String::new();
        let file = received(|file| {
            function = received(|function| unsafe { compass_place(self.0, file, function) })
        });
        (
            unsafe {
                Position {
                    file,
                    line: LLVMDILocationGetLine(self.0),
                    column: LLVMDILocationGetColumn(self.0),
                }
            },
            function,
        )
    }
}
