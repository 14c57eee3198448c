//! The CUDA and HIP devices, against the simulator and the mock of HIP.

use std::ffi::{CString, c_char, c_int};
use std::io::Write;
use std::process::Command;
use std::sync::{Once, OnceLock};

use accc_abi::Action::*;
use accc_abi::kernel_flags::HAS_FINISH;
use accc_abi::levels::{GANG, GANG_LOOP_HAS_LANES, VECTOR};
use accc_abi::{Owner, Storage};
use libloading::Library;

use super::*;
use crate::gpu::{self, Driver, Vendor};

const VENDORS: [Vendor; 2] = [Vendor::Nvidia, Vendor::Amd];

/// A copy of a driver with a state of its own.
pub(super) struct Mock {
    library: Library,
    pub(super) cards: Vec<Accelerator>,
}

fn contents(vendor: Vendor) -> Vec<u8> {
    if vendor == Vendor::Nvidia {
        return std::fs::read(std::env::current_exe().unwrap().with_file_name("libaccc_simulator.so"))
            .unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, output) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/mock/hip.c"), folder.path().join("mock.so"));
    assert!(
        Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&output).status().unwrap().success()
    );
    std::fs::read(output).unwrap()
}

impl Mock {
    pub(super) fn new(vendor: Vendor) -> Self {
        static BUILT: [OnceLock<Vec<u8>>; 2] = [const { OnceLock::new() }; 2];
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(BUILT[vendor as usize].get_or_init(|| contents(vendor))).unwrap();
        let cards = gpu::accelerators(Driver::load(vendor, file.path()).unwrap()).unwrap();
        Self { library: unsafe { Library::new(file.path()) }.unwrap(), cards }
    }

    pub(super) fn leaks(&self) -> c_int {
        unsafe { self.library.get::<extern "C" fn() -> c_int>(b"mock_leaks") }.unwrap()()
    }

    fn trace(&self) -> String {
        let trace = unsafe { self.library.get::<extern "C" fn() -> *const c_char>(b"mock_trace") }.unwrap();
        Text::new(trace()).to_string()
    }

    fn fail(&self, function: &str, status: c_int) {
        let configure =
            unsafe { self.library.get::<extern "C" fn(*const c_char)>(b"mock_configure") }.unwrap();
        configure(CString::new(format!("{function} {status}")).unwrap().as_ptr());
    }
}

/// As much of one as the mock reads: the start of an ELF file, where its sections are listed, and symbols before that.
fn code_object(symbols: &[u8]) -> Vec<u8> {
    [&b"\x7fELF"[..], &[0; 36], &(64 + symbols.len()).to_le_bytes(), &[0; 16], symbols].concat()
}

/// A reduction with one argument.
fn sum(card: &Accelerator, queue: Queue) -> Result {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        let storage = leak(Storage { owner: Owner::Partials, size_argument: -1, bytes: 8 });
        let kernel = device_kernel(c"sum", GANG | VECTOR | GANG_LOOP_HAS_LANES);
        let kernel = leak(DeviceKernel { flags: HAS_FINISH, storage, storage_count: 1, ..kernel });
        for name in [c"sm_70", c"sm_80", c"sm_89a", c"sm_100", c"gfx90a", c"gfx942"] {
            let (target, entry) =
                (name.to_str().unwrap(), "(.param .u64 a, .param .u64 p, .param .u64 n) .maxntid 256 {}");
            let (kind, code) = match target {
                "gfx942" => (ImageKind::AmdCodeObject, code_object(b"sum.kd sum_finish.kd")),
                "gfx90a" => (ImageKind::AmdCodeObject, code_object(b"")),
                _ => (
                    ImageKind::Ptx,
                    format!(".target {target}\n.entry sum{entry}\n.entry sum_finish{entry}\0").into_bytes(),
                ),
            };
            register(kind, name, 32, code.leak(), kernel);
        }
    });
    card.launch(queue, leak(region(c"sum")), &Launch { gang_iterations: 1000, ..launch_of(&[77]) }).map(drop)
}

#[test]
fn the_best_image_is_loaded_once_and_launches_reuse_their_memory() {
    for (vendor, target) in VENDORS.into_iter().zip([".target sm_80", "a code object"]) {
        let mock = Mock::new(vendor);
        (0..2).for_each(|_| sum(&mock.cards[1], Queue::numbered(1)).unwrap());
        let launch = "launch sum on 1: 8 x 1 x 128\nlaunch sum_finish on 1: 1 x 1 x 256\n";
        assert_eq!(mock.trace(), format!("load {target}\nallocate\n{launch}{launch}"));
    }
}

#[test]
fn async_work_is_pinned_and_never_blocks_the_host() {
    for mock in VENDORS.map(Mock::new) {
        let (card, a, [first, second]) = (&mock.cards[0], Array::new(0..6), [1, 2].map(Queue::numbered));
        card.copy_in(first, a);
        card.wait_on(line(1), second, card, None).unwrap();
        card.update(second, UpdateHost, a.strided(0, 3, 2)).unwrap();
        assert_eq!(mock.trace(), "allocate\ncopy 1: 1 x 24 pinned\nawait\ncopy 2: 3 x 4 pinned\n");
        (0..6).for_each(|index| a.set(index, 9));
        card.wait(None).unwrap();
        assert_eq!(a.values(), [0, 9, 2, 9, 4, 9]);
    }
}

#[test]
fn cards_describe_themselves() {
    let described = VENDORS.map(|vendor| {
        let card = &Mock::new(vendor).cards[1].card;
        format!("{}, {}, {}, {}", card.name, card.driver, card.architecture, card.memory_bytes)
    });
    assert_eq!(
        described,
        ["Mock card 1, CUDA 12.4, sm_90, 1073741824", "Mock card 1, HIP 6.2, gfx942, 1073741824"]
    );
}

/// Makes every call that an open device can make.
fn exercise(card: &Accelerator) -> Result {
    let (a, [first, second]) = (Array::new(0..6), [1, 2].map(Queue::numbered));
    card.enter(first, [clause(CopyIn, accc_abi::clause_flags::ZERO, a.whole())])?;
    card.wait_on(line(1), second, card, None)?;
    sum(card, second)?;
    card.update(second, UpdateHost, a.whole())?;
    card.test(None)?;
    card.wait(None)?;
    card.update(SYNC, UpdateDevice, a.strided(0, 3, 2))?;
    card.with(line(1), |context| context.free_bytes())?;
    card.shut_down()
}

#[test]
fn a_card_leaks_nothing_and_opens_again() {
    for mock in VENDORS.map(Mock::new) {
        (0..2).for_each(|_| exercise(&mock.cards[0]).unwrap());
        assert_eq!(mock.leaks(), 0);
    }
}

#[test]
fn every_status_is_checked() {
    let cuda = "cuDevicePrimaryCtxRetain cuCtxGetCurrent cuCtxSetCurrent cuMemAlloc_v2 cuMemHostAlloc cuStreamCreate cuMemsetD8Async \
        cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuMemcpy2DAsync_v2 cuLaunchHostFunc cuEventCreate cuEventRecord \
        cuStreamWaitEvent cuEventDestroy_v2 cuModuleLoadDataEx cuModuleGetFunction cuLaunchKernel cuStreamQuery \
        cuStreamSynchronize cuMemGetInfo_v2 cuMemFree_v2 cuMemFreeHost cuModuleUnload cuStreamDestroy_v2 \
        cuDevicePrimaryCtxRelease_v2";
    for (vendor, functions) in
        VENDORS.into_iter().zip([cuda, "hipGetDevice hipSetDevice hipMemcpy2DAsync hipModuleLaunchKernel"])
    {
        for function in functions.split(' ') {
            let mock = Mock::new(vendor);
            mock.fail(function, 700);
            let message = message(exercise(&mock.cards[1]));
            assert!(
                message.contains(&format!("{function} failed: injected failure (status 700)")),
                "{message}"
            );
        }
    }
}

#[test]
fn failures_say_what_they_can() {
    let explained = [
        ("cuMemAlloc_v2", 2, "out of memory on nvidia device 0: no room for 'a' (24 bytes)"),
        ("cuModuleLoadDataEx", 218, "while loading the code for sm_80\n  the compiler's log"),
        ("cuStreamSynchronize", 700, "the last compute region on this queue was at t.f90:70"),
    ];
    for (function, status, explanation) in explained {
        let mock = Mock::new(Vendor::Nvidia);
        mock.fail(function, status);
        let message = message(exercise(&mock.cards[0]));
        assert!(message.contains(explanation), "{message}");
    }
}
