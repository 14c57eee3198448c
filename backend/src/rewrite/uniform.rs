//! The integers that a function computes from its arguments alone, by operations that cannot fail.

use super::motion::Recomputer;
use accc_ir::{Builder, Kind, Op, Type, Value};
use std::collections::HashSet;

pub(crate) struct Uniform {
    function: Op,
    values: HashSet<Value>,
    /// Each comes after those that it uses.
    ops: Vec<Op>,
}

impl Uniform {
    pub(crate) fn of(function: Op) -> Uniform {
        let mut values: HashSet<Value> = function.body().arguments().into_iter().collect();
        let mut ops = function.walk();
        ops.retain(|&op| {
            is_harmless(op)
                && op.operands().iter().all(|operand| values.contains(operand))
                && values.insert(op.result())
        });
        Uniform { function, values, ops }
    }

    pub(crate) fn contains(&self, value: Value) -> bool {
        self.values.contains(&value)
    }

    /// Moves them all to the function's start, and returns the place behind them.
    pub(crate) fn gather(&self) -> Builder {
        let start = super::motion::prologue(self.function);
        self.ops.iter().for_each(|&op| _ = start.insert(op));
        start
    }

    /// A uniform value once more, at `b`.
    pub(crate) fn copy(&self, b: Builder, value: Value) -> Value {
        Recomputer::new(self.function, b).value_or(value, &mut Some).expect("it has only arguments to go by")
    }
}

fn is_harmless(op: Op) -> bool {
    match op.kind() {
        Kind::ADDI
        | Kind::SUBI
        | Kind::MULI
        | Kind::ANDI
        | Kind::ORI
        | Kind::XORI
        | Kind::MAXSI
        | Kind::MINSI => true,
        Kind::SHLI | Kind::SHRSI | Kind::SHRUI | Kind::MATH_CTLZ | Kind::CMPI | Kind::ICMP => true,
        Kind::EXTSI | Kind::EXTUI | Kind::TRUNCI | Kind::INDEX_CAST => true,
        Kind::CONSTANT | Kind::SELECT => op.result().ty().is_int() || op.result().ty() == Type::index(),
        Kind::ZERO => op.result().ty().is_ptr(),
        Kind::DIVSI if op.operand(1).as_int().is_some_and(|divisor| divisor < -1) => true,
        Kind::DIVSI | Kind::DIVUI | Kind::REMSI | Kind::REMUI => is_positive(op.operand(1)),
        _ => false,
    }
}

fn is_positive(value: Value) -> bool {
    value.definition().is_some_and(|op| match op.kind() {
        Kind::MAXSI => op.operands().into_iter().any(is_positive),
        Kind::EXTUI => is_positive(op.operand(0)),
        _ => value.as_int().is_some_and(|known| known > 0) && value.ty() != Type::i1(),
    })
}
