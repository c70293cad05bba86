//! The team's contract. A process has one team, so the tests take turns.

use compass_rt::sys::{float, os};
use compass_rt::team;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` once all threads have arrived, so each is really a thread of its own.
fn together(threads: usize, work: impl Fn(usize) + Sync) -> usize {
    let arrived = AtomicUsize::new(0);
    team::run(threads, &|thread, count| {
        arrived.fetch_add(1, SeqCst);
        team::wait_until(|| arrived.load(SeqCst) == count);
        work(thread);
    });
    arrived.into_inner()
}

unsafe extern "C" {
    safe fn fesetround(mode: i32) -> i32;
    safe fn fegetround() -> i32;
    safe fn feclearexcept(flags: i32) -> i32;
    safe fn fetestexcept(flags: i32) -> i32;
    safe fn feraiseexcept(flags: i32) -> i32;
    safe fn feenableexcept(flags: i32) -> i32;
    safe fn fedisableexcept(flags: i32) -> i32;
}
const DIVIDE_BY_ZERO: i32 = 4;
const OVERFLOW: i32 = 8;
const ALL: i32 = 0x3d;
const UPWARD: i32 = 0x800;

#[test]
fn every_thread_runs_once_whoever_else_calls() {
    let _turn = turn();
    let caller = || {
        for round in 0..300 {
            let (seen, size) = (AtomicUsize::new(0), AtomicUsize::new(0));
            team::run(1 + round % 5, &|thread, count| {
                seen.fetch_add(1 << (4 * thread), SeqCst);
                size.store(count, SeqCst);
            });
            assert_eq!(seen.into_inner(), 0x11111 >> (4 * (5 - size.into_inner())));
        }
    };
    std::thread::scope(|scope| drop([(); 3].map(|()| scope.spawn(caller))));
}

#[test]
fn threads_may_wait_for_each_other_and_do_not_nest() {
    let _turn = turn();
    let count = together(8, |_| {
        assert_eq!(team::available(true), 1);
        assert_eq!(together(2, |_| ()), 1);
    });
    assert_eq!(count, 8);
}

#[test]
fn modes_go_out_and_flags_come_back() {
    let _turn = turn();
    feclearexcept(ALL);
    fesetround(UPWARD);
    os::set_errno(77);
    together(3, |thread| {
        assert_eq!(fegetround(), UPWARD);
        assert!(black_box(1.0f32) + black_box(1e-20) > 1.0);
        os::set_errno(5);
        // The C library raises the first in the SSE unit and the second in the x87.
        feraiseexcept([0, DIVIDE_BY_ZERO, OVERFLOW][thread]);
    });
    assert_eq!(os::errno(), 77);
    assert_eq!(
        fetestexcept(DIVIDE_BY_ZERO | OVERFLOW),
        DIVIDE_BY_ZERO | OVERFLOW
    );
    fesetround(0);
    feclearexcept(ALL);
    team::available(false);
    together(3, |_| assert_eq!(fegetround(), 0));
    assert_eq!(float::Flags::current(), float::Flags::default());
}

#[test]
fn traps_keep_it_serial() {
    let _turn = turn();
    feenableexcept(DIVIDE_BY_ZERO);
    assert_eq!(team::available(true), 1);
    fedisableexcept(ALL);
}

#[test]
fn a_forked_child_gets_new_workers() {
    let _turn = turn();
    together(3, |_| ());
    let mut status = 0;
    // SAFETY: the child only runs a team and exits.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(together(4, |_| ()) as i32),
            child => libc::waitpid(child, &mut status, 0),
        }
    };
    assert_eq!(libc::WEXITSTATUS(status), 4);
}
