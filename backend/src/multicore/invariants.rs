//! Takes the loads of unchanging scalars out of a vector loop. A bound that is loaded would seem to differ between
//! iterations, and a load under a condition would keep its loop scalar.

use crate::kernel::{Nest, product};
use crate::names::{Callee, heap};
use crate::rewrite::effects::{Effect, effect, is_distinct, is_load, is_of_descriptor, root};
use crate::rewrite::motion::Recomputer;
use crate::rewrite::polynomial::Expander;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, IntTest, Kind, Op, Type, Value};
use std::collections::{HashMap, HashSet};

/// What a pointer leads to, if that can be told from all else.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Object {
    Argument(Value),
    Variable(&'static str),
}

impl Object {
    fn of(pointer: Value) -> Option<Object> {
        match pointer.definition() {
            Some(op) => symbols::reference(op).map(|(_, name)| Object::Variable(name)),
            None => pointer.block()?.parent()?.is(Kind::FUNC).then_some(Object::Argument(pointer)),
        }
    }
}

fn is_local(memory: Value) -> bool {
    memory.definition().is_some_and(|op| op.is(Kind::ALLOCA) || heap::MALLOC.is_called_by(op))
}

/// Unlike an element, a character or a descriptor's dimension, it is there if its object is.
fn is_of_component(load: Op) -> bool {
    let is_in_bytes = |step: Op| step.attribute("elem_type").and_then(Attribute::as_type) == Some(Type::i8());
    let mut steps = std::iter::successors(load.operand(0).defined_by(Kind::GEP), |step| {
        step.operand(0).defined_by(Kind::GEP)
    });
    steps.all(is_in_bytes) && load.result().ty() != Type::i8() && !is_of_descriptor(load)
}

pub(super) fn hoist_loads(nest: Nest) {
    let (ops, mut written) = (nest.0.walk(), HashSet::new());
    for &op in &ops[1..] {
        match effect(op) {
            Effect::Writes(address) if is_local(root(address)) => {}
            Effect::Writes(address) if is_distinct(root(address)) => {
                written.extend(Object::of(root(address)))
            }
            Effect::None | Effect::Reads(_) => {}
            _ => return,
        }
    }
    let mut expander = Expander::default();
    let mut place = |load: Op| {
        let (base, offset) = expander.access(load)?;
        Some((Object::of(base).filter(|it| !written.contains(it))?, offset.as_constant()?))
    };
    let is_scalar = |op: &Op| is_load(*op) && op.is(Kind::LOAD);
    let loads: Vec<_> = ops.into_iter().filter(is_scalar).filter_map(|op| Some((op, place(op)?))).collect();
    // An object that every iteration reads is there.
    let certain = loads.iter().filter(|(load, _)| load.parent() == Some(nest.0));
    let present: HashSet<Object> = certain.map(|(_, (object, _))| *object).collect();

    let b = Builder::before(nest.0);
    let runs = b.compare(IntTest::Gt, product(b, &nest.counts()), b.i64(0));
    let mut hoisted: HashMap<(Object, i64, Type), Value> = HashMap::new();
    for (load, (object, offset)) in loads {
        let ty = load.result().ty();
        let is_safe = load.parent() == Some(nest.0)
            || matches!(object, Object::Variable(_))
            || present.contains(&object) && is_of_component(load);
        if is_safe {
            let value = *hoisted.entry((object, offset, ty)).or_insert_with(|| {
                let address = Recomputer::new(nest.0, b).value(load.operand(0)).expect("it is constant");
                b.load(ty, b.select(runs, address, b.alloca(ty)))
            });
            load.replace_with(&[value]);
        }
    }
}
