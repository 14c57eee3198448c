//! Named constants and enumerators.

use super::entity::{declared_type, resolve_shape};
use crate::diagnostic::Code;
use crate::sema::checked::{Checked, Reported, each};
use crate::sema::context::Context;
use crate::sema::context::symbol::{Declared, Meaning, NamedConstant, Role, SymbolId};
use crate::sema::expressions::{constant_integer, resolve_expr};
use crate::syntax::ast::{self, UpperBound};
use crate::tree::{Bounds, Entity, Length, Shape, Type, Value};

pub fn named_constant<'a>(
    cx: &mut Context<'a>,
    symbol: SymbolId,
    declared: &Declared<'a>,
) -> Checked<Meaning> {
    let name = cx.scopes.symbol(symbol).name.clone();
    let Some(written) = declared.initial.filter(|_| declared.role == Role::Plain) else {
        let message = format!("the constant `{}` needs a value, and cannot be an argument", name.text);
        return cx.tree.fail(Code::Declaration, name.span, message);
    };
    let ty = declared_type(cx, &name, declared)?;
    let implied = match declared.shape {
        Some(ast::Shape::Dimensions(all)) if all.iter().all(|it| it.upper == UpperBound::Star) => Some(all),
        _ => None,
    };
    let shape = if implied.is_some() { Shape::Scalar } else { resolve_shape(cx, declared.shape, false)? };
    let mut entity = Entity::new(&name.text, name.span, ty, shape);
    // The value may ask about the constant's own kind or size.
    cx.scopes.publish(symbol, Meaning::Constant(NamedConstant::new(entity.clone(), Value::Undefined)));
    let expr = resolve_expr(cx, written)?;
    let expr = cx.tree.convert(expr, ty)?;
    let value = cx.tree.constant_value(expr)?;
    if let Type::Character(_, Length::Assumed) = ty {
        let folded = cx.tree.make_constant(value.clone(), cx.tree.ty(expr), written.span);
        entity.ty = cx.tree.ty(folded);
    }
    if let Some(dimensions) = implied {
        let extents = value.extents().iter().chain(std::iter::repeat(&1));
        entity.shape =
            Shape::Explicit(each(cx, dimensions.iter().zip(extents), |cx, (dimension, extent)| {
                let lower = dimension.lower.as_ref().map_or(Ok(1), |lower| constant_integer(cx, lower))?;
                let upper = cx.tree.integer_constant(lower.saturating_add(extent - 1), name.span);
                Ok(Bounds { lower: cx.tree.integer_constant(lower, name.span), upper })
            })?);
    }
    let Some(bounds) = cx.tree.entity_layout(&entity).and(cx.tree.constant_bounds(&entity.shape)) else {
        return cx.tree.fail(
            Code::Constant,
            name.span,
            format!("`{}` must have constant bounds and length", name.text),
        );
    };
    let mut value = cx.tree.fit(value, &entity, written.span)?;
    if !bounds.is_empty() && value.extents().is_empty() {
        let size = cx.tree.constant_size(&entity.shape).unwrap_or(u64::MAX);
        cx.tree.check_constant_size(size, name.span)?;
        value = Value::array(bounds.iter().map(|&(_, extent)| extent).collect(), vec![value; size as usize]);
    }
    Ok(Meaning::Constant(NamedConstant::new(entity, value)))
}

pub fn enumerator(
    cx: &mut Context,
    name: &ast::Name,
    written: Option<&ast::Expr>,
    previous: Option<SymbolId>,
) -> Checked<Meaning> {
    let value = match (written, previous) {
        (Some(written), _) => constant_integer(cx, written)?.into(),
        (None, None) => 0,
        (None, Some(previous)) => match cx.meaning(previous, name.span)? {
            Meaning::Constant(it) if let Value::Integer(value) = it.value => value + 1,
            _ => return Err(Reported),
        },
    };
    if i32::try_from(value).is_err() {
        return cx.tree.fail(Code::Constant, name.span, format!("`{}` does not fit a C int", name.text));
    }
    let entity = Entity::new(&name.text, name.span, Type::Integer(4), Shape::Scalar);
    Ok(Meaning::Constant(NamedConstant::new(entity, Value::Integer(value))))
}
