//! The rules of the kernel form, beyond MLIR's own. Debug builds check them after each pass.

use super::{Kernel, Nest, Reduction, Size, atomics};
use crate::names::{Callee, mark, marker};
use accc_ir::{Dialect, Error, Kind, Module, Op, Type};

/// How far the code has come. Each form keeps the rules of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    /// The acc IR.
    Directives,
    /// Loops and atomics are in normal form.
    Nests,
    /// Compute constructs are launches, and the other directives are calls.
    Launches,
    /// Launches are functions, and of the acc dialect only nests are left.
    Kernels,
}

pub(crate) fn verify(module: &Module, functions: &[Op], form: Form) -> Result<(), Error> {
    for &function in functions {
        function.verify()?;
        for op in function.walk() {
            broken_rule(op, form).map_or(Ok(()), |rule| Err(Error::at(op.location(), rule)))?;
        }
    }
    for kernel in Kernel::all(module) {
        broken_kernel_rule(module, kernel)
            .map_or(Ok(()), |rule| Err(Error::at(kernel.0.location(), rule)))?;
    }
    Ok(())
}

fn broken_rule(op: Op, form: Form) -> Option<&'static str> {
    let stands_in = |owner: fn(Op) -> bool| op.parent().is_some_and(owner);
    match op.kind() {
        _ if form == Form::Directives => None,
        Kind::ACC_LOOP => Nest::of(op).map_or(Some("a loop is no nest"), broken_nest_rule),
        Kind::ACC_YIELD => None,
        _ if atomics::is_construct(op) => Some("an atomic construct is left"),
        Kind::CALL if marker::CLAUSE.is_called_by(op) => {
            (!stands_in(|it| it.is(Kind::ACC_LOOP))).then_some("a clause stands outside its nest")
        }
        Kind::CALL if marker::REDUCTION.is_called_by(op) => {
            let is_placed = stands_in(|it| it.is(Kind::ACC_LOOP) || it.has(mark::LAUNCH));
            (!is_placed || Reduction::of(op).is_none())
                .then_some("a reduction lacks its owner or its operator")
        }
        Kind::EXECUTE_REGION if op.has(mark::LAUNCH) => {
            let is_nested = op.ancestors().any(|outer| outer.has(mark::LAUNCH) || outer.is(Kind::ACC_LOOP));
            (is_nested || form == Form::Kernels).then_some("a launch stands where none can")
        }
        kind if kind.dialect() == Dialect::Acc => {
            let is_directive = !op.regions().is_empty();
            (form == Form::Kernels || form == Form::Launches && is_directive).then_some("a directive is left")
        }
        _ => None,
    }
}

fn broken_nest_rule(nest: Nest) -> Option<&'static str> {
    let all_are = |group, number| nest.0.group(group).iter().all(|bound| bound.as_int() == Some(number));
    let mut numbers = nest.counts().into_iter().chain(nest.0.body().arguments());
    if !all_are("lower", 0) || !all_are("step", 1) || numbers.any(|it| it.ty() != Type::i64()) {
        Some("a nest does not count from 0 by 1 in 64 bits")
    } else {
        (nest.0.operands().len() != 3 * nest.counts().len())
            .then_some("a nest has clauses among its operands")
    }
}

fn broken_kernel_rule(module: &Module, kernel: Kernel) -> Option<&'static str> {
    let (parameters, partials) = (kernel.0.signature().0, kernel.partials());
    let sizes = partials.iter().filter_map(|storage| match storage.size {
        Size::Argument(index) => Some(index),
        Size::Fixed(_) => None,
    });
    let mut numbers = sizes.chain(kernel.tallies().into_iter().flat_map(|tally| [tally.offset, tally.bytes]));
    let is_known =
        |call: &Op| call.operand(0).as_int().is_some_and(|index| (index as usize) < partials.len());
    if !parameters.iter().all(|&ty| ty == Type::i64() || ty == Type::ptr()) {
        Some("a kernel's argument is no word")
    } else if numbers.any(|index| parameters.get(index) != Some(&Type::i64())) {
        Some("a size is none of the kernel's arguments")
    } else if !marker::PARTIALS.calls_in(kernel.0).iter().all(is_known) {
        Some("a kernel uses a partial result that it does not list")
    } else {
        let is_unlike = kernel.finish(module).is_some_and(|finish| finish.signature().0 != parameters);
        is_unlike.then_some("a finish has other arguments than its kernel")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Levels;
    use accc_ir::{Builder, Linkage, Location};

    #[test]
    fn each_form_refuses_what_it_has_left_behind() {
        let module = Module::new(Location::unknown());
        let (function, entry) = module.define(Location::unknown(), "f", &[], None, Linkage::External);
        let b = entry.builder(Location::unknown());
        let (launch, body) = b.open_region(&[]);
        launch.mark(mark::LAUNCH);
        let nest = Nest::build(b.within(body), &[b.within(body).i64(9)], Levels::VECTOR);
        b.within(body).scf_yield(&[]);
        b.ret(None);
        let fault = |form| verify(&module, &[function], form).err().map(|error| error.message);
        assert_eq!(fault(Form::Launches), None);
        assert_eq!(fault(Form::Kernels).as_deref(), Some("a launch stands where none can"));
        nest.0.set_operand(0, Builder::before(nest.0).i64(1));
        assert_eq!(fault(Form::Directives), None);
        assert_eq!(fault(Form::Nests).as_deref(), Some("a nest does not count from 0 by 1 in 64 bits"));
    }
}
