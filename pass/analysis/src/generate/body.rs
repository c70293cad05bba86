//! The bodies of a loop: each runs any range of its iterations, and all give the same bits.

use super::copier::{Copier, FINISHED, Hooks};
use super::inspector::start_prepared;
use super::masked::Mask;
use super::merge::Merges;
use super::prefetch::{self, Prefetches};
use super::ragged::Rows;
use super::stencils::Table;
use super::stream::Terms;
use super::tiles::Tiler;
use super::variant::{Memory, Tuning, Variant, is_row};
use super::{Layout, bands, count, jam, lanes, pairs, panels, sandbox, watch};
use crate::carried::{Carry, identity};
use crate::code::*;
use crate::model::*;
use crate::plan::{Helper, Strategy};
use crate::slice::Slice;
use crate::span::Place;

struct Body<'p> {
    variant: Variant,
    strategy: &'p Strategy,
    merges: Option<Merges>,
    terms: Option<Terms>,
    prefetches: Option<Prefetches>,
    rows: Vec<Rows<'p>>,
    mask: Option<Mask<'p>>,
    table: Option<Table<'p>>,
}

impl Body<'_> {
    fn redirect(&self, c: &mut Copier, inst: Value, at: usize, address: Reg) -> Reg {
        let (b, nest, extra) = (c.b, &c.plan.nest, c.params.extra);
        let own = c.g[inst].args[at];
        let access = nest.accesses.iter().find(|access| {
            access.inst == inst && access.address == own && !nest.relied.contains(&inst)
        });
        let Some(access) = access.filter(|_| self.variant.memory != Memory::Shared) else {
            return address;
        };
        if let Some(mask) = &self.mask {
            return mask.address(c, access, address);
        }
        let mut listed = self.strategy.arrays.iter().zip(0..);
        let Some((array, number)) = listed.find(|(array, _)| array.array == access.array) else {
            return address;
        };
        let (copy, first) = b.on_entry(|| {
            (
                b.read(Ty::Ptr, extra, number),
                b.read(Ty::WORD, c.params.whole, array.hull),
            )
        });
        c.relocate(address, array.array, [copy, first])
    }

    fn watch(&self, c: &mut Copier, place: Place) {
        watch::test(c, self.strategy.watches(), place, 0);
    }
}

impl Hooks for Body<'_> {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        self.watch(c, Place::Before(inst));
        self.terms.iter().for_each(|terms| terms.note(c, inst));
        // Buckets that are asked for by their keys need no other request.
        let asks_by_key =
            (self.variant.tuning, self.variant.memory) == (Tuning::Prefetch, Memory::Private);
        if self.variant.tuning.has_streams() && !asks_by_key {
            prefetch::strides(c, inst);
        }
        if let (Tuning::Prefetch, Some(prefetches)) = (self.variant.tuning, &self.prefetches) {
            let private = |c: &mut Copier, cursor, address| self.redirect(c, cursor, 0, address);
            prefetches.before(
                c,
                inst,
                (self.variant.memory == Memory::Private).then_some(&private),
            );
        }
        let Some(table) = self.table.filter(|table| table.bands.index.value == inst) else {
            return false;
        };
        let step = c.value(c.g[table.bands.row].counter);
        let index = table.index(c, step);
        c.map.insert(inst, index);
        true
    }

    fn address(&mut self, c: &mut Copier, inst: Value, at: usize, address: Reg) -> Reg {
        self.redirect(c, inst, at, address)
    }

    fn block_end(&mut self, c: &mut Copier, block: Block) {
        self.watch(c, Place::End(block));
    }

    fn lead(&mut self, c: &mut Copier, of: Loop) -> Option<Reg> {
        if let Some(table) = self.table {
            table.enter(c);
        }
        if self.variant.tuning.has_streams() {
            prefetch::streams(c, of, self.table);
        }
        if let Some(mask) = &self.mask {
            return mask.lead(c, of);
        }
        if let Some(merges) = &self.merges {
            return merges.lead(c, of);
        }
        if let Some(done) = self.rows.iter().find_map(|rows| rows.lead(c, of)) {
            return Some(done);
        }
        let (b, plan) = (c.b, c.plan);
        let (until, done) = match self.variant.tuning {
            Tuning::Lanes(width) => {
                let (lanes, until) = (plan.rewrites.lanes.get(&of)?, c.trips(of));
                (
                    until,
                    lanes::run(
                        c,
                        of,
                        lanes,
                        self.prefetches.as_ref()?,
                        width,
                        [b.word(0), until],
                    ),
                )
            }
            Tuning::Tiles if plan.rewrites.tiles.contains_key(&of) => {
                return Some(Tiler::new(c, of).run(c, None));
            }
            Tuning::Jam | Tuning::Tiles => {
                let (jam, until) = (plan.rewrites.jams.get(&of)?, c.trips(of));
                (until, jam::run(c, of, jam, until))
            }
            _ => return None,
        };
        Some(b.select(b.cmp(done, Pred::SLT, until), done, FINISHED))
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
                .is_some_and(|parent| plan.rewrites.lanes.contains_key(&parent))
            || !self.rows.is_empty() && plan.rewrites.ragged.contains_key(&of);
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
                || (self.variant.tuning == Tuning::Rolled || self.variant.tuning.has_streams())
                    && is_row(g, plan, of),
        }
    }
}

pub fn run(c: &mut Copier, layout: &Layout, variant: Variant, strategy: &Strategy) {
    start_carried(c, layout);
    if let Helper::Sandbox(sandbox) = &strategy.helper {
        sandbox::run(
            c,
            sandbox,
            &strategy.arrays,
            variant.memory == Memory::Replay,
        );
    } else {
        tuned(c, variant, strategy);
    }
    leave_carried(c, layout);
}

fn tuned(c: &mut Copier, variant: Variant, strategy: &Strategy) {
    let (b, g, plan, top) = (c.b, c.g, c.plan, c.plan.nest.top);
    c.classed = variant.memory != Memory::Masked && !variant.watches;
    if let (Tuning::Pairs, Some(pairs)) = (variant.tuning, &plan.rewrites.pairs) {
        return pairs::run(c, pairs);
    }
    let rows = plan
        .rewrites
        .ragged
        .iter()
        .filter_map(|(&inner, ragged)| match variant.tuning {
            Tuning::Ragged(bits) if variant.free || g[inner].parent != Some(top) => {
                Some(Rows::new(c, inner, ragged, bits))
            }
            _ => None,
        });
    let mut body = Body {
        variant,
        strategy,
        rows: rows.collect(),
        merges: (variant.tuning == Tuning::Merge).then(|| Merges::new(c)),
        terms: variant.streams.then(|| Terms::new(c)),
        prefetches: matches!(variant.tuning, Tuning::Prefetch | Tuning::Lanes(_))
            .then(|| Prefetches::new(c)),
        mask: (variant.memory == Memory::Masked).then(|| Mask::new(c, &strategy.arrays)),
        table: None,
    };
    start_prepared(c);
    let mut from = c.params.lo;
    if let (Tuning::Lanes(width), Some(lanes), Some(prefetches)) = (
        variant.tuning,
        plan.rewrites.lanes.get(&top).filter(|_| variant.free),
        &body.prefetches,
    ) {
        from = lanes::run(c, top, lanes, prefetches, width, [from, c.params.hi]);
        b.when(b.cmp(c.params.hi, Pred::SLE, from), || b.give(0));
    }
    c.map.insert(g[top].counter, from);
    body.watch(c, Place::Chunk);
    match (variant.tuning, &plan.rewrites.bands, &plan.rewrites.panels) {
        (Tuning::Bands, Some(bands), _) => {
            if variant.has_table(plan) {
                Table::if_given(c, bands, |c, table| {
                    body.table = Some(table);
                    bands::run(c, bands, &[], body.table, &mut body);
                });
                body.table = None;
            }
            bands::run(c, bands, strategy.watches(), None, &mut body)
        }
        (Tuning::Panels, _, Some(panels)) => panels::run(c, panels, &body),
        _ => c.run(from, &mut body),
    }
    body.terms.iter().for_each(|terms| terms.finish(c));
}

/// Sets the carried values that a chunk starts afresh.
fn start_carried(c: &mut Copier, layout: &Layout) {
    let (b, g, plan, top) = (c.b, c.g, c.plan, c.plan.nest.top);
    let carried = plan
        .nest
        .carried_by(g, top)
        .filter(|phi| !plan.starts.contains_key(phi));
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
            Some(Carry::Handed) => b.read(ty, c.params.whole, layout.ends[&phi]),
            _ => c.value(first),
        };
        c.set(phi, first);
    }
}

fn leave_carried(c: &mut Copier, layout: &Layout) {
    let (b, plan, record) = (c.b, c.plan, c.params.record);
    for (&phi, &slot) in &layout.ends {
        // A body that takes an ordered sum's steps itself is the only one to run.
        let is_sum = plan.carried.kinds[&phi].is_central();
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
    let mut body = Body {
        variant,
        strategy,
        merges: None,
        terms: None,
        prefetches: None,
        rows: Vec::new(),
        mask: None,
        table: None,
    };
    c.slice = Some(slice.clone());
    count::try_sweep(c, slice, &|c, cursor, address| {
        body.redirect(c, cursor, 0, address)
    });
    start_prepared(c);
    c.run(c.params.lo, &mut body);
}
