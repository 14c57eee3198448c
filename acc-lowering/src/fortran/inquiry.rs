//! The intrinsics that ask about an object and do not read its value.

use super::descriptor::MAX_RANK;
use super::*;

/// The value at a position, counted from 0, that the compiler may not know.
pub(super) fn pick(b: Builder, values: &[Value], position: Value) -> Value {
    let others = (1..).zip(&values[1..]);
    others.fold(values[0], |picked, (at, &value)| {
        b.select(b.compare(IntTest::Eq, position, b.i64(at)), value, picked)
    })
}

impl<'a> Lowering<'a> {
    /// False for an optional that is absent, and for what is unallocated or disassociated.
    pub(super) fn presence(&self, expr: ExprId, place: &Place) -> Value {
        if self.may_be_absent(expr) { self.b.is_not_zero(place.address) } else { self.b.bool(true) }
    }

    pub(super) fn present(&mut self, expr: ExprId) -> Lowered<Value> {
        let Some(id) = self.program.whole_variable(expr) else { return Ok(self.b.bool(true)) };
        let address = match self.binding(id)? {
            Binding::Data(place) => place.address,
            Binding::Descriptor(address) => address,
            Binding::Value(address) if address.ty().is_ptr() => address,
            Binding::Value(_) => return Ok(self.b.bool(true)),
        };
        Ok(self.b.is_not_zero(address))
    }

    pub(super) fn assumed_rank_size(&mut self, descriptor: Value) -> Lowered<Value> {
        let size =
            self.carrying(self.described_rank(descriptor), &[self.b.i64(1)], |this, index, size| {
                Ok(vec![this.b.times(size[0], this.described_dim(descriptor, index).extent)])
            })?;
        Ok(size[0])
    }

    /// A scalar, with no meaningful address, that has the type and size of an expression's elements.
    pub(super) fn model_of(&mut self, expr: ExprId) -> Lowered<Place> {
        let Expr { ty, rank, .. } = self.program[expr];
        if self.program.layout(ty).is_some() && !ty.is_polymorphic() {
            return Ok(self.place_at(ty, self.b.null()));
        }
        if rank == 0 || self.may_be_absent(expr) {
            return Ok(Place { dims: Vec::new(), ..self.place(expr)? });
        }
        let array = self.array(expr)?;
        self.element_model(&array)
    }

    pub(super) fn inquiry(&mut self, call: Invocation<'a>) -> Lowered<Datum> {
        if call.rank > 0 {
            return self.for_each_dimension(call).map(Datum::Place);
        }
        let answer = self.scoped(|this| this.scalar_inquiry(call))?;
        let number = matches!(call.ty, Type::Integer(_));
        Ok(Datum::Value(if number { self.b.convert(answer, stored_type(call.ty)) } else { answer }))
    }

    fn scalar_inquiry(&mut self, call: Invocation<'a>) -> Lowered<Value> {
        use Intrinsic::*;
        let (subject, b) = (call.at(0), self.b);
        let Expr { ty, rank, .. } = self.program[subject];
        Ok(match call.intrinsic {
            Allocated => b.is_not_zero(self.place(subject)?.address),
            Associated => self.associated(subject, call.named("target"))?,
            Present => self.present(subject)?,
            Len => length_of(b, &self.model_of(subject)?),
            StorageSize if matches!(ty, Type::Class(_)) && self.holding_entity(subject).is_some() => {
                let held = self.place(subject)?;
                b.times(b.select(b.is_zero(held.address), self.size_of(ty), held.size), b.i64(8))
            }
            StorageSize => b.times(self.model_of(subject)?.size, b.i64(8)),
            Loc if matches!(ty, Type::Procedure(_)) => b.address_to_int(self.procedure_target(subject)?),
            Loc => b.address_to_int(self.place(subject)?.address),
            SameTypeAs | ExtendsTypeOf => {
                let (object, other) = (self.place(subject)?, self.place(call.at(1))?);
                let (object, other) = (self.current_type(&object)?, self.current_type(&other)?);
                match call.intrinsic {
                    SameTypeAs => b.and(b.compare(IntTest::Eq, object, other), b.is_not_zero(object)),
                    // Every type extends that of a `class(*)` that holds nothing.
                    _ => b.or(b.is_zero(other), self.extends(object, other)),
                }
            }
            _ if rank == ASSUMED_RANK => self.assumed_rank_inquiry(call)?,
            Rank => b.i64(rank.into()),
            // A part of each element is not, even where the elements have no other part.
            IsContiguous
                if self.program.designator(subject).is_some_and(|it| self.is_part_of_elements(it)) =>
            {
                b.bool(false)
            }
            IsContiguous => {
                let place = self.place(subject)?;
                self.is_contiguous(&place)
            }
            _ => {
                let answers = self.dimension_answers(call)?;
                self.of_dimension(
                    call,
                    b.i64(rank.into()),
                    |this, index| pick(this.b, &answers, index),
                    |this| Ok(this.b.product(&answers)),
                )?
            }
        })
    }

    fn is_part_of_elements(&self, designator: &Designator) -> bool {
        matches!(designator.steps.last(), Some(&Step::Component { of, index }) if self.program[of].components[index].rank() == 0)
    }

    /// The `dim` of an intrinsic, counted from 0.
    pub(super) fn dimension(&mut self, dim: Option<ExprId>, rank: Value) -> Lowered<Value> {
        let b = self.b;
        let dim = b.minus(self.optional_value(dim, b.i64(1))?, b.i64(1));
        let outside = b.or(b.compare(IntTest::Lt, dim, b.i64(0)), b.compare(IntTest::Ge, dim, rank));
        self.fail_if(outside, "`dim` is not a dimension of the array")?;
        Ok(dim)
    }

    /// The answer for the dimension that `dim` names; or the `whole` size, if `dim` is left out or absent.
    fn of_dimension(
        &mut self,
        call: Invocation<'a>,
        rank: Value,
        answer: impl FnOnce(&Self, Value) -> Value,
        whole: impl FnOnce(&mut Self) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let Some(dim) = call.named("dim") else { return whole(self) };
        let one = |this: &mut Self| this.dimension(Some(dim), rank).map(|index| answer(this, index));
        if call.intrinsic != Intrinsic::Size || !self.may_be_absent(dim) {
            return one(self);
        }
        let given = self.place(dim)?;
        let located =
            |this: &mut Self| Ok(vec![this.with_overrides(vec![(dim, Datum::Place(given.clone()))], one)?]);
        Ok(self
            .choose(self.presence(dim, &given), &[IrType::i64()], located, |this| Ok(vec![whole(this)?]))?[0])
    }

    /// What `size`, `shape`, `lbound` or `ubound` says of a dimension.
    fn dimension_answer(&self, intrinsic: Intrinsic, (lower, extent): (Value, Value)) -> Value {
        let b = self.b;
        let lower = || b.select(b.is_zero(extent), b.i64(1), lower);
        match intrinsic {
            Intrinsic::Lbound => lower(),
            Intrinsic::Ubound => b.plus(b.minus(lower(), b.i64(1)), extent),
            _ => extent,
        }
    }

    fn dimension_answers(&mut self, call: Invocation<'a>) -> Lowered<Vec<Value>> {
        if self.program[call.at(0)].rank == 0 {
            return Ok(Vec::new());
        }
        let bounds = self.scoped(|this| Ok(this.array(call.at(0))?.bounds(this.b)))?;
        Ok(bounds.into_iter().map(|bounds| self.dimension_answer(call.intrinsic, bounds)).collect())
    }

    fn assumed_rank_descriptor(&mut self, call: Invocation<'a>) -> Lowered<(Value, Value)> {
        let place = self.place(call.at(0))?;
        place.descriptor.map_or_else(|| self.refuse(call), |descriptor| Ok((descriptor, place.size)))
    }

    fn assumed_rank_answer(&self, call: Invocation, descriptor: Value, index: Value) -> Value {
        let dim = self.described_dim(descriptor, index);
        // C's descriptors count from 0.
        let lower = if self.holding_entity(call.at(0)).is_some() { dim.lower } else { self.b.i64(1) };
        self.dimension_answer(call.intrinsic, (lower, dim.extent))
    }

    fn assumed_rank_inquiry(&mut self, call: Invocation<'a>) -> Lowered<Value> {
        let (descriptor, size) = self.assumed_rank_descriptor(call)?;
        let rank = self.described_rank(descriptor);
        match call.intrinsic {
            Intrinsic::Rank => Ok(rank),
            Intrinsic::IsContiguous => self.is_described_contiguous(descriptor, size),
            _ => self.of_dimension(
                call,
                rank,
                |this, index| this.assumed_rank_answer(call, descriptor, index),
                |this| this.assumed_rank_size(descriptor),
            ),
        }
    }

    pub(super) fn is_described_contiguous(&mut self, descriptor: Value, size: Value) -> Lowered<Value> {
        let start = [self.b.bool(true), size];
        let end = self.carrying(self.described_rank(descriptor), &start, |this, index, carried| {
            let (b, dim, expected) = (this.b, this.described_dim(descriptor, index), carried[1]);
            let dense = b.or(
                b.compare(IntTest::Eq, dim.extent, b.i64(1)),
                b.compare(IntTest::Eq, dim.stride, expected),
            );
            Ok(vec![b.and(carried[0], dense), b.times(expected, dim.extent)])
        })?;
        Ok(self.b.or(end[0], self.b.is_zero(end[1])))
    }

    /// `shape`, `lbound` or `ubound` of all dimensions.
    fn for_each_dimension(&mut self, call: Invocation<'a>) -> Lowered<Place> {
        let store = |b: Builder, result: &Place, index, answer| {
            result.element(b, &[index]).store(b, b.convert(answer, stored_type(call.ty)))
        };
        if self.program[call.at(0)].rank != ASSUMED_RANK {
            let answers = self.dimension_answers(call)?;
            let result = self.temporary(call.ty, &[self.b.i64(answers.len() as i64)])?;
            (0..).zip(answers).for_each(|(index, answer)| store(self.b, &result, self.b.i64(index), answer));
            return Ok(result);
        }
        let (descriptor, _) = self.assumed_rank_descriptor(call)?;
        let (result, rank) =
            (self.temporary(call.ty, &[self.b.i64(MAX_RANK.into())])?, self.described_rank(descriptor));
        self.repeat(rank, |this, index| {
            store(this.b, &result, index, this.assumed_rank_answer(call, descriptor, index));
            Ok(())
        })?;
        Ok(result.with_extents(self.b, &[rank]))
    }
}
