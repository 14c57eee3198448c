//! LLVM vectorises a `max` or `min` of reals well only if it meets no NaN. The reduction passes over those anyway, so they
//! can be replaced on the way in.

use crate::kernel::Operator;
use crate::rewrite::effects::{is_load, is_store};
use accc_ir::{Attribute, Builder, FloatTest, Kind, Op, Value};

/// `private` is a reduction's copy, which starts as a number.
pub(crate) fn keep_out_nans(private: Value, operator: Operator) {
    let (kind, beyond) = match operator {
        Operator::Max => (Kind::MAXNUMF, FloatTest::Gt),
        Operator::Min => (Kind::MINNUMF, FloatTest::Lt),
        _ => return,
    };
    let uses = private.uses();
    // The values that the variable had, and the extremes of such a value and another. None is a NaN.
    let mut running: Vec<Value> =
        uses.iter().filter(|(op, _)| is_load(*op)).map(|(load, _)| load.result()).collect();
    let mut updates: Vec<Op> = Vec::new();
    for next in 0.. {
        let Some(value) = running.get(next) else { break };
        for user in value.users().into_iter().filter(|user| user.is(kind)) {
            if !updates.contains(&user) {
                updates.push(user);
                running.push(user.result());
            }
        }
    }
    let is_number = |value: Value| {
        let constant = value.defined_by(Kind::CONSTANT).and_then(|it| it.attribute("value")?.as_float());
        running.contains(&value) || constant.is_some_and(|it| !it.is_nan())
    };
    let keeps_it_so = |&(op, position): &(Op, usize)| {
        is_load(op) || is_store(op) && position == 1 && is_number(op.operand(0))
    };
    if !uses.iter().all(keeps_it_so) {
        return;
    }
    // In a chain of extremes LLVM would move a selection outwards, and then no longer see a reduction.
    let is_chain = updates.len() > 1;
    for update in updates {
        let (b, flags) = (
            Builder::before(update),
            update.attribute("fastmath").map(Attribute::keyword).unwrap_or_default(),
        );
        if flags.contains("nnan") {
            continue;
        }
        for position in (0..2).filter(|&position| !running.contains(&update.operand(position))) {
            let (value, identity) = (update.operand(position), operator.identity(b, update.result().ty()));
            let number = match is_chain {
                true => b.apply(kind, &[value, identity]),
                false => b.select(b.compare_floats(beyond, value, identity), value, identity),
            };
            update.set_operand(position, number);
        }
        update.set_attribute("fastmath", Attribute::parse("#arith.fastmath<reassoc,nsz,nnan>"));
    }
}
