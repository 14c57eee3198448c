//! Subscripts and substrings.

use super::*;

/// One dimension of an array, as a message names it.
#[derive(Clone, Copy)]
pub struct Axis<'n> {
    pub name: &'n str,
    /// Counted from 0.
    pub number: usize,
    pub dim: Dim,
}

impl<'a> Lowering<'a> {
    pub fn check_subscript(&mut self, axis: Axis, subscript: Value) -> Lowered<()> {
        if !self.options.checks.bounds {
            return Ok(());
        }
        let (b, Axis { name, number, dim }) = (self.b, axis);
        let (subscript, upper) = (b.to_i64(subscript), self.upper_bound(&dim));
        let message = |how| {
            format!("subscript {NUMBER} of dimension {} of `{name}` is {how} bound {NUMBER}", number + 1)
        };
        self.fail_with(
            b.compare(IntTest::Lt, subscript, dim.lower),
            &message("below its lower"),
            &[subscript, dim.lower],
        )?;
        let has_upper = b.compare(IntTest::Ge, dim.extent, b.i64(0));
        let above = b.and(has_upper, b.compare(IntTest::Gt, subscript, upper));
        self.fail_with(above, &message("above its upper"), &[subscript, upper])
    }

    /// Before anything is divided by it.
    pub fn check_stride(&mut self, axis: Axis, stride: Value) -> Lowered<()> {
        if !self.options.checks.bounds {
            return Ok(());
        }
        let message = format!("the stride in dimension {} of `{}` is zero", axis.number + 1, axis.name);
        self.fail_if(self.b.is_zero(stride), &message)
    }

    pub fn check_triplet(&mut self, axis: Axis, [start, count, step]: [Value; 3]) -> Lowered<()> {
        if !self.options.checks.bounds {
            return Ok(());
        }
        let b = self.b;
        let last = b.add(start, b.mul(b.sub(count, b.i64(1)), step));
        self.when(b.is_not_zero(count), |this| {
            [start, last].into_iter().try_for_each(|end| this.check_subscript(axis, end))
        })
    }

    pub fn check_vector_subscript(&mut self, axis: Axis, vector: &Place) -> Lowered<()> {
        if !self.options.checks.bounds {
            return Ok(());
        }
        self.ordered_loops(&vector.extents(), &mut |this, at| {
            this.check_subscript(axis, vector.element(this.b, at).load(this.b))
        })
    }

    /// `start` and `count` select from a string of this `length`.
    pub fn check_substring(&mut self, name: &str, [start, count, length]: [Value; 3]) -> Lowered<()> {
        if !self.options.checks.bounds {
            return Ok(());
        }
        let b = self.b;
        let end = b.add(start, b.sub(count, b.i64(1)));
        let outside = b.or(b.compare(IntTest::Lt, start, b.i64(1)), b.compare(IntTest::Gt, end, length));
        let message =
            format!("the substring {NUMBER}:{NUMBER} is outside `{name}`, whose length is {NUMBER}");
        self.fail_with(b.and(b.is_not_zero(count), outside), &message, &[start, end, length])
    }
}
