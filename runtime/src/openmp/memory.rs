//! OpenMP's routines for device memory are OpenACC's, on a device that the caller names.

use std::ffi::c_int;

use accc_abi::SYNC;

use super::devices::on_device;
use crate::api::memory::{acc_deviceptr, acc_free, acc_malloc, acc_map_data, acc_unmap_data, copy};
use crate::device::Direction;
use crate::records::list;
use crate::selection::current;

#[unsafe(no_mangle)]
extern "C" fn accc_omp_target_alloc(bytes: usize, device: c_int) -> usize {
    on_device("omp_target_alloc", device, || acc_malloc(bytes))
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_target_free(address: usize, device: c_int) {
    on_device("omp_target_free", device, || acc_free(address))
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_get_mapped_ptr(host: usize, device: c_int) -> usize {
    on_device("omp_get_mapped_ptr", device, || acc_deviceptr(host))
}

/// A pointer to data that is not present keeps its value.
#[unsafe(no_mangle)]
extern "C" fn accc_omp_use_device_ptr_(pointer: Option<&mut usize>) {
    if let Some(pointer) = pointer {
        *pointer = Some(acc_deviceptr(*pointer)).filter(|&it| it != 0).unwrap_or(*pointer);
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_target_is_present(host: usize, device: c_int) -> c_int {
    on_device("omp_target_is_present", device, || (acc_deviceptr(host) != 0).into())
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_target_associate_ptr(
    host: usize,
    address: usize,
    bytes: usize,
    offset: usize,
    device: c_int,
) -> c_int {
    on_device("omp_target_associate_ptr", device, || match acc_deviceptr(host) {
        present if present == address + offset => 0,
        1.. if current().accelerator.is_some() => libc::EINVAL,
        _ => {
            acc_map_data(host, address + offset, bytes);
            0
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_target_disassociate_ptr(host: usize, device: c_int) -> c_int {
    on_device("omp_target_disassociate_ptr", device, || {
        if acc_deviceptr(host) == 0 {
            return libc::EINVAL;
        }
        acc_unmap_data(host);
        0
    })
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_target_memcpy(
    to: usize,
    from: usize,
    bytes: usize,
    to_offset: usize,
    from_offset: usize,
    to_device: c_int,
    from_device: c_int,
) -> c_int {
    const NAME: &str = "omp_target_memcpy";
    let transfer = |device, direction, to, from| {
        on_device(NAME, device, || copy(NAME, direction, to, from, bytes as i64, SYNC))
    };
    let is_apart = |device| on_device(NAME, device, || current().accelerator.is_some());
    let (to, from) = (to + to_offset, from + from_offset);
    if to_device == from_device {
        transfer(to_device, Direction::WithinDevice, to, from);
    } else if !is_apart(from_device) {
        transfer(to_device, Direction::ToDevice, to, from);
    } else if !is_apart(to_device) {
        transfer(from_device, Direction::ToHost, to, from);
    } else {
        let mut staged = vec![0u8; bytes];
        transfer(from_device, Direction::ToHost, staged.as_mut_ptr() as usize, from);
        transfer(to_device, Direction::ToDevice, to, staged.as_ptr() as usize);
    }
    0
}

/// Its lists are in C's order: the last dimension is the fastest.
#[unsafe(no_mangle)]
extern "C" fn accc_omp_target_memcpy_rect(
    to: usize,
    from: usize,
    element: usize,
    rank: c_int,
    volume: *const usize,
    to_offsets: *const usize,
    from_offsets: *const usize,
    to_extents: *const usize,
    from_extents: *const usize,
    to_device: c_int,
    from_device: c_int,
) -> c_int {
    // That asks how many dimensions there may be.
    if to == 0 && from == 0 {
        return c_int::MAX;
    }
    let each = |values| list(values, rank.into());
    let Some((length, outer)) = each(volume).split_last() else { return libc::EINVAL };
    for row in 0..outer.iter().product() {
        let start = |offsets, extents| {
            let (mut rest, mut stride, mut start) = (row * length, element, 0);
            for ((count, offset), extent) in each(volume).iter().zip(each(offsets)).zip(each(extents)).rev() {
                start += (offset + rest % count.max(&1)) * stride;
                (rest, stride) = (rest / count.max(&1), stride * extent);
            }
            start
        };
        let (to_start, from_start) = (start(to_offsets, to_extents), start(from_offsets, from_extents));
        accc_omp_target_memcpy(to, from, length * element, to_start, from_start, to_device, from_device);
    }
    0
}
