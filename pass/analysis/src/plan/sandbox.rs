//! The strategy for a loop that steers by what it writes, as a row does by its workspace.
//!
//! No ordinary inspector can look ahead of such a loop, so threads make a *trial* of it. Each takes
//! a part of the iterations, works out only what addresses and branches depend on, and writes only
//! to copies. It reads the program's memory only where that is known to be readable, and gives up
//! if it goes on too long, so no stale value can do harm. The runtime then finds whether any part
//! would see something other than it does in order.
//!
//! If none would, the parts *replay* the trial for real, with no test. They can do so in later
//! calls too, while all that the loop steers by stays as it was.

use super::conflicts::Conflict;
use super::strategy::Planner;
use super::thresholds::Threshold;
use super::{Array, Helper, Strategy, Test};
use crate::carried::{Carried, Carry};
use crate::model::*;
use crate::nest::{Access, Nest};
use crate::span::{Place, Reach, Span};
use compass_abi::{Kind, MAX_PANES, Role};
use std::collections::{BTreeMap, BTreeSet};

/// How a body's accesses are confined. A pane is a position in the strategy's list of arrays.
#[derive(Default)]
pub struct Sandbox {
    /// The pane of each access that is tested on its own.
    pub panes: BTreeMap<Value, usize>,
    /// The other reads, each of which is tested once for a whole loop.
    pub spans: Vec<(Span, usize)>,
    /// The pane of each of those reads.
    pub spanned: BTreeMap<Value, usize>,
    pub thresholds: Vec<(Threshold, usize)>,
    /// The loads, stores and calls that a trial must really make.
    pub steering: BTreeSet<Value>,
    /// The check that fails when a body gives up.
    pub check: usize,
}

impl Planner<'_> {
    pub(super) fn sandboxed(&mut self) -> Option<Strategy> {
        let (g, nest, carried) = (
            self.inspector.g,
            self.inspector.nest,
            self.inspector.carried,
        );
        let mut conflicts = self.found.conflicts.iter();
        if !conflicts.any(|conflict| self.is_workspace(conflict))
            || !is_harmless(g, nest)
            || !nest
                .accesses
                .iter()
                .all(|access| has_one_object(g, nest, access))
            || carried.any(|kind| matches!(kind, Carry::Streamed(_) | Carry::Replayed))
        {
            return None;
        }
        let (mut sandbox, mut arrays) = (Sandbox::default(), Vec::new());
        sandbox.copy_written(g, nest, &mut arrays)?;
        sandbox.test_reads(g, nest, &mut arrays)?;
        sandbox.find_steering(g, nest, carried, &mut arrays);
        for phi in carried.prepared() {
            arrays.push(Array {
                hull: self.slots.take(1),
                ..Array::new(phi, Role::Total, g[phi].ty.bytes())
            });
        }
        (arrays.len() <= MAX_PANES).then_some(())?;
        sandbox.check = self.check(
            Test::All(Vec::new()),
            "each thread stays in memory that it can read or copy".into(),
        );
        Some(Strategy {
            arrays,
            helper: Helper::Sandbox(sandbox),
            ..Strategy::new(Kind::Sandboxed, Vec::new())
        })
    }

    /// Whether inner loops read scattered elements of an array, and set them without regard to what
    /// it held. That is how a workspace is stamped or reset, and not how a solve updates its
    /// vector.
    fn is_workspace(&self, conflict: &Conflict) -> bool {
        let (g, nest) = (self.inspector.g, self.inspector.nest);
        let mut scattered = conflict.accesses(nest).filter(|access| {
            self.is_irregular(access) && g[g.block_of(access.inst)].owner != Some(nest.top)
        });
        let is_fresh = |write: &Access| {
            let sources = nest.sources(g, vec![g[write.inst].args[1]]);
            !conflict
                .accesses(nest)
                .any(|read| sources.contains(&read.inst))
        };
        scattered.clone().any(|access| !access.writes)
            && scattered.any(|access| access.writes && is_fresh(access))
    }
}

/// Whether the nest can go wrong only by its loads and stores, whatever values it meets.
fn is_harmless(g: &Graph, nest: &Nest) -> bool {
    nest.locals.is_empty()
        && g.insts(nest.top).all(|inst| match g[inst].op {
            Op::Phi | Op::Math => true,
            Op::Load { align } | Op::Store { align } => align <= 8,
            _ => g[inst].op.is_pure() && g[inst].flags.contains(Flags::SAFE),
        })
}

/// Whether all that lies between an access's addresses is the loop's own. Between rows with storage
/// of their own lies memory that another thread may take away.
fn has_one_object(g: &Graph, nest: &Nest, access: &Access) -> bool {
    let array = &g[access.array];
    !g.defines(nest.top, access.array)
        || array.op.is_load()
            && nest.steady.contains(&access.array)
            && !nest.forms.of(g, array.args[0]).varies_in(g, nest.top)
}

impl Sandbox {
    /// Whether all accesses of a pane are offsets from its array's start, and nothing else depends
    /// on that. A trial then holds for the same workspace at another address.
    pub fn can_move(&self, g: &Graph, nest: &Nest, pane: usize, array: &Array) -> bool {
        let (mut work, mut reached) = (vec![array.array], 0);
        while let Some(value) = work.pop() {
            for &user in nest.users(value) {
                match g[user].op {
                    _ if g[user].args[1..].contains(&value) => return false,
                    Op::Index(_) if !nest.is_result(user) => work.push(user),
                    _ if self.panes.get(&user) == Some(&pane) => reached += 1,
                    _ => return false,
                }
            }
        }
        let is_own = |access: &Access| self.panes.get(&access.inst) == Some(&pane);
        let mut others = nest.accesses.iter().filter(|access| !is_own(access));
        matches!(array.role, Role::Marker | Role::Scratch)
            && others.all(|access| access.form.values().all(|value| value != array.array))
            && !g.defines(nest.top, array.array)
            && reached == self.panes.values().filter(|&&own| own == pane).count()
    }

    /// Gives a pane to each array that the nest writes.
    fn copy_written(&mut self, g: &Graph, nest: &Nest, arrays: &mut Vec<Array>) -> Option<()> {
        for write in nest.accesses.iter().filter(|access| access.writes) {
            if self.panes.contains_key(&write.inst) {
                continue;
            }
            let own = nest.accesses.iter().filter(|access| {
                access.array == write.array
                    && !nest.relied.contains(&access.inst)
                    && g.defines(nest.top, access.inst)
            });
            let width @ (1 | 2 | 4 | 8) = write.fixed_size()? else {
                return None;
            };
            own.clone()
                .all(|access| access.size == write.size)
                .then_some(())?;
            let pane = arrays.len();
            self.panes
                .extend(own.clone().map(|access| (access.inst, pane)));
            let mut loads = own.filter(|access| !access.writes).peekable();
            let is_read = loads.peek().is_some();
            let tests: Option<Vec<_>> = loads
                .map(|load| Threshold::all(g, nest, load.inst))
                .collect();
            let role = match tests {
                _ if !is_read => Role::Output,
                Some(tests) => {
                    let tests = tests.into_iter().flatten();
                    self.thresholds.extend(tests.map(|test| (test, pane)));
                    Role::Marker
                }
                None => Role::Scratch,
            };
            arrays.push(Array::new(write.array, role, width as u32));
        }
        Some(())
    }

    /// Finds the arrays that addresses, branches and running totals depend on, also by way of a
    /// copy.
    fn find_steering(&mut self, g: &Graph, nest: &Nest, carried: &Carried, arrays: &mut [Array]) {
        let addresses = nest.accesses.iter().map(|access| access.address);
        let markers = self
            .panes
            .iter()
            .filter(|&(_, &pane)| arrays[pane].role == Role::Marker);
        let thresholds = self
            .thresholds
            .iter()
            .map(|(threshold, _)| threshold.value)
            .chain(markers.map(|(&inst, _)| inst));
        let mut work: Vec<_> = nest
            .conditions(g)
            .chain(addresses)
            .chain(thresholds)
            .chain(carried.prepared())
            .collect();
        while !work.is_empty() {
            for load in nest.sources(g, std::mem::take(&mut work)) {
                self.steering.insert(load);
                let pane = self.panes.get(&load).or(self.spanned.get(&load));
                if let Some(&pane) = pane.filter(|&&pane| !arrays[pane].steers) {
                    arrays[pane].steers = true;
                    let stores = self
                        .panes
                        .iter()
                        .filter(|&(&inst, &own)| own == pane && g[inst].op.is_store());
                    work.extend(stores.map(|(&store, _)| g[store].args[1]));
                }
            }
        }
    }

    /// Gives a pane to each of the other reads.
    fn test_reads(&mut self, g: &Graph, nest: &Nest, arrays: &mut Vec<Array>) -> Option<()> {
        let reach = Reach {
            scans: false,
            ..Reach::HULL
        };
        for read in &nest.accesses {
            if self.panes.contains_key(&read.inst) {
                continue;
            }
            let span = Span::of(g, nest, [read].into_iter(), reach).pop()?;
            if let Some(&(_, pane)) = self.spans.iter().find(|(known, _)| *known == span) {
                self.spanned.insert(read.inst, pane);
                continue;
            } else if let Place::Before(_) = span.place {
                self.panes.insert(read.inst, arrays.len());
            } else {
                self.spanned.insert(read.inst, arrays.len());
                self.spans.push((span, arrays.len()));
            }
            let width = read.fixed_size()?.try_into().ok()?;
            arrays.push(Array::new(read.array, Role::Input, width));
        }
        Some(())
    }
}
