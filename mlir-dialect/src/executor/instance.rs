//! Copying the body for a group of entries, as vector code where it allows.
//!
//! Lanes are entries of different rows if the body is straight-line arithmetic. Otherwise entries
//! go one at a time, and lanes are the iterations of the body's own short inner loops.

use std::{collections::HashMap, ffi::c_void};

use melior::ir::{RegionLike, TypeLike, ValueLike, operation::OperationLike};

use super::{Kernel, lanes::Lanes, window::Window};
use crate::{
    body::{self, Action, Key},
    ir::{self, Op, V, Val},
    layout::Values,
    plan::is_entry,
};

/// The longest inner loop that becomes one vector.
const MAX_LANES: i64 = 128;

/// Stored entries that go through the body together.
#[derive(Clone)]
pub struct Group<'a> {
    pub row: Lanes<'a>,
    pub column: Lanes<'a>,
    /// The stored values, one a lane.
    pub bits: V<'a>,
    pub values: Values,
    pub position: Option<Lanes<'a>>,
    pub padded: bool,
}

/// A window, and each lane's row in it.
pub type Sink<'a, 'w> = Option<(&'w Window<'a>, Lanes<'a>)>;

impl<'a> Kernel<'a, '_> {
    /// Runs `actions` on a group. Their updates go to `sink`, for the operands that it has.
    pub(super) fn apply(&self, actions: &[Action], group: &Group<'a>, sink: Sink<'a, '_>) {
        let lanes = group.bits.lanes();
        if actions.is_empty() {
            return;
        }
        if self.body.is_lanewise() || (lanes == 1 && !group.padded) {
            return actions
                .iter()
                .for_each(|&action| Instance::run(self, action, group, sink.clone()));
        }
        for lane in 0..lanes {
            let pick = |lanes: &Lanes<'a>| Lanes::Same(lanes.lane(lane));
            let one = Group {
                row: pick(&group.row),
                column: pick(&group.column),
                bits: group.bits.lane(lane),
                values: group.values,
                position: group.position.as_ref().map(pick),
                padded: false,
            };
            let sink = sink.as_ref().map(|(window, rows)| (*window, pick(rows)));
            self.b
                .when(is_entry(one.bits), || self.apply(actions, &one, sink));
        }
    }
}

struct Instance<'a, 'k> {
    kernel: &'k Kernel<'a, 'k>,
    action: Action,
    lanes: usize,
    /// Which lanes are not padding.
    live: Option<V<'a>>,
    /// The body's row and column, in the stored numbering.
    stored: [Lanes<'a>; 2],
    sink: Sink<'a, 'k>,
    values: HashMap<*const c_void, Lanes<'a>>,
}

impl<'a, 'k> Instance<'a, 'k> {
    fn run(kernel: &'k Kernel<'a, 'k>, action: Action, group: &Group<'a>, sink: Sink<'a, 'k>) {
        let lanes = group.bits.lanes();
        let single = |value: &Lanes<'a>| {
            if lanes == 1 {
                Lanes::Same(value.lane(0))
            } else {
                value.clone()
            }
        };
        let mut stored = [&group.row, &group.column].map(single);
        if action.swapped {
            stored.reverse();
        }
        let sink = sink.map(|(window, rows)| (window, single(&rows)));
        let value = Lanes::of(kernel.layout.decode(group.values, group.bits));
        let seen = stored.iter().map(|number| kernel.original(number, lanes));
        let seen = seen
            .chain([value])
            .chain(group.position.as_ref().map(single));
        let arguments = ir::arguments(kernel.body.block).into_iter().zip(seen);
        let captured = kernel
            .body
            .captured
            .iter()
            .copied()
            .zip(kernel.captured.iter().copied().map(Lanes::Same));
        let values = arguments
            .chain(captured)
            .map(|(old, new)| (ir::identity(old), new))
            .collect();
        let live = group.padded.then(|| is_entry(group.bits));
        Self {
            kernel,
            action,
            lanes,
            live,
            stored,
            sink,
            values,
        }
        .ops(&ir::children(kernel.body.block));
    }

    fn get(&mut self, value: Val<'a>) -> Lanes<'a> {
        if let Some(known) = self.values.get(&ir::identity(value)) {
            return known.clone();
        }
        // A constant from outside. It is copied for each use, so that the copy dominates the use.
        self.copy(ir::definition(value).expect("only constants are not captured"));
        self.values
            .remove(&ir::identity(value))
            .expect("the copy has a result")
    }

    fn set(&mut self, old: &[Val<'a>], new: &[Val<'a>], wrap: fn(V<'a>) -> Lanes<'a>) {
        let pairs = old.iter().zip(new);
        self.values
            .extend(pairs.map(|(&old, &new)| (ir::identity(old), wrap(self.kernel.b.wrap(new)))));
    }

    fn ops(&mut self, ops: &[Op<'a>]) {
        for &op in ops {
            if let Some((memref, indices)) = body::access(op) {
                self.access(op, memref, &indices);
            } else if !self.loop_as_lanes(op) {
                self.copy(op);
            }
        }
    }

    fn access(&mut self, op: Op<'a>, memref: Val<'a>, indices: &[Val<'a>]) {
        let kernel = self.kernel;
        let number = kernel
            .body
            .operands
            .iter()
            .position(|operand| operand.memref == memref)
            .expect("an operand");
        let (operand, view) = (&kernel.body.operands[number], &kernel.views[number]);
        let by_column = operand.by_coordinate() && kernel.body.key(indices) == Key::Column;
        let mut indices: Vec<_> = indices.iter().map(|&index| self.get(index)).collect();
        if view.in_stored_order {
            indices[0] = self.stored[usize::from(by_column)].clone();
        }
        let Some(combiner) = operand.combiner else {
            let loaded = view
                .memory
                .addresses(&indices, self.lanes)
                .load(operand.element, self.lanes);
            self.values.insert(ir::identity(ir::results(op)[0]), loaded);
            return;
        };
        if by_column != self.action.by_column {
            return;
        }
        let mut memory = view.memory.clone();
        if let Some((window, rows)) = &self.sink
            && let Some(ptr) = window.buffers[number]
        {
            (memory.ptr, indices[0]) = (ptr, rows.clone());
        }
        let mut value = self.get(ir::operands(op)[0]).vector(self.lanes);
        if let Some(live) = self.live {
            value = live.select(
                value,
                combiner
                    .identity(kernel.b, operand.element)
                    .splat(self.lanes),
            );
        }
        memory
            .addresses(&indices, self.lanes)
            .accumulate(combiner, value);
    }

    /// Runs all the iterations of `op` at once, if it is a loop that allows that.
    fn loop_as_lanes(&mut self, op: Op<'a>) -> bool {
        if self.lanes != 1 || ir::name(op) != "scf.for" {
            return false;
        }
        let bounds: Vec<_> = ir::operands(op).into_iter().map(ir::constant).collect();
        let &[Some(start), Some(end), Some(1)] = &bounds[..] else {
            return false;
        };
        let block = ir::blocks(op)[0];
        let counter = ir::arguments(block)[0];
        if !(2..=MAX_LANES).contains(&end.saturating_sub(start))
            || !counter.r#type().is_index()
            || !body::is_lanewise(block)
        {
            return false;
        }
        self.values
            .insert(ir::identity(counter), Lanes::Run(self.kernel.b.int(start)));
        self.lanes = (end - start) as usize;
        let ops = ir::children(block);
        self.ops(ops.split_last().expect("a terminator").1);
        self.lanes = 1;
        true
    }

    /// Copies an operation with its regions, on vectors if an operand differs between lanes.
    fn copy(&mut self, op: Op<'a>) {
        let b = self.kernel.b;
        let inputs: Vec<_> = ir::operands(op)
            .into_iter()
            .map(|old| (old, self.get(old)))
            .collect();
        let lanes = if inputs.iter().all(|(_, new)| new.is_same()) {
            1
        } else {
            self.lanes
        };
        let operand = |(old, new): &(Val<'a>, Lanes<'a>)| {
            if old.r#type().is_index() {
                new.vector(lanes).to_index()
            } else {
                new.vector(lanes)
            }
        };
        let operands: Vec<_> = inputs.iter().map(operand).collect();
        let types = |values: Vec<Val<'a>>| {
            values
                .iter()
                .map(|value| b.shaped(value.r#type(), lanes))
                .collect::<Vec<_>>()
        };
        let regions: Vec<_> = op
            .regions()
            .map(|region| region.first_block().map(ir::arguments).map(types))
            .collect();
        let attributes: Vec<_> = op.attributes().collect();
        let new = b.create(
            &ir::name(op),
            &operands,
            &types(ir::results(op)),
            &attributes,
            &regions,
        );
        self.set(
            &ir::results(op),
            &ir::results(new),
            if lanes == 1 {
                Lanes::Same
            } else {
                Lanes::Vector
            },
        );
        for (old, new) in ir::blocks(op).into_iter().zip(ir::blocks(new)) {
            self.set(&ir::arguments(old), &ir::arguments(new), Lanes::Same);
            b.inside(new, || self.ops(&ir::children(old)));
        }
    }
}
