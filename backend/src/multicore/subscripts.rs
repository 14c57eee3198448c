//! Computes subscripts in 64 bits from the start. LLVM cannot see that `int(i + 1, 8)` moves in step with a 64-bit
//! loop counter that `i` was cut from, and would leave such loops scalar.

use crate::rewrite::polynomial::cannot_overflow;
use accc_ir::{Builder, Kind, Op, Type, Value};

pub(super) fn widen(function: Op) {
    for extension in function.find_all(Kind::EXTSI).into_iter().filter(|op| op.result().ty() == Type::i64()) {
        if extension.operand(0).definition().is_some_and(cannot_overflow) {
            extension.replace_with(&[wide(Builder::before(extension), extension.operand(0), DEEPEST)]);
        }
    }
}

const DEEPEST: u32 = 6;

fn wide(b: Builder, value: Value, depth: u32) -> Value {
    match value.definition().filter(|&op| depth > 0 && cannot_overflow(op)) {
        Some(op) if op.is(Kind::TRUNCI) => b.to_i64(op.operand(0)),
        Some(op) if matches!(op.kind(), Kind::ADDI | Kind::SUBI | Kind::MULI) => {
            b.no_overflow(op.kind(), wide(b, op.operand(0), depth - 1), wide(b, op.operand(1), depth - 1))
        }
        _ => b.to_i64(value),
    }
}
