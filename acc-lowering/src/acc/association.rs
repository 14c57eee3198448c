//! A compute region works on its own descriptor of what it allocates or points elsewhere. This makes the change last.

use super::*;
use crate::fortran::Holder;
use crate::fortran::values::descriptor::{describe, described, held_by, or_empty_descriptor};

/// Where a region leaves a descriptor that it has changed. A word after the descriptor says whether it has.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub variable: VarId,
    /// The variable's own descriptor.
    original: Value,
    slot: Value,
    bytes: u64,
}

impl Outcome {
    pub fn new(this: &Lowering, variable: VarId, original: Value) -> Outcome {
        let bytes = descriptor_size(this.program[variable].rank());
        let slot = this.stack_bytes(bytes + 8);
        this.b.fill_bytes(slot, 0, this.b.i64(bytes as i64 + 8));
        Outcome { variable, original, slot, bytes }
    }

    /// What the region must copy in and out.
    pub fn part<'a>(self, this: &Lowering<'a>) -> Part<'a> {
        Part::bytes(this, self.variable, self.slot, self.bytes + 8)
    }

    /// At the region's end, where the slot is at `slot`. Gangs that changed nothing leave it alone.
    pub fn record(self, this: &mut Lowering, slot: Value, before: &Place) -> Lowered<()> {
        let (b, now) = (this.b, this.variable(self.variable)?);
        this.when(differs(b, before, &now), |this| {
            describe(this.b, slot, &now, Holder::of(&this.program[self.variable]));
            this.b.store(this.b.i64(1), this.b.offset_by(slot, self.bytes as i64));
            Ok(())
        })
    }

    /// On the host, while the region's data is still mapped. `is_apart` says whether it ran in memory of its own.
    pub fn apply(self, this: &mut Lowering, is_apart: Value, is_allocated: bool) -> Lowered<()> {
        let (b, variable) = (this.b, &this.program[self.variable]);
        this.when(b.is_not_zero(b.load(IrType::i64(), b.offset_by(self.slot, self.bytes as i64))), |this| {
            let (b, place) = (this.b, held_by(this, self.slot, variable)?);
            let on_host = this.ask("acc_hostptr", &[place.address], IrType::ptr());
            let is_lost = b.or(b.bool(variable.allocatable), b.and(b.is_not_zero(place.address), b.is_zero(on_host)));
            let message = format!("`{}` is allocated or deallocated in a compute region, which cannot last on a device with its own memory", variable.name);
            this.fail_if(b.and(b.and(is_apart, b.bool(is_allocated)), is_lost), &message)?;
            let address = b.select(b.and(is_apart, b.is_not_zero(on_host)), on_host, place.address);
            describe(this.b, self.original, &place.moved_to(address), Holder::of(variable));
            Ok(())
        })
    }
}

fn differs(b: Builder, before: &Place, now: &Place) -> Value {
    let words = |place: &Place| {
        let bounds = place.dims.iter().flat_map(|dim| [dim.lower, dim.extent, dim.stride]);
        bounds.chain([place.size, b.address_to_int(place.address)]).collect::<Vec<_>>()
    };
    let differences = words(before).into_iter().zip(words(now)).map(|(old, new)| b.xor(old, new));
    b.is_not_zero(differences.fold(b.i64(0), |all, next| b.or(all, next)))
}

/// Stops the program if the region has moved a variable that its reductions took to be at `before`.
pub(super) fn require_unmoved(this: &mut Lowering, id: VarId, before: &Place) -> Lowered<()> {
    let Some(descriptor) = before.descriptor else { return Ok(()) };
    let readable = or_empty_descriptor(this.site(), descriptor);
    let now = described(this, readable, before.ty, before.dims.len() as u8, before.contiguous)?;
    let message = format!(
        "`{}` gets other memory in a compute region whose gangs reduce into it",
        this.program[id].name
    );
    this.fail_if(differs(this.b, before, &now), &message)
}
