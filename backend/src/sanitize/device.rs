//! Kernels that run each gang on one thread, and say where iterations begin. The runtime can then tell from the time of
//! an access whether it is concurrent with an earlier one, whatever the schedule of a real device.

use super::accesses::{self, Announcer};
use super::allocated_bytes;
use crate::kernel::{Kernel, Levels, Nest, routines};
use crate::names::{Callee, heap, mark, marker};
use crate::rewrite::effects::accesses as accesses_of;
use crate::rewrite::records::{constructor, site};
use crate::rewrite::symbols;
use accc_abi::entry;
use accc_abi::levels::{GANG, VECTOR};
use accc_ir::{Builder, Kind, Location, Module, Op, Type, Value};
use std::collections::HashSet;

/// For the linked device IR, before it is spread over threads. A kernel's finish stays parallel: it has no races.
pub(crate) fn serialise(module: &Module) {
    let kernels = Kernel::all(module);
    let finishes: HashSet<Op> = kernels.iter().filter_map(|kernel| kernel.finish(module)).collect();
    finishes.iter().copied().for_each(accesses::mark_as_fold);
    let functions: Vec<Op> =
        symbols::functions(module).into_iter().filter(|it| !finishes.contains(it)).collect();
    let divides_gang = |function: Op| Nest::inside(function).iter().any(|nest| nest.levels().divides_gang());
    let dividing =
        functions.iter().filter(|&&it| symbols::reachable(module, &[it]).into_iter().any(divides_gang));
    let dividing: HashSet<Op> = dividing.copied().collect();
    for &function in &functions {
        Nest::inside(function).into_iter().for_each(|nest| reduce_privately(module, nest));
    }
    for &function in functions.iter().filter(|it| dividing.contains(it)) {
        watch_private_data(module, function, &dividing);
    }
    kernels.iter().for_each(|kernel| deal_in_blocks(module, kernel.0));
    for nest in functions.into_iter().flat_map(Nest::inside) {
        let (levels, b) = (nest.levels(), Builder::before(nest.0));
        let bits =
            if levels.gang.is_some() { GANG } else { 0 } | if levels.divides_gang() { VECTOR } else { 0 };
        marker::SANITIZE_LOOP.call(module, b, &[b.i64(bits)]);
        marker::SANITIZE_ITERATION.call(module, Builder::at_start(nest.0.body(), b.location()), &[]);
        marker::SANITIZE_LOOP_END.call(module, Builder::after(nest.0), &[]);
        nest.set_levels(Levels { gang: levels.gang, ..Levels::default() });
    }
    for Kernel(function) in kernels {
        marker::SANITIZE_ITERATION.call(module, Builder::at_start(function.body(), function.location()), &[]);
    }
}

/// A gang that took every n-th iteration alone would miss the cache at each access. Several gang loops stay as they are,
/// since a program may rely on them to give one gang the same iterations.
fn deal_in_blocks(module: &Module, kernel: Op) {
    let gang_loops: Vec<Nest> =
        Nest::inside(kernel).into_iter().filter(|it| it.levels().gang.is_some()).collect();
    if let [only] = gang_loops[..]
        && !routines::calls_gang_routine(module, kernel)
    {
        let size = only.take_clause("static").unwrap_or_else(|| Builder::before(only.0).i64(0));
        only.add_clause(module, "static", size);
    }
}

/// Makes the loop touch the variable of each of its reductions only after its end.
fn reduce_privately(module: &Module, nest: Nest) {
    let (before, after) = (Builder::before(nest.0), Builder::after(nest.0));
    for reduction in nest.reductions() {
        let (element, count) = (reduction.element, reduction.count());
        let private = match reduction.is_scalar() {
            true => before.alloca(element),
            false => {
                let bytes = before.mul(count, before.i64(element.size() as i64));
                heap::MALLOC.call(module, before, &[bytes]).result()
            }
        };
        private.definition().into_iter().for_each(|op| op.mark(mark::ACCUMULATOR));
        reduction.initialise(before, private, count);
        let fold = after.repeat(count, |b, index| {
            let share = b.load(element, b.element(element, private, index));
            match reduction.is_scalar() {
                true => reduction.operator.accumulate(b, reduction.target(), share),
                false => reduction.fold_element(b, index, share),
            }
        });
        accesses::mark_as_fold(fold);
        if !reduction.is_scalar() {
            heap::FREE.call(module, after, &[private]);
        }
        reduction.call.replace_with(&[private]);
    }
}

/// Announces the stack and heap memory that the workers or lanes of an inner loop may write together.
fn watch_private_data(module: &Module, function: Op, dividing: &HashSet<Op>) {
    let candidates = function.find_all(Kind::ALLOCA).into_iter().chain(heap::MALLOC.calls_in(function));
    for memory in candidates.filter(|op| !op.has(mark::ACCUMULATOR)) {
        let is_divided = |op: Op| {
            Nest::around(op).any(|nest| nest.levels().divides_gang() && !nest.0.contains(memory))
                || symbols::callee(module, op).is_some_and(|callee| dividing.contains(&callee))
        };
        let is_in_one_lane = Nest::around(memory).any(|nest| nest.levels().vector);
        let pointer = memory.result();
        if is_in_one_lane
            || accesses_of(module, pointer).is_some_and(|it| !it.writers.into_iter().any(is_divided))
        {
            continue;
        }
        let b = Builder::after(memory);
        let (bytes, ends): (Value, Vec<Op>) = match memory.is(Kind::ALLOCA) {
            true => {
                let end = b.block().terminator().filter(|end| end.successors().is_empty());
                (allocated_bytes(b, memory), end.into_iter().collect())
            }
            false => (
                memory.operand(0),
                pointer.users().into_iter().filter(|it| heap::FREE.is_called_by(*it)).collect(),
            ),
        };
        if ends.is_empty() && !memory.is(Kind::ALLOCA) {
            continue;
        }
        let name = memory.text(mark::NAME).map_or_else(|| b.null(), |name| module.c_string(b, name));
        marker::SANITIZE_PRIVATE.call(module, b, &[name, pointer, bytes]);
        ends.into_iter()
            .for_each(|end| _ = marker::SANITIZE_PRIVATE_END.call(module, Builder::before(end), &[pointer]));
    }
}

/// For the module of an emu image. `is_exempt` picks the accesses that are not the program's.
pub(crate) fn instrument(module: &Module, is_exempt: impl Fn(Op) -> bool) {
    let watched: HashSet<Value> =
        marker::SANITIZE_PRIVATE.calls_in(module.op()).into_iter().map(|call| call.operand(1)).collect();
    let mut announcer = Announcer::new(module);
    for function in symbols::functions(module) {
        announcer.begin_function();
        for access in accesses::all_in(function) {
            let base = access.root();
            let is_hidden = base.defined_by(Kind::ALLOCA).is_some() && !watched.contains(&base);
            if !is_hidden && !access.is_of_a_constant(module) && !is_exempt(access.op()) {
                // Shared memory starts in another address space, and lies in no mapping.
                let base =
                    if base.ty() == Type::ptr_in(3) { Builder::before(access.op()).null() } else { base };
                announcer.announce(access, entry::SANITIZE_DEVICE, &[base]);
            }
        }
    }
    announcer.finish();
    let markers = [
        (marker::SANITIZE_LOOP, entry::SANITIZE_LOOP),
        (marker::SANITIZE_ITERATION, entry::SANITIZE_ITERATION),
        (marker::SANITIZE_LOOP_END, entry::SANITIZE_LOOP_END),
        (marker::SANITIZE_PRIVATE, entry::SANITIZE_PRIVATE),
        (marker::SANITIZE_PRIVATE_END, entry::SANITIZE_PRIVATE_END),
    ];
    for (marker, entry_point) in markers {
        for call in marker.calls_in(module.op()) {
            let b = Builder::before(call);
            let arguments: Vec<Value> = (marker == marker::SANITIZE_LOOP)
                .then(|| site(module, b))
                .into_iter()
                .chain(call.operands())
                .collect();
            entry_point.call(module, b, &arguments);
            call.erase();
        }
        module.symbol(marker.name).into_iter().for_each(Op::erase);
    }
    constructor(module, Location::unknown(), |b| _ = entry::SANITIZE_START.call(module, b, &[]));
}
