//! `routine` and `declare`.

use super::clause::{add_clauses, device_types, gang_arguments};
use super::value::check_clauses;
use super::value::{clause_error, word};
use crate::analysis::same;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::Checked;
use crate::sema::context::Context;

use crate::sema::context::symbol::Handle;
use crate::sema::expressions::procedure_name::procedure_named;
use crate::syntax::ast::{self, ClauseKind, ClauseValue, DirectiveKind};
use crate::tree::acc::*;
use crate::tree::{ProcId, Step, Storage, VarId};

pub fn declarative_directive(cx: &mut Context, directive: &ast::Directive) -> Checked<()> {
    check_clauses(&mut cx.tree, directive)?;
    match directive.kind {
        DirectiveKind::Routine => routine(cx, directive),
        DirectiveKind::Declare => declare_directive(cx, directive),
        other => {
            let message = format!("`{other}` belongs among the executable statements");
            Err(cx.tree.report(Diagnostic::error(Code::Misplaced, directive.span, message)))
        }
    }
}

fn named_procedure(cx: &mut Context, argument: &ast::ClauseArgument) -> Checked<ProcId> {
    match word(argument) {
        Some(text) => procedure_named(cx, &ast::Name { text: text.into(), span: argument.span }),
        None => Err(clause_error(&mut cx.tree, argument.span, "expected the name of a procedure")),
    }
}

fn routine(cx: &mut Context, directive: &ast::Directive) -> Checked<()> {
    let procedure = match (directive.arguments.first(), cx.scopes.current_procedure()) {
        (Some(name), _) => named_procedure(cx, name)?,
        (None, Some(procedure)) if cx.tree.main != Some(procedure) => procedure,
        (None, _) => {
            let message = "outside a subroutine or function, `routine` needs a name";
            return Err(cx.tree.report(Diagnostic::error(Code::Misplaced, directive.span, message)));
        }
    };
    let mut routine = Routine { level: Level::Seq, gang_dim: None, bind: None, nohost: false };
    let mut general = None;
    for clause in &directive.clauses {
        match clause.kind {
            ClauseKind::Gang => {
                let gang = gang_arguments(cx, &clause.arguments)?;
                if gang.num.is_some() || gang.chunk.is_some() {
                    return Err(clause_error(
                        &mut cx.tree,
                        clause.span,
                        "on `routine`, `gang` takes only `dim`",
                    ));
                }
                (routine.level, routine.gang_dim) = (Level::Gang, gang.dim);
            }
            ClauseKind::Worker | ClauseKind::Vector if !clause.arguments.is_empty() => {
                let message = format!("on `routine`, `{}` takes no argument", clause.kind);
                return Err(clause_error(&mut cx.tree, clause.span, message));
            }
            ClauseKind::Worker => routine.level = Level::Worker,
            ClauseKind::Vector => routine.level = Level::Vector,
            ClauseKind::Seq => routine.level = Level::Seq,
            ClauseKind::NoHost => routine.nohost = true,
            ClauseKind::Bind => {
                routine.bind = clause.arguments.first().map(|it| bound_routine(cx, it)).transpose()?
            }
            _ => {
                if device_types(&mut cx.tree, clause)? != [DeviceType::Any] {
                    general.get_or_insert(routine.clone());
                }
            }
        }
        if general.as_ref().is_some_and(|general| *general != routine) {
            let what = "a `routine` whose level or `bind` differs between device types";
            return Err(cx.tree.report(Diagnostic::unsupported(clause.span, what)));
        }
    }
    if cx.tree[procedure].routine.as_ref().is_some_and(|earlier| earlier.level != routine.level) {
        let message = format!("an earlier `routine` gives `{}` another level", cx.tree[procedure].name);
        return Err(clause_error(&mut cx.tree, directive.span, message));
    }
    cx.tree[procedure].routine = Some(routine);
    cx.note_amendment(Handle::Procedure(procedure));
    Ok(())
}

fn bound_routine(cx: &mut Context, argument: &ast::ClauseArgument) -> Checked<Bind> {
    match &argument.value {
        ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::String { value, .. }, .. }) => {
            Ok(Bind::LinkName(value.clone()))
        }
        _ => named_procedure(cx, argument).map(Bind::Procedure),
    }
}

fn declare_directive(cx: &mut Context, directive: &ast::Directive) -> Checked<()> {
    let mut clauses = Clauses::default();
    add_clauses(cx, directive.kind, directive.clauses.iter(), &mut clauses)?;
    let procedure = cx.scopes.current_procedure();
    for mapping in clauses.data {
        let (action, span) = (mapping.action, cx.tree[mapping.object.expr].span);
        let Some(designator) = cx.tree.designator(mapping.object.expr) else { continue };
        if designator.steps.iter().any(|step| matches!(step, Step::Component { .. })) {
            return Err(clause_error(
                &mut cx.tree,
                span,
                "`declare` takes whole variables, not their components",
            ));
        }
        let id = designator.base;
        let variable = &cx.tree[id];
        let lasting =
            matches!(action, Action::Create | Action::Copyin | Action::DeviceResident | Action::Link);
        let is_static = matches!(variable.storage, Storage::Static { .. } | Storage::Block { .. });
        let own = variable.owner == procedure || matches!(variable.storage, Storage::Block { .. });
        if procedure.is_none() && !lasting && action != Action::DevicePtr {
            let message = "in a module, `declare` takes `create`, `copyin`, `device_resident` or `link`";
            return Err(clause_error(&mut cx.tree, span, message));
        }
        let in_main = procedure.is_some() && procedure == cx.tree.main;
        if action == Action::Link && !is_static && !in_main {
            return Err(clause_error(
                &mut cx.tree,
                span,
                "`link` is for variables of a module or a common block",
            ));
        }
        if own && variable.declare.is_some() && !matches!(variable.storage, Storage::Block { .. }) {
            declare_again(cx, id, &mapping)?;
            continue;
        }
        let for_the_run =
            own && is_static && lasting && (!in_main || matches!(variable.storage, Storage::Block { .. }));
        if for_the_run && variable.declare.is_some() {
            continue;
        }
        if own {
            cx.tree[id].declare = Some(Declare { action });
            cx.note_amendment(Handle::Variable(id));
        }
        cx.tree.declares.push(Declared { during: procedure.filter(|_| !for_the_run), block: None, mapping });
    }
    Ok(())
}

/// Two clauses agree if they are the same, or if one adds the first value to memory that the other asks for.
fn declare_again(cx: &mut Context, id: VarId, again: &Mapping) -> Checked<()> {
    use Action::{Copyin, Create, DeviceResident};
    let (span, tree) = (cx.tree[again.object.expr].span, &mut cx.tree);
    let names_it = |it: &Declared| tree.designator(it.mapping.object.expr).is_some_and(|it| it.base == id);
    let Some(position) = tree.declares.iter().position(names_it) else { return Ok(()) };
    let Mapping { action, object, .. } = tree.declares[position].mapping.clone();
    let is_same_part = same(&tree.program, object.expr, again.object.expr);
    let action = match (action, again.action) {
        (first, second) if is_same_part && first == second => first,
        (Create | DeviceResident, Copyin) if is_same_part => Copyin,
        (Create | DeviceResident | Copyin, Create | DeviceResident) if is_same_part => action,
        _ => {
            let message = format!("`{}` is already in a `declare` that says otherwise", tree[id].name);
            return Err(clause_error(tree, span, message));
        }
    };
    (tree.declares[position].mapping.action, tree[id].declare) = (action, Some(Declare { action }));
    let warning = Diagnostic::nonstandard(span, "a variable in more than one `declare` clause");
    tree.report(warning.with_label(tree[object.expr].span, "first here"));
    Ok(())
}
