//! `data` statements, which build up each variable's one initial value.

use std::sync::Arc;

use super::expr::MAX_ELEMENTS;
use super::fold::{Access, Folder};
use super::scope::Meaning;
use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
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

impl Sema<'_> {
    pub(super) fn data_statements(&mut self) {
        for declaration in self.here().late.clone() {
            if let DeclarationKind::Data(sets) = &declaration.kind {
                let _ = self.each(sets, |sema, set| sema.data_set(set, declaration.span));
            }
        }
    }

    fn data_set(&mut self, set: &ast::DataSet, span: Span) -> Checked<()> {
        if self.fills_array(set)? {
            return Ok(());
        }
        let mut slots = Vec::new();
        self.slots(&set.objects, &mut slots)?;
        let values = self.each(&set.values, |sema, it| {
            let count = it.repeat.as_ref().map_or(Ok(1), |repeat| sema.constant_integer(repeat))?;
            Ok((sema.expr(&it.value)?, count.max(0) as usize))
        })?;
        let given = values.iter().fold(0usize, |sum, (_, count)| sum.saturating_add(*count));
        if given != slots.len() {
            self.report(Diagnostic::warning(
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
                _ => self.data_value(expr, slot)?,
            };
            let mut whole = self.program[slot.variable].initial.take().unwrap_or(Value::Undefined);
            let stored = store(&self.program, &mut whole, &self.program[slot.variable], &slot.place, &value);
            self.program[slot.variable].initial = Some(whole);
            stored.map_or_else(|| self.check_constant_size(u64::MAX, slot.span), Ok)?;
            last = Some(((expr, slot.ty), value));
        }
        Ok(())
    }

    /// Gives a whole array one value, if that is what the set does, however large the array is.
    fn fills_array(&mut self, set: &ast::DataSet) -> Checked<bool> {
        let ([object], [ast::DataValue { repeat: Some(repeat), value }]) =
            (&set.objects[..], &set.values[..])
        else {
            return Ok(false);
        };
        let Some(name) = super::designator::name_of(object) else { return Ok(false) };
        let (id, count) = (self.variable_named(&name)?, self.constant_integer(repeat)?);
        let variable = &self.program[id];
        if !self.is_own_data(id)
            || self.program.constant_size(&variable.shape) != u64::try_from(count).ok()
            || variable.is_descriptor()
        {
            return Ok(false);
        }
        let slot =
            Slot { variable: id, place: Vec::new(), ty: variable.ty, pointer: false, span: object.span };
        let value = self.expr(value)?;
        self.program[id].initial = Some(self.data_value(value, &slot)?);
        self.keep_saved(id);
        Ok(true)
    }

    fn is_own_data(&self, id: VarId) -> bool {
        let variable = &self.program[id];
        matches!(variable.storage, Storage::Local | Storage::Static { .. } | Storage::Block { .. })
            && self.enclosing().any(|scope| self.at(scope).variables.contains(&id))
            && self.program.entity_layout(variable).is_some()
    }

    fn keep_saved(&mut self, id: VarId) {
        if self.program[id].storage == Storage::Local {
            self.program[id].storage = self.static_storage(&self.program[id].name);
        }
    }

    fn data_value(&mut self, mut expr: ExprId, slot: &Slot) -> Checked<Value> {
        if slot.pointer {
            return super::fold::static_target(&self.program, expr)
                .map_or_else(|| self.expected(expr, "`null()` or a saved target"), Ok);
        }
        match (self.ty(expr), slot.ty) {
            (Type::Character(..), ty) if ty.is_numeric() => expr = self.text_as_number(expr, ty)?,
            // An initial value is only ever stored, so a logical's may be any bits.
            (Type::Character(..), Type::Logical(kind)) => {
                return self
                    .text_as_number(expr, Type::Integer(kind))
                    .and_then(|bits| self.constant_value(bits));
            }
            _ => {}
        }
        if self.rank(expr) > 0 {
            return self.expected(expr, "a scalar");
        }
        let expr = self.coerce(expr, slot.ty)?;
        self.constant_value(expr)
    }

    fn slots(&mut self, objects: &[ast::Expr], slots: &mut Vec<Slot>) -> Checked<()> {
        for object in objects {
            let ast::ExprKind::ImpliedDo { items, control } = &object.kind else {
                self.object_slots(object, slots)?;
                continue;
            };
            let (start, end) = (self.constant_integer(&control.start)?, self.constant_integer(&control.end)?);
            let step = control.step.as_ref().map_or(Ok(1), |step| self.constant_integer(step))?;
            let trips = trip_count(start, end, step).unwrap_or(i64::MAX);
            self.check_constant_size(trips as u64, object.span)?;
            self.in_construct(|sema| {
                let symbol = sema.define(&control.variable, super::scope::State::Failed);
                (0..trips).try_for_each(|turn| {
                    let index = sema.integer_constant(start + turn * step, control.variable.span);
                    sema.publish(symbol, Meaning::Value(index));
                    sema.slots(items, slots)
                })
            })?;
        }
        Ok(())
    }

    fn object_slots(&mut self, object: &ast::Expr, slots: &mut Vec<Slot>) -> Checked<()> {
        let (expr, span) = (self.expr(object)?, object.span);
        let Some(designator) = self.program.designator(expr).cloned() else {
            return self.expected(expr, "a variable");
        };
        self.check_constant_size(
            self.program.known_size(expr).unwrap_or(0) as u64 + slots.len() as u64,
            span,
        )?;
        let variable = &self.program[designator.base];
        let places = Folder::new(&self.program, MAX_ELEMENTS).places(variable, &designator.steps);
        let Some((places, _)) =
            places.filter(|_| self.is_own_data(designator.base) && !self.is_allocatable(expr))
        else {
            return self.fail(
                Code::Declaration,
                span,
                "`data` can initialise only a local variable of fixed size, within its bounds",
            );
        };
        self.keep_saved(designator.base);
        let (ty, pointer) = (self.ty(expr), self.is_pointer(expr));
        slots.extend(places.into_iter().map(|place| Slot {
            variable: designator.base,
            place,
            ty,
            pointer,
            span,
        }));
        Ok(())
    }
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
