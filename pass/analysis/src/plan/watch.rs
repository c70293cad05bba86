//! Running a loop without first scanning its subscripts.
//!
//! Most gathers write only their own elements, and need a scan only to show that what they gather
//! is not among those. A body can test each such read just before it makes it. Up to a test that
//! fails, every iteration has read only memory that the loop does not write, and so has done just
//! what it would have done in order. The runtime then puts back what was written, of which each
//! chunk keeps a copy, and goes on to the guards.

use super::guard::{Overlaps, Use};
use super::inspect::{Inspection, Inspector, Measure};
use super::{Helper, Slot, Strategy, Trace};
use crate::nest::Access;
use crate::span::{Place, Reach, Span};
use compass_abi::{Kind, WRITE_TAG};

/// The most tests in a body.
const MAX_WATCHES: usize = 8;

/// Reads that must not meet the hull in the slots at `written`.
pub struct Watch {
    pub span: Span,
    pub written: Slot,
    pub check: usize,
}

pub struct Watching {
    pub reads: Vec<Watch>,
    /// The hulls of a chunk's writes, which it keeps a copy of.
    pub hulls: Trace,
    /// If those may have holes: exactly what is written, and so must be put back.
    pub writes: Option<Trace>,
}

/// The hulls of the loop's writes, and if those are too wide, the writes themselves.
fn written(inspector: Inspector) -> Option<(Trace, Option<Trace>)> {
    let Inspector { g, nest, .. } = inspector;
    // A write that only some iterations make needs no copy if all make another to its place.
    let writes = || nest.accesses.iter().filter(|access| access.writes);
    let is_sure = |write: &Access| g.dominates(g.block_of(write.inst), g[nest.top].latch);
    let is_covered = |own: &Access| {
        !is_sure(own)
            && writes()
                .any(|other| is_sure(other) && (&other.form, other.size) == (&own.form, own.size))
    };
    let trace = |reach| {
        let writes = writes().filter(|own| !is_covered(own)).collect();
        inspector.trace([(writes, WRITE_TAG)], reach).ok()
    };
    let is_one_walk = |trace: &Trace| {
        trace.spans.iter().all(|(span, _)| {
            span.place == Place::Chunk
                && span.sweeps.len() + usize::from(span.gather.is_some()) == 1
        })
    };
    // It runs after the loop has written, so it may read only what is sure to be unchanged.
    let exact = trace(Reach::TOUCHED)
        .filter(|own| (own.slice.reads(g, nest)).all(|load| nest.relied.contains(&load)))?;
    // A hull that ends at writes which are never made could reach into another object.
    let hull = Reach {
        skipped: false,
        ..Reach::HULL
    };
    match is_one_walk(&exact) {
        true => Some((exact, None)),
        false => Some((trace(hull).filter(is_one_walk)?, Some(exact))),
    }
}

/// The strategy for a loop whose iterations are independent once `guard` and then `own` have
/// passed.
pub fn strategy(
    inspector: Inspector,
    overlaps: &Overlaps,
    guard: &[Inspection],
    own: &[Inspection],
) -> Option<Strategy> {
    let Inspector { g, nest, carried } = inspector;
    let is_scan = |measure: &Measure| matches!(measure, Measure::Sorted { .. });
    // With less than a row's work for each element, the copy would cost more than the scan.
    if g[nest.top].children.is_empty()
        || carried.prepared().next().is_some()
        || guard
            .iter()
            .any(|pass| pass.side_exit.is_some() || !pass.watched.is_empty())
        || !own.iter().flat_map(|pass| &pass.measures).all(is_scan)
    {
        return None;
    }
    let (hulls, writes) = written(inspector)?;
    // The class of a measure that a body can do without.
    let spared = |measure: &Measure| {
        let mut footprints = overlaps.footprints.iter();
        let (&class, _) = footprints
            .find(|(_, own)| matches!(measure, Measure::Hull { slot, .. } if *slot == own.slot))?;
        (class.1 == Use::Read && !measure.is_constant()).then_some(class)
    };
    let measures = guard.iter().flat_map(|pass| &pass.measures);
    let classes: Vec<_> = measures.filter_map(spared).collect();
    let clauses = overlaps.clauses.iter();
    let clauses: Vec<_> = clauses
        .filter(|([_, read], _)| classes.contains(read))
        .collect();
    let mut passes = Vec::new();
    for Inspection {
        measures, checks, ..
    } in guard
    {
        let measures = measures.iter().filter(|own| spared(own).is_none());
        let checks = (checks.iter()).filter(|&own| clauses.iter().all(|(_, check)| own != check));
        let pass = inspector.inspection(measures.cloned().collect(), checks.copied().collect());
        passes.extend(Some(pass.ok()?).filter(|pass| pass.measures.len() + pass.checks.len() > 0));
    }
    passes.extend_from_slice(own);

    let mut watches = Vec::new();
    for &&([written, read], check) in &clauses {
        let (written, reads) = (
            overlaps.footprints[&written].slot,
            &overlaps.footprints[&read].accesses,
        );
        let steers = guard.iter().chain(own).any(|pass| {
            let scanned: Vec<_> = pass.measures.iter().flat_map(Measure::scanned).collect();
            let is_used = |load| pass.slice.values.contains(load) || scanned.contains(load);
            reads.iter().any(|access| is_used(&access.inst))
        });
        if steers {
            return None;
        }
        let spans = Span::of(
            g,
            nest,
            reads.iter().copied(),
            Reach {
                scans: false,
                ..Reach::HULL
            },
        );
        for mut span in spans {
            // Neighbouring reads share a test, which must come before the first of them.
            let shares = |read: &&&Access| {
                g[read.inst].block == span.block(g)
                    && read.form.plus(&span.base, -1).as_constant().is_some()
            };
            if let (Place::Before(_), Some(first)) = (span.place, reads.iter().find(shares)) {
                span.place = Place::Before(first.inst);
            }
            watches.push(Watch {
                span,
                written,
                check,
            });
        }
    }
    let fits = (1..=MAX_WATCHES).contains(&watches.len());
    fits.then(|| Strategy {
        helper: Helper::Watch(Watching {
            reads: watches,
            hulls,
            writes,
        }),
        ..Strategy::new(Kind::Watched, passes)
    })
}
