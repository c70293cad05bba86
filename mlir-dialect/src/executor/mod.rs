//! Generates the executor of a `compass.for_each`: the layout's loops around copies of the body.
//!
//! One thread runs each domain, its panels in order and each panel's parts in order. Unless
//! [`Body::obstacle`] finds one, every update goes to an element that its domain owns. So each
//! element is combined in an order that depends on the matrix alone, and the bits are the same at
//! every thread count. With an obstacle, one thread runs all domains.

mod formats;
mod instance;
mod lanes;
mod operands;
mod window;

use crate::{
    body::Body,
    inspector::THREAD_WEIGHT,
    ir::{Builder, Slot, Ty, V},
    layout::{Kind, Layout},
    plan::Plan,
};
use lanes::Lanes;
use operands::View;
use window::Close;

/// From this many entries, threads take domains as they become free. Below it, each keeps the same
/// ones from call to call, which are then in its own cache.
const DYNAMIC_ENTRIES: i64 = 1 << 20;

/// Runs `body` on the matrix `plan`. `name` tells this loop from the module's others.
pub fn execute<'a>(layout: &Layout, body: &Body<'a>, plan: Plan<'a>, name: &str) {
    let b = plan.0.b;
    let worthwhile = match (body.obstacle(layout), layout.format) {
        (Some(_), _) => b.int(0).ne(0),
        (None, Some(_)) => plan.domains().get().gt(1),
        (None, None) => (plan.entries().get() + plan.rows().get()).ge(2 * THREAD_WEIGHT),
    };
    if layout.workspace > 0 {
        b.repeat(
            || plan.busy().exchange(1).ne(0),
            || {
                b.external("sched_yield", &[], Some(Ty::I32));
            },
        );
    }
    let captured = body.captured.iter().map(|&value| b.wrap(value));
    let arguments: Vec<_> = [plan.0, b.counter(0).ptr]
        .into_iter()
        .chain(captured)
        .collect();
    b.team(
        "execute",
        name,
        worthwhile,
        &arguments,
        |own, thread, threads| {
            let (plan, captured) = (Plan(own[0]), &own[2..]);
            let views = View::all(layout, body, plan, captured);
            Kernel {
                b,
                layout,
                body,
                plan,
                captured,
                views,
                thread,
                threads,
            }
            .run(Slot {
                ptr: own[1],
                ty: Ty::I64,
            });
        },
    );
    if layout.workspace > 0 {
        plan.busy().exchange(0);
    }
}

/// The state of the function that one thread runs.
struct Kernel<'a, 'k> {
    b: &'a Builder<'a>,
    layout: &'k Layout,
    body: &'k Body<'a>,
    plan: Plan<'a>,
    /// What stands for each of the body's captured values.
    captured: &'k [V<'a>],
    /// One for each of the body's operands.
    views: Vec<View<'a>>,
    thread: V<'a>,
    threads: V<'a>,
}

impl<'a> Kernel<'a, '_> {
    fn run(&self, next_domain: Slot<'a>) {
        let (b, plan) = (self.b, self.plan);
        self.prepare_operands();
        if self.layout.format.is_none() {
            self.plain_rows();
        } else {
            let (domains, starts) = (plan.domains().get(), plan.domain_starts().get());
            let dynamic = plan.entries().get().ge(DYNAMIC_ENTRIES);
            let (first, end) = self.share(domains);
            let (end, domain) = (dynamic.select(domains, end), b.counter(first - 1));
            let next = || {
                b.either(
                    dynamic,
                    || domain.set(next_domain.bump_atomic(1)),
                    || domain.set(domain.get() + 1),
                );
                domain.get().lt(end)
            };
            b.repeat(next, || {
                b.each_in(starts.span(domain.get()), |panel| self.panel(panel))
            });
        }
        self.finish_operands();
    }

    /// This thread's part of `0..count`.
    fn share(&self, count: V<'a>) -> (V<'a>, V<'a>) {
        (
            count * self.thread / self.threads,
            count * (self.thread + 1) / self.threads,
        )
    }

    fn panel(&self, panel: V<'a>) {
        let rows = self.plan.panel_starts().get().span(panel);
        for (number, (stream, part)) in self.layout.parts().into_iter().enumerate() {
            let actions = self.body.actions(self.layout.storage, stream);
            let stored = self.plan.part(self.layout, panel, number);
            let in_row_order = matches!(
                part.format.kind,
                Kind::Csr | Kind::Bcsr | Kind::Sell | Kind::Dia
            );
            let resets =
                number == 0 && in_row_order && !actions.iter().any(|action| action.scatters());
            if number == 0 {
                let covered = stored.count().get() * part.format.height() as i64;
                self.reset_rows(rows, if resets { &actions } else { &[] }, covered);
            }
            if !actions.is_empty() {
                let close = if resets { Close::Reset } else { Close::Combine };
                self.b.when(stored.count().get().gt(0), || {
                    self.part(part, stored, rows.0, &actions, close)
                });
            }
        }
    }

    /// The caller's numbers for stored rows or columns.
    fn original(&self, stored: &Lanes<'a>, lanes: usize) -> Lanes<'a> {
        if !self.layout.is_permuted() {
            return stored.clone();
        }
        let lookup = |lane| self.plan.original().get().get(stored.lane(lane));
        match stored {
            Lanes::Same(_) => Lanes::Same(lookup(0)),
            _ => Lanes::Offsets(self.b.int(0), (0..lanes).map(lookup).collect()),
        }
    }
}
