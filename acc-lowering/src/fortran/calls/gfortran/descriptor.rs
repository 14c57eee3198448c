//! gfortran's descriptors of arrays, and its pointers and allocatables.
//!
//! A descriptor has the address, the offset of the element with all subscripts 0, the size of an element, a version, the
//! rank and the type, and the *span*; then the stride and both bounds of each dimension. Offset and strides count spans.

use super::signature::{Form, Passed, is_deferred};
use crate::fortran::values::descriptor::{MAX_RANK, describe, held_by};
use crate::fortran::*;

const OFFSET: i64 = 8;
const SIZE: i64 = 16;
const HEADER: i64 = 24;
const RANK: i64 = 28;
const TYPE: i64 = 29;
const SPAN: i64 = 32;
const DIMENSIONS: i64 = 40;
const DIMENSION_BYTES: i64 = 24;

pub const DERIVED: i64 = 5;
pub const CHARACTER: i64 = 6;

fn type_code(ty: Type) -> i64 {
    match ty {
        Type::Integer(_) => 1,
        Type::Logical(_) => 2,
        Type::Real(_) => 3,
        Type::Complex(_) => 4,
        Type::Character(..) => CHARACTER,
        _ => DERIVED,
    }
}

/// A scalar has an address in place of a descriptor.
pub fn holder_bytes(rank: u8) -> u64 {
    if rank == 0 { 8 } else { (DIMENSIONS + DIMENSION_BYTES * i64::from(rank.min(MAX_RANK))) as u64 }
}

/// Zeroed stack memory for one.
pub fn empty(this: &Lowering, rank: u8) -> Value {
    let descriptor = this.stack_bytes(holder_bytes(rank));
    this.b.fill_bytes(descriptor, 0, this.b.i64(holder_bytes(rank) as i64));
    descriptor
}

/// Whether the strides are whole elements, which they need not be for a component of an array.
pub fn has_whole_strides(b: Builder, place: &Place) -> Value {
    let size = b.max(place.size, b.i64(1));
    let is_whole = |dim: &Dim| b.is_zero(b.rem(dim.stride, size));
    place.dims.iter().fold(b.bool(true), |all, dim| b.and(all, is_whole(dim)))
}

/// Only the span of a pointer may be other than the size of its elements.
pub fn write(b: Builder, descriptor: Value, place: &Place) {
    let store = |value, offset| b.store(value, b.offset_by(descriptor, offset));
    let span = b.select(has_whole_strides(b, place), place.size, b.i64(1));
    let mut offset = b.i64(0);
    for (start, dim) in (DIMENSIONS..).step_by(DIMENSION_BYTES as usize).zip(&place.dims) {
        let stride = b.div(dim.stride, b.max(span, b.i64(1)));
        offset = b.sub(offset, b.mul(stride, dim.lower));
        store(stride, start);
        store(dim.lower, start + 8);
        store(b.add(dim.lower, b.sub(dim.extent, b.i64(1))), start + 16);
    }
    store(place.address, 0);
    store(offset, OFFSET);
    store(place.size, SIZE);
    store(
        b.i64(
            (place.dims.len() as i64) << (8 * (RANK - HEADER)) | type_code(place.ty) << (8 * (TYPE - HEADER)),
        ),
        HEADER,
    );
    store(span, SPAN);
}

pub fn set_rank(b: Builder, descriptor: Value, rank: Value) {
    b.store(b.convert(rank, IrType::i8()), b.offset_by(descriptor, RANK));
}

pub fn set_type(b: Builder, descriptor: Value, code: Value) {
    b.store(b.convert(code, IrType::i8()), b.offset_by(descriptor, TYPE));
}

/// What gfortran's descriptor or address at `holder` stands for. gfortran keeps up only a pointer's span.
pub fn read(this: &Lowering, holder: Value, entity: &Entity, length: Option<Value>) -> Place {
    let b = this.b;
    let load = |offset| b.load(IrType::i64(), b.offset_by(holder, offset));
    let size = length.map_or(this.size_of(entity.ty), |length| bytes_in(b, entity.ty, length));
    let mut place = Place::scalar(entity.ty, b.load(IrType::ptr(), holder), size);
    for index in 0..i64::from(entity.rank()) {
        let [stride, lower, upper] =
            [0, 8, 16].map(|field| load(DIMENSIONS + DIMENSION_BYTES * index + field));
        // A first stride of 0 means 1.
        let stride = if index == 0 { b.select(b.is_zero(stride), b.i64(1), stride) } else { stride };
        let span = if entity.pointer { load(SPAN) } else { size };
        let extent = b.max(b.add(b.sub(upper, lower), b.i64(1)), b.i64(0));
        place.dims.push(Dim { lower, extent, stride: b.mul(stride, b.select(b.is_zero(span), size, span)) });
    }
    Place { contiguous: place.dims.is_empty(), ..place }
}

/// Makes gfortran's pointer or allocatable hold what accc's does.
pub fn export_holder(
    this: &mut Lowering,
    ours: Value,
    theirs: &Passed,
    entity: &Entity,
    form: &Form,
) -> Lowered<()> {
    let place = held_by(this, ours, entity)?;
    match form {
        Form::Array => write(this.b, theirs.values[0], &place),
        _ => this.b.store(place.address, theirs.values[0]),
    }
    if let Some(length) = theirs.length.filter(|_| is_deferred(entity.ty)) {
        this.b.store(length_of(this.b, &place), length);
    }
    Ok(())
}

/// Makes accc's pointer or allocatable hold what gfortran's does.
pub fn import_holder(this: &Lowering, ours: Value, theirs: &Passed, entity: &Entity) {
    let b = this.b;
    let length = theirs.length.map(|length| match is_deferred(entity.ty) {
        true => {
            let is_null = b.is_zero(b.load(IrType::ptr(), theirs.values[0]));
            b.select(is_null, b.i64(0), b.load(IrType::i64(), length))
        }
        false => length,
    });
    describe(b, ours, &read(this, theirs.values[0], entity, length), Holder::of(entity));
}
