//! Running machine code in this process. It loads the very object that would be written to a file,
//! so what the tuner times is what it emits.

use std::{
    ffi::{CString, c_void},
    ptr::null_mut,
};

use anyhow::{Result, anyhow, bail};
use llvm_sys::{
    core::LLVMCreateMemoryBufferWithMemoryRangeCopy, orc2::lljit::*,
    support::LLVMLoadLibraryPermanently,
};
use melior::ir::{Module, operation::OperationLike};

use crate::{
    ir,
    native::{HOST, Object, check, compile, initialise},
    session::Session,
};

/// Lets loaded objects call into a shared library.
fn load_library(path: &str) -> Result<()> {
    let name = CString::new(path)?;
    // SAFETY: the name is a C string.
    match unsafe { LLVMLoadLibraryPermanently(name.as_ptr()) } {
        0 => Ok(()),
        _ => Err(anyhow!("cannot load the library {path}")),
    }
}

/// An object, loaded into this process.
pub struct Loaded(LLVMOrcLLJITRef);

impl Loaded {
    pub fn new(object: &Object) -> Result<Self> {
        initialise();
        // SAFETY: the JIT takes over the builder and the copy of the bytes.
        unsafe {
            let mut jit = null_mut();
            check(LLVMOrcCreateLLJIT(&mut jit, LLVMOrcCreateLLJITBuilder()))?;
            let loaded = Self(jit);
            let (start, size) = (object.bytes.as_ptr().cast(), object.bytes.len());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, size, c"kernel".as_ptr());
            check(LLVMOrcLLJITAddObjectFile(
                jit,
                LLVMOrcLLJITGetMainJITDylib(jit),
                buffer,
            ))?;
            Ok(loaded)
        }
    }

    /// The function called `name`.
    ///
    /// # Safety
    /// `F` is its `extern "C" fn` type, and it is not called once `self` is gone.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        const { assert!(size_of::<F>() == size_of::<*const c_void>()) };
        let (name, mut address) = (CString::new(name)?, 0);
        // SAFETY: the JIT is live, and the caller vouches for the type.
        unsafe {
            check(LLVMOrcLLJITLookup(self.0, &mut address, name.as_ptr()))?;
            Ok(std::mem::transmute_copy(&address))
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the JIT is ours. A failure to unmap its code leaves nothing to do.
        let _ = unsafe { check(LLVMOrcDisposeLLJIT(self.0)) };
    }
}

/// Runs the `main` of a module in LLVM's dialect, which takes and returns nothing.
pub fn run_main(session: &Session, module: &Module) -> Result<()> {
    let is_main = |&op: &ir::Op| {
        let takes_nothing = op
            .attribute("function_type")
            .is_ok_and(|ty| ty.to_string() == "!llvm.func<void ()>");
        takes_nothing && ir::symbol(op).as_deref() == Some("main")
    };
    if !ir::find(module.as_operation(), "llvm.func")
        .iter()
        .any(is_main)
    {
        bail!("--run needs a function @main that takes and returns nothing");
    }
    load_library(concat!(
        env!("COMPASS_LLVM_LIB"),
        "/libmlir_c_runner_utils.so"
    ))?;
    let loaded = Loaded::new(&compile(session, module, HOST)?)?;
    // SAFETY: the type was checked. What the program does is its author's affair.
    unsafe { loaded.function::<extern "C" fn()>("main")?() };
    Ok(())
}

/// The threads that kernels run on.
pub fn threads() -> usize {
    unsafe extern "C" {
        safe fn omp_get_max_threads() -> i32;
    }
    omp_get_max_threads() as usize
}
