//! The closure by which gfortran's code calls a procedure that accc has given it.

use super::descriptor::{self, export_holder, import_holder};
use super::signature::{Form, Passed, Signature};
use crate::fortran::calls::c_convention::mark_convention;
use crate::fortran::calls::signature::{
    Passing, Returning, has_hidden_length, join_returned, load_registers, passing, returned_type, returning,
    split_returned, store_registers,
};
use crate::fortran::values::descriptor::{described, described_address, descriptor_for, empty_descriptor};
use crate::fortran::values::global::zeroed_global;
use crate::fortran::*;

/// The library may keep it, so it lasts for ever. There is only one for each procedure.
pub fn closure_for_gfortran(this: &mut Lowering, interface: &Procedure, procedure: Value) -> Lowered<Value> {
    let (signature, name) = (Signature::of(this, interface), &interface.link_name);
    let types = [&[IrType::ptr()], &signature.parameters[..]].concat();
    let wrapper = format!("{name}.wrapper");
    let function = this.function(
        &wrapper,
        (&types, signature.returned_type()),
        accc_ir::Linkage::Internal,
        |this, given| {
            let procedure = this.b.load(IrType::ptr(), given[0]);
            wrapper_body(this, interface, &signature, procedure, &given[1..])
        },
    )?;
    signature.mark(function, &[Attribute::parse("{llvm.nest}")]);
    let closure = |this: &mut Lowering| {
        let list = zeroed_global(this, "accc.closures", 8, false);
        let arguments = [list, this.b.address_of(&wrapper), this.spill(procedure), this.b.i64(1)];
        Ok(this.ask("accc_closure", &arguments, IrType::ptr()))
    };
    this.value_if(this.b.is_not_zero(procedure), closure, procedure)
}

fn wrapper_body(
    this: &mut Lowering,
    interface: &Procedure,
    signature: &Signature,
    procedure: Value,
    given: &[Value],
) -> Lowered<Option<Value>> {
    let (for_result, dummies) = signature.split(this.program, given);
    let (mut values, mut lengths, mut holders, mut buffer) = (Vec::new(), Vec::new(), Vec::new(), None);
    if let Some((result, _)) = signature.result {
        match returning(this, interface, result) {
            Returning::Registers => {}
            Returning::Descriptor => values.push(empty_descriptor(this, result.rank())),
            Returning::Buffer => {
                let shaped = this.declared(result, this.b.null(), None)?;
                let place = buffer.insert(this.temporary_like(&shaped, &shaped.extents())?);
                values.push(place.address);
                values.extend(matches!(result.ty, Type::Character(..)).then(|| length_of(this.b, place)));
            }
        }
    }
    for ((_, dummy, form), theirs) in signature.dummies.iter().zip(&dummies) {
        let ours = take(this, interface, (dummy, form), theirs)?;
        if dummy.is_descriptor() && dummy.intent != Some(Intent::In) {
            holders.push((ours[0], theirs, dummy, form));
        }
        values.extend(ours);
        lengths.extend(theirs.length.filter(|_| has_hidden_length(this, interface, dummy)));
    }
    values.extend(lengths);
    let call = this.b.call_indirect(procedure, &values, returned_type(this, interface));
    mark_convention(this, call, interface, &[], values.len());
    for (ours, theirs, dummy, form) in holders {
        this.when(this.b.is_not_zero(ours), |this| export_holder(this, ours, theirs, dummy, form))?;
    }
    let Some((result, form)) = &signature.result else { return Ok(None) };
    let value = match (call.results().pop(), buffer) {
        (Some(returned), _) => store_registers(this, &split_returned(this.b, returned), result.ty),
        (_, Some(buffer)) => Datum::Place(buffer),
        _ if result.is_descriptor() && matches!(form, Form::Registers(_)) => {
            return Ok(Some(described_address(this.b, values[0])));
        }
        _ if result.is_descriptor() => {
            return export_holder(this, values[0], &for_result, result, form).map(|()| None);
        }
        _ => {
            let place = described(this, values[0], result.ty, result.rank(), true)?;
            this.defer(Cleanup::Free(place.address));
            Datum::Place(place)
        }
    };
    give_result(this, signature, (result, form), value, &for_result)
}

fn give_result(
    this: &mut Lowering,
    signature: &Signature,
    (result, form): (&Variable, &Form),
    value: Datum,
    theirs: &Passed,
) -> Lowered<Option<Value>> {
    if let Form::Registers(registers) = form {
        let values = load_registers(this, &signature.for_values, value, result.ty);
        return Ok((!registers.is_empty()).then(|| join_returned(this.b, &values)));
    }
    let from = this.in_memory(value, result.ty);
    let mut to = from.moved_to(theirs.values[0]);
    if *form == Form::Array {
        to = descriptor::read(this, theirs.values[0], result, theirs.length);
        to.dims.iter_mut().zip(&from.dims).for_each(|(dim, made)| dim.extent = made.extent);
    }
    this.copy_bits(&to, &from)?;
    Ok((*form == Form::Memory).then_some(to.address))
}

/// What accc's procedure is given for a dummy.
fn take(
    this: &mut Lowering,
    interface: &Procedure,
    (dummy, form): (&Variable, &Form),
    theirs: &Passed,
) -> Lowered<Vec<Value>> {
    let value = match form {
        Form::Address => return Ok(theirs.values.clone()),
        Form::Array | Form::HeldScalar => {
            let describe = |this: &mut Lowering| {
                if !dummy.is_descriptor() {
                    let place = descriptor::read(this, theirs.values[0], dummy, theirs.length);
                    return Ok(descriptor_for(this, &place, Holder::Other));
                }
                let ours = empty_descriptor(this, dummy.rank());
                import_holder(this, ours, theirs, dummy);
                Ok(ours)
            };
            return Ok(vec![this.value_if(this.b.is_not_zero(theirs.values[0]), describe, this.b.null())?]);
        }
        Form::Memory => Datum::Place(this.place_at(dummy.ty, theirs.values[0])),
        Form::Registers(_) if theirs.values.is_empty() => Datum::Place(this.temporary(dummy.ty, &[])?),
        Form::Registers(_) => store_registers(this, &theirs.values, dummy.ty),
    };
    if passing(this, interface, dummy) == Passing::Registers {
        return Ok(load_registers(this, interface, value, dummy.ty));
    }
    let (b, address) = (this.b, this.in_memory(value, dummy.ty).address);
    Ok(vec![theirs.presence.map_or(address, |flag| b.select(b.is_zero(flag), b.null(), address))])
}
