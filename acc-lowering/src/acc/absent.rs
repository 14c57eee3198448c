//! Optional arguments in compute regions.

use super::private::is_number;
use super::*;
use crate::fortran::Datum;

/// Only the host knows what is absent: the region gets no descriptors, and a private copy is always there.
pub(super) fn presences(this: &mut Lowering, body: &Block) -> Lowered<Vec<(ExprId, Datum)>> {
    let (program, mut questions) = (this.program, Vec::new());
    program.walk_block_exprs(body, &mut |expr| {
        if let ExprKind::Intrinsic(Intrinsic::Present, arguments) = &program[expr].kind
            && arguments[0].and_then(|it| program.whole_variable(it)).is_some()
        {
            questions.push(expr);
        }
    });
    questions.into_iter().map(|it| Ok((it, this.evaluate(it)?))).collect()
}

/// Gives each optional number that the region reduces into a place, even if it is absent.
pub(super) fn stand_ins(this: &mut Lowering, region: &Construct) -> Lowered<Vec<(VarId, Binding)>> {
    let (program, mut reduced) = (this.program, region.plan.reductions.clone());
    walk_statements(&region.body, &mut |statement| {
        if let StmtKind::Acc(inner) = &statement.kind {
            reduced.extend(inner.plan.reductions.iter().cloned());
        }
    });
    let is_reduced = |id| reduced.iter().any(|it| program.whole_variable(it.1.expr) == Some(id));
    let outer = region.plan.facts.iter().map(|it| it.variable);
    let stand_in = |id| {
        let (place, b) = (this.variable(id)?, this.b);
        let address =
            b.select(b.is_zero(place.address), this.spill(b.zero(stored_type(place.ty))), place.address);
        Ok((id, Binding::Data(place.moved_to(address))))
    };
    outer
        .filter(|&it| program[it].optional && is_number(&program[it]) && is_reduced(it))
        .map(stand_in)
        .collect()
}
