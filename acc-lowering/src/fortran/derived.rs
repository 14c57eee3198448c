//! The lives of objects of derived type, and the records that stand for dynamic types.
//!
//! Each type has up to five generated functions, most of which take the address of one object. Its record holds its size,
//! its parent's record, those functions and its bindings.

use accc_ir::Linkage as Visibility;

use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Finalize {
    /// Only frees memory, as for a copy that the compiler made.
    No,
    Yes,
    /// The object is an element of an array whose final subroutines have been called, so only its components are left.
    Element,
    /// The array holds the results of an elemental function, each of which is a scalar to its final subroutine.
    Each,
}

/// The fields of a type's record, each of 8 bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Size,
    Parent,
    /// Gives the default value.
    Initialize,
    /// After a bitwise copy, gives the object allocatable components of its own.
    Duplicate,
    /// Also takes a [`Finalize`].
    Destroy,
    /// Intrinsic assignment, where components have their own. Also takes the address of the value.
    Assign,
    /// Takes the descriptor of a contiguous array, and calls the final subroutines for it.
    FinalizeArray,
    FirstBinding,
}

impl<'a> Lowering<'a> {
    fn any_part(&self, ty: Type, test: &dyn Fn(&DerivedType) -> bool) -> bool {
        let Type::Derived(id) = ty else { return ty.is_polymorphic() };
        let definition = &self.program[id];
        let mut stored = definition.components.iter().filter(|component| !component.pointer);
        test(definition) || stored.any(|component| component.allocatable || self.any_part(component.ty, test))
    }

    /// Whether an object may have allocatable components.
    pub(super) fn owns_memory(&self, ty: Type) -> bool {
        self.any_part(ty, &|_| false)
    }

    pub(super) fn needs_destruction(&self, ty: Type) -> bool {
        self.any_part(ty, &|definition| !definition.finalizers.is_empty())
    }

    /// The generated function for `field`, unless it would do nothing.
    pub(super) fn type_function(&mut self, id: TypeId, field: Field) -> Lowered<Option<String>> {
        let ty = Type::Derived(id);
        let (suffix, needed) = match field {
            Field::Initialize => ("initialize", self.program.default_value(ty).is_some()),
            Field::Duplicate => ("duplicate", self.owns_memory(ty)),
            Field::FinalizeArray => {
                ("finalize", self.lineage(id).any(|it| !self.program[it].finalizers.is_empty()))
            }
            Field::Assign => ("assign", self.has_assigned_components(ty)),
            _ => ("destroy", self.needs_destruction(ty)),
        };
        let name = format!("{}.{suffix}", self.program[id].link_name);
        if needed && self.module.symbol(&name).is_none() {
            let parameters: &[_] = match field {
                Field::Destroy => &[IrType::ptr(), IrType::i32()],
                Field::Assign => &[IrType::ptr(); 2],
                _ => &[IrType::ptr()],
            };
            self.function(&name, (parameters, None), Visibility::LinkOnce, |this, arguments| {
                let object = this.place_at(ty, arguments[0]);
                match field {
                    Field::Initialize => {
                        let value = this.program.default_value(ty).unwrap_or(Constant::Undefined);
                        this.store_constant(object.address, &value, ty)?
                    }
                    Field::Duplicate => this.duplicate_body(&object, id)?,
                    Field::Assign => this.assign_body(&object, &this.place_at(ty, arguments[1]), id)?,
                    Field::FinalizeArray => this.finalize_array_body(arguments[0], id)?,
                    _ => this.destroy_body(&object, id, arguments[1])?,
                }
                Ok(None)
            })?;
        }
        Ok(needed.then_some(name))
    }

    /// Calls the function for `field` on each element.
    fn apply(&mut self, place: &Place, field: Field, extra: &[Value]) -> Lowered<()> {
        let arguments = |this: &Self, at: &[Value]| [&[place.element(this.b, at).address], extra].concat();
        if let Some(record) = place.dynamic_type {
            let function = self.record_field(record, field as i64, IrType::ptr());
            return self.when(self.b.is_not_zero(function), |this| {
                this.ordered_loops(&place.extents(), &mut |this, at| {
                    this.b.call_indirect(function, &arguments(this, at), None);
                    Ok(())
                })
            });
        }
        let Some(id) = place.ty.derived() else { return Ok(()) };
        let Some(name) = self.type_function(id, field)? else { return Ok(()) };
        self.ordered_loops(&place.extents(), &mut |this, at| {
            this.run(&name, &arguments(this, at));
            Ok(())
        })
    }

    /// Gives new memory its type's default value.
    pub fn initialize(&mut self, place: &Place) -> Lowered<()> {
        self.apply(place, Field::Initialize, &[])
    }

    /// Completes a bitwise copy.
    pub(super) fn duplicate_components(&mut self, place: &Place) -> Lowered<()> {
        self.apply(place, Field::Duplicate, &[])
    }

    pub(super) fn destroy_later(&mut self, place: &Place, finalize: Finalize) {
        if self.needs_destruction(place.ty) {
            self.defer(Cleanup::Destroy(place.clone(), finalize));
        }
    }

    pub(super) fn destroy(&mut self, place: &Place, finalize: Finalize) -> Lowered<()> {
        if finalize == Finalize::Each {
            return self.destroy_elements(place, self.b.i32(Finalize::Yes as i32));
        }
        self.destroy_with(place, self.b.i32(finalize as i32))
    }

    fn destroy_with(&mut self, place: &Place, mut finalize: Value) -> Lowered<()> {
        if !place.dims.is_empty() {
            let b = self.b;
            let wanted = b.is_not_zero(finalize);
            finalize = b.select(wanted, b.i32(Finalize::Element as i32), finalize);
            self.finalize_array(place, None, wanted)?;
        }
        self.destroy_elements(place, finalize)
    }

    pub(super) fn destroy_elements(&mut self, place: &Place, finalize: Value) -> Lowered<()> {
        self.apply(place, Field::Destroy, &[finalize])
    }

    fn destroy_body(&mut self, object: &Place, id: TypeId, finalize: Value) -> Lowered<()> {
        let (definition, b) = (&self.program[id], self.b);
        let is = |wanted: Finalize| b.compare(IntTest::Eq, finalize, b.i32(wanted as i32));
        if !definition.finalizers.is_empty() {
            self.when(is(Finalize::Yes), |this| this.finalize_scalar(object, id))?;
        }
        let of_components = b.select(is(Finalize::No), finalize, b.i32(Finalize::Yes as i32));
        let own = usize::from(definition.parent.is_some());
        for index in (own..definition.components.len()).chain(0..own) {
            let component = &definition.components[index];
            if component.allocatable {
                let descriptor = self.component_address(object.address, id, index);
                self.release_with(descriptor, component.ty, component.rank(), of_components)?;
            } else if !component.pointer && self.needs_destruction(component.ty) {
                let part = self.component(object, id, index)?;
                self.destroy_with(&part, if index < own { finalize } else { of_components })?;
            }
        }
        Ok(())
    }

    fn duplicate_body(&mut self, object: &Place, id: TypeId) -> Lowered<()> {
        for (index, component) in self.program[id].components.iter().enumerate() {
            if component.pointer || !component.allocatable && !self.owns_memory(component.ty) {
                continue;
            }
            let part = self.component(object, id, index)?;
            let Some(descriptor) = part.descriptor else {
                self.duplicate_components(&part)?;
                continue;
            };
            self.when(self.b.is_not_zero(part.address), |this| {
                let copy = part.moved_to(this.heap(part.bytes(this.b))?);
                this.copy_bits(&copy, &part)?;
                this.set_described_address(descriptor, copy.address);
                this.duplicate_components(&copy)
            })?;
        }
        Ok(())
    }

    /// Deallocates what a descriptor holds, if anything.
    pub(super) fn release(
        &mut self,
        descriptor: Value,
        ty: Type,
        rank: u8,
        finalize: Finalize,
    ) -> Lowered<()> {
        self.release_with(descriptor, ty, rank, self.b.i32(finalize as i32))
    }

    fn release_with(&mut self, descriptor: Value, ty: Type, rank: u8, finalize: Value) -> Lowered<()> {
        let address = self.described_address(descriptor);
        self.when(self.b.is_not_zero(address), |this| {
            if this.needs_destruction(ty) && rank == ASSUMED_RANK {
                this.destroy_any_rank(descriptor, ty, finalize)?;
            } else if this.needs_destruction(ty) {
                let place = this.described(descriptor, ty, rank, true)?;
                this.destroy_with(&place, finalize)?;
            }
            this.free(address);
            this.disassociate(descriptor, ty);
            Ok(())
        })
    }

    pub(super) fn record_field(&self, record: Value, field: i64, ty: IrType) -> Value {
        self.b.load(ty, self.b.offset_by(record, 8 * field))
    }

    /// The address of the record of a type. Two objects have one dynamic type if they have one record.
    pub(super) fn type_record(&mut self, ty: Type) -> Lowered<Value> {
        Ok(match self.record_symbol(ty)? {
            Some(name) => self.b.address_of(&name),
            None => self.b.null(),
        })
    }

    fn record_symbol(&mut self, ty: Type) -> Lowered<Option<String>> {
        let program = self.program;
        let name = match ty {
            Type::Derived(id) | Type::Class(id) => format!("{}.type", program[id].link_name),
            Type::Integer(kind) => format!("accc.integer{kind}.type"),
            Type::Real(kind) => format!("accc.real{kind}.type"),
            Type::Complex(kind) => format!("accc.complex{kind}.type"),
            Type::Logical(kind) => format!("accc.logical{kind}.type"),
            Type::Character(kind, _) => format!("accc.character{kind}.type"),
            Type::Unlimited | Type::Assumed | Type::Procedure(_) => return Ok(None),
        };
        if self.module.symbol(&name).is_some() {
            return Ok(Some(name));
        }
        let bindings = ty.derived().map_or(&[][..], |id| &program[id].bindings);
        let mut fields = vec![IrType::ptr(); Field::FirstBinding as usize + bindings.len()];
        fields[Field::Size as usize] = IrType::i64();
        let (record_type, location) = (IrType::structure(&fields), self.b.location());
        let global = self.module.global(location, &name, record_type, Visibility::LinkOnce, 8);
        global.set_attribute("constant", Attribute::unit());
        let mut symbols = vec![None; fields.len()];
        if let Some(id) = ty.derived() {
            if let Some(parent) = program[id].parent {
                symbols[Field::Parent as usize] = self.record_symbol(Type::Derived(parent))?;
            }
            for field in
                [Field::Initialize, Field::Duplicate, Field::Destroy, Field::Assign, Field::FinalizeArray]
            {
                symbols[field as usize] = self.type_function(id, field)?;
            }
        }
        for (symbol, binding) in symbols[Field::FirstBinding as usize..].iter_mut().zip(bindings) {
            if !binding.deferred {
                *symbol = Some(self.procedure_symbol(binding.procedure)?.to_owned());
            }
        }
        let b = global.region(0).add_block(&[]).builder(location);
        let mut values: Vec<_> = symbols
            .iter()
            .map(|symbol| symbol.as_ref().map_or_else(|| b.null(), |it| b.address_of(it)))
            .collect();
        let size = Attribute::i64(program.layout(ty).map_or(0, |layout| layout.size as i64));
        values[Field::Size as usize] =
            b.op("llvm.mlir.constant").attribute("value", size).value(IrType::i64());
        b.ret(Some(b.structure(&values)));
        Ok(Some(name))
    }

    /// The record of an object's dynamic type.
    pub(super) fn type_of(&mut self, place: &Place) -> Lowered<Value> {
        place.dynamic_type.map_or_else(|| self.type_record(place.ty), Ok)
    }

    /// Like [`Self::type_of`], but what is unallocated or disassociated has its declared type.
    pub(super) fn current_type(&mut self, place: &Place) -> Lowered<Value> {
        let declared = self.type_record(place.ty)?;
        Ok(place
            .dynamic_type
            .map_or(declared, |record| self.b.select(self.b.is_zero(place.address), declared, record)))
    }

    /// Whether the first record is the second or that of an extension of it.
    pub(super) fn extends(&mut self, record: Value, ancestor: Value) -> Value {
        let (op, test, climb) = self.b.open_while(&[record]);
        let (b, current) = (self.b.within(test), test.argument(0));
        b.loop_while(b.and(b.is_not_zero(current), b.compare(IntTest::Ne, current, ancestor)), &[current]);
        let b = self.b.within(climb);
        b.scf_yield(&[b.load(IrType::ptr(), b.offset_by(climb.argument(0), 8 * Field::Parent as i64))]);
        self.b.is_not_zero(op.result())
    }

    pub(super) fn bound_procedure(&mut self, object: &Place, slot: usize) -> Lowered<Value> {
        let record = self.current_type(object)?;
        Ok(self.record_field(record, Field::FirstBinding as i64 + slot as i64, IrType::ptr()))
    }

    /// The same data as an entity declared with `ty` sees it: with its dynamic type, or without its extension.
    pub(super) fn viewed_as(&mut self, place: Place, ty: Type) -> Lowered<Place> {
        Ok(match ty {
            _ if ty.is_polymorphic() => {
                Place { ty, dynamic_type: Some(self.type_of(&place)?), view: None, ..place }
            }
            Type::Derived(_) if place.ty != ty => Place {
                ty,
                size: self.size_of(ty),
                contiguous: place.dims.is_empty(),
                dynamic_type: None,
                ..place
            },
            _ => place,
        })
    }
}
