//! Packing panels: each thread gathers a panel's entries, and passes them down the chain of parts.

mod part;

use super::{
    claim_domains, domain_rows, original,
    panels::Limits,
    prepare::{PAIRED, SINGLE, Source},
    renumbered,
};
use crate::{
    ir::{Ty, V, record},
    layout::{Kind, Layout, Order, Part, Storage, Stream},
    plan::{Arena, PACKERS, Plan},
};
use part::Packer;

record! {
    /// Entries of one panel, row by row.
    Entries {
        starts: [I32],
        columns: [I32],
        /// Positions in the caller's arrays.
        positions: [I32],
    }
}

record! {
    /// One thread's scratch memory, and the panel that it is packing.
    Scratch {
        arena: Ptr,
        val: Ptr,
        first_row: I64,
        rows: I64,
        /// The columns that padding may touch.
        first_column: I64,
        end_column: I64,
        /// Each entry's group, or -1.
        groups: [I32],
        keys: [I32],
        sizes: [I32],
        /// The group that last had each key. It counts only if that group still has the key.
        seen: [I32],
        /// Where each slice's steps start.
        starts: [I32],
        /// The panel's rows, in the order that slices take them.
        order: [I32],
        /// For sorting.
        counts: [I32],
        /// For lists: each entry's row, and two orders of the entries.
        entry_rows: [I32],
        sorted: [I32],
        spare: [I32],
    }
}

/// Keys of one sorting pass.
const RADIX: i64 = 4096;
/// Keeps the keys of diagonals positive: no slice is higher.
const KEY_BIAS: i64 = 64;

/// Packs `streams` of every panel. No panel has more than `largest` entries.
pub fn all_panels<'a>(
    layout: &Layout,
    plan: Plan<'a>,
    source: Source<'a>,
    streams: &[Stream],
    largest: V<'a>,
) {
    let b = plan.0.b;
    let work = |own: &[V<'a>], thread: V<'a>, _| {
        let (plan, source) = (Plan(own[0]), Source(own[1]));
        b.when(thread.lt(plan.domains().get().min(PACKERS)), || {
            let (arena, temporary) = (plan.arena(thread), Arena::on_stack(b));
            let (scratch, lists) = allocate(layout, plan, temporary, own[2]);
            scratch.arena().set(arena.0);
            scratch.val().set(plan.val().get());
            temporary.if_whole(|| {
                claim_domains(b, plan, own[3], |domain| {
                    b.each_in(plan.domain_starts().get().span(domain), |panel| {
                        let panel = Panel {
                            layout,
                            plan,
                            source,
                            scratch,
                            domain,
                            number: panel,
                        };
                        streams.iter().for_each(|&stream| panel.pack(stream, lists));
                    });
                });
            });
            temporary.close(arena);
        });
    };
    let arguments = [plan.0, source.0, largest, b.counter(0).ptr];
    b.team(
        "pack_panels",
        &format!("{layout} {streams:?}"),
        plan.domains().get().gt(1),
        &arguments,
        work,
    );
}

fn allocate<'a>(
    layout: &Layout,
    plan: Plan<'a>,
    temporary: Arena<'a>,
    entries: V<'a>,
) -> (Scratch<'a>, [Entries<'a>; 2]) {
    let b = plan.0.b;
    let rows = entries.min(Limits::of(layout).rows) + 1;
    let array = |count: V<'a>| temporary.array(Ty::I32, count);
    let lists = [(); 2].map(|()| {
        let list = Entries(b.zeroed(Entries::BYTES));
        list.starts().set(array(rows));
        list.columns().set(array(entries + 1));
        list.positions().set(array(entries + 1));
        list
    });
    let scratch = Scratch(b.zeroed(Scratch::BYTES));
    let mut by_entry = vec![
        scratch.groups(),
        scratch.keys(),
        scratch.sizes(),
        scratch.entry_rows(),
    ];
    if layout.order == Order::Morton {
        by_entry.extend([scratch.sorted(), scratch.spare()]);
    }
    by_entry
        .into_iter()
        .for_each(|field| field.set(array(entries + 1)));
    scratch.starts().set(array(rows));
    scratch.order().set(array(rows));
    scratch
        .counts()
        .set(array((plan.extent() / RADIX).max(RADIX) + 3));
    let columns_per_key = |part: &Part| match part.format.kind {
        Kind::Dia => Some(1),
        Kind::Bcsr | Kind::Csb => Some(part.format.cols),
        _ => None,
    };
    if let Some(columns) = layout.chain().iter().filter_map(columns_per_key).min() {
        let keys = plan.extent() / i64::from(columns) + (KEY_BIAS + 1);
        scratch.seen().set(array(keys));
        temporary.if_whole(|| scratch.seen().get().ptr.fill_bytes(0, keys * 4));
    }
    (scratch, lists)
}

struct Panel<'a, 'l> {
    layout: &'l Layout,
    plan: Plan<'a>,
    source: Source<'a>,
    scratch: Scratch<'a>,
    domain: V<'a>,
    number: V<'a>,
}

impl<'a> Panel<'a, '_> {
    fn pack(&self, stream: Stream, mut lists: [Entries<'a>; 2]) {
        let Self {
            layout,
            plan,
            source,
            scratch,
            ..
        } = *self;
        let b = plan.0.b;
        let (first, end) = plan.panel_starts().get().span(self.number);
        scratch.first_row().set(first);
        // A pair updates its column too, which must be this thread's, and reset already.
        let (first_column, end_column) = match stream {
            Stream::Pairs => (
                domain_rows(plan, self.domain).0,
                end.min(source.cols().get()),
            ),
            _ => (b.int(0), source.cols().get()),
        };
        // Rows past the last column have no pairs, and padding must not use them as columns.
        let end = if stream == Stream::Pairs {
            end_column
        } else {
            end
        };
        scratch
            .rows()
            .set((end.min(source.rows().get()) - first).max(0));
        scratch.first_column().set(first_column);
        scratch.end_column().set(end_column);
        let left = b.counter(self.gather(stream, lists[0]));
        for (number, (_, part)) in layout
            .parts()
            .into_iter()
            .enumerate()
            .filter(|(_, (of, _))| *of == stream)
        {
            let stored = plan.part(layout, self.number, number);
            stored.count().set(0);
            b.when(
                left.get().gt(0) & Arena(scratch.arena().get()).failed().get().eq(0),
                || {
                    let arguments = [scratch.0, lists[0].0, lists[1].0, stored.0];
                    let packed =
                        b.outlined("pack", &format!("{layout} {part:?}"), &arguments, |own| {
                            Some(Packer::new(layout, part, own).run())
                        });
                    left.set(packed.expect("a result"));
                },
            );
            lists.reverse();
        }
    }

    /// Lists the panel's entries of `stream`, renumbered, and returns how many there are.
    fn gather(&self, stream: Stream, list: Entries<'a>) -> V<'a> {
        let Self {
            layout,
            plan,
            source,
            scratch,
            ..
        } = *self;
        let b = plan.0.b;
        let (ptr, idx, roles) = (source.ptr().get(), source.idx().get(), source.roles().get());
        let (starts, columns, positions) = (
            list.starts().get(),
            list.columns().get(),
            list.positions().get(),
        );
        let (first, rows) = (scratch.first_row().get(), scratch.rows().get());
        let (original, renumbered) = (original(layout, plan), renumbered(layout, plan));
        let (moved, val) = (source.positions().get(), plan.val().get());
        let count = b.counter(0);
        b.each(0, rows, |row| {
            starts.set(row, count.get());
            if layout.is_permuted() {
                let ahead = |by: i64| original(first + (row + by).min(rows - 1));
                ptr.at(ahead(16)).ptr.prefetch();
                let (start, end) = ptr.span(ahead(8));
                for at in [start, (start + end) / 2, end - 1] {
                    idx.at(at).ptr.prefetch();
                    val.offset(b.ty(&layout.element_type()), at).prefetch();
                }
            }
            b.each_in(ptr.span(original(first + row)), |at| {
                let wanted = match (stream, layout.storage) {
                    (Stream::Pairs, _) => roles.get(at).eq(PAIRED).count(),
                    (_, Storage::Triangle) => roles.get(at).eq(SINGLE).count(),
                    _ => b.int(1),
                };
                let place = count.bump(wanted);
                columns.set(place, idx.get(at));
                positions.set(
                    place,
                    if stream == Stream::Columns {
                        moved.get(at)
                    } else {
                        at
                    },
                );
            });
        });
        starts.set(rows, count.get());
        if layout.is_permuted() {
            b.each(0, count.get(), |entry| {
                columns.set(entry, renumbered(columns.get(entry)))
            });
        }
        count.get()
    }
}
