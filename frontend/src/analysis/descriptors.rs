//! Which types hold pointers and allocatables, and which assignments may change them.

use std::collections::HashSet;

use super::spelling::same;
use crate::tree::*;

/// Whether a value of the type may be or hold one of a type that passes the test. What pointers lead to is not held.
pub(super) fn holds(program: &Program, ty: Type, test: &dyn Fn(&DerivedType) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![ty], HashSet::new());
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Derived(id) if test(&program[id]) => return true,
            Type::Derived(id) if seen.insert(id) => {
                pending.extend(program[id].components.iter().filter(|it| !it.pointer).map(|it| it.ty));
            }
            ty if ty.is_polymorphic() => return true,
            _ => {}
        }
    }
    false
}

pub fn holds_descriptors(program: &Program, ty: Type) -> bool {
    holds(program, ty, &|it| it.components.iter().any(|component| component.is_descriptor()))
}

pub fn holds_allocatables(program: &Program, ty: Type) -> bool {
    holds(program, ty, &|it| it.components.iter().any(|component| component.allocatable))
}

pub(crate) fn holds_polymorphic(program: &Program, ty: Type) -> bool {
    holds(program, ty, &|_| false)
}

/// The expression and, as far as it is elemental, its operands of the same rank. All have one shape.
pub(crate) fn shaping_operands(program: &Program, expr: ExprId) -> Vec<ExprId> {
    let mut found = vec![expr];
    let is_elemental = match &program[expr].kind {
        ExprKind::Call(call) => program.interface(call).elemental,
        ExprKind::Intrinsic(intrinsic, _) => intrinsic.class() == IntrinsicClass::Elemental,
        ExprKind::Designator(_) | ExprKind::Array { .. } => false,
        _ => true,
    };
    program[expr].kind.for_each_child(&mut |operand| {
        if is_elemental && program[operand].rank == program[expr].rank {
            found.extend(shaping_operands(program, operand));
        }
    });
    found
}

/// Whether an assignment may give its target other memory.
pub(crate) fn may_reallocate(program: &Program, target: ExprId, value: ExprId) -> bool {
    let holder = program.designator(target).and_then(|it| program.whole_entity(it));
    holder.is_some_and(|it| {
        let is_open = it.ty.is_polymorphic() || matches!(it.ty, Type::Character(_, Length::Deferred));
        let is_read = || shaping_operands(program, value).into_iter().any(|it| same(program, it, target));
        it.allocatable && program[value].rank == program[target].rank && (is_open || !is_read())
    })
}
