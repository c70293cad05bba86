//! The values that one iteration of the top loop hands to the next, and how a chunk of iterations
//! can do without them.

mod chosen;
mod reduced;
mod streamed;
mod web;

pub use chosen::Contest;
pub use reduced::identity;
pub use streamed::Step;

use crate::model::*;
use crate::nest::Nest;
use crate::obstacle::Obstacle;
use crate::slice::{Need, Slice};
use chosen::shadow;
use reduced::{combiner, has_one_zero};
use std::collections::BTreeMap;
use streamed::steps;
use web::{Web, is_closed, only_passes, web};

/// The cost of a load that must wait for the one before it.
const CHASE_COST: u64 = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Carry {
    /// Only ever combined with other values by an associative operation. A chunk starts from the
    /// operation's identity.
    Reduced(Op),
    /// Only ever replaced. A chunk's value counts if the phi `taken` is true, and it beats the
    /// best so far in the contest, if there is one.
    Chosen {
        taken: Value,
        contest: Option<Contest>,
    },
    /// A flag that `Chosen` values name.
    Taken,
    /// Only ever added to, but also used. A first pass finds what each chunk adds.
    Summed,
    /// The same, but what is added depends on its value and on memory that the loop writes. A chunk
    /// can only start from a guess.
    Guessed,
    /// Anything else that is cheap. One thread works out its value at the start of each chunk.
    Replayed,
    /// Used for nothing but its own next value. Chunks note the other operands of each step, and
    /// the steps are taken later, in order.
    Streamed(Vec<Step>),
    /// One thread runs all chunks, in order.
    Handed,
}

impl Carry {
    /// Whether its one current value is in the whole call's record.
    pub fn is_central(&self) -> bool {
        matches!(self, Carry::Streamed(_) | Carry::Handed)
    }

    /// Whether a chunk is told the value that it starts with.
    pub fn is_prepared(&self) -> bool {
        matches!(self, Carry::Summed | Carry::Guessed | Carry::Replayed)
    }
}

/// Each carried value that is not an induction variable.
#[derive(Default)]
pub struct Carried {
    pub kinds: BTreeMap<Value, Carry>,
    /// The webs of reduced values.
    pub partial: Web,
    /// The webs of streamed values.
    pub streamed: Web,
}

impl Carried {
    pub fn find(g: &mut Graph, nest: &Nest) -> Result<Carried, Obstacle> {
        let phis = Vec::from_iter(nest.carried_by(g, nest.top));
        let mut found = Carried::default();
        for &phi in &phis {
            let web = web(g, nest, phi, |_| true);
            if is_closed(g, nest, phi, &web)
                && let Some(op) = combiner(g, nest, &web, &web).filter(|op| match op {
                    Op::Index(_) => false,
                    Op::Float(_) => has_one_zero(g, phi, &web),
                    _ => true,
                })
            {
                found.kinds.insert(phi, Carry::Reduced(op));
                found.partial.extend(web);
                continue;
            }
            found.contest(g, nest, phi, &phis);
        }
        for &phi in &phis {
            if !found.kinds.contains_key(&phi) {
                let kind = found.classify(g, nest, phi)?;
                found.kinds.insert(phi, kind);
            }
        }
        Ok(found)
    }

    fn classify(&mut self, g: &mut Graph, nest: &Nest, phi: Value) -> Result<Carry, Obstacle> {
        let web = web(g, nest, phi, |_| true);
        let closed = is_closed(g, nest, phi, &web);
        if closed && web.iter().all(|&member| only_passes(g, member, &web)) {
            let taken = shadow(g, nest, phi, &web, None);
            self.kinds.insert(taken, Carry::Taken);
            return Ok(Carry::Chosen {
                taken,
                contest: None,
            });
        }
        let slice = Slice::new(g, nest, [Need::Value(phi)]);
        let own: Web = web.intersection(&slice.values).copied().collect();
        let decides = slice
            .branches
            .iter()
            .any(|&block| g[block].exit.condition().is_some_and(|c| web.contains(&c)));
        let next = g.first_and_next(phi).1;
        let adds = |own: &Web| {
            matches!(
                combiner(g, nest, own, &web),
                Some(Op::Bin(Bin::Add) | Op::Index(_))
            ) && own.contains(&next)
        };
        if !decides && adds(&own) && slice.carried(g, nest).eq([phi]) {
            return Ok(Carry::Summed);
        }
        let sources = nest.sources(g, vec![next]);
        if adds(
            &own.iter()
                .copied()
                .filter(|member| sources.contains(member))
                .collect(),
        ) && slice
            .reads(g, nest)
            .any(|load| !nest.steady.contains(&load))
        {
            return Ok(Carry::Guessed);
        }
        let all = nest.cost(g, nest.top, &|_| true);
        let is_float = matches!(g[phi].ty, Ty::Float(_));
        if let Some(steps) = closed.then(|| steps(g, nest, phi, &web)).flatten() {
            // Noting a term costs about as much as a few instructions of the loop.
            let noting = 5 * nest
                .cost(g, nest.top, &|inst| {
                    steps.iter().any(|step| step.insts[0] == inst)
                })
                .max(1);
            let vectorises = g[nest.top].children.is_empty()
                && web
                    .iter()
                    .any(|&member| g[member].flags.contains(Flags::LOOSE));
            if vectorises || nest.cost(g, nest.top, &|inst| !web.contains(&inst)) < noting {
                return Err(if is_float {
                    Obstacle::OrderedSum(phi)
                } else {
                    Obstacle::Recurrence(phi)
                });
            }
            self.streamed.extend(web);
            return Ok(Carry::Streamed(steps));
        }
        let waits = nest.cost(g, nest.top, &|inst| {
            own.contains(&inst) && g[inst].op.is_load()
        });
        let ahead = nest.cost(g, nest.top, &|inst| slice.values.contains(&inst));
        let cheap = ahead.saturating_add(waits.saturating_mul(CHASE_COST)) <= all / 2;
        if cheap {
            Ok(Carry::Replayed)
        } else {
            Err(Obstacle::Recurrence(phi))
        }
    }

    pub fn any(&self, test: impl Fn(&Carry) -> bool) -> bool {
        self.kinds.values().any(test)
    }

    /// The values whose start in each chunk an earlier pass finds.
    pub fn prepared(&self) -> impl Iterator<Item = Value> + '_ {
        let kinds = self.kinds.iter();
        kinds
            .filter(|(_, kind)| kind.is_prepared())
            .map(|(&phi, _)| phi)
    }
}
