//! The indices of a box from the number of an iteration. GPUs have no instruction for division.

use crate::kernel::{Share, product};
use crate::rewrite::uniform::Uniform;
use accc_ir::{Builder, IntTest, Kind, Type, Value};

pub(super) struct Divider {
    counts: Vec<Value>,
    total: Value,
    /// The counts after the first as the host has them, and an `i1` that says whether it is right.
    expected: Option<(Vec<Value>, Value)>,
    reciprocals: Vec<Reciprocal>,
}

impl Divider {
    /// `likely` is empty, or the host's guess at each count after the first.
    pub(super) fn new(
        b: Builder,
        counts: &[Value],
        total: Value,
        likely: Vec<Value>,
        uniform: &Uniform,
    ) -> Divider {
        let inner = if likely.is_empty() { counts[1..].to_vec() } else { likely };
        let is_narrow = total.as_int().is_some_and(|total| total <= i32::MAX.into());
        let expected = (!is_narrow && inner.iter().all(|&count| uniform.contains(count))).then(|| {
            let pairs = inner.iter().zip(&counts[1..]).filter(|(guess, count)| guess != count);
            let is_right =
                pairs.map(|(&guess, &count)| b.compare(IntTest::Eq, guess, count)).reduce(|x, y| b.and(x, y));
            (inner, is_right.unwrap_or_else(|| b.bool(true)))
        });
        let divisors =
            expected.iter().flat_map(|(inner, _)| (0..inner.len()).map(|first| product(b, &inner[first..])));
        let reciprocals = divisors.map(|divisor| Reciprocal::of(b, divisor)).collect();
        Divider { counts: counts.to_vec(), total, expected, reciprocals }
    }

    pub(super) fn indices(&self, b: Builder, flat: Value) -> Vec<Value> {
        let Divider { counts, total, .. } = self;
        if counts.len() == 1 {
            return vec![flat];
        }
        let Some((inner, is_right)) = &self.expected else { return by_division(b, flat, *total, counts) };
        let quotients = self.reciprocals.iter().map(|reciprocal| reciprocal.divide(b, flat));
        let quotients: Vec<Value> = quotients.chain([flat]).collect();
        let remainders =
            quotients.windows(2).zip(inner).map(|(pair, &count)| b.sub(pair[1], b.mul(pair[0], count)));
        let indices = std::iter::once(quotients[0]).chain(remainders).collect();
        match is_right.as_int() {
            Some(1) => indices,
            _ => b.choose(*is_right, |_| indices, |b| Share::unflatten(b, flat, counts)),
        }
    }
}

/// Emulating 64 bits is several times slower than 32.
fn by_division(b: Builder, flat: Value, total: Value, counts: &[Value]) -> Vec<Value> {
    let narrow = |b: Builder| {
        let indices = Share::unflatten(b, b.convert(flat, Type::i32()), counts);
        indices.into_iter().map(|index| b.cast(Kind::EXTUI, index, Type::i64())).collect()
    };
    let fits = b.compare(IntTest::Le, total, b.i64(i32::MAX.into()));
    match fits.as_int() {
        Some(1) => narrow(b),
        _ => b.choose(fits, narrow, |b| Share::unflatten(b, flat, counts)),
    }
}

/// With s = floor(log2 d) and m = floor((2^(64+s) - 1) / d), which fits 64 bits, n / d is (n + 1) m / 2^(64+s) for every n
/// below 2^63: m d falls short of 2^(64+s) by 1 to d, and (n + 1) d is at most 2^(64+s).
struct Reciprocal {
    factor: Value,
    shift: Value,
}

impl Reciprocal {
    fn of(b: Builder, divisor: Value) -> Reciprocal {
        let wide = |value| b.cast(Kind::EXTUI, value, Type::int(128));
        // An empty box divides nothing.
        let divisor = b.max(divisor, b.i64(1));
        let zeros = b.apply(Kind::MATH_CTLZ, &[divisor]);
        let power = b.apply(Kind::SHRUI, &[b.int(Type::int(128), -1), wide(b.add(zeros, b.i64(1)))]);
        Reciprocal {
            factor: b.cast(Kind::TRUNCI, b.apply(Kind::DIVUI, &[power, wide(divisor)]), Type::i64()),
            shift: b.convert(b.sub(b.i64(63), zeros), Type::i32()),
        }
    }

    fn divide(&self, b: Builder, number: Value) -> Value {
        let wide = |value| b.cast(Kind::EXTUI, value, Type::int(128));
        let product = b.apply(Kind::MULI, &[wide(b.add(number, b.i64(1))), wide(self.factor)]);
        let high =
            b.cast(Kind::TRUNCI, b.apply(Kind::SHRUI, &[product, b.int(Type::int(128), 64)]), Type::i64());
        b.apply(Kind::SHRUI, &[high, b.cast(Kind::EXTUI, self.shift, Type::i64())])
    }
}
