//! What to add to a link, decided from the linker command that the compiler says it would run.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::flags::joined;
use crate::{Compiler, Error, Install};

/// The flags that go last on the command line, which are none unless `args` link. Under link-time
/// optimisation it also makes lld the default in `args`.
pub fn arrange(
    install: &Install,
    compiler: &Compiler,
    args: &mut Vec<OsString>,
) -> Result<Vec<OsString>, Error> {
    let mut job = Job::planned_by(compiler, args)?;
    if job.as_ref().is_some_and(Job::optimises_without_lld) {
        args.insert(0, "-fuse-ld=lld".into());
        job = Job::planned_by(compiler, args)?;
    }
    let Some(job) = job else {
        return Ok(Vec::new());
    };
    if job.optimises_without_lld() {
        eprintln!(
            "{}: warning: with -flto, loops are transformed in the link, and only lld can load \
             compass; use -fuse-ld=lld",
            compiler.language.driver_name()
        );
    }
    job.flags(install, compiler)
}

/// A linker command for x86-64 Linux, the one target that compass changes code for.
struct Job {
    words: Vec<String>,
}

impl Job {
    /// The link that `compiler` would do for `args`, if any.
    fn planned_by(compiler: &Compiler, args: &[OsString]) -> Result<Option<Self>, Error> {
        if plainly_stops_early(args) {
            return Ok(None);
        }
        let plan = Command::new(&compiler.path)
            .arg("-###")
            .args(args)
            .stdin(Stdio::null())
            .output()
            .map_err(|source| compiler.cannot_run(source))?;
        Ok(Self::in_plan(&String::from_utf8_lossy(&plan.stderr)))
    }

    fn in_plan(plan: &str) -> Option<Self> {
        let last_job = plan.lines().rfind(|line| line.starts_with(" \""))?;
        let words = shlex::split(last_job)?;
        let links = words.windows(2).any(|pair| pair == ["-m", "elf_x86_64"]);
        links.then_some(Self { words })
    }

    fn flags(&self, install: &Install, compiler: &Compiler) -> Result<Vec<OsString>, Error> {
        let mut flags = Vec::new();
        if self.linker_is_lld() {
            // lld optimises any bitcode that it is given, with or without -flto. The plugin is
            // named twice, since options are parsed before pass plugins are loaded.
            let plugin = install.plugin()?;
            flags.push(joined("--load-pass-plugin=", &plugin));
            flags.push(joined("-plugin-opt=-load=", &plugin));
            flags.push("-plugin-opt=-compass-threads".into());
        }
        if self.has("-r") {
            // The final link adds the runtime.
        } else if self.has("-static") {
            flags.push(install.runtime()?.into());
        } else {
            if self.has("-lomp") {
                // The profiler also watches the user's own parallel regions.
                flags.push("--undefined=ompt_start_tool".into());
            }
            // Outside Debian, libomp may be only in LLVM's own folder.
            if let Some(prefix) = compiler.path.ancestors().nth(2) {
                flags.push(joined("-L", prefix.join("lib")));
            }
            flags.push(install.link_script()?.into());
        }
        let escaped = flags.into_iter().flat_map(|flag| ["-Xlinker".into(), flag]);
        Ok(escaped.collect())
    }

    /// Whether link-time optimisation would go through LLVMgold, which loads no pass plugins.
    fn optimises_without_lld(&self) -> bool {
        self.words.iter().any(|word| word.ends_with("/LLVMgold.so"))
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
fn plainly_stops_early(args: &[OsString]) -> bool {
    let mut previous: &[u8] = b"";
    args.iter().map(|arg| arg.as_encoded_bytes()).any(|arg| {
        let for_another_tool = std::mem::replace(&mut previous, arg).starts_with(b"-X");
        !for_another_tool && matches!(arg, b"-c" | b"-S" | b"-E" | b"-fsyntax-only")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_for_the_linker_does_not_stop_the_link() {
        let stops = |args: [&str; 3]| plainly_stops_early(&args.map(OsString::from));
        assert!(stops(["-O2", "-E", "a.c"]));
        assert!(!stops(["-Xlinker", "-E", "a.c"]));
    }

    #[test]
    fn only_a_link_for_x86_64_is_a_job() {
        let job = |line| Job::in_plan(&format!("clang version 22\n \"clang\" \"-cc1\"\n{line}"));
        assert!(job("").is_none());
        assert!(job(r#" "/usr/bin/ld" "-m" "elf_i386""#).is_none());
        let lld = job(r#" "/my tools/ld.lld" "-m" "elf_x86_64" "-r""#).unwrap();
        assert!(lld.linker_is_lld() && lld.has("-r"));
    }
}
