//! What the dispatcher adds to a call, on a loop whose body does nothing.
//!
//! `cargo bench -p compass-rt --features bench`, with `COMPASS_MODE=force` to include the threads.

use compass_abi::*;
use compass_rt::dispatch::{dispatch, finish};
use compass_rt::generated::{Call, Loop};
use criterion::{Criterion, criterion_group, criterion_main};

extern "C" fn idle(_: *const u64, _: u64, _: u64, _: *mut u64, _: *mut u64, _: *mut u64) -> u64 {
    0
}

fn table<T>(rows: Vec<T>) -> Table<T> {
    Table {
        len: rows.len() as u64,
        start: rows.leak().as_ptr(),
    }
}

/// A loop whose iterations were proved independent.
fn proved_loop() -> Loop {
    // SAFETY: zeroes are empty tables, absent programs and the first kind.
    let (mut strategy, mut descriptor): (Strategy, Descriptor) = unsafe { std::mem::zeroed() };
    let name = c"idle".as_ptr();
    strategy.kind = Kind::Independent;
    strategy.bodies = table(vec![Body {
        name,
        run: idle,
        promise: 1,
        paired: 0,
    }]);
    (
        descriptor.version,
        descriptor.record_words,
        descriptor.grain,
    ) = (VERSION, 1, 1);
    (descriptor.file, descriptor.function, descriptor.proof) = (name, name, name);
    descriptor.guards = table(vec![table(Vec::new())]);
    descriptor.strategies = table(vec![strategy]);
    Loop::new(Box::leak(Box::new(descriptor)))
}

fn calls(criterion: &mut Criterion) {
    for count in [64, 1 << 20] {
        let (of, context, mut whole) = (proved_loop(), [0], [count]);
        criterion.bench_function(&format!("dispatch {count} iterations"), |bencher| {
            bencher.iter(|| {
                // SAFETY: the loop reads nothing of its context, and its record has one word.
                let call = unsafe { Call::new(of, context.as_ptr(), whole.as_mut_ptr()) };
                let ticket = dispatch(call, 8, None);
                if ticket > DONE {
                    finish(of, ticket);
                }
            })
        });
    }
}

criterion_group!(benches, calls);
criterion_main!(benches);
