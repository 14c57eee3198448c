//! Builds the runtime as a static library, which accc carries and links into users' programs.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    for input in [
        "runtime/Cargo.toml",
        "runtime/src",
        "runtime/abi",
        "runtime/quad.c",
        "runtime/include",
        "src/runtime.rs",
        "Cargo.toml",
    ] {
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

    let archive = out.join("libaccc_runtime.a");
    fs::write(out.join("interface"), interface(&archive)).expect("OUT_DIR is writable");
    let mut headers: Vec<_> =
        fs::read_dir("runtime/include").expect("it exists").flatten().map(|it| it.path()).collect();
    headers.sort();
    let entry = |path: &PathBuf| {
        format!(
            "({:?}, include_bytes!({:?})),",
            path.file_name().unwrap_or_default(),
            path.canonicalize().expect("it exists")
        )
    };
    let list = format!("&[{}]", headers.iter().map(entry).collect::<String>());
    fs::write(out.join("headers.rs"), list).expect("OUT_DIR is writable");

    // It names the folder that an accc without an installation unpacks these in.
    let mut hash = DefaultHasher::new();
    for file in headers.into_iter().chain([archive, "runtime/quad.c".into(), "src/runtime.rs".into()]) {
        hash.write(&fs::read(file).expect("it exists"));
    }
    println!("cargo::rustc-env=ACCC_RUNTIME_HASH={:016x}", hash.finish());
}

/// The functions and data that the runtime's own code gives a C name.
fn interface(archive: &Path) -> String {
    const OF_RUST: [&str; 6] = ["_R", "_ZN", "__", "rust_", "stack_", "DW."];
    let symbols =
        Command::new("nm").args(["--extern-only", "--defined-only", "-A", "-P"]).arg(archive).output();
    let symbols = String::from_utf8(symbols.expect("nm runs").stdout).expect("symbols are text");
    let own = symbols.lines().filter_map(|line| line.split_once(".a[accc_runtime")?.1.split(' ').nth(1));
    own.filter(|name| !OF_RUST.iter().any(|start| name.starts_with(start)))
        .map(|name| format!("{name}\n"))
        .collect()
}
