//! `random_number` and `random_seed`, over the runtime's generator.

use accc_abi::SEED_SIZE;

use crate::fortran::arrays::array::place;
use crate::fortran::checks::association::existing_place;
use crate::fortran::intrinsics::inquiry::presence;
use crate::fortran::statements::allocate::set_integer;
use crate::fortran::*;

pub fn random_number(this: &mut Lowering, harvest: ExprId) -> Lowered<()> {
    let harvest = existing_place(this, harvest)?;
    let ty = stored_type(harvest.ty);
    // No more bits than convert exactly, so that 1 is never reached.
    let digits = match harvest.ty.kind() {
        Some(4) => f32::MANTISSA_DIGITS,
        Some(8) => f64::MANTISSA_DIGITS,
        _ => i64::BITS - 1,
    };
    this.ordered_loops(&harvest.extents(), &mut |this, at| {
        let (bits, b) = (this.ask("accc_random_bits", &[], IrType::i64()), this.b);
        let whole = b.apply("arith.shrui", &[bits, b.i64((u64::BITS - digits).into())]);
        let scale = b.float(ty, 0.5f64.powi(digits as i32));
        harvest.element(b, at).store(b, b.mul(b.convert(whole, ty), scale));
        Ok(())
    })
}

pub fn random_seed(
    this: &mut Lowering,
    size: Option<ExprId>,
    put: Option<ExprId>,
    get: Option<ExprId>,
) -> Lowered<()> {
    let long = [size, put, get].into_iter().flatten().any(|it| this.program[it].ty == Type::Integer(8));
    let (kind, elements) = if long { (8, SEED_SIZE / 2) } else { (4, SEED_SIZE) };
    let count = this.b.i64(elements as i64);
    let seed = this.temporary(Type::Integer(kind), &[count])?;
    let mut any = this.b.bool(false);
    for argument in [size, put, get].into_iter().flatten() {
        let given = place(this, argument)?;
        let present = presence(this, argument, &given);
        this.fail_if(this.b.and(any, present), "`random_seed` takes at most one argument")?;
        any = this.b.or(any, present);
        if Some(argument) == size {
            let located = vec![(argument, Datum::Place(given))];
            this.with_overrides(located, |this| set_integer(this, size, count))?;
        } else if Some(argument) == put {
            this.when(present, |this| {
                this.b.fill_bytes(seed.address, 0, seed.bytes(this.b));
                copy_seed(this, &seed, &given)?;
                this.run("accc_random_put", &[seed.address]);
                Ok(())
            })?;
        } else if Some(argument) == get {
            this.when(present, |this| {
                let short = this.b.compare(IntTest::Lt, given.count(this.b), count);
                this.fail_if(short, &format!("a seed has {elements} elements, and `get` has fewer"))?;
                this.run("accc_random_get", &[seed.address]);
                copy_seed(this, &given, &seed)
            })?;
        }
    }
    this.when(this.b.not(any), |this| {
        this.run("accc_random_restart", &[this.b.i32(0)]);
        Ok(())
    })
}

/// As many elements as both have, whatever their kinds.
fn copy_seed(this: &mut Lowering, to: &Place, from: &Place) -> Lowered<()> {
    this.repeat(this.b.min(to.count(this.b), from.count(this.b)), |this, index| {
        let b = this.b;
        to.element(b, &[index]).store(b, b.convert(from.element(b, &[index]).load(b), stored_type(to.ty)));
        Ok(())
    })
}
