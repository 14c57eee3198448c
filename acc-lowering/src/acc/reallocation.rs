//! A region whose assignments may reallocate has a version in which they do, and a faster one for when all fit.

use super::*;

/// Which assignments reallocate in one version of a region.
#[derive(Clone, Copy)]
pub(super) struct Reallocating {
    pub private: bool,
    pub shared: bool,
}

/// Emits the versions that are needed. `is_apart` says whether the region runs in memory of its own.
pub(super) fn versions<'a>(
    this: &mut Lowering<'a>,
    assignments: &[Assignment],
    is_apart: impl FnOnce(&Lowering) -> Value,
    emit: impl Fn(&mut Lowering<'a>, Reallocating) -> Lowered<()>,
) -> Lowered<()> {
    let version = |private, shared| {
        let emit = &emit;
        move |this: &mut Lowering<'a>| emit(this, Reallocating { private, shared })
    };
    let [private, shared] = [true, false].map(|kind| assignments.iter().any(|it| it.is_private == kind));
    let mut all_fit = this.b.bool(true);
    for assignment in assignments {
        let next = fits(this, assignment)?;
        all_fit = this.b.and(all_fit, next);
    }
    if !shared {
        return this.either(all_fit, version(false, false), version(true, false));
    }
    // The host's data can only be reallocated where memory is shared.
    let is_apart = is_apart(this);
    if !private {
        return this.either(this.b.or(all_fit, is_apart), version(false, false), version(false, true));
    }
    this.either(all_fit, version(false, false), |this| {
        this.either(is_apart, version(true, false), version(true, true))
    })
}

/// Whether the target is known to have the shape of the value.
fn fits(this: &mut Lowering, assignment: &Assignment) -> Lowered<Value> {
    let Some((variable, shape)) = this.program.whole_variable(assignment.target).zip(assignment.shape) else {
        return Ok(this.b.bool(false));
    };
    let (held, extents, b) = (this.variable(variable)?, extents(this, shape)?, this.b);
    let pairs = held.extents().into_iter().zip(extents);
    Ok(pairs.fold(b.is_not_zero(held.address), |all, (has, needs)| {
        b.and(all, b.compare(IntTest::Eq, has, needs))
    }))
}

/// Of an [`Assignment::shape`].
fn extents(this: &mut Lowering, shape: ExprId) -> Lowered<Vec<Value>> {
    let program = this.program;
    let known: Option<Vec<_>> = program.known_extents(shape).into_iter().collect();
    let (None, Some(Designator { base, steps })) = (&known, program.designator(shape)) else {
        return Ok(known.into_iter().flatten().map(|extent| this.b.i64(extent)).collect());
    };
    let array = this.variable(*base)?;
    let [Step::Section(subscripts)] = &steps[..] else { return Ok(array.extents()) };
    let ranges = subscripts.iter().zip(&array.dims).filter(|(it, _)| matches!(it, Subscript::Range { .. }));
    ranges.map(|(&subscript, dim)| Ok(part::range(this, subscript, dim)?.count)).collect()
}
