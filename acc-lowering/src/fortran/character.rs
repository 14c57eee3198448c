//! Strings. A string is a place whose size is its length.

use super::*;

const BLANK: u8 = b' ';
const STRING: Type = Type::Character(1, Length::Assumed);

fn character_at(b: Builder, string: &Place, index: Value) -> Value {
    b.load(IrType::i8(), b.offset(string.address, index))
}

fn blank(b: Builder) -> Value {
    b.int(IrType::i8(), BLANK.into())
}

fn code(b: Builder, character: Value) -> Value {
    b.cast("arith.extui", character, IrType::i32())
}

/// What is left of a string after its first `count` characters.
fn after(b: Builder, string: &Place, count: Value) -> Place {
    Place::scalar(STRING, b.offset(string.address, count), b.minus(string.size, count))
}

pub(super) fn fill_with_blanks(b: Builder, string: &Place) {
    if string.size.as_int() != Some(0) {
        b.fill_bytes(string.address, BLANK, string.size);
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn string(&self, text: &[u8]) -> Place {
        Place::scalar(STRING, self.module.constant(self.b, text), self.b.i64(text.len() as i64))
    }

    fn new_string(&mut self, length: Value) -> Lowered<Place> {
        Ok(Place::scalar(STRING, self.scratch(length)?, length))
    }

    /// Cuts or pads. The two may overlap.
    pub(super) fn copy_string(&self, to: &Place, from: &Place) {
        let b = self.b;
        if to.size == from.size {
            return b.move_bytes(to.address, from.address, to.size);
        }
        let shared = b.min(to.size, from.size);
        b.move_bytes(to.address, from.address, shared);
        fill_with_blanks(b, &after(b, to, shared));
    }

    /// Negative, zero or positive, as `left` comes before, equals or follows `right`.
    pub(super) fn string_order(&mut self, left: &Place, right: &Place) -> Lowered<Value> {
        let b = self.b;
        if left.size.as_int() == Some(1) && right.size.as_int() == Some(1) {
            let [left, right] = [left, right].map(|string| code(b, character_at(b, string, b.i64(0))));
            return Ok(b.sub(left, right));
        }
        if !self.frame.on_device {
            let arguments = [left.address, right.address, left.size, right.size];
            return Ok(self.ask("_FortranACharacterCompareScalar1", &arguments, IrType::i32()));
        }
        let difference = |this: &mut Self, index| {
            let [left, right] = [left, right].map(|string| {
                let within = this.b.compare(IntTest::Lt, index, string.size);
                this.value_if(within, |this| Ok(character_at(this.b, string, index)), blank(this.b))
            });
            Ok(this.b.sub(code(this.b, left?), code(this.b, right?)))
        };
        let differs = |this: &mut Self, index| difference(this, index).map(|it| this.b.is_not_zero(it));
        let first = self.search(b.max(left.size, right.size), differs)?;
        difference(self, first)
    }

    pub(super) fn concatenation(&mut self, expr: ExprId) -> Lowered<Place> {
        let (mut parts, mut waiting) = (Vec::new(), vec![expr]);
        while let Some(part) = waiting.pop() {
            match self.program[part].kind {
                ExprKind::Binary(BinaryOp::Concat, left, right)
                    if part == expr || !self.frame.overrides.contains_key(&part) =>
                {
                    waiting.extend([right, left])
                }
                _ => parts.push(self.place(part)?),
            }
        }
        let length = parts.iter().fold(self.b.i64(0), |length, part| self.b.plus(length, part.size));
        let (whole, b) = (self.new_string(length)?, self.b);
        parts.iter().fold(whole.address, |end, part| {
            b.copy_bytes(end, part.address, part.size);
            b.offset(end, part.size)
        });
        Ok(whole)
    }

    /// How many blanks a string starts or ends with.
    fn blanks(&mut self, string: &Place, trailing: bool) -> Lowered<Value> {
        let last = self.b.minus(string.size, self.b.i64(1));
        self.search(string.size, |this, index| {
            let b = this.b;
            let character = character_at(b, string, if trailing { b.minus(last, index) } else { index });
            Ok(b.compare(IntTest::Ne, character, blank(b)))
        })
    }

    fn without_trailing_blanks(&mut self, string: &Place) -> Lowered<Place> {
        let blanks = self.blanks(string, true)?;
        Ok(Place::scalar(STRING, string.address, self.b.minus(string.size, blanks)))
    }

    pub(super) fn trim(&mut self, string: ExprId) -> Lowered<Place> {
        let string = self.place(string)?;
        let trimmed = self.without_trailing_blanks(&string)?;
        if self.frame.on_device {
            return Ok(trimmed);
        }
        // The statement may change or deallocate the variable while it uses the result.
        let copy = self.new_string(trimmed.size)?;
        self.copy_string(&copy, &trimmed);
        Ok(copy)
    }

    pub(super) fn repeated(&mut self, string: ExprId, copies: ExprId) -> Lowered<Place> {
        let (string, copies, b) = (self.place(string)?, self.index(copies)?, self.b);
        self.fail_if(b.compare(IntTest::Lt, copies, b.i64(0)), "`repeat` of a negative number of copies")?;
        let whole = self.new_string(b.times(string.size, b.max(copies, b.i64(0))))?;
        self.b.repeat(copies, |b, copy| {
            b.copy_bytes(b.offset(whole.address, b.times(copy, string.size)), string.address, string.size)
        });
        Ok(whole)
    }

    pub(super) fn character_intrinsic(&mut self, call: Invocation<'a>) -> Lowered<Datum> {
        match call.intrinsic {
            Intrinsic::Achar => {
                let (number, b) = (self.value(call.at(0))?, self.b);
                Ok(Datum::Place(Place::scalar(
                    call.ty,
                    self.spill(b.convert(number, IrType::i8())),
                    b.i64(1),
                )))
            }
            Intrinsic::Adjustl | Intrinsic::Adjustr => self.adjusted(call).map(Datum::Place),
            Intrinsic::Max | Intrinsic::Min => self.extreme_string(call).map(Datum::Place),
            _ => {
                let number = self.scoped(|this| this.string_measure(call))?;
                Ok(Datum::Value(self.b.convert(number, stored_type(call.ty))))
            }
        }
    }

    fn adjusted(&mut self, call: Invocation<'a>) -> Lowered<Place> {
        let (string, to_right) = (self.place(call.at(0))?, call.intrinsic == Intrinsic::Adjustr);
        let (result, blanks, b) = (self.new_string(string.size)?, self.blanks(&string, to_right)?, self.b);
        if to_right {
            fill_with_blanks(b, &result);
            self.copy_string(&after(b, &result, blanks), &string);
        } else {
            self.copy_string(&result, &after(b, &string, blanks));
        }
        Ok(result)
    }

    /// As long as the longest argument.
    fn extreme_string(&mut self, call: Invocation<'a>) -> Lowered<Place> {
        let test = if call.intrinsic == Intrinsic::Max { IntTest::Gt } else { IntTest::Lt };
        let mut best = self.place(call.at(0))?;
        let mut length = best.size;
        for &argument in call.arguments[1..].iter().flatten() {
            let (other, b) = (self.place(argument)?, self.b);
            let present = self.presence(argument, &other);
            let beats = |this: &mut Self| {
                let order = this.string_order(&other, &best)?;
                Ok(this.b.compare(test, order, this.b.i32(0)))
            };
            let better = self.value_if(present, beats, b.bool(false))?;
            length = b.select(present, b.max(length, other.size), length);
            best = Place::scalar(
                STRING,
                b.select(better, other.address, best.address),
                b.select(better, other.size, best.size),
            );
        }
        let result = self.new_string(length)?;
        self.copy_string(&result, &best);
        Ok(result)
    }

    /// The intrinsics that give a number.
    fn string_measure(&mut self, call: Invocation<'a>) -> Lowered<Value> {
        let (string, b) = (self.place(call.at(0))?, self.b);
        match call.intrinsic {
            Intrinsic::Iachar => Ok(code(b, character_at(b, &string, b.i64(0)))),
            Intrinsic::LenTrim => Ok(self.without_trailing_blanks(&string)?.size),
            search => {
                let (sought, back) =
                    (self.place(call.at(1))?, self.optional_value(call.named("back"), b.bool(false))?);
                if self.frame.on_device {
                    return self.position_in(&string, &sought, search, back);
                }
                let arguments = [string.address, string.size, sought.address, sought.size, self.c_bool(back)];
                Ok(self.ask(&format!("_FortranA{search:?}1"), &arguments, IrType::i64()))
            }
        }
    }

    /// `index`, `scan` or `verify`, without the library.
    fn position_in(&mut self, string: &Place, sought: &Place, how: Intrinsic, back: Value) -> Lowered<Value> {
        let (b, is_index) = (self.b, how == Intrinsic::Index);
        let starts = if is_index { b.extent(sought.size, string.size) } else { string.size };
        let start = |b: Builder, tried| b.select(back, b.minus(b.minus(starts, b.i64(1)), tried), tried);
        let tried = self.search(starts, |this, tried| {
            let start = start(this.b, tried);
            let stop = this.search(sought.size, |this, at| {
                let b = this.b;
                let (test, own) =
                    if is_index { (IntTest::Ne, b.plus(start, at)) } else { (IntTest::Eq, start) };
                Ok(b.compare(test, character_at(b, string, own), character_at(b, sought, at)))
            })?;
            let test = if how == Intrinsic::Scan { IntTest::Ne } else { IntTest::Eq };
            Ok(this.b.compare(test, stop, sought.size))
        })?;
        let b = self.b;
        Ok(b.select(b.compare(IntTest::Eq, tried, starts), b.i64(0), b.plus(start(b, tried), b.i64(1))))
    }
}
