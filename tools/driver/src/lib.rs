//! Runs clang or flang with compass added.
//!
//! The driver does not interpret the user's command line, which only the compiler can do. It adds
//! flags that are harmless in any compile, asks the compiler whether and how it would link, and
//! then becomes the compiler, so that exit codes, signals and streams are the compiler's own.
#![forbid(unsafe_code)]

mod compiler;
mod flags;
mod install;
mod link;
mod words;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use compiler::{Compiler, LLVM_VERSION, Language, llvm_major};
pub use flags::joined;
pub use install::Install;
use link::Plan;
pub use words::Words;

/// The version of compass, and of the LLVM that it was built for.
pub const VERSION: &str = concat!(
    env!("CARGO_PKG_VERSION"),
    " (built for LLVM ",
    env!("COMPASS_LLVM_VERSION"),
    ")"
);

/// Why the compiler could not be started.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find {name} {major}; install {package}-{major}, or name it in {variable}",
        name = .0.compiler_name(), package = .0.package(), variable = .0.variable(),
        major = llvm_major())]
    NoCompiler(Language),
    #[error("{} is \"{found}\", but compass was built for LLVM {LLVM_VERSION} and loads only into \
        {name} {major}; install {package}-{major}, or name it in {variable}", path.display(),
        name = language.compiler_name(), package = language.package(),
        variable = language.variable(), major = llvm_major())]
    WrongCompiler {
        language: Language,
        path: PathBuf,
        found: String,
    },
    #[error("{} names a compass driver; it must name {} itself", .0.variable(), .0.compiler_name())]
    Recursive(Language),
    #[error("{} is missing; install compass again, keeping bin/ and lib/ side by side", .0.display())]
    Incomplete(PathBuf),
    #[error("cannot run {}: {source}", path.display())]
    Run { path: PathBuf, source: io::Error },
    #[error("cannot tell where compass is installed: {0}")]
    Lost(io::Error),
}

/// The compiler's command for the user's `args`, with compass added.
pub fn command(
    install: &Install,
    compiler: &Compiler,
    args: &[OsString],
) -> Result<Command, Error> {
    let mut command = Command::new(&compiler.path);
    if flags::is_internal(args) {
        command.args(args);
        return Ok(command);
    }
    let words = Words::read(args, Path::new(""));
    // Response files are kept where they can be, since their words may not fit on a command line.
    let mut args = if words.same_as_given {
        args
    } else {
        &words.list
    }
    .to_vec();
    let plan = if link::plainly_stops_early(compiler.language, &words.list) {
        Plan::Compile
    } else {
        Plan::arrange(compiler, &mut args)?
    };
    let link_flags = match plan {
        Plan::Nothing => {
            command.args(args);
            return Ok(command);
        }
        Plan::Compile => Vec::new(),
        Plan::Link(job) => job.flags(install)?,
    };
    command.args(flags::before(install, compiler.language, &words.list)?);
    command.args(&args);
    command.args(flags::after(install, compiler.language));
    command.args(link_flags);
    Ok(command)
}
