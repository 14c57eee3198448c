//! Powers and logarithms to twice a double's precision, worked out when the runtime is compiled.

pub(super) const ENTRIES: usize = 128;

/// A number in units of 2^-120.
type Fixed = i128;
const POINT: u32 = 120;
const ONE: Fixed = 1 << POINT;

/// Of two numbers from 0 to 2.
const fn times(first: Fixed, second: Fixed) -> Fixed {
    const HALF: u32 = POINT / 2;
    let (a, b, c, d) = (first >> HALF, first % (1 << HALF), second >> HALF, second % (1 << HALF));
    a * c + ((a * d + b * c) >> HALF)
}

/// Of a quotient from 1/2 to 2, as twice the inverse hyperbolic tangent of their difference over their sum.
const fn logarithm(over: i128, under: i128) -> Fixed {
    let ratio = ONE / (over + under) * (over - under).abs();
    let (mut sum, mut power, mut exponent) = (0, ratio, 1);
    while power > 0 {
        sum += power / exponent;
        (power, exponent) = (times(power, times(ratio, ratio)), exponent + 2);
    }
    2 * sum * (over - under).signum()
}

const fn exponential(x: Fixed) -> Fixed {
    let (mut sum, mut term, mut count) = (0, ONE, 1);
    while term > 0 {
        sum += term;
        (term, count) = (times(term, x) / count, count + 1);
    }
    sum
}

/// The nearest multiple of 2^-`bits`, and the rest.
const fn split(number: Fixed, bits: u32) -> [f64; 2] {
    let unit = ONE >> bits;
    let high = (number + unit / 2).div_euclid(unit) * unit;
    [high as f64 / ONE as f64, (number - high) as f64 / ONE as f64]
}

/// Any exponent times the first part, plus the first part of a logarithm in the table, is exact.
const LOGARITHM_BITS: u32 = 42;
pub(super) const LN2: [f64; 2] = split(logarithm(2, 1), LOGARITHM_BITS);

/// 2^(row/128), and what it lacks as a fraction of itself.
pub(super) static POWERS: [[[f64; 2]; 1]; ENTRIES] = {
    let (mut table, mut row) = ([[[0.0; 2]]; ENTRIES], 0);
    while row < ENTRIES {
        let [power, rest] = split(exponential(logarithm(2, 1) / ENTRIES as i128 * row as i128), 52);
        table[row] = [[power, rest / power]];
        row += 1;
    }
    table
};

/// Cells divide the doubles from about 0.7 to twice that evenly, by their bits. 1 is the middle of this one.
const CELL_OF_ONE: u64 = 75;
const CELL: u64 = (1 << 52) / ENTRIES as u64;
pub(super) const LOWEST_CELL: u64 = 1f64.to_bits() - CELL_OF_ONE * CELL - CELL / 2;

/// For each cell a number of eight bits whose product with any in the cell is within 2^-7 of 1; then the logarithm of
/// its inverse.
pub(super) static LOGARITHMS: [[[f64; 2]; 2]; ENTRIES] = {
    let (mut table, mut row) = ([[[0.0; 2]; 2]; ENTRIES], 0);
    while row < ENTRIES {
        let middle = f64::from_bits(LOWEST_CELL + row as u64 * CELL + CELL / 2);
        let under = if middle < 1.0 { 128 } else { 256 };
        let over = (under as f64 / middle + 0.5) as i128;
        table[row] = [[over as f64 / under as f64, 0.0], split(logarithm(under, over), LOGARITHM_BITS)];
        row += 1;
    }
    table
};
