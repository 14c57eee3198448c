//! Strings. A string is a place whose size is its length times its kind.

use crate::fortran::checks::association::existing_place;
use crate::fortran::intrinsics::inquiry::presence;
use crate::fortran::intrinsics::subroutine::optional_value;
use crate::fortran::statements::dispatch::c_bool;
use crate::fortran::*;

const BLANK: u8 = b' ';

/// The bytes in one character.
fn width(ty: Type) -> i64 {
    if let Type::Character(kind, _) = ty { kind.into() } else { 1 }
}

/// The size of a string of this type and length.
pub fn bytes_in(b: Builder, ty: Type, length: Value) -> Value {
    b.times(length, b.i64(width(ty)))
}

pub fn length_of(b: Builder, string: &Place) -> Value {
    match (width(string.ty), string.size.as_int()) {
        (1, _) => string.size,
        (width, Some(size)) => b.i64(size / width),
        (width, None) => b.div(string.size, b.i64(width)),
    }
}

fn address_of(b: Builder, string: &Place, index: Value) -> Value {
    b.offset(string.address, bytes_in(b, string.ty, index))
}

fn character_at(b: Builder, string: &Place, index: Value) -> Value {
    b.load(stored_type(string.ty), address_of(b, string, index))
}

fn blank(b: Builder, string: &Place) -> Value {
    b.int(stored_type(string.ty), BLANK.into())
}

/// Wide enough for the difference of two.
fn code(b: Builder, character: Value) -> Value {
    b.cast(
        "arith.extui",
        character,
        if character.ty() == IrType::i8() { IrType::i32() } else { IrType::i64() },
    )
}

/// What is left of a string after its first `bytes`.
fn after(b: Builder, string: &Place, bytes: Value) -> Place {
    Place::scalar(string.ty.without_length(), b.offset(string.address, bytes), b.minus(string.size, bytes))
}

pub fn fill_with_blanks(b: Builder, string: &Place) {
    if width(string.ty) > 1 {
        b.repeat(length_of(b, string), |b, index| b.store(blank(b, string), address_of(b, string, index)));
    } else if string.size.as_int() != Some(0) {
        b.fill_bytes(string.address, BLANK, string.size);
    }
}

pub fn string(site: Site, text: &[u8]) -> Place {
    Place::scalar(
        Type::Character(1, Length::Assumed),
        site.module.constant(site.b, text),
        site.b.i64(text.len() as i64),
    )
}

fn new_string(this: &mut Lowering, ty: Type, size: Value) -> Lowered<Place> {
    Ok(Place::scalar(ty.without_length(), this.scratch(size)?, size))
}

/// In the other kind, where a character that does not fit becomes `?`.
pub fn converted_string(this: &mut Lowering, string: ExprId, ty: Type) -> Lowered<Place> {
    let string = existing_place(this, string)?;
    let length = length_of(this.b, &string);
    let result = new_string(this, ty, bytes_in(this.b, ty, length))?;
    this.b.repeat(length, |b, index| {
        let code = b.to_i64(code(b, character_at(b, &string, index)));
        let fits = b.compare(IntTest::Lt, code, b.i64(1 << (8 * width(ty))));
        let code = b.select(fits, code, b.i64(b'?'.into()));
        b.store(b.convert(code, stored_type(ty)), address_of(b, &result, index));
    });
    Ok(result)
}

/// Whether the Fortran library can work on such a string here.
fn suits_library(this: &Lowering, string: &Place) -> bool {
    !this.frame.on_device && width(string.ty) == 1
}

/// Cuts or pads. The two may overlap.
pub fn copy_string(b: Builder, to: &Place, from: &Place) {
    if to.size == from.size {
        return b.move_bytes(to.address, from.address, to.size);
    }
    let shared = b.min(to.size, from.size);
    b.move_bytes(to.address, from.address, shared);
    fill_with_blanks(b, &after(b, to, shared));
}

/// Negative, zero or positive, as `left` comes before, equals or follows `right`.
pub fn string_order(this: &mut Lowering, left: &Place, right: &Place) -> Lowered<Value> {
    let b = this.b;
    if [left, right].iter().all(|string| string.size.as_int() == Some(width(string.ty))) {
        let [left, right] = [left, right].map(|string| code(b, character_at(b, string, b.i64(0))));
        return Ok(b.sub(left, right));
    }
    if suits_library(this, left) {
        let arguments = [left.address, right.address, left.size, right.size];
        return Ok(this.ask("_FortranACharacterCompareScalar1", &arguments, IrType::i32()));
    }
    let difference = |this: &mut Lowering, index| {
        let [left, right] = [left, right].map(|string| {
            let within = this.b.compare(IntTest::Lt, index, length_of(this.b, string));
            this.value_if(within, |this| Ok(character_at(this.b, string, index)), blank(this.b, string))
        });
        Ok(this.b.sub(code(this.b, left?), code(this.b, right?)))
    };
    let differs = |this: &mut Lowering, index| difference(this, index).map(|it| this.b.is_not_zero(it));
    let first = this.search(b.max(length_of(b, left), length_of(b, right)), differs)?;
    difference(this, first)
}

pub fn concatenation(this: &mut Lowering, expr: ExprId) -> Lowered<Place> {
    let (mut parts, mut waiting) = (Vec::new(), vec![expr]);
    while let Some(part) = waiting.pop() {
        match this.program[part].kind {
            ExprKind::Binary(BinaryOp::Concat, left, right)
                if part == expr || !this.frame.overrides.contains_key(&part) =>
            {
                waiting.extend([right, left])
            }
            _ => parts.push(existing_place(this, part)?),
        }
    }
    let size = parts.iter().fold(this.b.i64(0), |size, part| this.b.plus(size, part.size));
    let (whole, b) = (new_string(this, this.program[expr].ty, size)?, this.b);
    parts.iter().fold(whole.address, |end, part| {
        b.copy_bytes(end, part.address, part.size);
        b.offset(end, part.size)
    });
    Ok(whole)
}

/// The size of the blanks that a string starts or ends with.
fn blanks(this: &mut Lowering, string: &Place, trailing: bool) -> Lowered<Value> {
    let length = length_of(this.b, string);
    let last = this.b.minus(length, this.b.i64(1));
    let count = this.search(length, |this, index| {
        let b = this.b;
        let character = character_at(b, string, if trailing { b.minus(last, index) } else { index });
        Ok(b.compare(IntTest::Ne, character, blank(b, string)))
    })?;
    Ok(bytes_in(this.b, string.ty, count))
}

fn without_trailing_blanks(this: &mut Lowering, string: &Place) -> Lowered<Place> {
    let blanks = blanks(this, string, true)?;
    Ok(Place::scalar(string.ty.without_length(), string.address, this.b.minus(string.size, blanks)))
}

pub fn trim(this: &mut Lowering, string: ExprId) -> Lowered<Place> {
    let string = existing_place(this, string)?;
    let trimmed = without_trailing_blanks(this, &string)?;
    if this.frame.on_device {
        return Ok(trimmed);
    }
    // The statement may change or deallocate the variable while it uses the result.
    let copy = new_string(this, string.ty, trimmed.size)?;
    copy_string(this.b, &copy, &trimmed);
    Ok(copy)
}

pub fn repeated(this: &mut Lowering, string: ExprId, copies: ExprId) -> Lowered<Place> {
    let (string, copies, b) = (existing_place(this, string)?, this.index(copies)?, this.b);
    this.fail_if(b.compare(IntTest::Lt, copies, b.i64(0)), "`repeat` of a negative number of copies")?;
    let whole = new_string(this, string.ty, b.times(string.size, b.max(copies, b.i64(0))))?;
    this.b.repeat(copies, |b, copy| {
        b.copy_bytes(b.offset(whole.address, b.times(copy, string.size)), string.address, string.size)
    });
    Ok(whole)
}

pub fn character_intrinsic<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Datum> {
    match call.intrinsic {
        Intrinsic::Achar => {
            let (number, b) = (this.value(call.at(0))?, this.b);
            Ok(Datum::Place(Place::scalar(
                call.ty,
                this.spill(b.convert(number, stored_type(call.ty))),
                b.i64(width(call.ty)),
            )))
        }
        Intrinsic::Adjustl | Intrinsic::Adjustr => adjusted(this, call).map(Datum::Place),
        Intrinsic::Max | Intrinsic::Min => extreme_string(this, call).map(Datum::Place),
        _ => {
            let number = this.scoped(|this| string_measure(this, call))?;
            Ok(Datum::Value(this.b.convert(number, stored_type(call.ty))))
        }
    }
}

fn adjusted<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Place> {
    let (string, to_right) = (existing_place(this, call.at(0))?, call.intrinsic == Intrinsic::Adjustr);
    let (result, blanks, b) =
        (new_string(this, string.ty, string.size)?, blanks(this, &string, to_right)?, this.b);
    if to_right {
        fill_with_blanks(b, &result);
        copy_string(this.b, &after(b, &result, blanks), &string);
    } else {
        copy_string(this.b, &result, &after(b, &string, blanks));
    }
    Ok(result)
}

/// As long as the longest argument.
fn extreme_string<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Place> {
    let test = if call.intrinsic == Intrinsic::Max { IntTest::Gt } else { IntTest::Lt };
    let mut best = existing_place(this, call.at(0))?;
    let mut length = best.size;
    for &argument in call.arguments[1..].iter().flatten() {
        let (other, b) = (existing_place(this, argument)?, this.b);
        let present = presence(this, argument, &other);
        let beats = |this: &mut Lowering<'a>| {
            let order = string_order(this, &other, &best)?;
            Ok(this.b.compare(test, order, this.b.zero(order.ty())))
        };
        let better = this.value_if(present, beats, b.bool(false))?;
        length = b.select(present, b.max(length, other.size), length);
        best = Place::scalar(
            call.ty,
            b.select(better, other.address, best.address),
            b.select(better, other.size, best.size),
        );
    }
    let result = new_string(this, call.ty, length)?;
    copy_string(this.b, &result, &best);
    Ok(result)
}

/// The intrinsics that give a number.
fn string_measure<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Value> {
    let (string, b) = (existing_place(this, call.at(0))?, this.b);
    match call.intrinsic {
        Intrinsic::Iachar => Ok(code(b, character_at(b, &string, b.i64(0)))),
        Intrinsic::LenTrim => without_trailing_blanks(this, &string).map(|trimmed| length_of(b, &trimmed)),
        search => {
            let (sought, back) =
                (existing_place(this, call.at(1))?, optional_value(this, call.named("back"), b.bool(false))?);
            if !suits_library(this, &string) {
                return position_in(this, &string, &sought, search, back);
            }
            let arguments = [string.address, string.size, sought.address, sought.size, c_bool(this.b, back)];
            Ok(this.ask(&format!("_FortranA{search:?}1"), &arguments, IrType::i64()))
        }
    }
}

/// `index`, `scan` or `verify`, without the library.
fn position_in(
    this: &mut Lowering,
    string: &Place,
    sought: &Place,
    how: Intrinsic,
    back: Value,
) -> Lowered<Value> {
    let (b, is_index) = (this.b, how == Intrinsic::Index);
    let (length, sought_length) = (length_of(b, string), length_of(b, sought));
    let starts = if is_index { b.extent(sought_length, length) } else { length };
    let start = |b: Builder, tried| b.select(back, b.minus(b.minus(starts, b.i64(1)), tried), tried);
    let tried = this.search(starts, |this, tried| {
        let start = start(this.b, tried);
        let stop = this.search(sought_length, |this, at| {
            let b = this.b;
            let (test, own) = if is_index { (IntTest::Ne, b.plus(start, at)) } else { (IntTest::Eq, start) };
            Ok(b.compare(test, character_at(b, string, own), character_at(b, sought, at)))
        })?;
        let test = if how == Intrinsic::Scan { IntTest::Ne } else { IntTest::Eq };
        Ok(this.b.compare(test, stop, sought_length))
    })?;
    let b = this.b;
    Ok(b.select(b.compare(IntTest::Eq, tried, starts), b.i64(0), b.plus(start(b, tried), b.i64(1))))
}
