//! Puts statements into their constructs and units, and reports those that do not balance.

mod block;
mod entry;
mod hints;
mod openmp;
mod reduction;
mod specification;
mod unit;

use super::ast::omp::{Part, Parts};
use super::ast::{DirectiveKind, File, Label, Name};
use super::convert::names;
use super::grammar::Grammar;
use super::scan::{self, Construct, Declares, Form, Opens, Scanned};
use super::{Result, directive};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{self, Line, Sentinel, Span, Text};

const MAX_BLOCK_DEPTH: usize = 200;

/// The tree, and whether every error lies in a statement that declares nothing.
pub(super) fn file(
    lines: Vec<Line>,
    hints: Vec<(usize, Text)>,
    form: source::Form,
    grammar: &mut Grammar,
    errors: &mut Vec<Diagnostic>,
) -> (File, bool) {
    let mut nester = Nester {
        grammar,
        hints: hints::Hints::new(hints),
        lines: lines.into_iter(),
        fixed_form: form == source::Form::Fixed,
        next: None,
        last_form: None,
        used_modules: Vec::new(),
        open: Vec::new(),
        unended: Vec::new(),
        last_label: None,
        gave_up: false,
        entries: Vec::new(),
        executable: Vec::new(),
        in_body: false,
        errors,
    };
    nester.scan_next();
    let file = nester.file();
    let mut executable = nester.executable;
    executable.sort();
    let is_harmless = |error: &Diagnostic| {
        let before = &executable[..executable.partition_point(|line| line.before() <= error.span.before())];
        matches!(error.code, Code::Syntax | Code::DirectiveSyntax | Code::UnbalancedBlock)
            && before.last().is_some_and(|line| line.contains(error.span.before()))
    };
    (file, errors.iter().filter(|it| it.is_error()).all(is_harmless))
}

/// A block that has been opened and not yet ended.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Fortran(Construct),
    Select(Opens),
    Region(DirectiveKind),
    Omp(Parts),
}

impl Open {
    fn is_ended_by(self, form: &Form) -> bool {
        match (self, form) {
            (Open::Fortran(open), Form::End(ended)) => ended.map_or(open.is_unit(), |ended| ended == open),
            (Open::Select(_), Form::End(ended)) => *ended == Some(Construct::Select),
            (Open::Region(open), Form::EndDirective(ended)) => open == *ended,
            (Open::Omp(open), Form::EndOpenMp(end)) => open == end.parts,
            _ => false,
        }
    }

    fn is_divided_by(self, form: &Form) -> bool {
        match (self, form) {
            (Open::Fortran(open), Form::Contains) => open.is_unit() || open == Construct::Type,
            (Open::Fortran(open), Form::Unit(_)) => open.is_unit() || open == Construct::Interface,
            (Open::Fortran(open), Form::End(Some(ended))) => open.is_unit() && ended.is_unit(),
            (Open::Fortran(Construct::If), Form::ElseIf | Form::Else)
            | (Open::Fortran(Construct::Where), Form::ElseWhere)
            | (Open::Select(Opens::SelectCase), Form::Case)
            | (Open::Select(Opens::SelectType), Form::TypeIs | Form::ClassIs)
            | (Open::Select(Opens::SelectRank), Form::Rank) => true,
            (Open::Select(open), Form::Default(of)) => open == *of,
            (Open::Omp(open), Form::OpenMp(next)) => {
                open.has(Part::Sections) && next.parts.has(Part::Section)
            }
            _ => false,
        }
    }

    fn name(self) -> String {
        match self {
            Open::Fortran(construct) => construct.to_string(),
            Open::Select(_) => Construct::Select.to_string(),
            Open::Region(kind) => kind.to_string(),
            Open::Omp(parts) => parts.to_string(),
        }
    }
}

struct Nester<'a> {
    grammar: &'a mut Grammar,
    hints: hints::Hints,
    lines: std::vec::IntoIter<Line>,
    fixed_form: bool,
    next: Option<Scanned>,
    /// Of the last line scanned that was not a directive.
    last_form: Option<Form>,
    used_modules: Vec<Name>,
    open: Vec<Open>,
    /// Blocks reported as never ended. If an end turns up later, it is the same mistake.
    unended: Vec<Open>,
    /// Of the statement taken last; it may end several `do` loops.
    last_label: Option<Label>,
    gave_up: bool,
    /// Those of the unit that is being read.
    entries: Vec<entry::Entry>,
    /// The directives, and the statements that neither declare a name nor bound a scope.
    executable: Vec<Span>,
    /// Whether the last statement scanned was one of those.
    in_body: bool,
    errors: &'a mut Vec<Diagnostic>,
}

impl Nester<'_> {
    fn scan_next(&mut self) {
        self.next = self.lines.find_map(|line| {
            source::progress::reach(line.text.whole_span());
            self.grammar.mentions.iter_mut().for_each(|it| it.statements.push(line.text.whole_span()));
            if let Some(sentinel) = line.sentinel {
                self.executable.push(line.text.whole_span());
                return match sentinel {
                    Sentinel::Acc => Some(directive::parse(&line.text, self.grammar, self.errors)),
                    Sentinel::Omp(source::OpenMp::On)
                        if let Some(declared) = reduction::declare(&line.text, |lines| {
                            file(lines, Vec::new(), source::Form::Free, &mut Grammar::new(None), self.errors)
                                .0
                                .units
                                .pop()
                        }) =>
                    {
                        let form = declared.map(Form::OpenMp).map_err(|fault| self.errors.push(fault));
                        Some(Scanned::new(form.unwrap_or(Form::Unknown), line.text.whole_span()))
                    }
                    Sentinel::Omp(mode) => super::openmp::parse(&line.text, mode, self.grammar, self.errors),
                };
            }
            let scanned = scan::statement(&line.text, self.fixed_form, self.last_form.as_ref());
            self.grammar.mentions.iter_mut().for_each(|it| it.note_statement(&scanned));
            if matches!(scanned.form, Form::Declaration(Declares::Use { .. })) {
                self.used_modules.extend(names(&scanned.tokens).into_iter().next());
            }
            self.in_body = match &scanned.form {
                Form::Unknown => self.in_body,
                Form::End(ended) => matches!(ended, Some(Construct::If | Construct::Do | Construct::Where)),
                Form::Unit(_) | Form::Contains | Form::Declaration(_) | Form::Open(Opens::Block) => false,
                _ => true,
            };
            self.executable.extend(self.in_body.then_some(scanned.span));
            self.last_form = Some(scanned.form.clone());
            Some(scanned)
        });
    }

    fn peek(&self) -> Option<&Form> {
        self.next.as_ref().map(|scanned| &scanned.form)
    }

    fn take(&mut self) -> Option<Scanned> {
        let scanned = self.next.take()?;
        self.hints.pass_line();
        self.scan_next();
        self.last_label = scanned.label;
        self.errors.extend(scanned.fault.clone());
        Some(scanned)
    }

    fn take_if(&mut self, wanted: impl Fn(&Form) -> bool) -> Option<Scanned> {
        if self.peek().is_some_and(wanted) { self.take() } else { None }
    }

    /// The next statement that belongs inside the innermost block. Ends that match no open block are reported.
    fn take_inner(&mut self) -> Option<Scanned> {
        loop {
            let form = self.peek()?;
            if self.open.iter().any(|open| open.is_ended_by(form) || open.is_divided_by(form)) {
                return None;
            }
            let scanned = self.take()?;
            match scanned.form {
                Form::Unknown => {}
                Form::Declaration(_)
                | Form::Simple(_)
                | Form::Open(_)
                | Form::Directive(_)
                | Form::OpenMp(_)
                | Form::Entry => {
                    return Some(scanned);
                }
                _ => self.stray(&scanned),
            }
        }
    }

    fn stray(&mut self, scanned: &Scanned) {
        if let Some(index) = self.unended.iter().rposition(|open| open.is_ended_by(&scanned.form)) {
            self.unended.remove(index);
            return;
        }
        let message = match &scanned.form {
            form if self.unended.iter().any(|open| open.is_divided_by(form)) => return,
            Form::End(Some(construct)) => format!("this `end {construct}` has no `{construct}` to end"),
            Form::EndDirective(kind) => format!("this `end {kind}` has no `{kind}` to end"),
            Form::EndOpenMp(end) => format!("this `end {0}` has no `{0}` to end", end.parts),
            _ => "this statement belongs to no open construct".to_owned(),
        };
        self.errors.push(Diagnostic::error(Code::UnbalancedBlock, scanned.span, message));
    }

    fn misplaced(&mut self, span: Span, message: impl Into<String>) {
        self.errors.push(Diagnostic::error(Code::Misplaced, span, message));
    }

    /// Converts a statement, unless it already has a fault.
    fn convert<T>(
        &mut self,
        scanned: &Scanned,
        convert: impl FnOnce(&mut Grammar, &Scanned) -> Result<T>,
    ) -> Option<T> {
        if scanned.fault.is_some() {
            return None;
        }
        convert(self.grammar, scanned).map_err(|fault| self.errors.push(fault)).ok()
    }

    fn enter(&mut self, open: Open, span: Span) {
        self.open.push(open);
        if self.open.len() > MAX_BLOCK_DEPTH && !self.gave_up {
            self.errors.push(Diagnostic::error(
                Code::Limit,
                span,
                format!("blocks are nested more than {MAX_BLOCK_DEPTH} deep"),
            ));
            self.next = None;
            self.gave_up = true;
        }
    }

    /// Takes the statement that ends the innermost block, which `opener` opened.
    fn leave(&mut self, opener: &Scanned) -> Option<Scanned> {
        let open = self.open.pop()?;
        if let Some(end) = self.take_if(|form| open.is_ended_by(form)) {
            let must_repeat_name = matches!(opener.form, Form::Open(_));
            match (&opener.name, &end.name) {
                (Some(name), None) if must_repeat_name => {
                    let message = format!("this `end {}` must repeat the name `{}`", open.name(), name.text);
                    let error = Diagnostic::error(Code::UnbalancedBlock, end.span, message)
                        .with_label(name.span, "given here");
                    self.errors.push(error.with_fix(end.span.after(), format!(" {}", name.text)));
                }
                _ => self.check_name(opener, end.name.as_ref()),
            }
            return Some(end);
        }
        let sentinel = match open {
            Open::Region(_) => "!$acc ",
            Open::Omp(_) => "!$omp ",
            _ => "",
        };
        self.report_unended(open, opener, format!("this `{0}` has no `{sentinel}end {0}`", open.name()));
        None
    }

    fn report_unended(&mut self, open: Open, opener: &Scanned, message: String) {
        let mut error = Diagnostic::error(Code::UnbalancedBlock, opener.span, message);
        if let Some(next) = self.next.as_ref() {
            error = error.with_label(next.span, "it must end before this");
        }
        self.unended.push(open);
        if !self.gave_up && opener.fault.is_none() {
            self.errors.push(error);
        }
    }

    fn check_name(&mut self, opener: &Scanned, repeated: Option<&Name>) {
        let Some(repeated) = repeated.filter(|_| opener.fault.is_none()) else { return };
        let error = |message| Diagnostic::error(Code::UnbalancedBlock, repeated.span, message);
        match &opener.name {
            Some(name) if name.text == repeated.text => {}
            Some(name) => self.errors.push(
                error(format!("expected the name `{}`, found `{}`", name.text, repeated.text))
                    .with_label(name.span, "given here")
                    .with_fix(repeated.span, &name.text),
            ),
            None => self.errors.push(
                error(format!("`{}` names nothing that is open", repeated.text))
                    .with_label(opener.span, "this has no name"),
            ),
        }
    }
}
