use super::{Nester, Open};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::Result;
use crate::syntax::ast::{
    Block, Branch, Case, ClauseKind, Declaration, Directive, DirectiveKind, Do, Guard, Statement,
    StatementKind,
};
use crate::syntax::convert::statement;
use crate::syntax::grammar::Grammar;
use crate::syntax::scan::{Construct, Declares, Form, Opens, Scanned, Simple};

/// `data` statements and `routine` directives may stand among executable statements, and go to their scope.
type Hoisted = Vec<Declaration>;

pub(super) fn labelled_continue(end: &Scanned) -> Option<Statement> {
    end.label.map(|label| Statement {
        label: Some(label),
        name: None,
        kind: StatementKind::Continue,
        span: end.span,
    })
}

impl Nester<'_> {
    pub(super) fn block(&mut self, hoisted: &mut Hoisted) -> Block {
        let mut body = Vec::new();
        while let Some(scanned) = self.take_inner() {
            self.statement(scanned, &mut body, hoisted);
        }
        body
    }

    /// Adds to `body` the statement or the whole construct that starts with `scanned`.
    pub(super) fn statement(&mut self, mut scanned: Scanned, body: &mut Block, hoisted: &mut Hoisted) {
        let (mut end, mut name) = (None, None);
        let kind = match (&scanned.form, scanned.action.take()) {
            (Form::Simple(simple), _) => {
                self.convert(&scanned, |grammar, scanned| statement::simple(grammar, simple, scanned))
            }
            (&Form::Open(opens), Some(action)) => self.one_line(opens, &scanned, *action, hoisted),
            (&Form::Open(opens), None) => {
                name = scanned.name.clone();
                let kind = self.construct(opens, &scanned, hoisted);
                if !matches!(opens, Opens::Do(_)) {
                    end = self.leave(&scanned);
                }
                kind
            }
            (Form::Directive(directive), _)
                if !matches!(directive.kind, DirectiveKind::Routine | DirectiveKind::Declare) =>
            {
                self.directive(directive.clone(), &scanned, hoisted)
            }
            (
                Form::Declaration(Declares::Data)
                | Form::Directive(Directive { kind: DirectiveKind::Routine, .. }),
                _,
            ) => {
                return self.declaration(scanned, hoisted);
            }
            (Form::OpenMp(directive), _) if !directive.parts.is_declarative() => {
                self.openmp(directive.clone(), &scanned, hoisted)
            }
            (Form::Entry, _) => {
                return self.misplaced(scanned.span, "`entry` cannot stand inside a construct");
            }
            _ => {
                self.misplaced(
                    scanned.span,
                    "a declaration cannot stand inside a construct, unless that is a `block`",
                );
                return self.declaration(scanned, &mut Vec::new());
            }
        };
        body.extend(kind.map(|kind| Statement { label: scanned.label, name, kind, span: scanned.span }));
        body.extend(end.as_ref().and_then(labelled_continue));
    }

    fn one_line(
        &mut self,
        opens: Opens,
        head: &Scanned,
        action: Scanned,
        hoisted: &mut Hoisted,
    ) -> Option<StatementKind> {
        let mut body = Vec::new();
        if let Some(fault) = action.fault {
            self.errors.extend(head.fault.is_none().then_some(fault));
            return None;
        }
        self.statement(action, &mut body, hoisted);
        if opens == Opens::Forall {
            return Some(StatementKind::Forall {
                header: self.convert(head, statement::forall_header)?,
                body,
            });
        }
        Some(branching(
            opens,
            vec![Branch { condition: self.convert(head, statement::condition)?, body }],
            None,
        ))
    }

    /// Leaves the construct open, except for `do`.
    fn construct(&mut self, opens: Opens, opener: &Scanned, hoisted: &mut Hoisted) -> Option<StatementKind> {
        let open = match opens {
            Opens::If => Open::Fortran(Construct::If),
            Opens::Do(_) => Open::Fortran(Construct::Do),
            Opens::Associate => Open::Fortran(Construct::Associate),
            Opens::Block => Open::Fortran(Construct::Block),
            Opens::Where => Open::Fortran(Construct::Where),
            Opens::Forall => Open::Fortran(Construct::Forall),
            Opens::SelectCase | Opens::SelectType | Opens::SelectRank => Open::Select(opens),
        };
        self.enter(open, opener.span);
        Some(match opens {
            Opens::If | Opens::Where => self.branches(opens, open, opener, hoisted)?,
            Opens::Do(label) => {
                let (control, body) =
                    (self.convert(opener, statement::do_control), self.loop_body(label, opener, hoisted));
                StatementKind::Do(Do { control: control?, body })
            }
            Opens::Associate => {
                let (associations, body) =
                    (self.convert(opener, statement::associations), self.block(hoisted));
                StatementKind::Associate { associations: associations?, body }
            }
            Opens::Block => {
                let (declarations, body) = self.scope();
                StatementKind::Block { declarations, body }
            }
            Opens::Forall => {
                let (header, body) = (self.convert(opener, statement::forall_header), self.block(hoisted));
                StatementKind::Forall { header: header?, body }
            }
            Opens::SelectCase => {
                let selector = self.convert(opener, statement::condition);
                let guards = self.guards(open, opener, statement::case_values, hoisted).into_iter();
                let cases =
                    guards.map(|Guard { test, body, span }| Case { values: test, body, span }).collect();
                StatementKind::SelectCase { selector: selector?, cases }
            }
            Opens::SelectType => {
                let guards = self.guards(open, opener, statement::type_guard, hoisted);
                StatementKind::SelectType { selector: self.convert(opener, statement::selector)?, guards }
            }
            Opens::SelectRank => {
                let guards = self.guards(open, opener, statement::rank_guard, hoisted);
                StatementKind::SelectRank { selector: self.convert(opener, statement::selector)?, guards }
            }
        })
    }

    fn branches(
        &mut self,
        opens: Opens,
        open: Open,
        opener: &Scanned,
        hoisted: &mut Hoisted,
    ) -> Option<StatementKind> {
        let first = (self.convert(opener, statement::condition), self.block(hoisted));
        let (mut branches, mut otherwise) = (vec![first], None);
        while let Some(divider) = self.take_if(|form| open.is_divided_by(form)) {
            self.check_name(opener, divider.name.as_ref());
            if otherwise.is_some() {
                self.misplaced(divider.span, "no branch may follow the one without a condition");
            }
            match divider.tokens.is_empty() && divider.fault.is_none() {
                true => otherwise = Some(self.block(hoisted)),
                false => branches.push((self.convert(&divider, statement::condition), self.block(hoisted))),
            }
        }
        let branches =
            branches.into_iter().map(|(condition, body)| Some(Branch { condition: condition?, body }));
        Some(branching(opens, branches.collect::<Option<_>>()?, otherwise))
    }

    fn guards<Test>(
        &mut self,
        open: Open,
        opener: &Scanned,
        test: fn(&mut Grammar, &Scanned) -> Result<Test>,
        hoisted: &mut Hoisted,
    ) -> Vec<Guard<Test>> {
        if let Some(early) = self.block(hoisted).first() {
            self.misplaced(early.span, "this stands before the first case of its `select`");
        }
        let (mut guards, mut has_default) = (Vec::new(), false);
        while let Some(divider) = self.take_if(|form| open.is_divided_by(form)) {
            self.check_name(opener, divider.name.as_ref());
            if matches!(divider.form, Form::Default(_)) && std::mem::replace(&mut has_default, true) {
                self.misplaced(divider.span, "this `select` already has a default");
            }
            let (test, body) = (self.convert(&divider, test), self.block(hoisted));
            guards.extend(test.map(|test| Guard { test, body, span: divider.span }));
        }
        guards
    }

    fn loop_body(&mut self, last: Option<u32>, opener: &Scanned, hoisted: &mut Hoisted) -> Block {
        let mut body = Vec::new();
        let is_last = |nester: &Self| last.is_some() && nester.last_label.map(|label| label.value) == last;
        while let Some(scanned) = self.take_inner() {
            self.statement(scanned, &mut body, hoisted);
            if is_last(self) {
                self.open.pop();
                return body;
            }
        }
        let next_label = self.next.as_ref().and_then(|next| next.label).map(|label| label.value);
        match last {
            Some(last) if next_label != Some(last) => {
                self.open.pop();
                self.report_unended(
                    Open::Fortran(Construct::Do),
                    opener,
                    format!("no statement with the label {last} ends this `do`"),
                );
            }
            _ => body.extend(self.leave(opener).as_ref().and_then(labelled_continue)),
        }
        body
    }

    fn directive(
        &mut self,
        directive: Directive,
        opener: &Scanned,
        hoisted: &mut Hoisted,
    ) -> Option<StatementKind> {
        use DirectiveKind as D;
        let kind = directive.kind;
        let body = match kind {
            D::Parallel | D::Serial | D::Kernels | D::Data | D::HostData => {
                self.enter(Open::Region(kind), opener.span);
                let body = self.block(hoisted);
                self.leave(opener);
                body
            }
            D::Loop | D::ParallelLoop | D::SerialLoop | D::KernelsLoop => {
                let body = self.governed(
                    Open::Region(kind),
                    directive.span,
                    1,
                    "a `do` loop",
                    |form| matches!(form, Form::Open(Opens::Do(_))),
                    hoisted,
                );
                // People end a combined construct without the word `loop`, too.
                let short = [D::Parallel, D::Serial, D::Kernels]
                    .into_iter()
                    .find(|short| kind.name().starts_with(short.name()));
                if short.is_some()
                    && let Some(end) = self.optional_end(D::Loop, None)
                {
                    let warning = Diagnostic::nonstandard(end.span, format!("`end loop` after `{kind}`"));
                    self.errors.push(warning.with_help(format!("write `end {kind}`, or nothing")));
                }
                self.optional_end(kind, short.filter(|&short| !self.open.contains(&Open::Region(short))));
                body?
            }
            D::Atomic => {
                let captures = directive.clauses.iter().any(|clause| clause.kind == ClauseKind::Capture);
                let (count, what) = if captures { (2, "two assignments") } else { (1, "an assignment") };
                let body = self.governed(
                    Open::Region(kind),
                    directive.span,
                    count,
                    what,
                    |form| *form == Form::Simple(Simple::Assignment),
                    hoisted,
                );
                self.optional_end(kind, None);
                body?
            }
            _ => return Some(StatementKind::Directive(directive)),
        };
        Some(StatementKind::Construct { directive, body })
    }

    /// The `count` statements that must follow a directive.
    pub(super) fn governed(
        &mut self,
        directive: Open,
        span: Span,
        count: usize,
        what: &str,
        fits: fn(&Form) -> bool,
        hoisted: &mut Hoisted,
    ) -> Option<Block> {
        let mut body = Vec::new();
        for _ in 0..count {
            let Some(scanned) = self.take_if(fits) else {
                let mut error = Diagnostic::error(
                    Code::Misplaced,
                    span,
                    format!("`{}` must be followed by {what}", directive.name()),
                );
                if let Some(next) = self.next.as_ref() {
                    error = error.with_label(next.span, "found this");
                }
                if matches!(
                    (directive, self.peek()),
                    (Open::Region(_), Some(Form::OpenMp(_))) | (Open::Omp(_), Some(Form::Directive(_)))
                ) {
                    error = error.with_help(
                        "a statement takes the directives of one model; `-noacc` makes comments of OpenACC's",
                    );
                }
                self.errors.push(error);
                self.unended.push(directive);
                return None;
            };
            self.statement(scanned, &mut body, hoisted);
        }
        (body.len() == count).then_some(body)
    }

    fn optional_end(&mut self, kind: DirectiveKind, other: Option<DirectiveKind>) -> Option<Scanned> {
        // The label of the governed statement may still have to end an enclosing loop.
        let label = self.last_label;
        let end = self.take_if(
            |form| matches!(*form, Form::EndDirective(ended) if ended == kind || Some(ended) == other),
        );
        self.last_label = label;
        end
    }
}

fn branching(opens: Opens, branches: Vec<Branch>, otherwise: Option<Block>) -> StatementKind {
    match opens {
        Opens::Where => StatementKind::Where { branches, otherwise },
        _ => StatementKind::If { branches, otherwise },
    }
}
