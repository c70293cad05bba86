//! Writes a plan as code: inspectors, bodies, a descriptor, and the test in front of the loop.

mod body;
mod bounds;
mod builder;
mod copier;
mod fold;
mod inspector;
mod jam;
mod lanes;
mod merge;
mod prefetch;
mod ragged;
mod sandbox;
mod site;
mod stream;
mod variant;
mod verdict;
mod wide;

use crate::code::*;
use crate::model::*;
use crate::plan::{Helper, Inspection, Plan, Slot, Strategy};
use builder::Builder;
use compass_abi::{Kind, VERSION};
use compass_verdict::Report;
use copier::{Context, Copier};
use std::collections::{BTreeMap, BTreeSet};
use variant::{Memory, Variant};

/// Where a record holds what a body leaves behind.
pub struct Layout {
    /// Each carried value after the last iteration.
    ends: BTreeMap<Value, Slot>,
    /// Each value that is used after the loop.
    results: BTreeMap<Value, Slot>,
    words: Slot,
}

impl Layout {
    fn new(g: &Graph, plan: &Plan) -> Layout {
        let mut next = plan.slots.used;
        let mut slot = |value: Value| {
            next += g[value].ty.words();
            next - g[value].ty.words()
        };
        let ends: BTreeMap<_, _> = plan
            .carried
            .kinds
            .keys()
            .map(|&phi| (phi, slot(phi)))
            .collect();
        let mut results = BTreeMap::new();
        for &(_, value) in plan
            .nest
            .results
            .iter()
            .filter(|&&(_, value)| g.defines(plan.nest.top, value))
        {
            let mut folded = plan
                .carried
                .kinds
                .iter()
                .filter(|(_, kind)| !kind.is_prepared());
            let own = folded
                .find(|&(&phi, _)| g.first_and_next(phi).1 == value)
                .map(|(phi, _)| ends[phi]);
            results
                .entry(value)
                .or_insert_with(|| own.unwrap_or_else(|| slot(value)));
        }
        Layout {
            ends,
            results,
            words: next,
        }
    }

    /// The results that are simply those of the last chunk.
    fn latest(&self) -> impl Iterator<Item = (Value, Slot)> + '_ {
        let results = self.results.iter().map(|(&value, &slot)| (value, slot));
        results.filter(|(_, slot)| !self.ends.values().any(|end| end == slot))
    }
}

/// The strategy that needs no runtime, if there is one.
pub fn standalone(plan: &Plan) -> Option<&Strategy> {
    let alone = plan
        .strategies
        .iter()
        .filter(|strategy| matches!(strategy.kind, Kind::Independent | Kind::InOrder));
    alone.min_by_key(|strategy| strategy.kind != Kind::InOrder)
}

struct Generator<'a> {
    g: &'a Graph,
    plan: &'a Plan,
    /// The runtime will be linked.
    threads: bool,
    layout: Layout,
    context: Context,
    programs: Vec<Code>,
    bodies: Vec<(Variant, usize)>,
}

pub fn outline(g: &Graph, plan: &Plan, report: &Report, threads: bool) -> Outlined {
    let layout = Layout::new(g, plan);
    let mut generator = Generator {
        g,
        plan,
        threads,
        layout,
        context: Context::default(),
        programs: Vec::new(),
        bodies: Vec::new(),
    };
    let (descriptor, alone) = if threads {
        (generator.descriptor(report), None)
    } else {
        (Vec::new(), Some(generator.alone()))
    };
    let [before, after, window] =
        site::place(g, plan, &generator.layout, &generator.context, alone);
    Outlined {
        programs: generator.programs,
        descriptor,
        before,
        after,
        window,
    }
}

/// A table as a descriptor holds it: the address of its rows, and their number.
fn table(rows: Vec<Vec<Word>>) -> [Word; 2] {
    let len = Word::Int(rows.len() as u64);
    [Word::Table(rows.into_iter().flatten().collect()), len]
}

fn optional(program: Option<usize>) -> Word {
    program.map_or(Word::Int(0), Word::Program)
}

impl Generator<'_> {
    fn program(&mut self, name: &str, write: impl FnOnce(&mut Copier, &Layout)) -> usize {
        let b = Builder::new(name);
        let mut copier = Copier::new(&b, self.g, self.plan, &self.context, &mut self.programs);
        write(&mut copier, &self.layout);
        let apart = if copier.classed {
            self.plan.apart.iter().copied().collect()
        } else {
            Vec::new()
        };
        b.give(0);
        self.programs.push(Code {
            apart,
            ..b.finish()
        });
        self.programs.len() - 1
    }

    /// A pass's `run` and `fold`.
    fn pass(&mut self, pass: &Inspection) -> [usize; 2] {
        let threads = self.threads;
        let run = self.program("inspect", |c, layout| inspector::measure(c, layout, pass));
        [
            run,
            self.program("check", |c, layout| verdict::fold(c, layout, pass, threads)),
        ]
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

    fn body(&mut self, variant: Variant, strategy: &Strategy) -> usize {
        if let Some(&(_, program)) = self.bodies.iter().find(|(known, _)| *known == variant) {
            return program;
        }
        let program = self.program(variant.name(), |c, layout| {
            body::run(c, layout, variant, strategy)
        });
        self.bodies.push((variant, program));
        program
    }

    fn fold(&mut self) -> Option<usize> {
        let idle = self.layout.ends.is_empty() && self.layout.results.is_empty();
        (!idle).then(|| self.program("fold", fold::fold))
    }

    fn alone(&mut self) -> site::Alone {
        let (plan, strategy) = (
            self.plan,
            standalone(self.plan).expect("the planner chose it"),
        );
        let passes = plan.guards[0]
            .iter()
            .chain(&strategy.guard)
            .map(|pass| self.pass(pass))
            .collect();
        let variant = Variant::all(self.g, plan, strategy)
            .into_iter()
            .max_by_key(|variant| variant.tuning.promise())
            .expect("a plain body");
        site::Alone {
            passes,
            body: self.body(variant, strategy),
            fold: self.fold(),
        }
    }

    /// The words of a `compass_abi::Descriptor`.
    fn descriptor(&mut self, report: &Report) -> Vec<Word> {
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
                    let (program, bases) = (
                        self.program("trace", |c, _| inspector::report(c, trace)),
                        trace.bases(self.g),
                    );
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
            .map(|trace| self.program("inputs", |c, _| inspector::report(c, trace)));
        pattern.extend(self.context.taken());
        let key_words = self.context.words();

        let strategies = plan.strategies.iter().zip(own).zip(traces);
        let strategies = table(
            strategies
                .map(|((strategy, guard), trace)| self.strategy(strategy, guard, trace))
                .collect(),
        );
        let audit = plan
            .audit
            .as_ref()
            .map(|trace| self.program("audit", |c, _| inspector::report(c, trace)));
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
        words.extend([self.fold(), inputs, audit].map(optional));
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
            ]
        };
        let bodies = table(variants.iter().map(body).collect());
        let helper = match &strategy.helper {
            Helper::None | Helper::Trace(_) | Helper::Sandbox(_) => trace,
            Helper::Drain => Some(self.program("drain", stream::drain)),
            Helper::Count(slice) => {
                Some(self.program("count", |c, _| body::count(c, slice, strategy)))
            }
            Helper::Watch(writes, _) => {
                Some(self.program("inputs", |c, _| inspector::report(c, writes)))
            }
            Helper::Masked => Some(self.body(
                Variant {
                    memory: Memory::Masked,
                    ..variants[0]
                },
                strategy,
            )),
        };
        let arrays = strategy.arrays.iter().map(|array| {
            [
                array.role as u64,
                array.hull.into(),
                array.width.into(),
                array.step as u64,
                array.range.into(),
                array.steers.into(),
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
        words.push(optional(helper));
        words.extend(self.passes(&strategy.late));
        debug_assert_eq!(8 * words.len(), size_of::<compass_abi::Strategy>());
        words
    }
}
