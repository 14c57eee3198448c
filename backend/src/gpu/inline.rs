//! Routines with parallel loops are inlined: how their loops meet the threads depends on the caller.

use crate::kernel::Nest;
use crate::rewrite::motion::inline_body;
use crate::rewrite::symbols;
use accc_ir::{Builder, Error, Module, Op};

pub(super) fn inline_parallel_routines(module: &Module, kernel: Op) -> Result<(), Error> {
    let is_parallel = |function: Op| {
        symbols::reachable(module, &[function]).into_iter().any(|other| !Nest::inside(other).is_empty())
    };
    let mut pending: Vec<(Op, Vec<Op>)> =
        kernel.find_all("llvm.call").into_iter().map(|call| (call, Vec::new())).collect();
    while let Some((call, mut callers)) = pending.pop() {
        let Some(routine) = symbols::callee(module, call).filter(|&routine| is_parallel(routine)) else {
            continue;
        };
        if callers.contains(&routine) {
            return Err(Error::at(
                call.location(),
                "on a GPU, a routine with parallel loops cannot be recursive",
            ));
        }
        callers.push(routine);
        let copy = routine.duplicate();
        pending.extend(copy.find_all("llvm.call").into_iter().map(|call| (call, callers.clone())));
        call.replace_with(&inline_body(copy, &call.operands(), Builder::before(call)));
    }
    Ok(())
}
