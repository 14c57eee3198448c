//! The host works out the way to a component. In `kernels` its subscripts are the device's, if another procedure has mapped them.

use std::collections::BTreeSet;

use accc_abi::entry;

use super::*;

/// Their current values.
pub(super) fn subscripts_on_device(
    this: &mut Lowering,
    plan: &Plan,
    is_on_device: Value,
) -> Lowered<Vec<(VarId, Binding)>> {
    let (program, mut variables) = (this.program, BTreeSet::new());
    for way in plan.hoisted.iter().filter_map(|it| program.designator(it.1.expr)) {
        way.for_each_expr(&mut |it| {
            program.walk_expr(it, &mut |it| variables.extend(program.whole_variable(it)))
        });
    }
    let mut values = Vec::new();
    for id in variables {
        let Binding::Data(place) = this.binding(id)? else { continue };
        let copy = place.moved_to(this.spill(place.load(this.b)));
        let is_offloading = this.b.is_not_zero(this.ask(entry::OFFLOADING.name, &[], IrType::i64()));
        this.when(this.b.and(is_on_device, is_offloading), |this| {
            let [file, line] = this.source_position();
            this.run(entry::READ_IF_PRESENT.name, &[file, line, copy.address, place.address, place.size]);
            Ok(())
        })?;
        values.push((id, Binding::Value(copy.load(this.b))));
    }
    Ok(values)
}
