//! What the dispatcher tells the profile is what the file says. Sleeping stands for work, and a
//! sleep is never short, so the times have lower bounds only.

use compass_profile::{Failure, Loop, Profile};
use compass_rt::profile::{self, Phase, Site};
use compass_rt::team;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

static SKEWED: Site = Site::new(c"a.c", c"skewed", 1, 3);
static CHAINED: Site = Site::new(c"a.c", c"chained", 2, 3);
static OUTER: Site = Site::new(c"a.c", c"outer", 3, 3);
static INNER: Site = Site::new(c"a.c", c"inner", 4, 5);
static THROWS: Site = Site::new(c"a.c", c"throws", 5, 3);
const UNIT_NS: u64 = 50_000_000;

fn work() {
    std::thread::sleep(Duration::from_nanos(UNIT_NS + UNIT_NS / 10));
}

/// One call on two threads, which start together.
fn pair(site: &'static Site, share: impl Fn(usize) + Sync) {
    let arrived = AtomicUsize::new(0);
    profile::begin(site, 10);
    profile::phase(Phase::Executor);
    team::run(2, &|thread, count| {
        arrived.fetch_add(1, SeqCst);
        while arrived.load(SeqCst) < count {}
        share(thread);
        profile::iterations(4 + 2 * thread as u64);
    });
    profile::end("rows");
}

fn program() {
    pair(&SKEWED, |thread| (0..thread).for_each(|_| work()));
    let ready = AtomicBool::new(false);
    pair(&CHAINED, |thread| match thread {
        0 => {
            work();
            ready.store(true, SeqCst);
        }
        _ => team::wait_until(|| ready.load(SeqCst)),
    });

    profile::begin(&OUTER, 7);
    profile::phase(Phase::Guard);
    work();
    profile::guard_failed("`perm` is injective", Some(6));
    profile::fall_back();
    pair(&INNER, |_| work());
    for _ in 0..20 {
        profile::begin(&THROWS, 1);
        profile::fall_back();
    }
    work();
    profile::original_ended(&OUTER);
}

#[test]
fn calls_and_their_time_reach_the_file() {
    if profile::enabled() {
        return program();
    }
    let path = format!("{}/profile.json", env!("CARGO_TARGET_TMPDIR"));
    let again = Command::new(std::env::current_exe().unwrap())
        .env("COMPASS_PROFILE", &path)
        .output();
    assert!(again.unwrap().status.success());
    let profile = Profile::from_json(&std::fs::read(path).unwrap()).unwrap();
    let [skewed, chained, outer, inner, throws]: [Loop; 5] =
        profile.loops.clone().try_into().unwrap();

    assert_eq!(
        (skewed.parallel_calls, skewed.bodies["rows"].iterations),
        (1, 10)
    );
    assert_eq!(skewed.time.threads[1].iterations, 6);
    assert!(skewed.time.threads[1].work.executor_ns > UNIT_NS);
    assert!(skewed.time.threads[0].imbalance_ns > UNIT_NS / 2);
    assert!(chained.time.threads[1].synchronisation_ns > UNIT_NS / 2);

    assert_eq!(
        (
            outer.serial_calls,
            outer.guards_failed,
            outer.bodies["original"].calls
        ),
        (1, 1, 1)
    );
    assert_eq!(
        outer.failures["`perm` is injective"],
        Failure {
            count: 1,
            position: Some(6)
        }
    );
    assert!(outer.phases.guard_ns > UNIT_NS && outer.phases.executor_ns > UNIT_NS);
    assert!(inner.time.wall_ns > UNIT_NS);
    assert_eq!((throws.serial_calls, throws.phases.executor_ns), (20, 0));

    // No moment is counted twice, and the classes fill the threads' time.
    assert!(
        profile
            .loops
            .iter()
            .map(|record| record.time.wall_ns)
            .sum::<u64>()
            <= profile.wall_ns
    );
    for time in profile.loops.iter().map(|record| &record.time) {
        let classes = time.threads.iter().flat_map(|thread| {
            let waits = [
                thread.synchronisation_ns,
                thread.imbalance_ns,
                thread.management_ns,
            ];
            waits.into_iter().chain(thread.work.to_array())
        });
        assert!(classes.sum::<u64>().abs_diff(time.engaged_ns) < 100);
    }
}
