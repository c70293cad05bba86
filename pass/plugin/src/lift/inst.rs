//! The operation that an instruction stands for.

use super::Lifter;
use crate::llvm::Val;
use compass_analysis::model::*;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::{LLVMIntPredicate, LLVMOpcode};

impl Lifter {
    pub(super) fn inst(&mut self, val: Val, block: Block) -> Inst {
        let effects = self.analyses.effects(val);
        let mut flags = Flags::empty();
        for (flag, holds) in [Flags::NSW, Flags::NUW, Flags::NNEG, Flags::DISJOINT]
            .into_iter()
            .zip(val.promises())
        {
            flags.set(flag, holds);
        }
        flags.set(Flags::SAFE, effects.speculatable);
        flags.set(
            Flags::LOOSE,
            val.fast_math() & llvm_sys::LLVMFastMathAllowReassoc != 0,
        );
        let (ty, operands) = (self.ty(val.ty()), val.operands());
        let mut inst = Inst {
            op: Op::Phi,
            ty: ty.unwrap_or(Ty::Void),
            args: Vec::new(),
            flags,
            block: Some(block),
            origin: Some(val.handle()),
        };
        if val.is(LLVMPHI) {
            return inst;
        }
        let sized = ty.is_some()
            && operands
                .iter()
                .all(|operand| self.ty(operand.ty()).is_some());
        if sized {
            inst.args = operands
                .iter()
                .map(|&operand| self.value(operand))
                .collect();
        }
        inst.op = match val.opcode().expect("an instruction") {
            LLVMCall => self.call(val, &mut inst, &effects, sized),
            LLVMInvoke => Op::Unknown(Opaque::Call),
            LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence => Op::Unknown(Opaque::Atomic),
            opcode if sized => self.operation(val, opcode, &mut inst).unwrap_or(
                match effects.side_effects || effects.touches_memory {
                    false if !val.is(LLVMAlloca) && !val.is(LLVMLandingPad) => Op::Pure,
                    _ => Op::Unknown(Opaque::Other),
                },
            ),
            _ => Op::Unknown(Opaque::Other),
        };
        if let Op::Unknown(_) = inst.op {
            inst.flags = if effects.may_write {
                Flags::WRITES
            } else {
                Flags::empty()
            };
        }
        inst
    }

    fn operation(&mut self, val: Val, opcode: LLVMOpcode, inst: &mut Inst) -> Option<Op> {
        let from = inst.args.first().map(|&arg| self.g[arg].ty);
        let (is_int, is_float) = (
            matches!(inst.ty, Ty::Int(_)),
            matches!(inst.ty, Ty::Float(_)),
        );
        let bin = |bin| is_int.then_some(Op::Bin(bin));
        let float = |float| is_float.then_some(Op::Float(float));
        match opcode {
            LLVMAdd => bin(Bin::Add),
            LLVMSub => bin(Bin::Sub),
            LLVMMul => bin(Bin::Mul),
            LLVMShl => bin(Bin::Shl),
            LLVMLShr => bin(Bin::LShr),
            LLVMAShr => bin(Bin::AShr),
            LLVMAnd => bin(Bin::And),
            LLVMOr => bin(Bin::Or),
            LLVMXor => bin(Bin::Xor),
            LLVMSDiv => bin(Bin::SDiv),
            LLVMUDiv => bin(Bin::UDiv),
            LLVMSRem => bin(Bin::SRem),
            LLVMURem => bin(Bin::URem),
            LLVMFAdd => float(Float::Add),
            LLVMFSub => float(Float::Sub),
            LLVMFMul => float(Float::Mul),
            LLVMFDiv => float(Float::Div),
            LLVMFNeg => float(Float::Neg),
            LLVMSExt if is_int => Some(Op::Cast(Cast::Extend(Sign::Signed))),
            LLVMZExt if is_int => Some(Op::Cast(Cast::Extend(Sign::Unsigned))),
            LLVMTrunc if is_int => Some(Op::Cast(Cast::Trunc)),
            LLVMPtrToInt if from == Some(Ty::Ptr) => Some(Op::Cast(Cast::PtrToInt)),
            LLVMFPExt | LLVMFPTrunc if is_float && matches!(from?, Ty::Float(_)) => {
                Some(Op::Cast(Cast::Resize))
            }
            LLVMSelect if from == Some(Ty::BOOL) => Some(Op::Select),
            LLVMFreeze => Some(Op::Freeze),
            LLVMICmp if inst.ty == Ty::BOOL => Some(Op::Cmp(predicate(val.int_predicate()))),
            LLVMFCmp if matches!(from?, Ty::Float(_)) => {
                let [equal, greater, less, unordered] =
                    [1, 2, 4, 8].map(|bit| val.float_predicate() & bit != 0);
                Some(Op::FloatCmp(Outcomes {
                    equal,
                    greater,
                    less,
                    unordered,
                }))
            }
            LLVMGetElementPtr if inst.ty == Ty::Ptr => self.address(val, inst),
            LLVMAlloca => val.slot().map(|(bytes, align)| Op::Stack { bytes, align }),
            LLVMLoad | LLVMStore => {
                inst.args.reverse();
                match val.access() {
                    (_, true, _) => Some(Op::Unknown(Opaque::Volatile)),
                    (_, _, true) => Some(Op::Unknown(Opaque::Atomic)),
                    _ if self.g[inst.args[0]].ty != Ty::Ptr => None,
                    (align, ..) => Some(if opcode == LLVMLoad {
                        Op::Load { align }
                    } else {
                        Op::Store { align }
                    }),
                }
            }
            _ => None,
        }
    }

    /// An address with several indices becomes a chain with one index in each link.
    fn address(&mut self, val: Val, inst: &mut Inst) -> Option<Op> {
        let (constant, indices) = val.offsets(self.module)?;
        if indices
            .iter()
            .any(|&(index, scale)| scale <= 0 || index.ty().int_bits().is_none_or(|bits| bits > 64))
        {
            return None;
        }
        let mut links: Vec<_> = indices
            .into_iter()
            .map(|(index, scale)| (self.value(index), scale))
            .collect();
        if constant != 0 || links.is_empty() {
            links.push((self.g.int(Ty::WORD, constant), 1));
        }
        // The links are not in the source's order, so one of them alone may leave the object.
        if links.len() > 1 {
            inst.flags -= Flags::NSW;
        }
        let (last, scale) = links.pop()?;
        let base = links
            .into_iter()
            .fold(inst.args[0], |base, (index, scale)| {
                self.push(
                    inst.block.expect("it is in a block"),
                    Inst {
                        op: Op::Index(scale),
                        args: vec![base, index],
                        ..inst.clone()
                    },
                )
            });
        inst.args = vec![base, last];
        Some(Op::Index(scale))
    }
}

fn predicate(predicate: LLVMIntPredicate) -> Pred {
    use LLVMIntPredicate::*;
    let sign = if matches!(predicate, LLVMIntUGT | LLVMIntUGE | LLVMIntULT | LLVMIntULE) {
        Sign::Unsigned
    } else {
        Sign::Signed
    };
    match predicate {
        LLVMIntEQ => Pred::Eq,
        LLVMIntNE => Pred::Ne,
        LLVMIntUGT | LLVMIntSGT => Pred::Gt(sign),
        LLVMIntUGE | LLVMIntSGE => Pred::Ge(sign),
        LLVMIntULT | LLVMIntSLT => Pred::Lt(sign),
        LLVMIntULE | LLVMIntSLE => Pred::Le(sign),
    }
}
