//! `routine` and `declare`.

use super::super::scope::ScopeKind;
use super::super::{Checked, Sema};
use super::clause::word;
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{self, ClauseKind, ClauseValue, DirectiveKind};
use crate::tree::acc::*;
use crate::tree::{ProcId, Step, Storage};

impl Sema<'_> {
    pub(in crate::sema) fn declarative_directive(&mut self, directive: &ast::Directive) -> Checked<()> {
        self.check_clauses(directive)?;
        match directive.kind {
            DirectiveKind::Routine => self.routine(directive),
            DirectiveKind::Declare => self.declare_directive(directive),
            other => {
                let message = format!("`{other}` belongs among the executable statements");
                Err(self.report(Diagnostic::error(Code::Misplaced, directive.span, message)))
            }
        }
    }

    fn named_procedure(&mut self, argument: &ast::ClauseArgument) -> Checked<ProcId> {
        match word(argument) {
            Some(text) => self.procedure_named(&ast::Name { text: text.into(), span: argument.span }),
            None => Err(self.clause_error(argument.span, "expected the name of a procedure")),
        }
    }

    fn routine(&mut self, directive: &ast::Directive) -> Checked<()> {
        let procedure = match (directive.arguments.first(), self.current_procedure()) {
            (Some(name), _) => self.named_procedure(name)?,
            (None, Some(procedure)) if self.program.main != Some(procedure) => procedure,
            (None, _) => {
                let message = "outside a subroutine or function, `routine` needs a name";
                return Err(self.report(Diagnostic::error(Code::Misplaced, directive.span, message)));
            }
        };
        let mut routine = Routine { level: Level::Seq, gang_dim: None, bind: None, nohost: false };
        let mut general = None;
        for clause in &directive.clauses {
            match clause.kind {
                ClauseKind::Gang => {
                    let gang = self.gang(&clause.arguments)?;
                    if gang.num.is_some() || gang.chunk.is_some() {
                        return Err(self.clause_error(clause.span, "on `routine`, `gang` takes only `dim`"));
                    }
                    (routine.level, routine.gang_dim) = (Level::Gang, gang.dim);
                }
                ClauseKind::Worker | ClauseKind::Vector if !clause.arguments.is_empty() => {
                    let message = format!("on `routine`, `{}` takes no argument", clause.kind);
                    return Err(self.clause_error(clause.span, message));
                }
                ClauseKind::Worker => routine.level = Level::Worker,
                ClauseKind::Vector => routine.level = Level::Vector,
                ClauseKind::Seq => routine.level = Level::Seq,
                ClauseKind::NoHost => routine.nohost = true,
                ClauseKind::Bind => {
                    routine.bind = clause.arguments.first().map(|it| self.bound_routine(it)).transpose()?
                }
                _ => {
                    if self.device_types(clause)? != [DeviceType::Any] {
                        general.get_or_insert(routine.clone());
                    }
                }
            }
            if general.as_ref().is_some_and(|general| *general != routine) {
                let what = "a `routine` whose level or `bind` differs between device types";
                return Err(self.report(Diagnostic::unsupported(clause.span, what)));
            }
        }
        if self.program[procedure].routine.as_ref().is_some_and(|earlier| earlier.level != routine.level) {
            let message =
                format!("an earlier `routine` gives `{}` another level", self.program[procedure].name);
            return Err(self.clause_error(directive.span, message));
        }
        self.program[procedure].routine = Some(routine);
        Ok(())
    }

    fn bound_routine(&mut self, argument: &ast::ClauseArgument) -> Checked<Bind> {
        match &argument.value {
            ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::String { value, .. }, .. }) => {
                Ok(Bind::LinkName(value.clone()))
            }
            _ => self.named_procedure(argument).map(Bind::Procedure),
        }
    }

    fn declare_directive(&mut self, directive: &ast::Directive) -> Checked<()> {
        if self.here().kind == ScopeKind::Block {
            return Err(self.report(Diagnostic::unsupported(directive.span, "`declare` in a `block`")));
        }
        let mut clauses = Clauses::default();
        self.clauses(directive.kind, directive.clauses.iter(), &mut clauses)?;
        let procedure = self.current_procedure();
        for mapping in clauses.data {
            let (action, span) = (mapping.action, self.program[mapping.object.expr].span);
            let Some(designator) = self.program.designator(mapping.object.expr) else { continue };
            if designator.steps.iter().any(|step| matches!(step, Step::Component { .. })) {
                return Err(self.clause_error(span, "`declare` takes whole variables, not their components"));
            }
            let id = designator.base;
            let variable = &self.program[id];
            let lasting =
                matches!(action, Action::Create | Action::Copyin | Action::DeviceResident | Action::Link);
            let is_static = matches!(variable.storage, Storage::Static { .. } | Storage::Block { .. });
            let own = variable.owner == procedure || matches!(variable.storage, Storage::Block { .. });
            if procedure.is_none() && !lasting && action != Action::DevicePtr {
                let message = "in a module, `declare` takes `create`, `copyin`, `device_resident` or `link`";
                return Err(self.clause_error(span, message));
            }
            let in_main = procedure.is_some() && procedure == self.program.main;
            if action == Action::Link && !is_static && !in_main {
                return Err(self.clause_error(span, "`link` is for variables of a module or a common block"));
            }
            if own && variable.declare.is_some() && !matches!(variable.storage, Storage::Block { .. }) {
                return Err(self.clause_error(span, format!("`{}` is already in a `declare`", variable.name)));
            }
            let for_the_run = own
                && is_static
                && lasting
                && (!in_main || matches!(variable.storage, Storage::Block { .. }));
            if for_the_run && variable.declare.is_some() {
                continue;
            }
            if own {
                self.program[id].declare = Some(Declare { action });
            }
            self.program.declares.push(Declared { during: procedure.filter(|_| !for_the_run), mapping });
        }
        Ok(())
    }
}
