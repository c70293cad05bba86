//! A safe face on LLVM's C API and on the bridge.
//!
//! Handles are plain pointers into the module that the pass was given, and are used only while
//! the pass runs, on its thread. Each method checks the kind of value that the C API assumes. The
//! one duty left to callers is not to use a handle after erasing what it names.

mod analyses;
mod block;
mod build;
mod entry;
mod function;
mod location;
mod module;
mod types;
mod value;

pub use analyses::{Analyses, BlockFacts, Effects, LoopFacts, ModuleAnalyses, Structure};
pub use block::Bb;
pub use build::Builder;
pub use entry::{Job, Settings};
pub use function::Function;
pub use location::Location;
pub use module::{Module, Node};
pub use types::Type;
pub use value::Val;

use std::ffi::{CString, c_char, c_void};

/// Gathers the text that the bridge sends to the sink it is given.
fn received(send: impl FnOnce(*mut c_void)) -> String {
    let mut text = String::new();
    send((&raw mut text).cast());
    text
}

#[unsafe(no_mangle)]
unsafe extern "C" fn compass_receive(sink: *mut c_void, text: *const c_char, length: usize) {
    // SAFETY: the sink is one that `received` made, and the bridge sends a valid string.
    unsafe { (*sink.cast::<String>()).push_str(&string(text, length)) }
}

/// # Safety
/// `text` must have `length` bytes, unless there are none.
unsafe fn string(text: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(text.cast(), length) }).into_owned()
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("no NUL is left")
}
