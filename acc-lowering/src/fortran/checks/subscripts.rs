//! Subscripts and substrings.

use super::*;
use crate::fortran::checks::fail_with;

/// One dimension of an array, as a message names it.
#[derive(Clone, Copy)]
pub struct Axis<'n> {
    pub name: &'n str,
    /// Counted from 0.
    pub number: usize,
    pub dim: Dim,
}

pub fn check_subscript(this: &mut Lowering, axis: Axis, subscript: Value) -> Lowered<()> {
    if !this.options.checks.bounds {
        return Ok(());
    }
    let (b, Axis { name, number, dim }) = (this.b, axis);
    let (subscript, upper) = (b.to_i64(subscript), this.upper_bound(&dim));
    let message =
        |how| format!("subscript {NUMBER} of dimension {} of `{name}` is {how} bound {NUMBER}", number + 1);
    fail_with(
        this,
        b.compare(IntTest::Lt, subscript, dim.lower),
        &message("below its lower"),
        &[subscript, dim.lower],
    )?;
    let has_upper = b.compare(IntTest::Ge, dim.extent, b.i64(0));
    let above = b.and(has_upper, b.compare(IntTest::Gt, subscript, upper));
    fail_with(this, above, &message("above its upper"), &[subscript, upper])
}

/// Before anything is divided by it.
pub fn check_stride(this: &mut Lowering, axis: Axis, stride: Value) -> Lowered<()> {
    if !this.options.checks.bounds {
        return Ok(());
    }
    let message = format!("the stride in dimension {} of `{}` is zero", axis.number + 1, axis.name);
    this.fail_if(this.b.is_zero(stride), &message)
}

pub fn check_triplet(this: &mut Lowering, axis: Axis, [start, count, step]: [Value; 3]) -> Lowered<()> {
    if !this.options.checks.bounds {
        return Ok(());
    }
    let b = this.b;
    let last = b.add(start, b.mul(b.sub(count, b.i64(1)), step));
    this.when(b.is_not_zero(count), |this| {
        [start, last].into_iter().try_for_each(|end| check_subscript(this, axis, end))
    })
}

pub fn check_vector_subscript(this: &mut Lowering, axis: Axis, vector: &Place) -> Lowered<()> {
    if !this.options.checks.bounds {
        return Ok(());
    }
    this.ordered_loops(&vector.extents(), &mut |this, at| {
        check_subscript(this, axis, vector.element(this.b, at).load(this.b))
    })
}

/// `start` and `count` select from a string of this `length`.
pub fn check_substring(this: &mut Lowering, name: &str, [start, count, length]: [Value; 3]) -> Lowered<()> {
    if !this.options.checks.bounds {
        return Ok(());
    }
    let b = this.b;
    let end = b.add(start, b.sub(count, b.i64(1)));
    let outside = b.or(b.compare(IntTest::Lt, start, b.i64(1)), b.compare(IntTest::Gt, end, length));
    let message = format!("the substring {NUMBER}:{NUMBER} is outside `{name}`, whose length is {NUMBER}");
    fail_with(this, b.and(b.is_not_zero(count), outside), &message, &[start, end, length])
}
