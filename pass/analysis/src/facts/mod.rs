//! What is known about the contents of index arrays.
//!
//! A fact comes from the loop that fills a section, or from the user's promise. It holds if the
//! section's conditions say that its source ran to the end, and until something else may write
//! there. That a subscript lies inside the section is for the prover to show.

mod fill;

use crate::host::Host;
use crate::induction::{Induction, Trips};
use crate::memory::{self, ByObject, Point};
use crate::model::*;
use crate::prove::{Prover, Query, Scope};
use compass_abi::Promise;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Index;

/// How many fills deep a chain of facts is followed.
const MAX_CHAIN: usize = 3;
/// How many of the latest stores to an array are looked at as its fill.
const MAX_SOURCES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FactId(u32);
entity_impl!(FactId, "fact");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    /// Elements at higher addresses are greater, or smaller.
    Ordered {
        rises: bool,
        strict: bool,
        sign: Sign,
    },
    Injective,
    /// Each element is what the store wrote in some iteration; if `closed`, in the one that
    /// wrote there. `least` and `below_trips` are bounds that follow from it.
    Stored {
        store: Value,
        closed: bool,
        least: Option<i64>,
        below_trips: bool,
    },
    /// The one element is what this load read or this store wrote.
    Holds(Value),
}

#[derive(Clone)]
pub struct Section {
    /// The address of its lowest element.
    pub start: Value,
    pub count: Value,
    pub width: u32,
    pub after_edge: Option<(Block, Block)>,
    pub after_block: Option<Block>,
}

#[derive(Clone)]
pub struct Fact {
    pub claim: Claim,
    pub section: Section,
    /// The store or promise that users are pointed to.
    pub source: Value,
    /// From here on, any write but `own` kills it.
    pub since: Point,
    pub own: Vec<Value>,
}

/// The facts of one function, found as they are asked for.
#[derive(Default)]
pub struct Knowledge {
    /// Work out the ranges of fills. Only a printer needs them: the prover has the fill itself.
    pub with_ranges: bool,
    facts: PrimaryMap<FactId, Fact>,
    from_source: FxHashMap<Value, Vec<FactId>>,
    about: FxHashMap<Value, Vec<FactId>>,
    trips: FxHashMap<Loop, Option<Trips>>,
    /// Carried integers that never fall (true) or never rise (false).
    directions: FxHashMap<Value, bool>,
    scopes: FxHashMap<Loop, Scope>,
}

impl Index<FactId> for Knowledge {
    type Output = Fact;
    fn index(&self, id: FactId) -> &Fact {
        &self.facts[id]
    }
}

impl Knowledge {
    /// The facts that hold for a steady load whenever its loop starts.
    pub fn about(&self, load: Value) -> &[FactId] {
        self.about.get(&load).map_or(&[], Vec::as_slice)
    }

    pub fn trips(&self, of: Loop) -> Option<Trips> {
        *self.trips.get(&of)?
    }

    pub fn direction(&self, phi: Value) -> Option<bool> {
        self.directions.get(&phi).copied()
    }

    pub fn scope(&self, of: Loop) -> &Scope {
        &self.scopes[&of]
    }
}

/// Finds facts.
pub struct Finder<'a, 'c> {
    pub g: &'a mut Graph,
    pub host: &'a dyn Host,
    pub index: &'a ByObject,
    pub prover: &'a Prover<'c>,
    pub knowledge: &'a mut Knowledge,
}

impl Finder<'_, '_> {
    /// Learns what the prover can use in a loop that starts at the end of the function's block
    /// `entry`, and leaves the memory of the `steady` loads alone.
    pub fn study(&mut self, of: Loop, entry: Block, steady: FxHashSet<Value>, chain: usize) {
        let around: Vec<_> = self.g.loops_around(entry).collect();
        for other in self.g.family(of).into_iter().chain(around) {
            if !self.knowledge.trips.contains_key(&other) {
                self.knowledge.trips.insert(other, Trips::of(self.g, other));
            }
        }
        let mut loads: Vec<_> = steady
            .iter()
            .copied()
            .filter(|&load| matches!(self.g[load].ty, Ty::Int(_)))
            .collect();
        loads.sort();
        self.knowledge.scopes.insert(of, Scope { of, steady });
        for load in loads.into_iter().filter(|_| chain < MAX_CHAIN) {
            let facts = self.holding_at(load, entry, chain);
            self.knowledge.about.insert(load, facts);
        }
    }

    /// Learns which of a studied loop's carried values never fall or never rise, among those
    /// that the `wanted` values are computed from.
    pub fn find_directions(&mut self, of: Loop, mut wanted: Vec<Value>) {
        let mut feeding = FxHashSet::default();
        while let Some(value) = wanted.pop() {
            let is_integer = self.g[value].ty.integer_bits().is_some();
            if is_integer && self.g.defines(of, value) && feeding.insert(value) {
                wanted.extend(&self.g[value].args);
            }
        }
        for inner in self.g.family(of).into_iter().rev() {
            let g = &*self.g;
            let counters = g.phis(g[inner].header).filter(|&phi| {
                feeding.contains(&phi)
                    && g[phi].ty != Ty::BOOL
                    && !self.knowledge.directions.contains_key(&phi)
                    && Induction::of(g, phi).is_none()
            });
            for phi in counters.collect::<Vec<_>>() {
                if let Some(rises) = self.direction(of, phi) {
                    self.knowledge.directions.insert(phi, rises);
                }
            }
        }
    }

    /// Whether no iteration lowers a carried value, or none raises it.
    fn direction(&self, scope: Loop, phi: Value) -> Option<bool> {
        let g = &*self.g;
        let mut query = Query::new(self.prover, g, self.knowledge);
        let at = query.iteration(self.knowledge.scope(scope));
        let (now, next) = (query.int(phi, at), query.int(g.first_and_next(phi).1, at));
        let ends = query.reach(g[g.carrier(phi)?].latch, at);
        query.assume(&ends);
        let facts = query.all_facts();
        [true, false]
            .into_iter()
            .find(|&rises| query.shows(&facts, &if rises { now.le(&next) } else { now.ge(&next) }))
    }

    fn holding_at(&mut self, load: Value, entry: Block, chain: usize) -> Vec<FactId> {
        let g = &*self.g;
        let earlier = self
            .index
            .near(g, g[load].args[0])
            .iter()
            .copied()
            .filter(|&source| {
                let block = g.block_of(source);
                let ended = g[block]
                    .owner
                    .is_some_and(|owner| !g.contains(owner, entry));
                g[block].rank <= g[entry].rank
                    && (g[source].op.is_store() && ended
                        || matches!(g[source].op, Op::Promise { .. }))
            });
        let sources: Vec<_> = earlier.rev().take(MAX_SOURCES).collect();
        let mut holding = Vec::new();
        for source in sources {
            // Finding facts is dear, so first see that nothing but single stores follows the
            // source.
            let g = &*self.g;
            let since = match g[g.block_of(source)]
                .owner
                .filter(|_| g[source].op.is_store())
            {
                Some(fill) => Point::End(g[fill].preheader),
                None => Point::After(source),
            };
            let writers = memory::writers_between(g, self.host, since, entry, load);
            if writers.is_none_or(|writers| {
                writers.len() > 2 || writers.iter().any(|&writer| !g[writer].op.is_store())
            }) {
                continue;
            }
            for id in self.from(source, chain) {
                let Fact {
                    since,
                    own,
                    section,
                    ..
                } = &self.knowledge[id];
                let writers = memory::writers_between(self.g, self.host, *since, entry, load);
                let alive = writers
                    .is_some_and(|writers| writers.iter().all(|writer| own.contains(writer)));
                let is_aligned = |access: Value| match self.g[access].op {
                    Op::Load { align } | Op::Store { align } => align >= section.width,
                    _ => true,
                };
                if alive
                    && self.g[load].ty == Ty::Int(8 * section.width)
                    && is_aligned(load)
                    && is_aligned(source)
                {
                    holding.push(id);
                }
            }
        }
        holding
    }

    /// The facts that a store in a loop or a promise establishes.
    pub fn from(&mut self, source: Value, chain: usize) -> Vec<FactId> {
        if !self.knowledge.from_source.contains_key(&source) {
            let facts = match self.g[source].op {
                Op::Promise { kind, width, sign } => self.promised(source, kind, width, sign),
                _ => self.filled(source, chain),
            };
            let ids = facts
                .into_iter()
                .flatten()
                .map(|fact| self.knowledge.facts.push(fact))
                .collect();
            self.knowledge.from_source.insert(source, ids);
        }
        self.knowledge.from_source[&source].clone()
    }

    fn promised(&self, source: Value, kind: Promise, width: u32, sign: Sign) -> Option<Vec<Fact>> {
        let claim = match kind {
            Promise::Monotone => Claim::Ordered {
                rises: true,
                strict: false,
                sign,
            },
            Promise::Injective => Claim::Injective,
            Promise::Freeze | Promise::Thaw => return None,
        };
        let Inst { args, block, .. } = &self.g[source];
        let section = Section {
            start: args[0],
            count: args[1],
            width,
            after_edge: None,
            after_block: *block,
        };
        Some(vec![Fact {
            claim,
            section,
            source,
            since: Point::After(source),
            own: Vec::new(),
        }])
    }
}

impl<'c> Query<'_, 'c> {
    fn all_facts(&mut self) -> Vec<z3::ast::Bool<'c>> {
        self.known_facts()
            .into_iter()
            .map(|(_, name)| name)
            .collect()
    }

    fn shows(&self, facts: &[z3::ast::Bool<'c>], claim: &z3::ast::Bool<'c>) -> bool {
        self.rules_out(&[facts, &[self.name(&!claim)]].concat())
    }
}
