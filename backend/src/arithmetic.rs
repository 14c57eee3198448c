//! Says how freely floating-point operations may be rewritten.

use crate::Options;
use crate::rewrite::effects::{is_load, is_store};
use accc_ir::{Attribute, Module, Op};

/// Infinities stay meaningful: reductions start from them.
const FAST_IN_ORDER: &str = "nnan,nsz,arcp,contract,afn";

pub(crate) fn relax(module: &Module, options: &Options) {
    let flags = |list: &str| Attribute::parse(&format!("#arith.fastmath<{list}>"));
    let usual = match options {
        Options { fast_math: true, .. } => flags(&format!("reassoc,{FAST_IN_ORDER}")),
        Options { optimisation: 2.., .. } => flags("contract"),
        _ => return,
    };
    let mut ops = module.op().walk();
    ops.retain(|op| op.has("fastmath") && !op.is("arith.cmpf"));
    ops.iter().for_each(|op| op.set_attribute("fastmath", usual));

    // `(a + b) - a` is how programs find a rounding error, and Fortran promises to compute it so.
    for inner in ops.into_iter().filter(|op| options.fast_math && op.has("accc.parenthesised")) {
        for outer in
            inner.result().users().into_iter().filter(|op| matches!(op.name(), "arith.addf" | "arith.subf"))
        {
            let kept = [inner, outer].into_iter().filter(|&op| !accumulates(op));
            kept.for_each(|op| op.set_attribute("fastmath", flags(FAST_IN_ORDER)));
        }
    }
}

/// Whether it is the sum in `s = s + ...`, which vectorising has to reorder.
fn accumulates(sum: Op) -> bool {
    let loads =
        sum.operands().into_iter().filter_map(|operand| operand.definition()).filter(|&op| is_load(op));
    let places: Vec<_> = loads.map(Op::operands).collect();
    sum.result()
        .users()
        .into_iter()
        .any(|user| is_store(user) && places.iter().any(|place| *place == user.operands()[1..]))
}
