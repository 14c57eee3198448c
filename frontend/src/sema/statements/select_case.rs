//! `select case`.

use super::Statements;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::expressions::scalar_expr;
use crate::sema::fold::compare;
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{Case, Comparison, StmtKind, Type, Value};

type CaseRange = (Option<Value>, Option<Value>);

impl Statements<'_, '_> {
    pub fn select_case(&mut self, selector: &ast::Expr, written: &[ast::Case]) -> Checked<StmtKind> {
        let selectable = |ty| matches!(ty, Type::Integer(_) | Type::Logical(_) | Type::Character(..));
        let selector = scalar_expr(self.cx, selector, "an integer, logical or character", selectable);
        let (mut seen, mut default) = (Vec::new(), None);
        let cases = each(self, written, |this, case| {
            let body = this.block(&case.body);
            if !case.values.is_empty() {
                let ranges = each(this, &case.values, |this, value| {
                    case_range(this.cx, value, this.cx.tree.ty(selector?), &mut seen)
                })?;
                let ranges: Vec<_> = ranges.into_iter().flatten().collect();
                return Ok((!ranges.is_empty()).then_some(Case { ranges, body }));
            }
            match default.replace(body) {
                Some(_) => this.cx.tree.fail(Code::Misplaced, case.span, "there is already a `case default`"),
                None => Ok(None),
            }
        });
        Ok(StmtKind::SelectCase {
            selector: selector?,
            cases: cases?.into_iter().flatten().collect(),
            default: default.unwrap_or_default(),
        })
    }
}

/// The part of a range that a selector of this type can reach.
fn within_kind((low, high): CaseRange, ty: Type) -> CaseRange {
    let Type::Integer(kind) = ty else { return (low, high) };
    let number =
        |bound: Option<Value>, open| if let Some(Value::Integer(number)) = bound { number } else { open };
    let [least, most] = [i128::MIN, i128::MAX].map(|limit| limit >> (128 - 8 * kind));
    (Some(Value::Integer(number(low, least).max(least))), Some(Value::Integer(number(high, most).min(most))))
}

/// `None` for a range that holds nothing.
fn case_range(
    cx: &mut Context,
    written: &ast::Argument,
    ty: Type,
    seen: &mut Vec<(CaseRange, Span)>,
) -> Checked<Option<CaseRange>> {
    let mut value = |expr: &ast::Expr| {
        let id = scalar_expr(cx, expr, &cx.tree.spell(ty.without_length()), |it| {
            std::mem::discriminant(&it) == std::mem::discriminant(&ty)
        })?;
        let id = cx.tree.convert(id, if let Type::Integer(_) = ty { Type::Integer(16) } else { ty })?;
        cx.tree.constant_value(id)
    };
    let range = match &written.value {
        ArgumentValue::Expr(only) => value(only).map(|only| (Some(only.clone()), Some(only)))?,
        ArgumentValue::Range(range) if !matches!(ty, Type::Logical(_)) => (
            range.lower.as_ref().map(&mut value).transpose()?,
            range.upper.as_ref().map(&mut value).transpose()?,
        ),
        _ => return cx.tree.fail(Code::TypeMismatch, written.span, "expected a value"),
    };
    let range = within_kind(range, ty);
    let ordered = |low: &Option<Value>, high: &Option<Value>| {
        low.as_ref()
            .zip(high.as_ref())
            .is_none_or(|(low, high)| compare(Comparison::Le, low, high) == Some(true))
    };
    if !ordered(&range.0, &range.1) {
        return Ok(None);
    }
    if let Some(&(_, first)) =
        seen.iter().find(|(other, _)| ordered(&range.0, &other.1) && ordered(&other.0, &range.1))
    {
        let error = Diagnostic::error(Code::Constant, written.span, "this case overlaps an earlier one");
        return Err(cx.tree.report(error.with_label(first, "the earlier case")));
    }
    seen.push((range.clone(), written.span));
    Ok(Some(range))
}
