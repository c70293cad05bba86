//! The files of an install, found from the running program so that the tree can be moved.

use std::path::PathBuf;

use crate::{Error, Language};

/// A folder with `bin/`, `lib/` and `include/`.
#[derive(Clone, Debug)]
pub struct Install {
    pub prefix: PathBuf,
}

impl Install {
    /// The install whose `bin/` holds the running program.
    pub fn locate() -> Result<Self, Error> {
        let mut prefix = std::env::current_exe().map_err(Error::Lost)?;
        prefix.pop();
        prefix.pop();
        Ok(Self { prefix })
    }

    pub fn driver(&self, language: Language) -> Result<PathBuf, Error> {
        self.file("bin", language.driver_name())
    }

    /// compass's headers alone. `include/` may be shared, as in `/usr` or `~/.local`, and a build
    /// must not start to see what else is in it.
    pub fn headers(&self) -> PathBuf {
        self.prefix.join("lib/compass")
    }

    pub fn plugin(&self) -> Result<PathBuf, Error> {
        self.file("lib", "libcompass.so")
    }

    pub fn runtime(&self) -> Result<PathBuf, Error> {
        self.file("lib", "libcompass_rt.a")
    }

    fn file(&self, folder: &str, name: &str) -> Result<PathBuf, Error> {
        let path = self.prefix.join(folder).join(name);
        if path.is_file() {
            Ok(path)
        } else {
            Err(Error::Incomplete(path))
        }
    }
}
