//! Memory that is used as a row of equal elements, which can then lie any distance apart.

use super::effects::{accesses_by, is_load, is_store};
use super::polynomial::{Expander, Polynomial};
use super::shape::{accessed_type, redirect};
use accc_ir::{Builder, Module, Op, Value};

pub(crate) struct Elements {
    /// Of one element.
    pub(crate) bytes: i64,
    /// Each with the number of its element, and its offset in that.
    accesses: Vec<(Op, Polynomial, i64)>,
    expander: Expander,
}

impl Elements {
    /// `None` unless these uses of `pointer` lead only to plain loads and stores that each stay within an element.
    /// Without `bytes`, an element is as large as the largest of them.
    pub(crate) fn of(
        module: &Module,
        pointer: Value,
        uses: Vec<(Op, usize)>,
        bytes: Option<i64>,
    ) -> Option<Elements> {
        let found = accesses_by(module, uses)?;
        let ops = [found.readers, found.writers].concat();
        if !ops.iter().all(|&op| is_load(op) || is_store(op)) {
            return None;
        }
        let size = |&op: &Op| accessed_type(op).size() as i64;
        let bytes = bytes.or(ops.iter().map(size).max()).filter(|&bytes| bytes > 0)?;
        let mut expander = Expander::default();
        let place = |op: Op| {
            let (_, offset) = expander.access(op).filter(|(base, _)| *base == expander.address(pointer).0)?;
            let offset = offset.minus(&expander.address(pointer).1);
            let within = offset.clone().without_constant().1.rem_euclid(bytes);
            let number = offset.minus(&Polynomial::constant(within)).divided(bytes)?;
            (within + size(&op) <= bytes).then_some((op, number, within))
        };
        let accesses = ops.into_iter().map(place).collect::<Option<_>>()?;
        Some(Elements { bytes, accesses, expander })
    }

    pub(crate) fn ops(&self) -> impl Iterator<Item = Op> {
        self.accesses.iter().map(|&(op, ..)| op)
    }

    /// `stride` is in bytes.
    pub(crate) fn move_to(self, first: Value, stride: Value) {
        let address = |(op, number, within): &(Op, Polynomial, i64)| {
            let b = Builder::before(*op);
            b.offset_by(b.offset(first, b.mul(self.expander.compute(b, number), stride)), *within)
        };
        // A load may be part of another's subscript, so none is replaced before all addresses are made.
        let addresses: Vec<Value> = self.accesses.iter().map(address).collect();
        self.ops().zip(addresses).for_each(|(op, address)| redirect(op, address));
    }
}
