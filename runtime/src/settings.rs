//! What the environment asks of the runtime. It is read once.

use crate::process;
use crate::sys::os::{self, Undisturbed};
use std::path::PathBuf;
use std::sync::OnceLock;

/// `COMPASS_MODE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Auto,
    Off,
    /// Skips tests of profitability, never checks of safety.
    Force,
    /// Also checks every proof and promise.
    Verify,
}

#[derive(Debug)]
pub struct Settings {
    pub mode: Mode,
    /// `COMPASS_REUSE`: whether guards and schedules are kept between calls.
    pub reuse: bool,
    /// `COMPASS_PROFILE`, made absolute so that `chdir` does not move it.
    pub profile: Option<PathBuf>,
}

#[inline]
pub fn get() -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(read)
}

#[cold]
fn read() -> Settings {
    let _undisturbed = Undisturbed::new();
    let modes = [
        ("auto", Mode::Auto),
        ("off", Mode::Off),
        ("force", Mode::Force),
        ("verify", Mode::Verify),
    ];
    Settings {
        mode: choice(Variable::Mode, &modes),
        reuse: choice(Variable::Reuse, &[("on", true), ("off", false)]),
        profile: os::trusted_variable("COMPASS_PROFILE")
            .and_then(|path| std::path::absolute(path).ok()),
    }
}

/// The variables whose values can be wrong.
#[derive(Clone, Copy)]
pub(crate) enum Variable {
    Mode,
    Reuse,
    Threads,
    ThreadLimit,
}

impl Variable {
    fn name(self) -> &'static str {
        match self {
            Self::Mode => "COMPASS_MODE",
            Self::Reuse => "COMPASS_REUSE",
            Self::Threads => "OMP_NUM_THREADS",
            Self::ThreadLimit => "OMP_THREAD_LIMIT",
        }
    }

    /// The value, if it is set and `parse` accepts it. A process complains once of a bad one.
    fn parse<T>(self, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let value = std::env::var_os(self.name())?;
        let value = value.to_string_lossy();
        let value = value.trim();
        let parsed = parse(value);
        if parsed.is_none() && !value.is_empty() && process::is_first_complaint(self as u32) {
            os::complain(&format!(
                "ignoring {}={value:?}: expected {expected}",
                self.name()
            ));
        }
        parsed
    }

    /// A number of threads. Of OpenMP's list, one number for each level, the first counts.
    pub(crate) fn count(self) -> Option<usize> {
        self.parse("a positive number", |list| {
            let first = list.split(',').next()?;
            first.trim().parse().ok().filter(|&count| count > 0)
        })
    }
}

/// One of `choices`, whose first is the default.
fn choice<T: Copy>(variable: Variable, choices: &[(&str, T)]) -> T {
    let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
    let expected = format!("{} (the default), {}", names[0], names[1..].join(", "));
    let chosen = variable.parse(&expected, |value| {
        choices
            .iter()
            .find(|choice| choice.0.eq_ignore_ascii_case(value))
    });
    chosen.unwrap_or(&choices[0]).1
}

/// The number of MPI ranks on this node, as the launcher tells it.
pub(crate) fn local_ranks() -> usize {
    let names = [
        "OMPI_COMM_WORLD_LOCAL_SIZE",
        "MPI_LOCALNRANKS",
        "MV2_COMM_WORLD_LOCAL_SIZE",
        "SLURM_STEP_TASKS_PER_NODE",
    ];
    leading_number(&names).map_or(1, |ranks| ranks.max(1) as usize)
}

/// This process's MPI rank, as the launcher tells it.
pub(crate) fn rank() -> Option<u32> {
    leading_number(&[
        "OMPI_COMM_WORLD_RANK",
        "PMI_RANK",
        "PMIX_RANK",
        "SLURM_PROCID",
    ])
}

/// Slurm writes counts as `4(x2),3`.
fn leading_number(names: &[&str]) -> Option<u32> {
    names.iter().find_map(|name| {
        let value = std::env::var(name).ok()?;
        value
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    })
}
