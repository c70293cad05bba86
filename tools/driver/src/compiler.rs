//! Finds a compiler that the plugin can be loaded into.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;

/// The LLVM that compass was built for.
pub const LLVM_VERSION: &str = env!("COMPASS_LLVM_VERSION");

/// The part of [`LLVM_VERSION`] that a compiler must share.
pub fn llvm_major() -> &'static str {
    major(LLVM_VERSION)
}

fn major(version: &str) -> &str {
    version.split('.').next().unwrap_or(version)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::C, Self::Cxx, Self::Fortran];

    /// The language of the driver at `path`, if it is one.
    pub fn of_driver(path: &Path) -> Option<Self> {
        let mut languages = Self::ALL.into_iter();
        languages.find(|language| path.ends_with(language.driver_name()))
    }

    pub fn driver_name(self) -> &'static str {
        match self {
            Self::C => "compass-cc",
            Self::Cxx => "compass-c++",
            Self::Fortran => "compass-fc",
        }
    }

    pub fn compiler_name(self) -> &'static str {
        match self {
            Self::C => "clang",
            Self::Cxx => "clang++",
            Self::Fortran => "flang",
        }
    }

    /// The name of the compiler's package, which is also how it introduces itself.
    pub fn package(self) -> &'static str {
        self.compiler_name().trim_end_matches('+')
    }

    /// The environment variable that overrides the search for the compiler.
    pub fn variable(self) -> &'static str {
        match self {
            Self::C => "COMPASS_CC",
            Self::Cxx => "COMPASS_CXX",
            Self::Fortran => "COMPASS_FC",
        }
    }
}

/// clang, clang++ or flang, of the right LLVM.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub language: Language,
    pub path: PathBuf,
}

impl Compiler {
    /// The compiler named in the environment, or else the one that compass was built with, or
    /// else one on `PATH`.
    ///
    /// A name that ends in the version is believed, which saves starting the compiler twice.
    pub fn find(language: Language) -> Result<Self, Error> {
        let at = |path| Self { language, path };
        if let Some(named) = std::env::var_os(language.variable()).filter(|name| !name.is_empty()) {
            let path = PathBuf::from(named);
            if Language::of_driver(&path).is_some() {
                return Err(Error::Recursive(language));
            }
            return at(path).checked();
        }
        let name = language.compiler_name();
        let versioned = |name| format!("{name}-{}", llvm_major());
        let bindir = Path::new(env!("COMPASS_LLVM_BINDIR"));
        if bindir.join(versioned(language.package())).is_file() {
            return Ok(at(bindir.join(name)));
        }
        if let Some(path) = on_path(&versioned(name)) {
            return Ok(at(path));
        }
        at(on_path(name).ok_or(Error::NoCompiler(language))?).checked()
    }

    /// What the compiler prints for `--version`.
    pub fn banner(&self) -> Result<String, Error> {
        let output = Command::new(&self.path).arg("--version").output();
        let output = output.map_err(|source| self.cannot_run(source))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub fn cannot_run(&self, source: io::Error) -> Error {
        let path = self.path.clone();
        Error::Run { path, source }
    }

    fn checked(self) -> Result<Self, Error> {
        let banner = self.banner()?;
        let first_line = banner.lines().next().unwrap_or_default();
        if major_in(first_line, self.language) == Some(llvm_major()) {
            return Ok(self);
        }
        Err(Error::WrongCompiler {
            language: self.language,
            path: self.path,
            found: first_line.to_owned(),
        })
    }
}

fn major_in(banner: &str, language: Language) -> Option<&str> {
    let (_, version) = banner.split_once(&format!("{} version ", language.package()))?;
    Some(major(version))
}

/// The first `name` on `PATH` that is not a link to one of the drivers.
fn on_path(name: &str) -> Option<PathBuf> {
    let is_compiler = |real: PathBuf| real.is_file() && Language::of_driver(&real).is_none();
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.canonicalize().is_ok_and(is_compiler))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_major_version_of_the_right_compiler_only() {
        let clang = "Debian clang version 22.1.8 (1~deb12u1)";
        assert_eq!(major_in(clang, Language::Cxx), Some("22"));
        assert_eq!(major_in(clang, Language::Fortran), None);
        assert_eq!(major_in("gcc (Debian 22.2.0) 22.2.0", Language::C), None);
    }
}
