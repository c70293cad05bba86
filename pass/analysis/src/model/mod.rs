//! A function as values, blocks and a tree of loops.
//!
//! The host upholds that each loop has a preheader, one latch and exits of its own, that a value
//! leaves a loop only through a phi, and that every cycle is a loop. Blocks are in a reverse
//! post-order that keeps each loop's together, with its latch last. The arenas only grow: copies
//! and derived values live beside the function and never change it.

mod op;

pub use op::*;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub args: Vec<Value>,
    pub flags: Flags,
    /// Where it is computed. A derived value is in no block's list, and names the first block
    /// that has all its operands.
    pub block: Option<Block>,
    /// The host's instruction that it stands for, or was copied from.
    pub origin: Option<Handle>,
}

/// How a block chooses among its successors.
#[derive(Clone, Debug, Default)]
pub enum Exit {
    #[default]
    Jump,
    /// To the first if true, else to the second.
    Branch(Value),
    /// To the successor after the matching case's position, else to the first.
    Switch(Value, Vec<i64>),
    /// A return, an invoke or the like.
    Other,
}

impl Exit {
    pub fn condition(&self) -> Option<Value> {
        match self {
            Exit::Branch(value) | Exit::Switch(value, _) => Some(*value),
            Exit::Jump | Exit::Other => None,
        }
    }

    pub fn condition_mut(&mut self) -> Option<&mut Value> {
        match self {
            Exit::Branch(value) | Exit::Switch(value, _) => Some(value),
            Exit::Jump | Exit::Other => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub insts: Vec<Value>,
    pub exit: Exit,
    pub succs: Vec<Block>,
    /// Each predecessor once.
    pub preds: Vec<Block>,
    /// The innermost loop around it.
    pub owner: Option<Loop>,
    pub idom: Option<Block>,
    /// Its depth in the dominator tree.
    pub depth: u32,
    /// Its place in reverse post-order.
    pub rank: u32,
    /// The host's terminator.
    pub origin: Option<Handle>,
}

#[derive(Clone, Debug)]
pub struct LoopData {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub parent: Option<Loop>,
    pub children: Vec<Loop>,
    /// Its blocks and those of its inner loops, in reverse post-order.
    pub blocks: Vec<Block>,
    pub counter: Value,
    /// The language lets us assume that it ends.
    pub finite: bool,
    /// The user asked for it to be left alone.
    pub opted_out: bool,
}

#[derive(Default)]
pub struct Graph {
    values: PrimaryMap<Value, Inst>,
    blocks: PrimaryMap<Block, BlockData>,
    loops: PrimaryMap<Loop, LoopData>,
    ints: FxHashMap<(Ty, i64), Value>,
    /// The function's own blocks, in reverse post-order.
    pub body: Vec<Block>,
    /// The function's own loops, each before those inside it.
    pub all_loops: Vec<Loop>,
}

macro_rules! arena {
    ($field:ident: $key:ty => $data:ty, $add:ident) => {
        impl Index<$key> for Graph {
            type Output = $data;
            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Graph {
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }

        impl Graph {
            pub fn $add(&mut self, data: $data) -> $key {
                self.$field.push(data)
            }
        }
    };
}

arena!(values: Value => Inst, add_value);
arena!(blocks: Block => BlockData, add_block);
arena!(loops: Loop => LoopData, add_loop);

impl Graph {
    pub fn int(&mut self, ty: Ty, value: i64) -> Value {
        let spare = 64 - ty.integer_bits().unwrap_or(64);
        let value = value << spare >> spare;
        if let Some(&known) = self.ints.get(&(ty, value)) {
            return known;
        }
        let new = self.derive(Op::Int(value), ty, &[], Flags::empty());
        self.ints.insert((ty, value), new);
        new
    }

    pub fn as_int(&self, value: Value) -> Option<i64> {
        match self[value].op {
            Op::Int(int) => Some(int),
            _ => None,
        }
    }

    /// A value that the function does not compute. Its operands must lie on one dominator path.
    pub fn derive(&mut self, op: Op, ty: Ty, args: &[Value], flags: Flags) -> Value {
        let blocks = args.iter().filter_map(|&arg| self[arg].block);
        let block = blocks.max_by_key(|&block| self[block].depth);
        let (args, flags) = (args.to_vec(), flags | Flags::SAFE);
        self.add_value(Inst {
            op,
            ty,
            args,
            flags,
            block,
            origin: None,
        })
    }

    pub fn derive_bin(&mut self, bin: Bin, left: Value, right: Value, flags: Flags) -> Value {
        self.derive(Op::Bin(bin), self[left].ty, &[left, right], flags)
    }

    pub fn derive_test(&mut self, left: Value, pred: Pred, right: Value) -> Value {
        self.derive(Op::Cmp(pred), Ty::BOOL, &[left, right], Flags::empty())
    }

    /// An integer or a pointer as a word.
    pub fn derive_word(&mut self, value: Value, sign: Sign) -> Value {
        let cast = match self[value].ty {
            Ty::WORD => return value,
            Ty::Ptr => Cast::PtrToInt,
            _ => Cast::Extend(sign),
        };
        self.derive(Op::Cast(cast), Ty::WORD, &[value], Flags::empty())
    }

    pub fn add_counter(&mut self, header: Block) -> Value {
        let counter = self.derive(Op::Counter, Ty::WORD, &[], Flags::empty());
        self[counter].block = Some(header);
        counter
    }

    pub fn dominates(&self, above: Block, mut below: Block) -> bool {
        while self[below].depth > self[above].depth {
            below = self[below].idom.expect("only the entry has no dominator");
        }
        above == below
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self[block].owner, |&inner| self[inner].parent)
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.loops_around(block).any(|around| around == outer)
    }

    /// Whether the value is computed inside the loop.
    pub fn defines(&self, outer: Loop, value: Value) -> bool {
        self[value]
            .block
            .is_some_and(|block| self.contains(outer, block))
    }

    /// Whether the value can be used at the end of the block.
    pub fn reaches(&self, value: Value, block: Block) -> bool {
        self[value].block.is_none_or(|home| {
            self.dominates(home, block)
                && self[home]
                    .owner
                    .is_none_or(|owner| self.contains(owner, block))
        })
    }

    pub fn block_of(&self, value: Value) -> Block {
        self[value].block.expect("an instruction is in a block")
    }

    /// The loop that the block heads.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self[block]
            .owner
            .filter(|&owner| self[owner].header == block)
    }

    /// The loop that carries a phi from one iteration to the next.
    pub fn carrier(&self, value: Value) -> Option<Loop> {
        (self[value].op == Op::Phi).then(|| self.headed_by(self.block_of(value)))?
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        self[block]
            .insts
            .iter()
            .copied()
            .filter(|&value| self[value].op == Op::Phi)
    }

    pub fn incoming(&self, phi: Value, pred: Block) -> Value {
        let preds = &self[self.block_of(phi)].preds;
        self[phi].args[preds
            .iter()
            .position(|&block| block == pred)
            .expect("a predecessor")]
    }

    /// A carried phi's value in the first iteration, and in the next.
    pub fn first_and_next(&self, phi: Value) -> (Value, Value) {
        let carrier = &self[self.carrier(phi).expect("a header phi")];
        (
            self.incoming(phi, carrier.preheader),
            self.incoming(phi, carrier.latch),
        )
    }

    /// The instructions of a loop, in reverse post-order.
    pub fn insts(&self, outer: Loop) -> impl Iterator<Item = Value> + '_ {
        self[outer]
            .blocks
            .iter()
            .flat_map(|&block| self[block].insts.iter().copied())
    }

    /// The edges that leave a loop.
    pub fn exits(&self, outer: Loop) -> impl Iterator<Item = (Block, Block)> + '_ {
        let edges = self[outer].blocks.iter();
        let edges = edges.flat_map(|&from| self[from].succs.iter().map(move |&to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(outer, to))
    }

    /// Whether every iteration that starts runs the block.
    pub fn always_runs(&self, block: Block, outer: Loop) -> bool {
        self.dominates(block, self[outer].latch)
            && self
                .exits(outer)
                .all(|(from, _)| self.dominates(block, from))
    }

    /// A loop and all inside it, each before its children.
    pub fn family(&self, outer: Loop) -> Vec<Loop> {
        let mut family = vec![outer];
        family.extend(
            self[outer]
                .children
                .iter()
                .flat_map(|&child| self.family(child)),
        );
        family
    }
}
