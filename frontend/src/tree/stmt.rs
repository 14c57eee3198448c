//! Statements.

use super::{Bounds, Call, ExprId, Intrinsic, Io, LoopControl, Scope, Type, Value, VarId, acc};
use crate::source::Span;

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// For a construct, its first line.
    pub span: Span,
}

/// Unique in its procedure. Numbers above 99999 are the compiler's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

/// Names a loop for `exit` and `cycle`. Unique in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopId(pub u32);

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Intrinsic assignment. `value` has the target's type and kind (its length may differ) and is scalar or of
    /// its rank. `target` is a designator or a pointer function; a whole allocatable is reallocated to fit.
    Assign {
        target: ExprId,
        value: ExprId,
    },
    /// `=>`, for data and procedures. `nullify` assigns `Value::Null`.
    PointerAssign {
        pointer: ExprId,
        target: ExprId,
        bounds: PointerBounds,
    },
    Call(Call),
    /// An intrinsic subroutine; arguments as [`Intrinsic`] lists them.
    Intrinsic(Intrinsic, Vec<Option<ExprId>>),
    /// The first branch whose condition holds, or else `otherwise`. Arithmetic `if` becomes this too.
    If {
        branches: Vec<Branch>,
        otherwise: Block,
    },
    /// On an integer, logical or string. Computed `go to` becomes this too.
    SelectCase {
        selector: ExprId,
        cases: Vec<Case>,
        default: Block,
    },
    Do(Do),
    /// `do while`, or a bare `do` if there is no condition.
    While {
        id: LoopId,
        condition: Option<ExprId>,
        body: Block,
    },
    DoConcurrent(Box<DoConcurrent>),
    /// Leaves an enclosing loop. An `exit` from any other construct becomes a `GoTo`.
    Exit(LoopId),
    Cycle(LoopId),
    /// A place that something jumps to; other labels are dropped. Jumps come from its own block or one inside it.
    Label(Label),
    GoTo(Label),
    Return,
    /// `code` is an integer or a string.
    Stop {
        error: bool,
        code: Option<ExprId>,
        quiet: Option<ExprId>,
    },
    Block(Scope),
    /// Each name stands for its selector if that is a variable, and otherwise for its value.
    Associate {
        names: Vec<(VarId, ExprId)>,
        body: Block,
    },
    /// `select type` and `select rank`. The first arm that matches runs: they are sorted to make that right.
    Select {
        selector: ExprId,
        arms: Vec<Arm>,
    },
    /// Bodies hold `Assign`, elemental `Call` and `Where`. Each mask applies where no earlier one held.
    Where {
        branches: Vec<Branch>,
        otherwise: Block,
    },
    /// The body holds assignments, `Call`, `Where` and `Forall`; each is done for all indices before the next.
    Forall {
        header: Concurrent,
        body: Block,
    },
    Allocate(Box<Allocate>),
    Deallocate {
        objects: Vec<ExprId>,
        status: Status,
    },
    Io(Box<Io>),
    Acc(Box<acc::Construct>),
    Omp(Box<super::omp::Construct>),
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub condition: ExprId,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// Inclusive `(low, high)`; a single value is both. No two overlap.
    pub ranges: Vec<(Option<Value>, Option<Value>)>,
    pub body: Block,
}

/// A counted loop. Afterwards the variable holds the first value that was not run.
#[derive(Clone, Debug)]
pub struct Do {
    pub id: LoopId,
    pub control: LoopControl,
    pub body: Block,
}

/// The header of `forall` and `do concurrent`. Its variables have `Storage::Index`.
#[derive(Clone, Debug)]
pub struct Concurrent {
    pub controls: Vec<LoopControl>,
    pub mask: Option<ExprId>,
}

#[derive(Clone, Debug)]
pub struct DoConcurrent {
    pub id: LoopId,
    pub header: Concurrent,
    /// `reduce(op: variable)`. `local` and `local_init` become a `Block` in the body with variables of its own.
    pub reductions: Vec<(ReduceOp, VarId)>,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReduceOp {
    Add,
    Multiply,
    Max,
    Min,
    /// As `if (x > m) m = x` does it: a NaN in `m` stays.
    Greater,
    Less,
    Iand,
    Ior,
    Ieor,
    And,
    Or,
    Eqv,
    Neqv,
}

impl ReduceOp {
    /// The operator that does the same to numbers.
    pub fn with_any_nan(self) -> ReduceOp {
        match self {
            ReduceOp::Greater => ReduceOp::Max,
            ReduceOp::Less => ReduceOp::Min,
            other => other,
        }
    }
}

#[derive(Clone, Debug)]
pub enum PointerBounds {
    /// `p => t`.
    OfTarget,
    /// `p(l:, ...) => t`.
    Lower(Vec<ExprId>),
    /// `p(l:u, ...) => t`.
    Remap(Vec<Bounds>),
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub guard: Guard,
    /// The selector as this arm sees it, with the guard's type or rank.
    pub name: VarId,
    pub body: Block,
}

#[derive(Clone, Copy, Debug)]
pub enum Guard {
    /// `type is`: exactly this type and kind.
    Type(Type),
    /// `class is`: this type or an extension.
    Class(super::TypeId),
    Rank(u8),
    /// `rank (*)`.
    AssumedSize,
    Default,
}

#[derive(Clone, Debug)]
pub struct Allocate {
    pub objects: Vec<Allocation>,
    /// `allocate (type :: ...)`; a length may be `Length::Expr`.
    pub ty: Option<Type>,
    /// `source=` or `mold=`: gives the dynamic type, the length, and the bounds where an array has none.
    pub model: Option<ExprId>,
    /// The model is `source=`, so its value is copied.
    pub copy: bool,
    pub status: Status,
}

#[derive(Clone, Debug)]
pub struct Allocation {
    /// The designator of the whole allocatable or pointer.
    pub object: ExprId,
    pub bounds: Vec<Bounds>,
}

/// `stat=` and `errmsg=`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    pub stat: Option<ExprId>,
    pub message: Option<ExprId>,
}
