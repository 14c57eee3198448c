//! The clauses that give each thread or task a copy of a variable.

use super::variables;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::calls::actual::Actual;
use crate::sema::calls::generic_call;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::symbol::Meaning;
use crate::sema::directives::clause::{reduce_op, reduces};
use crate::sema::directives::value::{clause_error, clause_integer, only};
use crate::source::Span;
use crate::syntax::ast::omp::{Clause, ClauseKind, reduction_generics};
use crate::syntax::ast::{self, ArgumentValue, ClauseValue, ReductionOperator};
use crate::tree::omp::{Clauses, Private, Reducer};
use crate::tree::{Entity, Shape, Storage, Type, VarId, Variable};

pub fn add_copies(cx: &mut Context, clause: &Clause, to: &mut Clauses) -> Checked<()> {
    let mut arguments = clause.arguments.clone();
    // A program may use no other elements than the section's, and these then keep their values.
    for argument in arguments.iter_mut().filter(|_| clause.kind == ClauseKind::Reduction) {
        if let ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::Apply { base, arguments }, .. }) =
            &argument.value
            && arguments.iter().all(|it| matches!(it.value, ArgumentValue::Range(_)))
        {
            argument.value = ClauseValue::Expr((**base).clone());
        }
    }
    let listed = variables(cx, &arguments)?;
    each(cx, listed, |cx, (variable, span)| add_copy(cx, clause, variable, span, to)).map(drop)
}

pub fn listed_twice<T>(tree: &mut Builder, earlier: &Private, span: Span) -> Checked<T> {
    let message = format!("`{}` is in more than one data-sharing clause", tree[earlier.variable].name);
    Err(tree.report(Diagnostic::error(Code::Clause, span, message).with_label(earlier.span, "also here")))
}

fn add_copy(cx: &mut Context, clause: &Clause, id: VarId, span: Span, to: &mut Clauses) -> Checked<()> {
    let is_linear = clause.kind == ClauseKind::Linear;
    let step = only(cx, clause.last.as_slice(), clause_integer)?;
    let is_reduced = clause.kind == ClauseKind::Reduction;
    let copy = Private {
        first: is_linear || clause.kind == ClauseKind::Firstprivate,
        last: is_linear || clause.kind == ClauseKind::Lastprivate,
        reduction: if is_reduced { reducer(cx, clause, id, span)? } else { None },
        step: is_linear.then(|| step.unwrap_or_else(|| cx.tree.integer_constant(1, span))),
        ..Private::new(id, span)
    };
    let variable = &cx.tree[id];
    let fault = match variable.storage {
        Storage::Pointee(_) | Storage::Index => return Ok(()),
        Storage::Associate => Some("is an associate name".into()),
        _ if variable.threadprivate => Some("is `threadprivate`".into()),
        _ if matches!(variable.shape, Shape::AssumedSize { .. } | Shape::AssumedRank) => {
            Some("has an unknown size".into())
        }
        _ if is_linear && (variable.rank() > 0 || !matches!(variable.ty, Type::Integer(_))) => {
            Some("is no integer scalar".into())
        }
        _ if is_reduced && copy.reduction.is_none() => {
            Some(format!("is of type {}", cx.tree.spell(variable.ty)))
        }
        _ => None::<String>,
    };
    if let Some(fault) = fault {
        let message = format!("`{}` {fault}, so it cannot be in this `{}`", variable.name, clause.kind);
        return Err(clause_error(&mut cx.tree, span, message));
    }
    // The results of a function and its entries are one variable, which cannot have a copy for each name.
    let is_result = variable.storage == Storage::Result;
    match to.copies.iter_mut().find(|it| it.variable == id) {
        None => to.copies.push(copy),
        Some(other)
            if other.reduction.is_some()
                || is_reduced
                || other.uses_original() != copy.uses_original()
                || is_result && other.last == copy.last =>
        {
            return listed_twice(&mut cx.tree, other, span);
        }
        Some(other) => (other.first, other.last) = (other.first || copy.first, other.last || copy.last),
    }
    Ok(())
}

/// Nothing if the clause's reduction is not for the variable's type.
fn reducer(cx: &mut Context, clause: &Clause, id: VarId, span: Span) -> Checked<Option<Reducer>> {
    let (identifier, ty) = (&clause.words[0], cx.tree[id].ty);
    let [combines, starts] = reduction_generics(&identifier.text);
    let is_declared = !cx.scopes.find_generic(&combines).is_empty();
    if is_declared && !ty.is_polymorphic() {
        let operand = Variable::new(
            Entity::new("omp_out", span, ty, Shape::Scalar),
            Storage::Local,
            cx.scopes.current_procedure(),
        );
        let operands = [operand.clone(), operand].map(|it| cx.tree.variables.push(it));
        let actuals = Actual::positional(&operands.map(|it| cx.tree.variable_expr(it, span)));
        let combine = generic_call(cx, &combines, &actuals, span)?;
        if let Some((combine, start)) = combine.zip(generic_call(cx, &starts, &actuals, span)?) {
            return Ok(Some(Reducer::Declared { operands, start, combine }));
        }
    }
    let renamed = match cx.lookup(&identifier.text, identifier.span)? {
        Some(Meaning::Intrinsic(name)) => ReductionOperator::from_name(&name),
        _ => None,
    };
    match renamed.or(clause.operator).map(reduce_op) {
        Some(operator) => Ok((ty.derived().is_none() && reduces(&cx.tree.program, operator, ty))
            .then_some(Reducer::Intrinsic(operator))),
        None if is_declared => Ok(None),
        None => Err(clause_error(
            &mut cx.tree,
            identifier.span,
            "this is not a reduction operator, and no `declare reduction` has its name",
        )),
    }
}
