//! Cursors, as in `out[next[key]++] = value`.
//!
//! Each part has counted how far it moves each cursor. It then starts where the parts before it
//! will end, so every iteration reads the value that it would have read in the original order.

use super::private::Copied;
use crate::generated::{Call, Element};
use crate::profile;
use std::sync::Mutex;

/// The least and greatest value that some cursors take, and whether each one's lie above the
/// last's.
#[derive(Clone, Copy)]
struct Stretch {
    first_element: u64,
    values: [i64; 2],
    ascending: bool,
}

/// Turns the parts' counts into their first values, and notes the range of all values. `None` if
/// the cursors are subscripts and two of them would take the same value.
pub(super) fn place(call: Call, copied: &Copied, threads: usize) -> Option<()> {
    // A narrower count could wrap unseen.
    let apart = match copied.array.width {
        4 => place_as::<u32>(call, copied, threads),
        8 => place_as::<u64>(call, copied, threads),
        _ => return None,
    };
    apart.or_else(|| {
        profile::guard_failed("no two cursors take the same value", None);
        None
    })
}

/// The values that an element is read as, if it is read at all. They must not wrap.
fn values<T: Element>(copied: &Copied, offset: u64, moved: u64) -> [i64; 2] {
    let first = T::signed(T::read(copied.hull.start + offset));
    let last = first.saturating_add(T::signed(moved) - copied.array.step);
    [first.min(last), first.max(last)]
}

fn place_as<T: Element>(call: Call, copied: &Copied, threads: usize) -> Option<()> {
    let (totals, parts) = copied.starts.split_last()?;
    let stretches = Mutex::new(Vec::new());
    copied.in_shares(threads, |elements| {
        let mut own = Stretch {
            first_element: elements.start,
            values: [i64::MAX, i64::MIN],
            ascending: true,
        };
        for offset in elements.map(|element| element * T::BYTES) {
            let moved = parts
                .iter()
                .fold(0u64, |sum, start| sum.wrapping_add(T::read(start + offset)));
            T::write(totals + offset, moved);
            if T::wrap(moved).into() == 0 {
                continue;
            }
            let [least, greatest] = values::<T>(copied, offset, moved);
            own = Stretch {
                values: [own.values[0].min(least), own.values[1].max(greatest)],
                ascending: own.ascending && own.values[1] < least,
                ..own
            };
            parts
                .iter()
                .fold(T::read(copied.hull.start + offset), |value, start| {
                    let moved = T::read(start + offset);
                    T::write(start + offset, value);
                    value.wrapping_add(moved)
                });
        }
        stretches
            .lock()
            .into_iter()
            .for_each(|mut all| all.push(own));
    });
    if copied.array.range == 0 {
        return Some(());
    }
    let mut stretches = stretches.into_inner().ok()?;
    stretches.retain(|stretch| stretch.values[0] <= stretch.values[1]);
    stretches.sort_unstable_by_key(|stretch| stretch.first_element);
    let least = stretches
        .iter()
        .map(|stretch| stretch.values[0])
        .min()
        .unwrap_or(i64::MAX);
    let greatest = stretches
        .iter()
        .map(|stretch| stretch.values[1])
        .max()
        .unwrap_or(i64::MIN);
    call.whole.set(copied.array.range, least as u64);
    call.whole.set(copied.array.range + 1, greatest as u64);
    // Within these bounds a value means the same whether it is signed or not.
    (least >= 0 && greatest < i64::MAX >> (64 - 8 * T::BYTES)).then_some(())?;
    if stretches.iter().all(|stretch| stretch.ascending)
        && stretches
            .windows(2)
            .all(|pair| pair[0].values[1] < pair[1].values[0])
    {
        return Some(());
    }
    let mut all = Vec::new();
    all.try_reserve_exact(copied.elements() as usize).ok()?;
    let moves = (0..copied.elements())
        .map(|element| (element * T::BYTES, T::read(totals + element * T::BYTES)));
    all.extend(
        moves
            .filter(|&(_, moved)| moved != 0)
            .map(|(offset, moved)| values::<T>(copied, offset, moved)),
    );
    all.sort_unstable();
    all.windows(2)
        .all(|pair| pair[0][1] < pair[1][0])
        .then_some(())
}

/// Moves the program's own cursors.
pub(super) fn finish(copied: &Copied, threads: usize) {
    let totals = vec![copied.hull.start, copied.starts[copied.starts.len() - 1]];
    super::private::add_copies(
        &Copied {
            starts: totals,
            ..*copied
        },
        threads,
    );
}
