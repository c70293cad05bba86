//! Induction variables and trip counts.

use crate::model::*;

/// Stands for the last iteration of a loop that its test does not end. No loop gets so far, and
/// none with such a count is dispatched.
const NEVER: i64 = 1 << 62;

/// A carried value that moves by the same amount in each iteration.
pub struct Induction {
    pub first: Value,
    /// The step is the sum of these values times their factors.
    pub step: Vec<(Value, i64)>,
    /// The ways in which it does not wrap.
    pub flags: Flags,
}

impl Induction {
    pub fn of(g: &Graph, phi: Value) -> Option<Induction> {
        let carrier = g.carrier(phi)?;
        g[phi].ty.integer_bits()?;
        let (first, mut value) = g.first_and_next(phi);
        let mut found = Induction {
            first,
            step: Vec::new(),
            flags: Flags::NSW | Flags::NUW,
        };
        while value != phi {
            let inst = &g[value];
            let (rest, step, factor) = match inst.op {
                Op::Bin(Bin::Add) if g.defines(carrier, inst.args[1]) => (1, 0, 1),
                Op::Bin(Bin::Add) => (0, 1, 1),
                Op::Bin(Bin::Sub) => (0, 1, -1),
                Op::Index(scale) => (0, 1, scale),
                _ => return None,
            };
            if g.defines(carrier, inst.args[step]) {
                return None;
            }
            found.step.push((inst.args[step], factor));
            found.flags &= inst.flags;
            value = inst.args[rest];
        }
        Some(found)
    }

    fn constant_step(&self, g: &Graph) -> Option<i64> {
        self.step.iter().try_fold(0i64, |sum, &(value, factor)| {
            sum.checked_add(g.as_int(value)?.checked_mul(factor)?)
        })
    }
}

/// How long a loop runs.
#[derive(Clone, Copy)]
pub struct Trips {
    /// The greatest value that the loop's counter can reach, as a word known before the loop.
    pub last: Value,
    /// The block whose test sets that bound.
    pub test: Block,
    /// The comparison in that test, and its value while the counter is below `last`.
    pub compare: (Value, bool),
    /// That test alone decides the block's branch.
    pub plain: bool,
}

/// What a count may take for granted.
#[derive(Clone, Copy)]
struct Terms {
    /// The loop has no other exit.
    only: bool,
    /// The count may be `NEVER` for a loop that does end.
    hopeful: bool,
}

impl Trips {
    pub fn of(g: &mut Graph, of: Loop) -> Option<Trips> {
        Trips::find(g, of, false)
    }

    /// The same for a loop that runs as it was if its count is huge. Its variable may be one that
    /// can wrap, or whose step may lead away: the count is huge whenever that could happen.
    pub fn of_dispatched(g: &mut Graph, of: Loop) -> Option<Trips> {
        Trips::find(g, of, false).or_else(|| Trips::find(g, of, true))
    }

    fn find(g: &mut Graph, of: Loop, hopeful: bool) -> Option<Trips> {
        let exits: Vec<_> = g.exits(of).collect();
        let latch = g[of].latch;
        for &(test, to) in exits.iter().rev() {
            let Exit::Branch(condition) = g[test].exit else {
                continue;
            };
            if !g.dominates(test, latch) || g[test].owner != Some(of) {
                continue;
            }
            let stays_on = g[test].succs[0] != to;
            let plain = matches!(g[condition].op, Op::Cmp(_));
            let only = exits.len() == 1 && plain;
            if let Some((last, compare)) =
                bound_by(g, of, condition, stays_on, Terms { only, hopeful })
            {
                return Some(Trips {
                    last,
                    test,
                    compare,
                    plain,
                });
            }
        }
        None
    }
}

/// The operands of a logical `and` (if `value` is true) or `or`, in either spelling.
pub fn both_must_be(g: &Graph, condition: Value, value: bool) -> Option<[Value; 2]> {
    let args = &g[condition].args;
    match (&g[condition].op, value) {
        (Op::Bin(Bin::And), true) | (Op::Bin(Bin::Or), false) => Some([args[0], args[1]]),
        (Op::Select, true) if g.as_int(args[2]) == Some(0) => Some([args[0], args[1]]),
        (Op::Select, false) if g.as_int(args[1]) == Some(-1) => Some([args[0], args[2]]),
        _ => None,
    }
}

/// An iteration in which `condition` differs from `stays_on`, and the comparison that says so.
fn bound_by(
    g: &mut Graph,
    of: Loop,
    condition: Value,
    stays_on: bool,
    terms: Terms,
) -> Option<(Value, (Value, bool))> {
    if let Some(parts) = both_must_be(g, condition, stays_on) {
        return parts
            .into_iter()
            .find_map(|part| bound_by(g, of, part, stays_on, terms));
    }
    Some((
        first_failure(g, of, condition, stays_on, terms)?,
        (condition, stays_on),
    ))
}

/// The first iteration in which a comparison differs from `stays_on`.
fn first_failure(
    g: &mut Graph,
    of: Loop,
    condition: Value,
    stays_on: bool,
    Terms { only, hopeful }: Terms,
) -> Option<Value> {
    let Op::Cmp(mut pred) = g[condition].op else {
        return None;
    };
    let (mut moving, mut bound) = (g[condition].args[0], g[condition].args[1]);
    if g.defines(of, bound) {
        (moving, bound, pred) = (bound, moving, pred.swapped());
    }
    if g.defines(of, bound) || g[bound].ty.integer_bits().is_none_or(|bits| bits == 1) {
        return None;
    }
    let pred = if stays_on { pred } else { pred.negated() };
    let walk = Walk::of(g, of, moving)?;
    let step = walk.induction.constant_step(g);
    let (sign, up, inclusive) = match pred {
        Pred::Eq => return None,
        Pred::Ne => (None, step? > 0, false),
        Pred::Lt(sign) => (Some(sign), true, false),
        Pred::Le(sign) => (Some(sign), true, true),
        Pred::Gt(sign) => (Some(sign), false, false),
        Pred::Ge(sign) => (Some(sign), false, true),
    };
    // A unit step cannot jump over a strict bound. Any other walk must not wrap.
    let unit = step.is_some_and(|step| step.unsigned_abs() == 1);
    let no_wrap = sign.map_or(Flags::NSW | Flags::NUW, Flags::no_wrap);
    let may_wrap = (inclusive || !unit) && !walk.flags.intersects(no_wrap);
    let checked = sign.filter(|_| hopeful && g[moving].ty != Ty::Ptr);
    if may_wrap && checked.is_none() {
        return None;
    }
    // What must hold at run time for the count to be right.
    let mut provisos = Vec::new();
    let (zero, one) = (g.int(Ty::WORD, 0), g.int(Ty::WORD, 1));
    let pace = match (step, &walk.induction.step[..]) {
        (Some(step), _) if step != 0 && (step > 0) == up => g.int(Ty::WORD, step.checked_abs()?),
        // A step that leads away from the only exit would overflow, or never end.
        (None, &[(step, 1)])
            if only
                && up
                && g[of].finite
                && walk.flags.contains(Flags::NSW)
                && sign == Some(Sign::Signed)
                && g[step].ty == g[moving].ty =>
        {
            let step = g.derive_word(step, Sign::Signed);
            g.derive_bin(Bin::SMax, step, one, Flags::empty())
        }
        (None, &[(step, factor @ (1 | -1))]) if checked.is_some() => {
            let mut step = g.derive_word(step, Sign::Signed);
            if (factor > 0) != up {
                step = g.derive_bin(Bin::Sub, zero, step, Flags::empty());
            }
            provisos.push(g.derive_test(zero, Pred::SLT, step));
            g.derive_bin(Bin::SMax, step, one, Flags::empty())
        }
        _ => return None,
    };
    if let Some(sign) = checked {
        // One step from the bound must still fit the type.
        let ty = g[bound].ty;
        let least = match sign {
            Sign::Signed => i64::MIN >> (64 - ty.integer_bits()?),
            Sign::Unsigned => 0,
        };
        let edge = g.int(ty, if up { !least } else { least });
        let (from, to) = if up { (bound, edge) } else { (edge, bound) };
        let room = g.derive_bin(Bin::Sub, to, from, Flags::empty());
        let room = g.derive_word(room, Sign::Unsigned);
        provisos.push(g.derive_test(pace, Pred::ULE, room));
    }
    let start = walk.first;
    let (low, high) = if up { (start, bound) } else { (bound, start) };
    let divide = |g: &mut Graph, gap| match unit {
        true => gap,
        false => g.derive_bin(Bin::UDiv, gap, pace, Flags::empty()),
    };
    let [low_int, high_int] = [low, high].map(|end| match g[end].ty {
        Ty::Ptr => g.derive_word(end, Sign::Unsigned),
        _ => end,
    });
    let gap = g.derive_bin(Bin::Sub, high_int, low_int, Flags::empty());
    let gap = g.derive_word(gap, Sign::Unsigned);
    let Some(sign) = sign else {
        // A walk can step over its bound, and leave by another exit.
        if !unit && !only {
            let rest = g.derive_bin(Bin::URem, gap, pace, Flags::empty());
            provisos.push(g.derive_test(rest, Pred::ULE, zero));
        }
        let last = divide(g, gap);
        return Some(provided(g, last, provisos));
    };

    let last = if unit && !inclusive {
        gap
    } else {
        let reach = if inclusive {
            gap
        } else {
            g.derive_bin(Bin::Sub, gap, one, Flags::empty())
        };
        let steps = divide(g, reach);
        g.derive_bin(Bin::Add, steps, one, Flags::empty())
    };
    let goes_on = if inclusive {
        Pred::Le(sign)
    } else {
        Pred::Lt(sign)
    };
    let goes_on = g.derive_test(low, goes_on, high);
    let last = g.derive(Op::Select, Ty::WORD, &[goes_on, last, zero], Flags::empty());
    Some(provided(g, last, provisos))
}

fn provided(g: &mut Graph, last: Value, provisos: Vec<Value>) -> Value {
    let never = g.int(Ty::WORD, NEVER);
    provisos.into_iter().fold(last, |last, holds| {
        g.derive(Op::Select, Ty::WORD, &[holds, last, never], Flags::empty())
    })
}

/// A value that moves in step with an induction variable.
struct Walk {
    induction: Induction,
    /// Its value in the first iteration.
    first: Value,
    /// The ways in which it does not wrap.
    flags: Flags,
}

impl Walk {
    fn of(g: &mut Graph, of: Loop, value: Value) -> Option<Walk> {
        if g.carrier(value) == Some(of) {
            let induction = Induction::of(g, value)?;
            let flags = no_wrap(&g[value], induction.flags);
            return Some(Walk {
                first: induction.first,
                flags,
                induction,
            });
        }
        let Inst {
            mut op,
            ty,
            mut args,
            mut flags,
            ..
        } = g[value].clone();
        if op == Op::Bin(Bin::Or) && flags.contains(Flags::DISJOINT) {
            (op, flags) = (Op::Bin(Bin::Add), Flags::NSW | Flags::NUW);
        }
        let mut moving = (0..args.len()).filter(|&at| g.defines(of, args[at]));
        let (Some(at), None) = (moving.next(), moving.next()) else {
            return None;
        };
        let follows = match op {
            Op::Bin(Bin::Add) | Op::Cast(Cast::Trunc | Cast::Extend(_) | Cast::PtrToInt) => true,
            Op::Bin(Bin::Sub) | Op::Index(_) => at == 0,
            _ => false,
        };
        let mut walk = if follows {
            Walk::of(g, of, args[at])?
        } else {
            return None;
        };
        walk.flags = match op {
            Op::Cast(Cast::Extend(sign)) if !walk.flags.contains(Flags::no_wrap(sign)) => {
                return None;
            }
            Op::Cast(Cast::Extend(Sign::Signed)) => Flags::NSW,
            Op::Cast(Cast::Extend(Sign::Unsigned)) => Flags::NSW | Flags::NUW,
            Op::Cast(Cast::PtrToInt) if ty == Ty::WORD => walk.flags,
            _ => walk.flags & no_wrap(&g[value], flags),
        };
        args[at] = walk.first;
        walk.first = g.derive(op, ty, &args, flags & Flags::POISON);
        Some(walk)
    }
}

/// A pointer that stays inside its object wraps in neither way.
fn no_wrap(inst: &Inst, flags: Flags) -> Flags {
    match inst.ty {
        Ty::Ptr if flags.contains(Flags::NSW) => Flags::NSW | Flags::NUW,
        Ty::Ptr => Flags::empty(),
        _ => flags,
    }
}
