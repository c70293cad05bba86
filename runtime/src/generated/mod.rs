//! A safe face on what the compiler generated, and on the program's memory.
//!
//! The compiler upholds that a descriptor's tables and strings are constant, that its programs are
//! safe to call in the order that `compass_abi` gives them, and that an address which a program
//! reports or a hull covers can be used as the [`Kind`] says. The dispatcher upholds that order.

mod entry;
mod memory;
mod records;
mod waiting;

pub use memory::{Bytes, Column, Element, PAGE, Span};
pub use records::{Record, Records};
pub use waiting::Waiting;

use crate::profile::Site;
use crate::sandbox::Sandbox;
use compass_abi::*;
use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::Ordering;

/// A buffer of so many reports stays in the first-level cache, and fits on a small stack.
const TOUCHES_AT_A_TIME: usize = 128;

/// In hundredths of the loop's work.
const CHEAP_SHARE: u64 = 33;

fn rows<T>(table: &Table<T>) -> &[T] {
    // SAFETY: a table is empty, or constant for as long as its descriptor lives.
    if table.len == 0 {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(table.start, table.len as usize) }
    }
}

fn c_text(text: *const c_char) -> &'static CStr {
    // SAFETY: a descriptor's strings end in NUL, and are used only while their library is loaded.
    unsafe { CStr::from_ptr(text) }
}

fn text(text: *const c_char) -> &'static str {
    c_text(text).to_str().unwrap_or("?")
}

/// A dispatched loop.
#[derive(Clone, Copy)]
pub struct Loop(&'static Descriptor);

// SAFETY: all that changes in a descriptor is atomic.
unsafe impl Sync for Loop {}

impl std::ops::Deref for Loop {
    type Target = Descriptor;
    fn deref(&self) -> &Descriptor {
        self.0
    }
}

impl Loop {
    pub fn new(descriptor: &'static Descriptor) -> Loop {
        Loop(descriptor)
    }

    pub fn site(self) -> Site {
        Site::new(
            c_text(self.file),
            c_text(self.function),
            self.line as u32,
            self.column as u32,
        )
    }

    pub fn guards(self) -> impl Iterator<Item = &'static [Pass]> + Clone {
        rows(&self.0.guards).iter().map(rows)
    }

    pub fn plans(self) -> impl Iterator<Item = Plan> + Clone {
        rows(&self.0.strategies).iter().map(Plan)
    }

    pub fn has(self, kind: Kind) -> bool {
        self.plans().any(|plan| plan.kind() == kind)
    }

    pub fn pattern(self) -> impl Iterator<Item = usize> {
        rows(&self.0.pattern).iter().map(|&slot| slot as usize)
    }

    /// What the check with this code tests.
    pub fn check(self, code: u64) -> &'static str {
        rows(&self.0.checks)
            .get(code as usize - 1)
            .map_or("", |&check| text(check))
    }

    pub fn scanned(self) -> &'static str {
        text(self.0.scanned).trim_matches('`')
    }

    pub fn proof(self) -> &'static str {
        text(self.0.proof)
    }

    /// The loop's state, made on first use. It is never freed. There is none if memory is short.
    pub(crate) fn state(self) -> Option<&'static crate::dispatch::State> {
        let mut state = self.0.state.load(Ordering::Acquire);
        if state.is_null() {
            let mut new = Vec::new();
            new.try_reserve_exact(1).ok()?;
            new.push(crate::dispatch::State::new(self));
            state = match self.0.state.compare_exchange(
                state,
                new.as_mut_ptr().cast(),
                Ordering::AcqRel,
                Ordering::Acquire,
            ) {
                Ok(_) => new.leak().as_mut_ptr().cast(),
                Err(other) => other,
            };
        }
        // SAFETY: only this function sets the pointer.
        Some(unsafe { &*state.cast() })
    }
}

/// One of a loop's strategies.
#[derive(Clone, Copy)]
pub struct Plan(&'static Strategy);

// SAFETY: a strategy is constant.
unsafe impl Sync for Plan {}

impl Plan {
    pub fn kind(self) -> Kind {
        self.0.kind
    }

    pub fn guard(self) -> &'static [Pass] {
        rows(&self.0.guard)
    }

    pub fn late(self) -> &'static [Pass] {
        rows(&self.0.late)
    }

    pub fn arrays(self) -> &'static [Array] {
        rows(&self.0.arrays)
    }

    pub fn helper(self) -> Option<Program> {
        self.0.helper
    }

    pub fn writes(self) -> Option<Program> {
        self.0.writes
    }

    pub fn drain(self) -> Option<Program> {
        self.0.drain
    }

    /// Whether one call can repay the helper's run.
    pub fn inspects_cheaply(self) -> bool {
        self.0.helper_share <= CHEAP_SHARE
    }

    /// Whether a body runs two ranges at once.
    pub fn is_paired(self, number: usize) -> bool {
        rows(&self.0.bodies)[number].paired != 0
    }

    /// How many blocks of a wavefront one thread can run at once.
    pub fn lanes(self) -> usize {
        1 + usize::from(self.is_paired(self.body_count() - 1))
    }

    pub fn body_count(self) -> usize {
        rows(&self.0.bodies).len()
    }

    pub fn body(self, number: usize) -> Program {
        rows(&self.0.bodies)[number].run
    }

    pub fn body_name(self, number: usize) -> &'static str {
        text(rows(&self.0.bodies)[number].name)
    }

    /// The body that is most likely the fastest, and how likely.
    pub fn favourite(self) -> (usize, u64) {
        rows(&self.0.bodies)
            .iter()
            .map(|body| body.promise)
            .enumerate()
            .max_by_key(|&(_, promise)| promise)
            .unwrap_or_default()
    }
}

/// One call of a loop.
#[derive(Clone, Copy)]
pub struct Call {
    pub of: Loop,
    context: *const u64,
    /// The record of the whole call.
    pub whole: Record,
    pub count: u64,
    /// The origin and the receipt, if the loop shares counts.
    pub counts: Option<[u64; 2]>,
    /// How many calls are likely in all, or 0: see [`ROUNDS_SLOT`].
    pub rounds: u64,
    /// The calls that wait for this one.
    pub leader: Option<&'static Waiting>,
}

// SAFETY: the context is constant during the call, and threads only read the whole record, or
// take turns.
unsafe impl Sync for Call {}

/// What a program is given besides the records.
pub enum Extra<'a> {
    None,
    Copies(&'a Copies),
    Ownership(&'a Ownership),
    Sandbox(&'a mut Sandbox),
    /// The first iteration of a paired body's other range.
    Partner(&'a u64),
}

/// An access that a program reports.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Touch {
    pub iteration: u64,
    pub span: Span,
    pub tag: u64,
}

/// A stream's buffer, and what to do when it is full.
#[repr(C)]
struct Outlet<'a> {
    stream: Stream,
    start: *mut u64,
    drain: &'a dyn Fn(Range<u64>),
}

impl Outlet<'_> {
    fn empty(&mut self) {
        (self.drain)(self.start as u64..self.stream.next as u64);
        self.stream.next = self.start;
    }
}

impl Call {
    /// # Safety
    /// The context and the record must be those that generated code filled for this loop.
    pub unsafe fn new(of: Loop, context: *const u64, whole: *mut u64) -> Call {
        // SAFETY: the caller's promise.
        let whole = unsafe { Record::new(whole, of.record_words as usize) };
        Call {
            of,
            context,
            whole,
            count: whole.get(COUNT_SLOT as u64),
            rounds: match of.has(Kind::Sandboxed) {
                true => whole.get(ROUNDS_SLOT as u64),
                false => 0,
            },
            // SAFETY: the record is as generated code filled it.
            leader: (of.follows != 0)
                .then(|| unsafe { Waiting::of(whole.get(LEADER_SLOT as u64)) })
                .flatten(),
            counts: (of.shares_counts != 0)
                .then(|| [ORIGIN_SLOT, RECEIPT_SLOT].map(|slot| whole.get(slot as u64))),
        }
    }

    /// A call of only the first iterations, with another whole record.
    pub fn prefix(self, count: u64, whole: Record) -> Call {
        assert!(0 < count && count <= self.count);
        whole.set(COUNT_SLOT as u64, count);
        Call {
            whole,
            count,
            ..self
        }
    }

    /// The part of the context that guards and inspectors read.
    pub fn key(&self) -> &[u64] {
        // SAFETY: the descriptor says how long it is.
        unsafe { std::slice::from_raw_parts(self.context, self.of.key_words as usize) }
    }

    fn invoke(self, program: Program, range: Range<u64>, record: Record, extra: *mut u64) -> u64 {
        // SAFETY: see the module's comment.
        unsafe {
            program(
                self.context,
                range.start,
                range.end,
                record.start(),
                self.whole.start(),
                extra,
            )
        }
    }

    pub fn run(self, program: Program, range: Range<u64>, record: Record, extra: Extra) -> u64 {
        debug_assert!(range.end <= self.count);
        let extra = match extra {
            Extra::None => null_mut(),
            Extra::Partner(start) => std::ptr::from_ref(start).cast_mut(),
            Extra::Sandbox(sandbox) => std::ptr::from_mut(sandbox).cast(),
            Extra::Copies(copies) => std::ptr::from_ref(copies).cast_mut().cast(),
            Extra::Ownership(ownership) => std::ptr::from_ref(ownership).cast_mut().cast(),
        };
        self.invoke(program, range, record, extra)
    }

    /// Runs a program that reports accesses, and hands them on a few at a time.
    pub fn trace(
        self,
        program: Program,
        range: Range<u64>,
        record: Record,
        listen: impl FnMut(&[Touch]),
    ) {
        let mut buffer = [const { MaybeUninit::<Touch>::uninit() }; TOUCHES_AT_A_TIME];
        let listen = RefCell::new(listen);
        // SAFETY: the program has filled that part of the buffer with whole reports.
        let drain = |terms: Range<u64>| {
            listen.borrow_mut()(unsafe {
                std::slice::from_raw_parts(
                    terms.start as *const Touch,
                    (terms.end - terms.start) as usize / size_of::<Touch>(),
                )
            })
        };
        let start = buffer.as_mut_ptr() as u64;
        self.fill(
            program,
            range,
            record,
            Span {
                start,
                end: start + size_of_val(&buffer) as u64,
            },
            &drain,
        );
    }

    /// Runs a body that notes terms in the buffer. `before_drain` is called before `drain` takes
    /// any.
    pub fn stream(
        self,
        [body, drain]: [Program; 2],
        range: Range<u64>,
        record: Record,
        buffer: &Bytes,
        before_drain: impl Fn(),
    ) -> u64 {
        self.fill(body, range, record, buffer.span(), &|terms| {
            before_drain();
            self.invoke(drain, terms, record, null_mut());
        })
    }

    fn fill(
        self,
        program: Program,
        range: Range<u64>,
        record: Record,
        buffer: Span,
        drain: &dyn Fn(Range<u64>),
    ) -> u64 {
        let (start, full) = (
            buffer.start as *mut u64,
            (buffer.end as *mut u64).wrapping_sub(MAX_TERM_WORDS),
        );
        let mut outlet = Outlet {
            stream: Stream { next: start, full },
            start,
            drain,
        };
        let code = self.invoke(program, range, record, (&raw mut outlet).cast());
        outlet.empty();
        code
    }
}
