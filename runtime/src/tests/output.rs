//! The device log, replayed into a file.

use accc_abi::kernel_flags::{PRINTS, USES_LOG};
use accc_abi::{EmuIndex, Log, LogKind, LogRecord};

use super::emu::{run, thread};
use super::*;
use crate::emu::{accc_emu_exit, accc_emu_index};
use crate::io::statement::{Statement, Verb};

const UNIT: i32 = 20;

/// For kernels without arguments.
fn log(parameters: *const u64, kind: LogKind, value: i64, payload: &[u8]) {
    let thread = accc_emu_index(EmuIndex::Block) * 128 + thread() as i64;
    unsafe {
        let log = *parameters.add(1) as *mut Log;
        let record = log.add(1).wrapping_byte_add((*log).used as usize).cast::<LogRecord>();
        (*log).used += (size_of::<LogRecord>() + payload.len().next_multiple_of(8)) as i64;
        if (*log).used <= (*log).capacity {
            record.write(LogRecord { kind, thread, value, bytes: payload.len() as i64 });
            record.add(1).cast::<u8>().copy_from(payload.as_ptr(), payload.len());
        }
    }
}

fn replay(device: &Accelerator, lane: accc_abi::LaneFunction) -> Result {
    run(device, lane, USES_LOG | PRINTS, &[])?.unwrap().replay(line(70))
}

#[test]
fn output_comes_in_the_order_of_the_threads_on_every_launch() {
    extern "C" fn first_lanes_print(parameters: *const u64) {
        let gang = accc_emu_index(EmuIndex::Block) as u8;
        if thread() == 0 {
            log(parameters, LogKind::BeginOutput, UNIT.into(), if gang == 1 { b"(i2,2l2)" } else { b"" });
            log(parameters, LogKind::Integer, 1, &[gang]);
            log(parameters, LogKind::Logical, 2, &[1, 0, 0, 0]);
            log(parameters, LogKind::EndOutput, 0, &[]);
        }
    }
    let device = emu();
    for _ in 0..3 {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut open = Statement::new(Verb::Open, UNIT, (std::ptr::null(), 0));
        open.specify("FILE", file.path().as_os_str().as_encoded_bytes());
        open.end();
        replay(&device, first_lanes_print).unwrap();
        Statement::new(Verb::Close, UNIT, (std::ptr::null(), 0)).end();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "    0 T F\n 1 T F\n    2 T F\n");
    }
}

#[test]
fn faults_and_lost_output_are_errors() {
    extern "C" fn fails(parameters: *const u64) {
        log(parameters, LogKind::Fault, 0, b"the heap is exhausted");
        accc_emu_exit()
    }
    extern "C" fn floods(parameters: *const u64) {
        log(parameters, LogKind::Text, 1, &[b'x'; 50_000]);
    }
    assert!(message(replay(&emu(), fails)).contains("the heap is exhausted"));
    assert!(message(replay(&emu(), floods)).contains("ACCC_OUTPUT_MB"));
}
