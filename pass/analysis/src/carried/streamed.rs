//! Values whose steps can be noted, and taken later in their order.

use super::web::Web;
use crate::model::*;
use crate::nest::Nest;
use compass_abi::MAX_TERM_WORDS;
use rustc_hash::FxHashMap;

/// The part of a streamed web that is in one block.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub input: Value,
    pub insts: Vec<Value>,
    pub operands: Vec<Value>,
}

/// The web as steps, if at every point of the nest just one of its values is current.
pub(super) fn steps(g: &Graph, nest: &Nest, phi: Value, web: &Web) -> Option<Vec<Step>> {
    let mut current = FxHashMap::<Block, Value>::default();
    let mut steps = Vec::new();
    for &block in &g[nest.top].blocks {
        let members = g[block]
            .insts
            .iter()
            .copied()
            .filter(|inst| web.contains(inst));
        let (phis, insts): (Vec<_>, Vec<_>) = members.partition(|&inst| g[inst].op == Op::Phi);
        let input = match phis[..] {
            [] => *g[block].preds.iter().find_map(|pred| current.get(pred))?,
            [only] => only,
            _ => return None,
        };
        let output = insts.last().copied().unwrap_or(input);
        current.insert(block, output);
        let args = insts.iter().flat_map(|&inst| &g[inst].args).copied();
        let (own, mut operands): (Vec<_>, Vec<_>) = args.partition(|arg| web.contains(arg));
        operands.retain(|&operand| g.defines(nest.top, operand));
        operands.sort();
        operands.dedup();
        let words = operands
            .iter()
            .map(|&operand| g[operand].ty.words())
            .sum::<u32>() as usize;
        if g[output].ty != g[phi].ty
            || words >= MAX_TERM_WORDS
            || !own.iter().all(|arg| *arg == input || insts.contains(arg))
        {
            return None;
        }
        if !insts.is_empty() {
            steps.push(Step {
                input,
                insts,
                operands,
            });
        }
    }
    let agrees = |&block: &Block| {
        let own = g.phis(block).find(|phi| web.contains(phi));
        let mut preds = g[block]
            .preds
            .iter()
            .filter(|&pred| current.contains_key(pred));
        let first = preds.clone().next().map(|pred| current[pred]);
        preds.all(|&pred| Some(current[&pred]) == own.map(|phi| g.incoming(phi, pred)).or(first))
    };
    (!steps.is_empty() && g[nest.top].blocks.iter().all(agrees)).then_some(steps)
}
