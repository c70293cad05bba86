//! Writes code, an instruction at a time.

use crate::code::*;
use crate::model::*;
use crate::plan::Slot;
use crate::poly::Poly;
use cranelift_entity::EntityRef;
use std::cell::{Cell, RefCell};

pub struct Builder {
    code: RefCell<Code>,
    at: Cell<Label>,
}

/// A register, or a constant of the other operand's type.
pub trait Operand: Copy {
    fn reg(self, b: &Builder, ty: Ty) -> Reg;
}

impl Operand for Reg {
    fn reg(self, _: &Builder, _: Ty) -> Reg {
        self
    }
}

impl Operand for i64 {
    fn reg(self, b: &Builder, ty: Ty) -> Reg {
        b.int(ty, self)
    }
}

/// A loop that is being written.
#[derive(Clone, Copy)]
pub struct Cycle {
    start: Label,
    pub exit: Label,
}

macro_rules! binary {
    ($($name:ident: $bin:ident),*) => {$(
        pub fn $name(&self, left: Reg, right: impl Operand) -> Reg {
            self.bin(Bin::$bin, left, right)
        }
    )*};
}

impl Builder {
    pub fn new(name: &str) -> Builder {
        let mut code = Code {
            name: name.into(),
            ..Code::default()
        };
        // The first block holds only what is set up once, and leads to the second.
        code.ends.push(End::Jump(Label::new(1)));
        let at = Cell::new(code.ends.push(End::Unreachable));
        Builder {
            code: RefCell::new(code),
            at,
        }
    }

    pub fn finish(self) -> Code {
        self.code.into_inner()
    }

    pub fn ty(&self, reg: Reg) -> Ty {
        self.code.borrow().instrs[reg].ty
    }

    pub fn emit(&self, action: Action, ty: Ty, args: &[Reg]) -> Reg {
        let instr = Instr {
            action,
            ty,
            args: args.to_vec(),
            label: self.at.get(),
            flags: Flags::empty(),
            origin: None,
            class: None,
        };
        self.code.borrow_mut().instrs.push(instr)
    }

    pub fn amend(&self, reg: Reg, change: impl FnOnce(&mut Instr)) -> Reg {
        change(&mut self.code.borrow_mut().instrs[reg]);
        reg
    }

    pub fn op(&self, op: Op, ty: Ty, args: &[Reg]) -> Reg {
        self.emit(Action::Do(op), ty, args)
    }

    /// Writes at the start of the code, where the result is known to all of it.
    pub fn on_entry<T>(&self, write: impl FnOnce() -> T) -> T {
        let at = self.at.replace(Label::new(0));
        let result = write();
        self.at.set(at);
        result
    }

    pub fn int(&self, ty: Ty, value: i64) -> Reg {
        self.op(Op::Int(value), ty, &[])
    }

    pub fn word(&self, value: i64) -> Reg {
        self.int(Ty::WORD, value)
    }

    pub fn truth(&self, value: bool) -> Reg {
        self.int(Ty::BOOL, -i64::from(value))
    }

    pub fn bin(&self, bin: Bin, left: Reg, right: impl Operand) -> Reg {
        let ty = self.ty(left);
        self.op(Op::Bin(bin), ty, &[left, right.reg(self, ty)])
    }

    binary!(add: Add, sub: Sub, mul: Mul, and: And, or: Or, min: SMin, max: SMax, umin: UMin);

    /// An addition of numbers too small to wrap.
    pub fn count(&self, left: Reg, right: impl Operand) -> Reg {
        self.amend(self.add(left, right), |instr| {
            instr.flags = Flags::NSW | Flags::NUW
        })
    }

    pub fn not(&self, truth: Reg) -> Reg {
        self.bin(Bin::Xor, truth, -1)
    }

    pub fn cmp(&self, left: Reg, pred: Pred, right: impl Operand) -> Reg {
        self.op(
            Op::Cmp(pred),
            Ty::BOOL,
            &[left, right.reg(self, self.ty(left))],
        )
    }

    pub fn select(&self, condition: Reg, yes: Reg, no: impl Operand) -> Reg {
        let ty = self.ty(yes);
        self.op(Op::Select, ty, &[condition, yes, no.reg(self, ty)])
    }

    pub fn vector(&self, ty: Ty, mut lane: impl FnMut(u32) -> Reg) -> Reg {
        let (Ty::Lanes { count, .. } | Ty::Integers { count, .. }) = ty else {
            unreachable!("a vector has lanes")
        };
        (0..count).fold(self.emit(Action::Poison, ty, &[]), |vector, at| {
            self.emit(Action::Insert(at), ty, &[vector, lane(at)])
        })
    }

    pub fn splat(&self, scalar: Reg, ty: Ty) -> Reg {
        self.vector(ty, |_| scalar)
    }

    pub fn freeze(&self, value: Reg) -> Reg {
        self.op(Op::Freeze, self.ty(value), &[value])
    }

    /// Converts between integers of any widths, and between words and pointers.
    pub fn convert(&self, value: Reg, to: Ty, sign: Sign) -> Reg {
        let cast = match (self.ty(value), to) {
            (from, _) if from == to => return value,
            (Ty::Ptr, _) => Cast::PtrToInt,
            (_, Ty::Ptr) => Cast::IntToPtr,
            (Ty::Int(from), Ty::Int(to)) if from > to => Cast::Trunc,
            (Ty::Int(_), Ty::Int(_)) => Cast::Extend(sign),
            _ => Cast::Bits,
        };
        self.op(Op::Cast(cast), to, &[value])
    }

    pub fn to_word(&self, value: Reg) -> Reg {
        self.convert(value, Ty::WORD, Sign::Signed)
    }

    pub fn offset(&self, pointer: Reg, bytes: impl Operand) -> Reg {
        let pointer = self.convert(pointer, Ty::Ptr, Sign::Signed);
        self.op(Op::Index(1), Ty::Ptr, &[pointer, bytes.reg(self, Ty::WORD)])
    }

    pub fn poly(&self, poly: &Poly, mut value: impl FnMut(Value) -> Reg) -> Reg {
        poly.terms().fold(self.word(0), |sum, (product, factor)| {
            let leaves = product
                .iter()
                .map(|leaf| self.convert(value(leaf.value), Ty::WORD, leaf.sign()));
            self.add(
                leaves.fold(self.word(factor), |term, leaf| self.mul(leaf, term)),
                sum,
            )
        })
    }

    /// A pointer or an integer, plus a word.
    pub fn moved(&self, first: Reg, by: Reg) -> Reg {
        match self.ty(first) {
            Ty::Ptr => self.offset(first, by),
            ty => self.add(first, self.convert(by, ty, Sign::Signed)),
        }
    }

    pub fn load(&self, ty: Ty, address: Reg) -> Reg {
        self.op(
            Op::Load { align: 1 },
            ty,
            &[self.convert(address, Ty::Ptr, Sign::Signed)],
        )
    }

    pub fn read(&self, ty: Ty, block: Reg, slot: Slot) -> Reg {
        self.op(
            Op::Load { align: 8 },
            ty,
            &[self.offset(block, 8 * i64::from(slot))],
        )
    }

    pub fn write(&self, block: Reg, slot: Slot, value: Reg) {
        self.op(
            Op::Store { align: 8 },
            Ty::Void,
            &[self.offset(block, 8 * i64::from(slot)), value],
        );
    }

    pub fn stack(&self, bytes: u64, align: u32) -> Reg {
        self.on_entry(|| self.op(Op::Stack { bytes, align }, Ty::Ptr, &[]))
    }

    pub fn declare(&self, ty: Ty) -> Var {
        self.code.borrow_mut().vars.push(ty)
    }

    pub fn var(&self, first: Reg) -> Var {
        let var = self.declare(self.ty(first));
        self.set(var, first);
        var
    }

    pub fn get(&self, var: Var) -> Reg {
        let ty = self.code.borrow().vars[var];
        self.emit(Action::Get(var), ty, &[])
    }

    pub fn set(&self, var: Var, value: Reg) {
        self.emit(Action::Set(var), Ty::Void, &[value]);
    }

    pub fn update(&self, var: Var, bin: Bin, with: impl Operand) {
        self.set(var, self.bin(bin, self.get(var), with));
    }

    pub fn label(&self) -> Label {
        self.code.borrow_mut().ends.push(End::Unreachable)
    }

    pub fn go_on_at(&self, label: Label) {
        self.at.set(label);
    }

    pub fn end(&self, end: End) {
        self.code.borrow_mut().ends[self.at.get()] = end;
    }

    /// Ends the block with a jump, and goes on at its target.
    pub fn fall_to(&self, label: Label) {
        self.end(End::Jump(label));
        self.go_on_at(label);
    }

    /// Jumps to the label if the condition holds, and otherwise goes on.
    pub fn leave_if(&self, condition: Reg, to: Label) {
        let onward = self.label();
        self.end(End::Branch(condition, to, onward));
        self.go_on_at(onward);
    }

    /// Jumps to the label. What is written next is never reached.
    pub fn leave(&self, to: Label) {
        self.end(End::Jump(to));
        self.go_on_at(self.label());
    }

    /// Writes a block that only jumps to its label reach.
    pub fn aside(&self, write: impl FnOnce()) -> Label {
        let label = self.label();
        let at = self.at.replace(label);
        write();
        self.at.set(at);
        label
    }

    pub fn when(&self, condition: Reg, then: impl FnOnce()) {
        self.branch(End::Branch, condition, then);
    }

    pub fn seldom(&self, condition: Reg, then: impl FnOnce()) {
        self.branch(End::Seldom, condition, then);
    }

    fn branch(&self, end: fn(Reg, Label, Label) -> End, condition: Reg, then: impl FnOnce()) {
        let (inside, after) = (self.label(), self.label());
        self.end(end(condition, inside, after));
        self.go_on_at(inside);
        then();
        self.fall_to(after);
    }

    /// Returns from the program. What is written next is never reached.
    pub fn give(&self, value: impl Operand) {
        self.end(End::Return(value.reg(self, Ty::WORD)));
        self.go_on_at(self.label());
    }

    pub fn open(&self) -> Cycle {
        let cycle = Cycle {
            start: self.label(),
            exit: self.label(),
        };
        self.fall_to(cycle.start);
        cycle
    }

    pub fn close(&self, cycle: Cycle, hints: Hints) {
        self.end(End::Repeat(cycle.start, hints));
        self.go_on_at(cycle.exit);
    }

    /// Whether a test holds at each position below `length`. `fails` gives a vector of truths for
    /// so many positions from one on. That is the first of `counts` that fits. One must, unless
    /// there are no positions.
    pub fn holds_everywhere(
        &self,
        length: Reg,
        counts: &[u32],
        fails: impl Fn(Reg, u32) -> Reg,
    ) -> Reg {
        let (failed, end) = (self.var(self.word(0)), self.label());
        for &count in counts {
            let scan = |at: Reg| {
                let lanes = self.convert(fails(at, count), Ty::Int(count), Sign::Unsigned);
                self.update(
                    failed,
                    Bin::Or,
                    self.convert(lanes, Ty::WORD, Sign::Unsigned),
                );
            };
            let last = self.sub(length, i64::from(count));
            self.when(self.cmp(self.word(0), Pred::SLE, last), || {
                self.each(self.word(0), last, count.into(), Hints::AS_WRITTEN, scan);
                // The last vector overlaps the one before it.
                scan(last);
                self.leave(end);
            });
        }
        self.fall_to(end);
        self.cmp(self.get(failed), Pred::Eq, 0)
    }

    /// Runs `body` for `from`, `from + step` and so on, below `until`.
    pub fn each(&self, from: Reg, until: Reg, step: i64, hints: Hints, body: impl FnOnce(Reg)) {
        let counter = self.var(from);
        let cycle = self.open();
        let now = self.get(counter);
        self.leave_if(self.cmp(until, Pred::SLE, now), cycle.exit);
        body(now);
        self.set(counter, self.count(now, step));
        self.close(cycle, hints);
    }
}
