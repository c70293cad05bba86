//! The banner and the size line.

use std::fmt;

use crate::lines::Lines;
use crate::words::Words;
use crate::{Fault, MAX_DIMENSION, MAX_ENTRIES};

/// The kind of value that a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Field {
    Real,
    Integer,
    Complex,
    /// Positions with no values.
    Pattern,
}

/// How the entries that a file leaves out follow from those that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Symmetry {
    General,
    Symmetric,
    SkewSymmetric,
    Hermitian,
}

/// Whether entries carry their positions, or fill the columns in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Coordinate,
    Array,
}

// `printf("%%MatrixMarket")` writes a single percent sign, and many files were made that way.
const BANNERS: &[(&str, ())] = &[("%%MatrixMarket", ()), ("%MatrixMarket", ())];
const FORMATS: &[(&str, Format)] = &[("coordinate", Format::Coordinate), ("array", Format::Array)];
const FIELDS: &[(&str, Field)] = &[
    ("real", Field::Real),
    ("integer", Field::Integer),
    ("complex", Field::Complex),
    ("pattern", Field::Pattern),
    ("double", Field::Real),
];
const SYMMETRIES: &[(&str, Symmetry)] = &[
    ("general", Symmetry::General),
    ("symmetric", Symmetry::Symmetric),
    ("skew-symmetric", Symmetry::SkewSymmetric),
    ("hermitian", Symmetry::Hermitian),
];

fn name<T: PartialEq>(table: &[(&'static str, T)], meaning: &T) -> &'static str {
    let entry = table.iter().find(|(_, candidate)| candidate == meaning);
    entry.expect("every variant is in its table").0
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(name(FIELDS, self))
    }
}

impl fmt::Display for Symmetry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(name(SYMMETRIES, self))
    }
}

/// A header whose sizes are within the limits.
pub struct Header {
    pub format: Format,
    pub field: Field,
    pub symmetry: Symmetry,
    pub rows: usize,
    pub cols: usize,
    /// The number of entries in the file.
    pub entries: usize,
}

impl Header {
    pub fn read(lines: &mut Lines<'_>) -> Result<Self, Fault> {
        let (format, field, symmetry) = banner(lines.next_text()?.ok_or(Fault::NoBanner)?)?;
        let mut words = Words::new(lines.next_data()?.ok_or(Fault::NoSize)?);
        let rows = words.count("the number of rows")?;
        let rows = within(rows, MAX_DIMENSION, "rows")?;
        let cols = words.count("the number of columns")?;
        let cols = within(cols, MAX_DIMENSION, "columns")?;
        if symmetry != Symmetry::General && rows != cols {
            return Err(Fault::NotSquare {
                symmetry,
                rows,
                cols,
            });
        }
        let (height, width) = (rows as u64, cols as u64);
        let entries = match (format, symmetry) {
            (Format::Coordinate, _) => words.count("the number of entries")?,
            (Format::Array, Symmetry::General) => height * width,
            (Format::Array, Symmetry::SkewSymmetric) => (height * width - height) / 2,
            (Format::Array, _) => (height * width + height) / 2,
        };
        words.finish()?;
        Ok(Self {
            format,
            field,
            symmetry,
            rows,
            cols,
            entries: within(entries, MAX_ENTRIES, "entries")?,
        })
    }
}

fn banner(line: &[u8]) -> Result<(Format, Field, Symmetry), Fault> {
    let mut words = Words::new(line);
    words.keyword(BANNERS, "").map_err(|_| Fault::NoBanner)?;
    words.keyword(&[("matrix", ())], "the word matrix")?;
    let format = words.keyword(FORMATS, "coordinate or array")?;
    let field = words.keyword(FIELDS, "real, integer, complex or pattern")?;
    let symmetry = words.keyword(
        SYMMETRIES,
        "general, symmetric, skew-symmetric or hermitian",
    )?;
    words.finish()?;
    if (format, field) == (Format::Array, Field::Pattern) {
        return Err(Fault::PatternArray);
    }
    Ok((format, field, symmetry))
}

fn within(count: u64, limit: usize, what: &'static str) -> Result<usize, Fault> {
    usize::try_from(count)
        .ok()
        .filter(|&count| count <= limit)
        .ok_or(Fault::TooLarge { what, count, limit })
}
