//! Directives become calls to the runtime.

mod clauses;
mod declare;
mod directive;
mod scratch;

pub(crate) use clauses::Mapped;
pub(crate) use declare::lower_module_data;
pub(crate) use directive::Directive;
pub(crate) use scratch::Scratch;

use crate::kernel::compute;
use crate::rewrite::motion::inline_body;
use crate::rewrite::records::site;
use accc_abi::{UNSPECIFIED, device_type};
use accc_ir::{Attribute, Builder, Error, Module, Op, Value};
use clauses::Clauses;
use std::collections::HashSet;

/// Lowers every directive of `function`. Without `has_device_code` it is compiled for shared memory alone.
pub(crate) fn lower(module: &Module, function: Op, has_device_code: bool) -> Result<(), Error> {
    for op in function.walk() {
        let directive = || Directive::new(module, op, has_device_code);
        match op.name() {
            "acc.parallel" | "acc.serial" | "acc.kernels" => compute_construct(module, directive())?,
            "acc.data" | "acc.host_data" => data_construct(module, &directive())?,
            "acc.enter_data" => standalone(module, &directive(), "accc_data_enter")?,
            "acc.exit_data" => standalone(module, &directive(), "accc_data_exit")?,
            "acc.update" => standalone(module, &directive(), "accc_update")?,
            "acc.declare_enter" => declare::lower_procedure_data(module, &directive())?,
            "acc.wait" => when_enabled(op, |b| directive::wait(module, b, op, directive::queue(b, op))),
            "acc.init" | "acc.shutdown" | "acc.set" => when_enabled(op, |b| control_device(module, b, op)),
            _ => continue,
        }
        op.erase();
    }
    Ok(())
}

/// Erases what described the clauses, once no directive is left.
pub(crate) fn remove_leftovers(function: Op) {
    for op in function.walk().into_iter().rev() {
        let is_leftover = op.name().starts_with("acc.") && op.regions().is_empty() && !op.is("acc.yield");
        if is_leftover && op.results().into_iter().all(Value::is_unused) {
            op.erase();
        }
    }
}

/// The operations before `op`, in its block and in order, that depend on any of `values`.
pub(crate) fn dependents_before(op: Op, values: &[Value]) -> Vec<Op> {
    // Asking MLIR for the order of operations would have it number the whole block again after each change.
    let Some(block) = op.block() else { return Vec::new() };
    let mut dependent = HashSet::new();
    let mut pending = values.to_vec();
    while let Some(value) = pending.pop() {
        let users = value.users().into_iter().filter_map(|user| user.ancestor_in(block));
        pending.extend(users.filter(|&user| user != op && dependent.insert(user)).flat_map(Op::results));
    }
    let up_to_op = |value: &Value| {
        let first = value.definition().filter(|it| it.block() == Some(block)).or(block.first());
        std::iter::successors(first, |it| it.next()).take_while(|&it| it != op).collect::<Vec<_>>()
    };
    let longest = values.iter().filter(|_| !dependent.is_empty()).map(up_to_op).max_by_key(Vec::len);
    longest.into_iter().flatten().filter(|it| dependent.contains(it)).collect()
}

fn compute_construct(module: &Module, mut directive: Directive) -> Result<(), Error> {
    let op = directive.op;
    let mut clauses = Clauses::read(&directive)?;
    let scalars = clauses.take_read_only_scalars();
    let distinct = clauses.enter(module, &directive);
    directive.read_scalars(module, scalars);
    compute::lower(module, &directive, distinct)?;
    clauses.exit(module, Builder::before(op), &directive);
    Ok(())
}

fn data_construct(module: &Module, directive: &Directive) -> Result<(), Error> {
    let b = Builder::before(directive.op);
    let mut clauses = Clauses::read(directive)?;
    clauses.enter(module, directive);
    inline_body(directive.op, &[], b);
    if directive.op.is("acc.data") {
        clauses.exit(module, b, directive);
    }
    Ok(())
}

fn standalone(module: &Module, directive: &Directive, entry_point: &str) -> Result<(), Error> {
    Clauses::read(directive)?.perform(module, directive, entry_point);
    Ok(())
}

fn when_enabled(op: Op, action: impl FnOnce(Builder)) {
    let b = Builder::before(op);
    b.when(op.optional("if").unwrap_or_else(|| b.bool(true)), action);
}

fn control_device(module: &Module, b: Builder, op: Op) {
    let number = |group: &str| op.optional(group).map_or_else(|| b.i64(UNSPECIFIED), |value| b.to_i64(value));
    let listed = op.attribute("device_types").map(Attribute::elements).unwrap_or_default();
    let types = listed.into_iter().chain(op.attribute("device_type"));
    let mut types: Vec<i64> = types.map(|attribute| device_type_number(op, attribute)).collect();
    if types.is_empty() {
        types.push(UNSPECIFIED);
    }
    for device_type in types {
        let mut arguments = vec![site(module, b), b.i64(device_type), number("device_num")];
        if op.is("acc.set") {
            arguments.push(number("default_async"));
        }
        module.call(b, &op.name().replace("acc.", "accc_"), &arguments, None);
    }
}

fn device_type_number(op: Op, attribute: Attribute) -> i64 {
    match attribute.keyword().as_str() {
        "star" => device_type::ALL,
        "default" => device_type::DEFAULT,
        "host" => device_type::HOST,
        "multicore" => device_type::MULTICORE,
        "nvidia" => device_type::NVIDIA,
        "radeon" => device_type::RADEON,
        "none" if op.has("accc.emu") => device_type::EMU,
        _ => UNSPECIFIED,
    }
}
