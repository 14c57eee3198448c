//! Intrinsic assignment of a type whose components, at some depth, have a defined assignment bound to their type.

use super::derived::{Field, Finalize};
use super::signature::Passing;
use super::*;

impl<'a> Lowering<'a> {
    pub(super) fn has_assigned_components(&self, ty: Type) -> bool {
        let (mut reached, mut next): (Vec<_>, _) = (ty.derived().into_iter().collect(), 0);
        while let Some(&id) = reached.get(next) {
            next += 1;
            for inner in
                self.program[id].components.iter().filter(|it| !it.pointer).filter_map(|it| it.ty.derived())
            {
                if !self.program[inner].assignments.is_empty() {
                    return true;
                }
                if !reached.contains(&inner) {
                    reached.push(inner);
                }
            }
        }
        false
    }

    /// Of one element. The two have one dynamic type, and share no part.
    pub(super) fn assign_by_components(&mut self, to: &Place, from: &Datum) -> Lowered<()> {
        let arguments = [to.address, self.in_memory(from.clone(), to.ty).address];
        if let Some(record) = to.dynamic_type {
            self.b.call_indirect(
                self.record_field(record, Field::Assign as i64, IrType::ptr()),
                &arguments,
                None,
            );
        } else if let Some(name) =
            to.ty.derived().map(|id| self.type_function(id, Field::Assign)).transpose()?.flatten()
        {
            self.run(&name, &arguments);
        }
        Ok(())
    }

    /// Allocates, with default values, what does not already have the shape and type of `source`. Gives its data.
    pub(super) fn allocated_like(
        &mut self,
        descriptor: Value,
        entity: &Entity,
        source: &Array<'a>,
    ) -> Lowered<Place> {
        let (old, element, misfit) = self.fit_of(descriptor, entity, source)?;
        self.when(misfit, |this| {
            this.release(descriptor, entity.ty, old.dims.len() as u8, Finalize::Yes)?;
            let new = this.allocate_for(descriptor, entity, &element, source)?;
            this.initialize(&new)
        })?;
        self.held_by(descriptor, entity)
    }

    pub(super) fn assign_body(&mut self, to: &Place, from: &Place, id: TypeId) -> Lowered<()> {
        let program = self.program;
        self.finalize_scalar(to, id)?;
        for (index, component) in program[id].components.iter().enumerate() {
            let [ours, theirs] = [to, from].map(|object| self.component_address(object.address, id, index));
            if component.pointer {
                let size = program.entity_layout(component).map_or(0, |layout| layout.size);
                self.b.move_bytes(ours, theirs, self.b.i64(size as i64));
                continue;
            }
            let value = self.component(from, id, index)?;
            if !component.allocatable {
                let part = self.component(to, id, index)?;
                self.assign_part(&part, value)?;
                continue;
            }
            self.release(ours, component.ty, component.rank(), Finalize::Yes)?;
            self.when(self.b.is_not_zero(value.address), |this| {
                let source = Array::stored(value.clone());
                if this.defined_assignment(&value).is_none() && !this.has_assigned_components(component.ty) {
                    return this.assign_allocatable(ours, component, &source, None);
                }
                let part = this.allocated_like(ours, component, &source)?;
                this.assign_part(&part, value)
            })?;
        }
        Ok(())
    }

    /// The slot of the assignment for two objects like this one, and whether that is elemental.
    fn defined_assignment(&self, object: &Place) -> Option<(usize, bool)> {
        let (program, definition) = (self.program, &self.program[object.ty.derived()?]);
        let fitting = definition.assignments.iter().filter_map(|&slot| {
            let procedure = &program[definition.bindings[slot].procedure];
            let same_rank =
                procedure.dummies.iter().all(|&it| usize::from(program[it].rank()) == object.dims.len());
            (procedure.elemental || same_rank).then_some((slot, procedure.elemental))
        });
        fitting.min_by_key(|&(_, elemental)| elemental)
    }

    fn assign_part(&mut self, to: &Place, from: Place) -> Lowered<()> {
        match self.defined_assignment(to) {
            Some((slot, true)) => self.ordered_loops(&to.extents(), &mut |this, at| {
                this.call_assignment(slot, [to.element(this.b, at), from.element(this.b, at)])
            }),
            Some((slot, false)) => self.call_assignment(slot, [to.clone(), from]),
            None => {
                self.each_pair(&Array::stored(to.clone()), &Array::stored(from), None, Self::assign_element)
            }
        }
    }

    fn call_assignment(&mut self, slot: usize, sides: [Place; 2]) -> Lowered<()> {
        let (program, Some(id)) = (self.program, sides[0].ty.derived()) else { return Ok(()) };
        let (interface, callee) =
            (&program[program[id].bindings[slot].procedure], self.bound_procedure(&sides[0], slot)?);
        let mut arguments = Vec::new();
        for (side, &dummy) in sides.into_iter().zip(&interface.dummies) {
            let side = self.viewed_as(side, program[dummy].ty)?;
            match self.passing(interface, &program[dummy]) {
                Passing::Registers => {
                    arguments.extend(self.load_registers(interface, Datum::Place(side), program[dummy].ty))
                }
                Passing::Address | Passing::Stack => arguments.push(side.address),
                Passing::Described | Passing::Holder => {
                    arguments.push(self.descriptor_for(&side, Holder::Other))
                }
            }
        }
        self.mark_convention(self.b.call_indirect(callee, &arguments, None), interface, &[], arguments.len());
        Ok(())
    }
}
