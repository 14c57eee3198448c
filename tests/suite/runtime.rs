//! What compiled programs do at run time: choosing a device, failing, profiling, and driving a mock GPU.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{Folder, Outcome, outcome, project, trial};

/// Prints the `acc_device_t` of its device.
const WHERE: &str = "use openacc
    integer :: a(10)
    !$acc kernels
    a = 1
    !$acc end kernels
    print '(i0)', acc_get_device_type()
    end";

/// Has each kind of kernel parameter, and checks no result, because the mock of HIP runs no kernel.
const WORK: &str = "module physics
      real :: scale = 2
      !$acc declare copyin(scale)
    contains
      real function scaled(x)
        !$acc routine seq
        real, value :: x
        scaled = scale*x
      end function
    end module
    use physics
    real :: a(100, 300), row(20000), total
    a = 1
    total = 0
    !$acc enter data copyin(a) async(1)
    !$acc parallel loop gang private(row) wait(1) async(2)
    do j = 1, 300
      !$acc loop vector
      do i = 1, 100
        row(i) = scaled(a(i, j))
      end do
      a(1, j) = row(j/3 + 1)
    end do
    !$acc update self(a(1:1, :)) async(2)
    !$acc wait
    !$acc parallel loop collapse(2) reduction(+:total)
    do j = 1, 300
      do i = 1, 100
        total = total + a(i, j)
        if (a(i, j) < 0) error stop 'negative'
      end do
    end do
    !$acc shutdown
    print '(a)', 'ok'
    end";

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); _] = [
        ("the_device_is_chosen_as_documented", the_device_is_chosen_as_documented),
        ("a_device_that_is_asked_for_must_be_there", a_device_that_is_asked_for_must_be_there),
        ("mock_drivers_see_a_right_protocol", mock_drivers_see_a_right_protocol),
        (
            "a_data_error_follows_the_output_and_names_its_line",
            a_data_error_follows_the_output_and_names_its_line,
        ),
        ("clauses_size_the_launch", clauses_size_the_launch),
        ("recursion_asks_for_a_larger_stack", recursion_asks_for_a_larger_stack),
        ("absent_data_stops_the_program", absent_data_stops_the_program),
        ("kernels_reallocates_only_on_shared_memory", kernels_reallocates_only_on_shared_memory),
        ("device_code_prints_and_stops", device_code_prints_and_stops),
        ("emu_has_several_devices", emu_has_several_devices),
        ("the_profile_counts_by_line", the_profile_counts_by_line),
    ];
    tests.into_iter().map(|(name, test)| trial(format!("runtime::{name}"), test)).collect()
}

/// The program is `a.out`. The simulator and the mock hide any real ones, so that this machine's cards do not matter.
fn build(source: &str, flags: &str) -> Folder {
    let folder = Folder::with(&[("p.f90", source)]);
    folder.run(&format!("accc {flags} p.f90")).expect_success();
    folder.add_simulator();
    let mock = project("runtime/mock/hip.c");
    outcome(folder.command("cc").args(["-shared", "-fPIC", "-o", "libamdhip64.so"]).arg(mock))
        .expect_success();
    folder
}

fn run(folder: &Folder, settings: &[&str]) -> Outcome {
    outcome(folder.command("env").arg("LD_LIBRARY_PATH=.").args(settings).arg("./a.out"))
}

const NO_CARD: &str = "MOCK_GPU=cuInit 100";

fn the_device_is_chosen_as_documented() {
    let folder = build(WHERE, "-acc=multicore,gpu,emu -gpu=sm_80");
    let device = |settings| run(&folder, settings).expect_success();
    assert_eq!(device(&[]), "4\n");
    assert_eq!(device(&[NO_CARD]), "7\n");
    assert_eq!(device(&["ACC_DEVICE_TYPE=Multicore", "ACC_DEVICE_NUM=1"]), "6\n");
    assert_eq!(device(&["ACC_DEVICE_TYPE=host"]), "2\n");

    let too_new = run(&build(WHERE, "-acc=multicore,gpu -gpu=sm_100"), &[]);
    assert!(
        too_new.stderr.contains("running on the CPU, because this program has no code for sm_90"),
        "{too_new}"
    );
    assert_eq!(too_new.expect_success(), "6\n");
}

fn a_device_that_is_asked_for_must_be_there() {
    let folder = build(WHERE, "-acc=gpu -gpu=sm_80");
    run(&folder, &[NO_CARD]).expect_failure(1, "nvidia: cuInit failed");
    run(&folder, &[NO_CARD, "ACC_DEVICE_TYPE=nvidia"]).expect_failure(1, "no nvidia device is available");
    run(&folder, &["ACC_DEVICE_TYPE=radeon"]).expect_failure(1, "this program has no code for it");
    run(&folder, &["ACC_DEVICE_NUM=2"]).expect_failure(1, "there is no nvidia device 2");
    run(&folder, &["ACC_DEVICE_TYPE=gpu"]).expect_failure(1, "ACC_DEVICE_TYPE is 'gpu'");
}

fn mock_drivers_see_a_right_protocol() {
    let folder = build(WORK, "-acc=gpu -gpu=sm_80,sm_90,gfx90a,gfx942");
    for (device, image, launch) in
        [("nvidia", ".target sm_90", "cuLaunchKernel"), ("radeon", "a code object", "hipModuleLaunchKernel")]
    {
        let device = format!("ACC_DEVICE_TYPE={device}");
        for profile in ["ACCC_PROFILE=0", "ACCC_PROFILE=1"] {
            let ran = run(&folder, &[&device, "ACC_DEVICE_NUM=1", "MOCK_GPU=", profile]);
            let counts = [&format!("load {image}"), " on 1: ", "await", "copy 2: 300 x 4 pinned", "leaks: 0"]
                .map(|event| ran.stderr.matches(event).count());
            assert_eq!(counts, [1, 2, 1, 1, 1], "{ran}");
            ran.expect_ok();
        }
        let failure = format!("MOCK_GPU={launch} 701");
        run(&folder, &[&device, &failure]).expect_failure(1, &format!("p.f90:16: error: {launch} failed"));
    }
}

fn recursion_asks_for_a_larger_stack() {
    let source = "
      integer :: a(9)
      !$acc parallel loop
      do i = 1, 9
        a(i) = f(i)
      end do
      contains
      recursive integer function f(n) result(r)
        r = 1
        if (n > 1) r = f(n - 1) + f(n - 2)
      end function
      end";
    for (source, count) in [(source, 1), (&source.replace("f(n - ", "(n - "), 0)] {
        let folder = build(source, "-acc=gpu -gpu=sm_90,gfx942");
        for device in ["ACC_DEVICE_TYPE=nvidia", "ACC_DEVICE_TYPE=radeon"] {
            let ran = run(&folder, &[device, "MOCK_GPU="]);
            assert!(ran.succeeded() && ran.stderr.matches("limit on the stack").count() == count, "{ran}");
        }
    }
}

fn clauses_size_the_launch() {
    let cases = [
        ("parallel loop gang vector num_gangs(3) vector_length(64)", "3 x 1 x 64"),
        ("parallel loop gang worker vector num_gangs(5) num_workers(2)", "5 x 2 x 32"),
        ("kernels loop independent num_gangs(6) vector_length(96)", "6 x 1 x 96"),
        ("kernels loop independent gang(num:7) vector(length:32)", "7 x 1 x 32"),
        ("kernels loop independent gang(8) worker(3) vector", "8 x 3 x 32"),
        ("parallel loop gang vector", "1 x 1 x 128"),
        ("parallel loop gang", "100 x 1 x 64"),
        ("parallel loop", "32 x 1 x 128"),
        ("parallel loop gang collapse(2)", "4000 x 1 x 1"),
        ("parallel loop gang tile(8, 10)", "50 x 1 x 1"),
        ("kernels loop independent gang device_type(nvidia) num_gangs(9)", "9 x 1 x 64"),
        ("serial loop", "1 x 1 x 1"),
        ("kernels loop independent gang", "100 x 1 x 64"),
    ];
    let nest = "do j = 1, 100\ndo i = 1, 40\na(i, k(j)) = 0\nend do\nend do";
    let regions: String = cases.iter().map(|(directive, _)| format!("!$acc {directive}\n{nest}\n")).collect();
    let source = format!(
        "use openacc\nreal :: a(40, 100)\ninteger :: k(100)\nk = [(j, j = 1, 100)]\n{regions}if (acc_get_cuda_stream(1) == 0) stop 1\nend"
    );
    let ran = run(&build(&source, "-acc=gpu -gpu=sm_80"), &["MOCK_GPU="]);
    let grids: Vec<_> = ran.stderr.lines().filter_map(|line| Some(line.split_once(" on 0: ")?.1)).collect();
    assert_eq!(grids, cases.map(|(_, grid)| grid), "{ran}");
    ran.expect_success();
}

fn a_data_error_follows_the_output_and_names_its_line() {
    let source = "real :: grid(0:99)
        !$acc enter data create(grid(10:19))
        print '(a)', 'before'
        !$acc update device(grid(15:30))
        end";
    let folder = build(source, "-acc=emu");
    let ran = outcome(folder.command("sh").args(["-c", "./a.out 2>&1"]));
    let expected = "before
p.f90:4: error: 'grid' is partially present on emu device 0
  needed:  grid(15:30), 64 bytes
  present: grid(10:19), 40 bytes, mapped at p.f90:2
";
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(1), expected));
}

fn absent_data_stops_the_program() {
    let source = "real :: a(10)
        select case (command_argument_count())
        case (0)
          !$acc kernels present(a)
          a = 1
          !$acc end kernels
        case (1)
          !$acc serial default(present)
          a = 1
          !$acc end serial
        case (2)
          !$acc data default(present)
          !$acc parallel
          a = 1
          !$acc end parallel
          !$acc end data
        case (3)
          !$acc host_data use_device(a)
          !$acc end host_data
        case (4)
          call declared(a)
        end select
        contains
          subroutine declared(a)
            real :: a(10)
            !$acc declare present(a)
          end subroutine
        end";
    let folder = build(source, "-acc=emu");
    for (count, line) in [4, 8, 13, 18, 26].into_iter().enumerate() {
        let ran = folder.run(&format!("./a.out{}", " x".repeat(count)));
        ran.expect_failure(1, &format!("p.f90:{line}: error: 'a' is not present"));
    }
}

fn kernels_reallocates_only_on_shared_memory() {
    let source = "type box
          real, allocatable :: held(:)
        end type
        type(box) :: c
        real, allocatable :: a(:), b(:)
        real :: s = 2
        allocate (a(1000), b(1000), c%held(1000), source=1.0)
        if (command_argument_count() == 1) deallocate (a)
        if (command_argument_count() == 2) a = [1, 2]
        if (command_argument_count() == 3) c%held = [1, 2]
        !$acc kernels copy(s)
        a = s*b
        c%held = a + b
        !$acc end kernels
        print '(i0)', nint(sum(c%held))
        end";
    let folder = build(source, "-O2 -acc=host,multicore,emu");
    for device in ["host", "multicore", "emu"] {
        let command = format!("env ACC_DEVICE_TYPE={device} ./a.out");
        assert_eq!(folder.run(&command).expect_success(), "3000\n");
        for (arguments, line, name) in [("x", 12, "a"), ("x x", 12, "a"), ("x x x", 13, "held")] {
            let ran = folder.run(&format!("{command} {arguments}"));
            let message = format!("p.f90:{line}: error: `{name}` is not allocated with the shape");
            if device == "emu" {
                ran.expect_failure(1, &message);
            } else {
                assert_eq!(ran.expect_success(), "3000\n");
            }
        }
    }
}

fn device_code_prints_and_stops() {
    let source = "!$acc parallel loop
        do i = 1, 3
          print '(a, i2, f4.1, l2, 2f4.1)', 'step', i, 0.5d0*i, i > 1, cmplx(i, 2)
        end do
        !$acc serial
        print *, 7_8, 'listed'
        error stop 3
        !$acc end serial
        print *, 'too far'
        end";
    let folder = build(source, "-acc=host,emu");
    let [host, emu] = ["ACC_DEVICE_TYPE=host", "ACC_DEVICE_TYPE=emu"].map(|device| run(&folder, &[device]));
    assert!(host.stdout.starts_with("step 1 0.5 F 1.0 2.0\n"), "{host}");
    assert_eq!((emu.status, emu.stdout), (Some(3), host.stdout));
}

fn emu_has_several_devices() {
    let folder = build(&std::fs::read_to_string(project("samples/all_devices.f90")).unwrap(), "-acc=emu");
    let ran = run(&folder, &["ACCC_EMU_DEVICES=3", "ACCC_TRACE=trace.json"]);
    ran.expect_ok();
    assert!(folder.read("trace.json").contains("emu device 2"));
}

fn the_profile_counts_by_line() {
    let source = "real :: a(1000), b(1000)
        a = 1
        do n = 1, 4
          !$acc parallel loop copyin(a) copyout(b) async(3)
          do i = 1, 1000
            b(i) = a(i) + n
          end do
          !$acc wait
        end do
        stop
        end";
    let folder = build(source, "-acc=multicore,emu");
    for (device, copied, repeats) in [("emu", "16.0 kB", 1), ("multicore", "-", 0)] {
        let ran =
            run(&folder, &[&format!("ACC_DEVICE_TYPE={device}"), "ACCC_PROFILE=1", "ACCC_TRACE=trace.json"]);
        let row =
            ran.stderr.lines().find(|line| line.ends_with(" p.f90:4")).unwrap_or_else(|| panic!("{ran}"));
        assert_eq!([&row[..10], &row[22..33], &row[33..44]].map(str::trim), ["4", copied, copied]);
        let note = "p.f90:4: note: 'a' had not changed since its last copy in 3 of its copies to the device";
        assert_eq!([note, "note:"].map(|text| ran.stderr.matches(text).count()), [repeats; 2], "{ran}");
        let events: Vec<Value> = serde_json::from_str(&folder.read("trace.json")).unwrap();
        assert_eq!(events.iter().filter(|event| event["cat"] == "kernel").count(), 4);
        assert!(events.iter().any(|event| event["args"]["name"] == "async(3)"));
    }
    run(&folder, &["ACCC_TRACE=missing/trace.json"]).expect_failure(1, "cannot write 'missing/trace.json'");
}
