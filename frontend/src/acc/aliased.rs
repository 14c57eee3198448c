//! A scalar is `firstprivate` in `parallel`, where a pointer, an associate name or an `equivalence` would miss the copy.
//! A loop that the compiler keeps sequential must see one variable by all its names.

use super::Analysis;
use super::structure::{constructs, reference};
use crate::analysis::{Access, Accesses, is_scalar};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    /// A lone gang works on such scalars themselves, and then gives them back their values.
    pub(super) fn share_aliased_scalars(&mut self, region: &mut Construct, span: Span) {
        let is_kept_sequential =
            |it: &&Construct| (it.plan.automatic || it.plan.concurrent) && it.plan.order == Some(Order::Seq);
        if !constructs(&region.body).iter().any(is_kept_sequential)
            || region.clauses.queue.is_some()
            || !region.clauses.num_gangs.is_empty()
            || self.outermost_needed(&region.body) == Level::Gang
        {
            return;
        }
        let accesses = self.survey().accesses(&region.body);
        let is_implicit = |&id: &VarId| {
            let variable = &self.program[id];
            let mut clauses = self.current.enclosing.iter().chain([&region.clauses]).flat_map(|it| &it.data);
            is_scalar(variable)
                && !variable.optional
                && variable.declare.is_none()
                && !self.current.of_each_gang.contains(&id)
                && clauses.all(|it| self.base(&it.object) != Some(id))
        };
        let scalars = accesses.firsts().map(|it| it.variable).filter(is_implicit);
        let aliased: Vec<_> = scalars.filter(|&it| self.has_other_name(it, &accesses)).collect();
        let (mut variables, mut saves, mut restores) = (Vec::new(), Vec::new(), Vec::new());
        for id in aliased {
            let Entity { name, ty, .. } = self.program[id].entity.clone();
            let is_constant = self.program[id].intent == Some(Intent::In);
            let mapping =
                Mapping::new(if is_constant { Action::Copyin } else { Action::Copy }, self.implied(id, span));
            region.clauses.data.push(mapping.clone());
            region.plan.data.push(mapping);
            let message = format!("`{name}` is used in place, because another name may reach it");
            self.diagnostics.push(Diagnostic::remark(span, message));
            let reduces = |it: &&Construct| it.plan.reductions.iter().any(|it| self.base(&it.1) == Some(id));
            if accesses.of(id).any(Access::changes) && !constructs(&region.body).iter().any(reduces) {
                let entity = Entity::new(name, span, ty, Shape::Scalar);
                let saved = self.program.variables.push(Variable::new(
                    entity,
                    Storage::Local,
                    self.current.procedure,
                ));
                let mut assign = |target, value| {
                    let [target, value] = [target, value].map(|it| reference(self.program, it, span));
                    Stmt { kind: StmtKind::Assign { target, value }, span }
                };
                saves.push(assign(saved, id));
                restores.push(assign(id, saved));
                variables.push(saved);
            }
        }
        if !variables.is_empty() {
            let statements = [saves, std::mem::take(&mut region.body), restores].concat();
            region.body.push(Stmt { kind: StmtKind::Block(Scope { variables, statements }), span });
        }
    }

    /// Whether the code may write it by one name and use it by another.
    fn has_other_name(&self, id: VarId, accesses: &Accesses) -> bool {
        let (survey, is_written) = (self.survey(), accesses.of(id).any(Access::changes));
        let Some(ours) = accesses.of(id).next().map(|it| survey.path(it)) else { return false };
        // Only an associate name can be an element of what an array pointer points at.
        let may_be_it = |other: &Variable| {
            !(other.pointer && other.rank() > 0 && other.ty.derived().is_none())
                || self.program[id].storage == Storage::Associate
        };
        let mut others = accesses.list.iter().filter(|it| {
            it.variable != id && it.mode != Mode::Inquire && may_be_it(&self.program[it.variable])
        });
        others.any(|it| (is_written || it.changes()) && survey.path(it).may_overlap(&ours, self.program))
    }
}
