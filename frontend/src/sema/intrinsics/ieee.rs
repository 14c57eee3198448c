//! What the IEEE modules cannot say in Fortran.

use super::apply_intrinsic;
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::calls::actual::{Actual, arrange};
use crate::sema::calls::{defined_operation, function_result};
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{ExprId, Intrinsic, Type, Value};

/// The keywords of the functions that the modules declare `intrinsic`, and how many of them are required.
fn keywords(name: &str) -> Option<(&'static [&'static str], usize)> {
    Some(match name.strip_prefix("ieee_")? {
        "int" => (&["a", "round", "kind"], 2),
        "scalb" => (&["x", "i"], 2),
        "support_flag" => (&["flag", "x"], 1),
        "support_halting" => (&["flag"], 1),
        "support_rounding" => (&["round_value", "x"], 1),
        other if other.starts_with("support_") => (&["x"], 0),
        _ => return None,
    })
}

/// Those whose kind an argument gives, and those that may stand in a constant expression. `None` for other names.
pub fn ieee_function(
    cx: &mut Context,
    name: &str,
    actuals: &[Actual],
    span: Span,
) -> Checked<Option<ExprId>> {
    let Some((keywords, required)) = keywords(name) else { return Ok(None) };
    let arranged =
        arrange(&cx.tree, name, keywords, Vec::new(), actuals).map_err(|error| cx.tree.report(error))?;
    for (position, (&keyword, &argument)) in keywords.iter().zip(&arranged).enumerate() {
        match argument {
            Some(argument) => check_ieee_argument(&mut cx.tree, keyword, argument)?,
            None if position >= required => {}
            None => {
                return cx.tree.fail(
                    Code::Argument,
                    span,
                    format!("argument `{keyword}` of `{name}` is missing"),
                );
            }
        }
    }
    let given: Vec<_> = arranged.into_iter().flatten().collect();
    let answer = match name {
        "ieee_int" => {
            let whole = call_in_ieee_module(cx, "ieee_rint", &given[..2], span)?;
            return apply_intrinsic(cx, Intrinsic::Int, &[&[whole], &given[2..]].concat(), span).map(Some);
        }
        "ieee_scalb" => {
            let power = cx.tree.convert(given[1], Type::Integer(8))?;
            return call_in_ieee_module(cx, "scaled", &[given[0], power], span).map(Some);
        }
        "ieee_support_rounding" => match cx.tree.constant(given[0]) {
            Some(Value::Structure(mode)) => matches!(mode[..], [Value::Integer(0..=3)]),
            _ => return call_in_ieee_module(cx, "can_round", &given[..1], span).map(Some),
        },
        // Only the vector unit can flush to zero, and it computes the kinds 4 and 8.
        "ieee_support_underflow_control" => given.first().is_some_and(|&x| !cx.tree.ty(x).is_wide()),
        _ => true,
    };
    Ok(Some(cx.tree.make_constant(Value::Logical(answer), Type::Logical(cx.tree.kinds.integer), span)))
}

fn check_ieee_argument(tree: &mut Builder, keyword: &str, argument: ExprId) -> Checked<()> {
    let ty = tree.ty(argument);
    let is = |name| ty.derived().is_some_and(|id| tree[id].name == name);
    match keyword {
        "a" | "x" if !matches!(ty, Type::Real(_)) => tree.expected(argument, "a real"),
        "i" | "kind" if !matches!(ty, Type::Integer(_)) => tree.expected(argument, "an integer"),
        "flag" if !is("ieee_flag_type") => tree.expected(argument, "type(ieee_flag_type)"),
        "round" | "round_value" if !is("ieee_round_type") => tree.expected(argument, "type(ieee_round_type)"),
        _ => Ok(()),
    }
}

pub fn call_in_ieee_module(
    cx: &mut Context,
    generic: &str,
    arguments: &[ExprId],
    span: Span,
) -> Checked<ExprId> {
    let module = cx.built_in_module(&ast::Name { text: "ieee_arithmetic".into(), span })?;
    match cx.within(module, |cx| defined_operation(cx, generic, arguments, span))? {
        Some(call) => function_result(&mut cx.tree, call, span),
        None => cx.tree.refuse(span, "these arguments"),
    }
}
