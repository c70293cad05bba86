//! The compass dialect's syntax and verifiers, generated from `Compass.td`.
//!
//! As a shared library, this is a plugin for `mlir-opt --load-dialect-plugin`.

use std::ffi::{c_char, c_void};

/// How many words [`compassMatrixParameters`] writes.
pub const MATRIX_PARAMETERS: usize = 15;

unsafe extern "C" {
    /// Adds the dialect to an `mlir::DialectRegistry`.
    pub fn compassRegisterDialect(registry: *mut c_void);
    /// Writes the parameters of an `MlirType`, if it is a matrix.
    pub fn compassMatrixParameters(ty: *const c_void, out: &mut [u32; MATRIX_PARAMETERS]) -> bool;
}

/// `mlir::DialectPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
}

/// The entry point that `mlir-opt` looks for.
#[unsafe(no_mangle)]
pub extern "C" fn mlirGetDialectPluginInfo() -> PluginInfo {
    PluginInfo {
        api_version: 1,
        name: c"compass".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: compassRegisterDialect,
    }
}
