//! LLVM unrolls a loop over a thread's own array in full, so that the array becomes registers. A few long ones then take
//! all of a processor's, and leave it one wavefront to hide its latency with. So those stay in scratch memory.

use crate::rewrite::effects::accesses;
use crate::rewrite::polynomial::element_bytes;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Kind, Module, Op};
use std::collections::HashSet;

/// Half of the 128 registers with which four wavefronts fit.
const BYTES_IN_REGISTERS: i64 = 64 * 4;
/// An array up to this size is no burden, however many there are.
const SMALL: i64 = 64;
/// A loop with a body up to this long is still unrolled a little, to keep several loads in flight.
const SHORT_BODY: usize = 200;

pub(super) fn keep_long_arrays_in_memory(code: &Module) {
    let bytes = |alloca: &Op| alloca.operand(0).as_int().map_or(0, |count| count * element_bytes(*alloca));
    let mut loops = HashSet::new();
    for function in symbols::functions(code) {
        let mut arrays = function.find_all(Kind::ALLOCA);
        arrays.retain(|alloca| bytes(alloca) > SMALL);
        arrays.sort_by_key(bytes);
        let mut taken = 0;
        for array in arrays {
            taken += bytes(&array);
            let Some(found) = accesses(code, array.result()).filter(|_| taken > BYTES_IN_REGISTERS) else {
                continue;
            };
            for user in found.readers.into_iter().chain(found.writers) {
                loops.extend(user.ancestors().filter(|outer| outer.is(Kind::FOR)).take(1));
                let callees = symbols::reachable(code, symbols::callee(code, user).as_slice());
                loops.extend(callees.into_iter().flat_map(|callee| callee.find_all(Kind::FOR)));
            }
        }
    }
    // A loop of few iterations may be what keeps another, small array in registers.
    let is_brief =
        |op: &Op| op.operand(0).as_int().zip(op.operand(1).as_int()).is_some_and(|(from, to)| to - from <= 8);
    for op in loops.into_iter().filter(|op| !is_brief(op) && !op.has("loop_annotation")) {
        let is_innermost = op.find_all(Kind::FOR).into_iter().all(|inner| inner == op);
        let unroll =
            if is_innermost && op.walk().len() <= SHORT_BODY { "count = 4 : i32" } else { "disable = true" };
        op.set_attribute(
            "loop_annotation",
            Attribute::parse(&format!("#llvm.loop_annotation<unroll = <{unroll}>>")),
        );
    }
}
