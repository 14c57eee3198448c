//! A reduction over whole arrays of several dimensions needs no indices: if each array's strides follow the nest's
//! counts, the number of an iteration is that of its element. The kernel tests that once, and has the nest in both forms.

use super::Hardware;
use crate::kernel::{Nest, product};
use crate::names::{Callee, marker};
use crate::rewrite::effects::{is_load, is_store};
use crate::rewrite::motion::{remove_dead_code, splice};
use crate::rewrite::polynomial::{Expander, Polynomial};
use crate::rewrite::shape::redirect;
use accc_ir::{Builder, Error, IntTest, Kind, Module, Op, Value};
use std::collections::HashMap;

/// In a longer body the indices are a small part of the work.
const MOST_OPERATIONS: usize = 150;

pub(crate) fn add_flat_forms(_: &Module, kernels: &[Op], hardware: Hardware) -> Result<(), Error> {
    let is_candidate = |nest: &Nest| {
        let ops = nest.0.walk();
        !hardware.is_plain
            && nest.counts().len() > 1
            && nest.levels().gang.is_some()
            && nest.levels().divides_gang()
            && !nest.reductions().is_empty()
            && marker::CLAUSE.calls_in(nest.0).is_empty()
            && ops.len() <= MOST_OPERATIONS
            && ops[1..].iter().all(|op| op.regions().is_empty() || op.is(Kind::IF))
    };
    for nest in kernels.iter().flat_map(|&kernel| Nest::inside(kernel)).filter(is_candidate) {
        let b = Builder::before(nest.0);
        let flat = Nest::build(b, &[product(b, &nest.counts())], nest.levels());
        let Some(are_dense) = fill(flat, nest) else {
            flat.0.erase();
            continue;
        };
        let (_, yes, no) = b.open_if(are_dense, &[]);
        for (block, form) in [(yes, flat), (no, nest)] {
            b.within(block).insert(form.0);
            b.within(block).scf_yield(&[]);
        }
    }
    Ok(())
}

/// Gives `flat` the body of `nest`, and returns the condition under which both do the same. `None` if the body has
/// another use for its indices.
fn fill(flat: Nest, nest: Nest) -> Option<Value> {
    let (copy, b) = (flat.body().insert(nest.0.duplicate()), Builder::before(flat.0));
    let mut expander = Expander::default();
    let indices: Vec<_> = copy.body().arguments().into_iter().map(|index| expander.atom(index)).collect();
    let (mut are_dense, mut redirected, mut origins) = (b.bool(true), Vec::new(), HashMap::new());
    for access in copy.walk().into_iter().filter(|&op| is_load(op) || is_store(op)) {
        let (array, mut rest) = expander.access(access)?;
        if !rest.atoms().any(|atom| indices.contains(&atom)) {
            continue;
        }
        // An array that is read at two places is a stencil's, and has a halo.
        if *origins.entry(array).or_insert_with(|| rest.clone()) != rest {
            return None;
        }
        let mut strides = Vec::new();
        for &index in &indices {
            let (stride, others) = rest.linear_in(index)?;
            strides.push(stride);
            rest = others;
        }
        let mut atoms =
            strides.iter().chain([&rest]).flat_map(Polynomial::atoms).map(|atom| expander.value(atom));
        if atoms.any(|value| value.is_defined_inside(copy)) || array.is_defined_inside(copy) {
            return None;
        }
        let strides: Vec<Value> = strides.iter().map(|stride| expander.compute(b, stride)).collect();
        for (pair, count) in strides.windows(2).zip(&nest.counts()[1..]) {
            are_dense = b.and(are_dense, b.compare(IntTest::Eq, pair[0], b.mul(pair[1], *count)));
        }
        let (inside, stride) = (Builder::before(access), strides[strides.len() - 1]);
        let offset =
            inside.add(expander.compute(inside, &rest), inside.mul(flat.0.body().argument(0), stride));
        redirected.push((access, inside.offset(array, offset)));
    }
    redirected.into_iter().for_each(|(access, address)| redirect(access, address));
    remove_dead_code(copy);
    let unused = copy.body().arguments();
    if are_dense.as_int() == Some(0) || !unused.iter().all(|index| index.is_unused()) {
        return None;
    }
    splice(copy.body(), &unused, flat.body());
    copy.erase();
    Some(are_dense)
}
