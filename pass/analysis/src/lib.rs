//! Everything that compass knows about loops, with no knowledge of LLVM.
//!
//! A function arrives as a [`model::Graph`]. For each of its loops, [`nest`] makes a normal copy,
//! [`facts`] and [`prove`] find the dependences that remain, [`plan`] decides what to check and how
//! to run it, and [`generate`] writes the guards and bodies as [`code::Code`].
#![forbid(unsafe_code)]

mod carried;
pub mod code;
mod facts;
pub mod generate;
pub mod host;
mod induction;
mod memory;
pub mod model;
mod nest;
mod obstacle;
pub mod plan;
mod poly;
pub mod prove;
mod slice;
mod span;
