//! The dependences that remain after the prover has had its say.

use super::updates::Tally;
use crate::facts::{FactId, Finder};
use crate::memory::object;
use crate::model::*;
use crate::nest::{Access, Nest};
use crate::obstacle::Obstacle;
use crate::poly::Poly;
use crate::prove::{Offer, Proof, Scan};
use crate::span::{Place, Reach, Span};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most pairs of one nest that the prover is asked about. Guards see to the others.
const MAX_QUESTIONS: usize = 48;

/// A write and another access, as positions in the nest's list.
pub type Pair = (usize, usize);

/// The accesses to one array that may meet in different iterations.
pub struct Conflict {
    pub array: Value,
    pub pairs: Vec<Pair>,
    /// Checks that would part all the pairs, if the prover found some.
    pub offers: Option<Vec<Offer>>,
    /// Some write goes to the same place in each iteration.
    pub stationary: bool,
    pub tally: Option<Tally>,
}

#[derive(Default)]
pub struct Dependences {
    /// Pairs that meet only if two arrays overlap.
    pub overlaps: Vec<Pair>,
    pub conflicts: Vec<Conflict>,
    /// Pairs that were parted with the help of facts.
    pub proved: Vec<Pair>,
    pub facts: BTreeSet<FactId>,
    /// Why the iterations cannot be reordered at all.
    pub obstacle: Option<Obstacle>,
}

impl Dependences {
    pub fn find(finder: &mut Finder, nest: &mut Nest, ask: bool) -> Dependences {
        let (g, top) = (&*finder.g, nest.top);
        let mut found = Dependences::default();
        let mut by_array = IndexMap::<Value, Vec<Pair>>::new();
        let mut swept = FxHashMap::default();
        let mut is_swept = |array| {
            *swept
                .entry(array)
                .or_insert_with(|| is_swept(g, nest, array))
        };
        for (w, write) in nest
            .accesses
            .iter()
            .enumerate()
            .filter(|(_, access)| access.writes)
        {
            for (a, other) in nest.accesses.iter().enumerate() {
                if other.writes && a < w {
                    continue;
                }
                // Types are taken on trust only where a check would need a scan.
                let may_meet = write.may_hit(other, g, finder.host, top)
                    || is_swept(write.array)
                        && is_swept(other.array)
                        && write.may_retype(other, g, finder.host, top);
                if !may_meet {
                    continue;
                }
                if write.array != other.array || nest.relied.contains(&other.inst) {
                    found.overlaps.push((w, a));
                } else if !write.in_lockstep(other, g, top) {
                    by_array.entry(write.array).or_default().push((w, a));
                }
            }
        }
        for (array, pairs) in by_array {
            let tally = Tally::find(g, nest, array);
            let stationary = pairs
                .iter()
                .any(|&(w, _)| is_stationary(g, nest, &nest.accesses[w]));
            let conflict = Conflict {
                array,
                pairs,
                offers: Some(Vec::new()),
                stationary,
                tally,
            };
            found.obstacle = found.obstacle.or_else(|| conflict.certain(g, nest));
            found.conflicts.push(conflict);
        }
        let mut writes = nest.accesses.iter().filter(|access| access.writes);
        let cycling = writes.find(|write| nest.cycles(g, write.address));
        found.obstacle =
            (found.obstacle).or(cycling.map(|own| Obstacle::SamePlace(own.inst, own.inst)));
        if ask && found.obstacle.is_none() {
            found.prove(finder, nest);
        }
        found
    }

    fn prove(&mut self, finder: &mut Finder, nest: &mut Nest) {
        let g = &*finder.g;
        let pair_of = |(w, a): Pair| [&nest.accesses[w], &nest.accesses[a]];
        // Two parts of one object may be provably apart. Different objects never are.
        let provable = |g: &Graph, pair: Pair| {
            let [write, other] = pair_of(pair);
            object(g, write.address) == object(g, other.address)
                && !nest.relied.contains(&other.inst)
        };
        let open = self.conflicts.iter().any(|conflict| !conflict.stationary);
        if !open
            && nest.entry_checks.is_empty()
            && !self.overlaps.iter().any(|&pair| provable(g, pair))
        {
            return;
        }
        let entry = g[nest.source].preheader;
        finder.study(nest.top, entry, nest.relied.iter().copied().collect(), 0);
        let is_worth_asking = |finder: &Finder, pair: Pair| {
            !pair_of(pair)
                .into_iter()
                .any(|access| is_wild(finder, nest, access))
        };
        let own = self
            .conflicts
            .iter()
            .filter(|conflict| !conflict.stationary);
        let asked = own
            .flat_map(|conflict| &conflict.pairs)
            .chain(
                self.overlaps
                    .iter()
                    .filter(|&&pair| provable(finder.g, pair)),
            )
            .filter(|&&pair| is_worth_asking(finder, pair));
        let addresses = asked.flat_map(|&pair| pair_of(pair).map(|access| access.address));
        finder.find_directions(nest.top, addresses.collect());
        let (g, knowledge) = (&*finder.g, &*finder.knowledge);
        let scope = knowledge.scope(nest.top);

        let mut answers = FxHashMap::<_, Option<Proof>>::default();
        let mut ask = |pair: Pair, offered: bool| -> Option<Vec<Offer>> {
            let accesses = pair_of(pair);
            let key = accesses.map(|access| {
                (
                    &access.form,
                    access.size,
                    access.array,
                    g[access.inst].block,
                )
            });
            if !answers.contains_key(&key)
                && answers.len() < MAX_QUESTIONS
                && is_worth_asking(finder, pair)
            {
                let offers = if offered {
                    Offer::all(g, nest, &accesses)
                } else {
                    Vec::new()
                };
                answers.insert(
                    key,
                    finder
                        .prover
                        .independent(g, knowledge, scope, accesses, &offers),
                );
            }
            let proof = answers.get(&key)?.as_ref()?;
            if !proof.facts.is_empty() {
                self.facts.extend(&proof.facts);
                self.proved.push(pair);
            }
            Some(proof.offers.clone())
        };
        self.overlaps
            .retain(|&pair| !provable(g, pair) || ask(pair, false).is_none());
        for conflict in self
            .conflicts
            .iter_mut()
            .filter(|conflict| !conflict.stationary)
        {
            let offers = &mut conflict.offers;
            if !conflict
                .pairs
                .iter()
                .all(|&pair| is_worth_asking(finder, pair))
            {
                *offers = None;
            }
            // After one failure a guard on the accesses themselves is needed anyway.
            conflict.pairs.retain(|&pair| {
                let needed = offers.as_ref().and_then(|_| ask(pair, true));
                match (offers.as_mut(), &needed) {
                    (Some(all), Some(more)) => all.extend(
                        more.iter()
                            .filter(|&offer| !all.contains(offer))
                            .cloned()
                            .collect::<Vec<_>>(),
                    ),
                    _ => *offers = None,
                }
                needed.is_none_or(|needed| !needed.is_empty())
            });
        }
        self.conflicts.retain(|conflict| !conflict.pairs.is_empty());

        let start = g[nest.top].preheader;
        let mut checks = nest.entry_checks.clone();
        checks.retain(|&check| {
            let proof = finder.prover.holds(g, knowledge, scope, check, start);
            proof.map(|proof| self.facts.extend(proof.facts)).is_none()
        });
        nest.entry_checks = checks;
    }
}

/// Whether the hull of all accesses to an array follows from the loops' bounds.
fn is_swept(g: &Graph, nest: &Nest, array: Value) -> bool {
    let accesses = nest.accesses.iter().filter(|access| access.array == array);
    Span::of(g, nest, accesses, Reach::HULL)
        .iter()
        .all(|span| span.place == Place::Chunk && span.gather.is_none())
}

/// Whether the address has a wide index in it that no fact and no scan says anything about.
fn is_wild(finder: &Finder, nest: &Nest, access: &Access) -> bool {
    let g = &*finder.g;
    access.form.values().any(|index| {
        g[index].op.is_load()
            && g[index].ty.bytes() >= 4
            && g.defines(nest.top, index)
            && finder.knowledge.about(index).is_empty()
            && Scan::stride_of(g, nest, index).is_none()
    })
}

/// Whether every iteration that does anything makes this write to the same addresses.
fn is_stationary(g: &Graph, nest: &Nest, write: &Access) -> bool {
    !nest.follows_top(g, write.address)
}

impl Conflict {
    pub fn accesses<'a>(
        &self,
        nest: &'a Nest,
    ) -> impl Iterator<Item = &'a Access> + Clone + use<'a> {
        let array = self.array;
        nest.accesses
            .iter()
            .filter(move |access| access.array == array && !nest.relied.contains(&access.inst))
    }

    pub fn example(&self, nest: &Nest) -> (Value, Value) {
        let (w, a) = self
            .pairs
            .iter()
            .copied()
            .find(|(w, a)| w != a)
            .unwrap_or(self.pairs[0]);
        (nest.accesses[w].inst, nest.accesses[a].inst)
    }

    /// A dependence that is there whatever the data.
    fn certain(&self, g: &Graph, nest: &Nest) -> Option<Obstacle> {
        if self.stationary {
            let is_scratch = self.accesses(nest).next().is_some_and(|first| first.writes);
            let (write, other) = self.example(nest);
            return (!is_scratch && self.tally.is_none())
                .then_some(Obstacle::SamePlace(write, other));
        }
        self.pairs.iter().find_map(|&(w, a)| {
            let (write, other) = (&nest.accesses[w], &nest.accesses[a]);
            let (first, stride) = write.form.split(g[nest.top].counter)?;
            let (other_first, other_stride) = other.form.split(g[nest.top].counter)?;
            let fixed = |form: &Poly| {
                form.values()
                    .all(|value| !g.defines(nest.top, value) || g[value].op == Op::Counter)
            };
            let gap = other_first.plus(&first, -1);
            let near = (1..=4).any(|distance| {
                gap.plus(&stride, distance).is_zero() || gap.plus(&stride, -distance).is_zero()
            });
            let sure = [write, other].iter().all(|access| {
                g.dominates(g.block_of(access.inst), g[nest.top].latch)
                    || !g[nest.top].children.is_empty()
            });
            let chained = stride == other_stride
                && !stride.is_zero()
                && fixed(&first)
                && fixed(&stride)
                && near
                && sure;
            (chained && self.tally.is_none()).then_some(Obstacle::Chain(write.inst, other.inst))
        })
    }
}
