//! Turns short pieces of rows into vectors that have one element of each.

use super::builder::Builder;
use crate::code::*;
use crate::model::*;
pub use crate::plan::GROUP_BITS;

/// The width in bits of the vectors that are transposed.
pub const TILE_BITS: u32 = 256;

fn shuffle(b: &Builder, pair: [Reg; 2], mask: impl Iterator<Item = u32>) -> Reg {
    let (Ty::Lanes { bits, .. }, mask) = (b.ty(pair[0]), mask.collect::<Vec<_>>()) else {
        unreachable!("a shuffle is of vectors")
    };
    b.emit(
        Action::Shuffle(mask.clone()),
        Ty::Lanes {
            bits,
            count: mask.len() as u32,
        },
        &pair,
    )
}

fn concatenate(b: &Builder, parts: &[Reg]) -> Reg {
    let [first, _, ..] = parts else {
        return parts[0];
    };
    let Ty::Lanes { count, .. } = b.ty(*first) else {
        unreachable!("the parts are vectors")
    };
    let (low, high) = parts.split_at(parts.len() / 2);
    shuffle(
        b,
        [concatenate(b, low), concatenate(b, high)],
        0..count * parts.len() as u32,
    )
}

/// Given a group of `size` elements from each lane's row, gives each column as a vector.
pub fn transpose(b: &Builder, rows: &[Reg], size: u32) -> Vec<Reg> {
    let count = size * (TILE_BITS / GROUP_BITS);
    let tile = |rows: &[Reg]| {
        let stacked = |row: usize| {
            concatenate(
                b,
                &rows[row..]
                    .iter()
                    .copied()
                    .step_by(size as usize)
                    .collect::<Vec<_>>(),
            )
        };
        let mut vectors: Vec<_> = (0..size as usize).map(stacked).collect();
        for _ in 0..size.ilog2() {
            let (low, high) = vectors.split_at(vectors.len() / 2);
            let interleave = |pair: [Reg; 2], half: u32| {
                shuffle(
                    b,
                    pair,
                    (0..count).map(|at| {
                        at / size * size + half * size / 2 + at % size / 2 + at % 2 * count
                    }),
                )
            };
            vectors = low
                .iter()
                .zip(high)
                .flat_map(|(&a, &z)| [0, 1].map(|half| interleave([a, z], half)))
                .collect();
        }
        vectors
    };
    let tiles: Vec<_> = rows.chunks(count as usize).map(tile).collect();
    (0..size as usize)
        .map(|column| {
            concatenate(
                b,
                &tiles.iter().map(|tile| tile[column]).collect::<Vec<_>>(),
            )
        })
        .collect()
}
