//! Which bodies a strategy gets.

use crate::model::*;
use crate::plan::{Plan, Strategy};
use compass_abi::{Kind, PAYS_ALONE};

/// Where a body's accesses go.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Shared,
    /// To the thread's copies of the strategy's arrays.
    Private,
    /// Nowhere, unless the thread owns the address.
    Masked,
    /// To copies, or to memory that is known to be readable.
    Sandbox,
    /// To wherever a sandbox has their arrays, with no test.
    Replay,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tuning {
    Plain,
    /// Inner loops of unknown length are not unrolled, which suits short rows.
    Rolled,
    /// So too, and the streams of later rows are prefetched.
    Streams,
    /// As `Streams`, and rows that lie along diagonals run in step.
    Bands,
    /// As `Streams`, and indirect accesses are prefetched too.
    Prefetch,
    Merge,
    /// Up to so many iterations run in step.
    Lanes(u32),
    /// Rows of any lengths start in step, in vectors of so many bits.
    Ragged(u32),
    /// Iterations that update dense rows share a pass along them.
    Jam,
    /// Or, where they can, they run for a few columns at a time.
    Tiles,
    /// So too, and independent iterations share their loads.
    Panels,
    /// Two independent ranges run in step.
    Pairs,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Variant {
    pub tuning: Tuning,
    pub memory: Memory,
    /// It takes the top loop's iterations to be independent.
    pub free: bool,
    /// It notes the terms of ordered sums instead of adding them.
    pub streams: bool,
    /// It tests its reads against what the loop writes, and gives up if they meet.
    pub watches: bool,
}

impl Variant {
    /// The bodies that are worth timing, the plainest first. There are at most four.
    pub fn all(g: &Graph, plan: &Plan, strategy: &Strategy) -> Vec<Variant> {
        let top = plan.nest.top;
        let memory = match strategy.kind {
            Kind::Private => Memory::Private,
            Kind::Sandboxed => Memory::Sandbox,
            _ => Memory::Shared,
        };
        let free = strategy.kind == Kind::Independent;
        let mut tunings = Tuning::all(g, plan, strategy, memory);
        if strategy.kind == Kind::InOrder {
            // Nothing times its bodies.
            tunings = Vec::from_iter(tunings.into_iter().max_by_key(|tuning| tuning.promise()));
        }
        let matters = |tuning| {
            g[top].children.is_empty() || matches!(tuning, Tuning::Lanes(_) | Tuning::Ragged(_))
        };
        tunings
            .into_iter()
            .map(|tuning| Variant {
                tuning,
                memory,
                free: free && matters(tuning),
                streams: plan.streams(strategy),
                watches: strategy.kind == Kind::Watched,
            })
            .collect()
    }

    /// The body to use where nothing can be timed.
    pub fn favourite(g: &Graph, plan: &Plan, strategy: &Strategy) -> Variant {
        let all = Variant::all(g, plan, strategy).into_iter();
        all.max_by_key(|variant| variant.tuning.promise())
            .expect("a plain body")
    }

    /// Whether it takes its rows' indices from the table of stencils, in calls that have one.
    pub fn has_table(&self, plan: &Plan) -> bool {
        self.tuning == Tuning::Bands && !self.watches && plan.stencils.is_some()
    }

    pub fn name(&self) -> &'static str {
        match (self.memory, self.tuning) {
            (Memory::Masked, _) => "masked",
            (Memory::Replay, _) => "replay",
            (Memory::Sandbox, _) => "trial",
            (_, Tuning::Plain) => "plain",
            (_, Tuning::Rolled) => "rolled",
            (_, Tuning::Streams) => "streams",
            (_, Tuning::Bands) => "bands",
            (_, Tuning::Prefetch) => "prefetch",
            (_, Tuning::Merge) => "merge",
            (_, Tuning::Jam) => "jam",
            (_, Tuning::Tiles) => "tiles",
            (_, Tuning::Panels) => "panels",
            (_, Tuning::Pairs) => "pairs",
            (_, Tuning::Ragged(..=256)) => "ragged256",
            (_, Tuning::Ragged(_)) => "ragged512",
            (_, Tuning::Lanes(..=8)) => "lanes8",
            (_, Tuning::Lanes(_)) => "lanes16",
        }
    }
}

impl Tuning {
    /// The plain one, and those of the first kind of rewrite that the strategy can use.
    fn all(g: &Graph, plan: &Plan, strategy: &Strategy, memory: Memory) -> Vec<Tuning> {
        let (top, rewrites, free) = (
            plan.nest.top,
            &plan.rewrites,
            strategy.kind == Kind::Independent,
        );
        // These rewrites write their iterations themselves, without notes or tests.
        let is_bare =
            memory == Memory::Shared && !matches!(strategy.kind, Kind::Streamed | Kind::Watched);
        let lanes = rewrites.lanes.iter().filter(|&(&of, _)| free || of != top);
        let is_ragged = rewrites
            .ragged
            .keys()
            .any(|&of| free || g[of].parent != Some(top));
        let others = match lanes.map(|(_, lanes)| lanes.bits).max() {
            _ if matches!(strategy.kind, Kind::Sandboxed | Kind::Trailing) => vec![],
            _ if !is_bare => Tuning::for_rows(g, plan, strategy),
            _ if !rewrites.searches.is_empty() => vec![Tuning::Merge],
            Some(64) => vec![Tuning::Lanes(8), Tuning::Lanes(16)],
            Some(bits) => vec![Tuning::Lanes(512 / bits)],
            None if is_ragged => vec![Tuning::Ragged(256), Tuning::Ragged(512)],
            None if free && rewrites.panels.is_some() => vec![Tuning::Jam, Tuning::Panels],
            None if !rewrites.tiles.is_empty() => vec![Tuning::Jam, Tuning::Tiles],
            None if !rewrites.jams.is_empty() => vec![Tuning::Jam],
            None => Tuning::for_rows(g, plan, strategy),
        };
        [vec![Tuning::Plain], others].concat()
    }

    /// Those for sparse rows and indirect accesses with little arithmetic.
    fn for_rows(g: &Graph, plan: &Plan, strategy: &Strategy) -> Vec<Tuning> {
        let (top, rewrites) = (plan.nest.top, &plan.rewrites);
        let has_rows = g
            .family(top)
            .into_iter()
            .any(|of| of != top && is_row(g, plan, of));
        let streams = match &rewrites.bands {
            Some(bands) if bands.suit(g, strategy) => Some(Tuning::Bands),
            _ => (rewrites.streams.len() + rewrites.strides.len() > 0).then_some(Tuning::Streams),
        };
        let mut prefetches = rewrites.prefetches.iter();
        let last = match strategy.kind {
            Kind::Wavefront if rewrites.pairs.is_some() => Some(Tuning::Pairs),
            Kind::Watched => None,
            kind => prefetches
                .any(|own| own.is_by_cursor() == (kind == Kind::Private))
                .then_some(Tuning::Prefetch),
        };
        [has_rows.then_some(Tuning::Rolled), streams, last]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Whether it leaves rows rolled, and prefetches their streams.
    pub fn has_streams(self) -> bool {
        matches!(self, Tuning::Streams | Tuning::Bands | Tuning::Prefetch)
    }

    pub fn remark(self) -> Option<&'static str> {
        Some(match self {
            Tuning::Plain | Tuning::Rolled | Tuning::Streams => return None,
            Tuning::Bands => "rows along diagonals run side by side in SIMD lanes",
            Tuning::Prefetch => "indirect accesses are prefetched",
            Tuning::Merge => "searches of sorted lists become merges",
            Tuning::Lanes(_) | Tuning::Ragged(_) => "ordered sums run side by side in SIMD lanes",
            Tuning::Jam => "updates of dense rows share one pass",
            Tuning::Tiles => "dense rows are cut into tiles of constant length",
            Tuning::Panels => "iterations share the loads of their tiles",
            Tuning::Pairs => "each thread runs two blocks in step",
        })
    }

    /// How likely it is to be the fastest, where nothing can be timed.
    pub fn promise(self) -> u64 {
        match self {
            Tuning::Panels => PAYS_ALONE + 2,
            Tuning::Merge | Tuning::Jam | Tuning::Lanes(..=8) | Tuning::Ragged(..=256) => {
                PAYS_ALONE + 1
            }
            Tuning::Lanes(_) | Tuning::Ragged(_) | Tuning::Tiles | Tuning::Pairs => PAYS_ALONE,
            Tuning::Plain => 1,
            Tuning::Rolled | Tuning::Streams | Tuning::Bands | Tuning::Prefetch => 0,
        }
    }
}

/// Whether an innermost loop's length changes from one execution to the next.
pub fn is_row(g: &Graph, plan: &Plan, of: Loop) -> bool {
    g[of].children.is_empty()
        && plan
            .nest
            .trips
            .get(&of)
            .is_some_and(|trips| g.defines(plan.nest.top, trips.last))
}
