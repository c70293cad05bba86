//! Copies a loop within its graph.

use crate::model::*;
use rustc_hash::FxHashMap;

/// Copies `source` behind a new, empty preheader. The copy's exits lead to the original's exit
/// blocks, which do not know of it. Also returns each value's copy.
pub fn copy_loop(g: &mut Graph, source: Loop) -> (Loop, FxHashMap<Value, Value>) {
    let outside = g[source].preheader;
    let mut blocks = FxHashMap::default();
    let mut values = FxHashMap::default();
    let preheader = BlockData {
        insts: Vec::new(),
        preds: vec![outside],
        idom: Some(outside),
        ..g[outside].clone()
    };
    blocks.insert(outside, g.add_block(preheader));
    for block in g[source].blocks.clone() {
        let copy = g.add_block(g[block].clone());
        blocks.insert(block, copy);
        for inst in g[block].insts.clone() {
            let flags = g[inst].flags - Flags::LIFTED;
            values.insert(
                inst,
                g.add_value(Inst {
                    block: Some(copy),
                    flags,
                    ..g[inst].clone()
                }),
            );
        }
    }
    let block_copy = |block: &mut Block| *block = blocks.get(block).copied().unwrap_or(*block);
    let value_copy = |value: &mut Value| *value = values.get(value).copied().unwrap_or(*value);

    let mut loops = FxHashMap::default();
    for inner in g.family(source) {
        let mut data = LoopData {
            children: Vec::new(),
            ..g[inner].clone()
        };
        [&mut data.preheader, &mut data.header, &mut data.latch]
            .into_iter()
            .for_each(block_copy);
        data.blocks.iter_mut().for_each(block_copy);
        data.counter = g.add_counter(data.header);
        let parent = data.parent.and_then(|parent| loops.get(&parent).copied());
        data.parent = parent.or(data.parent);
        let copy = g.add_loop(data);
        loops.insert(inner, copy);
        if let Some(parent) = parent {
            g[parent].children.push(copy);
        }
    }

    for (&block, &copy) in &blocks {
        let data = &mut g[copy];
        data.depth += 1;
        data.succs.iter_mut().for_each(block_copy);
        if block != outside {
            data.preds
                .iter_mut()
                .chain(&mut data.idom)
                .for_each(block_copy);
            data.insts
                .iter_mut()
                .chain(data.exit.condition_mut())
                .for_each(value_copy);
            data.owner = data.owner.map(|owner| loops[&owner]);
        }
    }
    for &copy in values.values() {
        g[copy].args.iter_mut().for_each(value_copy);
    }
    (loops[&source], values)
}
