//! Gives each OpenMP directive the statements that it governs.

use super::unit::declared;
use super::{Nester, Open};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::omp::{ClauseKind, Directive, Part, Parts};
use crate::syntax::ast::{
    self, Block, ClauseValue, Declaration, DeclarationKind, Expr, ExprKind, Name, Statement, StatementKind,
};
use crate::syntax::scan::{Form, Opens, Scanned, Simple};

impl Nester<'_> {
    pub(super) fn openmp(
        &mut self,
        mut directive: Directive,
        opener: &Scanned,
        hoisted: &mut Vec<Declaration>,
    ) -> Option<StatementKind> {
        use Part::*;
        let parts = directive.parts;
        let (body, end) = if parts.governs_loop() {
            let body = self.following(
                &directive,
                1,
                "a `do` loop",
                |form| matches!(form, Form::Open(Opens::Do(_))),
                hoisted,
            );
            (body, self.optional_openmp_end(parts))
        } else if parts.has(Atomic) {
            let (count, what) = if directive.has(ClauseKind::Capture) {
                (2, "two assignments")
            } else {
                (1, "an assignment")
            };
            let body = self.following(
                &directive,
                count,
                what,
                |form| *form == Form::Simple(Simple::Assignment),
                hoisted,
            );
            (body, self.optional_openmp_end(parts))
        } else if parts.has(Section) {
            self.misplaced(directive.span, "`section` must stand directly inside `sections`");
            return None;
        } else if parts.has_any(&[Barrier, Flush, Taskwait, Taskyield, EnterData, ExitData, Update])
            || parts.has(Ordered) && directive.has(ClauseKind::Depend)
        {
            (Some(Block::new()), None)
        } else {
            self.enter(Open::Omp(parts), opener.span);
            let body =
                if parts.has(Sections) { self.sections(&directive, hoisted) } else { self.block(hoisted) };
            (Some(body), self.leave(opener))
        };
        if let Some(Scanned { form: Form::EndOpenMp(end), .. }) = end {
            if parts.has(Critical) && names(&end) != names(&directive) {
                let error = Diagnostic::error(
                    Code::UnbalancedBlock,
                    end.span,
                    "`end critical` must repeat its construct's name",
                );
                self.errors.push(error.with_label(directive.span, "it starts here"));
            }
            for clause in end.clauses {
                match clause.kind {
                    ClauseKind::Nowait | ClauseKind::Copyprivate => directive.clauses.push(clause),
                    other => self.misplaced(clause.span, format!("`{other}` cannot stand on `end {parts}`")),
                }
            }
        }
        Some(StatementKind::OpenMp { directive, body: body? })
    }

    fn sections(&mut self, directive: &Directive, hoisted: &mut Vec<Declaration>) -> Block {
        let section = |directive: Directive, body| Statement {
            label: None,
            name: None,
            span: directive.span,
            kind: StatementKind::OpenMp { directive, body },
        };
        let first = Directive::new(Parts::of([Part::Section]), directive.span);
        let unmarked = Some(self.block(hoisted)).filter(|body| !body.is_empty());
        let mut sections: Block = unmarked.map(|body| section(first, body)).into_iter().collect();
        while let Some(Scanned { form: Form::OpenMp(divider), .. }) =
            self.take_if(|form| Open::Omp(directive.parts).is_divided_by(form))
        {
            // An empty one would be the last for `lastprivate`.
            sections.extend(
                Some(self.block(hoisted)).filter(|it| !it.is_empty()).map(|body| section(divider, body)),
            );
        }
        sections
    }

    fn following(
        &mut self,
        directive: &Directive,
        count: usize,
        what: &str,
        fits: fn(&Form) -> bool,
        hoisted: &mut Vec<Declaration>,
    ) -> Option<Block> {
        self.governed(Open::Omp(directive.parts), directive.span, count, what, fits, hoisted)
    }

    fn optional_openmp_end(&mut self, parts: Parts) -> Option<Scanned> {
        // The label of the governed statement may still have to end an enclosing loop.
        let label = self.last_label;
        let end = self.take_if(|form| Open::Omp(parts).is_ended_by(form));
        self.last_label = label;
        end
    }
}

fn name_of(argument: &ast::ClauseArgument) -> Option<&String> {
    match &argument.value {
        ClauseValue::Expr(Expr { kind: ExprKind::Name(name), .. }) => Some(name),
        _ => None,
    }
}

fn names(directive: &Directive) -> Vec<Option<&String>> {
    directive.arguments.iter().map(name_of).collect()
}

/// A `declare target` that is about the procedure that holds it is a `routine`, and so a part of its interface.
pub(super) fn add_own_routine(declarations: &mut Vec<Declaration>, procedure: Option<&Name>) {
    let is_own = |directive: &Directive| {
        let mut listed = directive
            .arguments
            .iter()
            .chain(directive.clauses.iter().flat_map(|it| &it.arguments))
            .peekable();
        directive.parts.has(Part::DeclareTarget)
            && (listed.peek().is_none() || listed.any(|it| name_of(it) == procedure.map(|name| &name.text)))
    };
    let own = declarations.iter().find(|it| matches!(&it.kind, DeclarationKind::OpenMp(it) if is_own(it)));
    let has_routine = declarations.iter().any(
        |it| matches!(&it.kind, DeclarationKind::Directive(it) if it.kind == ast::DirectiveKind::Routine && it.arguments.is_empty()),
    );
    if let Some(span) = own.map(|it| it.span).filter(|_| !has_routine) {
        let kind = ast::DirectiveKind::Routine;
        declarations.push(declared(ast::Directive {
            kind,
            arguments: Vec::new(),
            clauses: Vec::new(),
            span,
        }));
    }
}
