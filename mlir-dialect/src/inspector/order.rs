//! Renumbering the rows and columns of a square matrix. Other matrices keep their numbers.

use super::sort_into;
use crate::{
    ir::{Array, Ty, V},
    layout::{Layout, Order},
    plan::{Arena, Plan},
};

/// Degrees above this sort as equal.
const DEGREES: i64 = 4096;
/// How far a new vertex moves up among its siblings, which bounds the work for a hub.
const SIBLINGS: i64 = 16;

pub fn renumber<'a>(layout: &Layout, plan: Plan<'a>, previous: Plan<'a>) {
    let b = plan.0.b;
    let (kept, extent) = (plan.arena(0), plan.extent());
    let (original, renumbered) = (kept.array(Ty::I32, extent), kept.array(Ty::I32, extent));
    plan.original().set(original);
    plan.renumbered().set(renumbered);
    // Each operand's copy starts on a cache line of its own.
    plan.workspace()
        .set(kept.take(extent.round_up(64) * i64::from(layout.workspace)));
    kept.if_whole(|| {
        let temporary = Arena::on_stack(b);
        let compute = || match layout.order {
            Order::Rcm => reverse_cuthill_mckee(plan, original, renumbered, temporary),
            _ => by_degree(plan, original, renumbered, temporary),
        };
        let keep = || b.each(0, extent, |row| original.set(row, row));
        b.either(
            previous.0.is_null(),
            || b.either(plan.rows().get().eq(plan.cols().get()), compute, keep),
            || {
                original
                    .ptr
                    .copy_bytes(previous.original().get().ptr, extent * 4)
            },
        );
        temporary.close(kept);
    });
    kept.if_whole(|| b.each(0, extent, |row| renumbered.set(original.get(row), row)));
}

/// Puts the columns with most entries first, so that the operands' hot elements share cache lines.
fn by_degree<'a>(plan: Plan<'a>, order: Array<'a>, degrees: Array<'a>, temporary: Arena<'a>) {
    let b = plan.0.b;
    let (size, idx) = (plan.rows().get(), plan.idx().get());
    let starts = temporary.array(Ty::I32, DEGREES + 2);
    temporary.if_whole(|| {
        degrees.ptr.fill_bytes(0, size * 4);
        b.each(0, plan.entries().get(), |at| {
            degrees.at(idx.get(at)).bump(1);
        });
        let key = |column| (b.int(DEGREES - 1) - degrees.get(column)).max(0);
        sort_into(order, size, |column| column, starts, DEGREES, key);
    });
}

/// Numbers the rows backwards in breadth-first order, each search starting from a row with fewest
/// entries, and visiting the shorter of a row's new neighbours first.
fn reverse_cuthill_mckee<'a>(
    plan: Plan<'a>,
    queue: Array<'a>,
    roots: Array<'a>,
    temporary: Arena<'a>,
) {
    let b = plan.0.b;
    let (size, ptr, idx) = (plan.rows().get(), plan.ptr().get(), plan.idx().get());
    let starts = temporary.array(Ty::I32, 256 + 2);
    // 0 once a row is queued. Until then, one more than its length, as far as a byte goes.
    let waiting = temporary.array(Ty::U8, size);
    temporary.if_whole(|| {
        b.each(0, size, |row| {
            waiting.set(row, (ptr.span_length(row) + 1).min(255))
        });
        sort_into(roots, size, |row| row, starts, 256, |row| waiting.get(row));
        let (head, tail, next_root) = (b.counter(0), b.counter(0), b.counter(0));
        let lengths = b.stack(b.ty("i8"), SIBLINGS).array(Ty::U8);
        let length_of = |place: V<'a>| lengths.at(place & (SIBLINGS - 1));
        let enqueue = |row: V<'a>, first_sibling: V<'a>| {
            let (length, place) = (waiting.get(row), b.counter(tail.bump(1)));
            let limit = first_sibling.max(place.get() - (SIBLINGS - 1));
            let goes_before =
                || place.get().gt(limit) & length_of(place.get() - 1).get().gt(length);
            b.repeat(goes_before, || {
                let to = place.bump(-1);
                queue.set(to, queue.get(to - 1));
                length_of(to).set(length_of(to - 1).get());
            });
            queue.set(place.get(), row);
            length_of(place.get()).set(length);
            waiting.set(row, 0);
        };
        lengths.ptr.fill_bytes(0, SIBLINGS);
        let visit = || {
            b.when(head.get().eq(tail.get()), || {
                let root = || roots.get(next_root.get());
                b.repeat(
                    || waiting.get(root()).eq(0),
                    || next_root.set(next_root.get() + 1),
                );
                enqueue(root(), tail.get());
            });
            let ahead = |by: i64| queue.get((head.get() + by).min(tail.get() - 1));
            ptr.at(ahead(24)).ptr.prefetch();
            let (first, end) = ptr.span(ahead(12));
            idx.at(first).ptr.prefetch();
            idx.at(end - 1).ptr.prefetch();
            let first_sibling = tail.get();
            b.each_in(ptr.span(queue.get(head.bump(1))), |at| {
                let neighbour = idx.get(at);
                b.when(waiting.get(neighbour).ne(0), || {
                    enqueue(neighbour, first_sibling)
                });
            });
        };
        b.repeat(|| head.get().lt(size), visit);
        b.each(0, size / 2, |front| {
            let back = size - 1 - front;
            let (first, last) = (queue.get(front), queue.get(back));
            queue.set(front, last);
            queue.set(back, first);
        });
    });
}
