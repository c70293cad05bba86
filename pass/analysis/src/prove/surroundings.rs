//! Describes what ran before a loop only where it bears on the question.
//!
//! The branches on the way to a loop, and the choices that gave it its pointers, are at first
//! unknowns. That is sound, for it only assumes less. Each is defined once it is seen to depend on
//! a value that the query has described.

use super::{Instance, Query};
use crate::model::*;
use z3::ast::{Ast, Bool, Int};

/// How many operations back from a condition or a pointer its sources are looked for.
const MAX_STEPS: usize = 6;

/// An unknown whose definition is put off.
pub(super) enum Pending<'c> {
    /// That control leaves the first block for the second, if it reaches the first.
    Turn(Block, Block, Bool<'c>),
    /// A phi of pointers.
    Join(Value, Int<'c>),
}

/// Whether a pointer, on some path, is worked out from another.
fn is_offset(g: &Graph, pointer: Value, steps: usize) -> bool {
    match g[pointer].op {
        Op::Phi | Op::Select => {
            let mut args = g[pointer].args.iter();
            steps > 0 && args.any(|&arg| is_offset(g, arg, steps - 1))
        }
        ref op => matches!(op, Op::Index(_)),
    }
}

impl<'c> Query<'_, 'c> {
    fn may_put_off(&self, block: Block) -> bool {
        let mut scopes = self.scopes.iter();
        !self.is_eager
            && !self.scopes.is_empty()
            && scopes.all(|scope| !self.g.contains(scope.of, block))
    }

    /// That control leaves one block for the other, if it reaches the first.
    pub(super) fn turn(&mut self, from: Block, to: Block, at: Instance) -> Bool<'c> {
        if !matches!(self.g[from].exit, Exit::Branch(_)) || !self.may_put_off(from) {
            return self.describe_turn(from, to, at);
        }
        if let Some(known) = self.turns.get(&(from, to)) {
            return known.clone();
        }
        let unknown = self.unknown_truth();
        self.pending.push(Pending::Turn(from, to, unknown.clone()));
        self.turns.insert((from, to), unknown.clone());
        // A branch goes one way only.
        for &other in self.g[from].succs.iter().filter(|&&other| other != to) {
            if let Some(opposite) = self.turns.get(&(from, other)) {
                self.assume(&!(&unknown & opposite));
            }
        }
        unknown
    }

    /// A phi that is not carried round a loop.
    pub(super) fn join(&mut self, phi: Value, at: Instance) -> Int<'c> {
        let g = self.g;
        let is_choice =
            g[phi].ty == Ty::Ptr && g[phi].args.len() > 1 && !is_offset(g, phi, MAX_STEPS);
        let result = Int::fresh_const(self.context, "j");
        if is_choice && self.may_put_off(g.block_of(phi)) {
            self.pending.push(Pending::Join(phi, result.clone()));
            return result;
        }
        self.describe_join(phi, &result, at);
        result
    }

    /// Defines each unknown that bears on what is described, until none is left that does.
    pub(super) fn settle(&mut self) {
        while let Some(at) = self.pending.iter().position(|own| self.bears(own)) {
            match self.pending.swap_remove(at) {
                Pending::Turn(from, to, unknown) => {
                    let taken = self.describe_turn(from, to, Instance::AROUND);
                    self.assume(&unknown._eq(&taken));
                }
                Pending::Join(phi, result) => self.describe_join(phi, &result, Instance::AROUND),
            }
        }
    }

    fn bears(&self, pending: &Pending) -> bool {
        let g = self.g;
        match *pending {
            Pending::Join(phi, _) => {
                let mut args = g[phi].args.iter();
                args.any(|&arg| self.has_described_source(arg, None, MAX_STEPS))
            }
            Pending::Turn(from, to, _) => {
                // That an earlier loop ended says something only about that loop's own values.
                let left = g[from].owner.filter(|&owner| !g.contains(owner, to));
                left.is_some_and(|left| self.is_described(g[left].counter))
                    || matches!(g[from].exit, Exit::Branch(condition)
                        if self.has_described_source(condition, left, MAX_STEPS))
            }
        }
    }

    /// Whether the value is worked out from a described one, of the loop if one is given.
    fn has_described_source(&self, value: Value, within: Option<Loop>, steps: usize) -> bool {
        let (g, inst) = (self.g, &self.g[value]);
        if matches!(inst.op, Op::Int(_) | Op::Constant)
            || within.is_some_and(|of| !g.defines(of, value))
        {
            return false;
        }
        let is_understood = match inst.op {
            Op::Phi => inst.args.len() == 1 || inst.ty == Ty::Ptr,
            Op::Bin(_) | Op::Cast(_) | Op::Cmp(_) | Op::Select | Op::Index(_) => true,
            _ => false,
        };
        let mut args = inst.args.iter();
        self.is_described(value)
            || is_understood
                && steps > 0
                && args.any(|&arg| self.has_described_source(arg, within, steps - 1))
    }
}
