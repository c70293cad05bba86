//! What a sample of a matrix's rows says about the formats that will suit it.

use std::ops::Range;

use compass_mtx::Matrix;
use serde::Serialize;

/// Rows are sampled in runs of this many, which every tried block size divides.
const RUN: usize = 480;
const RUNS: usize = 24;
/// Rows of a slice, when measuring diagonals.
const SLICE: usize = 16;

/// Shares are fractions of the sampled entries.
#[derive(Debug, Serialize)]
pub struct Structure {
    pub rows: usize,
    pub cols: usize,
    pub entries: usize,
    /// The share whose mirror image has the same value.
    pub symmetric: f64,
    /// The share that a 16-bit offset from the diagonal reaches.
    pub near_diagonal: f64,
    pub exact_in_f32: f64,
    pub exact_in_bf16: f64,
    /// How full the stretches of diagonals are that have entries.
    pub diagonal_fill: f64,
    /// The size of the largest square blocks that are nearly full; 1 if none are.
    pub block: usize,
    /// How full slices of eight rows are when padded to their longest.
    pub slice_fill: f64,
    /// The share of all entries that lie in rows over eight times as long as the mean.
    pub in_long_rows: f64,
}

fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Structure {
    pub fn of(matrix: &Matrix) -> Self {
        let span = |row: usize| matrix.ptr[row] as usize..matrix.ptr[row + 1] as usize;
        let runs = matrix.rows.div_ceil(RUN);
        let runs: Vec<Range<usize>> = (0..runs)
            .step_by(runs.div_ceil(RUNS).max(1))
            .map(|run| run * RUN..((run + 1) * RUN).min(matrix.rows))
            .collect();
        let entries_of =
            |row| span(row).map(move |at| (row, matrix.idx[at] as usize, matrix.val[at]));
        let sample: Vec<_> = runs
            .iter()
            .cloned()
            .flatten()
            .flat_map(entries_of)
            .collect();

        let share = |test: &dyn Fn(usize, usize, f64) -> bool| {
            ratio(
                sample
                    .iter()
                    .filter(|&&(row, col, value)| test(row, col, value))
                    .count(),
                sample.len(),
            )
        };
        let fill = |slots: usize, key: &dyn Fn(usize, usize) -> (usize, usize)| {
            let mut keys: Vec<_> = sample.iter().map(|&(row, col, _)| key(row, col)).collect();
            keys.sort_unstable();
            keys.dedup();
            ratio(sample.len(), keys.len() * slots)
        };
        let mirror = |row: usize, col: usize| {
            let span = (col < matrix.rows).then(|| span(col))?;
            let at = matrix.idx[span.clone()].binary_search(&(row as i32)).ok()?;
            Some(matrix.val[span.start + at])
        };
        let in_f32 = |value: f64| f64::from(value as f32) == value;
        let longest = |top: usize, end: usize| {
            (top..(top + 8).min(end))
                .map(|row| span(row).len())
                .max()
                .unwrap_or(0)
        };
        let padded: usize = runs
            .iter()
            .flat_map(|run| run.clone().step_by(8).map(|top| 8 * longest(top, run.end)))
            .sum();
        let entries = matrix.idx.len();
        let lengths = (0..matrix.rows).map(|row| span(row).len());
        Self {
            rows: matrix.rows,
            cols: matrix.cols,
            entries,
            symmetric: share(&|row, col, value| mirror(row, col) == Some(value)),
            near_diagonal: share(&|row, col, _| row.abs_diff(col) < 32_000),
            exact_in_f32: share(&|_, _, value| in_f32(value)),
            exact_in_bf16: share(&|_, _, value| {
                in_f32(value) && (value as f32).to_bits() & 0xffff == 0
            }),
            diagonal_fill: fill(SLICE, &|row, col| (row / SLICE, col.wrapping_sub(row))),
            block: (2..=6)
                .rev()
                .find(|&size| fill(size * size, &|row, col| (row / size, col / size)) > 0.85)
                .unwrap_or(1),
            slice_fill: ratio(sample.len(), padded),
            in_long_rows: ratio(
                lengths
                    .filter(|length| length * matrix.rows > 8 * entries)
                    .sum(),
                entries,
            ),
        }
    }
}
