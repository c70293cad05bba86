//! What to compile: sources named by the user, or the entries of a compilation database.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use compass_driver::Language;
use serde::Deserialize;

/// One source file, and how its build compiles it.
pub struct Unit {
    pub file: PathBuf,
    pub language: Language,
    pub directory: PathBuf,
    /// The compiler's arguments, the file among them.
    pub args: Vec<OsString>,
}

/// An entry of `compile_commands.json`.
#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

fn language_of(file: &Path) -> Option<Language> {
    let suffix = file.extension()?.to_str()?;
    match suffix.to_lowercase().as_str() {
        "c" | "i" if suffix != "C" => Some(Language::C),
        "c" | "cc" | "cpp" | "cxx" | "c++" | "ii" => Some(Language::Cxx),
        "f" | "for" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" => Some(Language::Fortran),
        _ => None,
    }
}

fn existing(file: &Path) -> Result<PathBuf> {
    let found = file.canonicalize();
    found.with_context(|| format!("cannot read {}", file.display()))
}

pub fn of_files(files: &[PathBuf]) -> Result<Vec<Unit>> {
    let directory = std::env::current_dir()?;
    let unit = |file: &PathBuf| {
        let hint = if existing(file)?.is_dir() {
            "for a build folder, use -p"
        } else {
            "for a header, name a source that includes it"
        };
        let language = language_of(file).with_context(|| {
            format!(
                "{} is not a C, C++ or Fortran source; {hint}",
                file.display()
            )
        })?;
        Ok(Unit {
            file: file.clone(),
            language,
            directory: directory.clone(),
            args: vec![directory.join(file).into()],
        })
    };
    files.iter().map(unit).collect()
}

/// The units of the database in `build`, or of them those that compile `only`.
pub fn of_build(build: &Path, only: &[PathBuf]) -> Result<Vec<Unit>> {
    let path = if build.is_file() {
        build.to_owned()
    } else {
        build.join("compile_commands.json")
    };
    let name = path.display();
    let bytes = fs::read(&path).with_context(|| {
        format!("cannot read {name} (CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)")
    })?;
    let text = String::from_utf8_lossy(&bytes);
    // clang's own tools allow a last comma, and a database joined from `clang -MJ` has one.
    let entries: Vec<Entry> = serde_json_lenient::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{name} is not a compilation database"))?;

    let base = existing(&path)?.with_file_name("");
    let mut units = Vec::new();
    for entry in entries {
        units.extend(entry.into_unit(&base).with_context(|| name.to_string())?);
    }
    ensure!(!units.is_empty(), "{name} has no C, C++ or Fortran source");
    if only.is_empty() {
        return Ok(units);
    }

    let wanted = only.iter().map(|file| existing(file));
    let wanted = wanted.collect::<Result<Vec<_>>>()?;
    units.retain(|unit| wanted.contains(&unit.file));
    for file in &wanted {
        let listed = units.iter().any(|unit| unit.file == *file);
        ensure!(listed, "{name} does not compile {}", file.display());
    }
    Ok(units)
}

impl Entry {
    /// `None` for a file in another language, such as assembly.
    fn into_unit(self, base: &Path) -> Result<Option<Unit>> {
        let Some(mut language) = language_of(&self.file) else {
            return Ok(None);
        };
        let words = self.arguments.or_else(|| shlex::split(&self.command?));
        let words = words
            .with_context(|| format!("the entry for {} has no command", self.file.display()))?;
        let mut words = words.into_iter().map(PathBuf::from);
        let is_launcher = |word: &PathBuf| {
            let mut launchers = ["ccache", "sccache", "distcc", "env"].iter();
            let sets_variable = word.to_string_lossy().contains('=') && !word.is_absolute();
            sets_variable || launchers.any(|launcher| word.ends_with(launcher))
        };
        let compiler = words.find(|word| !is_launcher(word)).unwrap_or_default();
        let compiler = compiler.file_name().unwrap_or_default().to_string_lossy();
        if language == Language::C && compiler.contains("++") {
            language = Language::Cxx;
        }
        let directory = base.join(self.directory);
        let file = directory.join(self.file);
        Ok(Some(Unit {
            file: file.canonicalize().unwrap_or(file),
            language,
            directory,
            args: words.map(OsString::from).collect(),
        }))
    }
}
