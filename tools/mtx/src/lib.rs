//! The project's Matrix Market reader.
//!
//! [`read`] takes every field and symmetry, in coordinate or array format, plain or gzipped. It
//! accepts any line ending, a UTF-8 byte-order mark, any letter case, blank lines, comments
//! anywhere, and Fortran's exponents (`1.5D+03`, `1.5-300`). A fault is an [`Error`] with its line.
//!
//! A size line past [`MAX_DIMENSION`] or [`MAX_ENTRIES`] is refused at once. Within the limits,
//! memory follows the entries actually read, never the number claimed.
#![deny(unsafe_code)]

mod entries;
mod error;
#[allow(unsafe_code)]
mod ffi;
mod header;
mod lines;
mod triplets;
mod words;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

pub use error::{Error, Fault};
pub use header::{Field, Symmetry};

/// The most rows or columns that a matrix may have.
pub const MAX_DIMENSION: usize = 500_000_000;
/// The most entries that a file may hold. Twice as many still fit an `i32`.
pub const MAX_ENTRIES: usize = 1_000_000_000;
/// The most bytes in a line.
pub const MAX_LINE: usize = 1 << 20;

/// A matrix in compressed sparse rows, counted from 0, with both triangles stored.
///
/// Each row's columns increase strictly: entries that the file repeats are summed in its order.
/// Explicit zeros are kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub rows: usize,
    pub cols: usize,
    /// Row `r` is the entries `ptr[r]..ptr[r + 1]`.
    pub ptr: Vec<i32>,
    /// Each entry's column.
    pub idx: Vec<i32>,
    /// Each entry's value, or its real part. An entry of a pattern file counts as 1.
    pub val: Vec<f64>,
    /// Each entry's imaginary part, if the field is complex.
    pub imag: Option<Vec<f64>>,
    pub field: Field,
    pub symmetry: Symmetry,
}

/// Reads the Matrix Market file at `path`.
pub fn read(path: impl AsRef<Path>) -> Result<Matrix, Error> {
    let path = path.as_ref();
    let file = File::open(path).map_err(|cause| Error::new(path, None, cause.into()))?;
    read_from(file, path)
}

/// Reads Matrix Market data from `source`, which errors call `name`.
pub fn read_from(source: impl Read, name: impl AsRef<Path>) -> Result<Matrix, Error> {
    const GZIP_FIRST_BYTE: u8 = 0x1f;
    let name = name.as_ref();
    let mut source = BufReader::new(source);
    let start = source
        .fill_buf()
        .map_err(|cause| Error::new(name, None, cause.into()))?;
    let text: Box<dyn Read> = if start.first() == Some(&GZIP_FIRST_BYTE) {
        Box::new(flate2::bufread::MultiGzDecoder::new(source))
    } else {
        Box::new(source)
    };
    let mut lines = lines::Lines::new(text);
    parse(&mut lines).map_err(|fault| Error::new(name, lines.number(), fault))
}

fn parse(lines: &mut lines::Lines<'_>) -> Result<Matrix, Fault> {
    let header = header::Header::read(lines)?;
    entries::read(lines, &header)?.compress(&header)
}
