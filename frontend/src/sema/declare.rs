//! Turns what was gathered about a name into a variable, a constant or a procedure.

use super::collect::{Declared, Form, Role};
use super::scope::{Meaning, NamedConstant, Origin, ScopeKind, SymbolId};
use super::{Checked, Reported, Sema};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{self, AttributeKind, TypeKind, UpperBound};
use crate::tree::{
    Bounds, Entity, ExprId, ExprKind, Intent, Length, Linkage, ProcId, Shape, Storage, Type, Value, VarId,
};

const MAX_RANK: usize = 15;
/// Sizes stay far enough from 2^63 that sums of them cannot overflow.
const MAX_BYTES: u64 = 1 << 48;

impl<'a> Sema<'a> {
    pub(super) fn resolve_declared(&mut self, id: SymbolId, declared: &Declared<'a>) -> Checked<Meaning> {
        let name = self.symbol(id).name.clone();
        let is_variable = declared.role != Role::Plain || declared.has(AttributeKind::Pointer);
        match declared.form {
            Form::Type(definition) => return self.derived_type(id, definition).map(Meaning::Type),
            Form::Enumerator(previous) => return self.enumerator(&name, declared.initial, previous),
            Form::Contained(unit) => return self.procedure(Some(id), unit, true).map(Meaning::Procedure),
            Form::InterfaceBody(unit) if !is_variable => {
                return self.procedure(Some(id), unit, false).map(Meaning::Procedure);
            }
            _ if declared.has(AttributeKind::Intrinsic) => return self.declared_intrinsic(&name),
            _ if declared.parameter => return self.named_constant(id, declared),
            _ => {}
        }
        let entity = self.entity(&name, declared)?;
        match entity.ty {
            Type::Procedure(interface) if !is_variable => {
                self.external_like(&name, interface, declared.bind()).map(Meaning::Procedure)
            }
            _ => self.variable(id, entity, declared).map(Meaning::Variable),
        }
    }

    /// The type, shape and attributes of a variable or component.
    pub(super) fn entity(&mut self, name: &ast::Name, declared: &Declared<'a>) -> Checked<Entity> {
        let (allocatable, pointer) =
            (declared.has(AttributeKind::Allocatable), declared.has(AttributeKind::Pointer));
        let ty = match self.declared_interface(name, declared)? {
            Some(interface) => Type::Procedure(interface),
            None => self.declared_type(name, declared)?,
        };
        let shape = self.shape(declared.shape, allocatable || pointer)?;
        let contiguous = declared.has(AttributeKind::Contiguous);
        let entity =
            Entity { allocatable, pointer, contiguous, ..Entity::new(&name.text, name.span, ty, shape) };
        let (indirect, dummy) = (allocatable || pointer, declared.role == Role::Dummy);
        let pointee = matches!(declared.form, Form::Pointee(_));
        let fault = match (&entity.shape, ty) {
            _ if allocatable && pointer => "cannot be both allocatable and a pointer",
            (Shape::Explicit(_) | Shape::Assumed(_) | Shape::AssumedSize { .. }, _) if indirect => {
                "is allocatable or a pointer, so each of its dimensions must be just `:`"
            }
            (Shape::Assumed(_), _) if !dummy => {
                "has `:` for a dimension, so it must be allocatable, a pointer or a dummy"
            }
            (Shape::AssumedSize { .. }, _) if !dummy && !pointee => {
                "has `*` for a bound, so it must be a dummy"
            }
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
            (_, Type::Derived(id)) if self.program[id].is_abstract => "cannot be of an abstract type",
            _ => return self.check_size(&entity).map(|()| entity),
        };
        self.fail(Code::Declaration, name.span, format!("`{}` {fault}", name.text))
    }

    fn check_size(&mut self, entity: &Entity) -> Checked<()> {
        let bounds = self.program.constant_bounds(&entity.shape).unwrap_or_default();
        let element = self.program.layout(entity.ty).map_or(1, |layout| layout.size);
        if bounds.iter().fold(element, |bytes, &(_, extent)| bytes.saturating_mul(extent as u64)) > MAX_BYTES
        {
            return self.fail(
                Code::Limit,
                entity.span,
                format!("`{}` is larger than any memory", entity.name),
            );
        }
        Ok(())
    }

    fn declared_type(&mut self, name: &ast::Name, declared: &Declared<'a>) -> Checked<Type> {
        let ty = match (declared.type_spec, declared.form) {
            (Some(spec), _) => self.type_spec(spec)?,
            (None, Form::CrayPointer) => Type::Integer(8),
            (None, _) => self.implicit_type(name)?,
        };
        match (ty, declared.length) {
            (_, None) => Ok(ty),
            (Type::Character(kind, _), Some(length)) => Ok(Type::Character(kind, self.length(length)?)),
            _ => self.refuse(name.span, "`*` and a size after the name of anything but a string"),
        }
    }

    /// The interface of a name that is declared to be a procedure.
    fn declared_interface(&mut self, name: &ast::Name, declared: &Declared<'a>) -> Checked<Option<ProcId>> {
        let result = match declared.form {
            Form::InterfaceBody(unit) => return self.procedure(None, unit, false).map(Some),
            Form::Procedure(ast::ProcedureInterface::Named(model)) => {
                return self.interface_named(model).map(Some);
            }
            Form::Procedure(ast::ProcedureInterface::Result(spec)) => Some(self.type_spec(spec)?),
            Form::Data if !declared.has(AttributeKind::External) => return Ok(None),
            Form::Procedure(ast::ProcedureInterface::Implicit) | Form::Data => {
                declared.type_spec.map(|_| self.declared_type(name, declared)).transpose()?
            }
            _ => return Ok(None),
        };
        Ok(Some(self.implicit_procedure(name, result)))
    }

    pub(super) fn interface_named(&mut self, name: &ast::Name) -> Checked<ProcId> {
        match self.lookup(&name.text, name.span)? {
            Some(Meaning::Procedure(procedure)) => Ok(procedure),
            Some(Meaning::Variable(id)) if let Type::Procedure(interface) = self.program[id].ty => {
                Ok(interface)
            }
            Some(Meaning::Intrinsic(intrinsic)) => self.intrinsic_procedure(&intrinsic, name.span),
            None if self.is_intrinsic(&name.text) => self.intrinsic_procedure(&name.text, name.span),
            Some(_) => self.fail(Code::Declaration, name.span, format!("`{}` is not a procedure", name.text)),
            None => self.undeclared(name, "procedure "),
        }
    }

    fn variable(&mut self, symbol: SymbolId, entity: Entity, declared: &Declared<'a>) -> Checked<VarId> {
        let storage = self.storage(&entity, declared)?;
        let imported = matches!(storage, Storage::Static { linkage: Linkage::Import, .. });
        let id = self.add_variable(entity.clone(), storage);
        self.publish(symbol, Meaning::Variable(id));
        for attribute in &declared.attributes {
            let variable = &mut self.program[id];
            match attribute.kind {
                AttributeKind::Intent(_) | AttributeKind::Optional | AttributeKind::Value
                    if declared.role != Role::Dummy =>
                {
                    let message = format!(
                        "`{}` is not a dummy argument, so it cannot have this attribute",
                        entity.name
                    );
                    return self.fail(Code::Declaration, entity.span, message);
                }
                AttributeKind::Intent(ast::Intent::In) => variable.intent = Some(Intent::In),
                AttributeKind::Intent(ast::Intent::Out) => variable.intent = Some(Intent::Out),
                AttributeKind::Intent(ast::Intent::InOut) => variable.intent = Some(Intent::InOut),
                AttributeKind::Optional => variable.optional = true,
                AttributeKind::Value => variable.value = true,
                AttributeKind::Target => variable.target = true,
                AttributeKind::Volatile => variable.volatile = true,
                AttributeKind::Protected => _ = self.protected.insert(id, Some(self.scope)),
                _ => {}
            }
        }
        if let Some(initial) = declared.initial.filter(|_| !imported) {
            // The variable is sound even if its value is not.
            self.program[id].initial = self.initial_value(&entity, initial).ok();
        }
        Ok(id)
    }

    fn storage(&mut self, entity: &Entity, declared: &Declared<'a>) -> Checked<Storage> {
        let scope = self.here();
        let fixed_size = self.program.entity_layout(entity).is_some();
        let in_main = scope.kind == ScopeKind::Procedure && scope.procedure == self.program.main;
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
            (_, Form::Pointee(address)) => return self.variable_named(address).map(Storage::Pointee),
            _ if !saved => return Ok(Storage::Local),
            _ if !fixed_size => "must have constant bounds and length here",
            _ => {
                return Ok(match self.binding_label(declared.bind(), &entity.name)? {
                    Some(link_name) => Storage::Static { link_name, linkage: self.here().linkage() },
                    None => self.static_storage(&entity.name),
                });
            }
        };
        self.fail(Code::Declaration, entity.span, format!("`{}` {fault}", entity.name))
    }

    /// The name that `bind(c)` gives, unless that is blank.
    pub(super) fn binding_label(&mut self, bind: Option<&ast::Bind>, name: &str) -> Checked<Option<String>> {
        let Some(bind) = bind else { return Ok(None) };
        let Some(written) = &bind.name else { return Ok(Some(name.into())) };
        let expr = self.expr(written)?;
        let Some(text) = self.constant_value(expr)?.bytes() else {
            return self.expected(expr, "a string");
        };
        let label = String::from_utf8_lossy(&text).trim().to_owned();
        if !label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte)) {
            return self.fail(Code::Declaration, written.span, "a binding name must be a C identifier");
        }
        Ok(Some(label).filter(|label| !label.is_empty()))
    }

    /// The value that an initialiser gives to a variable or component.
    pub(super) fn initial_value(&mut self, entity: &Entity, written: &ast::Expr) -> Checked<Value> {
        let expr = self.pointer_target(entity.ty, written)?;
        if entity.allocatable {
            return self.fail(Code::Declaration, written.span, "an allocatable cannot be initialised");
        }
        if entity.pointer {
            return match super::fold::static_target(&self.program, expr) {
                Some(target) => Ok(target),
                None => self.fail(
                    Code::Constant,
                    written.span,
                    "a pointer starts as `null()` or at a saved target",
                ),
            };
        }
        let expr = self.convert(expr, entity.ty)?;
        let value = self.constant_value(expr)?;
        self.fit(value, entity, written.span)
    }

    /// Checks a value's shape against an entity's, and gives its strings the entity's length.
    pub(super) fn fit(&mut self, value: Value, entity: &Entity, span: Span) -> Checked<Value> {
        let bounds = self.program.constant_bounds(&entity.shape).unwrap_or_default();
        let wanted: Vec<i64> = bounds.iter().map(|&(_, extent)| extent).collect();
        if !value.extents().is_empty() && value.extents() != wanted {
            let message = format!(
                "`{}` has shape {wanted:?}, but its value has shape {:?}",
                entity.name,
                value.extents()
            );
            return self.fail(Code::TypeMismatch, span, message);
        }
        match entity.ty {
            Type::Character(_, Length::Constant(length)) => {
                self.check_constant_size(length.saturating_mul(value.elements().len() as u64) / 16, span)?;
                Ok(super::fold::with_length(&value, length as usize))
            }
            _ => Ok(value),
        }
    }

    fn named_constant(&mut self, symbol: SymbolId, declared: &Declared<'a>) -> Checked<Meaning> {
        let name = self.symbol(symbol).name.clone();
        let Some(written) = declared.initial.filter(|_| declared.role == Role::Plain) else {
            let message = format!("the constant `{}` needs a value, and cannot be an argument", name.text);
            return self.fail(Code::Declaration, name.span, message);
        };
        let ty = self.declared_type(&name, declared)?;
        let implied = match declared.shape {
            Some(ast::Shape::Dimensions(all)) if all.iter().all(|it| it.upper == UpperBound::Star) => {
                Some(all)
            }
            _ => None,
        };
        let shape = if implied.is_some() { Shape::Scalar } else { self.shape(declared.shape, false)? };
        let mut entity = Entity::new(&name.text, name.span, ty, shape);
        // The value may ask about the constant's own kind or size.
        self.publish(symbol, Meaning::Constant(NamedConstant::new(entity.clone(), Value::Undefined)));
        let expr = self.expr(written)?;
        let expr = self.convert(expr, ty)?;
        let value = self.constant_value(expr)?;
        if let Type::Character(_, Length::Assumed) = ty {
            let folded = self.constant(value.clone(), self.ty(expr), written.span);
            entity.ty = self.ty(folded);
        }
        if let Some(dimensions) = implied {
            let extents = value.extents().iter().chain(std::iter::repeat(&1));
            entity.shape =
                Shape::Explicit(self.each(dimensions.iter().zip(extents), |sema, (dimension, extent)| {
                    let lower =
                        dimension.lower.as_ref().map_or(Ok(1), |lower| sema.constant_integer(lower))?;
                    let upper = sema.integer_constant(lower.saturating_add(extent - 1), name.span);
                    Ok(Bounds { lower: sema.integer_constant(lower, name.span), upper })
                })?);
        }
        let Some(bounds) =
            self.program.entity_layout(&entity).and(self.program.constant_bounds(&entity.shape))
        else {
            return self.fail(
                Code::Constant,
                name.span,
                format!("`{}` must have constant bounds and length", name.text),
            );
        };
        let mut value = self.fit(value, &entity, written.span)?;
        if !bounds.is_empty() && value.extents().is_empty() {
            let size = self.program.constant_size(&entity.shape).unwrap_or(u64::MAX);
            self.check_constant_size(size, name.span)?;
            value =
                Value::array(bounds.iter().map(|&(_, extent)| extent).collect(), vec![value; size as usize]);
        }
        Ok(Meaning::Constant(NamedConstant::new(entity, value)))
    }

    fn enumerator(
        &mut self,
        name: &ast::Name,
        written: Option<&ast::Expr>,
        previous: Option<SymbolId>,
    ) -> Checked<Meaning> {
        let value = match (written, previous) {
            (Some(written), _) => self.constant_integer(written)?.into(),
            (None, None) => 0,
            (None, Some(previous)) => match self.meaning(previous, name.span)? {
                Meaning::Constant(it) if let Value::Integer(value) = it.value => value + 1,
                _ => return Err(Reported),
            },
        };
        if i32::try_from(value).is_err() {
            return self.fail(Code::Constant, name.span, format!("`{}` does not fit a C int", name.text));
        }
        let entity = Entity::new(&name.text, name.span, Type::Integer(4), Shape::Scalar);
        Ok(Meaning::Constant(NamedConstant::new(entity, Value::Integer(value))))
    }

    fn declared_intrinsic(&mut self, name: &ast::Name) -> Checked<Meaning> {
        if self.is_intrinsic(&name.text) || self.here().origin == Origin::BuiltIn {
            return Ok(Meaning::Intrinsic(name.text.as_str().into()));
        }
        match self.extension_named(name)? {
            Some(extension) => Ok(extension),
            None => self.refuse(name.span, format!("an intrinsic procedure named `{}`", name.text)),
        }
    }

    pub(super) fn type_spec(&mut self, spec: &ast::TypeSpec) -> Checked<Type> {
        let kinds = self.here().kinds;
        match &spec.kind {
            TypeKind::Integer(kind) => self.of_kind(Type::Integer(kinds.integer), kind.as_ref()),
            TypeKind::Real(kind) => self.of_kind(Type::Real(kinds.real), kind.as_ref()),
            TypeKind::Complex(kind) => self.of_kind(Type::Complex(kinds.real), kind.as_ref()),
            TypeKind::Logical(kind) => self.of_kind(Type::Logical(kinds.integer), kind.as_ref()),
            TypeKind::DoublePrecision => Ok(Type::Real(kinds.double())),
            TypeKind::DoubleComplex => Ok(Type::Complex(kinds.double())),
            TypeKind::Character { length, kind } => {
                let length = length.as_ref().map_or(Ok(Length::Constant(1)), |length| self.length(length))?;
                self.of_kind(Type::Character(1, length), kind.as_ref())
            }
            TypeKind::Derived(name) => self.type_named(name).map(Type::Derived),
            TypeKind::Class(name) => self.type_named(name).map(Type::Class),
            TypeKind::AnyClass => Ok(Type::Unlimited),
            TypeKind::AnyType => Ok(Type::Assumed),
        }
    }

    pub(super) fn of_kind(&mut self, default: Type, written: Option<&ast::Expr>) -> Checked<Type> {
        let Some(written) = written else { return Ok(default) };
        let kind = self.expr(written)?;
        self.with_kind(default, kind)
    }

    pub(super) fn with_kind(&mut self, ty: Type, written: ExprId) -> Checked<Type> {
        let kind = self.integer_value(written)?;
        let byte = kind as u8;
        let (name, known, typed): (_, &[i64], _) = match ty {
            Type::Integer(_) => ("integer", &[1, 2, 4, 8, 16], Type::Integer(byte)),
            Type::Logical(_) => ("logical", &[1, 2, 4, 8, 16], Type::Logical(byte)),
            Type::Real(_) => ("real", &[4, 8, 10, 16], Type::Real(byte)),
            Type::Complex(_) => ("complex", &[4, 8, 10, 16], Type::Complex(byte)),
            Type::Character(_, length) => ("character", &[1, 4], Type::Character(byte, length)),
            _ => return Ok(ty),
        };
        if !known.contains(&kind) {
            return self.fail(
                Code::Declaration,
                self.span(written),
                format!("there is no {name} of kind {kind}"),
            );
        }
        Ok(self.here().kinds.promoted(typed))
    }

    fn length(&mut self, length: &ast::Length) -> Checked<Length> {
        let written = match length {
            ast::Length::Assumed => return Ok(Length::Assumed),
            ast::Length::Deferred => return Ok(Length::Deferred),
            ast::Length::Expr(written) => written,
        };
        let expr = self.bound(written)?;
        match self.program.integer(expr) {
            Some(length) if length > MAX_BYTES as i64 => {
                self.fail(Code::Limit, written.span, "this string is larger than any memory")
            }
            Some(length) => Ok(Length::Constant(length.max(0) as u64)),
            None => Ok(Length::Expr(expr)),
        }
    }

    /// A bound or length, folded if there is any way to.
    fn bound(&mut self, written: &ast::Expr) -> Checked<ExprId> {
        let expr = self.integer_expr(written)?;
        Ok(if matches!(self.program[expr].kind, ExprKind::Constant(_)) {
            expr
        } else {
            self.fold_fully(expr)
        })
    }

    fn shape(&mut self, written: Option<&ast::Shape>, indirect: bool) -> Checked<Shape> {
        let dimensions = match written {
            None => return Ok(Shape::Scalar),
            Some(ast::Shape::AssumedRank) => return Ok(Shape::AssumedRank),
            Some(ast::Shape::Dimensions(dimensions)) => dimensions,
        };
        let Some(last) = dimensions.last() else { return Ok(Shape::Scalar) };
        if dimensions.len() > MAX_RANK {
            return self.fail(
                Code::Declaration,
                last.span,
                format!("an array has at most {MAX_RANK} dimensions"),
            );
        }
        let all_open = dimensions.iter().all(|it| it.upper == UpperBound::Absent);
        if indirect && all_open && dimensions.iter().all(|it| it.lower.is_none()) {
            return Ok(Shape::Deferred(dimensions.len() as u8));
        }
        let mut lowers = self.each(dimensions, |sema, dimension| match &dimension.lower {
            Some(lower) => sema.bound(lower),
            None => Ok(sema.integer_constant(1, dimension.span)),
        })?;
        if all_open {
            return Ok(Shape::Assumed(lowers));
        }
        let last_lower = if last.upper == UpperBound::Star { lowers.pop() } else { None };
        let bounds =
            self.each(dimensions.iter().zip(lowers), |sema, (dimension, lower)| match &dimension.upper {
                UpperBound::Expr(upper) => Ok(Bounds { lower, upper: sema.bound(upper)? }),
                _ => sema.fail(Code::Declaration, dimension.span, "this dimension needs an upper bound"),
            })?;
        Ok(match last_lower {
            Some(last_lower) => Shape::AssumedSize { leading: bounds, last_lower },
            None => Shape::Explicit(bounds),
        })
    }
}
