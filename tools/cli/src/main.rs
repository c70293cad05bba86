//! The `compass` command.
#![forbid(unsafe_code)]

mod doctor;
mod explain;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
        shell: compass_terminal::Shell,
    },
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Explain(args) => return explain::run(&args),
        Command::Report(args) => compass_report::report(&args)?,
        Command::Scale(args) => compass_report::scale(&args)?,
        Command::Doctor => return doctor::run(),
        Command::Completions { shell } => compass_terminal::print_completions::<Cli>(shell)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    run(Cli::parse().command).unwrap_or_else(compass_terminal::fail::<Cli>)
}
