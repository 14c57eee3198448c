//! An assumed-rank variable in a clause is an array of the largest rank, and a header that says how much of that counts.

use super::*;
use crate::fortran::Holder;
use crate::fortran::values::any_rank::at_largest_rank;
use crate::fortran::values::descriptor::{
    described_header, descriptor_for, or_empty_descriptor, set_described_header, set_described_type,
};

/// Leaves any other variable's place as it is.
pub(super) fn spelt_out(this: &mut Lowering, id: VarId, place: Place) -> Lowered<(Place, Option<Value>)> {
    let variable = &this.program[id];
    let Some(descriptor) = place.descriptor.filter(|_| variable.rank() == ASSUMED_RANK) else {
        return Ok((place, None));
    };
    let readable = or_empty_descriptor(this.site(), descriptor);
    let wide = at_largest_rank(this, readable, place.ty)?;
    let own = Some(descriptor).filter(|_| variable.is_descriptor());
    Ok((Place { descriptor: own, ..wide }, Some(described_header(this.b, readable))))
}

/// The variable with a new descriptor, of the data at `wide`.
pub(super) fn rebinding<'a>(this: &Lowering, id: VarId, wide: &Place, header: Value) -> Rebinding<'a> {
    let (variable, descriptor) = (&this.program[id], descriptor_for(this, wide, Holder::Other));
    set_described_header(this.b, descriptor, header);
    wide.dynamic_type.into_iter().for_each(|record| set_described_type(this.b, descriptor, record));
    let data = Place {
        dims: Vec::new(),
        descriptor: Some(descriptor),
        contiguous: variable.contiguous,
        ..wide.clone()
    };
    Rebinding::whole(
        id,
        if variable.is_descriptor() { Binding::Descriptor(descriptor) } else { Binding::Data(data) },
    )
}

/// The actual argument may be an array of assumed size.
pub(super) fn require_size(this: &mut Lowering, part: &Part) -> Lowered<()> {
    let b = this.b;
    let is_open = part
        .whole
        .dims
        .iter()
        .fold(b.bool(false), |any, dim| b.or(any, b.compare(IntTest::Lt, dim.extent, b.i64(0))));
    let message =
        format!("`{}` is an array of assumed size here, so a data clause cannot know its size", part.name);
    this.fail_if(b.and(is_open, b.is_not_zero(part.whole.address)), &message)
}
