//! The arguments of clauses that are variables.

use super::value::{clause_error, clause_expr};
use crate::analysis::{holds_polymorphic, same};
use crate::diagnostic::Diagnostic;
use crate::sema::builder::Builder;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::expressions::resolve_expr;
use crate::syntax::ast::{self, ClauseKind, ClauseValue, Modifier};
use crate::tree::acc::*;
use crate::tree::{Storage, VarId, *};

/// What one argument names: nothing for a named constant, which every device has anyway.
fn objects_of(cx: &mut Context, argument: &ast::ClauseArgument) -> Checked<Vec<Object>> {
    let explicit = |expr| Object { expr, implicit: false };
    if let ClauseValue::CommonBlock(name) = &argument.value {
        let members = common_members(cx, name)?;
        let whole = |member| explicit(crate::acc::reference(&mut cx.tree.program, member, argument.span));
        return Ok(members.into_iter().map(whole).collect());
    }
    let written = clause_expr(&mut cx.tree, argument)?;
    let expr = resolve_expr(cx, written)?;
    let named = matches!(written.kind, ast::ExprKind::Name(_) | ast::ExprKind::Apply { .. });
    let designator = match &cx.tree[expr].kind {
        ExprKind::Constant(_) if named => return Ok(Vec::new()),
        ExprKind::Designator(designator) => designator,
        _ => {
            return Err(clause_error(
                &mut cx.tree,
                argument.span,
                "expected a variable, a component or an array section",
            ));
        }
    };
    if matches!(cx.tree[designator.base].storage, Storage::Constant { .. }) {
        return Ok(Vec::new());
    }
    let problem = designator.steps.iter().find_map(|step| match step {
        Step::Substring { .. } => Some("a substring"),
        Step::RealPart | Step::ImaginaryPart => Some("a part of a complex number"),
        Step::Section(subscripts) if subscripts.iter().any(|it| matches!(it, Subscript::Vector(_))) => {
            Some("a vector subscript")
        }
        _ => None,
    });
    match problem {
        Some(problem) => {
            Err(clause_error(&mut cx.tree, argument.span, format!("a clause cannot name {problem}")))
        }

        None => Ok(vec![explicit(expr)]),
    }
}

pub fn add_mappings(
    cx: &mut Context,
    action: Action,
    arguments: &[ast::ClauseArgument],
    to: &mut Clauses,
) -> Checked<()> {
    let mut result = Ok(());
    for argument in arguments {
        let added = objects_of(cx, argument).and_then(|objects| {
            objects.into_iter().try_for_each(|object| {
                check_mapping(&mut cx.tree, action, object.expr)?;
                let is_always = |one_way| argument.has(Modifier::Always) || argument.has(one_way);
                let mapping = Mapping {
                    readonly: argument.has(Modifier::Readonly),
                    zero: argument.has(Modifier::Zero),
                    always_in: action.copies_in() && is_always(Modifier::AlwaysIn),
                    always_out: action.copies_out() && is_always(Modifier::AlwaysOut),
                    capture: argument.has(Modifier::Capture),
                    finalize: action == Action::Delete && argument.has(Modifier::Always),
                    ..Mapping::new(action, object)
                };
                add_mapping(&mut cx.tree, mapping, to);
                Ok(())
            })
        });
        result = result.and(added);
    }
    result
}

/// `copyin(a) copyout(a)` is `copy(a)`: mapped one after the other, the second would find `a` present.
fn add_mapping(tree: &mut Builder, new: Mapping, to: &mut Clauses) {
    use Action::*;
    let moves = |action| matches!(action, Copy | Copyin | Copyout | Create);
    let twin = |it: &&mut Mapping| moves(it.action) && same(&tree.program, it.object.expr, new.object.expr);
    let Some(old) = to.data.iter_mut().find(twin).filter(|_| moves(new.action)) else {
        return to.data.push(new);
    };
    let (always_in, always_out) = (old.always_in || new.always_in, old.always_out || new.always_out);
    let capture = old.capture || new.capture;
    let merged = match old.action {
        Create => new,
        action if action == new.action || new.action == Create => old.clone(),
        _ => Mapping::new(Copy, new.object),
    };
    *old = Mapping { always_in, always_out, capture, ..merged };
}

fn check_mapping(tree: &mut Builder, action: Action, expr: ExprId) -> Checked<()> {
    let program = &tree.program;
    let Some(designator) = program.designator(expr) else { return Ok(()) };
    let entity = program.whole_entity(designator);
    let strided = designator.steps.iter().any(|step| match step {
        Step::Section(subscripts) => subscripts.iter().any(|subscript| {
            matches!(subscript, Subscript::Range { stride: Some(stride), .. } if program.integer(*stride) != Some(1))
        }),
        _ => false,
    });

    let problem = match (action, entity) {
        (Action::Attach | Action::Detach, entity) if !entity.is_some_and(Entity::is_descriptor) => {
            "only a pointer or an allocatable can be attached or detached"
        }
        (Action::UpdateHost | Action::UpdateDevice | Action::Cache, None) => return Ok(()),
        _ if strided => "a section in a data clause cannot have a stride",
        (_, Some(Entity { shape: Shape::AssumedSize { .. }, .. })) if action.needs_extent() => {
            "the size of an assumed-size array is unknown: name a section, such as `a(1:n)`"
        }
        _ => return Ok(()),
    };
    Err(clause_error(tree, tree[expr].span, problem))
}

pub fn private_objects(cx: &mut Context, clause: &ast::Clause) -> Checked<Vec<Object>> {
    let results: Vec<_> = clause.arguments.iter().map(|argument| objects_of(cx, argument)).collect();
    let objects = results.into_iter().collect::<Checked<Vec<_>>>()?.concat();
    for object in &objects {
        let span = cx.tree[object.expr].span;
        let whole = cx.tree.whole_variable(object.expr).map(|variable| &cx.tree[variable]);
        if whole.is_some_and(|variable| matches!(variable.shape, Shape::AssumedSize { .. })) {
            return Err(clause_error(
                &mut cx.tree,
                span,
                "an assumed-size array cannot be made private: name a section",
            ));
        }
        let ty = cx.tree[object.expr].ty;
        let is_private_pointer = clause.kind == ClauseKind::Private && whole.is_some_and(|it| it.pointer);
        let what = match whole.map(|it| &it.storage) {
            _ if cx.tree[object.expr].rank == ASSUMED_RANK => "private copies of an assumed-rank array",
            _ if holds_polymorphic(&cx.tree.program, ty) && !is_private_pointer => {
                "private copies of a variable that is polymorphic, or has such a component"
            }
            // It lies wherever its pointer says, so there is nothing to copy.
            Some(Storage::Pointee(_)) => "private copies of a Cray pointee: make its pointer private",
            _ => continue,
        };
        return Err(cx.tree.report(Diagnostic::unsupported(span, what)));
    }
    Ok(objects)
}

pub fn common_members(cx: &mut Context, name: &ast::Name) -> Checked<Vec<VarId>> {
    let found = cx
        .scopes
        .enclosing()
        .flat_map(|scope| &cx.scopes.at(scope).commons)
        .find(|(known, _)| *known == name.text);
    found.map(|(_, members)| members.clone()).map_or_else(|| cx.undeclared(name, "common block "), Ok)
}
