//! What the commands have in common.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;
use clap::{Args, CommandFactory, builder::PossibleValuesParser};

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
    pub completions: Option<clap_complete::Shell>,
}

/// Prints `text`. A reader that has gone away, as `head` does, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Prints completions if they are asked for, and else runs the command and reports its error.
pub fn main<C: CommandFactory>(output: &Output, run: impl FnOnce() -> Result<()>) -> ExitCode {
    let mut command = C::command();
    let name = command.get_name().to_owned();
    let result = output.completions.map_or_else(run, |shell| {
        let mut script = vec![];
        clap_complete::generate(shell, &mut command, &name, &mut script);
        print(script)
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{name}: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
