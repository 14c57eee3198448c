//! `do concurrent` promises less than `independent`. Without `local`, each iteration may still define a variable and
//! then use it, and a value that only one iteration defines lasts.

use super::Analysis;
use super::privatise::Role;
use super::structure::{as_loop_mut, rewrite};
use crate::analysis::{Access, Accesses, Subscripts, is_scalar, mentions, same};
use crate::diagnostic::Diagnostic;
use crate::tree::acc::{Compute, Construct, Order};
use crate::tree::*;

impl Analysis<'_> {
    pub(super) fn respect_locality(&mut self, block: &mut Block) {
        rewrite(block, &mut |statement| {
            let span = statement.span;
            let is_concurrent =
                |it: &&mut Construct| it.plan.concurrent && it.plan.order == Some(Order::Independent);
            let Some(construct) = as_loop_mut(statement).filter(is_concurrent) else { return };
            for variable in self.work_arrays(construct) {
                let object = self.implied(variable, span);
                construct.plan.firstprivate.push(object);
            }
            // In `parallel`, a `loop` directive is the promise that nothing else is shared.
            if !construct.plan.unmarked && self.current.region != Some(Compute::Kernels) {
                return;
            }
            let accesses = self.survey().iteration_accesses(construct);
            let Some(write) =
                self.lasting_scalar(construct, &accesses).or_else(|| self.shared_work(construct, &accesses))
            else {
                return;
            };
            construct.plan.order = Some(Order::Seq);
            let name = &self.program[write.variable].name;
            let message = format!(
                "loop stays sequential: several iterations may each set and use `{name}`, and its value may be needed afterwards"
            );
            let help = format!(
                "add `local({name})`; or if no two iterations share any of it, `!$acc loop independent`"
            );
            self.diagnostics.push(
                Diagnostic::remark(span, message).with_label(write.span, "written here").with_help(help),
            );
        });
    }

    fn is_needed_after(&self, construct: &Construct, variable: VarId) -> bool {
        self.is_read_after(construct, variable) || self.escapes(variable)
    }

    /// Those that every iteration writes in the same places, and that nothing looks at afterwards.
    fn work_arrays(&self, construct: &Construct) -> Vec<VarId> {
        let (program, accesses) = (&*self.program, self.survey().iteration_accesses(construct));
        let varying = accesses.varying();
        let is_work = |write: &Access| {
            let moves =
                |it: VarId| varying.contains(&it) && write.loops.iter().all(|inner| inner.variable != it);
            let mut is_fixed = write.mode == Mode::Write && !write.atomic;
            write.expr.into_iter().for_each(|expr| {
                program[expr].kind.for_each_child(&mut |it| is_fixed &= !mentions(program, it, &moves))
            });
            is_fixed
        };
        let can_be_copied = |&id: &VarId| {
            let variable = &program[id];
            variable.rank() > 0
                && variable.ty.kind().is_some()
                && !variable.pointer
                && !self.is_needed_after(construct, id)
        };
        let arrays = accesses.firsts().map(|first| first.variable).filter(can_be_copied);
        arrays
            .filter(|&id| {
                accesses.of(id).any(is_work) && accesses.of(id).all(|it| it.mode != Mode::Associate)
            })
            .collect()
    }

    /// A write to a scalar that can be neither private nor shared.
    fn lasting_scalar<'a>(&self, construct: &Construct, accesses: &'a Accesses) -> Option<&'a Access> {
        self.roles(construct, accesses).into_iter().find_map(|(variable, role)| {
            let is_used = accesses.of(variable).any(|it| it.mode == Mode::Read);
            let write = accesses.of(variable).find(|it| it.changes() && it.expr.is_some());
            let is_open =
                matches!(role, Role::SometimesKept | Role::Carried) && is_scalar(&self.program[variable]);
            write.filter(|_| is_open && is_used && self.is_needed_after(construct, variable))
        })
    }

    /// A write to an element that other iterations may write too, and that this one may go on to read.
    fn shared_work<'a>(&self, construct: &Construct, accesses: &'a Accesses) -> Option<&'a Access> {
        let (program, survey, nest) = (&*self.program, self.survey(), construct.nest());
        let levels: Vec<_> =
            (0..nest.len()).map(|level| Subscripts::new(survey, construct, level, accesses)).collect();
        let is_own = |write: &Access| {
            let deeper = |level: usize| nest[level + 1..].iter().map(|it| it.control).collect::<Vec<_>>();
            levels
                .iter()
                .enumerate()
                .all(|(level, subscripts)| subscripts.separate(write, write, &deeper(level)))
        };
        let is_shared_work = |&(position, write): &(usize, &Access)| {
            let Some(written) = write.expr.filter(|_| write.mode == Mode::Write && !write.atomic) else {
                return false;
            };
            let is_read = |it: &&Access| {
                it.variable == write.variable
                    && it.mode == Mode::Read
                    && survey.path(it).may_overlap(&survey.path(write), program)
            };
            let (before, after) = accesses.list.split_at(position);
            // What an iteration reads before it defines it, no other may define.
            let is_update = before
                .iter()
                .filter(is_read)
                .any(|it| it.expr.is_some_and(|read| same(program, read, written)));
            let comes_again = |it: &Access| {
                it.loops.first().zip(write.loops.first()).is_some_and(|(a, b)| a.start == b.start)
            };
            let is_used =
                after.iter().any(|it| is_read(&it)) || before.iter().filter(is_read).any(comes_again);
            let is_part = program.whole_variable(written).is_none() || program[written].rank > 0;
            is_part && is_used && !is_update && !is_own(write)
        };
        accesses.list.iter().enumerate().find(is_shared_work).map(|(_, write)| write)
    }
}
