//! Warnings for code that is legal to compile but almost certainly not what was meant.

use std::collections::HashSet;

use super::Analysis;
use super::structure::jump_out;
use crate::analysis::{Access, Accesses, Meeting, Subscripts, mentions, same};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::acc::{Construct, Kind, Levels};
use crate::tree::*;

impl Analysis<'_> {
    /// A read of the element that another iteration writes, where every iteration does both.
    pub(super) fn warn_of_dependence(&mut self, construct: &Construct, directive: Span) {
        if construct.plan.automatic {
            return;
        }
        let mut certain = HashSet::new();
        self.gather_certain(construct.iteration(), &mut certain);
        let all = self.survey().iteration_accesses(construct);
        let own: HashSet<_> = construct.plan.privatised().filter_map(|it| self.base(it)).collect();
        let is_shared = |it| !own.contains(&it) && !all.local.contains(&it) && self.is_shared(construct, it);
        let is_certain = |it: &&Access| it.expr.is_some_and(|expr| certain.contains(&expr));
        // Each pair is compared, which would take minutes for a generated loop of 50,000 lines.
        const MOST_ACCESSES: usize = 1000;
        let shared = all.list.iter().filter(is_certain).filter(|it| is_shared(it.variable));
        let shared: Vec<_> = shared.take(MOST_ACCESSES).collect();
        let controls: Vec<_> = construct.nest().iter().map(|it| it.control).collect();
        let warning = (0..controls.len()).find_map(|level| {
            let subscripts = Subscripts::new(self.survey(), construct, level, &all);
            shared.iter().filter(|it| it.mode == Mode::Write).find_map(|write| {
                let mut reads = shared.iter().filter(|it| it.variable == write.variable && it.mode == Mode::Read);
                let (read, meeting) =
                    reads.find_map(|read| Some((read, subscripts.meeting(write, read, &controls[level + 1..])?)))?;
                let (element, index) = (self.text(read.expr?), &self.program[controls[level].variable].name);
                Some(match meeting {
                    Meeting::Always => shared_update(element, index, write.span, directive),
                    Meeting::AtADistance => {
                        let message = format!("`{element}` is written by another iteration of this parallel loop");
                        Diagnostic::warning(Code::Race, read.span, message)
                            .with_label(write.span, "written here")
                            .with_help("the result depends on timing: write to another array, or mark the loop `seq`")
                    }
                })
            })
        });
        let warning = warning.or_else(|| self.shared_component_update(construct, &all, directive));
        self.diagnostics.extend(warning);
    }

    /// The expressions of the assignments that no condition guards.
    fn gather_certain(&self, block: &[Stmt], certain: &mut HashSet<ExprId>) {
        for statement in block.iter().take_while(|it| jump_out(std::slice::from_ref(it), None).is_none()) {
            match &statement.kind {
                &StmtKind::Assign { target, value } => {
                    certain.insert(target);
                    self.program.walk_expr(value, &mut |expr| _ = certain.insert(expr));
                }
                StmtKind::Do(inner) => self.gather_certain(&inner.body, certain),
                StmtKind::Acc(inner) if matches!(inner.kind, Kind::Loop) => {
                    self.gather_certain(&inner.body, certain)
                }
                _ => {}
            }
        }
    }

    /// Whether the threads that run the loop have one copy of a variable that is not the loop's own.
    fn is_shared(&self, construct: &Construct, variable: VarId) -> bool {
        let Levels { worker, vector, .. } = construct.plan.levels;
        let of_each_gang = match self.current.region {
            Some(_) => self.current.of_each_gang.contains(&variable),
            None => self.program[variable].storage == Storage::Local,
        };
        worker || vector || !of_each_gang
    }

    pub(super) fn warn_of_undeclared(&mut self, id: VarId, span: Span, routine: ProcId) {
        let variable = &self.program[id];
        let global = variable.owner.is_none() && matches!(variable.storage, Storage::Static { .. });
        let told = self
            .diagnostics
            .iter()
            .any(|it| it.code == Code::MissingDeclare && it.labels.iter().any(|it| it.span == variable.span));
        if global && variable.declare.is_none() && !told {
            let (name, routine) = (&variable.name, &self.program[routine].name);
            let message = format!(
                "`{routine}` runs on the device, but the module variable `{name}` is not declared there"
            );
            let warning = Diagnostic::warning(Code::MissingDeclare, span, message).with_help(format!(
                "add `!$acc declare create({name})` to its module, and `update device` after setting it"
            ));
            let here = !matches!(variable.storage, Storage::Static { linkage: Linkage::Import, .. });
            self.diagnostics.push(if here {
                warning.with_label(variable.span, "declared here")
            } else {
                warning
            });
        }
    }

    /// A component that is the same in every iteration, each of which reads it and then writes it.
    fn shared_component_update(
        &self,
        construct: &Construct,
        all: &Accesses,
        directive: Span,
    ) -> Option<Diagnostic> {
        let (program, varying) = (&*self.program, all.varying());
        let mut updates =
            construct.iteration().iter().take_while(|it| matches!(it.kind, StmtKind::Assign { .. }));
        let target = updates.find_map(|statement| {
            let StmtKind::Assign { target, value } = statement.kind else { return None };
            let designator = program.designator(target).filter(|it| !it.steps.is_empty())?;
            let mut own = all.local.contains(&designator.base) || program[target].rank > 0;
            designator.for_each_expr(&mut |subscript| {
                own |= mentions(program, subscript, &|it| varying.contains(&it));
                own |= program.any_part(subscript, |it| matches!(program[it].kind, ExprKind::Call(_)));
            });
            own |= !self.is_shared(construct, designator.base)
                || construct.plan.privatised().any(|it| self.base(it) == Some(designator.base));
            let reads = !own && program.any_part(value, |part| same(program, part, target));
            reads.then_some(target)
        })?;
        let index = &program[*construct.indices().first()?].name;
        Some(shared_update(self.text(target), index, program[target].span, directive))
    }
}

fn shared_update(target: &str, index: &str, span: Span, directive: Span) -> Diagnostic {
    let message = format!("every iteration of the parallel loop over `{index}` updates `{target}`");
    Diagnostic::warning(Code::Race, span, message)
        .with_label(directive, "this loop runs in parallel")
        .with_help("updates will be lost: list it in a `reduction` or `private` clause, or use `atomic`")
}
