//! Private copies of variables of any type: their start, and the values that go back to the originals.

use accc_frontend::tree::omp::{Private, Reducer};

use super::*;
use crate::fortran::arrays::array::Array;
use crate::fortran::arrays::assign::{allocate_for, assign_allocatable, assign_element, each_pair};
use crate::fortran::arrays::assign_components::{assign_part, needs_defined_assignment};
use crate::fortran::calls::call::procedure_call;
use crate::fortran::region::Cleanup;
use crate::fortran::values::derived::{
    Finalize, duplicate_components, initialize, needs_destruction, release,
};
use crate::fortran::values::descriptor::{empty_descriptor, set_described_size};
use crate::fortran::values::numeric::{combine, identity};
use crate::fortran::{Access, Binding, Place, is_value_type, stored_type};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Memory {
    /// The copies end with the current scope.
    Scope,
    /// They are made for a task, and end with the scope that binds them.
    Task,
}

struct Copy<'a> {
    clause: &'a Private,
    original: Binding,
    own: Binding,
}

pub(super) struct Copies<'a> {
    list: Vec<Copy<'a>>,
    /// What the task has to do at its end.
    cleanups: Vec<Cleanup>,
}

pub(super) fn address_of(binding: &Binding, otherwise: Value) -> Value {
    match binding {
        Binding::Data(place) => place.address,
        Binding::Descriptor(descriptor) => *descriptor,
        Binding::Value(_) => otherwise,
    }
}

/// The same variable as another thread has it.
pub(super) fn moved(binding: &Binding, address: Value) -> Binding {
    match binding {
        Binding::Data(place) => Binding::Data(place.moved_to(address)),
        Binding::Descriptor(_) => Binding::Descriptor(address),
        Binding::Value(_) => binding.clone(),
    }
}

fn data(this: &mut Lowering, id: VarId, binding: &Binding) -> Lowered<Place> {
    this.with_bindings([(id, binding.clone())], |this| this.variable(id))
}

/// As by intrinsic or pointer assignment, unless the two are one, or are absent.
pub(super) fn assign(this: &mut Lowering, id: VarId, to: &Binding, from: &Binding) -> Lowered<()> {
    let (variable, b) = (&this.program[id], this.b);
    let (target, source) = (address_of(to, b.null()), address_of(from, b.null()));
    this.when(b.and(b.compare(IntTest::Ne, target, source), b.is_not_zero(target)), |this| {
        let value = data(this, id, from)?;
        match *to {
            Binding::Descriptor(_) if variable.pointer => {
                this.b.copy_bytes(target, source, this.b.i64(descriptor_size(variable.rank()) as i64));
                Ok(())
            }
            Binding::Descriptor(_) => this.either(
                this.b.is_zero(value.address),
                |this| release(this, target, variable.ty, variable.rank(), Finalize::Yes),
                |this| assign_allocatable(this, target, variable, &Array::stored(value.clone()), None),
            ),
            _ => {
                let place = data(this, id, to)?;
                each_pair(this, &Array::stored(place), &Array::stored(value), None, assign_element)
            }
        }
    })
}

impl<'a> Copies<'a> {
    pub fn new(this: &mut Lowering<'a>, clauses: &'a Clauses, memory: Memory) -> Lowered<Self> {
        let mut copies = Copies { list: Vec::new(), cleanups: Vec::new() };
        for clause in &clauses.copies {
            let (id, variable) = (clause.variable, &this.program[clause.variable]);
            if matches!(variable.ty, Type::Procedure(_)) && !variable.pointer {
                continue;
            }
            let original = this.binding(id)?;
            let own = match original {
                // What is reduced is a pointer's target.
                Binding::Descriptor(descriptor) if variable.allocatable || clause.reduction.is_none() => {
                    copies.descriptor(this, clause, descriptor, memory)?
                }
                _ => copies.storage(this, clause, memory)?,
            };
            if memory == Memory::Scope {
                copies.cleanups.drain(..).for_each(|cleanup| this.defer(cleanup));
            }
            copies.list.push(Copy { clause, original, own });
        }
        Ok(copies)
    }

    fn heap(&mut self, this: &mut Lowering, bytes: Value) -> Lowered<Value> {
        let address = this.heap(bytes)?;
        self.cleanups.push(Cleanup::Free(address));
        Ok(address)
    }

    fn descriptor(
        &mut self,
        this: &mut Lowering<'a>,
        clause: &'a Private,
        original: Value,
        memory: Memory,
    ) -> Lowered<Binding> {
        let variable = &this.program[clause.variable];
        let (ty, rank) = (variable.ty, variable.rank());
        let (held, size) = (this.variable(clause.variable)?, this.b.i64(descriptor_size(rank) as i64));
        let mut descriptor = empty_descriptor(this, rank);
        if matches!(ty, Type::Character(_, Length::Expr(_))) {
            set_described_size(this.b, descriptor, held.size);
        }
        if memory == Memory::Task {
            let empty = std::mem::replace(&mut descriptor, self.heap(this, size)?);
            this.b.copy_bytes(descriptor, empty, size);
        }
        if variable.allocatable {
            self.cleanups.push(Cleanup::Release { descriptor, ty, rank });
            this.when(this.b.is_not_zero(held.address), |this| {
                let own = allocate_for(this, descriptor, variable, &held, &Array::stored(held.clone()))?;
                start(this, clause, &own, &held)
            })?;
        } else if clause.first {
            assign(
                this,
                clause.variable,
                &Binding::Descriptor(descriptor),
                &if_present(this, original, descriptor),
            )?;
        }
        let b = this.b;
        Ok(Binding::Descriptor(if variable.optional {
            b.select(b.is_zero(original), original, descriptor)
        } else {
            descriptor
        }))
    }

    fn storage(&mut self, this: &mut Lowering<'a>, clause: &'a Private, memory: Memory) -> Lowered<Binding> {
        let (variable, original) = (&this.program[clause.variable], this.variable(clause.variable)?);
        let (b, is_number) = (this.b, original.dims.is_empty() && is_value_type(original.ty));
        if is_number
            && memory == Memory::Task
            && !variable.optional
            && !variable.volatile
            && !clause.sets_original()
        {
            return Ok(Binding::Value(original.load(b)));
        }
        let is_present = if variable.optional { b.is_not_zero(original.address) } else { b.bool(true) };
        let mut own = Place { access: Access::Typed, ..original.with_bounds(b, &original.bounds()) };
        let bytes =
            if variable.optional { b.select(is_present, own.bytes(b), b.i64(0)) } else { own.bytes(b) };
        own.address = match memory {
            Memory::Task => self.heap(this, bytes)?,
            Memory::Scope if is_number => this.spill(b.zero(stored_type(own.ty))),
            Memory::Scope => this.scratch(bytes)?,
        };
        if let Some(alloca) = own.address.definition().filter(|_| is_number && clause.reduction.is_some()) {
            alloca.mark("accc.reduced");
        }
        this.when(is_present, |this| start(this, clause, &own, &original))?;
        let b = this.b;
        if needs_destruction(this, own.ty) {
            let elements = b.select(is_present, own.count(b), b.i64(0));
            let all = if variable.optional { own.with_extents(b, &[elements]) } else { own.clone() };
            self.cleanups.push(Cleanup::Destroy(all, Finalize::Yes));
        }
        if variable.optional {
            own.address = b.select(is_present, own.address, original.address);
        }
        Ok(Binding::Data(own))
    }

    /// Runs `body` where the variables' names mean the copies.
    pub fn bind(
        &self,
        this: &mut Lowering<'a>,
        body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
    ) -> Lowered<()> {
        self.cleanups.iter().for_each(|cleanup| this.defer(cleanup.clone()));
        let mut bindings = Vec::new();
        for Copy { clause, own, .. } in &self.list {
            // A task is handed a number's value.
            let own = match *own {
                Binding::Value(value) => Binding::Data(
                    this.in_memory(crate::fortran::Datum::Value(value), this.program[clause.variable].ty),
                ),
                _ => own.clone(),
            };
            bindings.push((clause.variable, own));
        }
        this.with_names(bindings, body)
    }

    /// Hands back the `lastprivate` values.
    pub fn keep_last(&self, this: &mut Lowering) -> Lowered<()> {
        let mut last = self.list.iter().filter(|it| it.clause.last);
        last.try_for_each(|it| assign(this, it.clause.variable, &it.original, &it.own))
    }

    /// Folds the copies into the originals, one thread at a time if they `are_shared`.
    pub fn reduce(&self, this: &mut Lowering<'a>, are_shared: bool) -> Lowered<()> {
        let reductions: Vec<_> =
            self.list.iter().filter_map(|it| Some((it, it.clause.reduction.as_ref()?))).collect();
        let fold = |this: &mut Lowering<'a>| {
            for &(Copy { clause, original, own }, reducer) in &reductions {
                let (total, share) =
                    (data(this, clause.variable, original)?, data(this, clause.variable, own)?);
                let may_be_missing =
                    this.program[clause.variable].optional || this.program[clause.variable].allocatable;
                let is_there =
                    if may_be_missing { this.b.is_not_zero(total.address) } else { this.b.bool(true) };
                this.when(is_there, |this| {
                    this.ordered_loops(&total.extents(), &mut |this, at| {
                        fold_into(this, reducer, total.element(this.b, at), share.element(this.b, at))
                    })
                })?;
            }
            Ok(())
        };
        if are_shared && !reductions.is_empty() {
            critical(this, Some("accc.reduction_lock".into()), fold)
        } else {
            fold(this)
        }
    }
}

/// The descriptor of a pointer, or `otherwise` for an absent one.
fn if_present(this: &Lowering, descriptor: Value, otherwise: Value) -> Binding {
    Binding::Descriptor(this.b.select(this.b.is_zero(descriptor), otherwise, descriptor))
}

fn fold_into<'a>(this: &mut Lowering<'a>, reducer: &'a Reducer, total: Place, share: Place) -> Lowered<()> {
    match reducer {
        Reducer::Declared { operands, combine, .. } => call_with(this, combine, *operands, [total, share]),
        &Reducer::Intrinsic(operator) => {
            let b = this.b;
            total.store(b, combine(this.site(), operator, total.ty, total.load(b), share.load(b)));
            Ok(())
        }
    }
}

fn call_with<'a>(
    this: &mut Lowering<'a>,
    call: &'a Call,
    operands: [VarId; 2],
    places: [Place; 2],
) -> Lowered<()> {
    this.with_bindings(operands.into_iter().zip(places.map(Binding::Data)), |this| {
        procedure_call(this, call).map(drop)
    })
}

fn start<'a>(this: &mut Lowering<'a>, clause: &'a Private, own: &Place, original: &Place) -> Lowered<()> {
    if let Some(Reducer::Intrinsic(operator)) = clause.reduction {
        return this.ordered_loops(&own.extents(), &mut |this, at| {
            own.element(this.b, at).store(this.b, identity(this, operator, own.ty));
            Ok(())
        });
    }
    if clause.first && own.dims.is_empty() && is_value_type(own.ty) {
        own.store(this.b, original.load(this.b));
    } else if clause.first && needs_defined_assignment(this, own) {
        initialize(this, own)?;
        assign_part(this, own, original.clone())?;
    } else if clause.first {
        this.copy_bits(own, original)?;
        duplicate_components(this, own)?;
    } else {
        initialize(this, own)?;
        allocate_components_like(this, own, original)?;
    }
    let Some(Reducer::Declared { operands, start, .. }) = &clause.reduction else { return Ok(()) };
    this.ordered_loops(&own.extents(), &mut |this, at| {
        call_with(this, start, *operands, [own, original].map(|it| it.element(this.b, at)))
    })
}

/// Even a plain `private` has its allocatable components allocated like the original's.
fn allocate_components_like(this: &mut Lowering, own: &Place, original: &Place) -> Lowered<()> {
    let Some(of) = own.ty.derived().filter(|_| needs_destruction(this, own.ty)) else { return Ok(()) };
    this.ordered_loops(&own.extents(), &mut |this, at| {
        let (own, original) = (own.element(this.b, at), original.element(this.b, at));
        for (index, component) in this.program[of].components.iter().enumerate().filter(|(_, it)| !it.pointer)
        {
            let (part, model) = (this.component(&own, of, index)?, this.component(&original, of, index)?);
            match part.descriptor {
                Some(descriptor) => this.when(this.b.is_not_zero(model.address), |this| {
                    let new =
                        allocate_for(this, descriptor, component, &model, &Array::stored(model.clone()))?;
                    this.copy_bits(&new, &model)?;
                    duplicate_components(this, &new)
                })?,
                None => allocate_components_like(this, &part, &model)?,
            }
        }
        Ok(())
    })
}
