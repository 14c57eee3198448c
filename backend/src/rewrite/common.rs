//! Makes one value of integers and addresses that are computed alike, so that analyses can compare them by identity.

use super::effects::{Effect, effect, is_load, is_pure, root};
use crate::names::{Callee, heap, mark};
use accc_ir::{Attribute, Block, Kind, Op, Type, Value};
use std::collections::HashMap;

type Recipe = (Kind, Type, Vec<Value>, Vec<(&'static str, Attribute)>);

pub(crate) fn share_equal_values(function: Op) {
    visit_regions(function, &mut HashMap::new());
}

/// For the integers of a procedure's specifications, which come before it writes anything but its own variables. Arrays
/// that are declared alike then have the same extents.
pub(crate) fn share_specifications(function: Op) {
    let is_own = |address| {
        root(address).definition().is_some_and(|op| op.is(Kind::ALLOCA) || heap::MALLOC.is_called_by(op))
    };
    let is_given = |address| root(address).definition().is_none();
    let is_harmless = |op: Op| match effect(op) {
        Effect::Writes(address) => is_own(address),
        Effect::Any => {
            heap::MALLOC.is_called_by(op) || op.text("callee") == Some("_FortranAReportFatalUserError")
        }
        _ => true,
    };
    let mut known = HashMap::new();
    for op in function.body().ops().into_iter().take_while(|op| op.walk().into_iter().all(is_harmless)) {
        let is_fixed = is_pure(op) || is_load(op) && is_given(op.operand(0));
        if let Some(recipe) = recipe(op).filter(|recipe| is_fixed && (recipe.1.is_int())) {
            let first = *known.entry(recipe).or_insert(op.result());
            if first != op.result() {
                op.replace_with(&[first]);
            }
        }
    }
}

fn visit_regions(op: Op, known: &mut HashMap<Recipe, Value>) {
    for blocks in op.regions().into_iter().map(|region| region.blocks()) {
        let Some((&entry, others)) = blocks.split_first() else { continue };
        // Of a region's blocks, only the first is sure to have run before another.
        let added = visit(entry, known);
        for &block in others {
            visit(block, known).iter().for_each(|recipe| _ = known.remove(recipe));
        }
        added.iter().for_each(|recipe| _ = known.remove(recipe));
    }
}

/// Returns what it has added to `known`.
fn visit(block: Block, known: &mut HashMap<Recipe, Value>) -> Vec<Recipe> {
    let mut added = Vec::new();
    for op in block.ops() {
        let Some(recipe) = recipe(op).filter(|_| is_pure(op) || op.has(mark::UNCHANGED)) else {
            visit_regions(op, known);
            continue;
        };
        match known.get(&recipe) {
            Some(&earlier) => op.replace_with(&[earlier]),
            None => {
                known.insert(recipe.clone(), op.result());
                added.push(recipe);
            }
        }
    }
    added
}

fn recipe(op: Op) -> Option<Recipe> {
    let [result] = op.results()[..] else { return None };
    let ty = result.ty();
    let is_fit = ty.is_int() || ty.is_ptr() || ty == Type::index();
    is_fit.then(|| (op.kind(), ty, op.operands(), op.attributes()))
}
