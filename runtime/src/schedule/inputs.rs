//! The memory that a loop's guards and inspectors read, and a copy to compare it with.

use super::{Allowance, SCATTER, filled, in_stretches, push};
use crate::execute::part;
use crate::generated::{Bytes, Call, Records, Span, Touch};
use crate::profile::{self, Phase};
use crate::{dispatch, team};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The longest piece that one thread compares at a time, and the least bytes that get a thread.
const PIECE_BYTES: u64 = 64 << 10;

/// Less than a sanitizer's red zone, so that a gap is never one.
const MAX_GAP: u64 = 8;
/// Rows that are read again and again are found in a table with this many bits of address, by a
/// multiple of where they end.
const RECENT_BITS: u32 = 11;

/// For each load, the spans that it reads and those just before do not. A load's addresses depend
/// only on what earlier loads read, so they are there to compare if all earlier ones are unchanged.
pub struct Inputs(Vec<Vec<Span>>);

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

pub struct Kept {
    /// For each load, pieces of the program's memory, and where the copy has each.
    loads: Vec<Vec<(Span, u64)>>,
    copy: Bytes,
    _allowance: Allowance,
}

impl Kept {
    pub fn new(inputs: Inputs) -> Option<Kept> {
        let (bytes, spans) = inputs.spans().fold((0, 0), |(bytes, spans), span| {
            (bytes + span.len(), spans + 1)
        });
        let mut kept = Kept {
            _allowance: Allowance::take(bytes + 24 * spans)?,
            copy: Bytes::zeroed(bytes, 0)?,
            loads: Vec::new(),
        };
        profile::scratch(bytes as usize);
        let mut next = kept.copy.span().start;
        for spans in inputs.0 {
            let mut pieces = Vec::new();
            for span in spans {
                for start in (span.start..span.end).step_by(PIECE_BYTES as usize) {
                    let piece = Span {
                        start,
                        end: span.end.min(start + PIECE_BYTES),
                    };
                    push(&mut pieces, (piece, next))?;
                    next += piece.len();
                }
            }
            push(&mut kept.loads, pieces)?;
        }
        kept.all(|own, copy| {
            copy.fill_from(own.start);
            true
        });
        Some(kept)
    }

    /// From now on it stands for the memory so many bytes further on.
    pub fn shift(&mut self, by: u64) {
        let pieces = self.loads.iter_mut().flatten();
        pieces.for_each(|(span, _)| *span = span.shifted(by));
    }

    /// Whether the program's memory still equals the copy.
    pub fn is_current(&self) -> bool {
        profile::phase(Phase::Guard);
        self.all(|own, copy| own.contents() == copy.contents())
    }

    /// Goes through the loads in order, with each piece and its copy, until `test` fails.
    fn all(&self, test: impl Fn(Span, Span) -> bool + Sync) -> bool {
        let failed = AtomicBool::new(false);
        self.loads.iter().all(|pieces| {
            let bytes = pieces
                .last()
                .map_or(0, |&(last, at)| at + last.len() - pieces[0].1);
            team::run(
                dispatch::threads()
                    .min((bytes / PIECE_BYTES) as usize)
                    .max(1),
                &|thread, count| {
                    let mut own = pieces[part(pieces.len(), thread, count)]
                        .iter()
                        .take_while(|_| !failed.load(Relaxed));
                    if !own.all(|&(span, at)| test(span, Span::new(at, span.len()))) {
                        failed.store(true, Relaxed);
                    }
                },
            );
            !failed.load(Relaxed)
        })
    }
}
