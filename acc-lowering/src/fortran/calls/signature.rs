//! The one classifier of arguments and results.
//!
//! A call passes, in order: the place for a result that is not in registers (with its length, for a string), the
//! arguments, the lengths of strings, and for an internal procedure what it uses of its host.

use crate::fortran::calls::c_convention::{REGISTER_BYTES, goes_on_c_stack, registers};
use crate::fortran::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// The value, as C passes it.
    Registers,
    /// The value, where C puts it on the stack. The callee is given its address.
    Stack,
    /// The address of contiguous data.
    Address,
    /// The address of the pointer's or allocatable's own descriptor.
    Holder,
    /// The address of a descriptor made for the call.
    Described,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returning {
    Registers,
    /// In memory that the caller provides.
    Buffer,
    /// Through a descriptor that the caller provides. Unless it is a pointer, the caller frees the data.
    Descriptor,
}

pub fn is_by_value(dummy: &Variable) -> bool {
    dummy.value && !dummy.optional && dummy.rank() == 0
}

/// How many bytes of a value each of its registers of this type stands for.
fn spacing(register: IrType) -> usize {
    if register.float_bits() > Some(64) { 16 } else { 8 }
}

/// Whether a value of this type is its one register.
fn is_plain(ty: Type) -> bool {
    is_value_type(ty) && !matches!(ty, Type::Complex(_))
}

pub fn passing(this: &Lowering, procedure: &Procedure, dummy: &Variable) -> Passing {
    let assumes_length = matches!(dummy.ty, Type::Character(_, Length::Assumed));
    if dummy.is_descriptor() {
        Passing::Holder
    } else if matches!(dummy.ty, Type::Procedure(_)) {
        if dummy.pointer { Passing::Address } else { Passing::Registers }
    } else if dummy.ty.is_polymorphic()
        || matches!(dummy.shape, Shape::Assumed(_) | Shape::AssumedRank)
        || procedure.bind_c && assumes_length
    {
        Passing::Described
    } else if goes_on_c_stack(this, procedure, dummy) {
        Passing::Stack
    } else if is_by_value(dummy) && registers(this, procedure, dummy.ty).is_some() {
        Passing::Registers
    } else {
        Passing::Address
    }
}

pub fn has_hidden_length(this: &Lowering, procedure: &Procedure, dummy: &Variable) -> bool {
    matches!(dummy.ty, Type::Character(..))
        && !procedure.bind_c
        && matches!(passing(this, procedure, dummy), Passing::Address | Passing::Registers)
}

pub fn returning(this: &Lowering, procedure: &Procedure, result: &Variable) -> Returning {
    let string = matches!(result.ty, Type::Character(..));
    let callers_length =
        matches!(result.ty, Type::Character(_, Length::Assumed)) || string && procedure.implicit_interface;
    if result.is_descriptor() || this.program.entity_layout(result).is_none() && !callers_length {
        Returning::Descriptor
    } else if result.rank() == 0
        && (procedure.bind_c || !string)
        && registers(this, procedure, result.ty).is_some()
    {
        Returning::Registers
    } else {
        Returning::Buffer
    }
}

pub fn load_registers(this: &Lowering, procedure: &Procedure, datum: Datum, ty: Type) -> Vec<Value> {
    if is_plain(ty) {
        return vec![to_stored(this.b, this.value_of(&datum), ty)];
    }
    let address = this.in_memory(datum, ty).address;
    let registers = registers(this, procedure, ty).unwrap_or_default();
    let registers = (0..).step_by(registers.first().map_or(8, |&first| spacing(first))).zip(registers);
    let load = |(offset, register)| {
        let unaligned = this.b.op("llvm.load").attribute("alignment", Attribute::i64(1));
        unaligned.operands(&[this.b.offset_by(address, offset)]).value(register)
    };
    registers.map(load).collect()
}

pub fn store_registers(this: &Lowering, values: &[Value], ty: Type) -> Datum {
    if is_plain(ty) {
        return Datum::Value(from_stored(this.b, values[0], ty));
    }
    let address = this.stack_bytes(2 * REGISTER_BYTES);
    for (offset, &value) in (0..).step_by(spacing(values[0].ty())).zip(values) {
        this.b.store(value, this.b.offset_by(address, offset));
    }
    Datum::Place(this.place_at(ty, address))
}

/// The registers in what a function has returned.
pub fn split_returned(b: Builder, returned: Value) -> Vec<Value> {
    match returned.ty().fields() {
        Some(fields) => (0..fields.len()).map(|field| b.extract(returned, field)).collect(),
        None => vec![returned],
    }
}

pub fn join_returned(b: Builder, registers: &[Value]) -> Value {
    if let [only] = *registers { only } else { b.structure(registers) }
}

/// The type that a function returns in registers, if it does.
pub fn returned_type(this: &Lowering, procedure: &Procedure) -> Option<IrType> {
    let result = &this.program[procedure.result?];
    let registers = registers(this, procedure, result.ty)
        .filter(|_| returning(this, procedure, result) == Returning::Registers)?;
    Some(if let [only] = registers[..] { only } else { IrType::structure(&registers) })
}

/// The parameters of a procedure but for its host's variables.
pub fn parameters(this: &Lowering, procedure: &Procedure) -> Vec<IrType> {
    let mut parameters = Vec::new();
    if let Some(result) = procedure.result.map(|id| &this.program[id]) {
        let returning = returning(this, procedure, result);
        if returning != Returning::Registers {
            parameters.push(IrType::ptr());
        }
        if returning == Returning::Buffer && matches!(result.ty, Type::Character(..)) {
            parameters.push(IrType::i64());
        }
    }
    let mut lengths = Vec::new();
    for &id in &procedure.dummies {
        let dummy = &this.program[id];
        match passing(this, procedure, dummy) {
            Passing::Registers => {
                parameters.extend(registers(this, procedure, dummy.ty).into_iter().flatten())
            }
            _ => parameters.push(IrType::ptr()),
        }
        if has_hidden_length(this, procedure, dummy) {
            lengths.push(IrType::i64());
        }
    }
    [parameters, lengths].concat()
}
