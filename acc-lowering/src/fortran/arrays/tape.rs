//! Expressions that one run of some loops evaluates and records, and that later runs of those loops get back.

use crate::fortran::arrays::array::{array_of, element_model, place};
use crate::fortran::arrays::assign::{each_pair, fill, initialize_element};
use crate::fortran::arrays::buffer::{Buffer, extend, new_buffer};
use crate::fortran::calls::argument::holding_entity;
use crate::fortran::values::derived::{Finalize, destroy, initialize, viewed_as};
use crate::fortran::values::descriptor::{describe, described};
use crate::fortran::*;

/// Each entry starts with its size and the address of a holder's own descriptor. A descriptor follows, then any value.
const DESCRIPTOR: i64 = 16;
const ALIGNMENT: i64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    Value,
    /// A value that no mask applies to.
    Subscript,
    /// Where a variable lies.
    Place,
}

#[derive(Clone)]
pub struct Tape {
    parts: Vec<(ExprId, Kept)>,
    entries: Buffer,
    /// The address of the offset of the next entry to replay.
    cursor: Value,
}

impl Tape {
    pub fn rewind(&self, b: Builder) {
        b.store(b.i64(0), self.cursor);
    }
}

/// Where the value starts in an entry.
fn value_offset(rank: u8) -> i64 {
    DESCRIPTOR + descriptor_size(rank).next_multiple_of(ALIGNMENT as u64) as i64
}

pub fn new_tape(this: &mut Lowering, mut parts: Vec<(ExprId, Kept)>) -> Lowered<Tape> {
    parts.retain(|&(part, _)| {
        !matches!(this.program[part].kind, ExprKind::Constant(_) | ExprKind::Procedure(_))
    });
    Ok(Tape { parts, entries: new_buffer(this)?, cursor: this.spill(this.b.i64(0)) })
}

/// The tape lasts until the end of the scope.
pub fn end_recording(this: &mut Lowering, tape: &Tape) {
    this.defer(Cleanup::Free(tape.entries.start(this.b)));
}

/// Only those elements of a value are computed that `mask` selects.
pub fn record<'a>(this: &mut Lowering<'a>, tape: &Tape, mask: Option<&Array<'a>>) -> Lowered<()> {
    tape.parts.iter().try_for_each(|&(part, kept)| {
        this.scoped(|this| match kept {
            Kept::Value => record_value(this, tape, part, mask),
            Kept::Subscript => record_value(this, tape, part, None),
            Kept::Place => {
                let place = place(this, part)?;
                new_entry(this, tape, &place, this.b.i64(0)).map(drop)
            }
        })
    })
}

/// Gives the address of `bytes` for a value.
fn new_entry(this: &mut Lowering, tape: &Tape, place: &Place, bytes: Value) -> Lowered<Value> {
    let (b, value) = (this.b, value_offset(place.dims.len() as u8));
    let size = b.and(b.plus(bytes, b.i64(value + ALIGNMENT - 1)), b.i64(-ALIGNMENT));
    let (entry, b) = (extend(this, tape.entries, size)?, this.b);
    b.store(size, entry);
    b.store(place.descriptor.unwrap_or_else(|| b.null()), b.offset_by(entry, 8));
    describe(this.b, b.offset_by(entry, DESCRIPTOR), place, Holder::Other);
    Ok(b.offset_by(entry, value))
}

fn record_value<'a>(
    this: &mut Lowering<'a>,
    tape: &Tape,
    part: ExprId,
    mask: Option<&Array<'a>>,
) -> Lowered<()> {
    let source = array_of(this, part, if mask.is_some() { Wanted::Masked(None) } else { Wanted::All })?;
    let mut copy = element_model(this, &source)?.with_bounds(this.b, &source.bounds(this.b));
    if source.ty.is_polymorphic() {
        copy = viewed_as(this, copy, source.ty)?;
    }
    copy.address = new_entry(this, tape, &copy, copy.bytes(this.b))?;
    match mask {
        None => fill(this, &copy, &source),
        Some(mask) => {
            initialize(this, &copy)?;
            fill_under_mask(this, &copy, &source, mask)
        }
    }
}

/// A scalar is computed if any element is.
fn fill_under_mask<'a>(
    this: &mut Lowering<'a>,
    copy: &Place,
    source: &Array<'a>,
    mask: &Array<'a>,
) -> Lowered<()> {
    if !source.extents.is_empty() {
        return each_pair(this, &Array::stored(copy.clone()), source, Some(mask), initialize_element);
    }
    let needed = this.spill(this.b.bool(false));
    this.ordered_loops(&mask.extents, &mut |this, at| {
        let wanted = mask.value(this, at)?;
        this.b.store(this.b.or(wanted, this.b.load(IrType::i1(), needed)), needed);
        Ok(())
    })?;
    this.when(this.b.load(IrType::i1(), needed), |this| fill(this, copy, source))
}

/// Runs `body` with the parts standing for what the next entries hold.
pub fn replay<'a, T>(
    this: &mut Lowering<'a>,
    tape: &Tape,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<T>,
) -> Lowered<T> {
    let mut overrides = Vec::new();
    for &(part, kept) in &tape.parts {
        let (b, Expr { ty, rank, .. }) = (this.b, &this.program[part]);
        let offset = b.load(IrType::i64(), tape.cursor);
        let entry = b.offset(tape.entries.start(b), offset);
        b.store(b.plus(offset, b.load(IrType::i64(), entry)), tape.cursor);
        let mut place = described(this, b.offset_by(entry, DESCRIPTOR), *ty, *rank, kept != Kept::Place)?;
        if kept != Kept::Place {
            place.address = b.offset_by(entry, value_offset(*rank));
        }
        let is_holder = kept == Kept::Place && holding_entity(this, part).is_some();
        let descriptor = is_holder.then(|| b.load(IrType::ptr(), b.offset_by(entry, 8)));
        overrides.push((part, Datum::Place(Place { descriptor, access: Access::Shared, ..place })));
    }
    this.with_overrides(overrides, body)
}

/// Like [`replay`], then frees the components of the values.
pub fn replay_for_the_last_time<'a>(
    this: &mut Lowering<'a>,
    tape: &Tape,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    replay(this, tape, |this| {
        body(this)?;
        for &(part, _) in tape.parts.iter().filter(|(_, kept)| *kept != Kept::Place) {
            let value = place(this, part)?;
            destroy(this, &value, Finalize::No)?;
        }
        Ok(())
    })
}
