//! Customary procedures outside the standard. They are written in Fortran, in a built-in module, and need no `use`.

use super::argument::Actual;
use super::scope::{Meaning, Origin};
use super::{Checked, Sema};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{ExprId, ProcId, Type};

const NAMES: &str = "access alarm chdir chmod ctime dtime etime fdate fget fgetc fnum fput fputc free fseek fstat ftell \
    gerror getarg getcwd getenv getgid getlog getpid getuid gmtime hostnm iargc idate ierrno irand isatty itime kill link \
    lstat ltime malloc mclock mclock8 perror ran rand rename secnds second signal sleep srand stat symlnk system time \
    time8 ttynam umask unlink";
const LINK_PREFIX: &str = "_AMaccc_extensionsP";

impl Sema<'_> {
    /// What a name that is called, and is not declared to be a procedure, means if it is one of these.
    pub(super) fn extension(&mut self, name: &ast::Name, function: bool) -> Checked<Option<Meaning>> {
        if self.options.standard.is_some() && self.here().origin != Origin::BuiltIn {
            return Ok(None);
        }
        let fits = |sema: &Self, meaning: &Meaning| matches!(meaning, Meaning::Procedure(id) if sema.program[*id].result.is_some() == function);
        let Some(extension) = self.extension_named(name)? else { return Ok(None) };
        if fits(self, &extension) {
            return Ok(Some(extension));
        }
        let other = self.in_extensions(&format!("{}_function", name.text), name.span)?;
        Ok(other.filter(|meaning| fits(self, meaning)))
    }

    /// Of a name that can be called both ways, this is the subroutine.
    pub(super) fn extension_named(&mut self, name: &ast::Name) -> Checked<Option<Meaning>> {
        if !NAMES.split(' ').any(|known| known == name.text) {
            return Ok(None);
        }
        self.in_extensions(&name.text, name.span)
    }

    fn in_extensions(&mut self, name: &str, span: Span) -> Checked<Option<Meaning>> {
        let module = self.built_in_module(&ast::Name { text: "accc_extensions".into(), span })?;
        self.within(module, |sema| sema.lookup(name, span))
    }

    /// The form that suits a call, if `meaning` is an extension: a function for a name that was declared `intrinsic`,
    /// and for a signal's handler either a procedure or a number.
    pub(super) fn extension_for(
        &mut self,
        meaning: Meaning,
        actuals: &[Actual],
        function: bool,
        span: Span,
    ) -> Checked<Meaning> {
        let Meaning::Procedure(id) = meaning else { return Ok(meaning) };
        let Some(name) = self.program[id].link_name.strip_prefix(LINK_PREFIX) else { return Ok(meaning) };
        let name = name.trim_end_matches("_function");
        let has_handler = actuals.iter().any(|actual| matches!(self.ty(actual.value), Type::Procedure(_)));
        let by_number = if matches!(name, "alarm" | "signal") && !has_handler { "_by_number" } else { "" };
        let form = format!("{name}{by_number}{}", if function { "_function" } else { "" });
        Ok(self.in_extensions(&form, span)?.unwrap_or(meaning))
    }

    /// Their dummies of `class(*)` stand for integers of any kind.
    pub(super) fn check_extension_arguments(
        &mut self,
        id: ProcId,
        arguments: &[Option<ExprId>],
    ) -> Checked<()> {
        let procedure = &self.program[id];
        if !procedure.link_name.starts_with(LINK_PREFIX) || self.here().origin == Origin::BuiltIn {
            return Ok(());
        }
        let given =
            procedure.dummies.iter().zip(arguments).filter_map(|(&dummy, &actual)| Some((dummy, actual?)));
        let mut integers = given.filter(|&(dummy, _)| self.program[dummy].ty == Type::Unlimited);
        match integers.find(|&(_, actual)| !matches!(self.ty(actual), Type::Integer(..=8))) {
            Some((_, actual)) => self.expected(actual, "an integer"),
            None => Ok(()),
        }
    }
}
