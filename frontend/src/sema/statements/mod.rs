//! Blocks, simple statements, and the constructs that branch or loop.

mod allocation;
mod assignment;
mod call;
mod concurrent;
mod construct;
mod jump;
mod lossy;
mod openmp;
mod real_loop;
mod select_case;

use self::allocation::{allocate, deallocate};
use self::assignment::{assignment, nullify, pointer_assignment};
use self::call::{alternate_return, choose_way_out};
use crate::sema::io::on_device::without_library;
use crate::sema::openmp::target_schedule::Offload;

use crate::sema::checked::{Checked, Reported, each};
use crate::sema::context::Context;
use crate::sema::context::scopes::ScopeKind;
use crate::sema::context::symbol::ScopeId;
use crate::sema::directives;
use crate::sema::expressions::loop_control::counted_control;
use crate::sema::expressions::statement_function::statement_function;
use crate::sema::expressions::{integer_expr, logical_expr, resolve_expr, scalar_expr};
use crate::sema::io::io_statement;
use crate::sema::labels::Labels;
use crate::source::Span;
use crate::syntax::ast::{self, DoControl, StatementKind};
use crate::tree::{Block, Branch, Do, ExprId, Label, LoopId, Stmt, StmtKind, Type, acc};

struct Open {
    name: Option<String>,
    as_loop: Option<LoopId>,
    /// Where an `exit` goes, if there is one and this is not a loop.
    end: Option<Label>,
}

/// Analyses the statements of one procedure.
struct Statements<'c, 'a> {
    cx: &'c mut Context<'a>,
    labels: Labels,
    /// The constructs around the current statement, outermost first.
    open: Vec<Open>,
    /// How many statements were left out for an error.
    lost: usize,
    /// In a compute construct.
    is_in_region: bool,
    /// Inside a `target` region.
    offload: Option<Offload>,
    /// The closest of OpenMP's host constructs is a `parallel`.
    is_in_team: bool,
}

pub struct Body {
    pub statements: Block,
    pub errors: usize,
    /// No statement was left out.
    pub is_whole: bool,
}

/// `start` is the label of the `entry` that this way into the procedure has.
pub fn procedure_body(
    cx: &mut Context,
    mut statements: &[ast::Statement],
    mut start: Option<ast::Label>,
) -> Body {
    let mut labels = Labels::default();
    labels.gather(&mut cx.tree, statements);
    while let [first, rest @ ..] = statements {
        if first.label.is_some_and(ast::Label::is_of_entry) {
            // Nothing is executed before this entry.
            start = start.filter(|_| first.label != start);
        } else if !matches!(first.kind, StatementKind::Format(_))
            && !statement_function(cx, first).unwrap_or(true)
        {
            break;
        }
        statements = rest;
    }
    let reported = cx.tree.diagnostics.len();
    let zero = cx.tree.integer_constant(0, Span::default());
    labels.jumped_to.extend(start.map(|label| label.value));
    let jump = start.map(|label| Stmt { kind: StmtKind::GoTo(Label(label.value)), span: label.span });
    let way_out = choose_way_out(cx, zero);
    let mut body = Statements {
        cx,
        labels,
        open: Vec::new(),
        lost: 0,
        is_in_region: false,
        offload: None,
        is_in_team: false,
    };
    Body {
        statements: way_out.into_iter().chain(jump).chain(body.block(statements)).collect(),
        errors: body.cx.tree.diagnostics[reported..].iter().filter(|it| it.is_error()).count(),
        is_whole: body.lost == 0,
    }
}

impl Statements<'_, '_> {
    fn within<T>(&mut self, scope: ScopeId, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.cx.enter(scope);
        let result = run(self);
        self.cx.enter(outer);
        result
    }

    fn in_construct<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.cx.scopes.new_scope(ScopeKind::Construct, "");
        self.within(scope, run)
    }

    /// A statement with an error is left out.
    fn block(&mut self, statements: &[ast::Statement]) -> Block {
        let mut block = Vec::with_capacity(statements.len());
        for statement in statements {
            crate::source::progress::reach(statement.span);
            block.extend(self.labels.landing(statement.label));
            let as_loop =
                matches!(statement.kind, StatementKind::Do(_)).then(|| LoopId(self.cx.tree.next_number()));
            self.open.push(Open {
                name: statement.name.as_ref().map(|name| name.text.clone()),
                as_loop,
                end: None,
            });
            self.cx.scopes.here_mut().extent = self.cx.scopes.here().extent.to(statement.span);
            let kind = self.statement(statement, as_loop).map_err(|_| self.lost += 1).ok().flatten();
            let end = self.open.pop().and_then(|open| open.end).map(StmtKind::Label);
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
                let (target, value) = (resolve_expr(self.cx, target), resolve_expr(self.cx, value));
                assignment(self.cx, target?, value?, span)
            }
            StatementKind::PointerAssignment { pointer, target } => {
                pointer_assignment(self.cx, pointer, target)
            }
            StatementKind::Nullify(pointers) => nullify(self.cx, pointers),
            StatementKind::Call { procedure, arguments } => self.call_statement(procedure, arguments, span),
            StatementKind::If { branches, otherwise } => {
                let branches = self.branches(branches, logical_expr);
                let otherwise = self.block(otherwise.as_deref().unwrap_or_default());
                Ok(StmtKind::If { branches: branches?, otherwise })
            }
            StatementKind::Do(construct) => self.do_loop(as_loop.ok_or(Reported)?, construct, span),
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
                allocate(self.cx, type_spec.as_ref(), objects, options)
            }
            StatementKind::Deallocate { objects, options } => deallocate(self.cx, objects, options),
            StatementKind::Io(io) => {
                let kind = io_statement(self.cx, &self.labels, io, span)?;
                if self.is_in_region || self.offload.is_some() || self.is_in_routine() {
                    without_library(self.cx, kind, span)
                } else {
                    Ok(kind)
                }
            }
            StatementKind::Cycle(name) => self.leave(false, name.as_ref(), span),
            StatementKind::Exit(name) => self.leave(true, name.as_ref(), span),
            StatementKind::GoTo(label) => {
                self.labels.jump_target(&mut self.cx.tree, *label).map(StmtKind::GoTo)
            }
            StatementKind::ComputedGoTo { labels, selector } => {
                integer_expr(self.cx, selector).and_then(|selector| self.computed_jump(selector, labels))
            }
            StatementKind::AssignLabel { label, variable } => self.assign_label(*label, variable, span),
            StatementKind::AssignedGoTo { variable, labels } => self.assigned_jump(variable, labels, span),
            StatementKind::ArithmeticIf { value, labels } => self.arithmetic_if(value, labels, span),
            StatementKind::Return(None) => Ok(StmtKind::Return),
            StatementKind::Return(Some(number)) => alternate_return(self.cx, number, span),
            StatementKind::Stop { error, code, quiet } => {
                let is_code = |ty| matches!(ty, Type::Integer(_) | Type::Character(..));
                let code = code
                    .as_ref()
                    .map(|code| scalar_expr(self.cx, code, "an integer or character", is_code))
                    .transpose()?;
                Ok(StmtKind::Stop {
                    error: *error,
                    code,
                    quiet: quiet.as_ref().map(|it| logical_expr(self.cx, it)).transpose()?,
                })
            }
            StatementKind::OpenMp { directive, body } => self.openmp(directive, body),
            StatementKind::Directive(directive) => self.construct(directive, &[]),
            StatementKind::Construct { directive, body } => self.construct(directive, body),
        };
        kind.map(Some)
    }

    fn construct(&mut self, directive: &ast::Directive, body: &[ast::Statement]) -> Checked<StmtKind> {
        let (constructs, lost) = (directives::open(self.cx, directive), self.lost);
        let outer = self.is_in_region;
        self.is_in_region |= constructs.iter().flatten().any(|it| matches!(it.kind, acc::Kind::Compute(_)));
        let body = self.block(body);
        self.is_in_region = outer;
        if self.lost > lost && directive.kind != ast::DirectiveKind::Data {
            return Err(Reported);
        }
        directives::close(&mut self.cx.tree, directive, constructs?, body)
    }

    fn branches(
        &mut self,
        branches: &[ast::Branch],
        condition: fn(&mut Context, &ast::Expr) -> Checked<ExprId>,
    ) -> Checked<Vec<Branch>> {
        each(self, branches, |this, branch| {
            let (condition, body) = (condition(this.cx, &branch.condition), this.block(&branch.body));
            Ok(Branch { condition: condition?, body })
        })
    }

    fn do_loop(&mut self, id: LoopId, construct: &ast::Do, span: Span) -> Checked<StmtKind> {
        match &construct.control {
            DoControl::Forever => {
                Ok(StmtKind::While { id, condition: None, body: self.block(&construct.body) })
            }
            DoControl::While(condition) => {
                let (condition, body) = (logical_expr(self.cx, condition), self.block(&construct.body));
                Ok(StmtKind::While { id, condition: Some(condition?), body })
            }
            DoControl::Counted(control) => {
                if let Ok(variable) = self.cx.variable_named(&control.variable)
                    && let (Type::Real(_), 0) = (self.cx.tree[variable].ty, self.cx.tree[variable].rank())
                {
                    return self.real_loop(id, variable, control, &construct.body, span);
                }
                let control = counted_control(self.cx, control);
                let outer = self.cx.constructs.loop_variables.len();
                self.cx.constructs.loop_variables.extend(control.map(|control| control.variable));
                let body = self.block(&construct.body);
                self.cx.constructs.loop_variables.truncate(outer);
                Ok(StmtKind::Do(Do { id, control: control?, body }))
            }
            DoControl::Concurrent { header, locality } => {
                self.do_concurrent(id, header, locality, &construct.body, span)
            }
        }
    }
}
