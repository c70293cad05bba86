//! The library that programs built with compass link.
//!
//! It is a guest in someone else's process; `docs/runtime.md` says how it behaves there.

pub mod process;
pub mod profile;
pub mod settings;
pub mod sys;
pub mod team;
