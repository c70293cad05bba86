//! The `compass` command.
#![forbid(unsafe_code)]

mod doctor;
mod explain;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Explains and measures what compass does to a program's loops.
///
/// To build a program with compass, use compass-cc, compass-c++ or compass-fc in place of the
/// compiler.
#[derive(Parser)]
#[command(name = "compass", version = compass_driver::VERSION)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Explain(explain::Args),
    Report(compass_report::ReportArgs),
    Scale(compass_report::ScaleArgs),
    /// Check this install, and say how to mend what is wrong
    ///
    /// Checks the compilers' versions, lld and libomp, then builds a small program with and
    /// without compass and compares the two. The exit status is 1 if C programs cannot be built.
    Doctor,
    /// Print a script that completes compass's commands and options in a shell
    #[command(after_help = "Example:\n  source <(compass completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Explain(args) => return explain::run(&args),
        Command::Report(args) => compass_report::report(&args)?,
        Command::Scale(args) => compass_report::scale(&args)?,
        Command::Doctor => return doctor::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "compass", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    run(Cli::parse().command).unwrap_or_else(|error| {
        let kind = error.downcast_ref().map(io::Error::kind);
        if kind == Some(io::ErrorKind::BrokenPipe) {
            // The reader, such as `head`, has seen enough.
            return ExitCode::SUCCESS;
        }
        eprintln!("compass: error: {error:#}");
        ExitCode::FAILURE
    })
}
