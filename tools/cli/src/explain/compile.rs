//! Compiles units for their verdicts, with every output sent to a scratch folder.

use std::ffi::OsString;
use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::process::Stdio;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, ensure};
use compass_driver::{Compiler, Install, Language, joined};
use compass_verdict::{Position, Report};

use super::units::Unit;

#[derive(Default)]
pub struct Compiled {
    pub reports: Vec<Report>,
    pub failures: Vec<anyhow::Error>,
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
            Ok(reports) => compiled.reports.extend(reports),
            Err(failure) => compiled.failures.push(failure),
        }
    }
    Ok(compiled)
}

/// Compiles `unit`, into files that are named `stem` with a suffix.
fn one(install: &Install, unit: &Unit, flags: &[OsString], stem: &Path) -> Result<Vec<Report>> {
    let verdicts = stem.with_extension("jsonl");
    fs::write(&verdicts, "")?;

    let mut args = vec![OsString::from("-O2")];
    args.extend(adapted(unit.args.iter().chain(flags)));
    // Under LTO, loops would be planned only in the link. Machine code is not needed.
    let fixed = ["-g", "-w", "-fno-lto", "-c", "-emit-llvm", "-mllvm"];
    args.extend(fixed.map(OsString::from));
    args.push(joined("-compass-verdicts=", &verdicts));
    args.push(joined("-o", stem.with_extension("bc")));
    if unit.language == Language::Fortran {
        args.push(joined("-J", stem.with_file_name("")));
    } else {
        args.push(joined("-MF", stem.with_extension("d")));
    }

    let compiler = Compiler::find(unit.language)?;
    let output = compass_driver::command(install, &compiler, &args)?
        .current_dir(&unit.directory)
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run the compiler in {}", unit.directory.display()))?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{}\n{}",
        output.status,
        said.trim_end()
    );

    let text = fs::read_to_string(&verdicts)?;
    let parse = |line| {
        let mut report: Report = serde_json::from_str(line)
            .context("cannot read the plugin's verdicts; run `compass doctor`")?;
        let notes = report.facts.iter_mut().chain(&mut report.obstacles);
        let positions = notes.filter_map(|note| note.at.as_mut());
        for position in positions.chain([&mut report.at]) {
            resolve(position, &unit.directory);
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

/// The user's arguments, less those that would hide loops or write into their build.
fn adapted<'a>(args: impl Iterator<Item = &'a OsString>) -> Vec<OsString> {
    const DROPPED: [&str; 7] = [
        "-O0",
        "-fdiscard-value-names",
        "-fdebug-prefix-map=",
        "-ffile-prefix-map=",
        "-fdebug-compilation-dir=",
        "-save-temps",
        "-Wp,-M",
    ];
    let adapt = |arg: &OsString| {
        let text = arg.to_string_lossy();
        let loads_compass = text.contains("plugin=") && text.ends_with("/libcompass.so");
        if loads_compass || DROPPED.iter().any(|start| text.starts_with(start)) {
            return None;
        }
        // Fortran modules are still read from where the build keeps them, but not written there.
        let modules = text.strip_prefix("-J").or(text.strip_prefix("-module-dir"));
        Some(modules.map_or(arg.clone(), |folder| joined("-I", folder)))
    };
    args.filter_map(adapt).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_that_hide_loops_or_write_modules_are_adapted() {
        let args =
            "-O0 -O3 -Jmod -module-dir out -fpass-plugin=/p/libcompass.so -fpass-plugin=b.so";
        let args: Vec<_> = args.split(' ').map(OsString::from).collect();
        let expected = ["-O3", "-Imod", "-I", "out", "-fpass-plugin=b.so"];
        assert_eq!(adapted(args.iter()), expected);
    }
}
