//! Code for this machine's architecture.

use super::long_functions;
use super::vector_math::{self, FROM_LIBM};
use crate::debug::{self, Style, Units};
use crate::multicore::{annotate_independent_loops, versions};
use crate::{Options, arithmetic};
use accc_ir::{Builder, Error, LlvmModule, Machine, Module, Type};

/// One symbol at a time, and with no record for undoing, which both spare memory.
const TO_LLVM: &str = "llvm.func(convert-scf-to-cf{allow-pattern-rollback=false}),\
    any(convert-to-llvm{allow-pattern-rollback=false},reconcile-unrealized-casts)";

pub(crate) fn machine(options: &Options) -> Result<Machine, Error> {
    Machine::new(options.cpu.as_deref(), &options.extensions, options.optimisation, options.large_data)
}

pub(crate) fn object(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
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
    let exact = arithmetic::is_exact_in_exceptions(module, options);
    if exact {
        arithmetic::hold_in_place(module);
    }
    // The baseline has no fused instruction, and the other versions of a kernel must give its results.
    if versions::are_made(options) {
        arithmetic::forbid_fusing(module)
    } else {
        arithmetic::fuse(module)
    }
    call_libm(module);
    // A vector's unused lanes raise exceptions too.
    let vectorise = options.optimisation >= 2 && !exact;
    if options.optimisation >= 2 {
        module.run_passes("finalize-memref-to-llvm")?;
        annotate_independent_loops(module);
    }
    let units = Units::of(module);
    let shows_all = units.as_ref().is_some_and(|units| debug::keep_in_slots(module, units));
    long_functions::shorten_blocks(module);
    module.run_passes(TO_LLVM)?;
    // A piece could not show its procedure's variables, and unoptimised code needs no cutting.
    if !shows_all {
        long_functions::split(module);
    }
    if let Some(units) = &units {
        debug::attach(
            module,
            units,
            if options.optimisation == 0 { Style::Unoptimised } else { Style::Optimised },
        )?;
    }

    let llvm = LlvmModule::translate(module, machine)?;
    module.clear();
    llvm.hand_out_retained_nodes(debug::CARRIER);
    if units.is_some() {
        llvm.keep_described_globals(true);
    }
    if cfg!(debug_assertions) && units.is_some() {
        llvm.verify()?;
    }
    llvm.mark_functions("nounwind", None);
    llvm.keep_unwind_tables();

    llvm.mark_functions("probe-stack", Some("inline-asm"));
    if vectorise {
        llvm.offer_vector_variants(&vector_math::variants(options))?;
    }
    // Without it, a variable whose store is delayed or dropped would show its old value.
    let tracking =
        if units.is_some() && options.optimisation > 0 { "function(declare-to-assign)," } else { "" };
    llvm.optimise(&format!("{tracking}default<O{}>", options.optimisation.min(3)), vectorise)?;
    if units.is_some() {
        llvm.keep_described_globals(false);
    }
    versions::fix_order(&llvm);
    super::managed_heap::redirect(&llvm, options.targets.manages_heap())?;
    Ok(llvm)
}

fn call_libm(module: &Module) {
    for op in module.op().walk() {
        if let Some(name) = op.kind().math_function().filter(|name| FROM_LIBM.contains(name)) {
            let ty = op.result().ty();
            let name = format!("{name}{}", if ty == Type::f32() { "f" } else { "" });
            op.replace_with(&module.call(Builder::before(op), &name, &op.operands(), Some(ty)).results());
        }
    }
}
