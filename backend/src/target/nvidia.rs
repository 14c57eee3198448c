//! PTX, through NVVM.

use super::{define_marker, quoted, rename_libm, scope_atomics, serialise};
use crate::gpu::services::{ALLOCATE, EXIT, FREE};
use crate::gpu::{DeviceProgram, WARP_BARRIER, lower_warp_regions};
use crate::toolkit;
use accc_abi::MAX_BLOCK_THREADS;
use accc_ir::{Attribute, Error, Op, Type};

pub(super) fn generate(program: &DeviceProgram, capability: u32) -> Result<Vec<u8>, Error> {
    let code = &program.code;
    lower_warp_regions(code);
    define_marker(code, WARP_BARRIER, |b, _| {
        b.op("nvvm.bar.warp.sync").operands(&[b.i32(-1)]).build();
        None
    });
    define_marker(code, EXIT, |b, _| {
        b.op("nvvm.exit").build();
        None
    });
    define_marker(code, ALLOCATE, |b, bytes| Some(code.call(b, "malloc", bytes, Some(Type::ptr())).result()));
    define_marker(code, FREE, |b, memory| code.call(b, "free", memory, None).results().pop());
    rename_libm(code, |name, is_single| format!("__nv_{name}{}", if is_single { "f" } else { "" }));
    scope_atomics(code, "device");
    for kernel in code.op().find_all("gpu.func") {
        // Only the product counts, whatever the block's shape.
        kernel.set_attribute("nvvm.maxntid", Attribute::dense_i32(&[MAX_BLOCK_THREADS as i32]));
    }
    // PTX 8.1, which needs a later driver, lifts the limit of 4 kB on a kernel's parameters.
    let has_many = |kernel: &Op| kernel.body().arguments().len() > 512;
    let version = match capability {
        100.. => 87,
        _ if code.op().find_all("gpu.func").iter().any(has_many) => 81,
        _ => 80,
    };
    let libdevice = quoted(&toolkit::libdevice()?);
    let target = format!(
        r#"#nvvm.target<O = 3, chip = "sm_{capability}", features = "+ptx{version}", link = [{libdevice}]>"#
    );
    // The first pass leaves the mathematics for which it knows no function of libdevice.
    let conversion = "convert-gpu-to-nvvm,convert-math-to-llvm";
    let mut ptx = serialise(program, Attribute::parse(&target), conversion, "format=isa")?;
    ptx.pop_if(|last| *last == 0);
    Ok(ptx)
}
