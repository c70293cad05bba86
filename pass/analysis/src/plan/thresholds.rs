//! Loads whose value matters only if it reaches a threshold.
//!
//! In `if (mark[j] != i)` or `if (where[j] < start) ... else use(where[j])`, all values below the
//! threshold lead to the same behaviour. So a thread may read a stale one, if that and the true one
//! are both below every threshold that it met.

use crate::model::*;
use crate::nest::Nest;
use crate::span::Place;
use std::collections::BTreeSet;

pub struct Threshold {
    pub value: Value,
    /// The bits of the load, if it is compared as an unsigned number in a wider type.
    pub unsigned_bits: Option<u32>,
    /// The earliest place in an iteration at which the value is known.
    pub place: Place,
}

/// A comparison of the load, and its outcome for every value below the threshold.
struct Comparison {
    test: Value,
    if_below: bool,
    threshold: Threshold,
}

impl Threshold {
    /// The thresholds of a load, if nothing depends on its value unless that reaches one of them.
    pub fn all(g: &Graph, nest: &Nest, load: Value) -> Option<Vec<Threshold>> {
        matches!(g[load].ty, Ty::Int(8 | 16 | 32 | 64)).then_some(())?;
        let widened = nest.users(load).iter().copied();
        let widened = widened.filter(|&user| matches!(g[user].op, Op::Cast(Cast::Extend(_))));
        let comparisons: Vec<_> = std::iter::once(load)
            .chain(widened)
            .flat_map(|own| nest.users(own).iter().map(move |&test| (own, test)))
            .filter_map(|(own, test)| Comparison::of(g, nest, load, own, test))
            .collect();

        let (mut stale, mut work) = (BTreeSet::from([load]), vec![load]);
        while let Some(value) = work.pop() {
            if nest.is_result(value) || nest.is_condition(value) {
                return None;
            }
            for &user in nest.users(value) {
                let is_shielded =
                    |own: &Comparison| own.test == user || own.shields(g, value, user);
                if comparisons.iter().any(is_shielded) {
                    continue;
                }
                g[user].op.is_pure().then_some(())?;
                work.extend(stale.insert(user).then_some(user));
            }
        }
        let thresholds: Vec<_> = comparisons.into_iter().map(|own| own.threshold).collect();
        let are_sure = thresholds.iter().all(|own| !stale.contains(&own.value));
        (are_sure && !thresholds.is_empty()).then_some(thresholds)
    }
}

impl Comparison {
    /// `own` is the load, or the load widened.
    fn of(g: &Graph, nest: &Nest, load: Value, own: Value, test: Value) -> Option<Comparison> {
        let (pred, value) = match (&g[test].op, &g[test].args[..]) {
            (&Op::Cmp(pred), &[left, right]) if left == own => (pred, right),
            (&Op::Cmp(pred), &[left, _]) => (pred.swapped(), left),
            _ => return None,
        };
        g[value].ty.integer_bits()?;
        let is_unsigned = g[own].op == Op::Cast(Cast::Extend(Sign::Unsigned));
        let if_below = match pred {
            Pred::Eq | Pred::Ne => pred == Pred::Ne,
            _ if is_unsigned => return None,
            Pred::Lt(Sign::Signed) | Pred::Le(Sign::Signed) => true,
            Pred::Gt(Sign::Signed) | Pred::Ge(Sign::Signed) => false,
            _ => return None,
        };
        let outermost = g
            .loops_around(g.block_of(test))
            .take_while(|&of| of != nest.top && !g.defines(of, value))
            .last();
        let threshold = Threshold {
            value,
            unsigned_bits: g[load].ty.integer_bits().filter(|_| is_unsigned),
            place: outermost.map_or(Place::Before(test), |of| Place::End(g[of].preheader)),
        };
        Some(Comparison {
            test,
            if_below,
            threshold,
        })
    }

    /// Whether `user` takes `value` only where the load has reached the threshold.
    fn shields(&self, g: &Graph, value: Value, user: Value) -> bool {
        let Inst { op, args, .. } = &g[user];
        let reached = usize::from(self.if_below);
        let is_past_test = |block: Block| {
            let mut above = std::iter::successors(Some(block), |&own| g[own].idom);
            above.any(|own| match g[own].preds[..] {
                [from] => {
                    matches!(g[from].exit, Exit::Branch(by) if by == self.test)
                        && g[from].succs[reached] == own
                        && g[from].succs[1 - reached] != own
                }
                _ => false,
            })
        };
        match op {
            Op::Select if args[0] == self.test && args[2 - reached] != value => true,
            Op::Phi => (args.iter().zip(&g[g.block_of(user)].preds))
                .all(|(&arg, &from)| arg != value || is_past_test(from)),
            _ => is_past_test(g.block_of(user)),
        }
    }
}
