//! Customary procedures outside the standard. They are written in Fortran, in a built-in module, and need no `use`.

use super::actual::Actual;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::scopes::Origin;
use crate::sema::context::symbol::Meaning;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{ExprId, ProcId, Type};

const NAMES: &str = "access alarm chdir chmod ctime dtime etime fdate fget fgetc fnum fput fputc free fseek fstat ftell \
    gerror getarg getcwd getenv getgid getlog getpid getuid gmtime hostnm iargc idate ierrno irand isatty itime kill link \
    lstat ltime malloc mclock mclock8 perror ran rand rename secnds second signal sleep srand stat symlnk system time \
    time8 ttynam umask unlink";

const LINK_PREFIX: &str = "_AMaccc_extensionsP";

/// What a name that is called, and is not declared to be a procedure, means if it is one of these.
pub fn extension(cx: &mut Context, name: &ast::Name, function: bool) -> Checked<Option<Meaning>> {
    if cx.options.standard.is_some() && cx.scopes.here().origin != Origin::BuiltIn {
        return Ok(None);
    }
    let fits = |cx: &Context, meaning: &Meaning| matches!(meaning, Meaning::Procedure(id) if cx.tree[*id].result.is_some() == function);
    let Some(extension) = extension_named(cx, name)? else { return Ok(None) };
    if fits(cx, &extension) {
        return Ok(Some(extension));
    }
    let other = in_extensions(cx, &format!("{}_function", name.text), name.span)?;
    Ok(other.filter(|meaning| fits(cx, meaning)))
}

/// Of a name that can be called both ways, this is the subroutine.
pub fn extension_named(cx: &mut Context, name: &ast::Name) -> Checked<Option<Meaning>> {
    if !NAMES.split(' ').any(|known| known == name.text) {
        return Ok(None);
    }
    in_extensions(cx, &name.text, name.span)
}

fn in_extensions(cx: &mut Context, name: &str, span: Span) -> Checked<Option<Meaning>> {
    let module = cx.built_in_module(&ast::Name { text: "accc_extensions".into(), span })?;
    cx.within(module, |cx| cx.lookup(name, span))
}

/// The form that suits a call, if `meaning` is an extension: a function for a name that was declared `intrinsic`,
/// and for a signal's handler either a procedure or a number.
pub fn extension_for(
    cx: &mut Context,
    meaning: Meaning,
    actuals: &[Actual],
    function: bool,
    span: Span,
) -> Checked<Meaning> {
    let Meaning::Procedure(id) = meaning else { return Ok(meaning) };
    let Some(name) = cx.tree[id].link_name.strip_prefix(LINK_PREFIX) else { return Ok(meaning) };
    let name = name.trim_end_matches("_function");
    let has_handler = actuals.iter().any(|actual| matches!(cx.tree.ty(actual.value), Type::Procedure(_)));
    let by_number = if matches!(name, "alarm" | "signal") && !has_handler { "_by_number" } else { "" };
    let form = format!("{name}{by_number}{}", if function { "_function" } else { "" });
    Ok(in_extensions(cx, &form, span)?.unwrap_or(meaning))
}

/// Their dummies of `class(*)` stand for integers of any kind.
pub fn check_extension_arguments(cx: &mut Context, id: ProcId, arguments: &[Option<ExprId>]) -> Checked<()> {
    let procedure = &cx.tree[id];
    if !procedure.link_name.starts_with(LINK_PREFIX) || cx.scopes.here().origin == Origin::BuiltIn {
        return Ok(());
    }
    let given =
        procedure.dummies.iter().zip(arguments).filter_map(|(&dummy, &actual)| Some((dummy, actual?)));
    let mut integers = given.filter(|&(dummy, _)| cx.tree[dummy].ty == Type::Unlimited);
    match integers.find(|&(_, actual)| !matches!(cx.tree.ty(actual), Type::Integer(..=8))) {
        Some((_, actual)) => cx.tree.expected(actual, "an integer"),
        None => Ok(()),
    }
}
