//! Recognising reductions that no clause names.

use super::Analysis;
use crate::analysis::{Accesses, is_scalar, mentions, same};
use crate::tree::acc::{Object, Plan};
use crate::tree::*;

impl Analysis<'_> {
    /// The operator, if the block uses the scalar for nothing but accumulating with it.
    pub(super) fn reduction(&self, block: &[Stmt], variable: VarId, accesses: &Accesses) -> Option<ReduceOp> {
        if !is_scalar(&self.program[variable]) {
            return None;
        }
        let (mut operators, mut uses) = (Vec::new(), 0);
        self.accumulations(block, variable, &mut operators, &mut uses);
        let first = *operators.first()?;
        let is_alone = uses == accesses.of(variable).count() && accesses.of(variable).all(|it| !it.called);
        let is_uniform = operators.iter().all(|&it| it == first);
        let operator = if is_uniform { first } else { first.with_any_nan() };
        (is_alone && operators.iter().all(|&it| it.with_any_nan() == first.with_any_nan()))
            .then_some(operator)
    }

    fn accumulations(
        &self,
        block: &[Stmt],
        variable: VarId,
        operators: &mut Vec<ReduceOp>,
        uses: &mut usize,
    ) {
        let program = &*self.program;
        let is_it = |object: &Object| program.whole_variable(object.expr) == Some(variable);
        let has_copy =
            |plan: &Plan| plan.private.iter().map(|it| &it.object).chain(&plan.firstprivate).any(is_it);
        for statement in block {
            let found = match &statement.kind {
                &StmtKind::Assign { target, value } if program.whole_variable(target) == Some(variable) => {
                    accumulation(program, variable, value)
                }
                StmtKind::If { branches, otherwise } if branches.len() == 1 && otherwise.is_empty() => {
                    extremum(program, variable, &branches[0])
                }
                StmtKind::Acc(construct) if has_copy(&construct.plan) => continue,
                StmtKind::Acc(construct) => {
                    let mut listed = construct.plan.reductions.iter();
                    listed.find(|it| program.whole_variable(it.1.expr) == Some(variable)).map(|it| it.0)
                }
                _ => None,
            };
            match found {
                Some(operator) => {
                    operators.push(operator);
                    *uses += self.survey().accesses(std::slice::from_ref(statement)).of(variable).count();
                }
                None => {
                    let blocks = statement.kind.blocks().into_iter();
                    blocks.for_each(|inner| self.accumulations(inner, variable, operators, uses));
                }
            }
        }
    }
}

/// The operator of `variable = value`, if `value` joins the variable to other operands with only that one.
fn accumulation(program: &Program, variable: VarId, value: ExprId) -> Option<ReduceOp> {
    let uses = |expr| mentions(program, expr, &|it| it == variable);
    let (operator, operands) = match program[value].kind {
        ExprKind::Parentheses(inner) | ExprKind::Reusing { value: inner, .. } => {
            return accumulation(program, variable, inner);
        }
        ExprKind::Convert(inner) if changes_only_kind(program, value, inner) => {
            return accumulation(program, variable, inner);
        }
        ExprKind::Binary(BinaryOp::Subtract, left, right) if !uses(right) => (ReduceOp::Add, vec![left]),
        ExprKind::Binary(operator, left, right) => (binary(operator)?, vec![left, right]),
        ExprKind::Intrinsic(intrinsic, ref arguments) => {
            (function(intrinsic)?, arguments.iter().flatten().copied().collect())
        }
        _ => return None,
    };
    let [mut carrier] = operands.into_iter().filter(|&it| uses(it)).collect::<Vec<_>>()[..] else {
        return None;
    };
    if let ExprKind::Convert(inner) = program[carrier].kind
        && changes_only_kind(program, carrier, inner)
    {
        carrier = inner;
    }
    let direct = program.whole_variable(carrier) == Some(variable);
    (direct || accumulation(program, variable, carrier) == Some(operator)).then_some(operator)
}

fn changes_only_kind(program: &Program, outer: ExprId, inner: ExprId) -> bool {
    std::mem::discriminant(&program[outer].ty) == std::mem::discriminant(&program[inner].ty)
}

fn binary(operator: BinaryOp) -> Option<ReduceOp> {
    Some(match operator {
        BinaryOp::Add => ReduceOp::Add,
        BinaryOp::Multiply => ReduceOp::Multiply,
        BinaryOp::And => ReduceOp::And,
        BinaryOp::Or => ReduceOp::Or,
        BinaryOp::Eqv => ReduceOp::Eqv,
        BinaryOp::Neqv => ReduceOp::Neqv,
        _ => return None,
    })
}

fn function(intrinsic: Intrinsic) -> Option<ReduceOp> {
    Some(match intrinsic {
        Intrinsic::Max => ReduceOp::Max,
        Intrinsic::Min => ReduceOp::Min,
        Intrinsic::Iand => ReduceOp::Iand,
        Intrinsic::Ior => ReduceOp::Ior,
        Intrinsic::Ieor => ReduceOp::Ieor,
        _ => return None,
    })
}

/// `if (x > variable) variable = x` and its like.
fn extremum(program: &Program, variable: VarId, branch: &Branch) -> Option<ReduceOp> {
    let [Stmt { kind: StmtKind::Assign { target, value }, .. }] = branch.body[..] else { return None };
    let ExprKind::Compare(comparison, left, right) = program[branch.condition].kind else { return None };
    let (greater, lesser) = match comparison {
        Comparison::Gt | Comparison::Ge => (left, right),
        Comparison::Lt | Comparison::Le => (right, left),
        _ => return None,
    };
    let is_variable = |expr| program.whole_variable(expr) == Some(variable);
    let is_real = matches!(program[variable].ty, Type::Real(_));
    if !is_variable(target) || mentions(program, value, &|it| it == variable) {
        None
    } else if is_variable(lesser) && same(program, greater, value) {
        Some(if is_real { ReduceOp::Greater } else { ReduceOp::Max })
    } else {
        (is_variable(greater) && same(program, lesser, value)).then_some(if is_real {
            ReduceOp::Less
        } else {
            ReduceOp::Min
        })
    }
}
