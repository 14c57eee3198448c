//! Brings loops and directives into the few forms that the later steps know.

use super::Analysis;
use super::structure::{as_loop_mut, constructs, jump_out, rewrite};
use crate::check::device_code;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

/// Turns a directive with `device_type` clauses, on it or on its loops, into a choice between copies of it.
pub(super) fn choose_by_device(statement: &mut Stmt) {
    let StmtKind::Acc(construct) = &statement.kind else { return };
    let whole = matches!(construct.kind, Kind::Compute(_) | Kind::Loop);
    let affected = if whole { constructs(std::slice::from_ref(statement)) } else { vec![&**construct] };
    let Some(&(device, _)) = affected.iter().find_map(|it| it.by_device.first()) else { return };
    let specialise = |statement: &mut Stmt, chosen: bool| {
        let mut choose = |statement: &mut Stmt| {
            let StmtKind::Acc(construct) = &mut statement.kind else { return };
            if let Some((_, clauses)) = construct.by_device.iter().find(|it| chosen && it.0 == device) {
                construct.set_clauses(clauses.clone());
            }
            construct.by_device.retain(|it| !chosen && it.0 != device);
        };
        if whole { rewrite(std::slice::from_mut(statement), &mut choose) } else { choose(statement) }
    };
    let (mut specific, mut general) = (statement.clone(), statement.clone());
    specialise(&mut specific, true);
    specialise(&mut general, false);
    let kind = Kind::OnDevice { device, otherwise: vec![general] };
    *statement = Construct::added(kind, Plan::default(), vec![specific]).at(statement.span);
}

/// Outside compute regions and routines there is only one thread.
pub(super) fn ignore_levels(statement: &mut Stmt) {
    rewrite(std::slice::from_mut(statement), &mut |statement| {
        if let Some(construct) = as_loop_mut(statement) {
            (construct.plan.levels, construct.plan.order) = (Levels::default(), Some(Order::Seq));
        }
    });
}

/// Puts a statement inside a construct that the compiler adds.
pub(super) fn wrap(statement: &mut Stmt, kind: Kind, plan: Plan) {
    let inner = std::mem::replace(&mut statement.kind, StmtKind::Return);
    *statement =
        Construct::added(kind, plan, vec![Stmt { kind: inner, span: statement.span }]).at(statement.span);
}

impl Analysis<'_> {
    pub(super) fn offload_concurrent_loops(&mut self, block: &mut Block) {
        for statement in block {
            match &statement.kind {
                StmtKind::Acc(construct) if matches!(construct.kind, Kind::Compute(_) | Kind::Loop) => {}
                StmtKind::DoConcurrent(_) => {
                    let block = std::slice::from_ref(&*statement);
                    // Nobody has promised that whatever such a call leads to has device code.
                    let chosen = self
                        .program
                        .block_calls(block)
                        .into_iter()
                        .filter(|(call, _)| !matches!(call.callee, Callee::Direct(_)));
                    let mut chosen = chosen.map(|(_, span)| {
                        Diagnostic::error(Code::DeviceCode, span, "a procedure is chosen at run time")
                    });
                    match device_code::check(self.program, block).into_iter().next().or_else(|| chosen.next())
                    {
                        None => wrap(statement, Kind::Compute(Compute::Kernels), Plan::default()),
                        Some(error) => {
                            let message = format!("`do concurrent` stays on the host: {}", error.message);
                            let warning = Diagnostic::warning(Code::DeviceCode, statement.span, message);
                            self.diagnostics.push(warning.with_label(error.span, "here"));
                        }
                    }
                }
                _ => statement
                    .kind
                    .blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.offload_concurrent_loops(inner)),
            }
        }
    }

    /// A combined OpenMP construct may hand the final values of its indices to the host.
    pub(super) fn return_indices(&mut self, region: &mut Construct, span: Span) {
        let [Stmt { kind: StmtKind::Acc(only), span: same }] = region.body.as_mut_slice() else { return };
        if *same != span || !only.clauses.ends_indices {
            return;
        }
        for index in only.indices() {
            if self.is_read_after_region(span, index)
                && region.plan.objects().all(|it| self.base(it) != Some(index))
            {
                only.plan.keeps_index = true;
                let mapping = Mapping::new(Action::Copy, self.implied(index, span));
                region.clauses.data.push(mapping.clone());
                region.plan.data.push(mapping);
            }
        }
    }

    /// Makes every counted loop a `Loop` with an order. `indices` are those of the loops around the block.
    pub(super) fn prepare(&mut self, block: &mut Block, indices: &mut Vec<VarId>) {
        for statement in block {
            if matches!(statement.kind, StmtKind::Do(_) | StmtKind::DoConcurrent(_)) {
                wrap(statement, Kind::Loop, Plan { depth: 1, unmarked: true, ..Plan::default() });
            }
            let span = statement.span;
            let Some(construct) = as_loop_mut(statement) else {
                statement.kind.blocks_mut().into_iter().for_each(|inner| self.prepare(inner, indices));
                continue;
            };
            self.prepare_loop(construct, span);
            self.drop_private_indices(construct, indices);
            let outer = indices.len();
            indices.extend(construct.indices());
            self.prepare(construct.iteration_mut(), indices);
            indices.truncate(outer);
        }
    }

    fn prepare_loop(&mut self, construct: &mut Construct, span: Span) {
        self.expand_concurrent(construct, span);
        // Only now is it known what calls change.
        if !construct.clauses.firstprivate.is_empty() {
            let changed = self.survey().accesses(&construct.body).varying();
            construct.plan.firstprivate.retain(|it| self.base(it).is_none_or(|it| changed.contains(&it)));
        }
        let wanted = construct.plan.depth;
        construct.plan.depth = construct.nest().len();
        let default = match self.current.region {
            Some(Compute::Kernels) => Order::Auto,
            _ if construct.plan.unmarked => Order::Seq,
            _ => Order::Independent,
        };
        let serial = self.current.region == Some(Compute::Serial);
        let order = if serial || construct.plan.depth == 0 {
            Order::Seq
        } else {
            construct.plan.order.unwrap_or(default)
        };
        (construct.plan.order, construct.plan.automatic) = (Some(order), order == Order::Auto);
        if order == Order::Auto {
            // The proof that the iterations are independent counts on these being atomic.
            rewrite(&mut construct.body, &mut |statement| match &mut statement.kind {
                StmtKind::Acc(inner) if matches!(inner.kind, Kind::Atomic(_)) => {
                    inner.clauses.condition = None
                }
                _ => {}
            });
        }

        // Under `force`, the code between two loops runs just once if the inner loop is partitioned on its own.
        let missing = wanted - construct.plan.depth;
        if missing > 0 && construct.plan.depth > 0 {
            construct.plan.tile.clear();
            let is_loop = |it: &&mut Stmt| matches!(it.kind, StmtKind::Do(_) | StmtKind::DoConcurrent(_));
            if let Some(inner) = construct.iteration_mut().iter_mut().find(is_loop) {
                wrap(inner, Kind::Loop, Plan { depth: missing, order: Some(order), ..Plan::default() });
            }
        }
        let ends_indices = construct.plan.unmarked || construct.clauses.ends_indices;
        let observed = |it: VarId| self.is_read_after(construct, it) || (ends_indices && self.escapes(it));
        let may_keep = ends_indices || order == Order::Seq && !construct.clauses.is_apart;
        let real = |it: &VarId| self.program[*it].storage != Storage::Index;
        construct.plan.keeps_index |= may_keep && construct.indices().into_iter().filter(real).any(observed);
        let nest = construct.nest();
        if order == Order::Independent
            && let Some(jump) = nest.last().and_then(|it| jump_out(&it.body, Some(it.id)))
            && self.diagnostics.iter().all(|told| told.span != jump.span || !told.is_error())
        {
            let error = Diagnostic::error(Code::Nesting, jump.span, "a parallel loop cannot be left early");
            self.diagnostics
                .push(error.with_label(span, "this loop").with_help("if it must be, mark the loop `seq`"));
        }
    }

    /// `do concurrent` becomes counted loops that are known to be independent.
    fn expand_concurrent(&mut self, construct: &mut Construct, span: Span) {
        let mut level = 0;
        while level < construct.plan.depth {
            let block = super::structure::nested(&mut construct.body, level);
            level += 1;
            let [Stmt { kind: StmtKind::DoConcurrent(concurrent), span: at }] = block.as_slice() else {
                continue;
            };
            let (DoConcurrent { id, header, reductions, mut body }, at) = ((**concurrent).clone(), *at);
            if let Some(condition) = header.mask {
                let kind =
                    StmtKind::If { branches: vec![Branch { condition, body }], otherwise: Block::new() };
                body = vec![Stmt { kind, span: at }];
            }
            let mut controls = header.controls;
            let accesses = self.survey().accesses(&body);
            controls.reverse();
            controls.sort_by_key(|control| self.unit_strides(&accesses, control.variable));
            construct.plan.depth = construct.plan.depth.max(level - 1 + controls.len());
            let nest = |body, control| vec![Stmt { kind: StmtKind::Do(Do { id, control, body }), span: at }];
            *block = controls.into_iter().rev().fold(body, nest);
            if level == 1 && construct.plan.order.is_none() {
                construct.plan.order = Some(Order::Independent);
                construct.plan.concurrent = true;
            }
            for (operator, variable) in reductions {
                if !construct.plan.privatised().any(|it| self.base(it) == Some(variable)) {
                    let object = self.implied(variable, span);
                    construct.plan.reductions.push((operator, object));
                }
            }
        }
    }

    fn drop_private_indices(&mut self, construct: &mut Construct, enclosing: &[VarId]) {
        let own = construct.indices();
        construct.plan.private.retain(|private| {
            let Some(variable) = self.program.whole_variable(private.object.expr) else { return true };
            if enclosing.contains(&variable) {
                let message = format!("`{}` is the index of an enclosing loop", self.program[variable].name);
                let warning =
                    Diagnostic::warning(Code::Clause, self.program[private.object.expr].span, message);
                self.diagnostics.push(warning.with_help(
                    "accc lets it keep its value; with other compilers `private` leaves it undefined",
                ));
            }
            !enclosing.contains(&variable) && !own.contains(&variable)
        });
    }
}
