//! Declarations of data: variables, common blocks and derived types.

use std::rc::Rc;

use super::items::Translator;
use super::symbol::{Component, Declaration, Expression, Number, Symbol};
use super::text::Node;
use crate::interface::item::{self, Attribute, Bound, DerivedType, Entity, Item, Key, Shape, Storage};
use crate::interface::value::{Length, Type, Value};

const MAX_RANK: u8 = 15;

pub struct Common {
    link_name: String,
    members: Vec<Number>,
}

const ATTRIBUTES: [(&str, Attribute); 8] = [
    ("ALLOCATABLE", Attribute::Allocatable),
    ("POINTER", Attribute::Pointer),
    ("CONTIGUOUS", Attribute::Contiguous),
    ("OPTIONAL", Attribute::Optional),
    ("VALUE", Attribute::Value),
    ("TARGET", Attribute::Target),
    ("VOLATILE", Attribute::Volatile),
    ("PROTECTED", Attribute::Protected),
];

pub fn scalar(name: &str, ty: Type) -> Entity {
    Entity { name: name.into(), ty, length: None, shape: None, attributes: Vec::new() }
}

pub fn is_holder(entity: &Entity) -> bool {
    let has = |attribute| entity.attributes.contains(&attribute);
    (has(Attribute::Allocatable) || has(Attribute::Pointer)) && !matches!(entity.ty, Type::Procedure(_))
}

/// Unless `bind(c)` gives a name.
pub fn link_name(symbol: &Symbol, is_external: bool) -> String {
    match symbol.binding_label {
        "" if is_external => format!("{}_", symbol.name),
        "" => format!("__{}_MOD_{}", symbol.module, symbol.name),
        label => label.into(),
    }
}

impl<'t> Translator<'t> {
    pub fn note_shared_storage(&mut self, commons: &[Node], equivalences: &'t [Node<'t>]) -> Option<()> {
        for common in commons {
            let [name, first, _, _, label @ ..] = common.list()? else { return None };
            let link_name = match (name.quoted()?, label.first().map_or(Some(""), Node::quoted)?) {
                (blank @ "__BLNK__", _) => blank.into(),
                (name, "") => format!("{name}_"),
                (_, label) => label.into(),
            };
            let (mut members, mut next) = (Vec::new(), first.number()?);
            while next != 0 && !members.contains(&next) {
                members.push(next);
                next = self.symbol(next)?.next_in_common;
            }
            let common = Rc::new(Common { link_name, members });
            self.commons.extend(common.members.iter().map(|&member| (member, common.clone())));
        }
        for set in equivalences {
            for object in set.list()?.iter().filter_map(Expression::read) {
                self.equivalenced.insert(object.parts.first()?.number()?);
            }
        }
        Some(())
    }

    pub fn entity(&mut self, declared: &Declaration<'t>) -> Option<Entity> {
        let Declaration { name, attributes, ty, .. } = *declared;
        let mut entity = scalar(name, Type::Assumed);
        entity.attributes.extend(ATTRIBUTES.iter().filter(|it| attributes.has(it.0)).map(|it| it.1));
        entity.attributes.extend(match attributes.intent {
            "IN" => Some(Attribute::In),
            "OUT" => Some(Attribute::Out),
            "INOUT" => Some(Attribute::InOut),
            _ => None,
        });
        if attributes.takes_anything {
            entity.shape = Some(Shape::AssumedSize(Vec::new(), Bound::Constant(1)));
            return Some(entity);
        }
        if attributes.has("CODIMENSION") {
            self.refuse(format!("`{name}` is a coarray"));
            return Some(entity);
        }
        entity.shape = self.shape(name, declared.shape)?;
        entity.ty = match (ty.category, u8::try_from(ty.kind)) {
            ("INTEGER", Ok(kind @ (1 | 2 | 4 | 8 | 16))) => Type::Integer(kind),
            ("LOGICAL", Ok(kind @ (1 | 2 | 4 | 8 | 16))) => Type::Logical(kind),
            ("REAL", Ok(kind @ (4 | 8 | 10 | 16))) => Type::Real(kind),
            ("COMPLEX", Ok(kind @ (4 | 8 | 10 | 16))) => Type::Complex(kind),
            ("CHARACTER", Ok(kind @ (1 | 4))) if ty.is_deferred => Type::Character(kind, Length::Deferred),
            ("CHARACTER", Ok(kind @ (1 | 4))) => {
                match ty.length.filter(|it| Expression::read(it).is_some()).map(|it| self.bound(name, it)) {
                    Some(Bound::Constant(length)) => {
                        Type::Character(kind, Length::Constant(length.max(0) as u64))
                    }
                    length => {
                        entity.length = length;
                        Type::Character(kind, Length::Assumed)
                    }
                }
            }
            ("DERIVED", _) => Type::Derived(self.type_key(ty.kind)?),
            ("CLASS", _) => return self.polymorphic(entity, ty.kind),
            ("ASSUMED", _) => Type::Assumed,
            (category, _) => {
                self.refuse(format!("`{name}` is {} of kind {}", category.to_ascii_lowercase(), ty.kind));
                Type::Integer(4)
            }
        };
        Some(entity)
    }

    pub fn type_key(&mut self, number: Number) -> Option<Key> {
        self.symbol(number).filter(Symbol::is_type)?;
        self.item(number)
    }

    /// It gets its type and rank only so that a generic chooses as it should. Those are in a container's first component.
    fn polymorphic(&mut self, entity: Entity, container: Number) -> Option<Entity> {
        self.refuse(format!("`{}` is polymorphic", entity.name));
        let data = Component::read(self.symbol(container)?.components.first()?)?.declaration;
        let ty = match self.symbol(data.ty.kind)?.attributes.has("UNLIMITED_POLY") {
            true => Type::Unlimited,
            false => Type::Class(self.type_key(data.ty.kind)?),
        };
        let shape = match rank(data.shape)? {
            _ if data.shape.get(2).and_then(Node::word) == Some("ASSUMED_RANK") => Some(Shape::AssumedRank),
            0 => None,
            rank => Some(Shape::Deferred(rank)),
        };
        Some(Entity { ty, shape, ..entity })
    }

    fn shape(&mut self, name: &str, shape: &'t [Node<'t>]) -> Option<Option<Shape>> {
        let [_, _, form, bounds @ ..] = shape else { return shape.is_empty().then_some(None) };
        if form.word()? == "ASSUMED_RANK" {
            return Some(Some(Shape::AssumedRank));
        }
        let rank = rank(shape).filter(|&rank| rank > 0)?;
        let dimensions = bounds.get(..2 * usize::from(rank))?.as_chunks::<2>().0;
        let pairs = |this: &mut Self, dimensions: &'t [[Node<'t>; 2]]| {
            dimensions
                .iter()
                .map(|[lower, upper]| (this.bound(name, lower), this.bound(name, upper)))
                .collect()
        };
        Some(Some(match (form.word()?, dimensions) {
            ("EXPLICIT", _) => Shape::Explicit(pairs(self, dimensions)),
            ("ASSUMED_SHAPE", _) => {
                Shape::Assumed(dimensions.iter().map(|it| self.bound(name, &it[0])).collect())
            }
            ("ASSUMED_SIZE", [leading @ .., [last, _]]) => {
                Shape::AssumedSize(pairs(self, leading), self.bound(name, last))
            }
            ("DEFERRED", _) => Shape::Deferred(rank),
            _ => return None,
        }))
    }

    /// One whose bytes lie as accc's do.
    fn fixed_entity(&mut self, number: Number) -> Option<Entity> {
        let symbol = self.symbol(number)?;
        let name = symbol.name;
        if symbol.attributes.has("PROC_POINTER") {
            return self.procedure_entity(number);
        }
        let entity = self.entity(&symbol)?;
        let why = match () {
            _ if is_holder(&entity) && self.commons.contains_key(&number) => "a pointer in a common block",
            _ if matches!(entity.ty, Type::Character(_, Length::Deferred)) => {
                "a module's string of deferred length"
            }
            _ if symbol.attributes.has("THREADPRIVATE") => "threadprivate",
            _ if symbol.attributes.has("CRAY_POINTEE") => "a Cray pointee",
            _ if self.equivalenced.contains(&number) && !self.commons.contains_key(&number) => {
                "in an equivalence"
            }
            _ if is_holder(&entity)
                && has_fixed_length(&entity)
                && matches!(entity.shape, None | Some(Shape::Deferred(_))) =>
            {
                return Some(entity);
            }
            _ if !has_fixed_size(&entity) => "of no fixed size",
            _ => return Some(entity),
        };
        self.refuse(format!("`{name}` is {why}"));
        Some(scalar(name, Type::Integer(4)))
    }

    pub fn variable(&mut self, number: Number) -> Option<Item> {
        let entity = self.fixed_entity(number)?;
        let Some(common) = self.commons.get(&number).cloned() else {
            let name = link_name(&self.symbol(number)?, false);
            let storage = match is_holder(&entity) {
                true => Storage::Mirrored { link_name: self.own_link_name('E'), gfortran_name: name },
                false => Storage::Static(name),
            };
            return Some(Item::Variable { entity, storage, declare: None });
        };
        let key = Key::new(self.draft().key.module(), &format!("/{}/", common.link_name));
        let layout = self.make(key, |this| {
            let member =
                |&it| Some(item::Component { entity: this.fixed_entity(it)?, initial: None, pass: None });
            let components = common.members.iter().map(member).collect::<Option<_>>()?;
            Some(Item::Type(DerivedType { components, ..this.blank_type(&common.link_name) }))
        })?;
        let index = common.members.iter().position(|&it| it == number)?;
        let storage = Storage::Common { link_name: common.link_name.clone(), layout, index };
        Some(Item::Variable { entity, storage, declare: None })
    }

    pub fn namelist(&mut self, group: &Symbol) -> Option<Item> {
        let member = |number: &Node| {
            let symbol = self.symbol(number.number()?).filter(|it| it.attributes.flavor == "VARIABLE")?;
            Some((symbol.name.into(), self.item(number.number()?)?))
        };
        Some(Item::Namelist(group.namelist.iter().map(member).collect::<Option<_>>()?))
    }

    fn blank_type(&mut self, name: &str) -> DerivedType {
        DerivedType { name: name.into(), link_name: self.own_link_name('T'), ..DerivedType::default() }
    }

    pub fn derived_type(&mut self, symbol: &Symbol<'t>) -> Option<DerivedType> {
        let (name, has) = (symbol.name.to_ascii_lowercase(), |word| symbol.attributes.has(word));
        let mut ty = self.blank_type(&name);
        let components = symbol.components.iter().map(Component::read).collect::<Option<Vec<_>>>()?;
        let any = |test: fn(&Declaration) -> bool| components.iter().any(|it| test(&it.declaration));
        let why = match () {
            _ if symbol.bound_procedures.iter().any(|it| it.list().is_none_or(|all| !all.is_empty())) => {
                Some("has final or type-bound procedures")
            }
            _ if any(|it| it.ty.category == "CLASS") => Some("has a polymorphic component"),
            _ if any(|it| it.attributes.has("ALLOCATABLE")) => Some("has an allocatable component"),
            _ if has("PDT_TEMPLATE") || has("PDT_TYPE") => Some("has parameters"),
            _ if symbol.attributes.flavor != "DERIVED" => Some("is a structure or union"),
            _ => None,
        };
        if let Some(why) = why {
            self.refuse(format!("type `{name}` {why}"));
            return Some(ty);
        }
        ty.extends = symbol.attributes.extends;
        ty.attributes.extend((has("SEQUENCE") || has("IS_BIND_C")).then_some(Attribute::Sequence));
        ty.attributes.extend(has("ABSTRACT").then_some(Attribute::Abstract));
        for (index, Component { declaration, access, .. }) in components.iter().enumerate() {
            let mut component = self.component(declaration)?;
            if ty.extends && index == 0 {
                matches!(component.entity.ty, Type::Derived(_)).then_some(())?;
            } else if *access == "PRIVATE" || *access != "PUBLIC" && symbol.has_private_components {
                component.entity.attributes.push(Attribute::Private);
            }
            ty.components.push(component);
        }
        Some(ty)
    }

    fn component(&mut self, declared: &Declaration<'t>) -> Option<item::Component> {
        if declared.attributes.has("POINTER") || declared.attributes.has("PROC_POINTER") {
            return self.opaque_component(declared);
        }
        let entity = self.entity(declared).filter(|it| has_fixed_size(it) || self.is_refused())?;
        let initial = declared.value.map(|value| self.value(&entity, value));
        Some(item::Component { entity, initial, pass: None })
    }

    /// A pointer takes the room that gfortran gives it: an address, or a descriptor.
    fn opaque_component(&mut self, declared: &Declaration<'t>) -> Option<item::Component> {
        let words = match rank(declared.shape)? {
            rank @ 1.. if !declared.attributes.has("PROC_POINTER") => 5 + 3 * i64::from(rank),
            _ => 1,
        };
        if declared.value.and_then(Expression::read).is_some_and(|it| it.form != "NULL") {
            self.refuse(format!("the pointer component `{}` starts with a target", declared.name));
        }
        let entity = Entity {
            shape: Some(Shape::Explicit(vec![(Bound::Constant(1), Bound::Constant(words))])),
            attributes: vec![Attribute::Opaque],
            ..scalar(declared.name, Type::Integer(8))
        };
        let zeros = Value::Array(vec![words], vec![(words as usize, Value::Integer(0))]);
        Some(item::Component { entity, initial: Some(zeros), pass: None })
    }
}

fn rank(shape: &[Node]) -> Option<u8> {
    shape.first().map_or(Some(0), Node::number).filter(|&rank| rank <= MAX_RANK)
}

/// None if they are not constants.
pub fn extents(entity: &Entity) -> Option<Vec<i64>> {
    let extent = |bounds: &(Bound, Bound)| match *bounds {
        (Bound::Constant(lower), Bound::Constant(upper)) => {
            Some(upper.checked_sub(lower)?.checked_add(1)?.max(0))
        }
        _ => None,
    };
    match &entity.shape {
        None => Some(Vec::new()),
        Some(Shape::Explicit(bounds)) => bounds.iter().map(extent).collect(),
        Some(_) => None,
    }
}

fn has_fixed_length(entity: &Entity) -> bool {
    !matches!(entity.ty, Type::Character(_, Length::Assumed | Length::Deferred) | Type::Assumed)
}

pub fn has_fixed_size(entity: &Entity) -> bool {
    has_fixed_length(entity) && extents(entity).is_some()
}
