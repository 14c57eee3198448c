//! Spells out what `declare` directives do while a procedure runs, and what leaves the device when it returns.

use super::Analysis;

use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    pub(super) fn apply_declares(&mut self, id: ProcId, body: &mut Block) {
        self.apply_to_blocks(id, body);
        let variables = self.program[id].body.iter().flat_map(|scope| &scope.variables).copied();
        let ending: Vec<_> = variables.filter(|_| self.program.main != Some(id)).collect();
        self.apply_to_scope(self.declared(id, None), &ending, body);
    }

    /// A `block` in a compute region has its data on the device already.
    fn apply_to_blocks(&mut self, id: ProcId, block: &mut Block) {
        for Stmt { kind, span } in block {
            if matches!(kind, StmtKind::Acc(construct) if matches!(construct.kind, Kind::Compute(_))) {
                continue;
            }
            kind.blocks_mut().into_iter().for_each(|inner| self.apply_to_blocks(id, inner));
            if let StmtKind::Block(Scope { variables, statements }) = kind {
                self.apply_to_scope(self.declared(id, Some(*span)), variables, statements);
            }
        }
    }

    fn declared(&self, id: ProcId, block: Option<Span>) -> Vec<Mapping> {
        let own = self.program.declares.iter().filter(|it| it.during == Some(id) && it.block == block);
        own.map(|it| it.mapping.clone()).collect()
    }

    /// The lives of `variables` end with `body`.
    fn apply_to_scope(&mut self, own: Vec<Mapping>, variables: &[VarId], body: &mut Block) {
        let abandoned = self.entered_locals(variables, body);
        let Some(first) = own.first().or(abandoned.first()) else { return };
        let span = self.program[first.object.expr].span;
        // A local allocatable is mapped when it is allocated, and is freed without a statement.
        let (allocatable, data) = own.into_iter().partition::<Vec<_>, _>(|it| {
            self.follows_allocation(it.object.expr)
                && self.base(&it.object).is_some_and(|it| self.program[it].storage == Storage::Local)
        });
        let onward = self.jump_at_end(body, span);
        body.extend(Self::deletion(allocatable.iter().map(|it| it.object.expr), span));
        if !data.is_empty() {
            let region =
                Construct::new(Kind::Declare, Clauses { data, ..Clauses::default() }, std::mem::take(body));
            body.push(region.at(span));
        }
        if !abandoned.is_empty() {
            let clauses = Clauses { data: abandoned, finalize: true, ..Clauses::default() };
            body.push(Construct::new(Kind::ExitData, clauses, Block::new()).at(span));
        }
        if let Some(onward) = onward {
            *body = vec![onward.after(std::mem::take(body))];
        }
    }

    /// An implicit `delete` for each local variable that the code may leave on the device. Its memory goes to
    /// other variables afterwards, which would then seem to be present.
    fn entered_locals(&mut self, variables: &[VarId], body: &Block) -> Vec<Mapping> {
        let program = &*self.program;
        let mut entered = Vec::new();
        walk_statements(body, &mut |statement| match &statement.kind {
            StmtKind::Acc(construct) if matches!(construct.kind, Kind::EnterData) => {
                entered.extend(construct.plan.data.iter().map(|it| it.object.expr));
            }
            StmtKind::Call(call) if enters_data(program.interface(call)) => {
                entered.extend(call.arguments.first().copied().flatten());
            }
            _ => {}
        });

        let ends = |&it: &VarId| program[it].storage == Storage::Local && !program[it].is_descriptor();
        let first_entry = |variable| {
            let names = |expr: &&ExprId| program.designator(**expr).is_some_and(|it| it.base == variable);
            entered.iter().find(names).map(|&expr| (variable, program[expr].span))
        };
        let found: Vec<_> = variables.iter().copied().filter(ends).filter_map(first_entry).collect();
        found.into_iter().map(|(it, span)| Mapping::new(Action::Delete, self.implied(it, span))).collect()
    }

    fn follows_allocation(&self, expr: ExprId) -> bool {
        self.program.whole_variable(expr).is_some_and(|it| self.program[it].is_allocated_on_device())
    }

    /// `exit data delete` of these objects.
    fn deletion(objects: impl Iterator<Item = ExprId>, span: Span) -> Option<Stmt> {
        let data: Vec<_> =
            objects.map(|expr| Mapping::new(Action::Delete, Object { expr, implicit: false })).collect();
        let clauses = Clauses { data, finalize: true, ..Clauses::default() };
        (!clauses.data.is_empty()).then(|| Construct::new(Kind::ExitData, clauses, Block::new()).at(span))
    }
}

/// Whether it is a form of `acc_copyin` or `acc_create`.
pub(super) fn enters_data(procedure: &Procedure) -> bool {
    ["accc_f_copyin", "accc_f_create"].iter().any(|stem| procedure.link_name.starts_with(stem))
}
