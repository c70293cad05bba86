//! The one emitter: writes a piece of generated code into a function.

use crate::llvm::{Bb, Builder, Function, Location, Module, Node, Val};
use crate::{annotate, folding};
use compass_analysis::code::*;
use compass_analysis::model::*;
use cranelift_entity::{EntityRef, PrimaryMap};
use inkwell::values::InstructionOpcode as Opcode;
use inkwell::{FloatPredicate, IntPredicate};
use rustc_hash::FxHashMap;

/// The weight of the usual side of a branch, against 1 for the seldom one.
const USUALLY: i64 = 200;

/// What a loop's pieces of code refer to.
#[derive(Default)]
pub struct Links {
    pub programs: Vec<Function>,
    pub descriptor: Option<Val>,
}

pub struct Writer<'a> {
    pub module: Module,
    pub function: Function,
    pub links: &'a Links,
    /// The location of instructions that have none of their own.
    pub fallback: Option<Location>,
    /// The stack slots of the first variables.
    pub shared: &'a [Val],
}

/// Ends a block of code that is placed in a function: it resumes, or skips the loop from this
/// block with these values for the exit's phis.
pub type Leave<'a> = dyn FnMut(&Builder, Option<(Bb, Vec<(Value, Val)>)>) + 'a;

impl Writer<'_> {
    /// Starts at the end of `entry`. Returns the stack slots that it made for variables.
    pub fn write(&self, code: &Code, entry: Bb, leave: &mut Leave) -> Vec<Val> {
        let (module, b) = (self.module, Builder::new(self.module));
        let new_block = |label: Label| {
            if label.index() == 0 {
                entry
            } else {
                self.function.new_block(&format!("compass.{}", code.name))
            }
        };
        let blocks: PrimaryMap<Label, Bb> = code.ends.keys().map(new_block).collect();
        let on_entry = || match self.function.insts().next() {
            Some(first) => b.before(first),
            None => b.at_end(entry),
        };
        on_entry();
        let own: Vec<_> = code
            .vars
            .values()
            .skip(self.shared.len())
            .map(|&ty| b.variable(module.ty(ty)))
            .collect();
        let variables = [self.shared, &own].concat();
        let scopes = self.scopes(code);

        let mut regs = PrimaryMap::<Reg, Val>::new();
        for instr in code.instrs.values() {
            if matches!(instr.action, Action::Do(Op::Stack { .. })) {
                on_entry()
            } else {
                b.at_end(blocks[instr.label])
            }
            let origin = instr.origin.map(Val::of);
            b.locate(origin.and_then(Val::location).or(self.fallback));
            let args: Vec<_> = instr.args.iter().map(|&arg| regs[arg]).collect();
            let value = self.instr(&b, instr, &args, &variables);
            if matches!(instr.action, Action::Do(Op::Load { .. } | Op::Store { .. })) {
                let types = origin
                    .and_then(|origin| origin.metadata("tbaa"))
                    .map(|tag| ("tbaa", tag));
                let scoped = instr
                    .class
                    .and_then(|class| scopes.get(&class))
                    .into_iter()
                    .flat_map(|&[own, apart]| [("alias.scope", own), ("noalias", apart)]);
                types
                    .into_iter()
                    .chain(scoped)
                    .for_each(|(name, node)| value.set_metadata(name, node));
            }
            regs.push(value);
        }

        b.locate(self.fallback);
        let mut repeats = Vec::new();
        for (label, end) in code.ends.iter() {
            b.at_end(blocks[label]);
            match *end {
                End::Unreachable => _ = b.unreachable(),
                End::Jump(to) => _ = b.jump(blocks[to]),
                End::Repeat(to, hints) => repeats.push((b.jump(blocks[to]), hints)),
                End::Branch(condition, yes, no) => {
                    _ = b.branch(regs[condition], blocks[yes], blocks[no])
                }
                End::Seldom(condition, yes, no) => {
                    let weights = module.property(
                        "branch_weights",
                        &[1, USUALLY].map(|weight| module.int(32, weight)),
                        &[],
                    );
                    b.branch(regs[condition], blocks[yes], blocks[no])
                        .set_metadata("prof", weights);
                }
                End::Switch(value, ref cases, ref labels) => {
                    let bits = regs[value]
                        .ty()
                        .int_bits()
                        .expect("a switch is on an integer");
                    b.switch(
                        regs[value],
                        blocks[labels[0]],
                        cases
                            .iter()
                            .zip(&labels[1..])
                            .map(|(&case, &to)| (module.int(bits, case), blocks[to])),
                    );
                }
                End::Return(value) => _ = b.give(regs[value]),
                End::Resume => leave(&b, None),
                End::Skip(ref results) => leave(
                    &b,
                    Some((
                        blocks[label],
                        results.iter().map(|&(phi, reg)| (phi, regs[reg])).collect(),
                    )),
                ),
            }
        }
        for (latch, hints) in repeats {
            annotate::hint(module, latch, blocks.values().copied(), hints);
        }
        let made = code.instrs.values().zip(regs.values());
        let made = made.filter(|(instr, _)| {
            matches!(instr.action, Action::Do(Op::Float(_) | Op::Pure | Op::Math))
        });
        folding::pin(module, self.function, made.map(|(_, &value)| value));
        own
    }

    /// For each class of accesses, its scope and the scopes that it never meets.
    fn scopes(&self, code: &Code) -> FxHashMap<u16, [Node; 2]> {
        let Some(last) = code.apart.iter().map(|&(a, b)| a.max(b)).max() else {
            return FxHashMap::default();
        };
        let scopes = self.module.scopes(usize::from(last) + 1);
        let lists = |class: u16| {
            let apart = code
                .apart
                .iter()
                .filter(|&&(own, other)| own == class && other != class)
                .map(|&(_, other)| scopes[usize::from(other)]);
            [
                self.module.list(&[scopes[usize::from(class)]]),
                self.module.list(&apart.collect::<Vec<_>>()),
            ]
        };
        (0..=last).map(|class| (class, lists(class))).collect()
    }

    fn instr(&self, b: &Builder, instr: &Instr, args: &[Val], variables: &[Val]) -> Val {
        let (module, ty) = (self.module, self.module.ty(instr.ty));
        match instr.action {
            Action::Do(ref op) => b.flag(self.op(b, op, instr, args), args, instr.flags),
            Action::Host(handle) => Val::of(handle),
            Action::Param(at) => self.function.param(at),
            Action::Get(var) => b.load(ty, variables[var.index()], 1, false),
            Action::Set(var) => b.store(variables[var.index()], args[0], 1, false),
            Action::Runtime(name) => {
                let function = module.declare(
                    name,
                    ty,
                    &args.iter().map(|arg| arg.ty()).collect::<Vec<_>>(),
                );
                function.add("nounwind", None);
                b.call(function, args)
            }
            Action::Program(number) => b.call(self.links.programs[number], args),
            Action::Descriptor => self.links.descriptor.expect("the loop has one"),
            Action::Peek => b.load(ty, args[0], 8, true),
            Action::Poke => b.store(args[0], args[1], 8, true),
            Action::Prefetch => {
                let [read, keep, data] = [0, 3, 1].map(|operand| module.int(32, operand));
                b.call(
                    module.intrinsic("llvm.prefetch", &[args[0].ty()]),
                    &[args[0], read, keep, data],
                )
            }
            Action::Poison => module.poison(ty),
            Action::Shuffle(ref mask) => b.shuffle(args[0], args[1], mask),
            Action::Extract(lane) => b.extract(args[0], lane),
            Action::Insert(lane) => b.insert(args[0], args[1], lane),
        }
    }

    fn op(&self, b: &Builder, op: &Op, instr: &Instr, args: &[Val]) -> Val {
        let (module, ty) = (self.module, self.module.ty(instr.ty));
        let binary = |opcode| b.binary(opcode, args[0], args[1]);
        let intrinsic = |name: &str| b.call(module.intrinsic(&format!("llvm.{name}"), &[ty]), args);
        match *op {
            Op::Int(int) => module.int(ty.int_bits().expect("an integer type"), int),
            Op::Bin(Bin::Add) => binary(Opcode::Add),
            Op::Bin(Bin::Sub) => binary(Opcode::Sub),
            Op::Bin(Bin::Mul) => binary(Opcode::Mul),
            Op::Bin(Bin::Shl) => binary(Opcode::Shl),
            Op::Bin(Bin::LShr) => binary(Opcode::LShr),
            Op::Bin(Bin::AShr) => binary(Opcode::AShr),
            Op::Bin(Bin::And) => binary(Opcode::And),
            Op::Bin(Bin::Or) => binary(Opcode::Or),
            Op::Bin(Bin::Xor) => binary(Opcode::Xor),
            Op::Bin(Bin::SDiv) => binary(Opcode::SDiv),
            Op::Bin(Bin::UDiv) => binary(Opcode::UDiv),
            Op::Bin(Bin::SRem) => binary(Opcode::SRem),
            Op::Bin(Bin::URem) => binary(Opcode::URem),
            Op::Bin(Bin::SMin) => intrinsic("smin"),
            Op::Bin(Bin::SMax) => intrinsic("smax"),
            Op::Bin(Bin::UMin) => intrinsic("umin"),
            Op::Bin(Bin::UMax) => intrinsic("umax"),
            Op::Float(Float::Add) => binary(Opcode::FAdd),
            Op::Float(Float::Sub) => binary(Opcode::FSub),
            Op::Float(Float::Mul) => binary(Opcode::FMul),
            Op::Float(Float::Div) => binary(Opcode::FDiv),
            Op::Float(Float::Neg) => b.negate(args[0]),
            Op::Float(Float::MulAdd) => intrinsic("fmuladd"),
            Op::Float(Float::Fma) => intrinsic("fma"),
            Op::Float(Float::Sqrt) => intrinsic("sqrt"),
            Op::Float(Float::Abs) => intrinsic("fabs"),
            Op::Float(Float::MinNum) => intrinsic("minnum"),
            Op::Float(Float::MaxNum) => intrinsic("maxnum"),
            Op::Cmp(pred) => b.compare(predicate(pred), args[0], args[1]),
            Op::FloatCmp(outcomes) => b.compare_floats(float_predicate(outcomes), args[0], args[1]),
            Op::Cast(cast) => b.cast(self.cast(cast, args[0], instr.ty), args[0], ty),
            Op::Select => b.select(args[0], args[1], args[2]),
            Op::Freeze => b.freeze(args[0]),
            Op::Index(scale) => b.index(args[0], args[1], scale as u64),
            Op::Load { align } => b.load(ty, args[0], align, false),
            Op::Store { align } => b.store(args[0], args[1], align, false),
            Op::Stack { bytes, align } => b.stack(bytes, align),
            Op::Pure | Op::Math | Op::Fill | Op::Copy => {
                b.copy(Val::of(instr.origin.expect("it was lifted")), args)
            }
            _ => unreachable!("no plan holds {op:?}"),
        }
    }

    fn cast(&self, cast: Cast, from: Val, to: Ty) -> Opcode {
        match cast {
            Cast::Extend(Sign::Signed) => Opcode::SExt,
            Cast::Extend(Sign::Unsigned) => Opcode::ZExt,
            Cast::Trunc => Opcode::Trunc,
            Cast::PtrToInt => Opcode::PtrToInt,
            Cast::IntToPtr => Opcode::IntToPtr,
            Cast::Resize if from.ty().bytes(self.module) < Some(to.bytes().into()) => Opcode::FPExt,
            Cast::Resize => Opcode::FPTrunc,
            Cast::Bits => Opcode::BitCast,
        }
    }
}

fn predicate(pred: Pred) -> IntPredicate {
    let by = |sign, signed, unsigned| {
        if sign == Sign::Signed {
            signed
        } else {
            unsigned
        }
    };
    match pred {
        Pred::Eq => IntPredicate::EQ,
        Pred::Ne => IntPredicate::NE,
        Pred::Lt(sign) => by(sign, IntPredicate::SLT, IntPredicate::ULT),
        Pred::Le(sign) => by(sign, IntPredicate::SLE, IntPredicate::ULE),
        Pred::Gt(sign) => by(sign, IntPredicate::SGT, IntPredicate::UGT),
        Pred::Ge(sign) => by(sign, IntPredicate::SGE, IntPredicate::UGE),
    }
}

fn float_predicate(
    Outcomes {
        equal,
        greater,
        less,
        unordered,
    }: Outcomes,
) -> FloatPredicate {
    use FloatPredicate::*;
    let ordered = [PredicateFalse, OEQ, OGT, OGE, OLT, OLE, ONE, ORD];
    let all = if unordered {
        [UNO, UEQ, UGT, UGE, ULT, ULE, UNE, PredicateTrue]
    } else {
        ordered
    };
    all[usize::from(equal) + 2 * usize::from(greater) + 4 * usize::from(less)]
}
