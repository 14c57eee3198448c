//! Shapes, sizes and lengths that must agree.

use super::*;
use crate::fortran::arrays::array::place;
use crate::fortran::calls::argument::{holding_entity, is_optional, may_be_absent};
use crate::fortran::checks::{fail_with, quoted};
use crate::fortran::intrinsics::inquiry::presence;

/// Two arrays of one rank have the same extents. A scalar conforms with anything.
pub fn check_conformance(
    this: &mut Lowering,
    one: (ExprId, &[Value]),
    other: (ExprId, &[Value]),
) -> Lowered<()> {
    if !this.options.checks.bounds {
        return Ok(());
    }
    if one.1.is_empty() || other.1.is_empty() {
        return Ok(());
    }
    let b = this.b;
    // Programs are careless about the shapes of empty arrays, and come to no harm.
    let has_elements = b.or(b.is_not_zero(b.product(one.1)), b.is_not_zero(b.product(other.1)));
    this.when(has_elements, |this| {
        let mut pairs = (1..).zip(one.1.iter().zip(other.1));
        pairs.try_for_each(|(number, (&first, &second))| {
            check_extents(this, (one.0, number, first), (other.0, number, second))
        })
    })
}

/// Each is an array, one of its dimensions counted from 1, and the extent there. It needs no option, since
/// it costs `matmul` nothing.
pub fn check_extents(
    this: &mut Lowering,
    one: (ExprId, usize, Value),
    other: (ExprId, usize, Value),
) -> Lowered<()> {
    if one.2 == other.2 {
        return Ok(());
    }
    let [first, second] = [one, other]
        .map(|(expr, number, _)| format!("{} has extent {NUMBER} in dimension {number}", quoted(this, expr)));
    let message = format!("the shapes do not conform: {first}, but {second}");
    fail_with(this, this.b.compare(IntTest::Ne, one.2, other.2), &message, &[one.2, other.2])
}

/// The operands of an elemental operation, of which those that may be absent come last.
pub fn check_operands<'a>(this: &mut Lowering<'a>, operands: &[(ExprId, Array<'a>)]) -> Lowered<()> {
    let mut arrays = operands.iter().filter(|(_, array)| !array.extents.is_empty());
    let Some((first, model)) = arrays.next().filter(|_| this.options.checks.bounds) else {
        return Ok(());
    };
    let presence = |this: &Lowering<'a>, expr, array: &Array| {
        array.stored.as_ref().map_or(this.b.bool(true), |place| presence(this, expr, place))
    };
    for (other, array) in arrays {
        let both = this.b.and(presence(this, *first, model), presence(this, *other, array));
        this.when(both, |this| check_conformance(this, (*first, &model.extents), (*other, &array.extents)))?;
    }
    Ok(())
}

pub fn check_mask(this: &mut Lowering, expr: ExprId, array: &Array, mask: &Array) -> Lowered<()> {
    check_shape(this, (expr, &array.extents), "the mask of `where`", &mask.extents)
}

/// An array, which may be absent, has the extents that `user` needs.
pub fn check_shape(
    this: &mut Lowering,
    (argument, given): (ExprId, &[Value]),
    user: &str,
    needed: &[Value],
) -> Lowered<()> {
    if !this.options.checks.bounds {
        return Ok(());
    }
    let mut present = this.b.bool(true);
    if may_be_absent(this, argument) {
        // It is evaluated a second time, which a function would notice.
        if this.program.any_part(argument, |part| matches!(this.program[part].kind, ExprKind::Call(_))) {
            return Ok(());
        }
        let place = place(this, argument)?;
        present = presence(this, argument, &place);
    }
    for (number, (&has, &needs)) in (1..).zip(given.iter().zip(needed)) {
        let message = format!(
            "{} has extent {NUMBER} in dimension {number}, but {user} needs {NUMBER}",
            quoted(this, argument)
        );
        fail_with(
            this,
            this.b.and(present, this.b.compare(IntTest::Ne, has, needs)),
            &message,
            &[has, needs],
        )?;
    }
    Ok(())
}

/// `user` takes `needed` elements from an array that has `size`.
pub fn check_size(this: &mut Lowering, array: ExprId, size: Value, user: &str, needed: Value) -> Lowered<()> {
    if !this.options.checks.bounds {
        return Ok(());
    }
    // An assumed size is negative.
    let message = format!("{} has {NUMBER} elements, but {user} needs {NUMBER}", quoted(this, array));
    fail_with(this, this.b.compare(IntTest::UnsignedLt, size, needed), &message, &[size, needed])
}

pub fn check_new_extents(this: &mut Lowering, shape: ExprId, extents: &[Value]) -> Lowered<()> {
    for &extent in extents.iter().filter(|_| this.options.checks.bounds) {
        let message = format!("the shape {} has the negative extent {NUMBER}", quoted(this, shape));
        fail_with(this, this.b.compare(IntTest::Lt, extent, this.b.i64(0)), &message, &[extent])?;
    }
    Ok(())
}

/// The `order` of `reshape` names each dimension once.
pub fn check_permutation(this: &mut Lowering, order: ExprId, dims: &[Value]) -> Lowered<()> {
    for (position, &dim) in dims.iter().enumerate().filter(|_| this.options.checks.bounds) {
        let (b, rank) = (this.b, dims.len());
        let outside = b.compare(IntTest::UnsignedGe, b.sub(dim, b.i64(1)), b.i64(rank as i64));
        let wrong = dims[..position]
            .iter()
            .fold(outside, |any, &earlier| b.or(any, b.compare(IntTest::Eq, earlier, dim)));
        let message = format!(
            "the order {} is no permutation of 1 to {rank}: its element {} is {NUMBER}",
            quoted(this, order),
            position + 1
        );
        fail_with(this, wrong, &message, &[dim])?;
    }
    Ok(())
}

/// A string has as many bytes as `other`, which `what` names. Other types pass.
pub fn check_length(
    this: &mut Lowering,
    (expr, string): (ExprId, &Place),
    what: &str,
    other: Value,
) -> Lowered<()> {
    let (Type::Character(kind, _), true) = (string.ty, this.options.checks.bounds) else { return Ok(()) };
    let b = this.b;
    let is_deferred =
        holding_entity(this, expr).is_some_and(|it| matches!(it.ty, Type::Character(_, Length::Deferred)));
    let has_length =
        if is_deferred || is_optional(this, expr) { presence(this, expr, string) } else { b.bool(true) };
    let differs = b.and(has_length, b.compare(IntTest::Ne, string.size, other));
    let message = format!("{} has length {NUMBER}, but {what} has length {NUMBER}", quoted(this, expr));
    fail_with(this, differs, &message, &[string.size, other].map(|bytes| b.div(bytes, b.i64(kind.into()))))
}

/// A pointer, or an allocatable or assumed-shape dummy, whose length is a constant.
pub fn check_held_length(this: &mut Lowering, holder: &Entity, target: (ExprId, &Place)) -> Lowered<()> {
    match holder.ty {
        Type::Character(_, Length::Constant(_)) => {
            check_length(this, target, &format!("`{}`", holder.name), this.size_of(holder.ty))
        }
        _ => Ok(()),
    }
}

/// An array may take its elements from any sequence of characters.
pub fn check_dummy_length(
    this: &mut Lowering,
    dummy: &Variable,
    place: &Place,
    given: Value,
    present: Value,
) -> Lowered<()> {
    let (Type::Character(kind, Length::Constant(_) | Length::Expr(_)), 0, true) =
        (dummy.ty, dummy.rank(), this.options.checks.bounds)
    else {
        return Ok(());
    };
    let b = this.b;
    let declared = b.div(place.size, b.i64(kind.into()));
    let message =
        format!("`{}` has length {NUMBER}, but its actual argument has only {NUMBER} characters", dummy.name);
    fail_with(this, b.and(present, b.compare(IntTest::Lt, given, declared)), &message, &[declared, given])
}
