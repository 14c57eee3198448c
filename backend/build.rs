//! Records where LLVM is installed.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let prefix = std::env::var("MLIR_SYS_220_PREFIX").unwrap_or_else(|_| {
        let output = Command::new("llvm-config").arg("--prefix").output().expect("llvm-config is on PATH");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    });
    println!("cargo::rustc-env=ACCC_LLVM_PREFIX={prefix}");
}
