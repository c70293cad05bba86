//! A carried value's *web*: everything in the nest that is computed from it.

use crate::model::*;
use crate::nest::Nest;
use std::collections::BTreeSet;

pub(super) type Web = BTreeSet<Value>;

pub(super) fn web(g: &Graph, nest: &Nest, phi: Value, follows: impl Fn(Value) -> bool) -> Web {
    let (mut web, mut work) = (Web::from([phi]), vec![phi]);
    while let Some(value) = work.pop() {
        for &user in nest.users(value) {
            if follows(user) && web.insert(user) && g.carrier(user) != Some(nest.top) {
                work.push(user);
            }
        }
    }
    web
}

/// Whether nothing in the web matters but the phi's own next value.
pub(super) fn is_closed(g: &Graph, nest: &Nest, phi: Value, web: &Web) -> bool {
    let next = g.first_and_next(phi).1;
    web.contains(&next)
        && web.iter().all(|&member| {
            let computes = g[member].op.is_pure() && g[member].flags.contains(Flags::SAFE)
                || g[member].op == Op::Phi;
            let own = member == phi || g.carrier(member) != Some(nest.top);
            computes
                && own
                && !nest.is_condition(member)
                && (member == next || !nest.is_result(member))
        })
}

/// Whether the member is one of its operands, chosen by something outside the web.
pub(super) fn only_passes(g: &Graph, member: Value, web: &Web) -> bool {
    g[member].op == Op::Phi || g[member].op == Op::Select && !web.contains(&g[member].args[0])
}

/// Whether, besides, it can be nothing but the web's value.
pub(super) fn keeps(g: &Graph, nest: &Nest, member: Value, web: &Web) -> bool {
    let mut operands = g[member]
        .args
        .iter()
        .skip(usize::from(g[member].op == Op::Select));
    g.carrier(member) == Some(nest.top)
        || only_passes(g, member, web) && operands.all(|arg| web.contains(arg))
}
