//! Matches actual arguments with dummies.

use super::untyped::Passed;
use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{ASSUMED_RANK, ExprId, Intent, ProcId, Shape, Step, Type, VarId, Variable};

#[derive(Clone)]
pub(super) struct Actual {
    pub(super) keyword: Option<ast::Name>,
    pub(super) value: ExprId,
    pub(super) passed: Passed,
}

impl Actual {
    pub(super) fn positional(values: &[ExprId]) -> Vec<Actual> {
        values.iter().map(|&value| Actual { keyword: None, value, passed: Passed::AsUsual }).collect()
    }
}

/// An argument without the `%val` or `%ref` around it.
fn unwrapped(written: &ast::Expr) -> (&ast::Expr, Passed) {
    if let ast::ExprKind::Apply { base, arguments } = &written.kind
        && let (ast::ExprKind::Name(name), [ast::Argument { value: ArgumentValue::Expr(inner), .. }]) =
            (&base.kind, &arguments[..])
    {
        match name.as_str() {
            "%val" => return (inner, Passed::ByValue),
            "%ref" => return (inner, Passed::ByAddress),
            _ => {}
        }
    }
    (written, Passed::AsUsual)
}

impl Sema<'_> {
    pub(super) fn actuals(&mut self, arguments: &[ast::Argument]) -> Checked<Vec<Actual>> {
        self.each(arguments, |sema, argument| match &argument.value {
            ArgumentValue::Expr(expr) => {
                let (expr, passed) = unwrapped(expr);
                Ok(Actual { keyword: argument.keyword.clone(), value: sema.expr(expr)?, passed })
            }

            _ => sema.fail(
                Code::Argument,
                argument.span,
                "expected an argument; only arrays and strings take `:`",
            ),
        })
    }

    /// Puts arguments into the places that `keywords` name. A place that is already filled is passed over.
    pub(super) fn arrange(
        &self,
        callee: &str,
        keywords: &[&str],
        mut places: Vec<Option<ExprId>>,
        actuals: &[Actual],
    ) -> Result<Vec<Option<ExprId>>, Diagnostic> {
        places.resize(keywords.len(), None);
        let mut by_keyword = false;
        for actual in actuals {
            let error = |span, message| Diagnostic::error(Code::Argument, span, message);
            let span = self.span(actual.value);
            let place = match &actual.keyword {
                None if by_keyword => {
                    return Err(error(span, "this argument needs a keyword, as one before it has".into()));
                }
                None => places
                    .iter()
                    .position(Option::is_none)
                    .ok_or_else(|| error(span, format!("too many arguments for `{callee}`")))?,
                Some(keyword) => {
                    keywords.iter().position(|known| *known == keyword.text).ok_or_else(|| {
                        error(keyword.span, format!("`{callee}` has no argument `{}`", keyword.text))
                            .with_suggestion(&keyword.text, keywords.iter().copied())
                    })?
                }
            };
            by_keyword |= actual.keyword.is_some();
            if places[place].replace(actual.value).is_some() {
                return Err(error(span, format!("`{}` is given twice", keywords[place])));
            }
        }
        Ok(places)
    }

    /// The arguments in dummy order, if their types and ranks fit. `exact` forbids sequence association, as
    /// the choice among a generic's specifics does.
    pub(super) fn match_arguments(
        &self,
        id: ProcId,
        passed: Vec<Option<ExprId>>,
        actuals: &[Actual],
        exact: bool,
        span: Span,
    ) -> Result<Vec<Option<ExprId>>, Diagnostic> {
        let procedure = &self.program[id];
        let keywords: Vec<_> =
            procedure.dummies.iter().map(|&dummy| self.program[dummy].name.as_str()).collect();
        let arguments = self.arrange(&procedure.name, &keywords, passed, actuals)?;
        for (&dummy, &argument) in procedure.dummies.iter().zip(&arguments) {
            let dummy = &self.program[dummy];
            let fault = match argument {
                None if dummy.optional => continue,
                None => "is missing".into(),
                Some(actual)
                    if let Some(fault) = actuals
                        .iter()
                        .find(|it| it.value == actual)
                        .and_then(|it| it.passed.misfit(dummy)) =>
                {
                    fault.into()
                }
                Some(actual) if self.is_null(actual) && self.ty(actual) == Type::Assumed => continue,
                Some(actual) if !exact && self.may_be_procedure(dummy, actual) => continue,
                Some(actual) if !self.type_fits(dummy.ty, self.ty(actual), exact) => {
                    match (dummy.ty, self.ty(actual)) {
                        (Type::Procedure(_), Type::Procedure(_)) => {
                            "is a procedure with another result than this one".into()
                        }
                        (wanted, found) => {
                            format!("is {}, but this is {}", self.spell(wanted), self.spell(found))
                        }
                    }
                }
                Some(actual) if procedure.elemental || self.rank_fits(dummy, actual, exact) => continue,
                Some(actual) if dummy.rank() == 0 => {
                    format!("is a scalar, but this is {}", self.describe(actual))
                }
                Some(actual) if self.rank(actual) == 0 => {
                    format!("has rank {}, but this is a scalar", dummy.rank())
                }
                Some(actual) => format!("has rank {}, but this is {}", dummy.rank(), self.describe(actual)),
            };
            return Err(self.argument_error(
                id,
                dummy,
                &fault,
                argument.map_or(span, |actual| self.span(actual)),
            ));
        }
        Ok(arguments)
    }

    fn argument_error(&self, callee: ProcId, dummy: &Variable, fault: &str, span: Span) -> Diagnostic {
        let message = format!("argument `{}` of `{}` {fault}", dummy.name, self.program[callee].name);
        Diagnostic::error(Code::Argument, span, message).with_label(dummy.span, "declared here")
    }

    /// A dummy that nothing declares `external` is a procedure if the body calls it, and bodies come later.
    fn may_be_procedure(&self, dummy: &Variable, actual: ExprId) -> bool {
        let plain = dummy.rank() == 0
            && dummy.intent.is_none()
            && !dummy.is_descriptor()
            && dummy.ty.kind().is_some();
        let analysed = dummy.owner.is_some_and(|owner| self.program[owner].body.is_some());
        plain && !analysed && matches!(self.ty(actual), Type::Procedure(_))
    }

    pub(super) fn type_fits(&self, wanted: Type, found: Type, exact: bool) -> bool {
        let (Type::Procedure(wanted), Type::Procedure(found)) = (wanted, found) else {
            return self.accepts(wanted, found);
        };
        let (wanted, found) = (&self.program[wanted], &self.program[found]);
        let known = !wanted.implicit_interface && !found.implicit_interface;
        match (wanted.result, found.result) {
            (Some(a), Some(b)) => {
                let (a, b) = (&self.program[a], &self.program[b]);
                (self.accepts(a.ty, b.ty) && a.rank() == b.rank()) || (!known && !exact)
            }
            (None, None) => true,
            _ => !known,
        }
    }

    fn rank_fits(&self, dummy: &Variable, actual: ExprId, exact: bool) -> bool {
        let rank = self.rank(actual);
        let by_sequence = matches!(dummy.shape, Shape::Explicit(_) | Shape::AssumedSize { .. });
        let is_element = || {
            self.program
                .designator(actual)
                .is_some_and(|it| it.steps.iter().any(|step| matches!(step, Step::Element(_))))
        };
        let any_buffer = dummy.ty == Type::Assumed && matches!(dummy.shape, Shape::AssumedSize { .. });
        rank == dummy.rank()
            || dummy.rank() == ASSUMED_RANK
            || any_buffer
            || (by_sequence
                && !exact
                && (rank > 0 || is_element() || matches!(dummy.ty, Type::Character(..))))
    }

    /// Checks what the choice of a specific does not depend on, and types each `null()`.
    pub(super) fn check_argument(&mut self, callee: ProcId, id: VarId, actual: ExprId) -> Checked<ExprId> {
        let span = self.span(actual);
        if matches!(self.ty(actual), Type::Procedure(_)) && !matches!(self.program[id].ty, Type::Procedure(_))
        {
            let name = ast::Name { text: self.program[id].name.clone(), span };
            let gives_value =
                matches!(self.ty(actual), Type::Procedure(it) if self.program[it].result.is_some());
            let interface = self.implicit_procedure(&name, gives_value.then_some(self.program[id].ty));
            self.program[id].entity.ty = Type::Procedure(interface);
        }
        let dummy = &self.program[id];
        if self.is_null(actual) && (dummy.pointer || dummy.allocatable || dummy.optional) {
            let ty = if self.ty(actual) == Type::Assumed { dummy.ty } else { self.ty(actual) };
            let rank = if dummy.rank() == ASSUMED_RANK { self.rank(actual) } else { dummy.rank() };
            return Ok(self.null(ty, rank, span));
        }
        let changes = matches!(dummy.intent, Some(Intent::Out | Intent::InOut));
        let needs_shape = matches!(dummy.shape, Shape::Assumed(_)) || self.program[callee].elemental;
        let takes_targets =
            !changes && (dummy.intent == Some(Intent::In) || matches!(dummy.ty, Type::Procedure(_)));
        let fault = match self.why_fixed(actual, dummy.pointer || dummy.allocatable).filter(|_| changes) {
            Some(why) => format!("is intent(out) or intent(inout), but {why}"),
            None if self.is_null(actual) => "is not a pointer, so it cannot be `null()`".into(),
            None if dummy.allocatable && !self.is_allocatable(actual) => {
                "is allocatable, but this is not".into()
            }
            None if dummy.pointer && !self.is_pointer(actual) && !takes_targets => {
                "is a pointer, but this is not".into()
            }
            None if needs_shape && self.is_assumed_size(actual) => {
                "needs a shape, but this array has an assumed size".into()
            }
            None if self.is_assumed_size(actual)
                && self.ty(actual).is_polymorphic()
                && matches!(dummy.ty, Type::Derived(_)) =>
            {
                "is not polymorphic, but this array of assumed size is".into()
            }
            None if needs_shape && self.rank(actual) == ASSUMED_RANK => {
                "needs a rank, but this array's is assumed".into()
            }
            None => return Ok(actual),
        };
        Err(self.report(self.argument_error(callee, dummy, &fault, span)))
    }
}
