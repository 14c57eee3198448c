//! Actual arguments.

use super::designator::has_vector_subscript;
use super::signature::Passing;
use super::*;

pub(super) struct Arguments {
    pub values: Vec<Value>,
    pub lengths: Vec<Value>,
}

/// Whether this is one of the runtime's routines of the OpenACC API.
pub(super) fn is_runtime_routine(procedure: &Procedure) -> bool {
    procedure.link_name.starts_with("accc_f_")
}

impl<'a> Lowering<'a> {
    /// Through an implicit interface.
    pub(super) fn pass_untyped(&mut self, actual: ExprId, arguments: &mut Arguments) -> Lowered<()> {
        if let Type::Procedure(_) = self.program[actual].ty {
            let address = self.value(actual)?;
            arguments.values.push(address);
            return self.check_procedure(actual, address);
        }
        let place = self.existing_place(actual)?;
        self.warn_of_copy(actual, &place)?;
        let place = self.made_contiguous(place, self.is_definable(actual))?;
        arguments.values.push(place.address);
        arguments.lengths.extend(matches!(place.ty, Type::Character(..)).then(|| length_of(self.b, &place)));
        Ok(())
    }

    pub(super) fn pass(
        &mut self,
        procedure: &Procedure,
        dummy: &Variable,
        actual: Option<ExprId>,
        arguments: &mut Arguments,
    ) -> Lowered<()> {
        let passing = self.passing(procedure, dummy);
        let null = actual.is_some_and(|actual| self.program.constant(actual) == Some(&Constant::Null));
        let mut length = self.b.i64(0);
        match (passing, actual) {
            (Passing::Holder, Some(_)) if null => {
                let rank = actual.map_or(0, |actual| self.program[actual].rank);
                let descriptor = self.empty_descriptor(descriptor::MAX_RANK);
                self.write_header(descriptor, dummy.ty, rank.into(), Holder::of(dummy));
                self.constant_size(dummy.ty)
                    .into_iter()
                    .for_each(|size| self.set_described_size(descriptor, size));
                arguments.values.push(descriptor);
            }
            (Passing::Address, Some(_)) if null && dummy.pointer => {
                arguments.values.push(self.spill(self.b.null()))
            }
            (_, None) => arguments.values.push(self.b.null()),
            _ if null => arguments.values.push(self.b.null()),
            (Passing::Registers, Some(actual)) => {
                let datum = self.existing(actual)?;
                if matches!(dummy.ty, Type::Procedure(_)) && !dummy.optional {
                    self.check_procedure(actual, self.value_of(&datum))?;
                }
                arguments.values.extend(self.load_registers(procedure, datum, dummy.ty));
                length = self.b.i64(1);
            }
            (Passing::Stack, Some(actual)) => {
                // The value is taken now, and to memory that is aligned as the stack is.
                let place = self.existing_place(actual)?;
                let copy = self.temporary_like(&place, &[])?;
                self.copy_bits(&copy, &place)?;
                arguments.values.push(copy.address);
            }
            (Passing::Holder, Some(actual)) => {
                arguments.values.push(self.pass_holder(procedure, dummy, actual)?)
            }
            (Passing::Described, Some(actual)) => {
                arguments.values.push(self.pass_described(procedure, dummy, actual)?)
            }
            (Passing::Address, Some(actual)) => {
                let place = self.actual_place(dummy, actual)?;
                let place = self.viewed_as(place, dummy.ty)?;
                self.warn_of_copy(actual, &place)?;
                let place = self.made_contiguous(place, self.is_written(dummy, actual))?;
                arguments.values.push(place.address);
                length = length_of(self.b, &place);
            }
        }
        // A `type(*)` may be passed on to C, and only its descriptor knows its type.
        let reaches_c = (procedure.bind_c || dummy.ty == Type::Assumed) && !is_runtime_routine(procedure);
        if let (true, Passing::Holder | Passing::Described, Some(actual), Some(&descriptor)) =
            (reaches_c, passing, actual, arguments.values.last())
        {
            self.describe_for_c(descriptor, self.program[actual].ty, Holder::of(dummy))?;
        }
        arguments.lengths.extend(self.has_hidden_length(procedure, dummy).then_some(length));
        Ok(())
    }

    /// Completes a descriptor, unless that is absent.
    pub(super) fn describe_for_c(&mut self, descriptor: Value, ty: Type, holder: Holder) -> Lowered<()> {
        self.when(self.b.is_not_zero(descriptor), |this| {
            this.write_c_header(descriptor, ty, holder);
            // C allocates by it.
            if holder != Holder::Other && !matches!(ty, Type::Character(..)) && !ty.is_polymorphic() {
                this.set_described_size(descriptor, this.size_of(ty));
            }
            Ok(())
        })
    }

    fn is_definable(&self, actual: ExprId) -> bool {
        match &self.program[actual].kind {
            ExprKind::Designator(designator) => {
                let base = &self.program[designator.base];
                !matches!(base.storage, Storage::Constant { .. }) && !has_vector_subscript(&designator.steps)
            }
            kind => matches!(kind, ExprKind::Call(_)),
        }
    }

    fn is_written(&self, dummy: &Variable, actual: ExprId) -> bool {
        dummy.intent != Some(Intent::In) && !dummy.value && self.is_definable(actual)
    }

    /// `place` itself if it has no gaps when the program runs, and otherwise a copy until the end of the scope.
    pub(super) fn made_contiguous(&mut self, place: Place, copy_back: bool) -> Lowered<Place> {
        if place.contiguous || place.dims.is_empty() {
            return Ok(place);
        }
        let b = self.b;
        let needed = b.and(b.not(self.is_contiguous(&place)), b.is_not_zero(place.address));
        let buffer = self.value_if(needed, |this| this.heap(place.bytes(this.b)), b.null())?;
        self.defer(Cleanup::Free(buffer));
        let copy = place.moved_to(buffer).with_bounds(b, &place.bounds());
        self.sequentially(|this| this.copy_argument(needed, &copy, &place, copy_back))?;
        let address = b.select(needed, buffer, place.address);
        if copy_back {
            self.defer(Cleanup::CopyBack { to: place, from: copy.clone(), needed });
        }
        Ok(Place { address, ..copy })
    }

    /// The sanitizer must know the copies of an argument that the callee may write, or leave alone.
    pub(super) fn copy_argument(
        &mut self,
        needed: Value,
        to: &Place,
        from: &Place,
        writable: bool,
    ) -> Lowered<()> {
        let copy = |this: &mut Self| this.copy_bits(to, from);
        if writable { self.when_marked("accc.argument_copy", needed, copy) } else { self.when(needed, copy) }
    }

    /// The descriptor of a pointer or allocatable; in a compute region, where it has none, a new one.
    pub(super) fn holder(&self, place: &Place, entity: &Entity) -> Value {
        place.descriptor.unwrap_or_else(|| self.descriptor_for(place, Holder::of(entity)))
    }

    /// The declaration of the pointer or allocatable that an expression is.
    pub(super) fn holding_entity(&self, expr: ExprId) -> Option<&'a Entity> {
        let program = self.program;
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
    pub(super) fn may_be_absent(&self, expr: ExprId) -> bool {
        self.is_optional(expr) || self.holding_entity(expr).is_some()
    }

    /// Whether an optional argument of an intrinsic may be absent. A compute region has all the data that it names.
    pub(super) fn may_be_left_out(&self, expr: ExprId) -> bool {
        let in_region =
            self.frame.on_device && !self.frame.procedure.is_some_and(|id| self.program.runs_on_device(id));
        if in_region { self.is_optional(expr) } else { self.may_be_absent(expr) }
    }

    pub(super) fn is_optional(&self, expr: ExprId) -> bool {
        self.program.whole_variable(expr).is_some_and(|id| self.program[id].optional)
    }

    /// A holder's own descriptor, with the rank and type filled in for those that read them.
    fn own_descriptor(&mut self, place: &Place, actual: ExprId, entity: &Entity) -> Lowered<Value> {
        let descriptor = self.holder(place, entity);
        if entity.rank() != ASSUMED_RANK {
            let present =
                if self.is_optional(actual) { self.b.is_not_zero(descriptor) } else { self.b.bool(true) };
            self.when(present, |this| {
                this.write_header(descriptor, entity.ty, place.dims.len(), Holder::of(entity));
                Ok(())
            })?;
        }
        Ok(descriptor)
    }

    fn pass_holder(&mut self, procedure: &Procedure, dummy: &Variable, actual: ExprId) -> Lowered<Value> {
        let place = self.place(actual)?;
        self.check_held_length(dummy, (actual, &place))?;
        if let (Type::Character(_, Length::Expr(_) | Length::Assumed), Some(descriptor)) =
            (dummy.ty, place.descriptor)
        {
            let present =
                if self.is_optional(actual) { self.b.is_not_zero(descriptor) } else { self.b.bool(true) };
            self.when(present, |this| {
                this.set_described_size(descriptor, place.size);
                Ok(())
            })?;
        }
        let same_kind = |entity: &&Entity| {
            entity.pointer == dummy.pointer && entity.ty.is_polymorphic() == dummy.ty.is_polymorphic()
        };
        match self.holding_entity(actual).filter(same_kind) {
            Some(entity) if procedure.bind_c || dummy.rank() == ASSUMED_RANK => {
                self.own_descriptor(&place, actual, entity)
            }
            Some(entity) => Ok(self.holder(&place, entity)),
            None if self.program[actual].rank == ASSUMED_RANK
                && let Some(descriptor) = place.descriptor =>
            {
                self.copy_of_assumed_rank(descriptor, &place, dummy)
            }
            // A target, for a pointer of `intent(in)`.
            None => {
                let place = self.viewed_as(place, dummy.ty)?;
                Ok(self.descriptor_for(&place, Holder::Pointer))
            }
        }
    }

    fn copy_of_assumed_rank(&mut self, descriptor: Value, place: &Place, dummy: &Variable) -> Lowered<Value> {
        let copy = self.copy_of_descriptor(descriptor, place.ty.is_polymorphic());
        if dummy.ty.is_polymorphic() {
            let record = self.type_of(place)?;
            self.set_described_type(copy, record);
        }
        Ok(copy)
    }

    fn pass_described(&mut self, procedure: &Procedure, dummy: &Variable, actual: ExprId) -> Lowered<Value> {
        let place = self.actual_place(dummy, actual)?;
        if matches!(dummy.shape, Shape::Assumed(_)) {
            self.check_held_length(dummy, (actual, &place))?;
        }
        let address = place.address;
        let any_rank = dummy.rank() == ASSUMED_RANK;
        let descriptor = match (self.holding_entity(actual), place.descriptor) {
            // `acc_attach` finds the pointer by its descriptor's address.
            (Some(entity), _)
                if any_rank && is_runtime_routine(procedure) && !dummy.optional && !dummy.contiguous =>
            {
                self.own_descriptor(&place, actual, entity)?
            }
            (_, Some(descriptor)) if self.program[actual].rank == ASSUMED_RANK => {
                let mut descriptor = self.or_empty_descriptor(descriptor);
                if dummy.contiguous && !place.contiguous {
                    descriptor = self.without_gaps(descriptor, place.ty, self.is_written(dummy, actual))?;
                }
                let copy = self.copy_of_assumed_rank(descriptor, &place, dummy)?;
                if is_runtime_routine(procedure) {
                    self.clear_attribute(copy);
                }
                self.reset_lower_bounds(copy, self.b.i64((!procedure.bind_c).into()))?;
                copy
            }
            _ => {
                let own = place.descriptor;
                let mut place = self.viewed_as(place, dummy.ty)?;
                let by_sequence = !any_rank && !matches!(dummy.shape, Shape::Assumed(_));
                if dummy.contiguous || by_sequence {
                    self.warn_of_copy(actual, &place)?;
                    place = self.made_contiguous(place, self.is_written(dummy, actual))?;
                }
                if by_sequence && !procedure.bind_c {
                    place.dims.clear();
                }
                place.dims.iter_mut().for_each(|dim| dim.lower = self.b.i64((!procedure.bind_c).into()));
                let descriptor = self.descriptor_for(&place, Holder::Other);
                if place.ty == Type::Assumed && !is_runtime_routine(procedure) {
                    match own {
                        Some(own) => self.copy_c_type(descriptor, own),
                        None => self.write_c_header(descriptor, Type::Unlimited, Holder::Other),
                    }
                }
                descriptor
            }
        };
        let b = self.b;
        Ok(if dummy.optional { b.select(b.is_zero(address), b.null(), descriptor) } else { descriptor })
    }
}
