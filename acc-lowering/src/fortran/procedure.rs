//! Declaring and defining procedures.

use super::derived::Finalize;
use super::global::visibility;
use super::jump::Jump;
use super::signature::{Passing, Returning};
use super::*;

/// What a procedure is given for a dummy or for its result.
#[derive(Default)]
struct Received {
    values: Vec<Value>,
    length: Option<Value>,
}

fn needs_no_gaps(dummy: &Variable) -> bool {
    dummy.contiguous || matches!(dummy.shape, Shape::Explicit(_) | Shape::AssumedSize { .. })
}

impl<'a> Lowering<'a> {
    fn parameter_types(&self, procedure: &Procedure) -> Vec<IrType> {
        [self.parameters(procedure), self.host_parameters(procedure)].concat()
    }

    /// The name of a procedure, which the module then declares.
    pub fn procedure_symbol(&mut self, id: ProcId) -> Lowered<&'a str> {
        let procedure = &self.program[id];
        if self.module.symbol(&procedure.link_name).is_none() {
            self.module.declare(
                &procedure.link_name,
                &self.parameter_types(procedure),
                self.returned_type(procedure),
            );
        }
        Ok(&procedure.link_name)
    }

    pub(super) fn declare_procedure(&mut self, id: ProcId) -> Lowered<()> {
        self.locate(self.program[id].span);
        self.procedure_symbol(id).map(drop)
    }

    pub(super) fn define_procedure(&mut self, id: ProcId) -> Lowered<()> {
        let procedure = &self.program[id];
        let Some(scope) = &procedure.body else { return Ok(()) };
        self.locate(procedure.span);
        let signature = (&self.parameter_types(procedure)[..], self.returned_type(procedure));
        let function = self.function(
            &procedure.link_name,
            signature,
            visibility(procedure.linkage),
            |this, arguments| {
                this.frame.procedure = Some(id);
                this.frame.on_device = this.program.runs_on_device(id);
                this.procedure_body(id, scope, arguments)
            },
        )?;
        self.mark_convention(function, procedure, &[], signature.0.len());
        if procedure.uses_ieee_state {
            // The caller's arithmetic would be free to move in among the changes of mode.
            function.set_attribute("no_inline", Attribute::unit());
        }
        Ok(())
    }

    /// Hands out the arguments to the dummies and the result, and gives those that are left.
    fn receive<'v>(
        &self,
        procedure: &Procedure,
        arguments: &'v [Value],
    ) -> (HashMap<VarId, Received>, &'v [Value]) {
        let mut arguments = arguments.iter();
        let mut received: HashMap<VarId, Received> = HashMap::new();
        if let Some(id) = procedure.result {
            let returning = self.returning(procedure, &self.program[id]);
            let values =
                arguments.by_ref().take(usize::from(returning != Returning::Registers)).copied().collect();
            let string = returning == Returning::Buffer && matches!(self.program[id].ty, Type::Character(..));
            received
                .insert(id, Received { values, length: string.then(|| arguments.next().copied()).flatten() });
        }
        for &id in &procedure.dummies {
            let count = match self.passing(procedure, &self.program[id]) {
                Passing::Registers => {
                    self.registers(procedure, self.program[id].ty).map_or(0, |registers| registers.len())
                }
                _ => 1,
            };
            received.entry(id).or_default().values = arguments.by_ref().take(count).copied().collect();
        }
        for &id in
            procedure.dummies.iter().filter(|&&id| self.has_hidden_length(procedure, &self.program[id]))
        {
            received.entry(id).or_default().length = arguments.next().copied();
        }
        (received, arguments.as_slice())
    }

    fn procedure_body(
        &mut self,
        id: ProcId,
        scope: &'a Scope,
        arguments: &[Value],
    ) -> Lowered<Option<Value>> {
        let program = self.program;
        let procedure = &program[id];
        let (received, host) = self.receive(procedure, arguments);
        self.check_recursion(id)?;
        self.save_ieee_state(id);
        self.bind_host_variables(procedure, host)?;
        self.begin_closures(procedure);
        for &variable in &scope.variables {
            match (&program[variable].storage, received.get(&variable)) {
                (Storage::Local, _) => self.begin_local(variable, program.main != Some(id))?,
                (Storage::Dummy, Some(received)) => self.begin_dummy(procedure, variable, received)?,
                (Storage::Dummy, None) => self.begin_unpassed(procedure, variable)?,
                (Storage::Result, Some(received)) => self.begin_result(procedure, variable, received)?,
                _ => {}
            }
        }
        self.locate(procedure.span);
        // A body of one block can be inlined as straight code.
        let statements = match &scope.statements[..] {
            [before @ .., Stmt { kind: StmtKind::Return, .. }] => before,
            all => all,
        };
        if super::jump::free_jumps(statements).is_empty() {
            self.statements(statements)?;
        } else {
            self.ending_at(Jump::Return, |this| this.statements(statements))?;
        }
        let Some(result) = procedure.result.filter(|_| self.returned_type(procedure).is_some()) else {
            return Ok(None);
        };
        let place = self.variable(result)?;
        let values = self.load_registers(procedure, Datum::Place(place), program[result].ty);
        Ok(Some(if let [only] = values[..] { only } else { self.b.structure(&values) }))
    }

    /// A dummy of another `entry` is all zeros, since bounds here may be computed from it.
    fn begin_unpassed(&mut self, procedure: &Procedure, id: VarId) -> Lowered<()> {
        let dummy = &self.program[id];
        let binding =
            if dummy.rank() == 0 && is_value_type(dummy.ty) && !dummy.is_descriptor() && !dummy.optional {
                Binding::Data(self.place_at(dummy.ty, self.spill(self.b.zero(stored_type(dummy.ty)))))
            } else if self.passing(procedure, dummy) == Passing::Described {
                Binding::Data(self.described_dummy(dummy, self.empty_descriptor(descriptor::MAX_RANK))?)
            } else {
                let address =
                    if dummy.optional { self.b.null() } else { self.empty_descriptor(descriptor::MAX_RANK) };
                self.bound_to(id, address, None)?
            };
        self.frame.bindings.insert(id, binding);
        Ok(())
    }

    fn begin_result(&mut self, procedure: &Procedure, id: VarId, received: &Received) -> Lowered<()> {
        let result = &self.program[id];
        let binding = match self.returning(procedure, result) {
            Returning::Registers => return self.begin_local(id, false),
            Returning::Descriptor if !result.is_descriptor() => {
                let mut place = self.declared(result, self.b.null(), None)?;
                place.address = self.heap(place.bytes(self.b))?;
                self.describe(received.values[0], &place, Holder::Allocatable);
                Binding::Data(place)
            }
            _ => self.bound_to(id, received.values[0], received.length)?,
        };
        match &binding {
            Binding::Data(place) => {
                self.initialize(place)?;
                self.give_initial_values(place)?
            }
            &Binding::Descriptor(descriptor) => self.fix_length(descriptor, result.ty)?,
            Binding::Value(_) => {}
        }
        self.frame.bindings.insert(id, binding);
        Ok(())
    }

    /// A dummy, neither pointer nor allocatable, for which the caller made a descriptor.
    pub(super) fn described_dummy(&mut self, dummy: &Variable, descriptor: Value) -> Lowered<Place> {
        let readable = if dummy.optional { self.or_empty_descriptor(descriptor) } else { descriptor };
        let rank =
            if matches!(dummy.shape, Shape::Assumed(_) | Shape::AssumedRank) { dummy.rank() } else { 0 };
        let mut place = self.described(readable, dummy.ty, rank, dummy.contiguous)?;
        place.descriptor = (rank == ASSUMED_RANK || dummy.ty == Type::Assumed).then_some(readable);
        if let Type::Character(..) = dummy.ty {
            place.size = self.declared_size(dummy.ty)?.unwrap_or(place.size);
        }
        match &dummy.shape {
            Shape::Assumed(lower) => {
                for (dim, &lower) in place.dims.iter_mut().zip(lower) {
                    dim.lower = self.index(lower)?;
                }
            }
            Shape::Scalar | Shape::AssumedRank => {}
            shape => {
                let bounds = self.declared_bounds(shape)?;
                place = place.with_bounds(self.b, &bounds);
            }
        }
        Ok(place)
    }

    fn begin_dummy(&mut self, procedure: &Procedure, id: VarId, received: &Received) -> Lowered<()> {
        let dummy = &self.program[id];
        self.locate(dummy.span);
        let (passing, first) = (self.passing(procedure, dummy), received.values[0]);
        let mut binding = match passing {
            Passing::Registers if matches!(dummy.ty, Type::Procedure(_)) => Binding::Value(first),
            Passing::Registers => {
                Binding::Data(self.in_memory(self.store_registers(&received.values, dummy.ty), dummy.ty))
            }
            // C cannot be expected to make the copy.
            Passing::Described if procedure.bind_c && !self.frame.on_device && needs_no_gaps(dummy) => {
                let packed = self.without_gaps(
                    self.or_empty_descriptor(first),
                    dummy.ty,
                    dummy.intent != Some(Intent::In),
                )?;
                Binding::Data(self.described_dummy(dummy, packed)?)
            }
            Passing::Described => Binding::Data(self.described_dummy(dummy, first)?),
            Passing::Address | Passing::Holder | Passing::Stack => {
                self.bound_to(id, first, received.length)?
            }
        };
        let present =
            if dummy.optional && first.ty().is_ptr() { self.b.is_not_zero(first) } else { self.b.bool(true) };
        if let (Binding::Data(place), Some(given)) = (&binding, received.length) {
            self.check_dummy_length(dummy, place, given, present)?;
        }
        if procedure.bind_c && passing == Passing::Holder && dummy.intent != Some(Intent::In) {
            self.defer(Cleanup::ForC { descriptor: first, ty: dummy.ty, holder: Holder::of(dummy) });
        }
        match &mut binding {
            Binding::Data(place) if dummy.value && passing != Passing::Registers => {
                *place = self.own_copy(place, present)?
            }
            Binding::Data(place) if dummy.intent == Some(Intent::Out) && self.is_reset_on_entry(dummy) => {
                self.when(present, |this| {
                    if dummy.rank() == ASSUMED_RANK {
                        let packed = this.without_gaps(first, dummy.ty, true)?;
                        let row =
                            this.destroy_any_rank(packed, dummy.ty, this.b.i32(Finalize::Yes as i32))?;
                        return this.initialize(&row);
                    }
                    this.destroy(place, Finalize::Yes)?;
                    this.initialize(place)
                })?;
            }
            Binding::Descriptor(_) if dummy.allocatable && dummy.intent == Some(Intent::Out) => {
                self.when(present, |this| this.release(first, dummy.ty, dummy.rank(), Finalize::Yes))?
            }
            _ => {}
        }
        self.frame.bindings.insert(id, binding);
        Ok(())
    }

    fn is_reset_on_entry(&self, dummy: &Variable) -> bool {
        let sized = !matches!(dummy.shape, Shape::AssumedSize { .. });
        sized && (self.needs_destruction(dummy.ty) || self.program.default_value(dummy.ty).is_some())
    }

    /// The copy that a `value` dummy passed by address works on.
    fn own_copy(&mut self, original: &Place, present: Value) -> Lowered<Place> {
        let mut copy = self.temporary_like(&original.clone(), &original.extents())?;
        self.when(present, |this| {
            this.copy_bits(&copy, original)?;
            this.duplicate_components(&copy)
        })?;
        copy.dims.iter_mut().zip(&original.dims).for_each(|(dim, original)| dim.lower = original.lower);
        let elements = self.b.select(present, copy.count(self.b), self.b.i64(0));
        self.destroy_later(&copy.with_extents(self.b, &[elements]), Finalize::No);
        Ok(Place { address: self.b.select(present, copy.address, self.b.null()), ..copy })
    }
}
