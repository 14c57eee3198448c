//! Variables and components: their types, shapes, attributes and storage.

use super::procedure::declare_procedure;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::calls::extension::extension_named;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::scopes::{Origin, ScopeKind};
use crate::sema::context::symbol::{Declared, Form, Meaning, Role, SymbolId};
use crate::sema::expressions::call::pointer_target;
use crate::sema::expressions::procedure_name::interface_named;
use crate::sema::expressions::resolve_expr;
use crate::sema::expressions::type_spec::{MAX_BYTES, bound_expr, resolve_length, type_spec};
use crate::sema::fold;
use crate::sema::intrinsics::names::is_intrinsic;
use crate::sema::procedures::implicit_procedure;
use crate::syntax::ast::{self, AttributeKind, UpperBound};
use crate::tree::acc::{Action, Declare};
use crate::tree::{
    Bounds, Entity, Ignored, Intent, Length, Linkage, ProcId, Shape, Storage, Type, Value, VarId,
};

const MAX_RANK: usize = 15;

/// The type, shape and attributes of a variable or component.
pub fn declared_entity<'a>(
    cx: &mut Context<'a>,
    name: &ast::Name,
    declared: &Declared<'a>,
) -> Checked<Entity> {
    let (allocatable, pointer) =
        (declared.has(AttributeKind::Allocatable), declared.has(AttributeKind::Pointer));
    let ty = match declared_interface(cx, name, declared)? {
        Some(interface) => Type::Procedure(interface),
        None => declared_type(cx, name, declared)?,
    };
    let shape = resolve_shape(cx, declared.shape, allocatable || pointer)?;
    let is_plain =
        !allocatable && !pointer && !declared.has(AttributeKind::Value) && is_passed_by_address(ty, &shape);
    // gfortran passes no length for such a string.
    if is_plain && declared.has(AttributeKind::NoArgCheck) && matches!(ty, Type::Character(..)) {
        let last_lower = cx.tree.integer_constant(1, name.span);
        return Ok(Entity::new(
            &name.text,
            name.span,
            Type::Assumed,
            Shape::AssumedSize { leading: Vec::new(), last_lower },
        ));
    }
    let contiguous = declared.has(AttributeKind::Contiguous);
    let entity = Entity { allocatable, pointer, contiguous, ..Entity::new(&name.text, name.span, ty, shape) };
    let (indirect, dummy) = (allocatable || pointer, declared.role == Role::Dummy);
    let pointee = matches!(declared.form, Form::Pointee(_));
    if declared.has(AttributeKind::Device) && (allocatable || !dummy && !pointer) {
        let error = Diagnostic::unsupported(
            name.span,
            "the `device` attribute, except on pointers and on dummies that are not allocatable",
        );
        return Err(cx.tree.report(error.with_help(
            "put it on the device with `!$acc declare create`, and pass it on in `!$acc host_data`",
        )));
    }
    let fault = match (&entity.shape, ty) {
        _ if allocatable && pointer => "cannot be both allocatable and a pointer",
        (Shape::Explicit(_) | Shape::Assumed(_) | Shape::AssumedSize { .. }, _) if indirect => {
            "is allocatable or a pointer, so each of its dimensions must be just `:`"
        }
        (Shape::Assumed(_), _) if !dummy => {
            "has `:` for a dimension, so it must be allocatable, a pointer or a dummy"
        }
        (Shape::AssumedSize { .. }, _) if !dummy && !pointee => "has `*` for a bound, so it must be a dummy",
        (Shape::AssumedRank, _) | (_, Type::Assumed) if !dummy => "must be a dummy argument",
        (_, Type::Class(_) | Type::Unlimited) if !indirect && !dummy => {
            "is polymorphic, so it must be allocatable, a pointer or a dummy"
        }
        (_, Type::Character(_, Length::Deferred)) if !indirect => {
            "has `:` for its length, so it must be allocatable or a pointer"
        }
        (_, Type::Character(_, Length::Assumed)) if declared.role == Role::Plain => {
            "has `*` for its length, so it must be a dummy or a constant"
        }
        (shape, Type::Procedure(_)) if allocatable || *shape != Shape::Scalar => {
            "is a procedure, so it cannot be an array or allocatable"
        }
        (_, Type::Derived(id)) if cx.tree[id].is_abstract => "cannot be of an abstract type",
        _ => return check_size(&mut cx.tree, &entity).map(|()| entity),
    };
    cx.tree.fail(Code::Declaration, name.span, format!("`{}` {fault}", name.text))
}

fn is_passed_by_address(ty: Type, shape: &Shape) -> bool {
    !ty.is_polymorphic()
        && !matches!(ty, Type::Procedure(_))
        && matches!(shape, Shape::Scalar | Shape::Explicit(_) | Shape::AssumedSize { .. })
}

fn check_size(tree: &mut Builder, entity: &Entity) -> Checked<()> {
    let bounds = tree.constant_bounds(&entity.shape).unwrap_or_default();
    let element = tree.layout(entity.ty).map_or(1, |layout| layout.size);
    if bounds.iter().fold(element, |bytes, &(_, extent)| bytes.saturating_mul(extent as u64)) > MAX_BYTES {
        return tree.fail(Code::Limit, entity.span, format!("`{}` is larger than any memory", entity.name));
    }
    Ok(())
}

pub fn declared_type<'a>(cx: &mut Context<'a>, name: &ast::Name, declared: &Declared<'a>) -> Checked<Type> {
    let ty = match (declared.type_spec, declared.form) {
        (Some(spec), _) => type_spec(cx, spec)?,
        (None, Form::CrayPointer) => Type::Integer(8),
        (None, _) => cx.implicit_type(name)?,
    };
    match (ty, declared.length) {
        (_, None) => Ok(ty),
        (Type::Character(kind, _), Some(length)) => Ok(Type::Character(kind, resolve_length(cx, length)?)),
        _ => cx.tree.refuse(name.span, "`*` and a size after the name of anything but a string"),
    }
}

/// The interface of a name that is declared to be a procedure.
fn declared_interface<'a>(
    cx: &mut Context<'a>,
    name: &ast::Name,
    declared: &Declared<'a>,
) -> Checked<Option<ProcId>> {
    let result = match declared.form {
        Form::InterfaceBody(unit) => return declare_procedure(cx, None, unit, false).map(Some),
        Form::Procedure(ast::ProcedureInterface::Named(model)) => {
            return interface_named(cx, model).map(Some);
        }
        Form::Procedure(ast::ProcedureInterface::Result(spec)) => Some(type_spec(cx, spec)?),
        Form::Data if !declared.has(AttributeKind::External) => return Ok(None),
        Form::Procedure(ast::ProcedureInterface::Implicit) | Form::Data => {
            declared.type_spec.map(|_| declared_type(cx, name, declared)).transpose()?
        }
        _ => return Ok(None),
    };
    Ok(Some(implicit_procedure(&mut cx.tree, name, result)))
}

pub fn declare_variable<'a>(
    cx: &mut Context<'a>,
    symbol: SymbolId,
    entity: Entity,
    declared: &Declared<'a>,
) -> Checked<VarId> {
    let storage = storage_of(cx, &entity, declared)?;
    let imported = matches!(storage, Storage::Static { linkage: Linkage::Import, .. });
    let id = cx.add_variable(entity.clone(), storage);
    cx.scopes.publish(symbol, Meaning::Variable(id));
    let is_plain = !entity.is_descriptor()
        && !declared.has(AttributeKind::Value)
        && is_passed_by_address(entity.ty, &entity.shape);
    for attribute in &declared.attributes {
        let variable = &mut cx.tree[id];
        match attribute.kind {
            AttributeKind::Intent(_) | AttributeKind::Optional | AttributeKind::Value
                if declared.role != Role::Dummy =>
            {
                let message =
                    format!("`{}` is not a dummy argument, so it cannot have this attribute", entity.name);
                return cx.tree.fail(Code::Declaration, entity.span, message);
            }
            AttributeKind::Intent(ast::Intent::In) => variable.intent = Some(Intent::In),
            AttributeKind::Intent(ast::Intent::Out) => variable.intent = Some(Intent::Out),
            AttributeKind::Intent(ast::Intent::InOut) => variable.intent = Some(Intent::InOut),
            AttributeKind::Device => {
                (variable.device, variable.declare) = (true, Some(Declare { action: Action::DevicePtr }))
            }
            AttributeKind::NoArgCheck if is_plain => {
                variable.ignored = Ignored { ty: true, kind: true, rank: true }
            }
            AttributeKind::IgnoreTkr(ref letters) if is_plain => {
                // A string has a hidden length.
                let (ignored, is_string) = (&mut variable.ignored, matches!(entity.ty, Type::Character(..)));
                ignored.ty |= letters.contains('t') && !is_string;
                ignored.kind |= letters.contains('k') && !is_string;
                ignored.rank |= letters.contains('r');
            }
            AttributeKind::Optional => variable.optional = true,
            AttributeKind::Value => variable.value = true,
            AttributeKind::Target => variable.target = true,
            AttributeKind::Volatile => variable.volatile = true,
            AttributeKind::Protected => _ = cx.constructs.protected.insert(id, Some(cx.scopes.current)),
            _ => {}
        }
    }
    if let Some(initial) = declared.initial.filter(|_| !imported) {
        // The variable is sound even if its value is not.
        cx.tree[id].initial = initial_value(cx, &entity, initial).ok();
    }
    Ok(id)
}

fn storage_of<'a>(cx: &mut Context<'a>, entity: &Entity, declared: &Declared<'a>) -> Checked<Storage> {
    let scope = cx.scopes.here();
    let fixed_size = cx.tree.entity_layout(entity).is_some();
    let in_main = scope.kind == ScopeKind::Procedure && scope.procedure == cx.tree.main;
    let bulky = entity.rank() > 0 || entity.ty.derived().is_some();
    let asked = declared.initial.is_some() || declared.has(AttributeKind::Save);
    let saved = asked
        || scope.kind == ScopeKind::Module
        || (scope.save_all && fixed_size)
        || (in_main
            && fixed_size
            && (declared.has(AttributeKind::Target) || (bulky && !entity.is_descriptor())));
    let fault = match (declared.role, declared.form) {
        (Role::Dummy | Role::Result, _) if asked => {
            "is a dummy or a result, so it cannot be saved or initialised"
        }
        (Role::Dummy, _) => return Ok(Storage::Dummy),
        (Role::Result, _) => return Ok(Storage::Result),
        (_, Form::Pointee(address)) => return cx.variable_named(address).map(Storage::Pointee),
        _ if !saved => return Ok(Storage::Local),
        _ if !fixed_size => "must have constant bounds and length here",
        _ => {
            return Ok(match binding_label(cx, declared.bind(), &entity.name)? {
                Some(link_name) => Storage::Static { link_name, linkage: cx.scopes.here().linkage() },
                None => cx.scopes.static_storage(&entity.name),
            });
        }
    };
    cx.tree.fail(Code::Declaration, entity.span, format!("`{}` {fault}", entity.name))
}

/// The name that `bind(c)` gives, unless that is blank.
pub fn binding_label(cx: &mut Context, bind: Option<&ast::Bind>, name: &str) -> Checked<Option<String>> {
    let Some(bind) = bind else { return Ok(None) };
    let Some(written) = &bind.name else { return Ok(Some(name.into())) };
    let expr = resolve_expr(cx, written)?;
    let Some(text) = cx.tree.constant_value(expr)?.bytes() else {
        return cx.tree.expected(expr, "a string");
    };
    let label = String::from_utf8_lossy(&text).trim().to_owned();
    if !label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte)) {
        return cx.tree.fail(Code::Declaration, written.span, "a binding name must be a C identifier");
    }
    Ok(Some(label).filter(|label| !label.is_empty()))
}

/// The value that an initialiser gives to a variable or component.
pub fn initial_value(cx: &mut Context, entity: &Entity, written: &ast::Expr) -> Checked<Value> {
    let expr = pointer_target(cx, entity.ty, written)?;
    if entity.allocatable {
        return cx.tree.fail(Code::Declaration, written.span, "an allocatable cannot be initialised");
    }
    if entity.pointer {
        return match fold::static_target(&cx.tree.program, expr) {
            Some(target) => Ok(target),
            None => cx.tree.fail(
                Code::Constant,
                written.span,
                "a pointer starts as `null()` or at a saved target",
            ),
        };
    }
    let expr = cx.tree.convert(expr, entity.ty)?;
    let value = cx.tree.constant_value(expr)?;
    cx.tree.fit(value, entity, written.span)
}

pub fn declared_intrinsic(cx: &mut Context, name: &ast::Name) -> Checked<Meaning> {
    if is_intrinsic(&name.text) || cx.scopes.here().origin == Origin::BuiltIn {
        return Ok(Meaning::Intrinsic(name.text.as_str().into()));
    }
    match extension_named(cx, name)? {
        Some(extension) => Ok(extension),
        None => cx.tree.refuse(name.span, format!("an intrinsic procedure named `{}`", name.text)),
    }
}

pub fn resolve_shape(cx: &mut Context, written: Option<&ast::Shape>, indirect: bool) -> Checked<Shape> {
    let dimensions = match written {
        None => return Ok(Shape::Scalar),
        Some(ast::Shape::AssumedRank) => return Ok(Shape::AssumedRank),
        Some(ast::Shape::Dimensions(dimensions)) => dimensions,
    };
    let Some(last) = dimensions.last() else { return Ok(Shape::Scalar) };
    if dimensions.len() > MAX_RANK {
        return cx.tree.fail(
            Code::Declaration,
            last.span,
            format!("an array has at most {MAX_RANK} dimensions"),
        );
    }
    let all_open = dimensions.iter().all(|it| it.upper == UpperBound::Absent);
    if indirect && all_open && dimensions.iter().all(|it| it.lower.is_none()) {
        return Ok(Shape::Deferred(dimensions.len() as u8));
    }
    let mut lowers = each(cx, dimensions, |cx, dimension| match &dimension.lower {
        Some(lower) => bound_expr(cx, lower),
        None => Ok(cx.tree.integer_constant(1, dimension.span)),
    })?;
    if all_open {
        return Ok(Shape::Assumed(lowers));
    }
    let last_lower = if last.upper == UpperBound::Star { lowers.pop() } else { None };
    let bounds = each(cx, dimensions.iter().zip(lowers), |cx, (dimension, lower)| match &dimension.upper {
        UpperBound::Expr(upper) => Ok(Bounds { lower, upper: bound_expr(cx, upper)? }),
        _ => cx.tree.fail(Code::Declaration, dimension.span, "this dimension needs an upper bound"),
    })?;
    Ok(match last_lower {
        Some(last_lower) => Shape::AssumedSize { leading: bounds, last_lower },
        None => Shape::Explicit(bounds),
    })
}
