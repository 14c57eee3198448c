//! Proving that the iterations of a loop are independent. What cannot be proved stays sequential.

use std::collections::HashSet;

use super::Analysis;
use super::privatise::Role;
use super::structure::{as_loop_mut, jump_out, rewrite};
use crate::analysis::{Access, Accesses, Subscripts, is_scalar};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::acc::{Compute, Construct, Object, Order};
use crate::tree::*;

impl Analysis<'_> {
    /// Settles every `auto` loop.
    pub(super) fn prove(&mut self, block: &mut Block) {
        rewrite(block, &mut |statement| {
            let span = statement.span;
            let Some(construct) = as_loop_mut(statement).filter(|it| it.plan.order == Some(Order::Auto))
            else {
                return;
            };
            let obstacle = self.obstacle(construct, span);
            construct.plan.order = Some(if obstacle.is_some() { Order::Seq } else { Order::Independent });
            if let Some(obstacle) = obstacle.as_ref().filter(|_| construct.clauses.is_openmp) {
                let help = "accc needs no proof for a `parallel do` that has no chunk size";
                self.diagnostics
                    .push(Diagnostic::warning(Code::DeviceCode, span, &*obstacle.message).with_help(help));
            }
            self.diagnostics.extend(obstacle);
        });
    }

    /// A remark on why the loop must stay sequential.
    pub(super) fn obstacle(&self, construct: &Construct, span: Span) -> Option<Diagnostic> {
        let remark = |reason: String| Diagnostic::remark(span, format!("loop stays sequential: {reason}"));
        let nest = construct.nest();
        let Some(innermost) = nest.last() else { return Some(remark("it has no trip count".into())) };
        if let Some(jump) = jump_out(&innermost.body, Some(innermost.id)) {
            return Some(remark("it can end early".into()).with_label(jump.span, "here"));
        }
        let accesses = self.survey().iteration_accesses(construct);
        if let Some((at, what)) = accesses.ordered {
            return Some(remark(format!("it contains {what}")).with_label(at, "here"));
        }
        if let Some(object) = self.carrying_copy(construct) {
            let name = self.text(object.expr);
            return Some(remark(format!(
                "the thread's `{name}` may carry a value from one iteration to the next"
            )));
        }
        let roles = self.roles(construct, &accesses);
        let carried = roles.iter().find(|(_, role)| matches!(role, Role::Carried | Role::SometimesKept));
        if let Some(&(variable, role)) = carried {
            let name = &self.program[variable].name;
            let write = accesses.of(variable).find(|it| it.changes())?;
            let read =
                accesses.of(variable).find(|it| it.mode == Mode::Read).filter(|_| role == Role::Carried);
            return Some(match read {
                Some(read) => remark(format!("`{name}` carries a value from one iteration to the next"))
                    .with_label(read.span, "read here")
                    .with_label(write.span, "written here"),
                None => remark(format!(
                    "not every iteration sets `{name}`, and its last value may be used afterwards"
                ))
                .with_label(write.span, "written here"),
            });
        }
        let own: HashSet<_> = roles.iter().map(|&(variable, _)| variable).collect();
        if let Some((reason, at)) = self.hidden_obstacle(construct, &accesses, &own) {
            return Some(remark(reason).with_label(at, "here"));
        }
        let (write, other) =
            (0..nest.len()).find_map(|level| self.conflict(construct, level, &accesses, &own))?;
        let describe =
            |access: &Access| access.expr.map_or(&*self.program[access.variable].name, |it| self.text(it));
        let verb = if other.changes() { "write" } else { "read" };
        let reason = if write.variable == other.variable {
            format!(
                "one iteration may write `{}` where another may {verb} `{}`",
                describe(write),
                describe(other)
            )
        } else {
            format!("`{}` and `{}` may be the same memory", describe(write), describe(other))
        };
        let remark = remark(reason).with_label(write.span, "written here");
        let remark = match other.span == write.span {
            true => remark,
            false => remark.with_label(other.span, if other.changes() { "and here" } else { "read here" }),
        };
        Some(remark.with_help("if the iterations are independent, say so with `!$acc loop independent`"))
    }

    fn carrying_copy<'c>(&self, construct: &'c Construct) -> Option<&'c Object> {
        let body = construct.clauses.keeps_copies.then(|| construct.iteration())?;
        let (accesses, read_first) = (self.survey().accesses(body), self.read_first(body));
        construct.plan.privatised().find(|object| {
            let Some(id) = self.base(object) else { return false };
            let only_accumulates = construct.plan.reductions.iter().any(|it| it.1.expr == object.expr)
                && self.reduction(body, id, &accesses).is_some();
            read_first.contains(&id) && accesses.of(id).any(Access::changes) && !only_accumulates
        })
    }

    /// What stands in the way without being a subscript: calls, other names for private variables, and the bounds.
    fn hidden_obstacle(
        &self,
        construct: &Construct,
        accesses: &Accesses,
        own: &HashSet<VarId>,
    ) -> Option<(String, Span)> {
        let (program, survey) = (&*self.program, self.survey());
        let name = |variable: VarId| &program[variable].name;
        if let Some(write) = accesses.beyond.iter().find(|it| it.mode.changes()) {
            return Some((
                "it writes through a pointer or a call to data that it does not name".into(),
                write.span,
            ));
        }
        let mut private: Vec<VarId> = own.iter().chain(&accesses.local).copied().collect();
        private.retain(|&it| program[it].storage != Storage::Associate && !program[it].is_descriptor());
        private.sort();
        if let Some((variable, at)) =
            private.into_iter().find_map(|it| Some((it, survey.other_use(it, accesses)?)))
        {
            return Some((
                format!("`{}` cannot be private, since a call or another name may use it", name(variable)),
                at,
            ));
        }
        // In `kernels` the bounds are computed once, and elsewhere by each gang.
        let bounds = construct.body.first().filter(|_| self.current.region != Some(Compute::Kernels));
        let bounds = bounds.map(|outermost| survey.own_accesses(outermost)).unwrap_or_default();
        accesses.list.iter().filter(|it| it.changes()).find_map(|write| {
            let (written, name) = (survey.path(write), name(write.variable));
            let unnamed =
                accesses.beyond.iter().chain(&bounds.beyond).find(|it| written.may_be_in(&it.reach, program));
            let mut read = bounds.list.iter().filter(|it| it.mode == Mode::Read);
            match (unnamed, read.find(|it| survey.path(it).may_overlap(&written, program))) {
                (Some(unnamed), _) => {
                    Some((format!("it writes `{name}`, which a call or a pointer may read"), unnamed.span))
                }
                (_, bound) => {
                    bound.map(|bound| (format!("it writes `{name}`, on which its bounds depend"), bound.span))
                }
            }
        })
    }

    /// A write and another reference that different iterations of the nest's loop `level` may have in common.
    fn conflict<'a>(
        &self,
        construct: &Construct,
        level: usize,
        accesses: &'a Accesses,
        own: &HashSet<VarId>,
    ) -> Option<(&'a Access, &'a Access)> {
        let subscripts = Subscripts::new(self.survey(), construct, level, accesses);
        let deeper: Vec<_> = construct.nest()[level + 1..].iter().map(|it| it.control).collect();
        let reshapes = accesses.list.iter().any(|it| it.reallocates || it.mode == Mode::Associate);
        let is_component = |it: &Access| it.expr.is_some_and(|expr| !self.program.is_plain(expr));
        let data = accesses
            .list
            .iter()
            .filter(|it| it.mode != Mode::Inquire || it.descriptor || reshapes && is_component(it));
        let data: Vec<_> = data.map(|access| (access, self.survey().path(access))).collect();
        let moved: HashSet<_> =
            accesses.list.iter().filter(|it| it.reassociates(self.program)).map(|it| it.variable).collect();
        // `hidden_obstacle` has seen to it that nothing else reaches these.
        let is_private = |id: VarId| {
            own.contains(&id)
                && is_scalar(&self.program[id])
                && self.program[id].storage != Storage::Associate
        };
        for (write, written) in data.iter().filter(|(it, _)| it.changes() && !is_private(it.variable)) {
            for (other, reached) in &data {
                let alike = write.variable == other.variable;
                let harmless = (write.atomic && other.atomic)
                    || (alike && own.contains(&write.variable) && !written.through_pointer)
                    || !written.may_overlap(reached, self.program)
                    || (alike
                        && !moved.contains(&write.variable)
                        && subscripts.separate(write, other, &deeper));
                if !harmless {
                    return Some((write, other));
                }
            }
        }
        None
    }
}
