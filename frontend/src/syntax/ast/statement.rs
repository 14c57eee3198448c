use serde::{Deserialize, Serialize};

use super::{Argument, Declaration, Directive, Expr, Label, LoopControl, Name, ReductionOperator, TypeSpec};
use crate::source::Span;

pub type Block = Vec<Statement>;

/// A label on the statement that closes a construct becomes a labelled `continue`: last in the body for `end do`
/// (the innermost one, for a shared label), and just after the construct for the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub label: Option<Label>,
    /// The name of a construct.
    pub name: Option<Name>,
    pub kind: StatementKind,
    /// Of a construct, only its first statement.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum StatementKind {
    /// Or a statement function.
    Assignment {
        target: Expr,
        value: Expr,
    },
    PointerAssignment {
        pointer: Expr,
        target: Expr,
    },
    /// `procedure` is a `Name` or a `Component`.
    Call {
        procedure: Expr,
        arguments: Vec<Argument>,
    },
    /// The one-line form too.
    If {
        branches: Vec<Branch>,
        otherwise: Option<Block>,
    },
    Do(Do),
    SelectCase {
        selector: Expr,
        cases: Vec<Case>,
    },
    SelectType {
        selector: Selector,
        guards: Vec<Guard<TypeGuard>>,
    },
    SelectRank {
        selector: Selector,
        guards: Vec<Guard<RankGuard>>,
    },
    Associate {
        associations: Vec<(Name, Expr)>,
        body: Block,
    },
    Block {
        declarations: Vec<Declaration>,
        body: Block,
    },
    /// The one-line form too.
    Where {
        branches: Vec<Branch>,
        otherwise: Option<Block>,
    },
    /// The one-line form too.
    Forall {
        header: ConcurrentHeader,
        body: Block,
    },
    /// An object is written like a section: `a(0:n)`. The options all have keywords.
    Allocate {
        type_spec: Option<TypeSpec>,
        objects: Vec<Expr>,
        options: Vec<Argument>,
    },
    Deallocate {
        objects: Vec<Expr>,
        options: Vec<Argument>,
    },
    Nullify(Vec<Expr>),
    Io(Io),
    /// From `(` to `)`, as written; the statement has a label.
    Format(String),
    Continue,
    Cycle(Option<Name>),
    Exit(Option<Name>),
    GoTo(Label),
    ComputedGoTo {
        labels: Vec<Label>,
        selector: Expr,
    },
    /// `assign label to variable`
    AssignLabel {
        label: Label,
        variable: Name,
    },
    /// With the labels that the variable may hold, if they are listed.
    AssignedGoTo {
        variable: Name,
        labels: Vec<Label>,
    },
    /// To the first label if negative, the second if zero, the third if positive.
    ArithmeticIf {
        value: Expr,
        labels: [Label; 3],
    },
    /// With the number of an alternate return.
    Return(Option<Expr>),
    Stop {
        error: bool,
        code: Option<Expr>,
        quiet: Option<Expr>,
    },
    /// A directive that owns no statement: `update`, `enter data`, `wait`, `cache` and their like.
    Directive(Directive),
    /// A construct with its body. For `loop` and the combined constructs the body is exactly one `Do`; for `atomic`
    /// it is one statement, or two under `capture`.
    Construct {
        directive: Directive,
        body: Block,
    },
    /// With the statements that it governs, if any. The body of `sections` is a `section` for each.
    OpenMp {
        directive: super::omp::Directive,
        body: Block,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub condition: Expr,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Do {
    pub control: DoControl,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DoControl {
    Forever,
    While(Expr),
    Counted(LoopControl),
    Concurrent { header: ConcurrentHeader, locality: Vec<Locality> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConcurrentHeader {
    pub index_type: Option<TypeSpec>,
    pub controls: Vec<LoopControl>,
    pub mask: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Locality {
    Local(Vec<Name>),
    LocalInit(Vec<Name>),
    Shared(Vec<Name>),
    Reduce(ReductionOperator, Vec<Name>),
    DefaultNone,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// Each an `Expr` or a `Range` without a stride. None at all: `case default`.
    pub values: Vec<Argument>,
    pub body: Block,
    pub span: Span,
}

/// `[name =>] value`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selector {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guard<Test> {
    pub test: Test,
    pub body: Block,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TypeGuard {
    TypeIs(TypeSpec),
    ClassIs(Name),
    Default,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RankGuard {
    Rank(Expr),
    /// `rank (*)`
    AssumedSize,
    Default,
}

/// `print f, x` arrives as `write(*, f) x`, `read f, x` as `read(*, f) x` and `rewind u` as `rewind(u)`.
/// Specifiers are as written: the first two may lack a keyword. A label (`fmt`, `err`, `end`, `eor`) is an `Integer`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Io {
    pub verb: IoVerb,
    pub specifiers: Vec<Argument>,
    pub items: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IoVerb {
    Read,
    Write,
    Open,
    Close,
    Inquire,
    Rewind,
    Backspace,
    EndFile,
    Flush,
    Wait,
}
