//! Links libomp, for its number of threads, and records where LLVM's libraries are.

fn main() {
    let lib = std::env::var("MLIR_SYS_220_PREFIX").expect("MLIR_SYS_220_PREFIX") + "/lib";
    println!("cargo:rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    println!("cargo:rustc-env=COMPASS_LLVM_LIB={lib}");
    println!("cargo:rustc-link-lib=omp");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{lib}");
}
