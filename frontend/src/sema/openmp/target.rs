//! Spells `target` regions, the constructs inside them and `atomic` as OpenACC's directives.

use super::host::add_clause;
use super::target_data::{c_pointers, data_clauses};
use super::target_schedule::{Offload, literal, schedule};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives;
use crate::sema::directives::value::word;
use crate::source::Span;
use crate::syntax::ast::omp::{ClauseKind, Directive, Part, Parts};
use crate::syntax::ast::{self, ClauseArgument, ClauseKind as Acc, DirectiveKind, StatementKind};
use crate::tree::acc::{Construct, Kind};
use crate::tree::{Block, acc, omp};

pub fn respelt(kind: DirectiveKind, clauses: Vec<ast::Clause>, span: Span) -> ast::Directive {
    ast::Directive { kind, arguments: Vec::new(), clauses, span }
}

pub fn respelt_clause(kind: Acc, arguments: &[ClauseArgument], span: Span) -> ast::Clause {
    ast::Clause { kind, operator: None, arguments: arguments.to_vec(), span }
}

/// The clauses of the first kind of each pair, as the second.
pub fn renamed(directive: &Directive, pairs: &[(ClauseKind, Acc)]) -> Vec<ast::Clause> {
    let rename = |&(kind, new): &(ClauseKind, Acc)| {
        directive.all(kind).map(move |it| {
            let operator = it.operator.map(|it| {
                if it == ast::ReductionOperator::Subtract { ast::ReductionOperator::Add } else { it }
            });
            ast::Clause { operator, ..respelt_clause(new, &it.arguments, it.span) }
        })
    };
    pairs.iter().flat_map(rename).collect()
}

pub fn condition(directive: &Directive, part: Part) -> Option<ast::Clause> {
    directive.condition(part).map(|it| respelt_clause(Acc::If, &it.arguments, it.span))
}

pub fn atomic(directive: &Directive) -> ast::Directive {
    use ClauseKind::*;
    let forms = [(Read, Acc::Read), (Write, Acc::Write), (Update, Acc::Update), (Capture, Acc::Capture)];
    respelt(DirectiveKind::Atomic, renamed(directive, &forms), directive.span)
}

/// A `parallel` that holds only one `do` or `loop`, as the combined directive and its body.
pub fn combined<'a>(
    outer: &Directive,
    body: &'a [ast::Statement],
) -> Option<(Directive, &'a [ast::Statement])> {
    let [ast::Statement { kind: StatementKind::OpenMp { directive: inner, body }, label: None, .. }] = body
    else {
        return None;
    };
    let names = |directive: &Directive| -> Vec<String> {
        directive.clauses.iter().flat_map(|it| &it.arguments).filter_map(word).map(String::from).collect()
    };
    let is_shared_out = matches!(inner.parts.iter().next(), Some(Part::Do | Part::Loop));
    let (outer_names, inner_names) = (names(outer), names(inner));
    let is_only_shared = |name: &String| {
        outer.all(ClauseKind::Shared).flat_map(|it| &it.arguments).any(|it| word(it) == Some(name))
    };
    // On the combined directive, it would be about the other part too.
    let is_ambiguous = inner.has(ClauseKind::If);
    let clashes = inner_names.iter().any(|it| outer_names.contains(it) && !is_only_shared(it));
    if outer.parts.iter().next_back() != Some(Part::Parallel) || !is_shared_out || clashes || is_ambiguous {
        return None;
    }
    let own = inner.clauses.iter().filter(|it| it.kind != ClauseKind::Nowait);
    let clauses = outer.clauses.iter().chain(own).cloned().collect();
    Some((
        Directive {
            clauses,
            ..Directive::new(Parts::of(outer.parts.iter().chain(inner.parts.iter())), outer.span)
        },
        body,
    ))
}

/// What a directive stands for, outermost first.
pub struct Opened {
    pub region: Option<Construct>,
    /// The loop with its respelling, or else the [`scope`] of a `parallel` or `single`.
    pub inner: Option<(Option<ast::Directive>, Construct)>,
    /// Where its body stands.
    pub inside: Offload,
}

pub fn open(
    cx: &mut Context,
    directive: &Directive,
    body: &[ast::Statement],
    around: Option<Offload>,
) -> Checked<Opened> {
    use ClauseKind::*;
    let (parts, span) = (directive.parts, directive.span);
    let is_known = |part| match part {
        Part::Teams | Part::Distribute | Part::Parallel | Part::Do | Part::Loop | Part::Simd => true,
        // They stand only outside shared loops, where a team has one thread.
        Part::Master | Part::Single | Part::Barrier => true,
        Part::Masked => !directive.has(Filter),
        _ => false,
    };
    if let Some(part) =
        parts.iter().find(|&part| !is_known(part) && (part != Part::Target || around.is_some()))
    {
        return cx.tree.refuse(span, format_args!("`{part}` inside a `target` region"));
    }
    if let Some(clause) = directive.clauses.iter().find(|it| matches!(it.kind, Linear | Ordered | Copyin)) {
        return cx.tree.refuse(clause.span, format_args!("`{}` in a `target` region", clause.kind));
    }
    for clause in directive.all(Reduction) {
        let [declared, _] = ast::omp::reduction_generics(&clause.words[0].text);
        let may_be_declared = !cx.scopes.find_generic(&declared).is_empty()
            && super::variables(cx, &clause.arguments)?.iter().any(|it| cx.tree[it.0].ty.derived().is_some());
        if clause.operator.is_none() || may_be_declared {
            return cx.tree.refuse(clause.span, "a reduction other than OpenMP's own in a `target` region");
        }
    }
    // OpenACC chooses its own schedules, and any is right.
    let is_advice = |it: &&ast::omp::Clause| {
        matches!(
            it.kind,
            Bind | Order
                | If
                | NumThreads
                | ProcBind
                | Default
                | Shared
                | Schedule
                | DistSchedule
                | Safelen
                | Simdlen
                | Aligned
                | Nontemporal
        )
    };
    each(cx, directive.clauses.iter().filter(is_advice), |cx, it| {
        add_clause(cx, it, &mut omp::Clauses::default())
    })?;
    let here = match around.unwrap_or(Offload::Alone) {
        Offload::Alone if directive.all(NumTeams).any(|it| literal(it) == Some(1)) => Offload::OnlyTeam,
        Offload::Alone if parts.has(Part::Teams) => Offload::Teams,
        here => here,
    };
    let copies = [(Private, Acc::Private), (Firstprivate, Acc::Firstprivate), (Reduction, Acc::Reduction)];
    let region = parts.has_any(&[Part::Target, Part::Teams]).then(|| {
        let mut clauses = renamed(directive, &[(NumTeams, Acc::NumGangs), (ThreadLimit, Acc::VectorLength)]);
        clauses.extend(renamed(directive, if parts.governs_loop() { &copies[1..2] } else { &copies }));
        let (values, addresses) = c_pointers(cx, directive, IsDevicePtr, Acc::DevicePtr)?;
        clauses.extend(values.into_iter().map(|it| respelt_clause(Acc::Firstprivate, &[it.1], span)));
        clauses.extend(renamed(directive, &[(HasDeviceAddr, Acc::DevicePtr)]).into_iter().chain(addresses));
        clauses.extend(condition(directive, Part::Target).filter(|_| parts.has(Part::Target)));
        clauses.extend(data_clauses(cx, directive)?);
        open_one(cx, &respelt(DirectiveKind::Parallel, clauses, span))
    });
    let mut region = region.transpose()?;
    if parts.governs_loop() {
        let mut inner = open_loop(cx, directive, here, region.is_some())?;
        // A gang that takes whole chunks keeps its copies through each.
        let loop_ = &mut inner.1.clauses;
        if let Some(region) = region.as_mut().filter(|_| loop_.levels.gang && loop_.gang.chunk.is_some()) {
            region.clauses.private.append(&mut loop_.private);
        }
        let inside = match &inner.1.clauses {
            it if it.levels.vector || here == Offload::OnOneLane => Offload::OnOneLane,
            // If it stays sequential, a loop inside must not take the gangs.
            _ if here == Offload::OnlyTeam => Offload::OneTeam,
            it if it.order == Some(acc::Order::Auto) && here != Offload::InLoop => Offload::OneTeam,
            _ => Offload::InLoop,
        };
        return Ok(Opened { region, inner: Some((Some(inner.0), inner.1)), inside });
    }
    let mut inner = None;
    if region.is_none() {
        let listed = open_one(cx, &respelt(DirectiveKind::Serial, renamed(directive, &copies), span))?;
        inner = Some((None, scope(listed.clauses, Block::new())));
    }
    let has_copies = [Private, Firstprivate, Reduction, Default].into_iter().any(|it| directive.has(it));
    let is_sole = matches!(body, [ast::Statement { kind: StatementKind::OpenMp { .. }, .. }])
        && (region.is_some() || !has_copies);
    let is_narrowed = here == Offload::Alone && !is_sole
        || matches!(here, Offload::Teams | Offload::OnlyTeam) && parts.has(Part::Parallel);
    let inside = if is_narrowed { Offload::OneTeam } else { here };
    Ok(Opened { region, inner, inside })
}

/// Code that one thread runs with its own copies: a sequential `Loop` that governs no loop.
pub fn scope(clauses: acc::Clauses, body: Block) -> Construct {
    Construct::new(
        Kind::Loop,
        acc::Clauses { depth: 0, is_apart: true, order: Some(acc::Order::Seq), ..clauses },
        body,
    )
}

fn open_one(cx: &mut Context, directive: &ast::Directive) -> Checked<Construct> {
    Ok(directives::open(cx, directive)?.remove(0))
}

fn open_loop(
    cx: &mut Context,
    directive: &Directive,
    here: Offload,
    has_region: bool,
) -> Checked<(ast::Directive, Construct)> {
    use ClauseKind::*;
    let (parts, span) = (directive.parts, directive.span);
    let schedule = schedule(cx, directive, here)?;
    let mut clauses = renamed(
        directive,
        &[(Collapse, Acc::Collapse), (Private, Acc::Private), (Reduction, Acc::Reduction)],
    );
    clauses.extend(schedule.clauses.iter().map(|&kind| respelt_clause(kind, &[], span)));
    let respelling = respelt(DirectiveKind::Loop, clauses, span);
    let mut construct = open_one(cx, &respelling)?;
    (construct.clauses.is_openmp, construct.clauses.gang.chunk) = (schedule.wants_threads, schedule.chunk);
    (construct.clauses.is_apart, construct.clauses.keeps_copies) = (true, schedule.keeps_copies);
    construct.clauses.ends_indices = parts.has_any(&[Part::Simd, Part::Loop]);
    if schedule.has_threads || !has_region {
        let first =
            respelt(DirectiveKind::Serial, renamed(directive, &[(Firstprivate, Acc::Firstprivate)]), span);
        construct.clauses.firstprivate = open_one(cx, &first)?.clauses.firstprivate;
    }
    Ok((respelling, construct))
}
