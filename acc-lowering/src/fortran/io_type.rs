//! Derived types as LLVM's Fortran library describes them, for namelists and user-defined input and output.
//!
//! The descriptions are made on the stack by the statement that needs them. The offsets are those of the library's
//! `DerivedType` and `Component`; both are mostly descriptors.

use accc_ir::Linkage as Visibility;

use super::signature::Passing;
use super::*;

mod of_type {
    pub const NAME: i64 = 64;
    pub const SIZE: i64 = 88;
    pub const COMPONENTS: i64 = 232;
    pub const SPECIAL_BINDINGS: i64 = 360;
    /// Bindings, kind and length parameters, and procedure pointers.
    pub const EMPTY_LISTS: [i64; 4] = [0, 136, 184, 296];
    pub const SPECIAL_SET: i64 = 424;
    pub const HAS_PARENT: i64 = 428;
    /// These two are ours, after the library's own fields.
    pub const RECORD: i64 = 440;
    pub const SUBROUTINE: i64 = 448;
    pub const BYTES: i64 = 456;
}

mod of_component {
    /// Its genre, category, kind and rank, a byte each.
    pub const FORM: i64 = 24;
    pub const OFFSET: i64 = 32;
    pub const LENGTH: i64 = 40;
    pub const TYPE: i64 = 56;
    pub const BOUNDS: i64 = 160;
    pub const BYTES: i64 = 256;
}

/// The genres of a component that is plain data, and of a number that is a constant.
const DATA: i32 = 1;
const EXPLICIT: i64 = 2;

fn category(ty: Type) -> i32 {
    match ty {
        Type::Integer(_) => 0,
        Type::Real(_) => 2,
        Type::Complex(_) => 3,
        Type::Character(..) => 4,
        Type::Logical(_) => 5,
        _ => 6,
    }
}

/// The library's number for the kind of subroutine that this statement calls.
fn special_binding(io: &Io) -> i32 {
    3 + 2 * i32::from(io.action != IoAction::Read) + i32::from(matches!(io.format, Format::Unformatted))
}

impl Lowering<'_> {
    /// The descriptor of an item of `io`.
    pub(super) fn library_descriptor(&mut self, io: &Io, item: &Place) -> Lowered<Value> {
        let Some(id) = item.ty.derived() else {
            return Ok(self.descriptor_for(&Place { dynamic_type: None, ..item.clone() }, Holder::Other));
        };
        if self.frame.on_device {
            return self.unsupported("user-defined output in device code");
        }
        let description = self.library_type(io, id, item)?;
        // The library expects a length parameter after the type.
        let descriptor = self.empty_descriptor(item.dims.len() as u8 + 1);
        self.describe(descriptor, &Place { dynamic_type: Some(description), ..item.clone() }, Holder::Other);
        self.mark_library_type(descriptor);
        Ok(descriptor)
    }

    fn zeroed(&self, bytes: i64) -> Value {
        let address = self.stack_bytes(bytes as u64);
        self.b.fill_bytes(address, 0, self.b.i64(bytes));
        address
    }

    fn describe_list(&self, descriptor: Value, address: Value, bytes: i64, extents: &[usize]) {
        let extents: Vec<_> = extents.iter().map(|&extent| self.b.i64(extent as i64)).collect();
        let list = Place::scalar(Type::Assumed, address, self.b.i64(bytes)).with_extents(self.b, &extents);
        self.describe(descriptor, &list, Holder::Pointer);
    }

    /// `object` gives the size and the dynamic type.
    fn library_type(&mut self, io: &Io, id: TypeId, object: &Place) -> Lowered<Value> {
        let (definition, description, b) = (&self.program[id], self.zeroed(of_type::BYTES), self.b);
        let field = |offset| b.offset_by(description, offset);
        self.describe(field(of_type::NAME), &self.string(definition.name.as_bytes()), Holder::Pointer);
        b.store(object.size, field(of_type::SIZE));
        of_type::EMPTY_LISTS.into_iter().for_each(|list| self.describe_list(field(list), b.null(), 8, &[0]));
        // Analysis allows other components only where a subroutine does the transfer.
        let plain = definition.components.iter().all(|it| !it.allocatable && !it.pointer);
        let count = if plain { definition.components.len() } else { 0 };
        let components = self.zeroed(of_component::BYTES * count as i64);
        for index in 0..count {
            self.library_component(
                io,
                id,
                index,
                b.offset_by(components, of_component::BYTES * index as i64),
            )?;
        }
        self.describe_list(field(of_type::COMPONENTS), components, of_component::BYTES, &[count]);
        b.store(
            b.int(IrType::i8(), (plain && definition.parent.is_some()).into()),
            field(of_type::HAS_PARENT),
        );
        let Some(&(_, transfer)) = io.defined.iter().find(|(ty, _)| *ty == id) else {
            self.describe_list(field(of_type::SPECIAL_BINDINGS), b.null(), 16, &[0]);
            return Ok(description);
        };
        let (interface, mut subroutine) = match transfer {
            DefinedTransfer::Procedure(procedure) => (procedure, self.procedure_address(procedure)?),
            DefinedTransfer::Binding(slot) => {
                (definition.bindings[slot].procedure, self.bound_procedure(object, slot)?)
            }
        };
        let interface = &self.program[interface];
        let described = self.passing(interface, &self.program[interface.dummies[0]]) == Passing::Described;
        if described {
            b.store(self.type_of(object)?, field(of_type::RECORD));
            b.store(subroutine, field(of_type::SUBROUTINE));
            subroutine = self.transfer_adapter(interface)?;
        }
        let wide_integers = self.program[interface.dummies[1]].ty == Type::Integer(8);
        let flags =
            i64::from(special_binding(io)) | i64::from(described) << 8 | i64::from(wide_integers) << 24;
        let binding = self.spill(b.structure(&[b.i64(flags), subroutine]));
        self.describe_list(field(of_type::SPECIAL_BINDINGS), binding, 16, &[1]);
        b.store(b.i32(1 << special_binding(io)), field(of_type::SPECIAL_SET));
        Ok(description)
    }

    fn library_component(&mut self, io: &Io, of: TypeId, index: usize, description: Value) -> Lowered<()> {
        let (program, b) = (self.program, self.b);
        let (component, field) = (&program[of].components[index], |offset| b.offset_by(description, offset));
        let number = |value| b.structure(&[b.i64(EXPLICIT), b.i64(value)]);
        self.describe(description, &self.string(component.name.as_bytes()), Holder::Pointer);
        let [kind, rank] = [component.ty.kind().unwrap_or(0), component.rank()].map(i32::from);
        b.store(
            b.i32(DATA | category(component.ty) << 8 | kind << 16 | rank << 24),
            field(of_component::FORM),
        );
        b.store(b.i64(program.component_offsets(of).0[index] as i64), field(of_component::OFFSET));
        if let Type::Character(_, Length::Constant(length)) = component.ty {
            b.store(number(length as i64), field(of_component::LENGTH));
        }
        if let Type::Derived(id) = component.ty {
            let inner = self.library_type(io, id, &self.place_at(component.ty, b.null()))?;
            self.describe_list(field(of_component::TYPE), inner, of_type::BYTES, &[]);
        }
        let bounds = program.constant_bounds(&component.shape).unwrap_or_default();
        if !bounds.is_empty() {
            let ends: Vec<_> =
                bounds.iter().flat_map(|&(lower, extent)| [lower, lower + extent - 1]).map(number).collect();
            self.describe_list(
                field(of_component::BOUNDS),
                self.spill(b.structure(&ends)),
                16,
                &[2, bounds.len()],
            );
        }
        Ok(())
    }

    /// A function that the library calls with its own description for a dynamic type, and that passes on our record.
    fn transfer_adapter(&mut self, interface: &Procedure) -> Lowered<Value> {
        let parameters = self.parameters(interface);
        let name = format!("accc.transfer_adapter{}", parameters.len());
        if self.module.symbol(&name).is_none() {
            self.function(&name, (&parameters, None), Visibility::Internal, |this, arguments| {
                let (object, b) = (this.described(arguments[0], Type::Unlimited, 0, true)?, this.b);
                let ours = |offset| {
                    b.load(IrType::ptr(), b.offset_by(object.dynamic_type.unwrap_or(object.address), offset))
                };
                let passed = Place { dynamic_type: Some(ours(of_type::RECORD)), ..object.clone() };
                let arguments = [&[this.descriptor_for(&passed, Holder::Other)], &arguments[1..]].concat();
                b.call_indirect(ours(of_type::SUBROUTINE), &arguments, None);
                Ok(None)
            })?;
        }
        Ok(self.b.address_of(&name))
    }
}
