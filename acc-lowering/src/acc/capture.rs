//! `capture` where the device shares the host's memory. The device's values are kept aside, and change places with
//! the host's for as long as a compute region runs, so that the region finds them by any name.

use accc_abi::entry;

use super::*;
use crate::fortran::values::place::Cut;

#[derive(Clone)]
pub(super) struct Captured {
    base: VarId,
    data: Place,
    /// The bytes from the start of `aside` to where the first element lies in it.
    lead: Value,
    bytes: Value,
    /// It has the same gaps as the data. Null if nothing is captured.
    aside: Value,
}

/// What the subscripts select.
fn selected(b: Builder, part: &Part) -> Place {
    if part.ranges.is_empty() {
        return part.whole.moved_to(part.whole.address);
    }
    let cut = |it: &part::Range| Cut::Range { first: it.first, extent: it.count, step: it.step };
    part.whole.cut(b, &part.ranges.iter().map(cut).collect::<Vec<_>>())
}

impl Captured {
    /// Where data that lies within it has the device's values.
    fn twin_of(&self, b: Builder, data: &Place) -> (Value, Place) {
        let distance = b.sub(b.address_to_int(data.address), b.address_to_int(self.data.address));
        let offset = b.add(distance, self.lead);
        let is_within = b.and(b.is_not_zero(self.aside), b.compare(IntTest::UnsignedLt, offset, self.bytes));
        (is_within, data.moved_to(b.offset(self.aside, offset)))
    }

    fn exchange(&self, this: &mut Lowering, condition: Value) -> Lowered<()> {
        let (is_captured, twin) = self.twin_of(this.b, &self.data);
        this.when(this.b.and(condition, is_captured), |this| {
            let spare = this.temporary_like(&self.data, &self.data.extents())?;
            this.copy_bits(&spare, &self.data)?;
            this.copy_bits(&self.data, &twin)?;
            this.copy_bits(&twin, &spare)
        })
    }
}

/// Carries out, in one direction, what `update` and `always` ask for captured data.
fn transfer(
    layer: &OpenAcc,
    this: &mut Lowering,
    (plan, parts): (&Plan, &[Part]),
    condition: Option<Value>,
    to_device: bool,
) -> Lowered<()> {
    let is_wanted = |it: &Mapping| match to_device {
        true => it.always_in || it.action == Action::UpdateDevice,
        false => it.always_out || it.action == Action::UpdateHost,
    };
    for captured in layer.captured.borrow().iter() {
        for (_, part) in plan.data.iter().zip(parts).filter(|it| is_wanted(it.0)) {
            let data = selected(this.b, part);
            let (is_within, twin) = captured.twin_of(this.b, &data);
            let (to, from) = if to_device { (&twin, &data) } else { (&data, &twin) };
            this.when(condition.map_or(is_within, |it| this.b.and(it, is_within)), |this| {
                this.copy_bits(to, from)
            })?;
        }
    }
    Ok(())
}

/// Runs the `body` of a directive with data clauses, which act if `condition` holds.
pub(super) fn around<'a>(
    layer: &OpenAcc,
    this: &mut Lowering<'a>,
    clauses @ (plan, parts): (&Plan, &[Part]),
    condition: Option<Value>,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    transfer(layer, this, clauses, condition, true)?;
    let outer = layer.captured.borrow().len();
    for &position in &plan.captured {
        let captured = begin(layer, this, &parts[position], condition, plan.data[position].zero)?;
        layer.captured.borrow_mut().push(captured);
    }
    body(this)?;
    for (captured, &position) in layer.captured.borrow_mut().split_off(outer).into_iter().zip(&plan.captured)
    {
        let (is_captured, twin) = captured.twin_of(this.b, &captured.data);
        let is_wanted = this.b.bool(plan.data[position].action.copies_out());
        this.when(this.b.and(is_wanted, is_captured), |this| this.copy_bits(&captured.data, &twin))?;
        this.free(captured.aside);
    }
    transfer(layer, this, clauses, condition, false)
}

fn begin(
    layer: &OpenAcc,
    this: &mut Lowering,
    part: &Part,
    condition: Option<Value>,
    zero: bool,
) -> Lowered<Captured> {
    let (b, data) = (this.b, selected(this.b, part));
    let (lead, bytes) = part::span(b, &data);
    let is_shared = b.is_zero(this.ask(entry::OFFLOADING.name, &[], IrType::i64()));
    let mut needs = vec![b.is_not_zero(part.whole.address), b.is_not_zero(data.count(b))];
    needs.extend(layer.captured.borrow().iter().map(|outer| b.not(outer.twin_of(b, &data).0)));
    let is_needed = needs.into_iter().chain(condition).fold(is_shared, |all, next| b.and(all, next));
    let make = |this: &mut Lowering| {
        let aside = this.heap(bytes)?;
        match zero {
            true => this.b.fill_bytes(aside, 0, bytes),
            false => this.copy_bits(&data.moved_to(this.b.offset(aside, lead)), &data)?,
        }
        Ok(aside)
    };
    let aside = this.value_if(is_needed, make, b.null())?;
    Ok(Captured { base: part.base, data, lead, bytes, aside })
}

/// Runs a compute `region` on the device's values, if `condition` holds. A `firstprivate` starts from the host's.
pub(super) fn on_device_values<'a>(
    layer: &OpenAcc,
    this: &mut Lowering<'a>,
    plan: &Plan,
    condition: Value,
    region: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let (program, mut captured) = (this.program, layer.captured.borrow().clone());
    captured
        .retain(|it| plan.firstprivate.iter().all(|own| program.whole_variable(own.expr) != Some(it.base)));
    captured.iter().try_for_each(|it| it.exchange(this, condition))?;
    region(this)?;
    captured.iter().try_for_each(|it| it.exchange(this, condition))
}
