//! `compass doctor`: tries what a build needs, and says how to mend what fails.

use std::fs;
use std::io;
use std::num::NonZero;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use compass_driver::{Compiler, Error, Install, Language, VERSION, llvm_major};
use compass_terminal::print;

/// Prints the findings, and remembers whether C programs can be built.
struct Findings {
    healthy: bool,
}

impl Findings {
    /// Something that no build can do without.
    fn needs(&mut self, what: &str, found: Result<String>) -> io::Result<()> {
        self.healthy &= found.is_ok();
        Self::print("error", what, found)
    }

    /// Something that only some builds need.
    fn wants(&self, what: &str, found: Result<String>) -> io::Result<()> {
        Self::print("warning", what, found)
    }

    fn print(severity: &str, what: &str, found: Result<String>) -> io::Result<()> {
        let (state, text) = match found {
            Ok(text) => ("ok", text),
            Err(error) => (severity, format!("{error:#}")),
        };
        let text = text.trim_end().replace('\n', "\n          ");
        print(format!("{state:<7} {what}: {text}\n"))
    }
}

pub fn run() -> Result<ExitCode> {
    print(format!("compass {VERSION}\n"))?;
    let install = Install::locate()?;
    let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
    let folder = scratch.path();
    fs::write(folder.join("trial.c"), include_str!("trial.c"))?;
    fs::write(folder.join("omp.c"), OPENMP_PROGRAM)?;

    let mut findings = Findings { healthy: true };
    findings.needs("install", files(&install))?;
    findings.needs("C", compiler(Language::C))?;
    findings.wants("C++", compiler(Language::Cxx))?;
    findings.wants("Fortran", compiler(Language::Fortran))?;
    if let Ok(clang) = Compiler::find(Language::C) {
        findings.wants("lld", lld(&clang))?;
        findings.wants("libomp", libomp(&clang, folder))?;
        if findings.healthy {
            findings.needs("trial build", trial(&install, &clang, folder))?;
        }
    }
    findings.wants("threads", threads())?;
    Ok(ExitCode::from(u8::from(!findings.healthy)))
}

/// The standard output of a command that succeeds.
fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}\n{said}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn files(install: &Install) -> Result<String> {
    install.plugin()?;
    install.runtime()?;
    for language in Language::ALL {
        install.driver(language)?;
    }
    let header = install.headers().join("compass.h");
    ensure!(header.is_file(), Error::Incomplete(header));
    Ok(install.prefix.display().to_string())
}

fn compiler(language: Language) -> Result<String> {
    let compiler = Compiler::find(language)?;
    let path = compiler.path.display();
    Ok(format!("{} at {path}", first_line(&compiler.banner()?)))
}

fn lld(clang: &Compiler) -> Result<String> {
    let major = llvm_major();
    let advice = || format!("-flto needs LLD {major}; install lld-{major}");
    let banner = output(Command::new(&clang.path).args(["-fuse-ld=lld", "-Wl,--version"]));
    let banner = banner.with_context(advice)?;
    let banner = first_line(&banner);
    ensure!(
        banner.contains(&format!("LLD {major}.")),
        "found {banner}, but {}",
        advice()
    );
    Ok(banner.to_owned())
}

const OPENMP_PROGRAM: &str = "int omp_get_num_procs(void);
int main(void) { return omp_get_num_procs() < 1; }";

fn libomp(clang: &Compiler, folder: &Path) -> Result<String> {
    let args = ["-fopenmp=libomp", "omp.c", "-o", "omp"];
    output(Command::new(&clang.path).args(args).current_dir(folder)).with_context(|| {
        format!(
            "-fopenmp cannot link it; install libomp-{}-dev",
            llvm_major()
        )
    })?;
    output(&mut Command::new(folder.join("omp")))
        .context("cannot load it; add the folder of libomp.so to LD_LIBRARY_PATH")?;
    Ok("links and loads".into())
}

fn trial(install: &Install, clang: &Compiler, folder: &Path) -> Result<String> {
    let build = |compiler: &Path, name| {
        let args = ["-O2", "trial.c", "-o", name];
        output(Command::new(compiler).args(args).current_dir(folder))
    };
    build(&clang.path, "plain").context("plain clang cannot build a program; install libc6-dev")?;
    build(&install.driver(Language::C)?, "compass")
        .context("compass-cc fails where clang does not; build compass again with this LLVM")?;

    let profile = folder.join("profile.json");
    let expected = output(&mut Command::new(folder.join("plain")))?;
    let actual = output(
        Command::new(folder.join("compass"))
            .envs([("COMPASS_MODE", "force"), ("OMP_NUM_THREADS", "2")])
            .env("COMPASS_PROFILE", &profile),
    )
    .context("the program that compass built does not run")?;
    ensure!(
        actual == expected,
        "results differ from plain clang's; do not use this install"
    );
    ensure!(
        profile.exists(),
        "no loop was transformed; compass needs x86-64 Linux"
    );
    Ok("a sparse product is transformed, and gives the same bits as with plain clang".into())
}

fn threads() -> Result<String> {
    for (variable, serial) in [("COMPASS_MODE", "off"), ("OMP_NUM_THREADS", "1")] {
        if std::env::var_os(variable).is_some_and(|value| value == serial) {
            bail!("{variable}={serial} keeps every loop on one thread; unset it");
        }
    }
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    ensure!(cores > 1, "only one core is available to this process");
    Ok(format!("{cores} cores are available"))
}
