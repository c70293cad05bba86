//! Writes a plan as code: inspectors, bodies, a descriptor, and the test in front of the loop.

mod bands;
mod body;
mod bounds;
mod builder;
mod clusters;
mod context;
mod copier;
mod count;
mod descriptor;
mod fold;
mod inspector;
mod jam;
mod join;
mod lanes;
mod list;
mod masked;
mod merge;
mod offsets;
mod pairs;
mod panels;
mod prefetch;
mod probes;
mod ragged;
mod sandbox;
mod site;
mod stencils;
mod stream;
mod tiles;
mod transpose;
mod variant;
mod verdict;
mod watch;
mod wide;

use crate::code::*;
use crate::model::*;
use crate::plan::{Inspection, Plan, Slot, Strategy};
use builder::Builder;
use compass_abi::Kind;
use compass_verdict::Report;
use context::Context;
use copier::Copier;
use indexmap::IndexSet;
use std::collections::BTreeMap;
use variant::Variant;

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

/// What the loop's bodies do besides running at once, in words.
pub fn rewrites(g: &Graph, plan: &Plan, threads: bool) -> Vec<String> {
    let variants: Vec<_> = match threads {
        true => plan
            .strategies
            .iter()
            .flat_map(|strategy| Variant::all(g, plan, strategy))
            .collect(),
        false => {
            Vec::from_iter(standalone(plan).map(|strategy| Variant::favourite(g, plan, strategy)))
        }
    };
    let remarks = variants
        .iter()
        .filter_map(|variant| variant.tuning.remark());
    let has_table = variants.iter().any(|variant| variant.has_table(plan));
    remarks
        .chain(has_table.then_some("rows with one stencil share their indices"))
        .map(String::from)
        .collect::<IndexSet<_>>()
        .into_iter()
        .collect()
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
    let [before, after, window, forget] =
        site::place(g, plan, &generator.layout, &generator.context, alone);
    Outlined {
        programs: generator.programs,
        descriptor,
        before,
        after,
        window,
        forget,
    }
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
        let variant = Variant::favourite(self.g, plan, strategy);
        site::Alone {
            passes,
            body: self.body(variant, strategy),
            fold: self.fold(),
        }
    }
}
