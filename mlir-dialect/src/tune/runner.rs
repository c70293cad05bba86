//! Calling a compiled kernel in this process.

use std::ffi::{CStr, c_char, c_void};

use anyhow::{Result, bail, ensure};
use compass_mtx::Matrix;

use crate::{
    export::Export,
    jit::Loaded,
    kernel::Source,
    native,
    session::Session,
    signature::{Length, Parameter, Signature},
};

type Handle = *mut c_void;

/// A kernel's C interface. See `header.h.in`.
pub struct Kernel {
    pub signature: Signature,
    inspect: unsafe extern "C" fn(i32, i32, *const i32, *const i32, *const f64) -> Handle,
    run: unsafe extern "C" fn(Handle, *const *mut u64),
    free: unsafe extern "C" fn(Handle),
    error: unsafe extern "C" fn() -> *const c_char,
    bytes: unsafe extern "C" fn(Handle) -> i64,
    rounding: unsafe extern "C" fn(Handle) -> f64,
    _code: Loaded,
}

impl Kernel {
    pub fn compile(session: &Session, source: &Source, transforms: &str) -> Result<Self> {
        let export = Export {
            name: "tuned".into(),
            jit: true,
        };
        let (object, signature) = source.compile(session, transforms, &export, native::HOST)?;
        ensure!(
            signature.layout.element == 64,
            "{}: only kernels on matrices of f64 can be tuned",
            source.name
        );
        let code = Loaded::new(&object)?;
        // SAFETY: these are the types that `Export::add_interface` gives them, and `code` is kept.
        unsafe {
            Ok(Self {
                signature,
                inspect: code.function("tuned_inspect")?,
                run: code.function("tuned_run_packed")?,
                free: code.function("tuned_free")?,
                error: code.function("tuned_error")?,
                bytes: code.function("tuned_bytes")?,
                rounding: code.function("tuned_rounding")?,
                _code: code,
            })
        }
    }

    /// Runs the inspector on `matrix`, with `values` for its own.
    pub fn inspect<'m>(self, matrix: &'m Matrix, values: &'m [f64]) -> Result<Plan<'m>> {
        assert!(matrix.ptr.len() == matrix.rows + 1 && values.len() == matrix.idx.len());
        assert_eq!(matrix.ptr[matrix.rows] as usize, values.len());
        let (rows, cols) = (matrix.rows.try_into()?, matrix.cols.try_into()?);
        // SAFETY: the arrays have the lengths that the inspector reads, and it checks the rest.
        unsafe {
            let handle = (self.inspect)(
                rows,
                cols,
                matrix.ptr.as_ptr(),
                matrix.idx.as_ptr(),
                values.as_ptr(),
            );
            if handle.is_null() {
                bail!("{}", CStr::from_ptr((self.error)()).to_string_lossy());
            }
            Ok(Plan {
                kernel: self,
                handle,
                matrix,
            })
        }
    }
}

/// A kernel with its matrix.
pub struct Plan<'m> {
    pub kernel: Kernel,
    handle: Handle,
    matrix: &'m Matrix,
}

impl Plan<'_> {
    /// Runs the kernel `calls` times.
    pub fn run(&self, arguments: &mut Arguments, calls: usize) {
        let parameters = &self.kernel.signature.parameters;
        assert!(
            parameters
                .iter()
                .map(|parameter| count(parameter, self.matrix))
                .eq(arguments.0.iter().map(Vec::len))
        );
        let pointers: Vec<_> = arguments.0.iter_mut().map(Vec::as_mut_ptr).collect();
        for _ in 0..calls {
            // SAFETY: each argument has the length that the kernel's signature gives it.
            unsafe { (self.kernel.run)(self.handle, pointers.as_ptr()) }
        }
    }

    pub fn bytes(&self) -> usize {
        // SAFETY: the plan is live.
        unsafe { (self.kernel.bytes)(self.handle) as usize }
    }

    pub fn rounding(&self) -> f64 {
        // SAFETY: the plan is live.
        unsafe { (self.kernel.rounding)(self.handle) }
    }

    /// Fresh arguments: floats from 0.5 to 1.5, and integers that are 0 or 1 in arrays, else 2.
    pub fn arguments(&self) -> Arguments {
        let make = |(number, parameter): (usize, &Parameter)| {
            let fraction =
                |at: usize| (0.754_877_666_246_693 * (at + 1000 * number + 1) as f64).fract();
            let bits = |at| match (parameter.element.as_str(), parameter.length) {
                ("f64", _) => (0.5 + fraction(at)).to_bits(),
                ("f32", _) => (0.5 + fraction(at) as f32).to_bits().into(),
                (_, None) => 2,
                _ => fraction(at).round() as u64,
            };
            let word = |at| {
                if is_narrow(parameter) {
                    bits(2 * at) | bits(2 * at + 1) << 32
                } else {
                    bits(at)
                }
            };
            (0..count(parameter, self.matrix)).map(word).collect()
        };
        Arguments(
            self.kernel
                .signature
                .parameters
                .iter()
                .enumerate()
                .map(make)
                .collect(),
        )
    }

    /// Everything that one run on fresh arguments writes.
    pub fn results(&self) -> Vec<f64> {
        let mut arguments = self.arguments();
        self.run(&mut arguments, 1);
        let mut results = vec![];
        let all = self.kernel.signature.parameters.iter().zip(arguments.0);
        for (parameter, words) in all.filter(|(parameter, _)| parameter.written) {
            let halves = words
                .iter()
                .flat_map(|&word| [word as u32, (word >> 32) as u32]);
            match parameter.element.as_str() {
                "f64" => results.extend(words.iter().map(|&word| f64::from_bits(word))),
                "f32" => results.extend(halves.map(|half| f64::from(f32::from_bits(half)))),
                "i32" => results.extend(halves.map(|half| f64::from(half as i32))),
                _ => results.extend(words.iter().map(|&word| word as i64 as f64)),
            }
        }
        results
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        // SAFETY: the plan is ours, and its code is dropped after this.
        unsafe { (self.kernel.free)(self.handle) }
    }
}

/// A kernel's arguments, as eight-byte words.
pub struct Arguments(Vec<Vec<u64>>);

fn is_narrow(parameter: &Parameter) -> bool {
    parameter.element.ends_with("32")
}

/// The words that an argument takes.
fn count(parameter: &Parameter, matrix: &Matrix) -> usize {
    let length = match parameter.length {
        None => 1,
        Some(Length::Rows) => matrix.rows,
        Some(Length::Columns) => matrix.cols,
        Some(Length::Extent) => matrix.rows.max(matrix.cols),
        Some(Length::Entries) => matrix.idx.len(),
        Some(Length::Fixed(size)) => size as usize,
    };
    let elements = length * parameter.trailing.iter().product::<i64>() as usize;
    elements.div_ceil(if is_narrow(parameter) { 2 } else { 1 })
}
