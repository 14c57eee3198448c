//! A pure procedure changes nothing but its own variables and what its intents allow (Fortran 2018, 15.7), and only a pure
//! one stands for a pure interface. The analysis relies on this wherever it cannot see a body.

use std::collections::HashMap;

use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::*;

pub(super) fn check(program: &Program, id: ProcId, body: &Scope) -> Vec<Diagnostic> {
    let mut checker = Checker { program, id, selectors: HashMap::new(), found: Vec::new() };
    walk_statements(&body.statements, &mut |statement| {
        checker.substitutes(statement);
        checker.concurrent_calls(statement);
    });
    if program[id].pure {
        checker.heading();
        checker.declarations(body);
        walk_statements(&body.statements, &mut |statement| checker.statement(statement));
    }
    checker.found
}

struct Checker<'a> {
    program: &'a Program,
    id: ProcId,
    selectors: HashMap<VarId, ExprId>,
    found: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    fn refuse(&mut self, span: Span, what: impl std::fmt::Display) {
        let message = format!("`{}` is pure, so it cannot {what}", self.program[self.id].name);
        self.found.push(Diagnostic::error(Code::Impure, span, message));
    }

    /// Working programs break these rules, since gfortran lets them.
    fn discourage(&mut self, span: Span, what: impl std::fmt::Display) {
        let message = format!("`{}` is pure, so it should not {what}", self.program[self.id].name);
        self.found.push(Diagnostic::warning(Code::Impure, span, message));
    }

    /// Procedures that are passed or pointed at.
    fn substitutes(&mut self, statement: &'a Stmt) {
        let (program, mut calls, mut pairs) = (self.program, Vec::new(), Vec::new());
        program.own_calls(statement, &mut calls);
        pairs.extend(
            calls.iter().flat_map(|(call, _)| arguments(program, call)).map(|(dummy, it)| (dummy.ty, it)),
        );
        if let StmtKind::PointerAssign { pointer, target, .. } = statement.kind {
            pairs.push((program.ty(pointer), target));
        }
        for (wanted, given) in pairs {
            if let (Type::Procedure(wanted), Type::Procedure(found)) = (wanted, program.ty(given))
                && program[wanted].pure
                && !program[found].pure
                && !program.is_null(given)
            {
                let message = format!(
                    "a pure procedure is needed here, but `{}` is not known to be one",
                    program[found].name
                );
                self.found.push(Diagnostic::error(Code::Impure, program.span(given), message));
            }
        }
    }

    /// Iterations that may run in any order call only pure procedures (Fortran 2018, 10.2.4.1 and 11.1.7.5).
    fn concurrent_calls(&mut self, statement: &'a Stmt) {
        let (construct, mask, body) = match &statement.kind {
            StmtKind::DoConcurrent(it) => ("do concurrent", it.header.mask, &it.body),
            StmtKind::Forall { header, body } => ("forall", header.mask, body),
            _ => return,
        };
        let mut calls = self.program.block_calls(body);
        mask.into_iter().for_each(|mask| self.program.calls_in(mask, &mut calls));
        for (callee, span) in calls.into_iter().map(|(call, span)| (self.program.interface(call), span)) {
            if !is_harmless(callee) {
                let message =
                    format!("`{construct}` cannot call `{}`, which is not known to be pure", callee.name);
                self.found.push(Diagnostic::error(Code::Impure, span, message));
            }
        }
    }

    fn heading(&mut self) {
        let (program, procedure) = (self.program, &self.program[self.id]);
        let is_function = self.is_function();
        for dummy in procedure.dummies.iter().map(|&it| &program[it]) {
            let is_exempt = dummy.value || dummy.pointer || matches!(dummy.ty, Type::Procedure(_));
            match dummy.intent {
                _ if is_exempt => {}
                None => self.refuse(dummy.span, format!("leave out the intent of `{}`", dummy.name)),
                Some(Intent::Out | Intent::InOut) if is_function => {
                    self.refuse(dummy.span, format!("change its argument `{}`", dummy.name));
                }
                Some(_) => {}
            }
        }
    }

    /// A subroutine with alternate returns has a result too, of a name that no program can write.
    fn is_function(&self) -> bool {
        self.program[self.id].result.is_some_and(|result| !self.program[result].name.contains(' '))
    }

    fn declarations(&mut self, scope: &Scope) {
        let (program, mut calls) = (self.program, Vec::new());
        for variable in scope.variables.iter().map(|&it| &program[it]) {
            variable.for_each_expr(&mut |bound| program.calls_in(bound, &mut calls));
            if !variable.pointer
                && (variable.storage == Storage::Local || variable.intent == Some(Intent::Out))
            {
                self.ends(variable.ty, variable.span);
            }
            if matches!(variable.storage, Storage::Static { .. }) {
                self.refuse(variable.span, format!("save or initialise `{}`", variable.name));
            }
        }
        calls.into_iter().for_each(|(call, span)| self.call(call, span));
    }

    fn statement(&mut self, statement: &'a Stmt) {
        let (program, mut calls) = (self.program, Vec::new());
        program.own_calls(statement, &mut calls);
        calls.into_iter().for_each(|(call, span)| self.call(call, span));
        statement.kind.for_each_expr(&mut |expr| program.walk_expr(expr, &mut |part| self.constructor(part)));
        match &statement.kind {
            &StmtKind::Assign { target, value } => {
                self.changes(target);
                if holds_pointers(program, program.ty(target)) {
                    self.takes_pointer(value);
                }
            }
            &StmtKind::PointerAssign { pointer, target, .. } => {
                self.changes(pointer);
                self.takes_pointer(target);
            }
            StmtKind::Do(Do { control, .. }) => self.changes_variable(control.variable, statement.span),
            StmtKind::Allocate(allocate) => {
                allocate.objects.iter().for_each(|it| self.changes(it.object));
                self.status(allocate.status);
            }
            StmtKind::Deallocate { objects, status } => {
                for &object in objects {
                    self.changes(object);
                    self.ends(program.ty(object), program.span(object));
                    if program.ty(object).is_polymorphic() {
                        self.discourage(
                            program.span(object),
                            "deallocate something polymorphic, whose final subroutine is unknown",
                        );
                    }
                }
                self.status(*status);
            }
            StmtKind::Intrinsic(intrinsic, arguments) => {
                self.intrinsic(*intrinsic, arguments, statement.span)
            }
            StmtKind::Io(io) => self.input_output(io, statement.span),
            StmtKind::Stop { error: false, .. } => self.refuse(statement.span, "`stop`, only `error stop`"),
            StmtKind::Block(scope) => self.declarations(scope),
            StmtKind::Associate { names, .. } => self.selectors.extend(names.iter().copied()),
            StmtKind::Select { selector, arms } => {
                self.selectors.extend(arms.iter().map(|arm| (arm.name, *selector)))
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, span: Span) {
        let callee = self.program.interface(call);
        if !is_harmless(callee) {
            return self.refuse(span, format!("call `{}`, which is not known to be pure", callee.name));
        }
        for (dummy, actual) in arguments(self.program, call) {
            let may_change = dummy.pointer && dummy.intent.is_none() && callee.result.is_none();
            if may_change || matches!(dummy.intent, Some(Intent::Out | Intent::InOut)) {
                self.changes(actual);
            }
        }
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Option<ExprId>], span: Span) {
        if !matches!(intrinsic, Intrinsic::MoveAlloc | Intrinsic::CFPointer | Intrinsic::CFProcpointer) {
            return self.refuse(span, format!("call `{}`", intrinsic.name()));
        }
        let defined = intrinsic.parameters().zip(arguments).filter(|(parameter, _)| parameter.defined);
        defined.filter_map(|(_, &argument)| argument).for_each(|argument| self.changes(argument));
    }

    fn input_output(&mut self, io: &Io, span: Span) {
        let Unit::Internal(unit) = io.unit else { return self.refuse(span, "use a file or the terminal") };
        let defined = io.specifiers.iter().filter(|(specifier, _)| specifier.is_defined_by(io.action));
        defined.for_each(|&(_, value)| self.changes(value));
        match &io.format {
            _ if io.action == IoAction::Write => self.changes(unit),
            Format::Namelist { members, .. } => {
                members.iter().for_each(|&(_, it)| self.changes_variable(it, span))
            }
            _ => {}
        }
        self.items(&io.items, io.action, span);
    }

    fn items(&mut self, items: &[Item], action: IoAction, span: Span) {
        for item in items {
            match item {
                Item::Value(value) if action == IoAction::Read => self.changes(*value),
                Item::Value(_) => {}
                Item::ImpliedDo { control, items } => {
                    self.changes_variable(control.variable, span);
                    self.items(items, action, span);
                }
            }
        }
    }

    fn ends(&mut self, ty: Type, span: Span) {
        if let Some(finalizer) = impure_finalizer(self.program, ty, &mut Vec::new()) {
            self.discourage(
                span,
                format!("end an object whose final subroutine `{}` is not pure", finalizer.name),
            );
        }
    }

    fn status(&mut self, status: Status) {
        status.stat.into_iter().chain(status.message).for_each(|it| self.changes(it));
    }

    fn constructor(&mut self, expr: ExprId) {
        let program = self.program;
        let (ExprKind::Structure(values), Type::Derived(ty)) = (&program[expr].kind, program.ty(expr)) else {
            return;
        };
        let pointers = program[ty].components.iter().zip(values).filter(|(component, _)| component.pointer);
        pointers.for_each(|(_, &target)| self.takes_pointer(target));
    }

    fn changes(&mut self, expr: ExprId) {
        if let Some(designator) = self.program.designator(expr) {
            self.changes_variable(designator.base, self.program.span(expr));
        }
    }

    fn changes_variable(&mut self, variable: VarId, span: Span) {
        if let Some(name) = self.out_of_bounds(variable) {
            self.refuse(span, format!("change `{name}`"));
        }
    }

    /// Through the pointer it could change the variable.
    fn takes_pointer(&mut self, expr: ExprId) {
        let designator =
            self.program.designator(expr).filter(|_| !matches!(self.program.ty(expr), Type::Procedure(_)));
        if let Some(name) = designator.and_then(|it| self.out_of_bounds(it.base)) {
            self.refuse(self.program.span(expr), format!("take a pointer to or from `{name}`"));
        }
    }

    /// The name of the variable, or of the one that it stands for, unless the procedure may change it.
    fn out_of_bounds(&self, id: VarId) -> Option<&'a str> {
        let (program, variable) = (self.program, &self.program[id]);
        let is_foreign = match variable.storage {
            Storage::Associate => {
                return self.out_of_bounds(program.designator(*self.selectors.get(&id)?)?.base);
            }
            Storage::Index | Storage::Constant { .. } => false,
            _ if variable.owner != Some(self.id) => true,
            Storage::Block { block, .. } => program[block].common,
            Storage::Dummy => {
                variable.intent == Some(Intent::In) && !variable.value
                    || variable.pointer && self.is_function()
            }
            _ => false,
        };
        is_foreign.then_some(&variable.name)
    }
}

fn is_harmless(callee: &Procedure) -> bool {
    callee.pure || callee.link_name.starts_with("_AMieee_") || callee.link_name == "acc_on_device"
}

/// One that the end of an object of this type calls.
fn impure_finalizer<'p>(program: &'p Program, ty: Type, seen: &mut Vec<TypeId>) -> Option<&'p Procedure> {
    let id = ty.derived().filter(|id| !seen.contains(id))?;
    seen.push(id);
    let own = program[id].finalizers.iter().map(|&it| &program[it]).find(|it| !it.pure);
    own.or_else(|| {
        program[id]
            .components
            .iter()
            .filter(|it| !it.pointer)
            .find_map(|it| impure_finalizer(program, it.ty, seen))
    })
}

fn arguments<'p>(program: &'p Program, call: &'p Call) -> impl Iterator<Item = (&'p Variable, ExprId)> {
    let pairs = program.interface(call).dummies.iter().zip(&call.arguments);
    pairs.filter_map(|(&dummy, &actual)| Some((&program[dummy], actual?)))
}

fn holds_pointers(program: &Program, ty: Type) -> bool {
    let holds = |it: &Component| if it.is_descriptor() { it.pointer } else { holds_pointers(program, it.ty) };
    matches!(ty, Type::Derived(id) if program[id].components.iter().any(holds))
}
