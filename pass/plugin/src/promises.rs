//! Reads the promises of `compass.h` and of the Fortran module.
//!
//! A promise goes through LLVM's passes as annotations, which cost nothing and link without
//! compass: the array, its element type, and last its kind and length. Before planning each becomes
//! one call of the runtime, which `verify` mode checks, and which freezes and thaws.
//!
//! If the runtime will be linked, that happens before LLVM's first pass. Annotations read no
//! memory, so LLVM would drop stores that only a promise sees, and it may merge two promises' last
//! parts.

use crate::lift::OPT_OUT;
use crate::llvm::{Analyses, Builder, Function, Module, Val};
use compass_abi::Promise;
use compass_analysis::model::{Op, Sign, Ty};
use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode;

const RUNTIME: &str = "compass_promise";
const ARRAY: &str = "compass.array";
/// Its value is the bytes in an element, negated if elements are signed.
const ELEMENT: &str = "compass.element";
const KINDS: [(&str, Promise); 4] = [
    ("monotone", Promise::Monotone),
    ("injective", Promise::Injective),
    ("freeze", Promise::Freeze),
    ("thaw", Promise::Thaw),
];

/// The most blocks that the annotations of one promise are spread over.
const MAX_BLOCKS: usize = 4;

/// Where a Fortran descriptor of one dimension keeps its address, element size, extent and stride.
const DESCRIPTOR: [i64; 4] = [0, 8, 32, 40];

fn calls_of(module: Module, wanted: impl Fn(&str) -> bool) -> Vec<(String, Val)> {
    let functions = module
        .functions()
        .into_iter()
        .map(|function| (function.name(), function))
        .filter(|(name, _)| wanted(name));
    let calls = functions.flat_map(|(name, function)| {
        function
            .value()
            .users()
            .into_iter()
            .filter(move |user| user.callee() == Some(function))
            .map(move |call| (name.clone(), call))
    });
    calls.collect()
}

/// Turns calls of the Fortran module's procedures into what `compass.h` gives.
pub fn read_fortran(module: Module, analyses: Analyses) {
    let (b, word) = (Builder::new(module), module.ty(Ty::WORD));
    for (name, call) in calls_of(module, |name| name.starts_with("_QMcompassPcompass_")) {
        let (function, name) = (
            call.block().function(),
            &name["_QMcompassPcompass_".len()..],
        );
        b.before(call);
        if name == "serial" {
            opt_out_next_loop(module, analyses, call);
        } else if let Some((kind, width)) = name
            .split_once('_')
            .and_then(|(kind, width)| Some((kind, width.parse::<i64>().ok()?)))
        {
            let field = |at: usize, ty| {
                b.load(
                    module.ty(ty),
                    b.index(call.operands()[0], module.int(64, DESCRIPTOR[at]), 1),
                    8,
                    false,
                )
            };
            let annotate = |value: Val, text: &str| {
                let annotation = module.intrinsic("llvm.annotation", &[word, module.ty(Ty::Ptr)]);
                b.call(
                    annotation,
                    &[value, module.text(text), module.text(""), module.int(32, 0)],
                );
            };
            // A promise about a section with gaps says nothing.
            let adjacent = b.compare(IntPredicate::EQ, field(1, Ty::WORD), field(3, Ty::WORD));
            let count = b.select(adjacent, field(2, Ty::WORD), module.int(64, 0));
            annotate(
                b.cast(InstructionOpcode::PtrToInt, field(0, Ty::Ptr), word),
                ARRAY,
            );
            annotate(module.int(64, -width), ELEMENT);
            annotate(count, &format!("compass.{kind}"));
        } else {
            continue;
        }
        call.erase();
        analyses.changed(function);
    }
}

fn opt_out_next_loop(module: Module, analyses: Analyses, call: Val) {
    let structure = analyses.structure(call.block().function());
    let later = structure
        .blocks
        .iter()
        .skip_while(|facts| facts.block != call.block());
    let around = later.clone().next().and_then(|facts| facts.header);
    let next = later.skip(1).find_map(|facts| {
        structure
            .loops
            .iter()
            .find(|of| of.header == facts.block && of.parent == around)
    });
    for latch in next.into_iter().flat_map(|of| structure.latches(of)) {
        latch.change_loop(&[module.property(OPT_OUT, &[module.int(1, 1)], &[])], "");
    }
}

pub fn is_annotation(inst: Val) -> bool {
    inst.callee().is_some_and(|callee| {
        callee.is_intrinsic() && callee.name().starts_with("llvm.annotation.")
    })
}

fn text_of(inst: Val) -> Option<String> {
    is_annotation(inst)
        .then(|| inst.operands()[1])?
        .as_string()
        .filter(|text| text.starts_with("compass."))
}

/// Turns annotations into calls of the runtime.
pub fn gather(module: Module, analyses: Analyses) {
    let annotations = calls_of(module, |name| name.starts_with("llvm.annotation."));
    let ours: Vec<_> = annotations
        .into_iter()
        .filter_map(|(_, call)| Some((call, text_of(call)?)))
        .collect();
    let (b, [void, pointer, word]) = (
        Builder::new(module),
        [Ty::Void, Ty::Ptr, Ty::WORD].map(|ty| module.ty(ty)),
    );
    for (call, text) in &ours {
        let Some(&(_, kind)) = KINDS
            .iter()
            .find(|(name, _)| text["compass.".len()..] == **name)
        else {
            continue;
        };
        let earlier = |wanted: &str| {
            // A call that may throw ends its block.
            let blocks =
                std::iter::successors(Some(call.block()), |block| block.only_predecessor());
            blocks.take(MAX_BLOCKS).find_map(|block| {
                let before = block.insts().take_while(|inst| inst != call);
                let found = before.filter(|&inst| text_of(inst).is_some_and(|text| text == wanted));
                found.last().map(|inst| inst.operands()[0])
            })
        };
        b.before(*call);
        let array = earlier(ARRAY).map(|address| match address.operands()[..] {
            [array]
                if array.ty().is_plain_pointer() && !address.is(llvm_sys::LLVMOpcode::LLVMLoad) =>
            {
                array
            }
            _ => b.cast(InstructionOpcode::IntToPtr, address, pointer),
        });
        let (array, element) = match (array, earlier(ELEMENT)) {
            (Some(array), Some(element)) => (array, element),
            // A thaw must never be lost. Without its array it thaws all.
            _ if kind == Promise::Thaw => (
                b.cast(InstructionOpcode::IntToPtr, module.int(64, 0), pointer),
                module.int(64, 0),
            ),
            _ => continue,
        };
        let at = call.location().map(|at| at.place().0);
        let file = at
            .as_ref()
            .map(|at| at.file.clone())
            .or(call.operands()[2].as_string())
            .unwrap_or_default();
        let line = at
            .map(|at| at.line.into())
            .or(call.operands()[3].as_int())
            .unwrap_or(0);
        let runtime = module.declare(RUNTIME, void, &[pointer, word, word, word, pointer, word]);
        runtime.only_inspects();
        for attribute in [
            "nounwind",
            "willreturn",
            "nosync",
            "nofree",
            "nocallback",
            "nomerge",
        ] {
            runtime.add(attribute, None);
        }
        b.call(
            runtime,
            &[
                array,
                call.operands()[0],
                element,
                module.int(64, kind as i64),
                module.text(&file),
                module.int(64, line),
            ],
        );
    }
    for (call, _) in ours {
        let function = call.block().function();
        call.replace_with(call.operands()[0]);
        call.erase();
        analyses.changed(function);
    }
}

/// The operation for a call that `gather` made.
pub fn lifted(callee: &str, operands: &[Val]) -> Option<Op> {
    let element = operands.get(2).filter(|_| callee == RUNTIME)?.as_int()?;
    let &(_, kind) = KINDS
        .iter()
        .find(|&&(_, kind)| operands[3].as_int() == Some(kind as i64))?;
    let sign = if element < 0 {
        Sign::Signed
    } else {
        Sign::Unsigned
    };
    Some(Op::Promise {
        kind,
        width: element.unsigned_abs().try_into().ok()?,
        sign,
    })
}

/// Without the runtime, erases the calls. With it, returns the functions that make them.
pub fn finish(module: Module, analyses: Analyses, threads: bool) -> Vec<Function> {
    let calls = calls_of(module, |name| name == RUNTIME);
    let functions: Vec<_> = calls
        .iter()
        .map(|(_, call)| call.block().function())
        .collect();
    if threads {
        return functions;
    }
    calls.into_iter().for_each(|(_, call)| call.erase());
    functions
        .into_iter()
        .for_each(|function| analyses.changed(function));
    Vec::new()
}
