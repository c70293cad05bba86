//! Lifts a function into the analysis's graph.

mod call;
mod inst;

pub use call::is_math;

use crate::llvm::{Analyses, Bb, LoopFacts, Module, Structure, Type, Val};
use compass_analysis::model::*;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMTypeKind;
use rustc_hash::FxHashMap;

/// The loop property that `COMPASS_SERIAL` sets. It means nothing else on x86.
pub const OPT_OUT: &str = "llvm.loop.pipeline.disable";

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
        flags.set(Flags::ZERO, val.is_float_zero());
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
}
