//! Whether an index array is free of duplicates.

use crate::generated::{Bytes, Column, Element};
use crate::{by_width, dispatch, team};
use std::sync::Mutex;

/// Each thread gets at least this many elements.
const LEAST_SHARE: u64 = 1 << 14;
/// Each thread has a bitmap of the whole range, so more would only add work.
const MAX_THREADS: u64 = 8;
/// The most bits of a bitmap for each element. Sparser values are sorted instead.
const MAX_BITS_PER_ELEMENT: u64 = 128;

/// False too if there is no memory to find out.
pub fn are_distinct(column: Column) -> bool {
    by_width!(column.width, check(column)).unwrap_or(false)
}

fn check<T: Element>(column: Column) -> Option<bool> {
    // With the top bit turned over, values on both sides of zero are close together.
    let value = |at: u64| column.get::<T>(at) ^ (1 << (8 * T::BYTES - 1));
    let threads =
        (column.count / LEAST_SHARE).clamp(1, MAX_THREADS.min(dispatch::threads() as u64)) as usize;
    let share = |thread: usize, count: usize| {
        column.count * thread as u64 / count as u64
            ..column.count * (thread as u64 + 1) / count as u64
    };
    let bounds = Mutex::new((u64::MAX, 0));
    team::run(threads, &|thread, count| {
        let (least, greatest) = share(thread, count)
            .map(value)
            .fold((u64::MAX, 0), |(least, greatest), own| {
                (least.min(own), greatest.max(own))
            });
        bounds
            .lock()
            .into_iter()
            .for_each(|mut all| *all = (all.0.min(least), all.1.max(greatest)));
    });
    let (least, greatest) = bounds.into_inner().ok()?;
    if greatest - least < column.count - 1 {
        return Some(false);
    }
    if (greatest - least) / MAX_BITS_PER_ELEMENT > column.count {
        let mut values = Vec::new();
        values.try_reserve_exact(column.count as usize).ok()?;
        values.extend((0..column.count).map(value));
        values.sort_unstable();
        return Some(values.windows(2).all(|pair| pair[0] != pair[1]));
    }

    let union = Mutex::new(Some(Bytes::default()));
    team::run(threads, &|thread, count| {
        let mut own = Bytes::zeroed(4 * ((greatest - least) / 32 + 1), 0);
        if let Some(bits) = own.as_mut().map(Bytes::words) {
            share(thread, count)
                .map(|at| value(at) - least)
                .for_each(|bit| bits[(bit / 32) as usize] |= 1 << (bit % 32));
        }
        let Ok(mut union) = union.lock() else { return };
        *union = union.take().zip(own).map(|(mut all, mut own)| {
            if !all.span().is_empty() {
                own.words()
                    .iter_mut()
                    .zip(all.words())
                    .for_each(|(own, all)| *own |= *all);
            }
            own
        });
    });
    let set: u64 = union
        .into_inner()
        .ok()??
        .words()
        .iter()
        .map(|word| u64::from(word.count_ones()))
        .sum();
    Some(set == column.count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distinct<T>(values: &[T], step: usize) -> bool {
        let width = size_of::<T>() as u64;
        are_distinct(Column {
            start: values.as_ptr() as u64,
            count: values.len().div_ceil(step) as u64,
            stride: (width * step as u64) as i64,
            width,
        })
    }

    #[test]
    fn finds_one_duplicate_wherever_it_is() {
        let all: Vec<i32> = (0..100_000i64)
            .map(|at| (at * 7919 % 100_000 - 50_000) as i32)
            .collect();
        assert!(distinct(&all, 1));
        for (from, to) in [(0, 99_999), (49_999, 50_000), (1, 0)] {
            let mut values = all.clone();
            values[to] = values[from];
            assert!(!distinct(&values, 1));
        }
    }

    #[test]
    fn huge_values_need_no_huge_bitmap() {
        assert!(distinct(&[i64::MIN, 0, i64::MAX, -1], 1));
        assert!(!distinct(&[i64::MIN, 0, i64::MAX, 0], 1));
    }

    #[test]
    fn reads_only_its_own_column() {
        assert!(distinct(&[1u8, 9, 2, 9, 255, 9], 2));
        assert!(!distinct(&[1u16, 7, 2, 8, 1, 9], 2));
    }
}
