//! Subscripts as polynomials in loop indices and in values that a loop does not change.

use std::collections::BTreeMap;

use super::spelling::key;
use crate::tree::*;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Atom {
    Variable(VarId),
    Invariant(String),
}

/// Each sorted product of atoms, with a coefficient that is not zero. Arithmetic fails when a number overflows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Polynomial(BTreeMap<Vec<Atom>, i64>);

/// What a variable means in a subscript.
pub(crate) enum Meaning {
    Index,
    Invariant,
    Defined(Polynomial),
    Unknown,
}

const MOST_TERMS: usize = 64;

impl Polynomial {
    pub fn number(value: i64) -> Polynomial {
        Polynomial((value != 0).then_some((Vec::new(), value)).into_iter().collect())
    }

    fn atom(atom: Atom) -> Polynomial {
        Polynomial(BTreeMap::from([(vec![atom], 1)]))
    }

    pub fn of(program: &Program, expr: ExprId, meaning: &dyn Fn(VarId) -> Meaning) -> Option<Polynomial> {
        let of = |expr| Polynomial::of(program, expr, meaning);
        if let Some(value) = program.integer(expr) {
            return Some(Polynomial::number(value));
        }
        if let Some(variable) = program.whole_variable(expr).filter(|_| program[expr].rank == 0) {
            return match meaning(variable) {
                Meaning::Index | Meaning::Invariant => Some(Polynomial::atom(Atom::Variable(variable))),
                Meaning::Defined(value) => Some(value),
                Meaning::Unknown => None,
            };
        }
        let widens = |inner: ExprId| matches!((program[inner].ty, program[expr].ty), (Type::Integer(from), Type::Integer(to)) if from <= to || to >= 4);
        match program[expr].kind {
            ExprKind::Binary(BinaryOp::Add, left, right) => of(left)?.plus(1, &of(right)?),
            ExprKind::Binary(BinaryOp::Subtract, left, right) => of(left)?.plus(-1, &of(right)?),
            ExprKind::Binary(BinaryOp::Multiply, left, right) => of(left)?.times(&of(right)?),
            ExprKind::Unary(UnaryOp::Negate, inner) => Polynomial::default().plus(-1, &of(inner)?),
            ExprKind::Parentheses(inner) | ExprKind::Convert(inner) if widens(inner) => of(inner),
            _ => is_invariant(program, expr, meaning)
                .then(|| Polynomial::atom(Atom::Invariant(key(program, expr)))),
        }
    }

    /// `self + factor * other`
    pub fn plus(&self, factor: i64, other: &Polynomial) -> Option<Polynomial> {
        let mut sum = self.0.clone();
        for (product, coefficient) in &other.0 {
            let entry = sum.entry(product.clone()).or_default();
            *entry = entry.checked_add(coefficient.checked_mul(factor)?)?;
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        (sum.len() <= MOST_TERMS).then_some(Polynomial(sum))
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        self.0.iter().try_fold(Polynomial::default(), |sum, (left, &factor)| {
            let terms = other.0.iter().map(|(right, &coefficient)| {
                let mut product = [left.as_slice(), right].concat();
                product.sort();
                (product, coefficient)
            });
            sum.plus(factor, &Polynomial(terms.collect()))
        })
    }

    pub fn as_number(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    /// The `a` and `b` of `a * index + b`, if it is linear in the index.
    pub fn split(&self, index: VarId) -> Option<(Polynomial, Polynomial)> {
        let (mut coefficient, mut rest) = (BTreeMap::new(), BTreeMap::new());
        for (product, &number) in &self.0 {
            let others: Vec<_> = product.iter().filter(|&it| *it != Atom::Variable(index)).cloned().collect();
            match product.len() - others.len() {
                0 => rest.insert(others, number),
                1 => coefficient.insert(others, number),
                _ => return None,
            };
        }
        Some((Polynomial(coefficient), Polynomial(rest)))
    }
}

fn is_invariant(program: &Program, expr: ExprId, meaning: &dyn Fn(VarId) -> Meaning) -> bool {
    let mut invariant = true;
    match &program[expr].kind {
        ExprKind::Designator(designator) => {
            invariant = matches!(meaning(designator.base), Meaning::Invariant)
        }
        ExprKind::Call(_) => invariant = false,
        // Writing an array's elements does not change its bounds.
        ExprKind::Intrinsic(Intrinsic::Size | Intrinsic::Lbound | Intrinsic::Ubound, arguments) => {
            let whole = arguments[0].and_then(|it| program.whole_variable(it));
            let fixed = |it: VarId| {
                matches!(program[it].storage, Storage::Dummy | Storage::Static { .. })
                    && !program[it].is_descriptor()
            };
            if whole.is_some_and(fixed) {
                return arguments[1..].iter().flatten().all(|&it| is_invariant(program, it, meaning));
            }
        }
        _ => {}
    }
    program[expr].kind.for_each_child(&mut |child| invariant &= is_invariant(program, child, meaning));
    invariant
}
