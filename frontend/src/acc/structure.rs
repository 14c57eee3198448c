//! Small questions about the shape of expressions and statements.

use std::collections::HashSet;

use crate::source::Span;
use crate::tree::acc::{Construct, Kind, Order};
use crate::tree::*;

/// A designator of a whole variable.
pub(crate) fn reference(program: &mut Program, variable: VarId, span: Span) -> ExprId {
    let (ty, rank) = (program[variable].ty, program[variable].rank());
    let ty = match ty {
        Type::Character(_, Length::Constant(_)) => ty,
        _ => ty.without_length(),
    };
    program.add_expr(ExprKind::Designator(Designator { base: variable, steps: Vec::new() }), ty, rank, span)
}

/// The labels and loops of a block.
#[derive(Default)]
pub(super) struct Targets {
    labels: HashSet<Label>,
    loops: HashSet<LoopId>,
}

impl Targets {
    pub fn in_block(block: &[Stmt]) -> Targets {
        let mut targets = Targets::default();
        walk_statements(block, &mut |statement| match &statement.kind {
            StmtKind::Label(label) => _ = targets.labels.insert(*label),
            StmtKind::Do(Do { id, .. }) | StmtKind::While { id, .. } => _ = targets.loops.insert(*id),
            StmtKind::DoConcurrent(concurrent) => _ = targets.loops.insert(concurrent.id),
            _ => {}
        });
        targets
    }

    /// Whether this statement itself may jump out of the block.
    pub fn is_left_by(&self, statement: &StmtKind) -> bool {
        match statement {
            StmtKind::Return => true,
            StmtKind::Exit(id) | StmtKind::Cycle(id) => !self.loops.contains(id),
            other => other.jump_targets().iter().any(|label| !self.labels.contains(label)),
        }
    }
}

/// The first statement that jumps out of `block`, other than by `cycle` of the loop `own`.
pub(crate) fn jump_out(block: &[Stmt], own: Option<LoopId>) -> Option<&Stmt> {
    let (targets, mut first) = (Targets::in_block(block), None);
    walk_statements(block, &mut |statement| {
        let goes_on = matches!(statement.kind, StmtKind::Cycle(id) if own == Some(id));
        first = first.or((!goes_on && targets.is_left_by(&statement.kind)).then_some(statement));
    });
    first
}

pub(super) fn as_loop(statement: &Stmt) -> Option<&Construct> {
    match &statement.kind {
        StmtKind::Acc(construct) if matches!(construct.kind, Kind::Loop) => Some(construct),
        _ => None,
    }
}

pub(super) fn as_loop_mut(statement: &mut Stmt) -> Option<&mut Construct> {
    match &mut statement.kind {
        StmtKind::Acc(construct) if matches!(construct.kind, Kind::Loop) => Some(construct),
        _ => None,
    }
}

/// The constructs in a block, at any depth, parents first.
pub(super) fn constructs(block: &[Stmt]) -> Vec<&Construct> {
    let mut found = Vec::new();
    walk_statements(block, &mut |statement| {
        if let StmtKind::Acc(construct) = &statement.kind {
            found.push(&**construct);
        }
    });
    found
}

/// Visits each statement, parents first; what it puts in a statement's place is what gets walked.
pub(super) fn rewrite(block: &mut [Stmt], visit: &mut dyn FnMut(&mut Stmt)) {
    for statement in block {
        visit(statement);
        statement.kind.blocks_mut().into_iter().for_each(|inner| rewrite(inner, visit));
    }
}

impl Construct {
    pub(super) fn iteration_mut(&mut self) -> &mut Block {
        nested(&mut self.body, self.plan.depth)
    }

    /// A `Loop` that may run in parallel, and whose levels are the compiler's to choose.
    pub(super) fn is_open(&self) -> bool {
        self.plan.order == Some(Order::Independent) && self.plan.levels.is_empty()
    }
}

/// The body of the loop that lies `depth` tightly nested loops down.
pub(super) fn nested(block: &mut Block, depth: usize) -> &mut Block {
    if depth == 0 || !matches!(block.as_slice(), [Stmt { kind: StmtKind::Do(_), .. }]) {
        return block;
    }
    nested(block[0].kind.blocks_mut().remove(0), depth - 1)
}
