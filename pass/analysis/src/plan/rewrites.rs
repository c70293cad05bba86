//! Where a body can be made faster on one core without changing a bit.

use super::{Plan, Prefetch};
use crate::host::Host;
use crate::induction::{Induction, both_must_be};
use crate::model::*;
use crate::nest::Nest;
use crate::poly::Poly;
use std::collections::{BTreeMap, BTreeSet};

/// The most instructions in a loop that is copied for each SIMD lane.
const MAX_LANE_INSTS: usize = 96;
/// The most blocks on the paths through an iteration of a search.
const MAX_SEARCH_BLOCKS: usize = 32;

#[derive(Default)]
pub struct Rewrites {
    pub searches: BTreeMap<Loop, Search>,
    pub lanes: BTreeMap<Loop, Lanes>,
    pub prefetches: Vec<Prefetch>,
}

impl Rewrites {
    pub fn pay_on_one_thread(&self) -> bool {
        !self.searches.is_empty() || !self.lanes.is_empty()
    }
}

/// An inner loop whose iterations do nothing unless an element of a list equals a key.
pub struct Search {
    pub load: Value,
    /// The element as it is compared: the load, or the load widened.
    pub element: Value,
    pub key: Value,
    /// The address of the first element.
    pub start: Poly,
    /// If the loop always reads its whole list: the outermost loop, perhaps itself, at whose start
    /// that list is known and sure to be read.
    pub whole_from: Option<Loop>,
    /// Nothing is left to do after the last iteration that finds the key.
    pub ends_idle: bool,
}

impl Search {
    pub fn all(g: &Graph, nest: &Nest) -> BTreeMap<Loop, Search> {
        let inner = g
            .family(nest.top)
            .into_iter()
            .filter(|&of| of != nest.top && g[of].children.is_empty());
        inner
            .filter_map(|of| {
                Some((
                    of,
                    g.insts(of).find_map(|test| Search::by(g, nest, of, test))?,
                ))
            })
            .collect()
    }

    fn by(g: &Graph, nest: &Nest, of: Loop, test: Value) -> Option<Search> {
        let Op::Cmp(pred @ (Pred::Eq | Pred::Ne)) = g[test].op else {
            return None;
        };
        let (element, key) = (g[test].args[0], g[test].args[1]);
        let (element, key) = if g.defines(of, key) {
            (key, element)
        } else {
            (element, key)
        };
        let load = if matches!(g[element].op, Op::Cast(Cast::Extend(_))) {
            g[element].args[0]
        } else {
            element
        };
        if g.defines(of, key)
            || !nest.relied.contains(&load)
            || !g.defines(of, load)
            || !matches!(g[load].ty, Ty::Int(8 | 16 | 32 | 64))
        {
            return None;
        }
        let (start, stride) = nest.forms.of(g, g[load].args[0]).affine_in(g, of)?;
        let adjacent = stride.as_constant() == Some(g[load].ty.bytes().into());
        let miss = Miss {
            g,
            of,
            known: [(test, pred == Pred::Ne), nest.trips.get(&of)?.compare],
        };
        let idle = g.dominates(g.block_of(load), g[of].latch)
            && miss.is_idle(&mut vec![g[of].header], &mut 0);
        if !adjacent || !idle {
            return None;
        }
        let whole_from = nest
            .exact_last(g, of)
            .filter(|_| nest.side_exits.is_empty())
            .and_then(|last| {
                let is_known_before = |&inner: &Loop| {
                    let outer = g[inner].parent.filter(|&outer| outer != nest.top)?;
                    (g.always_runs(g[inner].preheader, outer)
                        && !start.varies_in(g, outer)
                        && !g.defines(outer, last))
                    .then_some(outer)
                };
                std::iter::successors(Some(of), is_known_before).last()
            });
        let escapes = g
            .insts(of)
            .any(|inst| nest.users(inst).iter().any(|&user| !g.defines(of, user)));
        // The last iteration is like the others if nothing but the latch asks whether it is the last.
        let (compare, _) = miss.known[1];
        let only_ends = nest.users(compare).is_empty()
            && g[of]
                .blocks
                .iter()
                .filter(|&&block| g[block].exit.condition() == Some(compare))
                .count()
                == 1;
        Some(Search {
            load,
            element,
            key,
            start,
            whole_from,
            ends_idle: !escapes && only_ends,
        })
    }
}

/// An iteration before the last in which the element is not the key.
struct Miss<'g> {
    g: &'g Graph,
    of: Loop,
    known: [(Value, bool); 2],
}

impl Miss<'_> {
    /// Whether every way on from the path writes nothing and carries every value over unchanged.
    fn is_idle(&self, path: &mut Vec<Block>, visited: &mut usize) -> bool {
        let (g, block) = (self.g, *path.last().expect("a path is not empty"));
        *visited += 1;
        if *visited > MAX_SEARCH_BLOCKS
            || g[block]
                .insts
                .iter()
                .any(|&inst| g[inst].op.is_write() || g[inst].op == Op::Math)
        {
            return false;
        }
        let succs = match g[block].exit {
            Exit::Branch(condition) => self
                .truth(condition, path)
                .map(|truth| vec![g[block].succs[usize::from(!truth)]]),
            _ => None,
        };
        succs
            .unwrap_or_else(|| g[block].succs.clone())
            .into_iter()
            .all(|to| {
                if to == g[self.of].header {
                    let mut carried = g.phis(to).filter(|&phi| Induction::of(g, phi).is_none());
                    return carried.all(|phi| self.resolve(g.first_and_next(phi).1, path) == phi);
                }
                path.push(to);
                let idle = g.contains(self.of, to) && self.is_idle(path, visited);
                path.pop();
                idle
            })
    }

    /// The value that a phi or a select stands for on this path.
    fn resolve(&self, value: Value, path: &[Block]) -> Value {
        let inst = &self.g[value];
        match (
            &inst.op,
            path.iter().position(|&block| Some(block) == inst.block),
        ) {
            (Op::Phi, Some(at @ 1..)) => self.resolve(self.g.incoming(value, path[at - 1]), path),
            (Op::Select, Some(_)) => match self.truth(inst.args[0], path) {
                Some(truth) => self.resolve(inst.args[if truth { 1 } else { 2 }], path),
                None => value,
            },
            _ => value,
        }
    }

    fn truth(&self, value: Value, path: &[Block]) -> Option<bool> {
        let (g, value) = (self.g, self.resolve(value, path));
        let known = self
            .known
            .iter()
            .find(|(known, _)| *known == value)
            .map(|&(_, truth)| truth);
        known.or(g.as_int(value).map(|int| int != 0)).or_else(|| {
            [true, false]
                .into_iter()
                .filter(|_| g.defines(self.of, value))
                .find_map(|both| {
                    let parts = both_must_be(g, value, both)?.map(|part| self.truth(part, path));
                    if parts.contains(&Some(!both)) {
                        Some(!both)
                    } else {
                        (parts == [Some(both); 2]).then_some(both)
                    }
                })
        })
    }
}

/// A loop whose iterations are independent and all take the same path, through a sum that must
/// keep its order. Several of them can run in step, one in each SIMD lane.
pub struct Lanes {
    /// The values that differ from lane to lane.
    pub varying: BTreeSet<Value>,
    /// The width of the floats that are summed.
    pub bits: u32,
    /// Loads in inner loops whose lanes are adjacent in memory.
    pub across: BTreeSet<Value>,
    /// Loads that move on by one element in each iteration of their inner loop.
    pub along: BTreeSet<Value>,
}

impl Lanes {
    pub fn all(
        g: &Graph,
        host: &dyn Host,
        plan: &Plan,
        top_is_free: bool,
    ) -> BTreeMap<Loop, Lanes> {
        let nest = &plan.nest;
        let is_free = |of: Loop| {
            let inside = || {
                nest.accesses
                    .iter()
                    .filter(|access| g.defines(of, access.inst))
            };
            let apart = |write: Value, other: Value| {
                plan.classes
                    .get(&write)
                    .zip(plan.classes.get(&other))
                    .is_some_and(|(&a, &b)| plan.apart.contains(&(a, b)))
            };
            let mut pairs = inside()
                .filter(|access| access.writes)
                .flat_map(|write| inside().map(move |other| (write, other)));
            pairs.all(|(write, other)| {
                !write.may_hit(other, g, host, nest.top)
                    || apart(write.inst, other.inst)
                    || write.in_lockstep(other, g, of)
            })
        };
        let parents = g.family(nest.top).into_iter().filter(|&of| {
            !g[of].children.is_empty()
                && g[of]
                    .children
                    .iter()
                    .all(|&child| g[child].children.is_empty())
        });
        let found = parents.filter_map(|of| Some((of, Lanes::of(g, nest, of)?)));
        found
            .filter(|&(of, _)| {
                if of == nest.top {
                    top_is_free
                } else {
                    is_free(of)
                }
            })
            .collect()
    }

    fn of(g: &Graph, nest: &Nest, of: Loop) -> Option<Lanes> {
        nest.exact_last(g, of)?;
        let movable = g.insts(of).all(|inst| {
            g[inst].op.is_pure()
                || matches!(g[inst].op, Op::Phi | Op::Load { .. } | Op::Store { .. })
        });
        let escapes = g.insts(of).any(|inst| {
            nest.is_result(inst) || nest.users(inst).iter().any(|&user| !g.defines(of, user))
        });
        let counts = g.phis(g[of].header).all(|phi| nest.is_induction(g, phi));
        if !movable
            || escapes
            || !counts
            || !nest.locals.is_empty()
            || g.insts(of).count() > MAX_LANE_INSTS
        {
            return None;
        }
        let (mut varying, mut work) = (
            BTreeSet::new(),
            g.phis(g[of].header)
                .chain([g[of].counter])
                .collect::<Vec<_>>(),
        );
        while let Some(value) = work.pop() {
            if varying.insert(value) {
                work.extend(nest.users(value));
            }
        }
        let forks = g[of]
            .blocks
            .iter()
            .filter(|&&block| block != g[of].latch && nest.forks(g, block));
        if forks
            .filter_map(|&block| g[block].exit.condition())
            .any(|condition| varying.contains(&condition))
        {
            return None;
        }
        let carried = g[of]
            .children
            .iter()
            .flat_map(|&child| g.phis(g[child].header))
            .filter(|phi| varying.contains(phi));
        let bits = carried.into_iter().find_map(|phi| match g[phi].ty {
            Ty::Float(bits) => Some(bits),
            _ => None,
        })?;
        let mut lanes = Lanes {
            varying,
            bits,
            across: BTreeSet::new(),
            along: BTreeSet::new(),
        };
        for access in nest
            .accesses
            .iter()
            .filter(|access| lanes.varying.contains(&access.inst) && !access.writes)
        {
            let inner = g[g.block_of(access.inst)]
                .owner
                .filter(|&inner| g[inner].parent == Some(of));
            let Some(inner) = inner.filter(|_| g[access.inst].ty == Ty::Float(bits)) else {
                continue;
            };
            let width = Some(i64::from(bits / 8));
            if let Some((rest, stride)) = access.form.split(g[of].counter)
                && stride.as_constant() == width
                && rest.values().all(|value| !lanes.varying.contains(&value))
            {
                lanes.across.insert(access.inst);
            } else if access
                .form
                .affine_in(g, inner)
                .is_some_and(|(_, stride)| stride.as_constant() == width)
            {
                lanes.along.insert(access.inst);
            }
        }
        Some(lanes)
    }
}
