//! Turns short pieces of rows into vectors that have one element of each.

use super::builder::Builder;
use crate::code::*;
use crate::model::*;
pub use crate::plan::GROUP_BITS;

/// The width in bits of the vectors that are transposed, for each group that is taken from a row.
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

/// Of vectors that are stacks of groups, one from each of several rows: the columns.
fn interleave(b: &Builder, mut vectors: Vec<Reg>, count: u32) -> Vec<Reg> {
    let size = vectors.len() as u32;
    let mix = |pair: [Reg; 2], half: u32| {
        let from = |at| at / size * size + half * size / 2 + at % size / 2 + at % 2 * count;
        shuffle(b, pair, (0..count).map(from))
    };
    for _ in 0..size.ilog2() {
        let (low, high) = vectors.split_at(vectors.len() / 2);
        let pairs = low.iter().zip(high);
        vectors = pairs
            .flat_map(|(&a, &z)| [0, 1].map(|half| mix([a, z], half)))
            .collect();
    }
    vectors
}

/// Given one or two groups of `size` elements from each lane's row, gives each column as a vector.
pub fn transpose(b: &Builder, rows: &[Reg], size: u32, groups: u32) -> Vec<Reg> {
    let count = size * groups * (TILE_BITS / GROUP_BITS);
    let tile = |rows: &[Reg]| {
        let stack = |row: usize, group: u32| {
            let own: Vec<_> = rows[row..].iter().copied().step_by(size as usize).collect();
            let halves = [&own[..own.len() / 2], &own[own.len() / 2..]];
            let from = |at| (at / size * groups + group) * size + at % size;
            shuffle(
                b,
                halves.map(|half| concatenate(b, half)),
                (0..count).map(from),
            )
        };
        let stacks = |group| (0..size as usize).map(|row| stack(row, group)).collect();
        Vec::from_iter((0..groups).flat_map(|group| interleave(b, stacks(group), count)))
    };
    let tiles: Vec<_> = rows.chunks(count as usize).map(tile).collect();
    let column = |at: usize| concatenate(b, &Vec::from_iter(tiles.iter().map(|tile| tile[at])));
    (0..tiles[0].len()).map(column).collect()
}
