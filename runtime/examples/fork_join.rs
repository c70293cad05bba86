//! Times an empty `team::run` beside an empty region of libomp, best of several runs in turn.
//!
//! `cargo run --profile runtime -p compass-rt --example fork_join`

use compass_rt::team;
use std::ffi::c_void;
use std::hint::black_box;
use std::time::{Duration, Instant};

#[link(name = "libomp.so.5", modifiers = "+verbatim")]
unsafe extern "C" {
    /// What gcc makes of `#pragma omp parallel`.
    safe fn GOMP_parallel(
        body: extern "C" fn(*mut c_void),
        data: *mut c_void,
        threads: u32,
        flags: u32,
    );
}

extern "C" fn empty(_: *mut c_void) {}

/// Nanoseconds a call, on a new thread so that libomp's side stays unknown to the team's.
fn time(call: impl Fn() + Sync) -> u128 {
    const CALLS: u128 = 50_000;
    let measure = || {
        call();
        let start = Instant::now();
        (0..CALLS).for_each(|_| call());
        start.elapsed().as_nanos() / CALLS
    };
    let time = std::thread::scope(|scope| scope.spawn(measure).join().expect("it does not panic"));
    // libomp's workers spin for 200 ms.
    std::thread::sleep(Duration::from_millis(220));
    time
}

fn main() {
    let threads = team::available(true);
    let mut best = [u128::MAX; 3];
    for _ in 0..4 {
        let times = [
            time(|| _ = black_box(team::available(false))),
            time(|| team::run(threads, &|_, _| ())),
            time(|| GOMP_parallel(empty, std::ptr::null_mut(), threads as u32, 0)),
        ];
        best = std::array::from_fn(|case| best[case].min(times[case]));
    }
    let [available, run, libomp] = best;
    println!("{threads} threads: available {available} ns, run {run} ns, libomp {libomp} ns");
}
