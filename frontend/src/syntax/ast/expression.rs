use serde::{Deserialize, Serialize};

use super::{Label, Name, TypeSpec};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// The `kind` of a literal is an `Integer` or a `Name`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExprKind {
    /// Never negative: a sign is a `Unary`.
    Integer {
        value: u128,
        kind: Option<Box<Expr>>,
    },
    /// `digits` parses as a Rust float: its exponent letter is `e`, whichever `exponent` was written.
    Real {
        digits: String,
        exponent: Exponent,
        kind: Option<Box<Expr>>,
    },
    Boz(u128),
    Logical {
        value: bool,
        kind: Option<Box<Expr>>,
    },
    /// Without its quotes, and with doubled quotes made single.
    String {
        value: String,
        kind: Option<Box<Expr>>,
    },
    Hollerith(String),
    Complex(Box<Expr>, Box<Expr>),
    Name(String),
    /// `base(...)`: an element, section, substring, function reference or structure constructor.
    Apply {
        base: Box<Expr>,
        arguments: Vec<Argument>,
    },
    /// `base%name`
    Component {
        base: Box<Expr>,
        name: Name,
    },
    Parenthesised(Box<Expr>),
    Unary {
        operator: UnaryOperator,
        operand: Box<Expr>,
    },
    Binary {
        operator: BinaryOperator,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Array {
        element_type: Option<Box<TypeSpec>>,
        items: Vec<Expr>,
    },
    /// Only in array constructors, I/O lists and `data` objects.
    ImpliedDo {
        items: Vec<Expr>,
        control: Box<LoopControl>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exponent {
    /// `e`, or none.
    E,
    D,
    Q,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOperator {
    Plus,
    Minus,
    Not,
    /// Without its dots.
    Defined(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Concatenate,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    And,
    Or,
    Eqv,
    /// `.neqv.` or `.xor.`
    Neqv,
    /// Without its dots.
    Defined(String),
}

/// An actual argument, a subscript, or a specifier of an I/O or allocation statement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub keyword: Option<Name>,
    pub value: ArgumentValue,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ArgumentValue {
    Expr(Expr),
    Range(Box<Range>),
    /// `*`
    Star,
    /// `*10`
    AlternateReturn(Label),
}

/// `lower:upper:stride`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub lower: Option<Expr>,
    pub upper: Option<Expr>,
    pub stride: Option<Expr>,
}

/// `variable = start, end, step`, or `variable = start:end:step` in `forall` and `do concurrent`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopControl {
    pub variable: Name,
    pub start: Expr,
    pub end: Expr,
    pub step: Option<Expr>,
}
