//! What the commands have in common.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Args, CommandFactory, builder::PossibleValuesParser};
use compass_terminal::{Shell, fail, print_completions};

use crate::native;

#[derive(Args)]
pub struct Output {
    /// Write NAME.o and NAME.h, which declare NAME_inspect, NAME_run, NAME_refresh and NAME_free
    #[arg(long, value_name = "NAME", value_hint = clap::ValueHint::FilePath)]
    pub emit: Option<PathBuf>,

    /// The CPU that NAME.o is for
    #[arg(long, default_value = native::HOST, requires = "emit",
          value_parser = PossibleValuesParser::new([&[native::HOST][..], &native::LEVELS].concat()))]
    pub cpu: String,

    /// Print a completion script for a shell, and exit
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub completions: Option<Shell>,
}

/// Prints completions if they are asked for, and else runs the command and reports its error.
pub fn main<C: CommandFactory>(output: &Output, run: impl FnOnce() -> Result<()>) -> ExitCode {
    let complete = |shell| Ok(print_completions::<C>(shell)?);
    let result = output.completions.map_or_else(run, complete);
    result.map_or_else(fail::<C>, |()| ExitCode::SUCCESS)
}
