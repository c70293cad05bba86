//! Turns generated code into LLVM's: functions, a descriptor, and the pieces around the loop.

mod code;

use crate::llvm::{Analyses, Bb, Builder, Function, Location, Module, Val};
use crate::pass::DONE;
use code::{Links, Writer};
use compass_analysis::code::{Code, Outlined, Word};
use compass_analysis::model::{Block, Graph, Ty};
use compass_analysis::plan::Plan;
use compass_verdict::Report;

/// Programs that run once for each chunk, or seldom, and are better small than fast.
const SMALL: [&str; 4] = ["check", "fold", "inputs", "audit"];

/// The block that a lifted one stands for.
pub fn block(g: &Graph, block: Block) -> Bb {
    Val::of(g[block].origin.expect("it was lifted")).block()
}

/// Emits a loop's functions and descriptor. If one is not valid, none is left in the module.
pub fn outline(
    module: Module,
    analyses: Analyses,
    source: Function,
    start: Option<Location>,
    code: &Outlined,
    report: &Report,
) -> Result<Links, String> {
    let [word, pointer] = [Ty::WORD, Ty::Ptr].map(|ty| module.ty(ty));
    let mut links = Links::default();
    for program in &code.programs {
        let name = format!(
            "{}.compass.line{}.{}",
            source.name(),
            report.at.line,
            program.name
        );
        let function = module.define(
            &name,
            word,
            &[pointer, word, word, pointer, pointer, pointer],
        );
        function.inherit(source);
        let is_small = SMALL.contains(&program.name.as_str());
        let attributes = [DONE, "nounwind", "noinline"]
            .into_iter()
            .chain(["minsize", "optsize"].into_iter().filter(|_| is_small));
        attributes.for_each(|attribute| function.add(attribute, None));
        // The context and the records are the runtime's, and no loop reaches them in another way.
        [0, 3, 4]
            .into_iter()
            .for_each(|param| function.add("noalias", Some(param)));
        let entry = function.new_block("entry");
        Writer {
            module,
            function,
            links: &links,
            fallback: None,
            shared: &[],
        }
        .write(program, entry, &mut |_, _| {});
        function.adopt(source, start);
        links.programs.push(function);
        if let Err(fault) = function.verify() {
            links
                .programs
                .into_iter()
                .for_each(|function| analyses.erase(function));
            return Err(fault.lines().next().unwrap_or_default().into());
        }
        analyses.tidy(function, !is_small);
    }
    if !code.descriptor.is_empty() {
        let words: Vec<_> = code
            .descriptor
            .iter()
            .map(|word| constant(module, &links, word))
            .collect();
        links.descriptor = Some(module.words(
            &format!("{}.compass.line{}", source.name(), report.at.line),
            &words,
            false,
        ));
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

/// Where a loop's pieces go. Placing one loop's pieces moves terminators, but leaves each that
/// another loop names at the end of a block with the same role.
pub struct Site<'a> {
    code: &'a Outlined,
    links: Links,
    start: Option<Location>,
    /// The terminators of the preheader, the latch and the window's preheader.
    entry: Val,
    latch: Val,
    window: Option<Val>,
    exit: Bb,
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
        let window = plan.window.map(|around| end(g[around].preheader));
        Site {
            code,
            links,
            start,
            entry: end(source.preheader),
            latch: end(source.latch),
            window,
            exit: block(g, plan.nest.end),
        }
    }

    /// Returns the stack slots of the pieces' variables.
    pub fn place(&self, module: Module, g: &Graph) -> Vec<Val> {
        let (function, b) = (self.exit.function(), Builder::new(module));
        b.before(function.insts().next().expect("it has a body"));
        let shared = [Ty::WORD, Ty::Ptr].map(|ty| b.variable(module.ty(ty)));
        let mut variables = shared.to_vec();
        let mut write = |code: &Code, at: Bb| {
            let resume = at.cut_end();
            let writer = Writer {
                module,
                function,
                links: &self.links,
                fallback: self.start.or(self.entry.location()),
                shared: &shared,
            };
            variables.extend(writer.write(code, at, &mut |b, skipped| {
                let Some((from, results)) = skipped else {
                    b.jump(resume);
                    return;
                };
                b.jump(self.exit);
                results.into_iter().for_each(|(phi, value)| {
                    Val::of(g[phi].origin.expect("it was lifted")).add_incoming(from, value)
                });
            }));
        };
        write(&self.code.after, self.latch.block().split_edge(self.exit));
        self.window
            .into_iter()
            .for_each(|end| write(&self.code.window, end.block()));
        write(&self.code.before, self.entry.block());
        variables
    }
}
