//! Links by other linkers and across shared libraries, and when device code is generated for them.

use libtest_mimic::Trial;

use crate::builds::copy_of_project;
use crate::command_line::HELLO;
use crate::support::{Folder, project};

const DEVICES: &str = "-O0 -acc=multicore,emu,gpu -gpu=sm_90";

pub fn trials() -> Vec<Trial> {
    crate::support::trials![
        "linking":
        another_linker_makes_the_final_link,
        kernels_dispatch_after_another_linker_and_across_libraries,
        kernels_call_the_routines_of_a_shared_library_as_it_is_now,
        libraries_share_one_runtime_and_keep_their_own_kernels,
        a_closed_library_does_not_lend_its_kernels_to_the_next,
        a_program_shares_its_device_data_with_a_library_that_it_opens,
        objects_from_gccs_link_time_optimisation_are_linked,
        a_link_generates_only_what_has_changed,
        the_host_works_out_bounds_that_need_another_file,
        programs_link_statically_and_with_debians_flags,
    ]
}

fn run_on_every_device(folder: &Folder, program: &str, last: &str) {
    for device in ["multicore", "emu", "nvidia"] {
        let line = format!(
            "env LD_LIBRARY_PATH=. XDG_CACHE_HOME={} ACC_DEVICE_TYPE={device} {program}",
            folder.path("").display()
        );
        assert_eq!(folder.run(&line).expect_success().trim(), last, "on {device}");
    }
}

fn another_linker_makes_the_final_link() {
    let folder = copy_of_project();
    folder.add_simulator();
    // A copy of accc that can go away.
    std::fs::hard_link(crate::support::ACCC, folder.path("own-accc"))
        .or_else(|_| std::fs::copy(crate::support::ACCC, folder.path("own-accc")).map(drop))
        .unwrap();
    folder.run(&format!("./own-accc {DEVICES} -c src/grid.f90 src/model.F90")).expect_success();
    folder.run("ar rc libmodel.a grid.o model.o").expect_success();
    let libraries = folder.run("accc --print-libs").expect_success();
    folder
        .run(&format!("c++ mixed.cpp libmodel.a {libraries} -Wl,--gc-sections -s -o mixed"))
        .expect_success();
    run_on_every_device(&folder, "./mixed", "ok");
    std::fs::remove_file(folder.path("own-accc")).unwrap();
    folder.run("env PATH=. ACC_DEVICE_TYPE=emu ./mixed").expect_failure(1, "link the program with accc");
}

fn kernels_dispatch_after_another_linker_and_across_libraries() {
    let folder = Folder::with(&[]);
    folder.add_simulator();
    for name in ["a_shapes.f90", "b_kinds.f90", "c_main.f90"] {
        std::fs::copy(project("tests/regions/dispatch_across_files").join(name), folder.path(name)).unwrap();
    }
    folder.run(&format!("accc {DEVICES} -c a_shapes.f90 b_kinds.f90 c_main.f90")).expect_success();
    let libraries = folder.run("accc --print-libs").expect_success();
    folder.run(&format!("cc a_shapes.o b_kinds.o c_main.o {libraries}")).expect_success();
    run_on_every_device(&folder, "./a.out", "ok");
    // The library's kernels meet types that only the program has.
    folder.run("accc -shared a_shapes.o -o libshapes.so").expect_success();
    folder.run("accc b_kinds.o c_main.o -L. -lshapes").expect_success();
    run_on_every_device(&folder, "./a.out", "ok");
}

fn kernels_call_the_routines_of_a_shared_library_as_it_is_now() {
    let folder = copy_of_project();
    folder.add_simulator();
    let library = format!("accc {DEVICES} -shared src/grid.f90 -o libgrid.so");
    folder.run(&library).expect_success();
    folder.run(&format!("accc {DEVICES} src/model.F90 app/main.f90 -L. -lgrid")).expect_success();
    run_on_every_device(&folder, "./a.out", "ok");
    folder.write("src/grid.f90", folder.read("src/grid.f90").replace("2*scale", "4*scale"));
    folder.run(&library).expect_success();
    run_on_every_device(&folder, "./a.out", "");
    folder.write("src/grid.f90", folder.read("src/grid.f90").replace("4*scale", "(scale + 3)"));
    folder.run(&library).expect_success();
    run_on_every_device(&folder, "./a.out", "ok");
}

fn libraries_share_one_runtime_and_keep_their_own_kernels() {
    let library = "subroutine fill(a)\ninteger :: a(9)\n!$acc kernels present(a)\na = a*10 + DIGIT\n!$acc end kernels\nend";
    let main = r#"#include <dlfcn.h>
        #include <stdio.h>
        void *acc_copyin(void *, size_t);
        void acc_copyout(void *, size_t);
        int main(void) {
          int a[9] = {0};
          acc_copyin(a, sizeof a);
          for (int i = 0; i < 2; i++) {
            void *library = dlopen(i ? "./two.so" : "./one.so", RTLD_NOW);
            ((void (*)(int *))dlsym(library, "fill_"))(a);
            dlclose(library);
          }
          acc_copyout(a, sizeof a);
          printf("%d\n", a[8]);
        }"#;
    let folder = Folder::with(&[("fill.F90", library), ("main.c", main)]);
    folder.run("accc -O0 -acc=emu -shared fill.F90 -DDIGIT=1 -o one.so").expect_success();
    folder.run("accc -O0 -acc=emu -shared fill.F90 -DDIGIT=2 -o two.so").expect_success();
    let exported = folder.run("nm -D --defined-only --just-symbols one.so").expect_success();
    assert_eq!(exported, "fill_\n");
    let libraries = folder.run("accc --print-libs").expect_success();
    folder.run(&format!("cc main.c -Wl,--no-as-needed ./one.so {libraries}")).expect_success();
    assert_eq!(folder.run("./a.out").expect_success(), "12\n");
}

fn a_closed_library_does_not_lend_its_kernels_to_the_next() {
    let library =
        "integer function digit()\n!$acc serial copyout(digit)\ndigit = DIGIT\n!$acc end serial\nend";
    let main = r#"#include <dlfcn.h>
        #include <stdio.h>
        int main(int count, char **names) {
          for (int i = 1; i < count; i++) {
            void *library = dlopen(names[i], RTLD_NOW);
            printf("%d", ((int (*)(void))dlsym(library, "digit_"))());
            dlclose(library);
          }
        }"#;
    let folder = Folder::with(&[("digit.F90", library), ("main.c", main)]);
    let libraries = folder.run("accc --print-libs").expect_success();
    for digit in 1..=2 {
        folder.run(&format!("accc -O0 -acc=emu -c digit.F90 -DDIGIT={digit}")).expect_success();
        folder.run(&format!("cc -shared digit.o {libraries} -o {digit}.so")).expect_success();
    }
    folder.run("cc main.c").expect_success();
    assert_eq!(folder.run("./a.out ./1.so ./2.so ./1.so").expect_success(), "121");
}

fn a_program_shares_its_device_data_with_a_library_that_it_opens() {
    let plugin = "subroutine bump(n)\n!$acc serial copy(n)\nn = n + 1\n!$acc end serial\nend";
    let opener = r#"#include <dlfcn.h>
        void call_plugin_(int *n) { ((void (*)(int *))dlsym(dlopen("./plugin.so", RTLD_NOW), "bump_"))(n); }"#;
    let main = "n = 1\n!$acc data copy(n)\ncall call_plugin(n)\n!$acc end data\nprint '(i0)', n\nend";
    let folder = Folder::with(&[("plugin.f90", plugin), ("opener.c", opener), ("main.f90", main), HELLO]);
    folder.run("accc -O0 -acc=emu -shared plugin.f90 -o plugin.so").expect_success();
    let linked = folder.run("accc -O0 -acc=emu main.f90 opener.c");
    assert!(linked.succeeded() && linked.stderr.is_empty(), "{linked}");
    assert_eq!(folder.run("./a.out").expect_success(), "2\n");
    // The runtime's own call does not count.
    folder.run("accc -O0 -acc=emu hello.f90").expect_success();
    assert!(!folder.run("readelf -d a.out").expect_success().contains("libaccc"));
}

fn objects_from_gccs_link_time_optimisation_are_linked() {
    let folder = copy_of_project();
    folder.run("c++ -flto -c mixed.cpp").expect_success();
    folder.run("accc -acc=multicore,emu mixed.o src/grid.f90 src/model.F90 -lstdc++").expect_success();
    for device in ["multicore", "emu"] {
        folder.run(&format!("env ACC_DEVICE_TYPE={device} ./a.out")).expect_ok();
    }
}

fn a_link_generates_only_what_has_changed() {
    let folder = copy_of_project();
    let accc = format!("env XDG_CACHE_HOME={} {{accc}} -O0", folder.path("").display());
    let build = |flags: &str| {
        folder.run(&format!("{accc} -acc=emu -c src/grid.f90 src/model.F90 app/main.f90")).expect_success();
        folder.run(&format!("{accc} {flags} main.o model.o grid.o")).expect_success();
        folder.run("./a.out").expect_ok();
        std::fs::read_dir(folder.path("accc")).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>()
    };
    // One kernel, for warps of two sizes.
    let entries = build("-acc=emu");
    assert_eq!(entries.len(), 2);
    folder.write("app/main.f90", folder.read("app/main.f90").replace("30300", "30000 + 300"));
    entries.iter().for_each(|entry| std::fs::write(entry, "damaged").unwrap());
    assert_eq!(build("-acc=emu").len(), 2);
    folder.write("src/grid.f90", folder.read("src/grid.f90").replace("2*scale", "(scale + 3)"));
    assert_eq!(build("-acc=emu").len(), 4);
}

fn programs_link_statically_and_with_debians_flags() {
    let folder = copy_of_project();
    let sources = "-acc=multicore,emu src/grid.f90 src/model.F90 app/main.f90";
    folder.run(&format!("accc -O0 -static {sources}")).expect_success();
    folder.run("./a.out").expect_ok();
    assert!(folder.run("readelf -d a.out").expect_success().contains("no dynamic section"));
    folder.write(HELLO.0, HELLO.1);
    let flags = ["FFLAGS", "LDFLAGS"].map(|name| {
        folder
            .run(&format!("env DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get {name}"))
            .expect_success()
    });
    folder.run(&format!("accc run hello.f90 {}", flags.concat())).expect_ok();
    assert_eq!(folder.run("accc -dumpmachine").stdout, folder.run("cc -dumpmachine").expect_success());
}

fn the_host_works_out_bounds_that_need_another_file() {
    let library = "module trays
        type tray
        integer, allocatable :: slots(:, :)
        contains
        procedure :: extent
        end type
        contains
        pure integer function extent(t, dimension)
        class(tray), intent(in) :: t
        integer, intent(in) :: dimension
        extent = size(t%slots, dimension)
        end
        end";
    let main = "use trays
        type(tray) :: t
        allocate (t%slots(3, 4))
        !$acc parallel loop collapse(2) copyout(t%slots)
        do j = 1, t%extent(2)
        do i = 1, t%extent(1)
        t%slots(i, j) = i*j
        end do
        end do
        print *, sum(t%slots)
        end";
    let varying = main.replace("extent(1)", "extent(j)");
    let folder = Folder::with(&[("trays.f90", library), ("main.f90", main), ("varying.f90", &varying)]);
    folder.add_simulator();
    folder.run(&format!("accc {DEVICES} -c trays.f90")).expect_success();
    let built = folder.run(&format!("accc {DEVICES} main.f90 trays.o"));
    assert!(built.succeeded() && built.stderr.contains("without `routine`"), "{built}");
    run_on_every_device(&folder, "./a.out", "60");
    assert!(!folder.run("accc -c varying.f90").succeeded());
}
