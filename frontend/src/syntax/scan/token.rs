use crate::source::Span;
use crate::syntax::ast::{BinaryOperator, ExprKind, Label};

/// A word or symbol of a statement.
#[derive(Clone, Debug)]
pub(in crate::syntax) struct Token {
    /// What tree-sitter is shown: one spelling for all names, one for all numbers and so on.
    pub spelling: &'static str,
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(in crate::syntax) enum Value {
    Symbol,
    Keyword(&'static str),
    Name(String),
    /// `/name/` in a list of entities.
    CommonBlock(String),
    Literal(ExprKind),
    Operator(BinaryOperator),
    Not,
    /// `*10` among actual arguments.
    AlternateReturn(Label),
    /// `*` among dummy arguments.
    AlternateDummy,
}

pub(super) const NAME: &str = "x";
pub(super) const NUMBER: &str = "1";
pub(super) const STRING: &str = "'s'";
/// The grammar's precedences are not Fortran's, so it is only asked to find the operands, and one operator will do.
pub(super) const OPERATOR: &str = "+";

impl Token {
    pub fn literal(value: ExprKind, span: Span) -> Token {
        Token { spelling: NUMBER, value: Value::Literal(value), span }
    }

    pub fn is_operand(&self) -> bool {
        matches!(self.value, Value::Name(_) | Value::Literal(_))
    }

    pub fn is_operator(&self) -> bool {
        matches!(self.value, Value::Operator(_) | Value::Not)
    }
}
