//! Tells LLVM's vectoriser what OpenACC told us: that a loop's iterations share no data.
//!
//! LLVM believes it only while every access in the loop carries the mark. Accesses to private memory, which the next
//! iteration uses again, go without, so the promise takes effect just when all such memory has become registers.

use crate::kernel::calls_to;
use crate::rewrite::effects::{accesses, is_load, is_store};
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, Module, Op, Type, Value};
use std::collections::HashSet;

/// On an `scf.for`: no iteration touches shared data that another writes.
pub(super) const INDEPENDENT: &str = "accc.independent";
/// On a kernel: how many of its arguments come before those that point to a gang's own storage.
const SHARED_ARGUMENTS: &str = "accc.shared_arguments";
const ONE_FOR_EACH_ITERATION: &str = "accc.by_iteration";

pub(super) fn note_shared_arguments(kernel: Op, count: usize) {
    kernel.set_attribute(SHARED_ARGUMENTS, Attribute::i64(count as i64));
}

/// It has to wait until the accesses are in the llvm dialect.
pub(crate) fn annotate_independent_loops(module: &Module) {
    for kernel in symbols::functions(module) {
        let Some(shared) = kernel.attribute(SHARED_ARGUMENTS).and_then(Attribute::as_int) else { continue };
        let Some(private) = private_accesses(module, kernel, shared as usize) else { continue };
        let independent = |scope: Op| scope.find_all("scf.for").into_iter().filter(|op| op.has(INDEPENDENT));
        for op in independent(kernel).filter(|&op| independent(op).all(|inner| inner == op)) {
            let (group, annotation) = Attribute::fresh_access_group();
            let is_shared = |op: &Op| (is_load(*op) || is_store(*op)) && !private.contains(op);
            for access in op.walk().into_iter().filter(is_shared) {
                access.set_attribute("access_groups", Attribute::array(&[group]));
            }
            op.set_attribute("loop_annotation", annotation);
        }
    }
}

/// `None` if an address of private memory goes where it cannot be followed.
fn private_accesses(module: &Module, kernel: Op, shared_arguments: usize) -> Option<HashSet<Op>> {
    let storage =
        kernel.body().arguments().into_iter().skip(shared_arguments).filter(|value| value.ty().is_ptr());
    let on_stack = kernel.find_all("llvm.alloca").into_iter().filter(|op| !op.has(ONE_FOR_EACH_ITERATION));
    let made_here = on_stack.chain(calls_to(kernel, "malloc")).map(Op::result);
    let mut private = HashSet::new();
    for memory in storage.chain(made_here) {
        let found = accesses(module, memory)?;
        private.extend(found.readers.into_iter().chain(found.writers));
    }
    Some(private)
}

/// Stack memory of which each iteration of an independent loop has an element to itself.
pub(super) fn array_by_iteration(b: Builder, element: Type, count: i64) -> Value {
    let array = b.alloca_many(element, b.i64(count), Some(64));
    array.definition().into_iter().for_each(|op| op.set_attribute(ONE_FOR_EACH_ITERATION, Attribute::unit()));
    array
}
