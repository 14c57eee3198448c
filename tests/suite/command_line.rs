//! The accc command as build scripts use it.

use libtest_mimic::Trial;

use crate::support::{ACCC, Folder, outcome, project};

pub const HELLO: (&str, &str) = ("hello.f90", "print '(a)', 'ok'\nend\n");
pub const BROKEN: (&str, &str) = ("broken.f90", "program broken\n  x = 1 +\nend\n");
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
        a_stored_module_file_and_stored_acc_ir_still_build,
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
        parallel_make_builds_and_then_rebuilds_only_what_changed,
        static_data_may_exceed_2_gb_on_request,
        debuggers_get_line_tables,
        cmake_finds_openacc_and_orders_the_modules,
        doctor_says_how_to_get_what_is_missing,
        help_fits_a_screen,
        bash_completes_commands_options_and_values,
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
    for device in ["emu", "multicore"] {
        folder
            .run(&format!("accc -acc={device} -fPIC -shared grid.f90 kernel.f90 -o libkernel.so"))
            .expect_success();
        folder.run(&format!("accc -acc={device} main.f90 -L. -lkernel -Wl,-rpath,$ORIGIN")).expect_success();
        folder.run("./a.out").expect_ok();
        folder.run(&format!("env ACC_DEVICE_TYPE={device} ./a.out")).expect_ok();
    }
}

fn a_stored_module_file_and_stored_acc_ir_still_build() {
    let folder = Folder::with(&[]);
    for name in ["shapes.mod", "shapes.mlir", "user.f90"] {
        std::fs::copy(project("tests/stored").join(name), folder.path(name)).unwrap();
    }
    folder.run("accc -O0 -acc=multicore,emu shapes.mlir user.f90").expect_success();
    for device in ["multicore", "emu"] {
        folder.run(&format!("env ACC_DEVICE_TYPE={device} ./a.out")).expect_ok();
    }
}

fn objects_from_c_link() {
    let main = "integer n\nn = 20\ncall twice(n)\nif (n == 40) print '(a)', 'ok'\nend";
    let folder = Folder::with(&[("main.f90", main), ("twice.c", "void twice_(int *n) { *n *= 2; }")]);
    folder.run("cc -c twice.c").expect_success();
    folder.run("accc run main.f90 twice.o").expect_ok();
    folder.write("twice.c", "#include <openacc.h>\nvoid twice_(int *n) { *n *= FACTOR; }");
    folder.run("accc run main.f90 twice.c -DFACTOR=2 -std=c99").expect_ok();
    folder.run("accc -c twice.c").expect_failure(1, "FACTOR");
}

fn a_wrong_command_line_has_status_2() {
    let folder = Folder::with(&[HELLO, GRID]);
    for (line, message) in [
        ("accc", "no input files"),
        ("accc hello.f90 -o", "`-o` needs a value"),
        ("accc hello.f90 -mp=fpga", "`-mp=` takes gpu or multicore"),
        ("accc hello.f90 -fconvert=vax", "`-fconvert=` takes big-endian"),
        ("accc hello.f90 -acc=fpga", "`fpga` is not a device"),
        ("accc hello.f90 -march=i386", "`i386` is not a processor"),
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
    let nvidia = "-acc=strict -acc=gpu,verystrict -Mcray=pointer -Mnoopenmp -Mnouniform -tp zen2 -Mstack_arrays \
        -gpu=ccall-major,mem:separate,keep,,ptxinfo -Mvect=simd:256 -Kieee -r4";
    let gnu = "-fno-f2c -fstrict-aliasing -foffload=amdgcn-amdhsa=-march=gfx90a -foffload-options=-lm \
        -ffile-prefix-map=/a=. -fno-tree-loop-vectorize --param max-unroll-times=4 -fcoarray=single -Wp,-DA=1 \
        --std=f2008 --shared";
    folder.write("flags", gnu);
    for flags in [nvidia, "@flags"] {
        let checked = folder.run(&format!("accc -fsyntax-only hello.f90 {flags}"));
        assert!(checked.succeeded() && checked.stderr.is_empty(), "{checked}");
    }
    let warned = folder.run("accc -fsyntax-only hello.f90 -ftrapv -gpu=cc60");
    assert!(warned.succeeded() && warned.stderr.matches("warning").count() == 2, "{warned}");
    for flag in ["-ff2c", "-fno-underscoring", "-fpack-derived", "-Mupcase", "-acc=sync", "-gpu=zeroinit"] {
        folder.run(&format!("accc hello.f90 {flag}")).expect_failure(2, "is not supported");
    }
    let wraps =
        "      n = huge(n) - command_argument_count()\nD     if (n + 1 < n) print '(a)', 'ok'\n      end";
    folder.write("wraps.f", wraps);
    folder.run("accc run wraps.f -fwrapv -fd-lines-as-code -mno-avx").expect_ok();
}

fn flags_change_the_default_kinds() {
    let folder = Folder::with(&[("kinds.f90", "print '(3i3)', kind(1), kind(1.0), kind(1d0)\nend")]);
    assert_eq!(folder.run("accc run kinds.f90").expect_success(), "  4  4  8\n");
    assert_eq!(folder.run("accc run kinds.f90 -r8 -i8").expect_success(), "  8  8  8\n");
    assert_eq!(folder.run("accc run kinds.f90 -fdefault-real-10").expect_success(), "  4 10 16\n");
    // A module keeps its own.
    folder.write("m.f90", "module m\nreal(4) :: x\ninteger, parameter :: i = 4294967295 + 2147483647*2\nend");
    folder.write("user.f90", "use m\nprint '(3i3)', kind(x), kind(1d0), i\nend");
    folder.run("accc -c m.f90 -freal-4-real-8 -fno-range-check").expect_success();
    assert_eq!(folder.run("accc run user.f90 m.o -freal-8-real-16").expect_success(), "  8 16 -3\n");
}

fn macros_come_from_the_command_line() {
    let folder = Folder::with(&[
        ("m.F90", "#include <sizes.h>\nn = A + B + C + D + _OPENACC\n"),
        ("inc/sizes.h", "#define D 4\n"),
    ]);
    assert_eq!(
        folder.run("accc -E -P m.F90 -I inc -DA -D B=2 -DC=3 -UC").expect_success(),
        "n = 1 + 2 + C + 4 + 202506\n"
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
        format!("{name}:2:9: error: expected an expression after this, at `+`\n")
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
        ("kernel", "accc.levels"),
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
    assert_eq!(folder.run("accc -M user.F90").expect_success(), folder.read("user.d"));
    assert_eq!(folder.run("accc -M grid.f90").expect_success(), "./grid.mod grid.o: grid.f90\n");
}

fn parallel_make_builds_and_then_rebuilds_only_what_changed() {
    let makefile = "model: model.o grid.o one.o two.o\n\t$(FC) $^ -o $@\n\
        %.o: %.f90\n\t$(FC) -O0 -c $<\n\
        grid.mod: grid.o ;\n\
        model.o one.o two.o: grid.mod\n";
    // Two compilers write the same module file at once.
    let twin = |name| format!("module twin\nend\nsubroutine {name}\nuse twin\nuse grid\nend");
    let (one, two) = (twin("one"), twin("two"));
    let folder = Folder::with(&[MODEL, GRID, ("one.f90", &one), ("two.f90", &two), ("Makefile", makefile)]);
    let make = || folder.run("make -j3 FC={accc}").expect_success();
    make();
    folder.run("./model").expect_ok();
    folder.write(GRID.0, GRID.1.replace("2*i", "i + i"));
    assert_eq!(make().matches(" -c ").count(), 1);
    folder.write(GRID.0, GRID.1.replace("100", "101"));
    assert_eq!(make().matches(" -c ").count(), 4);
}

fn static_data_may_exceed_2_gb_on_request() {
    let text = "module big\nreal(8) :: a(300000000), b(300000000)\nend\n\
        use big\na(1) = 1\nb(size(b)) = 2\nif (a(1) + b(size(b)) == 3) print '(a)', 'ok'\nend";
    let folder = Folder::with(&[("big.f90", text)]);
    folder.run("accc run -O0 big.f90").expect_failure(1, "-mcmodel=medium");
    folder.run("accc run -O0 -mcmodel=medium big.f90").expect_ok();
}

fn debuggers_get_line_tables() {
    let folder = Folder::with(&[MODEL, GRID]);
    folder.run("accc -g grid.f90 model.f90").expect_success();
    let table = folder.run("readelf --debug-dump=decodedline a.out").expect_success();
    for (file, line) in [("grid.f90", "7"), ("model.f90", "6"), ("model.f90", "8")] {
        assert!(table.lines().any(|row| row.split_whitespace().take(2).eq([file, line])), "{file}:{line}");
    }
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
    let configured = outcome(&mut cmake);
    assert_eq!(configured.stderr, "");
    assert!(configured.expect_success().contains("The Fortran compiler identification is GNU"));
    folder.run("cmake --build build --parallel 2").expect_success();
    folder.run("env ACC_DEVICE_TYPE=emu build/model").expect_ok();
}

fn doctor_says_how_to_get_what_is_missing() {
    let report = Folder::with(&[]).run("env ACCC_CUDA_HOME=. {accc} doctor").expect_success();
    assert!(
        report.contains("found    input and output") && report.contains("missing  NVIDIA library"),
        "{report}"
    );
    assert!(report.contains("pip install"), "{report}");
}

fn help_fits_a_screen() {
    let folder = Folder::with(&[]);
    let help = folder.run("accc --help").expect_success();
    assert!((10..=24).contains(&help.lines().count()) && help.lines().all(|line| line.len() < 80), "{help}");
    let version = folder.run("accc --version").expect_success();
    assert_eq!(version.lines().next(), Some(concat!("accc ", env!("CARGO_PKG_VERSION"))));
}

fn bash_completes_commands_options_and_values() {
    let folder = Folder::with(&[]);
    folder.write("accc.bash", folder.run("accc completion bash").expect_success());
    let script = r#"source accc.bash; COMP_LINE=$0 COMP_POINT=${#0} COMP_WORDS=($0) COMP_WORDBREAKS='= '
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _accc; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("accc doc", "doctor\n"),
        ("accc a.f90 -fsan", "-fsanitize=acc\n"),
        ("accc run -acc=e", "emu\n"),
        ("accc explain missing-r", "missing-reduction\n"),
    ] {
        assert_eq!(outcome(folder.command("bash").args(["-c", script, typed])).expect_success(), offered);
    }
    folder.run("accc completion csh").expect_failure(2, "takes bash, zsh or fish");
}
