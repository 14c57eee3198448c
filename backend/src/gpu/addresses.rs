//! Regroups each address as an origin, a few products of an index and a stride, and a distance.
//!
//! Only the products vary between threads. Arrays of one shape share them, and so do the neighbours of a stencil. Lower
//! bounds, sizes of elements and the remainders of collapsed loops all end up in the other parts, which the host computes.

use super::recurrences;
use crate::names::{Callee, marker};
use crate::rewrite::common::share_equal_values;
use crate::rewrite::effects::{is_load, is_store};
use crate::rewrite::motion::remove_dead_code;
use crate::rewrite::polynomial::{Atom, Expander, Polynomial};
use crate::rewrite::shape::redirect;
use crate::rewrite::uniform::Uniform;
use accc_ir::{Attribute, Builder, Kind, Module, Op, Type, Value};
use std::collections::{BTreeMap, HashMap, HashSet};

/// A product of varying values, and its uniform coefficient.
type Term = (Vec<Atom>, Polynomial);

struct Address {
    access: Op,
    base: Value,
    varying: Vec<Term>,
    uniform: Polynomial,
    constant: i64,
}

/// Of the offsets that one loop keeps in registers.
const MOST_RUNNING: usize = 8;
/// LLVM unrolls a loop of so few turns.
const FEW_TURNS: i64 = 8;
const MANY_TURNS: i64 = 32;
/// In operations.
const SMALL_BODY: usize = 64;

/// Returns whether a sequential loop strides through memory.
pub(super) fn regroup(code: &Module, kernel: Op) -> bool {
    Uniform::of(kernel).gather();
    share_equal_values(kernel);
    recurrences::keep_in_registers(kernel);
    let uniform = Uniform::of(kernel);
    let start = uniform.gather();
    let mut expander = Expander::default();
    let accesses = kernel.walk().into_iter().filter(|&op| is_load(op) || is_store(op));
    let addresses: Vec<Address> =
        accesses.filter_map(|access| Address::of(access, &mut expander, &uniform)).collect();

    let mut arrays: BTreeMap<Term, HashSet<Value>> = BTreeMap::new();
    for address in &addresses {
        address
            .varying
            .iter()
            .for_each(|term| _ = arrays.entry(term.clone()).or_default().insert(address.base));
    }
    let mut emitter = Emitter { expander, start, arrays, uniforms: HashMap::new(), terms: HashMap::new() };
    emitter.follow_loops(code);
    let origins = origins(&addresses, &uniform, &mut emitter);
    let new: Vec<Value> =
        addresses.iter().map(|address| emitter.address(address, origins.get(&address.base))).collect();
    // A load may be one of the atoms, so none is replaced before all addresses are made.
    addresses.iter().zip(new).for_each(|(address, new)| redirect(address.access, new));
    remove_dead_code(kernel);
    share_equal_values(kernel);
    !emitter.terms.is_empty()
}

impl Address {
    fn of(access: Op, expander: &mut Expander, uniform: &Uniform) -> Option<Address> {
        let (base, offset) = expander.access(access)?;
        // Shared memory has short addresses, and a thread's own may yet become registers.
        if !uniform.contains(base) && base.defined_by(Kind::LOAD).is_none() {
            return None;
        }
        let mut varying = offset.collected(|atom| !uniform.contains(expander.value(atom)));
        let (uniform, constant) = varying.remove(&Vec::new()).unwrap_or_default().without_constant();
        Some(Address { access, base, varying: varying.into_iter().collect(), uniform, constant })
    }
}

/// For each parameter: the uniform offset that most of its accesses have, and the address there.
fn origins(
    addresses: &[Address],
    uniform: &Uniform,
    emitter: &mut Emitter,
) -> HashMap<Value, (Polynomial, Value)> {
    let mut counts: HashMap<(Value, &Polynomial), usize> = HashMap::new();
    addresses.iter().for_each(|address| *counts.entry((address.base, &address.uniform)).or_default() += 1);
    let mut ranked: Vec<&Address> =
        addresses.iter().filter(|address| uniform.contains(address.base)).collect();
    ranked.sort_by_key(|address| std::cmp::Reverse(counts[&(address.base, &address.uniform)]));
    let mut origins = HashMap::new();
    for Address { base, uniform: offset, .. } in ranked {
        origins
            .entry(*base)
            .or_insert_with(|| (offset.clone(), emitter.start.offset(*base, emitter.uniform(offset))));
    }
    origins
}

struct Emitter {
    expander: Expander,
    start: Builder,
    /// Those that have each term.
    arrays: BTreeMap<Term, HashSet<Value>>,
    uniforms: HashMap<Polynomial, Value>,
    /// Those that are made at the start of their loop's body.
    terms: HashMap<Term, Value>,
}

impl Emitter {
    fn uniform(&mut self, polynomial: &Polynomial) -> Value {
        *self
            .uniforms
            .entry(polynomial.clone())
            .or_insert_with(|| self.expander.compute(self.start, polynomial))
    }

    /// The sequential loop whose counter `term` is a multiple of, if LLVM could not make that a constant distance.
    fn loop_of(&self, (atoms, coefficient): &Term) -> Option<Op> {
        let [atom] = atoms[..] else { return None };
        let counter = self.expander.value(atom);
        let counted =
            counter.block()?.parent().filter(|op| op.is(Kind::FOR) && op.body().argument(0) == counter)?;
        let is_short = counted.operand(1).as_int().is_some_and(|end| end <= FEW_TURNS);
        (counter.ty() == Type::i64() && coefficient.as_constant().is_none() && !is_short).then_some(counted)
    }

    /// LLVM would unroll each loop, and then keep a pointer for every access of every copy. Here a loop has one running
    /// offset for each stride, or multiplies afresh if there are many, and LLVM sees through neither.
    fn follow_loops(&mut self, code: &Module) {
        let terms: Vec<(Term, Op)> =
            self.arrays.keys().filter_map(|term| Some((term.clone(), self.loop_of(term)?))).collect();
        let opaque = |b: Builder, number| marker::OPAQUE.call(code, b, &[number]).result();
        // The terms of one loop lie together.
        for of_loop in terms.chunk_by(|a, b| a.1 == b.1) {
            let counted = of_loop[0].1;
            let (before, b) =
                (Builder::before(counted), Builder::at_start(counted.body(), counted.location()));
            // Unrolled in full, a long copying loop would hold all that it loads in registers.
            if counted.operand(1).as_int().is_some_and(|turns| turns > MANY_TURNS)
                && counted.walk().len() < SMALL_BODY
            {
                counted.set_attribute(
                    "loop_annotation",
                    Attribute::parse("#llvm.loop_annotation<unroll = <count = 4 : i32>>"),
                );
            }
            let counter = (of_loop.len() > MOST_RUNNING).then(|| opaque(b, counted.body().argument(0)));
            for (term, _) in of_loop {
                let stride = self.uniform(&term.1);
                let running = || {
                    let variable = self.start.alloca(Type::i64());
                    before.store(before.mul(counted.operand(0), stride), variable);
                    let offset = b.load(Type::i64(), variable);
                    let end = Builder::before(counted.body().terminator().expect("a loop's body ends"));
                    end.store(opaque(end, end.add(offset, before.mul(counted.operand(2), stride))), variable);
                    offset
                };
                let offset = counter.map_or_else(running, |counter| b.mul(counter, stride));
                self.terms.insert(term.clone(), offset);
            }
        }
    }

    fn term(&mut self, b: Builder, term: &Term) -> Value {
        self.terms
            .get(term)
            .copied()
            .unwrap_or_else(|| b.mul(self.expander.product(b, &term.0), self.uniform(&term.1)))
    }

    fn address(&mut self, address: &Address, origin: Option<&(Polynomial, Value)>) -> Value {
        let b = Builder::before(address.access);
        let (distance, origin) = match origin {
            Some((offset, origin)) => (address.uniform.minus(offset), *origin),
            None => (address.uniform.clone(), address.base),
        };
        // With the terms of outer loops first, their sum can leave the inner ones.
        let depth =
            |&atom: &Atom| self.expander.value(atom).block()?.parent().map(|op| op.ancestors().count());
        let mut terms: Vec<&Term> = address.varying.iter().collect();
        terms.sort_by_cached_key(|(atoms, _)| atoms.iter().map(depth).max());
        // A card adds a product to an address in one instruction, so only the terms that arrays share are summed apart.
        let (shared, own): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|&term| self.arrays[term].len() > 1);
        let place = own.into_iter().fold(origin, |place, term| b.offset(place, self.term(b, term)));
        let shared = shared.into_iter().map(|term| self.term(b, term)).reduce(|sum, term| b.add(sum, term));
        let centre = shared.map_or(place, |offset| b.offset(place, offset));
        b.offset_by(b.offset(centre, self.uniform(&distance)), address.constant)
    }
}
