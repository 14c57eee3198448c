//! NVIDIA's libraries. The programs of `tests/libraries` check the host's; `vendor.c` stands in for those of cards.

use libtest_mimic::Trial;

use crate::programs::{ALL_DEVICES, DEVICES, build, run};
use crate::support::{Folder, Program, outcome, project, trial, trials};

pub fn trials() -> Vec<Trial> {
    let mut all = trials!("libraries": cards_get_their_vendors_libraries, a_host_address_stops_emu,);
    for program in Program::all_in(&project("tests/libraries")) {
        all.push(trial(format!("libraries::{}", program.name), move || is_right(&program)));
    }
    all
}

fn is_right(program: &Program) {
    let folder = build(program, &ALL_DEVICES);
    for device in DEVICES.into_iter().filter(|it| it.name != "nvidia" || program.name == "cuda") {
        run(&folder, program, device, "1").expect_ok();
    }
    run(&build(program, &["-O0", "-fsanitize=acc"]), program, DEVICES[2], "1").expect_ok();
}

const CALLS: &str = "use cublas
    use cufft
    use openacc
    real(8) :: a(12), b(15), norm
    !$acc data create(a, b, norm)
    !$acc host_data use_device(a, b, norm)
    call dtrmm('R', 'U', 'T', 'U', 2, 3, 1.5d0, a, 4, b, 5)
    if (cublasSetStream(cublasGetHandle(), acc_get_cuda_stream(1)) /= 0) error stop 1
    if (cublasDnrm2_v2(cublasGetHandle(), -1, a, 1, norm) /= CUBLAS_STATUS_INVALID_VALUE) error stop 2
    if (cublasDnrm2(3, a, 1) /= 5) error stop 3
    if (cufftPlan2d(i, 2, 3, CUFFT_Z2Z) /= 0) error stop 4
    if (cufftExecZ2Z(i, a, a, CUFFT_FORWARD) /= 0) error stop 5
    !$acc end host_data
    !$acc end data
    end";

fn cards_get_their_vendors_libraries() {
    let folder = Folder::with(&[("p.f90", CALLS)]);
    folder.add_simulator();
    let library = |source, words: &str| {
        outcome(folder.command("cc").args(["-shared", "-fPIC"]).arg(project(source)).args(words.split(' ')))
            .expect_success()
    };
    library("runtime/mock/hip.c", "-o libamdhip64.so");
    for words in ["-o libcublas.so", "-o libcufft.so", "-DAMD -o libhipblas.so", "-DAMD -o libhipfft.so"] {
        library("tests/libraries/vendor.c", words);
    }
    folder.run("accc -acc=gpu -gpu=sm_90,gfx942 p.f90").expect_success();
    for (device, choices) in [("nvidia", "1 1 1 1"), ("radeon", "142 121 112 132")] {
        let ran = folder.run(&format!("env LD_LIBRARY_PATH=. ACC_DEVICE_TYPE={device} ./a.out"));
        let expected = format!(
            "trmm {choices}, 2 3 1.5 device 4 5 1 5\nnrm2 mode 1 to the device, stream 1\n\
            nrm2 mode 0 to the host, stream 1\nz2z 1 device -1\n"
        );
        assert_eq!((ran.status, &ran.stderr), (Some(0), &expected), "{ran}");
    }
}

fn a_host_address_stops_emu() {
    let source = "use cufft\ncomplex :: z(4)\n!$acc enter data create(z)\ni = cufftPlan1d(j, 4, CUFFT_C2C, 1)
        i = cufftExecC2C(j, z, z, 1)\nend";
    let ran = Folder::with(&[("p.f90", source)]).run("accc run -acc=emu p.f90");
    ran.expect_failure(1, "cufftExecC2C: error: 'idata' is a host address");
}
