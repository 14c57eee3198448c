//! `do concurrent` promises less than `independent`. Without `local`, each iteration may still define a variable and
//! then use it, and a value that only one iteration defines lasts.

use super::Analysis;
use super::privatise::Role;
use super::structure::{as_loop_mut, rewrite};
use crate::analysis::{Access, Accesses, Dominance, Flow, Path, Subscripts, mentions, same};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::tree::acc::{Compute, Construct, Order};
use crate::tree::*;

impl Analysis<'_> {
    pub(super) fn respect_locality(&mut self, block: &mut Block) {
        rewrite(block, &mut |statement| {
            let span = statement.span;
            let is_concurrent =
                |it: &&mut Construct| it.plan.concurrent && it.plan.order == Some(Order::Independent);
            let Some(construct) = as_loop_mut(statement).filter(is_concurrent) else { return };
            let accesses = self.survey().iteration_accesses(construct);
            let work = self.work_arrays(construct, &accesses);
            // In `parallel`, a `loop` directive is the promise that nothing else is shared.
            let is_promised = !construct.plan.unmarked && self.current.region != Some(Compute::Kernels);
            if !is_promised && let Some(remark) = self.shared_storage(construct, &accesses, &work, span) {
                construct.plan.order = Some(Order::Seq);
                return self.diagnostics.push(remark);
            }
            for variable in work {
                let object = self.implied(variable, span);
                construct.plan.firstprivate.push(object);
            }
        });
    }

    /// A remark on what the iterations can neither share nor have copies of.
    fn shared_storage(
        &self,
        construct: &Construct,
        accesses: &Accesses,
        work: &[VarId],
        span: Span,
    ) -> Option<Diagnostic> {
        let remark = |reason: String| Diagnostic::remark(span, format!("loop stays sequential: {reason}"));
        let promise = "if no two iterations share any of it, add `!$acc loop independent`";
        let roles = self.roles(construct, accesses);
        let own: Vec<_> = roles.iter().map(|it| it.0).chain(work.iter().copied()).collect();
        if let Some((variable, at)) = own.iter().find_map(|&it| Some((it, self.missed_copy(it, accesses)?))) {
            let name = &self.program[variable].name;
            let reason = format!("`{name}` cannot be private, since a call or another name may use it");
            return Some(remark(reason).with_label(at, "here"));
        }
        let lasting = self.lasting_value(construct, accesses, &roles);
        if let Some(write) = lasting.or_else(|| self.shared_work(construct, accesses, &own)) {
            let name = &self.program[write.variable].name;
            let reason =
                format!("several iterations may each set and use `{name}`, and it cannot be private");
            let help = format!("add `local({name})`; or {promise}");
            return Some(remark(reason).with_label(write.span, "written here").with_help(help));
        }
        let at = self.unnamed_work(construct, accesses)?;
        let reason = "several iterations may each set and use the target of a pointer".into();
        Some(remark(reason).with_label(at, "written by this call").with_help(promise))
    }

    /// Where an iteration would look for the variable itself, and not for its private copy.
    fn missed_copy(&self, id: VarId, accesses: &Accesses) -> Option<Span> {
        if !self.program[id].pointer {
            return self.survey().other_use(id, accesses);
        }
        // Other names for its target do not matter.
        let path = Path::of(self.program, id, None, &self.selectors);
        let is_global =
            self.program[id].owner.is_none() || matches!(self.program[id].storage, Storage::Block { .. });
        let mut named =
            accesses.beyond.iter().filter(|it| matches!(it.reach, Reach::Named(_) | Reach::Everything));
        let unnamed = named.find(|it| is_global && path.may_be_in(&it.reach, self.program));
        accesses.of(id).find(|it| it.called).map(|it| it.span).or(unnamed.map(|it| it.span))
    }

    fn is_needed_after(&self, construct: &Construct, variable: VarId) -> bool {
        self.is_read_after(construct, variable) || self.escapes(variable)
    }

    /// Those that every iteration writes in the same places, and that nothing looks at afterwards.
    pub(super) fn work_arrays(&self, construct: &Construct, accesses: &Accesses) -> Vec<VarId> {
        let (program, varying) = (&*self.program, accesses.varying());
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

    /// A write to a variable of rank 0, or to a descriptor, that can be neither private nor shared.
    fn lasting_value<'a>(
        &self,
        construct: &Construct,
        accesses: &'a Accesses,
        roles: &[(VarId, Role)],
    ) -> Option<&'a Access> {
        let variables = roles.iter().map(|it| it.0).collect();
        let always = Flow::always_written(self.survey(), construct.iteration(), &variables);
        roles.iter().find_map(|&(variable, role)| {
            let is_descriptor = self.program[variable].is_descriptor();
            let is_used = accesses
                .of(variable)
                .any(|it| it.mode == Mode::Read || is_descriptor && it.mode == Mode::Write);
            let write = accesses.of(variable).find(|it| it.changes() && it.expr.is_some());
            // What every iteration sets is undefined afterwards.
            let is_open = matches!(role, Role::SometimesKept | Role::Carried)
                && (!always.contains(&variable) || self.is_mapped(variable));
            write.filter(|_| is_open && is_used && self.is_needed_after(construct, variable))
        })
    }

    /// A write to storage that other iterations may write too, and that this one may go on to read.
    fn shared_work<'a>(
        &self,
        construct: &Construct,
        accesses: &'a Accesses,
        own: &[VarId],
    ) -> Option<&'a Access> {
        let (program, survey, nest) = (&*self.program, self.survey(), construct.nest());
        let level = |level: usize| {
            let deeper: Vec<_> = nest[level + 1..].iter().map(|it| it.control).collect();
            (Subscripts::new(survey, construct, level, accesses), deeper)
        };
        let levels: Vec<_> = (0..nest.len()).map(level).collect();
        let paths: Vec<_> = accesses.list.iter().map(|it| survey.path(it)).collect();
        let overlap = |first: usize, second: usize| paths[first].may_overlap(&paths[second], program);
        // In different iterations.
        let meet = |first: usize, second: usize| {
            let (ours, theirs) = (&accesses.list[first], &accesses.list[second]);
            let is_one_array = ours.variable == theirs.variable && !own.contains(&ours.variable);
            overlap(first, second)
                && !(is_one_array && levels.iter().all(|(it, deeper)| it.separate(ours, theirs, deeper)))
        };
        let shared = |test: fn(&Access) -> bool| {
            let is_shared = |position: usize, it: &Access| {
                !own.contains(&it.variable) || paths[position].through_pointer && !it.reassociates(program)
            };
            let found = accesses
                .list
                .iter()
                .enumerate()
                .filter(|&(position, it)| test(it) && is_shared(position, it));
            found.map(|(position, _)| position).collect::<Vec<_>>()
        };
        let writes = shared(|it| it.changes() && !it.atomic);
        let reads = shared(|it| it.mode == Mode::Read && !it.unread);
        let order = Dominance::of(program, construct.iteration());
        // What an iteration reads before it defines it, no other may define.
        let is_update = |position: usize| {
            let write = &accesses.list[position];
            let Some(written) = write.expr else { return false };
            reads.iter().take_while(|&&it| it < position).any(|&earlier| {
                let (read, between) = (&accesses.list[earlier], &accesses.list[earlier..position]);
                let is_changed = |id| between.iter().any(|it| it.variable == id && it.changes());
                read.variable == write.variable
                    && read.expr.is_some_and(|it| {
                        order.precedes(it, written)
                            && (!read.passed || program[it].rank == 0 && !read.onwards)
                            && same(program, it, written)
                    })
                    && !mentions(program, written, &is_changed)
            })
        };
        let is_shared_work = |&position: &usize| {
            let write = &accesses.list[position];
            let rivals: Vec<_> = writes.iter().copied().filter(|&it| meet(position, it)).collect();
            let may_follow = |read: usize| {
                let it = &accesses.list[read];
                read > position
                    || it.passed && it.expr == write.expr
                    || order.repeats_both(it.expr, write.expr)
                    || it.loops.first().zip(write.loops.first()).is_some_and(|(a, b)| a.start == b.start)
            };
            let is_read = |&read: &usize| {
                may_follow(read) && overlap(read, position) && rivals.iter().any(|&it| meet(read, it))
            };
            let mut unnamed = accesses.beyond.iter().filter(|it| {
                it.mode == Mode::Read
                    && (it.position > position || order.repeats_both(write.expr, write.expr))
            });
            !rivals.is_empty()
                && (reads.iter().any(is_read)
                    || unnamed.any(|it| paths[position].may_be_in(&it.reach, program)))
                && !is_update(position)
        };
        writes.iter().copied().find(is_shared_work).map(|position| &accesses.list[position])
    }

    /// A call that writes through a pointer to what the iteration may read.
    fn unnamed_work(&self, construct: &Construct, accesses: &Accesses) -> Option<Span> {
        let calls = self.program.block_calls(construct.iteration());
        let mut writes = accesses
            .beyond
            .iter()
            .filter(|it| it.mode.changes() && calls.iter().any(|call| call.1 == it.span));
        let is_read = |reach: &Reach| {
            let mut reads = accesses.list.iter().filter(|it| it.mode == Mode::Read && !it.unread);
            accesses.beyond.iter().any(|it| it.mode == Mode::Read)
                || reads.any(|it| self.survey().path(it).may_be_in(reach, self.program))
        };
        writes.find(|it| is_read(&it.reach)).map(|it| it.span)
    }
}
