//! Running a loop without first scanning its subscripts.
//!
//! Most gathers write only their own elements, and need a scan only to show that what they gather
//! is not among those. A body can test each such read just before it makes it. Up to a test that
//! fails, every iteration has read only memory that the loop does not write, and so has done just
//! what it would have done in order. The runtime then puts back what was written, of which each
//! chunk keeps a copy, and goes on to the guards.

use super::guard::{Overlaps, Use};
use super::inspect::{Inspection, Inspector};
use super::{Helper, Slot, Strategy};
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

/// The strategy for a loop whose iterations are independent once `guard` has passed.
pub fn strategy(
    inspector: Inspector,
    overlaps: &Overlaps,
    guard: &[Inspection],
) -> Option<Strategy> {
    let Inspector { g, nest, carried } = inspector;
    let (first, later) = guard
        .split_first()
        .filter(|(first, later)| first.is_constant() && !later.is_empty())?;
    // With less than a row's work for each element, the copy would cost more than the scan.
    if g[nest.top].children.is_empty()
        || carried.prepared().next().is_some()
        || later.iter().any(|pass| pass.side_exit.is_some())
    {
        return None;
    }
    // A write that only some iterations make needs no copy if all make another to its place.
    let writes = || nest.accesses.iter().filter(|access| access.writes);
    let is_sure = |write: &Access| g.dominates(g.block_of(write.inst), g[nest.top].latch);
    let is_covered = |own: &Access| {
        !is_sure(own)
            && writes()
                .any(|other| is_sure(other) && (&other.form, other.size) == (&own.form, own.size))
    };
    let writes = writes().filter(|own| !is_covered(own)).collect();
    let writes = inspector
        .trace([(writes, WRITE_TAG)], Reach::TOUCHED)
        .ok()?;
    if !writes
        .spans
        .iter()
        .all(|(span, _)| span.place == Place::Chunk && span.sweeps.len() == 1)
    {
        return None;
    }
    let mut watches = Vec::new();
    for &([written, read], check) in overlaps
        .clauses
        .iter()
        .filter(|(_, check)| !first.checks.contains(check))
    {
        let (written, reads) = (
            overlaps.footprints[&written].slot,
            &overlaps.footprints[&read].accesses,
        );

        let is_measured = first.measures.iter().any(
            |measure| matches!(measure, super::Measure::Hull { slot, .. } if *slot == written),
        );
        let steers = later.iter().any(|pass| {
            reads
                .iter()
                .any(|access| pass.slice.values.contains(&access.inst))
        });
        if read.1 != Use::Read || !is_measured || steers {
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
    let fits = watches.len() <= MAX_WATCHES;
    fits.then(|| Strategy {
        helper: Helper::Watch(writes, watches),
        ..Strategy::new(Kind::Watched, vec![first.clone()])
    })
}
