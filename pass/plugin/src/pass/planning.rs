//! Lifts a function and plans its loops, unless something rules that out.

use super::{Pass, caught};
use crate::host::FunctionHost;
use crate::llvm::{Bb, Function, Structure, Val};
use crate::{emit, lift, remarks};
use compass_analysis::code::Outlined;
use compass_analysis::generate::outline;
use compass_analysis::model::{Graph, Loop};
use compass_analysis::plan::{self, Decision, Options};

/// What the runtime allocates with. A loop inside one of them may run under the allocator's lock.
const ALLOCATORS: [&str; 5] = ["malloc", "calloc", "realloc", "free", "posix_memalign"];

/// A function whose loops are planned, one decision and perhaps some code for each.
pub struct Planned {
    pub graph: Graph,
    pub loops: Vec<(Decision, Option<Outlined>)>,
}

impl Planned {
    /// Frees the graph if only remarks are left to make. A module's plans are all held at once.
    pub fn lightened(mut self) -> Planned {
        let changes =
            |(decision, code): &(Decision, Option<_>)| code.is_some() || decision.hints.is_some();
        if !self.loops.iter().any(changes) {
            self.graph = Graph::default();
        }
        self
    }

    pub fn blocks(&self, of: Loop) -> Vec<Bb> {
        self.graph[of]
            .blocks
            .iter()
            .map(|&block| emit::block(&self.graph, block))
            .collect()
    }
}

impl Pass<'_> {
    pub(super) fn simplified(&self, function: Function) -> Structure {
        if self.analyses.structure(function).loops.is_empty() {
            return Structure::default();
        }
        self.analyses.simplify_loops(function);
        self.analyses.structure(function)
    }

    /// Why no loop of the function can be changed.
    pub(super) fn refusal(
        &self,
        function: Function,
        structure: &Structure,
    ) -> Option<&'static str> {
        let (target, forks) = (
            self.module.target(),
            [
                "__kmpc_fork_call",
                "__kmpc_fork_teams",
                "__kmpc_fork_call_if",
            ],
        );
        let is_forked = |user: Val| {
            user.callee()
                .is_some_and(|callee| forks.contains(&callee.name().as_str()))
        };
        let is_target = target.is_empty()
            || target.starts_with("x86_64") && target.contains("linux") && !target.ends_with("x32");
        let is_defined = |name| {
            let found = self.module.function(name);
            found.is_some_and(|own| own.has_body() && !own.is_local() && !own.is_borrowed())
        };
        let reasons = [
            (!is_target, "compass changes code only for x86-64 Linux"),
            (
                function.value().users().into_iter().any(is_forked),
                "it already runs on OpenMP's threads",
            ),
            (
                self.settings.threads && ALLOCATORS.into_iter().any(is_defined),
                "the file defines the allocator that compass's runtime uses",
            ),
            (
                function.has("strictfp"),
                "floating-point flags and traps must be exact here",
            ),
            (
                function.has("sanitize_thread") || function.has("sanitize_memory"),
                "this sanitizer cannot see into compass's runtime",
            ),
            (
                function.has("minsize"),
                "the function is optimised for size",
            ),
            (
                function.has("presplitcoroutine"),
                "the function is a coroutine",
            ),
            (
                !structure.reducible || structure.loops.iter().any(|facts| facts.simple.is_none()),
                "the function jumps into the middle of a loop",
            ),
        ];
        reasons
            .into_iter()
            .find_map(|(applies, reason)| applies.then_some(reason))
    }

    /// Changes nothing in the function. With `generate`, also writes the code of each plan.
    pub(super) fn plan(
        &self,
        function: Function,
        structure: &Structure,
        generate: bool,
    ) -> Result<Planned, String> {
        if let Some(reason) = self.refusal(function, structure) {
            return Err(reason.into());
        }
        let threads = self.settings.threads;
        let options = Options {
            threads,
            verdicts: self.remarks.are_read(),
            keep_addresses: function.has("sanitize_address"),
            has_avx512: function.has_feature("+avx512f"),
        };
        caught(|| {
            let mut graph = lift::lift(self.module, self.analyses, structure);
            let host = FunctionHost::new(self.analyses, function, structure);
            let decisions = plan::decide(&mut graph, &host, &self.prover, options);
            let loops = decisions.into_iter().map(|mut decision| {
                remarks::place(
                    &mut decision.report,
                    function,
                    structure.loops[position(decision.source)].start,
                );
                let code = decision
                    .plan
                    .as_ref()
                    .filter(|_| generate)
                    .map(|plan| outline(&graph, plan, &decision.report, threads));
                (decision, code)
            });
            Planned {
                loops: loops.collect(),
                graph,
            }
        })
    }
}

/// A lifted loop's place in its function's structure.
pub fn position(of: Loop) -> usize {
    cranelift_entity::EntityRef::index(of)
}
