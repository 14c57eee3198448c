//! A device has no Fortran library, so there a `write` to a string becomes calls to the built-in module `accc_text`.

use crate::sema::checked::{Checked, Reported};
use crate::sema::context::Context;
use crate::sema::context::symbol::Meaning;
use crate::sema::procedures::want;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::*;

/// Leaves any other statement as it is.
pub fn without_library(cx: &mut Context, statement: StmtKind, span: Span) -> Checked<StmtKind> {
    let io = match statement {
        StmtKind::Io(io) if is_covered(&cx.tree, &io) => io,
        StmtKind::Associate { names, mut body } => {
            let kind = without_library(cx, body.remove(0).kind, span)?;
            return Ok(StmtKind::Associate { names, body: vec![Stmt { kind, span }] });
        }
        other => return Ok(other),
    };
    let Unit::Internal(text) = io.unit else { return Ok(StmtKind::Io(io)) };
    let format =
        if let Format::Text(format) = io.format { format } else { cx.tree.string_constant("", span) };
    let begin = procedure(cx, "begin_text", span)?;
    let ty = cx.tree[cx.tree[begin].dummies[0]].ty;
    let cursor = cx.unlisted_variable(Entity::new("cursor", span, ty, Shape::Scalar), Storage::Local);
    let writer = Writer { shared: [cx.tree.variable_expr(cursor, span), text, format], span };
    let mut statements = vec![writer.call(cx, "begin_text", &[])?];
    statements.extend(writer.items(cx, &io.items)?);
    statements.push(writer.call(cx, "end_text", &[])?);
    Ok(StmtKind::Block(Scope { variables: vec![cursor], statements }))
}

fn is_covered(program: &Program, io: &Io) -> bool {
    fn is_plain(program: &Program, item: &Item) -> bool {
        match item {
            Item::Value(value) => matches!(
                program[*value].ty,
                Type::Integer(..=8) | Type::Real(4 | 8) | Type::Logical(_) | Type::Character(1, _)
            ),
            Item::ImpliedDo { items, .. } => items.iter().all(|it| is_plain(program, it)),
        }
    }
    let is_string = |it: ExprId| program[it].rank == 0 && matches!(program[it].ty, Type::Character(1, _));
    io.action == IoAction::Write
        && matches!(io.unit, Unit::Internal(text) if is_string(text))
        && (matches!(io.format, Format::List)
            || matches!(io.format, Format::Text(format) if is_string(format)))
        && io.specifiers.is_empty()
        && io.err.is_none()
        && io.items.iter().all(|it| is_plain(program, it))
}

fn procedure(cx: &mut Context, name: &str, span: Span) -> Checked<ProcId> {
    let module = cx.built_in_module(&ast::Name { text: "accc_text".into(), span })?;
    match cx.within(module, |cx| cx.lookup(name, span))? {
        Some(Meaning::Procedure(id)) => {
            want(cx, id);
            Ok(id)
        }
        _ => Err(Reported),
    }
}

struct Writer {
    /// The first arguments of each call: the cursor, the string and the format.
    shared: [ExprId; 3],
    span: Span,
}

impl Writer {
    fn call(&self, cx: &mut Context, name: &str, more: &[ExprId]) -> Checked<Stmt> {
        let callee = Callee::Direct(procedure(cx, name, self.span)?);
        let arguments = self.shared.iter().chain(more).copied().map(Some).collect();
        Ok(Stmt { kind: StmtKind::Call(Call { callee, arguments }), span: self.span })
    }

    fn items(&self, cx: &mut Context, items: &[Item]) -> Checked<Block> {
        let statement = |item: &Item| match item {
            Item::Value(value) => self.value(cx, *value),
            Item::ImpliedDo { control, items } => {
                let (id, body) = (LoopId(cx.tree.next_number()), self.items(cx, items)?);
                Ok(Stmt { kind: StmtKind::Do(Do { id, control: *control, body }), span: self.span })
            }
        };
        items.iter().map(statement).collect()
    }

    fn value(&self, cx: &mut Context, value: ExprId) -> Checked<Stmt> {
        let Expr { ty, rank, span, .. } = cx.tree[value];
        let (name, widest) = match ty {
            Type::Character(..) if rank == 0 => return self.call(cx, "put_string", &[value]),
            Type::Character(..) => ("put_strings", ty),
            Type::Integer(_) => ("put_integers", Type::Integer(8)),
            Type::Real(_) => ("put_reals", Type::Real(8)),
            _ => ("put_logicals", Type::Logical(4)),
        };
        let items = vec![Item::Value(cx.tree.convert(value, widest)?)];
        let mut arguments = vec![cx.tree.make(ExprKind::Array { items, length: None }, widest, 1, span)];
        if ty.is_numeric() {
            let kind = Value::Integer(ty.kind().unwrap_or_default().into());
            arguments.push(cx.tree.make_constant(kind, Type::Integer(4), span));
        }
        self.call(cx, name, &arguments)
    }
}
