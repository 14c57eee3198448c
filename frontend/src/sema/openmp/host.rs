//! The constructs that the host's threads run.

use super::copies::{add_copies, listed_twice};
use super::{accesses, doacross, joined, one_of, rectangular_depth, table, variables};
use crate::analysis::mentions;
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives::value::{
    clause_condition, clause_constant, clause_error, clause_expr, clause_integer, only, positive, word,
};
use crate::sema::expressions::resolve_expr;
use crate::syntax::ast::omp::{Clause, ClauseKind, Directive, Part};
use crate::tree::omp::*;
use crate::tree::{Block, Program, StmtKind, Storage, Type, Value};

/// The constructs that a directive stands for, outermost first and without their body. `is_in_team` says that the closest
/// construct around it is a `parallel`.
pub fn open(cx: &mut Context, directive: &Directive, is_in_team: bool) -> Checked<Vec<Construct>> {
    let (parts, mut constructs) = (directive.parts, Vec::<Construct>::new());
    // The loop of `do simd` is one construct.
    let is_apart = |&part: &Part| part != Part::Simd || !parts.has_any(&[Part::Do, Part::Taskloop]);
    let own: Vec<Part> = parts.iter().filter(is_apart).collect();
    let is_conditional = |it: &Clause| it.words.iter().any(|it| it.text == "simd") || own == [Part::Simd];
    let has_lanes = parts.has(Part::Simd)
        && !directive.has(ClauseKind::Safelen)
        && !directive.all(ClauseKind::If).any(is_conditional);
    for &part in &own {
        let (kind, is_loop) =
            (kind_of(cx, directive, part, is_in_team)?, parts.governs_loop() && own.last() == Some(&part));
        let mut clauses = Clauses {
            depth: usize::from(is_loop),
            is_vector: is_loop && has_lanes,
            nowait: own.len() > 1 && kind.shares_work(),
            ..Clauses::default()
        };
        let is_own = |clause: &&Clause| match clause.kind {
            ClauseKind::If => table::takes(part, clause.kind) && directive.condition(part) == Some(clause),
            kind => table::owner(directive, kind).filter(is_apart).or(own.last().copied()) == Some(part),
        };
        each(cx, directive.clauses.iter().filter(is_own), |cx, clause| add_clause(cx, clause, &mut clauses))?;
        if part == Part::Taskwait && kind == Kind::Task {
            clauses.condition =
                Some(cx.tree.make_constant(Value::Logical(false), Type::Logical(4), directive.span));
        }
        if let Some(outer) = constructs.first_mut() {
            let used = clauses.copies.iter().filter(|it| it.uses_original());
            outer.clauses.shared.extend(used.map(|it| it.variable));
        }
        constructs.push(Construct { kind, clauses, body: Block::new() });
    }
    if parts.has(Part::Flush) {
        variables(cx, &directive.arguments)?;
    }
    let shared = directive.all(ClauseKind::Shared).flat_map(|it| it.arguments.iter().cloned());
    for (variable, span) in variables(cx, &shared.collect::<Vec<_>>())? {
        if let Some(copy) = constructs.iter().find_map(|it| it.copy_of(variable)) {
            return listed_twice(&mut cx.tree, copy, span);
        }
    }
    Ok(constructs)
}

fn kind_of(cx: &mut Context, directive: &Directive, part: Part, is_in_team: bool) -> Checked<Kind> {
    let binding = directive.all(ClauseKind::Bind).find_map(|it| word(&it.arguments[0]));
    Ok(match part {
        Part::Parallel => Kind::Parallel,
        Part::Do => Kind::Do,
        Part::Loop
            if binding.map_or(is_in_team || directive.parts.has(Part::Parallel), |it| it == "parallel") =>
        {
            Kind::Do
        }
        Part::Simd | Part::Loop => Kind::Simd,
        Part::Taskloop => Kind::Taskloop,
        Part::Sections => Kind::Sections,
        Part::Section => Kind::Section,
        Part::Single => Kind::Single,
        Part::Workshare => Kind::Workshare,
        Part::Master | Part::Masked => Kind::Master,
        Part::Critical => match directive.arguments.as_slice() {
            [] => Kind::Critical(None),
            [name] if let Some(name) = word(name) => Kind::Critical(Some(name.into())),
            _ => return Err(clause_error(&mut cx.tree, directive.span, "`critical` takes one name")),
        },
        Part::Ordered => Kind::Ordered,
        Part::Task => Kind::Task,
        Part::Taskgroup => Kind::Taskgroup,
        Part::Barrier => Kind::Barrier,
        Part::Flush => Kind::Flush,
        // It is an empty task that is not deferred.
        Part::Taskwait if directive.has(ClauseKind::Depend) => Kind::Task,
        Part::Taskwait => Kind::Taskwait,
        Part::Taskyield => Kind::Taskyield,
        _ => return cx.tree.refuse(directive.span, format_args!("`{part}` outside a `target` region")),
    })
}

/// Also checks the clauses that only advise.
pub fn add_clause(cx: &mut Context, clause: &Clause, to: &mut Clauses) -> Checked<()> {
    use ClauseKind::*;
    let (arguments, span) = (clause.arguments.as_slice(), clause.span);
    let first_word = arguments.first().and_then(word);
    let constant =
        |cx: &mut Context| only(cx, arguments, |cx, it| clause_constant(cx, it, 1..=i64::MAX, "positive"));
    match clause.kind {
        If => to.condition = only(cx, arguments, clause_condition)?,
        Final => to.is_final = only(cx, arguments, clause_condition)?,
        NumThreads => to.threads = only(cx, arguments, positive)?,
        Filter => to.threads = only(cx, arguments, clause_integer)?,
        NumTasks => to.tasks = only(cx, arguments, positive)?,
        Grainsize => to.chunk = only(cx, arguments, positive)?,
        Priority => to.priority = only(cx, arguments, clause_integer)?,
        ProcBind => {
            to.placement = Some(one_of(cx, first_word, &["master", "primary", "close", "spread"], span)?)
        }
        Default => {
            to.default =
                Some(match one_of(cx, first_word, &["none", "shared", "private", "firstprivate"], span)? {
                    "none" => Sharing::None,
                    "shared" => Sharing::Shared,
                    "private" => Sharing::Private,
                    _ => Sharing::Firstprivate,
                })
        }
        Schedule | DistSchedule => schedule(cx, clause, to)?,
        Collapse => to.depth = constant(cx)?.unwrap_or(1) as usize,
        Safelen | Simdlen => _ = constant(cx)?,
        Order => _ = one_of(cx, first_word, &["concurrent"], span)?,
        Bind => _ = one_of(cx, first_word, &["teams", "parallel", "thread"], span)?,
        Hint => _ = only(cx, arguments, clause_integer)?,
        Aligned | Nontemporal => _ = variables(cx, arguments)?,
        Ordered => {
            to.ordered_depth = constant(cx)?.unwrap_or(0) as usize;
            (to.ordered, to.is_vector) = (to.ordered_depth == 0, false);
        }
        Nowait | Nogroup => to.nowait = true,
        Shared => to.shared.extend(variables(cx, arguments)?.into_iter().map(|it| it.0)),
        Copyprivate => to.copyprivate.extend(variables(cx, arguments)?.into_iter().map(|it| it.0)),
        Copyin => {
            for (variable, span) in variables(cx, arguments)? {
                if !cx.tree[variable].threadprivate {
                    let message =
                        format!("`{}` is in `copyin`, but is not `threadprivate`", cx.tree[variable].name);
                    return Err(clause_error(&mut cx.tree, span, message));
                }
                to.copyin.push(variable);
            }
        }
        Private | Firstprivate | Lastprivate | Linear | Reduction => add_copies(cx, clause, to)?,
        Depend => {
            let kind =
                clause.words.first().filter(|_| clause.words.len() == 1).map(|word| word.text.as_str());
            let writes = one_of(cx, kind, &["in", "out", "inout", "mutexinoutset"], span)? != "in";
            for argument in arguments {
                let object = clause_expr(&mut cx.tree, argument).and_then(|it| resolve_expr(cx, it))?;
                if cx.tree.designator(object).is_none() {
                    return cx.tree.expected(object, "a variable");
                }
                to.depends.push(Dependence { object, writes });
            }
        }
        // The rest allow what need not be done, or belong to `atomic` and `target`.
        _ => {}
    }
    Ok(())
}

fn schedule(cx: &mut Context, clause: &Clause, to: &mut Clauses) -> Checked<()> {
    each(cx, &clause.words, |cx, it| {
        one_of(cx, Some(&it.text), &["monotonic", "nonmonotonic", "simd"], it.span)
    })?;
    let (kind, chunk) = (&clause.arguments[0], &clause.arguments[1..]);
    let kind = one_of(cx, word(kind), &["static", "dynamic", "guided", "runtime", "auto"], kind.span)?;
    if let Some(extra) = chunk.get(usize::from(!matches!(kind, "runtime" | "auto"))) {
        return Err(clause_error(
            &mut cx.tree,
            extra.span,
            format!("this is one argument too many for a `{kind}` schedule"),
        ));
    }
    (to.schedule, to.chunk) = (Some(kind), only(cx, chunk, positive)?);
    Ok(())
}

/// Puts the body into what `open` gave.
pub fn close(
    tree: &mut Builder,
    directive: &Directive,
    constructs: Vec<Construct>,
    mut body: Block,
) -> Checked<StmtKind> {
    // Labels on the loop or on its end stay outside the construct.
    let (mut before, mut after) = (Block::new(), Block::new());
    if directive.parts.governs_loop() {
        let position = body.iter().position(|it| !matches!(it.kind, StmtKind::Label(_))).unwrap_or(0);
        after = body.split_off((position + 1).min(body.len()));
        before.extend(body.drain(..position));
    }
    for mut construct in constructs.into_iter().rev() {
        construct.body = body;
        doacross::join(tree, &mut construct, directive.span)?;
        add_indices(tree, directive, &mut construct)?;
        body = vec![construct.at(directive.span)];
    }
    Ok(joined([before, body, after].concat()))
}

fn add_indices(tree: &mut Builder, directive: &Directive, construct: &mut Construct) -> Checked<()> {
    let (controls, depth): (Vec<_>, _) =
        (construct.nest().iter().map(|it| it.control).collect(), construct.clauses.depth);
    if controls.len() < depth {
        let wanted = if depth == 1 {
            "a counted `do` loop".into()
        } else {
            format!("{depth} tightly nested counted loops")
        };
        return tree.fail(
            Code::Nesting,
            directive.span,
            format!("this `{}` needs {wanted}", directive.parts),
        );
    }
    // Only the outer loops of a triangle are shared out. The others run in full inside them.
    construct.clauses.depth = rectangular_depth(tree, &controls);
    let is_rectangular = construct.clauses.depth == depth;
    if let Some(last) = construct.clauses.copies.iter().find(|it| it.last && !is_rectangular) {
        return tree.refuse(
            last.span,
            "`lastprivate` or `linear` where the bounds of a collapsed loop depend on an outer one",
        );
    }
    for control in &controls {
        let last = directive.parts.has_any(&[Part::Simd, Part::Loop]) && is_rectangular;
        match construct.clauses.copies.iter_mut().find(|it| it.variable == control.variable) {
            Some(copy) if copy.reduction.is_some() => {
                return Err(clause_error(tree, copy.span, "a loop's index cannot be reduced"));
            }
            Some(copy) => (copy.first, copy.step) = (false, None),
            None => construct
                .clauses
                .copies
                .push(Private { last, ..Private::new(control.variable, directive.span) }),
        }
    }
    // Only copies whose memory the back end can see are kept apart in a vector's lanes.
    let is_plain = |it: &Private| {
        !tree[it.variable].is_descriptor()
            && tree[it.variable].ty.derived().is_none()
            && !matches!(it.reduction, Some(Reducer::Declared { .. }))
    };
    construct.clauses.is_vector &= construct.clauses.copies.iter().all(is_plain);
    construct.clauses.is_vector = construct.clauses.is_vector && !reuses_storage(tree, construct);
    Ok(())
}

/// Programs leave a temporary out of `private`, since other compilers keep it in a register.
fn reuses_storage(program: &Program, construct: &Construct) -> bool {
    let accesses = accesses(program, &construct.body);
    let varying = accesses.varying();
    accesses.list.iter().filter(|it| it.changes() && construct.copy_of(it.variable).is_none()).any(|it| {
        let mut moves = false;
        it.expr.into_iter().for_each(|expr| {
            program[expr]
                .kind
                .for_each_child(&mut |it| moves |= mentions(program, it, &|it| varying.contains(&it)))
        });
        let variable = &program[it.variable];
        !moves && (variable.storage != Storage::Local || variable.is_descriptor())
    })
}
