//! Data whose rank only the run time knows.

use super::derived::Finalize;
use super::descriptor::MAX_RANK;
use super::*;

impl Lowering<'_> {
    /// The data as an array of the largest rank, whose added dimensions have one element.
    fn at_largest_rank(&mut self, descriptor: Value, ty: Type) -> Lowered<Place> {
        let scalar = self.described(descriptor, ty, ASSUMED_RANK, false)?;
        let (b, rank) = (self.b, self.described_rank(descriptor));
        let dim = |index: u8| {
            let exists = b.compare(IntTest::Lt, b.i64(index.into()), rank);
            let readable = self.or_empty_descriptor(b.select(exists, descriptor, b.null()));
            let dim = self.described_dim(readable, b.i64(index.into()));
            Dim { extent: b.select(exists, dim.extent, b.i64(1)), ..dim }
        };
        Ok(Place { dims: (0..MAX_RANK).map(dim).collect(), descriptor: None, ..scalar })
    }

    /// A new descriptor of the same data if that has no gaps, and otherwise of a copy until the end of the scope.
    pub(super) fn without_gaps(&mut self, descriptor: Value, ty: Type, copy_back: bool) -> Lowered<Value> {
        let data = self.at_largest_rank(descriptor, ty)?;
        let packed = self.made_contiguous(data, copy_back)?;
        let copy = self.copy_of_descriptor(descriptor, false);
        self.set_described_address(copy, packed.address);
        self.set_described_dims(copy, &packed.dims);
        packed.dynamic_type.into_iter().for_each(|record| self.set_described_type(copy, record));
        Ok(copy)
    }

    /// Destroys contiguous data, and gives it as one row.
    pub(super) fn destroy_any_rank(
        &mut self,
        descriptor: Value,
        ty: Type,
        finalize: Value,
    ) -> Lowered<Place> {
        let first = Place { descriptor: None, ..self.described(descriptor, ty, ASSUMED_RANK, true)? };
        let count = self.assumed_rank_size(descriptor)?;
        let (row, b) = (first.with_extents(self.b, &[self.b.max(count, self.b.i64(0))]), self.b);
        let of_array = b.and(b.is_not_zero(finalize), b.is_not_zero(self.described_rank(descriptor)));
        self.finalize_array(&row, Some(descriptor), of_array)?;
        self.destroy_elements(&row, b.select(of_array, b.i32(Finalize::Element as i32), finalize))?;
        Ok(row)
    }
}
