//! Generic traversals.

use super::*;
use crate::source::Span;

/// Visits each statement of a block and of the blocks inside it, parents first.
pub fn walk_statements<'a>(block: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
    for statement in block {
        visit(statement);
        for inner in statement.kind.blocks() {
            walk_statements(inner, visit);
        }
    }
}

impl Program {
    /// Visits an expression and all those inside it, parents first.
    pub fn walk_expr(&self, expr: ExprId, visit: &mut dyn FnMut(ExprId)) {
        visit(expr);
        self[expr].kind.for_each_child(&mut |child| self.walk_expr(child, visit));
    }

    /// Whether `test` holds for an expression or for one inside it.
    pub fn any_part(&self, expr: ExprId, test: impl Fn(ExprId) -> bool) -> bool {
        let mut found = false;
        self.walk_expr(expr, &mut |part| found |= test(part));
        found
    }

    /// Adds the calls of a statement itself, not those of its blocks.
    pub fn own_calls<'a>(&'a self, statement: &'a Stmt, calls: &mut Vec<(&'a Call, Span)>) {
        if let StmtKind::Call(call) = &statement.kind {
            calls.push((call, statement.span));
        }
        statement.kind.for_each_expr(&mut |expr| self.calls_in(expr, calls));
    }

    pub fn block_calls<'b>(&'b self, block: &'b [Stmt]) -> Vec<(&'b Call, Span)> {
        let mut calls = Vec::new();
        walk_statements(block, &mut |statement| self.own_calls(statement, &mut calls));
        calls
    }

    pub fn calls_in<'a>(&'a self, expr: ExprId, calls: &mut Vec<(&'a Call, Span)>) {
        self.walk_expr(expr, &mut |part| {
            if let ExprKind::Call(call) = &self[part].kind {
                calls.push((call, self[part].span));
            }
        });
    }

    /// Visits every expression in a block, at any depth. Declarations' bounds are not among them.
    pub fn walk_block_exprs(&self, block: &[Stmt], visit: &mut dyn FnMut(ExprId)) {
        walk_statements(block, &mut |statement| {
            statement.kind.for_each_expr(&mut |expr| self.walk_expr(expr, visit));
        });
    }
}

macro_rules! child_blocks {
    ($statement:expr, $iter:ident, $acc:ident, $($borrow:tt)+) => {
        match $statement {
            StmtKind::If { branches, otherwise } | StmtKind::Where { branches, otherwise } => {
                branches.$iter().map(|branch| $($borrow)+ branch.body).chain([otherwise]).collect()
            }
            StmtKind::SelectCase { cases, default, .. } => {
                cases.$iter().map(|case| $($borrow)+ case.body).chain([default]).collect()
            }
            StmtKind::Select { arms, .. } => arms.$iter().map(|arm| $($borrow)+ arm.body).collect(),
            StmtKind::Do(Do { body, .. })
            | StmtKind::While { body, .. }
            | StmtKind::Block(Scope { statements: body, .. })
            | StmtKind::Associate { body, .. }
            | StmtKind::Forall { body, .. } => vec![body],
            StmtKind::DoConcurrent(concurrent) => vec![$($borrow)+ concurrent.body],
            StmtKind::Acc(construct) => construct.$acc(),
            StmtKind::Omp(construct) => vec![$($borrow)+ construct.body],
            _ => Vec::new(),
        }
    };
}

impl StmtKind {
    /// The blocks directly inside this statement.
    pub fn blocks(&self) -> Vec<&Block> {
        child_blocks!(self, iter, blocks, &)
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        child_blocks!(self, iter_mut, blocks_mut, &mut)
    }

    /// The labels that this statement itself may jump to.
    pub fn jump_targets(&self) -> Vec<Label> {
        match self {
            StmtKind::GoTo(label) => vec![*label],
            StmtKind::Io(io) => [io.err, io.end, io.eor].into_iter().flatten().collect(),
            _ => Vec::new(),
        }
    }

    /// Visits this statement's own expressions: not their operands, nor those of its blocks.
    pub fn for_each_expr(&self, visit: &mut dyn FnMut(ExprId)) {
        match self {
            StmtKind::Assign { target, value } => each([*target, *value], visit),
            StmtKind::PointerAssign { pointer, target, bounds } => {
                each([*pointer, *target], visit);
                match bounds {
                    PointerBounds::OfTarget => {}
                    PointerBounds::Lower(lower) => each(lower.iter().copied(), visit),
                    PointerBounds::Remap(bounds) => each_bound(bounds, visit),
                }
            }
            StmtKind::Call(call) => call.for_each_expr(visit),
            StmtKind::Intrinsic(_, arguments) => each(arguments.iter().copied(), visit),
            StmtKind::If { branches, .. } | StmtKind::Where { branches, .. } => {
                each(branches.iter().map(|branch| branch.condition), visit)
            }
            StmtKind::SelectCase { selector, .. } | StmtKind::Select { selector, .. } => visit(*selector),
            StmtKind::Do(Do { control, .. }) => control.for_each_expr(visit),
            StmtKind::While { condition, .. } => each([*condition], visit),
            StmtKind::DoConcurrent(concurrent) => concurrent.header.for_each_expr(visit),
            StmtKind::Forall { header, .. } => header.for_each_expr(visit),
            StmtKind::Stop { code, quiet, .. } => each([*code, *quiet], visit),
            StmtKind::Associate { names, .. } => each(names.iter().map(|&(_, selector)| selector), visit),
            StmtKind::Allocate(allocate) => {
                for allocation in &allocate.objects {
                    visit(allocation.object);
                    each_bound(&allocation.bounds, visit);
                }
                if let Some(Type::Character(_, Length::Expr(length))) = allocate.ty {
                    visit(length);
                }
                each([allocate.model, allocate.status.stat, allocate.status.message], visit);
            }
            StmtKind::Deallocate { objects, status } => {
                each(objects.iter().copied(), visit);
                each([status.stat, status.message], visit);
            }
            StmtKind::Io(io) => {
                if let Unit::External(unit) | Unit::Internal(unit) = io.unit {
                    visit(unit);
                }
                if let Format::Text(format) = io.format {
                    visit(format);
                }
                each(io.specifiers.iter().map(|&(_, value)| value), visit);
                each_item(&io.items, visit);
            }
            StmtKind::Acc(construct) => construct.for_each_expr(visit),
            StmtKind::Omp(construct) => construct.for_each_expr(visit),
            StmtKind::Exit(_)
            | StmtKind::Cycle(_)
            | StmtKind::Label(_)
            | StmtKind::GoTo(_)
            | StmtKind::Return
            | StmtKind::Block(_) => {}
        }
    }
}

impl ExprKind {
    /// Visits the expressions directly inside this one, subscripts included.
    pub fn for_each_child(&self, visit: &mut dyn FnMut(ExprId)) {
        match self {
            ExprKind::Constant(_) | ExprKind::Procedure(_) => {}
            ExprKind::Designator(designator) => designator.for_each_expr(visit),
            ExprKind::Unary(_, operand) | ExprKind::Convert(operand) | ExprKind::Parentheses(operand) => {
                visit(*operand)
            }
            ExprKind::Binary(_, left, right) | ExprKind::Compare(_, left, right) => {
                each([*left, *right], visit)
            }
            ExprKind::Reusing { value, .. } => visit(*value),
            ExprKind::Call(call) => call.for_each_expr(visit),
            ExprKind::Intrinsic(_, arguments) => each(arguments.iter().copied(), visit),
            ExprKind::Array { items, length } => {
                each([*length], visit);
                each_item(items, visit);
            }
            ExprKind::Structure(values) => each(values.iter().copied(), visit),
        }
    }
}

impl Designator {
    pub fn for_each_expr(&self, visit: &mut dyn FnMut(ExprId)) {
        for step in &self.steps {
            match step {
                Step::Element(indices) => each(indices.iter().copied(), visit),
                Step::Section(subscripts) => {
                    for subscript in subscripts {
                        match *subscript {
                            Subscript::Index(index) | Subscript::Vector(index) => visit(index),
                            Subscript::Range { lower, upper, stride } => each([lower, upper, stride], visit),
                        }
                    }
                }
                Step::Substring { start, end } => each([Some(*start), *end], visit),
                Step::Component { .. } | Step::RealPart | Step::ImaginaryPart => {}
            }
        }
    }
}

impl Call {
    pub fn for_each_expr(&self, visit: &mut dyn FnMut(ExprId)) {
        if let Callee::Indirect { pointer: through, .. } | Callee::Dispatch { object: through, .. } =
            self.callee
        {
            visit(through);
        }
        each(self.arguments.iter().copied(), visit);
    }
}

impl LoopControl {
    pub fn for_each_expr(&self, visit: &mut dyn FnMut(ExprId)) {
        each([self.start, self.end, self.step], visit);
    }
}

impl Concurrent {
    pub fn for_each_expr(&self, visit: &mut dyn FnMut(ExprId)) {
        self.controls.iter().for_each(|control| control.for_each_expr(visit));
        each([self.mask], visit);
    }
}

impl Entity {
    /// Visits the bounds and the length in the declaration.
    pub fn for_each_expr(&self, visit: &mut dyn FnMut(ExprId)) {
        if let Type::Character(_, Length::Expr(length)) = self.ty {
            visit(length);
        }
        match &self.shape {
            Shape::Explicit(bounds) => each_bound(bounds, visit),
            Shape::Assumed(lower) => each(lower.iter().copied(), visit),
            Shape::AssumedSize { leading, last_lower } => {
                each_bound(leading, visit);
                visit(*last_lower);
            }
            Shape::Scalar | Shape::Deferred(_) | Shape::AssumedRank => {}
        }
    }
}

fn each(exprs: impl IntoIterator<Item: Into<Option<ExprId>>>, visit: &mut dyn FnMut(ExprId)) {
    exprs.into_iter().filter_map(Into::into).for_each(visit);
}

fn each_bound(bounds: &[Bounds], visit: &mut dyn FnMut(ExprId)) {
    each(bounds.iter().flat_map(|bounds| [bounds.lower, bounds.upper]), visit);
}

fn each_item(items: &[Item], visit: &mut dyn FnMut(ExprId)) {
    for item in items {
        match item {
            Item::Value(value) => visit(*value),
            Item::ImpliedDo { control, items } => {
                control.for_each_expr(visit);
                each_item(items, visit);
            }
        }
    }
}
