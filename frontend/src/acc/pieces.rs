//! Where an OpenMP program maps a structure's components one by one, they lie apart on the device, and the structure is not there.

use std::collections::{HashMap, HashSet};

use super::Analysis;
use super::structure::constructs;
use crate::analysis::{Access, Accesses, path_key};
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    /// The references to each such variable that the region needs only in pieces, with the steps that lead to the piece.
    pub(super) fn taken_apart(
        &self,
        region: &Construct,
        accesses: &Accesses,
        varying: &HashSet<VarId>,
        private: &HashSet<VarId>,
    ) -> HashMap<ExprId, usize> {
        let changes: Vec<_> = accesses.list.iter().filter(|it| it.changes()).collect();
        let start = region.body.first().map(|statement| statement.span.before());
        let named = self.named_by(region);
        let piece = |access: &Access| {
            let expr =
                access.expr.filter(|&it| !access.descriptor && Some(self.program[it].span) >= start)?;
            let designator = self.program.designator(expr)?;
            let fixed = &designator.steps[..self.fixed_steps(designator, varying)];
            let ends = || (1..=fixed.len()).filter(|&it| matches!(fixed[it - 1], Step::Component { .. }));
            let held = ends().rfind(|&it| self.descriptor_at(designator, it).is_some()).unwrap_or(0);
            let is_named = |&it: &usize| {
                it >= held && named.contains(&path_key(self.program, designator.base, &fixed[..it]))
            };
            let length = ends().find(is_named).or(ends().next_back())?;
            let is_steady = !self.is_disturbed(designator, length, &changes, accesses)
                && !self.program[expr].ty.is_polymorphic()
                && self.descriptor_at(designator, length).is_none_or(|it| !it.ty.is_polymorphic());
            let is_mapped_alone = |step: &Step| matches!(step, Step::Component { of, .. } if self.mapped_in_pieces.contains(of));
            is_steady.then(|| (expr, length, fixed.iter().any(is_mapped_alone)))
        };
        let is_whole =
            |id| region.plan.data.iter().any(|it| self.program.whole_variable(it.object.expr) == Some(id));
        let variables = accesses
            .firsts()
            .map(|it| it.variable)
            .filter(|_| region.clauses.is_openmp && !self.mapped_in_pieces.is_empty());
        let outer =
            variables.filter(|&it| !private.contains(&it) && !accesses.local.contains(&it) && !is_whole(it));
        let lists = outer.filter_map(|it| accesses.of(it).map(piece).collect::<Option<Vec<_>>>());
        lists.filter(|pieces| pieces.iter().any(|it| it.2)).flatten().map(|it| (it.0, it.1)).collect()
    }
}

/// The types of which a clause maps a component that lies within the structure's own bytes.
pub(super) fn mapped_in_pieces(program: &Program) -> HashSet<TypeId> {
    let bodies = program.procedures.values().filter_map(|it| it.body.as_ref());
    let mappings = bodies.flat_map(|it| constructs(&it.statements)).flat_map(|it| &it.plan.data);
    let parent = |mapping: &Mapping| {
        let steps = &program.designator(mapping.object.expr)?.steps;
        let (of, index) = steps.iter().rev().find_map(|step| match *step {
            Step::Component { of, index } => Some((of, index)),
            _ => None,
        })?;
        let allocates =
            matches!(mapping.action, Action::Copy | Action::Copyin | Action::Copyout | Action::Create);
        (allocates && !program[of].components[index].is_descriptor()).then_some(of)
    };
    mappings.filter_map(parent).collect()
}
