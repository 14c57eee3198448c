//! Calls, and the results of functions.

use crate::fortran::arrays::array::{Operands, call_operands, copied, place};
use crate::fortran::arrays::masked::copied_under;
use crate::fortran::arrays::overlap::conflicts;
use crate::fortran::calls::argument::{Arguments, is_runtime_routine, pass, pass_untyped};
use crate::fortran::calls::c_convention::mark_convention;
use crate::fortran::calls::gfortran::mirror::share_changes;
use crate::fortran::calls::host::host_arguments;
use crate::fortran::calls::ieee::{hidden_address, hides_callee};
use crate::fortran::calls::procedure::procedure_symbol;
use crate::fortran::calls::signature::{
    Returning, returned_type, returning, split_returned, store_registers,
};
use crate::fortran::checks::association::{check_procedure, existing_place};
use crate::fortran::values::derived::{Finalize, bound_procedure, destroy_later};
use crate::fortran::values::descriptor::{described, empty_descriptor, held_by};
use crate::fortran::*;

/// One call: of an elemental procedure, with scalars. A result lasts until the end of the scope.
pub fn procedure_call<'a>(this: &mut Lowering<'a>, call: &'a Call) -> Lowered<Option<Datum>> {
    let interface = this.program.interface(call);
    let Some(result) = interface.result.map(|id| &this.program[id]) else {
        this.scoped(|this| invoke(this, call, Vec::new()))?;
        return Ok(None);
    };
    Ok(Some(match returning(this, interface, result) {
        Returning::Registers => {
            let returned = this.scoped(|this| invoke(this, call, Vec::new()))?[0];
            store_registers(this, &split_returned(this.b, returned), result.ty)
        }
        Returning::Buffer => {
            if matches!(result.ty, Type::Character(_, Length::Assumed)) {
                return this.unsupported("calling a function whose length is not declared here");
            }
            let shaped = this.declared(result, this.b.null(), None)?;
            let place = this.temporary_like(&shaped, &shaped.extents())?;
            let length = matches!(result.ty, Type::Character(..)).then(|| length_of(this.b, &place));
            this.scoped(|this| invoke(this, call, [place.address].into_iter().chain(length).collect()))?;
            destroy_later(this, &place, Finalize::Yes);
            Datum::Place(place)
        }
        Returning::Descriptor => {
            let (descriptor, ty, rank) = (empty_descriptor(this, result.rank()), result.ty, result.rank());
            this.scoped(|this| invoke(this, call, vec![descriptor]))?;
            if result.pointer {
                return Ok(Some(Datum::Place(held_by(this, descriptor, result)?)));
            }
            this.defer(Cleanup::Release { descriptor, ty, rank });
            let place = described(this, descriptor, ty, rank, true)?;
            Datum::Place(place.with_extents(this.b, &place.extents()))
        }
    }))
}

fn invoke<'a>(this: &mut Lowering<'a>, call: &'a Call, for_result: Vec<Value>) -> Lowered<Vec<Value>> {
    let program = this.program;
    let interface = program.interface(call);
    let results = with_object_evaluated(this, call, |this| {
        let mut arguments = Arguments { values: for_result, lengths: Vec::new() };
        if interface.implicit_interface {
            call.arguments
                .iter()
                .flatten()
                .try_for_each(|&actual| pass_untyped(this, actual, &mut arguments))?;
        } else {
            for (&dummy, &actual) in interface.dummies.iter().zip(&call.arguments) {
                pass(this, interface, &program[dummy], actual, &mut arguments)?;
            }
        }
        let mut values = [arguments.values, arguments.lengths].concat();
        let result = returned_type(this, interface);
        let address = match call.callee {
            Callee::Direct(id) if hides_callee(this, interface) => {
                values.extend(host_arguments(this, interface)?);
                hidden_address(this, id)?
            }
            Callee::Direct(id) => {
                if interface.needs_adapter() {
                    procedure_symbol(this, id)?;
                }
                values.extend(host_arguments(this, interface)?);
                let op = this.module.call(this.b, &interface.link_name, &values, result);
                mark_convention(this, op, interface, &[], values.len());
                if is_runtime_routine(interface)
                    && let Some(name) = name_of_data(this, call)
                {
                    op.set_attribute("accc.name", accc_ir::Attribute::string(name));
                }
                return Ok(op.results());
            }
            Callee::Indirect { pointer, .. } => {
                let address = this.value(pointer)?;
                check_procedure(this, pointer, address)?;
                address
            }
            Callee::Dispatch { object, slot, .. } => {
                let object = existing_place(this, object)?;
                bound_procedure(this, &object, slot)?
            }
        };
        let op = this.b.call_indirect(address, &values, result);
        if let Some(routine) = interface.routine.as_ref().filter(|_| this.frame.on_device) {
            op.set_attribute("accc.callee_level", Attribute::string(routine.level.name()));
        }
        mark_convention(this, op, interface, &[], values.len());
        Ok(op.results())
    })?;
    share_changes(this, call.arguments.iter().flatten().copied())?;
    Ok(results)
}

/// The first argument of a routine of the OpenACC API, if its descriptor counts elements as the program does.
fn name_of_data<'a>(this: &Lowering<'a>, call: &Call) -> Option<&'a str> {
    let program = this.program;
    let entity = program.whole_entity(program.designator((*call.arguments.first()?)?)?)?;
    let is_one = |lower: ExprId| program.integer(lower) == Some(1);
    let counts_alike = match &entity.shape {
        Shape::Explicit(dimensions) => dimensions.iter().all(|bounds| is_one(bounds.lower)),
        Shape::Assumed(lowers) => lowers.iter().copied().all(is_one),
        shape => shape.rank() == 0 || entity.is_descriptor(),
    };
    counts_alike.then_some(&entity.name)
}

/// The object of a type-bound call is both dispatched on and passed, but evaluated once.
fn with_object_evaluated<'a, T>(
    this: &mut Lowering<'a>,
    call: &Call,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<T>,
) -> Lowered<T> {
    let Callee::Dispatch { object, .. } = call.callee else { return body(this) };
    let place = place(this, object)?;
    this.with_overrides(vec![(object, Datum::Place(place))], body)
}

pub fn call_statement<'a>(this: &mut Lowering<'a>, call: &'a Call) -> Lowered<()> {
    let Some(arguments) = elemental_arguments(this, call, None)? else {
        return procedure_call(this, call).map(drop);
    };
    let extents = arguments.extents();
    let body = &mut |this: &mut Lowering<'a>, at: &[Value]| {
        arguments.at(this, at, |this| procedure_call(this, call).map(drop))
    };
    if this.program.interface(call).pure {
        this.element_loops(&extents, body)
    } else {
        this.ordered_loops(&extents, body)
    }
}

/// The arguments of a call of an elemental subroutine, if any is an array.
pub fn elemental_arguments<'a>(
    this: &mut Lowering<'a>,
    call: &'a Call,
    mask: Option<&Array<'a>>,
) -> Lowered<Option<Operands<'a>>> {
    let program = this.program;
    let interface = program.interface(call);
    if !interface.elemental || call.arguments.iter().flatten().all(|&actual| program[actual].rank == 0) {
        return Ok(None);
    }
    let wanted = mask.map_or(Wanted::All, |_| Wanted::Masked(call.arguments[0]));
    let mut operands = call_operands(this, call, wanted)?;
    // As in a defined assignment, what is read must not change as the elements are written.
    let pairs = || {
        interface
            .dummies
            .iter()
            .zip(&call.arguments)
            .filter_map(|(&dummy, &actual)| Some((&program[dummy], actual?)))
    };
    for (_, written) in pairs().filter(|(dummy, _)| dummy.intent != Some(Intent::In) && !dummy.value) {
        for (_, read) in pairs().filter(|(dummy, _)| dummy.intent == Some(Intent::In) || dummy.value) {
            if let Some(array) = operands.get_mut(read).filter(|array| conflicts(this, written, array)) {
                *array = match mask {
                    Some(mask) => copied_under(this, array, array, mask)?,
                    None => Array::stored(copied(this, array)?),
                };
            }
        }
    }
    Ok(Some(operands))
}
