//! Checks a call to an intrinsic against the table.

pub mod ieee;
pub mod names;
pub mod procedure;
pub mod result;
pub mod reuse;
pub mod standards;
pub mod subroutine;

use self::ieee::ieee_function;
use self::names::by_name;
use self::result::intrinsic_result;
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::builder::conversion::{Operation, common_type};
use crate::sema::calls::actual::{Actual, arrange};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::definable::require_definable;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{
    ASSUMED_RANK, BinaryOp, ExprId, ExprKind, Intrinsic, Item, LoopControl, Parameter, Returns, Type,
};

/// Checked arguments, in the order of [`Intrinsic::parameters`].
pub struct Arguments {
    pub intrinsic: Intrinsic,
    pub values: Vec<Option<ExprId>>,
    pub kind: Option<ExprId>,
    pub span: Span,
}

impl Arguments {
    pub fn named(&self, keyword: &str) -> Option<ExprId> {
        self.values[self.intrinsic.position(keyword)?]
    }

    pub fn given(&self) -> Vec<ExprId> {
        self.values.iter().flatten().copied().collect()
    }
}

pub fn apply_intrinsic(
    cx: &mut Context,
    intrinsic: Intrinsic,
    values: &[ExprId],
    span: Span,
) -> Checked<ExprId> {
    intrinsic_function(cx, intrinsic.name(), &Actual::positional(values), span)
}

pub fn intrinsic_function(cx: &mut Context, name: &str, actuals: &[Actual], span: Span) -> Checked<ExprId> {
    if let Some(result) = ieee_function(cx, name, actuals, span)? {
        return Ok(result);
    }
    // Unlike `real` and `cmplx`, these take a constant such as `z'ff'` for a number, unless a real stands beside it.
    if matches!(name, "float" | "dfloat" | "complex")
        && actuals.iter().all(|it| matches!(cx.tree.ty(it.value), Type::Integer(_)))
    {
        actuals.iter().for_each(|actual| _ = cx.tree.bit_patterns.remove(&actual.value));
    }
    let logic = [("and", BinaryOp::And), ("or", BinaryOp::Or), ("xor", BinaryOp::Neqv)]
        .into_iter()
        .find(|it| it.0 == name);
    if let (Some((_, op)), [left, right]) = (logic, actuals)
        && matches!(cx.tree.ty(left.value), Type::Logical(_))
    {
        return cx.tree.operate(Operation::Binary(op), left.value, right.value, span);
    }
    let intrinsic = match by_name(name) {
        Some(Intrinsic::Atan) if actuals.len() == 2 => Intrinsic::Atan2,
        Some(Intrinsic::Atand) if actuals.len() == 2 => Intrinsic::Atan2d,
        Some(bessel @ (Intrinsic::BesselJn | Intrinsic::BesselYn)) if actuals.len() == 3 => {
            return over_orders(cx, bessel, actuals, span);
        }
        Some(intrinsic) if intrinsic.returns() != Returns::Nothing => intrinsic,
        _ => {
            return cx.tree.fail(
                Code::TypeMismatch,
                span,
                format!("`{name}` is a subroutine, so it has no value"),
            );
        }
    };
    let arguments = intrinsic_arguments(cx, intrinsic, name, actuals, span)?;
    if let ("complex", &[Some(re), Some(im)]) = (name, &arguments.values[..]) {
        let part = common_type(cx.tree.ty(re), cx.tree.ty(im)).filter(|ty| matches!(ty, Type::Real(_)));
        return cx.tree.complex(re, im, part.and_then(Type::kind).unwrap_or(cx.tree.kinds.real), span);
    }
    if let ("int2" | "int8", [Some(number)]) = (name, &arguments.values[..]) {
        let converted = cx.tree.convert(*number, Type::Integer(if name == "int2" { 2 } else { 8 }))?;
        return Ok(cx.tree.make(
            ExprKind::Parentheses(converted),
            cx.tree.ty(converted),
            cx.tree.rank(converted),
            span,
        ));
    }
    let result = intrinsic_result(cx, arguments)?;
    match name {
        "amax0" | "amin0" => cx.tree.convert(result, cx.tree.default_real()),
        "max1" | "min1" => cx.tree.convert(result, cx.tree.default_integer()),
        _ => Ok(result),
    }
}

/// `bessel_jn(n1, n2, x)` is the elemental function of `[(n, n = n1, n2)]`.
fn over_orders(cx: &mut Context, bessel: Intrinsic, actuals: &[Actual], span: Span) -> Checked<ExprId> {
    let given = arrange(&cx.tree, bessel.name(), &["n1", "n2", "x"], Vec::new(), actuals);
    let given: Vec<_> = given.map_err(|error| cx.tree.report(error))?.into_iter().flatten().collect();
    let (ty, step) = (cx.tree.default_integer(), cx.tree.integer_constant(1, span));
    if let Some(&array) = given.iter().find(|&&it| cx.tree.rank(it) > 0) {
        return cx.tree.expected(array, "a scalar");
    }
    let ends = each(cx, &given[..2], |cx, &end| cx.tree.convert(end, ty))?;
    let variable = cx.index_variable(&ast::Name { text: "order".into(), span }, Some(ty))?;
    let control = LoopControl { variable, start: ends[0], end: ends[1], step };
    let items =
        vec![Item::ImpliedDo { control, items: vec![Item::Value(cx.tree.variable_expr(variable, span))] }];
    let orders = cx.tree.make(ExprKind::Array { items, length: None }, ty, 1, span);
    apply_intrinsic(cx, bessel, &[orders, given[2]], span)
}

pub fn intrinsic_arguments(
    cx: &mut Context,
    intrinsic: Intrinsic,
    name: &str,
    actuals: &[Actual],
    span: Span,
) -> Checked<Arguments> {
    let mut parameters: Vec<_> = intrinsic.written_parameters().collect();
    let mut actuals = actuals.to_vec();
    if matches!(intrinsic, Intrinsic::Max | Intrinsic::Min | Intrinsic::Allocated) {
        // Their keywords tell nothing.
        actuals.iter_mut().for_each(|actual| actual.keyword = None);
        if let [_, last] = parameters[..] {
            parameters.resize(actuals.len().max(2), last);
        }
    }
    let keywords: Vec<_> = parameters.iter().map(|parameter| parameter.keyword).collect();
    // `sum(array, mask)` leaves out `dim` without saying so.
    let skipped = keywords.windows(2).position(|pair| pair == ["dim", "mask"]).filter(|&position| {
        actuals
            .get(position)
            .is_some_and(|it| it.keyword.is_none() && matches!(cx.tree.ty(it.value), Type::Logical(_)))
    });
    let mut places = vec![None; keywords.len()];
    skipped.inspect(|&position| places[position] = Some(actuals[position].value));
    let mut values =
        arrange(&cx.tree, name, &keywords, places, &actuals).map_err(|error| cx.tree.report(error))?;
    skipped.inspect(|&position| values[position] = None);
    each(cx, parameters.iter().zip(&values).enumerate(), |cx, (position, (parameter, value))| match value {
        Some(value) => check_parameter(cx, intrinsic, position, parameter, *value),
        None if parameter.optional => Ok(()),
        None => cx.tree.fail(
            Code::Argument,
            span,
            format!("argument `{}` of `{name}` is missing", parameter.keyword),
        ),
    })?;
    unify(&mut cx.tree, intrinsic, &parameters, &mut values)?;
    let kind = parameters
        .iter()
        .position(|parameter| parameter.types == "K")
        .and_then(|position| values.remove(position));
    Ok(Arguments { intrinsic, values, kind, span })
}

fn check_parameter(
    cx: &mut Context,
    intrinsic: Intrinsic,
    position: usize,
    parameter: &Parameter,
    value: ExprId,
) -> Checked<()> {
    const TYPES: [(char, &str); 6] = [
        ('I', "integer"),
        ('K', "integer"),
        ('R', "real"),
        ('Z', "complex"),
        ('L', "logical"),
        ('C', "character"),
    ];
    let found = match cx.tree.ty(value) {
        Type::Integer(_) => "IK",
        Type::Real(_) => "R",
        Type::Complex(_) => "Z",
        Type::Logical(_) => "L",
        Type::Character(..) => "C",
        _ => "",
    };
    let rank = cx.tree.rank(value);
    let wanted = match parameter.rank {
        _ if !parameter.types.chars().any(|letter| "*=".contains(letter) || found.contains(letter)) => {
            let names: Vec<_> = TYPES
                .iter()
                .filter(|(letter, _)| parameter.types.contains(*letter))
                .map(|&(_, name)| name)
                .collect();
            names.join(" or ")
        }
        Some('0') if rank != 0 => "a scalar".into(),
        Some('+') if rank == 0 => "an array".into(),
        Some(digit @ ('1' | '2')) if rank != digit as u8 - b'0' => format!("an array of rank {digit}"),
        _ if parameter.defined => {
            let association = parameter.types == "*";
            return require_definable(cx, value, association).map(drop);
        }
        _ if intrinsic.only_asks_about(position) => return Ok(()),
        _ => return cx.tree.require_value(value).map(drop),
    };
    let message = format!(
        "argument `{}` of `{}` must be {wanted}, but this is {}",
        parameter.keyword,
        intrinsic.name(),
        cx.tree.describe(value)
    );
    cx.tree.fail(Code::Argument, cx.tree.span(value), message)
}

/// Brings to one type the arguments that must share it. Kinds that differ are widened, as is customary.
fn unify(
    tree: &mut Builder,
    intrinsic: Intrinsic,
    parameters: &[Parameter],
    values: &mut [Option<ExprId>],
) -> Checked<()> {
    let product = matches!(intrinsic, Intrinsic::DotProduct | Intrinsic::Matmul);
    let shares = |position: usize| position == 0 || product || parameters[position].types == "=";
    let group: Vec<_> = values
        .iter()
        .enumerate()
        .filter(|&(position, _)| shares(position))
        .filter_map(|(position, value)| Some((position, (*value)?)))
        .collect();
    let mut types = group
        .iter()
        .filter(|(_, value)| !tree.bit_patterns.contains(value))
        .map(|&(_, value)| tree.ty(value));
    let Some(first) = types.next().filter(|_| group.len() > 1) else { return Ok(()) };
    let keeps_first = matches!(
        intrinsic,
        Intrinsic::Sign | Intrinsic::Eoshift | Intrinsic::Reshape | Intrinsic::Pack | Intrinsic::Unpack
    );
    let ty =
        if keeps_first { first } else { types.fold(first, |ty, other| common_type(ty, other).unwrap_or(ty)) };
    let mixes = product || intrinsic == Intrinsic::Findloc;
    for (position, value) in group {
        let found = tree.ty(value);
        let same_class = std::mem::discriminant(&found) == std::mem::discriminant(&first)
            && found.derived() == first.derived();
        if !(same_class
            || tree.accepts(ty, found)
            || tree.bit_patterns.contains(&value)
            || (mixes && common_type(ty, found).is_some()))
        {
            return tree.expected(value, &format!("{}, like the first argument", tree.spell(first)));
        }
        values[position] = Some(tree.convert(value, ty)?);
    }
    Ok(())
}

/// The value of `dim`, counted from 0, if it is a constant.
pub fn check_dimension(tree: &mut Builder, dim: ExprId, rank: u8) -> Checked<Option<u8>> {
    match tree.integer(dim) {
        Some(dim) if dim >= 1 && (dim <= rank.into() || rank == ASSUMED_RANK) => Ok(Some((dim - 1) as u8)),
        Some(_) => {
            tree.fail(Code::Argument, tree.span(dim), format!("`dim` must be between 1 and {rank} here"))
        }
        None => Ok(None),
    }
}
