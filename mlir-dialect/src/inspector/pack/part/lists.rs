//! Packing COO, and CSB, which is COO in tiles of columns.

use super::{Packer, RADIX};
use crate::{
    inspector::sort_into,
    ir::{Array, Ty, V},
    layout::{Kind, Order},
};

/// Entries of one row lie this far apart, so that their updates do not wait for each other.
const INTERLEAVE: i64 = 8;

impl<'a> Packer<'a, '_> {
    pub(super) fn pack_list(&self) {
        let (b, format) = (self.b, self.part.format);
        let tiled = format.kind == Kind::Csb;
        let entry_rows = self.scratch.entry_rows().get();
        let tile_of = |column: V<'a>| column / i64::from(format.cols);
        let offset = |entry: V<'a>, row: V<'a>| {
            let column = self.columns.get(entry);
            column
                - self.part.origin(self.first_row + row, || {
                    tile_of(column) * i64::from(format.cols)
                })
        };
        if !tiled {
            self.begin_group(b.int(0));
        }
        b.each(0, self.rows, |row| {
            b.each_in(self.starts.span(row), |entry| {
                entry_rows.set(entry, row);
                self.assign(
                    entry,
                    self.holds_value(entry) & self.holds_offset(offset(entry, row)),
                    || match tiled {
                        true => self.group_with(tile_of(self.columns.get(entry)), b.int(0)),
                        false => b.int(0),
                    },
                );
            });
        });

        let (tiles, count) = (self.made.get(), b.counter(0));
        b.each(0, tiles, |tile| {
            count.set(count.get() + self.sizes.get(tile))
        });
        let index = self.take_arrays(count.get(), count.get());
        let rows = self.arena.array(Ty::U16, count.get());
        let (starts, bases) = (
            self.arena.array(Ty::I32, tiles + 1),
            self.arena.array(Ty::I32, tiles),
        );
        self.arena.if_whole(|| {
            self.stored.count().set(tiles);
            self.stored.starts().set(starts);
            self.stored.bases().set(bases);
            self.stored.rows().set(rows);
            // From here on, `sizes` holds each tile's next slot, and `keys` its laps so far.
            starts.set(0, 0);
            b.each(0, tiles, |tile| {
                starts.set(tile + 1, starts.get(tile) + self.sizes.get(tile));
                bases.set(tile, self.keys.get(tile) * i64::from(format.cols));
                self.sizes.set(tile, starts.get(tile));
                self.keys.set(tile, 0);
            });
            let (entries, values) = (self.starts.get(self.rows), self.stored.values().get());
            let morton =
                (self.layout.order == Order::Morton).then(|| self.z_order(entries, entry_rows));
            b.each(0, entries, |rank| {
                let entry = morton.map_or(rank, |order| order.get(rank));
                let (tile, row) = (self.groups.get(entry), entry_rows.get(entry));
                b.when(tile.ge(0), || {
                    let (slot, stride) = (
                        self.sizes.get(tile),
                        if morton.is_some() { 1 } else { INTERLEAVE },
                    );
                    let lap = || {
                        self.sizes
                            .set(tile, starts.get(tile) + self.keys.at(tile).bump(1) + 1)
                    };
                    b.either(
                        (slot + stride).lt(starts.get(tile + 1)),
                        || self.sizes.set(tile, slot + stride),
                        lap,
                    );
                    rows.set(slot, row);
                    index.set(slot, offset(entry, row));
                    self.hold(entry, values.offset_bytes(slot * self.value_bytes()), slot);
                });
            });
        });
    }

    /// The entries along a Z curve through cells of 16 × 16, by a radix sort in three passes.
    fn z_order(&self, entries: V<'a>, entry_rows: Array<'a>) -> Array<'a> {
        let spread = |number: V<'a>| {
            let masks = [
                (8, 0x00ff_00ff),
                (4, 0x0f0f_0f0f),
                (2, 0x3333_3333),
                (1, 0x5555_5555),
            ];
            masks.into_iter().fold(
                (number >> 4) & (RADIX - 1),
                |bits, (by, mask): (i64, i64)| (bits | (bits << by)) & mask,
            )
        };
        let curve = |entry| (spread(entry_rows.get(entry)) << 1) | spread(self.columns.get(entry));
        let (sorted, spare) = (self.scratch.sorted().get(), self.scratch.spare().get());
        let counts = self.scratch.counts().get();
        sort_into(
            sorted,
            entries,
            |at| at,
            counts,
            RADIX,
            |entry| curve(entry) % RADIX,
        );
        sort_into(
            spare,
            entries,
            |at| sorted.get(at),
            counts,
            RADIX,
            |entry| curve(entry) / RADIX,
        );
        let squares = (self.scratch.end_column().get() >> 16) + 1;
        sort_into(
            sorted,
            entries,
            |at| spare.get(at),
            counts,
            squares,
            |entry| self.columns.get(entry) >> 16,
        );
        sorted
    }
}
