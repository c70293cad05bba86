//! Types.

use super::Module;
use compass_analysis::model::Handle;
use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(pub(super) LLVMTypeRef);

// SAFETY, for this file: see the module's comment.
impl Type {
    pub fn kind(self) -> LLVMTypeKind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    /// A vector's element type, or else the type itself.
    pub fn scalar(self) -> Type {
        match self.kind() {
            LLVMTypeKind::LLVMVectorTypeKind => Type(unsafe { LLVMGetElementType(self.0) }),
            _ => self,
        }
    }

    pub fn handle(self) -> Handle {
        Handle(self.0 as usize)
    }

    pub(super) fn of(handle: Handle) -> Type {
        Type(handle.0 as LLVMTypeRef)
    }

    pub fn int_bits(self) -> Option<u32> {
        (self.kind() == LLVMTypeKind::LLVMIntegerTypeKind)
            .then(|| unsafe { LLVMGetIntTypeWidth(self.0) })
    }

    pub fn is_plain_pointer(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMPointerTypeKind
            && unsafe { LLVMGetPointerAddressSpace(self.0) } == 0
    }

    /// The bytes that a store of it writes, if that is a fixed number.
    pub fn bytes(self, module: Module) -> Option<u64> {
        let sized = unsafe { LLVMTypeIsSized(self.0) != 0 }
            && self.kind() != LLVMTypeKind::LLVMScalableVectorTypeKind;
        sized.then(|| unsafe {
            llvm_sys::target::LLVMStoreSizeOfType(
                llvm_sys::target::LLVMGetModuleDataLayout(module.0),
                self.0,
            )
        })
    }
}
