//! Runs a loop's bodies, once its guards have passed.

mod chain;
mod choose;
mod chunks;
mod counts;
mod cursors;
mod markers;
mod owned;
mod private;
mod sandboxed;
mod streamed;
mod trailing;
mod watched;
mod wavefront;

pub use chain::{Link, catch_up};
pub use choose::Chooser;
pub use sandboxed::Parts;

use crate::dispatch::reuse::Entry;
use crate::generated::{Bytes, Call, Extra, Plan, Record, Records, Waiting};
use crate::profile::{self, Phase};
use crate::schedule::Stencils;
use crate::sys::os::{self, MICROSECOND};
use crate::team;
use choose::Timer;
use compass_abi::{Kind, Program};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A thread has a few chunks if each can take this long, and many if each can take that long.
const SHORT_CHUNK: u64 = 2 * MICROSECOND;
const LONG_CHUNK: u64 = 40 * MICROSECOND;
const FEW_CHUNKS: u64 = 8;
const MANY_CHUNKS: u64 = 512;
/// What each thread has when time does not count.
const FORCED_CHUNKS: u64 = 4;

/// A call, and how it is to run.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub call: Call,
    pub plan: Plan,
    pub threads: usize,
    pub work: u64,
    /// What the original loop would take. `None` if it is to run whether or not that pays.
    pub time: Option<u64>,
    pub chooser: &'a Chooser,
    /// No call of this size has been timed yet.
    pub is_first: bool,
}

/// Iterations cut into chunks of equal length.
#[derive(Clone, Copy, Default)]
pub struct Grid {
    pub count: u64,
    pub chunks: usize,
    /// Each but the last has a multiple of so many.
    pub grain: u64,
}

impl Grid {
    pub fn range(self, chunk: usize) -> Range<u64> {
        let grains = self.count.div_ceil(self.grain);
        let edge = |chunk: usize| {
            (grains * chunk as u64 / self.chunks as u64 * self.grain).min(self.count)
        };
        edge(chunk)..edge(chunk + 1)
    }
}

/// The part of `0..total` that is one thread's.
pub fn part(total: usize, thread: usize, threads: usize) -> Range<usize> {
    total * thread / threads..total * (thread + 1) / threads
}

pub fn chunk_count(call: Call, threads: usize, time: Option<u64>) -> usize {
    let each = time.map_or(FORCED_CHUNKS, |time| {
        let own = time / threads as u64;
        (own / SHORT_CHUNK)
            .clamp(1, FEW_CHUNKS)
            .max(own / LONG_CHUNK)
            .min(MANY_CHUNKS)
    });
    (each * threads as u64)
        .min(call.count.div_ceil(call.of.grain))
        .min(1 << 16) as usize
}

/// A counter on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
pub struct Counter(AtomicU64);

/// Memory that a loop's calls use in turn.
#[derive(Default)]
pub struct Workspace {
    counters: Vec<Counter>,
    buffers: Vec<Bytes>,
    /// What a watched loop has overwritten.
    kept: Bytes,
    records: Records,
    pub trials: sandboxed::Trials,
}

impl Workspace {
    /// So many counters at zero, or none if memory is short.
    fn counters(&mut self, count: usize) -> Option<&[Counter]> {
        self.counters.clear();
        self.counters.try_reserve(count).ok()?;
        self.counters.resize_with(count, Counter::default);
        Some(&self.counters)
    }
}

/// Calls `work` once on each thread, with the chunks that the thread is to run. A thread starts on
/// its own part, the same in every call and loop, so that its rows stay in its cache. When that is
/// done it helps the others, which evens out rows of any lengths.
pub fn share_out(
    chunks: usize,
    threads: usize,
    workspace: &mut Workspace,
    work: &(dyn Fn(&mut dyn Iterator<Item = usize>) + Sync),
) {
    let threads = threads.min(chunks);
    if threads == chunks && threads > 1 {
        return team::run(threads, &|thread, count| {
            work(&mut part(chunks, thread, count))
        });
    }
    let Some(taken) = workspace.counters(threads).filter(|_| threads > 1) else {
        return work(&mut (0..chunks));
    };
    team::run(threads, &|thread, _| {
        let from = |owner: usize| {
            let own = part(chunks, owner, threads);
            std::iter::from_fn(move || {
                Some(own.start + taken[owner].0.fetch_add(1, Relaxed) as usize)
                    .filter(|chunk| own.contains(chunk))
            })
        };
        work(&mut (thread..threads).chain(0..thread).flat_map(from));
    });
}

/// Is given the number of each chunk, and a function that runs it and returns what its body does.
type Around<'a> = dyn Fn(usize, &mut dyn FnMut() -> u64) + Sync + 'a;

pub struct Ran {
    /// For the profile.
    pub name: &'static str,
    pub errno: Option<i32>,
    /// What the plainest body would have taken on one thread.
    pub serial_time: u64,
    /// It built something that later calls may reuse.
    pub prepared: bool,
}

/// What the threads of one call add up.
#[derive(Default)]
#[repr(align(128))]
struct Totals {
    /// The last iteration range that set `errno`, above the value that it set.
    errno: AtomicU64,
    busy: AtomicU64,
}

const ERRNO_BITS: u32 = 16;

impl Totals {
    /// Runs some iterations, and notes what they leave in `errno`.
    fn watch(&self, range: Range<u64>, run: impl FnOnce(Range<u64>)) {
        os::set_errno(0);
        run(range.clone());
        if os::errno() != 0 {
            self.errno
                .fetch_max(range.start << ERRNO_BITS | os::errno() as u64, Relaxed);
        }
        profile::iterations(range.end - range.start);
    }
}

/// One thread's part in a call.
struct Worker<'a> {
    job: Job<'a>,
    totals: &'a Totals,
    timer: Timer<'a>,
    started: u64,
    waited: u64,
}

impl<'a> Worker<'a> {
    fn new(job: Job<'a>, totals: &'a Totals) -> Self {
        Worker {
            job,
            totals,
            timer: job.chooser.timer(job.plan),
            started: os::now(),
            waited: 0,
        }
    }

    /// Runs some iterations with whichever body is due, and returns what that does.
    fn run(&mut self, range: Range<u64>, record: Record, extra: Extra) -> u64 {
        let call = self.job.call;
        self.run_with(range, |body, range| call.run(body, range, record, extra))
    }

    fn run_with(&mut self, range: Range<u64>, run: impl FnOnce(Program, Range<u64>) -> u64) -> u64 {
        let (timer, plan, mut code) = (&mut self.timer, self.job.plan, 0);
        self.totals.watch(range, |range| {
            timer.time(range.end - range.start, |body| {
                code = run(plan.body(body), range)
            })
        });
        code
    }
}

/// Returns how long it waited.
fn wait_until(mut condition: impl FnMut() -> bool) -> u64 {
    if condition() {
        return 0;
    }
    let (errno, start) = (os::errno(), os::now());
    team::wait_until(condition);
    os::set_errno(errno);
    os::now() - start
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.totals
            .busy
            .fetch_add(os::now() - self.started - self.waited, Relaxed);
    }
}

/// Merges the carried values of some ranges, in iteration order, into the whole record.
fn fold(call: Call, ranges: impl Iterator<Item = (Range<u64>, Record)>) {
    if let Some(fold) = call.of.fold {
        profile::phase(Phase::Merge);
        ranges.for_each(|(range, record)| _ = call.run(fold, range, record, Extra::None));
    }
}

fn fold_chunks(call: Call, entry: &Entry) {
    fold(
        call,
        (0..entry.grid.chunks).map(|chunk| (entry.grid.range(chunk), entry.records.get(chunk))),
    );
}

/// Why a strategy did not run after all. Nothing of the program's has changed.
#[derive(Clone, Copy)]
pub enum Refusal {
    Unfit,
    /// It needs to see more calls first.
    Early,
}

/// `link` is given if the call may be part of a chain.
pub fn run(
    job: Job,
    entry: &mut Entry,
    workspace: &mut Workspace,
    link: Option<&Link>,
) -> Result<Ran, Refusal> {
    let (call, totals) = (job.call, Totals::default());
    let prepared = match job.plan.kind() {
        Kind::Independent => entry.make_stencils(job),
        Kind::Wavefront => wavefront::prepare(job, entry)?,
        Kind::Sandboxed => workspace.trials.is_promising(),
        _ => false,
    };
    call.of
        .fold
        .into_iter()
        .for_each(|fold| _ = call.run(fold, 0..0, entry.records.get(0), Extra::None));
    let name = match job.plan.kind() {
        Kind::InOrder => in_order(job, entry, &totals),
        Kind::Independent => independent(job, entry, workspace, &totals, link),
        Kind::Watched => watched::run(job, entry, workspace, &totals),
        Kind::Streamed => {
            let ran = streamed::each(job, entry, workspace, &totals, &|_, run| _ = run());
            ran.inspect(|()| fold_chunks(call, entry))
                .map(|()| "streamed")
        }
        Kind::Private => private::run(job, entry, workspace, &totals),
        Kind::Sandboxed => {
            let name = workspace.trials.run(Parts::of(job, entry), &totals);
            name.inspect(|_| fold_chunks(call, entry))
        }
        Kind::Trailing => link.and_then(|link| trailing::run(job, entry, workspace, &totals, link)),
        Kind::Owned => owned::run(job, entry, workspace, &totals),
        Kind::Wavefront => wavefront::run(job, entry, workspace, &totals),
    };
    let errno =
        Some((totals.errno.into_inner() % (1 << ERRNO_BITS)) as i32).filter(|&errno| errno != 0);
    Ok(Ran {
        name: name.ok_or(Refusal::Unfit)?,
        errno,
        serial_time: job.chooser.plain_time(totals.busy.into_inner()),
        prepared,
    })
}

fn in_order(job: Job, entry: &Entry, totals: &Totals) -> Option<&'static str> {
    profile::phase(Phase::Executor);
    let (call, record, (body, _)) = (job.call, entry.records.get(0), job.plan.favourite());
    let worker = Worker::new(job, totals);
    totals.watch(0..call.count, |range| {
        _ = call.run(job.plan.body(body), range, record, Extra::None)
    });
    drop(worker);
    // Nothing here times the plainest body. The compiler expects this one to be much faster.
    totals.busy.fetch_add(totals.busy.load(Relaxed), Relaxed);
    fold(call, [(0..call.count, record)].into_iter());
    Some(job.plan.body_name(body))
}

fn independent(
    job: Job,
    entry: &Entry,
    workspace: &mut Workspace,
    totals: &Totals,
    link: Option<&Link>,
) -> Option<&'static str> {
    Stencils::show(entry.stencils().map(|own| &**own), job.call);
    let waits = link.is_some() && job.call.of.leads != 0;
    let body = job.chooser.best(job.plan);
    let leader = link.and_then(|link| link.take(waits, entry.grid.chunks));
    if waits {
        Waiting::leave(
            job.call,
            job.plan.body(body),
            entry.grid.chunks,
            leader,
            entry.stencils().cloned(),
        );
        profile::wait_for(job.threads);
        return Some("chained");
    }
    profile::phase(Phase::Executor);
    chunks::each(job, entry.grid, workspace, totals, &|worker, chunk| {
        let range = entry.grid.range(chunk);
        leader.inspect(|leader| leader.run(range.clone()));
        worker.run(range, entry.records.get(chunk), Extra::None);
    });
    leader.inspect(|leader| leader.release());
    fold_chunks(job.call, entry);
    Some(job.plan.body_name(job.chooser.best(job.plan)))
}
