//! Builds the runtime as a static library, which accc carries and links into users' programs.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    for input in ["runtime/Cargo.toml", "runtime/src", "runtime/abi", "runtime/quad.c", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let variable = |name| env::var_os(name).expect("cargo sets it");
    let out = PathBuf::from(variable("OUT_DIR"));
    // The outer cargo locks its own folder. This one lies beside it, so that all profiles share one runtime.
    let folder = out.ancestors().nth(4).unwrap_or(&out).join("embedded");
    let status = Command::new(variable("CARGO"))
        .args(["rustc", "--package=accc-runtime", "--profile=runtime", "--crate-type=staticlib", "--target"])
        .arg(variable("TARGET"))
        .arg("--target-dir")
        .arg(&folder)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo runs");
    assert!(status.success(), "the runtime did not build");
    let library = folder.join(variable("TARGET")).join("runtime/libaccc_runtime.a");
    // Rust's own debug information would be most of every program.
    let stripped =
        Command::new("objcopy").arg("--strip-debug").arg(library).arg(out.join("libaccc_runtime.a")).status();
    assert!(stripped.expect("objcopy runs").success(), "the runtime was not copied");
    cc::Build::new().file("runtime/quad.c").opt_level(2).pic(true).cargo_metadata(false).compile("accc_quad");
}
