//! The bodies of a loop: each runs any range of its iterations, and all give the same bits.

use super::bounds::{Range, with_range};
use super::copier::{Copier, FINISHED, Hooks};
use super::inspector::start_prepared;
use super::merge::Merges;
use super::prefetch::Prefetches;
use super::stream::Terms;
use super::{Layout, lanes};
use crate::carried::{Carry, identity};
use crate::code::*;
use crate::model::*;
use crate::nest::Size;
use crate::plan::MAX_OWNED_BYTES;
use crate::plan::{Helper, Plan, Slot, Strategy, Watch};
use crate::slice::Slice;
use crate::span::Place;
use compass_abi::{Kind, PAYS_ALONE};

/// Where a body's accesses go.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Shared,
    /// To the thread's copies of the strategy's arrays.
    Private,
    /// Nowhere, unless the thread owns the address.
    Masked,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tuning {
    Plain,
    /// Inner loops of unknown length are not unrolled, which suits short rows.
    Rolled,
    Prefetch,
    Merge,
    /// Up to so many iterations run in step.
    Lanes(u32),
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
        let (top, rewrites) = (plan.nest.top, &plan.rewrites);
        let memory = if strategy.kind == Kind::Private {
            Memory::Private
        } else {
            Memory::Shared
        };
        let free = strategy.kind == Kind::Independent;
        // A merge and lanes write their iterations themselves, without notes or tests.
        let is_bare =
            memory == Memory::Shared && !matches!(strategy.kind, Kind::Streamed | Kind::Watched);

        let lanes = rewrites
            .lanes
            .iter()
            .filter(|&(&of, _)| is_bare && (free || of != top));
        let has_rows = g
            .family(top)
            .into_iter()
            .any(|of| of != top && is_row(g, plan, of));
        let mut tunings = vec![Tuning::Plain];
        if !rewrites.searches.is_empty() && is_bare {
            tunings.push(Tuning::Merge);
        } else if let Some(bits) = lanes.map(|(_, lanes)| lanes.bits).max() {
            tunings.extend(
                [Tuning::Lanes(512 / bits), Tuning::Lanes(1024 / bits)]
                    .into_iter()
                    .take(if bits == 64 { 2 } else { 1 }),
            );
        } else {
            tunings.extend(has_rows.then_some(Tuning::Rolled));
            tunings.extend(
                (!rewrites.prefetches.is_empty()
                    && memory == Memory::Shared
                    && strategy.kind != Kind::Watched)
                    .then_some(Tuning::Prefetch),
            );
        }
        let matters = |tuning| g[top].children.is_empty() || matches!(tuning, Tuning::Lanes(_));
        tunings
            .into_iter()
            .map(|tuning| Variant {
                tuning,
                memory,
                free: free && matters(tuning),
                streams: strategy.kind == Kind::Streamed,
                watches: strategy.kind == Kind::Watched,
            })
            .collect()
    }

    pub fn name(&self) -> &'static str {
        match (self.memory, self.tuning) {
            (Memory::Masked, _) => "masked",
            (_, Tuning::Plain) => "plain",
            (_, Tuning::Rolled) => "rolled",
            (_, Tuning::Prefetch) => "prefetch",
            (_, Tuning::Merge) => "merge",
            (_, Tuning::Lanes(..=8)) => "lanes8",
            (_, Tuning::Lanes(_)) => "lanes16",
        }
    }

    /// How likely it is to be the fastest, where nothing can be timed.
    pub fn promise(&self) -> u64 {
        match self.tuning {
            Tuning::Merge | Tuning::Lanes(..=8) => PAYS_ALONE + 1,
            Tuning::Lanes(_) => PAYS_ALONE,
            Tuning::Plain => 1,
            Tuning::Rolled | Tuning::Prefetch => 0,
        }
    }
}

/// Whether an innermost loop's length changes from one execution to the next.
fn is_row(g: &Graph, plan: &Plan, of: Loop) -> bool {
    g[of].children.is_empty()
        && plan
            .nest
            .trips
            .get(&of)
            .is_some_and(|trips| g.defines(plan.nest.top, trips.last))
}

struct Body<'p> {
    variant: Variant,
    strategy: &'p Strategy,
    merges: Option<Merges>,
    terms: Option<Terms>,
    prefetches: Option<Prefetches>,
    /// What a masked body reads and writes in place of others' elements.
    nowhere: Option<Reg>,
}

impl Body<'_> {
    fn watch(&self, c: &mut Copier, place: Place) {
        let (b, Helper::Watch(_, watches)) = (c.b, &self.strategy.helper) else {
            return;
        };
        for Watch {
            span,
            written,
            check,
        } in watches.iter().filter(|watch| watch.span.place == place)
        {
            let written = b.on_entry(|| Range::read(b, c.params.whole, *written));
            with_range(c, span, |_, read| {
                // One comparison finds whether two ranges meet.
                let reach = b.add(b.sub(written.hi, written.lo), b.sub(read.hi, read.lo));
                let meets = match span.size {
                    Size::Fixed(_) if span.sweeps.is_empty() => b.cmp(
                        b.sub(b.sub(read.hi, 1), written.lo),
                        Pred::ULT,
                        b.sub(reach, 1),
                    ),
                    _ => b.not(read.is_apart(b, written)),
                };
                b.seldom(meets, || b.give(*check as i64 + 1));
            });
        }
    }
}

impl Hooks for Body<'_> {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        self.watch(c, Place::Before(inst));
        self.terms.iter().for_each(|terms| terms.note(c, inst));
        self.prefetches
            .iter()
            .for_each(|prefetches| prefetches.before(c, inst));
        false
    }

    fn address(&mut self, c: &mut Copier, inst: Value, at: usize, address: Reg) -> Reg {
        let (b, nest, extra) = (c.b, &c.plan.nest, c.params.extra);
        let own = c.g[inst].args[at];
        let access = nest.accesses.iter().find(|access| {
            access.inst == inst && access.address == own && !nest.relied.contains(&inst)
        });
        let Some(access) = access.filter(|_| self.variant.memory != Memory::Shared) else {
            return address;
        };
        let listed = self
            .strategy
            .arrays
            .iter()
            .zip(0..)
            .find(|(array, _)| array.array == access.array);
        let given = |slot: Slot| b.on_entry(|| b.read(Ty::WORD, extra, slot));
        match (self.nowhere, listed) {
            (None, None) => address,
            (None, Some((array, number))) => {
                let (copy, first) = b.on_entry(|| {
                    (
                        b.read(Ty::Ptr, extra, number),
                        b.read(Ty::WORD, c.params.whole, array.hull),
                    )
                });
                b.offset(copy, b.sub(b.to_word(address), first))
            }
            (Some(nowhere), Some((_, number))) => {
                let owns = b.cmp(
                    b.sub(b.to_word(address), given(1 + 2 * number)),
                    Pred::ULT,
                    given(2 + 2 * number),
                );
                b.select(owns, address, nowhere)
            }
            (Some(nowhere), None)
                if nest
                    .accesses
                    .iter()
                    .any(|write| write.writes && write.array == access.array) =>
            {
                b.select(b.cmp(given(0), Pred::Ne, 0), address, nowhere)
            }
            (Some(_), None) => address,
        }
    }

    fn block_end(&mut self, c: &mut Copier, block: Block) {
        self.watch(c, Place::End(block));
    }

    fn lead(&mut self, c: &mut Copier, of: Loop) -> Option<Reg> {
        self.prefetches
            .iter()
            .for_each(|prefetches| prefetches.before_loop(c, of));
        if let Some(merges) = &self.merges {
            return merges.lead(c, of);
        }
        let (Tuning::Lanes(width), lanes) = (self.variant.tuning, c.plan.rewrites.lanes.get(&of)?)
        else {
            return None;
        };
        let until = c.b.count(c.value(c.plan.nest.trips[&of].last), 1);
        let done = lanes::run(c, of, lanes, width, c.b.word(0), until);
        Some(c.b.select(c.b.cmp(done, Pred::SLT, until), done, FINISHED))
    }

    fn skip(&mut self, c: &mut Copier, of: Loop, counter: Reg) -> Option<Reg> {
        self.merges.as_ref()?.seek(c, of, counter)
    }

    fn hints(&self, c: &Copier, of: Loop) -> Hints {
        let (g, plan) = (c.g, c.plan);
        let innermost = g[of].children.is_empty();
        let has_state =
            !plan.nest.locals.is_empty() || g.insts(of).any(|inst| g[inst].op == Op::Math);
        let skips = self.merges.is_some() && plan.rewrites.searches.contains_key(&of);
        let rest = matches!(self.variant.tuning, Tuning::Lanes(_))
            && g[of]
                .parent
                .is_some_and(|parent| plan.rewrites.lanes.contains_key(&parent));
        let parallel = self.variant.free
            && of == plan.nest.top
            && !has_state
            && self.variant.memory == Memory::Shared;
        Hints {
            parallel,
            scalar: innermost && plan.is_indirect(g, of)
                || skips
                || parallel && plan.is_order_fragile(g),
            rolled: skips
                || rest
                || matches!(self.variant.tuning, Tuning::Rolled | Tuning::Prefetch)
                    && is_row(g, plan, of),
        }
    }
}

pub fn run(c: &mut Copier, layout: &Layout, variant: Variant, strategy: &Strategy) {
    let (b, g, plan) = (c.b, c.g, c.plan);
    let (top, record) = (plan.nest.top, c.params.record);
    c.classed = variant.memory == Memory::Shared && !variant.watches;
    let mut body = Body {
        variant,
        strategy,
        merges: (variant.tuning == Tuning::Merge).then(|| Merges::new(c)),
        terms: variant.streams.then(|| Terms::new(c)),
        prefetches: (variant.tuning == Tuning::Prefetch).then(|| Prefetches::new(c)),
        nowhere: (variant.memory == Memory::Masked)
            .then(|| b.stack(MAX_OWNED_BYTES as u64, MAX_OWNED_BYTES as u32)),
    };
    if let Some(nowhere) = body.nowhere {
        (0..MAX_OWNED_BYTES as Slot / 8).for_each(|slot| b.write(nowhere, slot, b.word(0)));
    }
    start_prepared(c);
    let carried = g
        .phis(g[top].header)
        .filter(|&phi| !plan.nest.is_induction(g, phi) && !plan.starts.contains_key(&phi));
    for phi in carried {
        let (ty, first) = (g[phi].ty, g.first_and_next(phi).0);
        let first = match plan.carried.kinds.get(&phi) {
            Some(Carry::Reduced(op)) => {
                let bits = Ty::Int(ty.integer_bits().unwrap_or(8 * ty.bytes()));
                b.convert(
                    b.int(bits, identity(op, ty).expect("it is reduced")),
                    ty,
                    Sign::Signed,
                )
            }
            _ => c.value(first),
        };
        c.set(phi, first);
    }

    let mut from = c.params.lo;
    if let (Tuning::Lanes(width), Some(lanes)) = (
        variant.tuning,
        plan.rewrites.lanes.get(&top).filter(|_| variant.free),
    ) {
        from = lanes::run(c, top, lanes, width, from, c.params.hi);
        b.when(b.cmp(c.params.hi, Pred::SLE, from), || b.give(0));
    }
    c.map.insert(g[top].counter, from);
    body.watch(c, Place::Chunk);
    c.run(from, &mut body);
    body.terms.iter().for_each(|terms| terms.finish(c));
    for (&phi, &slot) in &layout.ends {
        // A body that takes an ordered sum's steps itself is the only one to run.
        let is_sum = matches!(plan.carried.kinds[&phi], Carry::Streamed(_));
        if c.keeps(phi) {
            b.write(
                if is_sum { c.params.whole } else { record },
                slot,
                c.pending(phi),
            );
        }
    }
    layout
        .latest()
        .for_each(|(value, slot)| b.write(record, slot, c.value(value)));
}

/// Steps the thread's copies of the cursors as the chunk would.
pub fn count(c: &mut Copier, slice: &Slice, strategy: &Strategy) {
    let variant = Variant {
        tuning: Tuning::Plain,
        memory: Memory::Private,
        free: false,
        streams: false,
        watches: false,
    };
    c.slice = Some(slice.clone());
    start_prepared(c);
    c.run(
        c.params.lo,
        &mut Body {
            variant,
            strategy,
            merges: None,
            terms: None,
            prefetches: None,
            nowhere: None,
        },
    );
}

/// Merges a chunk's values into the whole call's. Called with no iterations, it prepares them.
pub fn fold(c: &mut Copier, layout: &Layout) {
    let (b, g, plan) = (c.b, c.g, c.plan);
    let (record, whole) = (c.params.record, c.params.whole);
    b.when(b.cmp(c.params.hi, Pred::Eq, 0), || {
        layout
            .ends
            .iter()
            .for_each(|(&phi, &slot)| b.write(whole, slot, c.value(g.first_and_next(phi).0)));
        b.give(0);
    });
    let sides = |phi: Value| [whole, record].map(|side| b.read(g[phi].ty, side, layout.ends[&phi]));
    let mut merged = Vec::new();
    for (&phi, kind) in &plan.carried.kinds {
        let [before, now] = sides(phi);
        match kind {
            Carry::Reduced(op) => merged.push((phi, b.op(op.clone(), g[phi].ty, &[before, now]))),
            Carry::Chosen { taken, contest } => {
                let mut counts = sides(*taken)[1];
                if let Some(contest) = contest {
                    let [held, candidate] = sides(contest.best);
                    let args: Vec<_> = g[contest.test]
                        .args
                        .iter()
                        .map(|&arg| {
                            if arg == contest.candidate {
                                candidate
                            } else {
                                held
                            }
                        })
                        .collect();
                    let outcome = b.op(g[contest.test].op.clone(), Ty::BOOL, &args);
                    counts = b.and(counts, b.cmp(outcome, Pred::Eq, b.truth(contest.wins)));
                }
                merged.push((phi, b.select(counts, now, before)));
            }
            Carry::Taken | Carry::Summed | Carry::Replayed | Carry::Streamed(_) => {}
        }
    }
    merged
        .into_iter()
        .for_each(|(phi, value)| b.write(whole, layout.ends[&phi], value));
    layout
        .latest()
        .for_each(|(value, slot)| b.write(whole, slot, b.read(g[value].ty, record, slot)));
}
