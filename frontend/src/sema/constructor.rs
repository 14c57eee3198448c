//! Array and structure constructors.

use std::collections::HashMap;

use super::argument::Actual;
use super::operator::Operation;
use super::scope::Meaning;
use super::{Checked, Reported, Sema};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{
    BinaryOp, Component, Entity, ExprId, ExprKind, Intrinsic, Item, Length, LoopControl, Shape, Step,
    Storage, Type, TypeId, Value, VarId,
};

impl Sema<'_> {
    pub(super) fn array_constructor(
        &mut self,
        spec: Option<&ast::TypeSpec>,
        items: &[ast::Expr],
        span: Span,
    ) -> Checked<ExprId> {
        let written = spec.map(|spec| self.type_spec(spec)).transpose()?;
        let mut values = Vec::new();
        let items = self.constructor_items(items, written, &mut values)?;
        let Some(ty) = written.or(values.first().map(|&first| self.ty(first))) else {
            return self.fail(
                Code::TypeMismatch,
                span,
                "an empty array constructor needs a type, as in `[integer ::]`",
            );
        };
        let ty = ty.derived().map_or(ty, Type::Derived);
        let differs = |value: &&ExprId| match (ty, self.ty(**value)) {
            (Type::Character(_, Length::Constant(a)), Type::Character(_, Length::Constant(b))) => {
                a != b && written.is_none()
            }
            (_, other) => !self.accepts(ty, other) || ty == Type::Unlimited,
        };
        if let Some(&other) = values.iter().find(differs) {
            return self.expected(other, &format!("{}, like the first item", self.spell(ty)));
        }
        let length = match written {
            Some(Type::Character(_, Length::Constant(length))) => {
                Some(self.integer_constant(length as i64, span))
            }
            Some(Type::Character(_, Length::Expr(length))) => Some(length),
            Some(Type::Character(..)) => {
                return self.fail(Code::Declaration, span, "the length here must be a number");
            }
            _ => None,
        };
        Ok(self.make(ExprKind::Array { items, length }, ty, 1, span))
    }

    fn constructor_items(
        &mut self,
        items: &[ast::Expr],
        ty: Option<Type>,
        values: &mut Vec<ExprId>,
    ) -> Checked<Vec<Item>> {
        self.each(items, |sema, item| {
            if let ast::ExprKind::ImpliedDo { items, control: written } = &item.kind {
                return sema.in_construct(|sema| {
                    let variable = sema.index_variable(&written.variable, None)?;
                    let control = sema.loop_control(variable, written)?;
                    sema.bind(&written.variable, Meaning::Variable(variable));
                    Ok(Item::ImpliedDo { control, items: sema.constructor_items(items, ty, values)? })
                });
            }
            let value = sema.value(item)?;
            let value = ty.map_or(Ok(value), |ty| sema.convert(value, ty))?;
            values.push(value);
            Ok(Item::Value(value))
        })
    }

    /// The variable of an implied do, `forall` or `do concurrent`. It is not yet in scope.
    pub(super) fn index_variable(&mut self, name: &ast::Name, ty: Option<Type>) -> Checked<VarId> {
        let ty = ty.map_or_else(|| self.index_type(name), Ok)?;
        Ok(self.unlisted_variable(Entity::new(&name.text, name.span, ty, Shape::Scalar), Storage::Index))
    }

    pub(super) fn loop_control(
        &mut self,
        variable: VarId,
        control: &ast::LoopControl,
    ) -> Checked<LoopControl> {
        let (ty, name) = (self.program[variable].ty, &control.variable);
        match (ty, self.program[variable].rank()) {
            (Type::Integer(_), 0) => {}
            (Type::Real(_), 0) => {
                return self.refuse(name.span, "a variable of type real in this kind of loop");
            }
            _ => {
                return self.fail(
                    Code::TypeMismatch,
                    name.span,
                    format!("`{}` must be an integer scalar", name.text),
                );
            }
        }
        let parts = self.loop_bounds(ty, control)?;
        Ok(LoopControl { variable, start: parts[0], end: parts[1], step: parts[2] })
    }

    /// The start, end and step.
    pub(super) fn loop_bounds(&mut self, ty: Type, control: &ast::LoopControl) -> Checked<Vec<ExprId>> {
        let name = &control.variable;
        let parts =
            self.each([Some(&control.start), Some(&control.end), control.step.as_ref()], |sema, part| {
                let value = match part {
                    Some(part) => {
                        sema.scalar(part, "an integer", |ty| matches!(ty, Type::Integer(_) | Type::Real(_)))?
                    }
                    None => sema.integer_constant(1, name.span),
                };
                sema.convert(value, ty)
            })?;
        if self.program.integer(parts[2]) == Some(0) {
            return self.fail(Code::Constant, self.span(parts[2]), "the step of a loop cannot be zero");
        }
        Ok(parts)
    }

    /// Converts a scalar as assignment would, length included.
    pub(super) fn coerce(&mut self, value: ExprId, ty: Type) -> Checked<ExprId> {
        let (value, span) = (self.convert(value, ty)?, self.span(value));
        let Type::Character(_, Length::Constant(length)) = ty else { return Ok(value) };
        if self.ty(value) == ty {
            return Ok(value);
        }
        self.check_constant_size(length, span)?;
        let blanks = self.constant(Value::string(&vec![b' '; length as usize]), ty, span);
        let padded = self.operate(Operation::Binary(BinaryOp::Concat), value, blanks, span)?;
        self.apply_intrinsic(Intrinsic::Transfer, &[padded, blanks], span)
    }

    pub(super) fn structure_constructor(
        &mut self,
        ty: TypeId,
        actuals: &[Actual],
        span: Span,
    ) -> Checked<ExprId> {
        if self.types[&ty].incomplete {
            return Err(Reported);
        }
        let mut lineage: Vec<_> = std::iter::successors(Some(ty), |&it| self.program[it].parent).collect();
        lineage.reverse();
        // Values in order skip the parent components, which only a keyword can name.
        let own = |&id: &TypeId| {
            (usize::from(self.program[id].parent.is_some())..self.program[id].components.len())
                .map(move |index| (id, index))
        };
        let places: Vec<_> =
            lineage.iter().flat_map(own).chain(lineage[1..].iter().map(|&id| (id, 0))).collect();
        let component = |&(id, index): &(TypeId, usize)| &self.program[id].components[index];
        // An extension may give a component the name of one that is private to its parent.
        let keyword = |place| {
            let name = component(place).name.as_str();
            let path = self.component_path(ty, name).unwrap_or_default();
            if matches!(path.last(), Some(&Step::Component { of, index }) if (of, index) == *place) {
                name
            } else {
                ""
            }
        };
        let keywords: Vec<_> = places.iter().map(keyword).collect();
        let mut actuals = actuals.to_vec();
        if let Some(first) =
            actuals.first().filter(|first| first.keyword.is_none()).map(|first| self.ty(first.value))
            && let Some(generation) =
                lineage[..lineage.len() - 1].iter().position(|&it| Some(it) == first.derived())
            && lineage
                .iter()
                .flat_map(own)
                .next()
                .is_none_or(|place| !self.accepts(component(&place).ty, first))
        {
            // A value of an ancestor's type may stand for all the components inherited from it.
            let later = &lineage[generation + 1..];
            for (actual, place) in
                actuals.iter_mut().zip([(later[0], 0)].into_iter().chain(later.iter().flat_map(own)))
            {
                actual.keyword.get_or_insert(ast::Name { text: component(&place).name.clone(), span });
            }
        }
        let given = self.arrange(&self.program[ty].name, &keywords, Vec::new(), &actuals);

        let values = given.map_err(|error| self.report(error))?;
        let given: HashMap<_, _> =
            places.into_iter().zip(values).filter_map(|(place, it)| Some((place, it?))).collect();
        self.assemble(ty, &given, span)
    }

    fn assemble(
        &mut self,
        ty: TypeId,
        given: &HashMap<(TypeId, usize), ExprId>,
        span: Span,
    ) -> Checked<ExprId> {
        let parent = self.program[ty].parent;
        let values =
            self.each(self.program[ty].components.clone().iter().enumerate(), |sema, (index, component)| {
                match (given.get(&(ty, index)).copied(), parent) {
                    (Some(value), _) => sema.component_value(component, value),
                    (None, Some(parent)) if index == 0 => sema.assemble(parent, given, span),
                    (None, _) => sema.omitted_component(component, span),
                }
            })?;
        Ok(self.make(ExprKind::Structure(values), Type::Derived(ty), 0, span))
    }

    fn component_value(&mut self, component: &Component, value: ExprId) -> Checked<ExprId> {
        let span = self.span(value);
        if self.is_null(value) && (component.pointer || component.allocatable) {
            return Ok(self.null(component.ty, component.rank(), span));
        }
        let broadcast = self.rank(value) == 0 && !component.is_descriptor();
        if (self.rank(value) != component.rank() && !broadcast)
            || (component.pointer && !self.accepts(component.ty, self.ty(value)))
        {
            return self.expected(
                value,
                &format!(
                    "{} of rank {} for `{}`",
                    self.spell(component.ty),
                    component.rank(),
                    component.name
                ),
            );
        }
        if component.pointer {
            return self.require_target(value);
        }
        let value = self.convert(value, component.ty)?;
        if let Some(constant) = self.program.constant(value).filter(|_| !component.allocatable) {
            self.fit(constant.clone(), component, span)?;
        }
        Ok(value)
    }

    fn omitted_component(&mut self, component: &Component, span: Span) -> Checked<ExprId> {
        let has_no_parts =
            |id: TypeId| self.program[id].components.is_empty().then(|| Value::Structure([].into()));
        let default =
            self.program.default_value(component.ty).or_else(|| has_no_parts(component.ty.derived()?));
        match (component.initial.clone(), default) {
            (Some(Value::Target(target)), _) => Ok(target),
            (Some(Value::Procedure(id)), _) => Ok(self.procedure_value(id, span)),
            (Some(Value::Null), _) => Ok(self.null(component.ty, component.rank(), span)),
            (None, _) if component.allocatable => Ok(self.null(component.ty, component.rank(), span)),
            (Some(value), _) | (None, Some(value)) if !component.pointer => {
                Ok(self.constant(value, component.ty, span))
            }
            _ => self.fail(Code::Argument, span, format!("component `{}` needs a value", component.name)),
        }
    }
}
