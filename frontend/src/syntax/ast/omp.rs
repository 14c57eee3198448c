//! OpenMP directives. The parser checks the form of each clause, not whether its directive allows it.

use serde::{Deserialize, Serialize};

use super::{ClauseArgument, Name, ReductionOperator, Unit};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Directive {
    pub parts: Parts,
    /// The parentheses after `critical`, `flush`, `threadprivate` or `declare target`.
    pub arguments: Vec<ClauseArgument>,
    pub clauses: Vec<Clause>,
    /// What a `declare reduction` stands for: subroutines, each with its generic name. Its unit takes them away.
    pub procedures: Vec<(Name, Unit)>,
    pub span: Span,
}

/// The generic names of what combines two values of a declared reduction, and of what starts a private one.
pub fn reduction_generics(identifier: &str) -> [String; 2] {
    let bare = identifier.strip_prefix("operator(").map_or(identifier, |it| it.trim_end_matches(')'));
    [format!("reduction({bare})"), format!("initializer({bare})")]
}

/// The identifier in one of those names.
pub fn reduction_identifier(generic: &str) -> Option<&str> {
    generic.strip_prefix("reduction(").or(generic.strip_prefix("initializer("))?.strip_suffix(')')
}

keywords! {
    /// Those of a combined construct nest in this order.
    Part {
        Target = "target",
        Teams = "teams",
        Distribute = "distribute",
        Parallel = "parallel",
        Master = "master",
        Masked = "masked",
        Taskloop = "taskloop",
        Do = "do",
        Loop = "loop",
        Simd = "simd",
        Sections = "sections",
        Workshare = "workshare",
        Section = "section",
        Single = "single",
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
        DeclareReduction = "declare reduction",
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
        self.has_any(&[Part::Threadprivate, Part::DeclareTarget, Part::DeclareSimd, Part::DeclareReduction])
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
    /// Modifiers, a type of map or dependence, the part that an `if` is for, or the identifier of a reduction.
    pub words: Vec<Name>,
    /// If that identifier is one of OpenMP's own.
    pub operator: Option<ReductionOperator>,
    pub arguments: Vec<ClauseArgument>,
    /// The step of `linear`, or the alignment of `aligned`.
    pub last: Option<ClauseArgument>,
    pub span: Span,
}

keywords! {
    ClauseKind {
        Acquire = "acquire",
        AcqRel = "acq_rel",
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
        Enter = "enter",
        Filter = "filter",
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
        Nontemporal = "nontemporal",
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
        Relaxed = "relaxed",
        Release = "release",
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
    pub fn new(parts: Parts, span: Span) -> Directive {
        Directive { parts, arguments: Vec::new(), clauses: Vec::new(), procedures: Vec::new(), span }
    }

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
