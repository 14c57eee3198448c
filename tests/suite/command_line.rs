//! The accc command as build scripts use it.

use libtest_mimic::Trial;

use crate::support::{ACCC, Folder, outcome, project};

const HELLO: (&str, &str) = ("hello.f90", "print '(a)', 'ok'\nend\n");
const BROKEN: (&str, &str) = ("broken.f90", "program broken\n  x = 1 +\nend\n");
const GRID: (&str, &str) = (
    "grid.f90",
    "module grid
       integer, parameter :: cells = 100
     contains
       integer function doubled(i)
         !$acc routine seq
         integer, value :: i
         doubled = 2*i
       end function
     end module",
);
const MODEL: (&str, &str) = (
    "model.f90",
    "use grid
     integer :: total, i
     total = 0
     !$acc parallel loop reduction(+:total)
     do i = 1, cells
       total = total + doubled(i)
     end do
     if (total == 10100) print '(a)', 'ok'
     end",
);

pub fn trials() -> Vec<Trial> {
    crate::support::trials![
        "command_line":
        the_output_is_a_out_and_nothing_else_is_left,
        run_passes_on_arguments_and_status,
        files_may_come_in_any_order,
        files_that_need_each_other_are_named,
        an_error_in_a_module_is_not_repeated_by_its_users,
        device_routines_link_from_an_archive,
        a_shared_library_runs_its_kernels,
        objects_from_c_link,
        an_input_is_never_overwritten,
        a_failure_leaves_the_old_output,
        an_interrupt_leaves_no_temporary_file,
        a_wrong_command_line_has_status_2,
        a_missing_file_has_status_1,
        the_flags_of_other_compilers_are_accepted,
        flags_change_the_default_kinds,
        macros_come_from_the_command_line,
        noacc_reads_directives_as_comments,
        errors_come_in_three_formats,
        warnings_can_be_silenced_or_made_errors,
        remarks_need_minfo,
        each_stage_can_be_printed,
        make_is_told_of_includes_and_modules,
        source_may_be_saved_in_any_usual_way,
        cmake_finds_openacc_and_orders_the_modules,
        doctor_says_how_to_get_what_is_missing,
        help_fits_a_screen,
    ]
}

fn the_output_is_a_out_and_nothing_else_is_left() {
    let folder = Folder::with(&[HELLO]);
    folder.run("env TMPDIR=. {accc} hello.f90").expect_success();
    folder.run("./a.out").expect_ok();
    assert_eq!(folder.names(), ["a.out", "hello.f90"]);
}

fn run_passes_on_arguments_and_status() {
    let echo =
        "character(9) :: word\ncall get_command_argument(1, word)\nprint '(a)', trim(word)\nstop 7\nend";
    let folder = Folder::with(&[("echo.f90", echo), GRID]);
    let ran = folder.run("accc run echo.f90 grid.f90 -- --help");
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(7), "--help\n"));
    assert_eq!(folder.names(), ["echo.f90", "grid.f90"]);
}

fn files_may_come_in_any_order() {
    Folder::with(&[MODEL, GRID]).run("accc run model.f90 grid.f90").expect_ok();
}

fn files_that_need_each_other_are_named() {
    let folder = Folder::with(&[("a.f90", "module a\nuse b\nend"), ("b.f90", "module b\nuse a\nend")]);
    folder
        .run("accc -c a.f90 b.f90")
        .expect_failure(1, "`a.f90` and `b.f90` each need a module of the other");
}

fn an_error_in_a_module_is_not_repeated_by_its_users() {
    let folder = Folder::with(&[MODEL, ("grid.f90", "module grid\ninteger ::\nend")]);
    let failed = folder.run("accc --error-format=short model.f90 grid.f90");
    assert_eq!(failed.stderr.lines().count(), 1, "{failed}");
    failed.expect_failure(1, "grid.f90:2:");
}

fn device_routines_link_from_an_archive() {
    let folder = Folder::with(&[MODEL, GRID, ("modules/empty", "")]);
    folder.run("accc -acc=emu -c grid.f90 -J modules").expect_success();
    folder.run("ar rc libgrid.a grid.o").expect_success();
    folder.run("accc -acc=emu model.f90 -Imodules -L. -lgrid -o model").expect_success();
    folder.run("env ACC_DEVICE_TYPE=emu ./model").expect_ok();
}

fn a_shared_library_runs_its_kernels() {
    let kernel = MODEL.1.replacen("use grid", "subroutine kernel\nuse grid", 1);
    let folder = Folder::with(&[GRID, ("kernel.f90", &kernel), ("main.f90", "call kernel\nend")]);
    folder.run("accc -acc=emu -fPIC -shared grid.f90 kernel.f90 -o libkernel.so").expect_success();
    folder.run("accc -acc=emu main.f90 -L. -lkernel -Wl,-rpath,$ORIGIN").expect_success();
    folder.run("env ACC_DEVICE_TYPE=emu ./a.out").expect_ok();
}

fn objects_from_c_link() {
    let main = "integer n\nn = 20\ncall twice(n)\nif (n == 40) print '(a)', 'ok'\nend";
    let folder = Folder::with(&[("main.f90", main), ("twice.c", "void twice_(int *n) { *n *= 2; }")]);
    folder.run("cc -c twice.c").expect_success();
    folder.run("accc run main.f90 twice.o").expect_ok();
}

fn an_input_is_never_overwritten() {
    let folder = Folder::with(&[
        ("main.F90", "#include \"part.h\"\nend\n"),
        ("part.h", "n = 1\n"),
        ("old.o", "object"),
        HELLO,
    ]);
    std::os::unix::fs::symlink("main.F90", folder.path("alias")).unwrap();
    for line in [
        "accc -E main.F90 -o ./main.F90",
        "accc main.F90 -o alias",
        "accc main.F90 -o part.h",
        "accc main.F90 old.o -o old.o",
    ] {
        folder.run(line).expect_failure(2, "would overwrite the input");
    }
    folder.run("accc -o hello.f90 main.F90").expect_failure(2, "has the name of a Fortran source");
    assert_eq!(
        [folder.read("part.h"), folder.read("old.o"), folder.read("hello.f90")],
        ["n = 1\n", "object", HELLO.1]
    );
}

fn a_failure_leaves_the_old_output() {
    let folder = Folder::with(&[BROKEN, ("unlinked.f90", "call nowhere\nend"), ("program", "old")]);
    folder.run("env TMPDIR=. {accc} broken.f90 -o program").expect_failure(1, "expected an expression");
    folder.run("env TMPDIR=. {accc} unlinked.f90 -o program").expect_failure(1, "undefined symbol: nowhere_");
    assert_eq!(folder.read("program"), "old");
    assert_eq!(folder.names(), ["broken.f90", "program", "unlinked.f90"]);
}

fn an_interrupt_leaves_no_temporary_file() {
    let folder = Folder::with(&[]);
    folder.run("mkfifo slow.f90").expect_success();
    let mut accc = std::process::Command::new(ACCC)
        .arg("slow.f90")
        .env("TMPDIR", ".")
        .current_dir(folder.path(""))
        .spawn()
        .unwrap();
    // This returns once accc is reading, and so has made its folder.
    let _writer = std::fs::File::create(folder.path("slow.f90")).unwrap();
    assert_eq!(folder.names().len(), 2);
    outcome(folder.command("sh").args(["-c", "kill $0", &accc.id().to_string()])).expect_success();
    assert!(!accc.wait().unwrap().success());
    assert_eq!(folder.names(), ["slow.f90"]);
}

fn a_wrong_command_line_has_status_2() {
    let folder = Folder::with(&[HELLO, GRID]);
    for (line, message) in [
        ("accc", "no input files"),
        ("accc hello.f90 -o", "`-o` needs a value"),
        ("accc hello.f90 -fopenmp", "`-fopenmp` is not supported"),
        ("accc hello.f90 -fconvert=big-endian", "`-fconvert=big-endian` is not supported"),
        ("accc hello.f90 -acc=fpga", "`fpga` is not a device"),
        ("accc hello.f90 -gpu=sm_1", "sm_90"),
        ("accc hello.f90 --emit=wasm", "not `wasm`"),
        ("accc -c hello.f90 grid.f90 -o both.o", "each source has its own output"),
        ("accc notes.txt", "no kind of file"),
    ] {
        folder.run(line).expect_failure(2, message);
    }
}

fn a_missing_file_has_status_1() {
    let folder = Folder::with(&[HELLO, GRID]);
    folder.run("accc absent.f90").expect_failure(1, "cannot read `absent.f90`");
    folder.run("accc -c hello.f90 -o absent/hello.o").expect_failure(1, "cannot write `absent/hello.o`");
    folder.run("accc grid.f90").expect_failure(1, "no file holds a main program");
}

fn the_flags_of_other_compilers_are_accepted() {
    let folder = Folder::with(&[HELLO]);
    folder.run("accc run hello.f90 -std=f2018 -O3 -Wall -Wno-unused-variable -march=native -funroll-loops -fopenacc").expect_ok();
    folder
        .run("accc run hello.f90 -fast -Minform=warn -tp=native -acc=multicore -gpu=cc80 -module . -g")
        .expect_ok();
}

fn flags_change_the_default_kinds() {
    let folder = Folder::with(&[("kinds.f90", "print '(3i3)', kind(1), kind(1.0), kind(1d0)\nend")]);
    assert_eq!(folder.run("accc run kinds.f90").expect_success(), "  4  4  8\n");
    assert_eq!(folder.run("accc run kinds.f90 -r8 -i8").expect_success(), "  8  8  8\n");
}

fn macros_come_from_the_command_line() {
    let folder = Folder::with(&[
        ("m.F90", "#include <sizes.h>\nn = A + B + C + D + _OPENACC\n"),
        ("inc/sizes.h", "#define D 4\n"),
    ]);
    assert_eq!(
        folder.run("accc -E -P m.F90 -I inc -DA -D B=2 -DC=3 -UC").expect_success(),
        "n = 1 + 2 + C + 4 + 202211\n"
    );
    assert_eq!(
        folder.run("accc -E m.F90 -Iinc -noacc").expect_success(),
        "# 2 \"m.F90\"\nn = A + B + C + 4 + _OPENACC\n"
    );
}

fn noacc_reads_directives_as_comments() {
    let folder = Folder::with(&[("odd.f90", "!$acc nonsense\nprint '(a)', 'ok'\nend")]);
    folder.run("accc run odd.f90").expect_failure(1, "unknown directive");
    folder.run("accc run odd.f90 -noacc").expect_ok();
}

fn errors_come_in_three_formats() {
    let name = "a \"quoted\" é.f90";
    let folder = Folder::with(&[(name, BROKEN.1)]);
    let errors = |format| outcome(folder.command(ACCC).args([name, format])).stderr;
    assert_eq!(
        errors("--error-format=short"),
        format!("{name}:2:9: error: expected an expression after this\n")
    );
    assert!(errors("--error-format=human").contains("2 │   x = 1 +"));
    let json: serde_json::Value = serde_json::from_str(&errors("--error-format=json")).unwrap();
    assert_eq!(json["code"], "syntax");
    assert_eq!(json["span"]["start"], serde_json::json!({ "file": name, "line": 2, "column": 9 }));
}

fn warnings_can_be_silenced_or_made_errors() {
    let folder = Folder::with(&[("w.F90", "#warning careful\nend")]);
    assert!(folder.run("accc -fsyntax-only w.F90").stderr.contains("careful"));
    assert_eq!(folder.run("accc -fsyntax-only -w w.F90").stderr, "");
    assert_eq!(folder.run("accc -fsyntax-only -Werror -Wno-preprocessor w.F90").stderr, "");
    folder.run("accc -fsyntax-only -Werror w.F90").expect_failure(1, "careful");
}

fn remarks_need_minfo() {
    let folder = Folder::with(&[MODEL, GRID]);
    assert_eq!(folder.run("accc -fsyntax-only grid.f90 model.f90").stderr, "");
    assert!(
        folder
            .run("accc -fsyntax-only -Minfo=accel --error-format=short model.f90")
            .stderr
            .contains("remark")
    );
}

fn each_stage_can_be_printed() {
    let folder = Folder::with(&[(
        "fill.f90",
        "subroutine fill(a)\nreal a(999)\n!$acc kernels\na = 1\n!$acc end kernels\nend",
    )]);
    for (stage, text) in [
        ("acc", "acc.kernels"),
        ("gpu", "gpu.module"),
        ("llvm", "@fill_("),
        ("ptx", ".entry"),
        ("amdgcn", "s_endpgm"),
    ] {
        assert!(
            folder.run(&format!("accc --emit={stage} fill.f90")).expect_success().contains(text),
            "{stage} lacks {text}"
        );
    }
    folder.run("accc -S fill.f90").expect_success();
    assert!(folder.read("fill.s").contains("fill_:"));
}

fn make_is_told_of_includes_and_modules() {
    let folder = Folder::with(&[GRID, ("user.F90", "use grid\n#include \"a b.h\"\nend"), ("a b.h", "")]);
    folder.run("accc -c grid.f90").expect_success();
    folder.run("accc -c -MD user.F90").expect_success();
    assert_eq!(folder.read("user.d"), "user.o: user.F90 \\\n  a\\ b.h \\\n  ./grid.mod\n");
}

fn source_may_be_saved_in_any_usual_way() {
    let folder = Folder::with(&[]);
    folder.write("saved.f90", b"\xef\xbb\xbfPROGRAM P ! caf\xe9\r\n\tPRINT '(A)', &\r\n\t'ok'\r\nEND");
    folder.run("accc run saved.f90").expect_ok();
}

fn cmake_finds_openacc_and_orders_the_modules() {
    let lists = "cmake_minimum_required(VERSION 3.18)
        project(model Fortran)
        find_package(OpenACC REQUIRED)
        set(CMAKE_Fortran_MODULE_DIRECTORY modules)
        add_library(grid grid.f90)
        target_include_directories(grid PUBLIC ${CMAKE_BINARY_DIR}/modules)
        target_link_libraries(grid PUBLIC OpenACC::OpenACC_Fortran)
        add_executable(model model.f90)
        target_link_libraries(model grid)";
    let folder = Folder::with(&[MODEL, GRID, ("CMakeLists.txt", lists)]);
    let mut cmake = folder.command("cmake");
    cmake.env("FC", ACCC).args(["-B", "build", "-DOpenACC_Fortran_FLAGS=-acc=emu"]);
    outcome(cmake.arg(format!("-DCMAKE_MODULE_PATH={}", project("cmake").display()))).expect_success();
    folder.run("cmake --build build --parallel 2").expect_success();
    folder.run("env ACC_DEVICE_TYPE=emu build/model").expect_ok();
}

fn doctor_says_how_to_get_what_is_missing() {
    let report = Folder::with(&[]).run("env ACCC_CUDA_HOME=. {accc} doctor").expect_success();
    assert!(
        report.contains("found    Fortran library") && report.contains("missing  NVIDIA library"),
        "{report}"
    );
    assert!(report.contains("pip install"), "{report}");
}

fn help_fits_a_screen() {
    let folder = Folder::with(&[]);
    assert!((10..=24).contains(&folder.run("accc --help").expect_success().lines().count()));
    assert_eq!(
        folder.run("accc --version").expect_success(),
        format!("accc {}\n", env!("CARGO_PKG_VERSION"))
    );
}
