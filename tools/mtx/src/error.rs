//! Why a file could not be read.

use std::collections::TryReserveError;
use std::path::{Path, PathBuf};

use crate::{MAX_LINE, Symmetry};

/// A fault and its place. It prints as `FILE:LINE: what is wrong`.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {fault}", path.display(), line.map_or(String::new(), |line| format!(":{line}")))]
pub struct Error {
    pub path: PathBuf,
    /// Counts from 1. `None` if no line was read.
    pub line: Option<u64>,
    pub fault: Fault,
}

impl Error {
    pub(crate) fn new(path: &Path, line: Option<u64>, fault: Fault) -> Self {
        let path = path.to_owned();
        Self { path, line, fault }
    }
}

/// What is wrong with a file. Indices count from 1, as in the file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("cannot read the file: {0}")]
    Io(#[from] std::io::Error),
    #[error("not enough memory for the matrix")]
    OutOfMemory,
    #[error("the line is longer than the limit of {MAX_LINE} bytes")]
    LongLine,
    #[error("not a Matrix Market file: expected ASCII or UTF-8 text starting with %%MatrixMarket")]
    NoBanner,
    #[error("expected {expected}, found {found}")]
    Unexpected {
        expected: &'static str,
        found: String,
    },
    #[error("the array format holds values, so its field cannot be pattern")]
    PatternArray,
    #[error("the file ends before its size line")]
    NoSize,
    #[error("{count} {what} are more than the limit of {limit}")]
    TooLarge {
        what: &'static str,
        count: u64,
        limit: usize,
    },
    #[error("a {symmetry} matrix must be square, but this one is {rows} by {cols}")]
    NotSquare {
        symmetry: Symmetry,
        rows: usize,
        cols: usize,
    },
    #[error("{axis} index {index} is outside 1 to {size}")]
    BadIndex {
        axis: &'static str,
        index: u64,
        size: usize,
    },
    #[error("the value {0} is too large for a double")]
    Overflow(String),
    #[error("the diagonal of a skew-symmetric matrix must be zero")]
    SkewDiagonal,
    #[error("the diagonal of a hermitian matrix must be real")]
    ComplexDiagonal,
    #[error(
        "({row}, {col}) and ({col}, {row}) are both stored, but a {symmetry} file holds only one \
         of each pair; if it holds the whole matrix, its first line should say general"
    )]
    BothTriangles {
        symmetry: Symmetry,
        row: i32,
        col: i32,
    },
    #[error("the file ends after {found} of the {declared} entries that its size line declares")]
    Truncated { found: usize, declared: usize },
    #[error("more entries than the {declared} that the size line declares")]
    ExtraEntry { declared: usize },
}

impl From<TryReserveError> for Fault {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
