//! Applying a transform to a module: placing `compass.convert`, and refining its type.

use melior::ir::{Type, ValueLike, operation::OperationLike};

use crate::{
    body::Body,
    ir::{self, Builder, Op, Val},
    layout::Layout,
    session::Fault,
    transform::Transform,
};

pub fn layout_of(matrix: Val) -> Layout {
    Layout::of(matrix.r#type()).expect("the verifier checked that this is a matrix")
}

/// Transforms each matrix that a `compass.for_each` iterates over.
pub fn apply<'a>(
    b: &'a Builder<'a>,
    module: Op<'a>,
    transform: Transform,
) -> Result<(), Fault<'a>> {
    let loops = ir::find(module, "compass.for_each");
    let mut matrices = vec![];
    for matrix in loops.iter().map(|&op| ir::operands(op)[0]) {
        if !matrices.contains(&matrix) {
            matrices.push(matrix);
        }
    }
    for matrix in matrices {
        let loops: Vec<_> = loops
            .iter()
            .copied()
            .filter(|&op| ir::operands(op)[0] == matrix)
            .collect();
        let fault = |message| Fault::at(loops[0], message);
        let bodies: Vec<_> = loops.iter().map(|&op| Body::of(op)).collect();
        let layout = transform.apply(layout_of(matrix), &bodies).map_err(fault)?;
        let ty = Type::parse(b.context, &layout.to_string())
            .ok_or_else(|| fault("the transforms give no valid layout".into()))?;
        if layout_of(matrix).format.is_none() {
            insert(b, matrix, &loops, ty);
            continue;
        }
        let converted = ir::definition(matrix).is_some_and(|op| ir::name(op) == "compass.convert");
        let stays =
            |&op: &Op| ["compass.for_each", "compass.release"].contains(&ir::name(op).as_str());
        if !converted || !ir::users(module, matrix).iter().all(stays) {
            return Err(fault(
                "this matrix's format is fixed by code that makes or takes it".into(),
            ));
        }
        matrix.set_type(ty);
    }
    Ok(())
}

/// Converts `matrix` once for all its `loops`, outside any loop that they share with it.
fn insert<'a>(b: &'a Builder<'a>, matrix: Val<'a>, loops: &[Op<'a>], ty: Type<'a>) {
    let home = ir::home(matrix);
    let in_home = |&op: &Op<'a>| {
        std::iter::successors(Some(op), |op| op.parent_operation())
            .find(|op| op.block() == Some(home))
    };
    let Some(outermost) = loops.iter().map(in_home).collect::<Option<Vec<_>>>() else {
        // Unstructured control flow: each loop converts for itself.
        return loops
            .iter()
            .for_each(|&op| bracket(b, matrix, &[op], (op, op), ty));
    };
    bracket(
        b,
        matrix,
        loops,
        (outermost[0], outermost[outermost.len() - 1]),
        ty,
    );
}

fn bracket<'a>(
    b: &'a Builder<'a>,
    matrix: Val<'a>,
    loops: &[Op<'a>],
    (first, last): (Op<'a>, Op<'a>),
    ty: Type<'a>,
) {
    b.move_before(first);
    let converted = b.op("compass.convert", &[b.wrap(matrix)], ty, &[]);
    loops
        .iter()
        .for_each(|&op| ir::set_operand(op, 0, converted.value));
    b.move_to(
        last.block().expect("it is in a block"),
        last.next_in_block(),
    );
    b.effect("compass.release", &[converted], &[]);
}
