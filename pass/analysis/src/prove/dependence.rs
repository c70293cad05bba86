//! Whether two iterations can touch the same byte.

use super::{Instance, Prover, Query, Scope};
use crate::facts::{FactId, Knowledge};
use crate::model::*;
use crate::nest::{Access, Nest, Size};
use crate::poly::Poly;
use z3::ast::{Ast, Bool, Int};

/// The most elements by which the loads of one scan may be apart.
const MAX_LEAD: i64 = 4;

/// Consecutive elements of an index array, which the top loop reads all of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scan {
    /// Each load, and how many elements it is ahead of the first.
    pub loads: Vec<(Value, i64)>,
    /// The first load's address.
    pub address: Poly,
    pub stride: Poly,
}

impl Scan {
    /// Whether the loop reads them from the highest address down.
    pub fn descends(&self) -> bool {
        self.stride.as_constant().is_some_and(|stride| stride < 0)
    }

    /// How far a load moves in an iteration, if a scan can hold it.
    pub fn stride_of(g: &Graph, nest: &Nest, load: Value) -> Option<Poly> {
        let block = g.block_of(load);
        let every_time = g[block].owner == Some(nest.top) && g.dominates(block, g[nest.top].latch);
        let is_index =
            matches!(g[load].ty, Ty::Int(8 | 16 | 32 | 64)) && nest.relied.contains(&load);
        let (_, stride) = nest.forms.of(g, g[load].args[0]).affine_in(g, nest.top)?;
        (every_time && is_index && !stride.is_zero()).then_some(stride)
    }

    /// How many more elements there are than iterations.
    pub fn lead(&self) -> i64 {
        self.loads.iter().map(|&(_, lead)| lead).max().unwrap_or(0)
    }
}

/// Something that a guard could check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Offer {
    Monotone(Scan),
    Injective(Scan),
    AtLeast(Value, i64),
}

impl Offer {
    /// What might part the iterations of these accesses, cheapest first.
    pub fn all(g: &Graph, nest: &Nest, accesses: &[&Access]) -> Vec<Offer> {
        let mut offers = Vec::new();
        for access in accesses {
            for (product, factor) in access.form.terms().filter(|(product, _)| product.len() > 1) {
                let least = (access.fixed_size().unwrap_or(1) as u64)
                    .div_ceil(factor.unsigned_abs()) as i64;
                let fixed = product
                    .iter()
                    .filter(|leaf| !g.defines(nest.top, leaf.value));
                let offered: Vec<_> = fixed
                    .map(|leaf| Offer::AtLeast(leaf.value, least))
                    .collect();
                offers.extend(
                    offered
                        .into_iter()
                        .filter(|offer| !offers.contains(offer))
                        .collect::<Vec<_>>(),
                );
            }
        }
        let scans = scans(g, nest);
        offers.extend(scans.iter().cloned().map(Offer::Monotone));
        offers.extend(scans.into_iter().map(Offer::Injective));
        offers
    }
}

fn scans(g: &Graph, nest: &Nest) -> Vec<Scan> {
    let mut scans: Vec<Scan> = Vec::new();
    for access in nest
        .accesses
        .iter()
        .filter(|access| nest.relied.contains(&access.inst))
    {
        let load = access.inst;
        let Some(stride) = Scan::stride_of(g, nest, load) else {
            continue;
        };
        let joined = scans.iter_mut().any(|scan| {
            let alike = scan.stride == stride
                && g[scan.loads[0].0].ty == g[load].ty
                && scan.lead() < MAX_LEAD;
            let Some(lead) = (-1..=scan.lead() + 1)
                .find(|&lead| alike && scan.address.plus(&stride, lead) == access.form)
            else {
                return false;
            };
            scan.loads.push((load, lead));
            if lead < 0 {
                scan.address = access.form.clone();
                scan.loads.iter_mut().for_each(|(_, lead)| *lead += 1);
            }
            true
        });
        if !joined {
            scans.push(Scan {
                loads: vec![(load, 0)],
                address: access.form.clone(),
                stride,
            });
        }
    }
    scans
}

/// The grounds on which something holds. None of them can be left out.
#[derive(Default)]
pub struct Proof {
    pub facts: Vec<FactId>,
    pub offers: Vec<Offer>,
}

impl Prover<'_> {
    /// Proves that the accesses touch no common byte in different iterations of the scope. If
    /// they are to different arrays, which all else takes to be wholly apart, then nor in one.
    pub fn independent(
        &self,
        g: &Graph,
        knowledge: &Knowledge,
        scope: &Scope,
        pair: [&Access; 2],
        offers: &[Offer],
    ) -> Option<Proof> {
        let mut query = Query::new(self, g, knowledge);
        let at = [query.iteration(scope), query.iteration(scope)];
        let [(a, a_end), (b, b_end)] = [0, 1].map(|side| query.happens(pair[side], at[side]));
        let counters = at.map(|at| query.int(g[scope.of].counter, at));
        query.assume(&(a.lt(&b_end) & b.lt(&a_end)));
        if pair[0].array == pair[1].array {
            query.assume(&!counters[0]._eq(&counters[1]));
        }
        if pair
            .iter()
            .all(|access| g[g.block_of(access.inst)].owner == Some(scope.of))
        {
            query.relate(scope.of, at[0], at[1]);
        }
        query.grounds(scope, offers)
    }

    /// Proves that a condition holds whenever the block runs.
    pub fn holds(
        &self,
        g: &Graph,
        knowledge: &Knowledge,
        scope: &Scope,
        condition: Value,
        block: Block,
    ) -> Option<Proof> {
        let mut query = Query::new(self, g, knowledge);
        let at = query.iteration(scope);
        let broken = query.reach(block, at) & !query.truth(condition, at);
        query.assume(&broken);
        query.grounds(scope, &[])
    }
}

impl<'c> Query<'_, 'c> {
    /// Assumes that the access happens, and gives its first address and the one past its last.
    fn happens(&mut self, access: &Access, at: Instance) -> (Int<'c>, Int<'c>) {
        let start = self.int(access.address, at);
        let size = match access.size {
            Size::Fixed(bytes) => self.number(bytes),
            Size::Varying(value) => self.read_as(value, Sign::Unsigned, at),
        };
        let (end, zero) = (&start + &size, self.number(0));
        let reached = self.reach(self.g.block_of(access.inst), at);
        self.assume(&(reached & size.gt(&zero) & start.ge(&zero) & end.lt(&self.power(62))));
        (start, end)
    }

    /// Finds what rules out the query's assumptions: known facts if they do, else the cheapest
    /// offers too.
    fn grounds(&mut self, scope: &Scope, offers: &[Offer]) -> Option<Proof> {
        let facts = self.known_facts();
        let mut names: Vec<_> = facts.iter().map(|(_, name)| name.clone()).collect();
        let mut offered = Vec::new();
        if !self.rules_out(&names) {
            for offer in offers {
                if let Some(claim) = self.offered(scope, offer) {
                    names.push(self.name(&claim));
                    offered.push(offer.clone());
                }
            }
            if offered.is_empty() || !self.rules_out(&names) {
                return None;
            }
        }
        // The dearest go first, so that what remains is cheap as well as minimal.
        let (mut kept, mut core): (Vec<_>, _) = ((0..names.len()).collect(), self.core());
        for dropped in (0..names.len()).rev() {
            let rest: Vec<_> = kept.iter().copied().filter(|&at| at != dropped).collect();
            if core.contains(&names[dropped]) {
                let has_failed = !offered.is_empty() && rest.iter().all(|&at| at < facts.len());
                let claims: Vec<_> = rest.iter().map(|&at| names[at].clone()).collect();
                if has_failed || !self.rules_out(&claims) {
                    continue;
                }
                core = self.core();
            }
            kept = rest;
        }
        let mut proof = Proof::default();
        for at in kept {
            match facts.get(at) {
                Some(&(id, _)) => proof.facts.push(id),
                None => proof.offers.push(offered[at - facts.len()].clone()),
            }
        }
        Some(proof)
    }

    /// What an offer says about the values in the query, if anything.
    fn offered(&mut self, scope: &Scope, offer: &Offer) -> Option<Bool<'c>> {
        let scan = match offer {
            Offer::AtLeast(value, least) => {
                return Some(self.int(*value, Instance::AROUND).ge(&self.number(*least)));
            }
            Offer::Monotone(scan) | Offer::Injective(scan) => scan,
        };
        let mut elements = Vec::new();
        for read in self.reads.clone() {
            if let Some(&(_, lead)) = scan.loads.iter().find(|&&(load, _)| load == read.load) {
                elements.push((
                    self.int(self.g[scope.of].counter, read.instance) + self.number(lead),
                    read.value,
                ));
            }
        }
        let pairs = elements
            .iter()
            .flat_map(|a| elements.iter().map(move |b| (a, b)));
        let claims = pairs.map(|((a_at, a), (b_at, b))| match offer {
            Offer::Monotone(_) if scan.descends() => a_at.le(b_at).implies(&a.ge(b)),
            Offer::Monotone(_) => a_at.le(b_at).implies(&a.le(b)),
            _ => a_at.lt(b_at).implies(&!a._eq(b)),
        });
        claims.reduce(|a, b| a & b)
    }
}
