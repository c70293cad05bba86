//! What to check, and how to run a loop.
//!
//! A plan is data. The generator, the remarks and the printers all read it.

mod apart;
mod bands;
mod chains;
mod conflicts;
mod copies;
mod counts;
mod function;
mod guard;
mod inspect;
mod jam;
mod lanes;
mod names;
mod one_loop;
mod pairs;
mod panels;
mod prefetch;
mod ragged;
mod report;
mod rewrites;
mod rounds;
mod sandbox;
mod search;
mod stencils;
mod strategy;
mod strides;
mod thresholds;
mod tiles;
mod trailing;
mod updates;
mod watch;
mod window;

pub use bands::Bands;
pub use chains::Chain;
pub use counts::Counts;
pub use function::{Decision, Options, decide, describe_facts};
pub use inspect::{Cells, Inspection, Measure};
pub use jam::Jam;
pub use lanes::{GROUP_BITS, Lanes, Piece};
pub use pairs::Pairs;
pub use panels::Panels;
pub use prefetch::{Limit, Prefetch, Streams};
pub use ragged::Ragged;
pub use rewrites::Rewrites;
pub(crate) use rewrites::is_self_contained;
pub use sandbox::Sandbox;
pub use search::Search;
pub use strides::{LINE_BYTES, Stride};
pub use tiles::Tiles;
pub use updates::MAX_OWNED_BYTES;
pub use watch::{Watch, Watching};
pub use window::Window;

use crate::carried::Carried;
use crate::facts::FactId;
use crate::model::*;
use crate::nest::{Access, Nest};
use crate::prove::Scan;
use crate::slice::Slice;
use crate::span::Span;
use compass_abi::{FIRST_FREE_SLOT, Kind, Role};
use compass_verdict::Verdict;
use std::collections::{BTreeMap, BTreeSet};

/// A word of a record.
pub type Slot = u32;

pub struct Slots {
    pub used: Slot,
}

impl Default for Slots {
    fn default() -> Self {
        Slots {
            used: FIRST_FREE_SLOT as Slot,
        }
    }
}

impl Slots {
    pub fn take(&mut self, words: u32) -> Slot {
        self.used += words;
        self.used - words
    }
}

/// A condition on the whole record. Once false for some iterations, it is false for all.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Flag(Slot),
    /// Two hulls have no address in common.
    Disjoint(Slot, Slot),
    /// These spans move by one stride, and fit in it.
    Lockstep(Vec<Span>),
    Distinct(Scan),
    /// All of a hull can be read.
    Readable(Slot),
    AtLeast(Value, i64),
    Any(Vec<Test>),
    All(Vec<Test>),
}

pub struct Check {
    pub test: Test,
    pub text: String,
}

/// Memory that a strategy shares out.
#[derive(Clone)]
pub struct Array {
    pub array: Value,
    pub role: Role,
    pub hull: Slot,
    pub width: u32,
    pub step: i64,
    pub range: Slot,
    pub steers: bool,
}

impl Array {
    fn new(array: Value, role: Role, width: u32) -> Array {
        Array {
            array,
            role,
            hull: 0,
            width,
            step: 0,
            range: 0,
            steers: false,
        }
    }
}

/// Spans to report to the runtime, each with a tag.
pub struct Trace {
    pub spans: Vec<(Span, u64)>,
    pub slice: Slice,
}

pub enum Helper {
    None,
    /// The slice that steps the cursors.
    Count(Slice),
    /// A body that skips what its thread does not own.
    Masked,
    Trace(Trace),
    Watch(Watching),
    Sandbox(Sandbox),
}

pub struct Strategy {
    pub kind: Kind,
    pub guard: Vec<Inspection>,
    pub arrays: Vec<Array>,
    pub helper: Helper,
    pub late: Vec<Inspection>,
}

impl Strategy {
    pub fn watches(&self) -> &[Watch] {
        match &self.helper {
            Helper::Watch(watching) => &watching.reads,
            _ => &[],
        }
    }

    /// Whether it touches other addresses than the loop does.
    fn strays(&self) -> bool {
        self.kind.has_copies() || matches!(&self.helper, Helper::Watch(own) if own.writes.is_some())
    }

    fn new(kind: Kind, guard: Vec<Inspection>) -> Strategy {
        Strategy {
            kind,
            guard,
            arrays: Vec::new(),
            helper: Helper::None,
            late: Vec::new(),
        }
    }
}

pub struct Plan {
    pub nest: Nest,
    pub verdict: Verdict,
    pub carried: Carried,
    pub slots: Slots,
    /// Where a chunk finds the first value of each prepared phi.
    pub starts: BTreeMap<Value, Slot>,
    pub checks: Vec<Check>,
    /// What every strategy needs, cheapest first.
    pub guards: Vec<Vec<Inspection>>,
    pub strategies: Vec<Strategy>,
    pub rewrites: Rewrites,
    /// Each access's class, and the pairs of classes that never meet once a guard has passed.
    pub classes: BTreeMap<Value, u16>,
    pub apart: BTreeSet<(u16, u16)>,
    /// Additions of partial sums, which may wrap where the whole sum does not.
    pub tallies: BTreeSet<Value>,
    pub inputs: Option<Trace>,
    pub window: Option<Window>,
    /// The rows of the bands, if the runtime may make a table of their stencils.
    pub stencils: Option<Trace>,
    /// For a loop with trials: see [`rounds::last`].
    pub last_round: Option<Value>,
    /// Its checks may well fail, and each loop just inside it can use the threads instead.
    pub delegates: bool,
    pub counts: Option<Counts>,
    pub chain: Chain,
    /// Every load that a guard or an inspector makes.
    pub inspected: BTreeSet<Value>,
    pub facts: Vec<FactId>,
    pub audit: Option<Trace>,
    /// The largest index array that guards read, by name, or nothing.
    pub scanned: String,
    /// The facts, in words.
    pub proof: String,
}

impl Plan {
    pub fn inspections(&self) -> impl Iterator<Item = &Inspection> {
        let own = self
            .strategies
            .iter()
            .flat_map(|strategy| strategy.guard.iter().chain(&strategy.late));
        self.guards.iter().flatten().chain(own)
    }

    /// Whether a strategy's bodies note the terms of ordered sums instead of adding them.
    pub fn streams(&self, strategy: &Strategy) -> bool {
        strategy.kind == Kind::Streamed
            || strategy.kind == Kind::Watched && self.has(Kind::Streamed)
    }

    /// Whether a value is loaded from a cursor.
    fn is_cursor(&self, value: Value) -> bool {
        let mut arrays = self.strategies.iter().flat_map(|strategy| &strategy.arrays);
        let load = self
            .nest
            .accesses
            .iter()
            .find(|access| access.inst == value);
        load.is_some_and(|load| {
            arrays.any(|own| own.role == Role::Cursor && own.array == load.array)
        })
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.strategies.iter().any(|own| own.kind == kind)
    }

    /// Whether the loop leaves nothing behind but what it writes.
    fn only_writes(&self, g: &Graph) -> bool {
        let is_seen = |inst: Value| g[inst].op == Op::Math || self.nest.is_result(inst);
        self.carried.kinds.is_empty() && !g.insts(self.nest.top).any(is_seen)
    }

    /// Whether a store and another access never meet in a guarded body.
    pub fn are_apart(&self, store: Value, other: Value) -> bool {
        let classes = self.classes.get(&store).zip(self.classes.get(&other));
        classes.is_some_and(|(&a, &b)| self.apart.contains(&(a, b)))
    }

    /// Told that iterations are independent, the vectoriser groups strided accesses without
    /// looking at their order within an iteration. Whether that could matter here.
    pub fn is_order_fragile(&self, g: &Graph) -> bool {
        let (accesses, top) = (&self.nest.accesses, self.nest.top);
        let is_strided = |access: &Access| {
            let stride = access
                .form
                .affine_in(g, top)
                .and_then(|(_, stride)| stride.as_constant());
            stride.is_none_or(|stride| stride != 0 && Some(stride.abs()) != access.fixed_size())
        };
        let may_meet = |write: &Access, other: &Access| {
            let beside = write
                .form
                .plus(&other.form, -1)
                .as_constant()
                .zip(write.fixed_size().max(other.fixed_size()));
            write.inst != other.inst
                && !self.are_apart(write.inst, other.inst)
                && beside.is_none_or(|(gap, size)| gap.unsigned_abs() < size as u64)
        };
        let mut writes = accesses.iter().filter(|access| access.writes);
        accesses.iter().any(is_strided)
            && writes.any(|write| accesses.iter().any(|other| may_meet(write, other)))
    }

    /// Whether an access has a subscript that was loaded from memory.
    pub fn is_indirect(&self, g: &Graph, of: Loop) -> bool {
        let mut inside = self.nest.accesses_in(g, of);
        inside.any(|access| access.form.affine_in(g, of).is_none())
    }
}
