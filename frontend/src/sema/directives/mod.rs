//! OpenACC directives: clauses are checked against one table, then resolved.

pub mod atomic;
pub mod clause;
pub mod declarative;
pub mod object;
pub mod table;
pub mod value;

use self::atomic::atomic;
use self::clause::{add_clauses, add_wait, device_types};
use self::object::add_mappings;
use self::value::check_clauses;
use self::value::clause_error;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::source::Span;
use crate::syntax::ast::{self, ClauseKind, DirectiveKind};
use crate::tree::acc::{Action, Clauses, Compute, Construct, DeviceType, Kind, Plan};
use crate::tree::{Block, Scope, StmtKind};

/// The constructs that an executable directive stands for, outermost first and without their body.
pub fn open(cx: &mut Context, directive: &ast::Directive) -> Checked<Vec<Construct>> {
    let legal = check_clauses(&mut cx.tree, directive);
    let constructs = each(cx, table::parts(directive.kind), |cx, part| construct_of(cx, directive, part));
    legal.and(constructs)
}

/// Puts the body into what `open` gave.
pub fn close(
    tree: &mut Builder,
    directive: &ast::Directive,
    constructs: Vec<Construct>,
    mut body: Block,
) -> Checked<StmtKind> {
    // Labels on the loop or on its end stay outside the construct.
    let (mut before, mut after) = (Block::new(), Block::new());
    if constructs.iter().any(|it| matches!(it.kind, Kind::Loop)) {
        let position = body.iter().position(|it| !matches!(it.kind, StmtKind::Label(_))).unwrap_or(0);
        after = body.split_off((position + 1).min(body.len()));
        before.extend(body.drain(..position));
    }
    for mut construct in constructs.into_iter().rev() {
        construct.body = body;
        match construct.kind {
            Kind::Atomic(_) => construct.kind = Kind::Atomic(atomic(tree, directive, &construct.body)?),
            Kind::Loop => check_nest(tree, directive, &construct)?,
            _ => {}
        }
        body = vec![construct.at(directive.span)];
    }
    if before.is_empty() && after.is_empty() {
        return Ok(body.remove(0).kind);
    }
    Ok(StmtKind::Block(Scope { variables: Vec::new(), statements: [before, body, after].concat() }))
}

/// One of the constructs that a directive stands for, without its body.
fn construct_of(cx: &mut Context, directive: &ast::Directive, part: DirectiveKind) -> Checked<Construct> {
    let kind = match part {
        DirectiveKind::Parallel | DirectiveKind::ParallelLoop => Kind::Compute(Compute::Parallel),
        DirectiveKind::Serial | DirectiveKind::SerialLoop => Kind::Compute(Compute::Serial),
        DirectiveKind::Kernels | DirectiveKind::KernelsLoop => Kind::Compute(Compute::Kernels),
        DirectiveKind::Loop => Kind::Loop,
        DirectiveKind::Data => Kind::Data,
        DirectiveKind::HostData => Kind::HostData,
        DirectiveKind::Atomic => Kind::Atomic(Vec::new()),
        DirectiveKind::EnterData => Kind::EnterData,
        DirectiveKind::ExitData => Kind::ExitData,
        DirectiveKind::Update => Kind::Update,
        DirectiveKind::Wait => Kind::Wait,
        DirectiveKind::Cache => Kind::Cache,
        DirectiveKind::Init => Kind::Init,
        DirectiveKind::Shutdown => Kind::Shutdown,
        DirectiveKind::Set => Kind::Set,
        DirectiveKind::Declare | DirectiveKind::Routine => {
            let message = format!("`{part}` belongs among the declarations");
            return Err(cx.tree.report(Diagnostic::error(Code::Misplaced, directive.span, message)));
        }
    };
    let mut construct = Construct::new(kind, Clauses { depth: 1, ..Clauses::default() }, Block::new());
    match part {
        DirectiveKind::Wait => add_wait(cx, &directive.arguments, &mut construct.clauses)?,
        DirectiveKind::Cache => {
            add_mappings(cx, Action::Cache, &directive.arguments, &mut construct.clauses)?
        }
        _ => {}
    }
    let selects = table::selects_clauses(directive.kind);
    let mut groups = directive.clauses.chunk_by(|_, next| !(selects && next.kind == ClauseKind::DeviceType));
    let general = match directive.clauses.first() {
        Some(first) if selects && first.kind == ClauseKind::DeviceType => &[],
        _ => groups.next().unwrap_or_default(),
    };
    let owned = |clause: &&ast::Clause| table::owner(directive.kind, clause.kind) == Some(part);
    add_clauses(cx, part, general.iter().filter(owned), &mut construct.clauses)?;
    let general = construct.clauses.clone();
    for group in groups {
        let mut specific = general.clone();
        clause::forget_overridden(&mut specific, &group[1..]);
        add_clauses(cx, part, group[1..].iter().filter(owned), &mut specific)?;
        for device in device_types(&mut cx.tree, &group[0])? {
            match device {
                DeviceType::Any | DeviceType::Default => construct.clauses = specific.clone(),
                _ => construct.by_device.push((device, specific.clone())),
            }
        }
    }
    if matches!(construct.kind, Kind::Set) && construct.clauses.device_types.len() > 1 {
        return Err(clause_error(&mut cx.tree, directive.span, "`set` takes one device type"));
    }
    construct.plan = Plan::of(&construct.clauses);
    Ok(construct)
}

/// Checks that a `loop` has as many counted loops as it collapses or tiles.
fn check_nest(tree: &mut Builder, directive: &ast::Directive, construct: &Construct) -> Checked<()> {
    let variants = construct.by_device.iter().map(|(_, clauses)| clauses).chain([&construct.clauses]);
    for clauses in variants {
        let (found, obstacle) = count_loops(&construct.body, clauses.force);
        if found >= clauses.depth || (found == 0 && clauses.depth == 1 && clauses.levels.is_empty()) {
            continue;
        }
        let cause =
            directive.clauses.iter().find(|it| matches!(it.kind, ClauseKind::Collapse | ClauseKind::Tile));
        if let Some(clause) = cause.filter(|_| clauses.tile.is_empty())
            && count_loops(&construct.body, true).0 >= clauses.depth
        {
            let warning =
                Diagnostic::nonstandard(clause.span, "other statements beside the loops of `collapse`")
                    .with_help(format!("accc takes it as `collapse(force:{})`", clauses.depth));
            tree.report(obstacle.into_iter().fold(warning, |it, span| it.with_label(span, "this statement")));
            continue;
        }
        let error = match cause {
            Some(clause) => {
                let (name, depth) = (clause.kind, clauses.depth);
                let there = if found == 1 { "is only 1".into() } else { format!("are only {found}") };
                let message = format!("`{name}` needs {depth} tightly nested loops, but there {there}");
                Diagnostic::error(Code::Nesting, clause.span, message)
            }
            None => Diagnostic::error(Code::Nesting, directive.span, "a parallel loop needs a trip count"),
        };
        return Err(tree.report(match obstacle {
            Some(span) => error.with_label(span, "this is not a counted `do` loop"),
            None => error,
        }));
    }
    Ok(())
}

/// How many counted loops are nested here, and the statement that ends the nest.
fn count_loops(block: &Block, force: bool) -> (usize, Option<Span>) {
    let is_loop = |kind: &StmtKind| matches!(kind, StmtKind::Do(_) | StmtKind::DoConcurrent(_));
    let mut loops = block.iter().filter(|statement| is_loop(&statement.kind));
    let other = block.iter().find(|statement| !is_loop(&statement.kind)).map(|statement| statement.span);
    let (count, body) = match (loops.next().map(|statement| &statement.kind), loops.next()) {
        _ if other.is_some() && !force => return (0, other),
        (Some(StmtKind::Do(inner)), None) => (1, &inner.body),
        (Some(StmtKind::DoConcurrent(inner)), None) => (inner.header.controls.len(), &inner.body),
        _ => return (0, other),
    };
    let (more, obstacle) = count_loops(body, force);
    (count + more, obstacle)
}
