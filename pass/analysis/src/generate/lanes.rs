//! Runs several independent iterations in step, one in each SIMD lane.
//!
//! Each lane makes its iteration's operations in their order, so each sum keeps its bits. Where
//! the lanes each walk along a row of their own, a few elements of every row are loaded at once and
//! transposed, while the rows of the next iterations are prefetched.

use super::builder::Builder;
use super::copier::{Copier, Hooks};
use super::prefetch::{LINE_BYTES, Prefetches};
use super::transpose::{GROUP_BITS, TILE_BITS};
use super::wide::{Wide, Widened};
use crate::code::*;
use crate::induction::Induction;
use crate::model::*;
use crate::plan::{Lanes, Piece, Prefetch};
use rustc_hash::FxHashMap;

struct Step<'p> {
    lanes: &'p Lanes,
    prefetches: &'p Prefetches,
    /// How many iterations the lanes run, without repeats.
    real: Reg,
    of: Loop,
    /// Lane `l` runs iteration `first + l`, never a repeat of the last.
    full: bool,
    is_broad: bool,
    prefetches_rows: bool,
    values: Widened,
    /// What each varying phi holds when its block next starts.
    vars: FxHashMap<Value, Vec<Var>>,
    /// The columns of each group of pieces, by its first.
    columns: FxHashMap<Value, Vec<Reg>>,
}

/// Runs some of the iterations `from..until`, and returns the first that is left.
pub fn run<'a>(
    c: &mut Copier<'a>,
    of: Loop,
    lanes: &'a Lanes,
    prefetches: &Prefetches,
    width: u32,
    [from, until]: [Reg; 2],
) -> Reg {
    let (b, g) = (c.b, c.g);
    let full = !lanes.across.is_empty();
    // Spare lanes repeat the last iteration, which stores the same values to the same places.
    // Lanes that are loaded as one vector cannot.
    let narrow = if full {
        TILE_BITS / lanes.bits
    } else {
        512 / lanes.bits
    };
    let tiers = if width > narrow {
        vec![
            (width, if full { width } else { narrow + 1 }),
            (narrow, if full { narrow } else { 2 }),
        ]
    } else {
        vec![(width, if full { width } else { 2 })]
    };
    // Another loop's type may have set the width, and broad steps need whole vectors.
    let is_broad = lanes.is_broad && width >= narrow;
    // They outrun the requests, which then only cost. The narrower body still makes those.
    let prefetches_rows = !is_broad || width == narrow;
    let next = b.var(from);
    let outer = c.map.clone();
    c.left_out.push(&lanes.varying);
    for (width, least) in tiers {
        let cycle = b.open();
        let first = b.get(next);
        b.leave_if(
            b.cmp(b.sub(until, first), Pred::SLT, i64::from(least)),
            cycle.exit,
        );
        let count = |lane: u32| {
            let own = b.count(first, i64::from(lane));
            if lane < least {
                own
            } else {
                b.min(own, b.sub(until, 1))
            }
        };
        let counts: Vec<_> = (0..width).map(count).collect();
        let mut step = Step {
            lanes,
            prefetches,
            real: b.min(b.sub(until, first), i64::from(width)),
            of,
            full,
            is_broad,
            prefetches_rows,
            values: Widened::new(width),
            vars: FxHashMap::default(),
            columns: FxHashMap::default(),
        };
        for phi in g.phis(g[of].header) {
            let induction = Induction::of(g, phi).expect("the planner checked");
            let start = c.value(induction.first);
            step.values.insert(
                phi,
                Wide::Scalars(
                    counts
                        .iter()
                        .map(|&count| c.advance(&induction, start, count))
                        .collect(),
                ),
            );
        }
        step.values.insert(g[of].counter, Wide::Scalars(counts));
        c.set(g[of].counter, first);
        c.iteration(of, &mut step);
        b.set(next, b.count(first, i64::from(width)));
        b.close(cycle, Hints::AS_WRITTEN);
        c.map = outer.clone();
    }
    c.left_out.pop();
    b.get(next)
}

impl Step<'_> {
    /// The value in the form that a phi of its type holds.
    fn parts(&self, c: &mut Copier, value: Value) -> Vec<Reg> {
        match c.g[value].ty {
            Ty::Float(_) => vec![self.values.vector(c, value)],
            _ => (0..self.values.width)
                .map(|lane| self.values.scalar(c, value, lane))
                .collect(),
        }
    }

    fn set(&mut self, b: &Builder, phi: Value, parts: &[Reg]) {
        let vars = self
            .vars
            .entry(phi)
            .or_insert_with(|| parts.iter().map(|&part| b.declare(b.ty(part))).collect());
        vars.iter()
            .zip(parts)
            .for_each(|(&var, &part)| b.set(var, part));
    }

    fn enter(&mut self, c: &Copier, phi: Value) {
        let parts: Vec<_> = self.vars[&phi].iter().map(|&var| c.b.get(var)).collect();
        self.values.insert(
            phi,
            if matches!(c.g[phi].ty, Ty::Float(_)) {
                Wide::Vector(parts[0])
            } else {
                Wide::Scalars(parts)
            },
        );
    }

    fn varying_phis(&self, g: &Graph, block: Block) -> Vec<Value> {
        g.phis(block)
            .filter(|phi| self.lanes.varying.contains(phi) && block != g[self.of].header)
            .collect()
    }

    /// Where the next iterations' rows start, for those of some loads that an index chooses.
    fn next_rows(&self, c: &mut Copier, loads: &[Value]) -> Vec<Reg> {
        let (g, plan) = (c.g, c.plan);
        let is_used = |prefetch: &Prefetch| {
            let mut rows = plan
                .nest
                .accesses
                .iter()
                .filter(|access| loads.contains(&access.inst));
            g[g.block_of(prefetch.index)].owner == Some(self.of)
                && !prefetch.is_by_cursor()
                && rows.any(|row| row.form.values().any(|value| value == prefetch.index))
        };
        let used = plan
            .rewrites
            .prefetches
            .iter()
            .enumerate()
            .filter(|(_, own)| is_used(own));
        let rows = used.flat_map(|(number, prefetch)| {
            let own = self.values.scalar(c, g[prefetch.index].args[0], 0);
            self.prefetches
                .rows(c, number, own, self.real, self.values.width)
        });
        rows.collect()
    }

    /// Runs some iterations of an inner loop, so many groups at a time, and asks for the same lines
    /// of the `later` rows.
    fn walk(
        &mut self,
        c: &mut Copier,
        inner: Loop,
        groups: u32,
        later: &[Reg],
        [from, until]: [Reg; 2],
    ) {
        let (b, g, block) = (c.b, c.g, c.g[inner].header);
        let size = groups * GROUP_BITS / self.lanes.bits;
        b.each(from, until, size.into(), Hints::AS_WRITTEN, |group| {
            let offset = b.mul(group, i64::from(self.lanes.bits / 8));
            b.when(b.cmp(b.and(offset, LINE_BYTES - 1), Pred::Eq, 0), || {
                for &row in later {
                    b.emit(Action::Prefetch, Ty::Void, &[b.offset(row, offset)]);
                }
            });
            let mut columns = FxHashMap::default();
            for column in 0..size as usize {
                c.map
                    .insert(g[inner].counter, b.count(group, column as i64));
                for phi in g
                    .phis(block)
                    .filter(|phi| !self.lanes.varying.contains(phi))
                {
                    let reg = c.pending(phi);
                    c.map.insert(phi, reg);
                }
                self.block_start(c, block);
                for &inst in g[block].insts.iter().filter(|&&inst| g[inst].op != Op::Phi) {
                    if self.lanes.along.contains(&inst) {
                        let columns = columns
                            .entry(inst)
                            .or_insert_with(|| self.values.columns(c, inst, groups, true));
                        self.values.insert(inst, Wide::Vector(columns[column]));
                    } else if self.lanes.varying.contains(&inst) {
                        self.widen(c, inst);
                    } else {
                        c.copy(inst);
                    }
                }
                for phi in g
                    .phis(block)
                    .filter(|phi| !self.lanes.varying.contains(phi))
                {
                    let next = c.value(g.first_and_next(phi).1);
                    c.set(phi, next);
                }
                self.edge(c, block, block);
            }
        });
    }

    /// The first of a group loads them all, and asks for the same line of the next rows.
    fn load_piece(&mut self, c: &mut Copier, load: Value, piece: Piece) {
        if piece.column == 0 {
            let starts_line = piece.offset % LINE_BYTES == 0;
            for row in starts_line
                .then(|| self.next_rows(c, &[load]))
                .into_iter()
                .flatten()
            {
                c.b.emit(Action::Prefetch, Ty::Void, &[c.b.offset(row, piece.offset)]);
            }
            self.columns
                .insert(load, self.values.columns(c, load, 1, false));
        }
        let column = self.columns[&piece.first][piece.column];
        self.values.insert(load, Wide::Vector(column));
    }

    fn widen(&mut self, c: &mut Copier, inst: Value) {
        if let Some(&piece) = self.lanes.pieces.get(&inst) {
            return self.load_piece(c, inst, piece);
        }
        match self.full && self.lanes.across.contains(&inst) {
            true => self.values.load_across(c, inst),
            false => self.values.widen(c, inst),
        }
    }
}

impl Hooks for Step<'_> {
    fn inst(&mut self, c: &mut Copier, inst: Value) -> bool {
        if self.lanes.varying.contains(&inst) {
            self.widen(c, inst);
        }
        false
    }

    fn block_start(&mut self, c: &mut Copier, block: Block) {
        self.varying_phis(c.g, block)
            .into_iter()
            .for_each(|phi| self.enter(c, phi));
    }

    fn edge(&mut self, c: &mut Copier, from: Block, to: Block) {
        for phi in self.varying_phis(c.g, to) {
            let parts = self.parts(c, c.g.incoming(phi, from));
            self.set(c.b, phi, &parts);
        }
    }

    /// Runs all but the last few iterations of an inner loop a group at a time.
    fn lead(&mut self, c: &mut Copier, inner: Loop) -> Option<Reg> {
        let (b, g) = (c.b, c.g);
        let &[block] = &g[inner].blocks[..] else {
            return None;
        };
        let rows: Vec<_> = g[block]
            .insts
            .iter()
            .copied()
            .filter(|inst| self.lanes.along.contains(inst))
            .collect();
        let last = c
            .plan
            .nest
            .exact_last(g, inner)
            .filter(|&last| !g.defines(self.of, last))?;
        if rows.is_empty() || g[block].insts.iter().any(|&inst| g[inst].op.is_write()) {
            return None;
        }
        let later = match self.prefetches_rows {
            true => self.next_rows(c, &rows),
            false => Vec::new(),
        };
        let mut done = b.word(0);
        for groups in (1..=1 + u32::from(self.is_broad)).rev() {
            let until = b.and(
                c.value(last),
                -i64::from(groups * GROUP_BITS / self.lanes.bits),
            );
            let later = if groups > 1 || !self.is_broad {
                &later[..]
            } else {
                &[]
            };
            self.walk(c, inner, groups, later, [done, until]);
            done = until;
        }
        c.set(g[inner].counter, done);
        None
    }

    fn hints(&self, _: &Copier, _: Loop) -> Hints {
        Hints::AS_WRITTEN
    }
}
