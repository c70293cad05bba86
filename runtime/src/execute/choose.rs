//! Chooses among bodies with the same bits, by timing them on slices of real iterations.
//!
//! In a round, one thread gives each body one of a run of neighbouring chunks, so that all see
//! about the same data. A body's score is its share of the round's time, which no single
//! interruption can move far.

use crate::generated::Plan;
use crate::sys::os::{self, MILLISECOND};
use compass_abi::MAX_BODIES;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// The rounds in a trial, and those that are enough if one body takes half the time of the next.
const ROUNDS: u64 = 24;
const FEW_ROUNDS: u64 = 3;
/// The shares of a round add up to this.
const WHOLE_SHARE: u64 = 1 << 12;
/// The time between trials, at first and at most. The first often meets cold caches and fresh
/// pages.
const INTERVAL: std::ops::Range<u64> = 5 * MILLISECOND..10_000 * MILLISECOND;

#[derive(Default)]
pub struct Chooser {
    shares: [AtomicU64; MAX_BODIES],
    rounds: AtomicU64,
    /// One more than the body that won, or 0 during a trial.
    winner: AtomicU32,
    /// Bodies take turns for ever, and are not timed.
    in_turn: bool,
    due: u64,
    interval: u64,
}

impl Chooser {
    pub fn in_turn() -> Chooser {
        Chooser {
            in_turn: true,
            ..Chooser::default()
        }
    }

    pub fn look_again_if_due(&mut self, plan: Plan, now: u64) {
        if now >= self.due
            && plan.body_count() > 1
            && (self.interval == 0 || *self.winner.get_mut() != 0)
        {
            let interval = (2 * self.interval).clamp(INTERVAL.start, INTERVAL.end);
            // What was seen before still counts for half.
            let shares = std::array::from_fn(|body| AtomicU64::new(self.share(body) / 2));
            *self = Chooser {
                shares,
                due: now + interval,
                interval,
                ..Chooser::default()
            };
        }
    }

    /// Forgets all that was timed, as the bodies have changed.
    pub fn start_afresh(&self) {
        let counts = self.shares.iter().chain([&self.rounds]);
        counts.for_each(|count| count.store(0, Relaxed));
        self.winner.store(0, Relaxed);
    }

    fn share(&self, body: usize) -> u64 {
        self.shares[body].load(Relaxed)
    }

    pub fn has_chosen(&self, plan: Plan) -> bool {
        plan.body_count() == 1 || self.winner.load(Relaxed) != 0
    }

    pub fn best(&self, plan: Plan) -> usize {
        match self.winner.load(Relaxed) {
            0 => plan.favourite().0,
            winner => winner as usize - 1,
        }
    }

    /// What the plainest body would take where the best took `time`.
    pub fn plain_time(&self, time: u64) -> u64 {
        match self.winner.load(Relaxed) {
            0 => time,
            winner => {
                (u128::from(time) * u128::from(self.share(0))
                    / u128::from(self.share(winner as usize - 1).max(1))) as u64
            }
        }
    }

    pub fn timer(&self, plan: Plan) -> Timer<'_> {
        Timer {
            chooser: self,
            plan,
            turn: 0,
            first: self.rounds.load(Relaxed) as usize + plan.favourite().0,
            rates: [0; MAX_BODIES],
        }
    }

    fn leader(&self, bodies: usize) -> usize {
        (0..bodies)
            .min_by_key(|&body| self.share(body))
            .unwrap_or(0)
    }

    /// The body itself, or if it has fallen far behind in this trial, the leader.
    fn stand_in(&self, body: usize, bodies: usize) -> usize {
        let leader = self.leader(bodies);
        let is_out =
            self.rounds.load(Relaxed) >= FEW_ROUNDS && self.share(body) > 2 * self.share(leader);
        if is_out { leader } else { body }
    }

    /// One round is enough if the favourite is far ahead in it.
    fn score(&self, rates: &[u64], favourite: usize) {
        let total: u64 = rates.iter().sum();
        self.shares.iter().zip(rates).for_each(|(share, rate)| {
            _ = share.fetch_add(rate * WHOLE_SHARE / total.max(1), Relaxed)
        });
        let rounds = self.rounds.fetch_add(1, Relaxed) + 1;
        let best = self.leader(rates.len());
        let leads_by = |factor: u64| {
            (0..rates.len())
                .all(|body| body == best || self.share(body) > factor * self.share(best))
        };
        if rounds >= ROUNDS
            || rounds >= FEW_ROUNDS && leads_by(2)
            || best == favourite && leads_by(4)
        {
            self.winner.store(best as u32 + 1, Relaxed);
        }
    }
}

/// One thread's rounds.
pub struct Timer<'a> {
    chooser: &'a Chooser,
    plan: Plan,
    turn: usize,
    /// Each round starts with another body, which cancels any trend along the iterations.
    first: usize,
    rates: [u64; MAX_BODIES],
}

impl Timer<'_> {
    /// Runs so many iterations with the body whose turn it is.
    pub fn time(&mut self, iterations: u64, run: impl FnOnce(usize)) {
        let (chooser, bodies) = (self.chooser, self.plan.body_count());
        if chooser.has_chosen(self.plan) {
            return run(chooser.best(self.plan));
        }
        let (body, start) = ((self.first + self.turn) % bodies, os::ticks());
        let stand_in = chooser.stand_in(body, bodies);
        run(stand_in);
        let rate = os::ticks().wrapping_sub(start).min(1 << 30) * 256 / iterations;
        self.rates[body] = match stand_in == body {
            true => rate,
            false => rate * chooser.share(body) / chooser.share(stand_in).max(1),
        };
        self.turn += 1;
        if self.turn == bodies {
            (self.turn, self.first) = (0, self.first + 1);
            if !chooser.in_turn {
                chooser.score(&self.rates[..bodies], self.plan.favourite().0);
            }
        }
    }
}
