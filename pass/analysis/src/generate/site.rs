//! The code that stays in the loop's function: a cheap test, and then the call that runs the loop.

use super::Layout;
use super::bounds::Range;
use super::builder::Builder;
use super::context::Context;
use crate::code::*;
use crate::model::*;
use crate::nest::{self, USUAL_TRIPS};
use crate::plan::{Counts, Plan, Slot};
use compass_abi::{
    COUNT_SLOT, DONE, Kind, LEADER_SLOT, ORIGIN_SLOT, RECEIPT_SLOT, ROUNDS_SLOT, WAITS_SLOT,
};
use rustc_hash::FxHashMap;

/// Without the runtime, a loop with less work than this runs as it was.
const LEAST_WORK_ALONE: i64 = 2000;
/// With this much work in one iteration, the loops inside gain as much from threads, and even a few
/// iterations of a guard would show.
const LEAST_WORK_DELEGATED: i64 = 1 << 20;
/// Counts and costs are cut off here, so that their products fit a word.
const MAX_FACTOR: i64 = 1 << 31;

const FLOOR: i64 = 0;
const LIMIT: i64 = 8;
const CREDIT: i64 = 16;

/// The programs that run a loop on one thread, without the runtime.
pub struct Alone {
    pub passes: Vec<[usize; 2]>,
    pub body: usize,
    pub fold: Option<usize>,
}

struct Site<'a> {
    b: &'a Builder,
    g: &'a Graph,
    plan: &'a Plan,
    known: FxHashMap<Value, Reg>,
}

/// A piece of code, and the variables that all pieces share: what the runtime wants back after
/// the original loop, the address of the window's token, the receipt for counts, and the record of
/// the loop before it and of this loop, if they wait.
fn piece(name: &str) -> (Builder, [Var; 5]) {
    let b = Builder::new(name);
    let shared = [Ty::WORD, Ty::Ptr, Ty::WORD, Ty::WORD, Ty::WORD].map(|ty| b.declare(ty));
    (b, shared)
}

/// The pieces for before the loop, after it, wherever its window starts anew, and where counts are
/// forgotten.
pub fn place(
    g: &Graph,
    plan: &Plan,
    layout: &Layout,
    context: &Context,
    alone: Option<Alone>,
) -> [Code; 4] {
    let (forget, [_, _, receipt, ..]) = piece("forget");
    forget.set(receipt, forget.word(0));
    let (window, [_, token, ..]) = piece("window");
    window.write(window.get(token), 0, window.word(0));
    let (after, [ticket, ..]) = piece("after");
    if alone.is_none() {
        let args = [
            after.emit(Action::Descriptor, Ty::Ptr, &[]),
            after.get(ticket),
        ];
        after.seldom(after.cmp(args[1], Pred::Ne, 0), || {
            _ = after.emit(Action::Runtime("compass_finish"), Ty::Void, &args)
        });
    }
    let (before, shared) = piece("before");
    Site {
        b: &before,
        g,
        plan,
        known: FxHashMap::default(),
    }
    .dispatch(layout, context, alone, shared);
    [before, after, window, forget].map(|b| {
        b.end(End::Resume);
        b.finish()
    })
}

impl Site<'_> {
    /// A value from before the loop. The original may never use it, so it is made safe to use.
    fn value(&mut self, value: Value) -> Reg {
        if let Some(&reg) = self.known.get(&value) {
            return reg;
        }
        let (b, inst) = (self.b, &self.g[value]);
        let reg = match (&inst.op, inst.origin) {
            (Op::Int(int), _) => b.int(inst.ty, *int),
            (Op::Constant, Some(host)) => b.emit(Action::Host(host), inst.ty, &[]),
            (_, Some(host)) if inst.flags.contains(Flags::LIFTED) => {
                b.freeze(b.emit(Action::Host(host), inst.ty, &[]))
            }
            _ => {
                let args: Vec<_> = inst.args.iter().map(|&arg| self.value(arg)).collect();
                b.freeze(b.amend(b.op(inst.op.clone(), inst.ty, &args), |instr| {
                    instr.origin = inst.origin
                }))
            }
        };
        self.known.insert(value, reg);
        reg
    }

    /// The cost of one iteration of a loop, with the trip counts that are known by now. Those that
    /// grow or shrink with the top loop are taken at its `middle`.
    fn weight(&mut self, of: Loop, middle: Reg) -> Reg {
        let (b, g, nest) = (self.b, self.g, &self.plan.nest);
        let own = b.word(nest::own_cost(g, of, &|_| true).max(1) as i64);
        g[of].children.iter().fold(own, |sum, &child| {
            let last = nest
                .exact_last(g, child)
                .and_then(|last| nest.forms.of(g, last).affine_in(g, nest.top));
            let trips = last.map_or(b.word(USUAL_TRIPS as i64), |(first, slope)| {
                let [first, slope] =
                    [first, slope].map(|poly| b.poly(&poly, |value| self.value(value)));
                // A loop that is skipped can seem to have any number of iterations.
                let last = b.add(first, b.mul(slope, middle));
                b.select(b.cmp(last, Pred::ULT, MAX_FACTOR - 2), b.add(last, 1), 0)
            });
            b.umin(
                b.add(sum, b.mul(self.weight(child, middle), trips)),
                MAX_FACTOR,
            )
        })
    }

    /// Whether so many iterations can follow as many of the loop's leaders, chunk by chunk.
    fn may_follow(&mut self, count: Reg) -> Reg {
        let (b, plan) = (self.b, self.plan);
        plan.chain.tests.iter().fold(b.truth(true), |all, pair| {
            let starts = pair
                .walks
                .each_ref()
                .map(|walk| b.poly(&walk.start, |value| self.value(value)));
            let [first, second] = [0, 1].map(|side| {
                let (start, walk) = (starts[side], &pair.walks[side]);
                let end = b.add(start, b.mul(b.sub(count, 1), walk.stride));
                Range {
                    lo: b.min(start, end),
                    hi: b.add(b.max(start, end), walk.size),
                }
            });
            let shares = b.and(
                b.truth(pair.may_share),
                b.cmp(starts[0], Pred::Eq, starts[1]),
            );
            b.and(all, b.or(shares, first.is_apart(b, second)))
        })
    }

    fn dispatch(
        mut self,
        layout: &Layout,
        context: &Context,
        alone: Option<Alone>,
        [ticket, token, receipt, leader, waits]: [Var; 5],
    ) {
        let Site { b, g, plan, .. } = self;
        let (nest, original) = (&plan.nest, b.label());
        b.set(ticket, b.word(0));
        b.set(waits, b.word(0));
        // What was hoisted may be safe to work out only if these hold.
        for &check in &nest.entry_checks {
            let holds = self.value(check);
            b.leave_if(b.not(holds), original);
        }
        let count = b.add(self.value(nest.trips[&nest.top].last), 1);
        let weight = self.weight(nest.top, b.bin(Bin::LShr, count, 1));
        let work = b.mul(b.umin(count, MAX_FACTOR), weight);

        if plan.delegates {
            b.leave_if(
                b.cmp(b.word(LEAST_WORK_DELEGATED), Pred::ULE, weight),
                original,
            );
        }

        let gate = |field: i64| b.offset(b.emit(Action::Descriptor, Ty::Ptr, &[]), field);
        let peek = |field: i64| b.emit(Action::Peek, Ty::WORD, &[gate(field)]);
        let floor = if alone.is_some() {
            b.word(LEAST_WORK_ALONE)
        } else {
            peek(FLOOR)
        };
        let large = b.label();
        // The original loop is the likely way, so that the optimiser treats it as it did.
        b.end(End::Seldom(b.cmp(floor, Pred::ULE, work), large, original));
        b.go_on_at(large);
        if alone.is_none() {
            b.when(b.cmp(work, Pred::ULT, peek(LIMIT)), || {
                let credit = b.sub(peek(CREDIT), work);
                b.emit(Action::Poke, Ty::Void, &[gate(CREDIT), credit]);
                b.leave_if(b.cmp(b.word(0), Pred::SLT, credit), original);
            });
        }
        b.leave_if(
            b.cmp(b.sub(count, 1), Pred::Ge(Sign::Unsigned), 1 << 46),
            original,
        );

        for address in nest.errno_suspects(g) {
            let errno = b.emit(Action::Runtime("__errno_location"), Ty::Ptr, &[]);
            b.leave_if(b.cmp(self.value(address), Pred::Eq, errno), original);
        }
        let words = |words: Slot| b.stack(8 * u64::from(words.max(1)), 8);
        let (block, whole) = (words(context.words()), words(layout.words));
        for (value, slot) in context.values() {
            // Contexts are compared, so no word has bytes left over from before.
            if g[value].ty.bytes() % 8 != 0 {
                b.write(block, slot + g[value].ty.words() - 1, b.word(0));
            }
            b.write(block, slot, self.value(value));
        }
        b.write(whole, COUNT_SLOT as Slot, count);
        match alone {
            Some(alone) => run_alone(
                b,
                &alone,
                [block, count, words(layout.words), whole],
                original,
            ),
            None => {
                let token = if plan.window.is_some() {
                    b.get(token)
                } else {
                    b.convert(b.word(0), Ty::Ptr, Sign::Signed)
                };
                if plan.chain.leader.is_some() {
                    let may_follow = self.may_follow(count);
                    b.when(b.not(may_follow), || catch_up(b, leader));
                    b.write(whole, LEADER_SLOT as Slot, b.get(leader));
                    b.set(leader, b.word(0));
                }
                if plan.has(Kind::Sandboxed) {
                    let rounds = plan.last_round.map(|last| b.add(self.value(last), 1));
                    b.write(whole, ROUNDS_SLOT as Slot, rounds.unwrap_or(b.word(0)));
                }
                if let Some(Counts { origin, reset, .. }) = plan.counts {
                    b.write(whole, ORIGIN_SLOT as Slot, self.value(origin));
                    b.write(
                        whole,
                        RECEIPT_SLOT as Slot,
                        reset.map_or(b.word(0), |_| b.get(receipt)),
                    );
                }
                let args = [
                    b.emit(Action::Descriptor, Ty::Ptr, &[]),
                    block,
                    whole,
                    weight,
                    token,
                ];
                b.set(
                    ticket,
                    b.emit(Action::Runtime("compass_dispatch"), Ty::WORD, &args),
                );
                b.leave_if(b.cmp(b.get(ticket), Pred::Ne, DONE as i64), original);
                if plan.chain.leads {
                    b.set(waits, b.read(Ty::WORD, whole, WAITS_SLOT as Slot));
                }
                if plan.counts.is_some_and(|counts| counts.reset.is_none()) {
                    b.set(receipt, b.read(Ty::WORD, whole, RECEIPT_SLOT as Slot));
                }
            }
        }
        let results = nest
            .results
            .iter()
            .map(|&(phi, value)| match layout.results.get(&value) {
                Some(&slot) => (phi, b.read(g[value].ty, whole, slot)),
                None => (phi, self.value(value)),
            });
        b.end(End::Skip(results.collect()));
        b.go_on_at(original);
        if plan.chain.leader.is_some() {
            catch_up(b, leader);
        }
        if plan
            .window
            .as_ref()
            .is_some_and(|window| window.original_writes)
        {
            b.write(b.get(token), 0, b.word(0));
        }
    }
}

/// Runs the loops that wait for this one, if any do.
fn catch_up(b: &Builder, leader: Var) {
    b.seldom(b.cmp(b.get(leader), Pred::Ne, 0), || {
        b.emit(
            Action::Runtime("compass_catch_up"),
            Ty::Void,
            &[b.get(leader)],
        );
        b.set(leader, b.word(0));
    });
}

fn run_alone(
    b: &Builder,
    alone: &Alone,
    [context, count, record, whole]: [Reg; 4],
    original: Label,
) {
    let call = |program: usize, until: Reg| {
        b.emit(
            Action::Program(program),
            Ty::WORD,
            &[context, b.word(0), until, record, whole, whole],
        )
    };
    for &[run, fold] in &alone.passes {
        call(fold, b.word(0));
        for program in [run, fold] {
            b.leave_if(b.cmp(call(program, count), Pred::Ne, 0), original);
        }
    }
    alone
        .fold
        .into_iter()
        .for_each(|fold| _ = call(fold, b.word(0)));
    [alone.body]
        .into_iter()
        .chain(alone.fold)
        .for_each(|program| _ = call(program, count));
}
