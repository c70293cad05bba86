//! Functions and their attributes.

use super::{Bb, Location, Val, c_string, received};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage};
use std::ffi::{c_char, c_void};
use std::iter::successors;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(pub(super) Val);

unsafe extern "C" {
    fn compass_remark(
        function: Function,
        at: LLVMMetadataRef,
        missed: bool,
        name: *const c_char,
        text: *const c_char,
    );
    fn compass_demangle(name: *const u8, length: usize, sink: *mut c_void);
    fn compass_adopt(new: Function, source: Function, start: LLVMMetadataRef);
    fn compass_inherit(new: Function, source: Function);
    fn compass_same_code(first: Function, second: Function) -> bool;
    fn compass_has_feature(function: Function, feature: *const c_char) -> bool;
    fn compass_only_inspects(function: Function);
    fn compass_drop_locations(function: Function);
    fn compass_verify(function: Function, sink: *mut c_void) -> bool;
    fn compass_promote(function: Function, slots: *const Val, count: usize);
}

fn raw(location: Option<Location>) -> LLVMMetadataRef {
    location.map_or(std::ptr::null_mut(), |at| at.0)
}

// SAFETY, for this file: see the module's comment.
impl Function {
    pub fn value(self) -> Val {
        self.0
    }

    pub fn name(self) -> String {
        self.0.name()
    }

    pub fn demangled(self) -> String {
        let name = self.name();
        received(|sink| unsafe { compass_demangle(name.as_ptr(), name.len(), sink) })
    }

    pub fn blocks(self) -> impl Iterator<Item = Bb> {
        successors(
            Bb::new(unsafe { LLVMGetFirstBasicBlock(self.0.0) }),
            |block| Bb::new(unsafe { LLVMGetNextBasicBlock(block.0) }),
        )
    }

    pub fn insts(self) -> impl Iterator<Item = Val> {
        self.blocks().flat_map(Bb::insts)
    }

    pub fn param(self, at: u32) -> Val {
        assert!(at < unsafe { LLVMCountParams(self.0.0) });
        Val(unsafe { LLVMGetParam(self.0.0, at) })
    }

    pub fn has_body(self) -> bool {
        self.blocks().next().is_some()
    }

    pub fn is_intrinsic(self) -> bool {
        unsafe { LLVMGetIntrinsicID(self.0.0) != 0 }
    }

    /// Whether its body is here only to be inlined.
    pub fn is_borrowed(self) -> bool {
        unsafe { LLVMGetLinkage(self.0.0) == LLVMLinkage::LLVMAvailableExternallyLinkage }
    }

    pub fn is_local(self) -> bool {
        matches!(
            unsafe { LLVMGetLinkage(self.0.0) },
            LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage
        )
    }

    pub fn has(self, attribute: &str) -> bool {
        let (name, length) = (attribute.as_ptr().cast(), attribute.len());
        unsafe {
            match LLVMGetEnumAttributeKindForName(name, length) {
                0 => !LLVMGetStringAttributeAtIndex(
                    self.0.0,
                    LLVMAttributeFunctionIndex,
                    name,
                    length as u32,
                )
                .is_null(),
                kind => !LLVMGetEnumAttributeAtIndex(self.0.0, LLVMAttributeFunctionIndex, kind)
                    .is_null(),
            }
        }
    }

    /// Whether its processor has a feature, such as "+fma".
    pub fn has_feature(self, feature: &str) -> bool {
        unsafe { compass_has_feature(self, c_string(feature).as_ptr()) }
    }

    /// Says that it reads through its first argument, and changes only memory of its own.
    pub fn only_inspects(self) {
        assert!(self.param(0).ty().is_plain_pointer());
        unsafe { compass_only_inspects(self) }
    }

    /// Adds an attribute that has no value, to a parameter or else to the function.
    pub fn add(self, attribute: &str, param: Option<u32>) {
        let (name, length) = (attribute.as_ptr().cast(), attribute.len());
        unsafe {
            let context = LLVMGetTypeContext(self.0.ty().0);
            let attribute = match LLVMGetEnumAttributeKindForName(name, length) {
                0 => LLVMCreateStringAttribute(context, name, length as u32, c"".as_ptr(), 0),
                kind => LLVMCreateEnumAttribute(context, kind, 0),
            };
            LLVMAddAttributeAtIndex(
                self.0.0,
                param.map_or(LLVMAttributeFunctionIndex, |at| at + 1),
                attribute,
            );
        }
    }

    pub fn remove(self, attribute: &str) {
        let (name, length) = (attribute.as_ptr().cast(), attribute.len());
        let index = LLVMAttributeFunctionIndex;
        unsafe {
            match LLVMGetEnumAttributeKindForName(name, length) {
                0 => LLVMRemoveStringAttributeAtIndex(self.0.0, index, name, length as u32),
                kind => LLVMRemoveEnumAttributeAtIndex(self.0.0, index, kind),
            }
        }
    }

    pub fn new_block(self, name: &str) -> Bb {
        Bb(unsafe {
            LLVMAppendBasicBlockInContext(
                LLVMGetTypeContext(self.0.ty().0),
                self.0.0,
                c_string(name).as_ptr(),
            )
        })
    }

    pub fn inherit(self, source: Function) {
        unsafe { compass_inherit(self, source) }
    }

    /// Gives it debug information of its own, for code that came from a loop of `source`.
    pub fn adopt(self, source: Function, start: Option<Location>) {
        unsafe { compass_adopt(self, source, raw(start)) }
    }

    /// Whether it has the same attributes, instructions and metadata, from the same source lines.
    pub fn has_code_of(self, other: Function) -> bool {
        unsafe { compass_same_code(self, other) }
    }

    pub fn drop_locations(self) {
        unsafe { compass_drop_locations(self) }
    }

    pub fn verify(self) -> Result<(), String> {
        let mut valid = false;
        let complaint = received(|sink| valid = unsafe { compass_verify(self, sink) });
        if valid { Ok(()) } else { Err(complaint) }
    }

    /// Turns stack slots that are only loaded and stored into registers.
    pub fn promote(self, slots: &[Val]) {
        unsafe { compass_promote(self, slots.as_ptr(), slots.len()) }
    }

    pub fn remark(self, at: Option<Location>, missed: bool, name: &str, text: &str) {
        assert!(self.has_body());
        unsafe {
            compass_remark(
                self,
                raw(at),
                missed,
                c_string(name).as_ptr(),
                c_string(text).as_ptr(),
            )
        }
    }

    pub(super) fn erase(self) {
        assert!(self.0.users().is_empty());
        unsafe { LLVMDeleteFunction(self.0.0) }
    }
}
