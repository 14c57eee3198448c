//! Gives components that a region reaches by an unchanging path a variable of their own.
//!
//! `s%mesh%source(i)` then costs no more than `source(i)`: its address and bounds are read once, on the host.

use std::collections::{HashMap, HashSet};

use super::Analysis;
use super::structure::constructs;
use crate::analysis::{Access, Accesses, Path, path_key};
use crate::diagnostic::Diagnostic;
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    pub(super) fn hoist(&mut self, region: &mut Construct) {
        let accesses = self.survey().accesses(&region.body);
        let inner = constructs(&region.body).into_iter().flat_map(|it| it.plan.privatised());
        let privatised: Vec<_> = region.plan.privatised().chain(inner).map(|object| object.expr).collect();
        let mut varying = accesses.varying();
        varying.extend(self.changed_under_other_names(&accesses));
        varying.extend(
            privatised
                .iter()
                .filter(|&&it| self.program.is_plain(it))
                .filter_map(|&it| Some(self.program.designator(it)?.base)),
        );
        let accesses = match self.resolve_associate_names(region, &accesses, &varying, &privatised) {
            true => self.survey().accesses(&region.body),
            false => accesses,
        };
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
        let (mut plan, mut in_place) = (Vec::new(), Vec::new());
        let changes: Vec<_> = accesses.list.iter().filter(|it| it.changes()).collect();
        let apart = self.taken_apart(region, &accesses, &varying, &private_roots);
        for expr in uses.chain(privatised.iter().copied()) {
            let Some(designator) = self.program.designator(expr) else { continue };
            let key = |length: usize| path_key(self.program, designator.base, &designator.steps[..length]);
            if let Some(&length) = apart.get(&expr) {
                plan.push((expr, length, key(length)));
                continue;
            }
            let is_required = |&length: &usize| !required.is_empty() && required.contains(&key(length));
            let is_worthwhile = |&length: &usize| {
                // What stands before the region is a statement function's text, which other statements share.
                Some(self.program[expr].span) >= start
                    && !private_roots.contains(&designator.base)
                    && self.descriptor_at(designator, length).is_some()
            };
            let lengths = (1..=self.fixed_steps(designator, &varying)).rev();
            let is_steady = |&length: &usize| {
                self.descriptor_at(designator, length).is_some_and(|it| !it.ty.is_polymorphic())
                    && !self.is_disturbed(designator, length, &changes, &accesses)
            };
            let worthwhile = lengths.clone().filter(is_worthwhile);
            let chosen = lengths.clone().find(is_required).or_else(|| worthwhile.clone().find(is_steady));
            plan.extend(chosen.map(|length| (expr, length, key(length))));
            if worthwhile.clone().next().is_some_and(|longest| Some(longest) > chosen) {
                in_place.extend(
                    worthwhile.filter(|&it| Some(it) > chosen).map(|length| (expr, length, key(length))),
                );
            }
        }
        // Where a descriptor itself is meant, the way to it is needed all the same.
        for expr in accesses.list.iter().filter(|it| it.descriptor).filter_map(|it| it.expr) {
            let Some(designator) =
                self.program.designator(expr).filter(|it| !private_roots.contains(&it.base))
            else {
                continue;
            };
            let lengths =
                (1..=self.fixed_steps(designator, &varying)).filter(|&it| it < designator.steps.len());
            let held = lengths.filter(|&it| self.descriptor_at(designator, it).is_some());
            in_place.extend(
                held.map(|it| (expr, it, path_key(self.program, designator.base, &designator.steps[..it]))),
            );
        }
        self.map_in_place(region, in_place);
        let reallocates = changes.iter().any(|it| it.reallocates && !it.is_whole(self.program));
        let mut done = HashSet::new();
        for (expr, length, key) in plan.into_iter().filter(|it| done.insert(it.0)) {
            let alias = *aliases.entry(key).or_insert_with(|| self.alias(expr, length, reallocates));
            if let ExprKind::Designator(designator) = &mut self.program[expr].kind {
                designator.base = alias;
                designator.steps.drain(..length);
            }
        }
    }

    /// The integers, which may be subscripts, that the region may change without naming them.
    fn changed_under_other_names(&self, accesses: &Accesses) -> Vec<VarId> {
        let program = &*self.program;
        let written: HashSet<Path> =
            accesses.list.iter().filter(|it| it.changes()).map(|it| self.survey().path(it)).collect();
        let is_changed = |it: &&Access| {
            let path = self.survey().path(it);
            written.iter().any(|other| path.may_overlap(other, program))
                || accesses.beyond.iter().any(|it| it.mode.changes() && path.may_be_in(&it.reach, program))
        };
        let is_integer = |it: &&Access| {
            program[it.variable].rank() == 0 && matches!(program[it.variable].ty, Type::Integer(_))
        };
        accesses.firsts().filter(is_integer).filter(is_changed).map(|it| it.variable).collect()
    }

    /// How many steps at the start lead to the same place throughout the region.
    pub(super) fn fixed_steps(&self, designator: &Designator, varying: &HashSet<VarId>) -> usize {
        if matches!(self.program[designator.base].storage, Storage::Pointee(it) if varying.contains(&it)) {
            return 0;
        }
        let fixed = designator.steps.iter().enumerate().take_while(|(position, step)| match step {
            Step::Element(indices) => indices.iter().all(|&it| self.is_fixed(it, varying)),
            Step::Component { .. } => {
                *position > 0 && matches!(designator.steps[position - 1], Step::Element(_))
                    || self.rank_before(designator, *position) == 0
            }
            _ => false,
        });
        fixed.count()
    }

    /// Whether a subscript has one value throughout the region, which the host can work out without a fault.
    fn is_fixed(&self, index: ExprId, varying: &HashSet<VarId>) -> bool {
        use Intrinsic::{Abs, Max, Min, Mod, Modulo};
        let program = &*self.program;
        if let Some(it) = program.whole_variable(index) {
            return !varying.contains(&it)
                && !self.is_mapped(it)
                && !program[it].optional
                && !program[it].is_descriptor();
        }
        let is_positive = |divisor: ExprId| program.integer(divisor).is_some_and(|it| it > 0);
        let mut is_fixed = match &program[index].kind {
            _ if program.constant(index).is_some() => return true,
            ExprKind::Binary(BinaryOp::Divide, _, divisor) => is_positive(*divisor),
            ExprKind::Intrinsic(Mod | Modulo, arguments) => arguments[1].is_some_and(is_positive),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, ..)
            | ExprKind::Intrinsic(Abs | Max | Min, _)
            | ExprKind::Unary(..)
            | ExprKind::Parentheses(_)
            | ExprKind::Convert(_) => true,
            _ => false,
        };
        program[index].kind.for_each_child(&mut |it| is_fixed &= self.is_fixed(it, varying));
        is_fixed
    }

    /// Spells `x%v` as `w%v` where the region associates `x` with a `w` that stays in one place. False if it has none.
    fn resolve_associate_names(
        &mut self,
        region: &Construct,
        accesses: &Accesses,
        varying: &HashSet<VarId>,
        private: &[ExprId],
    ) -> bool {
        let program = &*self.program;
        let changes: Vec<_> = accesses.list.iter().filter(|it| it.changes()).collect();
        let is_private =
            |id: VarId| private.iter().any(|&it| program.designator(it).is_some_and(|it| it.base == id));
        let mut meanings: HashMap<VarId, Designator> = HashMap::new();
        let resolved = |meanings: &HashMap<VarId, Designator>, it: &Designator| {
            let Designator { base, steps } = meanings.get(&it.base)?;
            Some(Designator { base: *base, steps: [&steps[..], &it.steps].concat() })
        };
        walk_statements(&region.body, &mut |statement| {
            let StmtKind::Associate { names, .. } = &statement.kind else { return };
            for &(name, selector) in names.iter().filter(|it| program[it.1].ty.derived().is_some()) {
                let Some(written) = program.designator(selector) else { continue };
                let meaning = resolved(&meanings, written).unwrap_or_else(|| written.clone());
                let length = meaning.steps.len();
                if self.fixed_steps(&meaning, varying) == length
                    && !is_private(name)
                    && !is_private(meaning.base)
                    && !accesses.local.contains(&meaning.base)
                    && !self.is_disturbed(&meaning, length, &changes, accesses)
                {
                    meanings.insert(name, meaning);
                }
            }
        });
        let mut respelt = Vec::new();
        program.walk_block_exprs(&region.body, &mut |expr| {
            let component = program.designator(expr).filter(|_| !program.is_plain(expr));
            respelt.extend(component.and_then(|it| Some((expr, resolved(&meanings, it)?))));
        });
        let has_any = !respelt.is_empty();
        for (expr, designator) in respelt {
            self.program[expr].kind = ExprKind::Designator(designator);
        }
        has_any
    }

    fn rank_before(&self, designator: &Designator, position: usize) -> u8 {
        let prefix = Designator { base: designator.base, steps: designator.steps[..position].to_vec() };
        self.program.whole_entity(&prefix).map_or(0, Entity::rank)
    }

    /// The pointer or allocatable component at which these steps end, if they do.
    pub(super) fn descriptor_at(&self, designator: &Designator, length: usize) -> Option<&Entity> {
        let Step::Component { of, index } = designator.steps[length - 1] else { return None };
        Some(&self.program[of].components[index].entity).filter(|it| it.is_descriptor())
    }

    /// Whether the region may change a descriptor along these steps, under any name or in a call.
    pub(super) fn is_disturbed(
        &self,
        designator: &Designator,
        length: usize,
        changes: &[&Access],
        accesses: &Accesses,
    ) -> bool {
        let program = &*self.program;
        let components = |steps: &[Step]| -> Vec<usize> {
            steps
                .iter()
                .filter_map(|step| if let Step::Component { index, .. } = step { Some(*index) } else { None })
                .collect()
        };
        let ours = components(&designator.steps[..length]);
        let mut holder = Path::of(program, designator.base, None, &self.selectors);
        holder.through_pointer |=
            (1..length).any(|it| self.descriptor_at(designator, it).is_some_and(|it| it.pointer));
        let disturbs = |access: &&Access| {
            if access.variable != designator.base {
                let is_inside = !(access.descriptor && access.is_whole(program))
                    || program[access.variable].ty.derived().is_some();
                return access.mode == Mode::Associate
                    && is_inside
                    && self.survey().path(access).may_overlap(&holder, program);
            }
            let theirs = access
                .expr
                .and_then(|it| program.designator(it))
                .map_or(Vec::new(), |it| components(&it.steps));
            ours.starts_with(&theirs) && (access.mode == Mode::Associate || theirs.len() < ours.len())
        };
        changes.iter().any(disturbs)
            || accesses.beyond.iter().any(|it| it.may_associate() && holder.may_be_in(&it.reach, program))
    }

    /// The paths in the region's data clauses, without their last subscripts.
    pub(super) fn named_by(&self, region: &Construct) -> HashSet<String> {
        let unsubscripted = |it: &Designator| {
            let subscripted = matches!(it.steps.last(), Some(Step::Element(_) | Step::Section(_)));
            path_key(self.program, it.base, &it.steps[..it.steps.len() - usize::from(subscripted)])
        };
        region
            .plan
            .data
            .iter()
            .filter_map(|it| self.program.designator(it.object.expr))
            .map(unsubscripted)
            .collect()
    }

    /// Components that cannot have a variable are reached through their parents, so they are attached to those.
    fn map_in_place(&mut self, region: &mut Construct, components: Vec<(ExprId, usize, String)>) {
        let mut seen = self.named_by(region);
        for (expr, length, _) in components.into_iter().filter(|it| seen.insert(it.2.clone())) {
            let Expr { kind: ExprKind::Designator(mut prefix), span, .. } = self.program[expr].clone() else {
                continue;
            };
            prefix.steps.truncate(length);
            let Some((ty, rank)) = self.program.whole_entity(&prefix).map(|it| (it.ty, it.rank())) else {
                continue;
            };
            let expr = self.program.add_expr(ExprKind::Designator(prefix), ty, rank, span);
            region.plan.data.push(Mapping::new(Action::Copy, Object { expr, implicit: true }));
        }
    }

    /// If the region `reallocates` components, the alias of an allocatable is one too.
    fn alias(&mut self, expr: ExprId, length: usize, reallocates: bool) -> VarId {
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
        let allocatable = reallocates && entity.allocatable;
        let ty = if matches!(ty, Type::Character(_, Length::Deferred)) && !allocatable {
            ty.without_length()
        } else {
            ty
        };
        let shape = if rank == 0 { Shape::Scalar } else { Shape::Deferred(rank) };
        let entity = Entity {
            allocatable,
            contiguous: !entity.pointer || entity.contiguous,
            ..Entity::new(name, span, ty, shape)
        };
        let alias =
            self.program.variables.push(Variable::new(entity, Storage::Associate, self.current.procedure));
        let selector = self.program.add_expr(ExprKind::Designator(prefix), ty, rank, span);
        self.selectors.insert(alias, selector);
        self.hoisted.insert(alias);
        alias
    }
}
