//! Compiles the little that MLIR's C interface lacks.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/registry.cpp");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let tool = std::env::var("MLIR_SYS_220_PREFIX").map(|prefix| prefix + "/bin/").unwrap_or_default();
    let headers = Command::new(tool + "llvm-config").arg("--includedir").output().expect("llvm-config runs");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flags(["-isystem", String::from_utf8_lossy(&headers.stdout).trim()])
        .file("src/registry.cpp")
        .compile("accc_registry");
}
