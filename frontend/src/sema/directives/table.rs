//! Which clauses each directive takes. A combined construct takes those of its two parts.

use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{Clause, ClauseKind, Directive, DirectiveKind};

#[derive(Default)]
struct Rules {
    repeatable: &'static [&'static [ClauseKind]],
    /// At most once for each device type.
    once: &'static [ClauseKind],
    /// At most one of these.
    exclusive: &'static [ClauseKind],
    /// At least one of these.
    required: &'static [ClauseKind],
    /// Those that may follow `device_type`.
    per_device: &'static [ClauseKind],
}

fn rules(directive: DirectiveKind) -> Rules {
    use ClauseKind::*;
    const DATA: &[ClauseKind] = &[Copy, Copyin, Copyout, Create, NoCreate, Present, DevicePtr, Attach];
    const GANG_PRIVATE: &[ClauseKind] = &[Private, Firstprivate, Reduction];
    const SIZED: &[ClauseKind] = &[Async, If, SelfClause, Default, NumGangs, NumWorkers, VectorLength];
    const LAUNCH: &[ClauseKind] = &[Async, Wait, NumGangs, NumWorkers, VectorLength];
    const ENTER: &[ClauseKind] = &[Copyin, Create, Attach];
    const EXIT: &[ClauseKind] = &[Copyout, Delete, Detach];
    const TRANSFER: &[ClauseKind] = &[SelfClause, Host, Device];
    const ATOMIC: &[ClauseKind] = &[Read, Write, Update, Capture];
    const DECLARE: &[ClauseKind] = &[Copy, Copyin, Copyout, Create, Present, DevicePtr, DeviceResident, Link];
    const SCHEDULE: &[ClauseKind] = &[Collapse, Gang, Worker, Vector, Seq, Independent, Auto, Tile];
    let none = Rules::default();
    match directive {
        DirectiveKind::Parallel => Rules {
            repeatable: &[DATA, GANG_PRIVATE, &[Wait, DeviceType]],
            once: SIZED,
            per_device: LAUNCH,
            ..none
        },
        DirectiveKind::Kernels => {
            Rules { repeatable: &[DATA, &[Wait, DeviceType]], once: SIZED, per_device: LAUNCH, ..none }
        }
        DirectiveKind::Serial => Rules {
            repeatable: &[DATA, GANG_PRIVATE, &[Wait, DeviceType]],
            once: &[Async, If, SelfClause, Default],
            per_device: &[Async, Wait],
            ..none
        },
        DirectiveKind::Loop => Rules {
            repeatable: &[&[Private, Reduction, DeviceType]],
            once: SCHEDULE,
            exclusive: &[Seq, Independent, Auto],
            per_device: SCHEDULE,
            ..none
        },
        DirectiveKind::Data => Rules {
            repeatable: &[DATA, &[Wait, DeviceType]],
            once: &[If, Async, Default],
            per_device: &[Async, Wait],
            ..none
        },
        DirectiveKind::HostData => {
            Rules { repeatable: &[&[UseDevice]], once: &[If, IfPresent], required: &[UseDevice], ..none }
        }
        DirectiveKind::EnterData => {
            Rules { repeatable: &[ENTER, &[Wait]], once: &[If, Async], required: ENTER, ..none }
        }
        DirectiveKind::ExitData => {
            Rules { repeatable: &[EXIT, &[Wait]], once: &[If, Async, Finalize], required: EXIT, ..none }
        }
        DirectiveKind::Update => Rules {
            repeatable: &[TRANSFER, &[Wait, DeviceType]],
            once: &[If, Async, IfPresent],
            required: TRANSFER,
            per_device: &[Async, Wait],
            ..none
        },
        DirectiveKind::Atomic => {
            Rules { once: &[Read, Write, Update, Capture, If], exclusive: ATOMIC, ..none }
        }
        DirectiveKind::Wait => Rules { once: &[If, Async], ..none },
        DirectiveKind::Init | DirectiveKind::Shutdown => {
            Rules { repeatable: &[&[DeviceType]], once: &[If, DeviceNum], ..none }
        }
        DirectiveKind::Set => Rules {
            once: &[If, DefaultAsync, DeviceNum, DeviceType],
            required: &[DefaultAsync, DeviceNum, DeviceType],
            ..none
        },
        DirectiveKind::Declare => Rules { repeatable: &[DECLARE], required: DECLARE, ..none },
        DirectiveKind::Routine => Rules {
            repeatable: &[&[DeviceType]],
            once: &[Gang, Worker, Vector, Seq, Bind, NoHost],
            exclusive: &[Gang, Worker, Vector, Seq],
            per_device: &[Gang, Worker, Vector, Seq, Bind],
            ..none
        },
        DirectiveKind::Cache
        | DirectiveKind::ParallelLoop
        | DirectiveKind::SerialLoop
        | DirectiveKind::KernelsLoop => none,
    }
}

/// The constructs that a directive stands for, outermost first.
pub(super) fn parts(directive: DirectiveKind) -> Vec<DirectiveKind> {
    use DirectiveKind::*;
    match directive {
        ParallelLoop => vec![Parallel, Loop],
        SerialLoop => vec![Serial, Loop],
        KernelsLoop => vec![Kernels, Loop],
        single => vec![single],
    }
}

/// The part that takes a clause: the loop, if both could.
pub(super) fn owner(directive: DirectiveKind, clause: ClauseKind) -> Option<DirectiveKind> {
    parts(directive).into_iter().rev().find(|&part| {
        let rules = rules(part);
        rules.once.contains(&clause) || rules.repeatable.iter().any(|list| list.contains(&clause))
    })
}

/// Whether `device_type` on this directive restricts the clauses after it, rather than naming a device to act on.
pub(super) fn selects_clauses(directive: DirectiveKind) -> bool {
    parts(directive).into_iter().any(|part| !rules(part).per_device.is_empty())
}

/// The clauses that may follow those already written.
pub fn clauses_of(kind: DirectiveKind, written: &[ClauseKind]) -> Vec<ClauseKind> {
    let errors = |clauses: &[ClauseKind]| {
        let span = Default::default();
        let clause = |&kind| Clause { kind, operator: None, arguments: Vec::new(), span };
        let clauses = clauses.iter().map(clause).collect();
        check_each(&Directive { kind, arguments: Vec::new(), clauses, span }).len()
    };
    let all = ClauseKind::ALL.iter().copied();
    all.filter(|&next| errors(&[written, &[next]].concat()) == errors(written)).collect()
}

fn check_each(directive: &Directive) -> Vec<Diagnostic> {
    let kind = directive.kind;
    let mut errors = Vec::new();
    let mut group: Vec<&Clause> = Vec::new();
    let mut per_device = false;
    for clause in &directive.clauses {
        let name = clause.kind;
        let error = |message: String| Diagnostic::error(Code::Clause, clause.span, message);
        let Some(rules) = owner(kind, name).map(rules) else {
            errors.push(not_allowed(kind, clause));
            continue;
        };
        if name == ClauseKind::DeviceType && selects_clauses(kind) {
            per_device = true;
            group.clear();
            continue;
        }
        if per_device && !rules.per_device.contains(&name) {
            let message = format!("`{name}` cannot follow `device_type`");
            errors.push(error(message).with_help("move it before the first `device_type` clause"));
        } else if let Some(first) = group.iter().find(|it| it.kind == name && rules.once.contains(&name)) {
            errors.push(error(format!("`{name}` appears twice")).with_label(first.span, "first here"));
        } else if let Some(other) = group.iter().find(|it| conflict(&rules, it.kind, name)) {
            let message = format!("`{name}` cannot be combined with `{}`", other.kind);
            errors.push(error(message).with_label(other.span, "given here"));
        }
        group.push(clause);
    }
    errors
}

pub(super) fn check(directive: &Directive) -> Vec<Diagnostic> {
    let (kind, mut errors) = (directive.kind, check_each(directive));
    let required = rules(kind).required;
    if errors.is_empty()
        && !required.is_empty()
        && !directive.clauses.iter().any(|it| required.contains(&it.kind))
    {
        let names: Vec<_> = required.iter().map(|clause| format!("`{clause}`")).collect();
        let message = format!("`{kind}` needs a clause: {}", names.join(" or "));
        errors.push(Diagnostic::error(Code::Clause, directive.span, message));
    }
    errors
}

fn conflict(rules: &Rules, first: ClauseKind, second: ClauseKind) -> bool {
    use ClauseKind::*;
    (rules.exclusive.contains(&first) && rules.exclusive.contains(&second))
        || matches!((first, second), (Seq, Gang | Worker | Vector) | (Gang | Worker | Vector, Seq))
}

fn not_allowed(directive: DirectiveKind, clause: &Clause) -> Diagnostic {
    use DirectiveKind::*;
    let name = clause.kind;
    let error =
        Diagnostic::error(Code::Clause, clause.span, format!("`{name}` is not allowed on `{directive}`"));
    let homes = DirectiveKind::ALL.iter().filter(|&&it| parts(it).len() == 1 && owner(it, name).is_some());
    let homes: Vec<_> = homes.map(|home| format!("`{home}`")).collect();
    match (directive, name) {
        (EnterData, ClauseKind::Copy) => error.with_help("use `copyin` here, and `copyout` on `exit data`"),
        (ExitData, ClauseKind::Copy) => error.with_help("use `copyout` here, and `copyin` on `enter data`"),
        _ => error.with_help(format!("it belongs on {}", homes.join(", "))),
    }
}
