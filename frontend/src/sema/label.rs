//! Labels, and what else is known about the statements of one procedure.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue, StatementKind};
use crate::tree::{Block, Case, ExprId, Label, LoopId, Stmt, StmtKind, Type, Value, VarId};

#[derive(Default)]
pub(super) struct Body {
    /// Each label, with the text of its statement if that is a `format`.
    labels: HashMap<u32, (Span, Option<String>)>,
    jumped_to: HashSet<u32>,
    /// Those that an `assign` statement gives to a variable.
    assigned: Vec<(String, ast::Label)>,
    /// The constructs around the current statement, outermost first.
    pub(super) open: Vec<Open>,
    pub(super) loop_variables: Vec<VarId>,
}

pub(super) struct Open {
    pub(super) name: Option<String>,
    pub(super) as_loop: Option<LoopId>,
    /// Where an `exit` goes, if there is one and this is not a loop.
    pub(super) end: Option<Label>,
}

fn inner_blocks(statement: &StatementKind) -> Vec<&ast::Block> {
    match statement {
        StatementKind::If { branches, otherwise } | StatementKind::Where { branches, otherwise } => {
            branches.iter().map(|branch| &branch.body).chain(otherwise).collect()
        }
        StatementKind::SelectCase { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        StatementKind::SelectType { guards, .. } => guards.iter().map(|guard| &guard.body).collect(),
        StatementKind::SelectRank { guards, .. } => guards.iter().map(|guard| &guard.body).collect(),
        StatementKind::Do(ast::Do { body, .. })
        | StatementKind::Associate { body, .. }
        | StatementKind::Block { body, .. }
        | StatementKind::Forall { body, .. }
        | StatementKind::Construct { body, .. } => vec![body],
        _ => Vec::new(),
    }
}

/// A specifier's value, read as a label.
pub(super) fn as_label(argument: &ast::Argument) -> Option<ast::Label> {
    match argument.value {
        ArgumentValue::Expr(ast::Expr { kind: ast::ExprKind::Integer { value, .. }, span }) => {
            Some(ast::Label { value: u32::try_from(value).ok()?, span })
        }
        _ => None,
    }
}

fn jumps(statement: &StatementKind) -> Vec<ast::Label> {
    let is_jump = |it: &&ast::Argument| {
        it.keyword.as_ref().is_some_and(|keyword| ["err", "end", "eor"].contains(&keyword.text.as_str()))
    };
    match statement {
        StatementKind::GoTo(label) | StatementKind::AssignLabel { label, .. } => vec![*label],
        StatementKind::Call { arguments, .. } => {
            arguments.iter().filter_map(super::alternate::alternate_label).collect()
        }
        StatementKind::ComputedGoTo { labels, .. } => labels.clone(),
        StatementKind::ArithmeticIf { labels, .. } => labels.to_vec(),
        StatementKind::Io(io) => io.specifiers.iter().filter(is_jump).filter_map(as_label).collect(),
        _ => Vec::new(),
    }
}

impl Sema<'_> {
    pub(super) fn procedure_statements(
        &mut self,
        mut statements: &[ast::Statement],
        mut start: Option<ast::Label>,
    ) -> Block {
        self.body = Body::default();
        self.gather_labels(statements);
        while let [first, rest @ ..] = statements {
            if first.label.is_some_and(ast::Label::is_of_entry) {
                // Nothing is executed before this entry.
                start = start.filter(|_| first.label != start);
            } else if !matches!(first.kind, StatementKind::Format(_))
                && !self.statement_function(first).unwrap_or(true)
            {
                break;
            }
            statements = rest;
        }
        let (errors, lost) = (self.diagnostics.len(), self.lost_statements);
        let zero = self.integer_constant(0, Span::default());
        self.body.jumped_to.extend(start.map(|label| label.value));
        let jump = start.map(|label| Stmt { kind: StmtKind::GoTo(Label(label.value)), span: label.span });
        let block: Block =
            self.choose_way_out(zero).into_iter().chain(jump).chain(self.block(statements)).collect();
        // A statement with an error may have taken labels with it.
        if self.lost_statements == lost && !self.body.jumped_to.is_empty() {
            self.check_jumps(&block, &mut HashSet::new());
        }
        self.errors_in_statements += self.diagnostics[errors..].iter().filter(|it| it.is_error()).count();
        block
    }

    fn gather_labels(&mut self, statements: &[ast::Statement]) {
        for statement in statements {
            if let Some(label) = statement.label {
                let format =
                    if let StatementKind::Format(text) = &statement.kind { Some(text.clone()) } else { None };
                if let Some((first, _)) = self.body.labels.insert(label.value, (label.span, format)) {
                    let error = Diagnostic::error(
                        Code::Label,
                        label.span,
                        format!("label {} is defined twice", label.value),
                    );
                    self.report(error.with_label(first, "first defined here"));
                }
            }
            if let StatementKind::AssignLabel { label, variable } = &statement.kind {
                self.body.assigned.push((variable.text.clone(), *label));
            }
            self.body.jumped_to.extend(jumps(&statement.kind).iter().map(|label| label.value));
            inner_blocks(&statement.kind).into_iter().for_each(|block| self.gather_labels(block));
        }
    }

    fn check_jumps(&mut self, block: &[Stmt], reachable: &mut HashSet<Label>) {
        let own = || {
            block
                .iter()
                .filter_map(|it| if let StmtKind::Label(label) = it.kind { Some(label) } else { None })
        };
        reachable.extend(own());
        for statement in block {
            for Label(number) in
                statement.kind.jump_targets().into_iter().filter(|label| !reachable.contains(label))
            {
                let place = self.body.labels.get(&number).map_or(Span::default(), |(span, _)| *span);
                let error = Diagnostic::error(
                    Code::Label,
                    statement.span,
                    format!("label {number} is inside a block, which cannot be jumped into"),
                );
                self.report(error.with_label(place, "the label"));
            }
            statement.kind.blocks().into_iter().for_each(|inner| self.check_jumps(inner, reachable));
        }
        own().for_each(|label| _ = reachable.remove(&label));
    }

    /// The statement that marks a label, if anything jumps to it.
    pub(super) fn landing(&self, label: Option<ast::Label>) -> Option<Stmt> {
        let label = label.filter(|label| self.body.jumped_to.contains(&label.value))?;
        Some(Stmt { kind: StmtKind::Label(Label(label.value)), span: label.span })
    }

    pub(super) fn jump_target(&mut self, label: ast::Label) -> Checked<Label> {
        match self.body.labels.get(&label.value) {
            Some((_, None)) => Ok(Label(label.value)),
            _ => self.fail(
                Code::Label,
                label.span,
                format!("no executable statement has the label {}", label.value),
            ),
        }
    }

    pub(super) fn format_text(&mut self, label: ast::Label) -> Checked<String> {
        match self.body.labels.get(&label.value) {
            Some((_, Some(text))) => Ok(text.clone()),
            _ => self.fail(
                Code::Label,
                label.span,
                format!("no `format` statement has the label {}", label.value),
            ),
        }
    }

    /// The variable holds the label's number.
    pub(super) fn assign_label(
        &mut self,
        label: ast::Label,
        variable: &ast::Name,
        span: Span,
    ) -> Checked<StmtKind> {
        if !self.body.labels.contains_key(&label.value) {
            self.jump_target(label)?;
        }
        let (variable, number) =
            (self.label_holder(variable)?, self.integer_constant(label.value.into(), label.span));
        self.assignment(variable, number, span)
    }

    fn label_holder(&mut self, variable: &ast::Name) -> Checked<ExprId> {
        let written = ast::Expr { kind: ast::ExprKind::Name(variable.text.clone()), span: variable.span };
        self.scalar(&written, "a default integer", |ty| matches!(ty, Type::Integer(4..)))
    }

    pub(super) fn assigned_jump(
        &mut self,
        variable: &ast::Name,
        listed: &[ast::Label],
        span: Span,
    ) -> Checked<StmtKind> {
        let selector = self.label_holder(variable)?;
        let is_wanted = |label: &u32| {
            matches!(self.body.labels.get(label), Some((_, None)))
                && (listed.is_empty() || listed.iter().any(|it| it.value == *label))
        };
        let assigned = self.body.assigned.iter().filter(|(name, _)| *name == variable.text);
        let labels: BTreeSet<_> = assigned.map(|(_, label)| label.value).filter(is_wanted).collect();
        let case = |label: u32| Case {
            ranges: vec![(Some(Value::Integer(label.into())), Some(Value::Integer(label.into())))],
            body: vec![Stmt { kind: StmtKind::GoTo(Label(label)), span }],
        };
        let code =
            Some(self.string_constant(&format!("`{}` holds no label for this `go to`", variable.text), span));
        let default = vec![Stmt { kind: StmtKind::Stop { error: true, code, quiet: None }, span }];
        Ok(StmtKind::SelectCase { selector, cases: labels.into_iter().map(case).collect(), default })
    }

    /// `exit`, or else `cycle`.
    pub(super) fn leave(&mut self, exit: bool, name: Option<&ast::Name>, span: Span) -> Checked<StmtKind> {
        let fresh = Label(100_000 + self.next_number());
        let meant = |open: &&mut Open| {
            name.map_or(open.as_loop.is_some(), |name| open.name.as_ref() == Some(&name.text))
        };
        match self.body.open.iter_mut().rfind(meant) {
            Some(&mut Open { as_loop: Some(id), .. }) => {
                Ok(if exit { StmtKind::Exit(id) } else { StmtKind::Cycle(id) })
            }
            Some(construct) if exit => Ok(StmtKind::GoTo(*construct.end.get_or_insert(fresh))),
            _ => {
                let named = name.map_or(String::new(), |name| format!(" named `{}`", name.text));
                self.fail(Code::Misplaced, span, format!("this statement is not inside a loop{named}"))
            }
        }
    }
}
