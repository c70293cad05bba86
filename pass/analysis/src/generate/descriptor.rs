//! The tables that tell the runtime of a loop's programs.

use super::variant::{Memory, Tuning, Variant};
use super::{Generator, body, inspector, stream};
use crate::code::Word;
use crate::model::Loop;
use crate::plan::{Helper, Inspection, Panels, Strategy, Trace};
use compass_abi::VERSION;
use compass_verdict::Report;
use std::collections::BTreeSet;

/// A table as a descriptor holds it: the address of its rows, and their number.
fn table(rows: Vec<Vec<Word>>) -> [Word; 2] {
    let len = Word::Int(rows.len() as u64);
    [Word::Table(rows.into_iter().flatten().collect()), len]
}

fn optional(program: Option<usize>) -> Word {
    program.map_or(Word::Int(0), Word::Program)
}

impl Generator<'_> {
    fn trace(&mut self, name: &str, trace: &Trace) -> usize {
        self.program(name, |c, _| inspector::report(c, trace))
    }

    fn passes(&mut self, passes: &[Inspection]) -> [Word; 2] {
        let row = |pass: &Inspection| {
            let [run, fold] = self.pass(pass);
            vec![
                Word::Int(pass.order as u64),
                Word::Program(run),
                Word::Program(fold),
                Word::Int(pass.share(self.g, &self.plan.nest)),
            ]
        };
        table(passes.iter().map(row).collect())
    }

    /// The words of a `compass_abi::Descriptor`.
    pub(super) fn descriptor(&mut self, report: &Report) -> Vec<Word> {
        let plan = self.plan;
        // Whatever reads the key comes first, so that the key is the start of the context.
        let guards = table(
            plan.guards
                .iter()
                .map(|guard| self.passes(guard).into())
                .collect(),
        );
        let own: Vec<_> = plan
            .strategies
            .iter()
            .map(|strategy| self.passes(&strategy.guard))
            .collect();
        let mut pattern = BTreeSet::new();
        let traces = plan
            .strategies
            .iter()
            .map(|strategy| match &strategy.helper {
                Helper::Trace(trace) => {
                    self.context.taken();
                    let (program, bases) = (self.trace("trace", trace), trace.bases(self.g));
                    pattern.extend(
                        self.context
                            .taken()
                            .into_iter()
                            .filter(|value| !bases.contains(value)),
                    );
                    Some(program)
                }
                Helper::Sandbox(_) => {
                    // A replay needs every value that the trial took to be the same.
                    let trial = Variant::all(self.g, plan, strategy)[0];
                    self.body(trial, strategy);
                    Some(self.body(
                        Variant {
                            memory: Memory::Replay,
                            ..trial
                        },
                        strategy,
                    ))
                }
                _ => None,
            });
        let traces: Vec<_> = traces.collect();
        self.context.taken();
        let inputs = plan
            .inputs
            .as_ref()
            .map(|trace| self.trace("inputs", trace));
        pattern.extend(self.context.taken());
        let mut variants = (plan.strategies.iter()).flat_map(|own| Variant::all(self.g, plan, own));
        let rows = (plan.stencils.as_ref())
            .filter(|_| variants.any(|variant| variant.has_table(plan)))
            .map(|trace| self.trace("rows", trace));
        let key_words = self.context.words();

        let strategies = plan.strategies.iter().zip(own).zip(traces);
        let strategies = table(
            strategies
                .map(|((strategy, guard), trace)| self.strategy(strategy, guard, trace))
                .collect(),
        );
        let audit = plan.audit.as_ref().map(|trace| self.trace("audit", trace));
        let mut words: Vec<_> = [0, 0, 0, VERSION, 0].map(Word::Int).into();
        words.extend([
            Word::Text(report.at.file.clone()),
            Word::Int(report.at.line.into()),
            Word::Int(report.at.column.into()),
        ]);
        words.extend([
            Word::Text(report.function.clone()),
            Word::Int(key_words.into()),
            Word::Int(self.layout.words.into()),
        ]);
        let (g, nest) = (self.g, &plan.nest);
        let is_known = |&of: &Loop| {
            of == nest.top
                || nest
                    .exact_last(g, of)
                    .is_some_and(|last| !g.defines(nest.top, last))
        };
        words.push(Word::Int(g.family(nest.top).iter().all(is_known).into()));
        words.extend(table(
            plan.checks
                .iter()
                .map(|check| vec![Word::Text(check.text.clone())])
                .collect(),
        ));
        words.extend(guards.into_iter().chain(strategies));
        words.extend([self.fold(), inputs, audit, rows].map(optional));
        words.extend([&plan.proof, &plan.scanned].map(|text| Word::Text(text.clone())));
        let pattern: BTreeSet<_> = pattern
            .into_iter()
            .flat_map(|value| self.context.slots(g, value))
            .collect();
        words.extend(table(
            pattern
                .into_iter()
                .map(|slot| vec![Word::Int(slot.into())])
                .collect(),
        ));
        words.push(Word::Int(
            plan.window
                .as_ref()
                .is_some_and(|window| window.original_writes)
                .into(),
        ));
        let roles = [
            plan.counts.is_some(),
            plan.chain.leads,
            plan.chain.leader.is_some(),
        ];
        words.extend(roles.map(|has| Word::Int(has.into())));
        words.push(Word::Int(
            plan.rewrites
                .panels
                .as_ref()
                .map_or(1, |_| Panels::GROUP as u64),
        ));
        debug_assert_eq!(8 * words.len(), size_of::<compass_abi::Descriptor>());
        words
    }

    /// The words of a `compass_abi::Strategy`.
    fn strategy(
        &mut self,
        strategy: &Strategy,
        guard: [Word; 2],
        trace: Option<usize>,
    ) -> Vec<Word> {
        let variants = Variant::all(self.g, self.plan, strategy);
        let body = |variant: &Variant| {
            vec![
                Word::Text(variant.name().into()),
                Word::Program(self.body(*variant, strategy)),
                Word::Int(variant.tuning.promise()),
                Word::Int((variant.tuning == Tuning::Pairs).into()),
            ]
        };
        let bodies = table(variants.iter().map(body).collect());
        let helper = match &strategy.helper {
            Helper::None | Helper::Trace(_) | Helper::Sandbox(_) => trace,
            Helper::Count(slice) => {
                Some(self.program("count", |c, _| body::count(c, slice, strategy)))
            }
            Helper::Watch(watching) => Some(self.trace("hulls", &watching.hulls)),
            Helper::Masked => Some(self.body(
                Variant {
                    memory: Memory::Masked,
                    ..variants[0]
                },
                strategy,
            )),
        };
        let arrays = strategy.arrays.iter().enumerate().map(|(pane, array)| {
            let can_move = matches!(&strategy.helper, Helper::Sandbox(sandbox)
                if sandbox.can_move(self.g, &self.plan.nest, pane, array));
            let base = self
                .context
                .values()
                .into_iter()
                .find(|&(own, _)| can_move && own == array.array);
            [
                array.role as u64,
                array.hull.into(),
                array.width.into(),
                array.step as u64,
                array.range.into(),
                array.steers.into(),
                base.map_or(0, |(_, slot)| u64::from(slot) + 1),
            ]
            .map(Word::Int)
            .into()
        });
        let mut words = vec![Word::Int(strategy.kind as u64)];
        words.extend(
            guard
                .into_iter()
                .chain(bodies)
                .chain(table(arrays.collect())),
        );
        let writes = match &strategy.helper {
            Helper::Watch(watching) => watching.writes.as_ref(),
            _ => None,
        };
        let writes = writes.map(|trace| self.trace("writes", trace));
        let drain = (self.plan.streams(strategy)).then(|| self.program("drain", stream::drain));
        words.extend([helper, writes, drain].map(optional));
        words.push(Word::Int(match &strategy.helper {
            Helper::Trace(trace) => trace.share(self.g, &self.plan.nest),
            _ => 0,
        }));
        words.extend(self.passes(&strategy.late));
        debug_assert_eq!(8 * words.len(), size_of::<compass_abi::Strategy>());
        words
    }
}
