//! Modules as their source declares them, for use before anything is compiled.

use std::sync::Arc;

use crate::interface::json::{decode, encode};
use crate::syntax::ast::{self, DeclarationKind};

#[derive(Clone, Debug, PartialEq)]
pub struct ModuleSource {
    /// `ancestor@name` for a submodule.
    pub name: String,
    pub(super) outline: Arc<ast::Unit>,
}

impl ModuleSource {
    /// None for a unit that is neither a module nor a submodule.
    pub fn of(unit: &ast::Unit) -> Option<ModuleSource> {
        let name = unit.module_name()?;
        let contains = unit.contains.iter().map(procedure_outline).collect();
        Some(ModuleSource { name, outline: without_spans(&ast::Unit { contains, ..outline(unit) })?.into() })
    }
}

/// A unit with only its heading and declarations.
fn outline(unit: &ast::Unit) -> ast::Unit {
    let declarations = unit.declarations.iter().filter(|it| !matches!(it.kind, DeclarationKind::Data(_)));
    ast::Unit {
        kind: unit.kind.clone(),
        name: unit.name.clone(),
        declarations: declarations.cloned().collect(),
        body: Vec::new(),
        contains: Vec::new(),
        span: unit.span,
        end: unit.end,
    }
}

fn procedure_outline(unit: &ast::Unit) -> ast::Unit {
    let mut outline = outline(unit);
    outline
        .declarations
        .retain(|it| !matches!(&it.kind, DeclarationKind::Directive(it) if !is_own_routine(it, unit)));
    outline
}

/// Whether a directive in a procedure is part of that procedure's interface.
pub fn is_own_routine(directive: &ast::Directive, procedure: &ast::Unit) -> bool {
    let name = procedure.name.as_ref().map(|name| &name.text);
    let names_itself = |argument: &ast::ClauseArgument| match &argument.value {
        ast::ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::Name(named), .. }) => Some(named) == name,
        _ => false,
    };
    directive.kind == ast::DirectiveKind::Routine && directive.arguments.iter().all(names_itself)
}

/// A copy of a unit from another file, whose positions would mean nothing in this one.
pub fn without_spans(unit: &ast::Unit) -> Option<ast::Unit> {
    decode(encode(unit).get())
}
