//! A loop that waits for no other thread becomes a function for a moment, so that its parameters can tell LLVM what does not
//! overlap. The promise would be false for the whole region: at a barrier, other threads have written the same arrays.

use super::outline::{captures, outline};
use crate::kernel::atomics::is_ordered;
use crate::names::mark;
use crate::rewrite::effects::{accesses, accesses_by, is_store, root};
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, Dialect, Kind, Module, Op, Value};

/// The array dummies that nothing else reaches while they are changed. Only a function that calls nothing impure has any.
pub(super) fn distinct_arguments(function: Op) -> Vec<Value> {
    let positions = function.attribute(mark::DISTINCT).map(Attribute::numbers).unwrap_or_default();
    positions.into_iter().filter_map(|it| function.body().arguments().get(it as usize).copied()).collect()
}

/// Whether another thread may act in between, or a later pass has work here that looks at its surroundings.
fn is_eventful(module: &Module, op: Op, calls_are_pure: bool) -> bool {
    let is_harmless = |callee: Op| {
        callee.has("always_inline")
            || calls_are_pure && !["GOMP_", "__kmpc_"].iter().any(|it| symbols::name(callee).starts_with(it))
    };
    matches!(op.kind().dialect(), Dialect::Acc | Dialect::Omp)
        || is_ordered(op)
        || op.has("volatile_")
        || op.is(Kind::CALL) && !symbols::callee(module, op).is_some_and(is_harmless)
}

/// Whether `pointer` is the only one of `captured` that can lead to its memory.
fn is_only_way(module: &Module, pointer: Value, captured: &[Value]) -> bool {
    let is_other_way = |&other: &Value| other != pointer && leads_to(other, pointer);
    accesses(module, pointer).is_some() && !captured.iter().any(is_other_way)
}

fn leads_to(value: Value, pointer: Value) -> bool {
    let is_derived = |op: Op| {
        !matches!(op.kind(), Kind::LOAD | Kind::CALL)
            && op.operands().into_iter().any(|it| leads_to(it, pointer))
    };
    value == pointer
        || !value.ty().is_int() && !value.ty().is_float() && value.definition().is_some_and(is_derived)
}

pub(super) fn set_apart(module: &Module, piece: Op, distinct: &[Value]) {
    let is_quiet = !piece.walk().into_iter().any(|op| is_eventful(module, op, !distinct.is_empty()));
    let vector_loop = piece.find_all(Kind::FOR).into_iter().find(|op| op.has(mark::INDEPENDENT));
    if !is_quiet {
        vector_loop.inspect(|op| op.remove_attribute(mark::INDEPENDENT));
        return;
    }
    // Private copies are on the stack or the heap. The next iteration uses them again, so they come after the shared data.
    let may_be_private = |value: &Value| {
        root(*value).definition().is_some_and(|op| !matches!(op.kind(), Kind::LOAD | Kind::ADDRESSOF))
    };
    let (own, shared): (Vec<Value>, Vec<Value>) =
        captures(module, piece).into_iter().partition(may_be_private);
    let captured = [&shared[..], &own].concat();
    if vector_loop.is_some() {
        own.iter().for_each(|&it| reorder_reduction(module, piece, it));
    }
    let promise = |&value: &Value| {
        let is_whole = distinct.contains(&value) || value.defined_by(Kind::ALLOCA).is_some();
        Attribute::parse(if is_whole && is_only_way(module, value, &captured) {
            "{llvm.noalias}"
        } else {
            "{}"
        })
    };
    let promises: Vec<_> = captured.iter().map(promise).collect();
    let types: Vec<_> = captured.iter().map(|it| it.ty()).collect();
    let function = outline(module, piece, ("loop", &types), &captured, |_, arguments| arguments.to_vec());
    function.mark("always_inline");
    function.set_attribute("arg_attrs", Attribute::array(&promises));
    function.set_attribute(mark::SHARED_ARGUMENTS, Attribute::i64(shared.len() as i64));
    Builder::before(piece).call(symbols::name(function), &captured, None);
    piece.erase();
}

/// Lets the lanes of a `simd` loop keep their own partial sums or products.
fn reorder_reduction(module: &Module, piece: Op, copy: Value) {
    if !copy.definition().is_some_and(|op| op.has(mark::REDUCED)) {
        return;
    }
    let inside = copy.uses().into_iter().filter(|(user, _)| piece.contains(*user)).collect();
    let stores = accesses_by(module, inside).into_iter().flat_map(|it| it.writers).filter(|&op| is_store(op));
    stores.for_each(|store| _ = reorder(store.operand(0), copy));
}

/// Marks the operations that lead from a load of `copy` to `value`, and says whether there are such.
fn reorder(value: Value, copy: Value) -> bool {
    let Some(op) = value.definition() else { return false };
    if !matches!(op.kind(), Kind::ADDF | Kind::SUBF | Kind::MULF) {
        return op.is(Kind::LOAD) && op.operand(0) == copy;
    }
    let is_on_the_way = op.operands().into_iter().any(|it| reorder(it, copy));
    if is_on_the_way {
        op.mark(mark::REDUCED);
    }
    is_on_the_way
}
