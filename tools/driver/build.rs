//! Records which LLVM compass is built for.

use std::path::PathBuf;
use std::process::Command;

/// The variable by which `llvm-sys` finds LLVM for the plugin.
const PREFIX: &str = "LLVM_SYS_221_PREFIX";

fn main() {
    println!("cargo::rerun-if-env-changed={PREFIX}");
    let llvm_config = match std::env::var_os(PREFIX) {
        Some(prefix) => PathBuf::from(prefix).join("bin/llvm-config"),
        None => PathBuf::from("llvm-config-22"),
    };
    for (name, option) in [("VERSION", "--version"), ("BINDIR", "--bindir")] {
        let output = Command::new(&llvm_config)
            .arg(option)
            .output()
            .unwrap_or_else(|error| {
                panic!("cannot run {llvm_config:?}: {error}; set {PREFIX} to LLVM 22's prefix")
            });
        let value = String::from_utf8_lossy(&output.stdout);
        println!("cargo::rustc-env=COMPASS_LLVM_{name}={}", value.trim());
    }
}
