//! Values of any scalar or structure type as integers of a fixed width: kernel arguments and shuffles carry those.

use accc_ir::{Attribute, Builder, Kind, Type, Value};

fn bits_of(ty: Type) -> u32 {
    ty.int_bits().or(ty.float_bits()).unwrap_or(64)
}

fn members(ty: Type) -> Option<Vec<Type>> {
    ty.fields().or_else(|| ty.as_array().map(|(element, count)| vec![element; count as usize]))
}

pub(crate) fn split(b: Builder, value: Value, word: Type) -> Vec<Value> {
    let ty = value.ty();
    if let Some(members) = members(ty) {
        let member = |(index, ty)| {
            b.op(Kind::EXTRACTVALUE)
                .operands(&[value])
                .attribute("position", Attribute::dense_i64(&[index]))
                .value(ty)
        };
        return (0..).zip(members).flat_map(|entry| split(b, member(entry), word)).collect();
    }
    let integer = Type::int(bits_of(ty));
    let number = match () {
        () if ty.is_ptr() => b.address_to_int(value),
        () if ty.is_float() => b.cast(Kind::BITCAST, value, integer),
        () => b.convert(value, integer),
    };
    let piece = |shift: u32| match shift {
        0 => number,
        _ => b.apply(Kind::SHRUI, &[number, b.int(integer, shift.into())]),
    };
    (0..bits_of(ty)).step_by(bits_of(word) as usize).map(|shift| b.convert(piece(shift), word)).collect()
}

/// The reverse of [`split`]; it takes as many words as it needs.
pub(crate) fn join(b: Builder, words: &mut dyn Iterator<Item = Value>, ty: Type) -> Value {
    if let Some(members) = members(ty) {
        let start = b.undefined(ty);
        return (0..)
            .zip(members)
            .fold(start, |whole, (index, ty)| b.with_member(whole, &[index], join(b, words, ty)));
    }
    let integer = Type::int(bits_of(ty));
    let mut number = words.next().expect("a word for each piece");
    let width = bits_of(number.ty());
    if bits_of(ty) <= width {
        number = b.convert(number, integer);
    } else {
        number = b.cast(Kind::EXTUI, number, integer);
        for shift in (width..bits_of(ty)).step_by(width as usize) {
            let piece = b.cast(Kind::EXTUI, words.next().expect("a word for each piece"), integer);
            number = b.or(number, b.apply(Kind::SHLI, &[piece, b.int(integer, shift.into())]));
        }
    }
    match () {
        () if ty.is_ptr() => b.int_to_address(number),
        () if ty.is_float() => b.cast(Kind::BITCAST, number, ty),
        () => b.convert(number, ty),
    }
}
