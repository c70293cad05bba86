//! Facts from the recurrence that fills a section.
//!
//! A fill is a loop's only store to an array. It moves one element at a time, with the loop's
//! counter or with a cursor that steps only past what was written. So the order of the elements
//! is the order of the stored values from one iteration to a later one, which the prover decides.
//! One element written before the loop and one written after it may extend the section.

use super::{Claim, Fact, Finder, Section};
use crate::memory::{self, Point, moved_value};
use crate::model::*;
use crate::poly::{Forms, Poly};
use crate::prove::{Instance, Query};
use z3::ast::{Ast, Bool, Int};

/// How many stores after a fill are tried as its last element.
const MAX_TAILS: usize = 2;

struct Fill {
    store: Value,
    of: Loop,
    /// The address of the first element written.
    first: Poly,
    /// Plus or minus the width of an element.
    stride: i64,
    count: Value,
    /// Every iteration writes an element.
    closed: bool,
}

/// An order of values in the order in which they were written.
#[derive(Clone, Copy)]
struct Order {
    rises: bool,
    strict: bool,
}

impl Order {
    fn between<'c>(self, earlier: &Int<'c>, later: &Int<'c>) -> Bool<'c> {
        let (low, high) = if self.rises {
            (earlier, later)
        } else {
            (later, earlier)
        };
        if self.strict {
            low.lt(high)
        } else {
            low.le(high)
        }
    }
}

impl Finder<'_, '_> {
    pub(super) fn filled(&mut self, store: Value, chain: usize) -> Option<Vec<Fact>> {
        let fill = self.fill(store, chain)?;
        let since = Point::End(self.g[fill.of].preheader);
        let section = self.section(&fill, 0, None);
        let stored = Fact {
            claim: self.values(&fill),
            section,
            source: store,
            since,
            own: vec![store],
        };
        let mut facts = vec![stored.clone()];

        let previous = self.previous_element(&fill);
        let head = self.head(&fill);
        if let Some(head) = head {
            let (start, count) = (self.g[head].args[0], self.g.int(Ty::WORD, 1));
            let section = Section {
                start,
                count,
                ..stored.section.clone()
            };
            facts.push(Fact {
                claim: Claim::Holds(head),
                section,
                since: Point::After(head),
                ..stored.clone()
            });
        }
        let Some(order) = self.order(&fill, previous, None, None) else {
            facts.extend(self.before_repeat(fill).map(|fill| Fact {
                claim: Claim::Injective,
                section: self.section(&fill, 0, None),
                ..stored
            }));
            return Some(facts);
        };
        let ordered = |order: Order| Claim::Ordered {
            rises: order.rises == (fill.stride > 0),
            strict: order.strict,
            sign: Sign::Signed,
        };
        let chained = i64::from(previous.is_some());
        facts.push(Fact {
            claim: ordered(order),
            section: self.section(&fill, chained, None),
            ..stored.clone()
        });
        if let Some(head) = head.filter(|_| previous.is_none())
            && let Some(order) = self.order(&fill, None, Some(head), None)
        {
            let section = self.section(&fill, 1, None);
            facts.push(Fact {
                claim: ordered(order),
                section,
                since: Point::After(head),
                ..stored.clone()
            });
        }
        if let Some(tail) = self.tail(&fill) {
            facts.iter_mut().for_each(|fact| fact.own.push(tail));
            if let Some(order) = self.order(&fill, None, None, Some(tail)) {
                let section = self.section(&fill, 0, Some(tail));
                facts.push(Fact {
                    claim: ordered(order),
                    section,
                    own: vec![store, tail],
                    ..stored
                });
            }
        }
        Some(facts)
    }

    fn fill(&mut self, store: Value, chain: usize) -> Option<Fill> {
        let g = &*self.g;
        let of = g[g.block_of(store)].owner?;
        let Ty::Int(bits @ (8 | 16 | 32 | 64)) = g[g[store].args[1]].ty else {
            return None;
        };
        let writers: Vec<_> = g
            .insts(of)
            .filter(|&inst| g[inst].op.is_write() || g[inst].flags.contains(Flags::WRITES))
            .collect();
        let is_written = |access, but| {
            writers
                .iter()
                .any(|&w| Some(w) != but && memory::may_write(g, self.host, w, access, Some(of)))
        };
        if is_written(store, Some(store)) {
            return None;
        }
        let steady = g
            .insts(of)
            .filter(|&inst| g[inst].op.is_load() && !is_written(inst, None))
            .collect();
        let address = Forms::new(of).of(g, g[store].args[0]);
        let moving = address.leaves().find(|leaf| g.defines(of, leaf.value))?;
        let (rest, slope) = address.split(moving.value)?;
        let closed = moving.value == g[of].counter;
        let is_cursor = g.carrier(moving.value) == Some(of) && !moving.unsigned;
        let width = i64::from(bits / 8);
        let unit = if g[moving.value].ty == Ty::Ptr {
            width
        } else {
            1
        };
        let stride = slope
            .as_constant()?
            .checked_mul(unit)
            .filter(|stride| stride.abs() == width)?;
        let every_time = g.dominates(g.block_of(store), g[of].latch);
        if rest.varies_in(g, of) || !(closed && every_time || is_cursor) {
            return None;
        }
        if !self.knowledge.scopes.contains_key(&of) {
            self.study(of, g[of].preheader, steady, chain + 1);
        }
        self.knowledge
            .trips(of)
            .filter(|trips| trips.plain && trips.test == self.g[of].latch)?;
        self.find_directions(of, self.g[store].args.clone());
        if closed {
            let one = self.g.int(Ty::WORD, 1);
            let count =
                self.g
                    .derive_bin(Bin::Add, self.knowledge.trips(of)?.last, one, Flags::NSW);
            return Some(Fill {
                store,
                of,
                first: rest,
                stride,
                count,
                closed,
            });
        }
        self.steps_past_writes(store, moving.value, unit)
            .then_some(())?;
        let g = &mut *self.g;
        let (first, next) = g.first_and_next(moving.value);
        let [from, to] = [first, next].map(|end| g.derive_word(end, Sign::Signed));
        let (moved, unit) = (
            g.derive_bin(Bin::Sub, to, from, Flags::NSW),
            g.int(Ty::WORD, unit),
        );
        let count = g.derive_bin(Bin::SDiv, moved, unit, Flags::empty());
        let first = rest.plus(&Poly::leaf(first).times(&slope), 1);
        Some(Fill {
            store,
            of,
            first,
            stride,
            count,
            closed,
        })
    }

    /// The part of a fill in which no value comes twice, if the values move by a constant step.
    /// They may wrap, as LLVM often forgets that they cannot.
    fn before_repeat(&mut self, fill: Fill) -> Option<Fill> {
        let g = &mut *self.g;
        let value = g[fill.store].args[1];
        let (_, step) = Forms::new(fill.of).of(g, value).affine_in(g, fill.of)?;
        let bits = g[value].ty.integer_bits().filter(|_| fill.closed)?;
        let period = bits.checked_sub(step.as_constant()?.trailing_zeros())?;
        let period = g.int(Ty::WORD, 1 << period.min(62));
        let count = g.derive_bin(Bin::SMin, fill.count, period, Flags::empty());
        Some(Fill { count, ..fill })
    }

    /// Whether each iteration leaves the cursor alone, or stores and moves it by one element.
    fn steps_past_writes(&self, store: Value, cursor: Value, unit: i64) -> bool {
        let g = &*self.g;
        let of = g.carrier(cursor).expect("a cursor is carried");
        let mut query = Query::new(self.prover, g, self.knowledge);
        let at = query.iteration(self.knowledge.scope(of));
        let step = query.int(g.first_and_next(cursor).1, at) - query.int(cursor, at);
        let fine = step._eq(&query.number(0))
            | step._eq(&query.number(unit)) & query.reach(g.block_of(store), at);
        let claim = query.reach(g[of].latch, at).implies(&fine);
        query.shows(&[], &claim)
    }

    /// What the fill wrote, with `before` more elements in front and perhaps a tail.
    fn section(&mut self, fill: &Fill, before: i64, tail: Option<Value>) -> Section {
        let g = &mut *self.g;
        let more = g.int(Ty::WORD, before + i64::from(tail.is_some()));
        let count = g.derive_bin(Bin::Add, fill.count, more, Flags::NSW);
        let mut start = fill.first.plus(&Poly::constant(fill.stride), -before);
        if fill.stride < 0 {
            start = start.plus(&Poly::leaf(count).plus(&Poly::constant(1), -1), fill.stride);
        }
        let start = match start.pointer(g) {
            Some((base, offset)) => {
                let offset = offset.derive(g);
                g.derive(Op::Index(1), Ty::Ptr, &[base, offset], Flags::empty())
            }
            None => start.derive(g),
        };
        Section {
            start,
            count,
            width: fill.stride.unsigned_abs() as u32,
            after_edge: g.exits(fill.of).find(|&(from, _)| from == g[fill.of].latch),
            after_block: tail.map(|tail| g.block_of(tail)),
        }
    }

    /// The accesses of the fill's type to its object.
    fn neighbours(&self, fill: &Fill) -> impl DoubleEndedIterator<Item = Value> + '_ {
        let g = &*self.g;
        let ty = g[g[fill.store].args[1]].ty;
        let near = self.index.near(g, g[fill.store].args[0]).iter().copied();
        near.filter(move |&access| {
            !matches!(g[access].op, Op::Promise { .. }) && g[moved_value(g, access)].ty == ty
        })
    }

    /// A load in the loop of the element before the one that it stores.
    fn previous_element(&self, fill: &Fill) -> Option<Value> {
        let (g, forms) = (&*self.g, Forms::new(fill.of));
        let before = forms
            .of(g, g[fill.store].args[0])
            .plus(&Poly::constant(fill.stride), -1);
        self.neighbours(fill).find(|&load| {
            fill.closed
                && g[load].op.is_load()
                && g[g.block_of(load)].owner == Some(fill.of)
                && g.dominates(g.block_of(load), g.block_of(fill.store))
                && forms.of(g, g[load].args[0]) == before
        })
    }

    /// The last access before the loop to the element in front of the fill.
    fn head(&self, fill: &Fill) -> Option<Value> {
        let (g, forms) = (&*self.g, Forms::new(fill.of));
        let place = fill.first.plus(&Poly::constant(fill.stride), -1);
        self.neighbours(fill).rfind(|&access| {
            g.reaches(access, g[fill.of].preheader) && forms.of(g, g[access].args[0]) == place
        })
    }

    /// A store after the loop to the element behind the fill. It can touch nothing else of it.
    fn tail(&self, fill: &Fill) -> Option<Value> {
        let g = &*self.g;
        let (latch, exit) = g
            .exits(fill.of)
            .find(|&(from, _)| from == g[fill.of].latch)?;
        let later = self.neighbours(fill).filter(|&store| {
            let block = &g[g.block_of(store)];
            g[store].op.is_store() && block.owner == g[fill.of].parent && block.rank > g[latch].rank
        });
        later.take(MAX_TAILS).find(|&store| {
            let around = Instance::AROUND;
            let mut query = Query::new(self.prover, g, self.knowledge);
            let first = fill
                .first
                .terms()
                .try_fold(query.number(0), |sum, (product, factor)| match product {
                    [] => Some(sum + query.number(factor)),
                    [leaf] => Some(
                        sum + query.read_as(leaf.value, leaf.sign(), around) * query.number(factor),
                    ),
                    _ => None,
                });
            let Some(first) = first else { return false };
            let behind = first + query.int(fill.count, around) * query.number(fill.stride);
            let both = query.edge(latch, exit, around) & query.reach(g.block_of(store), around);
            let claim = both.implies(&query.int(g[store].args[0], around)._eq(&behind));
            query.shows(&[], &claim)
        })
    }

    /// The strongest order among the stored values, and the head or the tail if one is given.
    fn order(
        &self,
        fill: &Fill,
        previous: Option<Value>,
        head: Option<Value>,
        tail: Option<Value>,
    ) -> Option<Order> {
        let g = &*self.g;
        let (around, scope) = (Instance::AROUND, self.knowledge.scope(fill.of));
        let mut query = Query::new(self.prover, g, self.knowledge);
        let at = [query.iteration(scope), query.iteration(scope)];
        let [(stores, value), (stores_later, later)] = at.map(|at| {
            (
                query.reach(g.block_of(fill.store), at),
                query.int(g[fill.store].args[1], at),
            )
        });
        // Each entry is a condition, and two values that are in order if it holds.
        let mut steps = vec![match previous {
            Some(load) => (stores.clone(), query.int(load, at[0]), value.clone()),
            None => (
                query.relate(fill.of, at[0], at[1]) & &stores & stores_later,
                value.clone(),
                later,
            ),
        }];
        if let Some(head) = head {
            steps.push((
                stores.clone(),
                query.int(moved_value(g, head), around),
                value.clone(),
            ));
        }
        if let Some(tail) = tail {
            let (latch, exit) = g
                .exits(fill.of)
                .find(|&(from, _)| from == g[fill.of].latch)?;
            query.relate(fill.of, at[0], around);
            let both = query.edge(latch, exit, around) & query.reach(g.block_of(tail), around);
            steps.push((both & stores, value, query.int(g[tail].args[1], around)));
        }
        let facts = query.all_facts();
        let holds = |rises, strict| {
            steps.iter().all(|(when, earlier, later)| {
                let ordered = Order { rises, strict }.between(earlier, later);
                query.shows(&facts, &when.implies(&ordered))
            })
        };
        let rises = [true, false]
            .into_iter()
            .find(|&rises| holds(rises, false))?;
        Some(Order {
            rises,
            strict: holds(rises, true),
        })
    }

    fn values(&self, fill: &Fill) -> Claim {
        let (least, below_trips) = match self.knowledge.with_ranges {
            true => self.range(fill),
            false => (None, false),
        };
        Claim::Stored {
            store: fill.store,
            closed: fill.closed,
            least,
            below_trips,
        }
    }

    /// A least value of those stored, and whether they are below the trip count.
    fn range(&self, fill: &Fill) -> (Option<i64>, bool) {
        let g = &*self.g;
        let mut query = Query::new(self.prover, g, self.knowledge);
        let at = query.iteration(self.knowledge.scope(fill.of));
        let (stores, value) = (
            query.reach(g.block_of(fill.store), at),
            query.int(g[fill.store].args[1], at),
        );
        query.assume(&stores);
        let last = self
            .knowledge
            .trips(fill.of)
            .map(|trips| query.read_as(trips.last, Sign::Unsigned, at));
        let facts = query.all_facts();
        let least = [1, 0]
            .into_iter()
            .find(|&least| query.shows(&facts, &value.ge(&query.number(least))));
        let below_trips =
            least.is_some() && last.is_some_and(|last| query.shows(&facts, &value.le(&last)));
        (least, below_trips)
    }
}
