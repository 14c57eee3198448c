//! `do` loops whose variable is real, which older programs have. They become loops that count for themselves.

use super::Statements;
use super::assignment::assignment;
use crate::sema::builder::conversion::Operation;
use crate::sema::checked::{Checked, each};
use crate::sema::definable::require_definable;
use crate::sema::expressions::loop_control::loop_bounds;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{
    BinaryOp, Branch, Comparison, Entity, LoopId, Scope, Shape, Stmt, StmtKind, Storage, Type, VarId,
};

impl Statements<'_, '_> {
    pub fn real_loop(
        &mut self,
        id: LoopId,
        variable: VarId,
        control: &ast::LoopControl,
        body: &[ast::Statement],
        span: Span,
    ) -> Checked<StmtKind> {
        let (ty, long) = (self.cx.tree[variable].ty, Type::Integer(8));
        let given = loop_bounds(self.cx, ty, control);
        let body = self.block(body);
        let given = given?;
        let variables: Vec<_> = [("start", ty), ("step", ty), ("trips", long), ("done", long)]
            .into_iter()
            .map(|(name, ty)| {
                self.cx.unlisted_variable(Entity::new(name, span, ty, Shape::Scalar), Storage::Local)
            })
            .collect();
        let [start, step, trips, done] =
            [0, 1, 2, 3].map(|index| self.cx.tree.variable_expr(variables[index], span));
        let (variable, [zero, one]) = (
            self.cx.tree.variable_expr(variable, span),
            [0, 1].map(|it| self.cx.tree.integer_constant(it, span)),
        );
        require_definable(self.cx, variable, false)?;
        let mut binary =
            |operator, left, right| self.cx.tree.operate(Operation::Binary(operator), left, right, span);
        let distance = binary(BinaryOp::Subtract, given[1], start)?;
        let distance = binary(BinaryOp::Add, distance, step)?;
        let count = binary(BinaryOp::Divide, distance, step)?;
        let (advanced, counted) = (binary(BinaryOp::Add, variable, step)?, binary(BinaryOp::Add, done, one)?);
        let begun = self.cx.tree.operate(Operation::Compare(Comparison::Gt), done, zero, span)?;
        let finished = self.cx.tree.operate(Operation::Compare(Comparison::Ge), done, trips, span)?;
        let assignments = [
            (start, given[0]),
            (step, given[2]),
            (trips, count),
            (done, zero),
            (variable, start),
            (variable, advanced),
            (done, counted),
        ];
        let mut statements = each(self, assignments, |this, (target, value)| {
            Ok(Stmt { kind: assignment(this.cx, target, value, span)?, span })
        })?;
        let when = |condition, then| Stmt {
            kind: StmtKind::If {
                branches: vec![Branch { condition, body: vec![then] }],
                otherwise: Vec::new(),
            },
            span,
        };
        // The variable advances at the top, where `cycle` leads too.
        let mut each_time = statements.split_off(statements.len() - 2);
        let advance = when(begun, each_time.remove(0));
        each_time.splice(0..0, [advance, when(finished, Stmt { kind: StmtKind::Exit(id), span })]);
        each_time.extend(body);
        statements.push(Stmt { kind: StmtKind::While { id, condition: None, body: each_time }, span });
        Ok(StmtKind::Block(Scope { variables, statements }))
    }
}
