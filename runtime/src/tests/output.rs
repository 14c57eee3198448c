//! The device log, replayed into a stand-in for the Fortran runtime.

use std::cell::RefCell;
use std::ffi::c_int;

use accc_abi::kernel_flags::USES_LOG;
use accc_abi::{EmuIndex, Log, LogKind, LogRecord};

use super::emu::{run, thread};
use super::*;
use crate::descriptor::Descriptor;
use crate::emu::{accc_emu_exit, accc_emu_index};
use crate::records::list;

thread_local! {
    static PRINTED: RefCell<String> = const { RefCell::new(String::new()) };
}

fn print(text: &str) -> usize {
    PRINTED.with_borrow_mut(|printed| printed.push_str(text));
    0
}

#[unsafe(export_name = "_FortranAioBeginExternalListOutput")]
extern "C" fn begin_list(unit: c_int) -> usize {
    print(&format!("write({unit},*)"))
}

#[unsafe(export_name = "_FortranAioBeginExternalFormattedOutput")]
extern "C" fn begin_formatted(format: *const u8, bytes: i64, _: usize, unit: c_int) -> usize {
    print(&format!("write({unit},{})", String::from_utf8_lossy(list(format, bytes))))
}

#[unsafe(export_name = "_FortranAioOutputDescriptor")]
extern "C" fn output_values(_: usize, values: Descriptor) -> usize {
    let span = values.section(Text::new(std::ptr::null())).span().unwrap();
    print(&format!(" {:?}", list(span.start as *const u8, span.len() as i64)))
}

#[unsafe(export_name = "_FortranAioOutputLogical")]
extern "C" fn output_logical(_: usize, value: bool) -> usize {
    print(&format!(" {value}"))
}

#[unsafe(export_name = "_FortranAioEndIoStatement")]
extern "C" fn end_statement() -> usize {
    print("\n")
}

#[unsafe(export_name = "_FortranAFlush")]
extern "C" fn flush() {}

#[unsafe(export_name = "_FortranAStopStatement")]
extern "C" fn stop() {
    unreachable!("no test stops")
}

#[unsafe(export_name = "_FortranAStopStatementText")]
extern "C" fn stop_with_text() {
    stop();
}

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

fn replay(device: &Accelerator, lane: accc_abi::LaneFunction) -> Result<String> {
    run(device, lane, USES_LOG, &[])?.unwrap().replay(line(70)).map(|()| PRINTED.take())
}

#[test]
fn output_comes_in_the_order_of_the_threads_on_every_launch() {
    extern "C" fn first_lanes_print(parameters: *const u64) {
        let gang = accc_emu_index(EmuIndex::Block) as u8;
        if thread() == 0 {
            log(parameters, LogKind::BeginOutput, 6, if gang == 1 { b"(i2,2l2)" } else { b"" });
            log(parameters, LogKind::Integer, 1, &[gang]);
            log(parameters, LogKind::Logical, 2, &[1, 0, 0, 0]);
            log(parameters, LogKind::EndOutput, 0, &[]);
        }
    }
    let device = emu();
    for _ in 0..3 {
        assert_eq!(
            replay(&device, first_lanes_print).unwrap(),
            "write(6,*) [0] true false\nwrite(6,(i2,2l2)) [1] true false\nwrite(6,*) [2] true false\n"
        );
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
