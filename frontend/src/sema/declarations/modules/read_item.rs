//! From an interface's items to the typed tree.

use std::collections::HashMap;
use std::sync::Arc;

use super::import::{home, symbol};
use super::library::damaged;
use crate::interface::item::{self, Amendment, Attribute, Item, Key};
use crate::interface::value;
use crate::sema::calls::actual::Actual;
use crate::sema::calls::{Candidate, checked_call, function_result};
use crate::sema::checked::{Checked, Reported};
use crate::sema::context::Context;
use crate::sema::context::procedures::{Definition, blank_procedure};
use crate::sema::context::scopes::ScopeKind;
use crate::sema::context::symbol::{Handle, Meaning, NamedConstant, SymbolId};
use crate::sema::context::types::{Bound, ComponentFacts, Pass, Slot, TypeFacts};
use crate::sema::declarations::derived::add_component;
use crate::sema::fold::MAX_ELEMENTS;
use crate::sema::intrinsics::intrinsic_function;
use crate::sema::intrinsics::procedure::intrinsic_procedure;
use crate::sema::path::with_step;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::acc::{Action, Bind, Declare, Declared, Mapping, Object, Routine};
use crate::tree::*;

pub fn resolve_stored(cx: &mut Context, id: SymbolId) -> Checked<Meaning> {
    let key = cx.scopes.symbol(id).key.clone().ok_or(Reported)?;
    let mut reader = Reader::new(cx, &key);
    let (item, effects) = reader.cx.modules.library.records[&key].decode().ok_or_else(|| reader.damaged())?;
    let meaning = match &*reader.cx.store.items.alloc(item) {
        Item::Variable { entity, storage, declare } => {
            Meaning::Variable(reader.variable(id, entity, storage, *declare)?)
        }
        Item::Constant(entity, value) => {
            Meaning::Constant(NamedConstant::new(reader.entity(entity)?, reader.value(value)?))
        }
        Item::Procedure(procedure) => Meaning::Procedure(reader.procedure(id, procedure, effects)?),
        Item::Type(ty) => Meaning::Type(reader.derived_type(id, ty)?),
        Item::Namelist(members) => reader.namelist(members)?,
        Item::Intrinsic(name) => Meaning::Intrinsic(name.as_str().into()),
        Item::SpecificIntrinsic(name) => {
            Meaning::Procedure(intrinsic_procedure(reader.cx, name, Span::default())?)
        }
    };
    cx.modules.keys.extend(meaning.handle().map(|handle| (handle, key)));
    Ok(meaning)
}

pub fn amend(cx: &mut Context, amendment: &Amendment) -> Checked<Handle> {
    let (Amendment::Routine(key, _) | Amendment::Variable { key, .. }) = amendment;
    let mut reader = Reader::new(cx, key);
    match *amendment {
        Amendment::Routine(_, ref routine) => {
            let id = reader.procedure_at(key)?;
            reader.cx.tree[id].routine = Some(reader.routine(routine)?);
            Ok(Handle::Procedure(id))
        }
        Amendment::Variable { declare, volatile, .. } => {
            let id = reader.variable_at(key)?;
            reader.cx.tree[id].volatile |= volatile;
            reader.declare(id, declare);
            Ok(Handle::Variable(id))
        }
    }
}

struct Reader<'c, 'a> {
    cx: &'c mut Context<'a>,
    key: &'c Key,
    /// The procedure whose dummies are being read.
    owner: Option<ProcId>,
    /// Those dummies. Each is read when the first bound names it.
    dummies: Vec<Dummy<'a>>,
}

#[derive(Clone, Copy)]
enum Dummy<'a> {
    Stored(&'a item::Entity),
    Reading,
    Read(VarId),
}

fn pass(stored: &Option<item::Pass>) -> Pass<'_> {
    match stored {
        None => Pass::First,
        Some(item::Pass::Named(name)) => Pass::Named(name),
        Some(item::Pass::Nothing) => Pass::Nothing,
    }
}

impl<'c, 'a> Reader<'c, 'a> {
    fn new(cx: &'c mut Context<'a>, key: &'c Key) -> Self {
        Reader { cx, key, owner: None, dummies: Vec::new() }
    }

    fn damaged(&mut self) -> Reported {
        damaged(&mut self.cx.tree, self.key.module())
    }

    fn all<S, T>(
        &mut self,
        stored: &[S],
        mut read: impl FnMut(&mut Self, &S) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        stored.iter().map(|it| read(self, it)).collect()
    }

    fn handle(&mut self, key: &Key) -> Checked<Option<Handle>> {
        let symbol = symbol(self.cx, key)?;
        Ok(self.cx.meaning(symbol, Span::default())?.handle())
    }

    fn variable_at(&mut self, key: &Key) -> Checked<VarId> {
        if let Some(Handle::Variable(id)) = self.handle(key)? { Ok(id) } else { Err(self.damaged()) }
    }

    fn procedure_at(&mut self, key: &Key) -> Checked<ProcId> {
        if let Some(Handle::Procedure(id)) = self.handle(key)? { Ok(id) } else { Err(self.damaged()) }
    }

    fn type_at(&mut self, key: &Key) -> Checked<TypeId> {
        if let Some(Handle::Type(id)) = self.handle(key)? { Ok(id) } else { Err(self.damaged()) }
    }

    fn variable(
        &mut self,
        symbol: SymbolId,
        stored: &item::Entity,
        storage: &item::Storage,
        declare: Option<Action>,
    ) -> Checked<VarId> {
        let mirrors = if let item::Storage::Mirrored { gfortran_name, .. } = storage {
            Some(gfortran_name.clone())
        } else {
            None
        };
        let storage = match *storage {
            item::Storage::Static(ref name) | item::Storage::Mirrored { link_name: ref name, .. } => {
                Storage::Static { link_name: name.clone(), linkage: Linkage::Import }
            }
            item::Storage::Pointee(ref address) => Storage::Pointee(self.variable_at(address)?),
            item::Storage::Common { ref link_name, ref layout, index } => {
                let layout = self.type_at(layout)?;
                let (offsets, Layout { size, .. }) = self.cx.tree.component_offsets(layout);
                let is_new = !self.cx.blocks.contains_key(link_name);
                let block = self.cx.block_named(link_name, true, Linkage::Import);
                let known = &mut self.cx.tree[block];
                known.size = known.size.max(size);
                // A definition here would hide a shared library's, with its initial values.
                if is_new {
                    known.linkage = Linkage::Import;
                }
                Storage::Block { block, offset: *offsets.get(index).ok_or_else(|| self.damaged())? }
            }
            item::Storage::Block { ref link_name, is_common, size, align, offset } => {
                let block = self.cx.block_named(link_name, is_common, Linkage::Import);
                let known = &mut self.cx.tree[block];
                (known.size, known.align) = (known.size.max(size), known.align.max(align));
                Storage::Block { block, offset }
            }
        };
        // Its type may have a pointer that starts at this very variable.
        let id = self.placeholder(&stored.name, storage.clone());
        self.cx.scopes.publish(symbol, Meaning::Variable(id));
        self.cx.tree[id] = Variable { mirrors, ..self.with_attributes(stored, storage)? };
        if let Storage::Block { block, .. } = self.cx.tree[id].storage {
            self.cx.tree[block].members.push(id);
        }
        self.cx.tree[id].threadprivate = stored.attributes.contains(&Attribute::Threadprivate);
        if stored.attributes.contains(&Attribute::Protected) {
            self.cx.constructs.protected.insert(id, Some(self.cx.scopes.current));
        }
        self.declare(id, declare);
        Ok(id)
    }

    fn placeholder(&mut self, name: &str, storage: Storage) -> VarId {
        let entity = Entity::new(name, Span::default(), Type::Integer(8), Shape::Scalar);
        self.cx.tree.variables.push(Variable::new(entity, storage, self.owner))
    }

    fn with_attributes(&mut self, stored: &item::Entity, storage: Storage) -> Checked<Variable> {
        let has = |attribute| stored.attributes.contains(&attribute);
        let intents =
            [(Attribute::In, Intent::In), (Attribute::Out, Intent::Out), (Attribute::InOut, Intent::InOut)];
        Ok(Variable {
            intent: intents.into_iter().find(|it| has(it.0)).map(|it| it.1),
            optional: has(Attribute::Optional),
            value: has(Attribute::Value),
            target: has(Attribute::Target),
            volatile: has(Attribute::Volatile),
            ignored: Ignored {
                ty: has(Attribute::AnyType),
                kind: has(Attribute::AnyKind),
                rank: has(Attribute::AnyRank),
            },
            ..Variable::new(self.entity(stored)?, storage, self.owner)
        })
    }

    fn declare(&mut self, id: VarId, action: Option<Action>) {
        let tree = &mut self.cx.tree;
        let Some(action) = action.filter(|_| tree[id].declare.is_none()) else { return };
        tree[id].declare = Some(Declare { action });
        let object = Object { expr: tree.variable_expr(id, Span::default()), implicit: false };
        tree.declares.push(Declared { during: None, block: None, mapping: Mapping::new(action, object) });
    }

    fn entity(&mut self, stored: &item::Entity) -> Checked<Entity> {
        let pairs = |this: &mut Self, pairs: &[(item::Bound, item::Bound)]| {
            this.all(pairs, |this, (lower, upper)| {
                Ok(Bounds { lower: this.bound(lower)?, upper: this.bound(upper)? })
            })
        };
        let shape = match &stored.shape {
            None => Shape::Scalar,
            Some(item::Shape::Explicit(bounds)) => Shape::Explicit(pairs(self, bounds)?),
            Some(item::Shape::Assumed(lower)) => Shape::Assumed(self.all(lower, Self::bound)?),
            Some(item::Shape::AssumedSize(leading, last)) => {
                Shape::AssumedSize { leading: pairs(self, leading)?, last_lower: self.bound(last)? }
            }
            Some(item::Shape::Deferred(rank)) => Shape::Deferred(*rank),
            Some(item::Shape::AssumedRank) => Shape::AssumedRank,
        };
        let ty = match (self.ty(&stored.ty)?, &stored.length) {
            (Type::Character(kind, _), Some(length)) => {
                Type::Character(kind, Length::Expr(self.bound(length)?))
            }
            (ty, _) => ty,
        };
        let [allocatable, pointer, contiguous] =
            [Attribute::Allocatable, Attribute::Pointer, Attribute::Contiguous]
                .map(|it| stored.attributes.contains(&it));
        Ok(Entity {
            allocatable,
            pointer,
            contiguous,
            ..Entity::new(&stored.name, Span::default(), ty, shape)
        })
    }

    fn bound(&mut self, stored: &item::Bound) -> Checked<ExprId> {
        let variable = match stored {
            item::Bound::Constant(value) => return Ok(self.integer(*value)),
            item::Bound::Binary(operator, operands) => {
                let (left, right) = (self.bound(&operands.0)?, self.bound(&operands.1)?);
                let operation = crate::sema::builder::conversion::Operation::Binary(*operator);
                return self.cx.tree.operate(operation, left, right, Span::default());
            }
            item::Bound::Intrinsic(name, arguments) => {
                let arguments = Actual::positional(&self.all(arguments, Self::bound)?);
                return intrinsic_function(self.cx, name, &arguments, Span::default());
            }
            item::Bound::Call(key, arguments) => {
                let function = Candidate { callee: Callee::Direct(self.procedure_at(key)?), object: None };
                let arguments = Actual::positional(&self.all(arguments, Self::bound)?);
                let call = checked_call(self.cx, function, &arguments, Span::default())?;
                return function_result(&mut self.cx.tree, call, Span::default());
            }
            item::Bound::Element(array, indices) => {
                let (array, indices) = (self.bound(array)?, self.all(indices, Self::bound)?);
                let (tree, is_index) = (&self.cx.tree, |&it: &ExprId| {
                    self.cx.tree.rank(it) == 0 && matches!(self.cx.tree.ty(it), Type::Integer(_))
                });
                if tree.declaration_of(array).is_none_or(|it| usize::from(it.rank()) != indices.len())
                    || !indices.iter().all(is_index)
                {
                    return Err(self.damaged());
                }
                let ty = tree.ty(array);
                return with_step(&mut self.cx.tree, array, Step::Element(indices), ty, 0);
            }
            item::Bound::Component(object, name) => return self.component(object, name),
            item::Bound::Dummy(position) => self.dummy(*position)?,
            item::Bound::Variable(key) => self.variable_at(key)?,
            item::Bound::Computed => self.placeholder("...", Storage::Dummy),
        };
        Ok(self.cx.tree.variable_expr(variable, Span::default()))
    }

    fn component(&mut self, object: &item::Bound, name: &str) -> Checked<ExprId> {
        let object = self.bound(object)?;
        let tree = &mut self.cx.tree;
        let of = tree.ty(object).derived().filter(|_| tree.designator(object).is_some());
        let index = of.and_then(|of| tree[of].components.iter().position(|it| it.name == name));
        let Some((of, index)) = of.zip(index) else { return Err(self.damaged()) };
        let (ty, rank) =
            (tree[of].components[index].ty, tree[of].components[index].rank().max(tree.rank(object)));
        with_step(tree, object, Step::Component { of, index }, ty, rank)
    }

    fn dummy(&mut self, position: usize) -> Checked<VarId> {
        let stored = match self.dummies.get(position) {
            Some(&Dummy::Stored(stored)) => stored,
            Some(&Dummy::Read(id)) => return Ok(id),
            _ => return Err(self.damaged()),
        };
        self.dummies[position] = Dummy::Reading;
        let variable = self.with_attributes(stored, Storage::Dummy)?;
        let id = self.cx.tree.variables.push(variable);
        self.dummies[position] = Dummy::Read(id);
        Ok(id)
    }

    fn integer(&mut self, value: i64) -> ExprId {
        self.cx.tree.integer_constant(value, Span::default())
    }

    fn ty(&mut self, stored: &value::Type) -> Checked<Type> {
        Ok(match *stored {
            value::Type::Integer(kind @ (1 | 2 | 4 | 8 | 16)) => Type::Integer(kind),
            value::Type::Logical(kind @ (1 | 2 | 4 | 8 | 16)) => Type::Logical(kind),
            value::Type::Real(kind @ (4 | 8 | 10 | 16)) => Type::Real(kind),
            value::Type::Complex(kind @ (4 | 8 | 10 | 16)) => Type::Complex(kind),
            value::Type::Character(kind @ (1 | 4), ref length) => Type::Character(
                kind,
                match *length {
                    value::Length::Constant(length) => Length::Constant(length),
                    value::Length::Assumed => Length::Assumed,
                    value::Length::Deferred => Length::Deferred,
                },
            ),
            value::Type::Derived(ref key) => Type::Derived(self.type_at(key)?),
            value::Type::Class(ref key) => Type::Class(self.type_at(key)?),
            value::Type::Unlimited => Type::Unlimited,
            value::Type::Assumed => Type::Assumed,
            value::Type::Procedure(ref key) => Type::Procedure(self.procedure_at(key)?),
            _ => return Err(self.damaged()),
        })
    }

    fn value(&mut self, stored: &value::Value) -> Checked<Value> {
        let wide = |bits| Wide::from_bits(bits, 16);
        Ok(match *stored {
            value::Value::Integer(value) => Value::Integer(value),
            value::Value::Real(bits) => Value::Real(f64::from_bits(bits)),
            value::Value::Complex(re, im) => Value::Complex(f64::from_bits(re), f64::from_bits(im)),
            value::Value::Wide(bits) => Value::Wide(wide(bits)),
            value::Value::WideComplex(re, im) => Value::WideComplex(Arc::new([wide(re), wide(im)])),
            value::Value::Logical(value) => Value::Logical(value),
            value::Value::Character(ref codes) => Value::Character(codes[..].into()),
            value::Value::Array(ref extents, ref runs) => {
                let runs =
                    self.all(runs, |this, (count, it)| Ok(vec![this.value(it)?; MAX_ELEMENTS.min(*count)]))?;
                Value::array(extents.clone(), runs.concat())
            }
            value::Value::Structure(ref parts) => Value::Structure(self.all(parts, Self::value)?.into()),
            value::Value::Null => Value::Null,
            value::Value::Target { ref variable, ref steps, ref ty, rank } => {
                let designator =
                    Designator { base: self.variable_at(variable)?, steps: self.all(steps, Self::step)? };
                let ty = self.ty(ty)?;
                Value::Target(self.cx.tree.add_expr(
                    ExprKind::Designator(designator),
                    ty,
                    rank,
                    Span::default(),
                ))
            }
            value::Value::Procedure(ref key) => Value::Procedure(self.procedure_at(key)?),
            value::Value::Undefined => Value::Undefined,
        })
    }

    fn step(&mut self, stored: &value::Step) -> Checked<Step> {
        Ok(match *stored {
            value::Step::Element(ref indices) => {
                Step::Element(indices.iter().map(|&it| self.integer(it)).collect())
            }
            value::Step::Section(ref subscripts) => {
                Step::Section(self.all(subscripts, |this, subscript| {
                    Ok(match *subscript {
                        value::Subscript::Index(index) => Subscript::Index(this.integer(index)),
                        value::Subscript::Range(lower, upper, stride) => {
                            let [lower, upper, stride] =
                                [lower, upper, stride].map(|it| Some(this.integer(it?)));
                            Subscript::Range { lower, upper, stride }
                        }
                    })
                })?)
            }
            value::Step::Component(ref key, index) => Step::Component { of: self.type_at(key)?, index },
            value::Step::Substring(start, end) => {
                Step::Substring { start: self.integer(start), end: end.map(|it| self.integer(it)) }
            }
            value::Step::RealPart => Step::RealPart,
            value::Step::ImaginaryPart => Step::ImaginaryPart,
        })
    }

    fn procedure(
        &mut self,
        symbol: SymbolId,
        stored: &'a item::Procedure,
        effects: Option<Effects>,
    ) -> Checked<ProcId> {
        let has = |attribute| stored.attributes.contains(&attribute);
        let id = self.cx.tree.procedures.push(Procedure {
            implicit_interface: has(Attribute::ImplicitInterface),
            pure: has(Attribute::Pure),
            elemental: has(Attribute::Elemental),
            recursive: has(Attribute::Recursive),
            bind_c: has(Attribute::BindC),
            gfortran_name: stored.gfortran_name.clone(),
            effects,
            ..blank_procedure(&stored.name, stored.link_name.clone(), Span::default())
        });
        self.cx.scopes.publish(symbol, Meaning::Procedure(id));
        self.owner = Some(id);
        self.dummies = stored.dummies.iter().map(Dummy::Stored).collect();
        self.cx.tree[id].dummies =
            (0..stored.dummies.len()).map(|it| self.dummy(it)).collect::<Checked<_>>()?;
        let result =
            stored.result.as_ref().map(|it| self.with_attributes(it, Storage::Result)).transpose()?;
        self.cx.tree[id].result = result.map(|it| self.cx.tree.variables.push(it));
        self.cx.tree[id].routine = stored.routine.as_ref().map(|it| self.routine(it)).transpose()?;
        if let Some(unit) = &stored.separate {
            let definition = Definition { unit, scope: self.cx.scopes.current, broken: false };
            self.cx.procedures.definitions.insert(id, definition);
        }
        Ok(id)
    }

    fn routine(&mut self, stored: &item::Routine) -> Checked<Routine> {
        let bind = match &stored.bind {
            Some(item::Bind::Procedure(key)) => Some(Bind::Procedure(self.procedure_at(key)?)),
            Some(item::Bind::LinkName(name)) => Some(Bind::LinkName(name.clone())),
            None => None,
        };
        Ok(Routine { level: stored.level, gang_dim: stored.gang_dim, bind, nohost: stored.nohost })
    }

    fn derived_type(&mut self, symbol: SymbolId, stored: &'a item::DerivedType) -> Checked<TypeId> {
        let id = self.cx.tree.types.push(DerivedType {
            sequence: stored.attributes.contains(&Attribute::Sequence),
            is_abstract: stored.attributes.contains(&Attribute::Abstract),
            assignments: stored.assignments.clone(),
            ..DerivedType::new(&stored.name, stored.link_name.clone(), Span::default())
        });
        self.cx.types.insert(id, TypeFacts::new(None, self.cx.scopes.current));
        self.cx.scopes.publish(symbol, Meaning::Type(id));
        for component in &stored.components {
            let entity = self.entity(&component.entity)?;
            let initial = component.initial.as_ref().map(|it| self.value(it)).transpose()?;
            let [is_private, is_opaque] =
                [Attribute::Private, Attribute::Opaque].map(|it| component.entity.attributes.contains(&it));
            let facts = ComponentFacts { is_private, is_opaque, pass: pass(&component.pass) };
            add_component(self.cx, id, Component { entity, initial }, facts)?;
        }
        let ty = &mut self.cx.tree[id];
        ty.parent = ty.components.first().filter(|_| stored.extends).and_then(|it| it.ty.derived());
        self.cx.tree[id].finalizers = self.all(&stored.finalizers, Self::procedure_at)?;
        self.cx.tree[id].bindings = self.all(&stored.bindings, |this, it| {
            let (procedure, deferred) =
                (this.procedure_at(&it.procedure)?, it.attributes.contains(&Attribute::Deferred));
            Ok(Binding { name: it.name.clone(), span: Span::default(), procedure, deferred })
        })?;
        let bound = self.bound_facts(stored);
        self.cx.types.entry(id).and_modify(|facts| facts.bound = Some(bound));
        Ok(id)
    }

    fn bound_facts(&mut self, stored: &'a item::DerivedType) -> Bound<'a> {
        let mut scope = |module: &Option<String>| module.as_ref().map(|module| home(self.cx, module));
        let slot = |it: &'a item::Binding| Slot {
            pass: pass(&it.pass),
            private_to: scope(&it.private_to),
            was_deferred: it.attributes.contains(&Attribute::OnceDeferred),
        };
        let generics = || stored.generics.iter().map(|(name, generic)| (name.as_str(), generic));
        Bound {
            slots: stored.bindings.iter().map(slot).collect(),
            generics: generics().map(|(name, it)| (name, it.slots.clone())).collect(),
            private_generics: generics()
                .filter_map(|(name, it)| Some((name, scope(&it.private_to)?)))
                .collect(),
            waiting: HashMap::new(),
        }
    }

    /// Its members may be private, so they get a scope of their own.
    fn namelist(&mut self, members: &[(String, Key)]) -> Checked<Meaning> {
        let scope = self.cx.scopes.new_scope(ScopeKind::Construct, "");
        let names = self.all(members, |this, (name, key)| {
            let symbol = symbol(this.cx, key)?;
            this.cx.scopes.at_mut(scope).names.insert(name.clone(), symbol);
            Ok(ast::Name { text: name.clone(), span: Span::default() })
        })?;
        Ok(Meaning::Namelist(names.into(), scope))
    }
}
