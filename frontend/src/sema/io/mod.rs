//! The specifiers of input and output statements.

pub mod list;
pub mod on_device;

use self::list::{check_namelist_type, io_items};
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::conversion::Operation;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::symbol::Meaning;
use crate::sema::definable::require_definable;
use crate::sema::expressions::designator::name_of;
use crate::sema::expressions::{integer_expr, logical_expr, string_expr, value_expr};
use crate::sema::intrinsics::apply_intrinsic;
use crate::sema::labels::{Labels, as_label};
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue, IoVerb};
use crate::tree::{
    BinaryOp, ExprId, ExprKind, Format, Intrinsic, Io, IoAction, Item, Specifier, SpecifierValue, Stmt,
    StmtKind, Type, Unit,
};

/// What a statement does, and the specifiers that it takes besides `unit`, `err`, `iostat` and `iomsg`.
pub fn rules(verb: IoVerb) -> (IoAction, &'static str) {
    match verb {
        IoVerb::Read => {
            (IoAction::Read, "fmt nml advance asynchronous blank decimal end eor id pad pos rec round size")
        }
        IoVerb::Write => {
            (IoAction::Write, "fmt nml advance asynchronous decimal delim id pos rec round sign")
        }
        IoVerb::Open => (
            IoAction::Open,
            "access action asynchronous blank convert decimal delim encoding file form newunit pad position recl round sign status",
        ),
        IoVerb::Close => (IoAction::Close, "status"),
        IoVerb::Inquire => (
            IoAction::Inquire,
            "access action asynchronous blank convert decimal delim direct encoding exist file form formatted id iolength \
             name named nextrec number opened pad pending pos position read readwrite recl round sequential sign size stream unformatted write",
        ),
        IoVerb::Rewind => (IoAction::Rewind, ""),
        IoVerb::Backspace => (IoAction::Backspace, ""),
        IoVerb::EndFile => (IoAction::Endfile, ""),
        IoVerb::Flush => (IoAction::Flush, ""),
        IoVerb::Wait => (IoAction::Wait, "end eor id"),
    }
}

pub fn io_statement(cx: &mut Context, labels: &Labels, written: &ast::Io, span: Span) -> Checked<StmtKind> {
    let (action, allowed) = rules(written.verb);
    let allowed = || allowed.split(' ').chain(["unit", "err", "iostat", "iomsg"]);
    let mut io = Io::new(action);
    let mut given = Vec::new();
    let specified = each(cx, written.specifiers.iter().enumerate(), |cx, (position, argument)| {
        let (keyword, at) = match &argument.keyword {
            Some(keyword) => (keyword.text.as_str(), keyword.span),
            None if position < 2 => (["unit", "fmt"][position], argument.span),
            None => return cx.tree.fail(Code::Syntax, argument.span, "this specifier needs a keyword"),
        };
        if !allowed().any(|known| known == keyword) {
            let error =
                Diagnostic::error(Code::Argument, at, format!("this statement has no specifier `{keyword}`"));
            return Err(cx.tree.report(error.with_suggestion(keyword, allowed())));
        }
        let slot = if keyword == "nml" { "fmt" } else { keyword };
        if given.contains(&slot) {
            return cx.tree.fail(Code::Argument, at, format!("`{slot}` is given twice"));
        }
        given.push(slot);
        add_specifier(cx, labels, &mut io, keyword, argument)
    });
    let mut names = Vec::new();
    let items = io_items(cx, &written.items, &mut io, Some(&mut names));
    specified?;
    io.items = items?;
    if let Format::Namelist { members, .. } = io.format.clone() {
        each(cx, members, |cx, (_, member)| check_namelist_type(cx, cx.tree[member].ty, &mut io, span))?;
    }
    let units = given.iter().filter(|&&it| {
        it == "unit" || it == "newunit" || it == "iolength" || (it == "file" && action == IoAction::Inquire)
    });
    let fault = match (&io.unit, &io.format) {
        _ if units.count() != 1 => "this statement needs exactly one unit",
        (Unit::Internal(_) | Unit::Default, Format::Unformatted)
            if matches!(action, IoAction::Read | IoAction::Write) =>
        {
            "this unit needs a format"
        }
        (_, Format::Namelist { .. }) if !io.items.is_empty() => "a namelist takes no other items",
        _ if names.is_empty() => return Ok(StmtKind::Io(Box::new(io))),
        _ => {
            return Ok(StmtKind::Associate {
                names,
                body: vec![Stmt { kind: StmtKind::Io(Box::new(io)), span }],
            });
        }
    };
    cx.tree.fail(Code::Argument, span, fault)
}

fn add_specifier(
    cx: &mut Context,
    labels: &Labels,
    io: &mut Io,
    keyword: &str,
    argument: &ast::Argument,
) -> Checked<()> {
    let transfers = matches!(io.action, IoAction::Read | IoAction::Write);
    match (keyword, &argument.value, as_label(argument)) {
        ("unit", ArgumentValue::Star, _) if transfers => {}
        ("fmt", ArgumentValue::Star, _) => io.format = Format::List,
        ("fmt", _, Some(label)) => {
            let text = labels.format_text(&mut cx.tree, label)?;
            io.format = Format::Text(cx.tree.string_constant(&text, label.span));
        }
        ("err", _, Some(label)) => io.err = Some(labels.jump_target(&mut cx.tree, label)?),
        ("end", _, Some(label)) => io.end = Some(labels.jump_target(&mut cx.tree, label)?),
        ("eor", _, Some(label)) => io.eor = Some(labels.jump_target(&mut cx.tree, label)?),
        ("err" | "end" | "eor", ..) => return cx.tree.fail(Code::Label, argument.span, "expected a label"),
        ("fmt" | "nml", ArgumentValue::Expr(format), _) => {
            io.format = resolve_format(cx, format, keyword == "nml")?
        }
        ("unit", ArgumentValue::Expr(unit), _) => {
            let unit = value_expr(cx, unit)?;
            io.unit = match (cx.tree.ty(unit), cx.tree.rank(unit)) {
                (Type::Integer(_), 0) => Unit::External(unit),
                (Type::Character(..), _) if io.action == IoAction::Write => {
                    Unit::Internal(require_definable(cx, unit, false)?)
                }
                (Type::Character(..), _) if transfers => Unit::Internal(unit),
                _ => return cx.tree.expected(unit, "a unit"),
            };
        }
        (_, ArgumentValue::Expr(value), _)
            if let Some(&specifier) =
                Specifier::ALL.iter().find(|it| it.keyword().eq_ignore_ascii_case(keyword)) =>
        {
            let value = match specifier.value() {
                SpecifierValue::Character => string_expr(cx, value),
                SpecifierValue::Integer => integer_expr(cx, value),
                SpecifierValue::Logical => logical_expr(cx, value),
            }?;
            if specifier.is_defined_by(io.action) {
                require_definable(cx, value, false)?;
            }
            io.specifiers.push((specifier, value));
        }
        _ => return cx.tree.fail(Code::Syntax, argument.span, "expected a value"),
    }
    Ok(())
}

fn resolve_format(cx: &mut Context, written: &ast::Expr, must_be_namelist: bool) -> Checked<Format> {
    if let Some(name) = name_of(written)
        && let Some(symbol) = cx.scopes.find(&name.text)
        && let Meaning::Namelist(members, scope) = cx.meaning(symbol, name.span)?
    {
        let members = each(cx, members.iter(), |cx, member| {
            let variable = cx.within(scope, |cx| cx.variable_named(member))?;
            cx.note_reference(variable);
            Ok((member.text.clone(), variable))
        })?;
        return Ok(Format::Namelist { name: cx.scopes.symbol(symbol).name.text.clone(), members });
    }
    let text = value_expr(cx, written)?;
    match cx.tree.ty(text) {
        _ if must_be_namelist => cx.tree.expected(text, "a namelist group"),
        Type::Character(..) => Ok(Format::Text(text)),
        ty if ty.is_numeric() => format_in_numbers(cx, text).map(Format::Text),
        _ => cx.tree.expected(text, "a format: a string, a label or `*`"),
    }
}

/// The characters of a format that is kept in an array of numbers, from the element that is named.
fn format_in_numbers(cx: &mut Context, format: ExprId) -> Checked<ExprId> {
    let span = cx.tree.span(format);
    let array = match cx.tree.designator(format).map(|it| it.base) {
        _ if cx.tree.rank(format) > 0 => format,
        Some(base) if cx.tree[base].rank() > 0 => cx.tree.variable_expr(base, span),
        _ => return cx.tree.expected(format, "a format: a string, a label or `*`"),
    };
    let blank = cx.tree.string_constant(" ", span);
    let mold = cx.tree.make(
        ExprKind::Array { items: vec![Item::Value(blank)], length: None },
        cx.tree.ty(blank),
        1,
        span,
    );
    let characters = apply_intrinsic(cx, Intrinsic::Transfer, &[array, mold], span)?;
    if array == format {
        return Ok(characters);
    }
    let addresses = each(cx, [format, array], |cx, it| apply_intrinsic(cx, Intrinsic::Loc, &[it], span))?;
    let skipped = cx.tree.operate(Operation::Binary(BinaryOp::Subtract), addresses[0], addresses[1], span)?;
    apply_intrinsic(cx, Intrinsic::Eoshift, &[characters, skipped], span)
}
