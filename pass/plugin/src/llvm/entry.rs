//! Where LLVM calls in.

use super::{Analyses, Module, ModuleAnalyses};
use llvm_sys::prelude::LLVMModuleRef;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// As in bridge/passes.inc.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "the bridge makes them")]
pub enum Job {
    /// The start of a pipeline.
    Begin,
    Transform,
    /// The compile step of a full LTO build.
    Defer,
    /// In place of `Transform` at `-O0`.
    Unoptimised,
    PrintFacts,
    PrintPlan,
}

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub threads: bool,
    pub verdicts: Option<&'a Path>,
}

#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    before_code_generation:
        unsafe extern "C" fn(LLVMModuleRef, *mut c_void, i32, *mut c_void) -> bool,
}

unsafe extern "C" {
    fn compass_register(builder: *mut c_void);
    fn compass_fuse_by_flags(machine: *mut c_void);
}

/// Returns whether it has written the output itself.
unsafe extern "C" fn before_code_generation(
    module: LLVMModuleRef,
    machine: *mut c_void,
    _file_type: i32,
    _output: *mut c_void,
) -> bool {
    if crate::evaluation::must_fuse_by_flags(Module(module)) {
        // SAFETY: LLVM passes its target machine.
        unsafe { compass_fuse_by_flags(machine) }
    }
    false
}

#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    PluginInfo {
        api_version: 2,
        name: c"compass".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: compass_register,
        before_code_generation,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn compass_run(
    module: LLVMModuleRef,
    analyses: *mut c_void,
    of_module: *mut c_void,
    job: Job,
    threads: bool,
    verdicts: *const c_char,
) {
    // SAFETY: the bridge passes its option's string.
    let verdicts = unsafe { CStr::from_ptr(verdicts) }.to_bytes();
    let verdicts = (!verdicts.is_empty()).then(|| Path::new(OsStr::from_bytes(verdicts)));
    crate::pass::run(
        Module(module),
        Analyses(analyses),
        ModuleAnalyses(of_module),
        job,
        Settings { threads, verdicts },
    );
}
