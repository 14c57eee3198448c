//! From the typed tree to an interface's items.

use crate::interface::Record;
use crate::interface::item::{self, Amendment, Attribute, Item, Key};
use crate::interface::value;
use crate::sema::checked::{Checked, Reported};
use crate::sema::context::Context;
use crate::sema::context::scopes::ScopeKind;
use crate::sema::context::symbol::{Handle, Meaning, ScopeId, State, SymbolId};
use crate::sema::context::types::Pass;
use crate::sema::declarations::binding::bind_procedures;
use crate::sema::declarations::procedure::is_separate;
use crate::source::Span;
use crate::tree::acc::{Bind, Routine};
use crate::tree::*;

/// Gives a symbol of this file its key, unless what it means has one.
pub fn register(cx: &mut Context, id: SymbolId, key: Key) -> Key {
    let handle =
        if let State::Resolved(meaning) = &cx.scopes.symbol(id).state { meaning.handle() } else { None };
    let modules = &mut cx.modules;
    let key = handle.and_then(|it| modules.keys.get(&it)).cloned().unwrap_or_else(|| {
        modules.keys.extend(handle.map(|it| (it, key.clone())));
        modules.symbols.insert(key.clone(), id);
        modules.unwritten.insert(key.clone());
        key
    });
    cx.scopes.symbol_mut(id).key = Some(key.clone());
    key
}

pub fn record(cx: &mut Context, key: &Key) -> Checked<Record> {
    let meaning = cx.meaning(cx.modules.symbols[key], Span::default())?;
    let mut writer = Writer { cx, key, needs: Vec::new(), is_pointee: false };
    let item = match meaning {
        Meaning::Variable(id) => writer.variable(id)?,
        Meaning::Constant(it) => Item::Constant(writer.entity(&it.entity, [])?, writer.value(&it.value)?),
        Meaning::Procedure(id) => writer.procedure(id)?,
        Meaning::Type(id) => Item::Type(writer.derived_type(id)?),
        Meaning::Intrinsic(name) => Item::Intrinsic(name.to_string()),
        Meaning::Namelist(members, scope) => Item::Namelist(writer.all(&members, |this, member| {
            let variable = this.cx.within(scope, |cx| cx.variable_named(member))?;
            Ok((member.text.clone(), this.key_of(Handle::Variable(variable))))
        })?),
        Meaning::StatementFunction(_) | Meaning::Value(_) => return Err(Reported),
    };
    Ok(Record::new(&item, writer.needs))
}

/// What now holds for another module's item, and the keys in that.
pub fn amendment(cx: &mut Context, key: &Key, handle: Handle) -> Option<(Amendment, Vec<Key>)> {
    let mut writer = Writer { cx, key, needs: Vec::new(), is_pointee: false };
    let amendment = match handle {
        Handle::Procedure(id) => {
            Amendment::Routine(key.clone(), writer.routine(&writer.cx.tree[id].routine.clone()?))
        }
        Handle::Variable(id) => {
            let Variable { ref declare, volatile, .. } = writer.cx.tree[id];
            Amendment::Variable { key: key.clone(), declare: declare.as_ref().map(|it| it.action), volatile }
        }
        Handle::Type(_) => return None,
    };
    Some((amendment, writer.needs))
}

struct Writer<'c, 'a> {
    cx: &'c mut Context<'a>,
    key: &'c Key,
    needs: Vec<Key>,
    is_pointee: bool,
}

fn attributes<const N: usize>(all: [(bool, Attribute); N]) -> Vec<Attribute> {
    all.into_iter().filter_map(|(has, attribute)| has.then_some(attribute)).collect()
}

fn pass(pass: Pass) -> Option<item::Pass> {
    match pass {
        Pass::First => None,
        Pass::Named(name) => Some(item::Pass::Named(name.into())),
        Pass::Nothing => Some(item::Pass::Nothing),
    }
}

/// As `==` but for zeros, whose signs matter.
fn are_identical(first: &Value, second: &Value) -> bool {
    match (first, second) {
        (Value::Real(a), Value::Real(b)) => a.to_bits() == b.to_bits(),
        (Value::Complex(a, b), Value::Complex(c, d)) => {
            [a, b].map(|it| it.to_bits()) == [c, d].map(|it| it.to_bits())
        }
        (Value::Structure(a), Value::Structure(b)) => std::sync::Arc::ptr_eq(a, b),
        _ => first == second,
    }
}

impl Writer<'_, '_> {
    fn all<T, S>(
        &mut self,
        items: &[T],
        mut write: impl FnMut(&mut Self, &T) -> Checked<S>,
    ) -> Checked<Vec<S>> {
        items.iter().map(|it| write(self, it)).collect()
    }

    fn key_of(&mut self, handle: Handle) -> Key {
        let key = self.cx.modules.keys.get(&handle).cloned().unwrap_or_else(|| {
            let name = format!("{}/{}", self.key.name(), self.needs.len());
            let symbol = self.cx.scopes.add(&name, ScopeId::FILE, State::Resolved(handle.meaning()));
            register(self.cx, symbol, Key::new(self.key.module(), &name))
        });
        if !self.needs.contains(&key) {
            self.needs.push(key.clone());
        }
        key
    }

    fn variable(&mut self, id: VarId) -> Checked<Item> {
        let variable = self.cx.tree[id].clone();
        let storage = match variable.storage {
            Storage::Static { link_name, .. } => item::Storage::Static(link_name),
            Storage::Block { block, offset } => {
                let StorageBlock { ref link_name, common, size, align, .. } = self.cx.tree[block];
                // Other units of the file may have made a common block longer.
                let layout = self.cx.tree.entity_layout(&variable.entity).filter(|_| common);
                let size = layout.map_or(size, |layout| offset + layout.size);
                item::Storage::Block { link_name: link_name.clone(), is_common: common, size, align, offset }
            }
            Storage::Pointee(address) => item::Storage::Pointee(self.key_of(Handle::Variable(address))),
            _ => {
                return self
                    .cx
                    .tree
                    .refuse(variable.span, "an interface that depends on a procedure's own variable");
            }
        };
        self.is_pointee = matches!(storage, item::Storage::Pointee(_));
        let mut entity = self.with_attributes(id)?;
        entity
            .attributes
            .extend(self.cx.constructs.protected.contains_key(&id).then_some(Attribute::Protected));
        entity.attributes.extend(variable.threadprivate.then_some(Attribute::Threadprivate));
        Ok(Item::Variable { entity, storage, declare: variable.declare.map(|it| it.action) })
    }

    fn with_attributes(&mut self, id: VarId) -> Checked<item::Entity> {
        let variable = self.cx.tree[id].clone();
        self.entity(
            &variable,
            [
                (variable.intent == Some(Intent::In), Attribute::In),
                (variable.intent == Some(Intent::Out), Attribute::Out),
                (variable.intent == Some(Intent::InOut), Attribute::InOut),
                (variable.optional, Attribute::Optional),
                (variable.value, Attribute::Value),
                (variable.target, Attribute::Target),
                (variable.volatile, Attribute::Volatile),
                (variable.ignored.ty, Attribute::AnyType),
                (variable.ignored.kind, Attribute::AnyKind),
                (variable.ignored.rank, Attribute::AnyRank),
            ],
        )
    }

    fn entity<const N: usize>(
        &mut self,
        entity: &Entity,
        more: [(bool, Attribute); N],
    ) -> Checked<item::Entity> {
        let pairs = |this: &mut Self, pairs: &[Bounds]| {
            this.all(pairs, |this, it| Ok((this.bound(&it.lower)?, this.bound(&it.upper)?)))
        };
        let shape = match &entity.shape {
            Shape::Scalar => None,
            Shape::Explicit(bounds) => Some(item::Shape::Explicit(pairs(self, bounds)?)),
            Shape::Assumed(lower) => Some(item::Shape::Assumed(self.all(lower, Self::bound)?)),
            Shape::AssumedSize { leading, last_lower } => {
                Some(item::Shape::AssumedSize(pairs(self, leading)?, self.bound(last_lower)?))
            }
            Shape::Deferred(rank) => Some(item::Shape::Deferred(*rank)),
            Shape::AssumedRank => Some(item::Shape::AssumedRank),
        };
        let length = match entity.ty {
            Type::Character(_, Length::Expr(length)) => Some(self.bound(&length)?),
            _ => None,
        };
        let own = [
            (entity.allocatable, Attribute::Allocatable),
            (entity.pointer, Attribute::Pointer),
            (entity.contiguous, Attribute::Contiguous),
        ];
        let attributes = [attributes(own), attributes(more)].concat();
        Ok(item::Entity { name: entity.name.clone(), ty: self.ty(entity.ty), length, shape, attributes })
    }

    fn bound(&mut self, &expr: &ExprId) -> Checked<item::Bound> {
        let tree = &self.cx.tree;
        let (operator, left, right) = match tree[expr].kind {
            _ if let Some(value) = tree.integer(expr) => return Ok(item::Bound::Constant(value)),
            _ if !self.is_pointee => return Ok(item::Bound::Computed),
            _ if let Some(id) = tree.whole_variable(expr) => {
                return Ok(item::Bound::Variable(self.key_of(Handle::Variable(id))));
            }
            ExprKind::Parentheses(inner) | ExprKind::Convert(inner)
                if matches!(tree.ty(inner), Type::Integer(_)) =>
            {
                return self.bound(&inner);
            }
            ExprKind::Unary(_, operand) => (BinaryOp::Subtract, item::Bound::Constant(0), operand),
            ExprKind::Binary(operator, left, right) => (operator, self.bound(&left)?, right),
            _ => {
                let what =
                    "anything but integer variables and operators in the bounds of a module's Cray pointee";
                return self.cx.tree.refuse(tree.span(expr), what);
            }
        };
        Ok(item::Bound::Binary(operator, Box::new((left, self.bound(&right)?))))
    }

    fn ty(&mut self, ty: Type) -> value::Type {
        match ty {
            Type::Integer(kind) => value::Type::Integer(kind),
            Type::Real(kind) => value::Type::Real(kind),
            Type::Complex(kind) => value::Type::Complex(kind),
            Type::Logical(kind) => value::Type::Logical(kind),
            Type::Character(kind, length) => value::Type::Character(
                kind,
                match length {
                    Length::Constant(length) => value::Length::Constant(length),
                    Length::Assumed | Length::Expr(_) => value::Length::Assumed,
                    Length::Deferred => value::Length::Deferred,
                },
            ),
            Type::Derived(id) => value::Type::Derived(self.key_of(Handle::Type(id))),
            Type::Class(id) => value::Type::Class(self.key_of(Handle::Type(id))),
            Type::Unlimited => value::Type::Unlimited,
            Type::Assumed => value::Type::Assumed,
            Type::Procedure(id) => value::Type::Procedure(self.key_of(Handle::Procedure(id))),
        }
    }

    fn value(&mut self, value: &Value) -> Checked<value::Value> {
        Ok(match value {
            Value::Integer(value) => value::Value::Integer(*value),
            Value::Real(value) => value::Value::Real(value.to_bits()),
            Value::Complex(re, im) => value::Value::Complex(re.to_bits(), im.to_bits()),
            Value::Wide(value) => value::Value::Wide(value.bits(16)),
            Value::WideComplex(parts) => value::Value::WideComplex(parts[0].bits(16), parts[1].bits(16)),
            Value::Logical(value) => value::Value::Logical(*value),
            Value::Character(codes) => value::Value::Character(codes.to_vec()),
            Value::Array(array) => {
                let runs =
                    array.elements.chunk_by(are_identical).map(|run| Ok((run.len(), self.value(&run[0])?)));
                value::Value::Array(array.extents.clone(), runs.collect::<Checked<_>>()?)
            }
            Value::Structure(parts) => value::Value::Structure(self.all(parts, Self::value)?),
            Value::Null => value::Value::Null,
            &Value::Target(expr) => {
                let Designator { base, steps } = self.cx.tree.designator(expr).cloned().ok_or(Reported)?;
                value::Value::Target {
                    variable: self.key_of(Handle::Variable(base)),
                    steps: self.all(&steps, Self::step)?,
                    ty: self.ty(self.cx.tree.ty(expr)),
                    rank: self.cx.tree.rank(expr),
                }
            }
            Value::Procedure(id) => value::Value::Procedure(self.key_of(Handle::Procedure(*id))),
            Value::Undefined => value::Value::Undefined,
        })
    }

    fn step(&mut self, step: &Step) -> Checked<value::Step> {
        let integer = |this: &mut Self, expr: &ExprId| this.cx.tree.integer_value(*expr);
        let optional =
            |this: &mut Self, expr: &Option<ExprId>| expr.as_ref().map(|it| integer(this, it)).transpose();
        Ok(match step {
            Step::Element(indices) => value::Step::Element(self.all(indices, integer)?),
            Step::Section(subscripts) => value::Step::Section(self.all(subscripts, |this, subscript| {
                Ok(match subscript {
                    Subscript::Index(index) | Subscript::Vector(index) => {
                        value::Subscript::Index(integer(this, index)?)
                    }
                    Subscript::Range { lower, upper, stride } => value::Subscript::Range(
                        optional(this, lower)?,
                        optional(this, upper)?,
                        optional(this, stride)?,
                    ),
                })
            })?),
            &Step::Component { of, index } => value::Step::Component(self.key_of(Handle::Type(of)), index),
            Step::Substring { start, end } => {
                value::Step::Substring(integer(self, start)?, optional(self, end)?)
            }
            Step::RealPart => value::Step::RealPart,
            Step::ImaginaryPart => value::Step::ImaginaryPart,
        })
    }

    fn procedure(&mut self, id: ProcId) -> Checked<Item> {
        let it = &self.cx.tree[id];
        if self.cx.procedures.intrinsic_procedures.get(&it.name) == Some(&id) {
            return Ok(Item::SpecificIntrinsic(it.name.clone()));
        }
        let (dummies, result, routine) = (it.dummies.clone(), it.result, it.routine.clone());
        let unit = self.cx.procedures.definitions.get(&id).map(|definition| definition.unit);

        Ok(Item::Procedure(item::Procedure {
            name: it.name.clone(),
            link_name: it.link_name.clone(),
            gfortran_name: it.gfortran_name.clone(),
            attributes: attributes([
                (it.implicit_interface, Attribute::ImplicitInterface),
                (it.pure, Attribute::Pure),
                (it.elemental, Attribute::Elemental),
                (it.recursive, Attribute::Recursive),
                (it.bind_c, Attribute::BindC),
            ]),
            separate: unit.filter(|_| is_separate_interface(self.cx, id)).map(|unit| Box::new(unit.clone())),
            dummies: self.all(&dummies, |this, &dummy| this.with_attributes(dummy))?,
            result: result.map(|result| self.with_attributes(result)).transpose()?,
            routine: routine.map(|routine| self.routine(&routine)),
        }))
    }

    fn routine(&mut self, routine: &Routine) -> item::Routine {
        let bind = routine.bind.as_ref().map(|bind| match bind {
            Bind::Procedure(id) => item::Bind::Procedure(self.key_of(Handle::Procedure(*id))),
            Bind::LinkName(name) => item::Bind::LinkName(name.clone()),
        });
        item::Routine { level: routine.level, gang_dim: routine.gang_dim, bind, nohost: routine.nohost }
    }

    fn derived_type(&mut self, id: TypeId) -> Checked<item::DerivedType> {
        bind_procedures(self.cx, id);
        let (ty, facts) = (self.cx.tree[id].clone(), &self.cx.types[&id]);
        let (components, bound) = (facts.components.clone(), facts.bound.clone().unwrap_or_default());
        let components = ty.components.iter().zip(components).map(|(component, facts)| {
            Ok(item::Component {
                entity: self.entity(component, [(facts.is_private, Attribute::Private)])?,
                initial: component.initial.as_ref().map(|it| self.value(it)).transpose()?,
                pass: pass(facts.pass),
            })
        });
        let components = components.collect::<Checked<_>>()?;
        let bindings = ty.bindings.iter().zip(&bound.slots).map(|(binding, slot)| item::Binding {
            name: binding.name.clone(),
            procedure: self.key_of(Handle::Procedure(binding.procedure)),
            pass: pass(slot.pass),
            attributes: attributes([
                (binding.deferred, Attribute::Deferred),
                (slot.was_deferred, Attribute::OnceDeferred),
            ]),
            private_to: self.module_of(slot.private_to),
        });
        let bindings = bindings.collect();
        let generics = bound.generics.iter().map(|(&name, slots)| {
            let private_to = self.module_of(bound.private_generics.get(name).copied());
            (name.into(), item::Generic { slots: slots.clone(), private_to })
        });
        Ok(item::DerivedType {
            attributes: attributes([
                (ty.sequence, Attribute::Sequence),
                (ty.is_abstract, Attribute::Abstract),
            ]),
            extends: ty.parent.is_some(),
            components,
            bindings,
            generics: generics.collect(),
            finalizers: ty.finalizers.iter().map(|&it| self.key_of(Handle::Procedure(it))).collect(),
            assignments: ty.assignments,
            name: ty.name,
            link_name: ty.link_name,
        })
    }

    fn module_of(&self, scope: Option<ScopeId>) -> Option<String> {
        self.cx.scopes.at(scope?).module.clone()
    }
}

/// Whether a submodule may define this procedure.
pub fn is_separate_interface(cx: &Context, id: ProcId) -> bool {
    let definition = cx.procedures.definitions.get(&id);
    definition.is_some_and(|it| is_separate(it.unit) && cx.scopes.at(it.scope).kind == ScopeKind::Interface)
}
