//! Shapes, sizes and lengths that must agree.

use super::*;

impl<'a> Lowering<'a> {
    /// Two arrays of one rank have the same extents. A scalar conforms with anything.
    pub fn check_conformance(&mut self, one: (ExprId, &[Value]), other: (ExprId, &[Value])) -> Lowered<()> {
        if !self.options.checks.bounds {
            return Ok(());
        }
        if one.1.is_empty() || other.1.is_empty() {
            return Ok(());
        }
        let b = self.b;
        // Programs are careless about the shapes of empty arrays, and come to no harm.
        let has_elements = b.or(b.is_not_zero(b.product(one.1)), b.is_not_zero(b.product(other.1)));
        self.when(has_elements, |this| {
            let mut pairs = (1..).zip(one.1.iter().zip(other.1));
            pairs.try_for_each(|(number, (&first, &second))| {
                this.check_extents((one.0, number, first), (other.0, number, second))
            })
        })
    }

    /// Each is an array, one of its dimensions counted from 1, and the extent there. It needs no option, since
    /// it costs `matmul` nothing.
    pub fn check_extents(
        &mut self,
        one: (ExprId, usize, Value),
        other: (ExprId, usize, Value),
    ) -> Lowered<()> {
        if one.2 == other.2 {
            return Ok(());
        }
        let [first, second] = [one, other].map(|(expr, number, _)| {
            format!("{} has extent {NUMBER} in dimension {number}", self.quoted(expr))
        });
        let message = format!("the shapes do not conform: {first}, but {second}");
        self.fail_with(self.b.compare(IntTest::Ne, one.2, other.2), &message, &[one.2, other.2])
    }

    /// The operands of an elemental operation, of which those that may be absent come last.
    pub fn check_operands(&mut self, operands: &[(ExprId, Array<'a>)]) -> Lowered<()> {
        let mut arrays = operands.iter().filter(|(_, array)| !array.extents.is_empty());
        let Some((first, model)) = arrays.next().filter(|_| self.options.checks.bounds) else {
            return Ok(());
        };
        let presence = |this: &Self, expr, array: &Array| {
            array.stored.as_ref().map_or(this.b.bool(true), |place| this.presence(expr, place))
        };
        for (other, array) in arrays {
            let both = self.b.and(presence(self, *first, model), presence(self, *other, array));
            self.when(both, |this| {
                this.check_conformance((*first, &model.extents), (*other, &array.extents))
            })?;
        }
        Ok(())
    }

    pub fn check_mask(&mut self, expr: ExprId, array: &Array, mask: &Array) -> Lowered<()> {
        self.check_shape((expr, &array.extents), "the mask of `where`", &mask.extents)
    }

    /// An array, which may be absent, has the extents that `user` needs.
    pub fn check_shape(
        &mut self,
        (argument, given): (ExprId, &[Value]),
        user: &str,
        needed: &[Value],
    ) -> Lowered<()> {
        if !self.options.checks.bounds {
            return Ok(());
        }
        let mut present = self.b.bool(true);
        if self.may_be_absent(argument) {
            // It is evaluated a second time, which a function would notice.
            if self.program.any_part(argument, |part| matches!(self.program[part].kind, ExprKind::Call(_))) {
                return Ok(());
            }
            let place = self.place(argument)?;
            present = self.presence(argument, &place);
        }
        for (number, (&has, &needs)) in (1..).zip(given.iter().zip(needed)) {
            let message = format!(
                "{} has extent {NUMBER} in dimension {number}, but {user} needs {NUMBER}",
                self.quoted(argument)
            );
            self.fail_with(
                self.b.and(present, self.b.compare(IntTest::Ne, has, needs)),
                &message,
                &[has, needs],
            )?;
        }
        Ok(())
    }

    /// `user` takes `needed` elements from an array that has `size`.
    pub fn check_size(&mut self, array: ExprId, size: Value, user: &str, needed: Value) -> Lowered<()> {
        if !self.options.checks.bounds {
            return Ok(());
        }
        // An assumed size is negative.
        let message = format!("{} has {NUMBER} elements, but {user} needs {NUMBER}", self.quoted(array));
        self.fail_with(self.b.compare(IntTest::UnsignedLt, size, needed), &message, &[size, needed])
    }

    pub fn check_new_extents(&mut self, shape: ExprId, extents: &[Value]) -> Lowered<()> {
        for &extent in extents.iter().filter(|_| self.options.checks.bounds) {
            let message = format!("the shape {} has the negative extent {NUMBER}", self.quoted(shape));
            self.fail_with(self.b.compare(IntTest::Lt, extent, self.b.i64(0)), &message, &[extent])?;
        }
        Ok(())
    }

    /// The `order` of `reshape` names each dimension once.
    pub fn check_permutation(&mut self, order: ExprId, dims: &[Value]) -> Lowered<()> {
        for (position, &dim) in dims.iter().enumerate().filter(|_| self.options.checks.bounds) {
            let (b, rank) = (self.b, dims.len());
            let outside = b.compare(IntTest::UnsignedGe, b.sub(dim, b.i64(1)), b.i64(rank as i64));
            let wrong = dims[..position]
                .iter()
                .fold(outside, |any, &earlier| b.or(any, b.compare(IntTest::Eq, earlier, dim)));
            let message = format!(
                "the order {} is no permutation of 1 to {rank}: its element {} is {NUMBER}",
                self.quoted(order),
                position + 1
            );
            self.fail_with(wrong, &message, &[dim])?;
        }
        Ok(())
    }

    /// A string has as many bytes as `other`, which `what` names. Other types pass.
    pub fn check_length(
        &mut self,
        (expr, string): (ExprId, &Place),
        what: &str,
        other: Value,
    ) -> Lowered<()> {
        let (Type::Character(kind, _), true) = (string.ty, self.options.checks.bounds) else { return Ok(()) };
        let b = self.b;
        let is_deferred =
            self.holding_entity(expr).is_some_and(|it| matches!(it.ty, Type::Character(_, Length::Deferred)));
        let has_length =
            if is_deferred || self.is_optional(expr) { self.presence(expr, string) } else { b.bool(true) };
        let differs = b.and(has_length, b.compare(IntTest::Ne, string.size, other));
        let message = format!("{} has length {NUMBER}, but {what} has length {NUMBER}", self.quoted(expr));
        self.fail_with(differs, &message, &[string.size, other].map(|bytes| b.div(bytes, b.i64(kind.into()))))
    }

    /// A pointer, or an allocatable or assumed-shape dummy, whose length is a constant.
    pub fn check_held_length(&mut self, holder: &Entity, target: (ExprId, &Place)) -> Lowered<()> {
        match holder.ty {
            Type::Character(_, Length::Constant(_)) => {
                self.check_length(target, &format!("`{}`", holder.name), self.size_of(holder.ty))
            }
            _ => Ok(()),
        }
    }

    /// An array may take its elements from any sequence of characters.
    pub fn check_dummy_length(
        &mut self,
        dummy: &Variable,
        place: &Place,
        given: Value,
        present: Value,
    ) -> Lowered<()> {
        let (Type::Character(kind, Length::Constant(_) | Length::Expr(_)), 0, true) =
            (dummy.ty, dummy.rank(), self.options.checks.bounds)
        else {
            return Ok(());
        };
        let b = self.b;
        let declared = b.div(place.size, b.i64(kind.into()));
        let message = format!(
            "`{}` has length {NUMBER}, but its actual argument has only {NUMBER} characters",
            dummy.name
        );
        self.fail_with(b.and(present, b.compare(IntTest::Lt, given, declared)), &message, &[declared, given])
    }
}
