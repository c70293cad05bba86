//! The loops that walk each format.

use super::{
    Kernel,
    instance::Group,
    lanes::Lanes,
    window::{Close, Window},
};
use crate::{
    body::{Action, Key},
    ir::{Array, V},
    layout::{Kind, Part, Storage, Stream, Values, Width},
    plan::Stored,
};

/// How far ahead of their use values are fetched, in bytes.
const AHEAD: i64 = 384;
/// Entries of a list or a long row that go through the body together.
const BATCH: i64 = 8;
/// Rows of the caller's arrays that are reset and updated together.
const PLAIN_PANEL: i64 = 512;

/// The arrays of a part, read once before its loops.
struct Arrays<'a> {
    part: Part,
    count: V<'a>,
    starts: Array<'a>,
    rows: Array<'a>,
    index: Array<'a>,
    values: V<'a>,
    plane: V<'a>,
    positions: Option<Array<'a>>,
    close: Close,
}

/// The actions that update the stored row, and those that update the stored column.
fn divide(actions: &[Action]) -> (Vec<Action>, Vec<Action>) {
    actions.iter().partition(|action| !action.scatters())
}

impl<'a> Kernel<'a, '_> {
    /// Walks this thread's rows of the caller's own arrays.
    pub(super) fn plain_rows(&self) {
        let (b, plan) = (self.b, self.plan);
        let (rows, ptr, idx, val) = (
            plan.rows().get(),
            plan.ptr().get(),
            plan.idx().get(),
            plan.val().get(),
        );
        let first_row_from = |weight: V<'a>| {
            let (low, high) = (b.counter(0), b.counter(rows));
            b.repeat(
                || low.get().lt(high.get()),
                || {
                    let middle = (low.get() + high.get()) / 2;
                    b.either(
                        (ptr.get(middle) + middle).lt(weight),
                        || low.set(middle + 1),
                        || high.set(middle),
                    );
                },
            );
            low.get()
        };
        let (first, end) = self.share(plan.entries().get() + rows);
        let (first, end) = (first_row_from(first), first_row_from(end));
        let (own, far) = divide(&self.body.actions(Storage::General, Stream::Rows));
        let bits = b.ty(&self.layout.stored_type(Values::Full));
        b.each_by(first, end, PLAIN_PANEL, |first| {
            let panel = (first, (first + PLAIN_PANEL).min(end));
            self.reset_rows(panel, &own, panel.1 - first);
            b.each_in(panel, |row| {
                self.with_window(&own, &Lanes::Same(row), 1, Close::Reset, |window| {
                    b.each_in(ptr.span(row), |at| {
                        let group = Group {
                            row: Lanes::Same(row),
                            column: Lanes::Same(idx.get(at)),
                            bits: val.offset(bits, at).load(bits),
                            values: Values::Full,
                            position: Some(Lanes::Same(at)),
                            padded: false,
                        };
                        self.apply(&own, &group, Some((window, Lanes::Same(b.int(0)))));
                        self.apply(&far, &group, None);
                    });
                });
            });
        });
    }

    /// Walks one part of the panel that starts at `first_row`.
    pub(super) fn part(
        &self,
        part: Part,
        stored: Stored<'a>,
        first_row: V<'a>,
        actions: &[Action],
        close: Close,
    ) {
        let arrays = Arrays {
            close,
            part,
            count: stored.count().get(),
            starts: stored.starts().get(),
            rows: stored.rows().get(),
            index: stored.index().get().array(part.index_type()),
            values: stored.values().get(),
            plane: stored.plane().get(),
            positions: self.body.takes_position().then(|| stored.positions().get()),
        };
        match part.format.kind {
            Kind::Coo | Kind::Csb => self.list(&arrays, stored.bases().get(), first_row, actions),
            Kind::Dense | Kind::Skewed => self.dense(&arrays, first_row, actions),
            _ if part.format.slots() == 1 => self.rows(&arrays, first_row, actions),
            _ => self.slices(&arrays, first_row, actions),
        }
    }

    /// The entries of a step that lie `across` columns into it. Formats of single entries have a
    /// step for each.
    fn group(
        &self,
        arrays: &Arrays<'a>,
        step: V<'a>,
        across: usize,
        row: Lanes<'a>,
        column: Lanes<'a>,
    ) -> Group<'a> {
        let (b, Part { format, values, .. }) = (self.b, arrays.part);
        let (height, share) = (format.height(), format.slots() / format.planes());
        let stored = b.ty(&self.layout.stored_type(values));
        let load = |plane: usize| {
            let address = arrays
                .values
                .offset(stored, arrays.plane * plane as i64)
                .offset(stored, step * share as i64);
            if share > 1 {
                let bytes = share as i64 * i64::from(self.layout.bits(values) / 8);
                (0..bytes)
                    .step_by(64)
                    .for_each(|line| address.offset_bytes(AHEAD + line).prefetch());
            }
            // One wide load beats two narrow ones, and arenas leave room to read past the end.
            let wide = if share < 8 {
                share.next_power_of_two()
            } else {
                share
            };
            address.load(b.shaped(stored, wide)).slice(0..share)
        };
        let mut pieces: Vec<_> = (0..height / share)
            .map(|piece| load(across + piece))
            .collect();
        while pieces.len() > 1 {
            pieces = pieces.chunks(2).map(|pair| pair[0].join(pair[1])).collect();
        }
        let slot = step * format.slots() as i64 + (across * height) as i64;
        let position = self.positions(arrays, slot, height);
        Group {
            row,
            column,
            bits: pieces[0],
            values,
            position,
            padded: format.slots() > 1,
        }
    }

    /// `lanes` consecutive entries of a format that has no padding.
    fn batch(
        &self,
        arrays: &Arrays<'a>,
        entry: V<'a>,
        lanes: usize,
        row: Lanes<'a>,
        column: Lanes<'a>,
    ) -> Group<'a> {
        let (b, values) = (self.b, arrays.part.values);
        let stored = b.ty(&self.layout.stored_type(values));
        let address = arrays.values.offset(stored, entry);
        if lanes > 1 {
            address.offset_bytes(AHEAD).prefetch();
        }
        let position = self.positions(arrays, entry, lanes);
        Group {
            row,
            column,
            bits: address.load(b.shaped(stored, lanes)),
            values,
            position,
            padded: false,
        }
    }

    /// The CSR positions of `lanes` slots from `first`, if the body takes them.
    fn positions(&self, arrays: &Arrays<'a>, first: V<'a>, lanes: usize) -> Option<Lanes<'a>> {
        let positions = arrays.positions?;
        Some(self.offsets(self.b.int(0), positions, first, lanes))
    }

    fn offsets(&self, base: V<'a>, array: Array<'a>, first: V<'a>, lanes: usize) -> Lanes<'a> {
        Lanes::Offsets(
            base,
            (0..lanes as i64)
                .map(|lane| array.get(first + lane))
                .collect(),
        )
    }

    fn list(&self, arrays: &Arrays<'a>, bases: Array<'a>, first_row: V<'a>, actions: &[Action]) {
        let b = self.b;
        b.each(0, arrays.count, |tile| {
            let base = bases.get(tile);
            let visit = |entry: V<'a>, lanes: usize| {
                let row = self.offsets(first_row, arrays.rows, entry, lanes);
                let column = match (arrays.part.format.kind, arrays.part.index) {
                    (Kind::Coo, Width::Rel16) => {
                        let column = |lane| row.lane(lane) + arrays.index.get(entry + lane as i64);
                        Lanes::Offsets(b.int(0), (0..lanes).map(column).collect())
                    }
                    _ => self.offsets(
                        arrays.part.origin(first_row, || base),
                        arrays.index,
                        entry,
                        lanes,
                    ),
                };

                self.apply(
                    actions,
                    &self.batch(arrays, entry, lanes, row, column),
                    None,
                );
            };
            // A batch's loads all come before its stores, so none of them waits for one.
            let (mut first, end) = arrays.starts.span(tile);
            if self.body.is_lanewise() {
                let (start, last) = (first, end - (end - first) % BATCH);
                let next = bases.get((tile + 1).min(arrays.count - 1));
                b.each_by(start, last, BATCH, |entry| {
                    self.prefetch_tile(arrays.part, actions, next, (entry - start) / BATCH);
                    visit(entry, BATCH as usize);
                });
                first = last;
            }
            b.each(first, end, |entry| visit(entry, 1));
        });
    }

    /// Fetches a little more of what the inputs have for the tile of columns from `base`.
    fn prefetch_tile(&self, part: Part, actions: &[Action], base: V<'a>, batches_done: V<'a>) {
        const LINES: i64 = 3;
        if part.format.kind != Kind::Csb {
            return;
        }
        let by_column = |action: &Action| {
            if action.swapped {
                Key::Row
            } else {
                Key::Column
            }
        };
        for (operand, view) in self.body.operands.iter().zip(&self.views) {
            let wanted = view.in_stored_order
                && operand.combiner.is_none()
                && actions
                    .iter()
                    .any(|action| operand.keys.contains(&by_column(action)));
            if let Some(bytes) = operand.staging_bytes().filter(|_| wanted) {
                let done = (batches_done * (64 * LINES)).min(bytes * i64::from(part.format.cols));
                (0..LINES).for_each(|line| {
                    view.memory
                        .row(base)
                        .offset_bytes(done + 64 * line)
                        .prefetch()
                });
            }
        }
    }

    /// The loops after `make-dense` and `tile`: every column is tried, under a guard.
    fn dense(&self, arrays: &Arrays<'a>, first_row: V<'a>, actions: &[Action]) {
        let (b, format) = (self.b, arrays.part.format);
        let (height, breadth) = (i64::from(format.rows.max(1)), i64::from(format.cols.max(1)));
        let skew = i64::from(format.kind == Kind::Skewed);
        let visit = |rank: V<'a>, column: V<'a>| {
            let row = first_row + rank;
            let origin = arrays
                .part
                .origin(row, || unreachable!("rows have no tiles"));
            b.each_in(arrays.starts.span(rank), |entry| {
                b.when((origin + arrays.index.get(entry)).eq(column), || {
                    self.apply(
                        actions,
                        &self.group(arrays, entry, 0, Lanes::Same(row), Lanes::Same(column)),
                        None,
                    );
                });
            });
        };
        b.each_by(0, arrays.count, height, |top| {
            b.each_by(skew * (1 - height), self.plan.extent(), breadth, |left| {
                b.each(top, (top + height).min(arrays.count), |rank| {
                    b.each(left, left + breadth, |column| {
                        visit(rank, column + (rank - top) * skew)
                    });
                });
            });
        });
    }

    /// Slices of one row, as in CSR. A long row goes in batches, whose lanes keep separate totals.
    fn rows(&self, arrays: &Arrays<'a>, first_row: V<'a>, actions: &[Action]) {
        let b = self.b;
        let (own, far) = divide(actions);
        b.each(0, arrays.count, |rank| {
            let sorted = arrays.part.format.kind == Kind::SellSorted;
            let row = Lanes::Same(first_row + if sorted { arrays.rows.get(rank) } else { rank });
            let origin = arrays
                .part
                .origin(first_row + rank, || unreachable!("rows have no tiles"));
            let walk = |first: V<'a>, end: V<'a>, lanes: usize, close| {
                self.with_window(&own, &row, lanes, close, |window| {
                    b.each_by(first, end, lanes as i64, |entry| {
                        let columns = self.offsets(origin, arrays.index, entry, lanes);
                        let group = self.batch(arrays, entry, lanes, row.clone(), columns);
                        self.apply(&own, &group, Some((window, Lanes::Run(b.int(0)))));
                        self.apply(&far, &group, None);
                    });
                });
            };
            let (first, end) = arrays.starts.span(rank);
            let batched = match self.body.is_lanewise() {
                true => (end - first)
                    .ge(2 * BATCH)
                    .select(end - (end - first) % BATCH, first),
                false => first,
            };
            match arrays.close {
                Close::Reset => walk(batched, end, 1, Close::Reset),
                close => b.when(batched.lt(end), || walk(batched, end, 1, close)),
            }
            if self.body.is_lanewise() {
                b.when(first.lt(batched), || {
                    walk(first, batched, BATCH as usize, Close::Combine)
                });
            }
        });
    }

    fn slices(&self, arrays: &Arrays<'a>, first_row: V<'a>, actions: &[Action]) {
        let (b, format) = (self.b, arrays.part.format);
        let height = format.height();
        let (own, far) = divide(actions);
        b.each(0, arrays.count, |slice| {
            let top = first_row + slice * height as i64;
            let rows = match format.kind {
                Kind::SellSorted => {
                    self.offsets(first_row, arrays.rows, slice * height as i64, height)
                }
                _ => Lanes::Run(top),
            };
            let origin = arrays
                .part
                .origin(top, || unreachable!("slices have no tiles"));
            self.with_window(&own, &rows, height, arrays.close, |window| {
                b.each_in(arrays.starts.span(slice), |step| {
                    self.step(arrays, step, origin, &rows, window, (&own, &far))
                });
            });
        });
    }

    fn step(
        &self,
        arrays: &Arrays<'a>,
        step: V<'a>,
        origin: V<'a>,
        rows: &Lanes<'a>,
        window: &Window<'a>,
        (own, far): (&[Action], &[Action]),
    ) {
        let (b, format) = (self.b, arrays.part.format);
        let (height, breadth) = (format.height(), format.breadth());
        let first = step * format.slots() as i64;
        let leading = || origin + arrays.index.get(step);
        let groups: Vec<_> = (0..breadth)
            .map(|across| {
                let columns = match format.kind {
                    _ if format.gathers() => self.offsets(origin, arrays.index, first, height),
                    Kind::Dia => Lanes::Run(leading()),

                    _ => Lanes::Same(leading() + across as i64),
                };
                self.group(arrays, step, across, rows.clone(), columns)
            })
            .collect();
        for group in &groups {
            self.apply(own, group, Some((window, Lanes::Run(b.int(0)))));
        }
        if breadth == 1 || far.is_empty() {
            return groups.iter().for_each(|group| self.apply(far, group, None));
        }
        // Updates to a block's columns take it row by row, with its columns as the lanes.
        let columns = Lanes::Run(leading());
        self.with_window(far, &columns, breadth, Close::Combine, |window| {
            for down in 0..height {
                let bits: Vec<_> = groups.iter().map(|group| group.bits.lane(down)).collect();
                let positions = groups
                    .iter()
                    .map(|group| Some(group.position.as_ref()?.lane(down)));
                let group = Group {
                    row: Lanes::Same(rows.lane(down)),
                    column: columns.clone(),
                    bits: b.vector(&bits),
                    position: positions
                        .collect::<Option<_>>()
                        .map(|all| Lanes::Offsets(b.int(0), all)),
                    ..groups[0].clone()
                };
                self.apply(far, &group, Some((window, Lanes::Run(b.int(0)))));
            }
        });
    }
}
