//! What programs do on a card, as the simulator shows it.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{Folder, Outcome, outcome, trials};

pub fn trials() -> Vec<Trial> {
    trials!["card":
        a_stop_ends_every_thread,
        libraries_find_the_chosen_card,
        a_program_without_a_card_can_ask_for_one,
        a_heap_that_cannot_grow_still_serves,
        data_that_is_only_read_stays_cached_across_barriers,
        launches_are_counted,
        emu_checks_alignment,
        emu_can_fill_memory_with_finite_values,
    ]
}

fn build(source: &str, flags: &str) -> Folder {
    let folder = Folder::with(&[("p.f90", source)]);
    folder.add_simulator();
    folder.run(&format!("accc -acc=gpu -gpu=sm_90 p.f90 {flags}")).expect_success();
    folder
}

fn run(folder: &Folder, words: &str) -> Outcome {
    folder.run(&format!("env LD_LIBRARY_PATH=. {words}"))
}

fn a_stop_ends_every_thread() {
    let source = "
      integer :: a(64, 8), flag, i, j, seen, at
      integer(8) :: n
      a = 1; flag = 0
      !$acc data copy(a, flag)
      select case (command_argument_count())
      case (0)  ! The others wait for the lane that stops.
        !$acc parallel loop gang vector num_gangs(2) vector_length(64) private(seen)
        do i = 1, 128
          if (i == 70) error stop 10
          seen = 0
          do while (seen == 0)
            !$acc atomic read
            seen = flag
          end do
        end do
      case (1)  ! A worker's lanes would use what its first never computed.
        !$acc parallel loop gang worker private(at) num_workers(4)
        do j = 1, 8
          if (j == 3) error stop 11
          a(1, j) = 2
          at = a(2, j)
          a(2, j) = 3
          !$acc loop vector
          do i = 3, 64
            a(i, j) = a(at, j)
          end do
        end do
      case (2)  ! A reduction would lack one lane's share.
        !$acc parallel loop gang private(at)
        do j = 1, 8
          at = 0
          !$acc loop vector reduction(+:at)
          do i = 1, 64
            if (i == 6 .and. j == 2) error stop 12
            at = at + a(i, j)
          end do
          a(at, j) = 0
        end do
      case (3)  ! Another gang jumps back for ever.
        !$acc parallel loop gang num_gangs(2)
        do j = 1, 2
1         if (j == 2) error stop 13
          a(1, j) = 1 - a(1, j)
          go to 1
        end do
      case (4)  ! A search has its answer.
        !$acc parallel loop num_gangs(2)
        do n = 1, 2_8**60
          if (n == 77) error stop 14
        end do
      end select
      !$acc end data
      end";
    let folder = build(source, "-gpu=sm_90,gfx942");
    for (case, status) in (10..15).enumerate() {
        let arguments = " x".repeat(case);
        for warps in ["in-step", "independent"] {
            let ran = run(&folder, &format!("ACCC_SIM_WARPS={warps} ./a.out{arguments}"));
            assert!(ran.status == Some(status) && !ran.stderr.contains("simulator"), "{ran}");
        }
    }
}

fn libraries_find_the_chosen_card() {
    let source = "
      use openacc
      use iso_c_binding
      interface
        integer function get_card(card) bind(c, name='cuCtxGetDevice')
          integer :: card
        end function
        integer function set_context(context) bind(c, name='cuCtxSetCurrent')
          use iso_c_binding
          type(c_ptr), value :: context
        end function
      end interface
      real :: a(9)
      call acc_set_device_type(acc_device_nvidia); call show
      call acc_set_device_num(1, acc_device_nvidia); call show
      !$acc enter data create(a)
      !$acc set device_num(0)
      call show
      call acc_init_device(1, acc_device_nvidia); call show
      if (acc_get_property(0, acc_device_nvidia, acc_property_free_memory) == 0) stop 1
      call acc_wait_all_device(0); call acc_shutdown_device(0, acc_device_nvidia); call show
      if (set_context(c_null_ptr) /= 0) stop 2
      !$acc host_data use_device(a)
      call show
      !$acc end host_data
      contains
      subroutine show
        integer :: card
        if (get_card(card) /= 0) card = 9
        write (*, '(i0)', advance='no') card
      end subroutine
      end";
    let folder = build(source, "-L. -l:libcuda.so.1");
    assert_eq!(run(&folder, "./a.out").expect_success().trim(), "010111");

    // A rank that goes on to choose its own card leaves nothing on the first.
    let source = "use openacc
      call acc_set_device_type(acc_device_nvidia)
      call acc_set_device_num(1, acc_device_nvidia)
      call acc_shutdown_device(1, acc_device_nvidia)
      end";
    let ran = run(&build(source, ""), "MOCK_GPU= ./a.out");
    assert!(ran.succeeded() && ran.stderr.ends_with("leaks: 0\n"), "{ran}");
}

fn a_program_without_a_card_can_ask_for_one() {
    let source = "use openacc
      integer :: a(3)
      print '(3i2)', acc_get_num_devices(acc_device_not_host), acc_get_num_devices(acc_device_default), acc_get_device_type()
      if (acc_get_num_devices(acc_device_not_host) == 0) call acc_set_device_type(acc_device_host)
      !$acc kernels
      a = 2
      !$acc end kernels
      print '(i2)', sum(a)
      end";
    let folder = build(source, "");
    assert_eq!(run(&folder, "./a.out").expect_success(), " 2 2 4\n 6\n");
    let without =
        outcome(folder.command("./a.out").env("LD_LIBRARY_PATH", ".").env("MOCK_GPU", "cuInit 100"));
    assert_eq!(without.expect_success(), " 0 0 0\n 6\n");
}

fn a_heap_that_cannot_grow_still_serves() {
    let source = "
      integer :: a(64), i
      more = 100000*command_argument_count()
      !$acc parallel loop
      do i = 1, 64
        a(i) = last(i + more)
      end do
      print '(i0)', sum(a)
      contains
      integer function last(n)
        integer :: n, k, work(n)
        work = [(k, k = 1, n)]
        last = work(work(n))
      end function
      end";
    let folder = build(source, "");
    let run = |arguments: &[&str]| {
        let mut command = folder.command("./a.out");
        outcome(command.args(arguments).env("LD_LIBRARY_PATH", ".").env("MOCK_GPU", "cuCtxSetLimit 1"))
    };
    assert_eq!(run(&[]).expect_success(), "2080\n");
    run(&["large"]).expect_failure(1, "the device's heap has no room");
}

fn data_that_is_only_read_stays_cached_across_barriers() {
    let source = "
      subroutine weigh(a, weights, totals)
      real :: a(64, 9), weights(64), totals(9)
      !$acc parallel loop gang
      do j = 1, 9
        totals(j) = totals(j) + 1
        !$acc loop vector
        do i = 1, 64
          a(i, j) = weights(i)*totals(j)
        end do
      end do
      end";
    let ptx = Folder::with(&[("p.f90", source)]).run("accc -O3 --emit=ptx p.f90").expect_success();
    assert!(["ld.global.nc.", "bar.sync", "ld.global.b32"].iter().all(|part| ptx.contains(part)), "{ptx}");
}

fn launches_are_counted() {
    let source = "
      real(8) :: a(4096), b(4096)
      b = 1
      !$acc parallel loop copyout(a) copyin(b)
      do i = 1, 4096
        a(i) = 2*b(i)
      end do
      end";
    let folder = build(source, "");
    run(&folder, "ACCC_SIM_COUNTS=counts ./a.out").expect_success();
    let lines: Vec<Value> =
        folder.read("counts").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [launch, totals] = &lines[..] else { panic!("{lines:?}") };
    let traffic = serde_json::json!({ "requests": 4096 / 32, "sectors": 4096 * 8 / 32 });
    assert_eq!([&launch["global_loads"], &launch["global_stores"]], [&traffic; 2]);
    assert_eq!([&launch["barriers"], &launch["atomics"], &launch["mallocs"]], [0; 3]);
    assert_eq!(totals["driver_calls"]["cuLaunchKernel"], 1);
    assert_eq!(totals["synchronisations"], totals["driver_calls"]["cuStreamSynchronize"]);
}

fn emu_checks_alignment() {
    let source = "
      use iso_c_binding
      integer, target :: words(9)
      real(8), pointer :: x(:)
      call c_f_pointer(c_loc(words(merge(2, 1, mod(loc(words), 8) == 0))), x, [4])
      !$acc serial copy(x)
      x(1) = 1
      !$acc end serial
      end";
    let folder = build(source, "-acc=emu,gpu");
    run(&folder, "ACC_DEVICE_TYPE=emu ./a.out")
        .expect_failure(1, "p.f90:7: error: device code writes 8 bytes at an address that");
    run(&folder, "./a.out").expect_failure(1, "misaligned");
}

fn emu_can_fill_memory_with_finite_values() {
    let source = "
      real :: a(4)
      a = 1
      !$acc data copyout(a)
      !$acc end data
      print '(l1)', any(abs(a - 1) > 0.1)
      end";
    let folder = build(source, "-acc=emu");
    assert_eq!(run(&folder, "ACC_DEVICE_TYPE=emu ./a.out").expect_success(), "F\n");
    assert_eq!(run(&folder, "ACC_DEVICE_TYPE=emu ACCC_EMU_FILL=finite ./a.out").expect_success(), "T\n");
}
