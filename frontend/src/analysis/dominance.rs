//! Which expressions of a block are certain to be evaluated before others, and which may be evaluated again.

use std::collections::HashMap;

use crate::tree::*;

/// Statements are numbered in source order.
#[derive(Default)]
pub(crate) struct Dominance {
    positions: HashMap<ExprId, Position>,
    /// For each block, the number of its last statement at any depth.
    ends: Vec<usize>,
    statements: usize,
    has_labels: bool,
}

struct Position {
    statement: usize,
    block: usize,
    /// Whether it is evaluated whenever its statement is reached.
    is_certain: bool,
    outermost_loop: Option<usize>,
}

impl Dominance {
    pub fn of(program: &Program, block: &[Stmt]) -> Dominance {
        let mut found = Dominance::default();
        found.number(program, block, None);
        found
    }

    fn number(&mut self, program: &Program, statements: &[Stmt], around: Option<usize>) {
        let block = self.ends.len();
        self.ends.push(0);
        for Stmt { kind, .. } in statements {
            self.statements += 1;
            self.has_labels |= matches!(kind, StmtKind::Label(_));
            let statement = self.statements;
            let repeats =
                matches!(kind, StmtKind::Do(_) | StmtKind::While { .. } | StmtKind::DoConcurrent(_));
            let outermost_loop = around.or(repeats.then_some(statement));
            kind.for_each_expr(&mut |whole| {
                let is_certain = match kind {
                    StmtKind::If { branches, .. } => branches.first().is_some_and(|it| it.condition == whole),
                    other => matches!(other, StmtKind::Assign { .. }),
                };
                program.walk_expr(whole, &mut |expr| {
                    self.positions.insert(expr, Position { statement, block, is_certain, outermost_loop });
                });
            });
            kind.blocks().into_iter().for_each(|inner| self.number(program, inner, outermost_loop));
        }
        self.ends[block] = self.statements;
    }

    /// Whether the statement of `second` is reached only by way of `first`, or holds it.
    pub fn precedes(&self, first: ExprId, second: ExprId) -> bool {
        self.positions.get(&first).zip(self.positions.get(&second)).is_some_and(|(first, second)| {
            let last = if self.has_labels { first.statement } else { self.ends[first.block] };
            first.is_certain && (first.statement..=last).contains(&second.statement)
        })
    }

    /// Whether a loop or a jump may bring either after the other. `None` is a place that may be anywhere.
    pub fn repeats_both(&self, first: Option<ExprId>, second: Option<ExprId>) -> bool {
        let around = |expr: Option<ExprId>| Some(self.positions.get(&expr?)?.outermost_loop);
        self.has_labels
            || match (around(first), around(second)) {
                (Some(None), _) | (_, Some(None)) => false,
                (Some(ours), Some(theirs)) => ours == theirs,
                _ => true,
            }
    }
}
