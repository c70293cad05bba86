//! What compass decided about a loop.
//!
//! With `-mllvm -compass-verdicts=FILE` the plugin appends one [`Report`] a line, as JSON. LLVM
//! may have copied a source loop by inlining or unswitching, so a position can have several.
#![forbid(unsafe_code)]

use serde::{Deserialize, Serialize};

/// The name of a loop's remark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Verdict {
    /// Parallel, with no check at run time.
    Proved,
    /// Parallel after a check.
    Guarded,
    /// Has dependences, whose order is kept.
    Scheduled,
    /// Left as it was.
    Serial,
}

/// A place in the user's source. Lines and columns count from 1; 0 means unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// A phrase about a place, such as "`ptr` is monotone" or "writes `y[col[]]`".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    pub at: Option<Position>,
}

/// One loop's verdict and its grounds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub at: Position,
    /// The demangled name of the function that the loop was written in.
    pub function: String,
    pub verdict: Verdict,
    /// The text of the remark.
    pub summary: String,
    /// Facts that the proof used, each at the line that established it.
    pub facts: Vec<Note>,
    /// What is left to check at run time.
    pub checks: Vec<String>,
    /// The bodies emitted, and what was done to them.
    pub rewrites: Vec<String>,
    /// For a serial loop, the accesses, value or call in the way.
    pub obstacles: Vec<Note>,
    /// What the user could change or promise.
    pub help: Vec<String>,
}

impl Report {
    /// A report with no place and no grounds yet.
    pub fn new(verdict: Verdict, summary: String) -> Report {
        let (at, function) = Default::default();
        let (facts, checks, rewrites, obstacles, help) = Default::default();
        Report {
            at,
            function,
            verdict,
            summary,
            facts,
            checks,
            rewrites,
            obstacles,
            help,
        }
    }
}
