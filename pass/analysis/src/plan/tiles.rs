//! Loops that update dense rows, and can be run for a few columns at a time.
//!
//! The loop along a row then has a constant length, and becomes a few vector operations. That is
//! right if an element is used in only one column: all that the loop reads is apart from the rows,
//! or is the element that it updates, and any two rows are the same or have nothing in common.

use super::{Jam, Plan};
use crate::memory::moved_value;
use crate::model::*;
use crate::nest::{Access, Nest};
use crate::poly::Poly;
use std::collections::BTreeSet;

pub struct Tiles {
    pub store: Value,
    /// The address of an iteration's row.
    pub start: Poly,
    /// The loads of the element that is stored.
    pub own: Vec<Value>,
    /// The instructions that work on a vector of columns.
    pub wide: BTreeSet<Value>,
    /// Unless all iterations update one row: the bytes that rows lie a multiple of apart. They
    /// must be no longer.
    pub pitch: Option<Poly>,
}

impl Tiles {
    pub fn of(g: &Graph, plan: &Plan, of: Loop, jam: &Jam) -> Option<Tiles> {
        let accesses = plan.nest.accesses_in(g, of);
        let store = accesses.clone().find(|access| access.writes)?;
        let ty = g[moved_value(g, store.inst)].ty;
        let loads = accesses.filter(|access| !access.writes);
        let own: Vec<_> = loads
            .clone()
            .filter(|load| !plan.are_apart(store.inst, load.inst))
            .collect();
        let is_own = |load: &&Access| {
            load.form == store.form && g[load.inst].ty == ty && g.defines(jam.inner, load.inst)
        };
        (matches!(ty, Ty::Float(_)) && own.iter().all(is_own)).then_some(())?;
        let along = loads.filter(|load| load.form.varies_in(g, jam.inner));
        let wide = widened(g, &plan.nest, jam.inner, along.map(|load| load.inst))?;
        let (start, _) = store.form.split(g[jam.inner].counter)?;
        let pitch = match jam.holds {
            true => None,
            false => Some(pitch(g, &plan.nest, of, &start, store)?),
        };
        wide.contains(&store.inst).then(|| Tiles {
            store: store.inst,
            start,
            own: own.iter().map(|load| load.inst).collect(),
            wide,
            pitch,
        })
    }
}

/// The loads and all that follows from them, if that is float arithmetic in which nothing else
/// differs between columns.
fn widened(
    g: &Graph,
    nest: &Nest,
    inner: Loop,
    loads: impl Iterator<Item = Value>,
) -> Option<BTreeSet<Value>> {
    let (mut wide, mut work) = (BTreeSet::new(), Vec::from_iter(loads));
    while let Some(value) = work.pop() {
        if wide.insert(value) {
            work.extend(nest.users(value));
        }
    }
    let is_known =
        |arg: &Value| wide.contains(arg) || !g.defines(inner, *arg) || g[*arg].op.is_load();
    let fits = |&value: &Value| {
        let Inst { op, ty, args, .. } = &g[value];
        let is_float = matches!(ty, Ty::Float(_));
        match op {
            Op::Load { .. } => is_float && !wide.contains(&args[0]),
            Op::Store { .. } => !wide.contains(&args[0]),
            Op::FloatCmp(_) => args.iter().all(is_known),
            Op::Float(_) | Op::Cast(Cast::Resize) | Op::Select => {
                is_float && args.iter().all(is_known)
            }
            _ => false,
        }
    };
    wide.iter().all(fits).then_some(wide)
}

/// What the one index that chooses a row is multiplied by, if that product cannot wrap.
fn pitch(g: &Graph, nest: &Nest, of: Loop, start: &Poly, store: &Access) -> Option<Poly> {
    let index = start.values().find(|&value| g.defines(of, value))?;
    let (rest, pitch) = start.split(index)?;
    let is_exact = |value: Value| {
        g[value].flags.contains(Flags::NSW)
            || !matches!(g[value].op, Op::Bin(Bin::Mul | Bin::Shl) | Op::Index(_))
    };
    let is_small = g[index].ty.bytes() <= 4
        || nest
            .sources(g, vec![store.address])
            .into_iter()
            .all(is_exact);
    (is_small && !rest.varies_in(g, of) && !pitch.varies_in(g, of)).then_some(pitch)
}
