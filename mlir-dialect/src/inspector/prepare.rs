//! The passes over a whole matrix that some kinds of storage need before packing.

use super::{claim_domains, domain_rows, renumbered, sort_by_key};
use crate::{
    ir::{Builder, Ty, V, record},
    layout::{Kind, Layout},
    plan::{Arena, Plan},
};

record! {
    /// The rows to pack, in the caller's numbering: those of the matrix, or of its transpose.
    Source {
        rows: I64,
        cols: I64,
        ptr: [I32],
        idx: [I32],
        /// For a transpose, each entry's position in the caller's arrays.
        positions: [I32],
        /// For a triangle, whether each entry is [`SINGLE`], [`PAIRED`] or [`IMPLIED`].
        roles: [U8],
    }
}

/// An entry that stands for itself.
pub const SINGLE: i64 = 0;
/// An entry that also stands for its mirror image.
pub const PAIRED: i64 = 1;
/// The mirror image of a paired entry, which is not stored.
const IMPLIED: i64 = 2;

impl<'a> Source<'a> {
    pub fn empty(b: &'a Builder<'a>) -> Self {
        Self(b.zeroed(Self::BYTES))
    }

    pub fn of_rows(plan: Plan<'a>) -> Self {
        let source = Self::empty(plan.0.b);
        source.rows().set(plan.rows().get());
        source.cols().set(plan.cols().get());
        source.ptr().set(plan.ptr().get());
        source.idx().set(plan.idx().get());
        source
    }
}

pub fn transpose<'a>(plan: Plan<'a>, into: Source<'a>, temporary: Arena<'a>) {
    let b = plan.0.b;
    let (rows, cols, entries) = (plan.rows().get(), plan.cols().get(), plan.entries().get());
    let (ptr, idx) = (plan.ptr().get(), plan.idx().get());
    let starts = temporary.array(Ty::I32, cols + 2);
    let (columns, positions) = (
        temporary.array(Ty::I32, entries),
        temporary.array(Ty::I32, entries),
    );
    into.rows().set(cols);
    into.cols().set(rows);
    into.ptr().set(starts);
    into.idx().set(columns);
    into.positions().set(positions);
    temporary.if_whole(|| {
        sort_by_key(starts, cols, |visit| {
            b.each(0, rows, |row| {
                b.each_in(ptr.span(row), |at| {
                    if let Some(place) = visit(idx.get(at)) {
                        columns.set(place, row);
                        positions.set(place, at);
                    }
                });
            });
        });
    });
}

/// Pairs each entry with a mirror image that has the same bits and lies in the same domain.
///
/// Rows are taken in order, and each keeps a cursor on the next entry that a later row may claim.
/// That finds every pair if rows are sorted. If not it finds fewer, but never a false one, and
/// claims no entry twice. A thread touches only the rows of its own domain.
pub fn find_pairs<'a>(layout: &Layout, plan: Plan<'a>, source: Source<'a>, temporary: Arena<'a>) {
    let b = plan.0.b;
    source
        .roles()
        .set(temporary.array(Ty::U8, plan.entries().get()));
    let cursors = temporary.array(Ty::I32, plan.rows().get());
    // Blocks on the diagonal stay whole.
    let block = layout
        .format
        .filter(|format| format.kind == Kind::Bcsr)
        .map_or(1, |format| format.rows);
    let work = |own: &[V<'a>], _, _| {
        let (plan, roles, cursors) = (
            Plan(own[0]),
            Source(own[1]).roles().get(),
            own[2].array(Ty::I32),
        );
        let (ptr, idx, val) = (plan.ptr().get(), plan.idx().get(), plan.val().get());
        let bits = b.ty(&format!("i{}", layout.element));
        let bits_at = |at: V<'a>| val.offset(bits, at).load(bits);
        let stored = renumbered(layout, plan);
        claim_domains(b, plan, own[3], |domain| {
            let (first, end) = domain_rows(plan, domain);
            let inside = |row: V<'a>| (row - first).below(end - first);
            let pair_row = |row: V<'a>| {
                let (start, stop) = ptr.span(row);
                let block_start = stored(row) / i64::from(block) * i64::from(block);
                let earlier = b.counter(0);
                roles.at(start).ptr.fill_bytes(SINGLE, stop - start);
                b.each(start, stop, |at| {
                    let column = idx.get(at);
                    let elsewhere = || {
                        inside(stored(column))
                            & !(stored(column) - block_start).below(i64::from(block))
                    };
                    earlier.bump(column.le(row).count());
                    b.when(b.both(column.lt(row), elsewhere), || {
                        let (mirror, last) = (b.counter(cursors.get(column)), ptr.get(column + 1));
                        let column_at = || idx.get(mirror.get());
                        let behind = || b.both(mirror.get().lt(last), || column_at().lt(row));
                        b.repeat(behind, || mirror.set(mirror.get() + 1));
                        b.when(
                            b.both(mirror.get().lt(last), || column_at().eq(row)),
                            || {
                                let mirror = mirror.bump(1);
                                b.when(bits_at(mirror).eq(bits_at(at)), || {
                                    let lower = stored(column).lt(stored(row));
                                    roles.set(lower.select(at, mirror), PAIRED);
                                    roles.set(lower.select(mirror, at), IMPLIED);
                                });
                            },
                        );
                        cursors.set(column, mirror.get());
                    });
                });
                cursors.set(row, start + earlier.get());
            };
            if layout.is_permuted() {
                b.each(0, plan.rows().get(), |row| {
                    b.when(inside(stored(row)), || pair_row(row))
                });
            } else {
                b.each(first, end, pair_row);
            }
        });
    };
    temporary.if_whole(|| {
        let arguments = [plan.0, source.0, cursors.ptr, b.counter(0).ptr];
        b.team(
            "find_pairs",
            &layout.to_string(),
            plan.domains().get().gt(1),
            &arguments,
            work,
        );
    });
}
