//! What is disassociated, unallocated or absent has a null address, and no data.

use super::*;

impl<'a> Lowering<'a> {
    pub fn check_exists(&mut self, entity: &Entity, is_optional: bool, address: Value) -> Lowered<()> {
        if !self.options.checks.pointers {
            return Ok(());
        }
        let reasons =
            [(is_optional, "present"), (entity.pointer, "associated"), (entity.allocatable, "allocated")];
        let reasons: Vec<_> =
            reasons.into_iter().filter_map(|(applies, state)| applies.then_some(state)).collect();
        if reasons.is_empty() {
            return Ok(());
        }
        self.fail_if(
            self.b.is_zero(address),
            &format!("`{}` is used, but it is not {}", entity.name, reasons.join(" or not ")),
        )
    }

    /// `place` is that of `expr`, whose data is about to be used.
    pub fn check_data(&mut self, expr: ExprId, place: &Place) -> Lowered<()> {
        if !self.options.checks.pointers || matches!(place.ty, Type::Procedure(_)) {
            return Ok(());
        }
        let variable = self.program.whole_variable(expr).map(|id| &self.program[id].entity);
        match self.holding_entity(expr).or(variable) {
            Some(entity) => self.check_exists(entity, self.is_optional(expr), place.address),
            None => Ok(()),
        }
    }

    /// The same for the variable of an assignment that will not allocate it.
    pub fn check_target(&mut self, target: ExprId, place: &Place) -> Lowered<()> {
        match self
            .holding_entity(target)
            .filter(|entity| entity.allocatable && self.options.checks.allocation)
        {
            Some(entity) => self.fail_if(
                self.b.is_zero(place.address),
                &format!("`{}` is assigned to, but it is not allocated", entity.name),
            ),
            None => self.check_data(target, place),
        }
    }

    /// [`Self::evaluate`], for the value.
    pub fn existing(&mut self, expr: ExprId) -> Lowered<Datum> {
        let datum = self.evaluate(expr)?;
        if let Datum::Place(place) = &datum {
            self.check_data(expr, place)?;
        }
        Ok(datum)
    }

    /// [`Self::place`], for the data.
    pub fn existing_place(&mut self, expr: ExprId) -> Lowered<Place> {
        let place = self.place(expr)?;
        self.check_data(expr, &place).map(|()| place)
    }

    /// An optional dummy takes what has no data as absent.
    pub fn actual_place(&mut self, dummy: &Variable, actual: ExprId) -> Lowered<Place> {
        // Assumed type and rank is how a library's interface takes anything at all.
        let takes_anything = dummy.ty == Type::Assumed && dummy.rank() == ASSUMED_RANK;
        if dummy.optional || takes_anything { self.place(actual) } else { self.existing_place(actual) }
    }

    /// A procedure that is called, or passed to a dummy that is neither optional nor a pointer.
    pub fn check_procedure(&mut self, procedure: ExprId, address: Value) -> Lowered<()> {
        match self.program.designator(procedure).and_then(|it| self.program.whole_entity(it)) {
            Some(entity) => self.check_exists(entity, self.is_optional(procedure), address),
            None => Ok(()),
        }
    }

    /// Says, once for each place in the program, that an argument was copied.
    pub fn warn_of_copy(&mut self, actual: ExprId, place: &Place) -> Lowered<()> {
        const STANDARD_ERROR: i32 = 2;
        if !self.options.checks.array_temporaries
            || self.frame.on_device
            || place.contiguous
            || place.dims.is_empty()
        {
            return Ok(());
        }
        let (b, warned) = (self.b, self.zeroed_global("check.warned", 1, false));
        let copied = b.and(b.not(self.is_contiguous(place)), b.is_not_zero(place.address));
        let at = self.sources.location(self.span);
        let message = format!(
            "{}:{}: warning: {} has gaps, so a copy of it is passed\n",
            at.file,
            at.line,
            self.quoted(actual)
        );
        self.when(b.and(copied, b.is_zero(b.load(IrType::i8(), warned))), |this| {
            let (b, text) = (this.b, this.string(message.as_bytes()));
            b.store(b.int(IrType::i8(), 1), warned);
            this.ask("write", &[b.i32(STANDARD_ERROR), text.address, text.size], IrType::i64());
            Ok(())
        })
    }
}
