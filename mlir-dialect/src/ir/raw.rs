//! The calls of MLIR's C API that melior does not wrap safely.

use std::ffi::c_void;

use melior::{
    StringRef,
    dialect::DialectRegistry,
    ir::{Attribute, AttributeLike, Type, TypeLike, ValueLike, operation::OperationLike},
};

use super::{Blk, Op, Val};

pub fn register_dialect(registry: &DialectRegistry) {
    // SAFETY: a registry's handle points to an `mlir::DialectRegistry`.
    unsafe { compass_dialect::compassRegisterDialect(registry.to_raw().ptr) }
}

pub fn matrix_parameters(ty: Type) -> Option<[u32; compass_dialect::MATRIX_PARAMETERS]> {
    let mut words = [0; compass_dialect::MATRIX_PARAMETERS];
    // SAFETY: the handle is that of a live type.
    unsafe { compass_dialect::compassMatrixParameters(ty.to_raw().ptr, &mut words) }
        .then_some(words)
}

/// A value's identity, for use as a key.
pub fn identity(value: Val) -> *const c_void {
    value.to_raw().ptr
}

pub fn set_operand(op: Op, position: usize, value: Val) {
    assert!(position < super::operands(op).len());
    // SAFETY: both are live, and the operand exists.
    unsafe { mlir_sys::mlirOperationSetOperand(op.to_raw(), position as isize, value.to_raw()) }
}

pub fn set_attribute(op: Op, name: &str, value: Attribute) {
    let name = StringRef::new(name);
    // SAFETY: all three are live.
    unsafe { mlir_sys::mlirOperationSetAttributeByName(op.to_raw(), name.to_raw(), value.to_raw()) }
}

/// Hands the uses of the results of `op` to `values`, and deletes it. `op` dangles afterwards.
pub fn replace(op: Op, values: &[Val]) {
    let results = super::results(op);
    assert_eq!(results.len(), values.len());
    // SAFETY: every use of a result is gone before the operation is.
    unsafe {
        for (result, value) in results.iter().zip(values) {
            mlir_sys::mlirValueReplaceAllUsesOfWith(result.to_raw(), value.to_raw());
        }
        mlir_sys::mlirOperationDestroy(op.to_raw());
    }
}

/// The dimensions of a vector, memref or tensor, `None` where dynamic, and its element type.
pub fn shape<'c>(ty: Type<'c>) -> Option<(Vec<Option<i64>>, Type<'c>)> {
    let raw = ty.to_raw();
    // SAFETY: the type is checked to be shaped and ranked before its shape is read.
    unsafe {
        (ty.is_shaped() && mlir_sys::mlirShapedTypeHasRank(raw)).then(|| {
            let rank = mlir_sys::mlirShapedTypeGetRank(raw) as isize;
            let sizes = (0..rank).map(|dim| mlir_sys::mlirShapedTypeGetDimSize(raw, dim));
            let element = Type::from_raw(mlir_sys::mlirShapedTypeGetElementType(raw));
            (
                sizes.map(|size| (size >= 0).then_some(size)).collect(),
                element,
            )
        })
    }
}

/// The length and element type of a one-dimensional vector type.
pub fn vector_shape(ty: Type) -> Option<(usize, Type)> {
    let (sizes, element) = shape(ty).filter(|_| ty.is_vector())?;
    Some(((*sizes.first()?)? as usize, element))
}

/// The block that defines `value`.
pub fn home<'a>(value: Val<'a>) -> Blk<'a> {
    match super::definition(value) {
        Some(op) => op.block().expect("the operation is in a block"),
        // SAFETY: a value that is no result is an argument, whose block lives as long as it does.
        None => unsafe { Blk::from_raw(mlir_sys::mlirBlockArgumentGetOwner(value.to_raw())) },
    }
}
