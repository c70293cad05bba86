//! Running totals for a few rows of the outputs, which LLVM turns into registers.

use super::{
    Kernel,
    lanes::{Addresses, Lanes},
    operands::View,
};
use crate::{
    body::{Action, Operand},
    ir::V,
};

/// The widest output row that gets a window.
const MAX_WIDTH: i64 = 64;

pub struct Window<'a> {
    /// For each of the body's operands, its totals, if it has any.
    pub buffers: Vec<Option<V<'a>>>,
}

/// What closing a window does to the outputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Close {
    Combine,
    /// Its rows are consecutive and untouched so far, so the totals stand in for their reset.
    Reset,
}

/// The width of the operand's window during `actions`, if it has one.
pub fn width(operand: &Operand, view: &View, actions: &[Action]) -> Option<usize> {
    let updated = operand.combiner.is_some()
        && actions
            .iter()
            .any(|action| operand.keys.contains(&action.key()));
    let width = operand
        .width()
        .filter(|width| (1..=MAX_WIDTH).contains(width))?;
    (updated && view.in_stored_order).then_some(width as usize)
}

impl<'a> Kernel<'a, '_> {
    /// Runs `inside` with a window for the updates of `actions` to `count` stored `rows`.
    pub(super) fn with_window(
        &self,
        actions: &[Action],
        rows: &Lanes<'a>,
        count: usize,
        close: Close,
        inside: impl FnOnce(&Window<'a>),
    ) {
        let b = self.b;
        // Rows of one element make one vector. Wider rows are a vector each.
        let vectors = |width: usize| {
            if width == 1 {
                (1, count)
            } else {
                (count, width)
            }
        };
        let open = |(operand, view): (&Operand<'a>, &View<'a>)| {
            let (vectors, lanes) = vectors(width(operand, view, actions)?);
            let buffer = b.stack(operand.element, (vectors * lanes) as i64);
            let identity = operand.combiner?.identity(b, operand.element).splat(lanes);
            (0..vectors).for_each(|at| {
                buffer
                    .offset(operand.element, (at * lanes) as i64)
                    .store(identity)
            });
            Some(buffer)
        };
        let window = Window {
            buffers: self.operands().map(open).collect(),
        };
        inside(&window);
        for ((operand, view), buffer) in self.operands().zip(window.buffers) {
            let (Some(buffer), Some(combiner), Some(width)) =
                (buffer, operand.combiner, width(operand, view, actions))
            else {
                continue;
            };
            let (vectors, lanes) = vectors(width);
            for at in 0..vectors {
                let totals = buffer
                    .offset(operand.element, (at * lanes) as i64)
                    .load(b.shaped(operand.element, lanes));
                let start = view.memory.row(rows.lane(at));
                if close == Close::Reset && self.resets_late(operand, view) {
                    start.store(totals);
                } else if width == 1 {
                    view.memory
                        .addresses(std::slice::from_ref(rows), count)
                        .accumulate(combiner, totals);
                } else {
                    Addresses::Run(start).accumulate(combiner, totals);
                }
            }
        }
    }
}
