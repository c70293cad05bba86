//! `compass report` and `compass scale`.
//!
//! Profiles are read and merged into a [`Run`]. Each command describes runs as a list of blocks,
//! which `render` turns into text or a page.
#![forbid(unsafe_code)]

mod classes;
mod details;
mod findings;
mod read;
mod render;
mod report;
mod run;
mod scale;
mod source;
mod symbols;

use std::io;
use std::path::PathBuf;

pub use report::{ReportArgs, report};
pub use run::{Place, Row, Run};
pub use scale::{ScaleArgs, scale};

/// Why a command failed. Its text includes the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("{}: {}", .0.display(), .1)]
    Format(PathBuf, compass_profile::FormatError),
    #[error("{}: too large for a profile; the limit is 1 GiB", .0.display())]
    TooLarge(PathBuf),
    #[error("{} and {} are profiles of the same process; give it once", .0.display(), .1.display())]
    Repeated(PathBuf, PathBuf),
    #[error("{} is a profile, and --html would overwrite it", .0.display())]
    WouldOverwrite(PathBuf),
    #[error("cannot run {0}: {1}")]
    Start(String, io::Error),
    #[error("{program} failed with OMP_NUM_THREADS={threads} ({status}){said}")]
    Failed {
        program: String,
        threads: u32,
        status: std::process::ExitStatus,
        said: String,
    },
    #[error(
        "{0} wrote no profile: it must be built with compass, have a transformed loop or use \
         -fopenmp, and end through exit or by returning from main"
    )]
    NoProfile(String),
    #[error("cannot draw a chart: {0}")]
    Chart(String),
    #[error("cannot print the report: {0}")]
    Print(io::Error),
}
