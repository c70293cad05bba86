//! Generates the inspector of a layout: the function that checks CSR arrays and packs them.
//!
//! It renumbers the matrix, transposes it or finds its symmetric pairs as the layout asks, cuts it
//! into panels, and then packs the panels on several threads. Each panel is gathered into scratch
//! memory that stays in cache while it passes down the chain of parts.

mod order;
mod pack;
mod panels;
mod prepare;

use crate::{
    ir::{Array, Builder, Int, Slot, Ty, V},
    layout::{Layout, Storage, Stream},
    plan::{Arena, PACKERS, Plan, Stored},
};
pub use panels::THREAD_WEIGHT;
use prepare::Source;

/// A matrix as the caller has it.
#[derive(Clone, Copy)]
pub struct Csr<'a> {
    pub rows: V<'a>,
    pub cols: V<'a>,
    /// `ptr`, `idx` and `val`.
    pub arrays: [V<'a>; 3],
}

/// Calls the inspector for `layout`. The result is null if it fails, and `reason` then says why.
/// The ordering is taken from `previous`, a plan of the same size, unless that is null.
pub fn inspect<'a>(
    layout: &Layout,
    csr: Csr<'a>,
    previous: Plan<'a>,
    reason: Slot<'a>,
) -> Plan<'a> {
    let b = csr.rows.b;
    let arguments = [
        &[csr.rows, csr.cols, previous.0, reason.ptr],
        &csr.arrays[..],
    ]
    .concat();
    let plan = b.outlined("inspect", &layout.to_string(), &arguments, |own| {
        let csr = Csr {
            rows: own[0],
            cols: own[1],
            arrays: [own[4], own[5], own[6]],
        };
        let reason = Slot {
            ptr: own[3],
            ty: Ty::Ptr,
        };
        let result = b.variable(Ty::Ptr, b.null());
        validate(csr, reason);
        b.when(reason.get().is_null(), || {
            let plan = Plan::view(csr.rows, csr.cols, csr.arrays);
            let whole = b.both(!plan.0.is_null(), || {
                if layout.format.is_some() {
                    build(layout, plan, Plan(own[2]));
                }
                plan.is_whole()
            });
            let give_up = || {
                plan.free();
                reason.set(b.string("out of memory"));
            };
            b.either(whole, || result.set(plan.0), give_up);
        });
        Some(result.get())
    });
    Plan(plan.expect("a result"))
}

/// Sets `reason` to the matrix's first fault, or to null. Each test relies on those before it.
fn validate<'a>(
    Csr {
        rows,
        cols,
        arrays: [ptr, idx, val],
    }: Csr<'a>,
    reason: Slot<'a>,
) {
    let b = rows.b;
    let (ptr, idx) = (ptr.array(Ty::I32), idx.array(Ty::I32));
    let refuse = |text: &str, faulty: &dyn Fn() -> V<'a>| {
        b.when(b.both(reason.get().is_null(), faulty), || {
            reason.set(b.string(text))
        });
    };
    let any = |count: V<'a>, faulty: &dyn Fn(V<'a>) -> V<'a>| {
        let found = b.variable(Ty::I32, 0);
        let narrow = |at| faulty(at).cast("arith.extui", "i32");
        b.each(0, count, |at| {
            found.ptr.store(Ty::I32.narrow(found.get()) | narrow(at))
        });
        found.get().ne(0)
    };
    reason.set(b.null());
    refuse("the number of rows or columns is negative", &|| {
        rows.lt(0) | cols.lt(0)
    });
    refuse("ptr is null", &|| ptr.ptr.is_null());
    refuse("ptr[0] is not 0: the arrays must be 0-based", &|| {
        ptr.get(0).ne(0)
    });
    refuse("ptr decreases", &|| {
        any(rows, &|row| ptr.get(row + 1).lt(ptr.get(row)))
    });
    refuse("idx or val is null", &|| {
        ptr.get(rows).gt(0) & (idx.ptr.is_null() | val.is_null())
    });
    refuse(
        "a column in idx is negative, or not less than cols",
        &|| {
            any(ptr.get(rows), &|at| {
                !Ty::I32.narrow(idx.get(at)).below(Ty::I32.narrow(cols))
            })
        },
    );
}

/// Turns `plan` from a view into a packed matrix.
fn build<'a>(layout: &Layout, plan: Plan<'a>, previous: Plan<'a>) {
    let b = plan.0.b;
    let kept = plan.arena(0);
    let if_whole = |then: &dyn Fn()| b.when(plan.is_whole(), then);
    if layout.is_permuted() {
        order::renumber(layout, plan, previous);
    }
    let temporary = Arena::on_stack(b);
    let (rows, columns) = (Source::of_rows(plan), Source::empty(b));
    let transposed = layout.streams().contains(&Stream::Columns);
    if transposed {
        if_whole(&|| prepare::transpose(plan, columns, temporary));
        b.when(temporary.failed().get().ne(0), || kept.failed().set(1));
    }
    let sources = match layout.storage {
        Storage::General | Storage::Triangle => vec![rows],
        Storage::Transposed => vec![columns],
        Storage::Both => vec![columns, rows],
    };
    let largest = b.counter(0);
    if_whole(&|| largest.set(panels::cut(layout, plan, &sources)));
    if_whole(&|| {
        let parts = plan.panels().get() * layout.parts().len() as i64;
        plan.parts().set(kept.take(parts * Stored::BYTES));
        // Small blocks waste little of a small matrix, and large ones get huge pages.
        let grain = (plan.entries().get() / 2).min(8 << 20);
        b.each(0, PACKERS, |packer| plan.arena(packer).grain().set(grain));
    });
    // The transpose is gone before the rows are packed, which keeps the peak of memory low.
    if transposed {
        if_whole(&|| pack::all_panels(layout, plan, columns, &[Stream::Columns], largest.get()));
        temporary.close(kept);
    }
    match layout.storage {
        Storage::Transposed => {}
        Storage::Triangle => if_whole(&|| {
            prepare::find_pairs(layout, plan, rows, temporary);
            temporary
                .if_whole(|| pack::all_panels(layout, plan, rows, layout.streams(), largest.get()));
            temporary.close(kept);
        }),
        _ => if_whole(&|| pack::all_panels(layout, plan, rows, &[Stream::Rows], largest.get())),
    }
}

/// The caller's number for a stored row or column.
fn original<'a>(layout: &Layout, plan: Plan<'a>) -> impl Fn(V<'a>) -> V<'a> + use<'a> {
    let numbers = layout.is_permuted().then(|| plan.original().get());
    move |row| numbers.map_or(row, |numbers| numbers.get(row))
}

/// The stored number for one of the caller's rows or columns.
fn renumbered<'a>(layout: &Layout, plan: Plan<'a>) -> impl Fn(V<'a>) -> V<'a> + use<'a> {
    let numbers = layout.is_permuted().then(|| plan.renumbered().get());
    move |row| numbers.map_or(row, |numbers| numbers.get(row))
}

/// A stable counting sort. `items` visits each item with its key, below `keys`, and is called
/// twice: the second time, the visit returns the item's place. Afterwards `starts`, which has room
/// for `keys + 2`, holds where each key starts.
fn sort_by_key<'a>(
    starts: Array<'a>,
    keys: impl Int<'a>,
    items: impl Fn(&dyn Fn(V<'a>) -> Option<V<'a>>),
) {
    let b = starts.ptr.b;
    let keys = keys.of(b);
    starts.ptr.fill_bytes(0, (keys + 2) * starts.ty.bytes());
    items(&|key| {
        starts.at(key + 2).bump(1);
        None
    });
    let total = b.counter(0);
    b.each(2, keys + 2, |key| {
        total.bump(starts.get(key));
        starts.set(key, total.get());
    });
    items(&|key| Some(starts.at(key + 1).bump(1)));
}

/// Writes `item(0..count)` to `sorted`, by [`sort_by_key`].
fn sort_into<'a>(
    sorted: Array<'a>,
    count: V<'a>,
    item: impl Fn(V<'a>) -> V<'a>,
    starts: Array<'a>,
    keys: impl Int<'a>,
    key: impl Fn(V<'a>) -> V<'a>,
) {
    sort_by_key(starts, keys, |visit| {
        count.b.each(0, count, |at| {
            let item = item(at);
            if let Some(place) = visit(key(item)) {
                sorted.set(place, item);
            }
        });
    });
}

/// Runs `body` on each domain that no other thread has claimed through `next`.
fn claim_domains<'a>(b: &'a Builder<'a>, plan: Plan<'a>, next: V<'a>, body: impl FnOnce(V<'a>)) {
    let domain = b.counter(0);
    let claim = || {
        domain.set(
            Slot {
                ptr: next,
                ty: Ty::I64,
            }
            .bump_atomic(1),
        );
        domain.get().lt(plan.domains().get())
    };
    b.repeat(claim, || body(domain.get()));
}

/// The rows of a domain.
fn domain_rows<'a>(plan: Plan<'a>, domain: V<'a>) -> (V<'a>, V<'a>) {
    let (first, end) = plan.domain_starts().get().span(domain);
    let starts = plan.panel_starts().get();
    (starts.get(first), starts.get(end))
}
