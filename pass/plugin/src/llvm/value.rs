//! Values: constants, arguments and instructions.

use super::{Bb, Function, Location, Module, Node, Type, c_string, received, string};
use compass_analysis::model::Handle;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMIntPredicate, LLVMOpcode, LLVMTypeKind};
use std::ffi::c_void;
use std::iter::successors;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Val(pub(super) LLVMValueRef);

unsafe extern "C" {
    fn compass_offsets(
        m: LLVMModuleRef,
        v: Val,
        constant: *mut i64,
        sink: *mut c_void,
        on: extern "C" fn(*mut c_void, Val, i64),
    ) -> bool;
    fn compass_is_thread_dependent(constant: Val) -> bool;
    fn compass_string(value: Val, sink: *mut c_void) -> bool;
    fn compass_slot_bytes(slot: Val) -> i64;
    fn compass_global_bytes(value: Val) -> i64;
    fn compass_can_inline(call: Val) -> bool;
    fn compass_inline(call: Val, local: *const std::ffi::c_char) -> bool;
    fn compass_pin(call: Val) -> bool;
    fn compass_variable(value: Val, sink: *mut c_void);
    fn compass_type_path(inst: Val, sink: *mut c_void);
    fn compass_split_before(inst: Val) -> Bb;
    fn compass_loop_properties(
        latch: Val,
        add: *const Node,
        count: usize,
        drop: *const std::ffi::c_char,
    );
    fn compass_join_group(inst: Val, group: Node);
    fn compass_retract(value: Val);
    fn compass_clear_fast_math(inst: Val);
}

macro_rules! kinds {
    ($($name:ident: $test:ident),*) => {$(
        pub fn $name(self) -> bool {
            unsafe { !$test(self.0).is_null() }
        }
    )*};
}

// SAFETY, for this file: see the module's comment.
impl Val {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Val> {
        (!raw.is_null()).then_some(Val(raw))
    }

    pub fn handle(self) -> Handle {
        Handle(self.0 as usize)
    }

    /// The value that `handle` was called on.
    pub fn of(handle: Handle) -> Val {
        Val(handle.0 as LLVMValueRef)
    }

    kinds!(is_constant: LLVMIsAConstant, is_global: LLVMIsAGlobalValue, is_inst: LLVMIsAInstruction);

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        let mut length = 0;
        unsafe { string(LLVMGetValueName2(self.0, &mut length), length) }
    }

    pub fn has_name(self) -> bool {
        let mut length = 0;
        unsafe { LLVMGetValueName2(self.0, &mut length) };
        length != 0
    }

    pub fn clear_name(self) {
        unsafe { LLVMSetValueName2(self.0, c"".as_ptr(), 0) }
    }

    /// For an address computation: whether it has a record's type and picks a part of it.
    pub fn indexes_a_record(self) -> bool {
        assert!(self.is(LLVMOpcode::LLVMGetElementPtr));
        let source = Type(unsafe { LLVMGetGEPSourceElementType(self.0) });
        source.kind() == LLVMTypeKind::LLVMStructTypeKind
            && unsafe { LLVMGetNumIndices(self.0) } > 1
    }

    pub fn opcode(self) -> Option<LLVMOpcode> {
        self.is_inst()
            .then(|| unsafe { LLVMGetInstructionOpcode(self.0) })
    }

    pub fn is(self, opcode: LLVMOpcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn is_call(self) -> bool {
        self.is(LLVMOpcode::LLVMCall) || self.is(LLVMOpcode::LLVMInvoke)
    }

    pub fn operands(self) -> Vec<Val> {
        let count = if unsafe { LLVMIsAUser(self.0).is_null() } {
            0
        } else {
            unsafe { LLVMGetNumOperands(self.0) }
        };
        (0..count as u32)
            .map(|at| Val(unsafe { LLVMGetOperand(self.0, at) }))
            .collect()
    }

    pub fn users(self) -> Vec<Val> {
        let next = |&found: &LLVMUseRef| {
            Some(unsafe { LLVMGetNextUse(found) }).filter(|next| !next.is_null())
        };
        let first = Some(unsafe { LLVMGetFirstUse(self.0) }).filter(|first| !first.is_null());
        successors(first, next)
            .map(|found| Val(unsafe { LLVMGetUser(found) }))
            .collect()
    }

    /// An integer constant of at most 64 bits, extended by its sign.
    pub fn as_int(self) -> Option<i64> {
        let is_int =
            unsafe { !LLVMIsAConstantInt(self.0).is_null() } && self.ty().int_bits()? <= 64;
        is_int.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    /// Whether it is a constant whose bits are all zero.
    pub fn is_zero(self) -> bool {
        unsafe { LLVMIsNull(self.0) != 0 }
    }

    /// Whether it is a floating-point zero of either sign.
    pub fn is_float_zero(self) -> bool {
        unsafe {
            !LLVMIsAConstantFP(self.0).is_null() && LLVMConstRealGetDouble(self.0, &mut 0) == 0.0
        }
    }

    pub fn as_function(self) -> Option<Function> {
        Val::new(unsafe { LLVMIsAFunction(self.0) }).map(Function)
    }

    pub fn as_string(self) -> Option<String> {
        let mut found = false;
        Some(received(|sink| {
            found = unsafe { compass_string(self, sink) }
        }))
        .filter(|_| found)
    }

    pub fn is_thread_dependent(self) -> bool {
        self.is_constant() && unsafe { compass_is_thread_dependent(self) }
    }

    pub fn callee(self) -> Option<Function> {
        let callee = self
            .is_call()
            .then(|| Val(unsafe { LLVMGetCalledValue(self.0) }))?
            .as_function()?;
        unsafe { LLVMGetCalledFunctionType(self.0) == LLVMGlobalGetValueType(callee.0.0) }
            .then_some(callee)
    }

    pub fn block(self) -> Bb {
        assert!(self.is_inst());
        Bb(unsafe { LLVMGetInstructionParent(self.0) })
    }

    pub fn location(self) -> Option<Location> {
        Location::new(
            self.is_inst()
                .then(|| unsafe { LLVMInstructionGetDebugLoc(self.0) })?,
        )
    }

    pub fn clear_location(self) {
        assert!(self.is_inst());
        unsafe { LLVMInstructionSetDebugLoc(self.0, std::ptr::null_mut()) }
    }

    pub fn int_predicate(self) -> LLVMIntPredicate {
        assert!(self.is(LLVMOpcode::LLVMICmp));
        unsafe { LLVMGetICmpPredicate(self.0) }
    }

    /// The bits of a float comparison's predicate: equal, greater, less, unordered.
    pub fn float_predicate(self) -> u32 {
        assert!(self.is(LLVMOpcode::LLVMFCmp));
        unsafe { LLVMGetFCmpPredicate(self.0) as u32 }
    }

    /// Whether it has `nsw` (or `inbounds`), `nuw`, `nneg` and `disjoint`.
    pub fn promises(self) -> [bool; 4] {
        use LLVMOpcode::*;
        let is = |opcodes: &[LLVMOpcode]| self.opcode().is_some_and(|own| opcodes.contains(&own));
        let wraps = is(&[LLVMAdd, LLVMSub, LLVMMul, LLVMShl, LLVMTrunc]);
        unsafe {
            [
                wraps && LLVMGetNSW(self.0) != 0
                    || is(&[LLVMGetElementPtr]) && LLVMIsInBounds(self.0) != 0,
                wraps && LLVMGetNUW(self.0) != 0,
                is(&[LLVMZExt]) && LLVMGetNNeg(self.0) != 0,
                is(&[LLVMOr]) && LLVMGetIsDisjoint(self.0) != 0,
            ]
        }
    }

    /// Whether it computes floats.
    pub fn fast_math_applies(self) -> bool {
        self.is_inst() && unsafe { LLVMCanValueUseFastMathFlags(self.0) != 0 }
    }

    pub fn fast_math(self) -> u32 {
        if self.fast_math_applies() {
            unsafe { LLVMGetFastMathFlags(self.0) }
        } else {
            0
        }
    }

    pub fn clear_fast_math(self) {
        if self.fast_math() != 0 {
            unsafe { compass_clear_fast_math(self) }
        }
    }

    /// For a load or a store: its alignment, and whether it is volatile, and atomic.
    pub fn access(self) -> (u32, bool, bool) {
        assert!(self.is(LLVMOpcode::LLVMLoad) || self.is(LLVMOpcode::LLVMStore));
        unsafe {
            (
                LLVMGetAlignment(self.0),
                LLVMGetVolatile(self.0) != 0,
                LLVMGetOrdering(self.0) != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic,
            )
        }
    }

    /// The bytes and alignment of a stack slot that is made once, on entry.
    pub fn slot(self) -> Option<(u64, u32)> {
        let bytes = self
            .is(LLVMOpcode::LLVMAlloca)
            .then(|| unsafe { compass_slot_bytes(self) })?;
        Some((bytes.try_into().ok()?, unsafe { LLVMGetAlignment(self.0) }))
    }

    pub fn is_constant_variable(self) -> bool {
        unsafe { !LLVMIsAGlobalVariable(self.0).is_null() && LLVMIsGlobalConstant(self.0) != 0 }
    }

    /// The bytes of a global variable that is defined here for good.
    pub fn global_bytes(self) -> Option<u64> {
        unsafe { compass_global_bytes(self) }.try_into().ok()
    }

    /// What an address computation adds to its first operand: a constant, and indices with their
    /// scales.
    pub fn offsets(self, module: Module) -> Option<(i64, Vec<(Val, i64)>)> {
        extern "C" fn push(sink: *mut c_void, index: Val, scale: i64) {
            unsafe { (*sink.cast::<Vec<(Val, i64)>>()).push((index, scale)) }
        }
        let (mut constant, mut indices) = (0, Vec::new());
        unsafe {
            compass_offsets(
                module.0,
                self,
                &mut constant,
                (&raw mut indices).cast(),
                push,
            )
        }
        .then_some((constant, indices))
    }

    pub fn incoming(self) -> Vec<(Bb, Val)> {
        assert!(self.is(LLVMOpcode::LLVMPHI));
        unsafe {
            (0..LLVMCountIncoming(self.0))
                .map(|at| {
                    (
                        Bb(LLVMGetIncomingBlock(self.0, at)),
                        Val(LLVMGetIncomingValue(self.0, at)),
                    )
                })
                .collect()
        }
    }

    pub fn add_incoming(self, mut from: Bb, mut value: Val) {
        assert!(self.is(LLVMOpcode::LLVMPHI));
        unsafe { LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1) }
    }

    /// The values of a switch's cases.
    pub fn cases(self) -> Vec<Val> {
        assert!(self.is(LLVMOpcode::LLVMSwitch));
        unsafe {
            (1..LLVMGetNumSuccessors(self.0))
                .map(|at| Val(LLVMGetSwitchCaseValue(self.0, at)))
                .collect()
        }
    }

    fn kind(self, name: &str) -> u32 {
        assert!(self.is_inst());
        unsafe {
            LLVMGetMDKindIDInContext(
                LLVMGetTypeContext(self.ty().0),
                name.as_ptr().cast(),
                name.len() as u32,
            )
        }
    }

    pub fn metadata(self, name: &str) -> Option<Node> {
        Val::new(unsafe { LLVMGetMetadata(self.0, self.kind(name)) })
            .map(|node| Node(unsafe { LLVMValueAsMetadata(node.0) }))
    }

    pub fn set_metadata(self, name: &str, node: Node) {
        unsafe {
            LLVMSetMetadata(
                self.0,
                self.kind(name),
                LLVMMetadataAsValue(LLVMGetTypeContext(self.ty().0), node.0),
            )
        }
    }

    /// The names from an access's type tag up to its root, a line each.
    pub fn type_path(self) -> String {
        assert!(self.is_inst());
        received(|sink| unsafe { compass_type_path(self, sink) })
    }

    /// The variable that debug information says it is.
    pub fn variable(self) -> String {
        received(|sink| unsafe { compass_variable(self, sink) })
    }

    pub fn can_inline(self) -> bool {
        self.callee().is_some() && unsafe { compass_can_inline(self) }
    }

    /// Replaces a call, and so erases it, unless that fails. Type tags below `local` hold only
    /// within one call, and are widened.
    pub fn inline(self, local: &str) -> bool {
        self.can_inline() && unsafe { compass_inline(self, c_string(local).as_ptr()) }
    }

    /// Keeps LLVM from working out or rewriting a call. Returns whether it was free to before.
    pub fn pin(self) -> bool {
        assert!(self.is_call());
        unsafe { compass_pin(self) }
    }

    pub fn set_operand(self, at: usize, value: Val) {
        assert!(self.is_inst() && self.operands()[at].ty() == value.ty());
        unsafe { LLVMSetOperand(self.0, at as u32, value.0) }
    }

    /// On a latch's terminator: adds properties to the loop, and drops those that start with a word
    /// of `drop`.
    pub fn change_loop(self, add: &[Node], drop: &str) {
        assert!(self.is_inst());
        unsafe { compass_loop_properties(self, add.as_ptr(), add.len(), c_string(drop).as_ptr()) }
    }

    pub fn join_access_group(self, group: Node) {
        assert!(self.is_inst());
        unsafe { compass_join_group(self, group) }
    }

    /// On a function or a call: removes the attributes that a call into the runtime makes false.
    pub fn retract(self) {
        assert!(self.is_call() || self.as_function().is_some());
        unsafe { compass_retract(self) }
    }

    /// Moves it and what follows it to a new block, and leaves the old one without a terminator.
    pub fn cut_before(self) -> Bb {
        let (block, rest) = (self.block(), unsafe { compass_split_before(self) });
        block.terminator().erase();
        rest
    }

    pub fn replace_with(self, other: Val) {
        assert!(self.ty() == other.ty());
        unsafe { LLVMReplaceAllUsesWith(self.0, other.0) }
    }

    pub fn erase(self) {
        assert!(self.is_inst() && self.users().is_empty());
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }
}
