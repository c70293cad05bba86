//! `verify` mode's checks of the user's promises.

use crate::generated::{Column, Element, Span};
use crate::promise::{is_frozen, is_thawed_by};
use crate::sys::os;
use crate::{by_width, process};
use compass_abi::Promise;
use std::sync::Mutex;

/// An address that thaws nothing.
const NO_ARRAY: u64 = u64::MAX;

/// What `verify` mode keeps of a frozen array.
struct Witness {
    span: Span,
    width: u64,
    contents: Vec<u8>,
    place: String,
}

static WITNESSES: Mutex<Vec<Witness>> = Mutex::new(Vec::new());

/// Ends the program because something that it was compiled to rely on is false.
pub fn stop(message: &str) -> ! {
    os::complain(message);
    std::process::abort()
}

pub fn promise(kind: Promise, column: Column, signed: bool, span: Span, place: String) {
    fn numbers<T: Element>(column: Column, signed: bool) -> Vec<(i128, u64)> {
        let spare = if signed { 128 - 8 * T::BYTES } else { 0 };
        (0..column.count)
            .map(|at| (i128::from(column.get::<T>(at)) << spare >> spare, at))
            .collect()
    }
    let (property, offends): (_, fn(i128, i128) -> bool) = match kind {
        Promise::Monotone => ("monotone", |first, second| first > second),
        Promise::Injective => ("injective", |first, second| first == second),
        Promise::Thaw => return process::ask_witnesses(span.start),
        Promise::Freeze => {
            frozen_arrays();
            process::offer_witnesses(testify);
            let witness = Witness {
                span,
                width: column.width,
                contents: span.contents().to_vec(),
                place,
            };
            return WITNESSES
                .lock()
                .into_iter()
                .zip([witness])
                .for_each(|(mut all, own)| all.push(own));
        }
    };
    let mut numbers = by_width!(column.width, numbers(column, signed));
    if kind == Promise::Injective {
        numbers.sort_unstable();
    }
    if let Some(&[(first, first_at), (second, second_at)]) = numbers
        .windows(2)
        .find(|pair| offends(pair[0].0, pair[1].0))
    {
        stop(&format!(
            "{place}: the array was promised to be {property}, but position {first_at} holds {first} and position {second_at} holds {second}"
        ));
    }
}

/// Stops the program if an array that is still frozen has changed.
pub fn frozen_arrays() {
    process::ask_witnesses(NO_ARRAY);
}

/// Checks the arrays that this copy of the runtime saw frozen, and forgets any that is now thawed.
extern "C" fn testify(thawed: u64) {
    let Ok(mut witnesses) = WITNESSES.lock() else {
        return;
    };
    for Witness {
        span,
        width,
        contents,
        place,
    } in witnesses.iter().filter(|witness| is_frozen(witness.span))
    {
        let broken = |how: &str| {
            stop(&format!(
                "{place}: the array was promised to be frozen, but {how}"
            ))
        };
        if span.is_unmapped() {
            broken("it has been freed");
        }
        if span.contents() != contents {
            let same = span
                .contents()
                .iter()
                .zip(contents)
                .take_while(|(now, then)| now == then);
            broken(&format!(
                "position {} has changed",
                same.count() as u64 / width
            ));
        }
    }
    witnesses.retain(|witness| !is_thawed_by(witness.span, thawed));
}
