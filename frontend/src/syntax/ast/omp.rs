//! OpenMP directives. The parser checks the form of each clause, not whether its directive allows it.

use serde::{Deserialize, Serialize};

use super::{ClauseArgument, Name, ReductionOperator};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Directive {
    pub parts: Parts,
    /// The parentheses after `critical`, `flush`, `threadprivate` or `declare target`.
    pub arguments: Vec<ClauseArgument>,
    pub clauses: Vec<Clause>,
    pub span: Span,
}

keywords! {
    /// Those of a combined construct nest in this order.
    Part {
        Target = "target",
        Teams = "teams",
        Distribute = "distribute",
        Parallel = "parallel",
        Taskloop = "taskloop",
        Do = "do",
        Loop = "loop",
        Simd = "simd",
        Sections = "sections",
        Workshare = "workshare",
        Section = "section",
        Single = "single",
        Master = "master",
        Critical = "critical",
        Atomic = "atomic",
        Barrier = "barrier",
        Ordered = "ordered",
        Flush = "flush",
        Task = "task",
        Taskgroup = "taskgroup",
        Taskwait = "taskwait",
        Taskyield = "taskyield",
        TargetData = "target data",
        EnterData = "target enter data",
        ExitData = "target exit data",
        Update = "target update",
        Threadprivate = "threadprivate",
        DeclareTarget = "declare target",
        DeclareSimd = "declare simd",
    }
}

/// The name of a directive: one part, or those that it combines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parts(u64);

impl Parts {
    pub fn of(parts: impl IntoIterator<Item = Part>) -> Parts {
        Parts(parts.into_iter().fold(0, |bits, part| bits | 1 << part as u32))
    }

    pub fn has(self, part: Part) -> bool {
        self.0 & 1 << part as u32 != 0
    }

    pub fn has_any(self, parts: &[Part]) -> bool {
        parts.iter().any(|&part| self.has(part))
    }

    /// Outermost first.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Part> {
        Part::ALL.iter().copied().filter(move |&part| self.has(part))
    }

    pub fn governs_loop(self) -> bool {
        self.has_any(&[Part::Distribute, Part::Taskloop, Part::Do, Part::Loop, Part::Simd])
    }

    pub fn is_declarative(self) -> bool {
        self.has_any(&[Part::Threadprivate, Part::DeclareTarget, Part::DeclareSimd])
    }
}

impl std::fmt::Display for Parts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.iter().map(Part::name).collect::<Vec<_>>().join(" "))
    }
}

/// `kind(words: arguments: last)`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    pub kind: ClauseKind,
    /// Modifiers, a type of map or dependence, or the part that an `if` is for.
    pub words: Vec<Name>,
    pub operator: Option<ReductionOperator>,
    pub arguments: Vec<ClauseArgument>,
    /// The step of `linear`, or the alignment of `aligned`.
    pub last: Option<ClauseArgument>,
    pub span: Span,
}

keywords! {
    ClauseKind {
        Aligned = "aligned",
        Bind = "bind",
        Capture = "capture",
        Collapse = "collapse",
        Copyin = "copyin",
        Copyprivate = "copyprivate",
        Default = "default",
        Defaultmap = "defaultmap",
        Depend = "depend",
        Device = "device",
        DistSchedule = "dist_schedule",
        Final = "final",
        Firstprivate = "firstprivate",
        From = "from",
        Grainsize = "grainsize",
        HasDeviceAddr = "has_device_addr",
        Hint = "hint",
        If = "if",
        IsDevicePtr = "is_device_ptr",
        Lastprivate = "lastprivate",
        Linear = "linear",
        Link = "link",
        Map = "map",
        Mergeable = "mergeable",
        Nogroup = "nogroup",
        Nowait = "nowait",
        NumTasks = "num_tasks",
        NumTeams = "num_teams",
        NumThreads = "num_threads",
        Order = "order",
        Ordered = "ordered",
        Priority = "priority",
        Private = "private",
        ProcBind = "proc_bind",
        Read = "read",
        Reduction = "reduction",
        Safelen = "safelen",
        Schedule = "schedule",
        SeqCst = "seq_cst",
        Shared = "shared",
        Simdlen = "simdlen",
        ThreadLimit = "thread_limit",
        Threads = "threads",
        To = "to",
        Untied = "untied",
        Update = "update",
        UseDeviceAddr = "use_device_addr",
        UseDevicePtr = "use_device_ptr",
        Write = "write",
    }
}

impl Directive {
    pub fn all(&self, kind: ClauseKind) -> impl Iterator<Item = &Clause> {
        self.clauses.iter().filter(move |clause| clause.kind == kind)
    }

    pub fn has(&self, kind: ClauseKind) -> bool {
        self.all(kind).next().is_some()
    }

    /// The `if` clause that holds for one of its parts.
    pub fn condition(&self, part: Part) -> Option<&Clause> {
        self.all(ClauseKind::If).find(|clause| clause.words.iter().all(|word| word.text == part.name()))
    }
}
