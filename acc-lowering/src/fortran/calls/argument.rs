//! Actual arguments.

use crate::fortran::arrays::array::place;
use crate::fortran::calls::signature::{Passing, has_hidden_length, load_registers, passing};
use crate::fortran::checks::association::{
    actual_place, check_procedure, existing, existing_place, warn_of_copy,
};
use crate::fortran::checks::shapes::check_held_length;
use crate::fortran::values::any_rank::without_gaps;
use crate::fortran::values::derived::{type_of, viewed_as};
use crate::fortran::values::descriptor::{
    MAX_RANK, clear_attribute, copy_c_type, copy_of_descriptor, descriptor_for, empty_descriptor,
    or_empty_descriptor, reset_lower_bounds, set_described_size, set_described_type, write_c_header,
    write_header,
};
use crate::fortran::values::designator::has_vector_subscript;
use crate::fortran::*;

pub struct Arguments {
    pub values: Vec<Value>,
    pub lengths: Vec<Value>,
}

/// Whether this is one of the runtime's routines of the OpenACC API.
pub fn is_runtime_routine(procedure: &Procedure) -> bool {
    procedure.link_name.starts_with("accc_f_")
}

/// Through an implicit interface.
pub fn pass_untyped(this: &mut Lowering, actual: ExprId, arguments: &mut Arguments) -> Lowered<()> {
    if let Type::Procedure(_) = this.program[actual].ty {
        let address = this.value(actual)?;
        arguments.values.push(address);
        return check_procedure(this, actual, address);
    }
    let place = existing_place(this, actual)?;
    warn_of_copy(this, actual, &place)?;
    let place = made_contiguous(this, place, is_definable(this, actual))?;
    arguments.values.push(place.address);
    arguments.lengths.extend(matches!(place.ty, Type::Character(..)).then(|| length_of(this.b, &place)));
    Ok(())
}

pub fn pass(
    this: &mut Lowering,
    procedure: &Procedure,
    dummy: &Variable,
    actual: Option<ExprId>,
    arguments: &mut Arguments,
) -> Lowered<()> {
    let passing = passing(this, procedure, dummy);
    let null = actual.is_some_and(|actual| this.program.constant(actual) == Some(&Constant::Null));
    let mut length = this.b.i64(0);
    match (passing, actual) {
        (Passing::Holder, Some(_)) if null => {
            let rank = actual.map_or(0, |actual| this.program[actual].rank);
            let descriptor = empty_descriptor(this, MAX_RANK);
            write_header(this.b, descriptor, dummy.ty, rank.into(), Holder::of(dummy));
            this.constant_size(dummy.ty)
                .into_iter()
                .for_each(|size| set_described_size(this.b, descriptor, size));
            arguments.values.push(descriptor);
        }
        (Passing::Address, Some(_)) if null && dummy.pointer => {
            arguments.values.push(this.spill(this.b.null()))
        }
        (_, None) => arguments.values.push(this.b.null()),
        _ if null => arguments.values.push(this.b.null()),
        (Passing::Registers, Some(actual)) => {
            let datum = existing(this, actual)?;
            if matches!(dummy.ty, Type::Procedure(_)) && !dummy.optional {
                check_procedure(this, actual, this.value_of(&datum))?;
            }
            arguments.values.extend(load_registers(this, procedure, datum, dummy.ty));
            length = this.b.i64(1);
        }
        (Passing::Stack, Some(actual)) => {
            // The value is taken now, and to memory that is aligned as the stack is.
            let place = existing_place(this, actual)?;
            let copy = this.temporary_like(&place, &[])?;
            this.copy_bits(&copy, &place)?;
            arguments.values.push(copy.address);
        }
        (Passing::Holder, Some(actual)) => {
            arguments.values.push(pass_holder(this, procedure, dummy, actual)?)
        }
        (Passing::Described, Some(actual)) => {
            arguments.values.push(pass_described(this, procedure, dummy, actual)?)
        }
        (Passing::Address, Some(actual)) => {
            let place = actual_place(this, dummy, actual)?;
            let place = if dummy.ignored.ty { place } else { viewed_as(this, place, dummy.ty)? };
            warn_of_copy(this, actual, &place)?;
            let place = made_contiguous(this, place, is_written(this, dummy, actual))?;
            arguments.values.push(place.address);
            length = length_of(this.b, &place);
        }
    }
    // A `type(*)` may be passed on to C, and only its descriptor knows its type.
    let reaches_c = (procedure.bind_c || dummy.ty == Type::Assumed) && !is_runtime_routine(procedure);
    if let (true, Passing::Holder | Passing::Described, Some(actual), Some(&descriptor)) =
        (reaches_c, passing, actual, arguments.values.last())
    {
        describe_for_c(this, descriptor, this.program[actual].ty, Holder::of(dummy))?;
    }
    arguments.lengths.extend(has_hidden_length(this, procedure, dummy).then_some(length));
    Ok(())
}

/// Completes a descriptor, unless that is absent.
pub fn describe_for_c(this: &mut Lowering, descriptor: Value, ty: Type, holder: Holder) -> Lowered<()> {
    this.when(this.b.is_not_zero(descriptor), |this| {
        write_c_header(this, descriptor, ty, holder);
        // C allocates by it.
        if holder != Holder::Other && !matches!(ty, Type::Character(..)) && !ty.is_polymorphic() {
            set_described_size(this.b, descriptor, this.size_of(ty));
        }
        Ok(())
    })
}

fn is_definable(this: &Lowering, actual: ExprId) -> bool {
    match &this.program[actual].kind {
        ExprKind::Designator(designator) => {
            let base = &this.program[designator.base];
            !matches!(base.storage, Storage::Constant { .. }) && !has_vector_subscript(&designator.steps)
        }
        kind => matches!(kind, ExprKind::Call(_)),
    }
}

fn is_written(this: &Lowering, dummy: &Variable, actual: ExprId) -> bool {
    dummy.intent != Some(Intent::In) && !dummy.value && is_definable(this, actual)
}

/// `place` itself if it has no gaps when the program runs, and otherwise a copy until the end of the scope.
pub fn made_contiguous(this: &mut Lowering, place: Place, copy_back: bool) -> Lowered<Place> {
    if place.contiguous || place.dims.is_empty() {
        return Ok(place);
    }
    let has_gaps = this.b.not(this.is_contiguous(&place));
    packed_if(this, place, has_gaps, copy_back)
}

/// The data as if it had no gaps, at the address of a copy if `wanted` holds, and otherwise at its own.
pub fn packed_if(this: &mut Lowering, place: Place, wanted: Value, copy_back: bool) -> Lowered<Place> {
    let b = this.b;
    let needed = b.and(wanted, b.is_not_zero(place.address));
    let buffer = this.value_if(needed, |this| this.heap(place.bytes(this.b)), b.null())?;
    this.defer(Cleanup::Free(buffer));
    let copy = place.moved_to(buffer).with_bounds(b, &place.bounds());
    this.sequentially(|this| copy_argument(this, needed, &copy, &place, copy_back))?;
    let address = b.select(needed, buffer, place.address);
    if copy_back {
        this.defer(Cleanup::CopyBack { to: place, from: copy.clone(), needed });
    }
    Ok(Place { address, ..copy })
}

/// The sanitizer must know the copies of an argument that the callee may write, or leave alone.
pub fn copy_argument(
    this: &mut Lowering,
    needed: Value,
    to: &Place,
    from: &Place,
    writable: bool,
) -> Lowered<()> {
    let copy = |this: &mut Lowering| this.copy_bits(to, from);
    if writable { this.when_marked("accc.argument_copy", needed, copy) } else { this.when(needed, copy) }
}

/// The descriptor of a pointer or allocatable; in a compute region, where it has none, a new one.
pub fn holder(this: &Lowering, place: &Place, entity: &Entity) -> Value {
    place.descriptor.unwrap_or_else(|| descriptor_for(this, place, Holder::of(entity)))
}

/// The declaration of the pointer or allocatable that an expression is.
pub fn holding_entity<'a>(this: &Lowering<'a>, expr: ExprId) -> Option<&'a Entity> {
    let program = this.program;
    let entity = match &program[expr].kind {
        ExprKind::Designator(designator) => program.whole_entity(designator)?,
        ExprKind::Call(call) => {
            Some(&program[program.interface(call).result?].entity).filter(|result| result.pointer)?
        }
        _ => return None,
    };
    entity.is_descriptor().then_some(entity)
}

/// Whether an expression may be an absent optional, unallocated or disassociated.
pub fn may_be_absent(this: &Lowering, expr: ExprId) -> bool {
    is_optional(this, expr) || holding_entity(this, expr).is_some()
}

/// Whether an optional argument of an intrinsic may be absent. A compute region has all the data that it names.
pub fn may_be_left_out(this: &Lowering, expr: ExprId) -> bool {
    let in_region =
        this.frame.on_device && !this.frame.procedure.is_some_and(|id| this.program.runs_on_device(id));
    if in_region { is_optional(this, expr) } else { may_be_absent(this, expr) }
}

pub fn is_optional(this: &Lowering, expr: ExprId) -> bool {
    this.program.whole_variable(expr).is_some_and(|id| this.program[id].optional)
}

/// A holder's own descriptor, with the rank and type filled in for those that read them.
fn own_descriptor(this: &mut Lowering, place: &Place, actual: ExprId, entity: &Entity) -> Lowered<Value> {
    let descriptor = holder(this, place, entity);
    if entity.rank() != ASSUMED_RANK {
        let present =
            if is_optional(this, actual) { this.b.is_not_zero(descriptor) } else { this.b.bool(true) };
        this.when(present, |this| {
            write_header(this.b, descriptor, entity.ty, place.dims.len(), Holder::of(entity));
            Ok(())
        })?;
    }
    Ok(descriptor)
}

fn pass_holder(
    this: &mut Lowering,
    procedure: &Procedure,
    dummy: &Variable,
    actual: ExprId,
) -> Lowered<Value> {
    let place = place(this, actual)?;
    check_held_length(this, dummy, (actual, &place))?;
    if let (Type::Character(_, Length::Expr(_) | Length::Assumed), Some(descriptor)) =
        (dummy.ty, place.descriptor)
    {
        let present =
            if is_optional(this, actual) { this.b.is_not_zero(descriptor) } else { this.b.bool(true) };
        this.when(present, |this| {
            set_described_size(this.b, descriptor, place.size);
            Ok(())
        })?;
    }
    let same_kind = |entity: &&Entity| {
        entity.pointer == dummy.pointer && entity.ty.is_polymorphic() == dummy.ty.is_polymorphic()
    };
    match holding_entity(this, actual).filter(same_kind) {
        Some(entity) if procedure.bind_c || dummy.rank() == ASSUMED_RANK => {
            own_descriptor(this, &place, actual, entity)
        }
        Some(entity) => Ok(holder(this, &place, entity)),
        None if this.program[actual].rank == ASSUMED_RANK
            && let Some(descriptor) = place.descriptor =>
        {
            copy_of_assumed_rank(this, descriptor, &place, dummy)
        }
        // A target, for a pointer of `intent(in)`.
        None => {
            let place = viewed_as(this, place, dummy.ty)?;
            Ok(descriptor_for(this, &place, Holder::Pointer))
        }
    }
}

fn copy_of_assumed_rank(
    this: &mut Lowering,
    descriptor: Value,
    place: &Place,
    dummy: &Variable,
) -> Lowered<Value> {
    let copy = copy_of_descriptor(this, descriptor, place.ty.is_polymorphic());
    if dummy.ty.is_polymorphic() {
        let record = type_of(this, place)?;
        set_described_type(this.b, copy, record);
    }
    Ok(copy)
}

fn pass_described(
    this: &mut Lowering,
    procedure: &Procedure,
    dummy: &Variable,
    actual: ExprId,
) -> Lowered<Value> {
    let place = actual_place(this, dummy, actual)?;
    if matches!(dummy.shape, Shape::Assumed(_)) {
        check_held_length(this, dummy, (actual, &place))?;
    }
    let address = place.address;
    let any_rank = dummy.rank() == ASSUMED_RANK;
    let descriptor = match (holding_entity(this, actual), place.descriptor) {
        // `acc_attach` finds the pointer by its descriptor's address.
        (Some(entity), _)
            if any_rank && is_runtime_routine(procedure) && !dummy.optional && !dummy.contiguous =>
        {
            own_descriptor(this, &place, actual, entity)?
        }
        (_, Some(descriptor)) if this.program[actual].rank == ASSUMED_RANK => {
            let mut descriptor = or_empty_descriptor(this.site(), descriptor);
            if dummy.contiguous && !place.contiguous {
                descriptor = without_gaps(this, descriptor, place.ty, is_written(this, dummy, actual))?;
            }
            let copy = copy_of_assumed_rank(this, descriptor, &place, dummy)?;
            if is_runtime_routine(procedure) {
                clear_attribute(this.b, copy);
            }
            reset_lower_bounds(this, copy, this.b.i64((!procedure.bind_c).into()))?;
            copy
        }
        _ => {
            let own = place.descriptor;
            let mut place = viewed_as(this, place, dummy.ty)?;
            let by_sequence = !any_rank && !matches!(dummy.shape, Shape::Assumed(_));
            if dummy.contiguous || by_sequence {
                warn_of_copy(this, actual, &place)?;
                place = made_contiguous(this, place, is_written(this, dummy, actual))?;
            }
            if by_sequence && !procedure.bind_c {
                place.dims.clear();
            }
            place.dims.iter_mut().for_each(|dim| dim.lower = this.b.i64((!procedure.bind_c).into()));
            let descriptor = descriptor_for(this, &place, Holder::Other);
            if place.ty == Type::Assumed && !is_runtime_routine(procedure) {
                match own {
                    Some(own) => copy_c_type(this.b, descriptor, own),
                    None => write_c_header(this, descriptor, Type::Unlimited, Holder::Other),
                }
            }
            descriptor
        }
    };
    let b = this.b;
    Ok(if dummy.optional { b.select(b.is_zero(address), b.null(), descriptor) } else { descriptor })
}
