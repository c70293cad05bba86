//! Running the program.

use super::ScaleArgs;
use crate::render::visible;
use crate::{Error, Run};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

/// How much of a failed run's standard error to show.
const LAST_LINES: usize = 20;

/// The fastest run with `OMP_NUM_THREADS` at `threads`.
pub struct Measurement {
    pub threads: u32,
    pub run: Run,
}

/// The counts take turns, so that a slow spell of the machine does not fall on one of them.
pub fn all(args: &ScaleArgs, counts: &[u32]) -> Result<Vec<Measurement>, Error> {
    let style = ProgressStyle::with_template("{bar:30} run {pos} of {len}, {msg}, {eta} left")
        .expect("the template is valid");
    let progress = ProgressBar::new(u64::from(args.runs) * counts.len() as u64)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let mut best: Vec<Measurement> = Vec::new();
    for _ in 0..args.runs {
        for (number, &threads) in counts.iter().enumerate() {
            progress.set_message(format!("OMP_NUM_THREADS={threads}"));
            let run = once(args, threads)?;
            match best.get_mut(number) {
                Some(best) if run.wall() < best.run.wall() => best.run = run,
                Some(_) => {}
                None => best.push(Measurement { threads, run }),
            }
            progress.inc(1);
        }
    }
    Ok(best)
}

fn once(args: &ScaleArgs, threads: u32) -> Result<Run, Error> {
    let program = args.command[0].to_string_lossy().into_owned();
    let folder = tempfile::tempdir().map_err(|error| Error::Write(std::env::temp_dir(), error))?;
    let open = |path: &Path| File::open(path).map_err(|error| Error::Read(path.into(), error));
    let input = args.input.as_deref().map(open).transpose()?;
    let output = Command::new(&args.command[0])
        .args(&args.command[1..])
        .env("OMP_NUM_THREADS", threads.to_string())
        .env("COMPASS_PROFILE", folder.path().join("%p.json"))
        .stdin(input.map_or(Stdio::null(), Stdio::from))
        .stdout(Stdio::null())
        .output()
        .map_err(|error| Error::Start(program.clone(), error))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<_> = said
            .lines()
            .map(|line| format!("\n  {}", visible(line)))
            .collect();
        let said = lines[lines.len().saturating_sub(LAST_LINES)..].concat();
        return Err(Error::Failed {
            program,
            threads,
            status: output.status,
            said,
        });
    }
    let files =
        fs::read_dir(folder.path()).map_err(|error| Error::Read(folder.path().into(), error))?;
    let files = files.flatten().map(|file| file.path());
    let profiles: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|end| end == "json"))
        .collect();
    if profiles.is_empty() {
        return Err(Error::NoProfile(program));
    }
    Run::read(&profiles)
}
