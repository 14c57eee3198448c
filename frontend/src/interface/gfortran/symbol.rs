//! The fields of a file's symbols, components and expressions, by name.

use super::text::Node;

/// The number by which a file refers to a symbol; 0 is none.
pub type Number = u64;

/// The bit of `!GCC$ attributes no_arg_check`.
const NO_ARG_CHECK: u32 = 1 << 5;

#[derive(Clone, Copy)]
pub struct Attributes<'t> {
    /// `VARIABLE`, `PARAMETER`, `PROCEDURE`, `DERIVED` and so on.
    pub flavor: &'t str,
    pub intent: &'t str,
    procedure_kind: &'t str,
    /// `DECL` for a procedure that the module contains, `BODY` for an interface body, or `UNKNOWN`.
    pub interface_source: &'t str,
    pub takes_anything: bool,
    pub extends: bool,
    words: &'t [Node<'t>],
}

impl<'t> Attributes<'t> {
    fn read(node: &'t Node) -> Option<Self> {
        let [flavor, intent, kind, source, _, extensions, depth, words @ ..] = node.list()? else {
            return None;
        };
        Some(Attributes {
            flavor: flavor.word()?,
            intent: intent.word()?,
            procedure_kind: kind.word()?,
            interface_source: source.word()?,
            takes_anything: extensions.number::<u32>()? & NO_ARG_CHECK != 0,
            extends: depth.number::<u32>()? > 0,
            words,
        })
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|it| it.word() == Some(word))
    }
}

#[derive(Clone, Copy)]
pub struct TypeSpec<'t> {
    /// `INTEGER`, `DERIVED`, `CLASS` and so on.
    pub category: &'t str,
    /// Or the symbol of a derived type.
    pub kind: Number,
    /// What `procedure(...)` names.
    pub interface: Number,
    /// An expression, which is empty if the length is assumed or deferred.
    pub length: Option<&'t Node<'t>>,
    pub is_deferred: bool,
}

impl<'t> TypeSpec<'t> {
    fn read(node: &'t Node) -> Option<Self> {
        let [category, kind, interface, _, _, _, length, rest @ ..] = node.list()? else { return None };
        Some(TypeSpec {
            category: category.word()?,
            kind: kind.number()?,
            interface: interface.number()?,
            length: length.list()?.first(),
            is_deferred: !rest.is_empty(),
        })
    }
}

/// What symbols and components have in common.
#[derive(Clone, Copy)]
pub struct Declaration<'t> {
    pub name: &'t str,
    pub attributes: Attributes<'t>,
    pub ty: TypeSpec<'t>,
    /// Empty for a scalar; otherwise the rank, the corank, the form, and two expressions for each dimension.
    pub shape: &'t [Node<'t>],
    /// A constant's value, or a component's default.
    pub value: Option<&'t Node<'t>>,
}

pub struct Component<'t> {
    pub number: Number,
    pub declaration: Declaration<'t>,
    /// `PUBLIC`, `PRIVATE`, or neither if its type decides.
    pub access: &'t str,
}

impl<'t> Component<'t> {
    pub fn read(node: &'t Node) -> Option<Self> {
        let [number, name, ty, shape, _, _, attributes, access, rest @ ..] = node.list()? else {
            return None;
        };
        let declaration = Declaration {
            name: name.quoted()?,
            attributes: Attributes::read(attributes)?,
            ty: TypeSpec::read(ty)?,
            shape: shape.list()?,
            value: rest.first().filter(|it| it.list().is_some_and(|parts| !parts.is_empty())),
        };
        Some(Component { number: number.number()?, declaration, access: access.word()? })
    }
}

#[derive(Clone, Copy)]
pub struct Symbol<'t> {
    pub declaration: Declaration<'t>,
    /// Empty for what a procedure declares.
    pub module: &'t str,
    pub binding_label: &'t str,
    pub components: &'t [Node<'t>],
    pub has_private_components: bool,
    pub next_in_common: Number,
    pub dummies: &'t [Node<'t>],
    pub result: Number,
    /// A type's final and bound procedures, in several lists.
    pub bound_procedures: &'t [Node<'t>],
    pub namelist: &'t [Node<'t>],
}

impl<'t> std::ops::Deref for Symbol<'t> {
    type Target = Declaration<'t>;
    fn deref(&self) -> &Declaration<'t> {
        &self.declaration
    }
}

impl<'t> Symbol<'t> {
    /// The table of symbols has this many nodes for each.
    pub const NODES: usize = 6;

    pub fn read(nodes: &'t [Node]) -> Option<(Number, Self)> {
        let [number, name, module, label, _, fields] = nodes else { return None };
        let mut fields = fields.list()?.iter();
        let (attributes, components) = (Attributes::read(fields.next()?)?, fields.next()?.list()?);
        let access = if components.is_empty() { "" } else { fields.next()?.word()? };
        let ty = TypeSpec::read(fields.next()?)?;
        let (next_in_common, dummies) = (fields.nth(1)?.number()?, fields.next()?.list()?);
        let value = if attributes.flavor == "PARAMETER" { Some(fields.next()?) } else { None };
        let (shape, result) = (fields.next()?.list()?, fields.next()?.number()?);
        let symbol = Symbol {
            declaration: Declaration { name: name.quoted()?, attributes, ty, shape, value },
            module: module.quoted()?,
            binding_label: label.quoted()?,
            components,
            has_private_components: access == "PRIVATE",
            next_in_common,
            dummies,
            result,
            bound_procedures: fields.nth(attributes.has("CRAY_POINTEE").into())?.list()?,
            namelist: fields.nth(1)?.list()?,
        };
        Some((number.number()?, symbol))
    }

    pub fn is_type(&self) -> bool {
        matches!(self.attributes.flavor, "DERIVED" | "STRUCTURE" | "UNION")
    }

    pub fn is_procedure(&self) -> bool {
        self.attributes.flavor == "PROCEDURE"
            || ["EXTERNAL", "PROC_POINTER"].iter().any(|it| self.attributes.has(it))
    }

    /// A generic may share its symbol with one of its specifics.
    pub fn is_only_generic(&self) -> bool {
        self.attributes.has("GENERIC")
            && !self.attributes.has("EXTERNAL")
            && !self.attributes.has("INTRINSIC")
            && self.attributes.procedure_kind == "UNKNOWN-PROC"
    }
}

pub struct Expression<'t> {
    /// `CONSTANT`, `OP`, `VARIABLE`, `FUNCTION`, `ARRAY` and so on.
    pub form: &'t str,
    pub ty: TypeSpec<'t>,
    pub parts: &'t [Node<'t>],
}

impl<'t> Expression<'t> {
    /// None also if it is empty.
    pub fn read(node: &'t Node) -> Option<Self> {
        let [form, ty, _, parts @ ..] = node.list()? else { return None };
        Some(Expression { form: form.word()?, ty: TypeSpec::read(ty)?, parts })
    }

    pub fn integer(&self) -> Option<i128> {
        let is_one = self.form == "CONSTANT" && self.ty.category == "INTEGER";
        self.parts.first().filter(|_| is_one)?.quoted()?.parse().ok()
    }
}
