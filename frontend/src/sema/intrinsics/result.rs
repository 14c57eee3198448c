//! What a checked call to an intrinsic becomes: its type and rank, or the simpler thing that it is rewritten to.

use super::ieee::call_in_ieee_module;
use super::reuse::expression_reusing;
use super::{Arguments, apply_intrinsic, check_dimension};
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::builder::conversion::Operation;
use crate::sema::checked::{Checked, Reported, each};
use crate::sema::context::Context;
use crate::sema::fold;
use crate::sema::path::with_step;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::Intrinsic::{self, *};
use crate::tree::{
    ASSUMED_RANK, BinaryOp, Comparison, ExprId, ExprKind, IntrinsicClass, Length, Returns, Step, Type, Value,
};

pub fn intrinsic_result(cx: &mut Context, arguments: Arguments) -> Checked<ExprId> {
    let (intrinsic, span) = (arguments.intrinsic, arguments.span);
    let given = arguments.given();
    let Some(&first) = given.first() else {
        return match intrinsic {
            Null => Ok(cx.tree.null(Type::Assumed, 0, span)),
            CompilerVersion => Ok(cx.tree.string_constant(concat!("accc ", env!("CARGO_PKG_VERSION")), span)),
            CompilerOptions => Ok(cx.tree.string_constant("", span)),
            SelectedRealKind => Ok(cx.tree.integer_constant(4, span)),
            CommandArgumentCount => Ok(cx.tree.make(
                ExprKind::Intrinsic(intrinsic, Vec::new()),
                cx.tree.default_integer(),
                0,
                span,
            )),
            _ => cx.tree.fail(Code::Argument, span, format!("`{}` needs an argument", intrinsic.name())),
        };
    };
    let ty = result_type(&cx.tree, &arguments, &given);
    let ty = arguments.kind.map_or(Ok(ty), |kind| cx.tree.with_kind(ty, kind))?;
    if intrinsic.class() == IntrinsicClass::Rewritten || intrinsic == Cmplx {
        return rewrite(cx, intrinsic, &given, ty, span);
    }
    check_subject(&mut cx.tree, &arguments, first)?;
    let rank = result_rank(&mut cx.tree, &arguments, &given)?;
    Ok(cx.tree.make(ExprKind::Intrinsic(intrinsic, arguments.values), ty, rank, span))
}

fn result_type(tree: &Builder, arguments: &Arguments, given: &[ExprId]) -> Type {
    let (first, last) = (tree.ty(given[0]), tree.ty(given[given.len() - 1]));
    match (arguments.intrinsic, arguments.intrinsic.returns(), first) {
        (Max | Min | Trim | Repeat, ..) => first.without_length(),
        (_, Returns::Part, Type::Complex(kind)) | (Real, _, Type::Complex(kind)) => Type::Real(kind),
        (_, Returns::Same | Returns::Part, _) | (Null, ..) => first,
        (_, Returns::Integer, _) => tree.default_integer(),
        (_, Returns::Logical, _) => tree.default_logical(),
        (NewLine, _, Type::Character(kind, _)) => Type::Character(kind, Length::Constant(1)),
        (Achar, ..) => Type::Character(1, Length::Constant(1)),
        (Transfer, ..) => tree.ty(given[1]),
        (Cmplx, ..) => Type::Complex(tree.kinds.real),
        (Dcmplx, ..) => Type::Complex(tree.kinds.double()),
        (Real, ..) => tree.default_real(),
        (Dble | Dprod, ..) => Type::Real(tree.kinds.double()),
        (Loc | Sizeof, ..) => Type::Integer(8),
        _ => last,
    }
}

/// What the table cannot say about the first argument of an inquiry.
fn check_subject(tree: &mut Builder, arguments: &Arguments, first: ExprId) -> Checked<()> {
    let last_dimension =
        arguments.named("dim").is_none_or(|dim| tree.integer(dim) == Some(tree.rank(first).into()));
    let wanted = match arguments.intrinsic {
        Allocated if !tree.is_allocatable(first) => "allocatable",
        Associated if !tree.is_pointer(first) && !tree.is_null(first) => "a pointer",
        Present if !tree.whole_variable(first).is_some_and(|it| tree[it].optional) => "an optional dummy",
        Size | Ubound | Shape if tree.is_assumed_size(first) && last_dimension => {
            "an array whose last upper bound is known"
        }
        Loc if !matches!(tree[first].kind, ExprKind::Designator(_) | ExprKind::Procedure(_))
            && !tree.is_pointer(first) =>
        {
            "a variable or a procedure"
        }
        SameTypeAs | ExtendsTypeOf if tree.ty(first).kind().is_some() => "of a derived type",
        _ => return Ok(()),
    };
    tree.fail(
        Code::Argument,
        tree.span(first),
        format!("the argument of `{}` must be {wanted}", arguments.intrinsic.name()),
    )
}

fn result_rank(tree: &mut Builder, arguments: &Arguments, given: &[ExprId]) -> Checked<u8> {
    let (intrinsic, first) = (arguments.intrinsic, given[0]);
    if intrinsic.class() == IntrinsicClass::Elemental {
        return tree.conform(given);
    }
    let (rank, dim) = (tree.rank(first), arguments.named("dim"));
    if let Some(dim) = dim {
        check_dimension(tree, dim, rank + u8::from(intrinsic == Spread))?;
    }
    match (intrinsic, arguments.named("mask")) {
        (Unpack, _) => _ = tree.conform(&given[1..])?,
        (_, Some(mask)) => _ = tree.conform(&[first, mask])?,
        _ => {}
    }
    Ok(match intrinsic {
        Lbound | Ubound | Shape => u8::from(dim.is_none()),
        _ if intrinsic.class() == IntrinsicClass::Inquiry => 0,
        Cshift | Eoshift => {
            let mut others = [arguments.named("shift"), arguments.named("boundary")].into_iter().flatten();
            if let Some(odd) = others.find(|&it| ![0, rank - 1].contains(&tree.rank(it))) {
                return tree.expected(odd, &format!("a scalar or an array of rank {}", rank - 1));
            }
            rank
        }
        Transpose => 2,
        Spread if rank == 15 => return tree.expected(first, "an array of rank 14 or less"),
        Spread => rank + 1,
        Pack => 1,
        Unpack => tree.rank(given[1]),
        Transfer => u8::from(given.len() == 3 || tree.rank(given[1]) > 0),
        Reshape => match tree.known_size(given[1]) {
            Some(rank @ 1..=15) => rank as u8,
            _ => {
                return tree.fail(
                    Code::Argument,
                    tree.span(given[1]),
                    "a shape must have a constant size, from 1 to 15",
                );
            }
        },
        DotProduct => tree.conform(given).map(|_| 0)?,
        Matmul => product_rank(tree, first, given[1], arguments.span)?,
        _ if dim.is_some() => rank - 1,
        Maxloc | Minloc | Findloc => 1,
        _ => 0,
    })
}

fn product_rank(tree: &mut Builder, left: ExprId, right: ExprId, span: Span) -> Checked<u8> {
    match (&tree.known_extents(left)[..], &tree.known_extents(right)[..]) {
        ([.., Some(columns)], [Some(rows), ..]) if columns != rows => tree.fail(
            Code::TypeMismatch,
            span,
            format!("`matmul` cannot multiply {columns} columns by {rows} rows"),
        ),
        ([_, _], [_, _]) => Ok(2),
        ([_], [_, _]) | ([_, _], [_]) => Ok(1),
        _ => tree.fail(Code::TypeMismatch, span, "`matmul` takes two matrices, or a matrix and a vector"),
    }
}

fn rewrite(
    cx: &mut Context,
    intrinsic: Intrinsic,
    given: &[ExprId],
    ty: Type,
    span: Span,
) -> Checked<ExprId> {
    let (first, last) = (given[0], given[given.len() - 1]);
    let compare = |cx: &mut Context, comparison, right| {
        cx.tree.operate(Operation::Compare(comparison), first, right, span)
    };
    match intrinsic {
        Cmplx | Dcmplx if given.len() == 2 && matches!(cx.tree.ty(first), Type::Complex(_)) => {
            cx.tree.expected(first, "an integer or real")
        }
        Cmplx | Dcmplx if given.len() == 2 => {
            let zero = cx.tree.integer_constant(0, span);
            let zero = cx.tree.convert(zero, cx.tree.ty(last))?;
            let last = unless_absent(cx, last, last, zero)?;
            cx.tree.complex(first, last, ty.kind().unwrap_or(4), span)
        }
        Int | Real | Dble | Logical | Cmplx | Dcmplx => match cx.tree.convert(first, ty)? {
            // The result is a value even where nothing is converted, and has no bounds of its own.
            same if same == first || cx.tree.rank(same) > 0 => {
                Ok(cx.tree.make(ExprKind::Parentheses(same), ty, cx.tree.rank(same), span))
            }
            converted => Ok(converted),
        },
        Dprod => {
            let left = cx.tree.convert(first, ty)?;
            cx.tree.operate(Operation::Binary(BinaryOp::Multiply), left, last, span)
        }
        Acosd | Asind | Atand | Atan2d => {
            let working = Type::Real(ty.kind().unwrap_or(8).max(8));
            let given = each(cx, given, |cx, &it| cx.tree.convert(it, working))?;
            let in_radians = Intrinsic::from_name(intrinsic.name().trim_end_matches('d')).ok_or(Reported)?;
            let [minus_one, half_turn] = [-1, 180].map(|it| cx.tree.integer_constant(it, span));
            let minus_one = cx.tree.convert(minus_one, working)?;
            let (angle, pi) = (
                apply_intrinsic(cx, in_radians, &given, span)?,
                apply_intrinsic(cx, Acos, &[minus_one], span)?,
            );
            // Dividing first keeps right angles exact.
            let half_turns = cx.tree.operate(Operation::Binary(BinaryOp::Divide), angle, pi, span)?;
            let degrees =
                cx.tree.operate(Operation::Binary(BinaryOp::Multiply), half_turns, half_turn, span)?;
            cx.tree.convert(degrees, ty)
        }
        Lge => compare(cx, Comparison::Ge, last),
        Lgt => compare(cx, Comparison::Gt, last),
        Lle => compare(cx, Comparison::Le, last),
        Llt => compare(cx, Comparison::Lt, last),
        IsIostatEnd | IsIostatEor => {
            let code = cx.tree.integer_constant(if intrinsic == IsIostatEnd { -1 } else { -2 }, span);
            compare(cx, Comparison::Eq, code)
        }
        Isnan => call_in_ieee_module(cx, "ieee_is_nan", given, span),
        NewLine => Ok(cx.tree.make_constant(Value::string(b"\n"), ty, span)),
        Null => Ok(cx.tree.null(ty, cx.tree.rank(first), span)),
        Sizeof => size_in_bytes(&mut cx.tree, first, span),
        CLoc | CFunloc => {
            let module = cx.built_in_module(&ast::Name { text: "iso_c_binding".into(), span })?;
            let name = ast::Name { text: if intrinsic == CLoc { "c_ptr" } else { "c_funptr" }.into(), span };
            let pointer = cx.within(module, |cx| cx.type_named(&name))?;
            let address = apply_intrinsic(cx, Loc, given, span)?;
            Ok(cx.tree.make(ExprKind::Structure(vec![address]), Type::Derived(pointer), 0, span))
        }
        CAssociated => {
            let addresses = each(cx, given, |cx, &pointer| c_address(cx, pointer))?;
            let zero = cx.tree.integer_constant(0, span);
            let set = cx.tree.operate(Operation::Compare(Comparison::Ne), addresses[0], zero, span)?;
            let &[left, right] = &addresses[..] else { return Ok(set) };
            let same = cx.tree.operate(Operation::Compare(Comparison::Eq), left, right, span)?;
            let yes = cx.tree.make_constant(Value::Logical(true), cx.tree.ty(same), span);
            let same = unless_absent(cx, last, same, yes)?;
            let both = cx.tree.operate(Operation::Binary(BinaryOp::And), set, same, span)?;
            Ok(expression_reusing(&mut cx.tree, &[left], both))
        }
        _ => match fold::type_property(intrinsic, cx.tree.ty(first)) {
            Some(value) => Ok(cx.tree.make_constant(value, ty, span)),
            None => cx.tree.expected(first, "a number"),
        },
    }
}

/// `value`, or `otherwise` if `argument` turns out to be absent, unallocated or disassociated.
fn unless_absent(cx: &mut Context, argument: ExprId, value: ExprId, otherwise: ExprId) -> Checked<ExprId> {
    let test = match cx.tree.whole_variable(argument) {
        Some(id) if cx.tree[id].optional => Present,
        Some(id) if cx.tree[id].allocatable && cx.tree.rank(argument) == 0 => Allocated,
        Some(id) if cx.tree[id].pointer && cx.tree.rank(argument) == 0 => Associated,
        _ => return Ok(value),
    };
    let given = apply_intrinsic(cx, test, &[argument], cx.tree.span(argument))?;
    apply_intrinsic(cx, Merge, &[value, otherwise, given], cx.tree.span(value))
}

fn size_in_bytes(tree: &mut Builder, object: ExprId, span: Span) -> Checked<ExprId> {
    let long = |tree: &mut Builder, intrinsic, values| {
        tree.make(ExprKind::Intrinsic(intrinsic, values), Type::Integer(8), 0, span)
    };
    let (bits, eight) = (long(tree, StorageSize, vec![Some(object)]), tree.integer_constant(8, span));
    let bytes = tree.operate(Operation::Binary(BinaryOp::Divide), bits, eight, span)?;
    if tree.rank(object) == 0 {
        return Ok(bytes);
    }
    if tree.rank(object) != ASSUMED_RANK && tree.is_assumed_size(object) {
        tree.require_value(object)?;
    }
    let count = long(tree, Size, vec![Some(object), None]);
    tree.operate(Operation::Binary(BinaryOp::Multiply), bytes, count, span)
}

/// The integer inside a `c_ptr` or `c_funptr`.
pub fn c_address(cx: &mut Context, pointer: ExprId) -> Checked<ExprId> {
    let ty =
        cx.tree.ty(pointer).derived().filter(|&id| cx.tree[id].link_name.starts_with("_AMiso_c_bindingT"));
    let Some(of) = ty else { return cx.tree.expected(pointer, "type(c_ptr) or type(c_funptr)") };
    match &cx.tree[pointer].kind {
        ExprKind::Structure(parts) => Ok(parts[0]),
        ExprKind::Designator(_) | ExprKind::Constant(_) => {
            with_step(&mut cx.tree, pointer, Step::Component { of, index: 0 }, Type::Integer(8), 0)
        }
        _ => {
            let mold = cx.tree.make_constant(Value::Integer(0), Type::Integer(8), cx.tree.span(pointer));
            apply_intrinsic(cx, Transfer, &[pointer, mold], cx.tree.span(pointer))
        }
    }
}
