//! Moving and copying code across the boundary of a region.

use super::effects::{is_load, is_pure};
use super::notes::is_note;
use accc_ir::{Block, Builder, Kind, Op, Value};
use std::collections::{HashMap, HashSet};

/// Computes, at some other position, values that pure operations inside a scope compute.
pub(crate) struct Recomputer {
    scope: Op,
    at: Builder,
    done: HashMap<Value, Option<Value>>,
}

impl Recomputer {
    pub(crate) fn new(scope: Op, at: Builder) -> Recomputer {
        Recomputer { scope, at, done: HashMap::new() }
    }

    pub(crate) fn assume(&mut self, value: Value, known: Value) {
        self.done.insert(value, Some(known));
    }

    /// `None` if the value depends on memory or on a loop inside the scope.
    pub(crate) fn value(&mut self, value: Value) -> Option<Value> {
        self.value_or(value, &mut |_| None)
    }

    /// For a value that can be done without. Real arithmetic stays under its condition, which may keep it from trapping.
    pub(crate) fn hint(
        &mut self,
        value: Value,
        impure: &mut dyn FnMut(Value) -> Option<Value>,
    ) -> Option<Value> {
        let (mut pending, mut seen) = (vec![value], HashSet::new());
        while let Some(op) = pending.pop().map(Value::definition) {
            let Some(op) = op.filter(|&op| is_pure(op) && self.scope.contains(op) && seen.insert(op)) else {
                continue;
            };
            let is_guarded =
                op.ancestors().take_while(|&outer| outer != self.scope).any(|outer| outer.is(Kind::IF));
            if is_guarded && op.operands().iter().any(|operand| operand.ty().is_float()) {
                return None;
            }
            pending.extend(op.operands());
        }
        self.value_or(value, impure)
    }

    /// Asks `impure` for the values inside the scope that cannot be computed again.
    pub(crate) fn value_or(
        &mut self,
        value: Value,
        impure: &mut dyn FnMut(Value) -> Option<Value>,
    ) -> Option<Value> {
        if !value.is_defined_inside(self.scope) {
            return Some(value);
        }
        if let Some(&known) = self.done.get(&value) {
            return known;
        }
        let outcome = match value.definition().filter(|&op| is_pure(op) && op.results().len() == 1) {
            Some(op) => self.copy(op, impure),
            None => impure(value),
        };
        self.done.insert(value, outcome);
        outcome
    }

    fn copy(&mut self, op: Op, impure: &mut dyn FnMut(Value) -> Option<Value>) -> Option<Value> {
        let mut operands: Vec<Value> =
            op.operands().into_iter().map(|operand| self.value_or(operand, impure)).collect::<Option<_>>()?;
        let divides =
            matches!(op.kind(), Kind::DIVSI | Kind::DIVUI | Kind::REMSI | Kind::REMUI | Kind::FLOORDIVSI);
        if divides && operands[1].as_int().is_none_or(|divisor| divisor == 0) {
            // The original may stand under a condition that the copy leaves behind.
            let (b, divisor) = (self.at, operands[1]);
            operands[1] = b.select(b.is_zero(divisor), b.int(divisor.ty(), 1), divisor);
        }
        let copy = self.at.insert(op.duplicate());
        copy.set_operands(&operands);
        copy.set_location(self.at.location());
        Some(copy.result())
    }
}

/// Moves consecutive operations into a new `scf.execute_region` in their place. Uses of their results outside it
/// are left for [`export`] to mend.
pub(crate) fn enclose(ops: &[Op]) -> Op {
    let (region, block) = Builder::before(ops[0]).open_region(&[]);
    let inside = block.builder(region.location());
    for &op in ops {
        inside.insert(op);
    }
    inside.scf_yield(&[]);
    region
}

/// Mends the uses outside `region` of values that its body defines: pure values are computed again at `after`, and
/// `carry` brings the others there.
pub(crate) fn export(region: Op, after: Builder, mut carry: impl FnMut(Value) -> Value) {
    let mut outside = Recomputer::new(region, after);
    for value in region.body().ops().into_iter().flat_map(Op::results) {
        if value.users().into_iter().any(|user| !region.contains(user))
            && let Some(copy) = outside.value_or(value, &mut |impure| Some(carry(impure)))
        {
            value.replace_uses_if(copy, |user| !region.contains(user));
        }
    }
}

/// Copies the definitions of captured values to the start of `region`'s body, for as long as `wanted` says so.
pub(crate) fn sink(region: Op, wanted: impl Fn(Op) -> bool) {
    fn copy(
        value: Value,
        at: Builder,
        wanted: &dyn Fn(Op) -> bool,
        done: &mut HashMap<Value, Value>,
    ) -> Value {
        if let Some(&known) = done.get(&value) {
            return known;
        }
        let Some(op) = value.definition().filter(|&op| op.results().len() == 1 && wanted(op)) else {
            return value;
        };
        let operands: Vec<Value> =
            op.operands().into_iter().map(|operand| copy(operand, at, wanted, done)).collect();
        let duplicate = at.insert(op.duplicate());
        duplicate.set_operands(&operands);
        duplicate.set_location(at.location());
        done.insert(value, duplicate.result());
        duplicate.result()
    }
    let users = region.walk();
    let captures = region.captures();
    let at = Builder::at_start(region.body(), region.location());
    let mut done = HashMap::new();
    for value in captures {
        copy(value, at, &wanted, &mut done);
    }
    substitute(&users, &done);
}

pub(crate) fn substitute(ops: &[Op], replacements: &HashMap<Value, Value>) {
    for op in ops {
        for (position, operand) in op.operands().into_iter().enumerate() {
            if let Some(&new) = replacements.get(&operand) {
                op.set_operand(position, new);
            }
        }
    }
}

/// Moves all of a block's operations but its terminator to `at`, with `arguments` for the block's own.
pub(crate) fn splice(block: Block, arguments: &[Value], at: Builder) {
    block.bind_arguments(arguments);
    let terminator = block.terminator();
    for op in block.ops().into_iter().filter(|&op| Some(op) != terminator) {
        at.insert(op);
    }
}

/// Moves the first region of `op` to `at`, as straight code or as an `scf.execute_region`. Terminators that leave the
/// region give the results.
pub(crate) fn inline_body(op: Op, arguments: &[Value], at: Builder) -> Vec<Value> {
    let blocks = op.region(0).blocks();
    let exits: Vec<Op> = blocks
        .iter()
        .filter_map(|block| block.terminator())
        .filter(|end| end.successors().is_empty() && !end.is(Kind::UNREACHABLE))
        .collect();
    if let ([block], [exit]) = (&blocks[..], &exits[..]) {
        splice(*block, arguments, at);
        return exit.operands();
    }
    blocks[0].bind_arguments(arguments);
    let types: Vec<_> = match exits.first() {
        Some(exit) => exit.operands().iter().map(|value| value.ty()).collect(),
        None if op.is(Kind::FUNC) => op.signature().1.into_iter().collect(),
        None => Vec::new(),
    };
    let region = at.op(Kind::EXECUTE_REGION).results(&types).regions(1).build();
    blocks.into_iter().for_each(|block| region.region(0).append(block));
    for exit in exits {
        Builder::before(exit).scf_yield(&exit.operands());
        exit.erase();
    }
    region.results()
}

/// Erases the pure operations and loads inside `scope` whose results nobody uses.
pub(crate) fn remove_dead_code(scope: Op) {
    for op in scope.walk().into_iter().skip(1).rev() {
        if (is_pure(op) || is_load(op))
            && !op.results().is_empty()
            && op.results().into_iter().all(Value::is_unused)
            && !is_note(op)
        {
            op.erase();
        }
    }
}

/// Erases what only computes these values, if nothing uses them.
pub(crate) fn remove_unused(mut values: Vec<Value>) {
    while let Some(value) = values.pop() {
        let is_spare = |op: &Op| is_pure(*op) || is_load(*op) || op.is(Kind::ALLOCA);
        if let Some(op) = value.definition().filter(|op| op.block().is_some()).filter(is_spare)
            && op.results().into_iter().all(Value::is_unused)
        {
            values.extend(op.operands());
            op.erase();
        }
    }
}

/// The operations inside `scope` whose results serve nothing, or only a debugger.
pub(crate) fn idle_code(scope: Op) -> HashSet<Op> {
    let mut idle = HashSet::new();
    for op in scope.walk().into_iter().skip(1).rev().filter(|&op| is_pure(op) || is_load(op)) {
        if op.results().into_iter().flat_map(Value::users).all(|user| idle.contains(&user)) {
            idle.insert(op);
        }
    }
    idle
}

/// The function that `op` stands in.
pub(crate) fn function_of(op: Op) -> Op {
    let is_function = |op: &Op| matches!(op.kind(), Kind::FUNC | Kind::GPU_FUNC);
    std::iter::once(op).chain(op.ancestors()).find(is_function).expect("code stands in a function")
}

/// A builder at the start of `op`'s body that stays good whatever happens to the code behind it.
pub(crate) fn prologue(op: Op) -> Builder {
    let anchor = Builder::at_start(op.body(), op.location()).i64(0);
    Builder::before(anchor.definition().expect("a constant is a result"))
}

/// A builder at the start of the function around `b`, for stack memory that must not grow in loops.
pub(crate) fn function_start(b: Builder) -> Builder {
    Builder::at_start(function_of(b.block().parent().expect("the block is attached")).body(), b.location())
}

/// Moves stack memory of constant size to the start of `function`, where LLVM can turn it into registers.
/// Behind a loop or a branch it would be a dynamic stack.
pub(crate) fn hoist_allocas(function: Op) {
    let start = Builder::at_start(function.body(), function.location());
    for alloca in function.find_all(Kind::ALLOCA) {
        if let Some(count) = alloca.operand(0).as_int() {
            alloca.set_operand(0, start.i64(count));
            start.insert(alloca);
        }
    }
}

/// The operations before `op`, in its block and in order, that depend on any of `values`.
pub(crate) fn dependents_before(op: Op, values: &[Value]) -> Vec<Op> {
    // Asking MLIR for the order of operations would have it number the whole block again after each change.
    let Some(block) = op.block() else { return Vec::new() };
    let mut dependent = HashSet::new();
    let mut pending = values.to_vec();
    while let Some(value) = pending.pop() {
        let users = value.users().into_iter().filter_map(|user| user.ancestor_in(block));
        pending.extend(users.filter(|&user| user != op && dependent.insert(user)).flat_map(Op::results));
    }
    let up_to_op = |value: &Value| {
        let first = value.definition().filter(|it| it.block() == Some(block)).or(block.first());
        std::iter::successors(first, |it| it.next()).take_while(|&it| it != op).collect::<Vec<_>>()
    };
    let longest = values.iter().filter(|_| !dependent.is_empty()).map(up_to_op).max_by_key(Vec::len);
    longest.into_iter().flatten().filter(|it| dependent.contains(it)).collect()
}
