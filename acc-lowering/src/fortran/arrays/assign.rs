//! Intrinsic assignment: the one place that decides on temporaries and reallocation.

use accc_frontend::analysis::Path;

use crate::fortran::arrays::array::{copied, element_model, place};
use crate::fortran::arrays::assign_components::{
    allocated_like, assign_by_components, has_assigned_components,
};
use crate::fortran::arrays::huge_pages::announce_filling;
use crate::fortran::arrays::overlap::{conflicts, overlaps};
use crate::fortran::calls::argument::holding_entity;
use crate::fortran::checks::association::check_target;
use crate::fortran::checks::shapes::check_conformance;
use crate::fortran::statements::allocate::element_for;
use crate::fortran::values::character::copy_string;
use crate::fortran::values::derived::{Finalize, destroy, duplicate_components, needs_destruction};
use crate::fortran::values::descriptor::{describe, described_address, held_by};
use crate::fortran::*;

pub fn assignment(this: &mut Lowering, target: ExprId, value: ExprId) -> Lowered<()> {
    let mut source = this.array(value)?;
    let Expr { ty, rank, .. } = this.program[target];
    let holder = holding_entity(this, target).filter(|entity| may_reallocate(this, target, entity));
    // Finalising or deallocating the old value must not touch the new one.
    let by_components = has_assigned_components(this, ty);
    let destroys = !by_components && needs_destruction(this, ty) && (rank > 0 || holder.is_some());
    if (destroys || by_components) && overlaps(this, target, &source)
        || rank > 0 && conflicts(this, target, &source)
    {
        let bounds = source.bounds(this.b);
        source = Array::stored(copied(this, &source)?.with_bounds(this.b, &bounds));
    }
    let elements = assigned_elements(this, target)?;
    if let Some(place) = elements.stored.as_ref().filter(|_| this.frame.on_device && holder.is_none()) {
        require_fit(this, target, place, &source)?;
    }
    let descriptor = elements.stored.as_ref().and_then(|place| place.descriptor);
    if holder.zip(descriptor).is_none() || rank != this.program[value].rank {
        elements.stored.iter().try_for_each(|place| check_target(this, target, place))?;
        check_conformance(this, (target, &elements.extents), (value, &source.extents))?;
    }
    match (holder.zip(descriptor), &elements.stored) {
        (Some((entity, descriptor)), _) if rank == this.program[value].rank && by_components => {
            let held = Array::stored(allocated_like(this, descriptor, entity, &source)?);
            each_pair(this, &held, &source, None, assign_element)
        }
        (Some((entity, descriptor)), _) if rank == this.program[value].rank => {
            assign_allocatable(this, descriptor, entity, &source, Some(target))
        }
        (_, Some(place)) if destroys => {
            destroy(this, place, Finalize::Yes)?;
            fill(this, place, &source)
        }
        (_, Some(place)) if copies_whole(this, place, &source) => fill(this, place, &source),
        _ => each_pair(this, &elements, &source, None, assign_element),
    }
}

/// A compute region reallocates only what it has the descriptor of.
fn may_reallocate(this: &Lowering, target: ExprId, entity: &Entity) -> bool {
    let needs_to = entity.ty.is_polymorphic() || matches!(entity.ty, Type::Character(_, Length::Deferred));
    if !entity.allocatable || this.options.keeps_allocations && !needs_to {
        return false;
    }
    let Some(Designator { base, steps }) = this.program.designator(target) else { return true };
    if steps.is_empty() {
        let binding = this.frame.bindings.get(base);
        return !this.frame.on_device
            || !matches!(binding, Some(Binding::Data(place)) if place.descriptor.is_none());
    }
    let root = Path::of(this.program, *base, None, &this.frame.selectors).root;
    !this.frame.shared.contains(base) && !this.frame.shared.contains(&root)
}

/// Stops the program where Fortran would reallocate. The host can test that before it launches the loops.
fn require_fit<'a>(this: &mut Lowering<'a>, target: ExprId, held: &Place, source: &Array<'a>) -> Lowered<()> {
    // A component goes by an alias in the region.
    let aliased = this.program.whole_variable(target).and_then(|id| this.frame.selectors.get(&id));
    let entity = holding_entity(this, aliased.copied().unwrap_or(target));
    let Some(entity) = entity.filter(|entity| entity.allocatable) else { return Ok(()) };
    let mut sizes: Vec<_> = held.extents().into_iter().zip(source.extents.iter().copied()).collect();
    if matches!(entity.ty, Type::Character(_, Length::Deferred)) {
        sizes.push((held.size, element_model(this, source)?.size));
    } else if sizes.len() < held.dims.len() {
        return Ok(());
    }
    let b = this.b;
    let unallocated = b.and(b.is_zero(held.address), b.is_not_zero(source.count(b)));
    let misfit = sizes
        .into_iter()
        .fold(unallocated, |any, (has, needs)| b.or(any, b.compare(IntTest::Ne, has, needs)));
    let message = format!(
        "`{}` is not allocated with the shape and length of the value, and a compute region cannot reallocate it",
        entity.name
    );
    this.when_marked("accc.precondition", misfit, |this| this.fail_if(this.b.bool(true), &message))
}

pub fn assigned_elements<'a>(this: &mut Lowering<'a>, target: ExprId) -> Lowered<Array<'a>> {
    match this.program.designator(target).filter(|_| !this.frame.overrides.contains_key(&target)) {
        Some(designator) => this.designated_elements(designator),
        None => place(this, target).map(Array::stored),
    }
}

/// Gives `put` each element of `target` for which the mask holds, with that of `source`.
pub fn each_pair<'a>(
    this: &mut Lowering<'a>,
    target: &Array<'a>,
    source: &Array<'a>,
    mask: Option<&Array<'a>>,
    put: fn(&mut Lowering<'a>, &Place, &Datum) -> Lowered<()>,
) -> Lowered<()> {
    let mut extents = target.extents.clone();
    for (extent, &given) in extents.iter_mut().zip(&source.extents) {
        if extent.as_int().is_none() && given.as_int().is_some() {
            *extent = given;
        }
    }
    this.element_loops(&extents, &mut |this, at| {
        let store = |this: &mut Lowering<'a>| {
            let (from, to) = (source.element(this, at)?, target.element(this, at)?);
            put(this, &this.in_memory(to, target.ty), &from)
        };
        let wanted = mask.map_or(Ok(this.b.bool(true)), |mask| mask.value(this, at))?;
        this.when(wanted, store)
    })
}

/// Whether one copy of bytes does it. Device code keeps its loops, which the back end can analyse.
fn copies_whole(this: &Lowering, to: &Place, source: &Array) -> bool {
    let alike = |from: &Place| from.contiguous && from.dims.len() == to.dims.len() && from.ty == to.ty;
    let plain = is_value_type(to.ty) && to.access != Access::Volatile;
    plain
        && !this.frame.on_device
        && to.contiguous
        && !to.dims.is_empty()
        && source.stored.as_ref().is_some_and(alike)
}

/// Gives memory that holds no value yet the elements of `source`, or that scalar in each element.
pub fn fill<'a>(this: &mut Lowering<'a>, to: &Place, source: &Array<'a>) -> Lowered<()> {
    match source.stored.as_ref().filter(|_| copies_whole(this, to, source)) {
        Some(from) => this.copy_bits(to, from),
        None => each_pair(this, &Array::stored(to.clone()), source, None, initialize_element),
    }
}

/// Gives one element that holds no value yet a copy of `from`.
pub fn initialize_element(this: &mut Lowering, to: &Place, from: &Datum) -> Lowered<()> {
    match from {
        Datum::Place(from) if matches!(to.ty, Type::Character(..)) => copy_string(this.b, to, from),
        // A number, for a `class(*)`.
        _ if to.ty.is_polymorphic()
            && let Datum::Value(value) = *from =>
        {
            let logical = value.ty() == IrType::i1();
            let bits = 8 * to.size.as_int().unwrap_or(4) as u32;
            this.b.store(if logical { this.b.convert(value, IrType::int(bits)) } else { value }, to.address);
        }
        _ => this.put_bits(to, from),
    }
    duplicate_components(this, to)
}

pub fn assign_element(this: &mut Lowering, to: &Place, from: &Datum) -> Lowered<()> {
    if has_assigned_components(this, to.ty) {
        return assign_by_components(this, to, from);
    }
    if !needs_destruction(this, to.ty) {
        return initialize_element(this, to, from);
    }
    // The new value may be a part of the old one.
    let new = this.temporary_like(to, &[])?;
    initialize_element(this, &new, from)?;

    destroy(this, to, Finalize::Yes)?;
    this.copy_bits(to, &new)
}

/// What an allocatable holds, an element that suits `source`, and whether it must be allocated anew.
pub fn fit_of<'a>(
    this: &mut Lowering<'a>,
    descriptor: Value,
    entity: &Entity,
    source: &Array<'a>,
) -> Lowered<(Place, Place, Value)> {
    let old = held_by(this, descriptor, entity)?;
    let given = element_model(this, source)?;
    let element = element_for(this, descriptor, entity, Some(given))?;
    let b = this.b;
    let sizes =
        old.extents().into_iter().zip(source.extents.iter().copied()).chain([(old.size, element.size)]);
    let differences =
        sizes.chain(old.dynamic_type.zip(element.dynamic_type)).map(|(a, c)| b.compare(IntTest::Ne, a, c));
    let misfit = differences.fold(b.is_zero(old.address), |any, differs| b.or(any, differs));
    Ok((old, element, misfit))
}

/// Gives an allocatable new memory with the bounds of `source`.
pub fn allocate_for<'a>(
    this: &mut Lowering<'a>,
    descriptor: Value,
    entity: &Entity,
    element: &Place,
    source: &Array<'a>,
) -> Lowered<Place> {
    let mut new = element.with_bounds(this.b, &source.bounds(this.b));
    new.address = this.try_aligned_heap(new.bytes(this.b))?;
    this.fail_if(this.b.is_zero(new.address), &format!("not enough memory to allocate `{}`", entity.name))?;
    announce_filling(this, &new)?;
    describe(this.b, descriptor, &new, Holder::Allocatable);
    Ok(new)
}

/// `source` has the entity's rank, and nothing of it lies in components of the old value.
pub fn assign_allocatable<'a>(
    this: &mut Lowering<'a>,
    descriptor: Value,
    entity: &Entity,
    source: &Array<'a>,
    target: Option<ExprId>,
) -> Lowered<()> {
    let (old, element, misfit) = fit_of(this, descriptor, entity, source)?;
    if needs_destruction(this, entity.ty) {
        this.when(this.b.is_not_zero(old.address), |this| destroy(this, &old, Finalize::Yes))?;
    }
    this.when(misfit, |this| {
        target.iter().try_for_each(|&it| this.directives.releasing(this, it))?;
        allocate_for(this, descriptor, entity, &element, source)?;
        target.iter().try_for_each(|&it| this.directives.acquired(this, it))
    })?;
    let held = element.moved_to(described_address(this.b, descriptor)).with_extents(this.b, &source.extents);
    fill(this, &held, source)?;
    // Only now, since the source may have been reading it.
    this.when(misfit, |this| {
        this.free(old.address);
        Ok(())
    })
}
