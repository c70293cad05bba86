//! Makes a function of each generated program, once, and only as fast as it needs to be.
//!
//! Optimising generated code and selecting its instructions is most of what compass adds to a
//! build.

use super::code::{Links, Writer};
use crate::llvm::{Analyses, Function, Location, Module};
use crate::pass::{DONE, caught, internal_error};
use compass_analysis::code::Code;
use compass_analysis::model::Ty;
use rustc_hash::{FxHashMap, FxHashSet};

const NO_RUNTIME_UNROLLING: &str = "llvm.loop.unroll.runtime.disable";

/// How much of the optimiser's time a program is worth.
#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// It runs seldom, or its loops are short.
    Small,
    /// Its loops may be vectorised, but wait on memory or on one chain of results.
    Rolled,
    Full,
}

impl Effort {
    fn of(program: &Code) -> Effort {
        match program.name.as_str() {
            "check" | "fold" | "inputs" | "writes" | "audit" => Effort::Small,
            "inspect" | "trace" | "hulls" | "rows" | "drain" => Effort::Rolled,
            _ => Effort::Full,
        }
    }
}

/// The functions that were generated for a module.
pub struct Programs {
    module: Module,
    analyses: Analyses,
    /// Each function, under its count of instructions.
    by_size: FxHashMap<usize, Vec<Function>>,
}

impl Programs {
    pub fn new(module: Module, analyses: Analyses) -> Self {
        Programs {
            module,
            analyses,
            by_size: FxHashMap::default(),
        }
    }

    /// A function that runs a program of the loop at `start`, or why the program is not valid.
    pub fn function(
        &mut self,
        name: &str,
        program: &Code,
        links: &Links,
        source: Function,
        start: Option<Location>,
    ) -> Result<Function, String> {
        let module = self.module;
        let [word, pointer] = [Ty::WORD, Ty::Ptr].map(|ty| module.ty(ty));
        let function = module.define(
            name,
            word,
            &[pointer, word, word, pointer, pointer, pointer],
        );
        function.inherit(source);
        for attribute in [DONE, "nounwind", "noinline"] {
            function.add(attribute, None);
        }
        // The context and the records are the runtime's, and no loop reaches them in another way.
        for param in [0, 3, 4] {
            function.add("noalias", Some(param));
        }
        let entry = function.new_block("entry");
        let writer = Writer {
            module,
            function,
            links,
            fallback: None,
            shared: &[],
        };
        let written = caught(|| {
            writer.write(program, entry, &mut |_, _| {});
            match program.name.as_str() {
                // Loops share a schedule if these are the same functions, so they have no place of
                // their own.
                "trace" | "inputs" => function.drop_locations(),
                _ => function.adopt(source, start),
            }
        });
        if let Err(reason) =
            written.and_then(|()| function.verify().map_err(|fault| internal_error(&fault)))
        {
            self.analyses.erase(function);
            return Err(reason);
        }
        self.spend(function, Effort::of(program));
        Ok(self.share(function))
    }

    /// Tidies a function, and tells the passes after ours how far to take it.
    fn spend(&self, function: Function, effort: Effort) {
        let structure = self.analyses.structure(function);
        if structure.loops.is_empty() {
            // It runs once for each chunk. Once tidied, it can take the back end's quick way.
            self.analyses.tidy(function, false);
            function.remove("optsize");
            return function.add("optnone", None);
        }
        if effort == Effort::Small {
            function.add("minsize", None);
            function.add("optsize", None);
        }
        // For some processors LLVM unrolls even a loop that holds others, which saves next to
        // nothing.
        let outer: FxHashSet<_> = structure.loops.iter().filter_map(|of| of.parent).collect();
        let properties = [self.module.property(NO_RUNTIME_UNROLLING, &[], &[])];
        let rolled = structure
            .loops
            .iter()
            .filter(|of| effort != Effort::Full || outer.contains(&of.header));
        for latch in rolled.flat_map(|of| structure.latches(of)) {
            latch.change_loop(&properties, "");
        }
        self.analyses.tidy(function, effort != Effort::Small);
    }

    /// Gives up a new function for an earlier one with the same code. Inlined copies of a loop
    /// have many of those, and unrelated loops have the same checks.
    fn share(&mut self, new: Function) -> Function {
        let peers = self.by_size.entry(new.insts().count()).or_default();
        if let Some(&known) = peers.iter().find(|known| known.has_code_of(new)) {
            self.analyses.erase(new);
            return known;
        }
        peers.push(new);
        new
    }
}
