//! AMD code objects, through ROCDL.

use super::{
    amd_buffers, amd_registers, card_atomics, card_stops, define_marker, define_opaque, rename_libm,
    serialise,
};
use crate::debug::Style;
use crate::gpu::services::libm_function;
use crate::gpu::{DeviceProgram, lower_warp_regions};
use crate::kernel::atomics::{self, Ordering};
use crate::names::{mark, marker};
use crate::toolkit;
use accc_abi::MAX_BLOCK_THREADS;
use accc_ir::{Attribute, Builder, Error, Kind, Module, Op, Type, Value};
use std::os::unix::fs::symlink;

const ATOMICS: card_atomics::Vendor =
    card_atomics::Vendor { scope: "agent", is_private: "llvm.amdgcn.is.private", any_lane };

fn any_lane(code: &Module, b: Builder, yes: Value) -> Value {
    b.is_not_zero(code.call(b, "llvm.amdgcn.ballot.i64", &[yes], Some(Type::i64())).result())
}

/// The chips for graphics, from gfx10 on, run 32 lanes.
pub(super) fn warp_size(chip: &str) -> i64 {
    if chip.starts_with("gfx1") { 32 } else { 64 }
}

/// `format` is `bin` for a code object, or `isa` for its assembly.
pub(super) fn generate(program: &mut DeviceProgram, chip: &str, format: &str) -> Result<Vec<u8>, Error> {
    let code = &program.code.clone();
    lower_warp_regions(code);
    card_stops::end_whole_launches(code);
    card_atomics::adapt(code, &ATOMICS);
    define_markers(code);
    call_libm(code);
    rename_libm(code, |name, is_single| format!("__ocml_{name}_f{}", if is_single { 32 } else { 64 }));
    for kernel in code.op().find_all(Kind::GPU_FUNC) {
        kernel
            .set_attribute("rocdl.flat_work_group_size", Attribute::string(format!("1,{MAX_BLOCK_THREADS}")));
        amd_buffers::use_buffers(code, kernel, chip);
    }
    amd_registers::keep_long_arrays_in_memory(code);
    program.spare_threads_arithmetic();
    define_opaque(code);
    use_constant_address_space(code);
    for op in code.op().walk() {
        match op.kind() {
            Kind::GPU_BARRIER if op.has(mark::ONLY_SHARED_MEMORY) => {
                Builder::before(op).op(Kind::AMD_LDS_BARRIER).build();
                op.erase();
            }
            Kind::ATOMICRMW => {
                // hipMalloc's memory is coarse-grained, where the hardware's atomics work.
                op.mark("rocdl.no_fine_grained_memory");
                // Sums in which subnormals matter have gone another way.
                op.mark("rocdl.ignore_denormal_mode");
            }
            Kind::ALLOCA => use_private_address_space(op),
            _ => {}
        }
    }

    let toolkit = lay_out_toolkit()?;
    let flags = if warp_size(chip) == 32 { ", flags = {no_wave64}" } else { "" };
    // Code objects of version 6, the default, need ROCm 6.3.
    let target = Attribute::parse(&format!(r#"#rocdl.target<O = 3, chip = "{chip}", abi = "500"{flags}>"#));
    let options = format!("format={format} toolkit={}", super::quoted(toolkit.path()));
    serialise(program, target, (&format!("convert-gpu-to-rocdl{{chipset={chip}}}"), Style::Lines), &options)
}

/// MLIR may choose LLVM's intrinsics for these functions, most of which the AMD target cannot compile.
fn call_libm(code: &Module) {
    for op in code.op().walk() {
        let name = match op.kind().math_function() {
            Some("ceil" | "copysign" | "floor" | "fma" | "round" | "sqrt" | "trunc") | None => continue,
            Some("powf") => "pow",
            Some(name) => name,
        };
        if libm_function(name).is_some() {
            let ty = op.result().ty();
            let name = format!("{name}{}", if ty == Type::f32() { "f" } else { "" });
            op.replace_with(&code.call(Builder::before(op), &name, &op.operands(), Some(ty)).results());
        }
    }
}

/// MLIR looks for the linker and the device libraries under one folder.
fn lay_out_toolkit() -> Result<tempfile::TempDir, Error> {
    let (linker, libraries) = (toolkit::lld()?, toolkit::amd_device_libraries()?);
    let lay_out = || {
        let folder = tempfile::tempdir()?;
        for (place, name, original) in [("llvm/bin", "ld.lld", &linker), ("amdgcn", "bitcode", &libraries)] {
            std::fs::create_dir_all(folder.path().join(place))?;
            symlink(original, folder.path().join(place).join(name))?;
        }
        Ok(folder)
    };
    lay_out().map_err(|error: std::io::Error| Error::new(format!("cannot make a temporary folder: {error}")))
}

fn define_markers(code: &Module) {
    // A wavefront runs in step, so its barrier only has to hold the compiler and the caches to the order.
    define_marker(code, marker::WARP_BARRIER, |b, _| {
        let fence =
            |ordering| atomics::fence(b, ordering).set_attribute("syncscope", Attribute::string("wavefront"));
        fence(Ordering::Release);
        b.call_intrinsic("llvm.amdgcn.wave.barrier");
        fence(Ordering::Acquire);
        None
    });
    // If LLVM knew that it does not return, a lane that stops in a loop would first wait for the others to leave that.
    define_marker(code, marker::EXIT, |b, _| {
        b.op(Kind::INLINE_ASM)
            .attribute("asm_string", Attribute::string("s_endpgm"))
            .attribute("constraints", Attribute::string("~{memory}"))
            .flag("has_side_effects", true)
            .build();
        None
    });
    define_marker(code, marker::ALLOCATE, |b, bytes| {
        Some(b.int_to_address(code.call(b, "__ockl_dm_alloc", bytes, Some(Type::i64())).result()))
    });
    define_marker(code, marker::FREE, |b, memory| {
        code.call(b, "__ockl_dm_dealloc", &[b.address_to_int(memory[0])], None).results().pop()
    });
}

/// For twelve bytes of a constant at a flat address, LLVM 22 picks an instruction that most chips lack, and crashes.
fn use_constant_address_space(code: &Module) {
    const CONSTANT: u32 = 4;
    let is_bytes = |symbol: &Op| symbol.is(Kind::GLOBAL) && symbol.has("constant") && symbol.has("value");
    for op in code.op().find_all(Kind::ADDRESSOF).into_iter().filter(|op| op.result().ty() == Type::ptr()) {
        let Some(constant) = op.text("global_name").and_then(|name| code.symbol(name)).filter(is_bytes)
        else {
            continue;
        };
        constant.set_attribute("addr_space", Attribute::i32(CONSTANT as i32));
        op.result().set_type(Type::ptr_in(CONSTANT));
        let flat = Builder::after(op).cast(Kind::ADDRSPACECAST, op.result(), Type::ptr());
        op.result().replace_uses_if(flat, |user| Some(user) != flat.definition());
    }
}

fn use_private_address_space(alloca: Op) {
    const PRIVATE: u32 = 5;
    let b = Builder::before(alloca);
    let private = alloca
        .attributes()
        .into_iter()
        .fold(b.op(Kind::ALLOCA), |op, (name, value)| op.attribute(name, value));
    let private = private.operands(&alloca.operands()).value(Type::ptr_in(PRIVATE));
    alloca.replace_with(&[b.cast(Kind::ADDRSPACECAST, private, Type::ptr())]);
}
