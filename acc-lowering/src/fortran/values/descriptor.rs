//! `CFI_cdesc_t` as LLVM's Fortran library lays it out, followed by the address of the dynamic type's record.
//!
//! All zeros is a valid descriptor of something unallocated or disassociated. Even then it holds a string's length
//! where that is computed on entry or assumed.

use crate::fortran::values::place::alias_class;
use crate::fortran::*;

pub const SIZE: i64 = 8;
/// Version, rank, type code and attribute.
const HEADER: i64 = 16;
pub const RANK: i64 = 20;
/// LLVM's header has the type, then the attribute; C's has them the other way round.
const CODES: i64 = 21;
pub const DIMENSIONS: i64 = 24;
pub const DIMENSION_BYTES: i64 = 24;
const VERSION: i64 = 20240719;
pub const MAX_RANK: u8 = 15;

/// The values of `CFI_attribute_t`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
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

fn read_field(b: Builder, ty: IrType, descriptor: Value, offset: i64) -> Value {
    let address = b.offset_by(descriptor, offset);
    b.op("llvm.load").operands(&[address]).attribute("tbaa", alias_class("descriptor")).value(ty)
}

fn write_field(b: Builder, value: Value, descriptor: Value, offset: i64) {
    let address = b.offset_by(descriptor, offset);
    b.op("llvm.store").operands(&[value, address]).attribute("tbaa", alias_class("descriptor")).build();
}

pub fn described_address(b: Builder, descriptor: Value) -> Value {
    read_field(b, IrType::ptr(), descriptor, 0)
}

pub fn described_header(b: Builder, descriptor: Value) -> Value {
    read_field(b, IrType::i64(), descriptor, HEADER)
}

pub fn set_described_header(b: Builder, descriptor: Value, header: Value) {
    write_field(b, header, descriptor, HEADER);
}

pub fn described_rank(b: Builder, descriptor: Value) -> Value {
    b.to_i64(read_field(b, IrType::i8(), descriptor, RANK))
}

fn dimension_address(b: Builder, descriptor: Value, index: Value) -> Value {
    b.offset(descriptor, b.plus(b.i64(DIMENSIONS), b.times(index, b.i64(DIMENSION_BYTES))))
}

pub fn described_dim(b: Builder, descriptor: Value, index: Value) -> Dim {
    let address = dimension_address(b, descriptor, index);
    let [lower, extent, stride] = [0, 8, 16].map(|offset| read_field(b, IrType::i64(), address, offset));
    Dim { lower, extent, stride }
}

/// What a descriptor describes now.
pub fn described(
    this: &mut Lowering,
    descriptor: Value,
    ty: Type,
    rank: u8,
    contiguous: bool,
) -> Lowered<Place> {
    let b = this.b;
    let size = match this.program.layout(ty) {
        Some(_) if !ty.is_polymorphic() => this.size_of(ty),
        _ => read_field(this.b, IrType::i64(), descriptor, SIZE),
    };
    let mut place = Place::scalar(ty, described_address(this.b, descriptor), size);
    place.descriptor = Some(descriptor);
    place.contiguous = contiguous || rank == 0;
    if rank != ASSUMED_RANK {
        place.dims = (0..rank).map(|index| described_dim(this.b, descriptor, b.i64(index.into()))).collect();
    }
    if let Some(first) = place.dims.first_mut().filter(|_| contiguous) {
        first.stride = size;
    }
    if ty.is_polymorphic() {
        let rank = if rank == ASSUMED_RANK { described_rank(this.b, descriptor) } else { b.i64(rank.into()) };
        place.dynamic_type =
            Some(read_field(this.b, IrType::ptr(), dimension_address(this.b, descriptor, rank), 0));
    }
    Ok(place)
}

/// What the descriptor of this pointer or allocatable describes now.
pub fn held_by(this: &mut Lowering, descriptor: Value, entity: &Entity) -> Lowered<Place> {
    described(this, descriptor, entity.ty, entity.rank(), entity.allocatable || entity.contiguous)
}

/// Stands in for the descriptor of an absent optional argument.
pub fn or_empty_descriptor(site: Site, descriptor: Value) -> Value {
    let empty = site.module.constant(site.b, &[0; descriptor_size(MAX_RANK) as usize]);
    site.b.select(site.b.is_zero(descriptor), empty, descriptor)
}

pub fn write_header(b: Builder, descriptor: Value, ty: Type, rank: usize, holder: Holder) {
    let header = VERSION | (rank as i64) << 32 | type_code(ty) << 40 | (holder as i64) << 48;
    write_field(b, b.i64(header), descriptor, HEADER);
}

/// Rewrites the header as C reads it. The type of a `type(*)` has been copied from its own descriptor.
pub fn write_c_header(this: &Lowering, descriptor: Value, ty: Type, holder: Holder) {
    let (b, (attribute, code)) = (this.b, c_codes(this.program, ty, holder));
    write_field(this.b, b.i32(1), descriptor, HEADER);
    write_field(this.b, b.int(IrType::i8(), attribute), descriptor, CODES);
    if ty != Type::Assumed {
        write_field(this.b, b.int(IrType::int(16), code), descriptor, CODES + 1);
    }
}

/// The low byte of C's code for the type, once the header is C's.
pub fn described_c_category(b: Builder, descriptor: Value) -> Value {
    b.to_i64(read_field(b, IrType::i8(), descriptor, CODES + 1))
}

pub fn copy_c_type(b: Builder, to: Value, from: Value) {
    write_field(b, read_field(b, IrType::int(16), from, CODES + 1), to, CODES + 1);
}

/// Says, as the runtime reads it, that this is neither a pointer nor an allocatable.
pub fn clear_attribute(b: Builder, descriptor: Value) {
    write_field(b, b.int(IrType::i8(), Holder::Other as i64), descriptor, CODES + 1);
}

/// Only as many count as the descriptor has, but it must have room for all.
pub fn set_described_dims(b: Builder, descriptor: Value, dims: &[Dim]) {
    let fields = dims.iter().flat_map(|dim| [dim.lower, dim.extent, dim.stride]);
    (DIMENSIONS..)
        .step_by(8)
        .zip(fields)
        .for_each(|(offset, field)| write_field(b, field, descriptor, offset));
}

/// Makes `descriptor` describe `place`. The dynamic type is recorded if the place has one.
pub fn describe(b: Builder, descriptor: Value, place: &Place, holder: Holder) {
    write_field(b, place.address, descriptor, 0);
    write_field(b, place.size, descriptor, SIZE);
    write_header(b, descriptor, place.ty, place.dims.len(), holder);
    let mut offset = DIMENSIONS;
    let bounds = place.dims.iter().flat_map(|dim| [dim.lower, dim.extent, dim.stride]);
    for field in bounds.chain(place.dynamic_type) {
        write_field(b, field, descriptor, offset);
        offset += 8;
    }
}

/// A new descriptor on the stack.
pub fn descriptor_for(this: &Lowering, place: &Place, holder: Holder) -> Value {
    let descriptor = this.stack_bytes(descriptor_size(place.dims.len() as u8));
    describe(this.b, descriptor, place, holder);
    descriptor
}

pub fn empty_descriptor(this: &Lowering, rank: u8) -> Value {
    let descriptor = this.stack_bytes(descriptor_size(rank));
    this.b.fill_bytes(descriptor, 0, this.b.i64(descriptor_size(rank) as i64));
    descriptor
}

pub fn set_described_address(b: Builder, descriptor: Value, address: Value) {
    write_field(b, address, descriptor, 0);
}

/// A deferred length becomes 0, which is what programs that ask too early expect.
pub fn disassociate(b: Builder, descriptor: Value, ty: Type) {
    set_described_address(b, descriptor, b.null());
    if let Type::Character(_, Length::Deferred) = ty {
        set_described_size(b, descriptor, b.i64(0));
    }
}

pub fn set_described_size(b: Builder, descriptor: Value, size: Value) {
    write_field(b, size, descriptor, SIZE);
}

/// Sets every lower bound in a descriptor whose rank only the run time knows.
pub fn reset_lower_bounds(this: &mut Lowering, descriptor: Value, lower: Value) -> Lowered<()> {
    this.repeat(described_rank(this.b, descriptor), |this, index| {
        write_field(this.b, lower, dimension_address(this.b, descriptor, index), 0);
        Ok(())
    })
}

/// A copy on the stack of a descriptor whose rank only the run time knows.
pub fn copy_of_descriptor(this: &Lowering, descriptor: Value, with_type: bool) -> Value {
    let b = this.b;
    let copy = this.stack_bytes(descriptor_size(MAX_RANK));
    let dimensions = b.times(described_rank(this.b, descriptor), b.i64(DIMENSION_BYTES));
    b.copy_bytes(copy, descriptor, b.plus(dimensions, b.i64(DIMENSIONS + if with_type { 8 } else { 0 })));
    copy
}

pub fn set_described_type(b: Builder, descriptor: Value, record: Value) {
    write_field(b, record, dimension_address(b, descriptor, described_rank(b, descriptor)), 0);
}
