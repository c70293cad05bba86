//! Packing one part of a panel. It groups the entries that it can hold by a key, such as their
//! block or diagonal, takes exactly the memory that the groups need, fills it, and passes the rest
//! on.

mod lists;
mod slices;

use super::{Entries, KEY_BIAS, RADIX, Scratch};
use crate::{
    ir::{Array, Builder, Slot, Ty, V},
    layout::{Layout, Part, Values},
    plan::{Arena, Stored},
    transform::rounding_bound,
};

/// The state of the function that packs one part.
pub(super) struct Packer<'a, 'l> {
    b: &'a Builder<'a>,
    layout: &'l Layout,
    part: Part,
    scratch: Scratch<'a>,
    arena: Arena<'a>,
    stored: Stored<'a>,
    rest: Entries<'a>,
    val: V<'a>,
    first_row: V<'a>,
    rows: V<'a>,
    starts: Array<'a>,
    columns: Array<'a>,
    positions: Array<'a>,
    groups: Array<'a>,
    keys: Array<'a>,
    sizes: Array<'a>,
    seen: Array<'a>,
    /// Groups so far.
    made: Slot<'a>,
    /// Entries stored so far.
    held: Slot<'a>,
}

impl<'a, 'l> Packer<'a, 'l> {
    pub(super) fn new(layout: &'l Layout, part: Part, arguments: &[V<'a>]) -> Self {
        let (b, scratch, list) = (arguments[0].b, Scratch(arguments[0]), Entries(arguments[1]));
        Self {
            b,
            layout,
            part,
            scratch,
            arena: Arena(scratch.arena().get()),
            stored: Stored(arguments[3]),
            rest: Entries(arguments[2]),
            val: scratch.val().get(),
            first_row: scratch.first_row().get(),
            rows: scratch.rows().get(),
            starts: list.starts().get(),
            columns: list.columns().get(),
            positions: list.positions().get(),
            groups: scratch.groups().get(),
            keys: scratch.keys().get(),
            sizes: scratch.sizes().get(),
            seen: scratch.seen().get(),
            made: b.counter(0),
            held: b.counter(0),
        }
    }

    /// Packs the part, lists the entries that it left, and returns how many those are.
    pub(super) fn run(&self) -> V<'a> {
        if self.part.format.is_list() {
            self.pack_list()
        } else {
            self.pack_slices()
        }
        let (b, left) = (self.b, self.b.counter(0));
        let (starts, columns, positions) = (
            self.rest.starts().get(),
            self.rest.columns().get(),
            self.rest.positions().get(),
        );
        b.when(self.held.get().lt(self.starts.get(self.rows)), || {
            b.each(0, self.rows, |row| {
                starts.set(row, left.get());
                b.each_in(self.starts.span(row), |entry| {
                    b.when(self.groups.get(entry).lt(0), || {
                        let place = left.bump(1);
                        columns.set(place, self.columns.get(entry));
                        positions.set(place, self.positions.get(entry));
                    });
                });
            });
            starts.set(self.rows, left.get());
        });
        left.get()
    }

    /// An entry's value, the bits to store for it, and the relative error of those.
    fn value(&self, entry: V<'a>) -> (V<'a>, V<'a>, V<'a>) {
        let element = self.b.ty(&self.layout.element_type());
        let value = self
            .val
            .offset(element, self.positions.get(entry))
            .load(element);
        let bits = self.layout.encode(self.part.values, value);
        let error = self
            .layout
            .decode(self.part.values, bits)
            .binary("arith.subf", value)
            .binary("arith.divf", value);
        (
            value,
            bits,
            self.b
                .op("math.absf", &[error], element, &[])
                .cast("arith.extf", "f64"),
        )
    }

    fn holds_value(&self, entry: V<'a>) -> V<'a> {
        let (layout, values) = (self.layout, self.part.values);
        let (value, bits, error) = self.value(entry);
        let full = |value| layout.encode(Values::Full, value);
        let exact = full(layout.decode(values, bits)).eq(full(value));
        if !layout.rounded {
            return exact;
        }
        // A larger error means that the value is out of range, and must stay wide.
        let bound = format!("{:.30}", rounding_bound(values));
        exact | error.at_most(self.b.constant(&bound, error.ty()))
    }

    /// Whether the part can store a column that is `offset` from its origin.
    fn holds_offset(&self, offset: V<'a>) -> V<'a> {
        let ty = self.part.index_type();
        ty.widen(ty.narrow(offset)).eq(offset)
    }

    /// The group since `first` that has `key`, which is begun if there is none.
    fn group_with(&self, key: V<'a>, first: V<'a>) -> V<'a> {
        let (b, group) = (self.b, self.b.counter(self.seen.get(key)));
        let current = (group.get() - first).below(self.made.get() - first);
        b.when(
            !b.both(current, || self.keys.get(group.get()).eq(key)),
            || {
                group.set(self.begin_group(key));
                self.seen.set(key, group.get());
            },
        );
        group.get()
    }

    fn begin_group(&self, key: V<'a>) -> V<'a> {
        let group = self.made.bump(1);
        self.keys.set(group, key);
        self.sizes.set(group, 0);
        group
    }

    /// Puts an entry in `group()` if it `fits`, and else in none.
    fn assign(&self, entry: V<'a>, fits: V<'a>, group: impl FnOnce() -> V<'a>) {
        let join = || {
            let group = group();
            self.groups.set(entry, group);
            self.sizes.at(group).bump(1);
        };
        self.b.either(fits, join, || self.groups.set(entry, -1));
    }

    /// Takes the part's arrays of `indices` columns and `slots` values, and returns the first.
    fn take_arrays(&self, indices: V<'a>, slots: V<'a>) -> Array<'a> {
        let index = self.arena.array(self.part.index_type(), indices);
        self.stored.index().set(index.ptr);
        self.stored
            .values()
            .set(self.arena.take(slots * self.value_bytes()));
        if self.layout.positions {
            self.stored
                .positions()
                .set(self.arena.array(Ty::I32, slots));
        }
        index
    }

    fn value_bytes(&self) -> i64 {
        i64::from(self.layout.bits(self.part.values) / 8)
    }

    /// Stores an entry's value at `address`, and its position in `slot`.
    fn hold(&self, entry: V<'a>, address: V<'a>, slot: V<'a>) {
        let (_, bits, error) = self.value(entry);
        address.store(bits);
        if self.layout.positions {
            self.stored
                .positions()
                .get()
                .set(slot, self.positions.get(entry));
        }
        if self.layout.rounded {
            let worst = self.arena.error();
            self.b.when(worst.get().at_most(error), || worst.set(error));
        }
        self.held.bump(1);
    }
}
