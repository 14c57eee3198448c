//! Tells LLVM's vectoriser what OpenACC told us: that a loop's iterations share no data.
//!
//! LLVM believes it only while every access in the loop carries the mark. Accesses to private memory, which the next
//! iteration uses again, go without, so the promise takes effect just when all such memory has become registers.

use crate::kernel::Nest;
use crate::names::{Callee, heap, mark};
use crate::rewrite::effects::{Effect, accesses, effect, is_load, is_store, root};
use crate::rewrite::shape::{Access, steps_with};
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, Kind, Module, Op, Type, Value};
use std::collections::{HashMap, HashSet};

const LINE: i64 = 64;
const DEEPEST: u32 = 10;

pub(super) fn note_shared_arguments(kernel: Op, count: usize) {
    kernel.set_attribute(mark::SHARED_ARGUMENTS, Attribute::i64(count as i64));
}

/// Finds a routine's own arrays in which `nests` write only the elements that their innermost indices name.
pub(super) fn note_arrays_by_iteration(routine: Op, nests: &[Nest]) -> Vec<Value> {
    let mut is_by_iteration = HashMap::new();
    for nest in nests {
        let index = *nest.0.body().arguments().last().expect("a nest has an index");
        let steps = |&subscript: &Value| steps_with(subscript, index, &|_| true);
        for op in nest.0.walk() {
            if let Effect::Writes(address) = effect(op) {
                *is_by_iteration.entry(root(address)).or_insert(true) &=
                    Access::of_any_array(op).is_some_and(|it| it.indices.iter().any(steps));
            }
        }
    }
    let own = [routine.find_all(Kind::ALLOCA), heap::MALLOC.calls_in(routine)].concat().into_iter();
    let own = own
        .filter(|&op| Nest::around(op).next().is_none() && is_by_iteration.get(&op.result()) == Some(&true));
    own.inspect(|op| op.mark(mark::BY_ITERATION)).map(Op::result).collect()
}

/// It has to wait until the accesses are in the llvm dialect.
pub(crate) fn annotate_independent_loops(module: &Module) {
    for kernel in symbols::functions(module) {
        let Some(shared) = kernel.attribute(mark::SHARED_ARGUMENTS).and_then(Attribute::as_int) else {
            continue;
        };
        let Some(private) = private_accesses(module, kernel, shared as usize) else { continue };
        let independent =
            |scope: Op| scope.find_all(Kind::FOR).into_iter().filter(|op| op.has(mark::INDEPENDENT));
        for op in independent(kernel).filter(|&op| independent(op).all(|inner| inner == op)) {
            let (group, annotation) = Attribute::fresh_access_group(sums_a_gather(op).then_some(2));
            let is_shared = |op: &Op| (is_load(*op) || is_store(*op)) && !private.contains(op);
            for access in op.walk().into_iter().filter(is_shared) {
                access.set_attribute("access_groups", Attribute::array(&[group]));
            }
            op.set_attribute("loop_annotation", annotation);
        }
    }
}

/// LLVM would add up a sparse row one term at a time, each waiting for the last.
fn sums_a_gather(row: Op) -> bool {
    let ops = row.walk();
    let is_gather = |&op: &Op| is_load(op) && is_loaded_in(row, op.operand(0), DEEPEST);
    ops.iter().any(|&op| reorders(op)) && ops.iter().any(is_gather)
}

fn is_loaded_in(row: Op, value: Value, depth: u32) -> bool {
    let source = value.definition().filter(|&op| depth > 0 && row.contains(op));
    source.is_some_and(|op| match value.ty().int_bits() {
        Some(_) if is_load(op) => true,
        _ => op.operands().into_iter().any(|it| is_loaded_in(row, it, depth - 1)),
    })
}

/// Whether it is a step of a real reduction whose order is free.
pub(super) fn reorders(op: Op) -> bool {
    matches!(op.kind(), Kind::ADDF | Kind::SUBF | Kind::MULF)
        && op.attribute("fastmath").is_some_and(|it| it.keyword().contains("reassoc"))
}

/// `None` if an address of private memory goes where it cannot be followed.
fn private_accesses(module: &Module, kernel: Op, shared_arguments: usize) -> Option<HashSet<Op>> {
    let storage =
        kernel.body().arguments().into_iter().skip(shared_arguments).filter(|value| value.ty().is_ptr());
    let made_here = [kernel.find_all(Kind::ALLOCA), heap::MALLOC.calls_in(kernel)].concat();
    let made_here = made_here.into_iter().filter(|op| !op.has(mark::BY_ITERATION)).map(Op::result);
    let mut private = HashSet::new();
    for memory in storage.chain(made_here) {
        let found = accesses(module, memory)?;
        private.extend(found.readers.into_iter().chain(found.writers));
    }
    Some(private)
}

/// Stack memory of which each iteration of an independent loop has an element to itself.
pub(super) fn array_by_iteration(b: Builder, element: Type, count: i64) -> Value {
    let array = b.alloca_many(element, b.i64(count), Some(LINE as u32));
    array.definition().into_iter().for_each(|op| op.mark(mark::BY_ITERATION));
    array
}

/// Like [`array_by_iteration`], on the heap, for as long as `user` runs.
pub(super) fn heap_by_iteration(module: &Module, user: Op, bytes: Value) -> Value {
    let b = Builder::before(user);
    let call = heap::MALLOC.call(module, b, &[b.add(bytes, b.i64(LINE))]);
    call.mark(mark::BY_ITERATION);
    heap::FREE.call(module, Builder::after(user), &[call.result()]);
    b.offset(call.result(), b.and(b.sub(b.i64(0), b.address_to_int(call.result())), b.i64(LINE - 1)))
}
