//! The tables by which the runtime finds device code.

use crate::gpu::{Derivation, DeviceKernel, Global};
use crate::kernel::Kernel;
use crate::names::Callee;
use crate::rewrite::records::{constructor, static_record, word_address};
use accc_abi::ImageKind;
use accc_abi::entry;
use accc_ir::{Builder, Linkage, Location, Module, Type, Value};
use std::mem::offset_of;

pub(super) struct Image {
    pub(super) kind: ImageKind,
    pub(super) architecture: String,
    pub(super) warp_size: i64,
    pub(super) code: Code,
}

pub(super) enum Code {
    Bytes(Vec<u8>),
    /// All that the linker puts in this section.
    Section(&'static str),
}

fn external(module: &Module, b: Builder, symbol: &str, linkage: Linkage) -> Value {
    if module.symbol(symbol).is_none() {
        module.global(b.location(), symbol, Type::i8(), linkage, 1);
    }
    b.address_of(symbol)
}

pub(super) fn register(module: &Module, image: &Image, kernels: &[DeviceKernel], using: &super::Use) {
    constructor(module, Location::unknown(), |b| {
        let record = static_record(module, b, "image", |b| {
            let table =
                |b: Builder| kernels.iter().flat_map(|kernel| kernel_words(module, b, kernel)).collect();
            vec![
                b.i64(image.kind as i64),
                module.c_string(b, &image.architecture),
                b.i64(image.warp_size),
                b.null(),
                b.i64(0),
                static_record(module, b, "kernels", table),
                b.i64(kernels.len() as i64),
            ]
        });
        let (start, bytes) = match &image.code {
            Code::Bytes(bytes) => (module.constant(b, bytes), b.i64(bytes.len() as i64)),
            Code::Section(name) => {
                // The optimiser may leave the section empty, and then the linker defines neither end.
                let [start, stop] = ["start", "stop"]
                    .map(|end| external(module, b, &format!("__{end}_{name}"), Linkage::ExternalWeak));
                (start, b.sub(b.address_to_int(stop), b.address_to_int(start)))
            }
        };
        b.store(start, word_address(b, record, offset_of!(accc_abi::Image, code) / 8));
        b.store(bytes, word_address(b, record, offset_of!(accc_abi::Image, code_bytes) / 8));
        let is_loaded = |&unit: &i64| b.is_not_zero(entry::HAS_UNIT.call(module, b, &[b.i64(unit)]).result());
        let is_current = using.borrowed.iter().map(is_loaded).fold(b.bool(true), |all, one| b.and(all, one));
        b.when(is_current, |b| match using.owner {
            Some(unit) => _ = entry::REGISTER_IMAGE_FOR.call(module, b, &[record, b.i64(unit)]),
            None => _ = entry::REGISTER_IMAGE.call(module, b, &[record]),
        });
    });
}

fn kernel_words(
    module: &Module,
    b: Builder,
    kernel: &DeviceKernel,
) -> [Value; size_of::<accc_abi::DeviceKernel>() / 8] {
    let lane_function = |name: &str| module.symbol(name).map_or_else(|| b.null(), |_| b.address_of(name));
    let function = |it: &Derivation| it.function.as_ref().map_or_else(|| b.null(), |name| b.address_of(name));
    [
        module.c_string(b, &kernel.name),
        b.i64(kernel.levels),
        b.i64(kernel.flags),
        b.i64(kernel.shared_bytes),
        static_record(module, b, "storage", |b| {
            kernel.storage.iter().flat_map(|storage| storage.words(b)).collect()
        }),
        b.i64(kernel.storage.len() as i64),
        static_record(module, b, "globals", |b| {
            kernel.globals.iter().flat_map(|global| global_words(module, b, global)).collect()
        }),
        b.i64(kernel.globals.len() as i64),
        lane_function(&kernel.name),
        lane_function(&Kernel::finish_name(&kernel.name)),
        function(&kernel.sizes),
        b.i64(kernel.sizes.count as i64),
        function(&kernel.parameters),
        b.i64(kernel.parameters.count as i64),
    ]
}

fn global_words(module: &Module, b: Builder, global: &Global) -> [Value; size_of::<accc_abi::Global>() / 8] {
    if !global.addresses.is_empty() && module.symbol(global.symbol).is_none() {
        let addresses = |b: Builder| {
            global.addresses.iter().map(|it| external(module, b, it, Linkage::External)).collect()
        };
        static_record(module, b, global.symbol, addresses);
    }
    let host = external(module, b, global.symbol, Linkage::External);
    [module.c_string(b, global.name), host, b.i64(global.bytes), b.i64(global.copy_if_absent.into())]
}
