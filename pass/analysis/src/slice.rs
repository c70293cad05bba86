//! The part of a nest that computes some of its values.

use crate::memory::object;
use crate::model::*;
use crate::nest::Nest;
use std::collections::BTreeSet;

/// Values, with all that they are computed from and every branch that decides whether they are.
/// A copy of the nest that keeps only these computes them just as the nest does, as long as
/// memory holds the same for the loads among them.
#[derive(Clone, Default)]
pub struct Slice {
    pub values: BTreeSet<Value>,
    pub branches: BTreeSet<Block>,
    pub blocks: BTreeSet<Block>,
}

/// Something that a slice must hold.
#[derive(Clone, Copy)]
pub enum Need {
    Value(Value),
    /// The block runs exactly when it does in the nest.
    Block(Block),
    Branch(Block),
}

impl Slice {
    pub fn new(g: &Graph, nest: &Nest, needs: impl IntoIterator<Item = Need>) -> Slice {
        let mut slice = Slice::default();
        let mut work: Vec<_> = needs.into_iter().collect();
        let LoopData {
            preheader, latch, ..
        } = g[nest.top];
        while let Some(need) = work.pop() {
            match need {
                Need::Value(value) => {
                    let Some(block) = g[value].block else {
                        continue;
                    };
                    if !(block == preheader || g.contains(nest.top, block))
                        || !slice.values.insert(value)
                    {
                        continue;
                    }
                    work.push(Need::Block(block));
                    work.extend(g[value].args.iter().copied().map(Need::Value));
                    match g[value].op {
                        Op::Phi | Op::Counter => work.extend(g[block].preds.iter().map(|&from| {
                            if nest.forks(g, from) {
                                Need::Branch(from)
                            } else {
                                Need::Block(from)
                            }
                        })),
                        Op::Load { .. } | Op::Copy => {
                            let source = g[value].args[usize::from(g[value].op == Op::Copy)];
                            work.extend(local_writes(g, nest, source).map(Need::Value));
                        }
                        _ => {}
                    }
                }
                Need::Block(block) if slice.blocks.insert(block) => {
                    work.extend(nest.deciders(block).iter().copied().map(Need::Branch));
                }
                Need::Branch(block)
                    if block != latch && block != preheader && slice.branches.insert(block) =>
                {
                    work.push(Need::Block(block));
                    work.extend(g[block].exit.condition().map(Need::Value));
                }
                Need::Block(_) | Need::Branch(_) => {}
            }
        }
        slice
    }

    /// Its instructions that read memory other than the nest's locals.
    pub fn reads<'a>(&'a self, g: &'a Graph, nest: &'a Nest) -> impl Iterator<Item = Value> + 'a {
        self.values
            .iter()
            .copied()
            .filter(|&value| match g[value].op {
                Op::Load { .. } => !nest.is_local(g, g[value].args[0]),
                Op::Copy => !nest.is_local(g, g[value].args[1]),
                _ => false,
            })
    }

    /// The values other than induction variables that it carries between top iterations.
    pub fn carried<'a>(&'a self, g: &'a Graph, nest: &'a Nest) -> impl Iterator<Item = Value> + 'a {
        let values = self.values.iter().copied();
        values.filter(|&value| g.carrier(value) == Some(nest.top) && !nest.is_induction(g, value))
    }

    /// The reads that steer it: were one of them stale, it could fault or never end. `also` is
    /// what its user must get right in the same way.
    pub fn steering(
        &self,
        g: &Graph,
        nest: &Nest,
        also: impl IntoIterator<Item = Need>,
    ) -> Vec<Value> {
        let mut needs: Vec<_> = also.into_iter().collect();
        for &value in self
            .values
            .iter()
            .filter(|&&value| g.defines(nest.top, value))
        {
            let inst = &g[value];
            if !inst.flags.contains(Flags::SAFE) && !matches!(inst.op, Op::Phi | Op::Math) {
                needs.push(Need::Block(g.block_of(value)));
                needs.push(Need::Value(nest.trips[&nest.top].last));
                needs.extend(inst.args.iter().copied().map(Need::Value));
            }
        }
        let loops = self.branches.iter().copied().filter(|&block| {
            let owner = g[block].owner.expect("it is in the nest");
            owner != nest.top && g[block].succs.iter().any(|&to| !g.contains(owner, to))
        });
        needs.extend(loops.map(Need::Branch));
        Slice::new(g, nest, needs).reads(g, nest).collect()
    }

    /// Whether each of its loops runs its full length, whatever it loads on the way.
    pub fn runs_full_length(&self, g: &Graph, nest: &Nest) -> bool {
        let inside = self
            .blocks
            .iter()
            .filter(|&&block| g.contains(nest.top, block));
        inside
            .filter_map(|&block| g[block].owner)
            .all(|of| nest.exact_last(g, of).is_some())
    }

    /// Whether it has to go through the iterations at all.
    pub fn iterates(&self, g: &Graph, nest: &Nest) -> bool {
        self.blocks.iter().any(|&block| g.contains(nest.top, block))
    }
}

fn local_writes<'a>(
    g: &'a Graph,
    nest: &'a Nest,
    address: Value,
) -> impl Iterator<Item = Value> + 'a {
    let slot = nest.is_local(g, address).then(|| object(g, address));
    slot.into_iter().flat_map(move |slot| {
        g.insts(nest.top)
            .filter(move |&inst| g[inst].op.is_write() && object(g, g[inst].args[0]) == slot)
    })
}
