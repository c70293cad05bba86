//! Reads and checks the entries that follow the header.

use std::collections::HashSet;

use crate::header::{Format, Header};
use crate::lines::Lines;
use crate::triplets::{Entry, Triplets};
use crate::words::Words;
use crate::{Fault, Field, Symmetry};

pub fn read(lines: &mut Lines<'_>, header: &Header) -> Result<Triplets, Fault> {
    let declared = header.entries;
    let mut triplets = Triplets::new(header.field);
    let mut positions = array_positions(header);
    let mut triangles = Triangles::default();
    for found in 0..declared {
        let Some(line) = lines.next_data()? else {
            return Err(Fault::Truncated { found, declared });
        };
        let mut words = Words::new(line);
        let (row, col) = match header.format {
            Format::Coordinate => (
                index(words.count("a row index")?, header.rows, "row")?,
                index(words.count("a column index")?, header.cols, "column")?,
            ),
            Format::Array => positions.next().expect("the header counted the positions"),
        };
        let (real, imag) = match header.field {
            Field::Pattern => (1.0, 0.0),
            Field::Real | Field::Integer => (words.real("a value")?, 0.0),
            Field::Complex => (words.real("a real part")?, words.real("an imaginary part")?),
        };
        words.finish()?;
        match header.symmetry {
            Symmetry::General => {}
            symmetry if row != col => triangles.check(row, col, symmetry, &triplets)?,
            Symmetry::SkewSymmetric if real != 0.0 || imag != 0.0 => {
                return Err(Fault::SkewDiagonal);
            }
            Symmetry::Hermitian if imag != 0.0 => return Err(Fault::ComplexDiagonal),
            _ => {}
        }
        triplets.push(Entry { row, col, real }, imag)?;
    }
    match lines.next_data()? {
        Some(_) => Err(Fault::ExtraEntry { declared }),
        None => Ok(triplets),
    }
}

/// Turns an index that counts from 1 into one that counts from 0.
#[inline]
fn index(index: u64, size: usize, axis: &'static str) -> Result<i32, Fault> {
    if (1..=size as u64).contains(&index) {
        Ok(index as i32 - 1)
    } else {
        Err(Fault::BadIndex { axis, index, size })
    }
}

/// The positions that the array format fills: down each column, or its part in the lower triangle.
fn array_positions(header: &Header) -> impl Iterator<Item = (i32, i32)> {
    (0..header.cols as i32).flat_map(|col| {
        let first = match header.symmetry {
            Symmetry::General => 0,
            Symmetry::SkewSymmetric => col + 1,
            Symmetry::Symmetric | Symmetry::Hermitian => col,
        };
        (first..header.rows as i32).map(move |row| (row, col))
    })
}

/// Finds an entry that a symmetric file stores on both sides of the diagonal, which expansion
/// would double. Positions are only remembered once a file has used both sides.
#[derive(Default)]
struct Triangles {
    first_is_lower: Option<bool>,
    seen: HashSet<(i32, i32)>,
}

impl Triangles {
    #[inline]
    fn check(
        &mut self,
        row: i32,
        col: i32,
        symmetry: Symmetry,
        earlier: &Triplets,
    ) -> Result<(), Fault> {
        if self.seen.is_empty() {
            if *self.first_is_lower.get_or_insert(row > col) == (row > col) {
                return Ok(());
            }
            self.seen.try_reserve(earlier.positions().len())?;
            self.seen.extend(earlier.positions());
        }
        if self.seen.contains(&(col, row)) {
            let (row, col) = (row + 1, col + 1);
            return Err(Fault::BothTriangles { symmetry, row, col });
        }
        self.seen.try_reserve(1)?;
        self.seen.insert((row, col));
        Ok(())
    }
}
