//! The C interface, declared in `include/compass_mtx.h`.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use crate::{Field, Matrix, Symmetry};

/// `compass_mtx`. C sees the fields before `owner`, which point into it.
#[repr(C)]
pub struct View {
    error: *const c_char,
    rows: i32,
    cols: i32,
    ptr: *const i32,
    idx: *const i32,
    val: *const f64,
    imag: *const f64,
    field: Field,
    symmetry: Symmetry,
    owner: Result<Matrix, CString>,
}

impl View {
    fn new(owner: Result<Matrix, CString>) -> Self {
        let matrix = owner.as_ref().ok();
        Self {
            error: owner.as_ref().err().map_or(ptr::null(), |e| e.as_ptr()),
            rows: matrix.map_or(0, |m| m.rows as i32),
            cols: matrix.map_or(0, |m| m.cols as i32),
            ptr: matrix.map_or(ptr::null(), |m| m.ptr.as_ptr()),
            idx: matrix.map_or(ptr::null(), |m| m.idx.as_ptr()),
            val: matrix.map_or(ptr::null(), |m| m.val.as_ptr()),
            imag: matrix
                .and_then(|m| m.imag.as_ref())
                .map_or(ptr::null(), Vec::as_ptr),
            field: matrix.map_or(Field::Real, |m| m.field),
            symmetry: matrix.map_or(Symmetry::General, |m| m.symmetry),
            owner,
        }
    }
}

/// # Safety
/// `path` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn compass_mtx_read(path: *const c_char) -> Box<View> {
    // SAFETY: the caller's promise.
    let path = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
    let outcome = crate::read(path).map_err(|error| {
        CString::new(error.to_string()).expect("messages escape the file's control characters")
    });
    Box::new(View::new(outcome))
}

#[unsafe(no_mangle)]
pub extern "C" fn compass_mtx_free(view: Option<Box<View>>) {
    drop(view);
}
