//! Declaring and defining procedures.

use crate::fortran::calls::c_convention::{mark_convention, registers};
use crate::fortran::calls::gfortran::outward::define_adapter;
use crate::fortran::calls::host::{begin_closures, bind_host_variables, host_parameters};
use crate::fortran::calls::ieee::save_ieee_state;
use crate::fortran::calls::signature::{
    Passing, Returning, has_hidden_length, join_returned, load_registers, parameters, passing, returned_type,
    returning, store_registers,
};
use crate::fortran::checks::control::check_recursion;
use crate::fortran::checks::shapes::check_dummy_length;
use crate::fortran::statements::jump::{Jump, ending_at, free_jumps};
use crate::fortran::values::any_rank::{destroy_any_rank, without_gaps};
use crate::fortran::values::derived::{
    Finalize, destroy, destroy_later, duplicate_components, initialize, needs_destruction, release,
};
use crate::fortran::values::descriptor::{
    MAX_RANK, describe, described, empty_descriptor, or_empty_descriptor,
};
use crate::fortran::values::global::visibility;
use crate::fortran::values::initial::give_initial_values;
use crate::fortran::*;

/// What a procedure is given for a dummy or for its result.
#[derive(Default)]
pub struct Received {
    pub values: Vec<Value>,
    pub length: Option<Value>,
}

fn needs_no_gaps(dummy: &Variable) -> bool {
    dummy.contiguous || matches!(dummy.shape, Shape::Explicit(_) | Shape::AssumedSize { .. })
}

fn parameter_types(this: &Lowering, procedure: &Procedure) -> Vec<IrType> {
    [parameters(this, procedure), host_parameters(this, procedure)].concat()
}

/// The name of a procedure, which the module then declares.
pub fn procedure_symbol<'a>(this: &mut Lowering<'a>, id: ProcId) -> Lowered<&'a str> {
    let procedure = &this.program[id];
    if this.module.symbol(&procedure.link_name).is_some() {
        return Ok(&procedure.link_name);
    }
    if procedure.needs_adapter() {
        define_adapter(this, procedure)?;
    } else {
        this.module.declare(
            &procedure.link_name,
            &parameter_types(this, procedure),
            returned_type(this, procedure),
        );
    }
    Ok(&procedure.link_name)
}

pub fn declare_procedure(this: &mut Lowering, id: ProcId) -> Lowered<()> {
    this.locate(this.program[id].span);
    procedure_symbol(this, id).map(drop)
}

pub fn define_procedure(this: &mut Lowering, id: ProcId) -> Lowered<()> {
    let procedure = &this.program[id];
    let Some(scope) = &procedure.body else { return Ok(()) };
    this.locate(procedure.span);
    let signature = (&parameter_types(this, procedure)[..], returned_type(this, procedure));
    let function =
        this.function(&procedure.link_name, signature, visibility(procedure.linkage), |this, arguments| {
            this.frame.procedure = Some(id);
            this.frame.on_device = this.program.runs_on_device(id);
            procedure_body(this, id, scope, arguments)
        })?;
    mark_convention(this, function, procedure, &[], signature.0.len());
    mark_distinct_arrays(this, function, procedure, scope);
    if this.program.chosen_on_device.contains(&id) {
        function.mark("accc.candidate");
    }
    if procedure.link_name.starts_with("_AMaccc_textP") {
        // It is long and seldom runs, and would take the registers of the kernel around it.
        function.mark("no_inline");
    }
    if procedure.uses_ieee_state {
        // The caller's arithmetic would be free to move in among the changes of mode.
        function.set_attribute("no_inline", Attribute::unit());
    }
    Ok(())
}

/// Nothing else reaches a plain array dummy while it is changed (Fortran 2018, 15.5.2.13). Old programs break that rule
/// through their callees and common blocks, so only a procedure that calls nothing impure is trusted.
fn mark_distinct_arrays(this: &Lowering, function: accc_ir::Op, procedure: &Procedure, scope: &Scope) {
    let program = this.program;
    if !program.block_calls(&scope.statements).iter().all(|(call, _)| program.interface(call).pure) {
        return;
    }
    let arguments = function.body().arguments();
    let (received, _) = receive(this, procedure, &arguments);
    let position = |id: &VarId| {
        let dummy = &program[*id];
        let is_plain = dummy.rank() > 0
            && !dummy.target
            && !dummy.volatile
            && passing(this, procedure, dummy) == Passing::Address;
        arguments.iter().position(|argument| is_plain && received[id].values.first() == Some(argument))
    };
    let positions: Vec<i64> = procedure.dummies.iter().filter_map(position).map(|it| it as i64).collect();
    if !positions.is_empty() {
        function.set_attribute("accc.distinct", Attribute::dense_i64(&positions));
    }
}

/// Hands out the arguments to the dummies and the result, and gives those that are left.
pub fn receive<'v>(
    this: &Lowering,
    procedure: &Procedure,
    arguments: &'v [Value],
) -> (HashMap<VarId, Received>, &'v [Value]) {
    let mut arguments = arguments.iter();
    let mut received: HashMap<VarId, Received> = HashMap::new();
    if let Some(id) = procedure.result {
        let returning = returning(this, procedure, &this.program[id]);
        let values =
            arguments.by_ref().take(usize::from(returning != Returning::Registers)).copied().collect();
        let string = returning == Returning::Buffer && matches!(this.program[id].ty, Type::Character(..));
        received.insert(id, Received { values, length: string.then(|| arguments.next().copied()).flatten() });
    }
    for &id in &procedure.dummies {
        let count = match passing(this, procedure, &this.program[id]) {
            Passing::Registers => {
                registers(this, procedure, this.program[id].ty).map_or(0, |registers| registers.len())
            }
            _ => 1,
        };
        received.entry(id).or_default().values = arguments.by_ref().take(count).copied().collect();
    }
    for &id in procedure.dummies.iter().filter(|&&id| has_hidden_length(this, procedure, &this.program[id])) {
        received.entry(id).or_default().length = arguments.next().copied();
    }
    (received, arguments.as_slice())
}

fn procedure_body<'a>(
    this: &mut Lowering<'a>,
    id: ProcId,
    scope: &'a Scope,
    arguments: &[Value],
) -> Lowered<Option<Value>> {
    let program = this.program;
    let procedure = &program[id];
    let (received, host) = receive(this, procedure, arguments);
    debug::begin_procedure(this, id);
    check_recursion(this, id)?;
    save_ieee_state(this, id);
    bind_host_variables(this, procedure, host)?;
    begin_closures(this, procedure);
    for &variable in &scope.variables {
        match (&program[variable].storage, received.get(&variable)) {
            (Storage::Local, _) => this.begin_local(variable, program.main != Some(id))?,
            (Storage::Dummy, Some(received)) => begin_dummy(this, procedure, variable, received)?,
            (Storage::Dummy, None) => begin_unpassed(this, procedure, variable)?,
            (Storage::Result, Some(received)) => begin_result(this, procedure, variable, received)?,
            _ => {}
        }
        let is_described =
            |_: &&Received| !procedure.bind_c && matches!(program[variable].shape, Shape::Assumed(_));
        match received.get(&variable).filter(is_described) {
            Some(received) => debug::declare_described(this, variable, received.values[0]),
            None => debug::declare(this, variable),
        }
    }
    this.locate(procedure.span);
    // A body of one block can be inlined as straight code.
    let statements = match &scope.statements[..] {
        [before @ .., Stmt { kind: StmtKind::Return, .. }] => before,
        all => all,
    };
    if free_jumps(statements).is_empty() {
        this.statements(statements)?;
    } else {
        ending_at(this, Jump::Return, |this| this.statements(statements))?;
    }
    if let Some(function) = this.b.block().parent().filter(|_| this.frame.on_device) {
        debug::declare_device_statics(this, function, statements);
    }
    debug::end_procedure(this, id);
    returned_value(this, procedure)
}

/// What a function whose result is bound returns in registers.
pub fn returned_value(this: &mut Lowering, procedure: &Procedure) -> Lowered<Option<Value>> {
    let Some(result) = procedure.result.filter(|_| returned_type(this, procedure).is_some()) else {
        return Ok(None);
    };
    let place = this.variable(result)?;
    let values = load_registers(this, procedure, Datum::Place(place), this.program[result].ty);
    Ok(Some(join_returned(this.b, &values)))
}

/// A dummy of another `entry` is all zeros, since bounds here may be computed from it.
fn begin_unpassed(this: &mut Lowering, procedure: &Procedure, id: VarId) -> Lowered<()> {
    let dummy = &this.program[id];
    let binding = if dummy.rank() == 0 && is_value_type(dummy.ty) && !dummy.is_descriptor() && !dummy.optional
    {
        Binding::Data(this.place_at(dummy.ty, this.spill(this.b.zero(stored_type(dummy.ty)))))
    } else if passing(this, procedure, dummy) == Passing::Described {
        Binding::Data(described_dummy(this, dummy, empty_descriptor(this, MAX_RANK))?)
    } else {
        let address = if dummy.optional { this.b.null() } else { empty_descriptor(this, MAX_RANK) };
        this.bound_to(id, address, None)?
    };
    this.frame.bindings.insert(id, binding);
    Ok(())
}

pub fn begin_result(
    this: &mut Lowering,
    procedure: &Procedure,
    id: VarId,
    received: &Received,
) -> Lowered<()> {
    let result = &this.program[id];
    let binding = match returning(this, procedure, result) {
        Returning::Registers => return this.begin_local(id, false),
        Returning::Descriptor if !result.is_descriptor() => {
            let mut place = this.declared(result, this.b.null(), None)?;
            place.address = this.heap(place.bytes(this.b))?;
            describe(this.b, received.values[0], &place, Holder::Allocatable);
            Binding::Data(place)
        }
        _ => this.bound_to(id, received.values[0], received.length)?,
    };
    match &binding {
        Binding::Data(place) => {
            initialize(this, place)?;
            give_initial_values(this, place)?
        }
        &Binding::Descriptor(descriptor) => this.fix_length(descriptor, result.ty)?,
        Binding::Value(_) => {}
    }
    this.frame.bindings.insert(id, binding);
    Ok(())
}

/// A dummy, neither pointer nor allocatable, for which the caller made a descriptor.
pub fn described_dummy(this: &mut Lowering, dummy: &Variable, descriptor: Value) -> Lowered<Place> {
    let readable = if dummy.optional { or_empty_descriptor(this.site(), descriptor) } else { descriptor };
    let rank = if matches!(dummy.shape, Shape::Assumed(_) | Shape::AssumedRank) { dummy.rank() } else { 0 };
    let mut place = described(this, readable, dummy.ty, rank, dummy.contiguous)?;
    place.descriptor = (rank == ASSUMED_RANK || dummy.ty == Type::Assumed).then_some(readable);
    if let Type::Character(..) = dummy.ty {
        place.size = this.declared_size(dummy.ty)?.unwrap_or(place.size);
    }
    match &dummy.shape {
        Shape::Assumed(lower) => {
            for (dim, &lower) in place.dims.iter_mut().zip(lower) {
                dim.lower = this.index(lower)?;
            }
        }
        Shape::Scalar | Shape::AssumedRank => {}
        shape => {
            let bounds = this.declared_bounds(shape)?;
            place = place.with_bounds(this.b, &bounds);
        }
    }
    Ok(place)
}

pub fn begin_dummy(
    this: &mut Lowering,
    procedure: &Procedure,
    id: VarId,
    received: &Received,
) -> Lowered<()> {
    let dummy = &this.program[id];
    this.locate(dummy.span);
    let (passing, first) = (passing(this, procedure, dummy), received.values[0]);
    let mut binding = match passing {
        Passing::Registers if matches!(dummy.ty, Type::Procedure(_)) => Binding::Value(first),
        Passing::Registers => {
            Binding::Data(this.in_memory(store_registers(this, &received.values, dummy.ty), dummy.ty))
        }
        // C cannot be expected to make the copy.
        Passing::Described if procedure.bind_c && !this.frame.on_device && needs_no_gaps(dummy) => {
            let packed = without_gaps(
                this,
                or_empty_descriptor(this.site(), first),
                dummy.ty,
                dummy.intent != Some(Intent::In),
            )?;
            Binding::Data(described_dummy(this, dummy, packed)?)
        }
        Passing::Described => Binding::Data(described_dummy(this, dummy, first)?),
        Passing::Address | Passing::Holder | Passing::Stack => this.bound_to(id, first, received.length)?,
    };
    let present =
        if dummy.optional && first.ty().is_ptr() { this.b.is_not_zero(first) } else { this.b.bool(true) };
    if let (Binding::Data(place), Some(given)) = (&binding, received.length) {
        check_dummy_length(this, dummy, place, given, present)?;
    }
    if procedure.bind_c && passing == Passing::Holder && dummy.intent != Some(Intent::In) {
        this.defer(Cleanup::ForC { descriptor: first, ty: dummy.ty, holder: Holder::of(dummy) });
    }
    match &mut binding {
        Binding::Data(place) if dummy.value && passing != Passing::Registers => {
            *place = own_copy(this, place, present)?
        }
        Binding::Data(place) if dummy.intent == Some(Intent::Out) && is_reset_on_entry(this, dummy) => {
            this.when(present, |this| {
                if dummy.rank() == ASSUMED_RANK {
                    let packed = without_gaps(this, first, dummy.ty, true)?;
                    let row = destroy_any_rank(this, packed, dummy.ty, this.b.i32(Finalize::Yes as i32))?;
                    return initialize(this, &row);
                }
                destroy(this, place, Finalize::Yes)?;
                initialize(this, place)
            })?;
        }
        Binding::Descriptor(_) if dummy.allocatable && dummy.intent == Some(Intent::Out) => {
            this.when(present, |this| release(this, first, dummy.ty, dummy.rank(), Finalize::Yes))?
        }
        _ => {}
    }
    this.frame.bindings.insert(id, binding);
    Ok(())
}

fn is_reset_on_entry(this: &Lowering, dummy: &Variable) -> bool {
    let sized = !matches!(dummy.shape, Shape::AssumedSize { .. });
    sized && (needs_destruction(this, dummy.ty) || this.program.default_value(dummy.ty).is_some())
}

/// The copy that a `value` dummy passed by address works on.
fn own_copy(this: &mut Lowering, original: &Place, present: Value) -> Lowered<Place> {
    let mut copy = this.temporary_like(&original.clone(), &original.extents())?;
    this.when(present, |this| {
        this.copy_bits(&copy, original)?;
        duplicate_components(this, &copy)
    })?;
    copy.dims.iter_mut().zip(&original.dims).for_each(|(dim, original)| dim.lower = original.lower);
    let elements = this.b.select(present, copy.count(this.b), this.b.i64(0));
    destroy_later(this, &copy.with_extents(this.b, &[elements]), Finalize::No);
    Ok(Place { address: this.b.select(present, copy.address, this.b.null()), ..copy })
}
