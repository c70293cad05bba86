//! The body's memrefs before and after the loop: resetting outputs, and permuted copies.

use super::{Kernel, lanes::Memory, window};
use crate::{
    body::{Action, Body, Operand},
    ir::V,
    layout::Layout,
    plan::Plan,
};

/// Where the loop finds one of the body's operands.
pub struct View<'a> {
    pub memory: Memory<'a>,
    /// The size of its first dimension.
    length: V<'a>,
    /// Its first index is the stored row or column.
    pub in_stored_order: bool,
    /// If `memory` is a permuted copy, the caller's memref and its length.
    copy_of: Option<(Memory<'a>, V<'a>)>,
}

impl<'a> View<'a> {
    /// Operands get permuted copies as far as the workspace goes. The others are reached through
    /// the permutation, entry by entry.
    pub fn all(layout: &Layout, body: &Body<'a>, plan: Plan<'a>, captured: &[V<'a>]) -> Vec<Self> {
        let b = plan.0.b;
        let mut used = 0;
        let view = |operand: &Operand<'a>| {
            let memref = captured[body
                .captured
                .iter()
                .position(|&value| value == operand.memref)
                .expect("captured")];
            let (mut strides, mut length) = (vec![], b.int(1));
            for (dimension, size) in operand.sizes.iter().enumerate().rev() {
                strides.insert(0, strides.first().map_or(length, |&inner| length * inner));
                length = size.map_or_else(|| memref.memref_size(dimension), |size| b.int(size));
            }
            let memory = Memory {
                ptr: memref.memref_data(),
                element: operand.element,
                strides,
            };
            let room = i64::from(layout.workspace) - used;
            match operand
                .staging_bytes()
                .filter(|&bytes| layout.is_permuted() && bytes <= room)
            {
                Some(bytes) => {
                    let copy = plan
                        .workspace()
                        .get()
                        .offset_bytes(plan.extent().round_up(64) * used);
                    used += bytes;
                    let copy = memory.with_ptr(copy);
                    Self {
                        memory: copy,
                        length: length.min(plan.extent()),
                        in_stored_order: true,
                        copy_of: Some((memory, length)),
                    }
                }
                None => {
                    let in_stored_order = operand.by_coordinate() && !layout.is_permuted();
                    Self {
                        memory,
                        length,
                        in_stored_order,
                        copy_of: None,
                    }
                }
            }
        };
        body.operands.iter().map(view).collect()
    }
}

fn fill<'a>(operand: &Operand<'a>, memory: &Memory<'a>, (first, end): (V<'a>, V<'a>)) {
    let b = first.b;
    let identity = operand
        .combiner
        .expect("only outputs are reset")
        .identity(b, memory.element);
    b.each(first * memory.width(), end * memory.width(), |at| {
        memory.ptr.offset(memory.element, at).store(identity)
    });
}

impl<'a> Kernel<'a, '_> {
    pub(super) fn operands(&self) -> impl Iterator<Item = (&Operand<'a>, &View<'a>)> {
        self.body.operands.iter().zip(&self.views)
    }

    /// Whether an output is reset a panel at a time, just before the panel updates it in cache.
    pub(super) fn resets_late(&self, operand: &Operand, view: &View) -> bool {
        operand.reset && view.in_stored_order && self.body.obstacle(self.layout).is_none()
    }

    /// Resets a panel's rows, but for the first `covered` where the windows of `actions` will.
    pub(super) fn reset_rows(
        &self,
        (first, end): (V<'a>, V<'a>),
        actions: &[Action],
        covered: V<'a>,
    ) {
        for (operand, view) in self
            .operands()
            .filter(|(operand, view)| self.resets_late(operand, view))
        {
            let first = window::width(operand, view, actions).map_or(first, |_| first + covered);
            fill(operand, &view.memory, (first, end.min(view.length)));
        }
    }

    pub(super) fn prepare_operands(&self) {
        let plan = self.plan;
        let stored_rows = match self.layout.format {
            Some(_) => plan.panel_starts().get().get(plan.panels().get()),
            None => plan.rows().get(),
        };
        let fill_from = |operand, memory: &Memory<'a>, start: V<'a>, length: V<'a>| {
            let (first, end) = self.share((length - start).max(0));
            fill(operand, memory, (start + first, start + end));
        };
        let mut others_depend = false;
        for (operand, view) in self.operands() {
            let late = self.resets_late(operand, view);
            if operand.reset {
                fill_from(
                    operand,
                    &view.memory,
                    if late { stored_rows } else { self.b.int(0) },
                    view.length,
                );
            }
            match &view.copy_of {
                Some((memory, length)) if operand.reset => {
                    fill_from(operand, memory, view.length, *length)
                }
                Some((memory, _)) => self.permute(operand, &view.memory, memory, view.length, true),
                None => {}
            }
            others_depend |= if operand.reset {
                !late
            } else {
                view.copy_of.is_some()
            };
        }
        if others_depend {
            self.b.barrier(self.threads);
        }
    }

    pub(super) fn finish_operands(&self) {
        let copies = self
            .operands()
            .filter(|(operand, view)| operand.combiner.is_some() && view.copy_of.is_some());
        for (number, (operand, view)) in copies.enumerate() {
            if number == 0 {
                self.b.barrier(self.threads);
            }
            let (memory, _) = view.copy_of.as_ref().expect("a copy");
            self.permute(operand, memory, &view.memory, view.length, false);
        }
    }

    /// Gathers this thread's share of the rows of `to`, into stored order or out of it.
    fn permute(
        &self,
        operand: &Operand<'a>,
        to: &Memory<'a>,
        from: &Memory<'a>,
        length: V<'a>,
        inwards: bool,
    ) {
        let numbers = if inwards {
            self.plan.original()
        } else {
            self.plan.renumbered()
        }
        .get();
        let bytes = operand.staging_bytes().expect("it has a copy");
        self.b.each_in(self.share(length), |row| {
            to.row(row).copy_bytes(from.row(numbers.get(row)), bytes)
        });
    }
}
