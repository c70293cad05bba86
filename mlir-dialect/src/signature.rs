//! A kernel as its callers see it: the types and lengths of its arguments.

use melior::ir::ValueLike;

use crate::{
    body::{Body, Key},
    convert::layout_of,
    ir::{self, Op, Val},
    layout::Layout,
    session::Fault,
};

/// The first dimension of a kernel's array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Rows,
    Columns,
    /// The larger of the two.
    Extent,
    Entries,
    Fixed(i64),
}

/// An argument of a kernel, after its matrix.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The MLIR type of it, or of its elements.
    pub element: String,
    /// `None` for a scalar.
    pub length: Option<Length>,
    /// An array's other dimensions.
    pub trailing: Vec<i64>,
    pub written: bool,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub layout: Layout,
    pub parameters: Vec<Parameter>,
    /// Some loop updates an output by column.
    pub scatters: bool,
    /// Some loop takes the positions of entries.
    pub positions: bool,
}

impl Signature {
    /// Of a function whose first argument is a matrix, before it is lowered.
    pub(crate) fn of<'a>(kernel: Op<'a>) -> Result<Self, Fault<'a>> {
        let arguments = ir::arguments(ir::blocks(kernel)[0]);
        let loops = ir::find(kernel, "compass.for_each");
        let bodies: Vec<_> = loops.into_iter().map(Body::of).collect();
        let describe = |(&value, number): (_, usize)| {
            parameter(kernel, &bodies, value)
                .map_err(|fault| Fault::at(kernel, format!("argument {number} {fault}")))
        };
        let parameters = arguments[1..].iter().zip(2..).map(describe);
        Ok(Self {
            layout: layout_of(arguments[0]),
            parameters: parameters.collect::<Result<_, _>>()?,
            scatters: bodies.iter().any(|body| body.updates_by(Key::Column)),
            positions: bodies.iter().any(Body::takes_position),
        })
    }
}

/// The C type for an MLIR type that can cross the interface.
pub fn c_type(element: &str) -> Option<&'static str> {
    let types = [
        ("f64", "double"),
        ("f32", "float"),
        ("i32", "int32_t"),
        ("i64", "int64_t"),
        ("index", "int64_t"),
    ];
    types
        .iter()
        .find(|(mlir, _)| *mlir == element)
        .map(|(_, c)| *c)
}

fn parameter<'a>(
    kernel: Op<'a>,
    bodies: &[Body<'a>],
    value: Val<'a>,
) -> Result<Parameter, &'static str> {
    let shape = ir::shape(value.r#type());
    let element = shape
        .as_ref()
        .map_or(value.r#type(), |(_, element)| *element)
        .to_string();
    c_type(&element).ok_or("must be f32, f64, i32, i64 or index, or a memref of one of them")?;
    let Some((sizes, _)) = shape else {
        return Ok(Parameter {
            element,
            length: None,
            trailing: vec![],
            written: false,
        });
    };
    let plain: String = sizes
        .iter()
        .map(|size| size.map_or("?x".into(), |size| format!("{size}x")))
        .collect();
    if value.r#type().to_string() != format!("memref<{plain}{element}>") {
        return Err("must be a contiguous memref");
    }
    let operands = bodies
        .iter()
        .flat_map(|body| &body.operands)
        .filter(|operand| operand.memref == value);
    let keys: Vec<_> = operands
        .flat_map(|operand| operand.keys.iter().copied())
        .collect();
    let length = match (
        sizes.first(),
        [Key::Row, Key::Column, Key::Position].map(|key| keys.contains(&key)),
    ) {
        (None, _) => Length::Fixed(1),
        (Some(&Some(size)), _) => Length::Fixed(size),
        (_, [true, false, false]) => Length::Rows,
        (_, [false, true, false]) => Length::Columns,
        (_, [true, true, false]) => Length::Extent,
        (_, [false, false, true]) => Length::Entries,
        _ => {
            return Err(
                "has an unknown length: index it by row, column or position, or give it a static size",
            );
        }
    };
    let trailing = sizes
        .iter()
        .skip(1)
        .copied()
        .collect::<Option<_>>()
        .ok_or("may be dynamic in its first dimension only")?;
    let reads = |&op: &Op| ["memref.load", "memref.dim"].contains(&ir::name(op).as_str());
    Ok(Parameter {
        element,
        length: Some(length),
        trailing,
        written: !ir::users(kernel, value).iter().all(reads),
    })
}
