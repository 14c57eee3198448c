//! Descriptions of derived types, for namelists and user-defined input and output.
//!
//! The statement that needs one makes it on the stack.

use accc_abi::io::{Subroutine, category, of_component, of_type};
use accc_ir::Linkage as Visibility;

use crate::fortran::calls::host::procedure_address;
use crate::fortran::calls::signature::{Passing, parameters, passing};
use crate::fortran::values::character::string;
use crate::fortran::values::derived::{bound_procedure, type_of};
use crate::fortran::values::descriptor::{described, descriptor_for};
use crate::fortran::*;

fn category(ty: Type) -> u8 {
    match ty {
        Type::Integer(_) => category::INTEGER,
        Type::Real(_) => category::REAL,
        Type::Complex(_) => category::COMPLEX,
        Type::Character(..) => category::CHARACTER,
        Type::Logical(_) => category::LOGICAL,
        _ => category::DERIVED,
    }
}

pub fn item_descriptor(this: &mut Lowering, io: &Io, item: &Place) -> Lowered<Value> {
    if item.ty.derived().is_some() && this.frame.on_device {
        return this.unsupported("user-defined output in device code");
    }
    let description = item.ty.derived().map(|id| type_description(this, io, id, item)).transpose()?;
    Ok(descriptor_for(this, &Place { dynamic_type: description, ..item.clone() }, Holder::Other))
}

fn zeroed(this: &Lowering, bytes: i64) -> Value {
    let address = this.stack_bytes(bytes as u64);
    this.b.fill_bytes(address, 0, this.b.i64(bytes));
    address
}

/// `object` gives the size and the dynamic type.
fn type_description(this: &mut Lowering, io: &Io, id: TypeId, object: &Place) -> Lowered<Value> {
    let (definition, description, b) = (&this.program[id], zeroed(this, of_type::BYTES), this.b);
    let set = |offset, value| b.store(value, b.offset_by(description, offset));
    set(of_type::SIZE, object.size);
    // Analysis allows other components only where a subroutine does the transfer.
    if !object.ty.is_polymorphic() && definition.components.iter().all(|it| !it.allocatable && !it.pointer) {
        let count = definition.components.len() as i64;
        let components = zeroed(this, of_component::BYTES * count);
        for index in 0..count {
            describe_component(
                this,
                io,
                id,
                index as usize,
                b.offset_by(components, of_component::BYTES * index),
            )?;
        }
        set(of_type::COMPONENTS, components);
        set(of_type::COMPONENT_COUNT, b.i64(count));
        set(of_type::HAS_PARENT, b.int(IrType::i8(), definition.parent.is_some().into()));
    }
    let Some(&(_, transfer)) = io.defined.iter().find(|(ty, _)| *ty == id) else {
        return Ok(description);
    };
    let (interface, mut subroutine) = match transfer {
        DefinedTransfer::Procedure(procedure) => (procedure, procedure_address(this, procedure)?),
        DefinedTransfer::Binding(slot) => {
            (definition.bindings[slot].procedure, bound_procedure(this, object, slot)?)
        }
    };
    let interface = &this.program[interface];
    let mut flags =
        if this.program[interface.dummies[1]].ty == Type::Integer(8) { Subroutine::WIDE_INTEGERS } else { 0 };
    if passing(this, interface, &this.program[interface.dummies[0]]) == Passing::Described {
        set(of_type::RECORD, type_of(this, object)?);
        set(of_type::ADAPTED, subroutine);
        (subroutine, flags) = (transfer_adapter(this, interface)?, flags | Subroutine::DESCRIBED);
    }
    set(of_type::SUBROUTINE, this.spill(b.structure(&[b.i64(flags), subroutine])));
    Ok(description)
}

fn describe_component(
    this: &mut Lowering,
    io: &Io,
    of: TypeId,
    index: usize,
    description: Value,
) -> Lowered<()> {
    let (program, b) = (this.program, this.b);
    let component = &program[of].components[index];
    let set = |offset, value| b.store(value, b.offset_by(description, offset));
    let (name, byte) =
        (string(this.site(), component.name.as_bytes()), |value: u8| b.int(IrType::i8(), value.into()));
    set(of_component::NAME, name.address);
    set(of_component::NAME_BYTES, name.size);
    set(of_component::CATEGORY, byte(category(component.ty)));
    set(of_component::KIND, byte(component.ty.kind().unwrap_or(0)));
    set(of_component::RANK, byte(component.rank()));
    set(of_component::OFFSET, b.i64(program.component_offsets(of).0[index] as i64));
    match component.ty {
        Type::Character(_, Length::Constant(length)) => set(of_component::LENGTH, b.i64(length as i64)),
        Type::Derived(id) => {
            set(of_component::TYPE, type_description(this, io, id, &this.place_at(component.ty, b.null()))?)
        }
        _ => {}
    }
    let bounds = program.constant_bounds(&component.shape).unwrap_or_default();
    if !bounds.is_empty() {
        let words = bounds.iter().flat_map(|&(lower, extent)| [0, lower, 0, lower + extent - 1]);
        set(
            of_component::BOUNDS,
            this.spill(b.structure(&words.map(|word| b.i64(word)).collect::<Vec<_>>())),
        );
    }
    Ok(())
}

/// A function that the runtime calls with the description for a dynamic type, and that passes on the type's record.
fn transfer_adapter(this: &mut Lowering, interface: &Procedure) -> Lowered<Value> {
    let parameters = parameters(this, interface);
    let name = format!("accc.transfer_adapter{}", parameters.len());
    if this.module.symbol(&name).is_none() {
        this.function(&name, (&parameters, None), Visibility::Internal, |this, arguments| {
            let (object, b) = (described(this, arguments[0], Type::Unlimited, 0, true)?, this.b);
            let ours = |offset| {
                b.load(IrType::ptr(), b.offset_by(object.dynamic_type.unwrap_or(object.address), offset))
            };
            let passed = Place { dynamic_type: Some(ours(of_type::RECORD)), ..object.clone() };
            let arguments = [&[descriptor_for(this, &passed, Holder::Other)], &arguments[1..]].concat();
            b.call_indirect(ours(of_type::ADAPTED), &arguments, None);
            Ok(None)
        })?;
    }
    Ok(this.b.address_of(&name))
}
