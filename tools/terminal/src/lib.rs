//! How compass's commands print, so that they all do it alike.
#![forbid(unsafe_code)]

pub mod units;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::LazyLock;

use clap::CommandFactory;
pub use clap_complete::Shell;

/// Writes `text`. A reader that has seen enough, as `head` does, is no error.
pub fn print_to(mut stream: impl Write, text: impl AsRef<[u8]>) -> io::Result<()> {
    match stream.write_all(text.as_ref()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// [`print_to`] the standard output.
pub fn print(text: impl AsRef<[u8]>) -> io::Result<()> {
    print_to(io::stdout(), text)
}

/// Prints the script with which `shell` completes the command `C`.
pub fn print_completions<C: CommandFactory>(shell: Shell) -> io::Result<()> {
    let (mut command, mut script) = (C::command(), Vec::new());
    let name = command.get_name().to_owned();
    clap_complete::generate(shell, &mut command, name, &mut script);
    print(script)
}

/// Reports an error of the command `C`, with its causes.
pub fn fail<C: CommandFactory>(error: impl Display) -> ExitCode {
    eprintln!("{}: error: {error:#}", C::command().get_name());
    ExitCode::FAILURE
}

/// `file`, from the current folder if it is inside that.
pub fn short_path(file: &str) -> String {
    static HERE: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    let path = Path::new(file);
    let path = path.strip_prefix(&*HERE).unwrap_or(path);
    path.display().to_string()
}

#[test]
fn only_a_closed_pipe_is_forgiven() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    assert!(print_to(writer, "text").is_ok());
    assert!(print_to(&mut [0; 2][..], "text").is_err());
}
