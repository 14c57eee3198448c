//! The host's call that launches a kernel.

use super::{Kernel, product};
use crate::data::{Directive, Mapped};
use crate::rewrite::records::stack_record;
use accc_ir::{Builder, Module, Type, Value};

/// What a construct asks of each of its launches.
#[derive(Clone)]
pub(super) struct Request<'a> {
    pub(super) directive: &'a Directive,
    /// One size for each dimension; none leaves the choice to the runtime.
    pub(super) gangs: Vec<Value>,
    pub(super) workers: Option<Value>,
    pub(super) vector_length: Option<Value>,
    /// The addresses that nothing else aliases.
    pub(super) distinct: Vec<Mapped>,
}

pub(super) struct Hints {
    pub(super) gang_iterations: Option<Value>,
    pub(super) vector_iterations: Option<Value>,
    pub(super) work: Option<Value>,
}

impl Kernel {
    /// The symbol of the runtime's `Kernel` record, which the CPU's code generation defines.
    pub(crate) fn record_name(self) -> String {
        format!("{}.record", self.name())
    }
}

pub(super) fn emit(
    module: &Module,
    b: Builder,
    kernel: Kernel,
    arguments: &[Value],
    request: &Request,
    hints: Hints,
) {
    let or = |value: Option<Value>, default| value.unwrap_or_else(|| b.i64(default));
    let directive = request.directive;
    let launch = [
        b.convert(directive.offload, Type::i64()),
        b.convert(directive.on_calling_thread, Type::i64()),
        directive.queue,
        stack_record(b, arguments),
        b.i64(arguments.len() as i64),
        or((!request.gangs.is_empty()).then(|| product(b, &request.gangs)), 0),
        or(request.workers, 0),
        or(request.vector_length, 0),
        or(hints.gang_iterations, -1),
        or(hints.vector_iterations, -1),
        or(hints.work, -1),
    ];
    debug_assert_eq!(8 * launch.len(), size_of::<accc_abi::Launch>());
    module.call(b, "accc_launch", &[b.address_of(&kernel.record_name()), stack_record(b, &launch)], None);
}
