//! Machine code, through LLVM's C API.

use std::{
    ffi::{CStr, CString, c_char},
    ptr::null_mut,
    sync::Once,
};

use anyhow::{Result, bail};
use llvm_sys::{
    LLVMLinkage, core::*, error::*, ir_reader::LLVMParseIRInContext2, linker::LLVMLinkModules2,
    prelude::*, target::*, target_machine::*, transforms::pass_builder::*,
};
use melior::ir::Module;

use crate::session::Session;

/// The CPU name that stands for this machine's.
pub const HOST: &str = "native";
/// The other CPUs that code can be made for.
pub const LEVELS: [&str; 4] = ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"];

/// A position-independent object file.
pub struct Object {
    pub bytes: Vec<u8>,
    pub cpu: String,
}

/// Runs a destructor at the end of a scope.
struct Owned<T: Copy>(T, unsafe extern "C" fn(T));

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: each is made with a fresh handle and that handle's destructor.
        unsafe { self.1(self.0) }
    }
}

/// Takes over a string that LLVM allocated.
unsafe fn message(text: *mut c_char) -> CString {
    let text = Owned(text, LLVMDisposeMessage);
    // SAFETY: the caller passes a C string.
    unsafe { CStr::from_ptr(text.0) }.into()
}

/// Takes over an LLVM error, which is null for success.
pub(crate) unsafe fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is live, and its message is a C string.
    unsafe {
        let text = Owned(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
        bail!("{}", CStr::from_ptr(text.0).to_string_lossy())
    }
}

pub(crate) fn initialise() {
    static ONCE: Once = Once::new();
    // SAFETY: these only register the target, once.
    ONCE.call_once(|| unsafe {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
    });
}

/// Gives `module` its own, hidden copy of the functions in `libomp.ll`.
unsafe fn link_libomp_loader(module: LLVMModuleRef) -> Result<()> {
    const TEXT: &str = include_str!("libomp.ll");
    let defined = TEXT
        .lines()
        .filter(|line| line.starts_with("define") && !line.contains("private"));
    // SAFETY: the module is live. Linking takes over the loader, and parsing borrows the buffer.
    unsafe {
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
            TEXT.as_ptr().cast(),
            TEXT.len(),
            c"libomp.ll".as_ptr(),
        );
        let buffer = Owned(buffer, LLVMDisposeMemoryBuffer);
        let (mut loader, mut error) = (null_mut(), null_mut());
        if LLVMParseIRInContext2(
            LLVMGetModuleContext(module),
            buffer.0,
            &mut loader,
            &mut error,
        ) != 0
        {
            bail!("{}", message(error).to_string_lossy());
        }
        if LLVMLinkModules2(module, loader) != 0 {
            bail!("the module defines a function of libomp");
        }
        for name in defined.filter_map(|line| line.split(['@', '(']).nth(1)) {
            LLVMSetLinkage(
                LLVMGetNamedFunction(module, CString::new(name)?.as_ptr()),
                LLVMLinkage::LLVMInternalLinkage,
            );
        }
    }
    Ok(())
}

/// Optimises and compiles a module in LLVM's dialect for `cpu`: [`HOST`] or one of [`LEVELS`].
pub fn compile(session: &Session, module: &Module, cpu: &str) -> Result<Object> {
    const TRIPLE: &CStr = c"x86_64-pc-linux-gnu";
    initialise();
    // SAFETY: every handle is used only while its `Owned` lives, and those drop in reverse order.
    unsafe {
        let context = Owned(LLVMContextCreate(), LLVMContextDispose);
        let raw =
            mlir_sys::mlirTranslateModuleToLLVMIR(module.as_operation().to_raw(), context.0.cast());
        if raw.is_null() {
            return Err(session.failure());
        }
        let module: Owned<LLVMModuleRef> = Owned(raw.cast(), LLVMDisposeModule);
        let (cpu, features) = match cpu {
            HOST => (
                message(LLVMGetHostCPUName()),
                message(LLVMGetHostCPUFeatures()),
            ),
            _ => (CString::new(cpu)?, CString::default()),
        };
        let (mut target, mut error, mut buffer) = (null_mut(), null_mut(), null_mut());
        if LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &mut target, &mut error) != 0 {
            bail!("{}", message(error).to_string_lossy());
        }
        let machine = LLVMCreateTargetMachine(
            target,
            TRIPLE.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelSmall,
        );
        let machine = Owned(machine, LLVMDisposeTargetMachine);
        link_libomp_loader(module.0)?;
        LLVMSetTarget(module.0, TRIPLE.as_ptr());
        LLVMSetModuleDataLayout(
            module.0,
            Owned(LLVMCreateTargetDataLayout(machine.0), LLVMDisposeTargetData).0,
        );

        // The loops are shaped already, and most are too short to gain from unrolling.
        let options = Owned(
            LLVMCreatePassBuilderOptions(),
            LLVMDisposePassBuilderOptions,
        );
        LLVMPassBuilderOptionsSetLoopUnrolling(options.0, 0);
        LLVMPassBuilderOptionsSetLoopInterleaving(options.0, 0);
        check(LLVMRunPasses(
            module.0,
            c"default<O2>".as_ptr(),
            machine.0,
            options.0,
        ))?;

        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        if LLVMTargetMachineEmitToMemoryBuffer(machine.0, module.0, kind, &mut error, &mut buffer)
            != 0
        {
            bail!("{}", message(error).to_string_lossy());
        }
        let buffer = Owned(buffer, LLVMDisposeMemoryBuffer);
        let bytes = std::slice::from_raw_parts(
            LLVMGetBufferStart(buffer.0).cast(),
            LLVMGetBufferSize(buffer.0),
        );
        Ok(Object {
            bytes: bytes.to_vec(),
            cpu: cpu.to_string_lossy().into_owned(),
        })
    }
}
