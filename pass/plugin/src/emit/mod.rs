//! Turns generated code into LLVM's: functions, a descriptor, and the pieces around the loop.

mod code;
mod fill;
mod programs;

pub use fill::{may_be_long_fill, share_fill};
pub use programs::Programs;

use crate::llvm::{Bb, Builder, Function, Location, Module, Val};
use code::{Links, Writer};
use compass_analysis::code::{Code, Outlined, Word};
use compass_analysis::model::{Block, Graph, Loop, Ty};
use compass_analysis::plan::Plan;
use compass_verdict::Report;
use rustc_hash::FxHashMap;

/// The block that a lifted one stands for.
pub fn block(g: &Graph, block: Block) -> Bb {
    Val::of(g[block].origin.expect("it was lifted")).block()
}

/// Emits a loop's functions and descriptor. If one is not valid, the others are left unused.
pub fn outline(
    module: Module,
    programs: &mut Programs,
    source: Function,
    start: Option<Location>,
    code: &Outlined,
    report: &Report,
) -> Result<Links, String> {
    let stem = format!("{}.compass.line{}", source.name(), report.at.line);
    let mut links = Links::default();
    for program in &code.programs {
        let name = format!("{stem}.{}", program.name);
        let function = programs.function(&name, program, &links, source, start)?;
        links.programs.push(function);
    }
    if !code.descriptor.is_empty() {
        let words: Vec<_> = code
            .descriptor
            .iter()
            .map(|word| constant(module, &links, word))
            .collect();
        links.descriptor = Some(module.words(&stem, &words, false));
    }
    Ok(links)
}

fn constant(module: Module, links: &Links, word: &Word) -> Val {
    match word {
        Word::Int(int) => module.int(64, *int as i64),
        Word::Text(text) => module.text(text),
        Word::Program(number) => links.programs[*number].value(),
        Word::Table(words) if words.is_empty() => module.int(64, 0),
        Word::Table(words) => module.words(
            "compass.table",
            &words
                .iter()
                .map(|word| constant(module, links, word))
                .collect::<Vec<_>>(),
            true,
        ),
    }
}

/// Where a loop's pieces go. Placing a piece moves a terminator, but leaves it at the end of a
/// block with the same role.
pub struct Site<'a> {
    plan: &'a Plan,
    code: &'a Outlined,
    links: Links,
    start: Option<Location>,
    /// The terminators of the preheader, the latch and the blocks that end the loop's window.
    entry: Val,
    latch: Val,
    resets: Vec<Val>,
    exit: Bb,
    /// The terminator before which its receipt for counts is forgotten.
    forget: Option<Val>,
}

impl<'a> Site<'a> {
    pub fn new(
        g: &Graph,
        plan: &'a Plan,
        start: Option<Location>,
        code: &'a Outlined,
        links: Links,
    ) -> Self {
        let end = |own: Block| block(g, own).terminator();
        let source = &g[plan.nest.source];
        let resets = plan
            .window
            .iter()
            .flat_map(|window| &window.resets)
            .filter(|_| links.descriptor.is_some());
        let resets = resets.map(|&reset| end(reset)).collect();
        Site {
            code,
            links,
            start,
            entry: end(source.preheader),
            latch: end(source.latch),
            resets,
            exit: block(g, plan.nest.end),
            plan,
            forget: plan.counts.and_then(|counts| counts.reset).map(end),
        }
    }

    /// Returns the stack slots of the piece's own variables.
    fn write(&self, module: Module, g: &Graph, code: &Code, at: Bb, shared: &[Val]) -> Vec<Val> {
        let resume = at.terminator().cut_before();
        let writer = Writer {
            module,
            function: at.function(),
            links: &self.links,
            fallback: self.start.or(self.entry.location()),
            shared,
        };
        writer.write(code, at, &mut |b, skipped| {
            b.jump(if skipped.is_some() { self.exit } else { resume });
            for (from, results) in skipped.into_iter() {
                results.into_iter().for_each(|(phi, value)| {
                    Val::of(g[phi].origin.expect("it was lifted")).add_incoming(from, value)
                });
            }
        })
    }
}

/// Drops each loop that would wait for one which could not be emitted.
pub fn drop_stranded(sites: &mut Vec<Site>) {
    let is_stranded = |own: &Site, all: &[Site]| {
        own.plan.chain.leads
            && all
                .iter()
                .all(|other| other.plan.chain.leader != Some(own.plan.nest.source))
    };
    while let Some(at) = sites.iter().position(|own| is_stranded(own, sites)) {
        sites.remove(at);
    }
}

/// Places the pieces of a function's loops.
pub fn place(module: Module, function: Function, g: &Graph, sites: &[Site]) {
    let b = Builder::new(module);
    b.before(function.insts().next().expect("it has a body"));
    let mut variables = Vec::new();
    let mut variable = |ty: Ty, first: Val| {
        let own = b.variable(module.ty(ty));
        b.store(own, first, 8, false);
        variables.push(own);
        own
    };
    // By loop: its receipt for counts, and its handle while it waits.
    let mut words = FxHashMap::default();
    let share = |site: &Site| {
        let (zero, plan) = (module.int(64, 0), site.plan);
        let (ticket, token) = (variable(Ty::WORD, zero), variable(Ty::Ptr, b.stack(8, 8)));
        let mut of = |other: Option<Loop>| {
            *words
                .entry(other.unwrap_or(plan.nest.source))
                .or_insert_with(|| [(); 2].map(|()| variable(Ty::WORD, zero)))
        };
        let [receipt, _] = of(plan.counts.map(|counts| counts.giver));
        let ([_, leader], [_, waits]) = (of(plan.chain.leader), of(None));
        [ticket, token, receipt, leader, waits]
    };
    let shared: Vec<_> = sites.iter().map(share).collect();

    // A window must end before the loop that ends it is dispatched.
    for (site, shared) in sites.iter().zip(&shared) {
        let windows = site.resets.iter().map(|end| (&site.code.window, end));
        for (code, end) in windows.chain(site.forget.iter().map(|end| (&site.code.forget, end))) {
            variables.extend(site.write(module, g, code, end.block(), shared));
        }
    }
    for (site, shared) in sites.iter().zip(&shared) {
        variables.extend(site.write(
            module,
            g,
            &site.code.after,
            site.latch.block().split_edge(site.exit),
            shared,
        ));
        variables.extend(site.write(module, g, &site.code.before, site.entry.block(), shared));
    }
    function.promote(&variables);
}
