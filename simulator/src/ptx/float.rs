//! Instructions on reals, and conversions.

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::integer::relation;
use super::opcode::Opcode;
use super::{Kind, Type, Update, WarpFunction, lanewise};

/// How an instruction reads and writes reals. Singles are computed with as doubles: rounding twice gives the right
/// sum, product, quotient and root.
#[derive(Clone, Copy)]
struct Format {
    is_single: bool,
    /// `.ftz`: subnormal singles count as zero.
    flushes: bool,
    /// `.sat`: the result is kept between 0 and 1.
    saturates: bool,
}

impl Format {
    /// The only NaN that arithmetic on singles gives.
    const NAN: u64 = 0x7fff_ffff;

    fn plain(ty: Type) -> Self {
        Self { is_single: ty.bits == 32, flushes: false, saturates: false }
    }

    fn take(opcode: &mut Opcode, ty: Type) -> Self {
        Self { flushes: opcode.take("ftz"), saturates: opcode.take("sat"), ..Self::plain(ty) }
    }

    #[inline]
    fn flush(self, value: f32) -> f32 {
        if self.flushes && value.is_subnormal() { 0f32.copysign(value) } else { value }
    }

    #[inline]
    fn read(self, bits: u64) -> f64 {
        if self.is_single { self.flush(f32::from_bits(bits as u32)).into() } else { f64::from_bits(bits) }
    }

    #[inline]
    fn write(self, value: f64) -> u64 {
        let value = if self.saturates { if value > 0.0 { value.min(1.0) } else { 0.0 } } else { value };
        match self.is_single {
            true if value.is_nan() => Self::NAN,
            true => self.flush(value as f32).to_bits().into(),
            false => value.to_bits(),
        }
    }

    fn compute<const N: usize>(self, function: impl Fn([f64; N]) -> f64 + Send + 'static) -> WarpFunction {
        lanewise(move |sources: [u64; N]| self.write(function(sources.map(|bits| self.read(bits)))))
    }

    /// Rounds the wrong way whatever is not exact: within the ISA's bounds, and never the right answer.
    fn approximate<const N: usize>(
        self,
        function: impl Fn([f64; N]) -> f64 + Send + 'static,
    ) -> WarpFunction {
        self.compute(move |sources| {
            let exact = function(sources);
            let nearest = exact as f32;
            match exact.partial_cmp(&nearest.into()) {
                _ if !nearest.is_normal() && self.is_single => exact,
                Some(order) if order.is_ne() && !self.is_single => exact.next_up(),
                Some(order) if order.is_gt() => nearest.next_up().into(),
                Some(order) if order.is_lt() => nearest.next_down().into(),
                _ => exact,
            }
        })
    }
}

fn take_rounding(opcode: &mut Opcode) -> Option<Round> {
    opcode.take_with(|word| match word {
        "rn" => Some(Round::NearestTiesToEven),
        "rz" => Some(Round::TowardZero),
        "rm" => Some(Round::TowardNegative),
        "rp" => Some(Round::TowardPositive),
        _ => None,
    })
}

pub(super) fn operation(opcode: &mut Opcode, ty: Type) -> Option<WarpFunction> {
    let (format, sign) = (Format::take(opcode, ty), 1 << (ty.bits - 1));
    if opcode.take_any(&["approx", "full"]).is_some() {
        return approximation(opcode.name, format);
    }
    Some(match opcode.name {
        "neg" if !format.flushes => lanewise(move |[a]| a ^ sign),
        "abs" if !format.flushes => lanewise(move |[a]| a & !sign),
        "neg" => format.compute(|[a]| -a),
        "abs" => format.compute(|[a]| a.abs()),
        "copysign" => lanewise(move |[from, to]| from & sign | to & !sign),
        "min" | "max" => {
            let (is_min, keeps_nan) = (opcode.name == "min", opcode.take("NaN"));
            format.compute(move |[a, b]| match (a.is_nan(), b.is_nan()) {
                (false, false) if a.total_cmp(&b).is_lt() == is_min => a,
                (false, true) if !keeps_nan => a,
                (true, false) if keeps_nan => a,
                _ => b,
            })
        }
        "setp" => {
            let (holds, if_unordered) = opcode.take_with(|word| match word {
                "num" => Some(([true; 3], false)),
                "nan" => Some(([false; 3], true)),
                _ => Some((relation(word.trim_end_matches('u'))?, word.ends_with('u'))),
            })?;
            lanewise(move |[a, b]| {
                let order = format.read(a).partial_cmp(&format.read(b));
                order.map_or(if_unordered, |order| holds[(order as i8 + 1) as usize]).into()
            })
        }
        name => match (name, take_rounding(opcode)) {
            ("add", None | Some(Round::NearestTiesToEven)) => format.compute(|[a, b]| a + b),
            ("sub", None | Some(Round::NearestTiesToEven)) => format.compute(|[a, b]| a - b),
            ("mul", None | Some(Round::NearestTiesToEven)) => format.compute(|[a, b]| a * b),
            ("div", Some(Round::NearestTiesToEven)) => format.compute(|[a, b]| a / b),
            ("rcp", Some(Round::NearestTiesToEven)) => format.compute(|[a]| 1.0 / a),
            ("sqrt", Some(Round::NearestTiesToEven)) => format.compute(|[a]| a.sqrt()),
            ("fma", Some(Round::NearestTiesToEven)) if format.is_single => {
                format.compute(|[a, b, c]| (a as f32).mul_add(b as f32, c as f32).into())
            }
            ("fma", Some(Round::NearestTiesToEven)) => format.compute(|[a, b, c]| a.mul_add(b, c)),
            (_, rounding) if format.is_single => directed::<Single>(name, format, rounding?)?,
            (_, rounding) => directed::<Double>(name, format, rounding?)?,
        },
    })
}

fn directed<T: Float + 'static>(name: &str, format: Format, rounding: Round) -> Option<WarpFunction> {
    let function: fn([T; 3], Round) -> T = match name {
        "add" => |[a, b, _], rounding| a.add_r(b, rounding).value,
        "sub" => |[a, b, _], rounding| a.sub_r(b, rounding).value,
        "mul" => |[a, b, _], rounding| a.mul_r(b, rounding).value,
        "div" => |[a, b, _], rounding| a.div_r(b, rounding).value,
        "fma" => |[a, b, c], rounding| a.mul_add_r(b, c, rounding).value,
        _ => return None,
    };
    let input = Format { saturates: false, ..format };
    Some(lanewise(move |sources: [u64; 3]| {
        let result =
            function(sources.map(|bits| T::from_bits(input.write(input.read(bits)).into())), rounding);
        format.write(format.read(result.to_bits() as u64))
    }))
}

fn approximation(name: &str, format: Format) -> Option<WarpFunction> {
    let function: fn(f64) -> f64 = match name {
        "div" if format.is_single => return Some(format.approximate(|[a, b]| a / b)),
        "rcp" => f64::recip,
        "rsqrt" => |a| a.sqrt().recip(),
        _ if !format.is_single => return None,
        "sqrt" => f64::sqrt,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tanh" => f64::tanh,
        "ex2" => f64::exp2,
        "lg2" => f64::log2,
        _ => return None,
    };
    if format.is_single || !format.flushes {
        return Some(format.approximate(move |[a]| function(a)));
    }
    // The rough forms for doubles read and write only the upper word.
    let upper =
        |value: f64| f64::from_bits(if value.is_subnormal() { 1 << 63 } else { !0 << 32 } & value.to_bits());
    Some(format.compute(move |[a]| upper(function(if a.is_nan() { a } else { upper(a) }))))
}

pub(super) fn conversion(opcode: &mut Opcode, from: Type, to: Type) -> Option<WarpFunction> {
    if from.kind != Kind::Float && to.kind != Kind::Float {
        return Some(lanewise(move |[a]| to.extend(from.extend(a))));
    }
    let target = Format::take(opcode, to);
    let source = Format { flushes: target.flushes, ..Format::plain(from) };
    let to_whole = opcode.take_with(|word| -> Option<fn(f64) -> f64> {
        Some(match word {
            "rni" => f64::round_ties_even,
            "rzi" => f64::trunc,
            "rmi" => f64::floor,
            "rpi" => f64::ceil,
            _ => return None,
        })
    });
    Some(match (from.kind, to.kind) {
        (Kind::Float, Kind::Float) if to.bits < from.bits => {
            let rounding = take_rounding(opcode)?;
            lanewise(move |[a]| {
                let single: Single = Double::from_bits(a.into()).convert_r(rounding, &mut false).value;
                target.write(target.read(single.to_bits() as u64))
            })
        }
        (Kind::Float, Kind::Float) => {
            let round = to_whole.unwrap_or(|a| a);
            lanewise(move |[a]| target.write(round(source.read(a))))
        }
        (Kind::Float, _) => {
            let round = to_whole?;
            let least = if to.kind == Kind::Signed { -1i128 << (to.bits - 1) } else { 0 };
            let of_nan = if from.bits == 64 || to.bits == 64 { to.extend(1 << (to.bits - 1)) } else { 0 };
            lanewise(move |[a]| match round(source.read(a)) {
                whole if whole.is_nan() => of_nan,
                whole => (whole as i128).clamp(least, least + (1 << to.bits) - 1) as u64,
            })
        }
        _ if to_whole.is_some() || !opcode.take("rn") => return None,
        _ if target.is_single => lanewise(move |[a]| target.write((from.number(a) as f32).into())),
        _ => lanewise(move |[a]| target.write(from.number(a) as f64)),
    })
}

/// On global memory the card flushes subnormal singles, whatever the instruction says.
pub(super) fn atomic_sum(ty: Type) -> Update {
    Box::new(move |old, [a, _], is_global| {
        let format = Format { flushes: is_global, ..Format::plain(ty) };
        format.write(format.read(old) + format.read(a))
    })
}
