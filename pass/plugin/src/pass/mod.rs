//! The pass: lift each function, plan its loops, emit the plans.

mod planning;
mod print;
mod transform;

use crate::llvm::{Analyses, Function, Job, Module, ModuleAnalyses, Settings};
use crate::remarks::Remarks;
use crate::{annotate, emit, promises, trim};
use compass_analysis::prove::{Engine, Prover};
use rustc_hash::FxHashSet;
use std::panic::{self, AssertUnwindSafe};

/// The attribute of a function that compass has made or changed, and need not look at again.
pub const DONE: &str = "compass-done";

pub fn run(
    module: Module,
    analyses: Analyses,
    of_module: ModuleAnalyses,
    job: Job,
    settings: Settings,
) {
    // A fault is reported as a loop's verdict, not on the terminal.
    panic::set_hook(Box::new(|_| {}));
    let engine = Engine::default();
    let pass = Pass {
        module,
        analyses,
        settings,
        prover: Prover::new(&engine),
        remarks: Remarks::new(module, settings.verdicts),
        programs: emit::Programs::new(module, analyses),
    };
    let result = caught(move || {
        match job {
            Job::Begin => return pass.begin(),
            Job::Unoptimised => pass.unoptimised(),
            Job::Defer => pass.defer(),
            Job::Transform => return pass.transform(of_module),
            Job::PrintFacts | Job::PrintPlan => pass.print(job),
        }
        module.take_locations();
    });
    if let Err(fault) = result {
        module.error(&format!("compass: {fault}"));
    }
}

/// Turns a panic into the reason for a verdict.
pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|fault| {
        let text = fault
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(fault.downcast_ref::<&str>().copied());
        internal_error(text.unwrap_or("unknown"))
    })
}

pub fn internal_error(fault: &str) -> String {
    let first = fault.lines().next().unwrap_or_default();
    format!("an internal error in compass ({first})")
}

struct Pass<'a> {
    module: Module,
    analyses: Analyses,
    settings: Settings<'a>,
    prover: Prover<'a>,
    remarks: Remarks<'a>,
    programs: emit::Programs,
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

    /// Notes the source's loops while they are all still there, and drops what nobody will read.
    fn begin(&self) {
        promises::read_fortran(self.module, self.analyses);
        let are_read = self.remarks.are_read();
        let are_idle = !are_read && self.module.locations_are_idle();
        for function in self.functions() {
            if self.settings.threads {
                trim::names(function);
                if are_idle {
                    trim::positions(self.analyses, function);
                }
            }
            if are_read {
                let loops = self.analyses.structure(function).loops;
                let starts = loops.into_iter().filter_map(|facts| facts.start);
                starts.for_each(|start| self.module.keep_location(start));
            }
        }
        if self.settings.threads {
            promises::gather(self.module, self.analyses);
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
}
