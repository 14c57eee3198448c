//! The adapter by which accc's code calls a procedure of gfortran's.

use super::descriptor::{self, CHARACTER, DERIVED, export_holder, has_whole_strides, import_holder};
use super::inward::closure_for_gfortran;
use super::signature::{Form, Passed, Signature, is_deferred};
use crate::fortran::calls::argument::packed_if;
use crate::fortran::calls::c_convention::mark_convention;
use crate::fortran::calls::procedure::{Received, begin_dummy, begin_result, receive, returned_value};
use crate::fortran::calls::signature::{
    Passing, load_registers, parameters, passing, returned_type, split_returned, store_registers,
};
use crate::fortran::values::any_rank::at_largest_rank;
use crate::fortran::values::derived::{Finalize, release};
use crate::fortran::values::descriptor::{
    describe, described, described_c_category, described_rank, held_by, or_empty_descriptor,
};
use crate::fortran::*;

pub fn define_adapter<'a>(this: &mut Lowering<'a>, procedure: &'a Procedure) -> Lowered<()> {
    let (types, result) = (parameters(this, procedure), returned_type(this, procedure));
    let function =
        this.function(&procedure.link_name, (&types, result), accc_ir::Linkage::LinkOnce, |this, given| {
            adapter_body(this, procedure, &receive(this, procedure, given).0)
        })?;
    mark_convention(this, function, procedure, &[], types.len());
    Ok(())
}

fn adapter_body<'a>(
    this: &mut Lowering<'a>,
    procedure: &'a Procedure,
    received: &HashMap<VarId, Received>,
) -> Lowered<Option<Value>> {
    let (signature, mut result) = (Signature::of(this, procedure), Passed::default());
    if let Some((id, (_, form))) = procedure.result.zip(signature.result.as_ref()) {
        bind_what_sizes(this, procedure, id, received)?;
        begin_result(this, procedure, id, &received[&id])?;
        result = pass_result(this, id, form)?;
    }
    let mut dummies = Vec::new();
    for (id, dummy, form) in &signature.dummies {
        dummies.push(pass(this, procedure, &signature, (dummy, form), &received[id])?);
    }
    let name = procedure.gfortran_name.as_deref().unwrap_or_default();
    let call = this.module.call(this.b, name, &Signature::join(&result, &dummies), signature.returned_type());
    signature.mark(call, &[]);
    for ((id, dummy, _), theirs) in signature.dummies.iter().zip(&dummies) {
        if dummy.is_descriptor() && dummy.intent != Some(Intent::In) {
            let ours = received[id].values[0];
            this.when(this.b.is_not_zero(ours), |this| {
                import_holder(this, ours, theirs, dummy);
                Ok(())
            })?;
        }
    }
    if let Some((id, (variable, form))) = procedure.result.zip(signature.result.as_ref()) {
        let returned = call.results().pop();
        match (form, returned) {
            (Form::Registers(_), Some(address)) if variable.is_descriptor() => describe(
                this.b,
                received[&id].values[0],
                &this.place_at(variable.ty, address),
                Holder::of(variable),
            ),
            _ if variable.is_descriptor() => import_holder(this, received[&id].values[0], &result, variable),
            (Form::Registers(_), Some(returned)) => {
                let value = store_registers(this, &split_returned(this.b, returned), variable.ty);
                let place = this.variable(id)?;
                this.put_bits(&place, &value);
            }
            _ => {}
        }
    }
    returned_value(this, procedure)
}

/// Binds the dummies that the bounds and length of a variable name, and first those that theirs name.
fn bind_what_sizes(
    this: &mut Lowering,
    procedure: &Procedure,
    id: VarId,
    received: &HashMap<VarId, Received>,
) -> Lowered<()> {
    let (program, mut named) = (this.program, Vec::new());
    program[id].for_each_expr(&mut |bound| {
        program.walk_expr(bound, &mut |part| named.extend(program.designator(part).map(|it| it.base)))
    });
    for dummy in named.into_iter().filter(|it| procedure.dummies.contains(it)) {
        if !this.frame.bindings.contains_key(&dummy) {
            bind_what_sizes(this, procedure, dummy, received)?;
            begin_dummy(this, procedure, dummy, &received[&dummy])?;
        }
    }
    Ok(())
}

/// The length of a string, or a place for it if it is deferred.
fn hidden_length(this: &Lowering, entity: &Entity, place: &Place) -> Option<Value> {
    let length = matches!(entity.ty, Type::Character(..)).then(|| length_of(this.b, place))?;
    Some(if is_deferred(entity.ty) { this.spill(length) } else { length })
}

fn pass_result(this: &mut Lowering, id: VarId, form: &Form) -> Lowered<Passed> {
    let (result, place) = (&this.program[id], this.variable(id)?);
    let address = match form {
        Form::Registers(_) => return Ok(Passed::default()),
        Form::Address | Form::Memory => place.address,
        Form::Array | Form::HeldScalar => descriptor::empty(this, result.rank()),
    };
    if *form == Form::Array {
        descriptor::write(this.b, address, &place);
    }
    Ok(Passed { values: vec![address], presence: None, length: hidden_length(this, result, &place) })
}

fn pass(
    this: &mut Lowering,
    procedure: &Procedure,
    signature: &Signature,
    (dummy, form): (&Variable, &Form),
    received: &Received,
) -> Lowered<Passed> {
    let (program, first) = (this.program, received.values[0]);
    let mut passed = Passed { values: vec![first], presence: None, length: received.length };
    match (form, dummy.ty) {
        (_, Type::Procedure(id)) => {
            if program[id].needs_adapter() {
                passed.values = vec![closure_for_gfortran(this, &program[id], first)?];
            }
            // Where the length varies, gfortran's code finds it as for any call.
            passed.length = program[id].result.and_then(|result| {
                let result = &program[result];
                hidden_length(this, result, &this.place_at(result.ty, first))
            });
        }
        (Form::Address, _) => {}
        (Form::Registers(_) | Form::Memory, ty) => {
            let value = if passing(this, procedure, dummy) == Passing::Registers {
                store_registers(this, &received.values, ty)
            } else if dummy.optional {
                let is_present = this.b.is_not_zero(first);
                passed.presence = Some(this.b.convert(is_present, IrType::i8()));
                let zero = this.spill(this.b.zero(stored_type(ty)));
                Datum::Place(this.place_at(ty, this.b.select(is_present, first, zero)))
            } else {
                Datum::Place(this.place_at(ty, first))
            };
            passed.values = match form {
                Form::Registers(_) => load_registers(this, &signature.for_values, value, ty),
                _ => vec![aligned_copy(this, &value, ty)?],
            };
        }
        (Form::Array | Form::HeldScalar, _) => {
            let ours = or_empty_descriptor(this.site(), first);
            passed.values = vec![descriptor::empty(this, dummy.rank())];
            if dummy.is_descriptor() {
                pass_holder(this, dummy, form, (first, ours), &mut passed)?;
            } else {
                pass_array(this, dummy, ours, &mut passed)?;
            }
            passed.values[0] = this.b.select(this.b.is_zero(first), first, passed.values[0]);
        }
    }
    Ok(passed)
}

/// A value, in memory that is aligned as the stack is.
fn aligned_copy(this: &mut Lowering, value: &Datum, ty: Type) -> Lowered<Value> {
    let copy = this.temporary_like(&this.place_at(ty, this.b.null()), &[])?;
    this.put_bits(&copy, value);
    Ok(copy.address)
}

/// `readable` stands in for a descriptor that is absent.
fn pass_holder(
    this: &mut Lowering,
    dummy: &Variable,
    form: &Form,
    (given, readable): (Value, Value),
    passed: &mut Passed,
) -> Lowered<()> {
    // gfortran leaves this to the caller.
    if dummy.allocatable && dummy.intent == Some(Intent::Out) {
        this.when(this.b.is_not_zero(given), |this| {
            release(this, given, dummy.ty, dummy.rank(), Finalize::Yes)
        })?;
    }
    let place = held_by(this, readable, dummy)?;
    passed.length = hidden_length(this, dummy, &place);
    export_holder(this, readable, passed, dummy, form)
}

fn pass_array(this: &mut Lowering, dummy: &Variable, ours: Value, passed: &mut Passed) -> Lowered<()> {
    let (theirs, is_any_rank) = (passed.values[0], dummy.rank() == ASSUMED_RANK);
    let mut place = match is_any_rank {
        true => at_largest_rank(this, ours, dummy.ty)?,
        false => described(this, ours, dummy.ty, dummy.rank(), false)?,
    };
    place.dims.iter_mut().for_each(|dim| dim.lower = this.b.i64(1));
    let needs_copy = this.b.not(has_whole_strides(this.b, &place));
    let copy = packed_if(this, place.clone(), needs_copy, dummy.intent != Some(Intent::In))?;
    let b = this.b;
    for (dim, packed) in place.dims.iter_mut().zip(&copy.dims) {
        dim.stride = b.select(needs_copy, packed.stride, dim.stride);
    }
    place.address = copy.address;
    descriptor::write(b, theirs, &place);
    if is_any_rank {
        descriptor::set_rank(b, theirs, described_rank(b, ours));
    }
    if dummy.ty == Type::Assumed {
        // C has gfortran's codes for numbers and logicals, and the next for strings.
        let code = described_c_category(b, ours);
        let is = |test, other| b.compare(test, code, b.i64(other));
        let other = b.select(is(IntTest::Eq, DERIVED), b.i64(CHARACTER), b.i64(DERIVED));
        descriptor::set_type(
            b,
            theirs,
            b.select(b.and(is(IntTest::Gt, 0), is(IntTest::Lt, DERIVED)), code, other),
        );
    }
    passed.length = hidden_length(this, dummy, &place);
    Ok(())
}
