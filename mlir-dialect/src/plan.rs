//! What a matrix is at run time: the records that inspectors write and executors read.

use crate::{
    ir::{Array, Int, Ty, V, record},
    layout::{Kind, Layout, Part, Values, Width},
};

/// Threads that pack a matrix. Each has scratch memory, so more would cost more than they save.
pub const PACKERS: i64 = 8;

record! {
    /// A matrix of any layout. [`PACKERS`] arenas follow it, which own all that it points to.
    Plan {
        rows: I64,
        cols: I64,
        entries: I64,
        /// The caller's arrays. A converted matrix does not keep them.
        ptr: [I32],
        idx: [I32],
        val: Ptr,
        panels: I64,
        /// Each panel's first row.
        panel_starts: [I32],
        domains: I64,
        /// Each domain's first panel.
        domain_starts: [I32],
        /// One [`Stored`] for each part of each panel.
        parts: Ptr,
        /// The caller's number for each stored row or column, if they are permuted.
        original: [I32],
        /// The inverse of `original`.
        renumbered: [I32],
        /// Room for permuted copies of a kernel's operands.
        workspace: Ptr,
        /// 1 while a kernel uses the workspace.
        busy: I64,
    }
}

record! {
    /// One part of one panel.
    Stored {
        /// Slices, or tiles of a list. 0 if the part is empty.
        count: I64,
        /// The first step of each slice, or the first entry of each tile.
        starts: [I32],
        /// The first column of each tile.
        bases: [I32],
        /// Rows within the panel: of each entry of a list, or each lane of sorted slices.
        rows: [U16],
        index: Ptr,
        /// Padding has every bit set: a NaN, which the last part holds if the matrix has it.
        values: Ptr,
        /// Values from one plane to the next.
        plane: I64,
        /// Each value's position in the caller's arrays.
        positions: [I32],
    }
}

record! {
    /// Memory that is taken piece by piece and freed at once. All zeros is an empty arena.
    Arena {
        /// The newest block. Each starts with a pointer to the one before.
        blocks: Ptr,
        next: Ptr,
        left: I64,
        /// The least size of a new block.
        grain: I64,
        taken: I64,
        failed: I64,
        /// The largest relative error of the values rounded into this arena.
        error: F64,
    }
}

const LINE: i64 = 64;
const HUGE_PAGE: i64 = 2 << 20;

impl<'a> Arena<'a> {
    pub fn on_stack(b: &'a crate::ir::Builder<'a>) -> Self {
        Self(b.zeroed(Self::BYTES))
    }

    /// Takes `bytes`, followed by a cache line that may be read. Sets `failed` if it cannot.
    pub fn take(self, bytes: impl Int<'a>) -> V<'a> {
        let b = self.0.b;
        let taken = b.outlined("take", "", &[self.0, bytes.of(b)], |arguments| {
            let (arena, bytes) = (Self(arguments[0]), arguments[1].round_up(LINE));
            b.when(bytes.ge(arena.left().get()), || arena.grow(bytes));
            let start = arena.next().get();
            arena.next().set(start.offset_bytes(bytes));
            arena.left().set(arena.left().get() - bytes);
            arena.taken().bump(bytes);
            Some(start)
        });
        taken.expect("a result")
    }

    fn grow(self, bytes: V<'a>) {
        const MADV_HUGEPAGE: i64 = 14;
        let b = self.0.b;
        let wanted = (bytes + 2 * LINE).max(self.grain().get());
        let huge = wanted.ge(HUGE_PAGE);
        let size = huge.select(wanted.round_up(HUGE_PAGE), wanted.round_up(LINE));
        let arguments = [huge.select(HUGE_PAGE, LINE), size];
        let block = b
            .external("aligned_alloc", &arguments, Some(Ty::Ptr))
            .expect("a result");
        let link = || {
            b.when(huge, || {
                let advice = Ty::I32.narrow(b.int(MADV_HUGEPAGE));
                b.external("madvise", &[block, size, advice], Some(Ty::I32));
            });
            block.store(self.blocks().get());
            self.blocks().set(block);
            self.next().set(block.offset_bytes(LINE));
            self.left().set(size - 2 * LINE);
        };
        b.either(block.is_null(), || self.failed().set(1), link);
    }

    pub fn array(self, ty: Ty, count: impl Int<'a>) -> Array<'a> {
        self.take(count.of(self.0.b) * ty.bytes()).array(ty)
    }

    /// Runs `then` unless memory has run out.
    pub fn if_whole(self, then: impl FnOnce()) {
        self.0.b.when(self.failed().get().eq(0), then);
    }

    /// Frees a temporary arena. If it ran out of memory, so has `owner`.
    pub fn close(self, owner: Self) {
        self.0
            .b
            .when(self.failed().get().ne(0), || owner.failed().set(1));
        self.free();
    }

    fn free(self) {
        let b = self.0.b;
        b.outlined("free_arena", "", &[self.0], |arguments| {
            let blocks = Self(arguments[0]).blocks();
            let free_newest = || {
                let block = blocks.get();
                blocks.set(block.load(block.ty()));
                b.external("free", &[block], None);
            };
            b.repeat(|| !blocks.get().is_null(), free_newest);
            None
        });
    }
}

impl<'a> Plan<'a> {
    pub const BYTES_WITH_ARENAS: i64 = Self::BYTES + PACKERS * Arena::BYTES;

    /// A view of CSR arrays, or null if there is no memory for it.
    pub fn view(rows: V<'a>, cols: V<'a>, [ptr, idx, val]: [V<'a>; 3]) -> Self {
        let b = rows.b;
        let size = [b.int(1), b.int(Self::BYTES_WITH_ARENAS)];
        let plan = Self(
            b.external("calloc", &size, Some(Ty::Ptr))
                .expect("a result"),
        );
        b.when(!plan.0.is_null(), || {
            plan.rows().set(rows);
            plan.cols().set(cols);
            plan.entries().set(ptr.array(Ty::I32).get(rows));
            plan.ptr().slot.set(ptr);
            plan.idx().slot.set(idx);
            plan.val().set(val);
        });
        plan
    }

    pub fn arena(self, packer: impl Int<'a>) -> Arena<'a> {
        Arena(
            self.0
                .offset_bytes(packer.of(self.0.b) * Arena::BYTES + Self::BYTES),
        )
    }

    /// Combines one field of every arena.
    pub fn fold_arenas(self, field: impl Fn(Arena<'a>) -> V<'a>, combine: &str) -> V<'a> {
        let fields = (0..PACKERS).map(|packer| field(self.arena(packer)));
        fields
            .reduce(|all, one| all.binary(combine, one))
            .expect("there are packers")
    }

    pub fn is_whole(self) -> V<'a> {
        self.fold_arenas(|arena| arena.failed().get(), "arith.ori")
            .eq(0)
    }

    /// The larger of the two dimensions.
    pub fn extent(self) -> V<'a> {
        self.rows().get().max(self.cols().get())
    }

    pub fn part(self, layout: &Layout, panel: V<'a>, part: usize) -> Stored<'a> {
        let number = panel * layout.parts().len() as i64 + part as i64;
        Stored(self.parts().get().offset_bytes(number * Stored::BYTES))
    }

    /// Frees the plan, which may be null.
    pub fn free(self) {
        let b = self.0.b;
        b.outlined("free", "", &[self.0], |arguments| {
            let plan = Self(arguments[0]);
            b.when(!plan.0.is_null(), || {
                b.each(0, PACKERS, |packer| plan.arena(packer).free());
                b.external("free", &[plan.0], None);
            });
            None
        });
    }
}

impl Part {
    /// How columns are stored. Those of a tile count from its first.
    pub fn index_type(self) -> Ty {
        match self.index {
            Width::I32 => Ty::I32,
            Width::Rel16 if self.format.kind != Kind::Csb => Ty::I16,
            _ => Ty::U16,
        }
    }

    /// What stored columns count from, in a slice or an entry at `row` and a tile at `base`.
    pub fn origin<'a>(self, row: V<'a>, base: impl FnOnce() -> V<'a>) -> V<'a> {
        match (self.format.kind, self.index) {
            (Kind::Csb, _) => base(),
            (_, Width::Rel16) => row,
            _ => row.b.int(0),
        }
    }
}

impl Layout {
    pub fn element_type(&self) -> String {
        format!("f{}", self.element)
    }

    /// The integer type that holds a stored value's bits.
    pub fn stored_type(&self, values: Values) -> String {
        format!("i{}", self.bits(values))
    }

    /// The bits to store for `value`, rounded to nearest.
    pub fn encode<'a>(&self, values: Values, value: V<'a>) -> V<'a> {
        let single = || {
            value
                .cast("arith.truncf", "f32")
                .cast("arith.bitcast", "i32")
        };
        let number = |literal| value.b.constant(literal, value.b.ty("i32"));
        match values {
            Values::Full => value.cast("arith.bitcast", &self.stored_type(values)),
            Values::F32 => single(),
            Values::Bf16 => Ty::U16.narrow((single() + number("32768")) >> number("16")),
        }
    }

    /// The value of each lane of stored `bits`.
    pub fn decode<'a>(&self, values: Values, bits: V<'a>) -> V<'a> {
        let single = match values {
            Values::Full => return bits.cast("arith.bitcast", &self.element_type()),
            Values::F32 => bits,
            Values::Bf16 => {
                let sixteen = bits.b.constant("16", bits.b.ty("i32")).splat(bits.lanes());
                bits.cast("arith.extui", "i32") << sixteen
            }
        };
        single
            .cast("arith.bitcast", "f32")
            .cast("arith.extf", &self.element_type())
    }
}

/// Whether each lane of stored `bits` is an entry, not padding.
pub fn is_entry(bits: V) -> V {
    bits.ne(bits.b.constant("-1", bits.element()).splat(bits.lanes()))
}
