//! Intrinsic assignment of a type whose components, at some depth, have a defined assignment bound to their type.

use crate::fortran::arrays::assign::{allocate_for, assign_allocatable, assign_element, each_pair, fit_of};
use crate::fortran::calls::c_convention::mark_convention;
use crate::fortran::calls::signature::{Passing, load_registers, passing};
use crate::fortran::values::derived::{
    Field, Finalize, bound_procedure, initialize, record_field, release, type_function, viewed_as,
};
use crate::fortran::values::descriptor::{descriptor_for, held_by};
use crate::fortran::values::finalize::finalize_scalar;
use crate::fortran::*;

pub fn has_assigned_components(this: &Lowering, ty: Type) -> bool {
    let (mut reached, mut next): (Vec<_>, _) = (ty.derived().into_iter().collect(), 0);
    while let Some(&id) = reached.get(next) {
        next += 1;
        for inner in
            this.program[id].components.iter().filter(|it| !it.pointer).filter_map(|it| it.ty.derived())
        {
            if !this.program[inner].assignments.is_empty() {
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
pub fn assign_by_components(this: &mut Lowering, to: &Place, from: &Datum) -> Lowered<()> {
    let arguments = [to.address, this.in_memory(from.clone(), to.ty).address];
    if let Some(record) = to.dynamic_type {
        this.b.call_indirect(record_field(this, record, to.ty, Field::Assign as usize), &arguments, None);
    } else if let Some(name) =
        to.ty.derived().map(|id| type_function(this, id, Field::Assign)).transpose()?.flatten()
    {
        this.run(&name, &arguments);
    }
    Ok(())
}

/// Allocates, with default values, what does not already have the shape and type of `source`. Gives its data.
pub fn allocated_like<'a>(
    this: &mut Lowering<'a>,
    descriptor: Value,
    entity: &Entity,
    source: &Array<'a>,
) -> Lowered<Place> {
    let (old, element, misfit) = fit_of(this, descriptor, entity, source)?;
    this.when(misfit, |this| {
        release(this, descriptor, entity.ty, old.dims.len() as u8, Finalize::Yes)?;
        let new = allocate_for(this, descriptor, entity, &element, source)?;
        initialize(this, &new)
    })?;
    held_by(this, descriptor, entity)
}

pub fn assign_body(this: &mut Lowering, to: &Place, from: &Place, id: TypeId) -> Lowered<()> {
    let program = this.program;
    finalize_scalar(this, to, id)?;
    for (index, component) in program[id].components.iter().enumerate() {
        let [ours, theirs] = [to, from].map(|object| this.component_address(object.address, id, index));
        if component.pointer {
            let size = program.entity_layout(component).map_or(0, |layout| layout.size);
            this.b.move_bytes(ours, theirs, this.b.i64(size as i64));
            continue;
        }
        let value = this.component(from, id, index)?;
        if !component.allocatable {
            let part = this.component(to, id, index)?;
            assign_part(this, &part, value)?;
            continue;
        }
        release(this, ours, component.ty, component.rank(), Finalize::Yes)?;
        this.when(this.b.is_not_zero(value.address), |this| {
            let source = Array::stored(value.clone());
            if defined_assignment(this, &value).is_none() && !has_assigned_components(this, component.ty) {
                return assign_allocatable(this, ours, component, &source, None);
            }
            let part = allocated_like(this, ours, component, &source)?;
            assign_part(this, &part, value)
        })?;
    }
    Ok(())
}

/// The slot of the assignment for two objects like this one, and whether that is elemental.
fn defined_assignment(this: &Lowering, object: &Place) -> Option<(usize, bool)> {
    let (program, definition) = (this.program, &this.program[object.ty.derived()?]);
    let fitting = definition.assignments.iter().filter_map(|&slot| {
        let procedure = &program[definition.bindings[slot].procedure];
        let same_rank =
            procedure.dummies.iter().all(|&it| usize::from(program[it].rank()) == object.dims.len());
        (procedure.elemental || same_rank).then_some((slot, procedure.elemental))
    });
    fitting.min_by_key(|&(_, elemental)| elemental)
}

/// Whether a copy of it has to be made by calling the program's own assignments.
pub fn needs_defined_assignment(this: &Lowering, object: &Place) -> bool {
    defined_assignment(this, object).is_some() || has_assigned_components(this, object.ty)
}

/// By the assignment that is bound to its type, if there is one.
pub fn assign_part(this: &mut Lowering, to: &Place, from: Place) -> Lowered<()> {
    match defined_assignment(this, to) {
        Some((slot, true)) => this.ordered_loops(&to.extents(), &mut |this, at| {
            call_assignment(this, slot, [to.element(this.b, at), from.element(this.b, at)])
        }),
        Some((slot, false)) => call_assignment(this, slot, [to.clone(), from]),
        None => each_pair(this, &Array::stored(to.clone()), &Array::stored(from), None, assign_element),
    }
}

fn call_assignment(this: &mut Lowering, slot: usize, sides: [Place; 2]) -> Lowered<()> {
    let (program, Some(id)) = (this.program, sides[0].ty.derived()) else { return Ok(()) };
    let (interface, callee) =
        (&program[program[id].bindings[slot].procedure], bound_procedure(this, &sides[0], slot)?);
    let mut arguments = Vec::new();
    for (side, &dummy) in sides.into_iter().zip(&interface.dummies) {
        let side = viewed_as(this, side, program[dummy].ty)?;
        match passing(this, interface, &program[dummy]) {
            Passing::Registers => {
                arguments.extend(load_registers(this, interface, Datum::Place(side), program[dummy].ty))
            }
            Passing::Address | Passing::Stack => arguments.push(side.address),
            Passing::Described | Passing::Holder => {
                arguments.push(descriptor_for(this, &side, Holder::Other))
            }
        }
    }
    mark_convention(this, this.b.call_indirect(callee, &arguments, None), interface, &[], arguments.len());
    Ok(())
}
