//! Packing CSR, BCSR, sliced ELL and DIA. They differ only in which entries share a step.

use super::{KEY_BIAS, Packer};
use crate::{
    inspector::sort_into,
    ir::{Array, Ty, V},
    layout::Kind,
    plan::is_entry,
};

/// Longer rows sort as equal.
const LENGTHS: i64 = 512;

impl<'a> Packer<'a, '_> {
    pub(super) fn pack_slices(&self) {
        let (b, format) = (self.b, self.part.format);
        let height = format.height() as i64;
        let order = (format.kind == Kind::SellSorted).then(|| self.longest_first());
        let entries = |rank: V<'a>| {
            self.starts
                .span(order.map_or(rank, |order| order.get(rank)))
        };
        let slices = self.rows / height;
        b.each(slices * height, self.rows, |rank| {
            b.each_in(entries(rank), |entry| self.groups.set(entry, -1));
        });

        let step_starts = self.scratch.starts().get();
        let (steps, used) = (b.counter(0), b.counter(0));
        b.each(0, slices, |slice| {
            let (first, origin, before) = (self.made.get(), self.origin(slice), steps.get());
            step_starts.set(slice, before);
            b.each(0, height, |lane| {
                self.group_row(entries(slice * height + lane), lane, origin, first)
            });
            // From here on, `sizes` holds each group's step, or -1.
            b.each(first, self.made.get(), |group| {
                let kept = self.settle(group, origin);
                self.sizes
                    .set(group, kept.select(steps.bump(kept.count()), -1));
            });
            used.set(steps.get().gt(before).select(slice + 1, used.get()));
        });
        let (steps, used) = (steps.get(), used.get());
        step_starts.set(used, steps);

        let planes = format.planes() as i64;
        let plane = (steps * (format.slots() as i64 / planes)).round_up(8);
        let indices = if format.gathers() { height } else { 1 };
        let index = self.take_arrays(steps * indices, plane * planes);
        let starts = self.arena.array(Ty::I32, used + 1);
        let rows = order.map(|order| (order, self.arena.array(Ty::U16, used * height)));
        self.arena.if_whole(|| {
            let values = self.stored.values().get();
            self.stored.count().set(used);
            self.stored.plane().set(plane);
            self.stored.starts().set(starts);
            starts.ptr.copy_bytes(step_starts.ptr, (used + 1) * 4);
            if let Some((order, rows)) = rows {
                self.stored.rows().set(rows);
                b.each(0, used * height, |rank| rows.set(rank, order.get(rank)));
            }
            if format.slots() > 1 {
                values.fill_bytes(0xff, plane * planes * self.value_bytes());
            }
            // Padding that has a column of its own takes a real entry's, which is safe to touch.
            b.each(0, self.made.get(), |group| {
                let (step, offset) = (self.sizes.get(group), self.keys.get(group));
                b.when(step.ge(0), || {
                    b.each(0, indices, |lane| index.set(step * indices + lane, offset))
                });
            });
            b.each(0, slices, |slice| {
                let origin = self.origin(slice);
                b.each(0, height, |lane| {
                    b.each_in(entries(slice * height + lane), |entry| {
                        self.place(entry, lane, origin, index, (values, plane))
                    });
                });
            });
        });
    }

    fn longest_first(&self) -> Array<'a> {
        let (order, counts) = (self.scratch.order().get(), self.scratch.counts().get());
        let key = |row| (self.b.int(LENGTHS - 1) - self.starts.span_length(row)).max(0);
        sort_into(order, self.rows, |row| row, counts, LENGTHS, key);
        order
    }

    fn origin(&self, slice: V<'a>) -> V<'a> {
        let row = self.first_row + slice * self.part.format.height() as i64;
        self.part
            .origin(row, || unreachable!("slices have no tiles"))
    }

    /// Whether entries share a step because of where they lie, not because of their turn in a row.
    fn is_keyed(&self) -> bool {
        matches!(self.part.format.kind, Kind::Bcsr | Kind::Dia) && self.part.format.slots() > 1
    }

    fn block_of(&self, column: V<'a>) -> V<'a> {
        let breadth = Ty::I32.narrow(self.b.int(self.part.format.breadth() as i64));
        Ty::I32.widen(Ty::I32.narrow(column) / breadth)
    }

    /// Groups one row's entries with those of the rows above it, whose groups start at `first`.
    fn group_row(&self, entries: (V<'a>, V<'a>), lane: V<'a>, origin: V<'a>, first: V<'a>) {
        let (b, next) = (self.b, self.b.counter(first));
        b.each_in(entries, |entry| {
            let (column, holds) = (self.columns.get(entry), self.holds_value(entry));
            if self.is_keyed() {
                let key = match self.part.format.kind {
                    Kind::Dia => column - lane + KEY_BIAS,
                    _ => self.block_of(column),
                };
                return self.assign(entry, holds, || self.group_with(key, first));
            }
            self.assign(entry, holds & self.holds_offset(column - origin), || {
                b.when(next.get().eq(self.made.get()), || {
                    self.begin_group(column - origin);
                });
                next.bump(1)
            });
        });
    }

    /// Whether a finished group becomes a step: it must be at least half full, and its padding
    /// must touch only allowed columns. Its key becomes the column offset to store.
    fn settle(&self, group: V<'a>, origin: V<'a>) -> V<'a> {
        let (format, key) = (self.part.format, self.keys.get(group));
        let full = (self.sizes.get(group) * 2).ge(format.slots() as i64);
        if !self.is_keyed() {
            return full;
        }
        let (leading, columns) = match format.kind {
            Kind::Dia => (key - KEY_BIAS, format.height()),
            _ => (key * format.breadth() as i64, format.breadth()),
        };
        self.keys.set(group, leading - origin);
        let (low, high) = (
            self.scratch.first_column().get(),
            self.scratch.end_column().get(),
        );
        full & self.holds_offset(leading - origin)
            & leading.ge(low)
            & (leading + columns as i64).le(high)
    }

    /// Stores an entry of row `lane` in its step, or leaves it to the next part.
    fn place(
        &self,
        entry: V<'a>,
        lane: V<'a>,
        origin: V<'a>,
        index: Array<'a>,
        (values, plane): (V<'a>, V<'a>),
    ) {
        let (b, format) = (self.b, self.part.format);
        let (slots, share) = (
            format.slots() as i64,
            (format.slots() / format.planes()) as i64,
        );
        let (group, step) = (self.groups.get(entry), b.counter(-1));
        b.when(group.ge(0), || step.set(self.sizes.get(group)));
        let (step, column) = (step.get(), self.columns.get(entry));
        let (number, within) = match format.kind {
            Kind::Bcsr => (
                column - self.block_of(column) * format.breadth() as i64,
                lane,
            ),
            _ => (lane / share, lane % share),
        };
        let (_, bits, _) = self.value(entry);
        let address = values.offset(bits.ty(), number * plane + step * share + within);
        let mut fits = step.ge(0);
        if slots > 1 {
            fits = fits & is_entry(bits);
        }
        if self.is_keyed() {
            // A repeated entry finds its slot taken.
            fits = b.both(fits, || !is_entry(address.load(bits.ty())));
        }
        let hold = || {
            let slot = step * slots + number * share + within;
            if format.gathers() {
                index.set(slot, column - origin);
            }
            self.hold(entry, address, slot);
        };
        b.either(fits, hold, || self.groups.set(entry, -1));
    }
}
