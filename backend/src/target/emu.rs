//! The emulated GPU runs the same `gpu.module` on the CPU: each gpu operation becomes a call to the runtime, and each
//! access to memory is checked.

use super::define_marker;
use super::image::Code;
use crate::gpu::services::{ALLOCATE, EXIT, FREE};
use crate::gpu::{DeviceProgram, WARP_BARRIER, lower_warp_regions};
use crate::rewrite::effects::root;
use crate::rewrite::motion::{remove_dead_code, splice};
use crate::rewrite::records::{site, word_address};
use crate::rewrite::symbols;
use accc_abi::EmuIndex;
use accc_ir::{Attribute, Builder, Linkage, Module, Op, Type, Value};

/// Kernels may read this section, whose ends the linker names.
const CONSTANTS: &str = "accc_emu_constants";

/// Moves the program into `module`, where each kernel is a `LaneFunction` of its own name.
pub(super) fn lower(program: &DeviceProgram, module: &Module, sanitize: bool) -> Code {
    lower_warp_regions(&program.code);
    let mut has_constants = false;
    for symbol in program.code.op().body().ops() {
        if symbol.is("gpu.func") {
            define_lane_function(module, symbol);
            continue;
        }
        if symbol.is("llvm.mlir.global") {
            symbol.set_attribute("section", Attribute::string(CONSTANTS));
            has_constants = true;
        }
        module.add(symbol);
    }
    define_marker(module, WARP_BARRIER, |b, _| {
        module.call(b, "accc_emu_warp_barrier", &[site(module, b)], None).results().pop()
    });
    define_marker(module, EXIT, |b, _| module.call(b, "accc_emu_exit", &[], None).results().pop());
    define_marker(module, ALLOCATE, |b, bytes| {
        module.call(b, "accc_emu_allocate", bytes, Some(Type::ptr())).results().pop()
    });
    define_marker(module, FREE, |b, memory| module.call(b, "accc_emu_free", memory, None).results().pop());
    if sanitize {
        crate::sanitize::device::instrument(module, |op| op.has(UNCHECKED));
    }
    for function in symbols::functions(module) {
        for op in function.walk() {
            emulate(module, op);
            check_accesses(module, op);
        }
        remove_dead_code(function);
    }
    if has_constants { Code::Section(CONSTANTS) } else { Code::Bytes(Vec::new()) }
}

/// On the loads of a kernel's parameters, which are not in device memory.
const UNCHECKED: &str = "accc.unchecked";

fn define_lane_function(module: &Module, kernel: Op) {
    let (_, entry) =
        module.define(kernel.location(), symbols::name(kernel), &[Type::ptr()], None, Linkage::Internal);
    let b = entry.builder(kernel.location());
    let load = |(index, parameter): (usize, Value)| {
        let address = word_address(b, entry.argument(0), index);
        b.op("llvm.load").operands(&[address]).flag(UNCHECKED, true).value(parameter.ty())
    };
    let parameters: Vec<Value> = kernel.body().arguments().into_iter().enumerate().map(load).collect();
    splice(kernel.body(), &parameters, b);
    b.ret(None);
}

fn emulate(module: &Module, op: Op) {
    if op.block().is_none() {
        return;
    }
    let b = Builder::before(op);
    let index = |which: EmuIndex| {
        module.call(b, "accc_emu_index", &[b.i64(which as i64)], Some(Type::i64())).result()
    };
    let is_x = || op.attribute("dimension").is_some_and(|dimension| dimension.keyword() == "x");
    let which = match op.name() {
        "gpu.thread_id" if is_x() => EmuIndex::ThreadX,
        "gpu.thread_id" => EmuIndex::ThreadY,
        "gpu.block_dim" if is_x() => EmuIndex::BlockSizeX,
        "gpu.block_dim" => EmuIndex::BlockSizeY,
        "gpu.block_id" => EmuIndex::Block,
        "gpu.barrier" => {
            module.call(b, "accc_emu_barrier", &[site(module, b)], None);
            return op.erase();
        }
        "gpu.shuffle" => {
            let mut source = op.operand(1);
            if op.attribute("mode").is_some_and(|mode| mode.keyword() == "xor") {
                let thread = b.add(
                    b.mul(index(EmuIndex::ThreadY), index(EmuIndex::BlockSizeX)),
                    index(EmuIndex::ThreadX),
                );
                source = b.xor(b.rem(b.convert(thread, Type::i32()), op.operand(2)), source);
            }
            let value = module.call(
                b,
                "accc_emu_shuffle",
                &[site(module, b), op.operand(0), source],
                Some(Type::i32()),
            );
            return op.replace_with(&[value.result(), b.bool(true)]);
        }
        "llvm.addrspacecast" => {
            return op.replace_with(&module.call(b, "accc_emu_shared", &[], Some(Type::ptr())).results());
        }
        _ => return,
    };
    op.replace_with(&[b.convert(index(which), Type::index())]);
}

fn check_accesses(module: &Module, op: Op) {
    if op.block().is_none() || op.has(UNCHECKED) {
        return;
    }
    let (b, operands) = (Builder::before(op), op.operands());
    let check = |pointer: Value, indices: &[Value], (bytes, alignment): (Value, i64), is_write: bool| {
        if root(pointer).defined_by("llvm.alloca").is_none() {
            let address = b.element_address(pointer, indices).unwrap_or(pointer);
            let arguments =
                [site(module, b), address, b.to_i64(bytes), b.i64(alignment), b.i64(is_write.into())];
            module.call(b, "accc_emu_access", &arguments, None);
        }
    };
    let stated = op.attribute("alignment").and_then(Attribute::as_int);
    let size =
        |value: Value| (b.i64(value.ty().size() as i64), stated.unwrap_or(value.ty().alignment() as i64));
    match op.name() {
        "llvm.load" | "memref.load" => check(operands[0], &operands[1..], size(op.result()), false),
        "llvm.store" | "memref.store" => check(operands[1], &operands[2..], size(operands[0]), true),
        "llvm.atomicrmw" | "llvm.cmpxchg" => check(operands[0], &[], size(operands[1]), true),
        "llvm.intr.memset" => check(operands[0], &[], (operands[2], 1), true),
        "llvm.intr.memcpy" | "llvm.intr.memmove" => {
            check(operands[1], &[], (operands[2], 1), false);
            check(operands[0], &[], (operands[2], 1), true);
        }
        _ => {}
    }
}
