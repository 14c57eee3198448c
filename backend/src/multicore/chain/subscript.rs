//! A kernel's subscripts as sums of loop indices and of values that the host can work out.

use crate::kernel::Nest;
use crate::rewrite::effects::is_pure;
use crate::rewrite::shape::are_equal;
use accc_ir::{Kind, Op, Value};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Term {
    Fixed(Value),
    Row,
    /// An index that runs from the first value to just before the second; none stands for 0.
    Index(Option<Value>, Value),
    /// A selection, minimum or maximum of two sums.
    OneOf(Op),
}

/// Two indices of one range are different terms, so they are never gathered into one.
#[derive(Clone, Default)]
pub(super) struct Sum {
    pub(super) terms: Vec<(Term, i64)>,
    pub(super) constant: i64,
}

/// Longer sums are as good as unknown.
const MOST_TERMS: usize = 12;

impl Sum {
    fn of(term: Term) -> Sum {
        Sum { terms: vec![(term, 1)], constant: 0 }
    }

    fn plus(mut self, other: Sum, factor: i64) -> Option<Sum> {
        for (term, own) in other.terms {
            self.terms.push((term, own.checked_mul(factor)?));
        }
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        (self.terms.len() <= MOST_TERMS).then_some(self)
    }

    /// Whether the two differ only by a constant, as far as their ranges go.
    pub(super) fn is_shift_of(&self, other: &Sum) -> bool {
        let same = |(a, b): (&(Term, i64), &(Term, i64))| {
            a.1 == b.1
                && (a.0 == b.0 || matches!((a.0, b.0), (Term::Fixed(a), Term::Fixed(b)) if are_equal(a, b)))
        };
        self.terms.len() == other.terms.len() && self.terms.iter().zip(&other.terms).all(same)
    }
}

pub(super) struct Reader {
    row: Value,
    fixed: HashMap<Value, bool>,
    sums: HashMap<Value, Option<Sum>>,
}

impl Reader {
    pub(super) fn new(nest: Nest) -> Reader {
        Reader { row: nest.0.body().argument(0), fixed: HashMap::new(), sums: HashMap::new() }
    }

    /// Whether pure operations compute it from the kernel's arguments.
    pub(super) fn is_fixed(&mut self, value: Value) -> bool {
        if let Some(&known) = self.fixed.get(&value) {
            return known;
        }
        // Real arithmetic may trap where the kernel's own conditions would have spared it.
        let is_safe = |op: Op| is_pure(op) && op.results().len() == 1 && !value.ty().is_float();
        let is_fixed = match value.definition() {
            Some(op) => is_safe(op) && op.operands().into_iter().all(|operand| self.is_fixed(operand)),
            None => owner(value).is_some_and(|op| op.is(Kind::FUNC) && value.block() == Some(op.body())),
        };
        self.fixed.insert(value, is_fixed);
        is_fixed
    }

    pub(super) fn sum(&mut self, value: Value) -> Option<Sum> {
        if let Some(known) = self.sums.get(&value) {
            return known.clone();
        }
        let sum = self.work_out(value);
        self.sums.insert(value, sum.clone());
        sum
    }

    /// A subscript that overflows is outside its array, so conversions and sums can be taken as exact.
    fn work_out(&mut self, value: Value) -> Option<Sum> {
        if let Some(constant) = value.as_int() {
            return Some(Sum { terms: Vec::new(), constant });
        }
        if self.is_fixed(value) {
            return Some(Sum::of(Term::Fixed(value)));
        }
        let Some(op) = value.definition() else { return self.index(value).map(Sum::of) };
        match op.kind() {
            Kind::INDEX_CAST | Kind::EXTSI => self.sum(op.operand(0)),
            Kind::TRUNCI if value.ty().int_bits() >= Some(32) => self.sum(op.operand(0)),
            Kind::ADDI => self.sum(op.operand(0))?.plus(self.sum(op.operand(1))?, 1),
            Kind::SUBI => self.sum(op.operand(0))?.plus(self.sum(op.operand(1))?, -1),
            Kind::MULI => {
                let (factor, other) =
                    [(0, 1), (1, 0)].into_iter().find_map(|(a, b)| Some((op.operand(a).as_int()?, b)))?;
                Sum::default().plus(self.sum(op.operand(other))?, factor)
            }
            Kind::SELECT | Kind::MINSI | Kind::MAXSI => {
                let is_small = |sum: Sum| {
                    sum.terms.iter().all(|(term, _)| !matches!(term, Term::OneOf(inner) if inner.is(Kind::SELECT) || !op.is(Kind::SELECT)))
                };
                let are_sums =
                    op.operands().into_iter().rev().take(2).all(|it| self.sum(it).is_some_and(is_small));
                are_sums.then(|| Sum::of(Term::OneOf(op)))
            }
            _ => None,
        }
    }

    /// Of a [`Term::OneOf`], with the one that moves first.
    pub(super) fn alternatives(&self, op: Op) -> [&Sum; 2] {
        let mut sums = [2, 1]
            .map(|back| self.sums[&op.operand(op.operands().len() - back)].as_ref().expect("it is a sum"));
        sums.sort_by_key(|sum| sum.terms.iter().all(|(term, _)| matches!(term, Term::Fixed(_))));
        sums
    }

    fn index(&mut self, value: Value) -> Option<Term> {
        let op = owner(value)?;
        let position = op.body().arguments().iter().position(|&argument| argument == value)?;
        let (first, end) = match Nest::of(op) {
            _ if value == self.row => return Some(Term::Row),
            Some(nest) => (None, nest.counts()[position]),
            None if op.is(Kind::FOR) && position == 0 => (Some(op.operand(0)), op.operand(1)),
            None => return None,
        };
        first.into_iter().chain([end]).all(|bound| self.is_fixed(bound)).then_some(Term::Index(first, end))
    }
}

fn owner(argument: Value) -> Option<Op> {
    argument.block()?.parent()
}
