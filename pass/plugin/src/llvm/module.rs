//! Modules, constants and metadata.

use super::{Function, Location, Type, Val, c_string};
use compass_analysis::model::Ty;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMLinkage, LLVMUnnamedAddr};
use std::ffi::{CStr, c_char, c_void};
use std::iter::successors;

#[derive(Clone, Copy)]
pub struct Module(pub(super) LLVMModuleRef);

/// A metadata node.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Node(pub(super) LLVMMetadataRef);

unsafe extern "C" {
    fn compass_remarks_wanted(module: LLVMModuleRef) -> bool;
    fn compass_error(module: LLVMModuleRef, text: *const c_char);
    fn compass_access_group(context: LLVMContextRef) -> Node;
    fn compass_scope(context: LLVMContextRef, domain: LLVMMetadataRef) -> Node;
    fn compass_locations_are_idle(module: LLVMModuleRef) -> bool;
    fn compass_keep_location(module: LLVMModuleRef, at: LLVMMetadataRef);
    fn compass_take_locations(
        module: LLVMModuleRef,
        sink: *mut c_void,
        on: extern "C" fn(*mut c_void, LLVMMetadataRef),
    );
}

// SAFETY, for this file: see the module's comment.
impl Module {
    pub(super) fn context(self) -> LLVMContextRef {
        unsafe { LLVMGetModuleContext(self.0) }
    }

    pub fn target(self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.0)) }
            .to_string_lossy()
            .into_owned()
    }

    pub fn functions(self) -> Vec<Function> {
        let all = successors(Val::new(unsafe { LLVMGetFirstFunction(self.0) }), |own| {
            Val::new(unsafe { LLVMGetNextFunction(own.0) })
        });
        all.map(Function).collect()
    }

    pub fn ty(self, ty: Ty) -> Type {
        let context = self.context();
        Type(unsafe {
            match ty {
                Ty::Void => LLVMVoidTypeInContext(context),
                Ty::Int(bits) => LLVMIntTypeInContext(context, bits),
                Ty::Ptr => LLVMPointerTypeInContext(context, 0),
                Ty::Float(32) => LLVMFloatTypeInContext(context),
                Ty::Float(_) => LLVMDoubleTypeInContext(context),
                Ty::Lanes { bits: 1, count } => LLVMVectorType(self.ty(Ty::BOOL).0, count),
                Ty::Lanes { bits, count } => LLVMVectorType(self.ty(Ty::Float(bits)).0, count),
                Ty::Integers { bits, count } => LLVMVectorType(self.ty(Ty::Int(bits)).0, count),
                Ty::Other { handle, .. } => Type::of(handle).0,
            }
        })
    }

    pub fn int(self, bits: u32, value: i64) -> Val {
        let value = if bits < 64 {
            value & ((1 << bits) - 1)
        } else {
            value
        };
        Val(unsafe { LLVMConstInt(self.ty(Ty::Int(bits)).0, value as u64, (bits >= 64).into()) })
    }

    pub fn poison(self, ty: Type) -> Val {
        Val(unsafe { LLVMGetPoison(ty.0) })
    }

    fn signature(returns: Type, params: &[Type]) -> LLVMTypeRef {
        let mut params: Vec<_> = params.iter().map(|ty| ty.0).collect();
        unsafe { LLVMFunctionType(returns.0, params.as_mut_ptr(), params.len() as u32, 0) }
    }

    pub fn function(self, name: &str) -> Option<Function> {
        Val::new(unsafe { LLVMGetNamedFunction(self.0, c_string(name).as_ptr()) }).map(Function)
    }

    /// The function of that name, declared now if it is new.
    pub fn declare(self, name: &str, returns: Type, params: &[Type]) -> Function {
        self.function(name).unwrap_or_else(|| {
            let (name, signature) = (c_string(name), Module::signature(returns, params));
            Function(Val(unsafe {
                LLVMAddFunction(self.0, name.as_ptr(), signature)
            }))
        })
    }

    pub fn intrinsic(self, name: &str, overloads: &[Type]) -> Function {
        let id = inkwell::intrinsics::Intrinsic::find(name)
            .map(|_| unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) });
        let mut types: Vec<_> = overloads.iter().map(|ty| ty.0).collect();
        Function(Val(unsafe {
            LLVMGetIntrinsicDeclaration(
                self.0,
                id.expect("LLVM has it"),
                types.as_mut_ptr(),
                types.len(),
            )
        }))
    }

    /// A new function that only this module sees.
    pub fn define(self, name: &str, returns: Type, params: &[Type]) -> Function {
        unsafe {
            let function = LLVMAddFunction(
                self.0,
                c_string(name).as_ptr(),
                Module::signature(returns, params),
            );
            LLVMSetLinkage(function, LLVMLinkage::LLVMInternalLinkage);
            Function(Val(function))
        }
    }

    fn global(self, name: &str, contents: LLVMValueRef, constant: bool) -> Val {
        unsafe {
            let global = LLVMAddGlobal(self.0, LLVMTypeOf(contents), c_string(name).as_ptr());
            LLVMSetInitializer(global, contents);
            LLVMSetLinkage(global, LLVMLinkage::LLVMPrivateLinkage);
            LLVMSetGlobalConstant(global, constant.into());
            LLVMSetUnnamedAddress(
                global,
                if constant {
                    LLVMUnnamedAddr::LLVMGlobalUnnamedAddr
                } else {
                    LLVMUnnamedAddr::LLVMNoUnnamedAddr
                },
            );
            Val(global)
        }
    }

    pub fn text(self, text: &str) -> Val {
        self.global(
            "compass.text",
            unsafe {
                LLVMConstStringInContext2(self.context(), text.as_ptr().cast(), text.len(), 0)
            },
            true,
        )
    }

    /// A global that holds these constants. One that can change gets a cache line to start on.
    pub fn words(self, name: &str, words: &[Val], constant: bool) -> Val {
        assert!(words.iter().all(|word| word.is_constant()));
        let contents = unsafe {
            LLVMConstStructInContext(
                self.context(),
                words.as_ptr().cast_mut().cast(),
                words.len() as u32,
                0,
            )
        };
        let global = self.global(name, contents, constant);
        unsafe { LLVMSetAlignment(global.0, if constant { 8 } else { 64 }) };
        global
    }

    pub fn list(self, nodes: &[Node]) -> Node {
        Node(unsafe {
            LLVMMDNodeInContext2(
                self.context(),
                nodes.as_ptr().cast_mut().cast(),
                nodes.len(),
            )
        })
    }

    /// A name and some constants or nodes, as loop properties and branch weights are.
    pub fn property(self, name: &str, constants: &[Val], nodes: &[Node]) -> Node {
        let name = Node(unsafe {
            LLVMMDStringInContext2(self.context(), name.as_ptr().cast(), name.len())
        });
        let constants = constants
            .iter()
            .map(|constant| Node(unsafe { LLVMValueAsMetadata(constant.0) }));
        self.list(
            &[name]
                .into_iter()
                .chain(constants)
                .chain(nodes.iter().copied())
                .collect::<Vec<_>>(),
        )
    }

    pub fn access_group(self) -> Node {
        unsafe { compass_access_group(self.context()) }
    }

    /// So many new no-alias scopes of one new domain.
    pub fn scopes(self, count: usize) -> Vec<Node> {
        let domain = unsafe { compass_scope(self.context(), std::ptr::null_mut()) };
        (0..count)
            .map(|_| unsafe { compass_scope(self.context(), domain.0) })
            .collect()
    }

    pub fn wants_remarks(self) -> bool {
        unsafe { compass_remarks_wanted(self.0) }
    }

    /// Fails the compilation.
    pub fn error(self, text: &str) {
        unsafe { compass_error(self.0, c_string(text).as_ptr()) }
    }

    /// Whether no debug information, remark or sample profile needs source positions.
    pub fn locations_are_idle(self) -> bool {
        unsafe { compass_locations_are_idle(self.0) }
    }

    pub fn drop_locations(self) {
        unsafe { llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.0) };
    }

    /// From now on, new instructions and blocks get no names.
    pub fn stop_naming(self) {
        unsafe { LLVMContextSetDiscardValueNames(self.context(), 1) }
    }

    pub fn keep_location(self, at: Location) {
        unsafe { compass_keep_location(self.0, at.0) }
    }

    pub fn take_locations(self) -> Vec<Location> {
        extern "C" fn push(sink: *mut c_void, at: LLVMMetadataRef) {
            unsafe { (*sink.cast::<Vec<Location>>()).push(Location(at)) }
        }
        let mut kept = Vec::new();
        unsafe { compass_take_locations(self.0, (&raw mut kept).cast(), push) };
        kept
    }
}
