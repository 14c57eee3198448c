//! Moves a region into a kernel of its own, and launches that in its place.

use super::launch::{self, Launch, Request};
use super::{Kernel, Size};
use crate::names::mark;
use crate::rewrite::effects::is_pure;
use crate::rewrite::motion::{function_of, sink, splice, substitute};
use crate::rewrite::{symbols, words};
use accc_ir::{Attribute, Builder, Kind, Linkage, Module, Op, Type, Value};
use std::collections::HashMap;

pub(crate) fn outline(module: &Module, launch: &Launch) {
    let Launch { region, ref request, ref partials, ref reduction_sizes, ref tallies, .. } = *launch;
    let b = Builder::before(region);
    let gang_shape = if request.gangs.len() > 1 { &request.gangs[..2] } else { &[] };

    let regions: Vec<Op> = std::iter::once(region).chain(partials.finish).collect();
    let mut captured = Vec::new();
    for &region in &regions {
        // An address computed outside would reach the kernel as one more argument, aliasing the first.
        sink(region, |op| {
            is_pure(op)
                && (op.operands().is_empty() || !is_number(op.result().ty()) || is_stride(op))
                && !is_host_global(module, op, region)
        });
        captured.extend(region.captures());
    }
    captured.extend(tallies.iter().flat_map(|tally| [tally.offset, tally.bytes]));
    let run_time_sizes = partials.sizes.iter().chain(reduction_sizes.iter().map(|(_, size)| size));
    captured.extend(run_time_sizes.filter(|size| size.as_int().is_none()).chain(gang_shape));
    let mut seen = std::collections::HashSet::new();
    captured.retain(|&value| seen.insert(value));

    let arguments: Vec<Value> = captured.iter().flat_map(|&value| as_arguments(b, value)).collect();
    let position =
        |value: &Value| arguments.iter().position(|argument| argument == value).map(|index| index as i64);
    for (reduction, size) in reduction_sizes {
        position(size)
            .into_iter()
            .for_each(|index| reduction.call.set_attribute(mark::SIZE_ARGUMENT, Attribute::i64(index)));
    }
    let sizes: Vec<Size> = partials.sizes.iter().filter_map(|&bytes| Size::of(bytes, &arguments)).collect();
    let name = kernel_name(module, region);
    let function = define(module, &name, region, &captured, &arguments, request);
    let kernel = Kernel::new(function, &sizes, &gang_shape.iter().filter_map(position).collect::<Vec<_>>());
    if request.gangs.iter().any(|gangs| gangs.as_int() != Some(1)) {
        function.mark(mark::GANGS_GIVEN);
    } else {
        function.mark(mark::GANGS_CHOSEN);
    }
    let tallied = tallies.iter().flat_map(|tally| [tally.array, tally.offset, tally.bytes]);
    kernel.set_tallies(&tallied.filter_map(|value| position(&value)).collect::<Vec<_>>());
    if let Some(finish) = partials.finish {
        define(module, &Kernel::finish_name(&name), finish, &captured, &arguments, request);
    }
    launch::emit(module, b, kernel, &arguments, launch);
    regions.into_iter().for_each(Op::erase);
}

/// Its factors say more about the kernel's arrays than its value would. The size of a private array has to be an argument.
fn is_stride(op: Op) -> bool {
    op.is(Kind::MULI) && !op.result().users().iter().any(|user| user.is(Kind::ALLOCA))
}

fn is_number(ty: Type) -> bool {
    ty.is_int() || ty.is_float() || ty == Type::index()
}

/// A variable's address that the host takes is the host's, as the launch on shared memory or a `deviceptr` wants it.
fn is_host_global(module: &Module, op: Op, region: Op) -> bool {
    let is_variable =
        symbols::reference(op).and_then(|(_, name)| module.symbol(name)).is_some_and(symbols::is_variable);
    is_variable && !region.contains(op)
}

fn as_arguments(b: Builder, value: Value) -> Vec<Value> {
    if value.ty().is_ptr() { vec![value] } else { words::split(b, value, Type::i64()) }
}

/// Made of the characters that every target's assembler takes.
fn kernel_name(module: &Module, region: Op) -> String {
    let procedure = symbols::name(function_of(region)).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let line = region.location().position().map_or(0, |(_, line, _)| line);
    let names = (1..).map(|number| format!("{procedure}_line{line}_{number}"));
    names.into_iter().find(|name| module.symbol(name).is_none()).unwrap_or_default()
}

fn define(
    module: &Module,
    name: &str,
    region: Op,
    captured: &[Value],
    arguments: &[Value],
    request: &Request,
) -> Op {
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
    let (function, entry) = module.define(region.location(), name, &types, None, Linkage::Internal);
    let promises = |&argument: &Value| match request.distinct.iter().any(|mapped| mapped.address == argument)
    {
        true => Attribute::parse("{llvm.noalias}"),
        false => Attribute::dictionary(&[]),
    };
    function
        .set_attribute("arg_attrs", Attribute::array(&arguments.iter().map(promises).collect::<Vec<_>>()));

    let b = entry.builder(region.location());
    let mut words = entry.arguments().into_iter();
    let mut rebuilt = |value: Value| match value.ty().is_ptr() {
        true => words.next().expect("an argument for each capture"),
        false => words::join(b, &mut words, value.ty()),
    };
    let replacements: HashMap<Value, Value> = captured.iter().map(|&value| (value, rebuilt(value))).collect();
    substitute(&region.walk(), &replacements);
    splice(region.body(), &[], b);
    b.ret(None);
    function
}
