//! Waiting for queues, and testing them.

use std::ffi::c_int;

use accc_abi::{SYNC, UNSPECIFIED};

use crate::control;
use crate::device::Stream;
use crate::error::{Result, or_exit};
use crate::records::{Place, list};
use crate::selection::{self, current};

const THIS_DEVICE: i64 = UNSPECIFIED;

fn test(device: i64, queues: Option<&[i64]>) -> Result<c_int> {
    control::test(control::device(UNSPECIFIED, device)?, queues).map(c_int::from)
}

fn wait(place: Place, device: i64, queues: Option<&[i64]>, on: i64) -> Result {
    let device = control::device(UNSPECIFIED, device)?;
    control::wait(place, device, on, device, queues)
}

routines! {
    fn acc_async_test(_, queue: c_int) -> c_int { test(THIS_DEVICE, Some(&[queue])) }
    fn acc_async_test_device(_, queue: c_int, device: c_int) -> c_int { test(device, Some(&[queue])) }
    fn acc_async_test_all(_) -> c_int { test(THIS_DEVICE, None) }
    fn acc_async_test_all_device(_, device: c_int) -> c_int { test(device, None) }

    fn acc_wait(at, queue: c_int) -> () { wait(at, THIS_DEVICE, Some(&[queue]), SYNC) }
    fn acc_wait_device(at, queue: c_int, device: c_int) -> () { wait(at, device, Some(&[queue]), SYNC) }
    fn acc_wait_async(at, queue: c_int, on: c_int) -> () { wait(at, THIS_DEVICE, Some(&[queue]), on) }
    fn acc_wait_device_async(at, queue: c_int, on: c_int, device: c_int) -> () { wait(at, device, Some(&[queue]), on) }
    fn acc_wait_all(at) -> () { wait(at, THIS_DEVICE, None, SYNC) }
    fn acc_wait_all_device(at, device: c_int) -> () { wait(at, device, None, SYNC) }
    fn acc_wait_all_async(at, on: c_int) -> () { wait(at, THIS_DEVICE, None, on) }
    fn acc_wait_all_device_async(at, on: c_int, device: c_int) -> () { wait(at, device, None, on) }

    // The names of OpenACC 1.0.
    fn acc_async_wait(at, queue: c_int) -> () { wait(at, THIS_DEVICE, Some(&[queue]), SYNC) }
    fn acc_async_wait_all(at) -> () { wait(at, THIS_DEVICE, None, SYNC) }
}

/// The index of an idle queue, counted from `first`; -1 if all are `acc_async_sync`.
fn wait_any<T: Copy + Into<i64>>(count: c_int, queues: *const T, device: i64, first: c_int) -> c_int {
    let candidates =
        list(queues, count.into()).iter().zip(first..).filter(|(queue, _)| (**queue).into() != SYNC);
    or_exit(Place::Routine("acc_wait_any"), || {
        for (&queue, index) in candidates.cycle() {
            if test(device, Some(&[queue.into()]))? != 0 {
                return Ok(index);
            }
            std::thread::yield_now();
        }
        Ok(-1)
    })
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_any(count: c_int, queues: *const c_int) -> c_int {
    wait_any(count, queues, THIS_DEVICE, 0)
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_any_device(count: c_int, queues: *const c_int, device: c_int) -> c_int {
    wait_any(count, queues, device.into(), 0)
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_any_(count: &c_int, queues: *const c_int) -> c_int {
    wait_any(*count, queues, THIS_DEVICE, 1)
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_any_device_(count: &c_int, queues: *const c_int, device: &c_int) -> c_int {
    wait_any(*count, queues, (*device).into(), 1)
}

#[unsafe(no_mangle)]
extern "C" fn accc_f_wait_any(count: c_int, queues: *const i64) -> c_int {
    wait_any(count, queues, THIS_DEVICE, 1)
}

#[unsafe(no_mangle)]
extern "C" fn accc_f_wait_any_device(count: c_int, queues: *const i64, device: c_int) -> c_int {
    wait_any(count, queues, device.into(), 1)
}

/// The driver's stream behind a queue, for libraries such as cuBLAS; null where there is none.
fn native_stream(place: Place, queue: i64) -> Result<usize> {
    let Some(accelerator) = current().accelerator else { return Ok(0) };
    accelerator
        .with_current(place, |context| context.share_stream(selection::queue(queue)?).map(|stream| stream.0))
}

fn adopt_stream(place: Place, queue: i64, stream: i64) -> Result {
    let Some(accelerator) = current().accelerator else { return Ok(()) };
    accelerator.with_current(place, |it| it.adopt_stream(selection::queue(queue)?, Stream(stream as usize)))
}

routines! {
    fn acc_get_cuda_stream(place, queue: c_int) -> usize { native_stream(place, queue) }
    fn acc_get_hip_stream(place, queue: c_int) -> usize { native_stream(place, queue) }
    fn acc_set_cuda_stream(place, queue: c_int, stream: i64) -> () { adopt_stream(place, queue, stream) }
    fn acc_set_hip_stream(place, queue: c_int, stream: i64) -> () { adopt_stream(place, queue, stream) }
}
