//! Bands whose indices a body can take from the runtime's table of stencils.
//!
//! A row's *stencil* is its indices less the row's own number. A mesh has only a few, which stay in
//! the cache, so a body that reads them in place of the index array moves up to a third fewer
//! bytes. The table is made once and reused as a guard's result is, so what it was made from counts
//! as inspected.

use super::inspect::Inspector;
use super::{Bands, Plan, Trace, Window};
use crate::host::Host;
use crate::model::*;
use crate::span::{Place, Reach};
use std::collections::BTreeSet;

/// A trace that reports each row's indices as one span, tagged with their width.
fn rows(inspector: Inspector, bands: &Bands) -> Option<Trace> {
    let Inspector { g, nest, .. } = inspector;
    let mut accesses = nest.accesses.iter();
    let index = accesses.find(|access| access.inst == bands.index.value)?;
    let width @ (4 | 8) = g[index.inst].ty.bytes() else {
        return None;
    };
    let reach = Reach {
        chunks: false,
        ..Reach::TOUCHED
    };
    let trace = inspector.trace([(vec![index], width.into())], reach).ok()?;
    let is_one_span = matches!(&trace.spans[..], [(span, _)]
        if span.place == Place::End(g[bands.row].preheader) && span.sweeps.len() == 1);
    // Only these loads are sure to be apart from the loop's writes.
    let is_safe = (trace.slice.reads(g, nest)).all(|load| nest.relied.contains(&load));
    (is_one_span && is_safe && nest.side_exits.is_empty()).then_some(trace)
}

/// Gives a plan's bands a table, unless the guards' results would then last less long.
pub fn add(g: &Graph, host: &dyn Host, plan: &mut Plan) -> Option<()> {
    let (nest, carried, bands) = (&plan.nest, &plan.carried, plan.rewrites.bands.as_ref()?);
    let inspector = Inspector { g, nest, carried };
    let trace = rows(inspector, bands)?;
    let own = trace.slice.reads(g, nest).chain([bands.index.value]);
    let all: BTreeSet<_> = own.chain(plan.inspected.iter().copied()).collect();
    let [before, after] = [&plan.inspected, &all].map(|loads| inspector.reads(loads));
    let window = Window::find(g, host, nest, &after);
    let is_kept = before.is_empty()
        || before.len() == after.len()
        || window == plan.window && window.as_ref().is_some_and(|own| own.is_quiet);
    is_kept.then_some(())?;
    plan.inputs = inspector.inputs(&after);
    (plan.window, plan.inspected, plan.stencils) = (window, all, Some(trace));
    Some(())
}
