//! The flags that every run of the compiler gets.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use crate::{Error, Install, Language};

/// Whether `args` address a tool inside the compiler, such as `-cc1`, which must come first.
pub fn is_internal(args: &[OsString]) -> bool {
    let first = args.first().map_or(&[][..], |arg| arg.as_encoded_bytes());
    first.starts_with(b"-cc1") || first == b"-fc1"
}

/// `args` with each response file that is a pipe replaced by its words, since a link runs the
/// compiler twice and a pipe can be read once.
pub fn with_pipes_read(args: &[OsString]) -> Vec<OsString> {
    let piped_words = |arg: &OsString| {
        let path = OsStr::from_bytes(arg.as_bytes().strip_prefix(b"@")?);
        if fs::metadata(path).ok()?.is_file() {
            return None;
        }
        let words = shlex::bytes::split(&fs::read(path).ok()?)?;
        Some(words.into_iter().map(OsString::from_vec).collect())
    };
    let words = |arg| piped_words(arg).unwrap_or_else(|| vec![arg.clone()]);
    args.iter().flat_map(words).collect()
}

/// `args` with the same meaning but no `--`, after which flags of ours would be read as files.
pub fn without_separator(args: &[OsString]) -> Vec<OsString> {
    let Some(separator) = args.iter().position(|arg| arg == "--") else {
        return args.to_vec();
    };
    let files = args[separator + 1..].iter().map(|file| {
        let looks_like_flag = file != "-" && file.as_encoded_bytes().starts_with(b"-");
        joined(if looks_like_flag { "./" } else { "" }, file)
    });
    args[..separator].iter().cloned().chain(files).collect()
}

/// What goes before the user's `args`, which may override it.
pub fn before(
    install: &Install,
    language: Language,
    args: &[OsString],
) -> Result<Vec<OsString>, Error> {
    // A plain -mllvm would also reach the assembler, which does not load the plugin.
    let mut frontend = vec!["-mllvm", "-compass-threads"];
    // Naming a format for optimisation records makes the compiler keep source positions without
    // emitting debug information, so that a profile can name loops. No record is written.
    let saves_records = |arg: &OsString| {
        let arg = arg.as_encoded_bytes();
        arg.starts_with(b"-fsave-optimization-record")
    };
    if !args.iter().any(saves_records) {
        frontend.extend(["-opt-record-format", "yaml"]);
    }
    let escape = match language {
        Language::C | Language::Cxx => "-Xclang",
        Language::Fortran => "-Xflang",
    };
    let mut flags = vec![joined("-fpass-plugin=", install.plugin()?)];
    if language != Language::Fortran {
        // So that remarks and profiles call arrays by their names. flang always keeps them.
        flags.push("-fno-discard-value-names".into());
    }
    let escaped = frontend.into_iter().flat_map(|flag| [escape, flag]);
    flags.extend(escaped.map(OsString::from));
    Ok(quietly(language, flags))
}

/// What goes after the user's arguments: compass's headers, last in the search.
pub fn after(install: &Install, language: Language) -> Vec<OsString> {
    let option = match language {
        Language::C | Language::Cxx => "-idirafter",
        Language::Fortran => "-I",
    };
    quietly(language, vec![joined(option, install.include())])
}

/// `flags`, with no warning from a run that has no use for them. flang gives none anyway.
fn quietly(language: Language, mut flags: Vec<OsString>) -> Vec<OsString> {
    if language != Language::Fortran {
        flags.insert(0, "--start-no-unused-arguments".into());
        flags.push("--end-no-unused-arguments".into());
    }
    flags
}

/// An option and its value, as one argument.
pub fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut flag = OsString::from(option);
    flag.push(value);
    flag
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_after_the_separator_stay_files() {
        let args = ["-O2", "--", "a.c", "-b.c", "-"].map(OsString::from);
        assert_eq!(without_separator(&args), ["-O2", "a.c", "./-b.c", "-"]);
    }
}
