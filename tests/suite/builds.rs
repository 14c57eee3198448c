//! Build systems, each given `tests/builds` and `FC=accc`.

use std::path::PathBuf;

use libtest_mimic::Trial;

use crate::support::{ACCC, Folder, outcome, project};

pub fn trials() -> Vec<Trial> {
    crate::support::trials![
        "builds":
        cmake_with_makefiles,
        cmake_with_ninja_and_a_shared_library,
        cmake_finds_packages_for_fortran_alone,
        meson,
        f2py,
        fpm,
        autoconf_with_libtool,
    ]
}

/// Where `make test-setup` puts what comes from PyPI.
fn tools() -> PathBuf {
    accc_backend::toolkit::data_folder().unwrap().join("test-tools")
}

pub fn copy_of_project() -> Folder {
    let folder = Folder::with(&[]);
    outcome(folder.command("cp").arg("-r").arg(project("tests/builds/.")).arg(".")).expect_success();
    folder
}

/// Returns all that the script printed.
fn shell(folder: &Folder, script: &str) -> String {
    let path = format!("{}:{}", tools().join("bin").display(), std::env::var("PATH").unwrap());
    let mut shell = folder.command("sh");
    shell.args(["-ec", &format!("exec 2>&1; {script}")]).env("FC", ACCC).env("PATH", path);
    // Those of `make test` would reach the projects' own make.
    outcome(shell.env("PYTHONPATH", tools()).env_remove("MAKEFLAGS")).expect_success()
}

fn run_on_both_devices(folder: &Folder, programs: [&str; 2]) {
    for (program, device) in programs.iter().flat_map(|it| [(it, "multicore"), (it, "emu")]) {
        folder.run(&format!("env ACC_DEVICE_TYPE={device} {program}")).expect_ok();
    }
}

fn cmake_with_makefiles() {
    let folder = copy_of_project();
    let log = shell(&folder, "cmake -B build -DVERIFY=ON -DCMAKE_BUILD_TYPE=Release; cmake --build build -v");
    assert!(log.contains("Compatibility - Success"), "{log}");
    assert!(log.lines().any(|line| line.starts_with(ACCC) && line.contains(" -O3 ")), "{log}");
    run_on_both_devices(&folder, ["build/main", "build/mixed"]);
}

fn cmake_with_ninja_and_a_shared_library() {
    let folder = copy_of_project();
    shell(&folder, "cmake -B build -G Ninja -DBUILD_SHARED_LIBS=ON; cmake --build build -j1");
    run_on_both_devices(&folder, ["build/main", "build/mixed"]);
}

fn cmake_finds_packages_for_fortran_alone() {
    let folder = copy_of_project();
    shell(&folder, "cmake -S packages -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug; cmake --build build");
    folder.run("build/packages").expect_ok();
}

fn meson() {
    let folder = copy_of_project();
    shell(&folder, "meson setup build; ninja -C build -j1");
    run_on_both_devices(&folder, ["build/main", "build/mixed"]);
}

fn f2py() {
    let folder = copy_of_project();
    let script =
        "import numpy, kernels\ny = numpy.ones(99)\nkernels.saxpy(2, numpy.arange(99.), y)\nprint(y.sum())";
    folder.write("use.py", script);
    shell(&folder, "f2py -c python.f90 -m kernels --backend meson");
    let printed = shell(&folder, "ACCC_PROFILE=1 python3 use.py");
    assert!(printed.contains("9801.0\n") && printed.contains("python.f90:7"), "{printed}");
}

fn fpm() {
    let printed = shell(&copy_of_project(), "fpm run --compiler $FC");
    assert!(printed.ends_with("ok\n"), "{printed}");
}

fn autoconf_with_libtool() {
    let folder = copy_of_project();
    let log = shell(&folder, "autoreconf -i; ./configure; make");
    assert!(log.contains("-g -O2 -c") && folder.path(".libs/libmodel.so.0").exists(), "{log}");
    run_on_both_devices(&folder, ["./main", "./mixed"]);
}
