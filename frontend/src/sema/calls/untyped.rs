//! Calls through implicit interfaces with Hollerith constants, `%val` and `%ref`.

use super::actual::{Actual, Passed};
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::checked::Checked;
use crate::sema::procedures::scalar_of;
use crate::tree::{Callee, Length, Procedure, Shape, Storage, Type};

/// A Hollerith constant is passed as an array of numbers would be, in whole words.
pub fn untyped_actual(tree: &mut Builder, actual: &Actual) -> Checked<Actual> {
    match tree.ty(actual.value) {
        Type::Character(kind, Length::Constant(length)) if tree.holleriths.contains(&actual.value) => {
            let value = tree
                .coerce(actual.value, Type::Character(kind, Length::Constant(length.next_multiple_of(8))))?;
            Ok(Actual { value, passed: Passed::ByAddress, ..actual.clone() })
        }
        _ => Ok(actual.clone()),
    }
}

/// A callee of implicit interface, with the interface that passes these arguments as the call says.
pub fn with_interface_for(tree: &mut Builder, callee: Callee, actuals: &[Actual]) -> Checked<Callee> {
    let implicit = tree[callee.interface()].clone();
    let interface = tree.procedures.push(Procedure { implicit_interface: false, ..implicit });
    for actual in actuals {
        let (ty, rank) = (tree.ty(actual.value).without_length(), tree.rank(actual.value));
        let by_value = actual.passed == Passed::ByValue && !matches!(ty, Type::Procedure(_));
        if by_value && (rank > 0 || !ty.is_numeric() && !matches!(ty, Type::Logical(_))) {
            return tree.fail(
                Code::Argument,
                tree.span(actual.value),
                "`%val` takes a scalar number or logical",
            );
        }
        let keeps_type = by_value
            || matches!(
                (ty, actual.passed),
                (Type::Procedure(_), _) | (Type::Character(..), Passed::AsUsual)
            );
        let dummy = scalar_of(
            tree,
            interface,
            "argument",
            if keeps_type { ty } else { Type::Assumed },
            Storage::Dummy,
        );
        if rank > 0 {
            let last_lower = tree.integer_constant(1, tree.span(actual.value));
            tree[dummy].entity.shape = Shape::AssumedSize { leading: Vec::new(), last_lower };
        }
        tree[dummy].value = by_value;
        tree[interface].dummies.push(dummy);
    }
    Ok(match callee {
        Callee::Indirect { pointer, .. } => Callee::Indirect { pointer, interface },
        _ => Callee::Direct(interface),
    })
}
