//! Makes instructions.

use super::{Bb, Function, Location, Module, Type, Val};
use compass_analysis::model::{Flags, Ty};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::BuilderError;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{AsValueRef, BasicValueEnum, InstructionOpcode};
use inkwell::{FloatPredicate, IntPredicate};
use llvm_sys::core::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMOpcode};

pub struct Builder {
    inner: inkwell::builder::Builder<'static>,
    module: Module,
}

unsafe extern "C" {
    fn compass_clone(inst: Val) -> Val;
}

// SAFETY, for this file: see the module's comment. inkwell checks the kinds of operands.
fn typed(value: Val) -> BasicValueEnum<'static> {
    unsafe { BasicValueEnum::new(value.0) }
}

fn basic(ty: Type) -> BasicTypeEnum<'static> {
    unsafe { BasicTypeEnum::new(ty.0) }
}

fn label(block: Bb) -> BasicBlock<'static> {
    unsafe { BasicBlock::new(block.0) }.expect("a block")
}

fn made(result: Result<impl AsValueRef, BuilderError>) -> Val {
    Val(result
        .expect("the builder has a position, and the operands fit")
        .as_value_ref())
}

impl Builder {
    pub fn new(module: Module) -> Builder {
        Builder {
            inner: unsafe {
                inkwell::builder::Builder::new(LLVMCreateBuilderInContext(module.context()))
            },
            module,
        }
    }

    pub fn at_end(&self, block: Bb) {
        self.inner.position_at_end(label(block));
    }

    pub fn before(&self, inst: Val) {
        self.at_end(inst.block());
        unsafe { LLVMPositionBuilderBefore(self.inner.as_mut_ptr(), inst.0) }
        self.locate(inst.location());
    }

    pub fn locate(&self, at: Option<Location>) {
        unsafe {
            LLVMSetCurrentDebugLocation2(
                self.inner.as_mut_ptr(),
                at.map_or(std::ptr::null_mut(), |at| at.0),
            )
        }
    }

    /// Sets flags on a value that was just made from `operands`, unless it was folded away.
    pub fn flag(&self, value: Val, operands: &[Val], flags: Flags) -> Val {
        use LLVMOpcode::*;
        let has = |flag| flags.contains(flag).into();
        unsafe {
            match value.opcode().filter(|_| !operands.contains(&value)) {
                Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc) => {
                    LLVMSetNSW(value.0, has(Flags::NSW));
                    LLVMSetNUW(value.0, has(Flags::NUW));
                }
                Some(LLVMGetElementPtr) => LLVMSetIsInBounds(value.0, has(Flags::NSW)),
                Some(LLVMZExt) => LLVMSetNNeg(value.0, has(Flags::NNEG)),
                Some(LLVMOr) => LLVMSetIsDisjoint(value.0, has(Flags::DISJOINT)),
                _ => {}
            }
        }
        value
    }

    pub fn binary(&self, opcode: InstructionOpcode, left: Val, right: Val) -> Val {
        assert!(left.ty() == right.ty());
        made(
            self.inner
                .build_binop(opcode, typed(left), typed(right), ""),
        )
    }

    pub fn cast(&self, opcode: InstructionOpcode, value: Val, to: Type) -> Val {
        made(self.inner.build_cast(opcode, typed(value), basic(to), ""))
    }

    pub fn compare(&self, predicate: IntPredicate, left: Val, right: Val) -> Val {
        assert!(left.ty() == right.ty());
        Val(unsafe {
            LLVMBuildICmp(
                self.inner.as_mut_ptr(),
                predicate.into(),
                left.0,
                right.0,
                c"".as_ptr(),
            )
        })
    }

    pub fn compare_floats(&self, predicate: FloatPredicate, left: Val, right: Val) -> Val {
        let (builder, predicate) = (self.inner.as_mut_ptr(), predicate.into());
        Val(unsafe { LLVMBuildFCmp(builder, predicate, left.0, right.0, c"".as_ptr()) })
    }

    pub fn select(&self, condition: Val, yes: Val, no: Val) -> Val {
        assert!(yes.ty() == no.ty());
        Val(unsafe {
            LLVMBuildSelect(
                self.inner.as_mut_ptr(),
                condition.0,
                yes.0,
                no.0,
                c"".as_ptr(),
            )
        })
    }

    pub fn negate(&self, value: Val) -> Val {
        Val(unsafe { LLVMBuildFNeg(self.inner.as_mut_ptr(), value.0, c"".as_ptr()) })
    }

    pub fn freeze(&self, value: Val) -> Val {
        Val(unsafe { LLVMBuildFreeze(self.inner.as_mut_ptr(), value.0, c"".as_ptr()) })
    }

    fn bytes(&self, count: u64) -> BasicTypeEnum<'static> {
        let byte = self.module.ty(Ty::Int(8));
        basic(if count == 1 {
            byte
        } else {
            Type(unsafe { LLVMArrayType2(byte.0, count) })
        })
    }

    pub fn index(&self, pointer: Val, index: Val, scale: u64) -> Val {
        made(unsafe {
            self.inner.build_gep(
                self.bytes(scale),
                typed(pointer).into_pointer_value(),
                &[typed(index).into_int_value()],
                "",
            )
        })
    }

    fn aligned(access: Val, align: u32, shared: bool) -> Val {
        unsafe {
            LLVMSetAlignment(access.0, align);
            if shared {
                LLVMSetOrdering(access.0, LLVMAtomicOrdering::LLVMAtomicOrderingUnordered);
            }
        }
        access
    }

    /// If `shared`, other threads may use the place at the same time.
    pub fn load(&self, ty: Type, address: Val, align: u32, shared: bool) -> Val {
        Builder::aligned(
            made(
                self.inner
                    .build_load(basic(ty), typed(address).into_pointer_value(), ""),
            ),
            align,
            shared,
        )
    }

    pub fn store(&self, address: Val, value: Val, align: u32, shared: bool) -> Val {
        Builder::aligned(
            made(
                self.inner
                    .build_store(typed(address).into_pointer_value(), typed(value)),
            ),
            align,
            shared,
        )
    }

    pub fn stack(&self, bytes: u64, align: u32) -> Val {
        Builder::aligned(
            made(self.inner.build_alloca(self.bytes(bytes), "")),
            align,
            false,
        )
    }

    pub fn variable(&self, ty: Type) -> Val {
        made(self.inner.build_alloca(basic(ty), ""))
    }

    pub fn call(&self, function: Function, args: &[Val]) -> Val {
        let (callee, args, count) = (
            function.0.0,
            args.as_ptr().cast_mut().cast(),
            args.len() as u32,
        );
        Val(unsafe {
            LLVMBuildCall2(
                self.inner.as_mut_ptr(),
                LLVMGlobalGetValueType(callee),
                callee,
                args,
                count,
                c"".as_ptr(),
            )
        })
    }

    /// A copy of an instruction, on other operands.
    pub fn copy(&self, inst: Val, operands: &[Val]) -> Val {
        assert!(
            inst.is_inst()
                && inst
                    .operands()
                    .iter()
                    .map(|own| own.ty())
                    .eq(operands.iter().map(|own| own.ty()))
        );
        unsafe {
            let copy = compass_clone(inst);
            operands
                .iter()
                .zip(0..)
                .for_each(|(operand, at)| LLVMSetOperand(copy.0, at, operand.0));
            LLVMInsertIntoBuilder(self.inner.as_mut_ptr(), copy.0);
            copy
        }
    }

    pub fn shuffle(&self, left: Val, right: Val, mask: &[u32]) -> Val {
        let mask: Vec<_> = mask
            .iter()
            .map(|&at| typed(self.module.int(32, at.into())))
            .collect();
        let [left, right] = [left, right].map(|vector| typed(vector).into_vector_value());
        made(self.inner.build_shuffle_vector(
            left,
            right,
            inkwell::types::VectorType::const_vector(&mask),
            "",
        ))
    }

    pub fn extract(&self, vector: Val, lane: u32) -> Val {
        made(self.inner.build_extract_element(
            typed(vector).into_vector_value(),
            typed(self.module.int(32, lane.into())).into_int_value(),
            "",
        ))
    }

    pub fn insert(&self, vector: Val, value: Val, lane: u32) -> Val {
        made(self.inner.build_insert_element(
            typed(vector).into_vector_value(),
            typed(value),
            typed(self.module.int(32, lane.into())).into_int_value(),
            "",
        ))
    }

    pub fn jump(&self, to: Bb) -> Val {
        made(self.inner.build_unconditional_branch(label(to)))
    }

    pub fn branch(&self, condition: Val, yes: Bb, no: Bb) -> Val {
        made(self.inner.build_conditional_branch(
            typed(condition).into_int_value(),
            label(yes),
            label(no),
        ))
    }

    pub fn switch(&self, value: Val, default: Bb, cases: impl Iterator<Item = (Val, Bb)>) -> Val {
        let cases: Vec<_> = cases
            .map(|(case, to)| (typed(case).into_int_value(), label(to)))
            .collect();
        made(
            self.inner
                .build_switch(typed(value).into_int_value(), label(default), &cases),
        )
    }

    pub fn give(&self, value: Val) -> Val {
        made(self.inner.build_return(Some(&typed(value))))
    }

    pub fn unreachable(&self) -> Val {
        made(self.inner.build_unreachable())
    }
}
