use super::block::labelled_continue;
use super::{Nester, Open};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{Declaration, DeclarationKind, Directive, DirectiveKind, File, Unit, UnitKind};
use crate::syntax::convert::{declaration, names};
use crate::syntax::error;
use crate::syntax::scan::{Construct, Declares, Form, Scanned};

/// The procedures of a file, of a `contains` part or of an interface block, with the `routine` directives among them.
#[derive(Default)]
pub(super) struct Units {
    pub units: Vec<Unit>,
    pub named_routines: Vec<Directive>,
    /// Directives without a name, which are about the next procedure.
    waiting: Vec<Directive>,
}

pub(super) fn declared(directive: Directive) -> Declaration {
    Declaration { span: directive.span, kind: DeclarationKind::Directive(directive) }
}

impl Units {
    pub(super) fn push(&mut self, ways_in: Vec<Unit>) {
        let waiting = std::mem::take(&mut self.waiting);
        for mut unit in ways_in {
            unit.declarations.extend(waiting.iter().cloned().map(declared));
            self.units.push(unit);
        }
    }
}

impl Nester<'_> {
    pub(super) fn file(&mut self) -> File {
        let mut units = Units::default();
        while let Some(next) = self.next.as_ref() {
            let span = next.span;
            if self.take_routine(&mut units) {
                continue;
            }
            let opener = match self.peek() {
                Some(Form::End(Some(ended))) if *ended != Construct::Program => {
                    self.take().inspect(|stray| self.stray(stray));
                    continue;
                }
                _ => self.take_if(|form| matches!(form, Form::Unit(_))),
            };
            let unit = self.unit(&opener.unwrap_or(Scanned::new(Form::Unit(Construct::Program), span)));
            let first_program = units.units.iter().find(|unit| unit.kind == UnitKind::Program);
            if let Some((first, _)) =
                first_program.zip(unit.first().filter(|unit| unit.kind == UnitKind::Program))
                && !self.errors.iter().any(Diagnostic::is_error)
            {
                let error = Diagnostic::error(Code::Misplaced, span, "this starts a second main program");
                self.errors.push(error.with_label(first.span, "the first starts here"));
            }
            units.push(unit);
        }
        self.finish_units(&mut units);
        File {
            units: units.units,
            directives: units.named_routines,
            used_modules: std::mem::take(&mut self.used_modules),
        }
    }

    pub(super) fn take_routine(&mut self, units: &mut Units) -> bool {
        let is_routine = |form: &Form| matches!(form, Form::Directive(directive) if directive.kind == DirectiveKind::Routine);
        let Some(Scanned { form: Form::Directive(directive), .. }) = self.take_if(is_routine) else {
            return false;
        };
        if directive.arguments.is_empty() { &mut units.waiting } else { &mut units.named_routines }
            .push(directive);
        true
    }

    pub(super) fn finish_units(&mut self, units: &mut Units) {
        for directive in std::mem::take(&mut units.waiting) {
            self.misplaced(
                directive.span,
                "this `routine` names no procedure, and stands neither in nor before one",
            );
        }
    }

    /// `opener` is a heading, or `module procedure`. Gives nothing after a fault there, and a unit for each `entry` too.
    pub(super) fn unit(&mut self, opener: &Scanned) -> Vec<Unit> {
        let construct =
            if let Form::Unit(construct) = opener.form { construct } else { Construct::Procedure };
        let kind = self.convert(opener, |grammar, opener| {
            Ok(match construct {
                Construct::Subroutine => UnitKind::Subroutine(declaration::heading(grammar, opener, false)?),
                Construct::Function => UnitKind::Function(declaration::heading(grammar, opener, true)?),
                Construct::Module => UnitKind::Module,
                Construct::BlockData => UnitKind::BlockData,
                Construct::Procedure => UnitKind::ModuleProcedure,
                Construct::Submodule => {
                    let mut names = names(&opener.tokens).into_iter();
                    let ancestor =
                        names.next().ok_or_else(|| error(opener.span, "expected the name of a module"))?;
                    UnitKind::Submodule { ancestor, parent: names.next() }
                }
                _ => UnitKind::Program,
            })
        });
        self.enter(Open::Fortran(construct), opener.span);
        let start = self.hints.position();
        let (mut declarations, mut body) = self.scope();
        declarations.extend(kind.iter().flat_map(|kind| self.hints.take_since(start, kind)));
        super::openmp::add_own_routine(&mut declarations, opener.name.as_ref());
        let entries = std::mem::take(&mut self.entries);
        let has_body = !matches!(construct, Construct::Module | Construct::Submodule | Construct::BlockData);
        if let Some(first) = body.first().filter(|_| !has_body) {
            self.misplaced(
                first.span,
                format!("a {construct} holds only declarations; this belongs in a procedure"),
            );
        }
        let mut contained = Units::default();
        let has_contains = self.take_if(|form| *form == Form::Contains).is_some();
        if has_contains || self.lacks_contains(construct) {
            self.contained(&mut contained);
        }
        declarations.extend(contained.named_routines.into_iter().map(declared));
        let end = self.leave_unit(opener, construct);
        body.extend(end.as_ref().and_then(labelled_continue).filter(|_| has_body));
        let end = end.map_or(opener.span, |end| end.span);
        let Some(kind) = kind else { return Vec::new() };
        let mut unit = Unit {
            kind,
            name: opener.name.clone(),
            declarations,
            body,
            contains: contained.units,
            span: opener.span,
            end,
        };
        super::reduction::adopt(&mut unit);
        super::entry::ways_in(unit, entries)
    }

    /// A procedure directly after a module's declarations is taken as a forgotten `contains`.
    fn lacks_contains(&mut self, construct: Construct) -> bool {
        let Some(next) = self.next.as_ref().filter(|_| construct == Construct::Module) else {
            return false;
        };
        let lacks = matches!(next.form, Form::Unit(Construct::Subroutine | Construct::Function));
        if lacks {
            self.misplaced(next.span, "expected `contains` before the first procedure of a module");
        }
        lacks
    }

    fn contained(&mut self, units: &mut Units) {
        loop {
            let is_procedure = |form: &Form| {
                matches!(
                    form,
                    Form::Unit(Construct::Subroutine | Construct::Function)
                        | Form::Declaration(Declares::ModuleProcedure)
                )
            };
            if let Some(mut opener) = self.take_if(is_procedure) {
                if opener.form == Form::Declaration(Declares::ModuleProcedure) {
                    opener.name =
                        self.convert(&opener, |_, opener| match declaration::name_list(opener)?.as_slice() {
                            [name] => Ok(name.clone()),
                            _ => Err(error(opener.span, "expected the name of one procedure")),
                        });
                }
                units.push(self.unit(&opener));
            } else if !self.take_routine(units) {
                let Some(other) = self.take_if(|form| {
                    !matches!(form, Form::Unit(_) | Form::End(None))
                        && !matches!(form, Form::End(Some(ended)) if ended.is_unit())
                }) else {
                    return self.finish_units(units);
                };
                if !self.errors.iter().any(Diagnostic::is_error) {
                    self.misplaced(other.span, "only procedures may follow `contains`");
                }
            }
        }
    }

    /// An `end function` for a subroutine is a slip in that statement, unless it ends a unit further out.
    fn leave_unit(&mut self, opener: &Scanned, construct: Construct) -> Option<Scanned> {
        let ends_another = |form: &Form| {
            matches!(form, Form::End(Some(ended)) if ended.is_unit())
                && !self.open.iter().any(|open| open.is_ended_by(form))
        };
        if !self.peek().is_some_and(ends_another) {
            return self.leave(opener);
        }
        self.open.pop();
        let end = self.take()?;
        if opener.name.is_some() || !self.errors.iter().any(Diagnostic::is_error) {
            let error =
                Diagnostic::error(Code::UnbalancedBlock, end.span, format!("expected `end {construct}`"));
            self.errors.push(error.with_label(opener.span, "to end this"));
        }
        Some(end)
    }
}
