//! How many teams and threads a `target` region has, and what the routines that ask about them answer.
//!
//! OpenMP lets a region have fewer than it asks for. Lanes have no numbers on a CPU, so in a region that asks, a gang is one thread.

use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::directives::value::positive;
use crate::sema::procedures::implicit_procedure;
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::syntax::ast::omp::{ClauseKind, Directive};
use crate::tree::acc::*;
use crate::tree::*;

#[derive(Clone, Copy, PartialEq)]
enum Members {
    Teams,
    Threads,
}

/// What each routine asks about, and whether for a count or for the caller's number.
const ROUTINES: [(&str, Members, bool); 6] = [
    ("omp_get_team_num_", Members::Teams, false),
    ("omp_get_num_teams_", Members::Teams, true),
    ("omp_get_thread_num_", Members::Threads, false),
    ("omp_get_num_threads_", Members::Threads, true),
    ("omp_get_max_threads_", Members::Threads, true),
    ("omp_get_thread_limit_", Members::Threads, true),
];

struct Question {
    call: ExprId,
    about: Members,
    is_count: bool,
}

pub fn constructs(block: &mut Block, visit: &mut dyn FnMut(&mut Construct)) {
    for statement in block {
        if let StmtKind::Acc(construct) = &mut statement.kind {
            visit(construct);
        }
        statement.kind.blocks_mut().into_iter().for_each(|inner| constructs(inner, visit));
    }
}

pub fn choose_teams(
    cx: &mut Context,
    directive: &Directive,
    region: &mut Construct,
    has_teams: bool,
) -> Checked<()> {
    let (span, questions) = (directive.span, questions(&cx.tree, &region.body));
    let (mut has_loops, mut has_threads, mut takes_gangs) = (false, false, false);
    constructs(&mut region.body, &mut |it| {
        let is_parallel = matches!(it.kind, Kind::Loop) && it.clauses.order != Some(Order::Seq);
        has_loops |= is_parallel;
        has_threads |= is_parallel && it.clauses.is_openmp;
        takes_gangs |= is_parallel && !it.clauses.levels.vector;
    });
    let Some(first) = questions.first() else {
        // No other loop can tell which team had an iteration.
        if let [Stmt { kind: StmtKind::Acc(only), .. }] = region.body.as_mut_slice()
            && only.clauses.order == Some(Order::Independent)
            && only.clauses.levels.is_empty()
        {
            only.clauses.gang.chunk = None;
        }
        let is_one = |size: Option<&ExprId>| size.is_some_and(|&it| cx.tree.integer(it) == Some(1));
        let has_one_team = is_one(region.clauses.num_gangs.first());
        if is_one(region.clauses.vector_length.as_ref()) {
            keep_only_gangs(&mut region.body, has_teams);
        }
        if !has_loops {
            keep_copies(&cx.tree, region);
            make_serial(region);
        } else if !takes_gangs {
            region.clauses.num_gangs = vec![cx.tree.integer_constant(1, span)];
            if has_threads && !has_one_team {
                let warning = Diagnostic::warning(
                    Code::DeviceCode,
                    span,
                    "this region has one team: one core, or one block of a GPU",
                );
                cx.tree.report(
                    warning.with_help("give each loop its own `target teams distribute parallel do`"),
                );
            }
        }
        return Ok(());
    };
    // Programs size their work space by these clauses, so without one nothing bounds the numbers.
    let threads = directive.all(ClauseKind::NumThreads).next().filter(|_| directive.parts.governs_loop());
    let is_bounded = !region.clauses.num_gangs.is_empty();
    let gangs = match threads {
        _ if has_teams && is_bounded => Some(Members::Teams),
        Some(clause) if !has_teams && region.clauses.vector_length.is_none() && is_independent(region) => {
            region.clauses.num_gangs = vec![positive(cx, &clause.arguments[0])?];
            Some(Members::Threads)
        }
        _ => None,
    };
    let (loss, help) = match gangs {
        None if has_loops && has_teams => (Some("it runs as one team of one thread"), "give it `num_teams`"),
        None if has_loops => (Some("it runs on one thread"), "give a `target parallel do` `num_threads`"),
        Some(Members::Teams) if has_threads => {
            (Some("each team has one thread"), "a `private` array needs no thread's number")
        }
        _ => (None, ""),
    };
    if let Some(loss) = loss {
        let warning = Diagnostic::warning(
            Code::DeviceCode,
            span,
            format!("this region asks about its teams or threads, so {loss}"),
        );
        cx.tree.report(warning.with_label(cx.tree[first.call].span, "asked here").with_help(help));
    }
    for Question { call, about, is_count } in questions {
        cx.tree[call].kind = match gangs == Some(about) {
            true => ExprKind::Convert(marker(&mut cx.tree, if is_count { GANGS } else { GANG }, span)),
            false => ExprKind::Constant(Value::Integer(is_count.into())),
        };
    }
    region.clauses.vector_length = None;
    keep_copies(&cx.tree, region);
    match gangs {
        Some(_) => keep_only_gangs(&mut region.body, true),
        None => make_serial(region),
    }
    Ok(())
}

pub fn exceeds_one(tree: &mut Builder, count: ExprId) -> ExprId {
    let (ty, span) = (tree.ty(count), tree.span(count));
    let one = tree.make_constant(Value::Integer(1), ty, span);
    tree.add_expr(ExprKind::Compare(Comparison::Gt, count, one), Type::Logical(4), 0, span)
}

/// The region, with a second form for teams of one thread if only the run time knows its `thread_limit`.
fn for_any_thread_limit(tree: &mut Builder, region: Construct, has_teams: bool, span: Span) -> Stmt {
    let Some(limit) = region.clauses.vector_length.filter(|&it| tree.integer(it).is_none()) else {
        return region.at(span);
    };
    let mut narrow = region.clone();
    keep_only_gangs(&mut narrow.body, has_teams);
    by_count(tree, limit, region.at(span), narrow.at(span))
}

/// Gangs reduce only at the region's end. So where other code may read the result, one team needs a form of its own.
pub fn for_any_team_count(tree: &mut Builder, mut region: Construct, has_teams: bool, span: Span) -> Stmt {
    let of_teams: Vec<_> =
        region.clauses.reductions.iter().map(|it| tree.whole_variable(it.1.expr)).collect();
    let is_one_loop = matches!(&region.body[..], [Stmt { kind: StmtKind::Acc(it), .. }] if it.plan.depth > 0);
    let mut reduces_shared = false;
    constructs(&mut region.body, &mut |it| {
        let mut reduced = it.clauses.reductions.iter().map(|it| tree.whole_variable(it.1.expr));
        reduces_shared |= !it.clauses.levels.vector && reduced.any(|it| !of_teams.contains(&it));
    });
    let count = region.clauses.num_gangs.first().copied().filter(|&it| tree.integer(it).is_none());
    let Some(count) = count.filter(|_| reduces_shared && !is_one_loop) else {
        return for_any_thread_limit(tree, region, has_teams, span);
    };
    let message =
        "if `num_teams` is 1, this region runs on one thread, so that its reductions can be read in it";
    tree.report(Diagnostic::warning(Code::DeviceCode, span, message));
    let mut alone = region.clone();
    make_serial(&mut alone);
    let many = for_any_thread_limit(tree, region, has_teams, span);
    by_count(tree, count, many, alone.at(span))
}

fn by_count(tree: &mut Builder, count: ExprId, many: Stmt, one: Stmt) -> Stmt {
    let (span, branch) = (many.span, Branch { condition: exceeds_one(tree, count), body: vec![many] });
    Stmt { kind: StmtKind::If { branches: vec![branch], otherwise: vec![one] }, span }
}

pub fn asks_about_teams(program: &Program, body: &Block) -> bool {
    !questions(program, body).is_empty()
}

fn questions(program: &Program, body: &Block) -> Vec<Question> {
    let mut questions = Vec::new();
    program.walk_block_exprs(body, &mut |expr| {
        if let ExprKind::Call(call) = &program[expr].kind {
            let routine = ROUTINES.iter().find(|it| it.0 == program.interface(call).link_name);
            questions.extend(routine.map(|&(_, about, is_count)| Question { call: expr, about, is_count }));
        }
    });
    questions
}

fn is_independent(region: &Construct) -> bool {
    matches!(&region.body[..], [Stmt { kind: StmtKind::Acc(it), .. }] if it.clauses.order == Some(Order::Independent))
}

fn marker(tree: &mut Builder, name: &str, span: Span) -> ExprId {
    let callee = implicit_procedure(tree, &Name { text: name.into(), span }, Some(Type::Integer(8)));
    let procedure = &mut tree[callee];
    (procedure.link_name, procedure.pure, procedure.effects) = (name.into(), true, Some(Effects::default()));
    tree.make(
        ExprKind::Call(Call { callee: Callee::Direct(callee), arguments: Vec::new() }),
        Type::Integer(8),
        0,
        span,
    )
}

fn keep_only_gangs(block: &mut Block, are_free: bool) {
    for statement in block {
        let mut are_free = are_free;
        if let StmtKind::Acc(it) = &mut statement.kind
            && matches!(it.kind, Kind::Loop)
        {
            let is_independent = it.clauses.order == Some(Order::Independent) && !it.clauses.levels.vector;
            let gang = are_free && (it.clauses.levels.gang || is_independent);
            let schedule = (
                Some(if gang { Order::Independent } else { Order::Seq }),
                Levels { gang, ..Levels::default() },
            );
            (it.clauses.order, it.clauses.levels) = schedule;
            (it.plan.order, it.plan.levels) = schedule;
            are_free &= !gang;
        }
        statement.kind.blocks_mut().into_iter().for_each(|inner| keep_only_gangs(inner, are_free));
    }
}

fn make_serial(region: &mut Construct) {
    region.kind = Kind::Compute(Compute::Serial);
    (region.clauses.num_gangs, region.clauses.vector_length) = (Vec::new(), None);
}

/// A gang that is one thread keeps its copy from one iteration to the next.
fn keep_copies(program: &Program, region: &mut Construct) {
    let own: Vec<_> =
        region.clauses.firstprivate.iter().filter_map(|it| program.whole_variable(it.expr)).collect();
    if let [Stmt { kind: StmtKind::Acc(only), .. }] = region.body.as_mut_slice() {
        only.plan
            .firstprivate
            .retain(|it| program.whole_variable(it.expr).is_none_or(|it| !own.contains(&it)));
    }
}
