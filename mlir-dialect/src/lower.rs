//! Lowering the dialect to upstream ones. Every matrix becomes a pointer to a [`Plan`].

use melior::ir::{Type, ValueLike, attribute::TypeAttribute, r#type::FunctionType};

use crate::{
    body::Body,
    convert::layout_of,
    executor::execute,
    inspector::{Csr, inspect},
    ir::{self, Builder, Op, Ty, V},
    layout::Layout,
    plan::Plan,
};

pub fn lower<'a>(b: &'a Builder<'a>, module: Op<'a>) {
    let ours =
        |&op: &Op| ir::name(op).starts_with("compass.") && ir::name(op) != "compass.accumulate";
    let with_layout = |op: Op<'a>| {
        let mut matrices = ir::results(op).into_iter().chain(ir::operands(op));
        (
            op,
            layout_of(
                matrices
                    .find(|value| Layout::of(value.r#type()).is_some())
                    .expect("a matrix"),
            ),
        )
    };
    let work: Vec<_> = ir::descendants(module)
        .into_iter()
        .filter(ours)
        .map(with_layout)
        .collect();
    erase_matrix_types(b, module);
    for (number, (op, layout)) in work.into_iter().enumerate() {
        b.move_before(op);
        let operands: Vec<_> = ir::operands(op)
            .into_iter()
            .map(|value| b.wrap(value))
            .collect();
        let plan = Plan(operands[0]);
        let result = match ir::name(op).as_str() {
            "compass.assemble" => Some(view(
                operands[0],
                operands[1],
                [operands[2], operands[3], operands[4]],
            )),
            "compass.from_tensor" => Some(from_tensor(&layout, operands[0])),
            "compass.to_tensor" => Some(to_tensor(&layout, plan, ir::results(op)[0].r#type())),
            "compass.convert" => Some(convert(&layout, plan)),
            "compass.release" => {
                plan.free();
                None
            }
            _ => {
                execute(&layout, &Body::of(op), plan, &number.to_string());
                None
            }
        };
        ir::replace(op, result.map(|result| result.value).as_slice());
    }
}

fn erase_matrix_types<'a>(b: &'a Builder<'a>, module: Op<'a>) {
    let erased = |ty: Type<'a>| {
        if Layout::of(ty).is_some() {
            b.ty("!llvm.ptr")
        } else {
            ty
        }
    };
    for op in ir::descendants(module) {
        for value in ir::results(op)
            .into_iter()
            .chain(ir::blocks(op).into_iter().flat_map(ir::arguments))
        {
            value.set_type(erased(value.r#type()));
        }
        if ir::name(op) == "func.func" {
            let ty = ir::function_type(op);
            let inputs: Vec<_> = (0..ty.input_count())
                .flat_map(|at| ty.input(at))
                .map(erased)
                .collect();
            let results: Vec<_> = (0..ty.result_count())
                .flat_map(|at| ty.result(at))
                .map(erased)
                .collect();
            let ty = FunctionType::new(b.context, &inputs, &results);
            ir::set_attribute(op, "function_type", TypeAttribute::new(ty.into()).into());
        }
    }
}

/// Ends the program with `reason` if there is no plan: an operation has no other way to fail.
fn or_exit<'a>(plan: Plan<'a>, reason: V<'a>) -> V<'a> {
    let b = reason.b;
    b.when(plan.0.is_null(), || {
        let int = |number| Ty::I32.narrow(b.int(number));
        for text in [
            b.string("compass: cannot make a matrix: "),
            reason,
            b.string("\n"),
        ] {
            let length = b
                .external("strlen", &[text], Some(Ty::I64))
                .expect("a result");
            b.external("write", &[int(2), text, length], Some(Ty::I64));
        }
        b.external("exit", &[int(1)], None);
    });
    plan.0
}

fn view<'a>(rows: V<'a>, cols: V<'a>, memrefs: [V<'a>; 3]) -> V<'a> {
    or_exit(
        Plan::view(rows.to_int(), cols.to_int(), memrefs.map(V::memref_data)),
        rows.b.string("out of memory"),
    )
}

fn convert<'a>(layout: &Layout, source: Plan<'a>) -> V<'a> {
    let b = source.0.b;
    let arrays = [
        source.ptr().slot.get(),
        source.idx().slot.get(),
        source.val().get(),
    ];
    let csr = Csr {
        rows: source.rows().get(),
        cols: source.cols().get(),
        arrays,
    };
    let reason = b.variable(Ty::Ptr, b.null());
    or_exit(inspect(layout, csr, Plan(b.null()), reason), reason.get())
}

fn from_tensor<'a>(layout: &Layout, tensor: V<'a>) -> V<'a> {
    let b = tensor.b;
    let size = |dimension| {
        b.op(
            "tensor.dim",
            &[tensor, b.int(dimension).to_index()],
            b.ty("index"),
            &[],
        )
    };
    let level = |name| {
        b.op(
            name,
            &[tensor],
            b.ty("memref<?xi32>"),
            &[("level", "1 : index")],
        )
    };
    let values = b.op(
        "sparse_tensor.values",
        &[tensor],
        b.ty(&format!("memref<?x{}>", layout.element_type())),
        &[],
    );
    view(
        size(0),
        size(1),
        [
            level("sparse_tensor.positions"),
            level("sparse_tensor.coordinates"),
            values,
        ],
    )
}

fn to_tensor<'a>(layout: &Layout, plan: Plan<'a>, ty: Type<'a>) -> V<'a> {
    let b = plan.0.b;
    let tensor = |ptr: V<'a>, element: &str, size: V<'a>| {
        let memref = ptr.to_memref(b.ty(&format!("memref<?x{element}>")), &[size]);
        b.op(
            "bufferization.to_tensor",
            &[memref],
            b.ty(&format!("tensor<?x{element}>")),
            &[("restrict", "unit")],
        )
    };
    let entries = plan.entries().get();
    let arrays = [
        tensor(plan.ptr().slot.get(), "i32", plan.rows().get() + 1),
        tensor(plan.idx().slot.get(), "i32", entries),
        tensor(plan.val().get(), &layout.element_type(), entries),
    ];
    b.op("sparse_tensor.assemble", &arrays, ty, &[])
}
