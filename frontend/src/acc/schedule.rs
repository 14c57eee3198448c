//! Gives every loop its levels.
//!
//! The outermost parallel loop takes the gangs and the loop that walks memory with stride 1 takes the lanes. Tightly
//! nested loops are collapsed first, so that one loop can take both.

use super::Analysis;
use super::prepare::wrap;
use super::structure::{as_loop, as_loop_mut, constructs, jump_out, nested};
use crate::analysis::{Accesses, Meaning, Polynomial, dimensions, is_scalar, mentions};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

/// A loop with fewer iterations than this would leave most lanes idle.
const SHORT: i64 = 12;

/// The levels that the loops around a place have left.
#[derive(Clone, Copy)]
pub(super) struct Free {
    pub level: Level,
    /// The highest gang dimension that is left, if any is.
    pub gang_dim: u8,
}

impl Free {
    pub const ALL: Free = Free { level: Level::Gang, gang_dim: 3 };

    pub fn in_routine(routine: Option<&Routine>) -> Free {
        Free {
            level: routine.map_or(Level::Seq, |it| it.level),
            gang_dim: routine.and_then(|it| it.gang_dim).unwrap_or(1),
        }
    }

    pub fn inside(self, Construct { clauses, plan, .. }: &Construct) -> Free {
        match (plan.levels.iter().next_back(), clauses.gang.dim) {
            (None, _) => self,
            (Some(Level::Gang), Some(dim @ 2..)) => Free { level: Level::Gang, gang_dim: dim - 1 },
            (Some(innermost), _) => Free { level: innermost.below(), ..self },
        }
    }
}

impl Analysis<'_> {
    pub(super) fn schedule(&mut self, block: &mut Block, free: Free, region: &Clauses) {
        // OpenACC gives a lone `worker` or `vector` loop the gangs too. Beside other code that would remove a barrier.
        let whole_region = self.current.region == Some(Compute::Parallel) && block.len() == 1;
        self.schedule_block(block, free, region, whole_region);
    }

    fn schedule_block(&mut self, block: &mut Block, free: Free, region: &Clauses, whole_region: bool) {
        for statement in block {
            let span = statement.span;
            if let Some(construct) = as_loop_mut(statement) {
                self.schedule_loop(construct, span, free, region, whole_region);
                self.simplify_sequential(statement);
            } else if matches!(self.current.region, Some(Compute::Kernels | Compute::Parallel))
                && self.is_array_syntax(statement)
            {
                // Only in `kernels` do gangs wait for each other.
                let gang = free.level == Level::Gang && self.current.region == Some(Compute::Kernels);
                let levels = Levels { gang, worker: false, vector: true };
                if free.level < Level::Seq {
                    wrap(statement, Kind::ArraySyntax, Plan { levels, ..Plan::default() });
                    let levels: Vec<_> = levels.iter().map(Level::name).collect();
                    self.diagnostics.push(Diagnostic::remark(
                        span,
                        format!("array syntax runs in parallel: {}", levels.join(" ")),
                    ));
                }
            } else {
                statement
                    .kind
                    .blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.schedule_block(inner, free, region, false));
            }
        }
    }

    fn schedule_loop(
        &mut self,
        construct: &mut Construct,
        span: Span,
        mut free: Free,
        region: &Clauses,
        whole_region: bool,
    ) {
        let in_kernels = self.current.region == Some(Compute::Kernels);
        if construct.plan.order == Some(Order::Seq) {
            construct.plan.levels = Levels::default();
            self.remark_on_sequential(construct, span);
            // Gangs do not wait for each other, so they would run this loop's iterations out of order.
            if (construct.plan.automatic || construct.plan.concurrent) && !in_kernels {
                free.level = free.level.max(Level::Worker);
            }
        } else if construct.is_open() {
            while free.level < Level::Seq && self.collapse(construct, whole_region) {}
            construct.plan.levels = self.choose(construct, free, region);
            if construct.plan.levels.is_empty() {
                construct.plan.order = Some(Order::Seq);
                let message = "loop runs sequentially: the levels of parallelism go to the loops around it or inside it";
                self.diagnostics.push(Diagnostic::remark(span, message));
            }
        } else if free.level == Level::Gang
            && (in_kernels || whole_region)
            && !self.shares_gang_private(construct, region)
        {
            construct.plan.levels.gang = true;
        }
        let inside = free.inside(construct);
        self.schedule_block(construct.iteration_mut(), inside, region, false);
    }

    fn choose(&self, construct: &Construct, free: Free, region: &Clauses) -> Levels {
        let needed = self.outermost_needed(construct.iteration());
        let can = |level| free.level <= level && level < needed;
        let gang = can(Level::Gang);
        if gang && self.shares_gang_private(construct, region) {
            return Levels { gang, ..Levels::default() };
        }
        let below = self.vector_candidates(construct);
        let vector = can(Level::Vector) && below == 0 && (gang || !self.is_short(construct));
        let worker = can(Level::Worker) && region.num_workers.is_some() && below <= 1;
        Levels { gang, worker, vector }
    }

    /// Whether the loop writes an array of which each gang has one copy: lanes would share that copy.
    fn shares_gang_private(&self, construct: &Construct, region: &Clauses) -> bool {
        let accesses = self.survey().iteration_accesses(construct);
        let private = region.private.iter().chain(&region.firstprivate);
        let mut arrays = private.filter_map(|it| self.base(it)).filter(|&it| !is_scalar(&self.program[it]));
        arrays.any(|array| accesses.of(array).any(|it| it.changes()))
    }

    /// The outermost level that a loop or a called routine in the block asks for.
    pub(super) fn outermost_needed(&self, block: &Block) -> Level {
        let parallel = constructs(block).into_iter().filter(|it| it.plan.order != Some(Order::Seq));
        let loops = parallel.flat_map(|it| it.plan.levels.iter());
        let calls = self
            .program
            .block_calls(block)
            .into_iter()
            .filter_map(|(call, _)| self.program.interface(call).routine.as_ref());
        loops.chain(calls.map(|routine| routine.level)).min().unwrap_or(Level::Seq)
    }

    /// How deeply nested the loops inside this one are that would use the lanes better.
    fn vector_candidates(&self, outer: &Construct) -> usize {
        self.candidates_in(outer.iteration(), outer.indices().last().copied())
    }

    fn candidates_in(&self, block: &Block, outer: Option<VarId>) -> usize {
        let depth = |statement: &Stmt| {
            let inside = statement
                .kind
                .blocks()
                .into_iter()
                .map(|it| self.candidates_in(it, outer))
                .max()
                .unwrap_or(0);
            let Some(inner) = as_loop(statement).filter(|it| it.is_open() && !self.is_short(it)) else {
                return inside.max(usize::from(
                    self.current.region == Some(Compute::Kernels)
                        && self.is_array_syntax(statement)
                        && self.walks_first_dimension(statement, outer),
                ));
            };
            let accesses = self.survey().iteration_accesses(inner);
            let [ours, theirs] = [inner.indices().last().copied(), outer]
                .map(|index| index.map_or(0, |it| self.unit_strides(&accesses, it)));
            inside + usize::from(inside > 0 || ours >= theirs)
        };
        block.iter().map(depth).max().unwrap_or(0)
    }

    fn walks_first_dimension(&self, statement: &Stmt, outer: Option<VarId>) -> bool {
        let accesses = self.survey().accesses(std::slice::from_ref(statement));
        outer.is_none_or(|outer| self.unit_strides(&accesses, outer) == 0)
    }

    /// How many references move through adjacent elements as `index` counts, less those that jump.
    pub(super) fn unit_strides(&self, accesses: &Accesses, index: VarId) -> i64 {
        let score = |step: &Step| {
            let subscripts = dimensions(step);
            let moves = |subscript: &Subscript| matches!(*subscript, Subscript::Index(it) if mentions(self.program, it, &|it| it == index));
            let slope = |subscript: &Subscript| {
                let Subscript::Index(expr) = *subscript else { return None };
                let meaning = |it| if it == index { Meaning::Index } else { Meaning::Invariant };
                Polynomial::of(self.program, expr, &meaning)?.split(index)?.0.as_number()
            };
            match subscripts.split_first() {
                Some((_, later)) if later.iter().any(moves) => -1,
                Some((first, _)) if matches!(slope(first), Some(1 | -1)) => 1,
                _ => 0,
            }
        };
        let designators = accesses.list.iter().filter_map(|access| self.program.designator(access.expr?));
        designators.flat_map(|designator| &designator.steps).map(score).sum::<i64>().max(-1).signum()
    }

    pub(super) fn is_short(&self, construct: &Construct) -> bool {
        let trips = |control: LoopControl| self.program.fixed_trips(&control);
        let total = construct.nest().iter().try_fold(1i64, |total, it| total.checked_mul(trips(it.control)?));
        total.is_some_and(|total| total < SHORT)
    }

    /// A statement whose work is loops over whole arrays.
    fn is_array_syntax(&self, statement: &Stmt) -> bool {
        let mut has_arrays = false;
        match statement.kind {
            StmtKind::Where { .. } | StmtKind::Forall { .. } => has_arrays = true,
            StmtKind::Assign { target, value } => {
                has_arrays = self.program[target].rank > 0;
                self.program.walk_expr(value, &mut |expr| {
                    has_arrays |= matches!(self.program[expr].kind, ExprKind::Intrinsic(it, _) if it.class() == IntrinsicClass::Transformational);
                });
            }
            _ => {}
        }
        let block = std::slice::from_ref(statement);
        let is_plain = |(call, _): &(&Call, Span)| {
            let callee = self.program.interface(call);
            callee.pure && callee.routine.as_ref().is_none_or(|it| it.level == Level::Seq)
        };
        has_arrays && self.program.block_calls(block).iter().all(is_plain)
    }

    /// Joins the loop with the one that is its whole body, if both are open and the nest is rectangular.
    fn collapse(&mut self, outer: &mut Construct, whole_region: bool) -> bool {
        let [statement] = outer.iteration().as_slice() else { return false };
        let Some(inner) = as_loop(statement).filter(|it| it.is_open() && !self.is_short(it)) else {
            return false;
        };
        // A later loop may count on its gang having run all of the same iteration, as the directives say.
        if inner.plan.unmarked && self.current.region == Some(Compute::Parallel) && !whole_region {
            return false;
        }
        let varying = self.survey().iteration_accesses(outer).varying();
        let mut rectangular = true;
        for counted in inner.nest() {
            counted.control.for_each_expr(&mut |bound| rectangular &= self.is_safe_to_hoist(bound, &varying));
        }
        let whole = |object: &Object| self.program.whole_variable(object.expr).is_some();
        let clash = |object: &Object| {
            let reduced = |it: &Plan| it.reductions.iter().any(|it| self.base(&it.1) == self.base(object));
            outer.plan.privatised().any(|it| self.base(it) == self.base(object))
                && reduced(&outer.plan) != reduced(&inner.plan)
        };
        let tiled = !outer.plan.tile.is_empty() || !inner.plan.tile.is_empty();
        let loses_index =
            outer.plan.keeps_index != inner.plan.keeps_index && !(outer.plan.unmarked && inner.plan.unmarked);
        if !rectangular || tiled || loses_index || !inner.plan.privatised().all(|it| whole(it) && !clash(it))
        {
            return false;
        }
        let Construct { plan, body, .. } = inner.clone();
        *outer.iteration_mut() = body;
        let known: Vec<_> = outer.plan.privatised().map(|it| self.base(it)).collect();
        let merged = &mut outer.plan;
        merged.private.extend(plan.private.into_iter().filter(|it| !known.contains(&self.base(&it.object))));
        merged.reductions.extend(plan.reductions.into_iter().filter(|it| !known.contains(&self.base(&it.1))));
        merged
            .firstprivate
            .extend(plan.firstprivate.into_iter().filter(|it| !known.contains(&self.base(it))));
        merged.depth += plan.depth;
        merged.keeps_index |= plan.keeps_index;
        merged.automatic &= plan.automatic;
        self.put_unit_stride_innermost(outer);
        true
    }

    /// Whether a bound has one value throughout the outer loop, and can be evaluated even if that has no iterations.
    fn is_safe_to_hoist(&self, bound: ExprId, varying: &std::collections::HashSet<VarId>) -> bool {
        let program = &*self.program;
        let mut safe = true;
        match &program[bound].kind {
            ExprKind::Intrinsic(Intrinsic::Size | Intrinsic::Lbound | Intrinsic::Ubound, arguments)
                if arguments[0].and_then(|it| program.whole_variable(it)).is_some_and(|it| {
                    program[it].storage != Storage::Associate || !varying.contains(&it)
                }) =>
            {
                return arguments[1..].iter().flatten().all(|&it| self.is_safe_to_hoist(it, varying));
            }
            ExprKind::Designator(it) => safe = !varying.contains(&it.base) && !program[it.base].optional,
            ExprKind::Binary(BinaryOp::Divide, _, divisor) => safe = program.constant(*divisor).is_some(),
            ExprKind::Call(_) | ExprKind::Intrinsic(Intrinsic::Mod | Intrinsic::Modulo, _) => safe = false,
            _ => {}
        }
        program[bound].kind.for_each_child(&mut |child| safe &= self.is_safe_to_hoist(child, varying));
        safe
    }

    fn put_unit_stride_innermost(&self, construct: &mut Construct) {
        let accesses = self.survey().iteration_accesses(construct);
        let mut controls: Vec<_> = construct.nest().iter().map(|it| it.control).collect();
        // A bound that may not be there has to stay inside the loops that guard it.
        let can_move = |it: &LoopControl| {
            [it.start, it.end, it.step].into_iter().all(|it| self.program.is_always_there(it))
        };
        if construct.plan.keeps_index || !controls.iter().skip(1).all(can_move) {
            return;
        }
        controls.sort_by_key(|control| self.unit_strides(&accesses, control.variable) > 0);
        for (level, control) in controls.into_iter().enumerate() {
            if let [Stmt { kind: StmtKind::Do(counted), .. }] =
                nested(&mut construct.body, level).as_mut_slice()
            {
                counted.control = control;
            }
        }
    }

    /// A sequential loop needs a construct only for its private variables, or to hand its index to inner loops.
    fn simplify_sequential(&mut self, statement: &mut Stmt) {
        let span = statement.span;
        let Some(construct) = as_loop_mut(statement).filter(|it| it.plan.levels.is_empty()) else {
            return;
        };
        construct.plan.tile.clear();
        let ends_early = construct.nest().last().is_none_or(|it| jump_out(&it.body, Some(it.id)).is_some());
        let holds_parallel = constructs(&construct.body).iter().any(|it| !it.plan.levels.is_empty());
        let concurrent = construct.indices().iter().any(|&it| self.program[it].storage == Storage::Index);
        // The index of a `Loop` is a value, which calls and other names would not find.
        let is_sought = |index: VarId| {
            self.current.region == Some(Compute::Kernels)
                && self.is_reachable(index)
                && self.survey().other_use(index, &self.survey().iteration_accesses(construct)).is_some()
        };
        let needs_memory = ends_early || construct.indices().into_iter().any(is_sought);
        if !needs_memory && (holds_parallel || concurrent || !construct.plan.unmarked) {
            return;
        }
        construct.plan.depth = 0;
        let escape = jump_out(&construct.body, None).map(|it| it.span);
        let has_copies = !construct.plan.private.is_empty() || !construct.plan.firstprivate.is_empty();
        if !has_copies
            && construct.body.len() == 1
            && (escape.is_some() || construct.plan.reductions.is_empty())
        {
            *statement = construct.body.remove(0);
        } else if let Some(escape) = escape {
            let error = Diagnostic::unsupported(escape, "a jump out of a loop that has a `private` clause");
            self.diagnostics.push(error.with_label(span, "this loop"));
        }
    }
}
