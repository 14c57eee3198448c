//! Whether a loop is faster moved inside its sequential loops, in strips, than as it was written. Costs are in sixteenths
//! of a cycle for one iteration of a shared loop.

use crate::rewrite::effects::{Effect, effect, is_load, is_store, root};
use crate::rewrite::shape::{Access, are_equal, is_invariant, place, stride_with};
use accc_ir::{Dialect, Kind, Op, Value};

const IN_A_VECTOR: u32 = 3;
/// Neighbouring lanes skip an element or a few, so whole vectors are loaded and shuffled.
const INTERLEAVED: u32 = 10;
const ALONE: u32 = 10;
/// Each lane has a cache line of its own.
const SCATTERED: u32 = 32;
const LONGEST_INTERLEAVE: i64 = 4;
/// Of a division or a function, against a sum.
const SLOW: u32 = 10;

/// `is_shared` accepts what all iterations of `outer` have in common. `private` are the accesses to their own arrays.
pub(super) fn strips_pay(
    outer: Op,
    shared_loops: &[Op],
    is_shared: &dyn Fn(Value) -> bool,
    private: &[Op],
) -> bool {
    let (mut moved, mut written) = (0, 0);
    for &inner in shared_loops {
        let is_own = |op: &Op| op.ancestors().find(|it| shared_loops.contains(it)) == Some(inner);
        let ops: Vec<Op> = inner.walk().into_iter().filter(is_own).collect();
        let is_vector = is_vectorisable(inner);
        let plain = if is_vector { IN_A_VECTOR } else { ALONE };
        for op in ops {
            let [along_outer, along_inner] = match (effect(op), Access::of_any_array(op)) {
                _ if private.contains(&op) => [IN_A_VECTOR, plain],
                (_, Some(access)) => [
                    access_cost(&access, outer, is_shared),
                    match access_cost(&access, inner, &|value| is_invariant(value, inner)) {
                        IN_A_VECTOR => plain,
                        other => other,
                    },
                ],
                // A private scalar is a register, or else an array over the strip.
                (Effect::Reads(address) | Effect::Writes(address), _)
                    if root(address).defined_by(Kind::ALLOCA).is_some() =>
                {
                    [1, 0]
                }
                (Effect::Reads(address) | Effect::Writes(address), _) => [
                    if is_shared(address) { 0 } else { SCATTERED },
                    if is_invariant(address, inner) { 0 } else { ALONE },
                ],
                _ => [IN_A_VECTOR, plain].map(|cost| cost * arithmetic(op)),
            };
            (moved, written) = (moved + along_outer, written + along_inner);
        }
    }
    moved < written
}

fn access_cost(access: &Access, walker: Op, is_fixed: &dyn Fn(Value) -> bool) -> u32 {
    let Some((&last, others)) = access.indices.split_last() else { return 0 };
    let stride =
        stride_with(last, walker.body().argument(0), is_fixed).filter(|_| access.fastest().is_some());
    match stride.map(i64::abs) {
        _ if !others.iter().chain([&access.view]).all(|&part| is_fixed(part)) => SCATTERED,
        _ if is_fixed(last) => 0,
        Some(1) => IN_A_VECTOR,
        Some(..=LONGEST_INTERLEAVE) => INTERLEAVED,
        _ => SCATTERED,
    }
}

fn arithmetic(op: Op) -> u32 {
    match op.kind() {
        Kind::DIVF => SLOW,
        Kind::MATH_ABSF | Kind::MATH_COPYSIGN => 1,
        kind if kind.dialect() == Dialect::Math => SLOW,
        _ => op.has("fastmath").into(),
    }
}

/// A guess: it has no loop inside, and reads nothing that another of its iterations may have written.
fn is_vectorisable(inner: Op) -> bool {
    let ops = inner.walk();

    let carries = |&store: &Op| {
        let written = place(store);
        let stays = written.iter().all(|&part| is_invariant(part, inner));
        ops.iter().filter(|&&op| is_load(op)).map(|&load| place(load)).any(|read| {
            root(read[0]) == root(written[0])
                && (stays || !read.iter().zip(&written).all(|(&a, &b)| are_equal(a, b)))
        })
    };
    !ops[1..].iter().any(|op| op.is(Kind::FOR) || op.is(Kind::WHILE))
        && !ops.iter().filter(|&&op| is_store(op)).any(carries)
}
