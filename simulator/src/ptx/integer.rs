//! Instructions on integers, bits and predicates.

use std::cmp::Ordering;

use super::opcode::Opcode;
use super::{Kind, LaneFunction, Type, Update, WarpFunction, lanewise};

/// What a card gives for a division by zero is not specified.
const UNSPECIFIED: u64 = u64::MAX;

impl Type {
    #[inline]
    pub(super) fn number(self, value: u64) -> i128 {
        let value = self.extend(value);
        if self.kind == Kind::Signed { (value as i64).into() } else { value.into() }
    }

    #[inline]
    fn compare(self, a: u64, b: u64) -> Ordering {
        let sign = u64::from(self.kind == Kind::Signed) << 63;
        let spare = 64 - self.bits;
        ((a << spare) ^ sign).cmp(&((b << spare) ^ sign))
    }

    fn high_product(self, a: u64, b: u64) -> u64 {
        (self.number(a).wrapping_mul(self.number(b)) >> self.bits) as u64
    }

    fn unsigned(self) -> Self {
        Self { kind: Kind::Unsigned, ..self }
    }
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

pub(super) fn operation(opcode: &mut Opcode, ty: Type) -> Option<WarpFunction> {
    Some(match opcode.name {
        "add" => lanewise(|[a, b]| a.wrapping_add(b)),
        "sub" => lanewise(|[a, b]| a.wrapping_sub(b)),
        // The third source of `mul` is 0.
        "mul" | "mad" => match opcode.take_any(&["lo", "hi", "wide"])? {
            "lo" => lanewise(|[a, b, c]| a.wrapping_mul(b).wrapping_add(c)),
            "hi" => lanewise(move |[a, b, c]| ty.high_product(a, b).wrapping_add(c)),
            _ => lanewise(move |[a, b, c]| ty.extend(a).wrapping_mul(ty.extend(b)).wrapping_add(c)),
        },
        "div" => {
            lanewise(move |[a, b]| ty.number(a).checked_div(ty.number(b)).map_or(UNSPECIFIED, |it| it as u64))
        }
        "rem" => {
            lanewise(move |[a, b]| ty.number(a).checked_rem(ty.number(b)).map_or(UNSPECIFIED, |it| it as u64))
        }
        "neg" => lanewise(|[a]| a.wrapping_neg()),
        "abs" => lanewise(move |[a]| ty.number(a).unsigned_abs() as u64),
        "min" | "max" => {
            let choose = extreme(opcode, ty);
            lanewise(move |[a, b]| choose(a, b))
        }
        "and" => lanewise(|[a, b]| a & b),
        "or" => lanewise(|[a, b]| a | b),
        "xor" => lanewise(|[a, b]| a ^ b),
        "not" => lanewise(|[a]| !a),
        "shl" => lanewise(|[a, count]| a.unbounded_shl(count as u32)),
        "shr" => lanewise(move |[a, count]| (ty.number(a) >> (count as u32).min(64)) as u64),
        "setp" => {
            let holds = relation(opcode.take_any(&["eq", "ne", "lt", "le", "gt", "ge"])?)?;
            lanewise(move |[a, b]| holds[(ty.compare(a, b) as i8 + 1) as usize].into())
        }
        _ => return bit_operation(opcode, ty),
    })
}

fn extreme(opcode: &mut Opcode, ty: Type) -> impl Fn(u64, u64) -> u64 + use<> {
    let (wanted, floor) =
        (if opcode.name == "min" { Ordering::Less } else { Ordering::Greater }, opcode.take("relu"));
    move |a, b| {
        let chosen = if ty.compare(a, b) == wanted { a } else { b };
        if floor && ty.number(chosen) < 0 { 0 } else { chosen }
    }
}

/// `.s16x2` and `.u16x2`.
pub(super) fn on_halves(opcode: &mut Opcode, half: Type) -> Option<WarpFunction> {
    let function: Box<dyn Fn(u64, u64) -> u64 + Send> = match (opcode.name, half.bits) {
        ("add", 16) => Box::new(u64::wrapping_add),
        ("min" | "max", 16) => Box::new(extreme(opcode, half)),
        _ => return None,
    };
    Some(lanewise(move |[a, b]| function(a >> 16, b >> 16) << 16 | function(a, b) & 0xffff))
}

/// Whether it holds for less, equal and greater.
pub(super) fn relation(name: &str) -> Option<[bool; 3]> {
    Some(match name {
        "eq" => [false, true, false],
        "ne" => [true, false, true],
        "lt" => [true, false, false],
        "le" => [true, true, false],
        "gt" => [false, false, true],
        "ge" => [false, true, true],
        _ => return None,
    })
}

fn bit_operation(opcode: &mut Opcode, ty: Type) -> Option<WarpFunction> {
    let (bits, word) = (ty.bits, ty.unsigned());
    Some(match opcode.name {
        "popc" => lanewise(move |[a]| word.extend(a).count_ones().into()),
        "clz" => lanewise(move |[a]| (word.extend(a).leading_zeros() + bits - 64).into()),
        "brev" => lanewise(move |[a]| a.reverse_bits() >> (64 - bits)),
        "bfe" => lanewise(move |[a, start, length]| {
            let length = u32::from(length as u8).min(64);
            let field = (ty.number(a) >> (start as u8).min(64)) as u64;
            if length == 0 { 0 } else { Type { bits: length, ..ty }.extend(field) }
        }),
        "bfi" => lanewise(|[field, base, start, length]| {
            let (start, length) = (u32::from(start as u8), u32::from(length as u8));
            let mask = low_bits(length).unbounded_shl(start);
            base & !mask | field.unbounded_shl(start) & mask
        }),
        "bmsk" if bits == 32 => {
            let amount = amount(opcode)?;
            lanewise(move |[start, length]| low_bits(amount(length)) << amount(start))
        }
        "szext" if bits == 32 => {
            let amount = amount(opcode)?;
            lanewise(move |[a, length]| match amount(length) {
                0 => 0,
                bits => Type { bits, ..ty }.extend(a),
            })
        }
        "shf" if bits == 32 => {
            let (is_left, amount) = (opcode.take_any(&["l", "r"])? == "l", amount(opcode)?);
            lanewise(move |[low, high, count]| {
                let both = high << 32 | word.extend(low);
                if is_left { both << amount(count) >> 32 } else { both >> amount(count) }
            })
        }
        "prmt" if bits == 32 => lanewise(move |[low, high, choices]| {
            let bytes = (high << 32 | word.extend(low)).to_le_bytes();
            let chosen = |position: usize| {
                let choice = choices as usize >> (4 * position);
                let byte = bytes[choice & 7];
                if choice & 8 != 0 { (byte as i8 >> 7) as u8 } else { byte }
            };
            u32::from_le_bytes(std::array::from_fn(chosen)).into()
        }),
        _ => return None,
    })
}

/// How a count of up to 32 bits is read.
fn amount(opcode: &mut Opcode) -> Option<fn(u64) -> u32> {
    Some(match opcode.take_any(&["wrap", "clamp"])? {
        "wrap" => |count| count as u32 % 32,
        _ => |count| (count as u32).min(32),
    })
}

/// The fourth source is the carry, and so is the second result.
pub(super) fn with_carry(opcode: &mut Opcode, ty: Type) -> Option<LaneFunction> {
    let word = ty.unsigned();
    let sum = move |a: u64, b: i128, carry: i128| {
        let total = word.number(a) + b + carry;
        [total as u64, u64::from(total >> word.bits != 0), 0, 0]
    };
    Some(match opcode.name {
        "add" | "addc" => Box::new(move |[a, b, _, carry]| sum(a, word.number(b), carry.into())),
        "sub" | "subc" => Box::new(move |[a, b, _, borrow]| sum(a, -word.number(b), -i128::from(borrow))),
        "mad" | "madc" => {
            let is_high = opcode.take_any(&["lo", "hi"])? == "hi";
            Box::new(move |[a, b, c, carry]| {
                sum(
                    if is_high { ty.high_product(a, b) } else { a.wrapping_mul(b) },
                    word.number(c),
                    carry.into(),
                )
            })
        }
        _ => return None,
    })
}

pub(super) fn atomic(name: &str, ty: Type) -> Update {
    match name {
        "add" => Box::new(|old, [a, _], _| old.wrapping_add(a)),
        "and" => Box::new(|old, [a, _], _| old & a),
        "or" => Box::new(|old, [a, _], _| old | a),
        "xor" => Box::new(|old, [a, _], _| old ^ a),
        "min" => Box::new(move |old, [a, _], _| if ty.compare(a, old).is_lt() { a } else { old }),
        "max" => Box::new(move |old, [a, _], _| if ty.compare(a, old).is_gt() { a } else { old }),
        "cas" => {
            Box::new(move |old, [expected, new], _| if ty.compare(expected, old).is_eq() { new } else { old })
        }
        _ => Box::new(|_, [new, _], _| new),
    }
}
