//! The intrinsics that reduce an array, or each line of it along a dimension.

use super::*;

/// The array that is reduced, and which of its elements count.
#[derive(Clone)]
struct Selection<'a> {
    array: Array<'a>,
    mask: Option<Array<'a>>,
}

impl<'a> Selection<'a> {
    /// Runs `body` on the element at `at`, if that counts.
    fn visit(
        &self,
        this: &mut Lowering<'a>,
        at: &[Value],
        body: impl FnOnce(&mut Lowering<'a>, Datum) -> Lowered<()>,
    ) -> Lowered<()> {
        let counts = self.mask.as_ref().map_or(Ok(this.b.bool(true)), |mask| mask.value(this, at))?;
        this.when(counts, |this| self.array.element(this, at).and_then(|element| body(this, element)))
    }

    /// The line along dimension `dim`, counted from 0, through the indices `others`.
    fn line(&self, b: Builder, dim: Value, others: &[Value]) -> Selection<'a> {
        let extents = &self.array.extents;
        let is = |position: usize| b.compare(IntTest::Eq, dim, b.i64(position as i64));
        let length = (1..extents.len())
            .fold(extents[0], |length, position| b.select(is(position), extents[position], length));
        let line = |array: &Array<'a>| {
            let (whole, others) = (array.clone(), others.to_vec());
            array.rearranged(vec![length], move |this, along| {
                let b = this.b;
                let index = |position: usize| {
                    let test = |test| b.compare(test, b.i64(position as i64), dim);
                    let [before, after] =
                        [position, position.wrapping_sub(1)].map(|it| *others.get(it).unwrap_or(&along[0]));
                    b.select(test(IntTest::Eq), along[0], b.select(test(IntTest::Lt), before, after))
                };
                whole.element(this, &(0..=others.len()).map(index).collect::<Vec<_>>())
            })
        };
        Selection { array: line(&self.array), mask: self.mask.as_ref().map(line) }
    }
}

/// What `findloc`, `maxloc` and `minloc` look for.
#[derive(Clone)]
struct Search {
    /// How an element compares with `value`, or with the best so far, if it is to be taken.
    test: Comparison,
    value: Option<Datum>,
    back: Value,
}

impl<'a> Lowering<'a> {
    pub(super) fn reduction(&mut self, call: Invocation<'a>) -> Lowered<Array<'a>> {
        let array = self.array(call.at(0))?;
        let mask = call.named("mask").filter(|_| call.intrinsic.position("mask") != Some(0));
        let whole = Selection { array, mask: mask.map(|mask| self.given_or(mask, true)).transpose()? };
        if let (Some(expr), Some(mask)) = (mask, &whole.mask) {
            self.check_shape(
                (expr, &mask.extents),
                &format!("`{}`", call.intrinsic.name()),
                &whole.array.extents,
            )?;
        }
        let search = self.search_of(call)?;
        let Some(dim) = call.named("dim") else {
            return match &search {
                Some(search) if call.rank > 0 => self.location_array(call.ty, &whole, search),
                _ => Ok(Array::of(call.ty, self.reduce(call, &whole, search.as_ref())?)),
            };
        };
        if call.rank == 0 {
            return Ok(Array::of(call.ty, self.reduce(call, &whole, search.as_ref())?));
        }
        let b = self.b;
        let dim = self.dimension(Some(dim), b.i64(whole.array.extents.len() as i64))?;
        let kept = |(position, pair): (i64, &[Value])| {
            b.select(b.compare(IntTest::Lt, b.i64(position), dim), pair[0], pair[1])
        };
        let (extents, lines) = ((0..).zip(whole.array.extents.windows(2)).map(kept).collect(), whole.clone());
        let result = Array::computed(call.ty, extents, move |this, at| {
            this.reduce(call, &lines.line(this.b, dim, at), search.as_ref())
        });
        Ok(whole.mask.iter().fold(result.drawing_on(&whole.array), Array::drawing_on))
    }

    /// A logical argument, which has the value `default` if it is absent.
    fn given_or(&mut self, argument: ExprId, default: bool) -> Lowered<Array<'a>> {
        if !self.may_be_left_out(argument) {
            return self.array(argument);
        }
        let place = self.place(argument)?;
        let mut array = Array::computed(place.ty, place.extents(), move |this, at| {
            let given = |this: &mut Self| Ok(place.element(this.b, at).load(this.b));
            this.value_if(this.b.is_not_zero(place.address), given, this.b.bool(default)).map(Datum::Value)
        });
        array.reads = self.every_read(argument);
        Ok(array)
    }

    fn search_of(&mut self, call: Invocation<'a>) -> Lowered<Option<Search>> {
        let strings = matches!(call.ty, Type::Character(..));
        let test = match call.intrinsic {
            Intrinsic::Findloc => Comparison::Eq,
            Intrinsic::Maxloc => Comparison::Gt,
            Intrinsic::Minloc => Comparison::Lt,
            Intrinsic::Maxval if strings => Comparison::Gt,
            Intrinsic::Minval if strings => Comparison::Lt,
            _ => return Ok(None),
        };
        let value = match call.named("value") {
            Some(value) if is_value_type(self.program[value].ty) => Some(Datum::Value(self.value(value)?)),
            Some(value) => {
                Some(Datum::Place(self.place(value).and_then(|place| self.copied(&Array::stored(place)))?))
            }
            None => None,
        };
        let back = call
            .named("back")
            .map_or(Ok(self.b.bool(false)), |back| self.given_or(back, false)?.value(self, &[]))?;
        Ok(Some(Search { test, value, back }))
    }

    fn reduce(
        &mut self,
        call: Invocation<'a>,
        selection: &Selection<'a>,
        search: Option<&Search>,
    ) -> Lowered<Datum> {
        use Intrinsic::*;
        if let Some(search) = search {
            let (position, best) = self.locate_element(selection, search)?;
            let strings = matches!(call.ty, Type::Character(..));
            return Ok(if strings {
                Datum::Place(best)
            } else {
                Datum::Value(self.b.convert(position[0], stored_type(call.ty)))
            });
        }
        let operation = match call.intrinsic {
            All => ReduceOp::And,
            Any => ReduceOp::Or,
            Parity => ReduceOp::Neqv,
            Iall => ReduceOp::Iand,
            Iany => ReduceOp::Ior,
            Iparity => ReduceOp::Ieor,
            Product => ReduceOp::Multiply,
            Maxval => ReduceOp::Max,
            Minval => ReduceOp::Min,
            Norm2 => return self.norm(selection).map(Datum::Value),
            _ => ReduceOp::Add,
        };
        let result = self.accumulate(operation, call.ty, selection, &|this, element| {
            Ok(this.converted(element, call.ty))
        })?;
        if let (Maxval | Minval, Type::Real(kind)) = (call.intrinsic, call.ty) {
            return self.unless_degenerate(result, operation, kind, selection).map(Datum::Value);
        }
        Ok(Datum::Value(result))
    }

    /// Combines `term` of each element that counts.
    fn accumulate(
        &mut self,
        operation: ReduceOp,
        ty: Type,
        selection: &Selection<'a>,
        term: &dyn Fn(&mut Self, Value) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let accumulator = Accumulator { operation, place: self.temporary(ty, &[])? };
        accumulator.place.store(self.b, self.identity(operation, ty));
        self.reducing_loops(&selection.array.extents, Some(&accumulator), &mut |this, at, so_far| {
            let so_far = so_far.unwrap_or(&accumulator.place);
            selection.visit(this, at, |this, element| {
                let term = term(this, this.value_of(&element))?;
                so_far.store(this.b, this.combine(operation, ty, so_far.load(this.b), term));
                Ok(())
            })
        })?;
        Ok(accumulator.place.load(self.b))
    }

    /// A real maximum that is still minus infinity is `-huge` if no element counts, and NaN if all that do are NaN.
    fn unless_degenerate(
        &mut self,
        result: Value,
        operation: ReduceOp,
        kind: u8,
        selection: &Selection<'a>,
    ) -> Lowered<Value> {
        let (b, ty) = (self.b, result.ty());
        let huge = self.huge(Type::Real(kind));
        let of_nothing = if operation == ReduceOp::Max { self.negate(huge) } else { huge };
        let untouched = b.compare_floats(FloatTest::Eq, result, self.identity(operation, Type::Real(kind)));
        let examine = |this: &mut Self| {
            let outcome = this.spill(of_nothing);
            this.ordered_loops(&selection.array.extents, &mut |this, at| {
                selection.visit(this, at, |this, element| {
                    let (b, so_far) = (this.b, this.b.load(ty, outcome));
                    b.store(
                        b.select(
                            b.compare_floats(FloatTest::Eq, so_far, result),
                            so_far,
                            this.value_of(&element),
                        ),
                        outcome,
                    );
                    Ok(())
                })
            })?;
            Ok(this.b.load(ty, outcome))
        };
        self.value_if(untouched, examine, result)
    }

    /// Scaled by the largest element, so that squares neither overflow nor vanish.
    fn norm(&mut self, selection: &Selection<'a>) -> Lowered<Value> {
        let ty = selection.array.ty;
        let largest =
            self.accumulate(ReduceOp::Max, ty, selection, &|this, x| Ok(this.b.apply("math.absf", &[x])))?;
        let b = self.b;
        let is = |test, number| b.compare_floats(test, largest, b.float(largest.ty(), number));
        let limit = if ty == Type::Real(4) { 1e12 } else { 1e100 };
        let extreme = b.or(is(FloatTest::Gt, limit), is(FloatTest::Lt, 1.0 / limit));
        let usable = b.and(is(FloatTest::Gt, 0.0), is(FloatTest::Lt, f64::INFINITY));
        let scale = b.select(b.and(extreme, usable), largest, b.float(largest.ty(), 1.0));
        let squares = self.accumulate(ReduceOp::Add, ty, selection, &|this, x| {
            let scaled = this.b.div(x, scale);
            Ok(this.b.mul(scaled, scaled))
        })?;
        Ok(self.b.mul(scale, self.b.apply("math.sqrt", &[squares])))
    }

    /// The subscripts, from 1, of the element that is sought, or zeros; and the largest or smallest value.
    fn locate_element(&mut self, selection: &Selection<'a>, search: &Search) -> Lowered<(Vec<Value>, Place)> {
        let (ty, extents) = (selection.array.ty, &selection.array.extents);
        let model = self.element_model(&selection.array)?;
        let best = self.temporary_like(&model, &[])?;
        self.b.fill_bytes(best.address, if search.test == Comparison::Lt { 0xff } else { 0 }, best.size);
        let position: Vec<_> = extents.iter().map(|_| self.spill(self.b.i64(0))).collect();
        self.ordered_loops(extents, &mut |this, at| {
            selection.visit(this, at, |this, element| {
                let first = this.b.is_zero(this.b.load(IrType::i64(), position[0]));
                let rival = search.value.clone().unwrap_or_else(|| Datum::Place(best.clone()));
                let (equal, b) = (this.compare(Comparison::Eq, ty, &element, &rival)?, this.b);
                let taken = if search.value.is_some() {
                    b.and(equal, b.or(first, search.back))
                } else {
                    // Any number is better than a NaN.
                    let mends = b.and(
                        this.compare(Comparison::Ne, ty, &rival, &rival)?,
                        this.compare(Comparison::Eq, ty, &element, &element)?,
                    );
                    let better =
                        b.or(this.compare(search.test, ty, &element, &rival)?, b.and(equal, search.back));
                    b.or(b.or(first, mends), better)
                };
                this.when(taken, |this| {
                    this.put_bits(&best, &element);
                    position
                        .iter()
                        .zip(at)
                        .for_each(|(&slot, &index)| this.b.store(this.b.plus(index, this.b.i64(1)), slot));
                    Ok(())
                })
            })
        })?;
        Ok((position.iter().map(|&slot| self.b.load(IrType::i64(), slot)).collect(), best))
    }

    fn location_array(&mut self, ty: Type, selection: &Selection<'a>, search: &Search) -> Lowered<Array<'a>> {
        let (position, _) = self.locate_element(selection, search)?;
        let (result, b) = (self.temporary(ty, &[self.b.i64(position.len() as i64)])?, self.b);
        for (index, subscript) in (0..).zip(position) {
            result.element(b, &[b.i64(index)]).store(b, b.convert(subscript, stored_type(ty)));
        }
        Ok(Array::stored(result))
    }

    /// The sum of `length` products; for logicals, whether any pair holds.
    fn sum_of_products(
        &mut self,
        ty: Type,
        length: Value,
        factors: impl Fn(&mut Self, Value) -> Lowered<(Value, Value)> + 'a,
    ) -> Lowered<Value> {
        let (sum, product) = product_operations(ty);
        let array = Array::computed(ty, vec![length], move |this, at| {
            factors(this, at[0]).map(|(left, right)| Datum::Value(this.combine(product, ty, left, right)))
        });
        self.accumulate(sum, ty, &Selection { array, mask: None }, &|_, term| Ok(term))
    }

    pub(super) fn dot_product(&mut self, call: Invocation<'a>) -> Lowered<Value> {
        let (left, right) = (self.array(call.at(0))?, self.array(call.at(1))?);
        self.check_conformance((call.at(0), &left.extents), (call.at(1), &right.extents))?;
        self.sum_of_products(call.ty, left.extents[0], move |this, index| {
            let mut factor = left.value(this, &[index])?;
            if let Type::Complex(_) = call.ty {
                factor = this.complex_function(Intrinsic::Conjg, factor);
            }
            Ok((factor, right.value(this, &[index])?))
        })
    }

    pub(super) fn matmul(&mut self, call: Invocation<'a>) -> Lowered<Array<'a>> {
        let mut operand = |position| -> Lowered<Array<'a>> {
            // Each element is used many times.
            let array = self.array(call.at(position))?;
            Ok(if array.stored.is_some() { array } else { Array::stored(self.copied(&array)?) })
        };
        let (left, right) = (operand(0)?, operand(1)?);
        let rows = left.extents.len() - 1;
        let (length, extents) = (right.extents[0], [&left.extents[..rows], &right.extents[1..]].concat());
        if self.options.checks.bounds || !self.frame.on_device {
            self.check_extents((call.at(0), rows + 1, left.extents[rows]), (call.at(1), 1, length))?;
        }
        let (a, b) = (left.clone(), right.clone());
        let factors = move |this: &mut Self, at: &[Value], inner: Value| {
            Ok((
                a.value(this, &[&at[..rows], &[inner]].concat())?,
                b.value(this, &[&[inner], &at[rows..]].concat())?,
            ))
        };
        if self.frame.on_device || rows == 0 {
            let product = Array::computed(call.ty, extents, move |this, at| {
                let (factors, at) = (factors.clone(), at.to_vec());
                this.sum_of_products(call.ty, length, move |this, inner| factors(this, &at, inner))
                    .map(Datum::Value)
            });
            return Ok(product.drawing_on(&left).drawing_on(&right));
        }
        // Adding whole columns keeps the innermost loop consecutive.
        let ((sum, product), result) = (product_operations(call.ty), self.temporary(call.ty, &extents)?);
        self.fill(&result, &Array::of(call.ty, Datum::Value(self.identity(sum, call.ty))))?;
        self.ordered_loops(&[&[extents[0], length], &extents[1..]].concat(), &mut |this, indices| {
            let at = [&indices[..1], &indices[2..]].concat();
            let ((x, y), element) = (factors(this, &at, indices[1])?, result.element(this.b, &at));
            element.store(
                this.b,
                this.combine(sum, call.ty, element.load(this.b), this.combine(product, call.ty, x, y)),
            );
            Ok(())
        })?;
        Ok(Array::stored(result))
    }
}

fn product_operations(ty: Type) -> (ReduceOp, ReduceOp) {
    if matches!(ty, Type::Logical(_)) {
        (ReduceOp::Or, ReduceOp::And)
    } else {
        (ReduceOp::Add, ReduceOp::Multiply)
    }
}
