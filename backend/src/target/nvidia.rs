//! PTX, through NVVM.

use super::{
    card_atomics, card_stops, define_marker, define_opaque, quoted, rename_libm, serialise, wide_conversions,
};
use crate::debug::Style;
use crate::gpu::{DeviceProgram, kernel_type, lower_warp_regions};
use crate::names::{Callee, heap, marker};
use crate::rewrite::effects::{accesses, is_load, is_store};
use crate::toolkit;
use accc_abi::MAX_BLOCK_THREADS;
use accc_ir::{Attribute, Builder, Error, Kind, Module, Op, Type, Value};

const LAYOUT: &str = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";

const ATOMICS: card_atomics::Vendor =
    card_atomics::Vendor { scope: "device", is_private: "llvm.nvvm.isspacep.local", any_lane };

fn any_lane(code: &Module, b: Builder, yes: Value) -> Value {
    let lanes = code.call(b, "llvm.nvvm.activemask", &[], Some(Type::i32())).result();
    code.call(b, "llvm.nvvm.vote.any.sync", &[lanes, yes], Some(Type::i1())).result()
}

/// Only under `-ffast-math`: libdevice is set to round its roots correctly. A quotient by the root of a subnormal
/// single is then one by zero.
fn approximate_roots(code: &Module) {
    let may_approximate =
        |op: &Op| op.attribute("fastmath").is_some_and(|flags| flags.to_string().contains("afn"));
    for root in code.op().find_all(Kind::MATH_SQRT).into_iter().filter(may_approximate) {
        let (b, ty) = (Builder::before(root), root.result().ty());
        if ty != Type::f32() {
            continue;
        }
        let call = |name: &str| code.call(b, name, &root.operands(), Some(ty)).result();
        let divides_by_it =
            |user: &Op| user.is(Kind::DIVF) && may_approximate(user) && user.operand(0) != root.result();
        let quotients: Vec<Op> = root.result().users().into_iter().filter(divides_by_it).collect();
        if !quotients.is_empty() {
            let reciprocal = call("llvm.nvvm.rsqrt.approx.ftz.f");
            for quotient in quotients {
                quotient.replace_with(&[Builder::before(quotient).mul(quotient.operand(0), reciprocal)]);
            }
        }
        root.replace_with(&[call("llvm.nvvm.sqrt.approx.f")]);
    }
}

/// LLVM takes a kernel's pointers to be global anyway, but would have every thread convert them.
fn take_global_pointers(code: &Module, kernel: Op) {
    const GLOBAL: u32 = 1;
    let b = Builder::at_start(kernel.body(), kernel.location());
    for pointer in kernel.body().arguments().into_iter().filter(|it| it.ty().is_ptr()) {
        let found = accesses(code, pointer).map(|found| [found.readers, found.writers].concat());
        if found.is_some_and(|ops| ops.into_iter().all(|op| is_load(op) || is_store(op))) {
            let generic = b.op(Kind::ADDRSPACECAST).operands(&[pointer]).value(Type::ptr());
            pointer.replace_uses_if(generic, |user| Some(user) != generic.definition());
            pointer.set_type(Type::ptr_in(GLOBAL));
        }
    }
    let types: Vec<Type> = kernel.body().arguments().into_iter().map(Value::ty).collect();
    kernel.set_attribute("function_type", Attribute::of_type(kernel_type(&types)));
}

pub(super) fn generate(program: &mut DeviceProgram, capability: u32) -> Result<Vec<u8>, Error> {
    let code = &program.code.clone();
    lower_warp_regions(code);
    card_stops::end_whole_launches(code);
    card_atomics::adapt(code, &ATOMICS);
    approximate_roots(code);
    wide_conversions::expand(code);
    define_marker(code, marker::WARP_BARRIER, |b, _| {
        b.op(Kind::NVVM_WARP_BARRIER).operands(&[b.i32(-1)]).build();
        None
    });
    define_marker(code, marker::EXIT, |b, _| {
        b.op(Kind::NVVM_EXIT).build();
        None
    });
    define_marker(code, marker::ALLOCATE, |b, bytes| Some(heap::MALLOC.call(code, b, bytes).result()));
    define_marker(code, marker::FREE, |b, memory| heap::FREE.call(code, b, memory).results().pop());
    rename_libm(code, |name, is_single| format!("__nv_{name}{}", if is_single { "f" } else { "" }));
    program.spare_threads_arithmetic();
    define_opaque(code);
    for kernel in code.op().find_all(Kind::GPU_FUNC) {
        take_global_pointers(code, kernel);
        // Only the product counts, whatever the block's shape.
        kernel.set_attribute("nvvm.maxntid", Attribute::dense_i32(&[MAX_BLOCK_THREADS as i32]));
    }
    // ptxas would spill in the loops along columns, to fit more blocks.
    for kernel in program.kernels.iter().filter(|it| it.walks_columns) {
        code.symbol(&kernel.name)
            .inspect(|function| function.set_attribute("nvvm.minctasm", Attribute::i32(1)));
    }
    // PTX 8.1, which needs a later driver, lifts the limit of 4 kB on a kernel's parameters.
    let has_many = |kernel: &Op| kernel.body().arguments().len() > 512;
    let version = match capability {
        100.. => 87,
        _ if code.op().find_all(Kind::GPU_FUNC).iter().any(has_many) => 81,
        _ => 80,
    };
    // Without a layout MLIR takes an `i64` to be aligned to 4 bytes, and has it moved as two halves.
    code.op().set_attribute("llvm.data_layout", Attribute::string(LAYOUT));
    let libdevice = quoted(&toolkit::libdevice()?);
    let target = format!(
        r#"#nvvm.target<O = 3, chip = "sm_{capability}", features = "+ptx{version}", link = [{libdevice}]>"#
    );
    // The first pass leaves the mathematics for which it knows no function of libdevice.
    let conversion = "convert-gpu-to-nvvm,convert-math-to-llvm";
    let mut ptx =
        serialise(program, Attribute::parse(&target), (conversion, Style::Directives), "format=isa")?;
    ptx.pop_if(|last| *last == 0);
    Ok(ptx)
}
