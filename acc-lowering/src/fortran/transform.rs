//! The transformational intrinsics that move elements about.

use super::character::fill_with_blanks;
use super::derived::Finalize;
use super::inquiry::pick;
use super::*;

/// `values` without the one at position `dim`.
fn without(b: Builder, values: &[Value], dim: Value) -> Vec<Value> {
    let pairs = (0..).zip(values.windows(2));
    pairs.map(|(at, pair)| b.select(b.compare(IntTest::Lt, b.i64(at), dim), pair[0], pair[1])).collect()
}

/// `values` with `new` at position `dim`.
fn replacing(b: Builder, values: &[Value], dim: Value, new: Value) -> Vec<Value> {
    (0..).zip(values).map(|(at, &old)| b.select(b.compare(IntTest::Eq, b.i64(at), dim), new, old)).collect()
}

fn one_of(b: Builder, condition: Value, first: &Place, second: &Place) -> Datum {
    let address = b.select(condition, first.address, second.address);
    Datum::Place(Place { access: Access::Shared, ..first.moved_to(address) })
}

impl<'a> Lowering<'a> {
    pub(super) fn transformation(&mut self, call: Invocation<'a>) -> Lowered<Array<'a>> {
        use Intrinsic::*;
        let number =
            |b: Builder, value| Array::of(call.ty, Datum::Value(b.convert(value, stored_type(call.ty))));
        match call.intrinsic {
            CommandArgumentCount => {
                Ok(number(self.b, self.ask("_FortranAArgumentCount", &[], IrType::i32())))
            }
            SelectedCharKind => self.selected_char_kind(call.at(0)).map(|kind| number(self.b, kind)),
            SelectedIntKind | SelectedRealKind => {
                self.selected_kind(call.intrinsic, call.arguments).map(|kind| number(self.b, kind))
            }
            Repeat => self.repeated(call.at(0), call.at(1)).map(Array::stored),
            Trim => self.trim(call.at(0)).map(Array::stored),
            Transfer => self.transfer(call).map(Array::stored),
            Transpose => {
                let matrix = self.array(call.at(0))?;
                let extents = vec![matrix.extents[1], matrix.extents[0]];
                Ok(matrix.clone().rearranged(extents, move |this, at| matrix.element(this, &[at[1], at[0]])))
            }
            Spread => self.spread(call),
            Cshift => self.circular_shift(call),
            Eoshift => self.end_off_shift(call),
            Reshape => self.reshape(call),
            Pack => self.pack(call).map(Array::stored),
            Unpack => self.unpack(call).map(Array::stored),
            _ => self.refuse(call),
        }
    }

    /// An argument in memory, and the array that says what using it reads.
    fn stored_argument(&mut self, expr: ExprId) -> Lowered<(Place, Array<'a>)> {
        let array = match self.may_be_absent(expr) {
            true => {
                Array { reads: self.own_read(expr).into_iter().collect(), ..Array::stored(self.place(expr)?) }
            }
            false => self.array(expr)?,
        };
        Ok((self.materialized(&array)?, array))
    }

    /// Like [`Self::stored_argument`], as one row without gaps.
    fn flat_argument(&mut self, expr: ExprId) -> Lowered<(Place, Array<'a>)> {
        let (place, array) = self.stored_argument(expr)?;
        let place = self.made_contiguous(place, false)?;
        Ok((place.with_extents(self.b, &[place.count(self.b)]), array))
    }

    fn transfer(&mut self, call: Invocation<'a>) -> Lowered<Place> {
        let source = self.place(call.at(0))?;
        let (source, mold, b) = (self.made_contiguous(source, false)?, self.model_of(call.at(1))?, self.b);
        let bytes = source.bytes(b);
        let mut extents = Vec::new();
        if call.rank > 0 {
            let size = b.max(mold.size, b.i64(1));
            let enough = b.div(b.plus(bytes, b.minus(size, b.i64(1))), size);
            extents.push(b.max(self.optional_value(call.named("size"), enough)?, b.i64(0)));
        }
        let result = self.temporary_like(&mold, &extents)?;
        let (room, copied) = (result.bytes(b), b.min(bytes, result.bytes(b)));
        b.copy_bytes(result.address, source.address, copied);
        let rest = b.minus(room, copied);
        if rest.as_int() != Some(0) {
            b.fill_bytes(b.offset(result.address, copied), 0, rest);
        }
        Ok(result)
    }

    fn spread(&mut self, call: Invocation<'a>) -> Lowered<Array<'a>> {
        let (mut source, b) = (self.array(call.at(0))?, self.b);
        if source.stored.is_none() && !self.frame.on_device {
            source = Array::stored(self.copied(&source)?);
        }
        let dim = self.dimension(call.named("dim"), b.i64(call.rank.into()))?;
        let copies = b.max(self.index(call.at(2))?, b.i64(0));
        let (before, after) =
            ([&source.extents[..], &[copies]].concat(), [&[copies], &source.extents[..]].concat());
        let moved: Vec<_> = (0..)
            .zip(before.into_iter().zip(after))
            .map(|(at, (before, after))| b.select(b.compare(IntTest::Lt, b.i64(at), dim), before, after))
            .collect();
        let extents = replacing(b, &moved, dim, copies);
        Ok(source
            .clone()
            .rearranged(extents, move |this, at| source.element(this, &without(this.b, at, dim))))
    }

    fn circular_shift(&mut self, call: Invocation<'a>) -> Lowered<Array<'a>> {
        let (source, shifts, b) = (self.array(call.at(0))?, self.array(call.at(1))?, self.b);
        let dim = self.dimension(call.named("dim"), b.i64(call.rank.into()))?;
        self.check_shape((call.at(1), &shifts.extents), "`cshift`", &without(b, &source.extents, dim))?;
        let period = b.max(pick(b, &source.extents, dim), b.i64(1));
        let result = source.clone().drawing_on(&shifts);
        Ok(result.rearranged(source.extents.clone(), move |this, at| {
            let (shift, b) = (shifts.value(this, &without(this.b, at, dim))?, this.b);
            // No division depends on the index along `dim`.
            let forward = b.rem(b.plus(b.rem(b.to_i64(shift), period), period), period);
            let index = b.plus(pick(b, at, dim), forward);
            let index = b.select(b.compare(IntTest::Lt, index, period), index, b.minus(index, period));
            source.element(this, &replacing(b, at, dim, index))
        }))
    }

    fn end_off_shift(&mut self, call: Invocation<'a>) -> Lowered<Array<'a>> {
        let ((source, read), shifts, b) =
            (self.stored_argument(call.at(0))?, self.array(call.at(1))?, self.b);
        let dim = self.dimension(call.named("dim"), b.i64(call.rank.into()))?;
        let lines = without(b, &source.extents(), dim);
        self.check_shape((call.at(1), &shifts.extents), "`eoshift`", &lines)?;
        let filler = self.temporary_like(&source, &[])?;
        match source.ty {
            Type::Character(..) => fill_with_blanks(b, &filler),
            _ => b.fill_bytes(filler.address, 0, filler.size),
        }
        let mut read = read.drawing_on(&shifts);
        let (mut boundary, mut present) = (filler.clone(), b.bool(true));
        if let Some(given) = call.named("boundary") {
            let (place, array) = self.stored_argument(given)?;
            self.check_shape((given, &place.extents()), "`eoshift`", &lines)?;
            (present, boundary, read) = (self.presence(given, &place), place, read.drawing_on(&array));
        }
        let extent = pick(b, &source.extents(), dim);
        let result = Array { model: Array::stored(source.clone()).model, ..read };
        Ok(result.rearranged(source.extents(), move |this, at| {
            let others = without(this.b, at, dim);
            let (shift, b) = (shifts.value(this, &others)?, this.b);
            let index = b.plus(pick(b, at, dim), b.to_i64(shift));
            let outside =
                filler.moved_to(b.select(present, boundary.element(b, &others).address, filler.address));
            let inside = source.element(b, &replacing(b, at, dim, index));
            Ok(one_of(b, b.compare(IntTest::UnsignedLt, index, extent), &inside, &outside))
        }))
    }

    fn reshape(&mut self, call: Invocation<'a>) -> Lowered<Array<'a>> {
        let ((source, read), rank, b) = (self.flat_argument(call.at(0))?, usize::from(call.rank), self.b);
        let shape = self.integers(call.at(1), rank)?;
        self.check_new_extents(call.at(1), &shape)?;
        let extents: Vec<_> = shape.into_iter().map(|it| b.max(it, b.i64(0))).collect();
        let pad = call.named("pad").map(|pad| self.flat_argument(pad)).transpose()?;
        let padding = pad
            .as_ref()
            .map_or(b.i64(0), |(pad, _)| b.select(b.is_zero(pad.address), b.i64(0), pad.count(b)));
        let short = b.and(b.is_zero(padding), b.compare(IntTest::Lt, source.count(b), b.product(&extents)));
        self.fail_if(short, "the source of `reshape` has too few elements")?;
        if pad.is_none() && call.named("order").is_none() {
            return Ok(Array::stored(source.with_extents(b, &extents)).drawing_on(&read));
        }
        let steps = self.reshape_steps(&extents, call.named("order"))?;
        let (pad, pad_read) = pad.unwrap_or_else(|| (source.clone(), read.clone()));
        let result = Array::stored(source.clone()).drawing_on(&read).drawing_on(&pad_read);
        Ok(result.rearranged(extents, move |this, at| {
            let b = this.b;
            let position = at
                .iter()
                .zip(&steps)
                .fold(b.i64(0), |sum, (&index, &step)| b.plus(sum, b.times(index, step)));
            let beyond = b.minus(position, source.count(b));
            let padded = pad.element(b, &[b.rem(beyond, b.max(padding, b.i64(1)))]);
            Ok(one_of(b, b.compare(IntTest::Lt, beyond, b.i64(0)), &source.element(b, &[position]), &padded))
        }))
    }

    /// How far in the source one step along each dimension of the result goes.
    fn reshape_steps(&mut self, extents: &[Value], order: Option<ExprId>) -> Lowered<Vec<Value>> {
        let b = self.b;
        let mut dims: Vec<_> = (1..=extents.len()).map(|dim| b.i64(dim as i64)).collect();
        if let Some(order) = order {
            let given = self.may_be_left_out(order).then(|| self.place(order)).transpose()?;
            let present = given.map_or(b.bool(true), |given| self.presence(order, &given));
            let types = vec![IrType::i64(); dims.len()];
            dims = self.choose(present, &types, |this| this.integers(order, extents.len()), |_| Ok(dims))?;
            self.check_permutation(order, &dims)?;
        }
        let (mut steps, mut step) = (vec![b.i64(0); extents.len()], b.i64(1));
        for dim in dims {
            let dim = b.minus(dim, b.i64(1));
            steps = replacing(b, &steps, dim, step);
            step = b.times(step, pick(b, extents, dim));
        }
        Ok(steps)
    }

    /// Visits the elements in order. `body` gets the indices, the mask's element, and how many were true before it.
    /// Gives how many were true.
    fn under_mask(
        &mut self,
        extents: &[Value],
        mask: &Place,
        mut body: impl FnMut(&mut Self, &[Value], Value, Value) -> Lowered<()>,
    ) -> Lowered<Value> {
        let counter = self.spill(self.b.i64(0));
        self.ordered_loops(extents, &mut |this, at| {
            let b = this.b;
            let (chosen, count) = (mask.element(b, at).load(b), b.load(IrType::i64(), counter));
            b.store(b.plus(count, b.to_i64(chosen)), counter);
            body(this, at, chosen, count)
        })?;
        Ok(self.b.load(IrType::i64(), counter))
    }

    fn put_element(&mut self, to: &Place, from: &Array<'a>, at: &[Value]) -> Lowered<()> {
        let element = from.element(self, at)?;
        self.initialize_element(to, &element)
    }

    fn pack(&mut self, call: Invocation<'a>) -> Lowered<Place> {
        let (source, mask, b) = (self.array(call.at(0))?, self.place(call.at(1))?, self.b);
        self.check_shape((call.at(1), &mask.extents()), "`pack`", &source.extents)?;
        let count = self.under_mask(&source.extents, &mask, |_, _, _, _| Ok(()))?;
        let vector = call
            .named("vector")
            .map(|it| self.place(it).map(|place| (self.presence(it, &place), place)))
            .transpose()?;
        if let (Some(expr), Some((present, vector))) = (call.named("vector"), &vector) {
            self.when(*present, |this| this.check_size(expr, vector.count(this.b), "`pack`", count))?;
        }
        let size = vector
            .as_ref()
            .map_or(count, |(present, it)| b.select(*present, b.max(it.count(b), count), count));
        let model = self.element_model(&source)?;
        let result = self.temporary_like(&model, &[size])?;
        self.under_mask(&source.extents, &mask, |this, at, chosen, position| {
            this.when(chosen, |this| this.put_element(&result.element(this.b, &[position]), &source, at))
        })?;
        if let Some((_, vector)) = vector {
            self.repeat(b.minus(size, count), |this, index| {
                let at = [this.b.plus(count, index)];
                this.put_element(&result.element(this.b, &at), &Array::stored(vector), &at)
            })?;
        }
        self.destroy_later(&result, Finalize::No);
        Ok(result)
    }

    fn unpack(&mut self, call: Invocation<'a>) -> Lowered<Place> {
        let (vector, mask, field) =
            (self.array(call.at(0))?, self.place(call.at(1))?, self.array(call.at(2))?);
        if self.options.checks.bounds {
            self.check_conformance((call.at(1), &mask.extents()), (call.at(2), &field.extents))?;
            let count = self.under_mask(&mask.extents(), &mask, |_, _, _, _| Ok(()))?;
            self.check_size(call.at(0), vector.extents[0], "`unpack`", count)?;
        }
        let model = self.element_model(&vector)?;
        let result = self.temporary_like(&model, &mask.extents())?;
        self.under_mask(&mask.extents(), &mask, |this, at, chosen, position| {
            let to = result.element(this.b, at);
            this.either(
                chosen,
                |this| this.put_element(&to, &vector, &[position]),
                |this| this.put_element(&to, &field, at),
            )
        })?;
        self.destroy_later(&result, Finalize::No);
        Ok(result)
    }
}
