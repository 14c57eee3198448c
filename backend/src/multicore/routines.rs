//! Device routines: those that vector loops call, and those whose own loops are parallel.

use super::independence::{note_arrays_by_iteration, note_shared_arguments};
use super::{choices, invariants, loops, subscripts};
use crate::kernel::{Gangs, Nest};
use crate::rewrite::forward::forward_stores;
use crate::rewrite::inline::inline_calls;
use crate::rewrite::motion::remove_dead_code;
use crate::rewrite::symbols;
use accc_ir::{Kind, Module, Op};

/// Operations other than constants, in one loop.
const MOST_INLINED: usize = 20_000;

fn vector_loops(function: Op) -> Vec<Nest> {
    Nest::inside(function).into_iter().filter(|nest| nest.levels().vector).collect()
}

/// A call would keep its loop scalar, and hide the routine's own loops. Says whether there was one to inline.
pub(super) fn inline_into_vector_loops(module: &Module, function: Op) -> bool {
    let mut has_inlined = false;
    for nest in vector_loops(function) {
        let mut room = MOST_INLINED;
        inline_calls(module, nest.0, |routine| {
            let ops = routine.walk();
            let grows_stack = |op: &Op| op.is(Kind::ALLOCA) && op.operand(0).as_int().is_none();
            let is_fit = symbols::is_defined(routine)
                && !routine.has("no_inline")
                && !ops.iter().any(|op| grows_stack(op) || op.is(Kind::ACC_LOOP));
            let left =
                room.checked_sub(ops.iter().filter(|op| !op.is(Kind::CONSTANT)).count()).filter(|_| is_fit);
            left.map(|left| room = left).is_some()
        });
        has_inlined |= room < MOST_INLINED;
    }
    has_inlined
}

/// Brings what the vector loops of a kernel or a routine do into sight.
pub(super) fn expose_vector_loops(module: &Module, function: Op) {
    inline_into_vector_loops(module, function);
    forward_stores(module, function);
    remove_dead_code(function);
    choices::select_variables(function);
    vector_loops(function).into_iter().for_each(invariants::hoist_loads);
}

/// After [`expose_vector_loops`].
pub(super) fn lower_tuned(module: &Module, routine: Op, gangs: Gangs) {
    subscripts::widen(routine);
    let arguments = routine.body().arguments();
    note_shared_arguments(routine, arguments.len());
    let shared = [arguments, note_arrays_by_iteration(routine, &vector_loops(routine))].concat();
    loops::lower(routine, gangs, None, Some(&loops::Tuning { module, shared: &shared, distinct: &[] }));
}
