//! Gives components that a region reaches by an unchanging path a variable of their own.
//!
//! `s%mesh%source(i)` then costs no more than `source(i)`: its address and bounds are read once, on the host.

use std::collections::{HashMap, HashSet};

use super::Analysis;
use super::structure::constructs;
use crate::analysis::{Access, Accesses, path_key};
use crate::diagnostic::Diagnostic;
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    pub(super) fn hoist(&mut self, region: &mut Construct) {
        let accesses = self.survey().accesses(&region.body);
        walk_statements(&region.body, &mut |statement| {
            region.clauses.branches |= matches!(
                statement.kind,
                StmtKind::If { .. } | StmtKind::SelectCase { .. } | StmtKind::While { .. }
            );
        });
        let inner = constructs(&region.body).into_iter().flat_map(|it| it.clauses.privatised());
        let privatised: Vec<_> = region.clauses.privatised().chain(inner).map(|object| object.expr).collect();
        let mut varying = accesses.varying();
        varying.extend(
            privatised
                .iter()
                .filter(|&&it| self.program.is_plain(it))
                .filter_map(|&it| Some(self.program.designator(it)?.base)),
        );
        let private_roots: HashSet<_> =
            privatised.iter().filter_map(|&it| self.program.whole_variable(it)).collect();

        // A private copy of a component can only be had through a variable.
        let mut required = HashSet::new();
        let components: Vec<_> =
            privatised.iter().copied().filter(|&it| !self.program.is_plain(it)).collect();
        for expr in components {
            let Some(designator) = self.program.designator(expr) else { continue };
            let length = designator
                .steps
                .iter()
                .rposition(|it| matches!(it, Step::Component { .. }))
                .map_or(0, |it| it + 1);
            required.insert(path_key(self.program, designator.base, &designator.steps[..length]));
            if self.fixed_steps(designator, &varying) < length || private_roots.contains(&designator.base) {
                let what = "a private copy of a component of something that changes within the region";
                self.diagnostics.push(Diagnostic::unsupported(self.program[expr].span, what));
            }
        }

        let start = region.body.first().map(|statement| statement.span.before());
        let mut aliases: HashMap<String, VarId> = HashMap::new();
        let uses = accesses.list.iter().filter(|it| !it.descriptor).filter_map(|access| access.expr);
        let mut plan = Vec::new();
        for expr in uses.chain(privatised.iter().copied()) {
            let Some(designator) = self.program.designator(expr) else { continue };
            let key = |length: usize| path_key(self.program, designator.base, &designator.steps[..length]);
            let is_required = |&length: &usize| !required.is_empty() && required.contains(&key(length));
            let is_worthwhile = |&length: &usize| {
                // What stands before the region is a statement function's text, which other statements share.
                Some(self.program[expr].span) >= start
                    && !private_roots.contains(&designator.base)
                    && self.is_hoistable(designator, length, &accesses)
            };
            let lengths = (1..=self.fixed_steps(designator, &varying)).rev();
            if let Some(length) =
                lengths.clone().find(is_required).or_else(|| lengths.clone().find(is_worthwhile))
            {
                plan.push((expr, length, key(length)));
            }
        }
        let mut done = HashSet::new();
        for (expr, length, key) in plan.into_iter().filter(|it| done.insert(it.0)) {
            let alias = *aliases.entry(key).or_insert_with(|| self.alias(expr, length));
            if let ExprKind::Designator(designator) = &mut self.program[expr].kind {
                designator.base = alias;
                designator.steps.drain(..length);
            }
        }
    }

    /// How many steps at the start lead to the same place throughout the region.
    fn fixed_steps(&self, designator: &Designator, varying: &HashSet<VarId>) -> usize {
        let is_fixed = |&index: &ExprId| match self.program.whole_variable(index) {
            Some(it) => {
                !varying.contains(&it)
                    && !self.is_mapped(it)
                    && !self.program[it].optional
                    && !self.program[it].is_descriptor()
            }
            None => self.program.constant(index).is_some(),
        };
        let fixed = designator.steps.iter().enumerate().take_while(|(position, step)| match step {
            Step::Element(indices) => indices.iter().all(is_fixed),
            Step::Component { .. } => {
                *position > 0 && matches!(designator.steps[position - 1], Step::Element(_))
                    || self.rank_before(designator, *position) == 0
            }
            _ => false,
        });
        fixed.count()
    }

    fn rank_before(&self, designator: &Designator, position: usize) -> u8 {
        let prefix = Designator { base: designator.base, steps: designator.steps[..position].to_vec() };
        self.program.whole_entity(&prefix).map_or(0, Entity::rank)
    }

    /// Whether the steps end at an array or scalar of intrinsic type, held by a descriptor that the region leaves alone.
    fn is_hoistable(&self, designator: &Designator, length: usize, accesses: &Accesses) -> bool {
        let Step::Component { of, index } = designator.steps[length - 1] else { return false };
        let component = &self.program[of].components[index];
        let components = |steps: &[Step]| -> Vec<usize> {
            steps
                .iter()
                .filter_map(|step| if let Step::Component { index, .. } = step { Some(*index) } else { None })
                .collect()
        };
        let ours = components(&designator.steps[..length]);
        let disturbs = |access: &Access| {
            let theirs = access
                .expr
                .and_then(|it| self.program.designator(it))
                .map_or(Vec::new(), |it| components(&it.steps));
            ours.starts_with(&theirs)
                && (access.mode == Mode::Associate || (access.changes() && theirs.len() < ours.len()))
        };
        component.is_descriptor()
            && !component.ty.is_polymorphic()
            && !accesses.of(designator.base).any(disturbs)
    }

    fn alias(&mut self, expr: ExprId, length: usize) -> VarId {
        let Expr { kind: ExprKind::Designator(mut prefix), span, .. } = self.program[expr].clone() else {
            unreachable!("only designators are hoisted")
        };
        prefix.steps.truncate(length);
        let mut name = self.program[prefix.base].name.clone();
        let mut entity = self.program[prefix.base].entity.clone();
        for step in &prefix.steps {
            match step {
                &Step::Component { of, index } => {
                    entity = self.program[of].components[index].entity.clone();
                    name = format!("{name}%{}", entity.name);
                }
                Step::Element(indices) => {
                    name = format!(
                        "{name}({})",
                        indices.iter().map(|&it| self.text(it)).collect::<Vec<_>>().join(",")
                    )
                }
                _ => {}
            }
        }
        let (ty, rank) = (entity.ty, entity.rank());
        let ty = if matches!(ty, Type::Character(_, Length::Deferred)) { ty.without_length() } else { ty };
        let shape = if rank == 0 { Shape::Scalar } else { Shape::Deferred(rank) };
        let entity =
            Entity { contiguous: !entity.pointer || entity.contiguous, ..Entity::new(name, span, ty, shape) };
        let alias =
            self.program.variables.push(Variable::new(entity, Storage::Associate, self.current.procedure));
        let selector = self.program.add_expr(ExprKind::Designator(prefix), ty, rank, span);
        self.selectors.insert(alias, selector);
        self.hoisted.insert(alias);
        alias
    }
}
