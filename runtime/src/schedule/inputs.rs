//! The memory that a loop's guards and inspectors read.

use super::{filled, in_stretches, push};
use crate::generated::{Call, Records, Span, Touch};

/// Less than a sanitizer's red zone, so that a gap is never one.
const MAX_GAP: u64 = 8;
/// Rows that are read again and again are found in a table with this many bits of address, by a
/// multiple of where they end.
const RECENT_BITS: u32 = 11;
const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

/// For each load, the spans that it reads and those just before do not. A load's addresses depend
/// only on what earlier loads read, so they are there to compare if all earlier ones are unchanged.
pub struct Inputs(pub(super) Vec<Vec<Span>>);

impl Inputs {
    /// `None` if the loop cannot say, or memory is short.
    pub fn of(call: Call, records: &Records) -> Option<Inputs> {
        let program = call.of.inputs?;
        let parts = in_stretches(call, |range| {
            let (mut loads, mut fine) = (Vec::<Vec<Span>>::new(), Some(()));
            let mut recent = filled::<(Span, u64)>(1 << RECENT_BITS)?;
            let mut note = |&Touch { span, tag, .. }: &Touch| {
                let slot = (span.end ^ tag << 48).wrapping_mul(SCATTER) >> (64 - RECENT_BITS);
                let (known, known_tag) = &mut recent[slot as usize];
                if *known_tag == tag && known.covers(span) {
                    return;
                }
                (*known, *known_tag) = (span, tag);
                if loads.len() <= tag as usize {
                    loads.resize(tag as usize + 1, Vec::new());
                }
                let own = &mut loads[tag as usize];
                if !own.last_mut().is_some_and(|last| join(last, span)) {
                    fine = fine.and(push(own, span));
                }
            };
            call.trace(program, range, records.get(0), |touches| {
                touches.iter().for_each(&mut note)
            });
            fine.map(|()| loads)
        })?;
        let mut loads = vec![Vec::new(); parts.iter().map(Vec::len).max()?];
        for (all, own) in parts.into_iter().flat_map(|own| (0..).zip(own)) {
            let all: &mut Vec<Span> = &mut loads[all];
            all.try_reserve(own.len()).ok()?;
            all.extend(own);
        }
        for at in 0..loads.len() {
            let (earlier, own) = loads.split_at_mut(at);
            tidy(&mut own[0]);
            // This only saves copying, and an unrolled loop has hundreds of loads.
            earlier[at.saturating_sub(8)..]
                .iter()
                .for_each(|known| own[0].iter_mut().for_each(|span| trim(span, known)));
            own[0].retain(|span| !span.is_empty());
        }
        Some(Inputs(loads))
    }

    /// Spans that the caller will find to be readable before each comparison.
    pub fn unordered(mut spans: Vec<Span>) -> Inputs {
        tidy(&mut spans);
        Inputs(vec![spans])
    }

    pub fn spans(&self) -> impl Iterator<Item = Span> + '_ {
        self.0.iter().flatten().copied()
    }
}

/// Makes `last` take in a span that touches it. A small gap is bridged, such as a row's diagonal
/// that the loop skips: its bytes are on pages that the loop reads, and comparing more does no
/// harm.
#[inline]
fn join(last: &mut Span, span: Span) -> bool {
    let gap = span
        .start
        .saturating_sub(last.end)
        .max(last.start.saturating_sub(span.end));
    let joins = gap <= MAX_GAP && 2 * gap <= last.len().max(span.len());
    if joins {
        *last = last.union(span);
    }
    joins
}

fn tidy(spans: &mut Vec<Span>) {
    spans.sort_unstable();
    spans.dedup_by(|next, last| join(last, *next));
}

/// Takes from each end of a span what one of the sorted spans has.
fn trim(span: &mut Span, known: &[Span]) {
    let holding = |address: u64| {
        known
            .get(known.partition_point(|own| own.end <= address))
            .filter(|own| own.start <= address)
    };
    span.start = holding(span.start).map_or(span.start, |own| own.end.min(span.end));
    span.end = holding(span.end - 1).map_or(span.end, |own| own.start.max(span.start));
}
