//! Cutting a matrix into panels and domains of equal weight, where a row and an entry weigh 1.

use super::{original, prepare::Source};
use crate::{
    ir::{Ty, V},
    layout::{Kind, Layout},
    plan::Plan,
};

/// The weight that is worth a thread.
pub const THREAD_WEIGHT: i64 = 3000;
/// Domains of a matrix that is not large.
const FEW_DOMAINS: i64 = 16;

/// What a layout asks of its panels.
pub struct Limits {
    /// Panels start at multiples of this row, so that slices do not straddle them.
    pub align: i64,
    pub rows: i64,
    weight: i64,
}

impl Limits {
    pub fn of(layout: &Layout) -> Self {
        let formats: Vec<_> = layout.chain().iter().map(|part| part.format).collect();
        let align = formats.iter().fold(1, |align, format| {
            let height = format.height() as i64;
            (1..)
                .map(|times| align * times)
                .find(|rows| rows % height == 0)
                .expect("a multiple")
        });
        // Tiles pay when each holds many entries. Other panels should fit in the L2 cache.
        let (rows, weight) = match formats[0].kind {
            Kind::Csb => (i64::from(formats[0].rows), 1 << 20),
            _ => (8192, 1 << 16),
        };
        Self {
            align,
            rows: (rows / align).max(1) * align,
            weight,
        }
    }
}

/// Fills in the plan's panels and domains. Returns the weight of the heaviest panel.
pub fn cut<'a>(layout: &Layout, plan: Plan<'a>, sources: &[Source<'a>]) -> V<'a> {
    let b = plan.0.b;
    let limits = Limits::of(layout);
    let rows = sources
        .iter()
        .map(|source| source.rows().get())
        .reduce(V::max)
        .expect("a source");
    let total = (plan.entries().get() * sources.len() as i64 + rows).max(1);

    let mut wanted = (total / THREAD_WEIGHT)
        .min(2)
        .max((total / (3 * THREAD_WEIGHT)).min(FEW_DOMAINS))
        .max(total / limits.weight.max(1 << 18));
    if layout.domains > 0 {
        wanted = wanted.min(i64::from(layout.domains));
    }
    // A power of two divides evenly among the usual numbers of threads.
    let domains = b.counter(1);
    b.repeat(
        || (domains.get() * 2).le(wanted),
        || domains.set(domains.get() * 2),
    );
    let domains = domains.get();
    let shares_per_domain = total / (domains * limits.weight) + 1;
    let shares = domains * shares_per_domain;

    let kept = plan.arena(0);
    let panel_starts = kept.array(Ty::I32, shares + rows / limits.rows + 2);
    let domain_starts = kept.array(Ty::I32, domains + 1);
    let heaviest = b.counter(0);
    kept.if_whole(|| {
        let original = original(layout, plan);
        let sources: Vec<_> = sources
            .iter()
            .map(|source| (source.rows().get(), source.ptr().get()))
            .collect();
        let (row, weight, panels, begun) = (b.counter(0), b.counter(0), b.counter(0), b.counter(0));
        let begin_domains_until = |end: V<'a>| {
            b.each(begun.get(), end, |domain| {
                domain_starts.set(domain, panels.get())
            });
            begun.set(begun.get().max(end));
        };
        let add_rows = || {
            let (first, end) = (row.get(), (row.get() + limits.align).min(rows));
            for &(source_rows, ptr) in &sources {
                let (first, end) = (first.min(source_rows), end.min(source_rows));
                if layout.is_permuted() {
                    b.each(first, end, |row| {
                        weight.set(weight.get() + ptr.span_length(original(row)))
                    });
                } else {
                    weight.bump(ptr.get(end) - ptr.get(first));
                }
            }
            weight.bump(end - first);
            row.set(end);
        };
        let add_panel = || {
            let (first, before) = (row.get(), weight.get());
            let share = before * shares / total;
            begin_domains_until(share / shares_per_domain + 1);
            panel_starts.set(panels.bump(1), first);
            let end = (first + limits.rows).min(rows);
            let full = ((share + 1) * total + shares - 1) / shares;
            b.repeat(|| row.get().lt(end) & weight.get().lt(full), add_rows);
            heaviest.set(heaviest.get().max(weight.get() - before));
        };
        b.repeat(|| row.get().lt(rows), add_panel);
        begin_domains_until(domains + 1);
        panel_starts.set(panels.get(), rows);
        plan.panels().set(panels.get());
        plan.domains().set(domains);
        plan.panel_starts().set(panel_starts);
        plan.domain_starts().set(domain_starts);
    });
    heaviest.get()
}
