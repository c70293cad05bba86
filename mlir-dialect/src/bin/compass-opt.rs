//! The dialect's driver: transforms a module, then prints, runs or emits it.

use std::{fs, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum, ValueHint};
use compass_mlir::{cli, jit, kernel::Source, session::Session, transform};

const EXAMPLES: &str = "\
Examples:
  compass-opt spmv                                  print a built-in kernel
  compass-opt spmv -t 'make-dense tile=3x3 compact-and-pad'
  compass-opt kernel.mlir -t format=dia:16 --emit fast
  compass-opt program.mlir -t format=sell:8 --run";

/// Transforms and lowers the compass sparse dialect
#[derive(Parser)]
#[command(name = "compass-opt", version = compass_driver::VERSION, after_help = format!("{}\n\n{EXAMPLES}", transform::HELP))]
struct Options {
    /// An MLIR file, a built-in kernel's name, or - for the standard input
    #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
    input: String,

    /// Transforms, separated by spaces or commas
    #[arg(short, long, value_name = "LIST")]
    transforms: Vec<String>,

    /// How far to lower the module before printing it
    #[arg(long, value_enum, value_name = "STAGE", conflicts_with_all = ["run", "emit"])]
    lower: Option<Stage>,

    /// Compile the module in memory, and call its @main
    #[arg(long, conflicts_with = "emit")]
    run: bool,

    /// Print to a file
    #[arg(short, value_name = "FILE", conflicts_with_all = ["run", "emit"])]
    output_file: Option<PathBuf>,

    #[command(flatten)]
    output: cli::Output,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stage {
    /// Inspector and executor, in the scf, vector and omp dialects
    Loops,
    /// The llvm and omp dialects, for mlir-translate
    Llvm,
}

fn run(options: &Options) -> Result<()> {
    let list = options.transforms.join(" ");
    let transforms = transform::parse_all(&list)?;
    let (source, session) = (Source::read(&options.input)?, Session::default());
    let mut module = session.parse(&source.name, &source.text)?;
    session.transform(&mut module, &transforms)?;
    if options.run || options.lower.is_some() || options.output.emit.is_some() {
        session
            .remarks(&module)
            .iter()
            .for_each(|remark| eprintln!("compass-opt: remark: {remark}"));
    }
    if let Some(stem) = &options.output.emit {
        return source.emit(&session, &list, stem, &options.output.cpu);
    }
    if let Some(stage) = options.lower.or(options.run.then_some(Stage::Llvm)) {
        session.lower(&mut module, None)?;
        match stage {
            Stage::Loops => session.upstream(&mut module, "canonicalize,cse")?,
            Stage::Llvm => session.finish(&mut module)?,
        }
    }
    if options.run {
        return jit::run_main(&session, &module);
    }
    let text = module.as_operation().to_string();
    match &options.output_file {
        Some(path) => {
            fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
        }
        None => Ok(compass_terminal::print(text)?),
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    cli::main::<Options>(&options.output, || run(&options))
}
