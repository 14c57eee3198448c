//! Integers and addresses as polynomials in the values that cannot be taken apart.
//!
//! The arithmetic is that of 64 bits, which wraps, so sums and products may be regrouped freely. A narrower integer stands
//! for its extension by the sign, and is taken apart only where its operation promises not to overflow.

use accc_ir::{Attribute, Builder, Kind, Op, Type, Value};
use std::collections::{BTreeMap, HashMap};

/// A value that an [`Expander`] has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Atom(usize);

/// Each product of atoms, in order, with its factor, which is not 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Polynomial(BTreeMap<Vec<Atom>, i64>);

/// A value with more terms stays whole.
const MOST_TERMS: usize = 64;
const DEEPEST: u32 = 48;

impl Polynomial {
    pub(crate) fn constant(number: i64) -> Polynomial {
        Polynomial::sum([(Vec::new(), number)])
    }

    fn sum(terms: impl IntoIterator<Item = (Vec<Atom>, i64)>) -> Polynomial {
        let mut sum: BTreeMap<Vec<Atom>, i64> = BTreeMap::new();
        for (mut atoms, factor) in terms {
            atoms.sort_unstable();
            let total = sum.entry(atoms).or_default();
            *total = total.wrapping_add(factor);
        }
        sum.retain(|_, factor| *factor != 0);
        Polynomial(sum)
    }

    pub(crate) fn plus(&self, other: &Polynomial) -> Polynomial {
        Polynomial::sum(self.0.clone().into_iter().chain(other.0.clone()))
    }

    pub(crate) fn minus(&self, other: &Polynomial) -> Polynomial {
        self.plus(&other.scaled(-1))
    }

    pub(crate) fn scaled(&self, factor: i64) -> Polynomial {
        self.times(&Polynomial::constant(factor))
    }

    pub(crate) fn times(&self, other: &Polynomial) -> Polynomial {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        Polynomial::sum(pairs.map(|((a, x), (b, y))| ([&a[..], b].concat(), x.wrapping_mul(*y))))
    }

    /// The terms with atoms, and the one without.
    pub(crate) fn without_constant(mut self) -> (Polynomial, i64) {
        let constant = self.0.remove(&Vec::new()).unwrap_or(0);
        (self, constant)
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        let (rest, constant) = self.clone().without_constant();
        rest.0.is_empty().then_some(constant)
    }

    /// `None` unless `known` has a number for each atom.
    pub(crate) fn evaluated(&self, known: impl Fn(Atom) -> Option<i64>) -> Option<i64> {
        self.0.iter().try_fold(0i64, |sum, (atoms, &factor)| {
            let term =
                atoms.iter().try_fold(factor, |product, &atom| Some(product.wrapping_mul(known(atom)?)));
            Some(sum.wrapping_add(term?))
        })
    }

    /// `None` unless `divisor` divides every factor.
    pub(crate) fn divided(&self, divisor: i64) -> Option<Polynomial> {
        let terms = self.0.iter().map(|(atoms, factor)| (atoms.clone(), factor / divisor));
        self.0.values().all(|factor| factor % divisor == 0).then(|| Polynomial::sum(terms))
    }

    pub(crate) fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.keys().flatten().copied()
    }

    /// As a polynomial in the `chosen` atoms: each of their products with its coefficient.
    pub(crate) fn collected(&self, chosen: impl Fn(Atom) -> bool) -> BTreeMap<Vec<Atom>, Polynomial> {
        let mut groups: BTreeMap<Vec<Atom>, Polynomial> = BTreeMap::new();
        for (atoms, &factor) in &self.0 {
            let (product, others) = atoms.iter().partition(|&&atom| chosen(atom));
            groups.entry(product).or_default().0.insert(others, factor);
        }
        groups
    }

    /// `(slope, rest)` if it is `slope * atom + rest`, and neither has the atom.
    pub(crate) fn linear_in(&self, atom: Atom) -> Option<(Polynomial, Polynomial)> {
        let mut groups = self.collected(|other| other == atom);
        let [slope, rest] =
            [vec![atom], Vec::new()].map(|product| groups.remove(&product).unwrap_or_default());
        groups.is_empty().then_some((slope, rest))
    }
}

#[derive(Default)]
pub(crate) struct Expander {
    values: Vec<Value>,
    atoms: HashMap<Value, Atom>,
    known: HashMap<Value, Polynomial>,
}

impl Expander {
    pub(crate) fn atom(&mut self, value: Value) -> Atom {
        *self.atoms.entry(value).or_insert_with(|| {
            self.values.push(value);
            Atom(self.values.len() - 1)
        })
    }

    pub(crate) fn value(&self, atom: Atom) -> Value {
        self.values[atom.0]
    }

    /// Before `value` is met.
    pub(crate) fn identify(&mut self, value: Value, with: Value) {
        let same = self.expand(with);
        self.known.insert(value, same);
    }

    /// `value` has at most 64 bits.
    pub(crate) fn expand(&mut self, value: Value) -> Polynomial {
        self.descend(value, DEEPEST)
    }

    fn descend(&mut self, value: Value, depth: u32) -> Polynomial {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let parts = value.definition().filter(|_| depth > 0).and_then(|op| self.take_apart(op, depth - 1));
        let found = parts.filter(|it| it.0.len() <= MOST_TERMS && it.0.keys().all(|atoms| atoms.len() <= 16));
        let found = found.unwrap_or_else(|| Polynomial::sum([(vec![self.atom(value)], 1)]));
        self.known.insert(value, found.clone());
        found
    }

    fn take_apart(&mut self, op: Op, depth: u32) -> Option<Polynomial> {
        let bits = |value: Value| value.ty().int_bits().unwrap_or(64);
        let is_exact = || bits(op.result()) == 64 || cannot_overflow(op);
        let mut operand = |position: usize| {
            let value = op.operand(position);
            (2..=64).contains(&bits(value)).then(|| self.descend(value, depth))
        };
        match op.kind() {
            Kind::CONSTANT => op.result().as_int().map(Polynomial::constant),
            Kind::EXTSI => operand(0),
            Kind::INDEX_CAST | Kind::TRUNCI if is_exact() => operand(0),
            Kind::ADDI if is_exact() => Some(operand(0)?.plus(&operand(1)?)),
            Kind::SUBI if is_exact() => Some(operand(0)?.minus(&operand(1)?)),
            Kind::MULI if is_exact() => Some(operand(0)?.times(&operand(1)?)),
            _ => None,
        }
    }

    /// The pointer that `address` is an offset from, and that offset in bytes.
    pub(crate) fn address(&mut self, address: Value) -> (Value, Polynomial) {
        let is_simple = |step: &Op| {
            step.operands().len() == 2
                && step.operand(1).ty().int_bits().is_some_and(|bits| (2..=64).contains(&bits))
                && step.attribute("rawConstantIndices").is_some_and(|indices| indices.numbers().len() == 1)
        };
        let step = address.defined_by(Kind::GEP).filter(is_simple);
        let Some((step, element)) =
            step.and_then(|step| Some((step, step.attribute("elem_type")?.as_type()?)))
        else {
            return (address, Polynomial::default());
        };
        let (base, offset) = self.address(step.operand(0));
        (base, offset.plus(&self.expand(step.operand(1)).scaled(element.size() as i64)))
    }

    /// Likewise for a load or a store, through a pointer or a view.
    pub(crate) fn access(&mut self, access: Op) -> Option<(Value, Polynomial)> {
        let place = super::shape::place(access);
        let Some((element, _, strides)) = place[0].ty().as_memref() else {
            return Some(self.address(place[0]));
        };
        let (base, mut offset) = self.address(place[0].view_base()?);
        let mut dynamic = place[0].definition()?.group("strides").into_iter();
        for (stride, &index) in strides.into_iter().zip(&place[1..]) {
            let stride = stride.map(Polynomial::constant).or_else(|| Some(self.expand(dynamic.next()?)))?;
            offset = offset.plus(&self.expand(index).times(&stride).scaled(element.size() as i64));
        }
        Some((base, offset))
    }

    pub(crate) fn product(&self, b: Builder, atoms: &[Atom]) -> Value {
        atoms
            .iter()
            .map(|&atom| b.to_i64(self.value(atom)))
            .reduce(|x, y| b.mul(x, y))
            .unwrap_or_else(|| b.i64(1))
    }

    /// An `i64`. The atoms must be known at `b`.
    pub(crate) fn compute(&self, b: Builder, polynomial: &Polynomial) -> Value {
        let terms = polynomial.0.iter().map(|(atoms, &factor)| b.mul(self.product(b, atoms), b.i64(factor)));
        terms.reduce(|x, y| b.add(x, y)).unwrap_or_else(|| b.i64(0))
    }
}

pub(crate) fn cannot_overflow(op: Op) -> bool {
    op.attribute("overflowFlags") == Some(Attribute::parse("#arith.overflow<nsw>"))
}

/// The bytes of the type that an `llvm.alloca` or an `llvm.getelementptr` counts in.
pub(crate) fn element_bytes(op: Op) -> i64 {
    op.attribute("elem_type").and_then(Attribute::as_type).map_or(1, Type::size) as i64
}
