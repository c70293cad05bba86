//! The flags that every run of the compiler gets.

use std::ffi::{OsStr, OsString};

use crate::{Error, Install, Language};

/// Whether `args` address a tool inside the compiler, such as `-cc1`, which must come first.
pub fn is_internal(args: &[OsString]) -> bool {
    let first = args.first().map_or(&[][..], |arg| arg.as_encoded_bytes());
    first.starts_with(b"-cc1") || first == b"-fc1"
}

/// What goes before the user's `words`, which may override it.
pub fn before(
    install: &Install,
    language: Language,
    words: &[OsString],
) -> Result<Vec<OsString>, Error> {
    // A plain -mllvm would also reach the assembler, which does not load the plugin.
    let mut frontend = vec!["-mllvm", "-compass-threads"];
    // Naming a format for optimisation records makes the compiler keep source positions without
    // emitting debug information, so that a profile can name loops. No record is written.
    let saves_records = |arg: &OsString| {
        let arg = arg.as_encoded_bytes();
        arg.starts_with(b"-fsave-optimization-record")
    };
    if !words.iter().any(saves_records) {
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
        flags.push(joined("-idirafter", install.headers()));
    }
    let escaped = frontend.into_iter().flat_map(|flag| [escape, flag]);
    flags.extend(escaped.map(OsString::from));
    if language != Language::Fortran {
        // No warning from a run that has no use for them. flang gives none anyway.
        flags.insert(0, "--start-no-unused-arguments".into());
        flags.push("--end-no-unused-arguments".into());
    }
    Ok(flags)
}

/// What goes after the user's arguments. flang has no other way to search a folder last.
pub fn after(install: &Install, language: Language) -> Option<OsString> {
    (language == Language::Fortran).then(|| joined("-I", install.headers()))
}

/// An option and its value, as one argument.
pub fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut flag = OsString::from(option);
    flag.push(value);
    flag
}
