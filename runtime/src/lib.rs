//! The library that programs built with compass link.
//!
//! It is a guest in someone else's process; `docs/runtime.md` says how it behaves there.

pub mod dispatch;
mod distinct;
mod execute;
pub mod generated;
pub mod process;
pub mod profile;
mod promise;
mod sandbox;
mod schedule;
pub mod settings;
pub mod sys;
pub mod team;
mod verify;
