//! Types, expressions and operators, as messages show them.

use super::ReduceOp;
use super::{ExprId, Length, Program, Type};
use crate::source::SourceMap;

impl Program {
    pub(crate) fn text<'a>(&'a self, sources: &'a SourceMap, expr: ExprId) -> &'a str {
        match self.whole_variable(expr) {
            Some(variable) => &self[variable].name,
            None => sources.text(self[expr].span),
        }
    }

    /// A type as a program would write it.
    pub(crate) fn spell(&self, ty: Type) -> String {
        match ty {
            Type::Integer(kind) => format!("integer({kind})"),
            Type::Real(kind) => format!("real({kind})"),
            Type::Complex(kind) => format!("complex({kind})"),
            Type::Logical(kind) => format!("logical({kind})"),
            Type::Character(1, Length::Constant(length)) => format!("character({length})"),
            Type::Character(1, _) => "character(*)".into(),
            Type::Character(kind, _) => format!("character(kind={kind})"),
            Type::Derived(id) => format!("type({})", self[id].name),
            Type::Class(id) => format!("class({})", self[id].name),
            Type::Unlimited => "class(*)".into(),
            Type::Assumed => "type(*)".into(),
            Type::Procedure(_) => "a procedure".into(),
        }
    }

    /// The type and rank of an expression, for a message.
    pub(crate) fn describe(&self, expr: ExprId) -> String {
        let expr = &self[expr];
        match expr.rank {
            0 => self.spell(expr.ty),
            crate::tree::ASSUMED_RANK => format!("an assumed-rank array of {}", self.spell(expr.ty)),
            rank => format!("a rank-{rank} array of {}", self.spell(expr.ty)),
        }
    }
}

impl ReduceOp {
    pub(crate) fn spelling(self) -> &'static str {
        match self {
            ReduceOp::Add => "+",
            ReduceOp::Multiply => "*",
            ReduceOp::Max | ReduceOp::Greater => "max",
            ReduceOp::Min | ReduceOp::Less => "min",
            ReduceOp::Iand => "iand",
            ReduceOp::Ior => "ior",
            ReduceOp::Ieor => "ieor",
            ReduceOp::And => ".and.",
            ReduceOp::Or => ".or.",
            ReduceOp::Eqv => ".eqv.",
            ReduceOp::Neqv => ".neqv.",
        }
    }
}
