//! Arrays that a kernel only writes go past the cache, if its data is too large for that anyway, which saves reading
//! each line first. The loop fills a small buffer, and a helper streams that out; for little data the same loop
//! runs once, on the array itself.

use super::independence::array_by_iteration;
use crate::names::Callee;
use crate::rewrite::effects::{accesses, is_load, is_store, root};
use crate::rewrite::motion::Recomputer;
use crate::rewrite::shape::{Access, accessed_type, are_equal, is_invariant, steps_with};
use accc_abi::entry;
use accc_ir::{Attribute, Builder, IntTest, Kind, Linkage, Location, Module, Op, Type, Value};
use std::collections::HashMap;

const LINE: i64 = 64;
const BUFFER_BYTES: i64 = 2048;
/// Shorter rows are mostly parts of lines, which cannot be streamed.
const SHORTEST_ROW_BYTES: i64 = 4096;
/// No last-level cache is small enough for less to matter, so smaller launches need not ask.
pub(super) const LEAST_BYTES: i64 = 2 << 20;

pub(super) struct Streaming<'a> {
    pub(super) module: &'a Module,
    /// The pointers that nothing else aliases.
    pub(super) distinct: &'a [Value],
}

impl Streaming<'_> {
    /// `row` is an innermost `scf.for` with step 1, and part of a nest of `iterations` that starts at `nest`.
    /// `after` is the place behind that nest.
    pub(super) fn apply(&self, row: Op, iterations: Value, nest: Builder, after: Builder) {
        let stores: Vec<Access> =
            row.body().ops().into_iter().filter(|&op| is_store(op)).filter_map(Access::of).collect();
        let stores: Vec<Access> = stores.into_iter().filter(|store| self.fills_a_row(store, row)).collect();
        let Some(widest) = stores.iter().map(|store| store.op.operand(0).ty().size() as i64).max() else {
            return;
        };
        let bytes = nest.mul(iterations, nest.i64(bytes_of_iteration(row, &stores[0])));
        if bytes.as_int().is_some_and(|bytes| bytes < LEAST_BYTES) {
            return;
        }
        let is_large = self.exceeds_cache(nest, bytes);
        after.when(is_large, |b| b.call_intrinsic("llvm.x86.sse.sfence"));

        let (b, first, end) = (Builder::before(row), row.operand(0), row.operand(1));
        let length = b.sub(end, first);
        let streams = b.and(is_large, b.compare(IntTest::Ge, length, b.i64(SHORTEST_ROW_BYTES / widest)));
        let origins: Vec<Value> = stores.iter().map(|store| origin(b, store, row)).collect();
        // Pieces start on the first array's lines.
        let element = stores[0].op.operand(0).ty();
        let misalignment = b.and(b.address_to_int(b.element(element, origins[0], first)), b.i64(LINE - 1));
        let lead = b.select(streams, b.div(misalignment, b.i64(element.size() as i64)), b.i64(0));
        let step = b.select(streams, b.i64(BUFFER_BYTES / widest), b.max(length, b.i64(1)));
        let buffers: Vec<Value> =
            stores.iter().map(|_| array_by_iteration(b, Type::i8(), BUFFER_BYTES)).collect();

        let pieces = b.for_each(b.sub(first, lead), end, step, |_, _| {});
        let (b, base) = (Builder::at_start(pieces.body(), b.location()), pieces.body().argument(0));
        let (from, to) = (b.max(base, first), b.min(b.add(base, step), end));
        let mut flushes = Vec::new();
        for ((store, origin), buffer) in stores.iter().zip(origins).zip(buffers) {
            let (value, inside) = (store.op.operand(0), Builder::before(store.op));
            let ty = value.ty();
            let (real, buffered) = (b.element(ty, origin, from), b.element(ty, buffer, b.sub(from, base)));
            let offset = inside.no_overflow(Kind::SUBI, row.body().argument(0), from);
            inside.store(value, inside.element(ty, b.select(streams, buffered, real), offset));
            store.op.erase();
            flushes.push([real, buffered, b.mul(b.sub(to, from), b.i64(ty.size() as i64))]);
        }
        b.insert(row).set_operands(&[from, to, row.operand(2)]);
        b.when(streams, |b| {
            flushes.iter().for_each(|arguments| _ = b.call(self.stream_out(), arguments, None))
        });
    }

    fn exceeds_cache(&self, b: Builder, bytes: Value) -> Value {
        let ask = |b: Builder| {
            let cache = entry::CACHE_BYTES.call(self.module, b, &[]).result();
            // Up to twice its size, the cache keeps enough of the data to be worth more.
            vec![b.compare(IntTest::Gt, b.div(bytes, b.i64(2)), cache)]
        };
        b.choose(b.compare(IntTest::Ge, bytes, b.i64(LEAST_BYTES)), ask, |b| vec![b.bool(false)])[0]
    }

    /// Whether `store` writes consecutive elements, and is all that the kernel does with that array.
    fn fills_a_row(&self, store: &Access, row: Op) -> bool {
        let is_fixed = |value| is_invariant(value, row);
        let array = root(store.view);
        let is_consecutive =
            store.fastest().is_some_and(|index| steps_with(index, row.body().argument(0), &is_fixed))
                && is_fixed(store.view)
                && store.indices.iter().rev().skip(1).all(|&index| is_fixed(index));
        let Some(found) =
            accesses(self.module, array).filter(|_| is_consecutive && self.distinct.contains(&array))
        else {
            return false;
        };
        let reads_back = |reader: &Op| {
            let follows =
                is_load(*reader) && reader.ancestor_in(row.body()).is_some_and(|op| store.op.is_before(op));
            let same_element = |load: Access| {
                load.view == store.view
                    && load.indices.iter().zip(&store.indices).all(|(&a, &b)| are_equal(a, b))
            };
            follows && Access::of(*reader).is_some_and(same_element)
        };
        let is_alone = found.writers == [store.op] && found.readers.iter().all(reads_back);
        if is_alone {
            found.readers.iter().for_each(|load| load.replace_with(&[store.op.operand(0)]));
        }
        is_alone
    }

    /// The name of `fn(to, from, bytes)`, which copies whole lines past the cache and the rest through it.
    fn stream_out(&self) -> &'static str {
        const NAME: &str = "stream.out";
        if self.module.symbol(NAME).is_some() {
            return NAME;
        }
        let (function, entry) = self.module.define(
            Location::unknown(),
            NAME,
            &[Type::ptr(), Type::ptr(), Type::i64()],
            None,
            Linkage::Internal,
        );
        function.mark("no_inline");
        let b = entry.builder(Location::unknown());
        let [to, from, bytes] = [0, 1, 2].map(|position| entry.argument(position));
        let head = b.min(b.and(b.sub(b.i64(0), b.address_to_int(to)), b.i64(LINE - 1)), bytes);
        let tail = b.add(head, b.and(b.sub(bytes, head), b.i64(-LINE)));
        b.for_each(head, tail, b.i64(LINE), |b, offset| {
            let load = b
                .op(Kind::LOAD)
                .operands(&[b.offset(from, offset)])
                .attribute("alignment", Attribute::i64(1));
            let line = load.value(Type::parse("vector<8xi64>"));
            b.op(Kind::STORE)
                .operands(&[line, b.offset(to, offset)])
                .attribute("alignment", Attribute::i64(LINE))
                .flag("nontemporal", true)
                .build();
        });
        for (start, end) in [(b.i64(0), head), (tail, bytes)] {
            b.when(b.compare(IntTest::Lt, start, end), |b| {
                b.copy_bytes(b.offset(to, start), b.offset(from, start), b.sub(end, start))
            });
        }
        b.ret(None);
        NAME
    }
}

/// An element of each array that `row` goes through as it does through that of `store`.
fn bytes_of_iteration(row: Op, store: &Access) -> i64 {
    let goes_along = |access: &Access| {
        let varies_alike =
            |(&index, &like): (&Value, &Value)| index.as_int().is_some() == like.as_int().is_some();
        access.indices.len() == store.indices.len()
            && access.indices.iter().zip(&store.indices).all(varies_alike)
            && access
                .fastest()
                .is_some_and(|it| steps_with(it, row.body().argument(0), &|it| is_invariant(it, row)))
    };
    let accesses = row.body().ops().into_iter().filter_map(Access::of).filter(goes_along);
    let arrays: HashMap<Value, u64> =
        accesses.map(|it| (root(it.view), accessed_type(it.op).size())).collect();
    arrays.values().sum::<u64>() as i64
}

/// The address that `store` would write in iteration 0 of `row`.
fn origin(b: Builder, store: &Access, row: Op) -> Value {
    // The row's first iteration gives subscripts that cannot overflow, as iteration 0 might.
    let first = row.operand(0);
    let mut outside = Recomputer::new(row, b);
    let mut at_first =
        |value| outside.value_or(value, &mut |_| Some(first)).expect("every value has a stand-in");
    let indices: Vec<Value> = store.indices.iter().map(|&index| at_first(index)).collect();
    let address = b.element_address(at_first(store.view), &indices).expect("the array is a view");
    b.element(store.op.operand(0).ty(), address, b.sub(b.i64(0), first))
}
