//! `CFI_cdesc_t` as LLVM's Fortran library lays it out, followed by the address of the dynamic type's record.
//!
//! All zeros is a valid descriptor of something unallocated or disassociated. Even then it holds a string's length
//! where that is computed on entry or assumed.

use super::place::alias_class;
use super::*;

const SIZE: i64 = 8;
/// Version, rank, type code and attribute.
const HEADER: i64 = 16;
const RANK: i64 = 20;
/// LLVM's header has the type, then the attribute; C's has them the other way round.
const CODES: i64 = 21;
const DIMENSIONS: i64 = 24;
const DIMENSION_BYTES: i64 = 24;
const VERSION: i64 = 20240719;
pub(super) const MAX_RANK: u8 = 15;

/// The values of `CFI_attribute_t`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Other = 0,
    Pointer = 1,
    Allocatable = 2,
}

impl Holder {
    pub fn of(entity: &Entity) -> Holder {
        match (entity.pointer, entity.allocatable) {
            (true, _) => Holder::Pointer,
            (_, true) => Holder::Allocatable,
            _ => Holder::Other,
        }
    }
}

fn type_code(ty: Type) -> i64 {
    match ty {
        Type::Integer(kind) => 7 + i64::from(kind.ilog2()),
        Type::Logical(1) => 39,
        Type::Logical(kind) => 12 + i64::from(kind.ilog2()),
        Type::Real(4) => 27,
        Type::Real(8) => 28,
        Type::Real(10) => 29,
        Type::Real(_) => 31,
        Type::Complex(4) => 34,
        Type::Complex(8) => 35,
        Type::Complex(10) => 36,
        Type::Complex(_) => 38,
        Type::Character(1, _) => 40,
        Type::Character(..) => 44,
        Type::Derived(_) | Type::Class(_) => 42,
        Type::Unlimited | Type::Assumed | Type::Procedure(_) => 0xff,
    }
}

/// The attribute and the type, as the `ISO_Fortran_binding.h` of the C compiler has them. Only they differ from LLVM's.
fn c_codes(program: &Program, ty: Type, holder: Holder) -> (i64, i64) {
    let code = match ty {
        Type::Integer(_) => 1,
        Type::Logical(_) => 2,
        Type::Real(_) => 3,
        Type::Complex(_) => 4,
        Type::Character(..) => 5,
        Type::Derived(id) if program[id].link_name == "_AMiso_c_bindingTc_ptr" => 7,
        Type::Derived(id) if program[id].link_name == "_AMiso_c_bindingTc_funptr" => 8,
        Type::Derived(_) | Type::Class(_) => 6,
        _ => -1,
    };
    let attribute = match holder {
        Holder::Pointer => 0,
        Holder::Allocatable => 1,
        Holder::Other => 2,
    };
    (attribute, code + 256 * i64::from(ty.kind().unwrap_or(0)))
}

impl Lowering<'_> {
    fn read_field(&self, ty: IrType, descriptor: Value, offset: i64) -> Value {
        let address = self.b.offset_by(descriptor, offset);
        self.b.op("llvm.load").operands(&[address]).attribute("tbaa", alias_class("descriptor")).value(ty)
    }

    fn write_field(&self, value: Value, descriptor: Value, offset: i64) {
        let address = self.b.offset_by(descriptor, offset);
        self.b
            .op("llvm.store")
            .operands(&[value, address])
            .attribute("tbaa", alias_class("descriptor"))
            .build();
    }

    pub(super) fn described_address(&self, descriptor: Value) -> Value {
        self.read_field(IrType::ptr(), descriptor, 0)
    }

    pub(super) fn described_rank(&self, descriptor: Value) -> Value {
        self.b.to_i64(self.read_field(IrType::i8(), descriptor, RANK))
    }

    fn dimension_address(&self, descriptor: Value, index: Value) -> Value {
        let b = self.b;
        b.offset(descriptor, b.plus(b.i64(DIMENSIONS), b.times(index, b.i64(DIMENSION_BYTES))))
    }

    pub(super) fn described_dim(&self, descriptor: Value, index: Value) -> Dim {
        let address = self.dimension_address(descriptor, index);
        let [lower, extent, stride] =
            [0, 8, 16].map(|offset| self.read_field(IrType::i64(), address, offset));
        Dim { lower, extent, stride }
    }

    /// What a descriptor describes now.
    pub fn described(&mut self, descriptor: Value, ty: Type, rank: u8, contiguous: bool) -> Lowered<Place> {
        let b = self.b;
        let size = match self.program.layout(ty) {
            Some(_) if !ty.is_polymorphic() => self.size_of(ty),
            _ => self.read_field(IrType::i64(), descriptor, SIZE),
        };
        let mut place = Place::scalar(ty, self.described_address(descriptor), size);
        place.descriptor = Some(descriptor);
        place.contiguous = contiguous || rank == 0;
        if rank != ASSUMED_RANK {
            place.dims = (0..rank).map(|index| self.described_dim(descriptor, b.i64(index.into()))).collect();
        }
        if let Some(first) = place.dims.first_mut().filter(|_| contiguous) {
            first.stride = size;
        }
        if ty.is_polymorphic() {
            let rank =
                if rank == ASSUMED_RANK { self.described_rank(descriptor) } else { b.i64(rank.into()) };
            place.dynamic_type =
                Some(self.read_field(IrType::ptr(), self.dimension_address(descriptor, rank), 0));
        }
        Ok(place)
    }

    /// What the descriptor of this pointer or allocatable describes now.
    pub fn held_by(&mut self, descriptor: Value, entity: &Entity) -> Lowered<Place> {
        self.described(descriptor, entity.ty, entity.rank(), entity.allocatable || entity.contiguous)
    }

    /// Stands in for the descriptor of an absent optional argument.
    pub fn or_empty_descriptor(&self, descriptor: Value) -> Value {
        let empty = self.module.constant(self.b, &[0; descriptor_size(MAX_RANK) as usize]);
        self.b.select(self.b.is_zero(descriptor), empty, descriptor)
    }

    pub(super) fn write_header(&self, descriptor: Value, ty: Type, rank: usize, holder: Holder) {
        let header = VERSION | (rank as i64) << 32 | type_code(ty) << 40 | (holder as i64) << 48;
        self.write_field(self.b.i64(header), descriptor, HEADER);
    }

    /// Rewrites the header as C reads it. The type of a `type(*)` has been copied from its own descriptor.
    pub(super) fn write_c_header(&self, descriptor: Value, ty: Type, holder: Holder) {
        let (b, (attribute, code)) = (self.b, c_codes(self.program, ty, holder));
        self.write_field(b.i32(1), descriptor, HEADER);
        self.write_field(b.int(IrType::i8(), attribute), descriptor, CODES);
        if ty != Type::Assumed {
            self.write_field(b.int(IrType::int(16), code), descriptor, CODES + 1);
        }
    }

    pub(super) fn copy_c_type(&self, to: Value, from: Value) {
        self.write_field(self.read_field(IrType::int(16), from, CODES + 1), to, CODES + 1);
    }

    /// Says, as the runtime reads it, that this is neither a pointer nor an allocatable.
    pub(super) fn clear_attribute(&self, descriptor: Value) {
        self.write_field(self.b.int(IrType::i8(), Holder::Other as i64), descriptor, CODES + 1);
    }

    /// Only as many count as the descriptor has, but it must have room for all.
    pub(super) fn set_described_dims(&self, descriptor: Value, dims: &[Dim]) {
        let fields = dims.iter().flat_map(|dim| [dim.lower, dim.extent, dim.stride]);
        (DIMENSIONS..)
            .step_by(8)
            .zip(fields)
            .for_each(|(offset, field)| self.write_field(field, descriptor, offset));
    }

    /// Makes `descriptor` describe `place`. The dynamic type is recorded if the place has one.
    pub fn describe(&self, descriptor: Value, place: &Place, holder: Holder) {
        self.write_field(place.address, descriptor, 0);
        self.write_field(place.size, descriptor, SIZE);
        self.write_header(descriptor, place.ty, place.dims.len(), holder);
        let mut offset = DIMENSIONS;
        let bounds = place.dims.iter().flat_map(|dim| [dim.lower, dim.extent, dim.stride]);
        for field in bounds.chain(place.dynamic_type) {
            self.write_field(field, descriptor, offset);
            offset += 8;
        }
    }

    /// A new descriptor on the stack.
    pub fn descriptor_for(&self, place: &Place, holder: Holder) -> Value {
        let descriptor = self.stack_bytes(descriptor_size(place.dims.len() as u8));
        self.describe(descriptor, place, holder);
        descriptor
    }

    pub(super) fn empty_descriptor(&self, rank: u8) -> Value {
        let descriptor = self.stack_bytes(descriptor_size(rank));
        self.b.fill_bytes(descriptor, 0, self.b.i64(descriptor_size(rank) as i64));
        descriptor
    }

    pub(super) fn set_described_address(&self, descriptor: Value, address: Value) {
        self.write_field(address, descriptor, 0);
    }

    /// A deferred length becomes 0, which is what programs that ask too early expect.
    pub(super) fn disassociate(&self, descriptor: Value, ty: Type) {
        self.set_described_address(descriptor, self.b.null());
        if let Type::Character(_, Length::Deferred) = ty {
            self.set_described_size(descriptor, self.b.i64(0));
        }
    }

    pub(super) fn set_described_size(&self, descriptor: Value, size: Value) {
        self.write_field(size, descriptor, SIZE);
    }

    /// Sets every lower bound in a descriptor whose rank only the run time knows.
    pub(super) fn reset_lower_bounds(&mut self, descriptor: Value, lower: Value) -> Lowered<()> {
        self.repeat(self.described_rank(descriptor), |this, index| {
            this.write_field(lower, this.dimension_address(descriptor, index), 0);
            Ok(())
        })
    }

    /// A copy on the stack of a descriptor whose rank only the run time knows.
    pub(super) fn copy_of_descriptor(&self, descriptor: Value, with_type: bool) -> Value {
        let b = self.b;
        let copy = self.stack_bytes(descriptor_size(MAX_RANK));
        let dimensions = b.times(self.described_rank(descriptor), b.i64(DIMENSION_BYTES));
        b.copy_bytes(copy, descriptor, b.plus(dimensions, b.i64(DIMENSIONS + if with_type { 8 } else { 0 })));
        copy
    }

    pub(super) fn set_described_type(&self, descriptor: Value, record: Value) {
        self.write_field(record, self.dimension_address(descriptor, self.described_rank(descriptor)), 0);
    }
}
