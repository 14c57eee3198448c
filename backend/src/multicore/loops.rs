//! A nest as one gang's sequential loops over its own contiguous share of the iterations.

use crate::kernel::{Gangs, Nest, Share, for_each_index, marker, product};
use crate::rewrite::effects::{Effect, effect, root};
use crate::rewrite::motion::splice;
use accc_ir::{Attribute, Builder, IntTest, Op, Value};

/// On an `scf.for`: no iteration touches what another writes.
pub(crate) const INDEPENDENT: &str = "accc.independent";

/// Rows up to this length are not cut between gangs, so that their loop keeps its constant bounds.
const LONGEST_WHOLE_ROW: i64 = 64;

pub(super) fn lower(function: Op, gangs: Gangs) {
    lower_kernel(function, gangs, &[]);
}

/// `shared` holds the pointers to data that is neither private nor a gang's own.
pub(super) fn lower_kernel(function: Op, gangs: Gangs, shared: &[Value]) {
    for nest in Nest::inside(function) {
        let is_independent = reaches_only(nest, shared);
        lower_reductions(nest);
        let b = Builder::before(nest.0);
        let chunk = nest.take_clause("static");
        let (inside, indices) = open(b, &nest.counts(), gangs.share(b, nest.levels()), chunk);
        splice(nest.0.body(), &indices, inside);
        if let Some(innermost) = inside.block().parent().filter(|_| is_independent) {
            innermost.set_attribute(INDEPENDENT, Attribute::unit());
        }
        nest.0.erase();
    }
    crate::kernel::calls_to(function, marker::CLAUSE).into_iter().for_each(Op::erase);
}

/// Whether the body is free of loops and calls, and all that it writes is shared data or a private scalar. Private
/// arrays are used again by the next iteration, which the promise of independence would hide from LLVM.
fn reaches_only(nest: Nest, shared: &[Value]) -> bool {
    let scalars: Vec<Value> =
        nest.reductions().into_iter().filter(|r| r.is_scalar()).map(|r| r.private()).collect();
    let is_private_scalar = |address: Value| {
        let is_plain = |(user, position): (Op, usize)| {
            matches!((user.name(), position), ("llvm.load", 0) | ("llvm.store", 1))
        };
        (scalars.contains(&address) || address.defined_by("llvm.alloca").is_some())
            && address.uses().into_iter().all(is_plain)
    };
    nest.levels().divides_gang()
        && nest.0.walk().into_iter().skip(1).all(|op| match effect(op) {
            Effect::None => op.regions().is_empty() || op.is("scf.if"),
            Effect::Reads(_) => true,
            Effect::Writes(address) => shared.contains(&root(address)) || is_private_scalar(address),
            Effect::Any => op.results().iter().any(|result| scalars.contains(result)),
        })
}

/// A scalar gets a variable of its own, which LLVM can keep in a register; one thread can add into an array as it is.
fn lower_reductions(nest: Nest) {
    let (before, after) = (Builder::before(nest.0), Builder::after(nest.0));
    for reduction in nest.reductions() {
        let mut private = reduction.target();
        if reduction.is_scalar() {
            reduction.allow_reordering();
            private = before.alloca(reduction.element);
            before.store(reduction.identity(before), private);
            reduction.operator.accumulate(after, reduction.target(), after.load(reduction.element, private));
        }
        reduction.call.replace_with(&[private]);
    }
}

fn open(b: Builder, counts: &[Value], share: Share, chunk: Option<Value>) -> (Builder, Vec<Value>) {
    if share.count.as_int() == Some(1) {
        return for_each_index(b, counts);
    }
    let is_short =
        |count: &&Value| chunk.is_none() && count.as_int().is_some_and(|count| count <= LONGEST_WHOLE_ROW);
    let whole = usize::from(counts.len() > 1 && counts.last().filter(is_short).is_some());
    let (shared, rows) = counts.split_at(counts.len() - whole);
    let total = product(b, shared);
    let (b, start, end) = match chunk {
        Some(size) => share.for_each_chunk(b, total, size),
        None => {
            let (each, spare) = (b.div(total, share.count), b.rem(total, share.count));
            let start = b.add(b.mul(share.index, each), b.min(share.index, spare));
            (b, start, b.add(b.add(start, each), b.to_i64(b.compare(IntTest::Lt, share.index, spare))))
        }
    };
    let (b, mut indices) = for_each_in_range(b, shared, start, end);
    let (b, inner) = for_each_index(b, rows);
    indices.extend(inner);
    (b, indices)
}

fn open_range(b: Builder, start: Value, end: Value) -> (Builder, Value) {
    let op = b.for_each(start, end, b.i64(1), |_, _| {});
    (Builder::at_start(op.body(), b.location()), op.body().argument(0))
}

/// Iterations `start..end` of a box, row by row, so that the innermost loop needs no division.
fn for_each_in_range(b: Builder, counts: &[Value], start: Value, end: Value) -> (Builder, Vec<Value>) {
    let Some((&length, outer)) = counts.split_last().filter(|(_, outer)| !outer.is_empty()) else {
        let (inside, index) = open_range(b, start, end);
        return (inside, vec![index]);
    };
    // An empty box has an empty range, and then no row.
    let divisor = b.max(length, b.i64(1));
    let (b, row) = open_range(b, b.div(start, divisor), crate::kernel::divide_up(b, end, divisor));
    let mut indices = Share::unflatten(b, row, outer);
    let offset = b.mul(row, length);
    let (inside, index) =
        open_range(b, b.max(b.sub(start, offset), b.i64(0)), b.min(b.sub(end, offset), length));
    indices.push(index);
    (inside, indices)
}
