//! `random_number` and `random_seed`, over the runtime's generator.

use accc_abi::SEED_SIZE;

use super::*;

impl Lowering<'_> {
    pub(super) fn random_number(&mut self, harvest: ExprId) -> Lowered<()> {
        let harvest = self.existing_place(harvest)?;
        let ty = stored_type(harvest.ty);
        // No more bits than convert exactly, so that 1 is never reached.
        let digits = match harvest.ty.kind() {
            Some(4) => f32::MANTISSA_DIGITS,
            Some(8) => f64::MANTISSA_DIGITS,
            _ => i64::BITS - 1,
        };
        self.ordered_loops(&harvest.extents(), &mut |this, at| {
            let (bits, b) = (this.ask("accc_random_bits", &[], IrType::i64()), this.b);
            let whole = b.apply("arith.shrui", &[bits, b.i64((u64::BITS - digits).into())]);
            let scale = b.float(ty, 0.5f64.powi(digits as i32));
            harvest.element(b, at).store(b, b.mul(b.convert(whole, ty), scale));
            Ok(())
        })
    }

    pub(super) fn random_seed(
        &mut self,
        size: Option<ExprId>,
        put: Option<ExprId>,
        get: Option<ExprId>,
    ) -> Lowered<()> {
        let long = [size, put, get].into_iter().flatten().any(|it| self.program[it].ty == Type::Integer(8));
        let (kind, elements) = if long { (8, SEED_SIZE / 2) } else { (4, SEED_SIZE) };
        let count = self.b.i64(elements as i64);
        let seed = self.temporary(Type::Integer(kind), &[count])?;
        let mut any = self.b.bool(false);
        for argument in [size, put, get].into_iter().flatten() {
            let given = self.place(argument)?;
            let present = self.presence(argument, &given);
            self.fail_if(self.b.and(any, present), "`random_seed` takes at most one argument")?;
            any = self.b.or(any, present);
            if Some(argument) == size {
                let located = vec![(argument, Datum::Place(given))];
                self.with_overrides(located, |this| this.set_integer(size, count))?;
            } else if Some(argument) == put {
                self.when(present, |this| {
                    this.b.fill_bytes(seed.address, 0, seed.bytes(this.b));
                    this.copy_seed(&seed, &given)?;
                    this.run("accc_random_put", &[seed.address]);
                    Ok(())
                })?;
            } else if Some(argument) == get {
                self.when(present, |this| {
                    let short = this.b.compare(IntTest::Lt, given.count(this.b), count);
                    this.fail_if(short, &format!("a seed has {elements} elements, and `get` has fewer"))?;
                    this.run("accc_random_get", &[seed.address]);
                    this.copy_seed(&given, &seed)
                })?;
            }
        }
        self.when(self.b.not(any), |this| {
            this.run("accc_random_restart", &[this.b.i32(0)]);
            Ok(())
        })
    }

    /// As many elements as both have, whatever their kinds.
    fn copy_seed(&mut self, to: &Place, from: &Place) -> Lowered<()> {
        self.repeat(self.b.min(to.count(self.b), from.count(self.b)), |this, index| {
            let b = this.b;
            to.element(b, &[index])
                .store(b, b.convert(from.element(b, &[index]).load(b), stored_type(to.ty)));
            Ok(())
        })
    }
}
