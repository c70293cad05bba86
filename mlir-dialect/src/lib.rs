//! The compass sparse dialect: its transforms, its lowering, and the format tuner.
//!
//! A [`transform`] changes only a matrix's type. Lowering reads the resulting [`layout`] twice: the
//! `inspector` packs a matrix into it, and the `executor` walks it around the user's loop body.

mod body;
pub mod cli;
mod convert;
mod executor;
pub mod export;
pub mod header;
mod inspector;
mod ir;
pub mod jit;
pub mod kernel;
pub mod layout;
mod lower;
pub mod native;
mod plan;
pub mod session;
pub mod signature;
pub mod transform;
pub mod tune;
