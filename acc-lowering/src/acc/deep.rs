//! Data that has allocatable components. A private copy starts from a model, and has components of its own.

use accc_abi::{DEFAULT_QUEUE, SYNC, entry};
use accc_frontend::analysis::holds_allocatables;

use super::private::Listed;
use super::*;
use crate::fortran::Holder;
use crate::fortran::arrays::array::place;
use crate::fortran::calls::argument::made_contiguous;
use crate::fortran::values::derived::{duplicate_components, initialize};
use crate::fortran::values::descriptor::descriptor_for;

/// Runs a region with models that it can read: if it runs `apart`, snapshots of the host's data.
pub(super) fn with_models<'a>(
    this: &mut Lowering<'a>,
    mut listed: Vec<Listed<'a>>,
    (is_apart, queue): (Value, Option<Option<Value>>),
    region: impl FnOnce(&mut Lowering<'a>, Vec<Listed<'a>>) -> Lowered<()>,
) -> Lowered<()> {
    let queue =
        queue.flatten().unwrap_or_else(|| this.b.i64(if queue.is_some() { DEFAULT_QUEUE } else { SYNC }));
    let mut snapshots = Vec::new();
    for model in listed.iter_mut().filter_map(|it| it.model.as_mut()) {
        let data = made_contiguous(this, model.clone(), false)?;
        let (b, [file, line], (holders, rows)) =
            (this.b, this.source_position(), watch::holders(this, data.ty));
        let is_needed = b.and(is_apart, b.is_not_zero(data.address));
        let arguments = [file, line, data.address, data.size, data.count(b), holders, rows, queue];
        let take = |this: &mut Lowering| Ok(this.ask(entry::SNAPSHOT.name, &arguments, IrType::ptr()));
        *model = data.moved_to(this.value_if(is_needed, take, data.address)?);
        snapshots.push((is_needed, model.address));
    }
    region(this, listed)?;
    for (is_needed, snapshot) in snapshots {
        this.b.when(is_needed, |b| {
            _ = this.module.call(b, entry::SCRATCH_FREE.name, &[b.i64(1), snapshot, queue], None)
        });
    }
    Ok(())
}

/// Whoever owns `private` must free its components.
pub(super) fn start_as(this: &mut Lowering, private: &Place, model: &Place) -> Lowered<()> {
    let copy = |this: &mut Lowering| {
        this.copy_bits(private, model)?;
        duplicate_components(this, private)
    };
    this.either(this.b.is_not_zero(model.address), copy, |this| initialize(this, private))
}

/// OpenMP's `update` of a structure covers them.
pub(super) fn update_components(
    this: &mut Lowering,
    plan: &Plan,
    parts: &[Part],
    condition: Option<Value>,
) -> Lowered<()> {
    let program = this.program;
    for (Mapping { object, action, .. }, part) in plan.data.iter().zip(parts) {
        if !holds_allocatables(program, program[object.expr].ty) {
            continue;
        }
        let is_there = this.b.is_not_zero(part.whole.address);
        this.when(condition.map_or(is_there, |it| this.b.and(it, is_there)), |this| {
            let data = place(this, object.expr)?;
            let ([file, line], (holders, rows)) =
                (this.source_position(), watch::plain_holders(this, data.ty));
            let (name, data) =
                (this.module.c_string(this.b, part.name), descriptor_for(this, &data, Holder::Other));
            let to_host = this.b.i64((*action == Action::UpdateHost).into());
            this.run(entry::UPDATE_COMPONENTS.name, &[file, line, name, data, holders, rows, to_host]);
            Ok(())
        })?;
    }
    Ok(())
}
