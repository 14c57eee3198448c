//! Moves a region into a kernel of its own, and launches that in its place.

use super::estimate::Estimator;
use super::launch::{self, Hints, Request};
use super::loops::LAUNCH_SIZES;
use super::privates::move_to_heap;
use super::{Kernel, Nest, Reduction, Size, order, partials, routines, tally};
use crate::rewrite::effects::is_pure;
use crate::rewrite::motion::{Recomputer, function_of, sink, splice, substitute};
use crate::rewrite::{symbols, words};
use accc_ir::{Attribute, Builder, Error, Linkage, Module, Op, Type, Value};
use std::collections::HashMap;

/// On an array reduction's marker: the argument that holds its size in bytes.
pub(crate) const SIZE_ARGUMENT: &str = "accc.size_argument";

pub(super) fn outline(module: &Module, region: Op, request: &Request) -> Result<(), Error> {
    let b = Builder::before(region);
    let mut host = Recomputer::new(region, b);
    let request = &with_loop_sizes(request, region, &mut host);
    order::follow_memory(region);
    let hints = hints(module, region, &mut host);
    partials::lift_from_loops(module, region, &mut host)?;
    let partials = partials::expand(module, region);
    let reduction_sizes = size_privates_on_host(module, region, &mut host);
    let gang_shape = if request.gangs.len() > 1 { &request.gangs[..2] } else { &[] };

    let regions: Vec<Op> = std::iter::once(region).chain(partials.finish).collect();
    let mut captured = Vec::new();
    for &region in &regions {
        // An address computed outside would reach the kernel as one more argument, aliasing the first.
        sink(region, |op| {
            is_pure(op)
                && (op.operands().is_empty() || !is_number(op.result().ty()))
                && !is_host_global(module, op, region)
        });
        captured.extend(region.captures());
    }
    // Each gang clears and adds up a copy.
    let work = hints
        .work
        .map(|work| request.gangs.iter().fold(work, |work, &gangs| b.div(work, b.max(gangs, b.i64(1)))));
    let tallies = tally::find(module, region, b, &request.distinct, work);
    captured.extend(tallies.iter().flat_map(|tally| [tally.offset, tally.bytes]));
    let run_time_sizes = partials.sizes.iter().chain(reduction_sizes.iter().map(|(_, size)| size));
    captured.extend(run_time_sizes.filter(|size| size.as_int().is_none()).chain(gang_shape));
    let mut seen = std::collections::HashSet::new();
    captured.retain(|&value| seen.insert(value));

    let arguments: Vec<Value> = captured.iter().flat_map(|&value| as_arguments(b, value)).collect();
    let position =
        |value: &Value| arguments.iter().position(|argument| argument == value).map(|index| index as i64);
    for (reduction, size) in reduction_sizes {
        position(&size)
            .into_iter()
            .for_each(|index| reduction.call.set_attribute(SIZE_ARGUMENT, Attribute::i64(index)));
    }
    let sizes: Vec<Size> = partials.sizes.iter().filter_map(|&bytes| Size::of(bytes, &arguments)).collect();
    let name = kernel_name(module, region);
    let function = define(module, &name, region, &captured, &arguments, request);
    let kernel = Kernel::new(function, &sizes, &gang_shape.iter().filter_map(position).collect::<Vec<_>>());
    let tallied = tallies.iter().flat_map(|tally| [tally.array, tally.offset, tally.bytes]);
    kernel.set_tallies(&tallied.filter_map(|value| position(&value)).collect::<Vec<_>>());
    if let Some(finish) = partials.finish {
        define(module, &Kernel::finish_name(&name), finish, &captured, &arguments, request);
    }
    launch::emit(module, b, kernel, &arguments, request, hints);
    regions.into_iter().for_each(Op::erase);
    Ok(())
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

/// In `kernels`, `gang(n)`, `worker(n)` and `vector(n)` size the launch.
fn with_loop_sizes<'a>(request: &Request<'a>, region: Op, host: &mut Recomputer) -> Request<'a> {
    let [gangs, workers, vector_length] = LAUNCH_SIZES.map(|name| {
        let sizes: Vec<Value> =
            Nest::inside(region).into_iter().filter_map(|nest| nest.take_clause(name)).collect();
        sizes.into_iter().find_map(|size| host.value(size))
    });
    Request {
        gangs: gangs.map_or_else(|| request.gangs.clone(), |gangs| vec![gangs]),
        workers: workers.or(request.workers),
        vector_length: vector_length.or(request.vector_length),
        ..request.clone()
    }
}

fn hints(module: &Module, region: Op, host: &mut Recomputer) -> Hints {
    let nests = Nest::inside(region);
    let mut estimator = Estimator { module, host, b: Builder::before(region) };
    let gang_iterations =
        estimator.most_iterations(nests.iter().copied().filter(|nest| nest.levels().gang == Some(1)));
    Hints {
        gang_iterations: gang_iterations.filter(|_| !routines::calls_gang_routine(module, region)),
        vector_iterations: estimator
            .most_iterations(nests.iter().copied().filter(|nest| nest.levels().vector)),
        work: estimator.work(region),
    }
}

/// Has the host compute the sizes of private arrays, so that the runtime can supply them. Returns those of the array
/// reductions.
fn size_privates_on_host(module: &Module, region: Op, host: &mut Recomputer) -> Vec<(Reduction, Value)> {
    let b = Builder::before(region);
    for alloca in region.find_all("llvm.alloca").into_iter().filter(|op| op.operand(0).as_int().is_none()) {
        let is_bytes = alloca.attribute("elem_type") == Some(Attribute::of_type(Type::i8()));
        match host.value(alloca.operand(0)).filter(|_| is_bytes) {
            Some(bytes) => alloca.set_operand(0, b.to_i64(bytes)),
            None => move_to_heap(module, alloca),
        }
    }
    let arrays = Nest::inside(region)
        .into_iter()
        .flat_map(Nest::reductions)
        .filter(|array| array.count().as_int().is_none());
    arrays
        .filter_map(|array| {
            Some((array, b.mul(host.value(array.count())?, b.i64(array.element.size() as i64))))
        })
        .collect()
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
