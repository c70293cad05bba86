//! The pass: lift each function, plan its loops, emit the plans.

use crate::host::FunctionHost;
use crate::llvm::{Analyses, Bb, Function, Job, Module, Settings, Structure, Val};
use crate::remarks::{self, Remarks};
use crate::{annotate, emit, evaluation, inline, lift, promises};
use compass_analysis::code::Outlined;
use compass_analysis::generate::outline;
use compass_analysis::model::{Graph, Loop};
use compass_analysis::plan::{self, Decision, Options};
use compass_analysis::prove::{Engine, Prover};
use compass_verdict::{Note, Report};
use rustc_hash::FxHashSet;
use std::panic::{self, AssertUnwindSafe};

/// The attribute of a function that compass has made or changed, and need not look at again.
pub const DONE: &str = "compass-done";

pub fn run(module: Module, analyses: Analyses, job: Job, settings: Settings) {
    // A fault is reported as a loop's verdict, not on the terminal.
    panic::set_hook(Box::new(|_| {}));
    let engine = Engine::default();
    let pass = Pass {
        module,
        analyses,
        settings,
        prover: Prover::new(&engine),
        remarks: Remarks::new(module, settings.verdicts),
    };
    let result = caught(move || {
        match job {
            Job::Begin => return pass.begin(),
            Job::Unoptimised => pass.unoptimised(),
            Job::Defer => pass.defer(),
            Job::Transform => return pass.transform(),
            Job::PrintFacts | Job::PrintPlan => pass.print(job),
        }
        module.take_locations();
    });
    if let Err(fault) = result {
        module.error(&format!("compass: {fault}"));
    }
}

fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|fault| {
        let text = fault
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(fault.downcast_ref::<&str>().copied());
        format!(
            "an internal error in compass ({})",
            text.unwrap_or("unknown")
        )
    })
}

struct Pass<'a> {
    module: Module,
    analyses: Analyses,
    settings: Settings<'a>,
    prover: Prover<'a>,
    remarks: Remarks<'a>,
}

/// A function whose loops are planned, one decision and perhaps some code for each.
struct Planned {
    graph: Graph,
    loops: Vec<(Decision, Option<Outlined>)>,
}

impl Planned {
    fn blocks(&self, of: Loop) -> Vec<Bb> {
        self.graph[of]
            .blocks
            .iter()
            .map(|&block| emit::block(&self.graph, block))
            .collect()
    }
}

fn is_eligible(function: Function) -> bool {
    function.has_body()
        && !function.has("optnone")
        && !function.is_borrowed()
        && !function.has(DONE)
}

impl Pass<'_> {
    fn functions(&self) -> Vec<Function> {
        self.module
            .functions()
            .into_iter()
            .filter(|&function| is_eligible(function))
            .collect()
    }

    /// Notes the source's loops while they are all still there.
    fn begin(&self) {
        promises::read_fortran(self.module, self.analyses);
        for function in self
            .functions()
            .into_iter()
            .filter(|_| self.remarks.are_read())
        {
            let starts = self
                .analyses
                .structure(function)
                .loops
                .into_iter()
                .filter_map(|facts| facts.start);
            starts.for_each(|start| self.module.keep_location(start));
        }
    }

    /// An array that optimised code froze may be thawed in code that is not.
    fn unoptimised(&self) {
        if self.settings.threads {
            promises::gather(self.module, self.analyses);
        }
    }

    /// Keeps the loops that have plans as they are, until the link step sees the whole program.
    fn defer(&self) {
        for function in self.functions() {
            let structure = self.simplified(function);
            let Ok(planned) = self.plan(function, &structure, false) else {
                continue;
            };
            let with_plans = planned
                .loops
                .iter()
                .filter(|(decision, _)| decision.plan.is_some());
            let loops: FxHashSet<_> = with_plans
                .flat_map(|(decision, _)| planned.graph.family(decision.source))
                .collect();
            for &of in planned
                .graph
                .all_loops
                .iter()
                .filter(|of| loops.contains(of))
            {
                annotate::defer(
                    self.module,
                    emit::block(&planned.graph, planned.graph[of].latch).terminator(),
                );
            }
        }
    }

    fn simplified(&self, function: Function) -> Structure {
        if self.analyses.structure(function).loops.is_empty() {
            return Structure::default();
        }
        self.analyses.simplify_loops(function);
        self.analyses.structure(function)
    }

    /// Why no loop of the function can be changed.
    fn refusal(&self, function: Function, structure: &Structure) -> Option<&'static str> {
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
        let reasons = [
            (!is_target, "compass changes code only for x86-64 Linux"),
            (
                function.value().users().into_iter().any(is_forked),
                "it already runs on OpenMP's threads",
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
    fn plan(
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

    fn transform(mut self) {
        let (module, analyses) = (self.module, self.analyses);
        promises::gather(module, analyses);
        inline::run(module, analyses, |function| {
            is_eligible(function)
                && self
                    .refusal(
                        function,
                        &Structure {
                            reducible: true,
                            ..Structure::default()
                        },
                    )
                    .is_none()
        });
        let mut callers = Vec::new();
        for function in self.functions() {
            let structure = self.simplified(function);
            let deferred = structure
                .loops
                .iter()
                .filter(|facts| analyses.loop_has(facts, annotate::DEFERRED));
            deferred
                .filter_map(|facts| facts.simple)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|(_, latch)| annotate::resume(latch.terminator()));
            if structure.loops.is_empty() {
                continue;
            }
            match self.transform_function(function, &structure) {
                Ok(dispatches) => {
                    callers.extend((dispatches && self.settings.threads).then_some(function))
                }
                Err(reason) => structure.loops.iter().for_each(|facts| {
                    self.remarks
                        .tell(function, facts.start, remarks::serial(&reason))
                }),
            }
        }
        callers.extend(promises::finish(module, analyses, self.settings.threads));
        self.retract(callers);
        self.remarks.finish();
    }

    /// Returns whether any loop is now dispatched.
    fn transform_function(
        &mut self,
        function: Function,
        structure: &Structure,
    ) -> Result<bool, String> {
        let mut planned = self.plan(function, structure, true)?;
        // Fixing a nest's arithmetic changes it, and may let more loops be dispatched.
        loop {
            let dispatched = planned.loops.iter().filter(|(_, code)| code.is_some());
            let open: Vec<_> = dispatched
                .map(|(decision, _)| planned.blocks(decision.source))
                .filter(|blocks| evaluation::is_open(blocks))
                .collect();
            if open.is_empty() || !self.settings.threads {
                break;
            }
            open.iter()
                .for_each(|blocks| evaluation::fix(self.module, function, blocks));
            self.analyses.changed(function);
            planned = self.plan(function, structure, true)?;
        }

        let mut sites = Vec::new();
        for (decision, code) in &planned.loops {
            let (start, mut report) = (
                structure.loops[position(decision.source)].start,
                decision.report.clone(),
            );
            if let Some((plan, code)) = decision.plan.as_ref().zip(code.as_ref()) {
                match emit::outline(self.module, self.analyses, function, start, code, &report) {
                    Ok(emitted) => {
                        sites.push(emit::Site::new(&planned.graph, plan, start, code, emitted))
                    }
                    Err(fault) => {
                        report = remarks::serial(&format!("an internal error in compass ({fault})"))
                    }
                }
            }
            if let Some(hints) = decision.hints {
                let latch =
                    emit::block(&planned.graph, planned.graph[decision.source].latch).terminator();
                annotate::hint(
                    self.module,
                    latch,
                    planned.blocks(decision.source).into_iter(),
                    hints,
                );
            }
            self.remarks.tell(function, start, report);
        }
        if !sites.is_empty() {
            let dispatched = planned.loops.iter().filter(|(_, code)| code.is_some());
            let inside: FxHashSet<_> = dispatched
                .flat_map(|(decision, _)| planned.blocks(decision.source))
                .collect();
            let outside = function
                .blocks()
                .filter(|block| !inside.contains(block) && self.settings.threads);
            let fills: Vec<_> = outside
                .flat_map(Bb::insts)
                .filter(|&inst| emit::may_be_long_fill(inst) && !function.has("sanitize_address"))
                .collect();
            emit::place(self.module, function, &planned.graph, &sites);
            fills
                .into_iter()
                .for_each(|fill| emit::share_fill(self.module, fill));
            function.add(DONE, None);
            self.analyses.changed(function);
            if let Err(fault) = function.verify() {
                self.module.error(&format!(
                    "compass: an internal error in {}: {fault}",
                    function.demangled()
                ));
            }
        }
        Ok(!sites.is_empty())
    }

    /// These functions now call the runtime, so they and their callers synchronise and touch its memory.
    fn retract(&self, mut functions: Vec<Function>) {
        let mut seen = FxHashSet::default();
        while let Some(function) = functions.pop() {
            if seen.insert(function) {
                function.value().retract();
                self.analyses.changed(function);
                for call in function
                    .value()
                    .users()
                    .into_iter()
                    .filter(|user| user.is_call())
                {
                    call.retract();
                    functions.push(call.block().function());
                }
            }
        }
    }

    fn print(&self, job: Job) {
        promises::gather(self.module, self.analyses);
        let at = |note: &Note| {
            note.at
                .as_ref()
                .map(|at| format!(" (line {})", at.line))
                .unwrap_or_default()
        };
        for function in self.functions() {
            let structure = self.simplified(function);
            if job == Job::PrintFacts {
                eprintln!("facts of {}:", function.name());
                if !structure.loops.is_empty() && self.refusal(function, &structure).is_none() {
                    let mut graph = lift::lift(self.module, self.analyses, &structure);
                    let facts = plan::describe_facts(
                        &mut graph,
                        &FunctionHost::new(self.analyses, function, &structure),
                        &self.prover,
                    );
                    facts
                        .iter()
                        .for_each(|fact| eprintln!("  {}{}", fact.text, at(fact)));
                }
                continue;
            }
            eprintln!("plans of {}:", function.name());
            let reports: Vec<(usize, Report)> = match self.plan(function, &structure, false) {
                Ok(planned) => planned
                    .loops
                    .into_iter()
                    .map(|(decision, _)| (position(decision.source), decision.report))
                    .collect(),
                Err(reason) => (0..structure.loops.len())
                    .map(|number| (number, remarks::serial(&reason)))
                    .collect(),
            };
            for (number, report) in reports {
                eprintln!(
                    "  loop {number} at line {}: {}",
                    report.at.line, report.summary
                );
                report
                    .facts
                    .iter()
                    .for_each(|fact| eprintln!("    fact: {}{}", fact.text, at(fact)));
                report
                    .checks
                    .iter()
                    .for_each(|check| eprintln!("    check: {check}"));
                report
                    .rewrites
                    .iter()
                    .for_each(|rewrite| eprintln!("    rewrite: {rewrite}"));
            }
        }
        promises::finish(self.module, self.analyses, false);
    }
}

/// A lifted loop's place in its function's structure.
fn position(of: Loop) -> usize {
    cranelift_entity::EntityRef::index(of)
}
