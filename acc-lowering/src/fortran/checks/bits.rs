//! The positions and counts of the bit intrinsics.

use super::*;
use crate::fortran::checks::{fail_with, quoted};

pub fn check_bit_arguments<'a>(
    this: &mut Lowering<'a>,
    call: Invocation<'a>,
    arguments: &[Value],
) -> Lowered<()> {
    use Intrinsic::*;
    if !this.options.checks.bits {
        return Ok(());
    }
    let b = this.b;
    let subject =
        if matches!(call.intrinsic, Maskl | Maskr) { stored_type(call.ty) } else { arguments[0].ty() };
    let (bits, given) =
        (i64::from(subject.int_bits().unwrap_or(0)), |position: usize| b.to_i64(arguments[position]));
    let (zero, width) = (b.i64(0), b.i64(bits));
    let limits = match call.intrinsic {
        Btest | Ibclr | Ibset => vec![(1, zero, b.i64(bits - 1))],
        Dshiftl | Dshiftr => vec![(2, zero, width)],
        Ibits => vec![(1, zero, width), (2, zero, b.sub(width, given(1)))],
        Ishft => vec![(1, b.i64(-bits), width)],
        Ishftc => vec![(2, b.i64(1), width), (1, b.sub(zero, given(2)), given(2))],
        Maskl | Maskr => vec![(0, zero, width)],
        Shifta | Shiftl | Shiftr => vec![(1, zero, width)],
        _ => Vec::new(),
    };
    for (position, least, most) in limits {
        let Some(argument) = call.arguments[position] else { continue };
        let value = given(position);
        let outside = b.or(b.compare(IntTest::Lt, value, least), b.compare(IntTest::Gt, value, most));
        let message = format!(
            "{} is {NUMBER}, but with an integer of {bits} bits it must be from {NUMBER} to {NUMBER}",
            quoted(this, argument)
        );
        fail_with(this, outside, &message, &[value, least, most])?;
    }
    Ok(())
}
