//! Sees across functions by inlining, on demand.
//!
//! A loop that calls a helper can be planned only with the helper's accesses in it. A kernel in
//! its caller meets the fills of its index arrays, the allocations of its pointers and the
//! time-step loop that its guards can be hoisted out of. So such calls are inlined, but only of
//! small functions that in turn call nothing unknown.

mod frames;
mod shape;

use crate::folding;
use crate::host::DUMMY_ARGUMENTS;
use crate::lift::is_math;
use crate::llvm::{Analyses, Function, Module, Val};
use frames::Frames;
use llvm_sys::LLVMOpcode::*;
use rustc_hash::{FxHashMap, FxHashSet};
use shape::{counted, shape};

/// The most instructions in a function that is inlined, with what it calls.
const MAX_CALLEE: usize = 800;
/// The most instructions that inlining adds to one function.
const MAX_GROWTH: usize = 4000;
/// Intrinsics whose results depend on the function that they are in.
const TIED: [&str; 3] = [
    "llvm.returnaddress",
    "llvm.frameaddress",
    "llvm.addressofreturnaddress",
];

/// A function that calls these can still be inlined, though a loop that does stays serial.
const ALLOCATORS: [&str; 8] = [
    "malloc", "calloc", "free", "_Znwm", "_Znam", "_ZdlPv", "_ZdlPvm", "_ZdaPv",
];

/// What is known of a function that could be inlined.
#[derive(Clone, Copy, Default)]
struct Leaf {
    size: usize,
    /// It has a loop that stores.
    fills: bool,
    /// It has such a loop with a subscript or a bound that was loaded from an array.
    indirect: bool,
    allocates: bool,
}

struct Inliner {
    analyses: Analyses,
    leaves: FxHashMap<Function, Option<Leaf>>,
}

/// Inlines throughout the module, and erases the local functions that this leaves unused.
pub fn run(module: Module, analyses: Analyses, eligible: impl Fn(Function) -> bool) {
    let mut inliner = Inliner {
        analyses,
        leaves: FxHashMap::default(),
    };
    let mut inlined = Vec::new();
    for function in module
        .functions()
        .into_iter()
        .filter(|&function| eligible(function))
    {
        let (mut budget, mut frames) = (MAX_GROWTH, Frames::new(analyses, function));
        loop {
            let mut any = false;
            for (call, callee, size) in inliner.wanted(function) {
                if size > budget || !frames.admit(callee) {
                    continue;
                }
                if budget == MAX_GROWTH {
                    folding::pin_for_inlining(module, analyses, function);
                }
                folding::pin_for_inlining(module, analyses, callee);
                if call.inline(DUMMY_ARGUMENTS) {
                    (budget, any) = (budget - size, true);
                    inlined.extend((!inlined.contains(&callee)).then_some(callee));
                }
            }
            if !any {
                break;
            }
            analyses.changed(function);
        }
        if budget < MAX_GROWTH {
            analyses.tidy(function, true);
        }
    }
    while let Some(at) = inlined
        .iter()
        .position(|callee| callee.is_local() && callee.value().users().is_empty())
    {
        analyses.erase(inlined.remove(at));
    }
}

fn allocates(inst: Val) -> bool {
    inst.callee()
        .is_some_and(|callee| ALLOCATORS.contains(&callee.name().as_str()))
}

impl Inliner {
    /// Whether a call needs no inlining to be understood, or only ever ends the work.
    fn is_transparent(&self, call: Val) -> bool {
        call.callee().is_some_and(|callee| {
            callee.is_intrinsic()
                || callee.has("noreturn")
                || allocates(call)
                || !callee.has_body() && is_math(call, &callee.name(), &self.analyses.effects(call))
        })
    }

    /// Whether inlining could change what a call gives. Where a vector library replaces it, that
    /// depends on how its loop is vectorised.
    fn is_tied(&self, call: Val) -> bool {
        call.callee().is_some_and(|callee| {
            let name = callee.name();
            TIED.iter().any(|tied| name.starts_with(tied))
                || self.analyses.effects(call).has_vector_form
        })
    }

    fn leaf(&mut self, function: Function) -> Option<Leaf> {
        if let Some(&known) = self.leaves.get(&function) {
            return known;
        }
        // A function that is met again while this runs is recursive.
        self.leaves.insert(function, None);
        if !function.has_body()
            || function.has("optnone")
            || function.has("cold")
            || function.insts().nth(MAX_CALLEE).is_some()
        {
            return None;
        }
        frames::bytes(function)?;
        let mut leaf = Leaf::default();
        for inst in function.insts() {
            leaf.size += 1;
            leaf.allocates |= allocates(inst);
            if self.is_tied(inst) {
                return None;
            } else if inst.is_call() && !self.is_transparent(inst) {
                let inner = self.leaf(inst.callee()?)?;
                leaf = Leaf {
                    size: leaf.size + inner.size,
                    fills: leaf.fills || inner.fills,
                    indirect: leaf.indirect || inner.indirect,
                    allocates: leaf.allocates || inner.allocates,
                };
            }
        }
        let (fills, indirect) = shape(&self.analyses.structure(function));
        let leaf = Leaf {
            fills: leaf.fills || fills,
            indirect: leaf.indirect || indirect,
            ..leaf
        };
        let leaf = (leaf.size <= MAX_CALLEE).then_some(leaf);
        self.leaves.insert(function, leaf);
        leaf
    }

    /// The calls to inline, each with its callee and that one's size.
    fn wanted(&mut self, function: Function) -> Vec<(Val, Function, usize)> {
        let calls = function
            .insts()
            .filter(|&inst| inst.is_call() && !self.is_transparent(inst))
            .collect::<Vec<_>>();
        let calls: Vec<_> = calls
            .into_iter()
            .map(|call| {
                (
                    call,
                    call.callee()
                        .and_then(|callee| self.leaf(callee))
                        .filter(|_| call.can_inline()),
                )
            })
            .collect();
        if calls.iter().all(|(_, leaf)| leaf.is_none()) {
            return Vec::new();
        }
        let structure = self.analyses.structure(function);
        let headers: FxHashMap<_, _> = structure
            .blocks
            .iter()
            .filter_map(|facts| Some((facts.block, facts.header?)))
            .collect();
        let parents: FxHashMap<_, _> = structure
            .loops
            .iter()
            .map(|facts| (facts.header, facts.parent))
            .collect();
        let around = |call: Val| {
            std::iter::successors(headers.get(&call.block()).copied(), |header| {
                parents[header]
            })
        };
        let opaque = calls
            .iter()
            .filter(|(_, leaf)| leaf.is_none_or(|leaf| leaf.allocates))
            .map(|&(call, _)| call);
        let blocked: FxHashSet<_> = opaque
            .chain(function.insts().filter(|&inst| allocates(inst)))
            .flat_map(around)
            .collect();
        let counted = counted(&structure);

        let pointers = |call: Val| {
            call.operands()
                .into_iter()
                .filter(|own| own.ty().is_plain_pointer() && own.as_function().is_none())
        };
        let is_allocation =
            |pointer: Val| pointer.is_global() || pointer.is_call() || pointer.is(LLVMAlloca);
        let kernels: Vec<_> = calls
            .iter()
            .filter(|(_, leaf)| leaf.is_some_and(|leaf| leaf.indirect))
            .map(|&(call, _)| call)
            .collect();
        let stepped: FxHashSet<_> = kernels.iter().flat_map(|&call| around(call)).collect();
        let is_indirect = shape(&structure).1;
        let wanted = |call: Val, leaf: Leaf| {
            let frees_loop = around(call).next().is_some_and(|header| {
                !blocked.contains(&header)
                    && (counted.contains(&header)
                        || around(call)
                            .any(|outer| counted.contains(&outer) && !blocked.contains(&outer)))
            });
            let shares = |other: &Val| {
                *other != call
                    && pointers(call).any(|own| pointers(*other).any(|theirs| own == theirs))
            };
            let fillers = || {
                calls
                    .iter()
                    .filter(|(_, leaf)| leaf.is_some_and(|leaf| leaf.fills))
                    .map(|(call, _)| call)
            };
            let kernel = leaf.indirect
                && (pointers(call).filter(|&own| is_allocation(own)).count() > 1
                    || is_indirect
                    || fillers().any(shares));
            frees_loop
                || around(call).any(|header| stepped.contains(&header))
                || kernel
                || leaf.fills && (is_indirect || kernels.iter().any(shares))
        };
        calls
            .iter()
            .filter_map(|&(call, leaf)| {
                Some((
                    call,
                    call.callee()?,
                    leaf.filter(|&leaf| wanted(call, leaf))?.size,
                ))
            })
            .collect()
    }
}
