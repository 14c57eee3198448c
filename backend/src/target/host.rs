//! Code for this machine's architecture.

use super::long_functions;
use super::vector_math::{self, FROM_LIBM};
use crate::Options;
use crate::kernel::calls_to;
use crate::multicore::annotate_independent_loops;
use accc_ir::{Attribute, Builder, Error, IntTest, Linkage, LlvmModule, Location, Machine, Module, Type};

/// One symbol at a time, and with no record for undoing, which both spare memory.
const TO_LLVM: &str = "llvm.func(convert-scf-to-cf{allow-pattern-rollback=false}),\
    any(convert-to-llvm{allow-pattern-rollback=false},reconcile-unrealized-casts)";

pub(crate) fn machine(options: &Options) -> Result<Machine, Error> {
    Machine::new(options.cpu.as_deref(), options.optimisation, options.large_data)
}

pub(super) fn object(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
    optimised(module, options, &machine(options)?)?.to_object()
}

/// `module` holds no acc or gpu operation any more, and is left empty.
pub(crate) fn optimised<'a>(
    module: &Module,
    options: &Options,
    machine: &'a Machine,
) -> Result<LlvmModule<'a>, Error> {
    if cfg!(debug_assertions) {
        module.verify()?;
    }
    call_libm(module);
    let vectorise = options.optimisation >= 2;
    if vectorise {
        ask_for_huge_pages(module);
        module.run_passes("finalize-memref-to-llvm")?;
        annotate_independent_loops(module);
    }
    long_functions::shorten_blocks(module);
    module.run_passes(TO_LLVM)?;
    long_functions::split(module);
    if options.line_tables {
        module.run_passes("ensure-debug-info-scope-on-llvm-func")?;
    }

    let llvm = LlvmModule::translate(module, machine)?;
    module.clear();
    llvm.mark_functions("nounwind", None);

    llvm.mark_functions("probe-stack", Some("inline-asm"));
    if vectorise && options.fast_math {
        llvm.offer_vector_variants(&vector_math::variants(options.cpu.as_deref()))?;
    }
    llvm.optimise(&format!("default<O{}>", options.optimisation.min(3)), vectorise)?;
    Ok(llvm)
}

fn call_libm(module: &Module) {
    for op in module.op().walk() {
        if let Some(name) = op.name().strip_prefix("math.").filter(|name| FROM_LIBM.contains(name)) {
            let ty = op.result().ty();
            let name = format!("{name}{}", if ty == Type::f32() { "f" } else { "" });
            op.replace_with(&module.call(Builder::before(op), &name, &op.operands(), Some(ty)).results());
        }
    }
}

/// Sweeps over large arrays miss the TLB far less on huge pages, which Linux often gives only to those who ask.
fn ask_for_huge_pages(module: &Module) {
    const LEAST_BYTES: i64 = 4 << 20;
    const PAGE: i64 = 4096;
    const MADV_HUGEPAGE: i32 = 14;
    const NAME: &str = "allocate.huge";
    let calls = calls_to(module.op(), "aligned_alloc");
    if calls.is_empty() {
        return;
    }
    calls.iter().for_each(|call| call.set_attribute("callee", Attribute::symbol(NAME)));
    let (function, entry) =
        module.define(Location::unknown(), NAME, &[Type::i64(); 2], Some(Type::ptr()), Linkage::Internal);
    function.set_attribute("no_inline", Attribute::unit());
    function.set_attribute("res_attrs", Attribute::parse("[{llvm.noalias}]"));
    let (b, bytes) = (entry.builder(Location::unknown()), entry.argument(1));
    let memory = b.call("aligned_alloc", &entry.arguments(), Some(Type::ptr())).result();
    b.when(b.and(b.compare(IntTest::Ge, bytes, b.i64(LEAST_BYTES)), b.is_not_zero(memory)), |b| {
        let into_page = b.and(b.address_to_int(memory), b.i64(PAGE - 1));
        let arguments =
            [b.offset(memory, b.sub(b.i64(0), into_page)), b.add(bytes, into_page), b.i32(MADV_HUGEPAGE)];
        module.call(b, "madvise", &arguments, Some(Type::i32()));
    });
    b.ret(Some(memory));
}
