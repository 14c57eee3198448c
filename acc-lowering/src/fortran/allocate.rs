//! `allocate`, `deallocate` and `move_alloc`.

use super::derived::Finalize;
use super::*;

/// gfortran's `stat=` and `errmsg=`, then what is said before the object's name if the program stops.
pub(super) type Failure<'m> = (i32, &'m str, &'m str);
const NO_MEMORY: Failure = (5014, "Insufficient virtual memory", "not enough memory to allocate");
const ALLOCATED: Failure =
    (5014, "Attempt to allocate an allocated object", "attempt to allocate the already allocated");
const NOT_ALLOCATED: Failure =
    (1, "Attempt to deallocate an unallocated object", "attempt to deallocate the unallocated");

impl<'a> Lowering<'a> {
    /// Clears the status, then runs `body`, whose failures go to the variable that was cleared.
    pub(super) fn with_status(
        &mut self,
        status: Status,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let Some(stat) = status.stat else { return body(self) };
        let variable = Datum::Place(self.place(stat)?);
        self.with_overrides(vec![(stat, variable)], |this| {
            this.set_integer(Some(stat), this.b.i32(0))?;
            body(this)
        })
    }

    /// Runs `proceed` unless `failed`; a failure sets the status or stops the program.
    pub(super) fn unless_failed(
        &mut self,
        failed: Value,
        (code, reported, message): Failure,
        status: Status,
        proceed: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let Some(stat) = status.stat else {
            self.fail_if(failed, message)?;
            return proceed(self);
        };
        let report = |this: &mut Self| {
            let variable = this.place(stat)?;
            this.fail_if(this.b.not(this.presence(stat, &variable)), message)?;
            this.set_integer(Some(stat), this.b.i32(code))?;
            let Some(given) = status.message else { return Ok(()) };
            let variable = this.place(given)?;
            this.when(this.presence(given, &variable), |this| {
                this.copy_string(&variable, &this.string(reported.as_bytes()));
                Ok(())
            })
        };
        self.either(failed, report, proceed)
    }

    fn unless_failed_on(
        &mut self,
        failed: Value,
        ((code, reported, message), entity): (Failure, &Entity),
        status: Status,
        proceed: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        self.unless_failed(failed, (code, reported, &format!("{message} `{}`", entity.name)), status, proceed)
    }

    /// Stores a number in a variable of any numeric kind, if one is given and present.
    pub(super) fn set_integer(&mut self, variable: Option<ExprId>, value: Value) -> Lowered<()> {
        let Some(variable) = variable else { return Ok(()) };
        let place = self.place(variable)?;
        self.when(self.presence(variable, &place), |this| {
            place.store(this.b, this.b.convert(value, stored_type(place.ty)));
            Ok(())
        })
    }

    pub(super) fn allocate(&mut self, statement: &'a Allocate) -> Lowered<()> {
        let mut model_of = |model: ExprId| match self.program[model].rank == 0 && !statement.copy {
            // A mold needs no data.
            true => self.evaluate(model).map(|mold| Array::of(self.program[model].ty, mold)),
            false => self.array(model),
        };
        let model = statement.model.map(&mut model_of).transpose()?;
        for allocation in &statement.objects {
            let (descriptor, entity) = self.changed_holder(allocation.object)?;
            let bounds = match &model {
                Some(model) if allocation.bounds.is_empty() && entity.rank() > 0 => model.bounds(self.b),
                _ => self.evaluate_bounds(&allocation.bounds)?,
            };
            if let (Some(expr), Some(model)) = (statement.model, &model) {
                let extents: Vec<_> = bounds.iter().map(|&(_, extent)| extent).collect();
                self.check_conformance((allocation.object, &extents), (expr, &model.extents))?;
            }
            let given = match (statement.ty, &model) {
                (Some(ty), _) => self.declared_size(ty)?.map(|size| Place::scalar(ty, self.b.null(), size)),
                (None, Some(model)) => Some(self.element_model(model)?),
                (None, None) => None,
            };
            let element = self.element_for(descriptor, entity, given)?;
            let taken = self.b.is_not_zero(self.described_address(descriptor));
            let taken = if entity.allocatable { taken } else { self.b.bool(false) };
            self.unless_failed_on(taken, (ALLOCATED, entity), statement.status, |this| {
                let mut place = element.with_bounds(this.b, &bounds);
                let bytes = this.checked_bytes(&place);
                place.address = this.try_aligned_heap(bytes)?;
                this.unless_failed_on(
                    this.b.is_zero(place.address),
                    (NO_MEMORY, entity),
                    statement.status,
                    |this| {
                        match model.as_ref().filter(|_| statement.copy) {
                            Some(source) => {
                                this.announce_filling(&place)?;
                                this.fill(&place, source)?
                            }
                            None => this.initialize(&place)?,
                        }
                        this.describe(descriptor, &place, Holder::of(entity));
                        Ok(())
                    },
                )
            })?;
        }
        Ok(())
    }

    /// The size of an array, or more than can be allocated if that overflows.
    fn checked_bytes(&self, place: &Place) -> Value {
        const TOO_MANY: i64 = 1 << 62;
        let b = self.b;
        let real = |value| b.convert(value, IrType::f64());
        let estimate =
            place.extents().into_iter().fold(real(place.size), |size, extent| b.mul(size, real(extent)));
        let fits = b.compare_floats(FloatTest::Lt, estimate, b.float(IrType::f64(), TOO_MANY as f64));
        b.select(fits, place.bytes(b), b.i64(TOO_MANY))
    }

    /// The type and size of the elements that `entity` gets, when a type-spec or a value gives those of `given`.
    pub(super) fn element_for(
        &mut self,
        descriptor: Value,
        entity: &Entity,
        given: Option<Place>,
    ) -> Lowered<Place> {
        let open = entity.ty.is_polymorphic() || matches!(entity.ty, Type::Character(_, Length::Deferred));
        let element = match (given.filter(|_| open), self.constant_size(entity.ty)) {
            (Some(given), _) => given,
            (None, Some(size)) => Place::scalar(entity.ty, self.b.null(), size),
            (None, None) => Place::scalar(entity.ty, self.b.null(), self.held_by(descriptor, entity)?.size),
        };
        if entity.ty.is_polymorphic() {
            self.viewed_as(element, entity.ty)
        } else {
            Ok(Place { ty: entity.ty, ..element })
        }
    }

    pub(super) fn deallocate(&mut self, objects: &[ExprId], status: Status) -> Lowered<()> {
        for &object in objects {
            let (descriptor, entity) = self.changed_holder(object)?;
            let empty = self.b.is_zero(self.described_address(descriptor));
            self.unless_failed_on(empty, (NOT_ALLOCATED, entity), status, |this| {
                this.release(descriptor, entity.ty, entity.rank(), Finalize::Yes)
            })?;
        }
        Ok(())
    }

    pub(super) fn move_alloc(&mut self, from: ExprId, to: ExprId) -> Lowered<()> {
        let (source, moved) = self.changed_holder(from)?;
        let (destination, entity) = self.changed_holder(to)?;
        let place = self.held_by(source, moved)?;
        let place = self.viewed_as(place, entity.ty)?;
        // First, since the source may be a component of what the destination holds.
        self.disassociate(source, moved.ty);
        self.release(destination, entity.ty, entity.rank(), Finalize::Yes)?;
        self.describe(destination, &place, Holder::Allocatable);
        Ok(())
    }
}
