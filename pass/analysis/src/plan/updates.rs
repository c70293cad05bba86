//! Accesses that change an element by looking at that element alone.

use crate::model::*;
use crate::nest::{Access, Nest};
use std::collections::BTreeSet;

/// The widest element that a thread can skip the update of.
pub const MAX_OWNED_BYTES: i64 = 64;

/// An array of integers in which every access is part of an addition to one element.
#[derive(Clone)]
pub struct Tally {
    pub width: u32,
    /// Each update's load, addition and store.
    pub updates: Vec<[Value; 3]>,
    /// If the elements' values are used as well: how far each update moves one.
    pub cursor_step: Option<i64>,
}

impl Tally {
    pub fn find(g: &Graph, nest: &Nest, array: Value) -> Option<Tally> {
        let own = nest
            .accesses
            .iter()
            .filter(|access| access.array == array && !nest.relied.contains(&access.inst));
        let own: Vec<&Access> = own.collect();
        let Ty::Int(bits @ (8 | 16 | 32 | 64)) = g[own.first()?.inst].ty else {
            return None;
        };
        let (mut updates, mut steps, mut used) = (Vec::new(), BTreeSet::new(), false);
        for pair in own.chunks(2) {
            let &[load, store] = pair else { return None };
            let aligned = matches!(g[load.inst].op, Op::Load { align } if align >= bits / 8);
            let paired = g[store.inst].op.is_store()
                && load.form == store.form
                && g[load.inst].block == g[store.inst].block;
            if !aligned || !paired || g[load.inst].ty != Ty::Int(bits) {
                return None;
            }
            let sum = g[store.inst].args[1];
            let (added, sign) = match (&g[sum].op, &g[sum].args[..]) {
                (Op::Bin(Bin::Add), &[a, b]) if (a == load.inst) != (b == load.inst) => {
                    (if a == load.inst { b } else { a }, 1)
                }
                (Op::Bin(Bin::Sub), &[a, b]) if a == load.inst && b != a => (b, -1),
                _ => return None,
            };
            used |= [load.inst, sum]
                .iter()
                .any(|&value| nest.users(value).len() > 1 || nest.is_result(value));
            steps.insert(g.as_int(added).map(|added| added.saturating_mul(sign)));
            updates.push([load.inst, sum, store.inst]);
        }
        let cursor_step = match (used, &Vec::from_iter(steps)[..]) {
            (false, _) => None,
            (true, &[Some(step @ (1 | -1))]) => Some(step),
            _ => return None,
        };
        Some(Tally {
            width: bits / 8,
            updates,
            cursor_step,
        })
    }

    /// Whether all accesses to an array index it by a cursor of this one, and stay within the
    /// cursor's own element. Returns the extent of that element around `rest + slope * cursor`.
    pub fn indexes(&self, g: &Graph, nest: &Nest, accesses: &[&Access]) -> Option<Indexed> {
        let mut found: Option<Indexed> = None;
        for access in accesses {
            let cursor = access
                .form
                .values()
                .find(|value| self.updates.iter().any(|[load, ..]| load == value))?;
            let (rest, slope) = access.form.split(cursor)?;
            let (low, high) = (
                rest.offset(),
                rest.offset().checked_add(access.fixed_size()?)?,
            );
            let own = Indexed {
                base: rest.without_offset(),
                slope: slope.as_constant()?,
                low,
                high,
            };
            let all = found.get_or_insert(own.clone());
            (all.low, all.high) = (all.low.min(low), all.high.max(high));
            let fits = all.high.abs_diff(all.low) <= all.slope.unsigned_abs()
                && all.slope.unsigned_abs() < 1 << 16;
            if (&own.base, own.slope) != (&all.base, all.slope)
                || rest.varies_in(g, nest.top)
                || !fits
            {
                return None;
            }
        }
        found
    }
}

/// The addresses `base + slope * cursor + (low..high)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Indexed {
    pub base: crate::poly::Poly,
    pub slope: i64,
    pub low: i64,
    pub high: i64,
}

/// Whether a thread can run an iteration for the sake of some elements, and skip its work on the
/// others: whatever is read from a written array must go back to the same address and nowhere else.
pub fn are_self_contained(g: &Graph, nest: &Nest) -> bool {
    let written: BTreeSet<_> = nest
        .accesses
        .iter()
        .filter(|access| access.writes)
        .map(|access| access.array)
        .collect();
    let mut shared = nest
        .accesses
        .iter()
        .filter(|access| written.contains(&access.array) && !nest.relied.contains(&access.inst));
    shared.all(|access| {
        let (Op::Load { align } | Op::Store { align }) = g[access.inst].op else {
            return false;
        };
        let size = access.fixed_size().unwrap_or(i64::MAX);
        let alike = nest.accesses.iter().all(|other| {
            other.array != access.array
                || other.size == access.size
                || nest.relied.contains(&other.inst)
        });
        size <= MAX_OWNED_BYTES
            && i64::from(align) >= size
            && alike
            && (access.writes || only_returns(g, nest, access))
    })
}

fn only_returns(g: &Graph, nest: &Nest, load: &Access) -> bool {
    let (mut seen, mut work) = (BTreeSet::new(), vec![load.inst]);
    while let Some(value) = work.pop() {
        if nest.is_condition(value) || nest.is_result(value) {
            return false;
        }
        for &user in nest.users(value) {
            let inst = &g[user];
            let follows = match inst.op {
                Op::Store { .. } => {
                    let back = nest
                        .accesses
                        .iter()
                        .any(|store| store.inst == user && store.form == load.form);
                    if !back || inst.args[0] == value {
                        return false;
                    }
                    continue;
                }
                Op::Phi => g
                    .carrier(user)
                    .is_none_or(|of| of != nest.top && !load.form.varies_in(g, of)),
                _ => inst.op.is_pure() && inst.flags.contains(Flags::SAFE),
            };
            if !follows {
                return false;
            }
            if seen.insert(user) {
                work.push(user);
            }
        }
    }
    true
}
