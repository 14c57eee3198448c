//! Resolving the arguments of each clause.

use super::object::{add_mappings, private_objects};
use super::value::{
    clause_condition, clause_constant, clause_error, clause_integer, clause_size, only, positive, word,
};
use crate::analysis::same;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::source::Span;
use crate::syntax::ast::{self, ClauseKind, ClauseValue, DirectiveKind, Modifier, ReductionOperator};
use crate::tree::acc::*;
use crate::tree::{Program, ReduceOp, Type, *};

const DEVICE_TYPES: &[(&str, DeviceType)] = &[
    ("default", DeviceType::Default),
    ("host", DeviceType::Host),
    ("multicore", DeviceType::Multicore),
    ("nvidia", DeviceType::Nvidia),
    ("radeon", DeviceType::Radeon),
    ("emu", DeviceType::Emu),
];

pub fn reduce_op(operator: ReductionOperator) -> ReduceOp {
    match operator {
        ReductionOperator::Add | ReductionOperator::Subtract => ReduceOp::Add,
        ReductionOperator::Multiply => ReduceOp::Multiply,
        ReductionOperator::Max => ReduceOp::Max,
        ReductionOperator::Min => ReduceOp::Min,
        ReductionOperator::Iand => ReduceOp::Iand,
        ReductionOperator::Ior => ReduceOp::Ior,
        ReductionOperator::Ieor => ReduceOp::Ieor,
        ReductionOperator::And => ReduceOp::And,
        ReductionOperator::Or => ReduceOp::Or,
        ReductionOperator::Eqv => ReduceOp::Eqv,
        ReductionOperator::Neqv => ReduceOp::Neqv,
    }
}

/// Drops the general clauses that device-specific ones take the place of.
pub fn forget_overridden(clauses: &mut Clauses, specific: &[ast::Clause]) {
    for clause in specific {
        match clause.kind {
            ClauseKind::Seq => clauses.levels = Levels::default(),
            ClauseKind::Gang | ClauseKind::Worker | ClauseKind::Vector => {
                clauses.order = clauses.order.filter(|&order| order != Order::Seq);
            }
            ClauseKind::Wait => clauses.wait = None,
            ClauseKind::Collapse => clauses.depth = clauses.tile.len(),
            _ => {}
        }
    }
}

pub fn action(clause: ClauseKind) -> Option<Action> {
    Some(match clause {
        ClauseKind::Copy => Action::Copy,
        ClauseKind::Copyin => Action::Copyin,
        ClauseKind::Copyout => Action::Copyout,
        ClauseKind::Create => Action::Create,
        ClauseKind::NoCreate => Action::NoCreate,
        ClauseKind::Present => Action::Present,
        ClauseKind::DevicePtr => Action::DevicePtr,
        ClauseKind::Attach => Action::Attach,
        ClauseKind::Detach => Action::Detach,
        ClauseKind::Delete => Action::Delete,
        ClauseKind::Host | ClauseKind::SelfClause => Action::UpdateHost,
        ClauseKind::Device => Action::UpdateDevice,
        ClauseKind::UseDevice => Action::UseDevice,
        ClauseKind::DeviceResident => Action::DeviceResident,
        ClauseKind::Link => Action::Link,
        _ => return None,
    })
}

/// Resolves them all, even after one fails.
pub fn add_clauses<'a>(
    cx: &mut Context,
    directive: DirectiveKind,
    written: impl Iterator<Item = &'a ast::Clause>,
    clauses: &mut Clauses,
) -> Checked<()> {
    use DirectiveKind::{Data, Kernels, Parallel, Serial};
    let results: Vec<_> = written.map(|clause| add_clause(cx, directive, clause, clauses)).collect();
    results.into_iter().collect::<Checked<()>>()?;
    if directive != DirectiveKind::Update {
        let program = &cx.tree.program;
        clauses.data.sort_by_key(|it| program.designator(it.object.expr).map_or(0, component_depth));
    }
    if directive == DirectiveKind::ExitData {
        clauses.data.reverse();
    }
    if !matches!(directive, Parallel | Serial | Kernels | Data)
        && let Some(captured) = clauses.data.iter().find(|it| it.capture)
    {
        let (span, message) =
            (cx.tree[captured.object.expr].span, "`capture` is for `data` and compute constructs");
        return Err(clause_error(&mut cx.tree, span, message));
    }
    keep_strongest_copies(&mut cx.tree, clauses)
}

/// Of several clauses that make one variable private, `reduction` says most and `private` least.
fn keep_strongest_copies(tree: &mut Builder, clauses: &mut Clauses) -> Checked<()> {
    let (mut kept, mut outcome) = (Vec::<(Option<ReduceOp>, ExprId)>::new(), Ok(()));
    let mut is_first = |operator: Option<ReduceOp>, &Object { expr, .. }: &Object| {
        let Some(&(stronger, other)) = kept.iter().find(|it| same(&tree.program, it.1, expr)) else {
            kept.push((operator, expr));
            return true;
        };
        let (span, other) = (tree[expr].span, tree[other].span);
        if operator.is_some() && operator != stronger {
            let error =
                Diagnostic::error(Code::Clause, span, "a variable cannot be reduced by two operators");
            outcome = Err(tree.report(error.with_label(other, "also listed here")));
        } else {
            let what = "a variable in more than one `private`, `firstprivate` or `reduction` clause";
            tree.report(Diagnostic::nonstandard(span, what).with_label(other, "this one counts"));
        }
        false
    };
    clauses.reductions.retain(|(operator, object)| is_first(Some(*operator), object));
    clauses.firstprivate.retain(|object| is_first(None, object));
    clauses.private.retain(|object| is_first(None, object));
    outcome
}

fn add_clause(
    cx: &mut Context,
    directive: DirectiveKind,
    clause: &ast::Clause,
    to: &mut Clauses,
) -> Checked<()> {
    let arguments = clause.arguments.as_slice();
    match clause.kind {
        ClauseKind::If => to.condition = only(cx, arguments, clause_condition)?,
        ClauseKind::SelfClause if directive != DirectiveKind::Update => {
            to.on_host = Some(only(cx, arguments, clause_condition)?);
        }
        ClauseKind::Async => to.queue = Some(only(cx, arguments, clause_integer)?),
        ClauseKind::Wait => add_wait(cx, arguments, to)?,
        ClauseKind::NumGangs => {
            let most = if directive == DirectiveKind::Parallel { 3 } else { 1 };
            if let Some(extra) = arguments.get(most) {
                let message = format!("`num_gangs` on `{directive}` takes at most {most} of these");
                return Err(clause_error(&mut cx.tree, extra.span, message));
            }
            to.num_gangs = arguments.iter().map(|it| positive(cx, it)).collect::<Checked<_>>()?;
        }
        ClauseKind::NumWorkers => to.num_workers = only(cx, arguments, positive)?,
        ClauseKind::VectorLength => to.vector_length = only(cx, arguments, positive)?,
        ClauseKind::Default => {
            to.default = Some(match arguments.first().and_then(word) {
                Some("none") => DefaultData::None,
                Some("present") => DefaultData::Present,
                _ => {
                    return Err(clause_error(
                        &mut cx.tree,
                        clause.span,
                        "`default` takes `none` or `present`",
                    ));
                }
            });
        }
        ClauseKind::Private => {
            for object in private_objects(cx, clause)? {
                if !to.private.iter().any(|it| same(&cx.tree.program, it.expr, object.expr)) {
                    to.private.push(object);
                }
            }
        }
        ClauseKind::Firstprivate => to.firstprivate.extend(private_objects(cx, clause)?),
        ClauseKind::Reduction => reduction_clause(cx, clause, to)?,
        ClauseKind::Seq => to.order = Some(Order::Seq),
        ClauseKind::Independent => to.order = Some(Order::Independent),
        ClauseKind::Auto => to.order = Some(Order::Auto),
        ClauseKind::Gang => (to.levels.gang, to.gang) = (true, gang_arguments(cx, arguments)?),
        ClauseKind::Worker => (to.levels.worker, to.workers) = (true, only(cx, arguments, positive)?),
        ClauseKind::Vector => (to.levels.vector, to.lanes) = (true, only(cx, arguments, positive)?),
        ClauseKind::Tile => {
            to.tile = arguments.iter().map(|it| clause_size(cx, it)).collect::<Checked<_>>()?;
            to.depth = to.depth.max(to.tile.len());
        }
        ClauseKind::Collapse => {
            let count = only(cx, arguments, |cx, it| clause_constant(cx, it, 1..=i64::MAX, "positive"))?;
            to.depth = to.depth.max(count.unwrap_or(1) as usize);
            to.force = arguments.iter().any(|it| it.modifier == Some(Modifier::Force));
        }
        ClauseKind::Finalize => to.finalize = true,
        ClauseKind::IfPresent => to.if_present = true,
        ClauseKind::DeviceType => to.device_types.extend(device_types(&mut cx.tree, clause)?),
        ClauseKind::DeviceNum => to.device_num = only(cx, arguments, clause_integer)?,
        ClauseKind::DefaultAsync => to.default_async = only(cx, arguments, clause_integer)?,
        // The rest are data clauses, or are read by `atomic` and `routine` themselves.
        other => action(other).map_or(Ok(()), |action| add_mappings(cx, action, arguments, to))?,
    }
    Ok(())
}

pub fn add_wait(cx: &mut Context, arguments: &[ast::ClauseArgument], to: &mut Clauses) -> Checked<()> {
    let earlier = to.wait.take();
    let mut wait = Wait::default();
    for argument in arguments {
        let value = clause_integer(cx, argument)?;
        match argument.modifier {
            Some(Modifier::Devnum) => wait.device = Some(value),
            _ => wait.queues.push(value),
        }
    }
    to.wait = Some(match earlier {
        None => wait,
        Some(earlier) if earlier.device.or(wait.device).is_some() => {
            let span = earlier.device.or(wait.device).map_or(Span::default(), |it| cx.tree[it].span);
            return Err(cx
                .tree
                .report(Diagnostic::unsupported(span, "`devnum` beside another `wait` clause")));
        }
        Some(earlier) if earlier.queues.is_empty() || wait.queues.is_empty() => Wait::default(),
        Some(earlier) => Wait { device: None, queues: [earlier.queues, wait.queues].concat() },
    });
    Ok(())
}

pub fn gang_arguments(cx: &mut Context, arguments: &[ast::ClauseArgument]) -> Checked<Gang> {
    let mut gang = Gang::default();
    for argument in arguments {
        let repeated = match argument.modifier {
            Some(Modifier::Static) => gang.chunk.replace(clause_size(cx, argument)?).is_some(),
            Some(Modifier::Dim) => {
                gang.dim.replace(clause_constant(cx, argument, 1..=3, "1, 2 or 3")? as u8).is_some()
            }
            _ => gang.num.replace(positive(cx, argument)?).is_some(),
        };
        if repeated {
            return Err(clause_error(
                &mut cx.tree,
                argument.span,
                "`gang` takes each of `num`, `dim` and `static` once",
            ));
        }
    }
    Ok(gang)
}

pub fn device_types(tree: &mut Builder, clause: &ast::Clause) -> Checked<Vec<DeviceType>> {
    let mut devices = Vec::new();
    for argument in &clause.arguments {
        let name = word(argument).unwrap_or_default();
        let short = name.trim_start_matches("acc_device_");
        match DEVICE_TYPES.iter().find(|(known, _)| *known == short) {
            _ if argument.value == ClauseValue::Star => devices.push(DeviceType::Any),
            Some(&(_, device)) => devices.push(device),
            None => {
                let names = DEVICE_TYPES.iter().map(|&(name, _)| name);
                let help = format!("the device types are {}", names.clone().collect::<Vec<_>>().join(", "));
                let error = Diagnostic::error(Code::Clause, argument.span, "unknown device type");
                return Err(tree.report(error.with_help(help).with_suggestion(name, names)));
            }
        }
    }
    Ok(devices)
}

fn reduction_clause(cx: &mut Context, clause: &ast::Clause, to: &mut Clauses) -> Checked<()> {
    let written = clause.operator.unwrap_or(ReductionOperator::Add);
    if written == ReductionOperator::Subtract {
        let warning = Diagnostic::warning(Code::Clause, clause.span, "OpenACC has no `-` reduction");
        cx.tree.report(warning.with_help("it is taken as `+`, which gives the same result"));
    }
    let operator = reduce_op(written);
    let objects = private_objects(cx, clause)?;
    if objects.len() < clause.arguments.len() {
        return Err(clause_error(&mut cx.tree, clause.span, "a named constant cannot be reduced"));
    }
    for object in objects {
        let Expr { ty, span, .. } = cx.tree[object.expr];
        if !reduces(&cx.tree.program, operator, ty) {
            let message = format!("`{written}` cannot reduce a variable of type {}", cx.tree.spell(ty));
            return Err(cx.tree.report(Diagnostic::error(Code::TypeMismatch, span, message)));
        }
        if cx.tree.uniform_type(ty).is_none() {
            let what = "a reduction on a derived type whose components differ in type or kind";
            let error = Diagnostic::unsupported(span, what);
            return Err(cx.tree.report(error.with_help("list its components instead")));
        }
        to.reductions.push((operator, object));
    }
    Ok(())
}

pub fn reduces(program: &Program, operator: ReduceOp, ty: Type) -> bool {
    use ReduceOp::*;
    match (operator, ty) {
        (_, Type::Derived(id)) => {
            program[id].components.iter().all(|it| !it.is_descriptor() && reduces(program, operator, it.ty))
        }
        (Add | Multiply, _) => ty.is_numeric(),
        (Max | Min | Greater | Less, _) => matches!(ty, Type::Integer(_) | Type::Real(_)),
        (Iand | Ior | Ieor, _) => matches!(ty, Type::Integer(_)),
        (And | Or | Eqv | Neqv, _) => matches!(ty, Type::Logical(_)),
    }
}

fn component_depth(designator: &Designator) -> usize {
    designator.steps.iter().filter(|step| matches!(step, Step::Component { .. })).count()
}
