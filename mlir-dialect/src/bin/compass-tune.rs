//! Finds the fastest layout for a kernel on a matrix, and emits it.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Parser, ValueHint, builder::PossibleValuesParser};
use compass_mlir::{
    cli, header,
    kernel::Source,
    layout::Values,
    session::Session,
    transform,
    tune::{Choices, lower_triangle, tune},
};
use indicatif::{ProgressBar, ProgressStyle};

const EXAMPLES: &str = "\
Examples:
  compass-tune A.mtx                               time SpMV in the formats that suit A
  compass-tune A.mtx --emit fast                   also write fast.o and fast.h
  compass-tune A.mtx --kernel mine.mlir --json
  compass-tune A.mtx -t format=dia:16 -t 'format=sell:8 index=rel16'

OMP_NUM_THREADS sets the number of threads.";

/// Finds the storage format in which a sparse kernel runs fastest on a matrix
#[derive(Parser)]
#[command(name = "compass-tune", version = compass_driver::VERSION, after_help = format!("{}\n\n{EXAMPLES}", transform::HELP))]
struct Options {
    /// A Matrix Market file, which may be gzipped
    #[arg(required_unless_present = "completions", value_hint = ValueHint::FilePath)]
    matrix: Option<PathBuf>,

    /// spmv, spmv-transposed, spmm, spmm-symmetric, sddmm, min-plus, or an MLIR file
    #[arg(short, long, default_value = "spmv", value_hint = ValueHint::FilePath)]
    kernel: String,

    /// Time this list of transforms in place of the shortlist; repeat it to compare several
    #[arg(short, long, value_name = "LIST")]
    transforms: Vec<String>,

    /// Allow values to be rounded to a narrower type, and report the error
    #[arg(long, value_name = "TYPE", conflicts_with = "transforms",
          value_parser = PossibleValuesParser::new(["f32", "bf16"]))]
    round: Option<String>,

    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    output: cli::Output,
}

fn run(options: &Options) -> Result<()> {
    // Mistakes in the options show before a large matrix is read.
    let (source, session) = (Source::read(&options.kernel)?, Session::default());
    session.parse(&source.name, &source.text)?;
    options
        .output
        .emit
        .as_deref()
        .map(header::name_of)
        .transpose()?;
    for list in &options.transforms {
        transform::parse_all(list)?;
    }

    let path = options.matrix.as_ref().context("no matrix")?;
    let mut matrix = compass_mtx::read(path).map_err(|error| anyhow!("{error}"))?;
    if matrix.imag.take().is_some() {
        eprintln!(
            "compass-tune: note: {} is complex; its real parts are used",
            path.display()
        );
    }
    if source.name == "spmm-symmetric" {
        ensure!(
            matrix.rows == matrix.cols,
            "spmm-symmetric needs a square matrix, not {} x {}",
            matrix.rows,
            matrix.cols
        );
        matrix = lower_triangle(matrix);
    }

    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {wide_msg}")?;
    let choices = Choices {
        only: options.transforms.clone(),
        round: options.round.as_deref().and_then(Values::parse),
    };
    let report = tune(
        &session,
        &source,
        &matrix,
        &choices,
        &ProgressBar::new(1).with_style(style),
    )?;
    compass_terminal::print(if options.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        report.to_string()
    })?;
    let best = report.best.context("no candidate agrees with plain CSR")?;
    if let Some(stem) = &options.output.emit {
        source.emit(&session, &best, stem, &options.output.cpu)?;
        if !options.json {
            compass_terminal::print(format!("wrote {0}.o and {0}.h\n", stem.display()))?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::parse();
    cli::main::<Options>(&options.output, || run(&options))
}
