//! Values that one associative operation combines.

use super::web::{Web, keeps, only_passes};
use crate::model::*;
use crate::nest::Nest;

/// The one associative operation that `members` apply to the value, with operands outside `web`.
pub(super) fn combiner(g: &Graph, nest: &Nest, members: &Web, web: &Web) -> Option<Op> {
    let mut found = None;
    for &member in members {
        if keeps(g, nest, member, members) && only_passes(g, member, web) {
            continue;
        }
        let own: Vec<_> = g[member].args.iter().map(|arg| web.contains(arg)).collect();
        let op = match (&g[member].op, &own[..]) {
            (Op::Bin(Bin::Sub), [true, false]) if g[member].ty.integer_bits().is_some() => {
                Op::Bin(Bin::Add)
            }
            (Op::Index(_), [true, false]) => Op::Index(1),
            (op, [true, false] | [false, true]) if identity(op, g[member].ty).is_some() => {
                op.clone()
            }
            _ => return None,
        };
        if *found.get_or_insert(op.clone()) != op {
            return None;
        }
    }
    found
}

/// Whether no value that a float reduction sees is a negative zero. Which of two zeros `fmin` and
/// `fmax` return depends on the order of their operands.
pub(super) fn has_one_zero(g: &Graph, phi: Value, web: &Web) -> bool {
    let first = &g[g.first_and_next(phi).0];
    let steps = web
        .iter()
        .filter(|&&member| matches!(g[member].op, Op::Float(_)));
    let mut operands = steps.flat_map(|&step| &g[step].args);
    first.op == Op::Constant
        && first.flags.contains(Flags::NNEG)
        && operands.all(|arg| web.contains(arg) || g[*arg].op == Op::Float(Float::Abs))
}

/// The bits of the value that an associative operation leaves others unchanged by.
pub fn identity(op: &Op, ty: Ty) -> Option<i64> {
    match (op, ty) {
        (Op::Float(Float::MinNum | Float::MaxNum), Ty::Float(bits @ (32 | 64))) => {
            Some(i64::MAX >> (64 - bits))
        }
        (Op::Bin(bin), Ty::Int(bits @ ..=64)) => match bin {
            Bin::Add | Bin::Or | Bin::Xor | Bin::UMax => Some(0),
            Bin::Mul => Some(1),
            Bin::And | Bin::UMin => Some(-1),
            Bin::SMin => Some(i64::MAX >> (64 - bits)),
            Bin::SMax => Some(i64::MIN >> (64 - bits)),
            _ => None,
        },
        _ => None,
    }
}
