//! Directives become calls to the runtime.

mod clauses;
mod declare;
mod directive;
mod scratch;

pub(crate) use clauses::Mapped;
pub(crate) use declare::lower_module_data;
pub(crate) use directive::Placement;
pub(crate) use scratch::Scratch;

use crate::names::{Callee, mark};
use crate::rewrite::motion::inline_body;
use crate::rewrite::records::site;
use accc_abi::entry::{self, Function};
use accc_abi::{UNSPECIFIED, device_type};
use accc_ir::{Attribute, Builder, Dialect, Error, Kind, Module, Op, Type, Value};
use clauses::Clauses;
use directive::Directive;

/// A compute construct between the calls that enter and exit its data.
pub(crate) struct Construct {
    pub(crate) op: Op,
    pub(crate) placement: Placement,
    /// The clauses of the scalars that a `kernels` region only reads, with their values where they are current.
    pub(crate) scalars: Vec<(Value, Value)>,
    /// The addresses that nothing else aliases.
    pub(crate) distinct: Vec<Mapped>,
}

/// Lowers every directive of `function` but the compute constructs, which it returns. Without `has_device_code` it is
/// compiled for shared memory alone.
pub(crate) fn lower(module: &Module, function: Op, has_device_code: bool) -> Result<Vec<Construct>, Error> {
    let mut constructs = Vec::new();
    for op in function.walk() {
        let directive = || Directive::new(module, op, has_device_code);
        match op.kind() {
            Kind::ACC_PARALLEL | Kind::ACC_SERIAL | Kind::ACC_KERNELS => {
                constructs.push(compute_construct(module, &directive())?);
                continue;
            }
            Kind::ACC_DATA | Kind::ACC_HOST_DATA => data_construct(module, &directive())?,
            Kind::ACC_ENTER_DATA => standalone(module, &directive(), entry::DATA_ENTER)?,
            Kind::ACC_EXIT_DATA => standalone(module, &directive(), entry::DATA_EXIT)?,
            Kind::ACC_UPDATE => standalone(module, &directive(), entry::UPDATE)?,
            Kind::ACC_DECLARE_ENTER => declare::lower_procedure_data(module, &directive())?,
            Kind::ACC_WAIT => when_enabled(op, |b| directive::wait(module, b, op, directive::queue(b, op))),
            Kind::ACC_INIT | Kind::ACC_SHUTDOWN | Kind::ACC_SET => {
                when_enabled(op, |b| control_device(module, b, op))
            }
            _ => continue,
        }
        op.erase();
    }
    Ok(constructs)
}

/// Erases what described the clauses, once no directive is left.
pub(crate) fn remove_leftovers(function: Op) {
    for op in function.walk().into_iter().rev() {
        let is_leftover =
            op.kind().dialect() == Dialect::Acc && op.regions().is_empty() && !op.is(Kind::ACC_YIELD);
        if is_leftover && op.results().into_iter().all(Value::is_unused) {
            op.erase();
        }
    }
}

fn compute_construct(module: &Module, directive: &Directive) -> Result<Construct, Error> {
    let (op, placement) = (directive.op, directive.placement);
    let mut clauses = Clauses::read(directive)?;
    let scalars = clauses.take_read_only_scalars();
    let distinct = clauses.enter(module, directive);
    let (b, scratch) = (Builder::before(op), Scratch::new(module, placement));
    let read = |(entry, ty): (Op, Type)| (entry.result(), scratch.current_value(b, entry, ty));
    let scalars = scalars.into_iter().map(read).collect();
    clauses.exit(module, Builder::after(op), directive);
    op.set_group("data", &[]);
    Ok(Construct { op, placement, scalars, distinct })
}

fn data_construct(module: &Module, directive: &Directive) -> Result<(), Error> {
    let b = Builder::before(directive.op);
    let mut clauses = Clauses::read(directive)?;
    clauses.enter(module, directive);
    inline_body(directive.op, &[], b);
    if directive.op.is(Kind::ACC_DATA) {
        clauses.exit(module, b, directive);
    }
    Ok(())
}

fn standalone(module: &Module, directive: &Directive, entry_point: Function) -> Result<(), Error> {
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
    let entry_point = match op.kind() {
        Kind::ACC_INIT => entry::INIT,
        Kind::ACC_SHUTDOWN => entry::SHUTDOWN,
        _ => entry::SET,
    };
    for device_type in types {
        let mut arguments = vec![site(module, b), b.i64(device_type), number("device_num")];
        if op.is(Kind::ACC_SET) {
            arguments.push(number("default_async"));
        }
        entry_point.call(module, b, &arguments);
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
        "none" if op.has(mark::EMU) => device_type::EMU,
        _ => UNSPECIFIED,
    }
}
