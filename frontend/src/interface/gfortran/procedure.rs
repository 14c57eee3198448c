//! Procedures. One that gfortran does not call as accc would gets the link name of an adapter, which lowering writes.

use super::data::{has_fixed_size, is_holder, link_name, scalar};
use super::items::Translator;
use super::symbol::{Number, Symbol};
use super::text::Node;
use crate::interface::item::{Attribute, Entity, Item, Procedure, Shape, WAY_OUT};
use crate::interface::value::{Length, Type};

/// How many procedures deep an interface may lie, as an argument of an argument. One may name itself.
const MAX_NESTING: usize = 4;

const ATTRIBUTES: [(&str, Attribute); 4] = [
    ("PURE", Attribute::Pure),
    ("ELEMENTAL", Attribute::Elemental),
    ("RECURSIVE", Attribute::Recursive),
    ("IS_BIND_C", Attribute::BindC),
];

impl<'t> Translator<'t> {
    pub fn procedure(&mut self, number: Number) -> Option<Procedure> {
        let symbol = self.symbol(number)?;
        let is_external = symbol.module.is_empty()
            || (symbol.attributes.has("EXTERNAL") || symbol.attributes.interface_source == "BODY")
                && !symbol.attributes.has("MODULE_PROCEDURE");
        let name = link_name(&symbol, is_external);
        let mut procedure = Procedure {
            name: symbol.name.into(),
            link_name: name.clone(),
            gfortran_name: Some(name),
            ..self.signature(number)?
        };
        if !procedure.attributes.contains(&Attribute::BindC) {
            self.check_hidden_arguments(&procedure);
            if !self.is_called_alike(&procedure) {
                procedure.link_name = self.own_link_name('P');
            }
        }
        Some(procedure)
    }

    fn signature(&mut self, mut number: Number) -> Option<Procedure> {
        let own = self.symbol(number)?;
        let mut symbol = own;
        for _ in 0..MAX_NESTING {
            if symbol.ty.interface != 0 {
                number = symbol.ty.interface;
                symbol = self.symbol(number)?;
            }
        }
        let mut procedure = Procedure::default();
        let attributes =
            ATTRIBUTES.iter().filter(|it| symbol.attributes.has(it.0) || own.attributes.has(it.0));
        procedure.attributes.extend(attributes.map(|it| it.1));
        if symbol.attributes.interface_source == "UNKNOWN" {
            procedure.attributes.push(Attribute::ImplicitInterface);
        }
        let dummies = symbol.dummies.iter().map(Node::number).collect::<Option<Vec<Number>>>()?;
        let named: Vec<_> = dummies.iter().copied().filter(|&it| it != 0).collect();
        if named.len() < dummies.len() {
            procedure.result = Some(scalar(WAY_OUT, Type::Integer(4)));
        } else if !symbol.attributes.has("SUBROUTINE") && self.result_of(&symbol)?.ty.category != "UNKNOWN" {
            procedure.result = Some(self.result(number, &named)?);
        }
        procedure.dummies = named.iter().map(|&it| self.dummy(it)).collect::<Option<_>>()?;
        Some(procedure)
    }

    fn result_of(&self, function: &Symbol<'t>) -> Option<Symbol<'t>> {
        if function.result == 0 { Some(*function) } else { self.symbol(function.result) }
    }

    fn result(&mut self, number: Number, dummies: &[Number]) -> Option<Entity> {
        let function = self.symbol(number)?;
        let symbol = self.result_of(&function)?;
        if symbol.attributes.has("PROC_POINTER") && ![0, number].contains(&function.result) {
            self.refuse("its result is a procedure pointer".into());
        }
        let mut result = self.entity(&symbol)?;
        if !has_fixed_size(&result) {
            self.draft().dummies = Some(dummies.into());
            result = self.entity(&symbol)?;
            if result.length.is_none() && !matches!(result.shape, Some(Shape::Explicit(_))) {
                self.draft().dummies = None;
            }
        }
        let is_assumed = matches!(result.ty, Type::Character(_, Length::Assumed)) && result.length.is_none();
        if is_assumed || matches!(result.ty, Type::Assumed) {
            self.refuse(format!("the length of `{}` is assumed", function.name));
        }
        result
            .attributes
            .retain(|it| matches!(it, Attribute::Allocatable | Attribute::Pointer | Attribute::Contiguous));
        let is_sound = match result.shape {
            None | Some(Shape::Explicit(_)) => true,
            Some(Shape::Deferred(_)) => is_holder(&result),
            Some(_) => false,
        };
        (is_sound || self.is_refused()).then_some(result)
    }

    fn dummy(&mut self, number: Number) -> Option<Entity> {
        let symbol = self.symbol(number)?;
        if symbol.is_procedure() { self.procedure_entity(number) } else { self.entity(&symbol) }
    }

    /// A dummy procedure or a procedure pointer.
    pub fn procedure_entity(&mut self, number: Number) -> Option<Entity> {
        let symbol = self.symbol(number)?;
        let (name, key) = (symbol.name, self.inner_key(symbol.name));
        let is_nested = self.draft().key.name().contains('/');
        if self.draft().key.name().matches('/').count() >= MAX_NESTING {
            self.refuse(format!("the interface of `{name}` lies in too many others"));
            return Some(scalar(name, Type::Integer(4)));
        }
        let key = self.make(key, |this| this.procedure(number).map(Item::Procedure))?;
        let is_pointer = symbol.attributes.has("PROC_POINTER");
        if let Item::Procedure(interface) = &*self.made(&key)?
            && interface.gfortran_name.as_ref() != Some(&interface.link_name)
            && (is_pointer || is_nested)
        {
            let what = if is_pointer { "a pointer to" } else { "an argument's argument," };
            self.refuse(format!("`{name}` is {what} a procedure that gfortran calls in its own way"));
        }
        let mut entity = scalar(name, Type::Procedure(key));
        entity.attributes.extend(is_pointer.then_some(Attribute::Pointer));
        entity.attributes.extend(symbol.attributes.has("OPTIONAL").then_some(Attribute::Optional));
        entity.attributes.extend((symbol.attributes.intent == "IN").then_some(Attribute::In));
        Some(entity)
    }

    /// gfortran passes the length of such a dummy.
    fn is_string_function(&self, dummy: &Entity) -> bool {
        let Type::Procedure(key) = &dummy.ty else { return false };
        let item = self.made(key);
        let Some(Item::Procedure(interface)) = item.as_deref() else { return false };
        interface.result.as_ref().is_some_and(|it| matches!(it.ty, Type::Character(..)))
    }

    fn check_hidden_arguments(&mut self, procedure: &Procedure) {
        let mut follows_string = false;
        for dummy in &procedure.dummies {
            let has = |attribute| dummy.attributes.contains(&attribute);

            let why = match dummy.ty {
                Type::Character(..) | Type::Derived(_)
                    if has(Attribute::Value) && has(Attribute::Optional) =>
                {
                    "is an optional value that is no number or logical"
                }
                Type::Character(_, Length::Constant(1)) => "",
                Type::Character(..) if has(Attribute::Value) => "is a string with the `value` attribute",
                _ if has(Attribute::Value)
                    && has(Attribute::Optional)
                    && follows_string
                    && self.is_format_15 =>
                {
                    "is an optional value after a string, which GCC 14 passes otherwise than GCC 13"
                }

                _ => "",
            };
            if !why.is_empty() {
                self.refuse(format!("`{}` {why}", dummy.name));
            }
            let is_argument = self.draft().key.name().contains('/');
            let is_any_rank = matches!(dummy.shape, Some(Shape::AssumedRank));
            if is_holder(dummy) && is_any_rank {
                self.refuse(format!("`{}` is allocatable or a pointer, and of assumed rank", dummy.name));
            }
            if is_argument
                && (is_any_rank
                    || matches!((&dummy.ty, &dummy.shape), (Type::Assumed, Some(Shape::Assumed(_)))))
            {
                self.refuse(format!(
                    "it calls a procedure whose argument `{}` has an assumed rank or type",
                    dummy.name
                ));
            }
            follows_string |= matches!(dummy.ty, Type::Character(..)) || self.is_string_function(dummy);
        }
    }

    /// Whether the two compilers' conventions agree, as they do for all of FORTRAN 77.
    fn is_called_alike(&self, procedure: &Procedure) -> bool {
        let is_passed_alike = |dummy: &Entity| {
            let has = |attribute| dummy.attributes.contains(&attribute);
            let is_compound = matches!(dummy.ty, Type::Complex(_) | Type::Derived(_));
            let needs_adapter = |key| match self.made(key).as_deref() {
                Some(Item::Procedure(it)) => it.gfortran_name.as_ref() != Some(&it.link_name),
                _ => false,
            };
            !(is_holder(dummy)
                || matches!(dummy.shape, Some(Shape::Assumed(_) | Shape::AssumedRank))
                || has(Attribute::Value) && (has(Attribute::Optional) || is_compound && !is_c_pointer(dummy))
                || matches!(&dummy.ty, Type::Procedure(key) if needs_adapter(key))
                || self.is_string_function(dummy))
        };
        let is_returned_alike = |result: &Entity| {
            let is_compound = matches!(result.ty, Type::Complex(10 | 16) | Type::Derived(_));
            result.shape.is_none()
                && !is_holder(result)
                && has_fixed_size(result)
                && (!is_compound || is_c_pointer(result))
        };
        procedure.dummies.iter().all(is_passed_alike)
            && procedure.result.as_ref().is_none_or(is_returned_alike)
    }
}

fn is_c_pointer(entity: &Entity) -> bool {
    matches!(&entity.ty, Type::Derived(key) if key.intrinsic_module().is_some())
}
