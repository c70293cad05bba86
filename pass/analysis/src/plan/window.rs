//! How long the results of a loop's guards and inspectors stay true.
//!
//! The function keeps a token for the loop, and clears it wherever it may write what they read.
//! While the runtime finds the token as it left it, it need not run them again. So checks are made
//! once for a time-step loop, or once for each time that the loop rebuilds its index arrays.

use crate::host::Host;
use crate::memory;
use crate::model::*;
use crate::nest::{Access, Nest};
use std::collections::BTreeSet;

/// The most places at which one token is cleared.
const MAX_RESETS: usize = 12;

#[derive(PartialEq)]
pub struct Window {
    /// The blocks at whose ends the token is cleared. One of them comes before all calls.
    pub resets: BTreeSet<Block>,
    /// The original loop may write them, which a guard that passed has ruled out for the bodies.
    pub original_writes: bool,
    /// Nothing else in the loop just around this one may write them.
    pub is_quiet: bool,
}

impl Window {
    pub fn find(g: &Graph, host: &dyn Host, nest: &Nest, reads: &[&Access]) -> Option<Window> {
        let entry = g[nest.source].preheader;
        if reads.iter().any(|read| !nest.steady.contains(&read.inst)) {
            return None;
        }
        let widen = |(around, depth): (Loop, usize)| {
            let mut window = Window {
                resets: BTreeSet::from([g[around].preheader]),
                original_writes: false,
                is_quiet: true,
            };
            let writers = g.insts(around).filter(|&writer| {
                reads
                    .iter()
                    .any(|read| memory::may_write(g, host, writer, read.inst, Some(around)))
            });
            for block in writers.map(|writer| g.block_of(writer)) {
                if g.contains(nest.source, block) {
                    window.original_writes = true;
                    // Two buffers that change places may each be what the other call reads.
                    window.is_quiet &= !nest.accesses.iter().any(|access| {
                        access.writes
                            && g[access.array].op == Op::Phi
                            && g.defines(around, access.array)
                    });
                    continue;
                }
                // Any loop around the write may be run by a body of its own, which clears nothing.
                let (shared, own): (Vec<_>, Vec<_>) = g
                    .loops_around(block)
                    .take_while(|&of| of != around)
                    .partition(|&of| g.contains(of, entry));
                let place = own.last().map_or(block, |&of| g[of].preheader);
                let always = g.dominates(place, entry) && g[place].owner == g[entry].owner;
                window.is_quiet &= g[place].owner != g[entry].owner;
                window
                    .resets
                    .extend(shared.iter().map(|&of| g[of].preheader).chain([place]));
                if always || window.resets.len() > MAX_RESETS || depth > MAX_RESETS {
                    return None;
                }
            }
            Some(window)
        };
        g.loops_around(entry).zip(0..).map_while(widen).last()
    }
}
