//! Statement functions, which are expanded where they are used.

use std::rc::Rc;

use super::designator::name_of;
use super::scalar_expr;
use crate::diagnostic::Code;
use crate::sema::calls::actual::Actual;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::scopes::ScopeKind;
use crate::sema::context::symbol::{Meaning, State, StatementFunction};
use crate::sema::intrinsics::reuse::expression_reusing;
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{ExprId, ExprKind, Type};

const MAX_EXPANSION_DEPTH: usize = 16;

/// Defines a statement function, if this assignment at the start of a body is one.
pub fn statement_function(cx: &mut Context, statement: &ast::Statement) -> Checked<bool> {
    let ast::StatementKind::Assignment { target, value } = &statement.kind else { return Ok(false) };
    let ast::ExprKind::Apply { base, arguments } = &target.kind else { return Ok(false) };
    let dummy = |argument: &ast::Argument| {
        if let ArgumentValue::Expr(expr) = &argument.value { name_of(expr) } else { None }
    };
    let (Some(name), Some(dummies)) =
        (name_of(base), arguments.iter().map(dummy).collect::<Option<Vec<_>>>())
    else {
        return Ok(false);
    };
    let ty = match cx.lookup(&name.text, name.span)? {
        Some(Meaning::Variable(id))
            if cx.tree[id].rank() == 0 && !matches!(cx.tree[id].ty, Type::Procedure(_)) =>
        {
            cx.tree[id].ty
        }
        None if cx.scopes.find_generic(&name.text).is_empty() => cx.implicit_type(&name)?,
        _ => return Ok(false),
    };
    let dummies = each(cx, dummies, |cx, dummy| Ok((dummy.clone(), cx.index_type(&dummy)?)))?;
    let function = StatementFunction { dummies, ty, value: value.clone(), scope: cx.scopes.current };
    cx.scopes.bind(&name, Meaning::StatementFunction(Rc::new(function)));
    Ok(true)
}

pub fn expand(
    cx: &mut Context,
    name: &ast::Name,
    function: &StatementFunction,
    actuals: &[Actual],
    span: Span,
) -> Checked<ExprId> {
    if actuals.len() != function.dummies.len()
        || actuals.iter().any(|it| it.keyword.is_some() || cx.tree.rank(it.value) > 0)
    {
        let message = format!(
            "the statement function `{}` takes {} scalars, without keywords",
            name.text,
            function.dummies.len()
        );
        return cx.tree.fail(Code::Argument, span, message);
    }
    if cx.depth > MAX_EXPANSION_DEPTH {
        return cx.tree.fail(
            Code::Limit,
            span,
            format!("statement functions are nested more than {MAX_EXPANSION_DEPTH} deep"),
        );
    }
    let values = each(cx, actuals.iter().zip(&function.dummies), |cx, (actual, (_, ty))| {
        cx.tree.coerce(actual.value, *ty)
    })?;
    let scope = cx.within(function.scope, |cx| cx.scopes.new_scope(ScopeKind::Construct, ""));
    let caller = cx.scopes.current_procedure();
    cx.depth += 1;
    let value = cx.within(scope, |cx| {
        cx.scopes.here_mut().procedure = caller;
        cx.scopes.define(name, State::Resolving);
        for ((dummy, _), &value) in function.dummies.iter().zip(&values) {
            cx.scopes.bind(dummy, Meaning::Value(value));
        }
        scalar_expr(cx, &function.value, "a", |_| true)
    });
    cx.depth -= 1;
    let value = cx.tree.coerce(value?, function.ty)?;
    let value = expression_reusing(&mut cx.tree, &values, value);
    Ok(cx.tree.make(ExprKind::Parentheses(value), cx.tree.ty(value), 0, span))
}
