//! What to add to a link, decided from the linker command that the compiler says it would run.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::flags::joined;
use crate::{Compiler, Error, Install, Language};

/// What the compiler would do for a command line.
pub enum Plan {
    /// Answer a question, or report an error.
    Nothing,
    /// Anything but a link that compass has a part in.
    Compile,
    Link(Job),
}

impl Plan {
    /// Under link-time optimisation this also makes lld the default in `args`.
    pub fn arrange(compiler: &Compiler, args: &mut Vec<OsString>) -> Result<Self, Error> {
        let mut plan = Self::ask(compiler, args)?;
        if plan.optimises_without_lld() {
            args.insert(0, "-fuse-ld=lld".into());
            plan = Self::ask(compiler, args)?;
        }
        if plan.optimises_without_lld() {
            eprintln!(
                "{}: warning: with -flto, loops are transformed in the link, and only lld can \
                 load compass; use -fuse-ld=lld",
                compiler.language.driver_name()
            );
        }
        Ok(plan)
    }

    fn ask(compiler: &Compiler, args: &[OsString]) -> Result<Self, Error> {
        let answer = Command::new(&compiler.path)
            .arg("-###")
            .args(args)
            .stdin(Stdio::null())
            .output()
            .map_err(|source| compiler.cannot_run(source))?;
        if !answer.status.success() {
            return Ok(Self::Nothing);
        }
        Ok(Self::parse(&String::from_utf8_lossy(&answer.stderr)))
    }

    fn parse(answer: &str) -> Self {
        let Some(last_job) = answer.lines().rfind(|line| line.starts_with(" \"")) else {
            return Self::Nothing;
        };
        let words = shlex::split(last_job).unwrap_or_default();
        if words.windows(2).any(|pair| pair == ["-m", "elf_x86_64"]) {
            Self::Link(Job { words })
        } else {
            Self::Compile
        }
    }

    /// Whether link-time optimisation would go through LLVMgold, which loads no pass plugins.
    fn optimises_without_lld(&self) -> bool {
        matches!(self, Self::Link(job) if job.words.iter().any(|word| word.ends_with("/LLVMgold.so")))
    }
}

/// A linker command for x86-64 Linux, the one target that compass changes code for.
pub struct Job {
    words: Vec<String>,
}

impl Job {
    /// The flags that go last on the command line.
    pub fn flags(&self, install: &Install) -> Result<Vec<OsString>, Error> {
        let mut flags = Vec::new();
        if self.linker_is_lld() {
            // lld optimises any bitcode that it is given, with or without -flto. The plugin is
            // named twice, since options are parsed before pass plugins are loaded.
            let plugin = install.plugin()?;
            flags.push(joined("--load-pass-plugin=", &plugin));
            flags.push(joined("-plugin-opt=-load=", &plugin));
            flags.push("-plugin-opt=-compass-threads".into());
        }
        // After a partial link, the final one adds the runtime.
        if !self.has("-r") {
            if self.has("-lomp") {
                // The profiler also watches the user's own parallel regions.
                flags.push("--undefined=ompt_start_tool".into());
            }
            flags.push(install.runtime()?.into());
        }
        let escaped = flags.into_iter().flat_map(|flag| ["-Xlinker".into(), flag]);
        Ok(escaped.collect())
    }

    fn linker_is_lld(&self) -> bool {
        let name = Path::new(&self.words[0]).file_name().unwrap_or_default();
        name.to_string_lossy().contains("lld")
    }

    fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag)
    }
}

/// Whether there is surely no link, which spares ordinary compiles a second process.
pub fn plainly_stops_early(language: Language, words: &[OsString]) -> bool {
    // A last option that lacks its value would take our next flag for it, so flang is asked.
    let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    if language == Language::Fortran && words.last().is_some_and(is_option) {
        return false;
    }
    let mut previous: &[u8] = b"";
    words.iter().map(|arg| arg.as_encoded_bytes()).any(|arg| {
        let for_another_tool = std::mem::replace(&mut previous, arg).starts_with(b"-X");
        !for_another_tool && matches!(arg, b"-c" | b"-S" | b"-E" | b"-fsyntax-only")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_for_the_linker_does_not_stop_the_link() {
        let stops = |args: [&str; 3]| plainly_stops_early(Language::C, &args.map(OsString::from));
        assert!(stops(["-O2", "-E", "a.c"]));
        assert!(!stops(["-Xlinker", "-E", "a.c"]));
    }

    #[test]
    fn only_a_link_for_x86_64_is_a_job() {
        let plan = |jobs| Plan::parse(&format!("clang version 22\n{jobs}"));
        assert!(matches!(plan(""), Plan::Nothing));
        assert!(matches!(plan(r#" "ld" "-m" "elf_i386""#), Plan::Compile));
        let lld = plan(" \"clang\" \"-cc1\"\n \"/my tools/ld.lld\" \"-m\" \"elf_x86_64\"");
        assert!(matches!(lld, Plan::Link(job) if job.linker_is_lld()));
    }
}
