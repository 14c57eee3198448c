//! The items of input and output statements, with derived types spelt out as their components.

use crate::diagnostic::Code;
use crate::sema::calls::specific_meaning;
use crate::sema::checked::{Checked, each};
use crate::sema::components::check_component_access;
use crate::sema::context::Context;
use crate::sema::context::scopes::Origin;
use crate::sema::context::symbol::Meaning;
use crate::sema::definable::require_definable;
use crate::sema::expressions::loop_control::counted_control;
use crate::sema::expressions::value_expr;
use crate::sema::intrinsics::apply_intrinsic;
use crate::sema::path::with_step;
use crate::sema::procedures::note_address_taken;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{
    DefinedTransfer, Designator, ExprId, ExprKind, Format, Intrinsic, Io, IoAction, Item, LoopControl,
    ProcId, Step, Subscript, Type, TypeId, VarId,
};

/// Values that get a name around the statement, so that their parts can be designated.
type Names<'n> = Option<&'n mut Vec<(VarId, ExprId)>>;

pub fn io_items(
    cx: &mut Context,
    written: &[ast::Expr],
    io: &mut Io,
    mut names: Names,
) -> Checked<Vec<Item>> {
    let items = each(cx, written, |cx, item| {
        if let ast::ExprKind::ImpliedDo { items, control } = &item.kind {
            let (control, items) = (counted_control(cx, control), io_items(cx, items, io, None));
            return Ok(vec![Item::ImpliedDo { control: control?, items: items? }]);
        }
        let value = value_expr(cx, item)?;
        if io.action == IoAction::Read {
            require_definable(cx, value, false)?;
        }
        spell_out(cx, value, io, names.as_deref_mut())
    })?;
    Ok(items.concat())
}

/// Whether the program has its own subroutine for this transfer of this type, which `io` then notes.
fn has_defined_transfer(cx: &mut Context, ty: Type, io: &mut Io, span: Span) -> Checked<bool> {
    let Some(id) = ty.derived() else { return Ok(false) };
    let verb = if io.action == IoAction::Read { "read" } else { "write" };
    let (form, count) =
        if matches!(io.format, Format::Unformatted) { ("unformatted", 4) } else { ("formatted", 6) };
    let generic = format!("{verb}({form})");
    let mut candidates = Vec::new();
    for specific in cx.scopes.find_generic(&generic).concat() {
        let Meaning::Procedure(procedure) = specific_meaning(cx, specific, span)? else { continue };
        candidates.push((procedure, DefinedTransfer::Procedure(procedure)));
    }
    for (slot, _) in cx.bindings_named(id, &generic).0 {
        candidates.push((cx.tree[id].bindings[slot].procedure, DefinedTransfer::Binding(slot)));
    }
    let takes = |procedure: ProcId| {
        cx.tree[procedure].dummies.first().is_some_and(|&it| cx.tree.accepts(cx.tree[it].ty, ty))
    };
    let Some((procedure, transfer)) = candidates.into_iter().find(|&(procedure, _)| takes(procedure)) else {
        return Ok(false);
    };
    if cx.tree[procedure].dummies.len() != count {
        let message =
            format!("`{}` must take {count} arguments to serve as `{generic}`", cx.tree[procedure].name);
        return cx.tree.fail(Code::Argument, span, message);
    }
    cx.require_callable(procedure, span)?;
    note_address_taken(&mut cx.tree, procedure);
    io.defined.push((id, transfer));
    Ok(true)
}

/// The derived type whose components are transferred one by one, if that is how `ty` is transferred.
fn transferred_in_parts(cx: &mut Context, ty: Type, io: &mut Io, span: Span) -> Checked<Option<TypeId>> {
    let fault = match ty {
        _ if has_defined_transfer(cx, ty, io, span)? => return Ok(None),
        Type::Derived(id) if cx.tree[id].components.iter().all(|it| !it.allocatable && !it.pointer) => {
            return Ok(Some(id));
        }
        Type::Derived(_) => {
            "this has allocatable or pointer components, so it cannot be read or written whole"
        }
        _ if ty.is_polymorphic() => "something polymorphic cannot be read or written whole",
        _ => return Ok(None),
    };
    cx.tree.fail(Code::TypeMismatch, span, fault)
}

pub fn check_namelist_type(cx: &mut Context, ty: Type, io: &mut Io, span: Span) -> Checked<()> {
    let Some(id) = transferred_in_parts(cx, ty, io, span)? else { return Ok(()) };
    for index in 0..cx.tree[id].components.len() {
        require_transferable(cx, id, index, span)?;
        check_namelist_type(cx, cx.tree[id].components[index].ty, io, span)?;
    }
    Ok(())
}

fn require_transferable(cx: &mut Context, of: TypeId, index: usize, span: Span) -> Checked<()> {
    // As with gfortran, a `c_ptr` may be printed.
    if cx.scopes.at(cx.types[&of].scope).origin == Origin::BuiltIn {
        return Ok(());
    }
    check_component_access(cx, of, index, span)
}

fn spell_out(cx: &mut Context, value: ExprId, io: &mut Io, names: Names) -> Checked<Vec<Item>> {
    let span = cx.tree.span(value);
    let Some(of) = transferred_in_parts(cx, cx.tree.ty(value), io, span)? else {
        return Ok(vec![Item::Value(value)]);
    };
    let designator = cx.tree.designator(value).cloned();
    if cx.tree.rank(value) == 0 && (designator.is_some() || cx.tree.constant(value).is_some()) {
        let parts = each(cx, cx.tree[of].components.clone().iter().enumerate(), |cx, (index, component)| {
            require_transferable(cx, of, index, span)?;
            let part = with_step(
                &mut cx.tree,
                value,
                Step::Component { of, index },
                component.ty,
                component.rank(),
            )?;
            spell_out(cx, part, io, None)
        })?;
        return Ok(parts.concat());
    }
    if let Some(items) =
        designator.map(|designator| each_element(cx, value, designator, io)).transpose()?.flatten()
    {
        return Ok(items);
    }
    let Some(names) = names else {
        return cx
            .tree
            .refuse(span, "an expression of derived type inside an implied do of an input or output list");
    };
    let name = cx.hidden_name(value);
    names.push((name, value));
    let named = cx.tree.variable_expr(name, span);
    spell_out(cx, named, io, None)
}

/// Implied dos over a whole array, or over a section without vector subscripts.
fn each_element(
    cx: &mut Context,
    array: ExprId,
    mut designator: Designator,
    io: &mut Io,
) -> Checked<Option<Vec<Item>>> {
    let (ty, span) = (cx.tree.ty(array), cx.tree.span(array));
    let all = Subscript::Range { lower: None, upper: None, stride: None };
    let subscripts = match designator.steps.pop_if(|step| matches!(step, Step::Section(_))) {
        Some(Step::Section(subscripts)) => subscripts,
        _ if cx.tree.declaration_of(array).is_some_and(|entity| entity.rank() > 0) => {
            vec![all; cx.tree.rank(array).into()]
        }
        _ => return Ok(None),
    };
    let whole = cx.tree.make(ExprKind::Designator(designator), ty, subscripts.len() as u8, span);
    let (mut controls, mut indices) = (Vec::new(), Vec::new());
    for (dimension, subscript) in (1..).zip(subscripts) {
        indices.push(match subscript {
            Subscript::Index(index) => index,
            Subscript::Vector(_) => return Ok(None),
            Subscript::Range { lower, upper, stride } => {
                let (dimension, one) =
                    (cx.tree.integer_constant(dimension, span), cx.tree.integer_constant(1, span));
                let parts = each(
                    cx,
                    [
                        (lower, Intrinsic::Lbound),
                        (upper, Intrinsic::Ubound),
                        (stride.or(Some(one)), Intrinsic::Size),
                    ],
                    |cx, (given, inquiry)| {
                        let part = given
                            .map_or_else(|| apply_intrinsic(cx, inquiry, &[whole, dimension], span), Ok)?;
                        cx.tree.convert(part, Type::Integer(8))
                    },
                )?;
                let variable =
                    cx.index_variable(&ast::Name { text: "index".into(), span }, Some(Type::Integer(8)))?;
                controls.push(LoopControl { variable, start: parts[0], end: parts[1], step: parts[2] });
                cx.tree.variable_expr(variable, span)
            }
        });
    }
    let element = with_step(&mut cx.tree, whole, Step::Element(indices), ty, 0)?;
    let items = spell_out(cx, element, io, None)?;
    Ok(Some(controls.into_iter().fold(items, |items, control| vec![Item::ImpliedDo { control, items }])))
}
