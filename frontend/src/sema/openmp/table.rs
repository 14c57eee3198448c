//! Which clauses each directive takes. A combined construct takes those of its parts.

use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::checked::Checked;
use crate::syntax::ast::omp::{Clause, ClauseKind, Directive, Part};

fn clauses(part: Part) -> &'static [ClauseKind] {
    use ClauseKind::*;
    match part {
        Part::Parallel => {
            &[If, NumThreads, ProcBind, Default, Shared, Private, Firstprivate, Reduction, Copyin]
        }
        Part::Do => &[
            Private,
            Firstprivate,
            Lastprivate,
            Linear,
            Reduction,
            Schedule,
            Collapse,
            Ordered,
            Nowait,
            Order,
        ],
        Part::Simd => &[
            Private,
            Lastprivate,
            Linear,
            Reduction,
            Collapse,
            Safelen,
            Simdlen,
            Aligned,
            Order,
            If,
            Nontemporal,
        ],
        Part::Loop => &[Private, Lastprivate, Reduction, Collapse, Order, Bind],
        Part::Sections => &[Private, Firstprivate, Lastprivate, Reduction, Nowait],
        Part::Single => &[Private, Firstprivate, Copyprivate, Nowait],
        Part::Workshare => &[Nowait],
        Part::Critical => &[Hint],
        Part::Masked => &[Filter],
        Part::Ordered => &[Threads, Depend],
        Part::Atomic => &[Read, Write, Update, Capture, SeqCst, AcqRel, Acquire, Release, Relaxed, Hint],
        Part::Flush => &[SeqCst, AcqRel, Acquire, Release],
        Part::Taskwait => &[Depend],
        Part::Task => {
            &[If, Final, Priority, Untied, Mergeable, Default, Shared, Private, Firstprivate, Depend]
        }
        Part::Taskloop => &[
            If,
            Final,
            Priority,
            Untied,
            Mergeable,
            Default,
            Shared,
            Private,
            Firstprivate,
            Lastprivate,
            Reduction,
            Grainsize,
            NumTasks,
            Collapse,
            Nogroup,
        ],
        Part::Target => &[
            If,
            Device,
            Private,
            Firstprivate,
            Map,
            IsDevicePtr,
            HasDeviceAddr,
            Defaultmap,
            Nowait,
            Depend,
            ThreadLimit,
        ],
        Part::Teams => &[NumTeams, ThreadLimit, Default, Shared, Private, Firstprivate, Reduction],
        Part::Distribute => &[Private, Firstprivate, Lastprivate, Collapse, DistSchedule],
        Part::TargetData => &[If, Device, Map, UseDevicePtr, UseDeviceAddr],
        Part::EnterData | Part::ExitData => &[If, Device, Map, Nowait, Depend],
        Part::Update => &[If, Device, To, From, Nowait, Depend],
        Part::DeclareTarget => &[To, Enter, Link],
        Part::Section
        | Part::Master
        | Part::Barrier
        | Part::Taskgroup
        | Part::Taskyield
        | Part::Threadprivate
        | Part::DeclareSimd
        | Part::DeclareReduction => &[],
    }
}

/// The part that takes a clause: the innermost that could.
pub fn owner(directive: &Directive, clause: ClauseKind) -> Option<Part> {
    directive.parts.iter().rev().find(|&part| takes(part, clause))
}

pub fn takes(part: Part, clause: ClauseKind) -> bool {
    clauses(part).contains(&clause)
}

fn conflict(first: &Clause, second: &Clause) -> bool {
    use ClauseKind::*;
    let part = |clause: &Clause| clause.words.first().map(|word| word.text.clone());
    match (first.kind, second.kind) {
        (If, If) => part(first).zip(part(second)).is_none_or(|(first, second)| first == second),
        (Read | Write | Update | Capture, Read | Write | Update | Capture) => true,
        (Threads, Depend) | (Depend, Threads) | (Nogroup, Reduction) | (Reduction, Nogroup) => true,
        (Grainsize, NumTasks) | (NumTasks, Grainsize) | (Nowait, Copyprivate) | (Copyprivate, Nowait) => true,
        (
            kind @ (Collapse | Default | Device | Filter | Ordered | DistSchedule | Final | Grainsize
            | NumTasks | NumTeams | NumThreads | Priority | ProcBind | Safelen | Schedule | Simdlen
            | ThreadLimit),
            other,
        ) => kind == other,
        _ => false,
    }
}

pub fn check(tree: &mut Builder, directive: &Directive) -> Checked<()> {
    let (parts, mut outcome) = (directive.parts, Ok(()));
    for (position, clause) in directive.clauses.iter().enumerate() {
        let error = |message: String| Diagnostic::error(Code::Clause, clause.span, message);
        let is_conditional =
            |name: &str| parts.iter().any(|it| it.name() == name && takes(it, ClauseKind::If));
        let fault = if owner(directive, clause.kind).is_none() {
            error(format!("`{}` is not allowed on `{parts}`", clause.kind))
        } else if let Some(other) = directive.clauses[..position].iter().find(|it| conflict(it, clause)) {
            error(format!("`{}` cannot be combined with this `{}`", clause.kind, other.kind))
                .with_label(other.span, "given here")
        } else if let Some(word) =
            clause.words.iter().find(|it| clause.kind == ClauseKind::If && !is_conditional(&it.text))
        {
            error(format!("`{}` is no part of `{parts}` that takes `if`", word.text))
        } else {
            continue;
        };
        outcome = Err(tree.report(fault));
    }
    outcome
}
