//! The memory that a loop's guards and inspectors read, and a copy to compare it with.

use super::{Allowance, push};
use crate::execute::part;
use crate::generated::{Bytes, Call, Record, Span, Touch};
use crate::profile::{self, Phase};
use crate::{dispatch, team};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The longest piece that one thread compares at a time, and the least bytes that get a thread.
const PIECE_BYTES: u64 = 64 << 10;

/// For each load, the spans that it reads and those just before do not. A load's addresses depend
/// only on what earlier loads read, so they are there to compare if all earlier ones are unchanged.
pub struct Inputs(Vec<Vec<Span>>);

impl Inputs {
    /// `None` if the loop cannot say, or memory is short.
    pub fn of(call: Call, record: Record) -> Option<Inputs> {
        let (mut loads, mut fine) = (Vec::<Vec<Span>>::new(), Some(()));

        let mut note = |touch: &Touch| {
            if loads.len() <= touch.tag as usize {
                loads.resize(touch.tag as usize + 1, Vec::new());
            }
            match loads[touch.tag as usize].last_mut() {
                Some(last) if last.start <= touch.span.end && touch.span.start <= last.end => {
                    *last = last.union(touch.span)
                }
                _ => fine = fine.and(push(&mut loads[touch.tag as usize], touch.span)),
            }
        };
        call.trace(call.of.inputs?, 0..call.count, record, |touches| {
            touches.iter().for_each(&mut note)
        });
        fine?;
        for at in 0..loads.len() {
            let (earlier, own) = loads.split_at_mut(at);
            own[0].sort_unstable();
            own[0].dedup_by(|next, last| {
                (next.start <= last.end)
                    .then(|| *last = last.union(*next))
                    .is_some()
            });
            // This only saves copying, and an unrolled loop has hundreds of loads.
            earlier[at.saturating_sub(8)..]
                .iter()
                .for_each(|known| own[0].iter_mut().for_each(|span| trim(span, known)));
            own[0].retain(|span| !span.is_empty());
        }
        Some(Inputs(loads))
    }

    pub fn spans(&self) -> impl Iterator<Item = Span> + '_ {
        self.0.iter().flatten().copied()
    }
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
                    if !own.all(|&(span, at)| {
                        test(
                            span,
                            Span {
                                start: at,
                                end: at + span.len(),
                            },
                        )
                    }) {
                        failed.store(true, Relaxed);
                    }
                },
            );
            !failed.load(Relaxed)
        })
    }
}
