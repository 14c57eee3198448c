//! accc in a folder that is laid out as the archive is. `make test-tarball` tries the real one.

use std::fs;
use std::os::unix::fs::symlink;

use libtest_mimic::Trial;

use crate::command_line::HELLO;
use crate::support::{ACCC, Folder};

pub fn trials() -> Vec<Trial> {
    crate::support::trials!["installation": what_lies_beside_accc_comes_before_the_systems,]
}

fn what_lies_beside_accc_comes_before_the_systems() {
    let folder = Folder::with(&[HELLO]);
    let of_gcc =
        |name: &str| folder.run(&format!("cc -print-file-name={name}")).expect_success().trim().to_owned();
    let report = folder.run("accc doctor").expect_success();
    let found = |row: &str| report.split_once(row).unwrap().1.lines().next().unwrap().trim().to_owned();
    for (name, original) in [
        ("bin/ld", found("linker")),
        ("bin/ld.lld", found("linker")),
        ("archives/libgfortran.a", found("input and output")),
        ("archives/libflang_rt.runtime.a", found("intrinsics")),
        ("archives/libbacktrace.a", of_gcc("libbacktrace.a")),
        ("amdgcn/bitcode", found("AMD libraries")),
        ("libgfortran.so.5", of_gcc("libgfortran.so.5")),
        ("libomp.so", of_gcc("libomp.so")),
    ] {
        let path = folder.path("a,b/lib/accc").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        symlink(original, path).unwrap();
    }
    folder.run(&format!("install -D {ACCC} a,b/bin/accc")).expect_success();
    let own = folder.path("a,b/lib/accc").display().to_string();

    let report = folder.run("env -u ROCM_PATH a,b/bin/accc doctor").expect_success();
    assert_eq!(report.matches(&own).count(), 4, "{report}");

    folder.run("a,b/bin/accc hello.f90 -fuse-ld=bfd -Wl,-Map=map").expect_success();
    folder.run("./a.out").expect_ok();
    let map = folder.read("map");
    assert!(map.contains(&format!("{own}/archives/libgfortran.a(")) && map.trim_start().starts_with("VMA"));
    assert!(!folder.run("readelf -d a.out").expect_success().contains("PATH"));

    for (option, library) in [("-lgfortran", "libgfortran.so.5"), ("-fopenmp", "libomp.so")] {
        folder.run(&format!("a,b/bin/accc hello.f90 {option}")).expect_success();
        folder.run("./a.out").expect_ok();
        let needs = folder.run("readelf -d a.out").expect_success();
        assert!(needs.contains(&format!("[{own}]")) && needs.contains(library), "{needs}");
    }
}
