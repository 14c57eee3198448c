//! `atomic`. All that does not depend on the location is evaluated before the operation.

use super::*;
use crate::fortran::arrays::array::place;
use crate::fortran::{Datum, from_stored, to_stored};

pub(super) fn construct<'a>(this: &mut Lowering<'a>, steps: &[AtomicStep], body: &'a [Stmt]) -> Lowered<()> {
    let outer = this.frame.overrides.clone();
    let (AtomicStep::Read { location, .. }
    | AtomicStep::Write { location, .. }
    | AtomicStep::Update { location, .. }) = steps[0];
    let target = place(this, location)?;
    let element = stored_type(target.ty);
    let (mut written, mut captured) = (None, None);
    for step in steps {
        match step {
            AtomicStep::Read { .. } => captured = Some(this.slot(element)),
            AtomicStep::Write { value, .. } => {
                let value = this.value(*value)?;
                written = Some(to_stored(this.b, value, target.ty));
            }
            AtomicStep::Update { operands, .. } => {
                for &operand in operands {
                    let value = this.value(operand)?;
                    this.frame.overrides.insert(operand, Datum::Value(value));
                }
            }
        }
    }
    let capture = (steps.len() > 1).then(|| this.b.op("acc.atomic.capture").regions(1).build());
    let b = capture.map_or(this.b, |capture| this.b.within(capture.region(0).add_block(&[])));
    for step in steps {
        let op = |name| b.op(name).operands(&[target.address]);
        match *step {
            AtomicStep::Read { .. } => {
                let read = op("acc.atomic.read").operands(captured.as_slice());
                read.attribute("element_type", Attribute::of_type(element)).build();
            }
            AtomicStep::Write { .. } => _ = op("acc.atomic.write").operands(written.as_slice()).build(),
            AtomicStep::Update { value, current, .. } => {
                let block = op("acc.atomic.update").regions(1).build().region(0).add_block(&[element]);
                let (new, end) = this.inside(block, |this| {
                    let old = from_stored(this.b, block.argument(0), target.ty);
                    this.frame.overrides.insert(current, Datum::Value(old));
                    this.value(value)
                })?;
                let new = to_stored(end, new, target.ty);
                end.op("acc.yield").operands(&[new]).build();
            }
        }
    }
    if capture.is_some() {
        b.op("acc.terminator").build();
    }
    this.frame.overrides.clone_from(&outer);
    // The assignment itself converts what was read.
    for (step, statement) in steps.iter().zip(body) {
        if let (&AtomicStep::Read { location, .. }, Some(slot)) = (step, captured) {
            let value = this.place_at(target.ty, slot).load(this.b);
            this.frame.overrides.insert(location, Datum::Value(value));
            this.statement(statement)?;
        }
    }
    this.frame.overrides = outer;
    Ok(())
}
