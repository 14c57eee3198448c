//! Statements that jump.

use std::collections::BTreeSet;

use super::assignment::assignment;
use super::{Open, Statements};
use crate::diagnostic::Code;
use crate::sema::builder::conversion::Operation;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::expressions::scalar_expr;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Block, Branch, Case, Comparison, ExprId, Label, Stmt, StmtKind, Type, Value};

impl Statements<'_, '_> {
    /// The variable holds the label's number.
    pub fn assign_label(&mut self, label: ast::Label, variable: &ast::Name, span: Span) -> Checked<StmtKind> {
        if !self.labels.defined.contains_key(&label.value) {
            self.labels.jump_target(&mut self.cx.tree, label)?;
        }
        let (variable, number) =
            (label_holder(self.cx, variable)?, self.cx.tree.integer_constant(label.value.into(), label.span));
        assignment(self.cx, variable, number, span)
    }

    pub fn assigned_jump(
        &mut self,
        variable: &ast::Name,
        listed: &[ast::Label],
        span: Span,
    ) -> Checked<StmtKind> {
        let selector = label_holder(self.cx, variable)?;
        let is_wanted = |label: &u32| {
            matches!(self.labels.defined.get(label), Some((_, None)))
                && (listed.is_empty() || listed.iter().any(|it| it.value == *label))
        };
        let assigned = self.labels.assigned.iter().filter(|(name, _)| *name == variable.text);
        let labels: BTreeSet<_> = assigned.map(|(_, label)| label.value).filter(is_wanted).collect();
        let case = |label: u32| Case {
            ranges: vec![(Some(Value::Integer(label.into())), Some(Value::Integer(label.into())))],
            body: vec![Stmt { kind: StmtKind::GoTo(Label(label)), span }],
        };
        let code = Some(
            self.cx
                .tree
                .string_constant(&format!("`{}` holds no label for this `go to`", variable.text), span),
        );
        let default = vec![Stmt { kind: StmtKind::Stop { error: true, code, quiet: None }, span }];
        Ok(StmtKind::SelectCase { selector, cases: labels.into_iter().map(case).collect(), default })
    }

    /// `exit`, or else `cycle`.
    pub fn leave(&mut self, exit: bool, name: Option<&ast::Name>, span: Span) -> Checked<StmtKind> {
        let fresh = Label(100_000 + self.cx.tree.next_number());
        let meant = |open: &&mut Open| {
            name.map_or(open.as_loop.is_some(), |name| open.name.as_ref() == Some(&name.text))
        };
        match self.open.iter_mut().rfind(meant) {
            Some(&mut Open { as_loop: Some(id), .. }) => {
                Ok(if exit { StmtKind::Exit(id) } else { StmtKind::Cycle(id) })
            }
            Some(construct) if exit => Ok(StmtKind::GoTo(*construct.end.get_or_insert(fresh))),
            _ => {
                let named = name.map_or(String::new(), |name| format!(" named `{}`", name.text));
                self.cx.tree.fail(
                    Code::Misplaced,
                    span,
                    format!("this statement is not inside a loop{named}"),
                )
            }
        }
    }

    pub fn computed_jump(&mut self, selector: ExprId, labels: &[ast::Label]) -> Checked<StmtKind> {
        let cases = each(self, (1..).map(Value::Integer).zip(labels), |this, (number, label)| {
            Ok(Case { ranges: vec![(Some(number.clone()), Some(number))], body: this.jump(*label)? })
        })?;
        Ok(StmtKind::SelectCase { selector, cases, default: Vec::new() })
    }

    fn jump(&mut self, label: ast::Label) -> Checked<Block> {
        Ok(vec![Stmt {
            kind: StmtKind::GoTo(self.labels.jump_target(&mut self.cx.tree, label)?),
            span: label.span,
        }])
    }

    pub fn arithmetic_if(
        &mut self,
        value: &ast::Expr,
        labels: &[ast::Label; 3],
        span: Span,
    ) -> Checked<StmtKind> {
        let value = scalar_expr(self.cx, value, "an integer or real", |ty| {
            matches!(ty, Type::Integer(_) | Type::Real(_))
        })?;
        let name = self.cx.hidden_name(value);
        let (named, zero) = (self.cx.tree.variable_expr(name, span), self.cx.tree.integer_constant(0, span));
        let branches = each(
            self,
            [Comparison::Lt, Comparison::Eq].into_iter().zip(labels),
            |this, (comparison, label)| {
                let condition = this.cx.tree.operate(Operation::Compare(comparison), named, zero, span)?;
                Ok(Branch { condition, body: this.jump(*label)? })
            },
        )?;
        let kind = StmtKind::If { branches, otherwise: self.jump(labels[2])? };
        Ok(StmtKind::Associate { names: vec![(name, value)], body: vec![Stmt { kind, span }] })
    }
}

fn label_holder(cx: &mut Context, variable: &ast::Name) -> Checked<ExprId> {
    let written = ast::Expr { kind: ast::ExprKind::Name(variable.text.clone()), span: variable.span };
    scalar_expr(cx, &written, "a default integer", |ty| matches!(ty, Type::Integer(4..)))
}
