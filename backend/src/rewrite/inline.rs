//! Replaces calls by the bodies of their functions.

use super::motion::inline_body;
use super::symbols;
use accc_ir::{Builder, Kind, Module, Op};

/// Inlines the calls in `scope` to functions that are `wanted`, and then those that they make. Returns the calls
/// that stay because they are recursive.
pub(crate) fn inline_calls(module: &Module, scope: Op, mut wanted: impl FnMut(Op) -> bool) -> Vec<Op> {
    let mut pending: Vec<(Op, Vec<Op>)> =
        scope.find_all(Kind::CALL).into_iter().map(|call| (call, Vec::new())).collect();
    let mut recursive = Vec::new();
    while let Some((call, mut callers)) = pending.pop() {
        let Some(function) = symbols::callee(module, call).filter(|&function| wanted(function)) else {
            continue;
        };
        if callers.contains(&function) {
            recursive.push(call);
            continue;
        }
        callers.push(function);
        let copy = function.duplicate();
        if call.location().scope().is_some() {
            copy.walk()
                .into_iter()
                .for_each(|op| op.set_location(op.location().called_from(call.location())));
        }
        pending.extend(copy.find_all(Kind::CALL).into_iter().map(|call| (call, callers.clone())));
        call.replace_with(&inline_body(copy, &call.operands(), Builder::before(call)));
    }
    recursive
}
