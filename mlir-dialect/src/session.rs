//! An MLIR context, and the pass pipelines from dialect text down to LLVM's dialect.

use std::{cell::RefCell, rc::Rc};

use anyhow::{Result, anyhow, ensure};
use melior::{
    Context,
    diagnostic::DiagnosticSeverity,
    dialect::DialectRegistry,
    ir::{
        Location, Module, OperationRef, TypeLike, ValueLike, operation::OperationLike,
        r#type::TypeId,
    },
    pass::{ExternalPass, PassManager, create_external},
    utility,
};

use crate::{
    body::Body,
    convert,
    export::Export,
    ir::{self, Builder, Op},
    lower,
    signature::Signature,
    transform::{Transform, rounding_bound},
};

const SPARSE_TENSORS: &str = "sparsification-and-bufferization,sparse-storage-specifier-to-llvm";
const TO_LLVM: &str = "convert-linalg-to-loops,convert-vector-to-scf,func.func(expand-realloc),\
    expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,\
    reconcile-unrealized-casts";

/// Why a pass failed, and where.
pub struct Fault<'a> {
    location: Location<'a>,
    message: String,
}

impl<'a> Fault<'a> {
    pub fn at(op: Op<'a>, message: impl Into<String>) -> Self {
        Self {
            location: op.location(),
            message: message.into(),
        }
    }
}

/// `file:line:column`. MLIR prints a place in parsed text as `loc("-":line:column)`.
fn place(file: &RefCell<String>, location: Location) -> String {
    let text = location.to_string();
    let inner = text
        .strip_prefix("loc(\"-\"")
        .and_then(|rest| rest.strip_suffix(')'));
    format!(
        "{}{}",
        file.borrow(),
        inner.filter(|&inner| inner != ":0:0").unwrap_or_default()
    )
}

pub struct Session {
    context: Context,
    errors: Rc<RefCell<Vec<String>>>,
    /// The name of the text that was parsed last.
    file: Rc<RefCell<String>>,
}

impl Default for Session {
    fn default() -> Self {
        let registry = DialectRegistry::new();
        utility::register_all_dialects(&registry);
        utility::register_all_passes();
        ir::register_dialect(&registry);
        let context = Context::new_with_registry(&registry, false);
        utility::register_all_llvm_translations(&context);
        for dialect in [
            "arith", "compass", "func", "llvm", "math", "memref", "omp", "scf", "vector",
        ] {
            context.get_or_load_dialect(dialect);
        }
        let errors = Rc::<RefCell<Vec<String>>>::default();
        let file = Rc::<RefCell<String>>::default();
        let (sink, name) = (errors.clone(), file.clone());
        context.attach_diagnostic_handler(move |diagnostic| {
            if matches!(diagnostic.severity(), DiagnosticSeverity::Error) {
                sink.borrow_mut().push(format!(
                    "{}: {diagnostic}",
                    place(&name, diagnostic.location())
                ));
            }
            true
        });
        Self {
            context,
            errors,
            file,
        }
    }
}

impl Session {
    /// The errors that MLIR has reported since the last call.
    pub fn failure(&self) -> anyhow::Error {
        anyhow!("{}", self.errors.take().join("\n"))
    }

    /// Parses and verifies `text`, which errors call `name`.
    pub fn parse(&self, name: &str, text: &str) -> Result<Module<'_>> {
        ensure!(
            !text.contains('\0'),
            "{name} is not MLIR text in UTF-8: it has a NUL byte"
        );
        self.file.replace(name.into());
        Module::parse(&self.context, text).ok_or_else(|| self.failure())
    }

    /// Runs `work` as an MLIR pass, after which the module is verified.
    fn pass(
        &self,
        module: &mut Module,
        name: &str,
        work: impl for<'a> Fn(&'a Builder<'a>, Op<'a>) -> Result<(), Fault<'a>>,
    ) -> Result<()> {
        static ID: u64 = 0;
        let run = |module: OperationRef, pass: ExternalPass| {
            let builder = Builder::new(&self.context, module);
            if let Err(Fault { location, message }) = work(&builder, module) {
                self.errors
                    .borrow_mut()
                    .push(format!("{}: {message}", place(&self.file, location)));
                pass.signal_failure();
            }
        };
        let manager = PassManager::new(&self.context);
        manager.add_pass(create_external(
            run,
            TypeId::create(&ID),
            name,
            name,
            "",
            "",
            &[],
        ));
        manager.run(module).map_err(|_| self.failure())
    }

    /// Runs upstream passes, written as for `mlir-opt --pass-pipeline`.
    pub fn upstream(&self, module: &mut Module, passes: &str) -> Result<()> {
        let manager = PassManager::new(&self.context);
        utility::parse_pass_pipeline(
            manager.as_operation_pass_manager(),
            &format!("builtin.module({passes})"),
        )?;
        manager.run(module).map_err(|_| self.failure())
    }

    pub fn transform(&self, module: &mut Module, transforms: &[Transform]) -> Result<()> {
        transforms.iter().try_for_each(|&transform| {
            self.pass(module, "compass-transform", |b, module| {
                convert::apply(b, module, transform)
            })
        })
    }

    /// What a user should know about how the module's loops will run.
    pub fn remarks(&self, module: &Module) -> Vec<String> {
        let mut remarks = vec![];
        for op in ir::find(module.as_operation(), "compass.for_each") {
            let (layout, place) = (
                convert::layout_of(ir::operands(op)[0]),
                place(&self.file, op.location()),
            );
            if let Some(obstacle) = Body::of(op).obstacle(&layout) {
                remarks.push(format!("{place}: runs on one thread: {obstacle}"));
            }
            if layout.rounded {
                let (values, bound) = (layout.values.word(), rounding_bound(layout.values));
                remarks.push(format!("{place}: values are rounded to {values}, with a relative error of up to {bound:.1e}"));
            }
        }
        remarks
    }

    /// Replaces the dialect with upstream ones, and adds the C interface if there is an `export`.
    pub fn lower(&self, module: &mut Module, export: Option<&Export>) -> Result<Option<Signature>> {
        self.upstream(module, "lower-affine")?;
        if has_tensors(module) {
            for dialect in ["bufferization", "sparse_tensor", "tensor"] {
                self.context.get_or_load_dialect(dialect);
            }
        }
        let signature = RefCell::new(None);
        self.pass(module, "compass-lower", |b, module| {
            let kernel = export.map(|export| export.split(b, module)).transpose()?;
            lower::lower(b, module);
            if let (Some(export), Some((kernel, found))) = (export, kernel) {
                export.add_interface(b, kernel, &found);
                signature.replace(Some(found));
            }
            Ok(())
        })?;
        Ok(signature.take())
    }

    /// Takes a lowered module to LLVM's dialect.
    pub fn finish(&self, module: &mut Module) -> Result<()> {
        if has_tensors(module) {
            self.upstream(module, SPARSE_TENSORS)?;
        }
        self.upstream(module, TO_LLVM)
    }
}

fn has_tensors(module: &Module) -> bool {
    let values = |op| ir::operands(op).into_iter().chain(ir::results(op));
    ir::descendants(module.as_operation())
        .into_iter()
        .flat_map(values)
        .any(|value| value.r#type().is_tensor())
}
