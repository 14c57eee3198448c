//! OpenACC directives.

use super::{Checked, Sema};
use crate::syntax::ast;
use crate::tree::StmtKind;

impl Sema<'_> {
    pub(super) fn executable_directive(
        &mut self,
        directive: &ast::Directive,
        body: Option<&[ast::Statement]>,
    ) -> Checked<StmtKind> {
        self.block(body.unwrap_or_default());
        self.refuse(directive.span, "this directive")
    }

    pub(super) fn declarative_directive(&mut self, directive: &ast::Directive) -> Checked<()> {
        self.refuse(directive.span, "this directive")
    }
}
