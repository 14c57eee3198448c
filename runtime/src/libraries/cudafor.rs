//! The devices, streams and events of CUDA's runtime, on the current type of device. A stream is the driver's own.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use accc_abi::UNSPECIFIED;

use super::{Handles, finish};
use crate::device::{Architecture, Device, Stamp, Stream};
use crate::error::{Result, or_exit};
use crate::records::Place;
use crate::selection::{Choice, current, current_kind};
use crate::{control, lock};

/// `cudaError_t`.
const NO_DEVICE: c_int = 100;
const INVALID_DEVICE: c_int = 101;
const INVALID_HANDLE: c_int = 400;
const NOT_READY: c_int = 600;

thread_local!(static LAST_ERROR: Cell<c_int> = const { Cell::new(0) });

/// The status of a failure that the program is told of. That of a driver ends it, as everywhere.
type Outcome = Result<std::result::Result<(), c_int>>;

fn status(name: &'static str, work: impl FnOnce(Place) -> Outcome) -> c_int {
    let status = or_exit(Place::Routine(name), || work(Place::Routine(name))).err().unwrap_or(0);
    if !matches!(status, 0 | NOT_READY) {
        LAST_ERROR.set(status);
    }
    status
}

/// `None` on the host's cores, where all work is done when its call returns.
fn device(place: Place) -> Result<Option<Arc<dyn Device>>> {
    current().accelerator.map(|it| it.with_current(place, |context| Ok(context.device()))).transpose()
}

fn numbered(number: c_int) -> Option<Choice> {
    Choice::new(current_kind()?, number.try_into().ok()?).ok()
}

#[derive(Clone)]
enum Recorded {
    Never,
    OnHost(Instant),
    /// A stream is waited for or asked in the event's place. It gets there no earlier.
    OnDevice(Arc<Mark>),
}

struct Mark {
    device: Arc<dyn Device>,
    stream: Stream,
    stamp: Stamp,
}

impl Drop for Mark {
    fn drop(&mut self) {
        _ = self.device.destroy_stamp(self.stamp);
    }
}

static EVENTS: Mutex<Handles<Recorded>> = Mutex::new(Handles::EMPTY);

fn recorded(event: usize) -> Option<Recorded> {
    lock(&EVENTS).get(event).cloned()
}

fn with_mark(event: usize, action: impl FnOnce(&Mark) -> Outcome) -> Outcome {
    match recorded(event) {
        None => Ok(Err(INVALID_HANDLE)),
        Some(Recorded::OnDevice(mark)) => action(&mark),
        Some(_) => Ok(Ok(())),
    }
}

fn query(place: Place, device: &dyn Device, stream: Stream) -> Outcome {
    if device.is_idle(stream)? {
        finish(place, stream).map(Ok)
    } else {
        device.hurry(stream).map(|()| Err(NOT_READY))
    }
}

export! { wrap
    fn cudaGetDeviceCount(count: &mut c_int) -> c_int {
        *count = current_kind().map_or(0, |kind| kind.count() as c_int);
        status("cudaGetDeviceCount", |_| Ok(if *count > 0 { Ok(()) } else { Err(NO_DEVICE) }))
    }

    fn cudaGetDevice(number: &mut c_int) -> c_int {
        *number = current().number as c_int;
        0
    }

    fn cudaSetDevice(number: c_int) -> c_int {
        status("cudaSetDevice", |place| match numbered(number) {
            Some(choice) => control::choose(place, choice.kind.code(), number.into()).map(Ok),
            None => Ok(Err(INVALID_DEVICE)),
        })
    }

    fn cudaDeviceSynchronize() -> c_int {
        status("cudaDeviceSynchronize", |place| {
            device(place)?.map_or(Ok(()), |device| device.synchronize_all())?;
            finish(place, Stream::DEFAULT).map(Ok)
        })
    }

    fn cudaStreamSynchronize(stream: Stream) -> c_int {
        status("cudaStreamSynchronize", |place| finish(place, stream).map(Ok))
    }

    fn cudaMemGetInfo(free: &mut usize, total: &mut usize) -> c_int {
        status("cudaMemGetInfo", |place| {
            let of_host = |pages| unsafe { libc::sysconf(pages) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
            (*free, *total) = match current().accelerator {
                Some(it) => (it.with(place, |context| context.free_bytes())?, it.card.memory_bytes),
                None => (of_host(libc::_SC_AVPHYS_PAGES), of_host(libc::_SC_PHYS_PAGES)),
            };
            Ok(Ok(()))
        })
    }
}

export! {
    fn cudaDeviceReset() -> c_int {
        status("cudaDeviceReset", |_| control::shut_down(UNSPECIFIED, current().number as i64).map(Ok))
    }

    fn cudaGetLastError() -> c_int {
        LAST_ERROR.take()
    }

    fn cudaPeekAtLastError() -> c_int {
        LAST_ERROR.get()
    }

    fn describe(number: c_int, name: &mut [u8; 256], bytes: &mut usize, capability: &mut c_int) -> c_int {
        status("cudaGetDeviceProperties", |_| {
            let Some(choice) = numbered(number) else { return Ok(Err(INVALID_DEVICE)) };
            let card = choice.accelerator.map(|it| &it.card);
            let text = card.map_or(choice.kind.name(), |card| &card.name).bytes().chain(std::iter::repeat(b' '));
            name.iter_mut().zip(text).for_each(|(to, byte)| *to = byte);
            *bytes = card.map_or(0, |card| card.memory_bytes);
            *capability = if let Some(&Architecture::Sm(it)) = card.map(|it| &it.architecture) { it as c_int } else { 0 };
            Ok(Ok(()))
        })
    }

    fn address(data: usize) -> usize {
        data
    }

    // Every stream waits for the default one, which only adds order.
    fn cudaStreamCreate(stream: &mut Stream) -> c_int {
        status("cudaStreamCreate", |place| {
            *stream = device(place)?.map_or(Ok(Stream::DEFAULT), |device| device.create_stream())?;
            Ok(Ok(()))
        })
    }

    fn cudaStreamDestroy(stream: Stream) -> c_int {
        status("cudaStreamDestroy", |place| {
            finish(place, stream)?;
            let is_in_use = current().accelerator.is_some_and(|it| it.queue_of(stream).is_some());
            let device = device(place)?.filter(|_| stream != Stream::DEFAULT && !is_in_use);
            device.map_or(Ok(()), |device| device.destroy_stream(stream)).map(Ok)
        })
    }

    fn cudaStreamQuery(stream: Stream) -> c_int {
        status("cudaStreamQuery", |place| device(place)?.map_or(Ok(Ok(())), |it| query(place, &*it, stream)))
    }

    fn cudaStreamWaitEvent(stream: Stream, event: usize) -> c_int {
        status("cudaStreamWaitEvent", |place| with_mark(event, |mark| {
            let accelerator = current().accelerator;
            accelerator.map_or(Ok(()), |it| it.order_streams(place, stream, &*mark.device, mark.stream)).map(Ok)
        }))
    }

    fn cudaEventCreate(event: &mut usize) -> c_int {
        *event = lock(&EVENTS).add(Recorded::Never);
        0
    }

    fn cudaEventDestroy(event: usize) -> c_int {
        status("cudaEventDestroy", |_| Ok(lock(&EVENTS).remove(event).map(drop).ok_or(INVALID_HANDLE)))
    }

    fn cudaEventRecord(event: usize, stream: Stream) -> c_int {
        status("cudaEventRecord", |place| {
            let now = match device(place)? {
                Some(device) => Recorded::OnDevice(Arc::new(Mark { stamp: device.stamp(stream)?, device, stream })),
                None => Recorded::OnHost(Instant::now()),
            };
            Ok(lock(&EVENTS).get(event).map(|it| *it = now).ok_or(INVALID_HANDLE))
        })
    }

    fn cudaEventSynchronize(event: usize) -> c_int {
        status("cudaEventSynchronize", |place| with_mark(event, |mark| finish(place, mark.stream).map(Ok)))
    }

    fn cudaEventQuery(event: usize) -> c_int {
        status("cudaEventQuery", |place| with_mark(event, |mark| query(place, &*mark.device, mark.stream)))
    }

    fn cudaEventElapsedTime(milliseconds: &mut f32, start: usize, end: usize) -> c_int {
        status("cudaEventElapsedTime", |_| {
            let time = match (recorded(start), recorded(end)) {
                (Some(Recorded::OnHost(start)), Some(Recorded::OnHost(end))) => end - start,
                (Some(Recorded::OnDevice(start)), Some(Recorded::OnDevice(end))) => {
                    [&start, &end].iter().try_for_each(|mark| mark.device.synchronize(mark.stream))?;
                    end.device.time_between(start.stamp, end.stamp)?
                }
                _ => return Ok(Err(INVALID_HANDLE)),
            };
            *milliseconds = time.as_secs_f32() * 1e3;
            Ok(Ok(()))
        })
    }
}
