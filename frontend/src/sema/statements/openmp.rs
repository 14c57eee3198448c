//! Analyses the body of an OpenMP directive between its opening and its closing.

use super::Statements;
use crate::sema::checked::{Checked, Reported, each};
use crate::sema::directives;
use crate::sema::openmp::{host, joined, table, target, target_data, target_region};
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
            let flush: Block =
                directive.has(ClauseKind::SeqCst).then(|| flush.at(span)).into_iter().collect();
            Ok(joined([flush.clone(), vec![atomic], flush].concat()))
        } else if self.offload.is_some() || parts.has(Part::Target) {
            self.offloaded(directive, body)
        } else if let Some(part) = parts.iter().find(moves_data) {
            self.target_data(directive, part, body)
        } else {
            let (constructs, body) = (host::open(self.cx, directive), self.whole_block(body));
            host::close(&mut self.cx.tree, directive, constructs?, body?)
        }
    }

    fn whole_block(&mut self, body: &[ast::Statement]) -> Checked<Block> {
        let (lost, body) = (self.lost, self.block(body));
        if self.lost > lost { Err(Reported) } else { Ok(body) }
    }

    fn offloaded(&mut self, directive: &Directive, body: &[ast::Statement]) -> Checked<StmtKind> {
        let opened = target::open(self.cx, directive, body, self.offload)?;
        let (before, after) = target_data::surroundings(self.cx, directive)?;
        let around = self.offload.replace(opened.inside);
        let body = self.whole_block(body);
        self.offload = around;
        let kind = target_region::close(self.cx, directive, opened, body?)?;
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
        let mut statements = [after, self.block(body)].concat();
        for (respelling, constructs) in respellings.iter().zip(opened).rev() {
            let inside =
                if part == Part::TargetData { std::mem::take(&mut statements) } else { Block::new() };
            let kind = directives::close(&mut self.cx.tree, respelling, constructs, inside)?;
            statements.insert(0, Stmt { kind, span: directive.span });
        }
        Ok(joined([before, statements].concat()))
    }
}
