//! `compass explain`: compiles sources for their verdicts, and shows each at its loop.

mod compile;
mod flags;
mod loops;
mod render;
mod units;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ValueEnum, ValueHint};
use compass_report::Run;
use compass_verdict::Verdict;

use loops::{Loop, Summary};

/// Say what compass does with each loop, and why
///
/// Compiles the sources and shows each loop's verdict, the facts that it rests on and the checks
/// left for run time. For a serial loop it shows what is in the way and what you could change.
/// Your build's files are not touched.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  compass explain solver.c -- -O3 -Iinclude
  compass explain -p build --verdict serial
  compass explain -p build --profile run.json")]
pub struct Args {
    /// C, C++ or Fortran sources. With -p, only these of the build's sources
    #[arg(value_name = "FILE", required_unless_present = "build", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Take sources and flags from compile_commands.json in this folder
    #[arg(short = 'p', long, value_name = "BUILD_DIR", value_hint = ValueHint::DirPath)]
    build: Option<PathBuf>,
    /// Show only loops with these verdicts
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    verdict: Vec<Choice>,
    /// Show only loops in functions whose name contains this
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Also show serial loops in system headers
    #[arg(long)]
    system: bool,
    /// Put the hottest loops first, going by profiles written through COMPASS_PROFILE
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    profile: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Flags for the compiler. The optimisation level is -O2 unless they raise it
    #[arg(last = true, value_name = "COMPILER_FLAGS")]
    flags: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    /// Parallel, with no check at run time
    Proved,
    /// Parallel after a check
    Guarded,
    /// Has dependences, whose order is kept
    Scheduled,
    /// Left as it was
    Serial,
}

impl Choice {
    fn verdict(self) -> Verdict {
        match self {
            Self::Proved => Verdict::Proved,
            Self::Guarded => Verdict::Guarded,
            Self::Scheduled => Verdict::Scheduled,
            Self::Serial => Verdict::Serial,
        }
    }
}

impl Args {
    fn shows(&self, entry: &Loop) -> bool {
        let report = &entry.report;
        let verdict = |choice: &Choice| choice.verdict() == report.verdict;
        let function = |name: &String| report.function.contains(name);
        (self.verdict.is_empty() || self.verdict.iter().any(verdict))
            && (self.function.is_empty() || self.function.iter().any(function))
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let units = match &args.build {
        Some(build) => units::of_build(build, &args.files)?,
        None => units::of_files(&args.files)?,
    };
    let run = (!args.profile.is_empty()).then(|| Run::read(&args.profile));
    let run = run.transpose()?;
    let compiled = compile::all(&units, &args.flags)?;
    if !compiled.unknown.is_empty() {
        let flags = Vec::from_iter(compiled.unknown).join(" ");
        eprintln!("compass: warning: left out flags that LLVM does not have: {flags}");
    }
    for failure in &compiled.failures {
        eprintln!("compass: error: {failure:#}");
    }
    if compiled.failures.len() == units.len() {
        return Ok(ExitCode::FAILURE);
    }

    let mut loops = loops::merge(compiled.reports);
    loops.retain(|entry| args.system || !entry.is_serial_system_code());
    if let Some(run) = run {
        loops::hottest_first(&mut loops, &run);
        if loops.iter().all(|entry| entry.share.is_none()) {
            eprintln!("compass: warning: the profile has none of these loops");
        }
    }
    let summary = Summary::of(&loops);
    loops.retain(|entry| args.shows(entry));

    let text = if args.json {
        let document = serde_json::json!({ "loops": loops, "summary": summary });
        format!("{document:#}")
    } else {
        let mut sources = render::Sources::default();
        let diagnostic = |entry| render::diagnostic(entry, &mut sources) + "\n\n";
        loops.iter().map(diagnostic).collect::<String>() + &summary.sentence(loops.len())
    };
    compass_terminal::print_to(anstream::stdout(), text + "\n")?;
    Ok(ExitCode::from(u8::from(!compiled.failures.is_empty())))
}
