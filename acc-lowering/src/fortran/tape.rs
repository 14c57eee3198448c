//! Expressions that one run of some loops evaluates and records, and that later runs of those loops get back.

use super::buffer::Buffer;
use super::derived::Finalize;
use super::*;

/// Each entry starts with its size and the address of a holder's own descriptor. A descriptor follows, then any value.
const DESCRIPTOR: i64 = 16;
const ALIGNMENT: i64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kept {
    Value,
    /// A value that no mask applies to.
    Subscript,
    /// Where a variable lies.
    Place,
}

#[derive(Clone)]
pub(super) struct Tape {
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

impl<'a> Lowering<'a> {
    pub(super) fn new_tape(&mut self, mut parts: Vec<(ExprId, Kept)>) -> Lowered<Tape> {
        parts.retain(|&(part, _)| {
            !matches!(self.program[part].kind, ExprKind::Constant(_) | ExprKind::Procedure(_))
        });
        Ok(Tape { parts, entries: self.new_buffer()?, cursor: self.spill(self.b.i64(0)) })
    }

    /// The tape lasts until the end of the scope.
    pub(super) fn end_recording(&mut self, tape: &Tape) {
        self.defer(Cleanup::Free(tape.entries.start(self.b)));
    }

    /// Only those elements of a value are computed that `mask` selects.
    pub(super) fn record(&mut self, tape: &Tape, mask: Option<&Array<'a>>) -> Lowered<()> {
        tape.parts.iter().try_for_each(|&(part, kept)| {
            self.scoped(|this| match kept {
                Kept::Value => this.record_value(tape, part, mask),
                Kept::Subscript => this.record_value(tape, part, None),
                Kept::Place => {
                    let place = this.place(part)?;
                    this.new_entry(tape, &place, this.b.i64(0)).map(drop)
                }
            })
        })
    }

    /// Gives the address of `bytes` for a value.
    fn new_entry(&mut self, tape: &Tape, place: &Place, bytes: Value) -> Lowered<Value> {
        let (b, value) = (self.b, value_offset(place.dims.len() as u8));
        let size = b.and(b.plus(bytes, b.i64(value + ALIGNMENT - 1)), b.i64(-ALIGNMENT));
        let (entry, b) = (self.extend(tape.entries, size)?, self.b);
        b.store(size, entry);
        b.store(place.descriptor.unwrap_or_else(|| b.null()), b.offset_by(entry, 8));
        self.describe(b.offset_by(entry, DESCRIPTOR), place, Holder::Other);
        Ok(b.offset_by(entry, value))
    }

    fn record_value(&mut self, tape: &Tape, part: ExprId, mask: Option<&Array<'a>>) -> Lowered<()> {
        let source = self.array_of(part, if mask.is_some() { Wanted::Masked(None) } else { Wanted::All })?;
        let mut copy = self.element_model(&source)?.with_bounds(self.b, &source.bounds(self.b));
        if source.ty.is_polymorphic() {
            copy = self.viewed_as(copy, source.ty)?;
        }
        copy.address = self.new_entry(tape, &copy, copy.bytes(self.b))?;
        match mask {
            None => self.fill(&copy, &source),
            Some(mask) => {
                self.initialize(&copy)?;
                self.fill_under_mask(&copy, &source, mask)
            }
        }
    }

    /// A scalar is computed if any element is.
    fn fill_under_mask(&mut self, copy: &Place, source: &Array<'a>, mask: &Array<'a>) -> Lowered<()> {
        if !source.extents.is_empty() {
            return self.each_pair(
                &Array::stored(copy.clone()),
                source,
                Some(mask),
                Self::initialize_element,
            );
        }
        let needed = self.spill(self.b.bool(false));
        self.ordered_loops(&mask.extents, &mut |this, at| {
            let wanted = mask.value(this, at)?;
            this.b.store(this.b.or(wanted, this.b.load(IrType::i1(), needed)), needed);
            Ok(())
        })?;
        self.when(self.b.load(IrType::i1(), needed), |this| this.fill(copy, source))
    }

    /// Runs `body` with the parts standing for what the next entries hold.
    pub(super) fn replay<T>(
        &mut self,
        tape: &Tape,
        body: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let mut overrides = Vec::new();
        for &(part, kept) in &tape.parts {
            let (b, Expr { ty, rank, .. }) = (self.b, &self.program[part]);
            let offset = b.load(IrType::i64(), tape.cursor);
            let entry = b.offset(tape.entries.start(b), offset);
            b.store(b.plus(offset, b.load(IrType::i64(), entry)), tape.cursor);
            let mut place =
                self.described(b.offset_by(entry, DESCRIPTOR), *ty, *rank, kept != Kept::Place)?;
            if kept != Kept::Place {
                place.address = b.offset_by(entry, value_offset(*rank));
            }
            let is_holder = kept == Kept::Place && self.holding_entity(part).is_some();
            let descriptor = is_holder.then(|| b.load(IrType::ptr(), b.offset_by(entry, 8)));
            overrides.push((part, Datum::Place(Place { descriptor, access: Access::Shared, ..place })));
        }
        self.with_overrides(overrides, body)
    }

    /// Like [`Self::replay`], then frees the components of the values.
    pub(super) fn replay_for_the_last_time(
        &mut self,
        tape: &Tape,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        self.replay(tape, |this| {
            body(this)?;
            for &(part, _) in tape.parts.iter().filter(|(_, kept)| *kept != Kept::Place) {
                let value = this.place(part)?;
                this.destroy(&value, Finalize::No)?;
            }
            Ok(())
        })
    }
}
