//! `libcompass.so`: lifts functions from LLVM, and emits what the analysis plans for their loops.
//!
//! It does not know why a loop is parallel. All `unsafe` is in [`llvm`].
#![deny(unsafe_code)]

mod annotate;
mod emit;
mod evaluation;
mod folding;
mod host;
mod inline;
mod lift;
#[allow(unsafe_code)]
mod llvm;
mod pass;
mod promises;
mod remarks;
mod trim;
