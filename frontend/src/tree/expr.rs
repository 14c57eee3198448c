//! Expressions, designators and calls.

use super::{ExprId, Intrinsic, ProcId, Type, TypeId, Value, VarId};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// A character length here is `Constant` or `Assumed`.
    pub ty: Type,
    pub rank: u8,
    pub span: Span,
}

/// Operations, conversions and elemental calls apply to each element when an operand is an array.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A scalar or an array (lower bounds 1). `null()` is `Value::Null`, typed like what receives it.
    Constant(Value),
    Designator(Designator),
    Unary(UnaryOp, ExprId),
    /// Both operands have one type and kind, except that the exponent of `Power` may be any integer.
    Binary(BinaryOp, ExprId, ExprId),
    /// Both operands have one type and kind; the shorter of two strings is padded with blanks.
    Compare(Comparison, ExprId, ExprId),
    /// To this expression's type, between numeric types (as `int`, `real`, `cmplx`), logical kinds, or the two.
    Convert(ExprId),
    /// `(x)`: a value, no longer a variable, and not to be reassociated with its neighbours.
    Parentheses(ExprId),
    /// The scalar `value`, in which each of `once` stands several times. They are evaluated once, ahead of it.
    Reusing {
        once: Vec<ExprId>,
        value: ExprId,
    },
    /// A reference to a function.
    Call(Call),
    /// Arguments as [`Intrinsic`] lists them, `None` where left out.
    Intrinsic(Intrinsic, Vec<Option<ExprId>>),
    /// `[...]`, of rank 1. Items have its type. Strings are cut or padded to `length` if that is given.
    Array {
        items: Vec<Item>,
        length: Option<ExprId>,
    },
    /// One value for each component, given to it as by assignment (pointer assignment for a pointer).
    Structure(Vec<ExprId>),
    /// A procedure as an actual argument or as a pointer's target.
    Procedure(ProcId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Concat,
    And,
    Or,
    Eqv,
    Neqv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A variable, then steps into it. A pointer or allocatable is followed wherever its data is meant.
#[derive(Clone, Debug)]
pub struct Designator {
    pub base: VarId,
    pub steps: Vec<Step>,
}

/// At most one array is left with rank: in `a(:)%b(2)` the later steps apply to each element of `a`.
#[derive(Clone, Debug)]
pub enum Step {
    /// One element of the array that the step before names.
    Element(Vec<ExprId>),
    /// At least one subscript is not an `Index`.
    Section(Vec<Subscript>),
    Component {
        of: TypeId,
        index: usize,
    },
    /// An absent `end` is the string's length.
    Substring {
        start: ExprId,
        end: Option<ExprId>,
    },
    RealPart,
    ImaginaryPart,
}

#[derive(Clone, Copy, Debug)]
pub enum Subscript {
    Index(ExprId),
    /// Absent parts are the array's own bounds, and 1.
    Range {
        lower: Option<ExprId>,
        upper: Option<ExprId>,
        stride: Option<ExprId>,
    },
    /// An integer array of rank 1.
    Vector(ExprId),
}

/// Generic names, defined operators, defined assignment and type-bound calls all end up here.
#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    /// One for each dummy, the passed object included; `None` for an optional that is left out.
    /// Through an implicit interface: the arguments as written.
    pub arguments: Vec<Option<ExprId>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Direct(ProcId),
    /// Through the designator of a dummy procedure or a procedure pointer.
    Indirect {
        pointer: ExprId,
        interface: ProcId,
    },
    /// Through `bindings[slot]` of the dynamic type of `object`, which is also among the arguments unless `nopass`.
    Dispatch {
        object: ExprId,
        slot: usize,
        interface: ProcId,
    },
}

impl Callee {
    pub fn interface(self) -> ProcId {
        let (Callee::Direct(interface)
        | Callee::Indirect { interface, .. }
        | Callee::Dispatch { interface, .. }) = self;
        interface
    }
}

/// An item of an array constructor or of an I/O list.
#[derive(Clone, Debug)]
pub enum Item {
    /// A scalar, or an array taken in element order.
    Value(ExprId),
    ImpliedDo {
        control: LoopControl,
        items: Vec<Item>,
    },
}

/// `variable = start, end, step`. All three have the variable's integer type, and are evaluated once.
#[derive(Clone, Copy, Debug)]
pub struct LoopControl {
    pub variable: VarId,
    pub start: ExprId,
    pub end: ExprId,
    /// The constant 1 if none was written.
    pub step: ExprId,
}
