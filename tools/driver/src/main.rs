//! `compass-cc`, `compass-c++` and `compass-fc`: one program, which goes by its name.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use compass_driver::{Compiler, Error, Install, Language, VERSION};

fn main() -> ExitCode {
    // The file's own name, not argv[0], so that a symbolic link of any name works.
    let own_path = std::env::current_exe().unwrap_or_default();
    let language = Language::of_driver(&own_path).unwrap_or(Language::C);
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    run(language, &args).unwrap_or_else(|error| {
        eprintln!("{}: error: {error}", language.driver_name());
        ExitCode::FAILURE
    })
}

fn run(language: Language, args: &[OsString]) -> Result<ExitCode, Error> {
    let compiler = Compiler::find(language)?;
    if args == ["--version"] {
        // Build systems read the first line, so ours comes last. They may stop reading early.
        let _ = writeln!(io::stdout(), "{}compass {VERSION}", compiler.banner()?);
        return Ok(ExitCode::SUCCESS);
    }
    let source = compass_driver::command(&Install::locate()?, &compiler, args)?.exec();
    Err(compiler.cannot_run(source))
}
