//! Loops and recursion.

use super::*;
use crate::fortran::checks::fail_with;
use crate::fortran::values::global::zeroed_global;
use crate::fortran::values::numeric::identity;

pub fn check_loop(this: &mut Lowering, variable: VarId, end: Value, step: Value) -> Lowered<()> {
    let (b, variable, checks) = (this.b, &this.program[variable], this.options.checks);
    if checks.loops || checks.bounds || step.as_int() == Some(0) {
        this.fail_if(b.is_zero(step), &format!("the step of the loop over `{}` is zero", variable.name))?;
    }
    let last = match step.as_int() {
        Some(1) => ReduceOp::Min,
        Some(-1) => ReduceOp::Max,
        _ => return Ok(()),
    };
    if !checks.loops || variable.storage == Storage::Index {
        return Ok(());
    }
    let message =
        format!("the loop over `{}` ends at {NUMBER}, and its kind has no value beyond that", variable.name);
    fail_with(this, b.compare(IntTest::Eq, end, identity(this, last, variable.ty)), &message, &[end])
}

/// Whether a loop's variable must stay where the procedures that it calls can change it.
pub fn watches_loops(this: &Lowering) -> bool {
    this.options.checks.loops && !this.frame.on_device
}

/// At the end of an iteration of the loop at `span`.
pub fn check_loop_variable(
    this: &mut Lowering,
    span: Span,
    variable: VarId,
    home: &Place,
    expected: impl FnOnce(Builder) -> Value,
) -> Lowered<()> {
    if !watches_loops(this) {
        return Ok(());
    }
    this.locate(span);
    let (found, expected) = (home.load(this.b), expected(this.b));
    let message = format!(
        "the loop's variable `{}` was changed from {NUMBER} to {NUMBER} in the loop",
        this.program[variable].name
    );
    fail_with(this, this.b.compare(IntTest::Ne, found, expected), &message, &[expected, found])
}

/// On entry. Device code runs on many threads at once, which have no storage of their own.
pub fn check_recursion(this: &mut Lowering, id: ProcId) -> Lowered<()> {
    let procedure = &this.program[id];
    if !this.options.checks.recursion
        || procedure.recursive
        || this.frame.on_device
        || procedure.span.is_nowhere()
    {
        return Ok(());
    }
    let (b, running) = (this.b, zeroed_global(this, "check.running", 1, true));
    let message = format!("`{}` is called while it is running, but it is not `recursive`", procedure.name);
    this.fail_if(b.is_not_zero(b.load(IrType::i8(), running)), &message)?;
    b.store(b.int(IrType::i8(), 1), running);
    this.defer(Cleanup::Running(running));
    Ok(())
}
