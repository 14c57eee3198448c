//! Finds the driver, and the cards that it drives.

use std::ffi::{CStr, c_int};
use std::sync::Arc;

use accc_abi::targets::UNIFIED;

use super::driver::{HipProperties, Particular, call};
use super::{Driver, Gpu, Vendor};
use crate::accelerator::Accelerator;
use crate::device::{Architecture, Card, Device, Limits};
use crate::error::{Result, error};
use crate::program;

const CUDA_PAGEABLE_ACCESS: c_int = 88;
const HIP_PAGEABLE_ACCESS: c_int = 65;

pub(crate) fn find_driver(vendor: Vendor) -> Result<Driver> {
    let load = |path: &str| Driver::load(vendor, path);
    match vendor {
        Vendor::Nvidia => load("libcuda.so.1"),
        Vendor::Amd => load("libamdhip64.so").or_else(|error| {
            let others = ["libamdhip64.so.7", "libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so"];
            others.into_iter().find_map(|path| load(path).ok()).ok_or(error)
        }),
    }
}

pub(crate) fn accelerators(driver: Driver) -> Result<Vec<Accelerator>> {
    let driver: &Driver = Box::leak(Box::new(driver));
    let (api, mut count) = (&driver.common, 0);
    call!(driver, api.init(0))?;
    call!(driver, api.device_count(&mut count))?;
    (0..count).map(|number| accelerator(driver, number)).collect()
}

pub(super) fn text_in(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().into_owned()
}

fn accelerator(driver: &'static Driver, number: c_int) -> Result<Accelerator> {
    let api = &driver.common;
    let (mut handle, mut version, mut memory_bytes, mut name) = (0, 0, 0, [0u8; 256]);
    call!(driver, api.device(&mut handle, number))?;
    call!(driver, api.version(&mut version))?;
    call!(driver, api.device_memory(&mut memory_bytes, handle))?;
    call!(driver, api.device_name(name.as_mut_ptr().cast(), name.len() as c_int, handle))?;
    let attribute = |which| {
        let mut value = 0;
        call!(driver, api.attribute(&mut value, which, handle)).map(|()| value as usize)
    };
    // The numbers are those of `CUdevice_attribute` and `hipDeviceAttribute_t`.
    let (kind, vendor, release, architecture, [warp, processors, threads_each, shared]) =
        match &driver.particular {
            Particular::Cuda(_) => {
                let capability = Architecture::Sm((attribute(75)? * 10 + attribute(76)?) as u32);
                let release = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
                ("nvidia", "NVIDIA", release, capability, [10, 16, 39, 8])
            }
            Particular::Hip(hip) => {
                let mut properties = HipProperties::BLANK;
                call!(driver, hip.properties(&mut properties, number))?;
                let processor = text_in(&properties.architecture).split(':').take(1).collect();
                let release = format!("HIP {}.{}", version / 10_000_000, version / 100_000 % 100);
                ("radeon", "AMD", release, Architecture::Gfx(processor), [87, 63, 57, 74])
            }
        };
    let limits = Limits {
        memory_bytes,
        warp_size: attribute(warp)?,
        resident_threads: attribute(processors)? * attribute(threads_each)?,
        waves: 64,
        shared_bytes: attribute(shared)?,
    };
    let card = Card { name: text_in(&name), vendor, driver: release, memory_bytes, architecture };
    // Before gfx942, AMD's atomics are lost on the host's ordinary memory.
    let is_unfit = program::is_built_for(UNIFIED)
        && match &card.architecture {
            Architecture::Gfx(processor) => processor != "gfx942" || attribute(HIP_PAGEABLE_ACCESS)? == 0,
            _ => attribute(CUDA_PAGEABLE_ACCESS)? == 0,
        };
    let open = move || match is_unfit {
        true => Err(error!("{kind} device {number} cannot use all of the host's memory")
            .note("build with -gpu=mem:managed in place of -gpu=mem:unified")),
        false => Ok(Arc::new(Gpu::open(driver, number, handle, limits)?) as Arc<dyn Device>),
    };
    Ok(Accelerator::new(format!("{kind} device {number}"), card, Box::new(open)))
}
