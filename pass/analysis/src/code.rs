//! Generated code: what rewrites make of a nest, and all that the emitter reads.
//!
//! It has variables in place of phis. Every register is made after those that it uses.

use crate::model::{Flags, Handle, Op, Ty, Value};
use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reg(u32);
entity_impl!(Reg, "r");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(u32);
entity_impl!(Label, "l");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

#[derive(Clone, Debug)]
pub enum Action {
    Do(Op),
    /// A value that the host holds: a constant, or in code that is placed in the function, any.
    Host(Handle),
    Param(u32),
    Get(Var),
    Set(Var),
    /// A function of the runtime. It takes and returns words and pointers.
    Runtime(&'static str),
    /// Another program of the same loop.
    Program(usize),
    /// The address of the loop's descriptor.
    Descriptor,
    /// A load and a store of a word that other threads use too.
    Peek,
    Poke,
    Prefetch,
    Poison,
    Shuffle(Vec<u32>),
    Extract(u32),
    Insert(u32),
}

pub struct Instr {
    pub action: Action,
    pub ty: Ty,
    pub args: Vec<Reg>,
    pub label: Label,
    pub flags: Flags,
    /// The instruction whose position and type information it takes.
    pub origin: Option<Handle>,
    /// Its class of memory accesses.
    pub class: Option<u16>,
}

/// What the optimiser is told about a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    /// No memory access of one iteration depends on one of another.
    pub parallel: bool,
    /// Do not vectorise it.
    pub scalar: bool,
    /// Do not unroll it.
    pub rolled: bool,
}

impl Hints {
    pub const AS_WRITTEN: Hints = Hints {
        parallel: false,
        scalar: true,
        rolled: true,
    };
}

#[derive(Default)]
pub enum End {
    #[default]
    Unreachable,
    Jump(Label),
    /// A jump to the start of a loop's next iteration.
    Repeat(Label, Hints),
    Branch(Reg, Label, Label),
    /// A branch that seldom goes to its first label.
    Seldom(Reg, Label, Label),
    /// The first label is the default.
    Switch(Reg, Vec<i64>, Vec<Label>),
    Return(Reg),
    /// Code in the function goes on where it was placed.
    Resume,
    /// Code in the function skips the loop, with these values for the phis of its exit.
    Skip(Vec<(Value, Reg)>),
}

#[derive(Default)]
pub struct Code {
    pub name: String,
    pub instrs: PrimaryMap<Reg, Instr>,
    /// The first is the entry.
    pub ends: PrimaryMap<Label, End>,
    pub vars: PrimaryMap<Var, Ty>,
    /// The pairs of classes that never touch the same memory.
    pub apart: Vec<(u16, u16)>,
}

/// A word of a descriptor.
pub enum Word {
    Int(u64),
    Text(String),
    Program(usize),
    /// The address of these words.
    Table(Vec<Word>),
}

/// All the code of one dispatched loop.
pub struct Outlined {
    pub programs: Vec<Code>,
    /// Empty if the loop runs without the runtime.
    pub descriptor: Vec<Word>,
    /// Goes in front of the loop. Its first variables are shared with the other pieces.
    pub before: Code,
    /// Goes on the edge by which the original loop ends.
    pub after: Code,
    /// Goes wherever the plan's window starts anew.
    pub window: Code,
    /// Goes where the counts that the loop may take are forgotten.
    pub forget: Code,
}
