//! Analyses the body of an OpenMP directive between its opening and its closing.

use super::Statements;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::{Checked, Reported, each};
use crate::sema::directives;
use crate::sema::openmp::{
    doacross, host, joined, table, target, target_data, target_guard, target_region, target_schedule,
};
use crate::syntax::ast;
use crate::syntax::ast::omp::{ClauseKind, Directive, Part};
use crate::tree::{Block, Stmt, StmtKind, omp};

impl Statements<'_, '_> {
    pub fn openmp(&mut self, directive: &Directive, body: &[ast::Statement]) -> Checked<StmtKind> {
        let (parts, span) = (directive.parts, directive.span);
        table::check(&mut self.cx.tree, directive)?;
        let moves_data =
            |it: &Part| matches!(it, Part::TargetData | Part::EnterData | Part::ExitData | Part::Update);
        if parts.has(Part::Atomic) {
            let atomic = Stmt { kind: self.construct(&target::atomic(directive), body)?, span };
            let flush = omp::Construct {
                kind: omp::Kind::Flush,
                clauses: omp::Clauses::default(),
                body: Block::new(),
            };
            let orders = [ClauseKind::SeqCst, ClauseKind::AcqRel, ClauseKind::Acquire, ClauseKind::Release];
            let flush: Block =
                orders.iter().any(|&it| directive.has(it)).then(|| flush.at(span)).into_iter().collect();
            Ok(joined([flush.clone(), vec![atomic], flush].concat()))
        } else if self.offload.is_some() || parts.has(Part::Target) {
            self.offloaded(directive, body)
        } else if let Some(part) = parts.iter().find(moves_data) {
            self.target_data(directive, part, body)
        } else if parts.has(Part::Parallel) && self.is_in_routine() {
            let message = "this procedure is also device code, so its `parallel` has one thread everywhere";
            self.cx.tree.report(Diagnostic::warning(Code::DeviceCode, span, message));
            self.offload = Some(target_schedule::Offload::OnOneLane);
            let kind = self.offloaded(directive, body);
            self.offload = None;
            kind
        } else if parts.has(Part::Ordered) && directive.has(ClauseKind::Depend) {
            doacross::points(self.cx, directive).map(joined)
        } else {
            let constructs = host::open(self.cx, directive, self.is_in_team);
            let outer = std::mem::replace(&mut self.is_in_team, parts.iter().eq([Part::Parallel]));
            let body = self.whole_block(body);
            self.is_in_team = outer;
            host::close(&mut self.cx.tree, directive, constructs?, body?)
        }
    }

    pub(super) fn is_in_routine(&self) -> bool {
        self.cx.scopes.current_procedure().is_some_and(|it| self.cx.tree[it].routine.is_some())
    }

    fn whole_block(&mut self, body: &[ast::Statement]) -> Checked<Block> {
        let (lost, body) = (self.lost, self.block(body));
        if self.lost > lost { Err(Reported) } else { Ok(body) }
    }

    fn offloaded(&mut self, directive: &Directive, body: &[ast::Statement]) -> Checked<StmtKind> {
        if let Some((combined, body)) = target::combined(directive, body) {
            return self.openmp(&combined, body);
        }
        let (guard, around) = (target_guard::guard(self.cx, directive)?, self.offload);
        let opened =
            target::open(self.cx, guard.as_ref().map_or(directive, |it| &it.with_threads), body, around)?;
        let (before, after) = target_data::surroundings(self.cx, directive)?;
        self.offload = Some(opened.inside);
        let body = self.whole_block(body);
        self.offload = around;
        let kind = match guard {
            Some(guard) => target_guard::close(self.cx, directive, guard, (opened, around), body?)?,
            None => target_region::close(self.cx, directive, opened, body?)?,
        };
        Ok(joined([before, vec![Stmt { kind, span: directive.span }], after].concat()))
    }

    fn target_data(
        &mut self,
        directive: &Directive,
        part: Part,
        body: &[ast::Statement],
    ) -> Checked<StmtKind> {
        let respellings = target_data::data_directives(self.cx, directive, part)?;
        let opened = each(self.cx, &respellings, directives::open)?;
        let (before, after) = target_data::surroundings(self.cx, directive)?;
        let statements = [after, self.block(body)].concat();
        let mut statements = target_data::with_device_pointers(self.cx, directive, statements)?;
        for (respelling, mut constructs) in respellings.iter().zip(opened).rev() {
            constructs[0].clauses.is_openmp = true;
            let inside =
                if part == Part::TargetData { std::mem::take(&mut statements) } else { Block::new() };
            let kind = directives::close(&mut self.cx.tree, respelling, constructs, inside)?;
            statements.insert(0, Stmt { kind, span: directive.span });
        }
        Ok(joined([before, statements].concat()))
    }
}
