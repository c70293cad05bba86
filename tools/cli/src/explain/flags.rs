//! A build's flags, made fit for finding verdicts.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use compass_driver::{Words, joined};

/// How the flags start that would hide loops or their names, or write into the build.
const DROPPED: [&str; 10] = [
    "-O0",
    "-fdiscard-value-names",
    "-fdebug-prefix-map=",
    "-ffile-prefix-map=",
    "-fdebug-compilation-dir=",
    "-save-temps",
    "-Wp,-M",
    "-MJ",
    "-foptimization-record-file=",
    "-ftime-trace",
];
/// Such flags whose value is the next word.
const DROPPED_WITH_VALUE: [&str; 3] = ["-MJ", "--serialize-diagnostics", "-serialize-diagnostics"];

/// The words of `args`, for a compiler that runs in `directory` and must leave it as it is.
pub fn adapted(args: &[OsString], directory: &Path) -> Vec<OsString> {
    let mut words = Words::read(args, directory).list.into_iter();
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let loads_compass = text.contains("plugin=") && text.ends_with("/libcompass.so");
        if DROPPED_WITH_VALUE.contains(&&*text) {
            words.next();
        } else if let Some(folder) = text.strip_prefix("-J").or(text.strip_prefix("-module-dir")) {
            // Fortran modules are still read from where the build keeps them.
            kept.push(joined("-I", folder));
        } else if !loads_compass && !DROPPED.iter().any(|start| text.starts_with(start)) {
            kept.push(word);
        }
    }
    kept
}

/// Whether the compiler `said` that it does not have `flag`, as with many of GCC's.
pub fn is_refused(flag: &OsStr, said: &str) -> bool {
    let openings = [
        "unknown argument:",
        "unknown argument",
        "unsupported option",
    ];
    let complaint = |opening| format!("{opening} '{}'", flag.display());
    openings
        .iter()
        .any(|start| said.contains(&complaint(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_that_hide_loops_or_write_files_are_adapted() {
        let args = "-O0 -O3 -Jmod -module-dir out -MJ a.json -MJb.json \
            -fpass-plugin=/p/libcompass.so -fpass-plugin=b.so";
        let args: Vec<_> = args.split(' ').map(OsString::from).collect();
        let expected = ["-O3", "-Imod", "-I", "out", "-fpass-plugin=b.so"];
        assert_eq!(adapted(&args, Path::new("")), expected);
    }
}
