//! NVIDIA's libraries on every device: their own, AMD's, or the host's. `accc_abi::libraries` lists the functions.

/// Exports functions that the modules bind to, or with `wrap` those of C.
macro_rules! export {
    (wrap $($rest:tt)*) => { export!(@as "__wrap_" $($rest)*); };
    (@as $prefix:literal $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[allow(non_snake_case)]
        #[unsafe(export_name = concat!($prefix, stringify!($name)))]
        extern "C" fn $name($($argument: $type),*) -> $result $body
    )*};
    ($($rest:tt)*) => { export!(@as "accc_cuda_" $($rest)*); };
}

mod blas;
mod cublas;
mod cublas_handles;
mod cudafor;
mod cufft;
mod fftw;
mod loading;
mod nvtx;

use accc_abi::targets::IMPLIED;

use crate::device::Stream;
use crate::error::{Result, error};
use crate::records::Place;
use crate::selection::{Kind, current};
use crate::{managed, program};

/// Whose library serves the current device.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Provider {
    Nvidia,
    Amd,
    Host,
}

/// A card is made the thread's, which is where a vendor's library looks for it.
fn provider(place: Place) -> Result<Provider> {
    let device = current();
    device.accelerator.map_or(Ok(()), |accelerator| accelerator.with_current(place, |_| Ok(())))?;
    Ok(match device.kind {
        Kind::Nvidia => Provider::Nvidia,
        Kind::Radeon => Provider::Amd,
        _ => Provider::Host,
    })
}

/// Whether the runtime has allocated it on the current device.
fn is_on_device(place: Place, address: usize) -> Result<bool> {
    current()
        .accelerator
        .map_or(Ok(false), |it| it.with(place, |context| Ok(context.is_device_memory(address))))
}

/// Runs a function of the host's library on these named arrays, as a card would: on emu, when the stream gets there.
fn run_on_host(
    place: Place,
    stream: Stream,
    arrays: &[(&str, usize)],
    work: impl FnOnce() + Send + 'static,
) -> Result {
    let Some(accelerator) = current().accelerator else {
        work();
        return Ok(());
    };
    accelerator.with(place, |context| {
        if let Some((name, _)) =
            arrays.iter().find(|&&(_, it)| !context.is_device_memory(it) && !managed::is_shared(it))
        {
            return Err(error!("'{name}' is a host address").note("name it in `!$acc host_data use_device`"));
        }
        context.call_on(stream, Box::new(work))
    })?;
    after_queueing(place, stream)
}

/// A program that counts on copies may change its data as soon as the work is queued.
fn after_queueing(place: Place, stream: Stream) -> Result {
    if program::is_built_for(IMPLIED) { finish(place, stream) } else { Ok(()) }
}

fn finish(place: Place, stream: Stream) -> Result {
    current().accelerator.map_or(Ok(()), |accelerator| accelerator.finish_stream(place, stream))
}

/// Objects behind handles that count from 1.
struct Handles<T>(Vec<Option<T>>);

impl<T> Handles<T> {
    const EMPTY: Self = Self(Vec::new());

    fn add(&mut self, object: T) -> usize {
        let index = self.0.iter().position(Option::is_none).unwrap_or(self.0.len());
        self.0.resize_with(self.0.len().max(index + 1), || None);
        self.0[index] = Some(object);
        index + 1
    }

    fn get(&mut self, handle: usize) -> Option<&mut T> {
        self.0.get_mut(handle.wrapping_sub(1))?.as_mut()
    }

    fn remove(&mut self, handle: usize) -> Option<T> {
        self.0.get_mut(handle.wrapping_sub(1))?.take()
    }
}
