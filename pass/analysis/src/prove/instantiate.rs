//! States known facts at the subscripts that a query has read.

use super::encode::Read;
use super::{Instance, Query};
use crate::facts::{Claim, Fact, FactId, Section};
use crate::memory::moved_value;
use crate::model::*;
use std::collections::BTreeMap;
use z3::ast::{Ast, Bool, Int};

/// The most reads that facts are stated at.
const MAX_READS: usize = 32;

impl<'c> Query<'_, 'c> {
    /// Names each fact that bears on the query. Call it once, when all else is described.
    pub fn known_facts(&mut self) -> Vec<(FactId, Bool<'c>)> {
        let knowledge = self.knowledge;
        let mut names = BTreeMap::new();
        let mut at = 0;
        self.settle();
        // The conditions under which a fact holds bear on the query as much as the fact does.
        self.is_eager = true;
        while at < self.reads.len().min(MAX_READS) {
            let read = self.reads[at].clone();
            for &id in knowledge.about(read.load) {
                let name = names
                    .entry(id)
                    .or_insert_with(|| self.unknown_truth())
                    .clone();
                let peers = self.reads[..at]
                    .iter()
                    .filter(|peer| knowledge.about(peer.load).contains(&id));
                let peers: Vec<_> = peers.cloned().collect();
                for claim in self.state(id, &read, &peers) {
                    self.assume(&name.implies(&claim));
                }
            }
            at += 1;
        }
        self.is_eager = false;
        self.settle();
        names.into_iter().collect()
    }

    fn state(&mut self, id: FactId, read: &Read<'c>, peers: &[Read<'c>]) -> Vec<Bool<'c>> {
        let (g, knowledge) = (self.g, self.knowledge);
        let Fact { claim, section, .. } = &knowledge[id];
        let inside = self.inside(section, &read.address);
        let mut pairs = |relation: &dyn Fn(&Self, &Read<'c>, &Read<'c>) -> Bool<'c>| {
            let state = |peer: &Read<'c>| {
                let both = &inside & self.inside(section, &peer.address);
                let [up, down] = [(read, peer), (peer, read)]
                    .map(|(a, b)| a.address.lt(&b.address).implies(&relation(self, a, b)));
                both.implies(&(up & down))
            };
            peers.iter().map(state).collect()
        };
        match *claim {
            Claim::Injective => pairs(&|_, a, b| !a.value._eq(&b.value)),
            Claim::Ordered {
                rises,
                strict,
                sign,
            } => pairs(&|query, a, b| {
                let [a, b] = [a, b].map(|read| match sign {
                    Sign::Signed => read.value.clone(),
                    Sign::Unsigned => query.as_unsigned(read.value.clone(), 8 * section.width),
                });
                let (low, high) = if rises { (a, b) } else { (b, a) };
                if strict { low.lt(&high) } else { low.le(&high) }
            }),
            Claim::Holds(access) => {
                let value = self.int(moved_value(g, access), Instance::AROUND);
                vec![inside.implies(&read.value._eq(&value))]
            }
            Claim::Stored { store, closed, .. } => {
                let scope =
                    knowledge.scope(g[g.block_of(store)].owner.expect("a fill is in a loop"));
                let at = self.iteration(scope);
                let mut stored = self.reach(g.block_of(store), at)
                    & self.int(g[store].args[1], at)._eq(&read.value);
                if closed {
                    stored &= self.int(g[store].args[0], at)._eq(&read.address);
                }
                vec![inside.implies(&stored)]
            }
        }
    }

    /// The section was filled, and has an element at the address. Both are aligned to its width.
    fn inside(&mut self, section: &Section, address: &Int<'c>) -> Bool<'c> {
        let around = Instance::AROUND;
        let offset = address - self.int(section.start, around);
        let (width, zero) = (self.number(section.width.into()), self.number(0));
        let mut inside = offset.ge(&zero) & offset.lt(&(self.int(section.count, around) * &width));

        if let Some((from, to)) = section.after_edge {
            inside &= self.edge(from, to, around);
            self.trace_through(from);
        }
        if let Some(block) = section.after_block {
            inside &= self.reach(block, around);
            self.trace_through(block);
        }
        inside
    }
}
