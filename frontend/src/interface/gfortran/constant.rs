//! Named constants, and the defaults of components.

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert};

use super::data::{extents, has_fixed_size, scalar};
use super::items::Translator;
use super::symbol::{Expression, Symbol};
use super::text::Node;
use crate::interface::item::{Attribute, Entity, Item};
use crate::interface::value::{Length, Type, Value};

/// As many as accc folds.
const MAX_ELEMENTS: usize = 1 << 22;

impl<'t> Translator<'t> {
    pub fn constant(&mut self, symbol: &Symbol<'t>) -> Option<Item> {
        let entity = self.entity(symbol)?;
        let value = self.value(&entity, symbol.value?);
        Some(match self.is_refused() {
            true => Item::Constant(scalar(symbol.name, Type::Integer(4)), Value::Integer(0)),
            false => Item::Constant(Entity { attributes: Vec::new(), ..entity }, value),
        })
    }

    pub fn value(&mut self, entity: &Entity, node: &'t Node<'t>) -> Value {
        self.whole_value(entity, node).unwrap_or_else(|| {
            self.refuse(format!("accc cannot read the value of `{}`", entity.name));
            Value::Undefined
        })
    }

    /// In this file `None` means that the value is no plain constant of the entity's type and shape.
    fn whole_value(&self, entity: &Entity, node: &'t Node<'t>) -> Option<Value> {
        let (extents, expression) =
            (extents(entity).filter(|_| has_fixed_size(entity))?, Expression::read(node)?);
        let count = extents.iter().try_fold(1usize, |count, &extent| count.checked_mul(extent as usize))?;
        if extents.is_empty() {
            return self.element(&entity.ty, &expression);
        }
        let runs = match expression.form {
            _ if count > MAX_ELEMENTS => return None,
            "NULL" if entity.attributes.contains(&Attribute::Opaque) => vec![(count, Value::Integer(0))],
            "ARRAY" => {
                let elements = items(&expression).filter(|it| it.len() == count)?.into_iter();
                elements
                    .map(|it| Some((1, self.element(&entity.ty, &Expression::read(it)?)?)))
                    .collect::<Option<_>>()?
            }
            _ => vec![(count, self.element(&entity.ty, &expression)?)],
        };
        Some(Value::Array(extents, runs))
    }

    fn element(&self, ty: &Type, expression: &Expression<'t>) -> Option<Value> {
        let is = |category: &str| expression.form == "CONSTANT" && expression.ty.category == category;
        let narrow = |part: &Node| {
            Some(FloatConvert::<Double>::convert(real(part)?, &mut false).value.to_bits() as u64)
        };
        let wide = |part: &Node| Some(real(part)?.to_bits());
        Some(match (ty, expression.parts) {
            (&Type::Integer(kind), _) => {
                let unused_bits = 128 - 8 * u32::from(kind);
                Value::Integer(expression.integer()? << unused_bits >> unused_bits)
            }
            (Type::Logical(_), [value, ..]) if is("LOGICAL") => Value::Logical(value.number::<i64>()? != 0),
            (Type::Real(4 | 8), [value, ..]) if is("REAL") => Value::Real(narrow(value)?),
            (Type::Real(_), [value, ..]) if is("REAL") => Value::Wide(wide(value)?),
            (Type::Complex(4 | 8), [re, im, ..]) if is("COMPLEX") => Value::Complex(narrow(re)?, narrow(im)?),
            (Type::Complex(_), [re, im, ..]) if is("COMPLEX") => Value::WideComplex(wide(re)?, wide(im)?),
            (&Type::Character(_, Length::Constant(length)), [_, text, ..]) if is("CHARACTER") => {
                let mut codes = text.codes()?;
                codes.resize(usize::try_from(length).ok().filter(|&it| it <= MAX_ELEMENTS)?, b' '.into());
                Value::Character(codes)
            }
            // The only constants of `c_ptr` and `c_funptr` are the null ones.
            (Type::Derived(key), _) if key.intrinsic_module().is_some() => {
                Value::Structure(vec![Value::Integer(0)])
            }
            (Type::Derived(key), _) if expression.form == "STRUCTURE" => {
                let (ty, mut given) = (self.made(key)?, items(expression)?.into_iter());
                let Item::Type(ty) = &*ty else { return None };
                let part = |entity| match given.next().filter(|it| Expression::read(it).is_some()) {
                    Some(node) => self.whole_value(entity, node),
                    None => Some(Value::Undefined),
                };
                Value::Structure(ty.components.iter().map(|it| &it.entity).map(part).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }
}

/// Those of a constructor, unless one is an implied do.
fn items<'t>(constructor: &Expression<'t>) -> Option<Vec<&'t Node<'t>>> {
    let item = |node: &'t Node<'t>| match node.list()? {
        [value, control] if control.list()?.is_empty() => Some(value),
        _ => None,
    };
    constructor.parts.first()?.list()?.iter().map(item).collect()
}

/// `-0.18@1` is a hexadecimal fraction, and a power of 16. A quad holds each kind's numbers exactly.
fn real(node: &Node) -> Option<Quad> {
    let text = node.quoted()?;
    let magnitude = match text.trim_start_matches('-').strip_prefix("0.")?.rsplit_once('@')? {
        ("@Inf@", _) => Quad::INFINITY,
        ("@NaN@", _) => Quad::NAN,
        (digits, exponent) if digits.bytes().all(|it| it.is_ascii_hexdigit()) => {
            format!("0x0.{digits}p{}", 4 * i32::from(exponent.parse::<i16>().ok()?)).parse().ok()?
        }
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}
