//! Accesses that change an element by looking at that element alone.

use super::conflicts::Conflict;
use crate::model::*;
use crate::nest::{Access, Nest};
use crate::poly::Poly;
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
    /// How far each update moves an element, if that is one constant.
    pub step: Option<i64>,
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
            used |= [load.inst, sum].iter().any(|&value| {
                nest.users(value).len() > 1 || nest.is_result(value) || nest.is_condition(value)
            });
            steps.insert(g.as_int(added).map(|added| added.saturating_mul(sign)));
            updates.push([load.inst, sum, store.inst]);
        }
        let step = steps
            .first()
            .copied()
            .flatten()
            .filter(|_| steps.len() == 1);
        let cursor_step = match (used, step) {
            (false, _) => None,
            (true, Some(1 | -1)) => step,
            _ => return None,
        };
        Some(Tally {
            width: bits / 8,
            updates,
            cursor_step,
            step,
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
    pub base: Poly,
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

/// An array of stamps: each iteration stores only its own, and asks of an element only whether it
/// holds that. Stamps rise, so on a copy that starts below them all the answers are the same.
pub struct Marker {
    pub width: u32,
    /// The first iteration's stamp, and how much greater each is than the last.
    pub first: Poly,
    pub step: i64,
}

impl Marker {
    pub fn find(g: &Graph, nest: &Nest, conflict: &Conflict) -> Option<Marker> {
        let store = conflict
            .accesses(nest)
            .find(|access| access.writes)
            .filter(|write| g[write.inst].op.is_store())?;
        let stamp = g[store.inst].args[1];
        let (Ty::Int(bits @ (32 | 64)), form) = (g[stamp].ty, nest.forms.of(g, stamp)) else {
            return None;
        };
        let (first, step) = form.affine_in(g, nest.top)?;
        // The runtime checks that stamps are not negative and do not wrap, and then widening them
        // changes nothing.
        let is_stamp = |value: Value| nest.forms.of(g, value) == form;
        let only_tested = |value: Value, widened: &dyn Fn(Value) -> bool| {
            let is_test = |user: Value| match (&g[user].op, &g[user].args[..]) {
                (&Op::Cmp(pred), &[left, right]) => {
                    let (pred, other) = if left == value {
                        (pred, right)
                    } else {
                        (pred.swapped(), left)
                    };
                    is_stamp(other)
                        && matches!(
                            pred,
                            Pred::Eq | Pred::Ne | Pred::Lt(Sign::Signed) | Pred::Ge(Sign::Signed)
                        )
                }
                (Op::Cast(Cast::Extend(_)), _) => widened(user),
                _ => false,
            };
            !nest.is_result(value)
                && !nest.is_condition(value)
                && nest.users(value).iter().all(|&user| is_test(user))
        };
        let is_wide_test = |wide: Value| {
            let signed = g[wide].op == Op::Cast(Cast::Extend(Sign::Signed));
            let equates = nest
                .users(wide)
                .iter()
                .all(|&user| matches!(g[user].op, Op::Cmp(Pred::Eq | Pred::Ne)));
            (signed || equates) && only_tested(wide, &|_| false)
        };
        let fits = |access: &Access| match g[access.inst].op {
            Op::Store { align } => {
                align >= bits / 8
                    && g[g[access.inst].args[1]].ty == Ty::Int(bits)
                    && is_stamp(g[access.inst].args[1])
            }
            Op::Load { align } => {
                align >= bits / 8
                    && g[access.inst].ty == Ty::Int(bits)
                    && only_tested(access.inst, &is_wide_test)
            }
            _ => false,
        };
        let step = step
            .as_constant()
            .filter(|step| (1..1 << 16).contains(step))?;
        let is_read = conflict.accesses(nest).any(|access| !access.writes);
        (is_read && conflict.accesses(nest).all(fits)).then_some(Marker {
            width: bits / 8,
            first,
            step,
        })
    }
}
