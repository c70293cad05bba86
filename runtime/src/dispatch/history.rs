//! Which way to run a loop, from how long each has taken on calls of about the same size.
//!
//! The fastest way so far runs. Any other gets a trial now and then: the more its last one cost,
//! the longer it waits, and the wait doubles each time it loses. The original loop is always one
//! of the ways. All arithmetic is on integers, as floats would raise the program's flags.

use super::WORK_PER_NANOSECOND;
use crate::execute::{Chooser, Refusal};
use crate::generated::{Loop, Plan};
use crate::sys::os::{MICROSECOND, MILLISECOND};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// Rates are nanoseconds for this much work.
const RATE_UNIT: u128 = 1 << 20;
/// A way that lost waits this many times as long as its trial cost, at first and at most.
const PATIENCE: Range<u64> = 64..4096;
/// It waits at least this long, times its patience.
const LEAST_LOSS: u64 = 20 * MICROSECOND;
/// Starting the threads costs about a tenth of this, so a loop takes that long before it has any.
const LEAST_HISTORY: u64 = 400 * MICROSECOND;
/// A trial has so many calls, for caches to fill, unless they take longer than this together.
const TRIAL_CALLS: u32 = 6;
const TRIAL_TIME: u64 = MILLISECOND;
/// A way that asks this often to see more calls first has lost.
const MAX_DELAYS: u32 = 6;
/// While a profile is taken, the gate keeps away only calls shorter than this.
const LONGEST_UNPROFILED: u64 = 20 * MICROSECOND;
/// The longest that the gate keeps calls away.
const LONGEST_CREDIT: u64 = 50 * MILLISECOND;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Way {
    /// The strategy's position.
    pub plan: usize,
    /// On the calling thread only.
    pub alone: bool,
}

#[derive(Clone, Copy)]
pub struct Outcome {
    /// What the plainest body would have taken on one thread.
    pub serial_time: u64,
    /// The call did work that later ones may be spared.
    pub prepared: bool,
}

#[derive(Clone, Copy)]
pub enum Standing {
    New,
    /// It failed or gave up, and has waited since.
    Doubted,
    Works,
}

#[derive(Default)]
struct Score {
    /// How often it has asked to see more calls first.
    delays: u32,
    /// The time that it has taken while it did.
    wasted: u64,
    /// 0 if it is not known to work.
    rate: u64,
    /// When it next gets a trial.
    due: u64,
    losses: u32,
    tried: bool,
}

/// `None` is the original loop.
type Choice = Option<Way>;

/// The calls whose work is within a factor of two.
#[derive(Default)]
pub struct Size {
    original: Score,
    ways: Vec<(Way, Score, Chooser)>,
    best: Choice,
    /// The way on trial, its calls so far and their time.
    trial: Option<(Choice, u32, u64)>,
    /// What the original loop seems to take, from the time that bodies took.
    guessed_rate: u64,
    /// The time of all calls, as far as it is known.
    spent: u64,
}

fn rate(time: u64, work: u64) -> u64 {
    (u128::from(time) * RATE_UNIT / u128::from(work.max(1))).clamp(1, u64::MAX.into()) as u64
}

fn time(rate: u64, work: u64) -> u64 {
    (u128::from(rate) * u128::from(work) / RATE_UNIT) as u64
}

impl Size {
    pub fn serial_time(&self, work: u64) -> u64 {
        let known = [self.original.rate, self.guessed_rate]
            .into_iter()
            .find(|&rate| rate != 0);
        known.map_or(work / WORK_PER_NANOSECOND, |rate| time(rate, work))
    }

    /// Whether no way is on trial.
    pub fn is_settled(&self) -> bool {
        self.trial.is_none()
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    pub fn works(&self, way: Way) -> bool {
        self.ways
            .iter()
            .any(|(own, score, _)| *own == way && score.rate != 0)
    }

    fn slot(&mut self, way: Way) -> &mut (Way, Score, Chooser) {
        let at = self
            .ways
            .iter()
            .position(|(own, ..)| *own == way)
            .unwrap_or_else(|| {
                self.ways.push((way, Score::default(), Chooser::default()));
                self.ways.len() - 1
            });
        &mut self.ways[at]
    }

    fn score(&mut self, choice: Choice) -> &mut Score {
        match choice {
            Some(way) => &mut self.slot(way).1,
            None => &mut self.original,
        }
    }

    /// The way's choice of body, and its standing.
    pub fn chooser(&mut self, way: Way, plan: Plan, now: u64) -> (&Chooser, Standing) {
        let (_, score, chooser) = self.slot(way);
        chooser.look_again_if_due(plan, now);
        (
            chooser,
            if score.rate != 0 {
                Standing::Works
            } else if score.tried {
                Standing::Doubted
            } else {
                Standing::New
            },
        )
    }

    /// The way to try next, out of those that are open, or `None` for the original loop.
    pub fn pick(&mut self, open: impl Iterator<Item = Way> + Clone, work: u64, now: u64) -> Choice {
        let is_open = |choice: Choice| choice.is_none_or(|way| open.clone().any(|own| own == way));
        if let Some((choice, ..)) = self.trial.filter(|&(choice, ..)| is_open(choice)) {
            return choice;
        }
        let serial = self.serial_time(work);
        let fallback = open.clone().filter(|&way| self.works(way));
        let best = match self.best {
            best if is_open(best) => best,
            _ => fallback
                .collect::<Vec<_>>()
                .into_iter()
                .map(Some)
                .chain([None])
                .min_by_key(|&choice| self.score(choice).rate.wrapping_sub(1))
                .flatten(),
        };
        let taken = if best.is_some() {
            time(self.score(best).rate, work)
        } else {
            serial
        };
        let (spent, gains) = (self.spent, 4 * taken < 3 * serial);
        for choice in open
            .clone()
            .map(Some)
            .chain([None])
            .filter(|&choice| choice != best)
        {
            let score = self.score(choice);
            // While one way clearly gains, a way that was never tried must wait until it could lose
            // unnoticed.
            let stake = if choice.is_some() {
                serial
            } else {
                serial.saturating_sub(taken)
            };
            let ready = match choice {
                _ if score.tried => score.due <= now,
                _ if gains => spent >= PATIENCE.start * stake,
                Some(way) => way.alone || spent + serial >= LEAST_HISTORY,
                None => true,
            };
            if ready {
                self.trial = Some((choice, 0, 0));
                return choice;
            }
        }
        best
    }

    pub fn note(
        &mut self,
        way: Way,
        outcome: Result<Outcome, Refusal>,
        work: u64,
        when: Range<u64>,
    ) {
        match outcome {
            Ok(Outcome {
                serial_time,
                prepared,
            }) => {
                // Page faults and shared cache lines can only make it seem slower.
                let sample = rate(serial_time, work);
                self.guessed_rate = blend(self.guessed_rate, sample).min(sample);
                self.ran(Some(way), prepared, work, when);
            }
            Err(Refusal::Unfit) => {
                self.score(Some(way)).rate = 0;
                self.best = self.best.filter(|&best| best != way);
                self.loses(Some(way), when.end - when.start, when.end);
            }
            Err(Refusal::Early) if self.score(Some(way)).delays < MAX_DELAYS => {
                self.score(Some(way)).delays += 1;
                self.score(Some(way)).wasted += when.end - when.start;
                self.trial = None;
            }
            Err(Refusal::Early) => {
                self.loses(Some(way), self.serial_time(work) / 2, when.end);
            }
        }
    }

    fn loses(&mut self, choice: Choice, cost: u64, now: u64) {
        let score = self.score(choice);
        let patience = (PATIENCE.start << score.losses.min(16)).min(PATIENCE.end);
        *score = Score {
            due: now + patience * (cost + score.wasted).max(LEAST_LOSS),
            delays: 0,
            wasted: 0,
            losses: score.losses + 1,
            tried: true,
            ..*score
        };
        self.trial = None;
    }

    fn ran(&mut self, choice: Choice, prepared: bool, work: u64, when: Range<u64>) {
        let (taken, best) = (when.end - when.start, self.best);
        let sample = rate(taken, work);
        self.spent += taken;
        let Some((_, calls, total)) = self.trial.filter(|&(own, ..)| own == choice) else {
            let score = self.score(choice);
            score.rate = blend(score.rate, sample);
            return self.keep_fastest(when.end);
        };
        let score = self.score(choice);
        let is_falling = calls > 0 && 5 * sample < 4 * score.rate;
        score.rate = if calls == 0 {
            sample
        } else {
            score.rate.min(sample)
        };
        let (own, calls, total) = (score.rate, calls + 1, total + taken);
        let rival = Some(self.score(best).rate).filter(|&rate| rate != 0 && best != choice);
        let hopeless =
            rival.is_some_and(|rival| own > 2 * rival) && taken > TRIAL_TIME && !prepared;
        // Its first calls also try its bodies, so a way that is just behind may yet win.
        let is_close = rival.is_some_and(|rival| (rival..rival + rival / 4).contains(&own));
        // A loop's first calls take the page faults of its arrays, two if they change places.
        let cold = u32::from(prepared || rival.is_none());
        let is_warm = calls >= 2 + cold && !is_close && !is_falling;
        let enough = calls >= TRIAL_CALLS || total >= TRIAL_TIME && (choice.is_none() || is_warm);
        self.trial = Some((choice, calls, total));
        if !enough && !hopeless {
            return;
        }
        match rival {
            Some(rival) if own >= rival => self.loses(
                choice,
                total.saturating_sub(u64::from(calls) * time(rival, work)),
                when.end,
            ),
            _ => {
                rival.into_iter().for_each(|rival| {
                    self.loses(best, u64::from(calls) * time(rival - own, work), when.end)
                });
                (self.best, self.trial, self.score(choice).tried) = (choice, None, true);
            }
        }
    }

    /// If the best way has become clearly slower than another was, that one's trial is due.
    fn keep_fastest(&mut self, now: u64) {
        let rate = self.score(self.best).rate;
        let scores = self
            .ways
            .iter_mut()
            .map(|(_, score, _)| score)
            .chain([&mut self.original]);
        scores
            .filter(|score| score.rate != 0 && 5 * score.rate < 4 * rate)
            .for_each(|score| score.due = score.due.min(now));
    }
}

/// A running mean that one interrupted call cannot move far.
fn blend(mean: u64, sample: u64) -> u64 {
    if mean == 0 {
        sample
    } else {
        ((7 * u128::from(mean) + u128::from(sample.min(mean.saturating_mul(2)))) / 8) as u64
    }
}

#[derive(Default)]
pub struct History {
    /// By the logarithm of the work.
    sizes: Vec<(u32, Size)>,
    /// The ticket and the work of the original loop that is being timed, and when another way is
    /// due.
    running: (u64, u64, u64),
}

impl History {
    pub fn size(&mut self, work: u64) -> Option<&mut Size> {
        let class = work.max(1).ilog2();
        let at = match self.sizes.binary_search_by_key(&class, |&(own, _)| own) {
            Ok(at) => at,
            Err(at) => {
                self.sizes.try_reserve(1).ok()?;
                self.sizes.insert(at, (class, Size::default()));
                at
            }
        };
        Some(&mut self.sizes[at].1)
    }

    /// Makes sure that calls of this size come to the dispatcher.
    pub fn open_gate(&self, of: Loop, work: u64) {
        if work < of.gate.limit.load(Relaxed) {
            of.gate.limit.store(1 << work.max(1).ilog2(), Relaxed);
        }
    }

    /// Returns the ticket with which the original loop reports its end.
    pub fn original_starts(&mut self, work: u64, open: impl Iterator<Item = Way>, now: u64) -> u64 {
        let Some(size) = self.size(work) else {
            return 0;
        };
        let due = open
            .map(|way| size.score(Some(way)).due)
            .min()
            .unwrap_or(u64::MAX);
        self.running = (now, work, due);
        now
    }

    /// If the original loop is the best way for this size and all smaller ones, the gate then
    /// keeps their calls away until another way is due.
    pub fn original_ended(&mut self, of: Loop, ticket: u64, now: u64) {
        let (started, work, due) = self.running;
        let Some(size) = self.size(work).filter(|_| started == ticket) else {
            return;
        };
        size.ran(None, false, work, started..now);
        // One call says little: it may have met cold caches, or short rows.
        let (rate, wait) = (
            size.original.rate,
            due.saturating_sub(now)
                .min(LONGEST_CREDIT)
                .min(PATIENCE.start * size.spent),
        );
        let longest = if crate::profile::enabled() {
            LONGEST_UNPROFILED
        } else {
            MILLISECOND
        };
        let class = work.max(1).ilog2();
        let mut smaller = self.sizes.iter().take_while(|&&(own, _)| own <= class);
        if smaller.all(|(_, size)| size.best.is_none() && size.trial.is_none())
            && now - started < longest
        {
            let credit = (u128::from(wait) * RATE_UNIT / u128::from(rate.max(1)))
                .min(i64::MAX as u128) as i64;
            of.gate.limit.fetch_max(2 << class, Relaxed);
            of.gate.credit.store(credit, Relaxed);
            if credit == 0 {
                self.open_gate(of, work);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THREADS: Way = Way {
        plan: 0,
        alone: false,
    };
    const WORK: u64 = 4_000_000;

    /// The time that so many calls take in all, if the original takes a millisecond. A way that
    /// takes `None` fails after a fifth of that.
    fn total(calls: u32, threaded: impl Fn(u32) -> Option<u64>) -> u64 {
        let (mut size, mut now) = (Size::default(), 1);
        for call in 0..calls {
            let start = now;
            if size.pick([THREADS].into_iter(), WORK, now).is_some() {
                now += threaded(call).unwrap_or(MILLISECOND / 5);
                let ran = threaded(call).map(|_| Outcome {
                    serial_time: MILLISECOND,
                    prepared: false,
                });
                size.note(THREADS, ran.ok_or(Refusal::Unfit), WORK, start..now);
                if ran.is_some() {
                    continue;
                }
            }
            size.ran(None, false, WORK, now..now + MILLISECOND);
            now += MILLISECOND;
        }
        now
    }

    #[test]
    fn a_way_that_gains_is_kept() {
        assert!(total(1000, |_| Some(MILLISECOND / 2)) < 510 * MILLISECOND);
    }

    #[test]
    fn page_faults_in_the_first_two_calls_do_not_lose_a_way() {
        let faults = |call| if call < 2 { 3 * MILLISECOND } else { 0 };
        assert!(total(60, |call| Some(faults(call) + 4 * MILLISECOND / 5)) < 56 * MILLISECOND);
    }

    #[test]
    fn a_way_that_loses_or_fails_costs_little() {
        assert!(total(1000, |_| Some(3 * MILLISECOND)) < 1020 * MILLISECOND);
        assert!(total(1000, |_| None) < 1005 * MILLISECOND);
    }

    #[test]
    fn a_guard_that_passes_again_is_noticed() {
        assert!(total(2000, |call| (call >= 100).then_some(MILLISECOND / 2)) < 1150 * MILLISECOND);
    }
}
