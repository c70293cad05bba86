//! Which memory instructions can meet, and what can write between two points of a function.

use crate::host::{Host, Touched};
use crate::model::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most blocks that a search for writes visits before it assumes one.
const MAX_BLOCKS: usize = 512;

/// Follows a pointer back through the offsets that `strips` accepts. Where paths or iterations
/// lead to different pointers, the place where they meet is the answer.
fn strip(g: &Graph, pointer: Value, strips: &impl Fn(Value) -> bool) -> Value {
    let straight = |mut value: Value| {
        while matches!(g[value].op, Op::Index(_)) && strips(value) {
            value = g[value].args[0];
        }
        value
    };
    let start = straight(pointer);
    let (mut seen, mut work, mut found) = (FxHashSet::default(), vec![start], None);
    while let Some(value) = work.pop() {
        if !seen.insert(value) {
            continue;
        }
        match g[value].op {
            Op::Phi if strips(value) => work.extend(g[value].args.iter().map(|&arg| straight(arg))),
            Op::Select if strips(value) => {
                work.extend(g[value].args[1..].iter().map(|&arg| straight(arg)))
            }
            _ if found.replace(value).is_some() => return start,
            _ => {}
        }
    }
    found.unwrap_or(start)
}

/// The pointer that an address is derived from.
pub fn object(g: &Graph, address: Value) -> Value {
    strip(g, address, &|_| true)
}

/// The array that an address indexes, as a loop sees it. Two parts of one object are two arrays
/// if the function works out where they start before the loop.
pub fn array(g: &Graph, address: Value, of: Loop) -> Value {
    strip(g, address, &|step| {
        g.defines(of, step)
            || matches!(g[step].op, Op::Index(_)) && g.as_int(g[step].args[1]).is_some()
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Point {
    After(Value),
    End(Block),
}

pub fn may_write(
    g: &Graph,
    host: &dyn Host,
    writer: Value,
    access: Value,
    within: Option<Loop>,
) -> bool {
    may_write_part(g, host, writer, (access, true), within)
}

/// The same, for a copy's source if the flag is set, and else for its destination.
pub fn may_write_part(
    g: &Graph,
    host: &dyn Host,
    writer: Value,
    (access, source): (Value, bool),
    within: Option<Loop>,
) -> bool {
    let inst = &g[writer];
    let writes =
        inst.op.is_write() || inst.op == Op::Lifetime || inst.flags.contains(Flags::WRITES);
    writes
        && match (inst.origin, g[access].origin) {
            (Some(writer), Some(inst)) => host.may_write(
                writer,
                Touched { inst, source },
                within.and_then(|of| g[g[of].header].origin),
            ),
            _ => true,
        }
}

/// The instructions that may change what `access` touches, on some way from `from` to the end of
/// the block `to`, within one iteration of the loops around `from`. `None` if `to` is not on such
/// a way, or there is too much to search.
pub fn writers_between(
    g: &Graph,
    host: &dyn Host,
    from: Point,
    to: Block,
    access: Value,
) -> Option<Vec<Value>> {
    let start = match from {
        Point::After(inst) => g.block_of(inst),
        Point::End(block) => block,
    };
    if g[start].rank > g[to].rank || g[start].owner.is_some_and(|owner| !g.contains(owner, to)) {
        return None;
    }
    let (mut seen, mut work, mut found) = (FxHashSet::default(), vec![to], Vec::new());
    while let Some(block) = work.pop() {
        if g[block].rank < g[start].rank || !seen.insert(block) {
            continue;
        }
        if seen.len() > MAX_BLOCKS {
            return None;
        }
        let insts = g[block].insts.iter().copied();
        let after = insts
            .rev()
            .take_while(|&inst| from != Point::After(inst) && from != Point::End(block));
        found.extend(after.filter(|&inst| may_write(g, host, inst, access, None)));
        if block != start {
            work.extend(&g[block].preds);
        }
    }
    Some(found)
}

/// A function's loads, stores and promises, by the object that they address.
pub struct ByObject(FxHashMap<Value, Vec<Value>>);

impl ByObject {
    pub fn new(g: &Graph) -> ByObject {
        let mut index = FxHashMap::<Value, Vec<Value>>::default();
        for &inst in g.body.iter().flat_map(|&block| &g[block].insts) {
            if matches!(
                g[inst].op,
                Op::Load { .. } | Op::Store { .. } | Op::Promise { .. }
            ) {
                index
                    .entry(object(g, g[inst].args[0]))
                    .or_default()
                    .push(inst);
            }
        }
        ByObject(index)
    }

    /// Those that address the same object, in reverse post-order.
    pub fn near(&self, g: &Graph, address: Value) -> &[Value] {
        self.0.get(&object(g, address)).map_or(&[], Vec::as_slice)
    }
}

/// The value that a load read, or a store wrote.
pub fn moved_value(g: &Graph, access: Value) -> Value {
    if g[access].op.is_store() {
        g[access].args[1]
    } else {
        access
    }
}
