//! In `parallel`, people often mark only the outer loop. Where an inner one walks through memory, and running it on
//! the lanes provably changes no result, it gets them. So do the loops in between, if they can be collapsed.

use super::Analysis;
use super::privatise::Role;
use super::structure::{as_loop, as_loop_mut, constructs};
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    /// `reduced` are the variables of the reduction clauses around the block.
    pub(super) fn adopt_plain_loops(&self, block: &mut Block, reduced: &[VarId]) {
        // Programs count on the loops of one region to give each gang the same iterations.
        let is_whole_region = block.len() == 1;
        self.adopt_inside(block, reduced, is_whole_region);
    }

    fn adopt_inside(&self, block: &mut Block, reduced: &[VarId], is_whole_region: bool) {
        for statement in block {
            let Some(outer) = as_loop_mut(statement) else {
                statement
                    .kind
                    .blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.adopt_inside(inner, reduced, false));
                continue;
            };
            let own = outer.plan.reductions.iter().filter_map(|(_, object)| self.base(object));
            let reduced: Vec<VarId> = own.chain(reduced.iter().copied()).collect();
            if !self.has_lanes_to_give(outer) {
                self.adopt_inside(outer.iteration_mut(), &reduced, false);
                continue;
            }
            let roles = self.roles(outer, &self.survey().iteration_accesses(outer));
            let carried =
                roles.into_iter().filter(|(_, role)| matches!(role, Role::Reduced(_) | Role::Carried));
            let adopter = Adopter { analysis: self, reduced, carried: carried.map(|it| it.0).collect() };
            let mut body = outer.iteration().clone();
            // A loop that could keep the lanes does so, unless all its work finds use for them.
            if adopter.adopt(&mut body) || !outer.is_open() {
                if is_whole_region && outer.is_open() {
                    adopter.adopt_between(&mut body);
                }
                *outer.iteration_mut() = body;
            }
        }
    }

    fn has_lanes_to_give(&self, outer: &Construct) -> bool {
        let Plan { order, levels, tile, .. } = &outer.plan;
        let is_candidate = *order == Some(Order::Independent) && !levels.vector && tile.is_empty();
        let is_parallel =
            |inner: &&Construct| matches!(inner.kind, Kind::Loop) && inner.plan.order != Some(Order::Seq);
        if !is_candidate || constructs(outer.iteration()).iter().any(is_parallel) {
            return false;
        }
        let accesses = self.survey().iteration_accesses(outer);
        let walks_memory = outer.indices().into_iter().any(|index| self.unit_strides(&accesses, index) > 0);
        self.outermost_needed(outer.iteration()) == Level::Seq && !(outer.is_open() && walks_memory)
    }
}

struct Adopter<'a, 'b> {
    analysis: &'a Analysis<'b>,
    reduced: Vec<VarId>,
    /// The scalars that the outer loop hands from one iteration to the next, with no clause for them.
    carried: Vec<VarId>,
}

impl Adopter<'_, '_> {
    /// Whether no long loop is left outside those that it adopts.
    fn adopt(&self, block: &mut Block) -> bool {
        let mut is_covered = true;
        for statement in block {
            let span = statement.span;
            if let Some(inner) = as_loop_mut(statement).filter(|inner| self.suits(inner, span)) {
                (inner.plan.order, inner.plan.automatic) = (Some(Order::Independent), true);
                continue;
            }
            for inner in statement.kind.blocks_mut() {
                is_covered &= self.adopt(inner);
            }
            let holds_adopted = constructs(std::slice::from_ref(statement)).iter().any(|it| it.is_open());
            is_covered &= holds_adopted
                || match &statement.kind {
                    StmtKind::While { .. }
                    | StmtKind::Call(_)
                    | StmtKind::Where { .. }
                    | StmtKind::Forall { .. } => false,
                    &StmtKind::Assign { target, .. } => self.analysis.program[target].rank == 0,
                    _ => as_loop(statement).is_none_or(|inner| self.analysis.is_short(inner)),
                };
        }
        is_covered
    }

    /// Takes the loop that is the whole block, and the one that is all of its body, for as long as they hold adopted ones.
    fn adopt_between(&self, block: &mut Block) {
        let [statement] = block.as_mut_slice() else { return };
        let span = statement.span;
        let holds_adopted = |it: &Construct| constructs(it.iteration()).iter().any(|inner| inner.is_open());
        if let Some(between) = as_loop_mut(statement).filter(|it| holds_adopted(it) && self.is_free(it, span))
        {
            (between.plan.order, between.plan.automatic) = (Some(Order::Independent), true);
            self.adopt_between(between.iteration_mut());
        }
    }

    fn suits(&self, inner: &Construct, span: Span) -> bool {
        let accesses = self.analysis.survey().iteration_accesses(inner);
        inner.indices().into_iter().any(|index| self.analysis.unit_strides(&accesses, index) > 0)
            && self.is_free(inner, span)
    }

    /// Whether it is long, has no directive, and gives the same results in parallel.
    fn is_free(&self, inner: &Construct, span: Span) -> bool {
        let analysis = self.analysis;
        if !inner.plan.unmarked || analysis.is_short(inner) {
            return false;
        }
        let accesses = analysis.survey().iteration_accesses(inner);
        // Nobody asked for a sum of reals to be taken in another order.
        let keeps_result = |(variable, role): (VarId, Role)| match role {
            Role::Reduced(operator) if !self.reduced.contains(&variable) => {
                let rounds = matches!(analysis.program[variable].ty, Type::Real(_) | Type::Complex(_))
                    && !matches!(operator.with_any_nan(), ReduceOp::Max | ReduceOp::Min);
                !rounds && !self.carried.contains(&variable)
            }
            _ => true,
        };
        !accesses.list.iter().any(|access| access.atomic)
            && analysis.obstacle(inner, span).is_none()
            && analysis.roles(inner, &accesses).into_iter().all(keeps_result)
    }
}
