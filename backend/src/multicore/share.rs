//! The sequential loops over one gang's share of a box of iterations.

use crate::kernel::{Share, for_each_index, product};
use accc_ir::{Attribute, Builder, IntTest, Value};

/// Rows up to this length are not cut between gangs, so that their loop keeps its constant bounds.
const LONGEST_WHOLE_ROW: i64 = 64;

/// The iterations of the outermost index that a chain asks for in place of a gang's share, unless `end` is negative.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub(super) first: Value,
    pub(super) end: Value,
}

impl Rows {
    pub(super) fn are_given(self, b: Builder) -> Value {
        b.compare(IntTest::Ge, self.end, b.i64(0))
    }
}

/// The share is contiguous, unless gangs take turns at each `chunk`. Returns the builder inside, and the indices.
pub(super) fn open(
    b: Builder,
    counts: &[Value],
    share: Share,
    chunk: Option<Value>,
    given: Option<Rows>,
) -> (Builder, Vec<Value>) {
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
    let (start, end) = given.map_or((start, end), |given| {
        let (are_given, each) = (given.are_given(b), product(b, &shared[1..]));
        (
            b.select(are_given, b.mul(given.first, each), start),
            b.select(are_given, b.mul(given.end, each), end),
        )
    });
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
    let (zero, one) = (b.i64(0), b.i64(1));
    let divisor = b.max(length, one);
    let (first_row, last_row) = (b.div(start, divisor), b.div(end, divisor));
    let (from, to) = (b.rem(start, divisor), b.rem(end, divisor));
    let one_row_if = |row: Value, condition: Value| b.add(row, b.to_i64(condition));
    let has_more = b.compare(IntTest::Lt, first_row, last_row);
    // The first row, the whole rows, and the last: within each the innermost loop keeps its bounds.
    let parts = [
        [
            first_row,
            one_row_if(first_row, b.compare(IntTest::Lt, start, end)),
            from,
            b.select(has_more, length, to),
        ],
        [b.add(first_row, one), last_row, zero, length],
        [last_row, one_row_if(last_row, b.and(has_more, b.is_not_zero(to))), zero, to],
    ];
    let (b, part) = open_range(b, zero, b.i64(parts.len() as i64));
    let once = Attribute::parse("#llvm.loop_annotation<unroll = <disable = true>>");
    b.block().parent().into_iter().for_each(|op| op.set_attribute("loop_annotation", once));
    let [is_first, is_last] = [0, 2].map(|number| b.compare(IntTest::Eq, part, b.i64(number)));
    let [rows_from, rows_to, from, to] = [0, 1, 2, 3]
        .map(|at| b.select(is_first, parts[0][at], b.select(is_last, parts[2][at], parts[1][at])));
    let (b, row) = open_range(b, rows_from, rows_to);
    let mut indices = Share::unflatten(b, row, outer);
    let (inside, index) = open_range(b, from, to);
    indices.push(index);
    (inside, indices)
}
