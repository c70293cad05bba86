//! Bodies that make only the updates of the addresses which their thread owns.

use super::bounds::Range;
use super::copier::{Copier, FINISHED, Unchanged};
use crate::code::*;
use crate::model::*;
use crate::nest::Access;
use crate::plan::{Array, MAX_OWNED_BYTES, Slot, is_self_contained};

pub struct Mask<'p> {
    arrays: &'p [Array],
    /// What the body reads and writes in place of others' elements.
    nowhere: Reg,
}

/// A word of the thread's `compass_abi::Ownership`.
fn given(c: &Copier, slot: Slot) -> Reg {
    c.b.on_entry(|| c.b.read(Ty::WORD, c.params.extra, slot))
}

fn is_written(c: &Copier, access: &Access) -> bool {
    let mut all = c.plan.nest.accesses.iter();
    all.any(|write| write.writes && write.array == access.array)
}

impl<'p> Mask<'p> {
    pub fn new(c: &Copier, arrays: &'p [Array]) -> Self {
        let (b, nowhere) = (
            c.b,
            c.b.stack(MAX_OWNED_BYTES as u64, MAX_OWNED_BYTES as u32),
        );
        (0..MAX_OWNED_BYTES as Slot / 8).for_each(|slot| b.write(nowhere, slot, b.word(0)));
        Mask { arrays, nowhere }
    }

    /// The first address that the thread owns of an access's array, and how many bytes.
    fn part(&self, c: &Copier, access: &Access) -> Option<[Reg; 2]> {
        let number = self
            .arrays
            .iter()
            .position(|array| array.array == access.array)? as Slot;
        Some([1, 2].map(|slot| given(c, slot + 2 * number)))
    }

    pub fn address(&self, c: &Copier, access: &Access, address: Reg) -> Reg {
        let b = c.b;
        let owns = match self.part(c, access) {
            Some([first, bytes]) => b.cmp(b.sub(b.to_word(address), first), Pred::ULT, bytes),
            None if is_written(c, access) => b.cmp(given(c, 0), Pred::Ne, 0),
            None => return address,
        };
        b.select(owns, address, self.nowhere)
    }

    /// A loop along dense rows needs no mask if the thread owns all of them, and need not run if it
    /// owns nothing of them.
    pub fn lead(&self, c: &mut Copier, of: Loop) -> Option<Reg> {
        let (b, g, nest) = (c.b, c.g, &c.plan.nest);
        (g[of].blocks.len() == 1 && is_self_contained(g, nest, of)).then_some(())?;
        let masked = nest
            .accesses_in(g, of)
            .filter(|access| is_written(c, access));
        let dense = |access: &'_ Access| {
            let stride = access.form.affine_in(g, of)?.1.as_constant();
            self.part(c, access)
                .filter(|_| stride == access.fixed_size())
        };
        let rows = masked.map(|access| Some((access, dense(access)?)));
        let (mut all, mut none) = (b.truth(true), b.truth(true));
        for (access, [first, bytes]) in rows.collect::<Option<Vec<_>>>()? {
            let (Range { lo, hi }, end) = (Range::along(c, of, access), b.add(first, bytes));
            let below = |low, high| b.cmp(low, Pred::ULE, high);
            all = b.and(all, b.and(below(first, lo), below(hi, end)));
            none = b.and(none, b.or(below(hi, first), below(end, lo)));
        }
        b.when(all, || {
            let (outer, until) = (c.map.clone(), c.trips(of));
            b.each(b.word(0), until, 1, Hints::default(), |count| {
                c.start_at(of, count);
                c.iteration(of, &mut Unchanged);
            });
            c.map = outer;
        });
        Some(b.select(b.or(all, none), b.word(FINISHED), 0))
    }
}
