//! Giving a kernel a C interface, in which the inspector and the executor are separate calls.

use melior::ir::{ValueLike, attribute::StringAttribute};

use crate::{
    inspector::{Csr, inspect},
    ir::{self, Builder, Op, Slot, Ty, V, Val},
    layout::Layout,
    plan::Plan,
    session::Fault,
    signature::{Length, Parameter, Signature},
};

/// What to export.
#[derive(Clone, Debug)]
pub struct Export {
    /// The prefix of the C names.
    pub name: String,
    /// For this process: adds `NAME_run_packed`, and keeps the reason in a plain global.
    pub jit: bool,
}

/// The module's one public function whose first argument is a matrix.
fn find_kernel<'a>(module: Op<'a>) -> Result<Op<'a>, Fault<'a>> {
    let is_kernel = |&function: &Op| {
        let first = ir::function_type(function).input(0).ok();
        first.and_then(Layout::of).is_some() && !ir::is_private(function)
    };
    match ir::find(module, "func.func")
        .into_iter()
        .filter(is_kernel)
        .collect::<Vec<_>>()[..]
    {
        [kernel] if ir::function_type(kernel).result_count() == 0 => Ok(kernel),
        [kernel] => Err(Fault::at(
            kernel,
            "a kernel returns nothing: it writes to its memrefs",
        )),
        [_, second, ..] => Err(Fault::at(
            second,
            "a second kernel: make all but one private",
        )),
        [] => Err(Fault::at(
            module,
            "no kernel: a public function with a matrix as its first argument",
        )),
    }
}

/// Moves the kernel's conversion out of it, so that it takes the converted matrix.
fn hoist_conversion<'a>(module: Op<'a>, kernel: Op<'a>, matrix: Val<'a>) -> Result<(), Fault<'a>> {
    let users = ir::users(kernel, matrix);
    let Some(&convert) = users.iter().find(|&&op| ir::name(op) == "compass.convert") else {
        return Ok(());
    };
    let symbol = ir::symbol(kernel);
    let calls_kernel = |&call: &Op| ir::callee(call) == symbol;
    if users.len() > 1 || ir::find(module, "func.call").iter().any(calls_kernel) {
        return Err(Fault::at(
            convert,
            "to export a kernel, nothing may call it, and only this conversion may use its matrix",
        ));
    }
    let converted = ir::results(convert)[0];
    let releases = ir::users(kernel, converted)
        .into_iter()
        .filter(|&op| ir::name(op) == "compass.release");
    releases.for_each(|release| ir::replace(release, &[]));
    matrix.set_type(converted.r#type());
    ir::replace(convert, &[matrix]);
    Ok(())
}

impl Export {
    /// Prepares the kernel for [`add_interface`](Self::add_interface), before it is lowered.
    pub fn split<'a>(
        &self,
        b: &'a Builder<'a>,
        module: Op<'a>,
    ) -> Result<(Op<'a>, Signature), Fault<'a>> {
        let kernel = find_kernel(module)?;
        hoist_conversion(module, kernel, ir::arguments(ir::blocks(kernel)[0])[0])?;
        let signature = Signature::of(kernel)?;
        for function in ir::find(module, "func.func")
            .into_iter()
            .filter(|&function| !ir::blocks(function).is_empty())
        {
            b.hide(function);
        }
        if !ir::find(module, "func.call")
            .into_iter()
            .any(|call| ir::callee(call) == ir::symbol(kernel))
        {
            // The user's name for it may be one that the interface or libc needs.
            ir::set_attribute(
                kernel,
                "sym_name",
                StringAttribute::new(b.context, "compass.kernel").into(),
            );
        }
        Ok((kernel, signature))
    }

    /// Defines the C functions, once the kernel is lowered.
    pub fn add_interface<'a>(&self, b: &'a Builder<'a>, kernel: Op<'a>, signature: &Signature) {
        let (ptr, int) = (b.ty("!llvm.ptr"), b.ty("i32"));
        let define = |suffix: &str, inputs: &[_], body: &dyn Fn(&[V<'a>]) -> Option<V<'a>>| {
            b.define(&format!("{}_{suffix}", self.name), inputs, body);
        };
        let reason = || Slot {
            ptr: b.static_word("reason", !self.jit),
            ty: Ty::Ptr,
        };
        let layout = &signature.layout;
        define("inspect", &[int, int, ptr, ptr, ptr], &|c| {
            let csr = Csr {
                rows: Ty::I32.widen(c[0]),
                cols: Ty::I32.widen(c[1]),
                arrays: [c[2], c[3], c[4]],
            };
            Some(inspect(layout, csr, Plan(b.null()), reason()).0)
        });
        define("refresh", &[ptr; 4], &|c| {
            Some(refresh(layout, Plan(c[0]), [c[1], c[2], c[3]], reason()))
        });
        define("free", &[ptr], &|c| {
            Plan(c[0]).free();
            None
        });
        define("error", &[], &|_| Some(reason().get()));
        define("bytes", &[ptr], &|c| {
            Some(Plan(c[0]).fold_arenas(|arena| arena.taken().get(), "arith.addi"))
        });
        define("rounding", &[ptr], &|c| {
            Some(Plan(c[0]).fold_arenas(|arena| arena.error().get(), "arith.maximumf"))
        });

        let c_type = |parameter: &Parameter| match (parameter.length, parameter.element.as_str()) {
            (Some(_), _) => ptr,
            (None, "index") => b.ty("i64"),
            (None, element) => b.ty(element),
        };
        let inputs: Vec<_> = [ptr]
            .into_iter()
            .chain(signature.parameters.iter().map(c_type))
            .collect();
        define("run", &inputs, &|c| {
            run(kernel, signature, Plan(c[0]), &c[1..])
        });
        if self.jit {
            define("run_packed", &[ptr, ptr], &|c| {
                let unpack = |(number, parameter): (usize, &Parameter)| {
                    let address = c[1].array(Ty::Ptr).get(number as i64);
                    if parameter.length.is_some() {
                        address
                    } else {
                        address.load(c_type(parameter))
                    }
                };
                let arguments: Vec<_> = signature
                    .parameters
                    .iter()
                    .enumerate()
                    .map(unpack)
                    .collect();
                run(kernel, signature, Plan(c[0]), &arguments)
            });
        }
    }
}

/// Packs the arrays again in the old ordering, and swaps the result in if that worked.
fn refresh<'a>(layout: &Layout, plan: Plan<'a>, arrays: [V<'a>; 3], reason: Slot<'a>) -> V<'a> {
    let b = plan.0.b;
    let fresh = inspect(
        layout,
        Csr {
            rows: plan.rows().get(),
            cols: plan.cols().get(),
            arrays,
        },
        plan,
        reason,
    );
    b.when(!fresh.0.is_null(), || {
        let old = b.zeroed(Plan::BYTES_WITH_ARENAS);
        for (to, from) in [(old, plan.0), (plan.0, fresh.0), (fresh.0, old)] {
            to.copy_bytes(from, Plan::BYTES_WITH_ARENAS);
        }
        fresh.free();
    });
    Ty::I32.narrow(fresh.0.is_null().select(-1, 0))
}

fn run<'a>(
    kernel: Op<'a>,
    signature: &Signature,
    plan: Plan<'a>,
    given: &[V<'a>],
) -> Option<V<'a>> {
    let b = plan.0.b;
    let mut arguments = vec![plan.0];
    let formals = ir::arguments(ir::blocks(kernel)[0]);
    for ((parameter, &value), formal) in signature.parameters.iter().zip(given).zip(&formals[1..]) {
        let Some(length) = parameter.length else {
            arguments.push(value.cast("arith.index_cast", &parameter.element));
            continue;
        };
        let length = match length {
            Length::Rows => plan.rows().get(),
            Length::Columns => plan.cols().get(),
            Length::Extent => plan.extent(),
            Length::Entries => plan.entries().get(),
            Length::Fixed(size) => b.int(size),
        };
        let (sizes, _) = ir::shape(formal.r#type()).expect("a memref");
        let sizes: Vec<_> = sizes
            .iter()
            .map(|size| size.map_or(length, |size| b.int(size)))
            .collect();
        arguments.push(value.to_memref(formal.r#type(), &sizes));
    }
    b.call(
        &ir::symbol(kernel).expect("functions have names"),
        &arguments,
    )
}
