//! How wide a function's vectors may be. LLVM holds back from the widest, for the sake of programs that use them only
//! now and then; numerical loops gain from them, except stencils, where every such load would straddle two cache lines.

use crate::rewrite::shape::{Access, are_equal, is_invariant, steps_with};
use accc_ir::{Attribute, Kind, Op};

const ATTRIBUTES: &str = "passthrough";
/// With more arithmetic than this, its gain outweighs the slower loads.
const OPERATIONS_FOR_AN_ACCESS: usize = 3;

fn set(function: Op, bits: u32) {
    function.set_attribute(
        ATTRIBUTES,
        Attribute::array(&[attribute(&["prefer-vector-width", &bits.to_string()])]),
    );
}

pub(super) fn is_widest(function: Op) -> bool {
    function
        .attribute(ATTRIBUTES)
        .is_some_and(|all| all.elements().contains(&attribute(&["prefer-vector-width", "512"])))
}

/// One of LLVM's, with its value if it has one.
fn attribute(words: &[&str]) -> Attribute {
    match words {
        [key] => Attribute::string(key),
        pair => Attribute::array(&pair.iter().map(Attribute::string).collect::<Vec<_>>()),
    }
}

pub(super) fn add_attribute(function: Op, words: &[&str]) {
    let mut all = function.attribute(ATTRIBUTES).map(Attribute::elements).unwrap_or_default();
    all.push(attribute(words));
    function.set_attribute(ATTRIBUTES, Attribute::array(&all));
}

pub(super) fn is_costly(op: &Op) -> bool {
    let function = op.kind().math_function();
    op.is(Kind::CALL) || function.is_some_and(|name| !matches!(name, "absf" | "copysign" | "sqrt"))
}

pub(super) fn widen(kernel: Op) {
    set(kernel, 512);
}

/// Outside kernels nothing tells stencils apart, so only mathematics counts.
pub(super) fn widen_if_costly(function: Op) {
    if !function.has(ATTRIBUTES) && function.walk().iter().any(is_costly) {
        widen(function);
    }
}

/// `row` is the vector loop of `function`.
pub(super) fn narrow_for_stencil(function: Op, row: Op) {
    let ops = row.walk();
    let index = row.body().argument(0);
    let along_row: Vec<_> = ops
        .iter()
        .filter_map(|&op| Access::of(op))
        .filter_map(|access| Some((access.view, access.fastest()?)))
        .filter(|&(_, fastest)| steps_with(fastest, index, &|_| true))
        .collect();
    let mut first_of_view = std::collections::HashMap::new();
    let is_shifted = |(view, fastest)| {
        !are_equal(*first_of_view.entry(view).or_insert(fastest), fastest)
            || !steps_with(fastest, index, &|value| is_invariant(value, row))
    };
    let arithmetic =
        ops.iter().filter(|op| matches!(op.kind(), Kind::ADDF | Kind::SUBF | Kind::MULF | Kind::DIVF));
    let is_mostly_loads = arithmetic.count() <= OPERATIONS_FOR_AN_ACCESS * along_row.len();
    if is_mostly_loads && !ops.iter().any(is_costly) && along_row.into_iter().any(is_shifted) {
        set(function, 256);
    }
}
