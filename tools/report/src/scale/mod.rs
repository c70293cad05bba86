//! `compass scale`.

mod fit;
mod measure;
mod view;

use crate::{Error, render};
use std::ffi::OsString;
use std::path::PathBuf;

/// Run a program at several thread counts, and show how it and its loops scale
///
/// Draws threads × wall time, stacked by class of overhead: perfect scaling gives bars of one
/// length. With three counts or more it fits a + b/p to each phase, and predicts larger counts.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  compass scale -- ./solver mesh.mtx
  compass scale --threads 1,2,4,8 --predict 32,64 --html scale.html -- ./solver")]
pub struct ScaleArgs {
    /// The thread counts to run [default: from 1 to the number of cores]
    #[arg(long, value_delimiter = ',', value_name = "N,...", value_parser = clap::value_parser!(u32).range(1..=512))]
    pub threads: Vec<u32>,
    /// Runs at each count, of which the fastest is kept
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub runs: u32,
    /// The thread counts to predict [default: 2, 4 and 8 times the largest fitted]
    #[arg(long, value_delimiter = ',', value_name = "N,...", value_parser = clap::value_parser!(u32).range(1..=65536))]
    pub predict: Vec<u32>,
    /// How many of the hottest loops to show
    #[arg(long, default_value_t = 5, value_name = "N")]
    pub top: usize,
    /// Also write a page with charts
    #[arg(long, value_name = "OUT")]
    pub html: Option<PathBuf>,
    /// A file for the program's standard input; its output is discarded
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// The program, built with compass, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM", value_hint = clap::ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

pub fn scale(args: &ScaleArgs) -> Result<(), Error> {
    args.html.as_deref().map(render::check_page).transpose()?;
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    let counts = if args.threads.is_empty() {
        default_counts(cores)
    } else {
        ascending(&args.threads)
    };
    let blocks = view::blocks(&measure::all(args, &counts)?, args);
    render::print(&blocks)?;
    args.html
        .as_deref()
        .map_or(Ok(()), |path| render::write_page(&blocks, path))
}

fn ascending(counts: &[u32]) -> Vec<u32> {
    Vec::from_iter(std::collections::BTreeSet::from_iter(
        counts.iter().copied(),
    ))
}

/// The powers of two, and enough others to fit a growing term where there are the cores.
fn default_counts(cores: u32) -> Vec<u32> {
    (1..=cores)
        .filter(|&count| count.is_power_of_two() || count == cores || (count == 3 && cores < 8))
        .collect()
}

#[test]
fn default_counts_end_at_the_cores() {
    assert_eq!(default_counts(1), [1]);
    assert_eq!(default_counts(4), [1, 2, 3, 4]);
    assert_eq!(default_counts(24), [1, 2, 4, 8, 16, 24]);
}
