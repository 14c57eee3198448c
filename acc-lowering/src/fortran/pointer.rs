//! Pointer association.

use super::*;

impl<'a> Lowering<'a> {
    /// The descriptor and the declaration of a pointer or allocatable that a statement changes.
    pub(super) fn changed_holder(&mut self, expr: ExprId) -> Lowered<(Value, &'a Entity)> {
        match (self.place(expr)?.descriptor, self.holding_entity(expr)) {
            (Some(descriptor), Some(entity)) => Ok((descriptor, entity)),
            _ => self.unsupported("changing, in a compute region, a pointer or allocatable from outside it"),
        }
    }

    pub(super) fn pointer_assignment(
        &mut self,
        pointer: ExprId,
        target: ExprId,
        bounds: &PointerBounds,
    ) -> Lowered<()> {
        if let Type::Procedure(_) = self.program[pointer].ty {
            let address = self.procedure_target(target)?;
            self.place(pointer)?.store(self.b, address);
            return Ok(());
        }
        let (descriptor, entity) = self.changed_holder(pointer)?;
        self.point_at(descriptor, entity, target, bounds)
    }

    pub(super) fn procedure_target(&mut self, target: ExprId) -> Lowered<Value> {
        match self.program[target].kind {
            ExprKind::Procedure(id) => self.procedure_address(id),
            _ => self.value(target),
        }
    }

    pub(super) fn point_at(
        &mut self,
        descriptor: Value,
        pointer: &Entity,
        target: ExprId,
        bounds: &PointerBounds,
    ) -> Lowered<()> {
        if self.program.constant(target) == Some(&Constant::Null) {
            self.disassociate(descriptor, pointer.ty);
            return Ok(());
        }
        let place = self.place(target)?;
        self.check_held_length(pointer, (target, &place))?;
        let mut place = self.viewed_as(place, pointer.ty)?;
        match bounds {
            PointerBounds::OfTarget => {}
            PointerBounds::Lower(lower) => {
                for (dim, &lower) in place.dims.iter_mut().zip(lower) {
                    dim.lower = self.index(lower)?;
                }
            }
            PointerBounds::Remap(bounds) => {
                let bounds = self.evaluate_bounds(bounds)?;
                let needed = place.with_bounds(self.b, &bounds).count(self.b);
                self.check_size(target, place.count(self.b), &format!("`{}`", pointer.name), needed)?;
                let spaced =
                    Place { size: place.dims.first().map_or(place.size, |dim| dim.stride), ..place.clone() };
                place.dims = spaced.with_bounds(self.b, &bounds).dims;
            }
        }
        self.describe(descriptor, &place, Holder::Pointer);
        Ok(())
    }

    pub(super) fn associated(&mut self, pointer: ExprId, target: Option<ExprId>) -> Lowered<Value> {
        let is_null = |expr| self.program.constant(expr) == Some(&Constant::Null);
        if is_null(pointer) || target.is_some_and(is_null) {
            return Ok(self.b.bool(false));
        }
        if let Type::Procedure(_) = self.program[pointer].ty {
            let address = self.value(pointer)?;
            let wanted = target.map_or(Ok(address), |target| self.value(target))?;
            return Ok(self.b.and(self.b.is_not_zero(address), self.b.compare(IntTest::Eq, address, wanted)));
        }
        let mut held = self.place(pointer)?;
        let mut associated = self.b.is_not_zero(held.address);
        let Some(target) = target else { return Ok(associated) };
        let (wanted, b) = (self.place(target)?, self.b);
        let equal = |x, y| b.compare(IntTest::Eq, x, y);
        if let (ASSUMED_RANK, Some(descriptor)) = (self.program[pointer].rank, held.descriptor) {
            let same_rank = equal(self.described_rank(descriptor), b.i64(wanted.dims.len() as i64));
            associated = b.and(associated, same_rank);
            let readable = self.or_empty_descriptor(b.select(associated, descriptor, b.null()));
            held = self.described(readable, held.ty, wanted.dims.len() as u8, false)?;
        }
        let mut same = b.and(equal(held.address, wanted.address), b.is_not_zero(held.count(b)));
        for (held, wanted) in held.dims.iter().zip(&wanted.dims) {
            let spaced_alike = b.or(equal(held.stride, wanted.stride), equal(held.extent, b.i64(1)));
            same = b.and(same, b.and(equal(held.extent, wanted.extent), spaced_alike));
        }
        if let Type::Character(..) = held.ty {
            same = b.and(same, b.and(equal(held.size, wanted.size), b.is_not_zero(held.size)));
        }
        if self.is_optional(target) {
            same = b.or(same, b.not(self.present(target)?));
        }
        Ok(b.and(associated, same))
    }

    /// `c_f_pointer`.
    pub(super) fn point_at_address(
        &mut self,
        address: ExprId,
        pointer: ExprId,
        shape: Option<ExprId>,
        lower: Option<ExprId>,
    ) -> Lowered<()> {
        let address = self.c_address(address)?;
        let (descriptor, entity) = self.changed_holder(pointer)?;
        let rank = usize::from(entity.rank());
        let extents = shape.map_or(Ok(Vec::new()), |shape| self.integers(shape, rank))?;
        let lower = lower.map_or(Ok(vec![self.b.i64(1); rank]), |lower| self.integers(lower, rank))?;
        let size = match entity.ty {
            Type::Character(kind, Length::Deferred) => self.b.i64(kind.into()),
            _ => self.held_by(descriptor, entity)?.size,
        };
        let bounds: Vec<_> = lower
            .into_iter()
            .zip(extents)
            .map(|(lower, extent)| (lower, self.b.max(extent, self.b.i64(0))))
            .collect();
        self.describe(
            descriptor,
            &Place::scalar(entity.ty, address, size).with_bounds(self.b, &bounds),
            Holder::Pointer,
        );
        Ok(())
    }

    /// An address given as an integer, or as the `c_ptr` or `c_funptr` that holds it.
    pub(super) fn c_address(&mut self, expr: ExprId) -> Lowered<Value> {
        let number = match self.program[expr].ty {
            Type::Integer(_) => self.index(expr)?,
            _ => {
                let holder = self.place(expr)?;
                self.b.load(IrType::i64(), holder.address)
            }
        };
        Ok(self.b.int_to_address(number))
    }
}
