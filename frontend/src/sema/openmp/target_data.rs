//! `map`, the directives that only move data, and what surrounds every `target` directive.

use super::host::add_clause;
use super::one_of;
use super::target::{condition, renamed, respelt, respelt_clause};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives::value::{clause_condition, clause_error, clause_integer};
use crate::sema::procedures::implicit_procedure;
use crate::source::Span;
use crate::syntax::ast::omp::{ClauseKind, Directive, Part};
use crate::syntax::ast::{self, ClauseKind as Acc, DirectiveKind, Modifier};
use crate::tree::*;

/// OpenACC's clauses for the `map` clauses.
pub fn data_clauses(cx: &mut Context, directive: &Directive) -> Checked<Vec<ast::Clause>> {
    let types: &[&str] = match directive.parts {
        parts if parts.has(Part::EnterData) => &["to", "alloc"],
        parts if parts.has(Part::ExitData) => &["from", "release", "delete"],
        _ => &["tofrom", "to", "from", "alloc"],
    };
    let mut clauses = Vec::new();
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
        let ignores_count = map_type == "delete" || is_always && map_type != "release";
        respelling
            .arguments
            .iter_mut()
            .for_each(|it| it.modifier = ignores_count.then_some(Modifier::Always));
        clauses.push(respelling);
    }
    Ok(clauses)
}

/// OpenACC's directives for one that only moves data. There are several only for `target data`, and they nest.
pub fn data_directives(cx: &mut Context, directive: &Directive, part: Part) -> Checked<Vec<ast::Directive>> {
    use ClauseKind::*;
    let maps = data_clauses(cx, directive)?;
    let lists = match part {
        Part::EnterData => vec![(DirectiveKind::EnterData, maps, None)],
        Part::ExitData => vec![(DirectiveKind::ExitData, maps, None)],
        Part::Update => {
            vec![(
                DirectiveKind::Update,
                renamed(directive, &[(To, Acc::Device), (From, Acc::Host)]),
                Some(Acc::IfPresent),
            )]
        }
        _ => {
            let mut used = renamed(directive, &[(UseDeviceAddr, Acc::UseDevice)]);
            used.extend(c_pointers(cx, directive, UseDevicePtr, Acc::UseDevice)?.1);
            vec![(DirectiveKind::Data, maps, None), (DirectiveKind::HostData, used, Some(Acc::IfPresent))]
        }
    };
    let complete = |(kind, mut clauses, flag): (_, Vec<_>, Option<Acc>)| {
        clauses.extend(
            flag.map(|flag| respelt_clause(flag, &[], directive.span))
                .into_iter()
                .chain(condition(directive, part)),
        );
        respelt(kind, clauses, directive.span)
    };
    let directives: Vec<_> = lists.into_iter().filter(|it| !it.1.is_empty()).map(complete).collect();
    if directives.is_empty() && !directive.has(UseDevicePtr) {
        return Err(clause_error(
            &mut cx.tree,
            directive.span,
            format!("`{part}` needs a clause that names data"),
        ));
    }
    Ok(directives)
}

/// A variable, and where a clause names it.
type CPointer = (VarId, ast::ClauseArgument);

/// In `use_device_ptr` and `is_device_ptr`, a `c_ptr` stands for its value. Gives those, and the other items as `rest`.
pub fn c_pointers(
    cx: &mut Context,
    directive: &Directive,
    kind: ClauseKind,
    rest: Acc,
) -> Checked<(Vec<CPointer>, Option<ast::Clause>)> {
    let (mut pointers, mut others) = (Vec::new(), Vec::new());
    for argument in directive.all(kind).flat_map(|it| &it.arguments) {
        let listed = super::variables(cx, std::slice::from_ref(argument))?;
        let is_c_pointer =
            |it: &Variable| it.rank() == 0 && it.ty.derived().is_some_and(|it| cx.tree[it].name == "c_ptr");
        match listed[..] {
            [(only, _)] if is_c_pointer(&cx.tree[only]) => pointers.push((only, argument.clone())),
            _ => others.push(argument.clone()),
        }
    }
    Ok((pointers, (!others.is_empty()).then(|| respelt_clause(rest, &others, directive.span))))
}

/// Gives the body of a `target data` its own copies of the `c_ptr`s in `use_device_ptr`, which hold the device's addresses.
pub fn with_device_pointers(cx: &mut Context, directive: &Directive, body: Block) -> Checked<Block> {
    let (span, mut clauses, mut statements) = (directive.span, omp::Clauses::default(), Block::new());
    for (variable, argument) in c_pointers(cx, directive, ClauseKind::UseDevicePtr, Acc::UseDevice)?.0 {
        clauses.copies.push(omp::Private { first: true, ..omp::Private::new(variable, argument.span) });
        let pointer = cx.tree.variable_expr(variable, argument.span);
        statements.push(runtime_call(cx, "accc_omp_use_device_ptr", vec![Some(pointer)], span));
    }
    if statements.is_empty() {
        return Ok(body);
    }
    if let Some(clause) = directive.condition(Part::TargetData) {
        let branch = Branch { condition: clause_condition(cx, &clause.arguments[0])?, body: statements };
        statements =
            vec![Stmt { kind: StmtKind::If { branches: vec![branch], otherwise: Block::new() }, span }];
    }
    Ok(vec![omp::Construct { kind: omp::Kind::Scope, clauses, body: [statements, body].concat() }.at(span)])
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
