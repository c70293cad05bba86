//! Runs mlir-tblgen on the dialect's definition and compiles its C++.

use std::{env, fs, path::PathBuf, process::Command};

const GENERATORS: [&str; 5] = ["dialect", "enum", "attrdef", "typedef", "op"];

fn main() {
    let prefix = PathBuf::from(env::var("MLIR_SYS_220_PREFIX").expect("MLIR_SYS_220_PREFIX"));
    let out = PathBuf::from(env::var("OUT_DIR").expect("OUT_DIR"));
    let (include, lib) = (prefix.join("include"), prefix.join("lib"));
    for generator in GENERATORS {
        for part in ["decls", "defs"] {
            let status = Command::new(prefix.join("bin/mlir-tblgen"))
                .args([&format!("-gen-{generator}-{part}"), "Compass.td", "-I"])
                .arg(&include)
                .arg("-o")
                .arg(out.join(format!("{generator}-{part}.inc")))
                .status()
                .expect("mlir-tblgen runs");
            assert!(status.success(), "mlir-tblgen rejected Compass.td");
        }
    }
    cc::Build::new()
        .cpp(true)
        .compiler(prefix.join("bin/clang++"))
        .std("c++17")
        .opt_level(0)
        .warnings(false)
        .flag("-fno-exceptions")
        .define("NDEBUG", None)
        .includes([&include, &out])
        .file("Compass.cpp")
        .compile("compass_ods");

    // mlir-sys asks for libMLIR-C, which Debian ships only as one archive per dialect.
    let archives: Vec<_> = fs::read_dir(&lib)
        .expect("LLVM's lib folder")
        .flatten()
        .filter(|file| {
            file.file_name()
                .as_encoded_bytes()
                .starts_with(b"libMLIRCAPI")
        })
        .map(|file| format!("\"{}\"", file.path().display()))
        .collect();
    let script = format!("GROUP({} -lMLIR)\n", archives.join(" "));
    fs::write(out.join("libMLIR-C.so"), script).expect("OUT_DIR is writable");

    println!("cargo:rustc-link-search={}", lib.display());
    println!("cargo:rustc-link-lib=MLIR");
    println!("cargo:rustc-link-lib=LLVM-22");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{}", lib.display());
    println!("cargo:rerun-if-changed=Compass.td");
    println!("cargo:rerun-if-changed=Compass.cpp");
    println!("cargo:rerun-if-env-changed=MLIR_SYS_220_PREFIX");
}
