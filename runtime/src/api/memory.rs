//! The routines that deal in device addresses. Where memory is shared, those are the host's.

use std::ffi::c_int;

use accc_abi::{SYNC, UNSPECIFIED};

use super::data::{bytes_at, data_name, export, size};
use crate::accelerator::{Context, Use};
use crate::control;
use crate::descriptor::Descriptor;
use crate::device::{Direction, Transfer};
use crate::error::{Result, error, or_exit};
use crate::records::{Place, Text};
use crate::section::Plane;
use crate::selection::{current, queue};

/// `None` where memory is shared.
fn on_device<T>(routine: &'static str, action: impl FnOnce(&mut Context) -> Result<T>) -> Option<T> {
    let place = Place::Routine(routine);
    current().accelerator.map(|accelerator| or_exit(place, || accelerator.with_current(place, action)))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn acc_malloc(bytes: usize) -> usize {
    if bytes == 0 {
        return 0;
    }
    let name = Text::new(c"memory from acc_malloc".as_ptr());
    let allocate = |context: &mut Context| {
        let address = context.try_allocate(name, bytes, 0, Use::Anyone)?;
        Ok(address.inspect(|&start| context.tell_sanitizer(|it| it.create(start..start + bytes, start, &[]))))
    };
    match on_device("acc_malloc", allocate) {
        Some(address) => address.unwrap_or(0),
        None => unsafe { libc::malloc(bytes) as usize },
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn acc_free(address: usize) {
    if address != 0 && on_device("acc_free", |context| context.free_user_memory(address)).is_none() {
        unsafe { libc::free(address as *mut _) }
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn acc_map_data(host: usize, device: usize, bytes: usize) {
    on_device("acc_map_data", |context| context.map_user_memory(bytes_at(host, bytes), device));
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn acc_unmap_data(host: usize) {
    on_device("acc_unmap_data", |context| context.unmap_user_memory(host));
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn acc_deviceptr(host: usize) -> usize {
    on_device("acc_deviceptr", |context| Ok(context.device_address(host).unwrap_or(0))).unwrap_or(host)
}

#[unsafe(no_mangle)]
extern "C" fn acc_hostptr(device: usize) -> usize {
    on_device("acc_hostptr", |context| Ok(context.host_address(device).unwrap_or(0))).unwrap_or(device)
}

pub(crate) fn copy(routine: &'static str, direction: Direction, to: usize, from: usize, bytes: i64, on: i64) {
    let bytes = or_exit(Place::Routine(routine), || match size(bytes)? {
        1.. if to == 0 || from == 0 => Err(error!("an address is null")),
        bytes => Ok(bytes),
    });
    if bytes == 0 {
        return;
    }
    let transfer = Transfer::contiguous(direction, to, from, bytes);
    let copied = on_device(routine, |context| {
        let queue = queue(on)?;
        let (host, device) = if direction == Direction::ToHost { (to, from) } else { (from, to) };
        context.on_queue(queue, |context| match direction {
            Direction::WithinDevice => context.copy(queue, transfer),
            _ => context.transfer(
                queue,
                direction,
                data_name(),
                &[Plane::contiguous(host..host + bytes)],
                device.wrapping_sub(host),
            ),
        })
    });
    if copied.is_none() {
        unsafe { transfer.run_on_host() }
    }
}

/// Both addresses are the host's. The copy is queued on the device that it reads.
fn copy_between(to: usize, from: usize, bytes: i64, to_device: c_int, from_device: c_int, on: i64) {
    let place = Place::Routine("acc_memcpy_d2d");
    or_exit(place, || {
        let bytes = size(bytes)?;
        let device = |number: c_int| control::device(UNSPECIFIED, number.into()).map(|it| it.accelerator);
        let Some((target, source)) = device(to_device)?.zip(device(from_device)?).filter(|_| bytes > 0)
        else {
            unsafe { Transfer::contiguous(Direction::WithinDevice, to, from, bytes).run_on_host() };
            return Ok(());
        };
        let to = target.with(place, |context| context.locate(&bytes_at(to, bytes)))?;
        source.with(place, |context| {
            let (from, queue) = (context.locate(&bytes_at(from, bytes))?, queue(on)?);
            let transfer = Transfer::contiguous(Direction::WithinDevice, to, from, bytes);
            context.on_queue(queue, |context| context.copy(queue, transfer))
        })
    });
}

/// How a routine is given an address.
trait Address {
    fn get(self) -> usize;
}

impl Address for usize {
    fn get(self) -> usize {
        self
    }
}

impl Address for Descriptor {
    fn get(self) -> usize {
        self.header().base
    }
}

/// `$host` is how host data arrives, and `$bytes` how its size does.
macro_rules! copy_routines {
    ($prefix:literal, $suffix:literal, $host:ty, $bytes:ty) => {
        copy_routines!(@one $prefix, "memcpy_to_device", $suffix, ToDevice, usize, $host, $bytes);
        copy_routines!(@one $prefix, "memcpy_from_device", $suffix, ToHost, $host, usize, $bytes);
        copy_routines!(@one $prefix, "memcpy_device", $suffix, WithinDevice, usize, usize, $bytes);
        export!($prefix, "memcpy_d2d", $suffix =>
            |to: $host, from: $host, bytes: $bytes, to_device: c_int, from_device: c_int| -> () {
                copy_between(to.get(), from.get(), bytes.into(), to_device, from_device, SYNC)
            });
        export!($prefix, "memcpy_d2d_async", $suffix =>
            |to: $host, from: $host, bytes: $bytes, to_device: c_int, from_device: c_int, on: c_int| -> () {
                copy_between(to.get(), from.get(), bytes.into(), to_device, from_device, on.into())
            });
    };
    (@one $prefix:literal, $name:literal, $suffix:literal, $direction:ident, $to:ty, $from:ty, $bytes:ty) => {
        export!($prefix, $name, $suffix => |to: $to, from: $from, bytes: $bytes| -> () {
            copy(concat!("acc_", $name), Direction::$direction, to.get(), from.get(), bytes.into(), SYNC)
        });
        export!($prefix, $name, "_async", $suffix => |to: $to, from: $from, bytes: $bytes, on: c_int| -> () {
            copy(concat!("acc_", $name), Direction::$direction, to.get(), from.get(), bytes.into(), on.into())
        });
    };
}

copy_routines!("acc_", "", usize, i64);
copy_routines!("accc_f_", "_4", Descriptor, i32);
copy_routines!("accc_f_", "_8", Descriptor, i64);

fn checked(routine: &'static str, bytes: impl Into<i64>) -> usize {
    or_exit(Place::Routine(routine), || size(bytes.into()))
}

export!("accc_f_malloc_4" => |bytes: i32| -> usize { acc_malloc(checked("acc_malloc", bytes)) });
export!("accc_f_malloc_8" => |bytes: i64| -> usize { acc_malloc(checked("acc_malloc", bytes)) });
export!("accc_f_map_data_4" => |host: Descriptor, device: usize, bytes: i32| -> () {
    acc_map_data(host.get(), device, checked("acc_map_data", bytes))
});
export!("accc_f_map_data_8" => |host: Descriptor, device: usize, bytes: i64| -> () {
    acc_map_data(host.get(), device, checked("acc_map_data", bytes))
});
export!("accc_f_unmap_data" => |host: Descriptor| -> () { acc_unmap_data(host.get()) });
export!("accc_f_deviceptr" => |host: Descriptor| -> usize { acc_deviceptr(host.get()) });
