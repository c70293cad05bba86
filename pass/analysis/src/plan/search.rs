//! Inner loops that look for a key in a list.

use super::rewrites::is_self_contained;
use crate::induction::{Induction, both_must_be};
use crate::model::*;
use crate::nest::Nest;
use crate::poly::Poly;
use std::collections::BTreeMap;

/// The most blocks on the paths through an iteration of a search.
const MAX_SEARCH_BLOCKS: usize = 32;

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
    /// The address of the first key, if the loop around this one does nothing but look for adjacent
    /// keys.
    pub keys: Option<Poly>,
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
            || ![load, key]
                .iter()
                .all(|&own| matches!(g[own].ty, Ty::Int(8 | 16 | 32 | 64)))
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
        // The last iteration is like the others if nothing but the latch asks whether it is the
        // last.
        let (compare, _) = miss.known[1];
        let only_ends = nest.users(compare).is_empty()
            && g[of]
                .blocks
                .iter()
                .filter(|&&block| g[block].exit.condition() == Some(compare))
                .count()
                == 1;
        let ends_idle = !escapes && only_ends;
        Some(Search {
            load,
            element,
            key,
            start,
            whole_from,
            ends_idle,
            keys: whole_from
                .filter(|&from| from != of && ends_idle)
                .and_then(|_| first_key(g, nest, of, key)),
        })
    }
}

/// See [`Search::keys`].
fn first_key(g: &Graph, nest: &Nest, search: Loop, key: Value) -> Option<Poly> {
    let of = g[search].parent?;
    let (first, stride) = nest.forms.of(g, *g[key].args.first()?).affine_in(g, of)?;
    let is_idle = |inst: Value| g.defines(search, inst) || !g[inst].op.is_write();
    let only_looks = nest.relied.contains(&key)
        && g[of].children == [search]
        && g[g.block_of(key)].owner == Some(of)
        && is_self_contained(g, nest, of)
        && g.insts(of).all(is_idle);
    (only_looks && stride.as_constant() == Some(g[key].ty.bytes().into())).then_some(first)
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
