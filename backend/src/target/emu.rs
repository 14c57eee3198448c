//! The emulated GPU runs the same `gpu.module` on the CPU: each gpu operation becomes a call to the runtime, and each
//! access to memory is checked.

use super::define_marker;
use super::image::Code;
use crate::gpu::{DeviceProgram, lower_warp_regions};
use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::root;
use crate::rewrite::motion::{remove_dead_code, splice};
use crate::rewrite::records::{site, word_address};
use crate::rewrite::symbols;
use accc_abi::EmuIndex;
use accc_abi::entry;
use accc_ir::{Attribute, Builder, Kind, Linkage, Module, Op, Type, Value};
use std::collections::HashSet;

/// Kernels may read this section, whose ends the linker names.
const CONSTANTS: &str = "accc_emu_constants";

/// Moves the program into `module`, where each kernel is a `LaneFunction` of its own name.
pub(super) fn lower(program: &mut DeviceProgram, module: &Module, sanitize: bool) -> Code {
    lower_warp_regions(&program.code);
    program.spare_threads_arithmetic();
    let on_host: HashSet<Op> = symbols::functions(module).into_iter().collect();
    let mut has_constants = false;
    for symbol in program.code.op().body().ops() {
        if symbol.is(Kind::GPU_FUNC) {
            define_lane_function(module, symbol);
            continue;
        }
        if symbol.is(Kind::GLOBAL) {
            symbol.set_attribute("section", Attribute::string(CONSTANTS));
            has_constants = true;
        }
        module.add(symbol);
    }
    define_marker(module, marker::WARP_BARRIER, |b, _| {
        entry::EMU_WARP_BARRIER.call(module, b, &[site(module, b)]).results().pop()
    });
    define_marker(module, marker::OPAQUE, |_, number| Some(number[0]));
    define_marker(module, marker::EXIT, |b, _| entry::EMU_EXIT.call(module, b, &[]).results().pop());
    define_marker(module, marker::ALLOCATE, |b, bytes| {
        entry::EMU_ALLOCATE.call(module, b, bytes).results().pop()
    });
    define_marker(module, marker::FREE, |b, memory| entry::EMU_FREE.call(module, b, memory).results().pop());
    if sanitize {
        crate::sanitize::device::instrument(module, |op| op.has(mark::UNCHECKED));
    }
    for function in symbols::functions(module).into_iter().filter(|function| !on_host.contains(function)) {
        for op in function.walk() {
            emulate(module, op);
            check_accesses(module, op);
        }
        remove_dead_code(function);
    }
    if has_constants { Code::Section(CONSTANTS) } else { Code::Bytes(Vec::new()) }
}

fn define_lane_function(module: &Module, kernel: Op) {
    let (_, entry) =
        module.define(kernel.location(), symbols::name(kernel), &[Type::ptr()], None, Linkage::Internal);
    let b = entry.builder(kernel.location());
    let load = |(index, parameter): (usize, Value)| {
        let address = word_address(b, entry.argument(0), index);
        b.op(Kind::LOAD).operands(&[address]).flag(mark::UNCHECKED, true).value(parameter.ty())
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
    let index = |which: EmuIndex| entry::EMU_INDEX.call(module, b, &[b.i64(which as i64)]).result();
    let is_x = || op.attribute("dimension").is_some_and(|dimension| dimension.keyword() == "x");
    let which = match op.kind() {
        Kind::GPU_THREAD_ID if is_x() => EmuIndex::ThreadX,
        Kind::GPU_THREAD_ID => EmuIndex::ThreadY,
        Kind::GPU_BLOCK_DIM if is_x() => EmuIndex::BlockSizeX,
        Kind::GPU_BLOCK_DIM => EmuIndex::BlockSizeY,
        Kind::GPU_BLOCK_ID => EmuIndex::Block,
        Kind::GPU_BARRIER => {
            entry::EMU_BARRIER.call(module, b, &[site(module, b)]);
            return op.erase();
        }
        Kind::GPU_SHUFFLE => {
            let mut source = op.operand(1);
            if op.attribute("mode").is_some_and(|mode| mode.keyword() == "xor") {
                let thread = b.add(
                    b.mul(index(EmuIndex::ThreadY), index(EmuIndex::BlockSizeX)),
                    index(EmuIndex::ThreadX),
                );
                source = b.xor(b.rem(b.convert(thread, Type::i32()), op.operand(2)), source);
            }
            let value = entry::EMU_SHUFFLE.call(module, b, &[site(module, b), op.operand(0), source]);
            return op.replace_with(&[value.result(), b.bool(true)]);
        }
        Kind::ADDRSPACECAST => {
            return op.replace_with(&entry::EMU_SHARED.call(module, b, &[]).results());
        }
        _ => return,
    };
    op.replace_with(&[b.convert(index(which), Type::index())]);
}

fn check_accesses(module: &Module, op: Op) {
    if op.block().is_none() || op.has(mark::UNCHECKED) {
        return;
    }
    let (b, operands) = (Builder::before(op), op.operands());
    let check = |pointer: Value, indices: &[Value], (bytes, alignment): (Value, i64), is_write: bool| {
        if root(pointer).defined_by(Kind::ALLOCA).is_none() {
            let address = b.element_address(pointer, indices).unwrap_or(pointer);
            let arguments =
                [site(module, b), address, b.to_i64(bytes), b.i64(alignment), b.i64(is_write.into())];
            entry::EMU_ACCESS.call(module, b, &arguments);
        }
    };
    let stated = op.attribute("alignment").and_then(Attribute::as_int);
    let size =
        |value: Value| (b.i64(value.ty().size() as i64), stated.unwrap_or(value.ty().alignment() as i64));
    match op.kind() {
        Kind::LOAD | Kind::MEMREF_LOAD => check(operands[0], &operands[1..], size(op.result()), false),
        Kind::STORE | Kind::MEMREF_STORE => check(operands[1], &operands[2..], size(operands[0]), true),
        Kind::ATOMICRMW | Kind::CMPXCHG => check(operands[0], &[], size(operands[1]), true),
        Kind::MEMSET => check(operands[0], &[], (operands[2], 1), true),
        Kind::MEMCPY | Kind::MEMMOVE => {
            check(operands[1], &[], (operands[2], 1), false);
            check(operands[0], &[], (operands[2], 1), true);
        }
        _ => {}
    }
}
