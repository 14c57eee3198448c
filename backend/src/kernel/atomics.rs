//! Atomic constructs as LLVM's atomic instructions: native where one fits, by compare-and-swap elsewhere.

use crate::rewrite::effects::root;
use crate::rewrite::motion::splice;
use accc_ir::{Attribute, Builder, Error, Linkage, Module, Op, Type, Value};
use std::collections::HashMap;

/// With the numbers of `llvm.atomicrmw`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Native {
    Exchange = 0,
    Add = 1,
    Subtract = 2,
    And = 3,
    Or = 5,
    Xor = 6,
    Max = 7,
    Min = 8,
    FloatAdd = 11,
    FloatMax = 13,
    FloatMin = 14,
}

impl Native {
    /// The operation of an `llvm.atomicrmw`, if it is a sum.
    pub(crate) fn of(op: Op) -> Option<Native> {
        let number = op.attribute("bin_op").filter(|_| op.is("llvm.atomicrmw"))?.as_int()?;
        [Native::Add, Native::Subtract, Native::FloatAdd].into_iter().find(|&known| known as i64 == number)
    }
}

/// With the numbers of LLVM's atomic orderings.
#[derive(Clone, Copy)]
enum Ordering {
    Relaxed = 2,
    Acquire = 4,
    Release = 5,
}

pub(crate) fn native(b: Builder, operation: Native, address: Value, operand: Value) -> Value {
    ordered(b, operation, address, operand, Ordering::Relaxed)
}

fn ordered(b: Builder, operation: Native, address: Value, operand: Value, ordering: Ordering) -> Value {
    b.op("llvm.atomicrmw")
        .operands(&[address, operand])
        .attribute("bin_op", Attribute::i64(operation as i64))
        .attribute("ordering", Attribute::i64(ordering as i64))
        .value(operand.ty())
}

pub(crate) fn lower(module: &Module, function: Op) -> Result<(), Error> {
    for op in function.walk().into_iter().filter(|op| op.name().starts_with("acc.atomic.")) {
        if op.parent().is_some_and(|parent| parent.is("acc.atomic.capture")) {
            continue;
        }
        let b = Builder::before(op);
        match op.name() {
            "acc.atomic.read" => b.store(read(module, b, element(op)?, op.operand(0)), op.operand(1)),
            "acc.atomic.capture" => {
                let [first, second, ..] = op.body().ops()[..] else { continue };
                let reads_first = first.is("acc.atomic.read");
                let (capture, change) = if reads_first { (first, second) } else { (second, first) };
                let (old, new) = modify(module, b, change);
                b.store(if reads_first { old } else { new }, capture.operand(1));
            }
            _ => drop(modify(module, b, op)),
        }
        op.erase();
    }
    note_arrays(function);
    Ok(())
}

/// On an `llvm.atomicrmw`: the type of the view of the array that it changes.
pub(crate) const ARRAY: &str = "accc.array";

/// Atomics take addresses, so a view that nothing else uses will be gone when a target asks for the array's shape.
fn note_arrays(function: Op) {
    let views = function.find_all("memref.reinterpret_cast").into_iter().map(Op::result);
    let types: HashMap<Value, Type> = views.filter_map(|view| Some((view.view_base()?, view.ty()))).collect();
    for atomic in function.find_all("llvm.atomicrmw") {
        if let Some(&ty) = types.get(&root(atomic.operand(0))) {
            atomic.set_attribute(ARRAY, Attribute::of_type(ty));
        }
    }
}

fn element(read: Op) -> Result<Type, Error> {
    let ty = read.attribute("element_type").and_then(Attribute::as_type);
    ty.ok_or_else(|| Error::at(read.location(), "an atomic read needs its type"))
}

/// Wider values, and complex numbers, which are aligned only as their parts are, go under a lock.
fn fits_a_word(ty: Type) -> bool {
    (ty.is_int() || ty.is_float()) && ty.size() <= 8
}

fn read(module: &Module, b: Builder, ty: Type, address: Value) -> Value {
    if !fits_a_word(ty) {
        return locked(module, b, ty, address, |_, old| old).0;
    }
    b.op("llvm.load")
        .operands(&[address])
        .attribute("ordering", Attribute::i64(Ordering::Relaxed as i64))
        .attribute("alignment", Attribute::i64(ty.size() as i64))
        .value(ty)
}

/// Carries out an `acc.atomic.update` or `write`, and gives the values before and after.
fn modify(module: &Module, b: Builder, op: Op) -> (Value, Value) {
    let address = op.operand(0);
    if op.is("acc.atomic.write") {
        let new = op.operand(1);
        return match fits_a_word(new.ty()) {
            true => (native(b, Native::Exchange, address, new), new),
            false => locked(module, b, new.ty(), address, |_, _| new),
        };
    }
    let (body, old) = (op.body(), op.body().argument(0));
    let end = body.terminator().expect("an update yields");
    // The expression is evaluated once, however often the update is tried.
    for inner in body.ops().into_iter().filter(|&inner| inner != end) {
        if !inner.operands().into_iter().chain(inner.captures()).any(|value| value.is_defined_inside(op)) {
            b.insert(inner);
        }
    }
    let compute = |b: Builder, old: Value| {
        splice(body, &[old], b);
        end.operand(0)
    };
    if !fits_a_word(old.ty()) {
        locked(module, b, old.ty(), address, compute)
    } else if let Some((operation, operand)) = as_native(b, op) {
        let old = native(b, operation, address, operand);
        (old, compute(b, old))
    } else {
        compare_and_swap(module, b, old.ty(), address, compute)
    }
}

fn as_native(b: Builder, update: Op) -> Option<(Native, Value)> {
    let old = update.body().argument(0);
    let [op, end] = update.body().ops()[..] else { return None };
    let [left, right] = op.operands()[..] else { return None };
    if end.operands() != op.results() || left == right {
        return None;
    }
    let other = if left == old { right } else { left };
    let operation = match op.name() {
        "arith.subf" if left == old => return Some((Native::FloatAdd, b.apply("arith.negf", &[other]))),
        "arith.subi" if left == old => Native::Subtract,
        "arith.addi" => Native::Add,
        "arith.andi" => Native::And,
        "arith.ori" => Native::Or,
        "arith.xori" => Native::Xor,
        "arith.maxsi" => Native::Max,
        "arith.minsi" => Native::Min,
        "arith.addf" => Native::FloatAdd,
        "arith.maxnumf" => Native::FloatMax,
        "arith.minnumf" => Native::FloatMin,
        _ => return None,
    };
    Some((operation, other))
}

fn compare_and_swap(
    module: &Module,
    b: Builder,
    ty: Type,
    address: Value,
    compute: impl FnOnce(Builder, Value) -> Value,
) -> (Value, Value) {
    let bits = Type::int(8 * ty.size() as u32);
    let (attempts, attempt, again) = b.open_while(&[read(module, b, ty, address), b.zero(ty)]);
    let (inside, expected) = (b.within(attempt), attempt.argument(0));
    let new = compute(inside, expected);
    let outcome = inside
        .op("llvm.cmpxchg")
        .operands(&[
            address,
            inside.cast("arith.bitcast", expected, bits),
            inside.cast("arith.bitcast", new, bits),
        ])
        .attribute("success_ordering", Attribute::i64(Ordering::Relaxed as i64))
        .attribute("failure_ordering", Attribute::i64(Ordering::Relaxed as i64))
        .value(Type::structure(&[bits, Type::i1()]));
    let found = inside.cast("arith.bitcast", inside.extract(outcome, 0), ty);
    inside.loop_while(inside.not(inside.extract(outcome, 1)), &[found, new]);
    b.within(again).scf_yield(&again.arguments());
    (attempts.results()[0], attempts.results()[1])
}

fn locked(
    module: &Module,
    b: Builder,
    ty: Type,
    address: Value,
    compute: impl FnOnce(Builder, Value) -> Value,
) -> (Value, Value) {
    let [old, new] = [b.alloca(ty), b.alloca(ty)];
    under_lock(module, b, |b| {
        let value = b.load(ty, address);
        let result = compute(b, value);
        for (value, place) in [(value, old), (result, new), (result, address)] {
            b.store(value, place);
        }
    });
    (b.load(ty, old), b.load(ty, new))
}

/// Runs `critical` while holding the program's one lock.
pub(crate) fn under_lock(module: &Module, b: Builder, critical: impl FnOnce(Builder)) {
    const LOCK: &str = "accc_atomic_lock";
    if module.symbol(LOCK).is_none() {
        let lock = module.global(b.location(), LOCK, Type::i32(), Linkage::Weak, 4);
        lock.set_attribute("value", Attribute::i32(0));
        lock.set_attribute("accc.saved", Attribute::unit());
    }
    let (_, attempt, again) = b.open_while(&[]);
    let inside = b.within(attempt);
    let lock = inside.address_of(LOCK);
    let taken = inside.is_zero(ordered(inside, Native::Exchange, lock, inside.i32(1), Ordering::Acquire));
    // The winner works and lets go inside the loop: lanes of a warp would wait for ever for one that has left it.
    inside.when(taken, |b| {
        critical(b);
        ordered(b, Native::Exchange, lock, b.i32(0), Ordering::Release);
    });
    inside.loop_while(inside.not(taken), &[]);
    b.within(again).scf_yield(&[]);
}
