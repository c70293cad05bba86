//! Entries in file order, and their compression into rows.

use crate::header::Header;
use crate::{Fault, Field, Matrix, Symmetry};

#[derive(Clone, Copy)]
pub struct Entry {
    pub row: i32,
    pub col: i32,
    pub real: f64,
}

pub struct Triplets {
    entries: Vec<Entry>,
    imag: Option<Vec<f64>>,
}

impl Triplets {
    pub fn new(field: Field) -> Self {
        Self {
            entries: Vec::new(),
            imag: (field == Field::Complex).then(Vec::new),
        }
    }

    #[inline]
    pub fn push(&mut self, entry: Entry, imag: f64) -> Result<(), Fault> {
        self.entries.try_reserve(1)?;
        self.entries.push(entry);
        if let Some(parts) = &mut self.imag {
            parts.try_reserve(1)?;
            parts.push(imag);
        }
        Ok(())
    }

    pub fn positions(&self) -> impl ExactSizeIterator<Item = (i32, i32)> {
        self.entries.iter().map(|entry| (entry.row, entry.col))
    }

    /// A stable counting sort by row, which also writes each entry's mirror image.
    pub fn compress(self, header: &Header) -> Result<Matrix, Fault> {
        let mirrored = |row, col| header.symmetry != Symmetry::General && row != col;
        let (real_sign, imag_sign) = match header.symmetry {
            Symmetry::General | Symmetry::Symmetric => (1.0, 1.0),
            Symmetry::SkewSymmetric => (-1.0, -1.0),
            Symmetry::Hermitian => (1.0, -1.0),
        };

        let mut ptr = zeros::<i32>(header.rows + 1)?;
        for (row, col) in self.positions() {
            ptr[row as usize + 1] += 1;
            if mirrored(row, col) {
                ptr[col as usize + 1] += 1;
            }
        }
        // `ptr[r + 1]` becomes the start of row `r`, and placing that row moves it to the end.
        let mut total = 0;
        for count in &mut ptr[1..] {
            total += std::mem::replace(count, total);
        }

        let total = total as usize;
        let mut matrix = Matrix {
            rows: header.rows,
            cols: header.cols,
            ptr,
            idx: zeros(total)?,
            val: zeros(total)?,
            imag: self.imag.as_ref().map(|_| zeros(total)).transpose()?,
            field: header.field,
            symmetry: header.symmetry,
        };
        let mut place = |row: i32, col, real, imag| {
            let at = matrix.ptr[row as usize + 1] as usize;
            matrix.ptr[row as usize + 1] += 1;
            matrix.set(at, (col, real, imag));
        };
        for (at, &Entry { row, col, real }) in self.entries.iter().enumerate() {
            let imag = self.imag.as_ref().map_or(0.0, |parts| parts[at]);
            place(row, col, real, imag);
            if mirrored(row, col) {
                place(col, row, real_sign * real, imag_sign * imag);
            }
        }
        drop(self);
        matrix.sort_and_sum_rows();
        Ok(matrix)
    }
}

fn zeros<T: Clone + Default>(length: usize) -> Result<Vec<T>, Fault> {
    let mut items = Vec::new();
    items.try_reserve_exact(length)?;
    items.resize(length, T::default());
    Ok(items)
}

/// A column, a real part and an imaginary part.
type Cell = (i32, f64, f64);

impl Matrix {
    fn get(&self, at: usize) -> Cell {
        let imag = self.imag.as_ref().map_or(0.0, |parts| parts[at]);
        (self.idx[at], self.val[at], imag)
    }

    #[inline]
    fn set(&mut self, at: usize, (col, real, imag): Cell) {
        self.idx[at] = col;
        self.val[at] = real;
        if let Some(parts) = &mut self.imag {
            parts[at] = imag;
        }
    }

    /// Makes each row's columns increase strictly. Most files need nothing done.
    fn sort_and_sum_rows(&mut self) {
        let mut cells = Vec::new();
        let (mut start, mut kept) = (0, 0);
        for row in 0..self.rows {
            let end = self.ptr[row + 1] as usize;
            if kept == start && self.idx[start..end].is_sorted_by(|a, b| a < b) {
                kept = end;
            } else {
                cells.clear();
                cells.extend((start..end).map(|at| self.get(at)));
                cells.sort_by_key(|cell| cell.0);
                for repeats in cells.chunk_by(|a, b| a.0 == b.0) {
                    let add = |sum: Cell, cell: &Cell| (sum.0, sum.1 + cell.1, sum.2 + cell.2);
                    self.set(kept, repeats[1..].iter().fold(repeats[0], add));
                    kept += 1;
                }
            }
            self.ptr[row + 1] = kept as i32;
            start = end;
        }
        self.idx.truncate(kept);
        self.val.truncate(kept);
        if let Some(parts) = &mut self.imag {
            parts.truncate(kept);
        }
    }
}
