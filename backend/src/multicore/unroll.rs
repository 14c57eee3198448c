//! Short loops inside a vector loop. Once LLVM has unrolled them its vectoriser sees straight code, whose small private
//! arrays have become registers.

use crate::names::mark;
use accc_ir::{Attribute, Kind, Op};

/// Of a statement.
const MOST_COPIES: i64 = 27;

fn loops(outermost: Op) -> impl Iterator<Item = Op> {
    outermost.walk().into_iter().filter(|op| op.is(Kind::FOR))
}

/// Whether the loop, with those inside it, has few turns.
pub(super) fn is_short(outermost: Op) -> bool {
    let trips = |op: Op| Some(op.operand(1).as_int()?.saturating_sub(op.operand(0).as_int()?));
    let copies = |op: Op| {
        let around = op.ancestors().take_while(|&it| outermost.contains(it)).filter(|it| it.is(Kind::FOR));
        around.chain([op]).try_fold(1i64, |product, op| product.checked_mul(trips(op)?))
    };
    loops(outermost).all(|op| !op.has(mark::INDEPENDENT) && copies(op).is_some_and(|it| it <= MOST_COPIES))
}

pub(super) fn ask_for(short: Op) {
    short.set_attribute("loop_annotation", Attribute::parse("#llvm.loop_annotation<unroll = <full = true>>"));
}

/// Says whether `row` has loops inside, and all are short.
pub(super) fn all_inside(row: Op) -> bool {
    let inner = row.find_all(Kind::FOR);
    let are_short = !inner.is_empty() && inner.iter().all(|&op| is_short(op));
    inner.into_iter().filter(|_| are_short).for_each(ask_for);
    are_short
}
