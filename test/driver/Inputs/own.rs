//! A user's Rust library, which allocates, panics and catches the panic.

#[unsafe(no_mangle)]
pub extern "C" fn own() -> i32 {
    let caught = std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(vec![1])));
    i32::from(caught.is_ok())
}
