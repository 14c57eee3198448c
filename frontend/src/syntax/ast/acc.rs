//! OpenACC directives. The parser checks the form of each clause, not whether its directive allows it.

use serde::{Deserialize, Serialize};

use super::{Expr, Name};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Directive {
    pub kind: DirectiveKind,
    /// The parentheses after `routine` (one name), `cache` (variables) or `wait` (as for the `wait` clause).
    pub arguments: Vec<ClauseArgument>,
    pub clauses: Vec<Clause>,
    pub span: Span,
}

keywords! {
    DirectiveKind {
        Parallel = "parallel",
        Serial = "serial",
        Kernels = "kernels",
        ParallelLoop = "parallel loop",
        SerialLoop = "serial loop",
        KernelsLoop = "kernels loop",
        Loop = "loop",
        Data = "data",
        HostData = "host_data",
        Atomic = "atomic",
        EnterData = "enter data",
        ExitData = "exit data",
        Update = "update",
        Wait = "wait",
        Cache = "cache",
        Init = "init",
        Shutdown = "shutdown",
        Set = "set",
        Declare = "declare",
        Routine = "routine",
    }
}

/// What the arguments are, by clause:
///
/// | Clause | Arguments |
/// |---|---|
/// | data clauses, `private`, `firstprivate`, `reduction`, `self` and `host` on `update` | one or more designators or `CommonBlock`s |
/// | `if`, `num_workers`, `vector_length`, `collapse`, `device_num`, `default_async` | one expression |
/// | `async`, `self`, `worker`, `vector` | none, or one expression |
/// | `num_gangs`, `wait`, `tile`, `gang` | expressions; `Star` in `tile` and after `static:` |
/// | `default`, `device_type`, `bind` | `Name` expressions; `Star` in `device_type`; a string in `bind` |
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    pub kind: ClauseKind,
    /// Of `reduction`, which always has one.
    pub operator: Option<ReductionOperator>,
    pub arguments: Vec<ClauseArgument>,
    pub span: Span,
}

keywords! {
    /// Old spellings (`pcopy`, `present_or_copy`, `dtype`) arrive as today's.
    ClauseKind {
        Async = "async",
        Attach = "attach",
        Auto = "auto",
        Bind = "bind",
        Capture = "capture",
        Collapse = "collapse",
        Copy = "copy",
        Copyin = "copyin",
        Copyout = "copyout",
        Create = "create",
        Default = "default",
        DefaultAsync = "default_async",
        Delete = "delete",
        Detach = "detach",
        Device = "device",
        DeviceNum = "device_num",
        DevicePtr = "deviceptr",
        DeviceResident = "device_resident",
        DeviceType = "device_type",
        Finalize = "finalize",
        Firstprivate = "firstprivate",
        Gang = "gang",
        Host = "host",
        If = "if",
        IfPresent = "if_present",
        Independent = "independent",
        Link = "link",
        NoCreate = "no_create",
        NoHost = "nohost",
        NumGangs = "num_gangs",
        NumWorkers = "num_workers",
        Present = "present",
        Private = "private",
        Read = "read",
        Reduction = "reduction",
        SelfClause = "self",
        Seq = "seq",
        Tile = "tile",
        /// Of `atomic`, like `read`, `write` and `capture`.
        Update = "update",
        UseDevice = "use_device",
        Vector = "vector",
        VectorLength = "vector_length",
        Wait = "wait",
        Worker = "worker",
        Write = "write",
    }
}

/// `[modifier, ...:] value`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClauseArgument {
    /// Those of a data clause are repeated on every variable of its list; `queues` is dropped.
    pub modifier: Option<Modifier>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_modifiers: Vec<Modifier>,
    pub value: ClauseValue,
    pub span: Span,
}

impl ClauseArgument {
    pub fn has(&self, modifier: Modifier) -> bool {
        self.modifier == Some(modifier) || self.more_modifiers.contains(&modifier)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ClauseValue {
    Expr(Expr),
    Star,
    /// `/name/`
    CommonBlock(Name),
}

keywords! {
    Modifier {
        Readonly = "readonly",
        Zero = "zero",
        Force = "force",
        Num = "num",
        Dim = "dim",
        Static = "static",
        Length = "length",
        Devnum = "devnum",
        Always = "always",
        AlwaysIn = "alwaysin",
        AlwaysOut = "alwaysout",
        Capture = "capture",
    }
}

keywords! {
    ReductionOperator {
        Add = "+",
        /// Not in the specification, but in use.
        Subtract = "-",
        Multiply = "*",
        Max = "max",
        Min = "min",
        Iand = "iand",
        Ior = "ior",
        Ieor = "ieor",
        And = ".and.",
        Or = ".or.",
        Eqv = ".eqv.",
        Neqv = ".neqv.",
    }
}
