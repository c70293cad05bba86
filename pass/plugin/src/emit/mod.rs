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
    code: &'a Outlined,
    links: Links,
    start: Option<Location>,
    /// The terminators of the preheader, the latch and the blocks that end the loop's window.
    entry: Val,
    latch: Val,
    resets: Vec<Val>,
    exit: Bb,
    /// The loop whose receipt for counts it uses, and the terminator before which that is forgotten.
    giver: Loop,
    forget: Option<Val>,
}

impl<'a> Site<'a> {
    pub fn new(
        g: &Graph,
        plan: &Plan,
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
            giver: plan.counts.map_or(plan.nest.source, |counts| counts.giver),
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

/// Places the pieces of a function's loops.
pub fn place(module: Module, function: Function, g: &Graph, sites: &[Site]) {
    let b = Builder::new(module);
    b.before(function.insts().next().expect("it has a body"));
    let (mut variables, mut receipts) = (Vec::new(), FxHashMap::default());
    let share = |site: &Site| {
        let [ticket, token] = [Ty::WORD, Ty::Ptr].map(|ty| b.variable(module.ty(ty)));
        b.store(token, b.stack(8, 8), 8, false);
        variables.extend([ticket, token]);
        let receipt = receipts.entry(site.giver).or_insert_with(|| {
            variables.push(b.variable(module.ty(Ty::WORD)));
            variables[variables.len() - 1]
        });
        [ticket, token, *receipt]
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
