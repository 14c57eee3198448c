//! In optimised code a variable is a label on the value that locates it. A pass that replaces the value loses the label,
//! and the variable is then optimised out.

use crate::rewrite::notes;
use accc_ir::debug::{Held, Unit};
use accc_ir::{Kind, Module, Op, Type, Value};

pub(super) fn replace_notes(module: &Module, unit: &Unit) {
    for note in module.op().walk().into_iter().filter(|&op| notes::is_note(op)) {
        let variable = notes::variable(note).filter(|id| {
            unit.variables.get(id.index).is_some_and(|it| matches!(it.held, Held::InMemory | Held::AsValue))
        });
        if let (Some(variable), &[value]) = (variable, &note.operands()[..])
            && !note.ancestors().any(is_rearranged)
            && can_bear_label(value)
        {
            value.set_labels(&[value.labels(), vec![variable]].concat());
        }
        note.erase();
    }
}

/// A kernel's iterations are fused, interchanged and run side by side, so no one value of a variable would be right.
fn is_rearranged(op: Op) -> bool {
    matches!(
        op.kind(),
        Kind::ACC_PARALLEL | Kind::ACC_SERIAL | Kind::ACC_KERNELS | Kind::ACC_LOOP | Kind::OMP_SIMD
    )
}

/// It has to be one value in LLVM too, with all the bits of its variable.
fn can_bear_label(value: Value) -> bool {
    let is_plain = |op: Op| op.results().len() == 1 && op.regions().is_empty();
    let is_parameter = || value.block().and_then(|it| it.parent()).is_some_and(|it| it.is(Kind::FUNC));
    value.ty() != Type::i1() && value.definition().map_or_else(is_parameter, is_plain)
}
