//! Intrinsic assignment: the one place that decides on temporaries and reallocation.

use accc_frontend::analysis::Path;

use super::derived::Finalize;
use super::*;

impl<'a> Lowering<'a> {
    pub(super) fn assignment(&mut self, target: ExprId, value: ExprId) -> Lowered<()> {
        let mut source = self.array(value)?;
        let Expr { ty, rank, .. } = self.program[target];
        let holder = self.holding_entity(target).filter(|entity| self.may_reallocate(target, entity));
        // Finalising or deallocating the old value must not touch the new one.
        let by_components = self.has_assigned_components(ty);
        let destroys = !by_components && self.needs_destruction(ty) && (rank > 0 || holder.is_some());
        if (destroys || by_components) && self.overlaps(target, &source)
            || rank > 0 && self.conflicts(target, &source)
        {
            let bounds = source.bounds(self.b);
            source = Array::stored(self.copied(&source)?.with_bounds(self.b, &bounds));
        }
        let elements = self.assigned_elements(target)?;
        if let Some(place) = elements.stored.as_ref().filter(|_| self.frame.on_device && holder.is_none()) {
            self.require_fit(target, place, &source)?;
        }
        let descriptor = elements.stored.as_ref().and_then(|place| place.descriptor);
        if holder.zip(descriptor).is_none() || rank != self.program[value].rank {
            elements.stored.iter().try_for_each(|place| self.check_target(target, place))?;
            self.check_conformance((target, &elements.extents), (value, &source.extents))?;
        }
        match (holder.zip(descriptor), &elements.stored) {
            (Some((entity, descriptor)), _) if rank == self.program[value].rank && by_components => {
                let held = Array::stored(self.allocated_like(descriptor, entity, &source)?);
                self.each_pair(&held, &source, None, Self::assign_element)
            }
            (Some((entity, descriptor)), _) if rank == self.program[value].rank => {
                self.assign_allocatable(descriptor, entity, &source, Some(target))
            }
            (_, Some(place)) if destroys => {
                self.destroy(place, Finalize::Yes)?;
                self.fill(place, &source)
            }
            (_, Some(place)) if self.copies_whole(place, &source) => self.fill(place, &source),
            _ => self.each_pair(&elements, &source, None, Self::assign_element),
        }
    }

    /// A compute region reallocates only what it has the descriptor of.
    fn may_reallocate(&self, target: ExprId, entity: &Entity) -> bool {
        let needs_to =
            entity.ty.is_polymorphic() || matches!(entity.ty, Type::Character(_, Length::Deferred));
        if !entity.allocatable || self.options.keeps_allocations && !needs_to {
            return false;
        }
        let Some(Designator { base, steps }) = self.program.designator(target) else { return true };
        let has_only_data = steps.is_empty()
            && matches!(self.frame.bindings.get(base), Some(Binding::Data(place)) if place.descriptor.is_none());
        let root = Path::of(self.program, *base, None, &self.frame.selectors).root;
        !self.frame.on_device
            || !(has_only_data || self.frame.shared.contains(base) || self.frame.shared.contains(&root))
    }

    /// Stops the program where Fortran would reallocate. The host can test that before it launches the loops.
    fn require_fit(&mut self, target: ExprId, held: &Place, source: &Array<'a>) -> Lowered<()> {
        // A component goes by an alias in the region.
        let aliased = self.program.whole_variable(target).and_then(|id| self.frame.selectors.get(&id));
        let entity = self.holding_entity(aliased.copied().unwrap_or(target));
        let Some(entity) = entity.filter(|entity| entity.allocatable) else { return Ok(()) };
        let mut sizes: Vec<_> = held.extents().into_iter().zip(source.extents.iter().copied()).collect();
        if matches!(entity.ty, Type::Character(_, Length::Deferred)) {
            sizes.push((held.size, self.element_model(source)?.size));
        } else if sizes.len() < held.dims.len() {
            return Ok(());
        }
        let b = self.b;
        let unallocated = b.and(b.is_zero(held.address), b.is_not_zero(source.count(b)));
        let misfit = sizes
            .into_iter()
            .fold(unallocated, |any, (has, needs)| b.or(any, b.compare(IntTest::Ne, has, needs)));
        let message = format!(
            "`{}` is not allocated with the shape and length of the value, and a compute region cannot reallocate it",
            entity.name
        );
        self.when_marked("accc.precondition", misfit, |this| this.fail_if(this.b.bool(true), &message))
    }

    pub(super) fn assigned_elements(&mut self, target: ExprId) -> Lowered<Array<'a>> {
        match self.program.designator(target).filter(|_| !self.frame.overrides.contains_key(&target)) {
            Some(designator) => self.designated_elements(designator),
            None => self.place(target).map(Array::stored),
        }
    }

    /// Gives `put` each element of `target` for which the mask holds, with that of `source`.
    pub(super) fn each_pair(
        &mut self,
        target: &Array<'a>,
        source: &Array<'a>,
        mask: Option<&Array<'a>>,
        put: fn(&mut Self, &Place, &Datum) -> Lowered<()>,
    ) -> Lowered<()> {
        let mut extents = target.extents.clone();
        for (extent, &given) in extents.iter_mut().zip(&source.extents) {
            if extent.as_int().is_none() && given.as_int().is_some() {
                *extent = given;
            }
        }
        self.element_loops(&extents, &mut |this, at| {
            let store = |this: &mut Self| {
                let (from, to) = (source.element(this, at)?, target.element(this, at)?);
                put(this, &this.in_memory(to, target.ty), &from)
            };
            let wanted = mask.map_or(Ok(this.b.bool(true)), |mask| mask.value(this, at))?;
            this.when(wanted, store)
        })
    }

    /// Whether one copy of bytes does it. Device code keeps its loops, which the back end can analyse.
    fn copies_whole(&self, to: &Place, source: &Array) -> bool {
        let alike = |from: &Place| from.contiguous && from.dims.len() == to.dims.len() && from.ty == to.ty;
        let plain = is_value_type(to.ty) && to.access != Access::Volatile;
        plain
            && !self.frame.on_device
            && to.contiguous
            && !to.dims.is_empty()
            && source.stored.as_ref().is_some_and(alike)
    }

    /// Gives memory that holds no value yet the elements of `source`, or that scalar in each element.
    pub(super) fn fill(&mut self, to: &Place, source: &Array<'a>) -> Lowered<()> {
        match source.stored.as_ref().filter(|_| self.copies_whole(to, source)) {
            Some(from) => self.copy_bits(to, from),
            None => self.each_pair(&Array::stored(to.clone()), source, None, Self::initialize_element),
        }
    }

    /// Gives one element that holds no value yet a copy of `from`.
    pub(super) fn initialize_element(&mut self, to: &Place, from: &Datum) -> Lowered<()> {
        match from {
            Datum::Place(from) if matches!(to.ty, Type::Character(..)) => self.copy_string(to, from),
            // A number, for a `class(*)`.
            _ if to.ty.is_polymorphic()
                && let Datum::Value(value) = *from =>
            {
                let logical = value.ty() == IrType::i1();
                let bits = 8 * to.size.as_int().unwrap_or(4) as u32;
                self.b.store(
                    if logical { self.b.convert(value, IrType::int(bits)) } else { value },
                    to.address,
                );
            }
            _ => self.put_bits(to, from),
        }
        self.duplicate_components(to)
    }

    pub(super) fn assign_element(&mut self, to: &Place, from: &Datum) -> Lowered<()> {
        if self.has_assigned_components(to.ty) {
            return self.assign_by_components(to, from);
        }
        if !self.needs_destruction(to.ty) {
            return self.initialize_element(to, from);
        }
        // The new value may be a part of the old one.
        let new = self.temporary_like(to, &[])?;
        self.initialize_element(&new, from)?;

        self.destroy(to, Finalize::Yes)?;
        self.copy_bits(to, &new)
    }

    /// What an allocatable holds, an element that suits `source`, and whether it must be allocated anew.
    pub(super) fn fit_of(
        &mut self,
        descriptor: Value,
        entity: &Entity,
        source: &Array<'a>,
    ) -> Lowered<(Place, Place, Value)> {
        let old = self.held_by(descriptor, entity)?;
        let given = self.element_model(source)?;
        let element = self.element_for(descriptor, entity, Some(given))?;
        let b = self.b;
        let sizes =
            old.extents().into_iter().zip(source.extents.iter().copied()).chain([(old.size, element.size)]);
        let differences = sizes
            .chain(old.dynamic_type.zip(element.dynamic_type))
            .map(|(a, c)| b.compare(IntTest::Ne, a, c));
        let misfit = differences.fold(b.is_zero(old.address), |any, differs| b.or(any, differs));
        Ok((old, element, misfit))
    }

    /// Gives an allocatable new memory with the bounds of `source`.
    pub(super) fn allocate_for(
        &mut self,
        descriptor: Value,
        entity: &Entity,
        element: &Place,
        source: &Array<'a>,
    ) -> Lowered<Place> {
        let mut new = element.with_bounds(self.b, &source.bounds(self.b));
        new.address = self.try_aligned_heap(new.bytes(self.b))?;
        self.fail_if(
            self.b.is_zero(new.address),
            &format!("not enough memory to allocate `{}`", entity.name),
        )?;
        self.announce_filling(&new)?;
        self.describe(descriptor, &new, Holder::Allocatable);
        Ok(new)
    }

    /// `source` has the entity's rank, and nothing of it lies in components of the old value.
    pub(super) fn assign_allocatable(
        &mut self,
        descriptor: Value,
        entity: &Entity,
        source: &Array<'a>,
        target: Option<ExprId>,
    ) -> Lowered<()> {
        let (old, element, misfit) = self.fit_of(descriptor, entity, source)?;
        if self.needs_destruction(entity.ty) {
            self.when(self.b.is_not_zero(old.address), |this| this.destroy(&old, Finalize::Yes))?;
        }
        let allocate = |this: &mut Self| this.allocate_for(descriptor, entity, &element, source).map(drop);
        self.when(misfit, |this| crate::acc::reallocating(this, target, allocate))?;
        let held = element.moved_to(self.described_address(descriptor)).with_extents(self.b, &source.extents);
        self.fill(&held, source)?;
        // Only now, since the source may have been reading it.
        self.when(misfit, |this| {
            this.free(old.address);
            Ok(())
        })
    }
}
