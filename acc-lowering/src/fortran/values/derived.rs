//! The lives of objects of derived type, and the records that stand for dynamic types.
//!
//! Each type has up to five generated functions, most of which take the address of one object. Its record holds its size,
//! its parent's record, those functions and its bindings.

use accc_ir::Linkage as Visibility;

use crate::fortran::arrays::assign_components::{assign_body, has_assigned_components};
use crate::fortran::calls::procedure::procedure_symbol;
use crate::fortran::values::any_rank::destroy_any_rank;
use crate::fortran::values::descriptor::{described, described_address, disassociate, set_described_address};
use crate::fortran::values::finalize::{finalize_array, finalize_array_body, finalize_scalar, lineage};
use crate::fortran::values::global::store_constant;
use crate::fortran::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finalize {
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
pub enum Field {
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

fn any_part(this: &Lowering, ty: Type, test: &dyn Fn(&DerivedType) -> bool) -> bool {
    let Type::Derived(id) = ty else { return ty.is_polymorphic() };
    let definition = &this.program[id];
    let mut stored = definition.components.iter().filter(|component| !component.pointer);
    test(definition) || stored.any(|component| component.allocatable || any_part(this, component.ty, test))
}

/// Whether an object may have allocatable components.
pub fn owns_memory(this: &Lowering, ty: Type) -> bool {
    any_part(this, ty, &|_| false)
}

pub fn needs_destruction(this: &Lowering, ty: Type) -> bool {
    any_part(this, ty, &|definition| !definition.finalizers.is_empty())
}

/// The generated function for `field`, unless it would do nothing.
pub fn type_function(this: &mut Lowering, id: TypeId, field: Field) -> Lowered<Option<String>> {
    let ty = Type::Derived(id);
    let (suffix, needed) = match field {
        Field::Initialize => ("initialize", this.program.default_value(ty).is_some()),
        Field::Duplicate => ("duplicate", owns_memory(this, ty)),
        Field::FinalizeArray => {
            ("finalize", lineage(this, id).any(|it| !this.program[it].finalizers.is_empty()))
        }
        Field::Assign => ("assign", has_assigned_components(this, ty)),
        _ => ("destroy", needs_destruction(this, ty)),
    };
    let name = format!("{}.{suffix}", this.program[id].link_name);
    if needed && this.module.symbol(&name).is_none() {
        let parameters: &[_] = match field {
            Field::Destroy => &[IrType::ptr(), IrType::i32()],
            Field::Assign => &[IrType::ptr(); 2],
            _ => &[IrType::ptr()],
        };
        this.function(&name, (parameters, None), Visibility::LinkOnce, |this, arguments| {
            let object = this.place_at(ty, arguments[0]);
            match field {
                Field::Initialize => {
                    let value = this.program.default_value(ty).unwrap_or(Constant::Undefined);
                    store_constant(this, object.address, &value, ty)?
                }
                Field::Duplicate => duplicate_body(this, &object, id)?,
                Field::Assign => assign_body(this, &object, &this.place_at(ty, arguments[1]), id)?,
                Field::FinalizeArray => finalize_array_body(this, arguments[0], id)?,
                _ => destroy_body(this, &object, id, arguments[1])?,
            }
            Ok(None)
        })?;
    }
    Ok(needed.then_some(name))
}

/// Calls the function for `field` on each element.
fn apply(this: &mut Lowering, place: &Place, field: Field, extra: &[Value]) -> Lowered<()> {
    let arguments = |this: &Lowering, at: &[Value]| [&[place.element(this.b, at).address], extra].concat();
    if let Some(record) = place.dynamic_type {
        let function = record_field(this, record, place.ty, field as usize);
        return this.when(this.b.is_not_zero(function), |this| {
            this.ordered_loops(&place.extents(), &mut |this, at| {
                this.b.call_indirect(function, &arguments(this, at), None);
                Ok(())
            })
        });
    }
    let Some(id) = place.ty.derived() else { return Ok(()) };
    let Some(name) = type_function(this, id, field)? else { return Ok(()) };
    this.ordered_loops(&place.extents(), &mut |this, at| {
        this.run(&name, &arguments(this, at));
        Ok(())
    })
}

/// Gives new memory its type's default value.
pub fn initialize(this: &mut Lowering, place: &Place) -> Lowered<()> {
    apply(this, place, Field::Initialize, &[])
}

/// Completes a bitwise copy.
pub fn duplicate_components(this: &mut Lowering, place: &Place) -> Lowered<()> {
    apply(this, place, Field::Duplicate, &[])
}

pub fn destroy_later(this: &mut Lowering, place: &Place, finalize: Finalize) {
    if needs_destruction(this, place.ty) {
        this.defer(Cleanup::Destroy(place.clone(), finalize));
    }
}

pub fn destroy(this: &mut Lowering, place: &Place, finalize: Finalize) -> Lowered<()> {
    if finalize == Finalize::Each {
        return destroy_elements(this, place, this.b.i32(Finalize::Yes as i32));
    }
    destroy_with(this, place, this.b.i32(finalize as i32))
}

fn destroy_with(this: &mut Lowering, place: &Place, mut finalize: Value) -> Lowered<()> {
    if !place.dims.is_empty() {
        let b = this.b;
        let wanted = b.is_not_zero(finalize);
        finalize = b.select(wanted, b.i32(Finalize::Element as i32), finalize);
        finalize_array(this, place, None, wanted)?;
    }
    destroy_elements(this, place, finalize)
}

pub fn destroy_elements(this: &mut Lowering, place: &Place, finalize: Value) -> Lowered<()> {
    apply(this, place, Field::Destroy, &[finalize])
}

fn destroy_body(this: &mut Lowering, object: &Place, id: TypeId, finalize: Value) -> Lowered<()> {
    let (definition, b) = (&this.program[id], this.b);
    let is = |wanted: Finalize| b.compare(IntTest::Eq, finalize, b.i32(wanted as i32));
    if !definition.finalizers.is_empty() {
        this.when(is(Finalize::Yes), |this| finalize_scalar(this, object, id))?;
    }
    let of_components = b.select(is(Finalize::No), finalize, b.i32(Finalize::Yes as i32));
    let own = usize::from(definition.parent.is_some());
    for index in (own..definition.components.len()).chain(0..own) {
        let component = &definition.components[index];
        if component.allocatable {
            let descriptor = this.component_address(object.address, id, index);
            release_with(this, descriptor, component.ty, component.rank(), of_components)?;
        } else if !component.pointer && needs_destruction(this, component.ty) {
            let part = this.component(object, id, index)?;
            destroy_with(this, &part, if index < own { finalize } else { of_components })?;
        }
    }
    Ok(())
}

fn duplicate_body(this: &mut Lowering, object: &Place, id: TypeId) -> Lowered<()> {
    for (index, component) in this.program[id].components.iter().enumerate() {
        if component.pointer || !component.allocatable && !owns_memory(this, component.ty) {
            continue;
        }
        let part = this.component(object, id, index)?;
        let Some(descriptor) = part.descriptor else {
            duplicate_components(this, &part)?;
            continue;
        };
        this.when(this.b.is_not_zero(part.address), |this| {
            let copy = part.moved_to(this.heap(part.bytes(this.b))?);
            this.copy_bits(&copy, &part)?;
            set_described_address(this.b, descriptor, copy.address);
            duplicate_components(this, &copy)
        })?;
    }
    Ok(())
}

/// Deallocates what a descriptor holds, if anything.
pub fn release(
    this: &mut Lowering,
    descriptor: Value,
    ty: Type,
    rank: u8,
    finalize: Finalize,
) -> Lowered<()> {
    release_with(this, descriptor, ty, rank, this.b.i32(finalize as i32))
}

fn release_with(this: &mut Lowering, descriptor: Value, ty: Type, rank: u8, finalize: Value) -> Lowered<()> {
    let address = described_address(this.b, descriptor);
    this.when(this.b.is_not_zero(address), |this| {
        if needs_destruction(this, ty) && rank == ASSUMED_RANK {
            destroy_any_rank(this, descriptor, ty, finalize)?;
        } else if needs_destruction(this, ty) {
            let place = described(this, descriptor, ty, rank, true)?;
            destroy_with(this, &place, finalize)?;
        }
        this.free(address);
        disassociate(this.b, descriptor, ty);
        Ok(())
    })
}

/// An address in the record of a type that extends `declared`. A device cannot read the record, so the marks say what is meant.
pub fn record_field(this: &Lowering, record: Value, declared: Type, field: usize) -> Value {
    let family = declared.derived().map(|id| Attribute::string(record_name(&this.program[id])));
    let load = this.b.op("llvm.load").operands(&[this.b.offset_by(record, 8 * field as i64)]);
    load.attribute("accc.type_field", Attribute::i64(field as i64))
        .optional_attribute("accc.family", family)
        .value(IrType::ptr())
}

fn record_name(ty: &DerivedType) -> String {
    format!("{}.type", ty.link_name)
}

/// The address of the record of a type. Two objects have one dynamic type if they have one record.
pub fn type_record(this: &mut Lowering, ty: Type) -> Lowered<Value> {
    Ok(match record_symbol(this, ty)? {
        Some(name) => this.b.address_of(&name),
        None => this.b.null(),
    })
}

fn record_symbol(this: &mut Lowering, ty: Type) -> Lowered<Option<String>> {
    let program = this.program;
    let name = match ty {
        Type::Derived(id) | Type::Class(id) => record_name(&program[id]),
        Type::Integer(kind) => format!("accc.integer{kind}.type"),
        Type::Real(kind) => format!("accc.real{kind}.type"),
        Type::Complex(kind) => format!("accc.complex{kind}.type"),
        Type::Logical(kind) => format!("accc.logical{kind}.type"),
        Type::Character(kind, _) => format!("accc.character{kind}.type"),
        Type::Unlimited | Type::Assumed | Type::Procedure(_) => return Ok(None),
    };
    if this.module.symbol(&name).is_some() {
        return Ok(Some(name));
    }
    let bindings = ty.derived().map_or(&[][..], |id| &program[id].bindings);
    let mut fields = vec![IrType::ptr(); Field::FirstBinding as usize + bindings.len()];
    fields[Field::Size as usize] = IrType::i64();
    let (record_type, location) = (IrType::structure(&fields), this.b.location());
    let global = this.module.global(location, &name, record_type, Visibility::LinkOnce, 8);
    global.set_attribute("constant", Attribute::unit());
    let mut symbols = vec![None; fields.len()];
    if let Some(id) = ty.derived() {
        if let Some(parent) = program[id].parent {
            symbols[Field::Parent as usize] = record_symbol(this, Type::Derived(parent))?;
        }
        for field in
            [Field::Initialize, Field::Duplicate, Field::Destroy, Field::Assign, Field::FinalizeArray]
        {
            symbols[field as usize] = type_function(this, id, field)?;
        }
    }
    for (symbol, binding) in symbols[Field::FirstBinding as usize..].iter_mut().zip(bindings) {
        if !binding.deferred {
            *symbol = Some(procedure_symbol(this, binding.procedure)?.to_owned());
        }
    }
    let names: Vec<_> =
        symbols.iter().map(|it| Attribute::string(it.as_deref().unwrap_or_default())).collect();
    global.set_attribute("accc.type", Attribute::array(&names));
    let b = global.region(0).add_block(&[]).builder(location);
    let mut values: Vec<_> = symbols
        .iter()
        .map(|symbol| symbol.as_ref().map_or_else(|| b.null(), |it| b.address_of(it)))
        .collect();

    let size = Attribute::i64(program.layout(ty).map_or(0, |layout| layout.size as i64));
    values[Field::Size as usize] = b.op("llvm.mlir.constant").attribute("value", size).value(IrType::i64());
    b.ret(Some(b.structure(&values)));
    Ok(Some(name))
}

/// The record of an object's dynamic type.
pub fn type_of(this: &mut Lowering, place: &Place) -> Lowered<Value> {
    place.dynamic_type.map_or_else(|| type_record(this, place.ty), Ok)
}

/// Like [`type_of`], but what is unallocated or disassociated has its declared type.
pub fn current_type(this: &mut Lowering, place: &Place) -> Lowered<Value> {
    let declared = type_record(this, place.ty)?;
    Ok(place
        .dynamic_type
        .map_or(declared, |record| this.b.select(this.b.is_zero(place.address), declared, record)))
}

/// Whether the first record, that of an object of type `declared`, is the second or that of an extension of it.
pub fn extends(this: &mut Lowering, record: Value, declared: Type, ancestor: Value) -> Lowered<Value> {
    let root = declared.derived().and_then(|id| lineage(this, id).last()).map_or(declared, Type::Class);
    let (op, test, climb) = this.b.open_while(&[record]);
    let (b, current) = (this.b.within(test), test.argument(0));
    b.loop_while(b.and(b.is_not_zero(current), b.compare(IntTest::Ne, current, ancestor)), &[current]);
    let (parent, end) =
        this.inside(climb, |this| Ok(record_field(this, climb.argument(0), root, Field::Parent as usize)))?;
    end.scf_yield(&[parent]);
    Ok(this.b.is_not_zero(op.result()))
}

pub fn bound_procedure(this: &mut Lowering, object: &Place, slot: usize) -> Lowered<Value> {
    let record = current_type(this, object)?;
    Ok(record_field(this, record, object.ty, Field::FirstBinding as usize + slot))
}

/// The same data as an entity declared with `ty` sees it: with its dynamic type, or without its extension.
pub fn viewed_as(this: &mut Lowering, place: Place, ty: Type) -> Lowered<Place> {
    Ok(match ty {
        _ if ty.is_polymorphic() => {
            Place { ty, dynamic_type: Some(type_of(this, &place)?), view: None, ..place }
        }
        Type::Derived(_) if place.ty != ty => Place {
            ty,
            size: this.size_of(ty),
            contiguous: place.dims.is_empty(),
            dynamic_type: None,
            ..place
        },
        _ => place,
    })
}
