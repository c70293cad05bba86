//! Sorting each thread's time in a hand-written parallel region into work and overheads.
//!
//! | Time | Class |
//! |---|---|
//! | At any barrier, while another thread is in `single` or `masked`, or with no section to run | Limited parallelism |
//! | The rest of an implicit barrier | Imbalance |
//! | The rest of an explicit barrier; waiting for tasks, a lock, `critical` or `ordered` | Synchronisation |
//! | Before a thread starts, after the last one arrives at the end, and in a reduction | Management |

use super::store::with_table;
use super::{Share, calls};
use crate::sys::os;
use compass_profile::{Construct, Merge, ThreadTime};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// One run of a parallel region.
pub(super) struct Team {
    code: usize,
    started: u64,
    /// What the primary thread had booked before.
    booked: u64,
    /// The ticks so far in constructs that one thread runs alone.
    solo: AtomicU64,
    members: Box<[Mutex<Member>]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    ImplicitBarrier,
    ExplicitBarrier,
    /// The barrier that ends the region.
    Join,
    Tasks,
}

/// What a thread is doing. The number is kept in a suspended task, and is 0 in a new one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Activity {
    #[default]
    Working = 0,
    AtBarrier = 1,
    AwaitingTasks = 2,
}

/// One thread's time in a construct within the region.
struct Part {
    construct: Construct,
    code: usize,
    time: ThreadTime,
}

/// One thread's time in the region.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Member {
    /// 0 until it starts.
    started: u64,
    /// The ticks up to here are booked, or counted in `at_barrier` or `for_tasks`.
    since: u64,
    activity: Activity,
    at_barrier: u64,
    for_tasks: u64,
    /// The team's `solo` at this thread's last barrier, and its own part of it since.
    solo_seen: u64,
    time: ThreadTime,
    parts: Vec<Part>,
    /// The part being run, and when it began.
    current: Option<(usize, u64)>,
    /// The part that the next implicit barrier ends, and whether it had work for this thread.
    last: Option<(usize, bool)>,
}

impl Team {
    pub fn new(code: usize, threads: usize) -> Self {
        let members = (0..threads.max(1)).map(|_| Mutex::default()).collect();
        Self {
            code,
            booked: calls::booked(),
            solo: AtomicU64::new(0),
            members,
            started: os::ticks(),
        }
    }

    pub fn with_member(&self, number: usize, event: impl FnOnce(&mut Member, &Team)) {
        if let Some(member) = self.members.get(number) {
            event(&mut lock(member), self);
        }
    }

    /// Books the region, on the primary thread, once all have arrived at its end.
    pub fn finish(&self) {
        let mut members: Vec<_> = self
            .members
            .iter()
            .map(lock)
            .take_while(|member| member.started != 0)
            .collect();
        members
            .iter_mut()
            .filter(|member| member.activity == Activity::Working)
            .for_each(|member| member.book());
        let ended = os::ticks();
        let Some(last) = members
            .iter()
            .map(|member| member.share())
            .max_by_key(|share| share.end)
        else {
            return;
        };
        for member in &mut members {
            let (management, wait) = member.share().margins(self.started, &last, ended);
            member.time.management_ns += management;
            member.time.calls = 1;
            member.at_barrier += wait;
            member.settle(self, None);
        }
        let wall = ended.saturating_sub(self.started);
        calls::set_booked(self.booked + wall);
        with_table(|table| {
            let region = table.region(Construct::Parallel, self.code, None);
            region.calls += 1;
            region.time.wall_ns += wall;
            region.time.engaged_ns += wall * members.len() as u64;
            for (number, member) in members.iter().enumerate() {
                region.time.thread(number).merge(&member.time);
            }
            for (number, member) in members.iter().enumerate() {
                for part in &member.parts {
                    let region = table.region(part.construct, part.code, Some(self.code));
                    let time = region.time.thread(number);
                    time.merge(&part.time);
                    region.calls = region.calls.max(time.calls);
                }
            }
        });
    }
}

fn lock(member: &Mutex<Member>) -> MutexGuard<'_, Member> {
    member.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Member {
    pub fn start(&mut self) {
        self.started = os::ticks();
        self.since = self.started;
    }

    fn share(&self) -> Share {
        Share {
            start: self.started,
            end: self.since,
            ..Share::default()
        }
    }

    /// Takes the ticks up to now.
    fn lap(&mut self) -> u64 {
        let now = os::ticks();
        now.saturating_sub(std::mem::replace(&mut self.since, now))
    }

    /// Gives the ticks up to now to the current activity.
    pub fn book(&mut self) {
        let ticks = self.lap();
        match self.activity {
            Activity::Working => self.add(self.current.map(|current| current.0), |time| {
                time.work.executor_ns += ticks
            }),
            Activity::AtBarrier => self.at_barrier += ticks,
            Activity::AwaitingTasks => self.for_tasks += ticks,
        }
    }

    fn add(&mut self, part: Option<usize>, change: impl Fn(&mut ThreadTime)) {
        change(&mut self.time);
        if let Some(part) = part {
            change(&mut self.parts[part].time);
        }
    }

    /// Counts a visit to a construct, and returns its index in `parts`.
    fn visit(&mut self, construct: Construct, code: usize) -> usize {
        let found = self
            .parts
            .iter()
            .position(|part| (part.construct, part.code) == (construct, code));
        let index = found.unwrap_or_else(|| {
            self.parts.push(Part {
                construct,
                code,
                time: ThreadTime::default(),
            });
            self.parts.len() - 1
        });
        self.parts[index].time.calls += 1;
        index
    }

    pub fn enter(&mut self, team: &Team, construct: Construct, code: usize, has_work: bool) {
        self.leave(team);
        let part = self.visit(construct, code);
        self.current = has_work.then_some((part, self.since));
        self.last = Some((part, has_work));
    }

    pub fn leave(&mut self, team: &Team) {
        self.book();
        if let Some((part, began)) = self.current.take()
            && matches!(
                self.parts[part].construct,
                Construct::Single | Construct::Masked
            )
        {
            let ticks = self.since.saturating_sub(began);
            team.solo.fetch_add(ticks, Ordering::Relaxed);
            self.solo_seen += ticks;
        }
    }

    pub fn begin_wait(&mut self, team: &Team, wait: Wait) {
        if wait == Wait::Tasks {
            self.book();
            self.activity = Activity::AwaitingTasks;
        } else {
            // gcc's code does not report the end of a `single`.
            self.leave(team);
            self.activity = Activity::AtBarrier;
        }
    }

    pub fn end_wait(&mut self, team: &Team, wait: Wait, code: usize) {
        // `Team::finish` books the join, since workers are not told when it ends.
        if wait == Wait::Join {
            return;
        }
        self.book();
        self.activity = Activity::Working;
        if wait == Wait::Tasks {
            let ticks = std::mem::take(&mut self.for_tasks);
            self.synchronised(Construct::Taskwait, code, ticks);
        } else {
            let explicit =
                (wait == Wait::ExplicitBarrier).then(|| self.visit(Construct::Barrier, code));
            self.settle(team, explicit);
        }
    }

    /// Classifies the wait at a barrier that has ended. `explicit` is its part, if the user wrote
    /// it.
    fn settle(&mut self, team: &Team, explicit: Option<usize>) {
        let ticks = std::mem::take(&mut self.at_barrier);
        let solo = team.solo.load(Ordering::Relaxed);
        let others_alone = solo.saturating_sub(std::mem::replace(&mut self.solo_seen, solo));
        let idle = explicit.is_none() && self.last.is_some_and(|(_, has_work)| !has_work);
        let limited = if idle { ticks } else { ticks.min(others_alone) };
        let last = self.last.map(|last| last.0);
        self.add(explicit.or(last), |time| {
            time.limited_ns += limited;
            match explicit {
                Some(_) => time.synchronisation_ns += ticks - limited,
                None => time.imbalance_ns += ticks - limited,
            }
        });
        // A loop with a reduction ends in two barriers, so it stays the last part.
        self.last = self.last.filter(|&(part, _)| {
            explicit.is_none() && self.parts[part].construct == Construct::Loop
        });
    }

    /// Resumes the task that `word` came from, and returns the word of the one suspended.
    pub fn switch_task(&mut self, word: usize) -> usize {
        self.book();
        let resumed = [Activity::AtBarrier, Activity::AwaitingTasks]
            .into_iter()
            .find(|&activity| activity as usize == word);
        std::mem::replace(&mut self.activity, resumed.unwrap_or_default()) as usize
    }

    /// The ticks since [`Member::book`] went to getting a lock.
    pub fn acquired(&mut self, construct: Construct, code: usize) {
        let ticks = self.lap();
        self.synchronised(construct, code, ticks);
    }

    fn synchronised(&mut self, construct: Construct, code: usize, ticks: u64) {
        let part = self.visit(construct, code);
        self.add(Some(part), |time| time.synchronisation_ns += ticks);
    }

    /// The ticks since [`Member::book`] went to a reduction, for which libomp gives no address.
    pub fn reduced(&mut self, team: &Team) {
        let ticks = self.lap();
        let code = self
            .last
            .map_or(team.code, |(part, _)| self.parts[part].code);
        let part = self.visit(Construct::Reduction, code);
        self.add(Some(part), |time| time.management_ns += ticks);
    }
}
