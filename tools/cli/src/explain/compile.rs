//! Compiles units for their verdicts, with every output sent to a scratch folder.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::process::{Output, Stdio};
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, ensure};
use compass_driver::{Compiler, Install, Language, joined};
use compass_verdict::{Position, Report};

use super::flags::{adapted, is_refused};
use super::units::Unit;

#[derive(Default)]
pub struct Compiled {
    pub reports: Vec<Report>,
    pub failures: Vec<anyhow::Error>,
    /// Flags of the build that only its own compiler has.
    pub unknown: BTreeSet<String>,
}

pub fn all(units: &[Unit], flags: &[OsString]) -> Result<Compiled> {
    let install = Install::locate()?;
    let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;

    // A Fortran source may use the modules of those before it, so they share one batch.
    let numbered = units.iter().enumerate();
    let (fortran, others): (Vec<_>, Vec<_>) =
        numbered.partition(|(_, unit)| unit.language == Language::Fortran);
    let batches = Mutex::new([&fortran[..]].into_iter().chain(others.chunks(1)));
    let next_batch = || batches.lock().unwrap().next();
    let results = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                for &(number, unit) in std::iter::from_fn(&next_batch).flatten() {
                    let stem = scratch.path().join(number.to_string());
                    let result = one(&install, unit, flags, &stem)
                        .with_context(|| format!("cannot compile {}", unit.file.display()));
                    results.lock().unwrap().push((number, result));
                }
            });
        }
    });

    let mut results = results.into_inner().unwrap();
    results.sort_by_key(|(number, _)| *number);
    let mut compiled = Compiled::default();
    for (_, result) in results {
        match result {
            Ok((reports, unknown)) => {
                compiled.reports.extend(reports);
                let names = unknown.iter().map(|flag| flag.display().to_string());
                compiled.unknown.extend(names);
            }
            Err(failure) => compiled.failures.push(failure),
        }
    }
    Ok(compiled)
}

/// Compiles `unit`, into files that are named `stem` with a suffix. Returns its loops, and the
/// flags of its build that had to be left out.
fn one(
    install: &Install,
    unit: &Unit,
    flags: &[OsString],
    stem: &Path,
) -> Result<(Vec<Report>, Vec<OsString>)> {
    let verdicts = stem.with_extension("jsonl");
    fs::write(&verdicts, "")?;
    let own = adapted(&unit.args, &unit.directory);
    let flags = adapted(flags, &unit.directory);
    let attempt = |own: &[OsString]| run(install, unit, &[own, &flags].concat(), &verdicts);

    let mut output = attempt(&own)?;
    let said = String::from_utf8_lossy(&output.stderr);
    let (unknown, known): (Vec<_>, Vec<_>) =
        own.into_iter().partition(|flag| is_refused(flag, &said));
    if !unknown.is_empty() {
        output = attempt(&known)?;
    }
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{}\n{}",
        output.status,
        said.trim_end()
    );
    Ok((read(&verdicts, &unit.directory)?, unknown))
}

/// Runs the compiler with `given` arguments. Its other outputs go beside `verdicts`.
fn run(install: &Install, unit: &Unit, given: &[OsString], verdicts: &Path) -> Result<Output> {
    let mut args = [&["-O2".into()], given].concat();
    // Under LTO, loops would be planned only in the link. Machine code is not needed.
    let fixed = ["-g", "-w", "-fno-lto", "-c", "-emit-llvm", "-mllvm"];
    args.extend(fixed.map(OsString::from));
    args.push(joined("-compass-verdicts=", verdicts));
    args.push(match unit.language {
        Language::Fortran => joined("-J", verdicts.with_file_name("")),
        _ => joined("-MF", verdicts.with_extension("d")),
    });
    args.extend(["-o".into(), verdicts.with_extension("bc").into()]);

    compass_driver::command(install, &Compiler::find(unit.language)?, &args)?
        .current_dir(&unit.directory)
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run the compiler in {}", unit.directory.display()))
}

/// The reports of a compiler that ran in `directory`.
fn read(verdicts: &Path, directory: &Path) -> Result<Vec<Report>> {
    let text = fs::read_to_string(verdicts)?;
    let parse = |line| {
        let mut report: Report = serde_json::from_str(line)
            .context("cannot read the plugin's verdicts; run `compass doctor`")?;
        let notes = report.facts.iter_mut().chain(&mut report.obstacles);
        let positions = notes.filter_map(|note| note.at.as_mut());
        for position in positions.chain([&mut report.at]) {
            resolve(position, directory);
        }
        Ok(report)
    };
    text.lines().map(parse).collect()
}

/// Gives a file the one name under which all units know it.
fn resolve(position: &mut Position, directory: &Path) {
    if let Ok(path) = directory.join(&position.file).canonicalize()
        && path.is_file()
    {
        position.file = path.to_string_lossy().into_owned();
    }
}
