//! The specifiers of input and output statements.

use super::designator::name_of;
use super::label::as_label;
use super::scope::Meaning;
use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue, IoVerb};
use crate::tree::{Format, Io, IoAction, Specifier, SpecifierValue, Stmt, StmtKind, Type, Unit};

/// What a statement does, and the specifiers that it takes besides `unit`, `err`, `iostat` and `iomsg`.
fn rules(verb: IoVerb) -> (IoAction, &'static str) {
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

fn is_defined(specifier: Specifier, action: IoAction) -> bool {
    match (specifier, action) {
        (Specifier::File | Specifier::Id, IoAction::Inquire) | (Specifier::Id, IoAction::Wait) => false,
        (Specifier::Iostat | Specifier::Iomsg | Specifier::Newunit | Specifier::Size | Specifier::Id, _) => {
            true
        }
        _ => action == IoAction::Inquire,
    }
}

impl Sema<'_> {
    pub(super) fn io_statement(&mut self, written: &ast::Io, span: Span) -> Checked<StmtKind> {
        let (action, allowed) = rules(written.verb);
        let allowed = || allowed.split(' ').chain(["unit", "err", "iostat", "iomsg"]);
        let mut io = Io::new(action);
        let mut given = Vec::new();
        let specified = self.each(written.specifiers.iter().enumerate(), |sema, (position, argument)| {
            let (keyword, at) = match &argument.keyword {
                Some(keyword) => (keyword.text.as_str(), keyword.span),
                None if position < 2 => (["unit", "fmt"][position], argument.span),
                None => return sema.fail(Code::Syntax, argument.span, "this specifier needs a keyword"),
            };
            if !allowed().any(|known| known == keyword) {
                let error = Diagnostic::error(
                    Code::Argument,
                    at,
                    format!("this statement has no specifier `{keyword}`"),
                );
                return Err(sema.report(error.with_suggestion(keyword, allowed())));
            }
            let slot = if keyword == "nml" { "fmt" } else { keyword };
            if given.contains(&slot) {
                return sema.fail(Code::Argument, at, format!("`{slot}` is given twice"));
            }
            given.push(slot);
            sema.specifier(&mut io, keyword, argument)
        });
        let mut names = Vec::new();
        let items = self.io_items(&written.items, &mut io, Some(&mut names));
        specified?;
        io.items = items?;
        if let Format::Namelist { members, .. } = io.format.clone() {
            self.each(members, |sema, (_, member)| {
                sema.check_namelist_type(sema.program[member].ty, &mut io, span)
            })?;
        }
        let units = given.iter().filter(|&&it| {
            it == "unit"
                || it == "newunit"
                || it == "iolength"
                || (it == "file" && action == IoAction::Inquire)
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
        self.fail(Code::Argument, span, fault)
    }

    fn specifier(&mut self, io: &mut Io, keyword: &str, argument: &ast::Argument) -> Checked<()> {
        let transfers = matches!(io.action, IoAction::Read | IoAction::Write);
        match (keyword, &argument.value, as_label(argument)) {
            ("unit", ArgumentValue::Star, _) if transfers => {}
            ("fmt", ArgumentValue::Star, _) => io.format = Format::List,
            ("fmt", _, Some(label)) => {
                let text = self.format_text(label)?;
                io.format = Format::Text(self.string_constant(&text, label.span));
            }
            ("err", _, Some(label)) => io.err = Some(self.jump_target(label)?),
            ("end", _, Some(label)) => io.end = Some(self.jump_target(label)?),
            ("eor", _, Some(label)) => io.eor = Some(self.jump_target(label)?),
            ("err" | "end" | "eor", ..) => return self.fail(Code::Label, argument.span, "expected a label"),
            ("fmt" | "nml", ArgumentValue::Expr(format), _) => {
                io.format = self.format(format, keyword == "nml")?
            }
            ("unit", ArgumentValue::Expr(unit), _) => {
                let unit = self.value(unit)?;
                io.unit = match (self.ty(unit), self.rank(unit)) {
                    (Type::Integer(_), 0) => Unit::External(unit),
                    (Type::Character(..), _) if io.action == IoAction::Write => {
                        Unit::Internal(self.require_definable(unit, false)?)
                    }
                    (Type::Character(..), _) if transfers => Unit::Internal(unit),
                    _ => return self.expected(unit, "a unit"),
                };
            }
            (_, ArgumentValue::Expr(value), _)
                if let Some(&specifier) =
                    Specifier::ALL.iter().find(|it| it.keyword().eq_ignore_ascii_case(keyword)) =>
            {
                let value = match specifier.value() {
                    SpecifierValue::Character => self.string_expr(value),
                    SpecifierValue::Integer => self.integer_expr(value),
                    SpecifierValue::Logical => self.logical_expr(value),
                }?;
                if is_defined(specifier, io.action) {
                    self.require_definable(value, false)?;
                }
                io.specifiers.push((specifier, value));
            }
            _ => return self.fail(Code::Syntax, argument.span, "expected a value"),
        }
        Ok(())
    }

    fn format(&mut self, written: &ast::Expr, must_be_namelist: bool) -> Checked<Format> {
        if let Some(name) = name_of(written)
            && let Some(symbol) = self.find(&name.text)
            && let Meaning::Namelist(members, scope) = self.meaning(symbol, name.span)?
        {
            let members = self.each(members.iter(), |sema, member| {
                let variable = sema.within(scope, |sema| sema.variable_named(member))?;
                sema.note_reference(variable);
                Ok((member.text.clone(), variable))
            })?;
            return Ok(Format::Namelist { name: self.symbol(symbol).name.text.clone(), members });
        }
        let text = self.value(written)?;
        match self.ty(text) {
            _ if must_be_namelist => self.expected(text, "a namelist group"),
            Type::Character(..) => Ok(Format::Text(text)),
            ty if ty.is_numeric() => self.format_in_numbers(text).map(Format::Text),
            _ => self.expected(text, "a format: a string, a label or `*`"),
        }
    }
}
