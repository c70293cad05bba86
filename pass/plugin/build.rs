//! Compiles the C++ bridge against the LLVM that `llvm-sys` uses.

use std::env;
use std::process::Command;

const PREFIX: &str = "LLVM_SYS_221_PREFIX";

fn llvm_config(option: &str) -> String {
    let tool = env::var(PREFIX).map_or("llvm-config-22".into(), |prefix| {
        prefix + "/bin/llvm-config"
    });
    let output = Command::new(tool)
        .arg(option)
        .output()
        .expect("LLVM 22 is installed");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed=bridge");
    println!("cargo::rerun-if-env-changed={PREFIX}");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .debug(false)
        .flags([
            "-fno-exceptions",
            "-fvisibility=hidden",
            "-DNDEBUG",
            "-isystem",
            &llvm_config("--includedir"),
        ])
        .file("bridge/bridge.cpp")
        .compile("compass-bridge");
    println!(
        "cargo::rustc-link-search=native={}",
        llvm_config("--libdir")
    );
    println!("cargo::rustc-link-lib=dylib=LLVM-22");
}
