//! Prints each named matrix's shape and a hash of its contents, and on stderr how fast it was read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

fn summarise(path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let start = Instant::now();
    let matrix = compass_mtx::read(path)?;
    let seconds = start.elapsed().as_secs_f64();
    let mut hash = DefaultHasher::new();
    (&matrix.ptr, &matrix.idx).hash(&mut hash);
    for part in matrix.val.iter().chain(matrix.imag.iter().flatten()) {
        hash.write_u64(part.to_bits());
    }
    println!(
        "{} by {}, {} entries, {} {}, hash {:016x}",
        matrix.rows,
        matrix.cols,
        matrix.idx.len(),
        matrix.field,
        matrix.symmetry,
        hash.finish()
    );
    eprintln!("{:.0} MB/s", path.metadata()?.len() as f64 / seconds / 1e6);
    Ok(())
}

fn main() -> ExitCode {
    for path in std::env::args_os().skip(1) {
        if let Err(error) = summarise(path.as_ref()) {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
