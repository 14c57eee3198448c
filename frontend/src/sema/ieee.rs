//! What the IEEE modules cannot say in Fortran.

use super::argument::Actual;
use super::scope::Origin;
use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{self, ExprId, Intrinsic, ProcId, StmtKind, Type, Value};

/// The keywords of the functions that the modules declare `intrinsic`, and how many of them are required.
fn keywords(name: &str) -> Option<(&'static [&'static str], usize)> {
    Some(match name.strip_prefix("ieee_")? {
        "int" => (&["a", "round", "kind"], 2),
        "scalb" => (&["x", "i"], 2),
        "support_flag" => (&["flag", "x"], 1),
        "support_halting" => (&["flag"], 1),
        "support_rounding" => (&["round_value", "x"], 1),
        other if other.starts_with("support_") => (&["x"], 0),
        _ => return None,
    })
}

impl Sema<'_> {
    /// Those whose kind an argument gives, and those that may stand in a constant expression. `None` for other names.
    pub(super) fn ieee_function(
        &mut self,
        name: &str,
        actuals: &[Actual],
        span: Span,
    ) -> Checked<Option<ExprId>> {
        let Some((keywords, required)) = keywords(name) else { return Ok(None) };
        let arranged =
            self.arrange(name, keywords, Vec::new(), actuals).map_err(|error| self.report(error))?;
        for (position, (&keyword, &argument)) in keywords.iter().zip(&arranged).enumerate() {
            match argument {
                Some(argument) => self.check_ieee_argument(keyword, argument)?,
                None if position >= required => {}
                None => {
                    return self.fail(
                        Code::Argument,
                        span,
                        format!("argument `{keyword}` of `{name}` is missing"),
                    );
                }
            }
        }
        let given: Vec<_> = arranged.into_iter().flatten().collect();
        let answer = match name {
            "ieee_int" => {
                let whole = self.call_in_ieee_module("ieee_rint", &given[..2], span)?;
                return self
                    .apply_intrinsic(Intrinsic::Int, &[&[whole], &given[2..]].concat(), span)
                    .map(Some);
            }
            "ieee_scalb" => {
                let power = self.convert(given[1], Type::Integer(8))?;
                return self.call_in_ieee_module("scaled", &[given[0], power], span).map(Some);
            }
            "ieee_support_rounding" => match self.program.constant(given[0]) {
                Some(Value::Structure(mode)) => matches!(mode[..], [Value::Integer(0..=3)]),
                _ => return self.call_in_ieee_module("can_round", &given[..1], span).map(Some),
            },
            // Only the vector unit can flush to zero, and it computes the kinds 4 and 8.
            "ieee_support_underflow_control" => given.first().is_some_and(|&x| !self.ty(x).is_wide()),
            _ => true,
        };
        Ok(Some(self.constant(Value::Logical(answer), Type::Logical(self.here().kinds.integer), span)))
    }

    fn check_ieee_argument(&mut self, keyword: &str, argument: ExprId) -> Checked<()> {
        let ty = self.ty(argument);
        let is = |name| ty.derived().is_some_and(|id| self.program[id].name == name);
        match keyword {
            "a" | "x" if !matches!(ty, Type::Real(_)) => self.expected(argument, "a real"),
            "i" | "kind" if !matches!(ty, Type::Integer(_)) => self.expected(argument, "an integer"),
            "flag" if !is("ieee_flag_type") => self.expected(argument, "type(ieee_flag_type)"),
            "round" | "round_value" if !is("ieee_round_type") => {
                self.expected(argument, "type(ieee_round_type)")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn call_in_ieee_module(
        &mut self,
        generic: &str,
        arguments: &[ExprId],
        span: Span,
    ) -> Checked<ExprId> {
        let module = self.built_in_module(&ast::Name { text: "ieee_arithmetic".into(), span })?;
        match self.within(module, |sema| sema.defined_operation(generic, arguments, span))? {
            Some(call) => self.function_result(call, span),
            None => self.refuse(span, "these arguments"),
        }
    }

    /// The optimiser knows nothing of IEEE flags and modes, and would move arithmetic past the calls that use them.
    /// So the real variables that such a procedure names are volatile, and so are those that it computes from reals.
    pub(super) fn pin_arithmetic(&mut self, id: ProcId, statements: &[tree::Stmt]) {
        let program = &self.program;
        let mut uses_state = false;
        tree::walk_statements(
            statements,
            &mut |statement| uses_state |= matches!(&statement.kind, StmtKind::Call(call) if program.interface(call).link_name.starts_with("_AMieee_")),
        );
        if !uses_state || self.here().origin == Origin::BuiltIn {
            return;
        }
        let is_real = |expr: ExprId| matches!(program[expr].ty, Type::Real(_) | Type::Complex(_));
        let mut pinned = Vec::new();
        program.walk_block_exprs(statements, &mut |expr| pinned.extend(Some(expr).filter(|&it| is_real(it))));
        tree::walk_statements(statements, &mut |statement| match statement.kind {
            StmtKind::Assign { target, value } if program.any_part(value, is_real) => pinned.push(target),
            _ => {}
        });
        let variables: Vec<_> =
            pinned.into_iter().filter_map(|expr| Some(program.designator(expr)?.base)).collect();
        variables.into_iter().for_each(|variable| self.program[variable].volatile = true);
        self.program[id].uses_ieee_state = true;
    }
}
