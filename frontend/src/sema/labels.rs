//! The labels of one procedure.

use std::collections::{HashMap, HashSet};

use super::builder::Builder;
use super::checked::Checked;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue, StatementKind};
use crate::tree::{Label, Stmt, StmtKind};

#[derive(Default)]
pub struct Labels {
    /// Each label, with the text of its statement if that is a `format`.
    pub defined: HashMap<u32, (Span, Option<String>)>,
    pub jumped_to: HashSet<u32>,
    /// Those that an `assign` statement gives to a variable.
    pub assigned: Vec<(String, ast::Label)>,
}

impl Labels {
    pub fn gather(&mut self, tree: &mut Builder, statements: &[ast::Statement]) {
        for statement in statements {
            if let Some(label) = statement.label {
                let format =
                    if let StatementKind::Format(text) = &statement.kind { Some(text.clone()) } else { None };
                if let Some((first, _)) = self.defined.insert(label.value, (label.span, format)) {
                    let error = Diagnostic::error(
                        Code::Label,
                        label.span,
                        format!("label {} is defined twice", label.value),
                    );
                    tree.report(error.with_label(first, "first defined here"));
                }
            }
            if let StatementKind::AssignLabel { label, variable } = &statement.kind {
                self.assigned.push((variable.text.clone(), *label));
            }
            self.jumped_to.extend(jumps(&statement.kind).iter().map(|label| label.value));
            inner_blocks(&statement.kind).into_iter().for_each(|block| self.gather(tree, block));
        }
    }

    /// The statement that marks a label, if anything jumps to it.
    pub fn landing(&self, label: Option<ast::Label>) -> Option<Stmt> {
        let label = label.filter(|label| self.jumped_to.contains(&label.value))?;
        Some(Stmt { kind: StmtKind::Label(Label(label.value)), span: label.span })
    }

    pub fn jump_target(&self, tree: &mut Builder, label: ast::Label) -> Checked<Label> {
        match self.defined.get(&label.value) {
            Some((_, None)) => Ok(Label(label.value)),
            _ => tree.fail(
                Code::Label,
                label.span,
                format!("no executable statement has the label {}", label.value),
            ),
        }
    }

    pub fn format_text(&self, tree: &mut Builder, label: ast::Label) -> Checked<String> {
        match self.defined.get(&label.value) {
            Some((_, Some(text))) => Ok(text.clone()),
            _ => tree.fail(
                Code::Label,
                label.span,
                format!("no `format` statement has the label {}", label.value),
            ),
        }
    }
}

pub fn alternate_label(argument: &ast::Argument) -> Option<ast::Label> {
    if let ArgumentValue::AlternateReturn(label) = argument.value { Some(label) } else { None }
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
        | StatementKind::OpenMp { body, .. }
        | StatementKind::Construct { body, .. } => vec![body],
        _ => Vec::new(),
    }
}

/// A specifier's value, read as a label.
pub fn as_label(argument: &ast::Argument) -> Option<ast::Label> {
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
        StatementKind::Call { arguments, .. } => arguments.iter().filter_map(alternate_label).collect(),
        StatementKind::ComputedGoTo { labels, .. } => labels.clone(),
        StatementKind::ArithmeticIf { labels, .. } => labels.to_vec(),
        StatementKind::Io(io) => io.specifiers.iter().filter(is_jump).filter_map(as_label).collect(),
        _ => Vec::new(),
    }
}
