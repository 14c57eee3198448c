//! What `name(arguments)` and `object%name(arguments)` call.

use super::constructor::structure_constructor;
use super::designator::{name_of, select_component};
use super::resolve_expr;
use super::statement_function::expand;
use crate::diagnostic::Code;
use crate::sema::calls::actual::{Actual, Passed};
use crate::sema::calls::extension::{extension, extension_for};
use crate::sema::calls::{
    Candidate, bound_callee, candidate_of, checked_call, choose, function_result, generic_call, mpi,
    no_specific,
};
use crate::sema::checked::{Checked, each};
use crate::sema::components::{check_binding_access, is_hidden};
use crate::sema::context::Context;
use crate::sema::context::scopes::ScopeKind;
use crate::sema::context::symbol::Meaning;
use crate::sema::intrinsics::intrinsic_function;
use crate::sema::intrinsics::names::{intrinsic_meaning, is_intrinsic};
use crate::sema::intrinsics::procedure::intrinsic_procedure;
use crate::sema::path::{Reference, finish_reference};
use crate::sema::procedures::{implicit_procedure, procedure_value, scalar_of};
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{Call, Callee, ExprId, Shape, Step, Storage, Type};

/// What `name(arguments)` turned out to be.
pub enum Resolved {
    Call(Call),
    Other(Meaning),
}

/// An argument without the `%val` or `%ref` around it.
fn unwrapped(written: &ast::Expr) -> (&ast::Expr, Passed) {
    if let ast::ExprKind::Apply { base, arguments } = &written.kind
        && let (ast::ExprKind::Name(name), [ast::Argument { value: ArgumentValue::Expr(inner), .. }]) =
            (&base.kind, &arguments[..])
    {
        match name.as_str() {
            "%val" => return (inner, Passed::ByValue),
            "%ref" => return (inner, Passed::ByAddress),
            _ => {}
        }
    }
    (written, Passed::AsUsual)
}

pub fn resolve_actuals(cx: &mut Context, arguments: &[ast::Argument]) -> Checked<Vec<Actual>> {
    each(cx, arguments, |cx, argument| match &argument.value {
        ArgumentValue::Expr(expr) => {
            let (expr, passed) = unwrapped(expr);
            Ok(Actual { keyword: argument.keyword.clone(), value: resolve_expr(cx, expr)?, passed })
        }

        _ => cx.tree.fail(
            Code::Argument,
            argument.span,
            "expected an argument; only arrays and strings take `:`",
        ),
    })
}

/// What stands after `=>` for a pointer of this type. Nothing needs to have declared a specific intrinsic.
pub fn pointer_target(cx: &mut Context, pointer: Type, written: &ast::Expr) -> Checked<ExprId> {
    match (pointer, name_of(written)) {
        (Type::Procedure(_), Some(name))
            if cx.scopes.find(&name.text).is_none() && is_intrinsic(&name.text) =>
        {
            let procedure = intrinsic_procedure(cx, &name.text, name.span)?;
            Ok(procedure_value(cx, procedure, name.span))
        }
        _ => resolve_expr(cx, written),
    }
}

pub fn function_reference(
    cx: &mut Context,
    name: &ast::Name,
    arguments: &[ast::Argument],
    span: Span,
) -> Checked<ExprId> {
    // nvfortran's name for the kind of an address.
    if name.text == "int_ptr_kind" && arguments.is_empty() && cx.scopes.find(&name.text).is_none() {
        return Ok(cx.tree.integer_constant(8, span));
    }
    let actuals = match arguments {
        [pointer, ast::Argument { keyword, value: ArgumentValue::Expr(target), .. }]
            if name.text == "associated" =>
        {
            let mut actuals = resolve_actuals(cx, std::slice::from_ref(pointer))?;
            let value = pointer_target(cx, cx.tree.ty(actuals[0].value), target)?;
            actuals.push(Actual { keyword: keyword.clone(), value, passed: Passed::AsUsual });
            actuals
        }
        _ => resolve_actuals(cx, arguments)?,
    };
    match resolve_call(cx, name, &actuals, true, span)? {
        Resolved::Call(call) => function_result(&mut cx.tree, call, span),
        Resolved::Other(Meaning::Intrinsic(intrinsic)) => intrinsic_function(cx, &intrinsic, &actuals, span),
        Resolved::Other(Meaning::Type(ty)) => structure_constructor(cx, ty, &actuals, span),
        Resolved::Other(Meaning::StatementFunction(function)) => expand(cx, name, &function, &actuals, span),
        Resolved::Other(_) => cx.tree.fail(
            Code::TypeMismatch,
            name.span,
            format!("`{}` is not an array or a function", name.text),
        ),
    }
}

pub fn resolve_call(
    cx: &mut Context,
    name: &ast::Name,
    actuals: &[Actual],
    function: bool,
    span: Span,
) -> Checked<Resolved> {
    if let Some(call) = generic_call(cx, &name.text, actuals, span)? {
        return Ok(Resolved::Call(call));
    }
    if let Some(call) = mpi::unchecked_call(cx, name, actuals, span)? {
        return Ok(Resolved::Call(call));
    }
    if !cx.scopes.find_generic(&name.text).is_empty() {
        return match cx.lookup(&name.text, name.span)? {
            Some(meaning @ (Meaning::Type(_) | Meaning::Intrinsic(_))) => Ok(Resolved::Other(meaning)),
            _ if let Some(known) = predefined(cx, name, function)? => {
                match candidate_of(cx, &known, name.span) {
                    Some(extension) => checked_call(cx, extension, actuals, span).map(Resolved::Call),
                    None => Ok(Resolved::Other(known)),
                }
            }
            _ => no_specific(&mut cx.tree, &name.text, actuals, span),
        };
    }
    let meaning = callable(cx, name, function)?;
    let meaning = extension_for(cx, meaning, actuals, function, span)?;
    let Some(candidate) = candidate_of(cx, &meaning, name.span) else {
        return Ok(Resolved::Other(meaning));
    };
    let interface = candidate.callee.interface();
    if function && cx.tree[interface].implicit_interface && cx.tree[interface].result.is_none() {
        let ty = cx.implicit_type(name)?;
        cx.tree[interface].result = Some(scalar_of(&mut cx.tree, interface, "result", ty, Storage::Result));
    }
    checked_call(cx, candidate, actuals, span).map(Resolved::Call)
}

/// What a name means where it is called. Only that tells an external function from a scalar of its type.
pub fn callable(cx: &mut Context, name: &ast::Name, function: bool) -> Checked<Meaning> {
    let Some(meaning) = cx.lookup(&name.text, name.span)? else {
        if let Some(known) = predefined(cx, name, function)? {
            return Ok(known);
        }
        if name.text.starts_with('%') {
            return cx.tree.fail(
                Code::Misplaced,
                name.span,
                format!("`{}` can stand only around an argument", name.text),
            );
        }
        cx.scopes.require_complete()?;
        let meaning = Meaning::Procedure(implicit_procedure(&mut cx.tree, name, None));
        cx.within(cx.scopes.unit_scope(), |cx| cx.scopes.bind(name, meaning.clone()));
        return Ok(meaning);
    };
    let (&Meaning::Variable(id), Some(symbol)) = (&meaning, cx.scopes.find(&name.text)) else {
        return Ok(meaning);
    };
    let variable = &cx.tree[id];
    let ty = variable.ty;
    let plain = variable.shape == Shape::Scalar
        && !variable.is_descriptor()
        && variable.initial.is_none()
        && variable.intent.is_none();
    match variable.storage {
        _ if !plain || matches!(ty, Type::Procedure(_)) => Ok(meaning),
        Storage::Dummy => {
            cx.tree[id].entity.ty =
                Type::Procedure(implicit_procedure(&mut cx.tree, name, function.then_some(ty)));
            Ok(meaning)
        }
        Storage::Local | Storage::Static { .. }
            if cx.scopes.at(cx.scopes.symbol(symbol).scope).kind != ScopeKind::Module =>
        {
            let meaning = predefined(cx, name, function)?
                .unwrap_or_else(|| Meaning::Procedure(implicit_procedure(&mut cx.tree, name, Some(ty))));
            cx.scopes.publish(symbol, meaning.clone());
            Ok(meaning)
        }
        _ => Ok(meaning),
    }
}

fn predefined(cx: &mut Context, name: &ast::Name, function: bool) -> Checked<Option<Meaning>> {
    if let Some(intrinsic) = intrinsic_meaning(cx, &name.text, function) {
        return Ok(Some(intrinsic));
    }
    extension(cx, name, function)
}

/// The call that `object%name(arguments)` is, unless `name` is data.
pub fn bound_call(
    cx: &mut Context,
    reference: &Reference,
    object_span: Span,
    name: &ast::Name,
    arguments: &[ast::Argument],
    span: Span,
) -> Checked<Option<Call>> {
    let Reference::Path(path) = reference else { return Ok(None) };
    let Some(ty) = path.ty.derived() else { return Ok(None) };
    // A binding may have the name of a component that is private to another module.
    if let Some(Step::Component { of, index }) =
        cx.tree.component_path(ty, &name.text).and_then(|mut it| it.pop())
        && (!is_hidden(cx, of, index) || cx.bindings_named(ty, &name.text).0.is_empty())
    {
        let Type::Procedure(interface) = cx.tree[of].components[index].ty else { return Ok(None) };
        let pointer = select_component(cx, reference.clone(), object_span, name)?;
        let callee = Callee::Indirect {
            pointer: finish_reference(&mut cx.tree, pointer, object_span.to(name.span)),
            interface,
        };
        let object = Some((
            finish_reference(&mut cx.tree, reference.clone(), object_span),
            cx.types[&of].components[index].pass,
        ));
        let actuals = resolve_actuals(cx, arguments)?;
        return checked_call(cx, Candidate { callee, object }, &actuals, span).map(Some);
    }
    let (slots, generic) = cx.bindings_named(ty, &name.text);
    if let Some(&(slot, _)) = slots.first() {
        check_binding_access(cx, ty, &name.text, (!generic).then_some(slot), name.span)?;
    }
    let object = finish_reference(&mut cx.tree, reference.clone(), object_span);
    let candidate = |(slot, pass)| Candidate {
        callee: bound_callee(&cx.tree, object, ty, slot),
        object: Some((object, pass)),
    };
    let candidates: Vec<_> = slots.into_iter().map(candidate).collect();
    let Some(&first) = candidates.first() else { return Ok(None) };
    let actuals = resolve_actuals(cx, arguments)?;
    match if generic { choose(cx, &name.text, &candidates, &actuals, span)? } else { Some(first) } {
        Some(chosen) => checked_call(cx, chosen, &actuals, span).map(Some),
        None => no_specific(&mut cx.tree, &name.text, &actuals, span),
    }
}
