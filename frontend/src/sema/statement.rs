//! Blocks, simple statements, and the constructs that branch or loop.

use super::fold::compare;
use super::label::Open;
use super::operator::Operation;
use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue, DoControl, StatementKind};
use crate::tree::{
    Block, Branch, Case, Comparison, Do, Entity, ExprId, LoopId, Shape, Stmt, StmtKind, Storage, Type, Value,
};

type CaseRange = (Option<Value>, Option<Value>);

/// The part of a range that a selector of this type can reach.
fn within_kind((low, high): CaseRange, ty: Type) -> CaseRange {
    let Type::Integer(kind) = ty else { return (low, high) };
    let number =
        |bound: Option<Value>, open| if let Some(Value::Integer(number)) = bound { number } else { open };
    let [least, most] = [i128::MIN, i128::MAX].map(|limit| limit >> (128 - 8 * kind));
    (Some(Value::Integer(number(low, least).max(least))), Some(Value::Integer(number(high, most).min(most))))
}

impl Sema<'_> {
    /// A statement with an error is left out.
    pub(super) fn block(&mut self, statements: &[ast::Statement]) -> Block {
        let mut block = Vec::with_capacity(statements.len());
        for statement in statements {
            crate::source::progress::reach(statement.span);
            block.extend(self.landing(statement.label));
            let as_loop = matches!(statement.kind, StatementKind::Do(_)).then(|| LoopId(self.next_number()));
            self.body.open.push(Open {
                name: statement.name.as_ref().map(|name| name.text.clone()),
                as_loop,
                end: None,
            });
            self.here_mut().extent = self.here().extent.to(statement.span);
            let kind =
                self.statement(statement, as_loop).map_err(|_| self.lost_statements += 1).ok().flatten();
            let end = self.body.open.pop().and_then(|open| open.end).map(StmtKind::Label);
            block.extend(kind.into_iter().chain(end).map(|kind| Stmt { kind, span: statement.span }));
        }
        block
    }

    fn statement(
        &mut self,
        statement: &ast::Statement,
        as_loop: Option<LoopId>,
    ) -> Checked<Option<StmtKind>> {
        let span = statement.span;
        let kind = match &statement.kind {
            StatementKind::Continue | StatementKind::Format(_) => return Ok(None),
            StatementKind::Assignment { target, value } => {
                let (target, value) = (self.expr(target), self.expr(value));
                self.assignment(target?, value?, span)
            }
            StatementKind::PointerAssignment { pointer, target } => self.pointer_assignment(pointer, target),
            StatementKind::Nullify(pointers) => self.nullify(pointers),
            StatementKind::Call { procedure, arguments } => self.call_statement(procedure, arguments, span),
            StatementKind::If { branches, otherwise } => {
                let branches = self.branches(branches, Self::logical_expr);
                let otherwise = self.block(otherwise.as_deref().unwrap_or_default());
                Ok(StmtKind::If { branches: branches?, otherwise })
            }
            StatementKind::Do(construct) => self.do_loop(as_loop.ok_or(super::Reported)?, construct, span),
            StatementKind::SelectCase { selector, cases } => self.select_case(selector, cases),
            StatementKind::SelectType { selector, guards } => self.select_type(selector, guards),
            StatementKind::SelectRank { selector, guards } => self.select_rank(selector, guards),
            StatementKind::Associate { associations, body } => self.associate(associations, body),
            StatementKind::Block { declarations, body } => Ok(self.block_construct(declarations, body, span)),
            StatementKind::Where { branches, otherwise } => {
                self.where_construct(branches, otherwise.as_deref().unwrap_or_default())
            }
            StatementKind::Forall { header, body } => self.forall(header, body),
            StatementKind::Allocate { type_spec, objects, options } => {
                self.allocate(type_spec.as_ref(), objects, options)
            }
            StatementKind::Deallocate { objects, options } => self.deallocate(objects, options),
            StatementKind::Io(io) => self.io_statement(io, span),
            StatementKind::Cycle(name) => self.leave(false, name.as_ref(), span),
            StatementKind::Exit(name) => self.leave(true, name.as_ref(), span),
            StatementKind::GoTo(label) => self.jump_target(*label).map(StmtKind::GoTo),
            StatementKind::ComputedGoTo { labels, selector } => {
                self.integer_expr(selector).and_then(|selector| self.computed_jump(selector, labels))
            }
            StatementKind::AssignLabel { label, variable } => self.assign_label(*label, variable, span),
            StatementKind::AssignedGoTo { variable, labels } => self.assigned_jump(variable, labels, span),
            StatementKind::ArithmeticIf { value, labels } => self.arithmetic_if(value, labels, span),
            StatementKind::Return(None) => Ok(StmtKind::Return),
            StatementKind::Return(Some(number)) => self.alternate_return(number, span),
            StatementKind::Stop { error, code, quiet } => {
                let is_code = |ty| matches!(ty, Type::Integer(_) | Type::Character(..));
                let code = code
                    .as_ref()
                    .map(|code| self.scalar(code, "an integer or character", is_code))
                    .transpose()?;
                Ok(StmtKind::Stop {
                    error: *error,
                    code,
                    quiet: quiet.as_ref().map(|it| self.logical_expr(it)).transpose()?,
                })
            }
            StatementKind::Directive(directive) => self.executable_directive(directive, None),
            StatementKind::Construct { directive, body } => self.executable_directive(directive, Some(body)),
        };
        kind.map(Some)
    }

    pub(super) fn branches(
        &mut self,
        branches: &[ast::Branch],
        condition: fn(&mut Self, &ast::Expr) -> Checked<ExprId>,
    ) -> Checked<Vec<Branch>> {
        self.each(branches, |sema, branch| {
            let (condition, body) = (condition(sema, &branch.condition), sema.block(&branch.body));
            Ok(Branch { condition: condition?, body })
        })
    }

    pub(super) fn computed_jump(&mut self, selector: ExprId, labels: &[ast::Label]) -> Checked<StmtKind> {
        let cases = self.each((1..).map(Value::Integer).zip(labels), |sema, (number, label)| {
            Ok(Case { ranges: vec![(Some(number.clone()), Some(number))], body: sema.jump(*label)? })
        })?;
        Ok(StmtKind::SelectCase { selector, cases, default: Vec::new() })
    }

    fn jump(&mut self, label: ast::Label) -> Checked<Block> {
        Ok(vec![Stmt { kind: StmtKind::GoTo(self.jump_target(label)?), span: label.span }])
    }

    fn arithmetic_if(
        &mut self,
        value: &ast::Expr,
        labels: &[ast::Label; 3],
        span: Span,
    ) -> Checked<StmtKind> {
        let value =
            self.scalar(value, "an integer or real", |ty| matches!(ty, Type::Integer(_) | Type::Real(_)))?;
        self.evaluated_once(value, |sema, value| {
            let zero = sema.integer_constant(0, span);
            let branches = sema.each(
                [Comparison::Lt, Comparison::Eq].into_iter().zip(labels),
                |sema, (comparison, label)| {
                    Ok(Branch {
                        condition: sema.operate(Operation::Compare(comparison), value, zero, span)?,
                        body: sema.jump(*label)?,
                    })
                },
            )?;
            Ok(StmtKind::If { branches, otherwise: sema.jump(labels[2])? })
        })
    }

    /// A statement that uses a value more than once.
    pub(super) fn evaluated_once(
        &mut self,
        value: ExprId,
        build: impl FnOnce(&mut Self, ExprId) -> Checked<StmtKind>,
    ) -> Checked<StmtKind> {
        let (name, span) = (self.hidden_name(value), self.span(value));
        let designator = self.variable_expr(name, span);
        Ok(StmtKind::Associate {
            names: vec![(name, value)],
            body: vec![Stmt { kind: build(self, designator)?, span }],
        })
    }

    pub(super) fn hidden_name(&mut self, value: ExprId) -> crate::tree::VarId {
        let shape = if self.rank(value) == 0 { Shape::Scalar } else { Shape::Deferred(self.rank(value)) };
        self.unlisted_variable(
            Entity::new("value", self.span(value), self.ty(value), shape),
            Storage::Associate,
        )
    }

    fn do_loop(&mut self, id: LoopId, construct: &ast::Do, span: Span) -> Checked<StmtKind> {
        match &construct.control {
            DoControl::Forever => {
                Ok(StmtKind::While { id, condition: None, body: self.block(&construct.body) })
            }
            DoControl::While(condition) => {
                let (condition, body) = (self.logical_expr(condition), self.block(&construct.body));
                Ok(StmtKind::While { id, condition: Some(condition?), body })
            }
            DoControl::Counted(control) => {
                if let Ok(variable) = self.variable_named(&control.variable)
                    && let (Type::Real(_), 0) = (self.program[variable].ty, self.program[variable].rank())
                {
                    return self.real_loop(id, variable, control, &construct.body, span);
                }
                let control = self.counted(control);
                let outer = self.body.loop_variables.len();
                self.body.loop_variables.extend(control.map(|control| control.variable));
                let body = self.block(&construct.body);
                self.body.loop_variables.truncate(outer);
                Ok(StmtKind::Do(Do { id, control: control?, body }))
            }
            DoControl::Concurrent { header, locality } => {
                self.do_concurrent(id, header, locality, &construct.body, span)
            }
        }
    }

    /// The control of a loop whose variable is an ordinary one.
    pub(super) fn counted(&mut self, control: &ast::LoopControl) -> Checked<crate::tree::LoopControl> {
        let variable = self.variable_named(&control.variable)?;
        let designator = self.variable_expr(variable, control.variable.span);
        self.require_definable(designator, false)?;
        self.loop_control(variable, control)
    }

    fn select_case(&mut self, selector: &ast::Expr, written: &[ast::Case]) -> Checked<StmtKind> {
        let selectable = |ty| matches!(ty, Type::Integer(_) | Type::Logical(_) | Type::Character(..));
        let selector = self.scalar(selector, "an integer, logical or character", selectable);
        let (mut seen, mut default) = (Vec::new(), None);
        let cases = self.each(written, |sema, case| {
            let body = sema.block(&case.body);
            if !case.values.is_empty() {
                let ranges = sema.each(&case.values, |sema, value| {
                    sema.case_range(value, sema.ty(selector?), &mut seen)
                })?;
                let ranges: Vec<_> = ranges.into_iter().flatten().collect();
                return Ok((!ranges.is_empty()).then_some(Case { ranges, body }));
            }
            match default.replace(body) {
                Some(_) => sema.fail(Code::Misplaced, case.span, "there is already a `case default`"),
                None => Ok(None),
            }
        });
        Ok(StmtKind::SelectCase {
            selector: selector?,
            cases: cases?.into_iter().flatten().collect(),
            default: default.unwrap_or_default(),
        })
    }

    /// `None` for a range that holds nothing.
    fn case_range(
        &mut self,
        written: &ast::Argument,
        ty: Type,
        seen: &mut Vec<(CaseRange, Span)>,
    ) -> Checked<Option<CaseRange>> {
        let mut value = |expr: &ast::Expr| {
            let id = self.scalar(expr, &self.spell(ty.without_length()), |it| {
                std::mem::discriminant(&it) == std::mem::discriminant(&ty)
            })?;
            let id = self.convert(id, if let Type::Integer(_) = ty { Type::Integer(16) } else { ty })?;
            self.constant_value(id)
        };
        let range = match &written.value {
            ArgumentValue::Expr(only) => value(only).map(|only| (Some(only.clone()), Some(only)))?,
            ArgumentValue::Range(range) if !matches!(ty, Type::Logical(_)) => (
                range.lower.as_ref().map(&mut value).transpose()?,
                range.upper.as_ref().map(&mut value).transpose()?,
            ),
            _ => return self.fail(Code::TypeMismatch, written.span, "expected a value"),
        };
        let range = within_kind(range, ty);
        let ordered = |low: &Option<Value>, high: &Option<Value>| {
            low.as_ref()
                .zip(high.as_ref())
                .is_none_or(|(low, high)| compare(Comparison::Le, low, high) == Some(true))
        };
        if !ordered(&range.0, &range.1) {
            return Ok(None);
        }
        if let Some(&(_, first)) =
            seen.iter().find(|(other, _)| ordered(&range.0, &other.1) && ordered(&other.0, &range.1))
        {
            let error = Diagnostic::error(Code::Constant, written.span, "this case overlaps an earlier one");
            return Err(self.report(error.with_label(first, "the earlier case")));
        }
        seen.push((range.clone(), written.span));
        Ok(Some(range))
    }
}
