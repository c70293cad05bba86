//! The calls that are open on a thread, and the accounting of their time.
//!
//! Every tick of a thread is booked at most once. An original loop may contain other loops, so it
//! gets only the ticks that they left. A loop inside a parallel region gets `nested_ns` alone.

use super::store::{self, Table, with_table};
use super::{SHARE, Share, Site};
use crate::sys::{openmp, os};
use compass_profile::{Loop, ORIGINAL, Phase};
use std::cell::RefCell;

/// Calls nested deeper than this are not recorded.
const DEPTH: usize = 8;

#[derive(Clone, Copy)]
struct Call {
    /// The index of its record in this thread's table.
    record: usize,
    site: usize,
    iterations: u64,
    phase: Phase,
    /// When its time was last booked, and the thread's `booked` then.
    since: (u64, u64),
    executor: u64,
    /// The size of the executor's largest team.
    threads: usize,
    nested: bool,
}

/// A stack with no destructor, for thread-local storage.
struct Stack {
    calls: [Option<Call>; DEPTH],
    depth: usize,
}

impl Stack {
    const EMPTY: Self = Self {
        calls: [None; DEPTH],
        depth: 0,
    };

    fn push(&mut self, call: Call) {
        if let Some(slot) = self.calls.get_mut(self.depth) {
            *slot = Some(call);
        }
        self.depth += 1;
    }

    fn top(&mut self) -> Option<&mut Call> {
        self.calls.get_mut(self.depth.checked_sub(1)?)?.as_mut()
    }

    fn pop(&mut self) -> Option<Call> {
        self.depth = self.depth.checked_sub(1)?;
        self.calls.get_mut(self.depth)?.take()
    }

    /// Removes the latest call of a site, and the later ones, which were left by a jump.
    fn unwind_to(&mut self, site: usize) -> Option<Call> {
        let is_wanted = |call: &Option<Call>| call.is_some_and(|call| call.site == site);
        self.depth = self.calls[..self.depth].iter().rposition(is_wanted)? + 1;
        self.pop()
    }
}

struct Thread {
    /// Calls in the dispatcher.
    open: Stack,
    /// Calls in their original loop, some of which may never end.
    originals: Stack,
    /// All the ticks booked so far.
    booked: u64,
}

impl Thread {
    const NEW: Self = Self {
        open: Stack::EMPTY,
        originals: Stack::EMPTY,
        booked: 0,
    };
}

thread_local! {
    static THREAD: RefCell<Thread> = const { RefCell::new(Thread::NEW) };
}

#[inline]
fn with_thread(record: impl FnOnce(&mut Thread, &mut Table) -> Option<()>) {
    with_table(|table| THREAD.with_borrow_mut(|thread| record(thread, table)));
}

impl Call {
    /// Takes the ticks up to `now` that no other call has.
    fn claim(&mut self, now: u64, booked: &mut u64) -> u64 {
        let ticks = now
            .saturating_sub(self.since.0)
            .saturating_sub(booked.saturating_sub(self.since.1));
        *booked += ticks;
        self.since = (now, *booked);
        if self.phase == Phase::Executor {
            self.executor += ticks;
        }
        ticks
    }

    /// Books the ticks up to `now` as work of the calling thread alone.
    fn book(&mut self, now: u64, booked: &mut u64, record: &mut Loop) {
        let ticks = self.claim(now, booked);
        *record.phases.of(self.phase) += ticks;
        if self.nested {
            record.time.nested_ns += ticks;
        } else {
            record.time.wall_ns += ticks;
            record.time.engaged_ns += ticks;
            *record.time.thread(0).work.of(self.phase) += ticks;
        }
    }

    fn count(&self, body: &str, record: &mut Loop) {
        record.iterations += self.iterations;
        if self.threads > 1 {
            record.parallel_calls += 1;
        } else {
            record.serial_calls += 1;
            record.time.thread(0).iterations += self.iterations;
        }
        for thread in 0..self.threads {
            record.time.thread(thread).calls += 1;
        }
        let body = store::entry(&mut record.bodies, body);
        body.calls += 1;
        body.iterations += self.iterations;
        body.executor_ns += self.executor;
    }
}

pub(super) fn begin(site: &Site, iterations: u64) {
    let nested = SHARE.get().is_some() || openmp::in_region();
    with_thread(|thread, table| {
        thread.open.push(Call {
            record: table.loop_number(site),
            site: std::ptr::from_ref(site).addr(),
            iterations,
            phase: Phase::Distribution,
            since: (os::ticks(), thread.booked),
            executor: 0,
            threads: 1,
            nested,
        });
        Some(())
    });
}

pub(super) fn enter(phase: Phase) {
    with_thread(|thread, table| {
        let call = thread.open.top().filter(|call| call.phase != phase)?;
        call.book(
            os::ticks(),
            &mut thread.booked,
            table.loops.get_mut(call.record)?,
        );
        call.phase = phase;
        Some(())
    });
}

/// Changes the record of the open call.
pub(super) fn update(change: impl FnOnce(&mut Loop)) {
    with_thread(|thread, table| table.loops.get_mut(thread.open.top()?.record).map(change));
}

fn close(thread: &mut Thread, table: &mut Table, body: &str) -> Option<Call> {
    let mut call = thread.open.pop()?;
    let record = table.loops.get_mut(call.record)?;
    call.book(os::ticks(), &mut thread.booked, record);
    call.count(body, record);
    Some(call)
}

pub(super) fn end(body: &str) {
    with_thread(|thread, table| close(thread, table, body).map(drop));
}

pub(super) fn wait_for(threads: usize) {
    with_thread(|thread, _| thread.open.top().map(|call| call.threads = threads));
}

pub(super) fn fall_back() {
    with_thread(|thread, table| {
        // Whatever threads ran has been undone.
        thread.open.top()?.threads = 1;
        let call = close(thread, table, ORIGINAL)?;
        let originals = &mut thread.originals;
        originals.unwind_to(call.site);
        if originals.depth == DEPTH {
            originals.calls.rotate_left(1);
            originals.depth -= 1;
        }
        originals.push(Call {
            phase: Phase::Executor,
            executor: 0,
            ..call
        });
        Some(())
    });
}

pub(super) fn original_ended(site: &Site) {
    with_thread(|thread, table| {
        let mut call = thread
            .originals
            .unwind_to(std::ptr::from_ref(site).addr())?;
        let record = table.loops.get_mut(call.record)?;
        call.book(os::ticks(), &mut thread.booked, record);
        store::entry(&mut record.bodies, ORIGINAL).executor_ns += call.executor;
        Some(())
    });
}

/// Books a `team::run` that began at `started` and has just ended.
pub(crate) fn team_ran(started: u64, shares: impl ExactSizeIterator<Item = Share> + Clone) {
    let ended = os::ticks();
    with_thread(|thread, table| {
        let call = thread.open.top()?;
        let record = table.loops.get_mut(call.record)?;
        if call.phase == Phase::Executor {
            call.threads = call.threads.max(shares.len());
        }
        // Loops that this thread met inside its share have booked their ticks as nested.
        thread.booked = call.since.1;
        call.book(started, &mut thread.booked, record);
        let wall = call.claim(ended, &mut thread.booked);
        *record.phases.of(call.phase) += wall;
        record.time.wall_ns += wall;
        record.time.engaged_ns += wall * shares.len() as u64;
        let last = shares.clone().max_by_key(|share| share.end)?;
        for (number, share) in shares.enumerate() {
            let time = record.time.thread(number);
            time.iterations += share.iterations;
            *time.work.of(call.phase) += share.end.saturating_sub(share.start + share.waited);
            time.synchronisation_ns += share.waited;
            let (management, wait) = share.margins(started, &last, ended);
            time.management_ns += management;
            time.imbalance_ns += wait;
        }
        Some(())
    });
}

/// The ticks of this thread that some loop or region has claimed.
pub(super) fn booked() -> u64 {
    THREAD.with_borrow(|thread| thread.booked)
}

pub(super) fn set_booked(ticks: u64) {
    with_thread(|thread, _| {
        thread.booked = ticks;
        Some(())
    });
}

/// In the child of a fork: the open calls' records stayed with the parent.
pub(super) fn forget() {
    with_thread(|thread, _| {
        *thread = Thread::NEW;
        Some(())
    });
}
