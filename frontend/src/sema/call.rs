//! Finds the procedure that a call means: by name, among a generic's specifics, or bound to a type.

use std::rc::Rc;

use super::argument::Actual;
use super::binding::Pass;
use super::designator::{Reference, name_of};
use super::scope::{Meaning, ScopeKind, State, StatementFunction};
use super::untyped::Passed;
use super::{Checked, Reported, Sema};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{Call, Callee, ExprId, ExprKind, ProcId, Shape, Step, StmtKind, Storage, Type, TypeId};

const MAX_EXPANSION_DEPTH: usize = 16;

/// A procedure that a call might mean, and the object that is passed to it unwritten.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    callee: Callee,
    object: Option<(ExprId, Pass<'a>)>,
}

/// What `name(arguments)` turned out to be.
enum Resolved {
    Call(Call),
    Other(Meaning),
}

impl<'a> Sema<'a> {
    pub(super) fn function_reference(
        &mut self,
        name: &ast::Name,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Checked<ExprId> {
        let actuals = match arguments {
            [pointer, ast::Argument { keyword, value: ArgumentValue::Expr(target), .. }]
                if name.text == "associated" =>
            {
                let mut actuals = self.actuals(std::slice::from_ref(pointer))?;
                let value = self.pointer_target(self.ty(actuals[0].value), target)?;
                actuals.push(Actual { keyword: keyword.clone(), value, passed: Passed::AsUsual });
                actuals
            }
            _ => self.actuals(arguments)?,
        };
        match self.resolve_call(name, &actuals, true, span)? {
            Resolved::Call(call) => self.function_result(call, span),
            Resolved::Other(Meaning::Intrinsic(intrinsic)) => {
                self.intrinsic_function(&intrinsic, &actuals, span)
            }
            Resolved::Other(Meaning::Type(ty)) => self.structure_constructor(ty, &actuals, span),
            Resolved::Other(Meaning::StatementFunction(function)) => {
                self.expand(name, &function, &actuals, span)
            }
            Resolved::Other(_) => self.fail(
                Code::TypeMismatch,
                name.span,
                format!("`{}` is not an array or a function", name.text),
            ),
        }
    }

    pub(super) fn call_statement(
        &mut self,
        procedure: &ast::Expr,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Checked<StmtKind> {
        if arguments.iter().any(|argument| super::alternate::alternate_label(argument).is_some()) {
            return self.call_with_labels(procedure, arguments, span);
        }
        let call = match &procedure.kind {
            _ if let Some(name) = name_of(procedure) => {
                let actuals = self.actuals(arguments)?;
                match self.resolve_call(&name, &actuals, false, span)? {
                    Resolved::Call(call) => Some(call),
                    Resolved::Other(Meaning::Intrinsic(it)) => {
                        return self.intrinsic_subroutine(&it, &actuals, span);
                    }
                    Resolved::Other(_) => None,
                }
            }
            ast::ExprKind::Component { base, name } => {
                let object = self.partial_reference(base)?;
                let call = self.bound_call(&object, base.span, name, arguments, span)?;
                if call.is_none() {
                    self.component(object, base.span, name)?;
                }
                call
            }
            _ => None,
        };
        match call {
            Some(call) if self.program.interface(&call).result.is_none() => Ok(StmtKind::Call(call)),
            _ => self.fail(Code::TypeMismatch, procedure.span, "this is not a subroutine"),
        }
    }

    fn resolve_call(
        &mut self,
        name: &ast::Name,
        actuals: &[Actual],
        function: bool,
        span: Span,
    ) -> Checked<Resolved> {
        if let Some(call) = self.generic_call(&name.text, actuals, span)? {
            return Ok(Resolved::Call(call));
        }
        if !self.find_generic(&name.text).is_empty() {
            return match self.lookup(&name.text, name.span)? {
                Some(meaning @ (Meaning::Type(_) | Meaning::Intrinsic(_))) => Ok(Resolved::Other(meaning)),
                _ if let Some(known) = self.predefined(name, function)? => {
                    match self.candidate(&known, name.span) {
                        Some(extension) => self.call(extension, actuals, span).map(Resolved::Call),
                        None => Ok(Resolved::Other(known)),
                    }
                }
                _ => self.no_specific(&name.text, actuals, span),
            };
        }
        let meaning = self.callable(name, function)?;
        let meaning = self.extension_for(meaning, actuals, function, span)?;
        let Some(candidate) = self.candidate(&meaning, name.span) else {
            return Ok(Resolved::Other(meaning));
        };
        let interface = candidate.callee.interface();
        if function && self.program[interface].implicit_interface && self.program[interface].result.is_none()
        {
            let ty = self.implicit_type(name)?;
            self.program[interface].result = Some(self.scalar_of(interface, "result", ty, Storage::Result));
        }
        self.call(candidate, actuals, span).map(Resolved::Call)
    }

    /// What a name means where it is called. Only that tells an external function from a scalar of its type.
    pub(super) fn callable(&mut self, name: &ast::Name, function: bool) -> Checked<Meaning> {
        let Some(meaning) = self.lookup(&name.text, name.span)? else {
            if let Some(known) = self.predefined(name, function)? {
                return Ok(known);
            }
            if name.text.starts_with('%') {
                return self.fail(
                    Code::Misplaced,
                    name.span,
                    format!("`{}` can stand only around an argument", name.text),
                );
            }
            self.require_complete()?;
            let meaning = Meaning::Procedure(self.implicit_procedure(name, None));
            self.within(self.unit_scope(), |sema| sema.bind(name, meaning.clone()));
            return Ok(meaning);
        };
        let (&Meaning::Variable(id), Some(symbol)) = (&meaning, self.find(&name.text)) else {
            return Ok(meaning);
        };
        let variable = &self.program[id];
        let ty = variable.ty;
        let plain = variable.shape == Shape::Scalar
            && !variable.is_descriptor()
            && variable.initial.is_none()
            && variable.intent.is_none();
        match variable.storage {
            _ if !plain || matches!(ty, Type::Procedure(_)) => Ok(meaning),
            Storage::Dummy => {
                self.program[id].entity.ty =
                    Type::Procedure(self.implicit_procedure(name, function.then_some(ty)));
                Ok(meaning)
            }
            Storage::Local | Storage::Static { .. }
                if self.at(self.symbol(symbol).scope).kind != ScopeKind::Module =>
            {
                let meaning = self
                    .predefined(name, function)?
                    .unwrap_or_else(|| Meaning::Procedure(self.implicit_procedure(name, Some(ty))));
                self.publish(symbol, meaning.clone());
                Ok(meaning)
            }
            _ => Ok(meaning),
        }
    }

    fn predefined(&mut self, name: &ast::Name, function: bool) -> Checked<Option<Meaning>> {
        if let Some(intrinsic) = self.intrinsic_meaning(&name.text, function) {
            return Ok(Some(intrinsic));
        }
        self.extension(name, function)
    }

    fn candidate(&mut self, meaning: &Meaning, span: Span) -> Option<Candidate<'a>> {
        let callee = match *meaning {
            Meaning::Procedure(id) => Callee::Direct(id),
            Meaning::Variable(id) if let Type::Procedure(interface) = self.program[id].ty => {
                self.note_reference(id);
                Callee::Indirect { pointer: self.variable_expr(id, span), interface }
            }
            _ => return None,
        };
        Some(Candidate { callee, object: None })
    }

    /// The call to the specific that fits, if the name is generic and one does.
    fn generic_call(&mut self, name: &str, actuals: &[Actual], span: Span) -> Checked<Option<Call>> {
        for specifics in self.find_generic(name) {
            let mut candidates = Vec::new();
            for specific in specifics {
                let meaning = self.within(specific.scope, |sema| sema.lookup(&specific.name.text, span))?;
                candidates.push(meaning.and_then(|meaning| self.candidate(&meaning, span)).ok_or(Reported)?);
            }
            if let Some(chosen) = self.choose(&candidates, actuals, span)? {
                return self.call(chosen, actuals, span).map(Some);
            }
        }
        Ok(None)
    }

    fn choose(
        &self,
        candidates: &[Candidate<'a>],
        actuals: &[Actual],
        span: Span,
    ) -> Checked<Option<Candidate<'a>>> {
        let fits = |candidate: &&Candidate| {
            let interface = candidate.callee.interface();
            let Ok(arguments) = self.match_arguments(interface, self.passed(candidate), actuals, true, span)
            else {
                return false;
            };
            // Specifics may differ only in that one takes an allocatable and the other a pointer.
            self.program[interface].dummies.iter().zip(arguments).all(|(&dummy, argument)| {
                let dummy = &self.program[dummy];
                !argument.is_some_and(|it| {
                    (dummy.allocatable && self.is_pointer(it))
                        || (dummy.pointer
                            && dummy.intent != Some(crate::tree::Intent::In)
                            && self.is_allocatable(it))
                })
            })
        };
        let chosen =
            candidates.iter().filter(fits).min_by_key(|it| self.program[it.callee.interface()].elemental);
        if chosen.is_none() && !candidates.iter().all(|candidate| self.is_sound(candidate.callee.interface()))
        {
            return Err(Reported);
        }
        Ok(chosen.copied())
    }

    fn no_specific<T>(&mut self, generic: &str, actuals: &[Actual], span: Span) -> Checked<T> {
        let types: Vec<_> = actuals.iter().map(|actual| self.describe(actual.value)).collect();
        self.fail(
            Code::Argument,
            span,
            format!("no specific procedure of `{generic}` takes ({})", types.join(", ")),
        )
    }

    fn passed_position(&self, interface: ProcId, pass: Pass) -> Option<usize> {
        match pass {
            Pass::First => Some(0),
            Pass::Named(name) => {
                self.program[interface].dummies.iter().position(|&dummy| self.program[dummy].name == name)
            }
            Pass::Nothing => None,
        }
    }

    /// The arguments that are in place before the written ones are matched.
    fn passed(&self, candidate: &Candidate) -> Vec<Option<ExprId>> {
        let Some((object, pass)) = candidate.object else { return Vec::new() };
        let position = self.passed_position(candidate.callee.interface(), pass);
        position.map_or(Vec::new(), |position| {
            std::iter::repeat_n(None, position).chain([Some(object)]).collect()
        })
    }

    fn call(&mut self, candidate: Candidate<'a>, actuals: &[Actual], span: Span) -> Checked<Call> {
        let (id, callee) = (candidate.callee.interface(), candidate.callee);
        if !self.is_sound(id) {
            return Err(Reported);
        }
        self.want(id);
        if self.program[id].implicit_interface {
            let actuals = self.each(actuals, Self::untyped_actual)?;
            let arguments = self.each(&actuals, |sema, actual| match &actual.keyword {
                None if !sema.is_null(actual.value) => Ok(Some(actual.value)),
                _ => {
                    let message = format!(
                        "`{}` needs an explicit interface to be given a keyword or `null()`",
                        sema.program[id].name
                    );
                    sema.fail(Code::Argument, sema.span(actual.value), message)
                }
            })?;
            if actuals.iter().any(|actual| actual.passed != Passed::AsUsual) {
                return Ok(Call { callee: self.with_interface_for(callee, &actuals)?, arguments });
            }
            let call = Call { callee, arguments };
            if matches!(callee, Callee::Direct(_)) {
                self.unchecked_calls.push((call.clone(), span));
            }
            return Ok(call);
        }
        let matched = self.match_arguments(id, self.passed(&candidate), actuals, false, span);
        let matched = matched.map_err(|error| self.report(error))?;
        let arguments = self
            .each(self.program[id].dummies.clone().into_iter().zip(matched), |sema, (dummy, actual)| {
                actual.map(|actual| sema.check_argument(id, dummy, actual)).transpose()
            })?;
        self.check_extension_arguments(id, &arguments)?;
        if self.program[id].elemental {
            self.conform(&arguments.iter().flatten().copied().collect::<Vec<_>>())?;
        }
        Ok(Call { callee, arguments })
    }

    pub(super) fn function_result(&mut self, call: Call, span: Span) -> Checked<ExprId> {
        let procedure = self.program.interface(&call);
        let Some(result) = procedure.result.map(|result| &self.program[result]) else {
            return self.fail(
                Code::TypeMismatch,
                span,
                format!("`{}` is a subroutine, so it has no value", procedure.name),
            );
        };
        let ranks = call.arguments.iter().flatten().map(|&argument| self.rank(argument));
        let rank = if procedure.elemental { ranks.max().unwrap_or(0) } else { result.rank() };
        Ok(self.make(ExprKind::Call(call), result.ty, rank, span))
    }

    /// The call that `object%name(arguments)` is, unless `name` is data.
    pub(super) fn bound_call(
        &mut self,
        reference: &Reference,
        object_span: Span,
        name: &ast::Name,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Checked<Option<Call>> {
        let Reference::Path(path) = reference else { return Ok(None) };
        let Some(ty) = path.ty.derived() else { return Ok(None) };
        // A binding may have the name of a component that is private to another module.
        if let Some(Step::Component { of, index }) =
            self.component_path(ty, &name.text).and_then(|mut it| it.pop())
            && (!self.is_hidden(of, index) || self.bindings_named(ty, &name.text).0.is_empty())
        {
            let Type::Procedure(interface) = self.program[of].components[index].ty else { return Ok(None) };
            let pointer = self.component(reference.clone(), object_span, name)?;
            let callee =
                Callee::Indirect { pointer: self.finish(pointer, object_span.to(name.span)), interface };
            let object = Some((self.finish(reference.clone(), object_span), self.component_pass(of, index)));
            let actuals = self.actuals(arguments)?;
            return self.call(Candidate { callee, object }, &actuals, span).map(Some);
        }
        let (slots, generic) = self.bindings_named(ty, &name.text);
        let object = self.finish(reference.clone(), object_span);
        let candidate = |(slot, pass)| Candidate {
            callee: self.bound_callee(object, ty, slot),
            object: Some((object, pass)),
        };
        let candidates: Vec<_> = slots.into_iter().map(candidate).collect();
        let Some(&first) = candidates.first() else { return Ok(None) };
        let actuals = self.actuals(arguments)?;
        match if generic { self.choose(&candidates, &actuals, span)? } else { Some(first) } {
            Some(chosen) => self.call(chosen, &actuals, span).map(Some),
            None => self.no_specific(&name.text, &actuals, span),
        }
    }

    fn bound_callee(&self, object: ExprId, ty: TypeId, slot: usize) -> Callee {
        let interface = self.program[ty].bindings[slot].procedure;
        if self.ty(object).is_polymorphic() {
            Callee::Dispatch { object, slot, interface }
        } else {
            Callee::Direct(interface)
        }
    }

    /// The call that a defined operator or assignment makes, if there is one for these operands.
    pub(super) fn defined_operation(
        &mut self,
        generic: &str,
        operands: &[ExprId],
        span: Span,
    ) -> Checked<Option<Call>> {
        let call = self.generic_call(generic, &Actual::positional(operands), span)?;
        if call.is_some() { Ok(call) } else { self.bound_operation(generic, operands, span) }
    }

    pub(super) fn bound_operation(
        &mut self,
        generic: &str,
        operands: &[ExprId],
        span: Span,
    ) -> Checked<Option<Call>> {
        let actuals = Actual::positional(operands);
        for (position, &operand) in operands.iter().enumerate() {
            let Some(ty) = self.ty(operand).derived() else { continue };
            let mut candidates = Vec::new();
            for (slot, pass) in self.bindings_named(ty, generic).0 {
                let callee = self.bound_callee(operand, ty, slot);
                if self.passed_position(callee.interface(), pass) == Some(position) {
                    candidates.push(Candidate { callee, object: None });
                }
            }
            if let Some(chosen) = self.choose(&candidates, &actuals, span)? {
                return self.call(chosen, &actuals, span).map(Some);
            }
        }
        Ok(None)
    }

    /// Defines a statement function, if this assignment at the start of a body is one.
    pub(super) fn statement_function(&mut self, statement: &ast::Statement) -> Checked<bool> {
        let ast::StatementKind::Assignment { target, value } = &statement.kind else { return Ok(false) };
        let ast::ExprKind::Apply { base, arguments } = &target.kind else { return Ok(false) };
        let dummy = |argument: &ast::Argument| {
            if let ArgumentValue::Expr(expr) = &argument.value { name_of(expr) } else { None }
        };
        let (Some(name), Some(dummies)) =
            (name_of(base), arguments.iter().map(dummy).collect::<Option<Vec<_>>>())
        else {
            return Ok(false);
        };
        let ty = match self.lookup(&name.text, name.span)? {
            Some(Meaning::Variable(id))
                if self.program[id].rank() == 0 && !matches!(self.program[id].ty, Type::Procedure(_)) =>
            {
                self.program[id].ty
            }
            None if self.find_generic(&name.text).is_empty() => self.implicit_type(&name)?,
            _ => return Ok(false),
        };
        let dummies = self.each(dummies, |sema, dummy| Ok((dummy.clone(), sema.index_type(&dummy)?)))?;
        let function = StatementFunction { dummies, ty, value: value.clone(), scope: self.scope };
        self.bind(&name, Meaning::StatementFunction(Rc::new(function)));
        Ok(true)
    }

    /// The type of a name that is local to a statement: the type that it would have outside.
    pub(super) fn index_type(&mut self, name: &ast::Name) -> Checked<Type> {
        match self.find(&name.text).map(|symbol| self.meaning(symbol, name.span)).transpose()? {
            Some(Meaning::Variable(id)) => Ok(self.program[id].ty),
            Some(Meaning::Value(value)) => Ok(self.ty(value)),
            Some(Meaning::Constant(constant)) => Ok(constant.entity.ty),
            _ => self.implicit_type(name),
        }
    }

    fn expand(
        &mut self,
        name: &ast::Name,
        function: &StatementFunction,
        actuals: &[Actual],
        span: Span,
    ) -> Checked<ExprId> {
        if actuals.len() != function.dummies.len()
            || actuals.iter().any(|it| it.keyword.is_some() || self.rank(it.value) > 0)
        {
            let message = format!(
                "the statement function `{}` takes {} scalars, without keywords",
                name.text,
                function.dummies.len()
            );
            return self.fail(Code::Argument, span, message);
        }
        if self.depth > MAX_EXPANSION_DEPTH {
            return self.fail(
                Code::Limit,
                span,
                format!("statement functions are nested more than {MAX_EXPANSION_DEPTH} deep"),
            );
        }
        let values = self.each(actuals.iter().zip(&function.dummies), |sema, (actual, (_, ty))| {
            sema.coerce(actual.value, *ty)
        })?;
        let scope = self.within(function.scope, |sema| sema.new_scope(ScopeKind::Construct, ""));
        let caller = self.current_procedure();
        self.depth += 1;
        let value = self.within(scope, |sema| {
            sema.here_mut().procedure = caller;
            sema.define(name, State::Resolving);
            for ((dummy, _), &value) in function.dummies.iter().zip(&values) {
                sema.bind(dummy, Meaning::Value(value));
            }
            sema.scalar(&function.value, "a", |_| true)
        });
        self.depth -= 1;
        let value = self.coerce(value?, function.ty)?;
        let value = self.expression_reusing(&values, value);
        Ok(self.make(ExprKind::Parentheses(value), self.ty(value), 0, span))
    }
}
