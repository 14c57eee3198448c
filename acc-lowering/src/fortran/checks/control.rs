//! Loops and recursion.

use super::*;

impl Lowering<'_> {
    pub fn check_loop(&mut self, variable: VarId, end: Value, step: Value) -> Lowered<()> {
        let (b, variable, checks) = (self.b, &self.program[variable], self.options.checks);
        if checks.loops || checks.bounds || step.as_int() == Some(0) {
            self.fail_if(b.is_zero(step), &format!("the step of the loop over `{}` is zero", variable.name))?;
        }
        let last = match step.as_int() {
            Some(1) => ReduceOp::Min,
            Some(-1) => ReduceOp::Max,
            _ => return Ok(()),
        };
        if !checks.loops || variable.storage == Storage::Index {
            return Ok(());
        }
        let message = format!(
            "the loop over `{}` ends at {NUMBER}, and its kind has no value beyond that",
            variable.name
        );
        self.fail_with(b.compare(IntTest::Eq, end, self.identity(last, variable.ty)), &message, &[end])
    }

    /// Whether a loop's variable must stay where the procedures that it calls can change it.
    pub fn watches_loops(&self) -> bool {
        self.options.checks.loops && !self.frame.on_device
    }

    /// At the end of an iteration of the loop at `span`.
    pub fn check_loop_variable(
        &mut self,
        span: Span,
        variable: VarId,
        home: &Place,
        expected: impl FnOnce(Builder) -> Value,
    ) -> Lowered<()> {
        if !self.watches_loops() {
            return Ok(());
        }
        self.locate(span);
        let (found, expected) = (home.load(self.b), expected(self.b));
        let message = format!(
            "the loop's variable `{}` was changed from {NUMBER} to {NUMBER} in the loop",
            self.program[variable].name
        );
        self.fail_with(self.b.compare(IntTest::Ne, found, expected), &message, &[expected, found])
    }

    /// On entry. Device code runs on many threads at once, which have no storage of their own.
    pub fn check_recursion(&mut self, id: ProcId) -> Lowered<()> {
        let procedure = &self.program[id];
        if !self.options.checks.recursion
            || procedure.recursive
            || self.frame.on_device
            || procedure.span.is_nowhere()
        {
            return Ok(());
        }
        let (b, running) = (self.b, self.zeroed_global("check.running", 1, true));
        let message =
            format!("`{}` is called while it is running, but it is not `recursive`", procedure.name);
        self.fail_if(b.is_not_zero(b.load(IrType::i8(), running)), &message)?;
        b.store(b.int(IrType::i8(), 1), running);
        self.defer(Cleanup::Running(running));
        Ok(())
    }
}
