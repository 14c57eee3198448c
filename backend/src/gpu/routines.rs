//! Inlines the routines that LLVM could not: their loops, or the layout of their arrays, depend on the caller.

use super::memory::is_fit_for_a_thread;
use super::services::{DEVICE_MALLOC, is_service};
use super::{Hardware, sections};
use crate::kernel::Nest;
use crate::rewrite::common::share_equal_values;
use crate::rewrite::fields::split_records;
use crate::rewrite::forward::forward_stores;
use crate::rewrite::inline::inline_calls;
use crate::rewrite::motion::remove_dead_code;
use crate::rewrite::symbols;
use crate::rewrite::uniform::Uniform;
use accc_ir::{Error, Kind, Module, Op};

/// Operations, in one kernel.
const MOST_INLINED: usize = 50_000;

/// How their loops meet the threads depends on the caller.
pub(crate) fn inline_parallel(module: &Module, kernels: &[Op], _: Hardware) -> Result<(), Error> {
    let is_parallel = |function: Op| {
        symbols::reachable(module, &[function]).into_iter().any(|other| !Nest::inside(other).is_empty())
    };
    kernels
        .iter()
        .flat_map(|&kernel| inline_calls(module, kernel, is_parallel))
        .next()
        .map_or(Ok(()), |call| {
            Err(Error::at(call.location(), "on a GPU, a routine with parallel loops cannot be recursive"))
        })
}

/// Where lanes have arrays that their own memory cannot hold, all that they do with them has to be in sight.
pub(crate) fn expose_arrays(module: &Module, kernels: &[Op], hardware: Hardware) -> Result<(), Error> {
    let has_array = |op: Op| {
        op.is(Kind::ALLOCA) && !is_fit_for_a_thread(op) || op.text("callee") == Some(DEVICE_MALLOC.name)
    };
    for &kernel in kernels.iter().filter(|_| !hardware.is_plain) {
        if !symbols::reachable(module, &[kernel]).into_iter().flat_map(Op::walk).any(has_array) {
            continue;
        }
        let mut room = MOST_INLINED;
        for scope in code_of_lanes(kernel) {
            inline_plain(module, scope, &mut room);
        }
        remove_dead_code(kernel);
        forward_stores(module, kernel);
        split_records(module, kernel);
        forward_stores(module, kernel);
        remove_dead_code(kernel);
        Uniform::of(kernel).gather();
        share_equal_values(kernel);
        sections::use_in_place(module, kernel);
    }
    Ok(())
}

/// Inlines the routines that allow it, for as long as there is `room` for their operations.
pub(super) fn inline_plain(module: &Module, scope: Op, room: &mut usize) {
    inline_calls(module, scope, |routine| {
        let ops = routine.walk();
        let is_fit = symbols::is_defined(routine)
            && !is_service(routine)
            && !routine.has("no_inline")
            && !ops.iter().any(|op| op.is(Kind::STACKSAVE))
            && !symbols::reaches_recursion(module, routine);
        room.checked_sub(ops.len()).filter(|_| is_fit).map(|left| *room = left).is_some()
    });
}

/// What one thread runs by itself.
fn code_of_lanes(kernel: Op) -> Vec<Op> {
    let divides = |scope: Op| Nest::inside(scope).iter().any(|nest| nest.levels().divides_gang());
    if !divides(kernel) {
        return vec![kernel];
    }
    let nests =
        Nest::inside(kernel).into_iter().filter(|nest| nest.levels().divides_gang() && !divides(nest.0));
    nests.map(|nest| nest.0).collect()
}
