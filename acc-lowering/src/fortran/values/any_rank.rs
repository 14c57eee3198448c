//! Data whose rank only the run time knows.

use crate::fortran::calls::argument::made_contiguous;
use crate::fortran::intrinsics::inquiry::assumed_rank_size;
use crate::fortran::values::derived::{Finalize, destroy_elements};
use crate::fortran::values::descriptor::{
    MAX_RANK, copy_of_descriptor, described, described_dim, described_rank, or_empty_descriptor,
    set_described_address, set_described_dims, set_described_type,
};
use crate::fortran::values::finalize::finalize_array;
use crate::fortran::*;

/// The data as an array of the largest rank, whose added dimensions have one element.
pub fn at_largest_rank(this: &mut Lowering, descriptor: Value, ty: Type) -> Lowered<Place> {
    let scalar = described(this, descriptor, ty, ASSUMED_RANK, false)?;
    let (b, rank) = (this.b, described_rank(this.b, descriptor));
    let dim = |index: u8| {
        let exists = b.compare(IntTest::Lt, b.i64(index.into()), rank);
        let readable = or_empty_descriptor(this.site(), b.select(exists, descriptor, b.null()));
        let dim = described_dim(this.b, readable, b.i64(index.into()));
        Dim { extent: b.select(exists, dim.extent, b.i64(1)), ..dim }
    };
    Ok(Place { dims: (0..MAX_RANK).map(dim).collect(), descriptor: None, ..scalar })
}

/// A new descriptor of the same data if that has no gaps, and otherwise of a copy until the end of the scope.
pub fn without_gaps(this: &mut Lowering, descriptor: Value, ty: Type, copy_back: bool) -> Lowered<Value> {
    let data = at_largest_rank(this, descriptor, ty)?;
    let packed = made_contiguous(this, data, copy_back)?;
    let copy = copy_of_descriptor(this, descriptor, false);
    set_described_address(this.b, copy, packed.address);
    set_described_dims(this.b, copy, &packed.dims);
    packed.dynamic_type.into_iter().for_each(|record| set_described_type(this.b, copy, record));
    Ok(copy)
}

/// Destroys contiguous data, and gives it as one row.
pub fn destroy_any_rank(this: &mut Lowering, descriptor: Value, ty: Type, finalize: Value) -> Lowered<Place> {
    let first = Place { descriptor: None, ..described(this, descriptor, ty, ASSUMED_RANK, true)? };
    let count = assumed_rank_size(this, descriptor)?;
    let (row, b) = (first.with_extents(this.b, &[this.b.max(count, this.b.i64(0))]), this.b);
    let of_array = b.and(b.is_not_zero(finalize), b.is_not_zero(described_rank(this.b, descriptor)));
    finalize_array(this, &row, Some(descriptor), of_array)?;
    destroy_elements(this, &row, b.select(of_array, b.i32(Finalize::Element as i32), finalize))?;
    Ok(row)
}
