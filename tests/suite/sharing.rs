//! What programs share: memory with their devices, and a node with other ranks.

use libtest_mimic::Trial;

use crate::support::{Folder, outcome, project, trials};

pub fn trials() -> Vec<Trial> {
    trials!("sharing":
        managed_memory_comes_from_a_pool,
        a_full_card_leaves_the_rest_on_the_host,
        any_object_may_deallocate,
        device_code_cannot_allocate_for_the_host,
        ranks_divide_the_cores,
    )
}

fn managed_memory_comes_from_a_pool() {
    let source = "real, allocatable :: small(:), large(:)
        do i = 1, 1000
        allocate (small(i), large(100000))
        !$acc enter data copyin(small, large)
        !$acc exit data copyout(small, large)
        deallocate (small, large)
        end do
        end";
    let folder = Folder::with(&[("p.f90", source)]);
    folder.add_simulator();
    let mock = project("runtime/mock/hip.c");
    outcome(folder.command("cc").args(["-shared", "-fPIC", "-o", "libamdhip64.so"]).arg(mock))
        .expect_success();
    folder.run("accc -acc=gpu -gpu=sm_90,gfx942 -gpu=mem:managed p.f90").expect_success();
    for (device, each) in [("nvidia", "allocate managed\n"), ("radeon", "allocate managed\ncoarse grain\n")] {
        let ran = folder.run(&format!("env LD_LIBRARY_PATH=. MOCK_GPU= ACC_DEVICE_TYPE={device} ./a.out"));
        assert!(ran.succeeded() && ran.stderr.starts_with(&format!("{each}{each}leaks")), "{ran}");
    }
}

fn a_full_card_leaves_the_rest_on_the_host() {
    let source = "real, allocatable :: a(:), b(:), c(:)
        allocate (a(700000), b(700000), c(700000), source=1.0)
        do concurrent (i = 1:700000:1000)
        c(i) = a(i) + b(i)
        end do
        if (sum(c) == 700700) print '(a)', 'ok'
        end";
    let folder = Folder::with(&[("p.f90", source)]);
    for flags in ["-stdpar=emu", "-stdpar=emu -gpu=managed"] {
        let ran = folder.run(&format!("env ACCC_EMU_MEMORY_MB=7 {{accc}} run {flags} p.f90"));
        assert_eq!(ran.stderr.matches("no room for more managed memory").count(), 1, "{ran}");
        ran.expect_ok();
    }
}

fn any_object_may_deallocate() {
    let plain =
        "subroutine renew(a)\nreal, allocatable :: a(:)\ndeallocate (a)\nallocate (a(3), source=2.0)\nend";
    let main = "interface\nsubroutine renew(a)\nreal, allocatable :: a(:)\nend\nend interface
        real, allocatable :: a(:)
        allocate (a(5))
        call renew(a)
        !$acc kernels
        a = a + 1
        !$acc end kernels
        if (sum(a) == 9) print '(a)', 'ok'
        deallocate (a)
        end";
    let folder = Folder::with(&[("plain.f90", plain), ("main.f90", main)]);
    folder.run("accc -shared -noacc plain.f90 -o libplain.so").expect_success();
    folder.run("accc -c -acc=emu -gpu=managed main.f90").expect_success();
    folder.run("accc -c -noacc plain.f90").expect_success();
    for others in ["./libplain.so", "plain.o -static"] {
        folder.run(&format!("accc main.o {others}")).expect_success();
        folder.run("./a.out").expect_ok();
    }

    let library = format!("subroutine work() bind(c)\n{main}");
    let opener = "#include <dlfcn.h>
        int main(void) { ((void (*)(void))dlsym(dlopen(\"./libwork.so\", RTLD_NOW), \"work\"))(); }";
    let folder = Folder::with(&[("plain.f90", plain), ("work.f90", &library), ("opener.c", opener)]);
    folder.run("accc -c -noacc plain.f90").expect_success();
    folder.run("accc -shared -acc=emu -gpu=managed work.f90 plain.o -o libwork.so").expect_success();
    folder.run("cc opener.c").expect_success();
    folder.run("./a.out").expect_ok();
}

fn device_code_cannot_allocate_for_the_host() {
    let source = "type t\nreal, allocatable :: v(:)\nend type\ntype(t), allocatable :: f(:)\nallocate (f(2))
        !$acc parallel loop
        do i = 1, 2
        allocate (f(i)%v(3))
        end do
        end";
    let ran = Folder::with(&[("p.f90", source)]).run("accc run -acc=emu -gpu=managed p.f90");
    ran.expect_failure(1, "device code allocates or deallocates 'f'");
}

fn ranks_divide_the_cores() {
    let source = "!$acc init
        !$acc set device_num(1)
        call execute_command_line('ls /proc/$PPID/task | wc -l')
        end";
    let folder = Folder::with(&[("p.f90", source)]);
    folder.run("accc -acc=multicore,emu p.f90").expect_success();
    folder.run("./a.out").expect_failure(1, "set ACCC_EMU_DEVICES=2 or more");
    let cores = std::thread::available_parallelism().unwrap().get();
    for (ranks, threads) in [(1, cores), (2, (cores / 2).max(1)), (4096, 1)] {
        let settings =
            format!("-u ACC_NUM_CORES ACC_DEVICE_TYPE=multicore OMPI_COMM_WORLD_LOCAL_SIZE={ranks}");
        assert_eq!(
            folder.run(&format!("env {settings} ./a.out")).expect_success().trim(),
            threads.to_string()
        );
    }
}
