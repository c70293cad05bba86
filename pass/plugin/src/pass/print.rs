//! `print<compass-facts>` and `print<compass-plan>`.

use super::Pass;
use super::planning::position;
use crate::host::FunctionHost;
use crate::llvm::Job;
use crate::{lift, promises, remarks};
use compass_analysis::plan;
use compass_verdict::{Note, Report};

impl Pass<'_> {
    pub(super) fn print(&self, job: Job) {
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
