//! Packing CSR, BCSR, sliced ELL and DIA. They differ only in which entries share a step.

use super::{KEY_BIAS, Packer};
use crate::{
    inspector::sort_into,
    ir::{Ty, V},
    layout::Kind,
    plan::is_entry,
};

/// Longer rows sort as equal.
const LENGTHS: i64 = 512;

impl<'a> Packer<'a, '_> {
    pub(super) fn pack_slices(&self) {
        let (b, format) = (self.b, self.part.format);
        let (height, slots) = (format.height() as i64, format.slots() as i64);
        let (order, step_starts) = (self.scratch.order().get(), self.scratch.starts().get());
        let sorted = format.kind == Kind::SellSorted;
        if sorted {
            let key = |row| (b.int(LENGTHS - 1) - self.starts.span_length(row)).max(0);
            sort_into(
                order,
                self.rows,
                |row| row,
                self.scratch.counts().get(),
                LENGTHS,
                key,
            );
        }
        let entries = |rank: V<'a>| {
            self.starts
                .span(if sorted { order.get(rank) } else { rank })
        };
        let slices = self.rows / height;
        b.each(slices * height, self.rows, |rank| {
            b.each_in(entries(rank), |entry| self.groups.set(entry, -1));
        });

        // Groups that are at least half full become steps: `sizes` then holds their numbers.
        let (steps, used) = (b.counter(0), b.counter(0));
        let columns = (
            self.scratch.first_column().get(),
            self.scratch.end_column().get(),
        );
        b.each(0, slices, |slice| {
            let (first, origin) = (self.made.get(), self.origin(slice));
            step_starts.set(slice, steps.get());
            b.each(0, height, |lane| {
                self.group_row(entries(slice * height + lane), lane, origin, first, columns)
            });
            b.each(first, self.made.get(), |group| {
                let kept = (self.sizes.get(group) * 2).ge(slots);
                self.sizes
                    .set(group, kept.select(steps.bump(kept.count()), -1));
            });
            used.set(
                steps
                    .get()
                    .gt(step_starts.get(slice))
                    .select(slice + 1, used.get()),
            );
        });
        let (steps, used) = (steps.get(), used.get());
        step_starts.set(used, steps);

        let (planes, share) = (
            format.planes() as i64,
            (format.slots() / format.planes()) as i64,
        );
        let plane = (steps * share).round_up(8);
        let index = self.take_arrays(
            steps * if format.gathers() { height } else { 1 },
            plane * planes,
        );
        let starts = self.arena.array(Ty::I32, used + 1);
        let lanes = sorted.then(|| self.arena.array(Ty::U16, used * height));
        self.arena.if_whole(|| {
            let values = self.stored.values().get();
            self.stored.count().set(used);
            self.stored.plane().set(plane);
            self.stored.starts().set(starts);
            starts.ptr.copy_bytes(step_starts.ptr, (used + 1) * 4);
            if let Some(lanes) = lanes {
                self.stored.rows().set(lanes);
                b.each(0, used * height, |rank| lanes.set(rank, order.get(rank)));
            }
            if slots > 1 {
                values.fill_bytes(0xff, plane * planes * self.value_bytes());
            }
            if format.gathers() {
                // Padding takes a real entry's column, which is safe to touch.
                b.each(0, self.made.get(), |group| {
                    let (step, offset) = (self.sizes.get(group), self.keys.get(group));
                    b.when(step.ge(0), || {
                        b.each(0, height, |lane| index.set(step * height + lane, offset))
                    });
                });
            }
            let stored = b.ty(&self.layout.stored_type(self.part.values));
            let place = |entry: V<'a>, lane: V<'a>, origin: V<'a>| {
                let (group, step) = (self.groups.get(entry), b.counter(-1));
                b.when(group.ge(0), || step.set(self.sizes.get(group)));
                let (step, column) = (step.get(), self.columns.get(entry));
                let leading = self.leading_column(column, lane);
                let across = if format.kind == Kind::Bcsr {
                    column - leading
                } else {
                    b.int(0)
                };
                let slot = step * slots + across * height + lane;
                let (number, within) = match format.kind {
                    Kind::Bcsr => (across, lane),
                    _ => (lane / share, lane % share),
                };
                let address = values.offset(stored, number * plane + step * share + within);
                // A repeated entry finds its slot taken.
                let free = match format.kind {
                    Kind::Bcsr | Kind::Dia if slots > 1 => {
                        b.both(step.ge(0), || !is_entry(address.load(stored)))
                    }
                    _ => step.ge(0),
                };
                let hold = || {
                    index.set(if format.gathers() { slot } else { step }, leading - origin);
                    self.hold(entry, address, slot);
                };
                b.either(free, hold, || self.groups.set(entry, -1));
            };
            b.each(0, slices, |slice| {
                let origin = self.origin(slice);
                b.each(0, height, |lane| {
                    b.each_in(entries(slice * height + lane), |entry| {
                        place(entry, lane, origin)
                    });
                });
            });
        });
    }

    fn origin(&self, slice: V<'a>) -> V<'a> {
        let row = self.first_row + slice * self.part.format.height() as i64;
        self.part
            .origin(row, || unreachable!("slices have no tiles"))
    }

    /// The column that is stored for an entry in row `lane` of its slice.
    fn leading_column(&self, column: V<'a>, lane: V<'a>) -> V<'a> {
        let breadth = self.part.format.breadth() as i64;
        match self.part.format.kind {
            Kind::Dia => column - lane,
            _ => self.block_of(column) * breadth,
        }
    }

    fn block_of(&self, column: V<'a>) -> V<'a> {
        let breadth = Ty::I32.narrow(self.b.int(self.part.format.breadth() as i64));
        Ty::I32.widen(Ty::I32.narrow(column) / breadth)
    }

    /// Groups one row's entries with those of the rows above it, whose groups start at `first`.
    fn group_row(
        &self,
        entries: (V<'a>, V<'a>),
        lane: V<'a>,
        origin: V<'a>,
        first: V<'a>,
        (low, high): (V<'a>, V<'a>),
    ) {
        let (b, format) = (self.b, self.part.format);
        let next = b.counter(first);
        b.each_in(entries, |entry| {
            let column = self.columns.get(entry);
            let leading = self.leading_column(column, lane);
            let holds = self.can_hold(entry, leading - origin);
            let reaches =
                |columns: usize| holds & leading.ge(low) & (leading + columns as i64).le(high);
            match format.kind {
                Kind::Bcsr if format.slots() > 1 => {
                    self.assign(entry, reaches(format.breadth()), || {
                        self.group_with(self.block_of(column), first)
                    });
                }
                Kind::Dia if format.slots() > 1 => {
                    self.assign(entry, reaches(format.height()), || {
                        self.group_with(leading + KEY_BIAS, first)
                    });
                }
                _ => self.assign(entry, holds, || {
                    b.when(next.get().eq(self.made.get()), || {
                        self.begin_group(leading - origin);
                    });
                    next.bump(1)
                }),
            }
        });
    }
}
