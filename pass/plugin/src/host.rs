//! Answers the analysis's questions about one function.

use crate::llvm::{Analyses, Bb, Function, Structure, Val};
use compass_analysis::host::{Host, Touched};
use compass_analysis::model::Handle;
use compass_verdict::Position;
use llvm_sys::LLVMOpcode::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

/// flang's type for the accesses to dummy arguments.
pub const DUMMY_ARGUMENTS: &str = "dummy arg data";
const FLANG_ROOT: &str = "Flang function root ";
/// C library functions that write the program's memory only through their arguments, or through
/// the stream that is the argument at this position.
const ONLY_ARGUMENTS: [(&str, Option<usize>); 12] = [
    ("printf", None),
    ("fprintf", Some(0)),
    ("puts", None),
    ("fputs", Some(1)),
    ("putchar", None),
    ("fputc", Some(1)),
    ("fwrite", Some(3)),
    ("fflush", Some(0)),
    ("clock", None),
    ("clock_gettime", None),
    ("gettimeofday", None),
    ("omp_get_wtime", None),
];
/// The names that clang gives values which are not variables.
const NOT_NAMES: [&str; 12] = [
    "call",
    "calloc",
    "gep",
    "vla",
    "arrayidx",
    "add",
    "cond",
    "spec",
    "invariant",
    "indvars",
    "scevgep",
    "retval",
];

pub struct FunctionHost {
    analyses: Analyses,
    function: Function,
    /// The headers of the loops that hold a declaration of no-alias scopes. A scope says nothing
    /// about two accesses with such a declaration between them.
    declaring: FxHashSet<Bb>,
    answers: RefCell<FxHashMap<(Handle, Touched, bool), bool>>,
}

impl FunctionHost {
    pub fn new(analyses: Analyses, function: Function, structure: &Structure) -> Self {
        let parents: FxHashMap<_, _> = structure
            .loops
            .iter()
            .map(|facts| (facts.header, facts.parent))
            .collect();
        let declares = |inst: Val| {
            inst.callee().is_some_and(|callee| {
                callee.is_intrinsic() && callee.name().ends_with("noalias.scope.decl")
            })
        };
        let blocks = structure
            .blocks
            .iter()
            .filter(|facts| facts.header.is_some() && facts.block.insts().any(declares));
        let declaring = blocks
            .flat_map(|facts| std::iter::successors(facts.header, |header| parents[header]))
            .collect();
        FunctionHost {
            analyses,
            function,
            declaring,
            answers: RefCell::default(),
        }
    }

    /// flang's tags say that a dummy argument overlaps nothing else during one call. Once the
    /// procedure is inlined, they also seem to say so of two calls.
    fn believes_types(&self, accesses: [Val; 2]) -> bool {
        let paths = accesses.map(Val::type_path);
        let is_foreign = |path: &String| {
            let root = path
                .lines()
                .last()
                .and_then(|root| root.strip_prefix(FLANG_ROOT));
            path.contains(DUMMY_ARGUMENTS)
                && root.is_some_and(|root| !is_mangling_of(root, &self.function.name()))
        };
        !paths.iter().any(is_foreign) || paths.iter().any(|path| path.contains("descriptor member"))
    }

    /// Whether no-alias scopes hold within the loop whose header ends in `within`.
    fn believes_scopes(&self, within: Option<Handle>) -> bool {
        within.map_or(self.declaring.is_empty(), |end| {
            !self.declaring.contains(&Val::of(end).block())
        })
    }

    fn ask(&self, writer: Val, access: Touched, types: bool, scopes: bool) -> bool {
        let (inst, operands) = (Val::of(access.inst), Val::of(access.inst).operands());
        let is_copy = inst.is(LLVMCall) && operands[1].ty().is_plain_pointer();
        let access = (
            inst,
            operands[usize::from(inst.is(LLVMStore) || is_copy && access.source)],
        );
        let through = |pointer| {
            self.analyses.may_write(
                (writer, pointer),
                access,
                types && self.believes_types([writer, inst]),
                scopes,
            )
        };
        let (name, operands) = (
            writer.callee().map(Function::name).unwrap_or_default(),
            writer.operands(),
        );
        if writer.is(LLVMStore) && !writer.access().2 {
            through(Some(operands[1]))
        } else if [
            "llvm.memset.",
            "llvm.memcpy.",
            "llvm.memmove.",
            "llvm.lifetime.",
        ]
        .iter()
        .any(|family| name.starts_with(family))
        {
            through(Some(operands[0]))
        } else if writer.callee().is_some_and(|callee| !callee.has_body())
            && ONLY_ARGUMENTS.iter().any(|&(known, stream)| {
                known == name
                    && stream
                        .is_none_or(|at| operands.get(at).copied().is_some_and(is_standard_stream))
            })
        {
            let pointers = operands
                .iter()
                .filter(|own| own.ty().is_plain_pointer() && own.as_function().is_none());
            // A constant is never written.
            pointers.into_iter().any(|&pointer| {
                pointer.as_string().is_none()
                    && !is_standard_stream(pointer)
                    && through(Some(pointer))
            })
        } else {
            through(None)
        }
    }
}

/// These write only the library's own memory. Another stream may be one from `fmemopen`.
fn is_standard_stream(pointer: Val) -> bool {
    pointer.is(LLVMLoad) && {
        let place = pointer.operands()[0];
        place.is_global() && ["stdout", "stderr"].contains(&place.name().as_str())
    }
}

/// Whether flang's own name for a procedure belongs to the symbol.
fn is_mangling_of(internal: &str, symbol: &str) -> bool {
    internal == symbol
        || internal
            .strip_prefix("_QP")
            .is_some_and(|name| symbol.strip_suffix('_') == Some(name))
}

/// The source's name in the name of a value, if it has one.
fn plain(name: String) -> Option<String> {
    let stem = name.split('.').next().unwrap_or_default();
    let made_up = NOT_NAMES.iter().any(|word| {
        stem.strip_prefix(word)
            .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
    });
    // flang names a variable `x` of a procedure `p` as `_QFpEx`.
    let stem = stem
        .strip_prefix("_Q")
        .and_then(|rest| rest.rsplit('E').next())
        .unwrap_or(stem);
    (!stem.is_empty() && !made_up).then(|| stem.to_owned())
}

impl Host for FunctionHost {
    fn may_write(&self, writer: Handle, access: Touched, within: Option<Handle>) -> bool {
        let scopes = self.believes_scopes(within);
        *self
            .answers
            .borrow_mut()
            .entry((writer, access, scopes))
            .or_insert_with(|| self.ask(Val::of(writer), access, true, scopes))
    }

    fn may_retype(&self, writer: Handle, access: Touched, within: Option<Handle>) -> bool {
        // flang's tags tell variables apart, not types.
        let writer = Val::of(writer);
        !writer.type_path().contains(FLANG_ROOT)
            && self.ask(writer, access, false, self.believes_scopes(within))
    }

    fn allocation(&self, value: Handle) -> Option<(u64, Vec<usize>)> {
        let val = Val::of(value);
        match val
            .callee()
            .filter(|callee| !callee.has_body())
            .map(Function::name)
            .as_deref()
        {
            Some("malloc" | "_Znwm" | "_Znam") => Some((1, vec![0])),
            Some("calloc") => Some((1, vec![0, 1])),
            _ => Some((
                val.slot().map(|(bytes, _)| bytes).or(val.global_bytes())?,
                Vec::new(),
            )),
        }
    }

    fn is_zeroed(&self, value: Handle) -> bool {
        Val::of(value)
            .callee()
            .is_some_and(|callee| !callee.has_body() && callee.name() == "calloc")
    }

    fn name(&self, value: Handle) -> Option<String> {
        let val = Val::of(value);
        let variable = Some(val.variable()).filter(|name| !name.is_empty());
        variable.or_else(|| match val.callee() {
            Some(callee) if !val.ty().is_plain_pointer() => Some(callee.demangled()),
            _ if val.is_global() => plain(
                val.name()
                    .rsplit('.')
                    .find(|part| !part.bytes().all(|byte| byte.is_ascii_digit()))?
                    .to_owned(),
            ),
            _ if val.is(LLVMLoad) && !val.ty().is_plain_pointer() => {
                self.field(val.operands()[0].handle())
            }
            _ if val.is(LLVMLoad) => None,
            _ => plain(val.name()),
        })
    }

    fn field(&self, address: Handle) -> Option<String> {
        // clang names the address of a field after the field, with a number if the name is taken.
        let address = Some(Val::of(address)).filter(|address| address.is(LLVMGetElementPtr))?;
        let name = plain(address.name())?;
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let is_numbered = stem != name && self.function.insts().any(|inst| inst.name() == stem);
        (!name.starts_with("_M_")).then(|| {
            if is_numbered {
                stem.into()
            } else {
                name.clone()
            }
        })
    }

    fn position(&self, value: Handle) -> Option<Position> {
        Some(Val::of(value).location()?.place().0).filter(|at| at.line != 0)
    }
}
