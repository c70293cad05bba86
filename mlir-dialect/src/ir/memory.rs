//! Pointers, arrays, variables and records of the generated program.

use melior::ir::{BlockLike, Type};

use super::{Builder, Int, V, builder::Place};

/// How a value is kept in memory. Integers become `i64` when read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    U8,
    U16,
    I16,
    I32,
    I64,
    F64,
    Ptr,
}

impl Ty {
    pub fn text(self) -> &'static str {
        match self {
            Self::U8 => "i8",
            Self::U16 | Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F64 => "f64",
            Self::Ptr => "!llvm.ptr",
        }
    }

    pub fn bytes(self) -> i64 {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::I32 => 4,
            Self::I64 | Self::F64 | Self::Ptr => 8,
        }
    }

    pub fn widen(self, value: V) -> V {
        match self {
            Self::U8 | Self::U16 => value.cast("arith.extui", "i64"),
            Self::I16 | Self::I32 => value.cast("arith.extsi", "i64"),
            _ => value,
        }
    }

    pub fn narrow(self, value: V) -> V {
        value.cast("arith.trunci", self.text())
    }
}

const UNALIGNED: (&str, &str) = ("alignment", "1");

impl<'a> V<'a> {
    /// This pointer, advanced by `count` elements.
    pub fn offset(self, element: Type<'a>, count: impl Int<'a>) -> Self {
        let element = element.to_string();
        let attributes = [
            ("elem_type", &*element),
            ("rawConstantIndices", "array<i32: -2147483648>"),
        ];
        self.b.op(
            "llvm.getelementptr",
            &[self, count.of(self.b)],
            self.ty(),
            &attributes,
        )
    }

    pub fn offset_bytes(self, count: impl Int<'a>) -> Self {
        self.offset(self.b.ty("i8"), count)
    }

    pub fn load(self, ty: Type<'a>) -> Self {
        self.b.op("llvm.load", &[self], ty, &[UNALIGNED])
    }

    pub fn store(self, value: Self) {
        self.b.effect("llvm.store", &[value, self], &[UNALIGNED]);
    }

    /// Starts to fetch this address, which need not be valid.
    pub fn prefetch(self) {
        let attributes = [("rw", "0 : i32"), ("hint", "3 : i32"), ("cache", "1 : i32")];
        self.b.effect("llvm.intr.prefetch", &[self], &attributes);
    }

    pub fn fill_bytes(self, byte: i64, count: impl Int<'a>) {
        let arguments = [self, Ty::I32.narrow(self.b.int(byte)), count.of(self.b)];
        self.b.external("memset", &arguments, Some(Ty::Ptr));
    }

    pub fn copy_bytes(self, from: Self, count: impl Int<'a>) {
        self.b
            .external("memcpy", &[self, from, count.of(self.b)], Some(Ty::Ptr));
    }

    pub fn array(self, ty: Ty) -> Array<'a> {
        Array { ptr: self, ty }
    }

    /// The address of a contiguous memref's first element.
    pub fn memref_data(self) -> Self {
        let address = self.cast("memref.extract_aligned_pointer_as_index", "index");
        address.to_int().cast("llvm.inttoptr", "!llvm.ptr")
    }

    pub fn memref_size(self, dimension: usize) -> Self {
        let dimension = self.b.int(dimension as i64).to_index();
        self.b
            .op("memref.dim", &[self, dimension], dimension.ty(), &[])
            .to_int()
    }

    /// The contiguous memref of type `ty` that starts at this address.
    pub fn to_memref(self, ty: Type<'a>, sizes: &[Self]) -> Self {
        let b = self.b;
        let array = format!(", array<{} x i64>", sizes.len());
        let arrays = array.repeat(if sizes.is_empty() { 0 } else { 2 });
        let descriptor = b.ty(&format!("!llvm.struct<(ptr, ptr, i64{arrays})>"));
        let mut fields = vec![
            ("0".to_owned(), self),
            ("1".to_owned(), self),
            ("2".to_owned(), b.int(0)),
        ];
        let mut stride = b.int(1);
        for (dimension, &size) in sizes.iter().enumerate().rev() {
            fields.extend([
                (format!("3, {dimension}"), size),
                (format!("4, {dimension}"), stride),
            ]);
            stride = stride * size;
        }
        let empty = b.op("llvm.mlir.poison", &[], descriptor, &[]);
        let filled = fields.iter().fold(empty, |whole, (position, field)| {
            let position = format!("array<i64: {position}>");
            b.op(
                "llvm.insertvalue",
                &[whole, *field],
                descriptor,
                &[("position", &position)],
            )
        });
        b.op("builtin.unrealized_conversion_cast", &[filled], ty, &[])
    }
}

/// One value in memory.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub ptr: V<'a>,
    pub ty: Ty,
}

impl<'a> Slot<'a> {
    pub fn get(self) -> V<'a> {
        self.ty.widen(self.ptr.load(self.ptr.b.ty(self.ty.text())))
    }

    pub fn set(self, value: impl Int<'a>) {
        self.ptr.store(self.ty.narrow(value.of(self.ptr.b)));
    }

    /// Adds `step`, and returns the value from before.
    pub fn bump(self, step: impl Int<'a>) -> V<'a> {
        let old = self.get();
        self.set(old + step);
        old
    }

    /// [`bump`](Self::bump), for an `i64` that threads share.
    pub fn bump_atomic(self, step: i64) -> V<'a> {
        self.atomic("1", step)
    }

    /// Atomically stores `value`, and returns the value from before.
    pub fn exchange(self, value: i64) -> V<'a> {
        self.atomic("0", value)
    }

    fn atomic(self, operation: &str, operand: i64) -> V<'a> {
        const ACQUIRE_RELEASE: &str = "6";
        let operand = self.ptr.b.int(operand);
        let attributes = [("bin_op", operation), ("ordering", ACQUIRE_RELEASE)];
        self.ptr.b.op(
            "llvm.atomicrmw",
            &[self.ptr, operand],
            operand.ty(),
            &attributes,
        )
    }
}

#[derive(Clone, Copy)]
pub struct Array<'a> {
    pub ptr: V<'a>,
    pub ty: Ty,
}

impl<'a> Array<'a> {
    pub fn at(self, index: impl Int<'a>) -> Slot<'a> {
        Slot {
            ptr: self.ptr.offset(self.ptr.b.ty(self.ty.text()), index),
            ty: self.ty,
        }
    }

    pub fn get(self, index: impl Int<'a>) -> V<'a> {
        self.at(index).get()
    }

    pub fn set(self, index: impl Int<'a>, value: impl Int<'a>) {
        self.at(index).set(value);
    }

    /// Where segment `index` starts and ends, in an array of offsets.
    pub fn span(self, index: V<'a>) -> (V<'a>, V<'a>) {
        (self.get(index), self.get(index + 1))
    }

    pub fn span_length(self, index: V<'a>) -> V<'a> {
        let (start, end) = self.span(index);
        end - start
    }
}

/// A pointer to an array, kept in memory.
#[derive(Clone, Copy)]
pub struct ArraySlot<'a> {
    pub slot: Slot<'a>,
    pub ty: Ty,
}

impl<'a> ArraySlot<'a> {
    pub fn get(self) -> Array<'a> {
        self.slot.get().array(self.ty)
    }

    pub fn set(self, array: Array<'a>) {
        self.slot.set(array.ptr);
    }
}

impl<'a> Builder<'a> {
    /// Room for `count` elements in the current function's frame.
    pub fn stack(&'a self, element: Type<'a>, count: i64) -> V<'a> {
        let entry = self.place.get().entry;
        self.at(
            Place {
                block: entry,
                before: entry.first_operation(),
                entry,
            },
            || {
                let element = element.to_string();
                let attributes = [("elem_type", &*element), ("alignment", "32")];
                self.op(
                    "llvm.alloca",
                    &[self.int(count)],
                    self.ty("!llvm.ptr"),
                    &attributes,
                )
            },
        )
    }

    /// `bytes` of zeros in the current function's frame.
    pub fn zeroed(&'a self, bytes: i64) -> V<'a> {
        let ptr = self.stack(self.ty("i8"), bytes);
        ptr.fill_bytes(0, bytes);
        ptr
    }

    pub fn variable(&'a self, ty: Ty, initial: impl Int<'a>) -> Slot<'a> {
        let slot = Slot {
            ptr: self.stack(self.ty(ty.text()), 1),
            ty,
        };
        slot.set(initial);
        slot
    }

    pub fn counter(&'a self, initial: impl Int<'a>) -> Slot<'a> {
        self.variable(Ty::I64, initial)
    }
}

/// Defines a pointer to a record of eight-byte fields, with a method for each. A field is a value,
/// as in `rows: I64`, or a pointer to an array, as in `starts: [I32]`.
macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:tt,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(pub $crate::ir::V<'a>);

        impl<'a> $name<'a> {
            const FIELDS: &'static [&'static str] = &[$(stringify!($field)),*];
            pub const BYTES: i64 = 8 * Self::FIELDS.len() as i64;

            fn field(self, name: &str, ty: $crate::ir::Ty) -> $crate::ir::Slot<'a> {
                let number = Self::FIELDS.iter().position(|field| *field == name);
                let ptr = self.0.offset_bytes(8 * number.expect("a field") as i64);
                $crate::ir::Slot { ptr, ty }
            }

            $($crate::ir::record!(@field $(#[$field_doc])* $field $ty);)*
        }
    };
    (@field $(#[$doc:meta])* $field:ident [$ty:ident]) => {
        $(#[$doc])*
        pub fn $field(self) -> $crate::ir::ArraySlot<'a> {
            let slot = self.field(stringify!($field), $crate::ir::Ty::Ptr);
            $crate::ir::ArraySlot { slot, ty: $crate::ir::Ty::$ty }
        }
    };
    (@field $(#[$doc:meta])* $field:ident $ty:ident) => {
        $(#[$doc])*
        pub fn $field(self) -> $crate::ir::Slot<'a> {
            self.field(stringify!($field), $crate::ir::Ty::$ty)
        }
    };
}
pub(crate) use record;
