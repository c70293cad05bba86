//! The contract between generated code and the runtime.
//!
//! The compiler writes one [`Descriptor`] for each dispatched loop. Every field of every table is
//! one 64-bit word, in the order declared here.
//!
//! Generated functions share two blocks of words. The *context* holds the values that the loop
//! takes from its function. A *record* holds what some iterations produced: address hulls, flags
//! and carried values. Each chunk of iterations has a record, and a generated `fold` merges them,
//! in iteration order, into the record of the *whole* call. The runtime reads only the slots that
//! a descriptor names.
#![no_std]
#![forbid(unsafe_code)]

use core::ffi::c_char;
use core::sync::atomic::{AtomicI64, AtomicPtr, AtomicU64};

/// Raised with every change to this file. The runtime leaves other versions' loops serial.
pub const VERSION: u64 = 4;

/// The slot of the whole record that holds the number of iterations.
pub const COUNT_SLOT: usize = 0;
/// For a loop that shares counts: the address that its counters are indexed from, and a receipt. A
/// loop with a [`Role::Tally`] gets one, or 0. A loop with a [`Role::Cursor`] may show it, if its
/// iterations step the same counters alike.
pub const ORIGIN_SLOT: usize = 1;
pub const RECEIPT_SLOT: usize = 2;
/// For a loop that leads a chain: once it is done, 0 or else a handle for its iterations, which
/// then have still to run. Its context and record must stay as they are until they have.
pub const WAITS_SLOT: usize = 3;
/// For a loop that follows: 0, or such a handle. Those iterations have run when it returns, unless
/// it waits too. Any other handle must go to `compass_catch_up`.
pub const LEADER_SLOT: usize = 4;
/// Where the runtime keeps what a handle stands for.
pub const WAITING_SLOTS: core::ops::Range<usize> = 5..12;
/// For a loop that lists its [`Descriptor::rows`]: 0, or the address of 32 bits for each iteration.
/// They say how many bytes into the stencils its row's indices lie, each less the iteration's
/// number. The indices themselves are from 0 to `i32::MAX`.
pub const ENTRIES_SLOT: usize = 12;
pub const STENCILS_SLOT: usize = 13;
/// For a loop that may be sandboxed: how often the loop around it is likely to call it, or 0.
pub const ROUNDS_SLOT: usize = 14;
pub const FIRST_FREE_SLOT: usize = 15;

/// What `compass_dispatch` returns when it ran the loop. With 0 the original loop must run; with
/// any other value it must too, and then pass the value to `compass_finish`.
pub const DONE: u64 = 1;

pub const PAYS_ALONE: u64 = 2;

/// The shortest `memset` that goes to `compass_fill`.
pub const LEAST_FILL_BYTES: u64 = 1 << 20;

/// The most bodies of one strategy.
pub const MAX_BODIES: usize = 4;

/// The most arrays of one loop that are private, or shared out among owners.
pub const MAX_ARRAYS: usize = 8;

/// The most arrays, reads and running totals of a sandboxed loop.
pub const MAX_PANES: usize = 48;

/// Works on iterations `lo..hi`. Returns 0, or one more than the index of the check that failed.
pub type Program = unsafe extern "C" fn(
    context: *const u64,
    lo: u64,
    hi: u64,
    record: *mut u64,
    whole: *mut u64,
    extra: *mut u64,
) -> u64;

/// A constant array.
#[repr(C)]
pub struct Table<T> {
    pub start: *const T,
    pub len: u64,
}

/// The inline test in front of a loop. The original loop runs at once if its work is below
/// `floor`, or is below `limit` and leaves some `credit`.
#[repr(C)]
pub struct Gate {
    pub floor: AtomicU64,
    pub limit: AtomicU64,
    pub credit: AtomicI64,
}

#[repr(C)]
pub struct Descriptor {
    pub gate: Gate,
    pub version: u64,
    /// The runtime's history of this loop.
    pub state: AtomicPtr<()>,
    pub file: *const c_char,
    pub line: u64,
    pub column: u64,
    pub function: *const c_char,
    /// How many words at the start of the context guards and inspectors read.
    pub key_words: u64,
    pub record_words: u64,
    /// Nonzero if a call's work counts every iteration of every inner loop.
    pub exact_work: u64,
    /// What each check tests, in words.
    pub checks: Table<*const c_char>,
    /// What every strategy needs, cheapest first. One must pass.
    pub guards: Table<Table<Pass>>,
    /// Ways to run the loop, best first.
    pub strategies: Table<Strategy>,
    /// Merges the carried values of a body's chunk into the whole record.
    pub fold: Option<Program>,
    /// Reports each range that guards and inspectors load, tagged in the order of dependence.
    pub inputs: Option<Program>,
    /// Reports the accesses whose independence was proved from facts, for `verify` mode.
    pub audit: Option<Program>,
    /// Reports the indices of each iteration's row, tagged with their width: see [`ENTRIES_SLOT`].
    pub rows: Option<Program>,
    /// The facts of that proof, in words.
    pub proof: *const c_char,
    /// The name of the largest index array that guards read, or nothing.
    pub scanned: *const c_char,
    /// The slots of the key on which a wavefront's dependences and the reports of `inputs` depend.
    pub pattern: Table<u64>,
    /// Nonzero if only its guards show that the loop leaves their inputs alone.
    pub may_write_inputs: u64,
    /// Nonzero if it gives or takes the counts of its one private array: see [`RECEIPT_SLOT`].
    pub shares_counts: u64,
    /// Nonzero if it may wait for the next loop, and if one may wait for it: see [`WAITS_SLOT`].
    pub leads: u64,
    pub follows: u64,
    /// A body does best if a chunk has a multiple of so many iterations. At least 1.
    pub grain: u64,
}

/// One sweep of an inspector over the iterations.
#[repr(C)]
pub struct Pass {
    pub order: Order,
    pub run: Program,
    /// Merges a chunk's record. After the last chunk it makes the checks.
    pub fold: Program,
    /// What it costs, in hundredths of the loop.
    pub share: u64,
}

#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Chunks run in any order, at once.
    Any,
    /// Each chunk runs after the one before it is folded.
    Chained,
    /// One call covers all iterations.
    Whole,
}

#[repr(C)]
pub struct Strategy {
    pub kind: Kind,
    /// Checks of its own, made after the descriptor's guard.
    pub guard: Table<Pass>,
    /// Bodies with the same bits. The first is the plainest.
    pub bodies: Table<Body>,
    pub arrays: Table<Array>,
    /// A program whose job depends on the kind.
    pub helper: Option<Program>,
    /// If a watched loop's helper reports too much: reports exactly what some iterations write.
    pub writes: Option<Program>,
    /// If the bodies append terms to a [`Stream`]: applies those between the addresses `lo` and
    /// `hi`. It is called in iteration order.
    pub drain: Option<Program>,
    /// What a wavefront's helper and the work on its reports cost, in hundredths of the loop.
    pub helper_share: u64,
    /// Checks that need the range of the cursors.
    pub late: Table<Pass>,
}

#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One thread runs a rewritten body, in the original order.
    InOrder,
    /// Chunks run at once.
    Independent,
    /// Chunks run at once, after the strategy's own guard alone. A body fails rather than read what
    /// the loop writes. The helper reports the hulls of what a chunk writes, so that it can be put
    /// back.
    Watched,
    /// Chunks run at once, and append the terms of ordered sums to a [`Stream`].
    Streamed,
    /// Each thread has a copy of the arrays; `extra` is their [`Copies`]. The helper counts how
    /// far each cursor moves.
    Private,
    /// Each thread updates its own part of the arrays. The helper is a body that skips other
    /// updates; `extra` is its [`Ownership`].
    Owned,
    /// Blocks wait for those that they depend on. The helper reports their accesses to the arrays.
    Wavefront,
    /// There is no guard. The body makes a trial of some iterations, and writes only to copies. The
    /// helper runs them for real. For both, `extra` is their [`Confines`].
    Sandboxed,
    /// The loop follows a chain. One thread runs its chunks in order, each once the leaders' is
    /// done.
    Trailing,
}

impl Kind {
    /// Whether some accesses go to other addresses than the program's.
    pub fn has_copies(self) -> bool {
        matches!(self, Kind::Private | Kind::Sandboxed)
    }

    /// Whether it may run only after the descriptor's guard.
    pub fn is_guarded(self) -> bool {
        !matches!(self, Kind::Watched | Kind::Sandboxed)
    }
}

#[repr(C)]
pub struct Body {
    pub name: *const c_char,
    pub run: Program,
    /// How likely it is to be the fastest. From [`PAYS_ALONE`] up, it should beat the original
    /// loop on one thread.
    pub promise: u64,
    /// Nonzero if it also runs as many iterations from the one that `extra` points to, which must
    /// be independent of its own. Only a wavefront's last body may, and not its only one.
    pub paired: u64,
}

/// Memory that iterations share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Array {
    pub role: Role,
    /// The slots `hull` and `hull + 1` hold its first address, and the one past its last.
    pub hull: u64,
    /// Bytes in an element.
    pub width: u64,
    /// How far one update moves a cursor: 1 or -1.
    pub step: i64,
    /// The slots `range` and `range + 1` get the least and greatest value read from a cursor.
    /// It is 0 if the cursor is not used as a subscript, so that its values need not differ.
    pub range: u64,
    /// In a sandbox: nonzero if addresses or branches depend on what it holds.
    pub steers: u64,
    /// In a sandbox: 0, or one more than the slot of the key that says only where the array starts.
    pub base: u64,
}

#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Each iteration writes what it reads. A chunk's hull is exactly what it writes.
    Scratch,
    /// Integers that are only added to.
    Tally,
    /// Integers that are stepped, and whose values are used.
    Cursor,
    /// Stamps, each iteration's `step` more than the last's. The slot `range` holds the first.
    Marker,
    /// Elements whose accesses keep their order.
    Ordered,
    /// In a sandbox: memory that is only read. There `Scratch` is any that is read and written, and
    /// `Marker` any whose values all act alike while they are below [`Pane::least`].
    Input,
    /// In a sandbox: memory that is only written.
    Output,
    /// In a sandbox: a value that is added to. The slot `hull` holds how far it has moved, before a
    /// chunk and after.
    Total,
}

/// What a trial may use.
#[repr(C)]
pub struct Confines {
    /// One for each of the strategy's arrays.
    pub panes: [Pane; MAX_PANES],
    /// How many more iterations its inner loops may take.
    pub fuel: u64,
}

/// What a sandboxed body may use of an array. For any other address it calls `compass_widen`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Pane {
    /// Of an input: the first address that was read, and how far on reads have started. Of a copy:
    /// the address of its first element, and how many there are.
    pub open: [u64; 2],
    /// Of an input: the first address at which a read can start, and how many there are.
    pub readable: [u64; 2],
    /// Where the copy has its first element, and a byte of marks for each.
    pub data: u64,
    pub marks: u64,
    /// The least value that a marker was compared with.
    pub least: i64,
}

/// An element was read before the thread wrote it.
pub const READ_MARK: u8 = 1;
pub const WRITTEN_MARK: u8 = 2;
/// A trial does not know what was last written to the element.
pub const DATA_MARK: u8 = 4;

/// For each array, where this thread keeps the first byte of its hull.
pub type Copies = [*mut u8; MAX_ARRAYS];

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Ownership {
    /// Nonzero if this thread also makes the chunk's stores to other arrays.
    pub home: u64,
    /// For each array, the first address that this thread owns, and how many bytes.
    pub parts: [[u64; 2]; MAX_ARRAYS],
}

/// A thread's buffer of terms. When `next` passes `full`, the body calls `compass_drain`.
#[repr(C)]
pub struct Stream {
    pub next: *mut u64,
    pub full: *mut u64,
}

/// The most words in one term of a [`Stream`].
pub const MAX_TERM_WORDS: usize = 16;

/// A report of an access is a term of a [`Stream`]: the iteration, the first address, the one past
/// the last, and a tag.
///
/// The tags of a wavefront's or an audit's reports: twice the array's number, plus this for a
/// write.
pub const WRITE_TAG: u64 = 1;

/// What `compass.h` can promise of an array.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Promise {
    Monotone,
    Injective,
    Freeze,
    Thaw,
}
