//! The one classifier of arguments and results.
//!
//! A call passes, in order: the place for a result that is not in registers (with its length, for a string), the
//! arguments, the lengths of strings, and for an internal procedure what it uses of its host.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    /// The value, as C passes it.
    Registers,
    /// The address of contiguous data.
    Address,
    /// The address of the pointer's or allocatable's own descriptor.
    Holder,
    /// The address of a descriptor made for the call.
    Described,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Returning {
    Registers,
    /// In memory that the caller provides.
    Buffer,
    /// Through a descriptor that the caller provides. Unless it is a pointer, the caller frees the data.
    Descriptor,
}

/// The most bytes that C passes in registers.
const REGISTER_BYTES: u64 = 16;

impl Lowering<'_> {
    pub(super) fn passing(&self, procedure: &Procedure, dummy: &Variable) -> Passing {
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
        } else if dummy.value && !dummy.optional && dummy.rank() == 0 && self.registers(dummy.ty).is_some() {
            Passing::Registers
        } else {
            Passing::Address
        }
    }

    pub(super) fn has_hidden_length(&self, procedure: &Procedure, dummy: &Variable) -> bool {
        matches!(dummy.ty, Type::Character(..))
            && !procedure.bind_c
            && matches!(self.passing(procedure, dummy), Passing::Address | Passing::Registers)
    }

    pub(super) fn returning(&self, procedure: &Procedure, result: &Variable) -> Returning {
        let string = matches!(result.ty, Type::Character(..));
        let callers_length = matches!(result.ty, Type::Character(_, Length::Assumed))
            || string && procedure.implicit_interface;
        if result.is_descriptor() || self.program.entity_layout(result).is_none() && !callers_length {
            Returning::Descriptor
        } else if result.rank() == 0 && (procedure.bind_c || !string) && self.registers(result.ty).is_some() {
            Returning::Registers
        } else {
            Returning::Buffer
        }
    }

    /// The registers in which the x86-64 C convention passes a scalar, each but the last for 8 of its bytes.
    pub(super) fn registers(&self, ty: Type) -> Option<Vec<IrType>> {
        match ty {
            Type::Complex(_) | Type::Derived(_) if self.program.layout(ty)?.align > 8 => None,
            Type::Complex(4) => Some(vec![IrType::f64()]),
            Type::Complex(kind) => Some(vec![stored_type(Type::Real(kind)); 2]),
            Type::Character(_, Length::Constant(1)) => Some(vec![stored_type(ty)]),
            Type::Derived(_) if !self.needs_destruction(ty) => {
                let size = self.program.layout(ty)?.size;
                if !(1..=REGISTER_BYTES).contains(&size) {
                    return None;
                }
                let mut floating = vec![true; size.div_ceil(8) as usize];
                self.mark_integers(ty, 0, &mut floating);
                let register = |(index, floating): (u64, bool)| match (floating, (size - 8 * index).min(8)) {
                    (true, 4) => IrType::f32(),
                    (true, _) => IrType::f64(),
                    (false, bytes) => IrType::int(8 * bytes as u32),
                };
                Some((0..).zip(floating).map(register).collect())
            }
            _ => is_value_type(ty).then(|| vec![stored_type(ty)]),
        }
    }

    fn mark_integers(&self, ty: Type, offset: u64, floating: &mut [bool]) {
        let size_of = |ty| self.program.layout(ty).map_or(0, |layout| layout.size);
        match ty {
            Type::Real(_) | Type::Complex(_) => {}
            Type::Derived(id) => {
                for (component, start) in
                    self.program[id].components.iter().zip(self.program.component_offsets(id).0)
                {
                    for index in 0..self.program.constant_size(&component.shape).unwrap_or(0) {
                        self.mark_integers(
                            component.ty,
                            offset + start + index * size_of(component.ty),
                            floating,
                        );
                    }
                }
            }
            _ => (offset..offset + size_of(ty)).for_each(|byte| floating[byte as usize / 8] = false),
        }
    }

    /// Whether a value of this type is its one register.
    fn is_plain(ty: Type) -> bool {
        is_value_type(ty) && !matches!(ty, Type::Complex(_))
    }

    pub(super) fn load_registers(&self, datum: Datum, ty: Type) -> Vec<Value> {
        if Self::is_plain(ty) {
            return vec![to_stored(self.b, self.value_of(&datum), ty)];
        }
        let address = self.in_memory(datum, ty).address;
        let registers = (0..).step_by(8).zip(self.registers(ty).unwrap_or_default());
        let load = |(offset, register)| {
            let unaligned = self.b.op("llvm.load").attribute("alignment", Attribute::i64(1));
            unaligned.operands(&[self.b.offset_by(address, offset)]).value(register)
        };
        registers.map(load).collect()
    }

    pub(super) fn store_registers(&self, values: &[Value], ty: Type) -> Datum {
        if Self::is_plain(ty) {
            return Datum::Value(from_stored(self.b, values[0], ty));
        }
        let address = self.stack_bytes(REGISTER_BYTES);
        for (offset, &value) in (0..).step_by(8).zip(values) {
            self.b.store(value, self.b.offset_by(address, offset));
        }
        Datum::Place(self.place_at(ty, address))
    }

    /// The type that a function returns in registers, if it does.
    pub(super) fn returned_type(&self, procedure: &Procedure) -> Option<IrType> {
        let result = &self.program[procedure.result?];
        let registers = self
            .registers(result.ty)
            .filter(|_| self.returning(procedure, result) == Returning::Registers)?;
        Some(if let [only] = registers[..] { only } else { IrType::structure(&registers) })
    }

    /// The parameters of a procedure but for its host's variables.
    pub(super) fn parameters(&self, procedure: &Procedure) -> Lowered<Vec<IrType>> {
        let mut parameters = Vec::new();
        if let Some(result) = procedure.result.map(|id| &self.program[id]) {
            let returning = self.returning(procedure, result);
            if returning != Returning::Registers {
                parameters.push(IrType::ptr());
            }
            if returning == Returning::Buffer && matches!(result.ty, Type::Character(..)) {
                parameters.push(IrType::i64());
            }
        }
        let mut lengths = Vec::new();
        for &id in &procedure.dummies {
            let dummy = &self.program[id];
            match self.passing(procedure, dummy) {
                Passing::Registers => parameters.extend(self.registers(dummy.ty).into_iter().flatten()),
                Passing::Address if dummy.value && procedure.bind_c && !dummy.optional => {
                    return self
                        .unsupported("passing a structure of more than 16 bytes by value to or from C");
                }
                _ => parameters.push(IrType::ptr()),
            }
            if self.has_hidden_length(procedure, dummy) {
                lengths.push(IrType::i64());
            }
        }
        Ok([parameters, lengths].concat())
    }
}
