//! What the GPU code is made of, and the benchmarks' results.

use libtest_mimic::Trial;

use crate::programs::ptxas;
use crate::support::{Folder, Program, outcome, project, trial};

pub fn trials() -> Vec<Trial> {
    let tests: &[(&str, fn())] = &[
        (
            "levels_become_warp_regions_shuffles_and_barriers",
            levels_become_warp_regions_shuffles_and_barriers,
        ),
        ("amd_code_uses_buffers_and_shuffles", amd_code_uses_buffers_and_shuffles),
        ("a_plain_loop_is_a_plain_kernel", a_plain_loop_is_a_plain_kernel),
        ("a_kernel_takes_hundreds_of_arrays", a_kernel_takes_hundreds_of_arrays),
        ("kernels_spread_over_blocks_and_lanes", kernels_spread_over_blocks_and_lanes),
        ("a_missing_update_changes_the_result_on_emu", a_missing_update_changes_the_result_on_emu),
        ("loops_pass_two_to_the_31_iterations", loops_pass_two_to_the_31_iterations),
        ("device_code_prints_and_stops", device_code_prints_and_stops),
        ("a_missing_routine_is_a_located_error", a_missing_routine_is_a_located_error),
        ("a_missing_libdevice_says_how_to_get_it", a_missing_libdevice_says_how_to_get_it),
        ("a_file_without_device_code_refuses_a_device", a_file_without_device_code_refuses_a_device),
    ];
    let benchmarks = ["benches", "benches/further", "benches/gpu"]
        .into_iter()
        .flat_map(|folder| Program::all_in(&project(folder)))
        .filter(|program| program.files.len() == 1 && program.text.contains("  use bench_support"));
    let checks = benchmarks
        .map(|program| trial(format!("gpu::benchmark::{}", program.name), move || benchmark(&program)));
    tests.iter().map(|&(name, test)| trial(format!("gpu::{name}"), test)).chain(checks).collect()
}

/// At a small size it gives the checksum of the build without OpenACC, and its kernels fit their registers.
fn benchmark(program: &Program) {
    let folder = Folder::with(&[]);
    let support = std::fs::read_to_string(project("benches/bench_support.f90")).unwrap();
    folder.write("b.f90", support + &program.text);
    let checksum = |line: &str| -> f64 {
        let output = folder.run(line).expect_success();
        output.split_whitespace().last().unwrap().parse().unwrap()
    };
    folder.run("accc -noacc -O0 b.f90 -o plain").expect_success();
    folder.add_simulator();
    folder.run("accc -acc=multicore,emu,gpu -gpu=sm_90 -O3 -ffast-math b.f90 -o tuned").expect_success();
    let expected = checksum("./plain 21");
    for device in ["multicore", "emu", "nvidia"] {
        let found = checksum(&format!("env LD_LIBRARY_PATH=. ACC_DEVICE_TYPE={device} ./tuned 21"));
        assert!((found - expected).abs() <= 1e-5 * expected.abs(), "{found} on {device}, not {expected}");
    }
    for gpu in ["sm_80", "sm_90"] {
        folder.run(&format!("accc -O3 -gpu={gpu} --emit=ptx b.f90 -o b.ptx")).expect_success();
        let report = outcome(folder.command(ptxas()).args([&format!("-arch={gpu}"), "-v", "b.ptx"]));
        let frames: Vec<_> = report.stderr.lines().filter(|line| line.contains("spill stores")).collect();
        assert!(report.succeeded() && !frames.is_empty(), "{report}");
        assert!(frames.iter().all(|line| line.contains(" 0 bytes spill stores")), "{report}");
    }
}

const THREE_LEVELS: &str = "
subroutine rows(a, sums, keys, bins)
  real :: a(64, 8, 4), sums(4), bins(16), row, plane
  integer :: keys(64), i, j, k
  !$acc parallel loop gang private(plane)
  do k = 1, 4
    plane = 0
    !$acc loop worker private(row) reduction(+:plane)
    do j = 1, 8
      row = a(1, j, k)
      a(1, j, k) = 0
      row = row + a(2, j, k)
      a(2, j, k) = 1
      !$acc loop vector reduction(+:row)
      do i = 1, 64
        row = row + a(i, j, k)
        !$acc atomic
        bins(keys(i)) = bins(keys(i)) + 1
      end do
      plane = plane + row
    end do
    sums(k) = plane
  end do
end subroutine
";

fn emitted(source: &str, options: &str) -> String {
    Folder::with(&[("p.f90", source)]).run(&format!("accc -O3 {options} p.f90")).expect_success()
}

#[track_caller]
fn expect_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in\n{text}");
    }
}

fn levels_become_warp_regions_shuffles_and_barriers() {
    let parts = [
        "gpu.func",
        "gpu.block_id",
        "gpu.thread_id y",
        "gpu.warp_execute_on_lane_0",
        "gpu.shuffle xor",
        "gpu.barrier",
        "memref.load",
    ];
    expect_all(&emitted(THREE_LEVELS, "--emit=gpu").replace("  ", " "), &parts);
    let parts =
        ["shfl.sync.bfly", "shfl.sync.idx", "bar.sync", "bar.warp.sync", ".extern .shared", ".add.f32"];
    expect_all(&emitted(THREE_LEVELS, "--emit=ptx"), &parts);
}

fn amd_code_uses_buffers_and_shuffles() {
    for (chip, lanes, shuffle) in
        [("gfx90a", 64, "ds_swizzle"), ("gfx942", 64, "ds_swizzle"), ("gfx1100", 32, "ds_bpermute")]
    {
        let code = emitted(THREE_LEVELS, &format!("--emit=amdgcn -gpu={chip}"));
        let width = format!(".wavefront_size: {lanes}");
        expect_all(
            &code,
            &["buffer_load", "buffer_store", "buffer_atomic_add_f32", shuffle, "s_barrier", &width],
        );
    }
}

const TRIAD: &str = "
subroutine triad(a, b, c)
  real(8), contiguous :: a(:, :), b(:, :), c(:, :)
  integer :: i, j
  !$acc parallel loop
  do j = 1, size(a, 2)
    !$acc loop
    do i = 1, size(a, 1)
      a(i, j) = b(i, j) + 2*c(i, j)
    end do
  end do
end subroutine
";

fn a_plain_loop_is_a_plain_kernel() {
    let ptx = emitted(TRIAD, "--emit=ptx");
    expect_all(&ptx, &["%ctaid.x", "%tid.x", "st.global"]);
    let loads: Vec<_> =
        ptx.lines().filter(|line| line.contains("ld.") && !line.contains("ld.param")).collect();
    assert!(!loads.is_empty() && loads.iter().all(|load| load.contains("ld.global.nc")), "{ptx}");
    assert!(!ptx.contains("bar.") && !ptx.contains(".local"), "{ptx}");
}

fn a_kernel_takes_hundreds_of_arrays() {
    let each = |text: &str| (0..260).map(|n| text.replace('N', &n.to_string())).collect::<String>();
    let [arrays, sums] = [each("real, allocatable :: aN(:, :)\n"), each("x(i) = x(i) + aN(i, i)\n")];
    let source = format!("{arrays}real :: x(9)\n!$acc parallel loop\ndo i = 1, 9\n{sums}end do\nend");
    let folder = Folder::with(&[("k.ptx", &emitted(&source, "--emit=ptx -gpu=sm_80"))]);
    assert!(folder.read("k.ptx").contains("_param_520"));
    outcome(folder.command(ptxas()).args(["-arch=sm_80", "k.ptx"])).expect_success();
}

/// emu runs lanes in a shuffled order, so the order in which iterations draw tickets shows who ran them.
fn kernels_spread_over_blocks_and_lanes() {
    let source = "
      integer :: order(1024), next, i
      next = 0
      !$acc parallel loop gang vector num_gangs(8) vector_length(128) copy(next) copyout(order)
      do i = 1, 1024
        !$acc atomic capture
        next = next + 1
        order(i) = next
        !$acc end atomic
      end do
      print *, order
      end";
    let folder = Folder::with(&[("p.f90", source)]);
    folder.run("accc -acc=emu p.f90").expect_success();
    let output = folder.run("env ACCC_EMU_SEED=1 ./a.out").expect_success();
    let tickets: Vec<usize> =
        output.split_whitespace().map(|ticket| ticket.parse::<usize>().unwrap() - 1).collect();
    let blocks: Vec<_> = tickets.chunks(128).collect();
    let turns: Vec<_> = blocks.iter().map(|block| block[0] / 128).collect();
    assert!(
        blocks.iter().zip(&turns).all(|(block, &turn)| block.iter().all(|ticket| ticket / 128 == turn)),
        "{output}"
    );
    assert!(turns.len() == 8 && !turns.is_sorted(), "the blocks ran in the order {turns:?}");
    assert!(blocks.iter().all(|block| !block.is_sorted()), "{output}");
}

fn a_missing_update_changes_the_result_on_emu() {
    let source = "
      integer :: a(10)
      a = 1
      !$acc data copyin(a)
      !$acc kernels
      a = a + 1
      !$acc end kernels
      !$acc update self(a)
      print '(i0)', sum(a)
      !$acc end data
      end";
    let folder = Folder::with(&[("with.f90", source), ("without.f90", &source.replace("!$acc update", "!"))]);
    assert_eq!(folder.run("accc run -acc=emu with.f90").expect_success(), "20\n");
    assert_eq!(folder.run("accc run -acc=emu without.f90").expect_success(), "10\n");
}

fn loops_pass_two_to_the_31_iterations() {
    let source = "
      integer(8) :: i, total, last
      integer :: j, k
      total = 0
      last = 0
      !$acc parallel loop reduction(+:total) reduction(max:last)
      do i = -5, 2200000000_8
        total = total + 1
        last = max(last, i)
      end do
      print '(i0)', total, last
      total = 0
      !$acc parallel loop collapse(2) reduction(+:total)
      do k = 1, 43000
        do j = 1, 50000
          total = total + k
        end do
      end do
      print '(i0)', total
      end";
    let folder = Folder::with(&[("p.f90", source)]);
    folder.run("accc -O3 -acc=multicore,emu p.f90").expect_success();
    for device in ["multicore", "emu"] {
        let output = folder.run(&format!("env ACC_DEVICE_TYPE={device} ./a.out")).expect_success();
        assert_eq!(output, "2200000006\n2200000000\n46226075000000\n");
    }
}

fn device_code_prints_and_stops() {
    let source = "
      integer :: i
      !$acc parallel loop
      do i = 1, 300
        if (mod(i, 150) == 0) print '(a, i4, f7.2, l2)', 'at', i, i/8., i > 200
      end do
      !$acc parallel loop
      do i = 1, 300
        if (i == 200) error stop 7
      end do
      print *, 'not reached'
      end";
    let folder = Folder::with(&[("p.f90", source)]);
    let run = folder.run("accc run -acc=emu p.f90");
    assert_eq!((run.status, run.stdout.as_str()), (Some(7), "at 150  18.75 F\nat 300  37.50 T\n"), "{run}");
    folder.run("accc -acc=gpu -gpu=sm_80,gfx942 p.f90").expect_success();
}

const CALLER: &str = "program p\nreal :: a(9)\nexternal twice\n!$acc routine(twice) seq\n!$acc parallel loop\ndo i = 1, 9\n  call twice(a(i))\nend do\nend";

fn a_missing_routine_is_a_located_error() {
    let folder = Folder::with(&[("p.f90", CALLER), ("twice.f90", "subroutine twice(x)\nx = 2*x\nend")]);
    let link = folder.run("accc -acc=emu --error-format=short p.f90 twice.f90");
    assert!(link.stderr.starts_with("p.f90:7:"), "{link}");
    link.expect_failure(1, "`twice` is called in device code");
}

fn a_missing_libdevice_says_how_to_get_it() {
    let folder = Folder::with(&[("p.f90", TRIAD)]);
    folder.run("env ACCC_CUDA_HOME=. {accc} --emit=ptx p.f90").expect_failure(1, "nvidia-cuda-nvcc-cu12");
}

fn a_file_without_device_code_refuses_a_device() {
    let folder = Folder::with(&[("p.f90", "real :: a(3)\n!$acc enter data create(a)\nend")]);
    folder.run("accc -c -acc=multicore p.f90").expect_success();
    folder.run("accc -acc=emu p.o").expect_success();
    let run = folder.run("env ACC_DEVICE_TYPE=emu ./a.out");
    assert!(!run.succeeded() && run.stderr.contains("compiled without device code"), "{run}");
}
