//! Compiles the little that the C interfaces of MLIR and LLVM lack.

use std::process::Command;

fn main() {
    let sources = ["src/registry.cpp", "src/fast_math.cpp"];
    sources.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let tool = std::env::var("MLIR_SYS_220_PREFIX").map(|prefix| prefix + "/bin/").unwrap_or_default();
    let headers = Command::new(tool + "llvm-config").arg("--includedir").output().expect("llvm-config runs");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flags(["-isystem", String::from_utf8_lossy(&headers.stdout).trim()])
        .files(sources)
        .compile("accc_registry");
}
