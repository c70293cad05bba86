//! The team gives way when the cores are taken.

use compass_rt::team;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

#[test]
fn busy_cores_leave_one_thread_unless_forced() {
    let given = team::available(true);
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        // Twice the cores, so that there is no room for a team even beside the caller's own core.
        for _ in 0..2 * given {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        let give_up = Instant::now() + Duration::from_secs(30);
        while team::available(false) > 1 && Instant::now() < give_up {
            std::thread::sleep(Duration::from_millis(10));
        }
        let seen = (team::available(false), team::available(true));
        done.store(true, Relaxed);
        assert_eq!(seen, (1, given));
    });
}
