//! The variables whose sharing a construct has to decide.

use crate::source::Span;
use crate::tree::omp::Kind;
use crate::tree::*;

/// Each once, with its first place. Left out are those that the code declares, and those that are always shared.
#[derive(Default)]
pub(crate) struct References {
    pub variables: Vec<(VarId, Span)>,
    /// Of the sequential loops that the task itself runs.
    pub indices: Vec<(VarId, Span)>,
}

struct Collector<'a> {
    program: &'a Program,
    found: References,
    hidden: Vec<VarId>,
}

impl References {
    pub fn of(program: &Program, block: &[Stmt]) -> References {
        let mut collector = Collector { program, found: References::default(), hidden: Vec::new() };
        block.iter().for_each(|statement| collector.statement(statement));
        collector.found
    }
}

impl Collector<'_> {
    fn note(&mut self, id: VarId, span: Span, is_index: bool) {
        let variable = &self.program[id];
        let is_decided = variable.threadprivate
            || matches!(variable.shape, Shape::AssumedSize { .. } | Shape::AssumedRank)
            || matches!(variable.ty, Type::Procedure(_)) && !variable.pointer
            || matches!(
                variable.storage,
                Storage::Constant { .. } | Storage::Associate | Storage::Index | Storage::Pointee(_)
            );
        let list = if is_index { &mut self.found.indices } else { &mut self.found.variables };
        if !is_decided && !self.hidden.contains(&id) && list.iter().all(|it| it.0 != id) {
            list.push((id, span));
        }
    }

    fn expr(&mut self, expr: ExprId) {
        let program = self.program;
        program.walk_expr(expr, &mut |part| {
            if let Some(Designator { base, .. }) = program.designator(part) {
                let address =
                    if let Storage::Pointee(address) = program[*base].storage { address } else { *base };
                self.note(address, program[part].span, false);
            }
        });
    }

    fn implied_loops(&mut self, items: &[Item], span: Span) {
        for item in items {
            if let Item::ImpliedDo { control, items } = item {
                self.note(control.variable, span, true);
                self.implied_loops(items, span);
            }
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        let (program, span, outer) = (self.program, statement.span, self.hidden.len());
        match &statement.kind {
            StmtKind::Omp(construct) => return self.construct(construct),
            StmtKind::Do(counted) => self.note(counted.control.variable, span, true),
            StmtKind::Io(io) => {
                self.implied_loops(&io.items, span);
                if let Format::Namelist { members, .. } = &io.format {
                    members.iter().for_each(|&(_, member)| self.note(member, span, false));
                }
            }
            StmtKind::Block(scope) => {
                self.hidden.extend(&scope.variables);
                scope
                    .variables
                    .iter()
                    .for_each(|&it| program[it].for_each_expr(&mut |bound| self.expr(bound)));
            }
            _ => {}
        }
        statement.kind.for_each_expr(&mut |expr| self.expr(expr));
        statement.kind.blocks().into_iter().flatten().for_each(|inner| self.statement(inner));
        self.hidden.truncate(outer);
    }

    fn construct(&mut self, construct: &omp::Construct) {
        let (clauses, outer, nest) = (&construct.clauses, self.hidden.len(), construct.nest());
        // The size of a chunk needs no clause on a combined construct.
        construct.for_each_expr(&mut |expr| {
            if clauses.chunk != Some(expr) {
                self.expr(expr)
            }
        });
        nest.iter().for_each(|it| it.control.for_each_expr(&mut |bound| self.expr(bound)));
        for copy in clauses.copies.iter().filter(|it| it.uses_original()) {
            let is_index = nest.iter().any(|it| it.control.variable == copy.variable);
            if !is_index || construct.kind == Kind::Simd {
                self.note(copy.variable, copy.span, is_index);
            }
        }
        self.hidden.extend(clauses.copies.iter().map(|it| it.variable));
        let References { variables, indices } = References::of(self.program, &construct.body);
        let is_own = |it: VarId| construct.kind.makes_tasks() && !clauses.shared.contains(&it);
        for &(index, span) in indices.iter().filter(|it| !is_own(it.0)) {
            self.note(index, span, !construct.kind.makes_tasks());
        }
        for (variable, span) in variables {
            if !is_own(variable) || indices.iter().all(|it| it.0 != variable) {
                self.note(variable, span, false);
            }
        }
        self.hidden.truncate(outer);
    }
}
