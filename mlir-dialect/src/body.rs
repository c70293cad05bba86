//! What the body of a `compass.for_each` reads and writes.
//!
//! The verifier has made sure that it writes only by accumulating, with one combiner for each
//! memref, and reads nothing that it writes. So updates commute, and the only question left for
//! threads is who owns the element that an update goes to.

use melior::ir::{BlockLike, Type, TypeLike, ValueLike};

use crate::{
    ir::{self, Blk, Op, Val},
    layout::{Combiner, Layout, Storage, Stream},
};

/// What the first index of an access is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Row,
    Column,
    Position,
    Other,
}

/// A memref that the body loads from or accumulates into.
pub struct Operand<'a> {
    pub memref: Val<'a>,
    pub element: Type<'a>,
    pub sizes: Vec<Option<i64>>,
    /// `None` for an input.
    pub combiner: Option<Combiner>,
    pub reset: bool,
    pub keys: Vec<Key>,
}

impl Operand<'_> {
    /// Whether every access starts with the entry's row or column.
    pub fn by_coordinate(&self) -> bool {
        self.keys
            .iter()
            .all(|key| matches!(key, Key::Row | Key::Column))
    }

    /// Elements for each value of the first index, if that is a constant.
    pub fn width(&self) -> Option<i64> {
        self.sizes.iter().skip(1).copied().product()
    }

    pub fn element_bytes(&self) -> i64 {
        let bits: i64 = self.element.to_string()[1..]
            .parse()
            .expect("an integer or float type");
        bits / 8
    }

    /// The workspace, in bytes a row, that a permuted copy takes, if there can be one.
    pub fn staging_bytes(&self) -> Option<i64> {
        self.width()
            .filter(|_| self.by_coordinate())
            .map(|width| width * self.element_bytes())
    }
}

/// One run of some of the body's updates on a stored entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    /// The body sees the stored row as its column, and the stored column as its row.
    pub swapped: bool,
    /// The updates that go by the body's column. Otherwise, all others.
    pub by_column: bool,
}

impl Action {
    /// Whether its updates go to the stored column, not to the stored row.
    pub fn scatters(self) -> bool {
        self.swapped != self.by_column
    }

    pub fn key(self) -> Key {
        if self.by_column {
            Key::Column
        } else {
            Key::Row
        }
    }
}

pub struct Body<'a> {
    pub block: Blk<'a>,
    pub operands: Vec<Operand<'a>>,
    /// The values from outside that it uses, but for constants.
    pub captured: Vec<Val<'a>>,
}

/// The memref and the indices of a load or an update.
pub fn access<'a>(op: Op<'a>) -> Option<(Val<'a>, Vec<Val<'a>>)> {
    let at = ["memref.load", "compass.accumulate"]
        .iter()
        .position(|name| ir::name(op) == *name)?;
    let operands = ir::operands(op);
    Some((operands[at], operands[at + 1..].to_vec()))
}

impl<'a> Body<'a> {
    pub fn of(for_each: Op<'a>) -> Self {
        let mut body = Self {
            block: ir::blocks(for_each)[0],
            operands: vec![],
            captured: vec![],
        };
        let mut inner = ir::arguments(body.block);
        for op in ir::descendants(for_each) {
            for value in ir::operands(op) {
                if !inner.contains(&value)
                    && !body.captured.contains(&value)
                    && !ir::is_constant(value)
                {
                    body.captured.push(value);
                }
            }
            inner.extend(ir::results(op));
            inner.extend(ir::blocks(op).into_iter().flat_map(ir::arguments));
            let Some((memref, indices)) = access(op) else {
                continue;
            };
            let key = body.key(&indices);
            if let Some(known) = body
                .operands
                .iter_mut()
                .find(|operand| operand.memref == memref)
            {
                known.keys.push(key);
                continue;
            }
            let (sizes, element) = ir::shape(memref.r#type()).expect("a memref");
            let combiner =
                ir::integer_attribute(op, "combiner").map(|case| Combiner::ALL[case as usize]);
            let reset = ir::operands(for_each).contains(&memref);
            body.operands.push(Operand {
                memref,
                element,
                sizes,
                combiner,
                reset,
                keys: vec![key],
            });
        }
        body
    }

    pub fn key(&self, indices: &[Val<'a>]) -> Key {
        match ir::arguments(self.block)
            .iter()
            .position(|argument| Some(argument) == indices.first())
        {
            Some(0) => Key::Row,
            Some(1) => Key::Column,
            Some(3) => Key::Position,
            _ => Key::Other,
        }
    }

    pub fn takes_position(&self) -> bool {
        ir::arguments(self.block).len() == 4
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Operand<'a>> {
        self.operands
            .iter()
            .filter(|operand| operand.combiner.is_some())
    }

    /// Whether some output goes by coordinates, and is updated by `key`.
    pub fn updates_by(&self, key: Key) -> bool {
        self.outputs()
            .any(|output| output.by_coordinate() && output.keys.contains(&key))
    }

    /// What is to be done with each entry of `stream`.
    pub fn actions(&self, storage: Storage, stream: Stream) -> Vec<Action> {
        let all = [(false, false), (false, true), (true, false), (true, true)];
        let wanted = |action: &Action| match stream {
            Stream::Pairs => true,
            _ if storage == Storage::Both && action.scatters() => false,
            _ => action.swapped == (stream == Stream::Columns),
        };
        let used = |action: &Action| {
            self.updates_by(action.key())
                || !action.by_column && self.outputs().any(|output| !output.by_coordinate())
        };
        all.map(|(swapped, by_column)| Action { swapped, by_column })
            .into_iter()
            .filter(wanted)
            .filter(used)
            .collect()
    }

    /// Why threads that each own some stored rows could update the same element, if they could.
    pub fn obstacle(&self, layout: &Layout) -> Option<&'static str> {
        let by_position = |output: &Operand| output.keys.iter().all(|&key| key == Key::Position);
        if self
            .outputs()
            .any(|output| !output.by_coordinate() && !by_position(output))
        {
            return Some("an update goes by neither the row, the column nor the position");
        }
        let streams = layout
            .streams()
            .iter()
            .filter(|&&stream| stream != Stream::Pairs);
        let mut actions = streams.flat_map(|&stream| self.actions(layout.storage, stream));
        actions
            .any(|action| action.scatters() && self.updates_by(action.key()))
            .then_some("updates scatter across the stored rows; the transform `own` prevents that")
    }

    /// Whether several entries, padding among them, can go through the body as lanes of vectors.
    pub fn is_lanewise(&self) -> bool {
        let straight = ir::children(self.block)
            .into_iter()
            .all(|op| ir::blocks(op).is_empty());
        straight && is_lanewise(self.block) && self.outputs().all(Operand::by_coordinate)
    }
}

/// Whether `block` is arithmetic that cannot trap, accesses at indices that it does not compute,
/// and branches on conditions from outside it.
pub fn is_lanewise(block: Blk) -> bool {
    let parent = block
        .parent_operation()
        .expect("the block is in an operation");
    let ops = ir::descendants(parent);
    let given = |value: &Val| {
        ir::is_constant(*value) || ir::definition(*value).is_none_or(|op| !ops.contains(&op))
    };
    ops.iter().all(|&op| {
        let name = ir::name(op);
        if let Some((_, indices)) = access(op) {
            return indices.iter().all(given);
        }
        if name == "scf.if" || name == "scf.yield" {
            let outside = |value: &Val| given(value) && !ir::arguments(block).contains(value);
            return ir::results(op).is_empty() && ir::operands(op).iter().all(outside);
        }
        let traps =
            name.ends_with('i') && ["div", "rem", "pow"].iter().any(|part| name.contains(part));
        let scalar = |value: Val| !value.r#type().is_shaped();
        (name.starts_with("arith.") || name.starts_with("math."))
            && !traps
            && ir::operands(op)
                .into_iter()
                .chain(ir::results(op))
                .all(scalar)
    })
}
