//! `map`, the directives that only move data, and what surrounds every `target` directive.

use super::host::add_clause;
use super::one_of;
use super::target::{condition, renamed, respelt, respelt_clause};
use crate::analysis::same;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives::value::{clause_error, clause_integer};
use crate::sema::procedures::implicit_procedure;
use crate::source::Span;
use crate::syntax::ast::omp::{ClauseKind, Directive, Part};
use crate::syntax::ast::{self, ClauseKind as Acc, DirectiveKind, Modifier};
use crate::tree::*;

/// OpenACC's clauses for the `map` clauses, and apart those that need `finalize`.
pub fn data_clauses(
    cx: &mut Context,
    directive: &Directive,
) -> Checked<(Vec<ast::Clause>, Vec<ast::Clause>)> {
    let types: &[&str] = match directive.parts {
        parts if parts.has(Part::EnterData) => &["to", "alloc"],
        parts if parts.has(Part::ExitData) => &["from", "release", "delete"],
        _ => &["tofrom", "to", "from", "alloc"],
    };
    let (mut counted, mut final_ones) = (Vec::new(), Vec::new());
    for clause in directive.all(ClauseKind::Map) {
        let mut words: Vec<_> = clause.words.iter().flat_map(|it| it.text.split(' ')).collect();
        let map_type = one_of(cx, Some(words.pop().unwrap_or(types[0])), types, clause.span)?;
        each(cx, &words, |cx, word| one_of(cx, Some(word), &["always", "close", "present"], clause.span))?;
        let (is_always, is_present) = (words.contains(&"always"), words.contains(&"present"));
        if is_present && (is_always || directive.parts.has_any(&[Part::EnterData, Part::ExitData])) {
            return cx.tree.refuse(clause.span, "`present` with `always`, or on a directive without a body");
        }
        let kind = match map_type {
            _ if is_present => Acc::Present,
            "tofrom" => Acc::Copy,
            "to" => Acc::Copyin,
            "from" => Acc::Copyout,
            "alloc" => Acc::Create,
            _ => Acc::Delete,
        };
        let mut respelling = respelt_clause(kind, &clause.arguments, clause.span);
        respelling.arguments.iter_mut().for_each(|it| it.modifier = is_always.then_some(Modifier::Always));
        if map_type == "delete" { &mut final_ones } else { &mut counted }.push(respelling);
    }
    Ok((counted, final_ones))
}

/// OpenACC's directives for one that only moves data. Those of `target data` nest, and the others follow one another.
pub fn data_directives(cx: &mut Context, directive: &Directive, part: Part) -> Checked<Vec<ast::Directive>> {
    use ClauseKind::*;
    let (maps, deleted) = data_clauses(cx, directive)?;
    let lists = match part {
        Part::EnterData => vec![(DirectiveKind::EnterData, maps, None)],
        Part::ExitData => vec![
            (DirectiveKind::ExitData, maps, None),
            (DirectiveKind::ExitData, deleted, Some(Acc::Finalize)),
        ],
        Part::Update => {
            vec![(
                DirectiveKind::Update,
                renamed(directive, &[(To, Acc::Device), (From, Acc::Host)]),
                Some(Acc::IfPresent),
            )]
        }
        _ => {
            let used = renamed(directive, &[(UseDevicePtr, Acc::UseDevice), (UseDeviceAddr, Acc::UseDevice)]);
            vec![(DirectiveKind::Data, maps, None), (DirectiveKind::HostData, used, Some(Acc::IfPresent))]
        }
    };
    for clause in directive.all(UseDevicePtr) {
        for (variable, span) in super::variables(cx, &clause.arguments)? {
            if cx.tree[variable].ty.derived().is_some_and(|it| cx.tree[it].name == "c_ptr") {
                return cx.tree.refuse(span, "`use_device_ptr` of a `c_ptr`");
            }
        }
    }
    let complete = |(kind, mut clauses, flag): (_, Vec<_>, Option<Acc>)| {
        clauses.extend(
            flag.map(|flag| respelt_clause(flag, &[], directive.span))
                .into_iter()
                .chain(condition(directive, part)),
        );
        respelt(kind, clauses, directive.span)
    };
    let directives: Vec<_> = lists.into_iter().filter(|it| !it.1.is_empty()).map(complete).collect();
    if directives.is_empty() {
        return Err(clause_error(
            &mut cx.tree,
            directive.span,
            format!("`{part}` needs a clause that names data"),
        ));
    }
    Ok(directives)
}

/// OpenMP counts all references to data as one, so there an `exit data` can take away what a `target data` holds.
pub fn check_exits(cx: &mut Context, region: &acc::Construct, body: &Block) -> Checked<()> {
    let (mut entered, mut left) = (Vec::new(), Vec::new());
    walk_statements(body, &mut |statement| {
        let StmtKind::Acc(construct) = &statement.kind else { return };
        let objects = construct.clauses.data.iter().map(|it| it.object.expr);
        match construct.kind {
            acc::Kind::EnterData => entered.extend(objects),
            acc::Kind::ExitData => left.extend(objects.map(|it| (it, construct.clauses.finalize))),
            _ => {}
        }
    });
    let program = &cx.tree.program;
    let is_held = |object| region.clauses.data.iter().any(|it| same(program, it.object.expr, object));
    let is_balanced = |object| entered.iter().any(|&it| same(program, it, object));
    match left.into_iter().find(|&(object, is_final)| is_held(object) && (is_final || !is_balanced(object))) {
        Some((object, _)) => {
            cx.tree.refuse(cx.tree.span(object), "`exit data` of what the `target data` around it maps")
        }
        None => Ok(()),
    }
}

/// The statements before and after the directive's own work. It never waits in a queue, so no later task need wait for it.
pub fn surroundings(cx: &mut Context, directive: &Directive) -> Checked<(Block, Block)> {
    let (span, mut before, mut after) = (directive.span, Block::new(), Block::new());
    let mut clauses = omp::Clauses::default();
    each(cx, directive.all(ClauseKind::Depend), |cx, it| add_clause(cx, it, &mut clauses))?;
    if !clauses.depends.is_empty() {
        clauses.condition = Some(cx.tree.make_constant(Value::Logical(false), Type::Logical(4), span));
        before.push(omp::Construct { kind: omp::Kind::Task, clauses, body: Block::new() }.at(span));
    }
    for clause in directive.all(ClauseKind::Device) {
        let number = clause_integer(cx, &clause.arguments[0])?;
        let number = cx.tree.make(ExprKind::Convert(number), Type::Integer(8), 0, span);
        before.push(runtime_call(cx, "accc_omp_push_device", vec![Some(number)], span));
        after.push(runtime_call(cx, "accc_omp_pop_device", Vec::new(), span));
    }
    Ok((before, after))
}

fn runtime_call(cx: &mut Context, name: &str, arguments: Vec<Option<ExprId>>, span: Span) -> Stmt {
    let callee = implicit_procedure(&mut cx.tree, &ast::Name { text: name.into(), span }, None);
    Stmt { kind: StmtKind::Call(Call { callee: Callee::Direct(callee), arguments }), span }
}
