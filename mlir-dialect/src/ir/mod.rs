//! Reading and writing MLIR: a small structured language over melior, in which inspectors and
//! executors read like the loops that they become.

mod builder;
mod control;
mod memory;
mod raw;
mod value;

pub use builder::Builder;
pub(crate) use memory::record;
pub use memory::{Array, ArraySlot, Slot, Ty};
pub use raw::*;
pub use value::{Int, V};

use melior::ir::{
    BlockLike, BlockRef, OperationRef, RegionLike, TypeLike, Value, ValueLike,
    attribute::{FlatSymbolRefAttribute, IntegerAttribute, StringAttribute, TypeAttribute},
    operation::{OperationLike, OperationResult},
    r#type::FunctionType,
};

pub type Op<'a> = OperationRef<'a, 'a>;
pub type Val<'a> = Value<'a, 'a>;
pub type Blk<'a> = BlockRef<'a, 'a>;

pub fn name(op: Op) -> String {
    let name = op.name();
    name.as_string_ref()
        .as_str()
        .expect("names are UTF-8")
        .to_owned()
}

pub fn symbol(op: Op) -> Option<String> {
    let name = StringAttribute::try_from(op.attribute("sym_name").ok()?).ok()?;
    Some(name.value().to_owned())
}

pub fn operands<'a>(op: Op<'a>) -> Vec<Val<'a>> {
    op.operands().collect()
}

pub fn results<'a>(op: Op<'a>) -> Vec<Val<'a>> {
    op.results().map(Into::into).collect()
}

pub fn arguments<'a>(block: Blk<'a>) -> Vec<Val<'a>> {
    (0..block.argument_count())
        .flat_map(|at| block.argument(at))
        .map(Into::into)
        .collect()
}

pub fn blocks<'a>(op: Op<'a>) -> Vec<Blk<'a>> {
    let of_region = |region: melior::ir::RegionRef<'a, 'a>| {
        std::iter::successors(region.first_block(), |block| block.next_in_region())
    };
    op.regions().flat_map(of_region).collect()
}

pub fn children<'a>(block: Blk<'a>) -> Vec<Op<'a>> {
    std::iter::successors(block.first_operation(), |op| op.next_in_block()).collect()
}

/// The operations nested in `op`, each before those nested in it.
pub fn descendants<'a>(op: Op<'a>) -> Vec<Op<'a>> {
    let direct = blocks(op).into_iter().flat_map(children);
    direct
        .flat_map(|child| std::iter::once(child).chain(descendants(child)))
        .collect()
}

/// The operations called `wanted` that are nested in `op`.
pub fn find<'a>(op: Op<'a>, wanted: &str) -> Vec<Op<'a>> {
    descendants(op)
        .into_iter()
        .filter(|&op| name(op) == wanted)
        .collect()
}

/// The operations nested in `op` that take `value`.
pub fn users<'a>(op: Op<'a>, value: Val<'a>) -> Vec<Op<'a>> {
    descendants(op)
        .into_iter()
        .filter(|&op| operands(op).contains(&value))
        .collect()
}

pub fn definition<'a>(value: Val<'a>) -> Option<Op<'a>> {
    OperationResult::try_from(value)
        .ok()
        .map(|result| result.owner())
}

pub fn integer_attribute(op: Op, name: &str) -> Option<i64> {
    IntegerAttribute::try_from(op.attribute(name).ok()?)
        .ok()
        .map(|number| number.value())
}

/// The value of an integer `arith.constant`.
pub fn constant(value: Val) -> Option<i64> {
    let op = definition(value).filter(|&op| name(op) == "arith.constant")?;
    integer_attribute(op, "value")
}

pub fn function_type<'a>(function: Op<'a>) -> FunctionType<'a> {
    let attribute = function
        .attribute("function_type")
        .and_then(TypeAttribute::try_from);
    attribute
        .and_then(|ty| ty.value().try_into())
        .expect("a func.func has a function type")
}

/// Whether `value` is an `arith.constant` that is not a memref, and so is free to copy.
pub fn is_constant(value: Val) -> bool {
    !value.r#type().is_mem_ref() && definition(value).is_some_and(|op| name(op) == "arith.constant")
}

pub fn callee(call: Op) -> Option<String> {
    let name = FlatSymbolRefAttribute::try_from(call.attribute("callee").ok()?).ok()?;
    Some(name.value().to_owned())
}

pub fn is_private(symbol: Op) -> bool {
    symbol
        .attribute("sym_visibility")
        .is_ok_and(|text| text.to_string() != "\"public\"")
}
