//! Private arrays for a whole strip of iterations, laid out so that neighbouring iterations are neighbours in memory.

use super::independence::heap_by_iteration;
use crate::rewrite::effects::{accesses, is_load, is_store, root};
use crate::rewrite::motion::Recomputer;
use crate::rewrite::polynomial::element_bytes;
use crate::rewrite::shape::{accessed_type, is_invariant, place, redirect};
use accc_ir::{Builder, Kind, Module, Op, Value};

/// What a strip's private arrays may take together, so that they stay in the second-level cache.
const BUDGET: i64 = 256 << 10;
const WIDEST_VECTOR: i64 = 16;
/// Unused lanes, so that an iteration's elements do not all lie in one set of the cache.
pub(super) const PADDING: i64 = 16;

/// A private array that only plain loads and stores of one size reach.
pub(super) struct Column {
    alloca: Op,
    pub(super) accesses: Vec<Op>,
    access_bytes: u64,
}

impl Column {
    /// `alloca` stands in the loop `outer`.
    pub(super) fn of(module: &Module, alloca: Op, outer: Op) -> Option<Column> {
        let found = accesses(module, alloca.result())?;
        let accesses = [found.readers, found.writers].concat();
        let is_plain = |&op: &Op| (is_load(op) || is_store(op)) && root(place(op)[0]) == alloca.result();
        if !accesses.iter().all(is_plain) || !is_invariant(alloca.operand(0), outer) {
            return None;
        }
        let access_bytes = accesses.first().map_or(1, |&op| accessed_type(op).size());
        let is_uniform = accesses.iter().all(|&op| accessed_type(op).size() == access_bytes);
        is_uniform.then_some(Column { alloca, accesses, access_bytes })
    }

    fn bytes(&self, b: Builder, outer: Op) -> Value {
        let count = Recomputer::new(outer, b).value(self.alloca.operand(0)).expect("the size is invariant");
        b.mul(b.to_i64(count), b.i64(element_bytes(self.alloca)))
    }

    /// How many iterations a strip may have, up to `longest`.
    pub(super) fn strip_length(columns: &[Column], b: Builder, outer: Op, longest: i64) -> Value {
        let bytes = columns.iter().fold(b.i64(1), |sum, column| b.add(sum, column.bytes(b, outer)));
        let fitting = b.min(b.div(b.i64(BUDGET), bytes), b.i64(longest));
        // Whole vectors, if one fits.
        b.max(b.and(fitting, b.i64(-WIDEST_VECTOR)), b.max(b.min(fitting, b.i64(WIDEST_VECTOR)), b.i64(1)))
    }

    /// Gives each of the `length` iterations of `strips` its own elements. `lane` makes an iteration's number in its strip.
    pub(super) fn spread(
        self,
        module: &Module,
        [outer, strips]: [Op; 2],
        length: Value,
        lane: impl Fn(Builder) -> Value,
    ) {
        let b = Builder::before(strips);
        let pitch = b.add(length, b.i64(PADDING));
        let memory = heap_by_iteration(module, strips, b.mul(self.bytes(b, outer), pitch));
        for access in self.accesses {
            let b = Builder::before(access);
            let row = b.offset(memory, b.mul(offset_of(access), pitch));
            redirect(access, b.offset(row, b.mul(lane(b), b.i64(self.access_bytes as i64))));
        }
        self.alloca.replace_with(&[memory]);
    }
}

/// In bytes from the start of its variable.
pub(super) fn offset_of(access: Op) -> Value {
    let (b, place) = (Builder::before(access), place(access));
    offset_from_root(b, b.element_address(place[0], &place[1..]).unwrap_or(place[0]))
}

fn offset_from_root(b: Builder, address: Value) -> Value {
    let Some(step) = address.defined_by(Kind::GEP) else { return b.i64(0) };
    b.add(offset_from_root(b, step.operand(0)), b.mul(b.to_i64(step.operand(1)), b.i64(element_bytes(step))))
}
