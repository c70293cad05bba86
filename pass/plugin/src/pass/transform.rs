//! Changes the module as the plans say.

use super::planning::{Planned, position};
use super::{DONE, Pass, is_eligible};
use crate::llvm::{Bb, Function, ModuleAnalyses, Structure};
use crate::{annotate, emit, evaluation, folding, inline, promises, remarks};
use rustc_hash::FxHashSet;

impl Pass<'_> {
    pub(super) fn transform(mut self, of_module: ModuleAnalyses) {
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
        let (mut plans, mut fixed) = (Vec::new(), FxHashSet::default());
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
            if !structure.loops.is_empty() {
                let planned = self.plan_fixed(function, &structure, &mut fixed);
                plans.push((function, structure, planned.map(Planned::lightened)));
            }
        }
        // Bodies get pointers through memory, also to globals whose address LLVM knows is never
        // stored.
        of_module.forget(module);
        let mut callers = Vec::new();
        for (function, structure, planned) in plans {
            match planned {
                Ok(planned) => {
                    let dispatches = self.carry_out(function, &structure, &planned, &fixed);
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
        // The drivers have positions and names kept only for compass, and they slow the passes to
        // come.
        if self.settings.threads {
            module.stop_naming();
            if module.locations_are_idle() {
                module.drop_locations();
            }
        }
    }

    /// Plans a function, and adds the blocks whose evaluation had to be fixed for that.
    fn plan_fixed(
        &self,
        function: Function,
        structure: &Structure,
        fixed: &mut FxHashSet<Bb>,
    ) -> Result<Planned, String> {
        let mut planned = self.plan(function, structure, true)?;
        // Fixing a nest's arithmetic changes it, and may let more loops be dispatched.
        loop {
            let dispatched = planned.loops.iter().filter(|(_, code)| code.is_some());
            let open: Vec<_> = dispatched
                .map(|(decision, _)| planned.blocks(decision.source))
                .filter(|blocks| evaluation::is_open(blocks))
                .collect();
            if open.is_empty() || !self.settings.threads {
                return Ok(planned);
            }
            open.iter()
                .for_each(|blocks| evaluation::fix(self.module, function, blocks));
            fixed.extend(open.into_iter().flatten());
            self.analyses.changed(function);
            planned = self.plan(function, structure, true)?;
        }
    }

    /// Returns whether any loop is now dispatched.
    fn carry_out(
        &mut self,
        function: Function,
        structure: &Structure,
        planned: &Planned,
        fixed: &FxHashSet<Bb>,
    ) -> bool {
        let mut sites = Vec::new();
        for (decision, code) in &planned.loops {
            let (start, mut report) = (
                structure.loops[position(decision.source)].start,
                decision.report.clone(),
            );
            if let Some((plan, code)) = decision.plan.as_ref().zip(code.as_ref()) {
                match emit::outline(
                    self.module,
                    &mut self.programs,
                    function,
                    start,
                    code,
                    &report,
                ) {
                    Ok(emitted) => {
                        sites.push(emit::Site::new(&planned.graph, plan, start, code, emitted))
                    }
                    Err(reason) => report = remarks::serial(&reason),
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
        emit::drop_stranded(&mut sites);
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
            let blocks = function.blocks().filter(|block| fixed.contains(block));
            folding::pin(self.module, function, blocks.flat_map(Bb::insts));
            function.add(DONE, None);
            self.analyses.changed(function);
            if let Err(fault) = function.verify() {
                self.module.error(&format!(
                    "compass: an internal error in {}: {fault}",
                    function.demangled()
                ));
            }
        }
        !sites.is_empty()
    }

    /// These functions now call the runtime, so they and their callers synchronise and touch its
    /// memory.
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
}
