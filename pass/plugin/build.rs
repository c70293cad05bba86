//! Compiles the C++ bridge against the LLVM that `llvm-sys` found.

use std::env;
use std::process::Command;

fn llvm_config(option: &str) -> String {
    let tool = env::var("DEP_LLVM_22_CONFIG_PATH").expect("llvm-sys found llvm-config");
    let output = Command::new(tool).arg(option).output().expect("llvm-config runs");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed=bridge");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .debug(false)
        .flags(["-fno-exceptions", "-fvisibility=hidden", "-DNDEBUG", "-isystem", &llvm_config("--includedir")])
        .file("bridge/bridge.cpp")
        .compile("compass-bridge");
    println!("cargo::rustc-link-search=native={}", llvm_config("--libdir"));
    println!("cargo::rustc-link-lib=dylib=LLVM-22");
}
