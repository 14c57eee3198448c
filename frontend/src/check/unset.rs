//! Variables that are read before they are set, and results and `intent(out)` arguments that never are.
//!
//! A warning is certain: on no way to that place can the variable, or any element of it, have been given a value.

use std::collections::{HashMap, HashSet};

use crate::analysis::{Access, Survey};
use crate::diagnostic::{Code, Diagnostic};
use crate::tree::*;

pub(super) fn check(program: &Program, body: &Scope) -> Vec<Diagnostic> {
    let survey = Survey { program, selectors: &HashMap::new() };
    let mut walk = Walk { survey, body: Some(&body.statements), set: HashSet::new(), found: Vec::new() };
    walk.block(&body.statements, None);
    let never_set = body.variables.iter().filter(|it| !walk.set.contains(it)).map(|&it| &program[it]);
    let warning = |variable: &Variable| {
        let name = &variable.name;
        let (code, message) = match variable.storage {
            Storage::Result => (Code::ReturnType, format!("the result `{name}` is never set")),
            Storage::Dummy => {
                (Code::UnusedDummyArgument, format!("`{name}` has `intent(out)`, but is never set"))
            }
            _ => return None,
        };
        starts_unset(variable).then(|| Diagnostic::warning(code, variable.span, message))
    };
    let never_set: Vec<_> = never_set.filter_map(warning).collect();
    [walk.found, never_set].concat()
}

/// Only this procedure's own statements can set such a variable, and only by its name.
fn starts_unset(variable: &Variable) -> bool {
    let is_fresh = match variable.storage {
        Storage::Local | Storage::Result => true,
        Storage::Dummy => variable.intent == Some(Intent::Out),
        _ => false,
    };
    let is_reached_otherwise =
        variable.captured || variable.target || variable.volatile || variable.is_descriptor();
    is_fresh && !is_reached_otherwise && variable.ty.kind().is_some()
}

struct Walk<'a> {
    survey: Survey<'a>,
    /// Until the first label.
    body: Option<&'a Block>,
    /// What may have a value by now, or has had its warning.
    set: HashSet<VarId>,
    found: Vec<Diagnostic>,
}

/// What one statement does, apart from those inside it.
#[derive(Default)]
struct Uses {
    reads: Vec<Access>,
    sets: Vec<VarId>,
}

impl<'a> Walk<'a> {
    /// `repeated` is the block again, if it is a loop's.
    fn block(&mut self, block: &'a Block, mut repeated: Option<&'a Block>) {
        for statement in block {
            let is_plain = matches!(statement.kind, StmtKind::Assign { .. } | StmtKind::Call(_));
            // What follows may be left out of the first pass, and then finds all that a pass sets.
            if let Some(block) = repeated.take_if(|_| !is_plain) {
                self.assume_run(block);
            }
            if let Some(body) = self.body.take_if(|_| matches!(statement.kind, StmtKind::Label(_))) {
                self.assume_run(body);
            }
            let Uses { reads, sets } = self.uses(statement);
            for Access { variable, span, .. } in reads {
                if starts_unset(&self.survey.program[variable]) && self.set.insert(variable) {
                    let message =
                        format!("`{}` is read before it is set", self.survey.program[variable].name);
                    self.found.push(Diagnostic::warning(Code::Uninitialized, span, message));
                }
            }
            self.set.extend(sets);
            let is_loop = matches!(
                statement.kind,
                StmtKind::Do(_) | StmtKind::While { .. } | StmtKind::DoConcurrent(_)
            );
            statement.kind.blocks().into_iter().for_each(|inner| self.block(inner, is_loop.then_some(inner)));
        }
    }

    /// An update such as `s = s + x` cannot be what first sets a variable.
    fn assume_run(&mut self, block: &Block) {
        walk_statements(block, &mut |statement| {
            let Uses { reads, sets } = self.uses(statement);
            self.set.extend(sets.into_iter().filter(|&it| reads.iter().all(|read| read.variable != it)));
        });
    }

    fn uses(&self, statement: &Stmt) -> Uses {
        let program = self.survey.program;
        let all = self.survey.own_accesses(statement).list;
        // These take the type of an argument, or perhaps nothing of it.
        let mut ignores_argument = false;
        statement.kind.for_each_expr(&mut |expr| {
            ignores_argument |= program.any_part(expr, |it| {
                matches!(program[it].kind, ExprKind::Intrinsic(Intrinsic::Transfer | Intrinsic::Merge, _))
            })
        });
        let mut printed = HashSet::new();
        let mut uses = Uses::default();
        if let StmtKind::Io(io) = &statement.kind
            && io.action == IoAction::Write
        {
            for item in &io.items {
                if let Item::Value(value) = item {
                    program.walk_expr(*value, &mut |part| _ = printed.insert(part));
                }
            }
        }
        for access in all {
            let is_plain_read = access.mode == Mode::Read && !access.passed && !access.called;
            match &statement.kind {
                _ if access.changes() => uses.sets.push(access.variable),
                // Specifiers such as `iostat=` count as reads, and a selector is set through its other name.
                StmtKind::Io(_) | StmtKind::Associate { .. } | StmtKind::Select { .. }
                    if access.expr.is_none_or(|it| !printed.contains(&it)) =>
                {
                    uses.sets.push(access.variable)
                }
                StmtKind::Allocate(_) | StmtKind::Intrinsic(..) | StmtKind::Acc(_) | StmtKind::Omp(_) => {}
                _ if is_plain_read && !ignores_argument => uses.reads.push(access),
                _ => {}
            }
        }
        uses
    }
}
