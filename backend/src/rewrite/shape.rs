//! How the values in a loop's body depend on its index.

use super::effects::{is_load, is_pure, is_store};
use accc_ir::{Builder, Kind, Op, Type, Value};

const DEEPEST: u32 = 16;

/// Whether pure operations compute `value` from what is defined outside `scope` and from values that `given` accepts.
pub(crate) fn is_computed_from(value: Value, scope: Op, given: &dyn Fn(Value) -> bool) -> bool {
    fn check(value: Value, scope: Op, given: &dyn Fn(Value) -> bool, depth: u32) -> bool {
        let is_derived = |op: Op| {
            depth > 0
                && is_pure(op)
                && op.operands().into_iter().all(|operand| check(operand, scope, given, depth - 1))
        };
        !value.is_defined_inside(scope) || given(value) || value.definition().is_some_and(is_derived)
    }
    check(value, scope, given, DEEPEST)
}

pub(crate) fn is_invariant(value: Value, scope: Op) -> bool {
    is_computed_from(value, scope, &|_| false)
}

/// Whether `value` is `index` plus something that `is_fixed` accepts.
pub(crate) fn steps_with(value: Value, index: Value, is_fixed: &dyn Fn(Value) -> bool) -> bool {
    stride_with(value, index, is_fixed) == Some(1)
}

/// The constant, if `value` is `index` times one, plus something that `is_fixed` accepts.
pub(crate) fn stride_with(value: Value, index: Value, is_fixed: &dyn Fn(Value) -> bool) -> Option<i64> {
    let Some(op) = value.definition() else { return (value == index).then_some(1) };
    let of = |moving: usize| stride_with(op.operand(moving), index, is_fixed);
    let beside_fixed = |moving: usize| is_fixed(op.operand(1 - moving)).then(|| of(moving))?;
    let scaled = |moving: usize| op.operand(1 - moving).as_int()?.checked_mul(of(moving)?);
    match op.kind() {
        Kind::INDEX_CAST | Kind::EXTSI | Kind::TRUNCI => of(0),
        Kind::SUBI => beside_fixed(0),
        Kind::ADDI => beside_fixed(0).or_else(|| beside_fixed(1)),
        Kind::MULI => scaled(0).or_else(|| scaled(1)),
        _ => None,
    }
}

/// Whether the same pure operations compute both.
pub(crate) fn are_equal(a: Value, b: Value) -> bool {
    let same = |(x, y): (Op, Op)| {
        is_pure(x)
            && x.kind() == y.kind()
            && x.attributes() == y.attributes()
            && a.ty() == b.ty()
            && x.operands().len() == y.operands().len()
            && x.operands().into_iter().zip(y.operands()).all(|(a, b)| are_equal(a, b))
    };
    a == b || a.definition().zip(b.definition()).is_some_and(same)
}

/// What a load or a store moves.
pub(crate) fn accessed_type(access: Op) -> Type {
    if is_load(access) { access.result().ty() } else { access.operand(0).ty() }
}

/// The view or pointer of a load or a store, and the indices.
pub(crate) fn place(access: Op) -> Vec<Value> {
    access.operands().split_off(usize::from(is_store(access)))
}

/// Makes a load or a store go to `address`.
pub(crate) fn redirect(access: Op, address: Value) {
    let b = Builder::before(access);
    match access.kind() {
        Kind::MEMREF_LOAD => access.replace_with(&[b.load(access.result().ty(), address)]),
        Kind::MEMREF_STORE => {
            b.store(access.operand(0), address);
            access.erase();
        }
        _ => access.set_operand(usize::from(is_store(access)), address),
    }
}

/// Of a view that has a base, slowest first. `number` makes an `i64` of each that is no constant.
pub(crate) fn sizes_and_strides(
    b: Builder,
    view: Value,
    number: &mut dyn FnMut(Value) -> Value,
) -> [Vec<Value>; 2] {
    let (_, sizes, strides) = view.ty().as_memref().expect("a view is a memref");
    [(sizes, "sizes"), (strides, "strides")].map(|(known, group)| {
        let mut dynamic = view.definition().into_iter().flat_map(|op| op.group(group));
        let mut next = || number(dynamic.next().expect("a view has each operand"));
        known.into_iter().map(|it| it.map_or_else(&mut next, |it| b.i64(it))).collect()
    })
}

/// A load from a view, or a store to one.
pub(crate) struct Access {
    pub(crate) op: Op,
    pub(crate) view: Value,
    /// Outermost first.
    pub(crate) indices: Vec<Value>,
}

impl Access {
    pub(crate) fn of(op: Op) -> Option<Access> {
        let operands = op.operands();
        let (&view, indices) = operands.get(usize::from(is_store(op))..)?.split_first()?;
        ((is_load(op) || is_store(op)) && view.ty().is_memref()).then(|| Access {
            op,
            view,
            indices: indices.to_vec(),
        })
    }

    /// Routines have no views. There an array is its first element's address, and has one index.
    pub(crate) fn of_any_array(op: Op) -> Option<Access> {
        let element = || {
            let step = place(op)[0].defined_by(Kind::GEP)?;
            let is_whole = step.attribute("elem_type")?.as_type()? == accessed_type(op);
            is_whole.then(|| Access { op, view: step.operand(0), indices: step.operands().split_off(1) })
        };
        Access::of(op).or_else(|| (is_load(op) || is_store(op)).then(element)?)
    }

    /// The index whose neighbouring values are neighbours in memory.
    pub(crate) fn fastest(&self) -> Option<Value> {
        let is_dense =
            self.view.ty().as_memref().is_none_or(|(_, _, strides)| strides.last() == Some(&Some(1)));
        self.indices.last().copied().filter(|_| is_dense)
    }
}
