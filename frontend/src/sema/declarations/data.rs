//! `data` statements, which build up each variable's one initial value.

use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::symbol::{Meaning, State};
use crate::sema::expressions::designator::name_of;
use crate::sema::expressions::{constant_integer, resolve_expr};
use crate::sema::fold::MAX_ELEMENTS;
use crate::sema::fold::{self, Access, Folder};
use crate::source::Span;
use crate::syntax::ast::{self, DeclarationKind};
use crate::tree::{BLANK, Entity, ExprId, Program, Storage, Type, Value, VarId, trip_count};

/// One scalar that is to be initialised.
struct Slot {
    variable: VarId,
    place: Vec<Access>,
    ty: Type,
    pointer: bool,
    span: Span,
}

pub fn data_statements(cx: &mut Context) {
    for declaration in cx.scopes.here().late.clone() {
        if let DeclarationKind::Data(sets) = &declaration.kind {
            let _ = each(cx, sets, |cx, set| data_set(cx, set, declaration.span));
        }
    }
}

fn data_set(cx: &mut Context, set: &ast::DataSet, span: Span) -> Checked<()> {
    if fills_array(cx, set)? {
        return Ok(());
    }
    let mut slots = Vec::new();
    add_slots(cx, &set.objects, &mut slots)?;
    let values = each(cx, &set.values, |cx, it| {
        let count = it.repeat.as_ref().map_or(Ok(1), |repeat| constant_integer(cx, repeat))?;
        Ok((resolve_expr(cx, &it.value)?, count.max(0) as usize))
    })?;
    let given = values.iter().fold(0usize, |sum, (_, count)| sum.saturating_add(*count));
    if given != slots.len() {
        cx.tree.report(Diagnostic::warning(
            Code::Declaration,
            span,
            format!("this gives {given} values to {} variables or elements", slots.len()),
        ));
    }
    let mut last = None;
    for (slot, expr) in
        slots.iter().zip(values.iter().flat_map(|&(value, count)| std::iter::repeat_n(value, count)))
    {
        let value = match last.take() {
            Some((key, value)) if key == (expr, slot.ty) => value,
            _ => data_value(&mut cx.tree, expr, slot)?,
        };
        let mut whole = cx.tree[slot.variable].initial.take().unwrap_or(Value::Undefined);
        let stored = store(&cx.tree.program, &mut whole, &cx.tree[slot.variable], &slot.place, &value);
        cx.tree[slot.variable].initial = Some(whole);
        stored.map_or_else(|| cx.tree.check_constant_size(u64::MAX, slot.span), Ok)?;
        last = Some(((expr, slot.ty), value));
    }
    Ok(())
}

/// Gives a whole array one value, if that is what the set does, however large the array is.
fn fills_array(cx: &mut Context, set: &ast::DataSet) -> Checked<bool> {
    let ([object], [ast::DataValue { repeat: Some(repeat), value }]) = (&set.objects[..], &set.values[..])
    else {
        return Ok(false);
    };
    let Some(name) = name_of(object) else { return Ok(false) };
    let (id, count) = (cx.variable_named(&name)?, constant_integer(cx, repeat)?);
    let variable = &cx.tree[id];
    if !is_own_data(cx, id)
        || cx.tree.constant_size(&variable.shape) != u64::try_from(count).ok()
        || variable.is_descriptor()
    {
        return Ok(false);
    }
    let slot = Slot { variable: id, place: Vec::new(), ty: variable.ty, pointer: false, span: object.span };
    let value = resolve_expr(cx, value)?;
    cx.tree[id].initial = Some(data_value(&mut cx.tree, value, &slot)?);
    keep_saved(cx, id);
    Ok(true)
}

fn is_own_data(cx: &Context, id: VarId) -> bool {
    let variable = &cx.tree[id];
    matches!(variable.storage, Storage::Local | Storage::Static { .. } | Storage::Block { .. })
        && cx.scopes.enclosing().any(|scope| cx.scopes.at(scope).variables.contains(&id))
        && cx.tree.entity_layout(variable).is_some()
}

fn keep_saved(cx: &mut Context, id: VarId) {
    if cx.tree[id].storage == Storage::Local {
        cx.tree[id].storage = cx.scopes.static_storage(&cx.tree[id].name);
    }
}

fn data_value(tree: &mut Builder, mut expr: ExprId, slot: &Slot) -> Checked<Value> {
    if slot.pointer {
        return fold::static_target(&tree.program, expr)
            .map_or_else(|| tree.expected(expr, "`null()` or a saved target"), Ok);
    }
    match (tree.ty(expr), slot.ty) {
        (Type::Character(..), ty) if ty.is_numeric() => expr = tree.text_as_number(expr, ty)?,
        // An initial value is only ever stored, so a logical's may be any bits.
        (Type::Character(..), Type::Logical(kind)) => {
            return tree.text_as_number(expr, Type::Integer(kind)).and_then(|bits| tree.constant_value(bits));
        }
        _ => {}
    }
    if tree.rank(expr) > 0 {
        return tree.expected(expr, "a scalar");
    }
    let expr = tree.coerce(expr, slot.ty)?;
    tree.constant_value(expr)
}

fn add_slots(cx: &mut Context, objects: &[ast::Expr], slots: &mut Vec<Slot>) -> Checked<()> {
    for object in objects {
        let ast::ExprKind::ImpliedDo { items, control } = &object.kind else {
            object_slots(cx, object, slots)?;
            continue;
        };
        let (start, end) = (constant_integer(cx, &control.start)?, constant_integer(cx, &control.end)?);
        let step = control.step.as_ref().map_or(Ok(1), |step| constant_integer(cx, step))?;
        let trips = trip_count(start, end, step).unwrap_or(i64::MAX);
        cx.tree.check_constant_size(trips as u64, object.span)?;
        // A declaration of that name is there for this index, and so is not unused.
        cx.scopes.find(&control.variable.text);
        cx.in_construct(|cx| {
            let symbol = cx.scopes.define(&control.variable, State::Failed);
            (0..trips).try_for_each(|turn| {
                let index = cx.tree.integer_constant(start + turn * step, control.variable.span);
                cx.scopes.publish(symbol, Meaning::Value(index));
                add_slots(cx, items, slots)
            })
        })?;
    }
    Ok(())
}

fn object_slots(cx: &mut Context, object: &ast::Expr, slots: &mut Vec<Slot>) -> Checked<()> {
    let (expr, span) = (resolve_expr(cx, object)?, object.span);
    let Some(designator) = cx.tree.designator(expr).cloned() else {
        return cx.tree.expected(expr, "a variable");
    };
    cx.tree.check_constant_size(cx.tree.known_size(expr).unwrap_or(0) as u64 + slots.len() as u64, span)?;
    let variable = &cx.tree[designator.base];
    let places = Folder::new(&cx.tree.program, MAX_ELEMENTS).places(variable, &designator.steps);
    let Some((places, _)) =
        places.filter(|_| is_own_data(cx, designator.base) && !cx.tree.is_allocatable(expr))
    else {
        return cx.tree.fail(
            Code::Declaration,
            span,
            "`data` can initialise only a local variable of fixed size, within its bounds",
        );
    };
    keep_saved(cx, designator.base);
    let (ty, pointer) = (cx.tree.ty(expr), cx.tree.is_pointer(expr));
    slots.extend(places.into_iter().map(|place| Slot {
        variable: designator.base,
        place,
        ty,
        pointer,
        span,
    }));
    Ok(())
}

/// Puts `new` at a place within the value of `entity`. Fails if an array is too large to spell out.
fn store(program: &Program, whole: &mut Value, entity: &Entity, place: &[Access], new: &Value) -> Option<()> {
    let Some((access, rest)) = place.split_first() else {
        whole.clone_from(new);
        return Some(());
    };
    match (access, &mut *whole) {
        (&Access::Element(index), Value::Array(array)) => {
            return store(program, &mut Arc::make_mut(array).elements[index], entity, rest, new);
        }
        (&Access::Component(index), Value::Structure(parts)) => {
            return store(
                program,
                &mut Arc::make_mut(parts)[index],
                &program[entity.ty.derived()?].components[index],
                rest,
                new,
            );
        }
        (Access::Substring(range), Value::Character(text)) if let Value::Character(new) = new => {
            Arc::make_mut(text)[range.clone()].copy_from_slice(new);
            return Some(());
        }
        (&Access::Part { imaginary }, Value::Complex(re, im)) if let Value::Real(new) = new => {
            *(if imaginary { im } else { re }) = *new;
            return Some(());
        }
        (Access::Element(_), fill) => {
            let size = program.constant_size(&entity.shape).filter(|&size| size <= MAX_ELEMENTS as u64)?;
            let fill = if *fill == Value::Undefined {
                program.default_value(entity.ty).unwrap_or(Value::Undefined)
            } else {
                fill.clone()
            };
            *whole = Value::array(
                program.constant_bounds(&entity.shape)?.iter().map(|it| it.1).collect(),
                vec![fill; size as usize],
            );
        }
        (Access::Component(_), _) => {
            let blank = vec![Value::Undefined; program[entity.ty.derived()?].components.len()];
            *whole = program.default_value(entity.ty).unwrap_or(Value::Structure(blank.into()));
        }
        (Access::Substring(_), Value::Undefined) => {
            *whole = Value::Character(
                vec![BLANK; program.layout(entity.ty)?.size as usize / usize::from(entity.ty.kind()?)].into(),
            )
        }
        (Access::Part { .. }, Value::Undefined) => *whole = Value::Complex(0.0, 0.0),
        _ => return None,
    }
    store(program, whole, entity, place, new)
}
