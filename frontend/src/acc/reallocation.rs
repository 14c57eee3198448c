//! Finds where device code may give a pointer or an allocatable other memory.
//!
//! A region is fastest if it can take bounds and addresses by value. So this also finds what the host can test
//! beforehand, to see that nothing will change.

use std::collections::HashSet;

use super::Analysis;
use super::structure::{as_loop_mut, rewrite};
use crate::analysis::{Access, Accesses, holds_descriptors, may_reallocate, shaping_operands};
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    /// For a region whose variables have their clauses.
    pub(super) fn plan_reallocation(&self, region: &mut Construct) {
        self.plan_loop_copies(&mut region.body);
        region.plan.reassociated = self.reassociated_copies(region);
        let accesses = self.survey().accesses(&region.body);
        let mut finder = Finder {
            program: self.program,
            region,
            accesses: &accesses,
            moved: HashSet::new(),
            found: Vec::new(),
        };
        finder.note_moves(region);
        finder.block(&region.body, &[region]);
        let guards = finder.guards();
        (region.plan.assignments, region.plan.guards) = (finder.found, guards);
        region.plan.watch = self.watch(region, &accesses);
    }

    pub(super) fn plan_loop_copies(&self, block: &mut Block) {
        rewrite(block, &mut |statement| {
            if let Some(construct) = as_loop_mut(statement) {
                construct.plan.reassociated = self.reassociated_copies(construct);
            }
        });
    }

    fn reassociated_copies(&self, construct: &Construct) -> Vec<Reassociated> {
        let (program, plan) = (&*self.program, &construct.plan);
        let copied = plan.private.iter().map(|it| &it.object).chain(&plan.firstprivate);
        let held: Vec<_> = copied
            .filter_map(|it| program.whole_variable(it.expr))
            .filter(|&it| program[it].is_descriptor())
            .collect();
        if held.is_empty() {
            return Vec::new();
        }
        let (accesses, mut allocated) = (self.survey().accesses(&construct.body), Vec::new());
        walk_statements(&construct.body, &mut |statement| {
            if let StmtKind::Allocate(allocate) = &statement.kind {
                allocated.extend(allocate.objects.iter().map(|it| Some(it.object)));
            }
        });
        let plan = |variable: VarId| {
            let own = || accesses.of(variable);
            let only_by_assignment = !own().any(|it| it.reassociates(program));
            let starts_empty = own().next().is_some_and(|first| allocated.contains(&first.expr));
            (!only_by_assignment || own().any(|it| it.reallocates && it.is_whole(program)))
                .then_some(Reassociated { variable, only_by_assignment, starts_empty })
        };
        held.into_iter().filter_map(plan).collect()
    }

    fn watch(&self, region: &Construct, accesses: &Accesses) -> Watch {
        let program = &*self.program;
        let is_copied = |id| region.plan.privatised().any(|it| self.base(it) == Some(id));
        let is_inside = |it: &Access| {
            it.mode == Mode::Associate
                && holds_descriptors(program, program[it.variable].ty)
                && !is_copied(it.variable)
        };
        let is_moved = |it: &Facts| {
            it.in_place && (it.reassociated || accesses.of(it.variable).any(|access| access.reallocates))
        };
        let is_pointed = |it: &Reach| matches!(it, Reach::Pointed(_));
        if accesses.list.iter().any(is_inside)
            || region.plan.facts.iter().any(is_moved)
            || accesses.beyond.iter().any(|it| it.mode == Mode::Associate && is_pointed(&it.reach))
        {
            Watch::All
        } else if accesses.list.iter().any(|it| it.called && it.mode == Mode::Associate)
            || accesses.beyond.iter().any(|it| it.may_associate())
        {
            Watch::Statics
        } else {
            Watch::None
        }
    }
}

struct Finder<'a> {
    program: &'a Program,
    region: &'a Construct,
    accesses: &'a Accesses,
    /// The variables whose descriptor changes other than by assignment, or that are private only in part.
    moved: HashSet<VarId>,
    found: Vec<Assignment>,
}

impl Finder<'_> {
    fn facts(&self, variable: VarId) -> Option<&Facts> {
        self.region.plan.facts.iter().find(|it| it.variable == variable)
    }

    fn note_moves(&mut self, region: &Construct) {
        let program = self.program;
        let facts = region.plan.facts.iter().filter(|it| it.reassociated || it.in_place);
        self.moved.extend(facts.map(|it| it.variable));
        for Construct { plan, .. } in super::structure::constructs(&region.body).into_iter().chain([region]) {
            self.moved
                .extend(plan.reassociated.iter().filter(|it| !it.only_by_assignment).map(|it| it.variable));
            let parts = plan.privatised().filter_map(|it| program.designator(it.expr));
            self.moved.extend(parts.filter(|it| !it.steps.is_empty()).map(|it| it.base));
        }
    }

    /// `around` are the constructs around the block.
    fn block(&mut self, block: &[Stmt], around: &[&Construct]) {
        for statement in block {
            let mut around = around.to_vec();
            match &statement.kind {
                &StmtKind::Assign { target, value } if may_reallocate(self.program, target, value) => {
                    let found = self.assignment(target, value, &around);
                    self.found.extend(found);
                }
                StmtKind::Acc(construct) => around.push(construct),
                _ => {}
            }
            statement.kind.blocks().into_iter().for_each(|inner| self.block(inner, &around));
        }
    }

    fn assignment(&self, target: ExprId, value: ExprId, around: &[&Construct]) -> Option<Assignment> {
        let program = self.program;
        let Some(variable) = program.whole_variable(target) else {
            let base = program.designator(target)?.base;
            let is_copied = |it: &&Construct| {
                it.plan.privatised().any(|it| program.whole_variable(it.expr) == Some(base))
            };
            let is_outer = (self.facts(base).is_some() || program[base].storage == Storage::Associate)
                && (program[base].pointer || !around.iter().any(is_copied));
            return is_outer.then_some(Assignment { target, is_private: false, shape: None });
        };
        let copies = |it: &&&Construct| {
            it.plan.privatised().any(|it| program.designator(it.expr).is_some_and(|it| it.base == variable))
        };
        let owner = around.iter().rev().find(copies);
        let facts = self.facts(variable)?;
        let is_open = match owner {
            Some(owner) => {
                owner.plan.reassociated.iter().any(|it| it.variable == variable && it.only_by_assignment)
            }
            // Several gangs would each reallocate it.
            None => !facts.reassociated && !facts.in_place && !facts.reduced && !self.asks_for_gangs(),
        };
        let ty = program[variable].ty;
        let is_plain = !ty.is_polymorphic()
            && !matches!(ty, Type::Character(_, Length::Deferred))
            && !self.moved.contains(&variable);
        let shape =
            shaping_operands(program, value).into_iter().find(|&it| is_plain && self.has_steady_shape(it));
        is_open.then_some(Assignment { target, is_private: owner.is_some(), shape })
    }

    fn asks_for_gangs(&self) -> bool {
        matches!(self.region.kind, Kind::Compute(Compute::Parallel))
            && self.region.clauses.num_gangs.iter().any(|&it| self.program.integer(it) != Some(1))
    }

    /// Whether the host can find the shape before the region, unless an assignment reallocates.
    fn has_steady_shape(&self, expr: ExprId) -> bool {
        let program = self.program;
        if program.known_size(expr).is_some() {
            return true;
        }
        let Some(Designator { base, steps }) = program.designator(expr) else { return false };
        let is_steady = |subscript: &Subscript| match *subscript {
            Subscript::Index(_) => true,
            Subscript::Range { lower, upper, stride } => {
                [lower, upper].into_iter().flatten().all(|it| self.is_steady(it))
                    && stride.is_none_or(|it| program.integer(it).is_some_and(|step| step != 0))
            }
            Subscript::Vector(_) => false,
        };
        self.keeps_bounds(*base)
            && match &steps[..] {
                [] => true,
                [Step::Section(subscripts)] => subscripts.iter().all(is_steady),
                _ => false,
            }
    }

    fn keeps_bounds(&self, id: VarId) -> bool {
        self.facts(id).is_some() && !self.moved.contains(&id) && !self.program[id].optional
    }

    /// Whether an integer keeps its value throughout the region, and can be evaluated wherever the region can.
    fn is_steady(&self, expr: ExprId) -> bool {
        let program = self.program;
        match program[expr].kind {
            ExprKind::Constant(_) => true,
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, left, right) => {
                self.is_steady(left) && self.is_steady(right)
            }
            ExprKind::Unary(UnaryOp::Negate, inner)
            | ExprKind::Parentheses(inner)
            | ExprKind::Convert(inner) => self.is_steady(inner),
            _ => program.whole_variable(expr).is_some_and(|id| {
                let variable = &program[id];
                self.facts(id).is_some_and(|it| !it.written)
                    && !self.accesses.local.contains(&id)
                    && !variable.optional
                    && !variable.is_descriptor()
                    && variable.storage != Storage::Associate
            }),
        }
    }

    /// All the region's loops, if nothing else can keep a statement from running and the host knows their bounds.
    fn guards(&self) -> Option<Vec<LoopControl>> {
        let (mut loops, mut branches) = (Vec::new(), false);
        walk_statements(&self.region.body, &mut |statement| match &statement.kind {
            StmtKind::Do(counted) => loops.push(counted.control),
            &StmtKind::Assign { target, .. } => branches |= self.program[target].rank > 0,
            StmtKind::Acc(_) | StmtKind::Block(_) => {}
            _ => branches = true,
        });
        let is_known = |it: &LoopControl| {
            self.is_steady(it.start)
                && self.is_steady(it.end)
                && self.program.integer(it.step).is_some_and(|step| step != 0)
        };
        (!branches && loops.iter().all(is_known)).then_some(loops)
    }
}
