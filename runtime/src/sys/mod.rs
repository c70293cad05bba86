//! Safe wrappers of the processor, the C library, the dynamic loader and the OpenMP runtimes.

pub mod float;
pub mod loader;
pub mod openmp;
pub mod os;
