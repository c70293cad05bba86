//! Lifts a function into the analysis's graph.

use crate::llvm::{Analyses, Bb, Effects, LoopFacts, Module, Structure, Type, Val};
use crate::promises;
use compass_analysis::model::*;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::{LLVMIntPredicate, LLVMOpcode, LLVMTypeKind};
use rustc_hash::FxHashMap;

/// The loop property that `COMPASS_SERIAL` sets. It means nothing else on x86.
pub const OPT_OUT: &str = "llvm.loop.pipeline.disable";

/// The compiler's own helpers for complex arithmetic, which touch no memory.
const COMPLEX_HELPERS: [&str; 4] = ["__mulsc3", "__muldc3", "__divsc3", "__divdc3"];
/// Intrinsics that only inform the optimiser.
const HINTS: [&str; 6] = [
    "assume",
    "experimental.noalias.scope.decl",
    "prefetch",
    "annotation",
    "pseudoprobe",
    "fake.use",
];
/// Intrinsics that end up as calls of libm.
const SLOW: [&str; 12] = [
    "exp", "log", "pow", "sin", "cos", "tan", "asin", "acos", "atan", "ldexp", "frexp", "modf",
];

/// The graph's loops are the structure's, in the same order.
pub fn lift(module: Module, analyses: Analyses, structure: &Structure) -> Graph {
    let mut lifter = Lifter {
        module,
        analyses,
        g: Graph::default(),
        values: FxHashMap::default(),
        blocks: FxHashMap::default(),
    };
    lifter.blocks(structure);
    lifter.loops(structure);
    for facts in &structure.blocks {
        lifter.fill(facts.block);
    }
    for facts in &structure.blocks {
        lifter.close_phis(facts.block);
    }
    for (facts, of) in structure.loops.iter().zip(lifter.g.all_loops.clone()) {
        lifter.keep_users_order(facts, of);
    }
    lifter.g
}

struct Lifter {
    module: Module,
    analyses: Analyses,
    g: Graph,
    values: FxHashMap<Val, Value>,
    blocks: FxHashMap<Bb, Block>,
}

impl Lifter {
    fn blocks(&mut self, structure: &Structure) {
        for (facts, rank) in structure.blocks.iter().zip(0..) {
            let idom = facts.dominator.map(|above| self.blocks[&above]);
            let depth = idom.map_or(0, |above| self.g[above].depth + 1);
            let origin = Some(facts.block.terminator().handle());
            let block = self.g.add_block(BlockData {
                idom,
                depth,
                rank,
                origin,
                ..BlockData::default()
            });
            self.blocks.insert(facts.block, block);
            self.g.body.push(block);
        }
        for facts in &structure.blocks {
            let from = self.blocks[&facts.block];
            for to in facts.block.successors().iter().map(|to| self.blocks[to]) {
                self.g[from].succs.push(to);
                if self.g[to].preds.last() != Some(&from) {
                    self.g[to].preds.push(from);
                }
            }
        }
    }

    fn loops(&mut self, structure: &Structure) {
        let mut loops = FxHashMap::default();
        for facts in &structure.loops {
            let (preheader, latch) = facts.simple.expect("the caller checked");
            let [preheader, header, latch] =
                [preheader, facts.header, latch].map(|block| self.blocks[&block]);
            let (parent, counter) = (
                facts.parent.map(|parent| loops[&parent]),
                self.g.add_counter(header),
            );
            let (finite, opted_out) = (facts.must_progress, self.analyses.loop_has(facts, OPT_OUT));
            let of = self.g.add_loop(LoopData {
                preheader,
                header,
                latch,
                parent,
                children: Vec::new(),
                blocks: Vec::new(),
                counter,
                finite,
                opted_out,
            });
            loops.insert(facts.header, of);
            self.g.all_loops.push(of);
            parent
                .into_iter()
                .for_each(|parent| self.g[parent].children.push(of));
        }
        for facts in &structure.blocks {
            let block = self.blocks[&facts.block];
            self.g[block].owner = facts.header.map(|header| loops[&header]);
            for of in self.g.loops_around(block).collect::<Vec<_>>() {
                self.g[of].blocks.push(block);
            }
        }
    }

    /// A pragma that forces vectorisation lets LLVM reorder the loop's float sums, in a way that
    /// no copy of the loop is sure to repeat.
    fn keep_users_order(&mut self, facts: &LoopFacts, of: Loop) {
        let forced = self.analyses.loop_has(facts, "llvm.loop.vectorize.enable")
            || self
                .analyses
                .loop_number(facts, "llvm.loop.vectorize.width")
                > 1;
        let sum = self
            .g
            .phis(self.g[of].header)
            .find(|&phi| self.g[phi].ty.integer_bits().is_none());
        if let Some(sum) = sum.filter(|_| forced) {
            let (header, inst) = (self.g[of].header, self.g[sum].clone());
            let marker = self.g.add_value(Inst {
                op: Op::Unknown(Opaque::Reordered),
                ty: Ty::Void,
                args: Vec::new(),
                ..inst
            });
            self.g[header].insts.push(marker);
        }
    }

    fn ty(&self, ty: Type) -> Option<Ty> {
        Some(match ty.kind() {
            LLVMTypeKind::LLVMVoidTypeKind => Ty::Void,
            LLVMTypeKind::LLVMIntegerTypeKind => Ty::Int(ty.int_bits()?),
            LLVMTypeKind::LLVMFloatTypeKind => Ty::Float(32),
            LLVMTypeKind::LLVMDoubleTypeKind => Ty::Float(64),
            _ if ty.is_plain_pointer() => Ty::Ptr,
            _ => Ty::Other {
                handle: ty.handle(),
                bytes: ty.bytes(self.module)?.try_into().ok()?,
            },
        })
    }

    fn outside(&mut self, val: Val, op: Op) -> Value {
        let ty = self.ty(val.ty()).unwrap_or(Ty::Void);
        let mut flags = Flags::LIFTED;
        flags.set(Flags::NNEG, val.is_zero());
        self.g.add_value(Inst {
            op,
            ty,
            args: Vec::new(),
            flags,
            block: None,
            origin: Some(val.handle()),
        })
    }

    fn value(&mut self, val: Val) -> Value {
        if let Some(&known) = self.values.get(&val) {
            return known;
        }
        let offset = || {
            val.offsets(self.module)
                .filter(|(_, indices)| indices.is_empty() && val.ty().is_plain_pointer())
        };
        let value = match (val.as_int(), val.ty().int_bits()) {
            (Some(int), Some(bits)) => self.g.int(Ty::Int(bits), int),
            // Only the calling thread can say where its thread-local data is.
            _ if !val.is_constant() || val.is_thread_dependent() => self.outside(val, Op::Argument),
            _ => match offset() {
                Some((bytes, _)) => {
                    let args = [self.value(val.operands()[0]), self.g.int(Ty::WORD, bytes)];
                    self.g.derive(Op::Index(1), Ty::Ptr, &args, Flags::empty())
                }
                None => self.outside(val, Op::Constant),
            },
        };
        self.values.insert(val, value);
        value
    }

    fn push(&mut self, block: Block, inst: Inst) -> Value {
        let value = self.g.add_value(inst);
        self.g[block].insts.push(value);
        value
    }

    fn fill(&mut self, bb: Bb) {
        let (block, end) = (self.blocks[&bb], bb.terminator());
        for val in bb
            .insts()
            .filter(|&val| val != end || val.is_call() || val.is(LLVMCallBr))
        {
            let inst = self.inst(val, block);
            let value = self.push(
                block,
                Inst {
                    flags: inst.flags | Flags::LIFTED,
                    ..inst
                },
            );
            self.values.insert(val, value);
        }
        let operands = end.operands();
        self.g[block].exit = match end.opcode() {
            Some(LLVMBr) if operands.len() == 1 => Exit::Jump,
            Some(LLVMBr) => Exit::Branch(self.value(operands[0])),
            Some(LLVMSwitch) => match end.cases().into_iter().map(Val::as_int).collect() {
                Some(cases) => Exit::Switch(self.value(operands[0]), cases),
                None => Exit::Other,
            },
            _ => Exit::Other,
        };
    }

    fn close_phis(&mut self, bb: Bb) {
        let preds = self.g[self.blocks[&bb]].preds.clone();
        for phi in bb.insts().take_while(|val| val.is(LLVMPHI)) {
            let incoming: FxHashMap<_, _> = phi
                .incoming()
                .into_iter()
                .filter_map(|(from, val)| Some((*self.blocks.get(&from)?, val)))
                .collect();
            let args = preds
                .iter()
                .map(|from| self.value(incoming[from]))
                .collect();
            self.g[self.values[&phi]].args = args;
        }
    }

    fn inst(&mut self, val: Val, block: Block) -> Inst {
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

    fn call(&mut self, val: Val, inst: &mut Inst, effects: &Effects, sized: bool) -> Op {
        let Some(callee) = val.callee() else {
            return Op::Unknown(Opaque::Call);
        };
        let (name, operands) = (callee.name(), val.operands());
        if let Some(promise) = promises::lifted(&name, &operands) {
            inst.args.truncate(2);
            return promise;
        }
        let Some(intrinsic) = name.strip_prefix("llvm.") else {
            return match name.as_str() {
                "__errno_location" => Op::Errno,
                _ if is_math(val, &name, effects) && sized => Op::Math,
                _ => Op::Unknown(Opaque::Call),
            };
        };
        let is = |family: &str| {
            intrinsic
                .strip_prefix(family)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let (is_int, is_float) = (
            matches!(inst.ty, Ty::Int(_)),
            matches!(inst.ty, Ty::Float(_)),
        );
        let known = match intrinsic.split('.').next().unwrap_or_default() {
            _ if HINTS.into_iter().any(is) && val.users().is_empty() => Op::Hint,
            _ if !sized || effects.has_vector_form => return Op::Unknown(Opaque::Call),
            "lifetime" => Op::Lifetime,
            "memset" | "memcpy" | "memmove"
                if operands.len() == 5 && operands[3].as_int() == Some(0) =>
            {
                let plain = operands.iter().all(|operand| {
                    operand.ty().kind() != LLVMTypeKind::LLVMPointerTypeKind
                        || operand.ty().is_plain_pointer()
                });
                return match (plain && !intrinsic.contains("pattern"), is("memset")) {
                    (false, _) => Op::Unknown(Opaque::Other),
                    (true, true) => Op::Fill,
                    (true, false) => Op::Copy,
                };
            }
            "smin" if is_int => Op::Bin(Bin::SMin),
            "smax" if is_int => Op::Bin(Bin::SMax),
            "umin" if is_int => Op::Bin(Bin::UMin),
            "umax" if is_int => Op::Bin(Bin::UMax),
            "fmuladd" if is_float => Op::Float(Float::MulAdd),
            "fma" if is_float => Op::Float(Float::Fma),
            "sqrt" if is_float => Op::Float(Float::Sqrt),
            "fabs" if is_float => Op::Float(Float::Abs),
            "minnum" if is_float => Op::Float(Float::MinNum),
            "maxnum" if is_float => Op::Float(Float::MaxNum),
            "threadlocal" => {
                inst.args[0] = self.outside(operands[0], Op::Constant);
                inst.flags |= Flags::SAFE;
                return Op::Pure;
            }
            _ if effects.side_effects
                || effects.touches_memory
                || !effects.speculatable
                || operands.len() == 1 =>
            {
                return Op::Unknown(Opaque::Call);
            }
            _ if SLOW.iter().any(|slow| intrinsic.starts_with(slow)) => return Op::Math,
            _ => return Op::Pure,
        };
        inst.args.pop();
        known
    }
}

/// Whether a call is of a libm function that at most sets `errno`. One that the user's vector
/// library replaces is left to the vectoriser, whose results differ.
pub fn is_math(call: Val, name: &str, effects: &Effects) -> bool {
    let on_numbers = call
        .operands()
        .iter()
        .filter(|operand| operand.ty().is_plain_pointer())
        .count()
        == 1;
    effects.library && effects.only_errno && on_numbers && !effects.has_vector_form
        || COMPLEX_HELPERS.contains(&name)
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
