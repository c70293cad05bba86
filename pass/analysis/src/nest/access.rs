//! The memory accesses of a nest, and which of them can meet.

use super::Nest;
use crate::host::{Host, Touched};
use crate::memory;
use crate::model::*;
use crate::obstacle::{MAX_ACCESSES, Obstacle};
use crate::poly::Poly;
use rustc_hash::FxHashMap;

/// Accesses of two types that start further apart in one object are to two arrays of a record.
const MAX_RETYPED_GAP: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Fixed(i64),
    Varying(Value),
}

/// One read or write. A copy is one of each.
#[derive(Clone, Debug)]
pub struct Access {
    pub inst: Value,
    pub address: Value,
    pub form: Poly,
    pub size: Size,
    pub writes: bool,
    /// See [`memory::array`].
    pub array: Value,
}

impl Access {
    pub fn fixed_size(&self) -> Option<i64> {
        match self.size {
            Size::Fixed(bytes) => Some(bytes),
            Size::Varying(_) => None,
        }
    }

    /// Whether, in any two iterations or in one, this write and `other` may touch the same byte.
    pub fn may_hit(&self, other: &Access, g: &Graph, host: &dyn Host, top: Loop) -> bool {
        self.writes
            && !self.interleaves(other, g, top)
            && memory::may_write_part(g, host, self.inst, (other.inst, !other.writes), Some(top))
    }

    /// Whether this write, which does not hit `other` by their types, may still give new contents
    /// of another type to memory that `other` has used, as when an array is narrowed in place.
    /// A place that every iteration uses keeps its type.
    pub fn may_retype(&self, other: &Access, g: &Graph, host: &dyn Host, top: Loop) -> bool {
        let may_share = if self.array == other.array {
            other.form.plus(&self.form, -1).offset().unsigned_abs() <= MAX_RETYPED_GAP
        } else {
            let objects = [self, other].map(|own| memory::object(g, own.address));
            objects[0] == objects[1] || !(self.is_declared(g) || other.is_declared(g))
        };
        let (Some(writer), Some(inst)) = (g[self.inst].origin, g[other.inst].origin) else {
            return false;
        };
        let source = !other.writes;
        may_share
            && [self, other].iter().all(|own| own.form.varies_in(g, top))
            && !self.interleaves(other, g, top)
            && host.may_retype(writer, Touched { inst, source }, g[g[top].header].origin)
    }

    /// Whether it is to a variable, which keeps its type, and not to allocated memory.
    fn is_declared(&self, g: &Graph) -> bool {
        matches!(
            g[memory::object(g, self.address)].op,
            Op::Stack { .. } | Op::Constant
        )
    }

    /// Whether the two are different fields of records of one size, or different fixed places.
    fn interleaves(&self, other: &Access, g: &Graph, top: Loop) -> bool {
        let (Some(own_size), Some(other_size)) = (self.fixed_size(), other.fixed_size()) else {
            return false;
        };
        let varies =
            |product: &[crate::poly::Leaf]| product.iter().any(|leaf| g.defines(top, leaf.value));
        let gap = other.form.plus(&self.form, -1);
        let moving = self
            .form
            .terms()
            .chain(other.form.terms())
            .filter(|(product, _)| varies(product));
        let fixed = gap
            .terms()
            .filter(|(product, _)| !product.is_empty() && !varies(product));
        // Only a power of two divides addresses that are known modulo 2^64, but a record of any
        // other size is never indexed so far that its address wraps.
        let period = moving
            .chain(fixed)
            .fold(0, |period, (_, factor)| gcd(period, factor.unsigned_abs()));
        let gap = i128::from(gap.offset());
        if period == 0 {
            return gap >= own_size.into() || -gap >= other_size.into();
        }
        let gap = gap.rem_euclid(period.into());
        gap >= own_size.into() && gap + i128::from(other_size) <= period.into()
    }

    /// Whether both move by one constant stride that is wide enough to hold them, so that they
    /// can meet only within an iteration.
    pub fn in_lockstep(&self, other: &Access, g: &Graph, top: Loop) -> bool {
        let apart = || {
            let stride = self.form.affine_in(g, top)?.1.as_constant()?;
            let gap = other.form.plus(&self.form, -1).as_constant()?;
            let width = self
                .fixed_size()?
                .max(gap.checked_add(other.fixed_size()?)?)
                .checked_sub(gap.min(0))?;
            Some(width as u64 <= stride.unsigned_abs() && stride.unsigned_abs() < 1 << 24)
        };
        apart().unwrap_or(false)
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Nest {
    /// The instructions of the nest, with what was hoisted out of it first.
    pub fn insts<'g>(&self, g: &'g Graph) -> impl Iterator<Item = Value> + use<'g> {
        g[g[self.top].preheader]
            .insts
            .iter()
            .copied()
            .chain(g.insts(self.top))
    }

    pub fn accesses_in<'a>(
        &'a self,
        g: &'a Graph,
        of: Loop,
    ) -> impl Iterator<Item = &'a Access> + Clone {
        self.accesses
            .iter()
            .filter(move |access| g.defines(of, access.inst))
    }

    /// The fixed addresses that may be that of `errno`, which the runtime and libm change.
    pub fn errno_suspects(&self, g: &Graph) -> Vec<Value> {
        let is_suspect = |access: &&Access| {
            access.size == Size::Fixed(4)
                && !g.defines(self.top, access.address)
                && !access.is_declared(g)
        };
        let suspects = self.accesses.iter().filter(is_suspect);
        suspects.map(|access| access.address).collect()
    }

    /// Lists the accesses, and finds the steady loads among them.
    pub(super) fn find_accesses(&mut self, g: &Graph, host: &dyn Host) -> Result<(), Obstacle> {
        self.accesses.clear();
        for inst in self.insts(g) {
            let args = &g[inst].args;
            let bytes = |value: Value| Size::Fixed(g[value].ty.bytes().into());
            let length = || {
                g.as_int(args[2])
                    .map_or(Size::Varying(args[2]), Size::Fixed)
            };
            let parts = match g[inst].op {
                Op::Load { .. } => vec![(args[0], bytes(inst), false)],
                Op::Store { .. } => vec![(args[0], bytes(args[1]), true)],
                Op::Fill => vec![(args[0], length(), true)],
                Op::Copy => vec![(args[1], length(), false), (args[0], length(), true)],
                _ => continue,
            };
            for (address, size, writes) in parts {
                if !self.is_local(g, address) {
                    let (form, array) = (
                        self.forms.of(g, address),
                        memory::array(g, address, self.top),
                    );
                    self.accesses.push(Access {
                        inst,
                        address,
                        form,
                        size,
                        writes,
                        array,
                    });
                }
            }
        }
        if self.accesses.len() > MAX_ACCESSES {
            return Err(Obstacle::TooLarge);
        }
        self.join_reloaded_arrays(g);
        self.join_work_arrays(g);
        let moves = |access: &Access| access.form.varies_in(g, self.top);
        let loads = self
            .accesses
            .iter()
            .filter(|access| g[access.inst].op.is_load());
        let steady = loads.filter(|load| {
            // A field beside an embedded array is not meant by the stores to that array.
            let meant = |write: &&Access| {
                write.array == load.array
                    && (moves(load) || !moves(write) || !self.steers(g, load.inst))
            };
            self.relied.contains(&load.inst)
                || !self
                    .accesses
                    .iter()
                    .filter(meant)
                    .any(|write| write.may_hit(load, g, host, self.top))
        });
        self.steady = steady.map(|load| load.inst).collect();
        Ok(())
    }

    /// Pointers that are loaded from one place, such as a field of a record, are one array.
    fn join_reloaded_arrays(&mut self, g: &Graph) {
        let mut first = FxHashMap::default();
        for access in self
            .accesses
            .iter_mut()
            .filter(|access| g[access.array].op.is_load() && g.defines(self.top, access.array))
        {
            let place = self.forms.of(g, g[access.array].args[0]);
            if !place.varies_in(g, self.top) {
                access.array = *first.entry(place).or_insert(access.array);
            }
        }
    }

    /// LLVM works out `&work[m]` before the loop, which makes it look like an array of its own.
    /// If every iteration writes the same part of `work`, it is more likely to be that part.
    fn join_work_arrays(&mut self, g: &Graph) {
        let is_rewritten = |access: &&Access| access.writes && !self.follows_top(g, access.address);
        let work = self.accesses.iter().filter(is_rewritten);
        let work: Vec<_> = work.map(|access| access.array).collect();
        for at in 0..self.accesses.len() {
            let Access { address, array, .. } = self.accesses[at];
            let is_element = !g.defines(self.top, address);
            let bases = std::iter::successors(Some(array), |&step| {
                let in_source = g[step].flags.contains(Flags::NSW) && !is_element;
                (matches!(g[step].op, Op::Index(_)) && !in_source)
                    .then(|| memory::array(g, g[step].args[0], self.top))
            });
            if let Some(base) = bases.filter(|base| work.contains(base)).last()
                && !self.follows_top(g, address)
            {
                self.accesses[at].array = base;
            }
        }
    }

    /// Whether the load gives an integer or a pointer, on which addresses and bounds can depend.
    fn steers(&self, g: &Graph, load: Value) -> bool {
        g[load].ty.integer_bits().is_some()
    }
}
