//! Atomic constructs as LLVM's atomic instructions: native where one fits, by compare-and-swap elsewhere.

use super::Operator;
use crate::names::mark;
use crate::rewrite::effects::root;
use crate::rewrite::motion::splice;
use accc_ir::{Attribute, Builder, Error, IntTest, Kind, Linkage, Module, Op, Type, Value};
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
    /// Each but the exchange, with the operation that it does.
    const COMPUTATIONS: [(Native, Kind); 10] = [
        (Native::Add, Kind::ADDI),
        (Native::Subtract, Kind::SUBI),
        (Native::And, Kind::ANDI),
        (Native::Or, Kind::ORI),
        (Native::Xor, Kind::XORI),
        (Native::Max, Kind::MAXSI),
        (Native::Min, Kind::MINSI),
        (Native::FloatAdd, Kind::ADDF),
        (Native::FloatMax, Kind::MAXNUMF),
        (Native::FloatMin, Kind::MINNUMF),
    ];

    /// The operation of an `llvm.atomicrmw`.
    pub(crate) fn of(op: Op) -> Option<Native> {
        let number = op.attribute("bin_op").filter(|_| op.is(Kind::ATOMICRMW))?.as_int()?;
        let all = Native::COMPUTATIONS.into_iter().map(|(native, _)| native).chain([Native::Exchange]);
        all.into_iter().find(|&known| known as i64 == number)
    }

    pub(crate) fn of_computation(op: Op) -> Option<Native> {
        Native::COMPUTATIONS.into_iter().find(|&(_, kind)| op.is(kind)).map(|(native, _)| native)
    }

    pub(crate) fn of_operator(operator: Operator, ty: Type) -> Option<Native> {
        let fits =
            |native: &Native| native.operator() == Some(operator) && native.is_on_reals() == ty.is_float();
        Native::COMPUTATIONS.into_iter().map(|(native, _)| native).find(fits)
    }

    fn is_on_reals(self) -> bool {
        matches!(self, Native::FloatAdd | Native::FloatMax | Native::FloatMin)
    }

    /// What combines the effects of several.
    pub(crate) fn operator(self) -> Option<Operator> {
        Some(match self {
            Native::Exchange => return None,
            Native::Add | Native::Subtract | Native::FloatAdd => Operator::Add,
            Native::And => Operator::BitAnd,
            Native::Or => Operator::BitOr,
            Native::Xor => Operator::BitXor,
            Native::Max | Native::FloatMax => Operator::Max,
            Native::Min | Native::FloatMin => Operator::Min,
        })
    }

    /// The value that it leaves in place of `old`.
    pub(crate) fn apply(self, b: Builder, old: Value, operand: Value) -> Value {
        let computation = Native::COMPUTATIONS.into_iter().find(|&(native, _)| native == self);
        computation.map_or(operand, |(_, kind)| b.apply(kind, &[old, operand]))
    }
}

/// With the numbers of LLVM's atomic orderings.
#[derive(Clone, Copy)]
pub(crate) enum Ordering {
    Relaxed = 2,
    Acquire = 4,
    Release = 5,
}

/// Whether it is an atomic access or a fence.
pub(crate) fn is_ordered(op: Op) -> bool {
    op.has("success_ordering") || op.attribute("ordering").and_then(Attribute::as_int).unwrap_or(0) != 0
}

/// Accesses are all relaxed, and fences order them: for NVIDIA, LLVM drops the order of an `atomicrmw`.
pub(crate) fn fence(b: Builder, ordering: Ordering) -> Op {
    b.op(Kind::FENCE).attribute("ordering", Attribute::i64(ordering as i64)).build()
}

pub(crate) fn native(b: Builder, operation: Native, address: Value, operand: Value) -> Value {
    b.op(Kind::ATOMICRMW)
        .operands(&[address, operand])
        .attribute("bin_op", Attribute::i64(operation as i64))
        .attribute("ordering", Attribute::i64(Ordering::Relaxed as i64))
        .value(operand.ty())
}

pub(super) fn is_construct(op: Op) -> bool {
    matches!(
        op.kind(),
        Kind::ACC_ATOMIC_READ | Kind::ACC_ATOMIC_WRITE | Kind::ACC_ATOMIC_UPDATE | Kind::ACC_ATOMIC_CAPTURE
    )
}

pub(crate) fn lower(module: &Module, function: Op) -> Result<(), Error> {
    for op in function.walk().into_iter().filter(|op| is_construct(*op)) {
        if op.parent().is_some_and(|parent| parent.is(Kind::ACC_ATOMIC_CAPTURE)) {
            continue;
        }
        let b = Builder::before(op);
        match op.kind() {
            Kind::ACC_ATOMIC_READ => b.store(read(module, b, element(op)?, op.operand(0)), op.operand(1)),
            Kind::ACC_ATOMIC_CAPTURE => {
                let [first, second, ..] = op.body().ops()[..] else { continue };
                let reads_first = first.is(Kind::ACC_ATOMIC_READ);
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

/// Atomics take addresses, so a view that nothing else uses will be gone when a target asks for the array's shape.
fn note_arrays(function: Op) {
    let views = function.find_all(Kind::MEMREF_VIEW).into_iter().map(Op::result);
    let types: HashMap<Value, Type> = views.filter_map(|view| Some((view.view_base()?, view.ty()))).collect();
    for atomic in function.find_all(Kind::ATOMICRMW) {
        if let Some(&ty) = types.get(&root(atomic.operand(0))) {
            atomic.set_attribute(mark::ARRAY, Attribute::of_type(ty));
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
    if fits_a_word(ty) { load(b, ty, address) } else { locked(module, b, ty, address, |_, old| old).0 }
}

pub(crate) fn load(b: Builder, ty: Type, address: Value) -> Value {
    b.op(Kind::LOAD)
        .operands(&[address])
        .attribute("ordering", Attribute::i64(Ordering::Relaxed as i64))
        .attribute("alignment", Attribute::i64(ty.size() as i64))
        .value(ty)
}

/// Carries out an `acc.atomic.update` or `write`, and gives the values before and after.
fn modify(module: &Module, b: Builder, op: Op) -> (Value, Value) {
    let address = op.operand(0);
    if op.is(Kind::ACC_ATOMIC_WRITE) {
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
        let flags = body.first().and_then(|computation| computation.attribute("fastmath"));
        if flags.is_some_and(|flags| flags.to_string().contains("afn")) {
            old.definition().into_iter().for_each(|atomic| atomic.mark(mark::MAY_FLUSH));
        }
        (old, compute(b, old))
    } else {
        compare_and_swap(b, old.ty(), address, compute)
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
    match op.kind() {
        Kind::SUBF if left == old => Some((Native::FloatAdd, b.apply(Kind::NEGF, &[other]))),
        Kind::SUBI if left != old => None,
        kind => Native::COMPUTATIONS
            .into_iter()
            .find(|&(_, known)| known == kind)
            .map(|(native, _)| (native, other)),
    }
}

/// Gives the values before and after. An update that changes nothing is only a read, and so cannot fail.
pub(crate) fn compare_and_swap(
    b: Builder,
    ty: Type,
    address: Value,
    compute: impl FnOnce(Builder, Value) -> Value,
) -> (Value, Value) {
    let bits = Type::int(8 * ty.size() as u32);
    let (attempts, attempt, again) = b.open_while(&[load(b, ty, address), b.zero(ty)]);
    let (inside, expected) = (b.within(attempt), attempt.argument(0));
    let new = compute(inside, expected);
    let [before, after] = [expected, new].map(|value| inside.cast(Kind::BITCAST, value, bits));
    let swap = |b: Builder| {
        let outcome = b
            .op(Kind::CMPXCHG)
            .operands(&[address, before, after])
            .attribute("success_ordering", Attribute::i64(Ordering::Relaxed as i64))
            .attribute("failure_ordering", Attribute::i64(Ordering::Relaxed as i64))
            .value(Type::structure(&[bits, Type::i1()]));
        vec![b.extract(outcome, 0)]
    };
    let found = inside.choose(inside.compare(IntTest::Ne, before, after), swap, |_| vec![before])[0];
    inside.loop_while(
        inside.compare(IntTest::Ne, found, before),
        &[inside.cast(Kind::BITCAST, found, ty), new],
    );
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
        lock.mark(mark::SAVED);
    }
    let (attempts, attempt, again) = b.open_while(&[b.bool(true)]);
    attempts.mark(mark::LOCK_LOOP);
    let inside = b.within(attempt);
    let try_once = |b: Builder| {
        let lock = b.address_of(LOCK);
        let is_taken = b.is_zero(native(b, Native::Exchange, lock, b.i32(1)));
        b.when(is_taken, |b| {
            fence(b, Ordering::Acquire);
            critical(b);
            fence(b, Ordering::Release);
            native(b, Native::Exchange, lock, b.i32(0));
        });
        vec![b.not(is_taken)]
    };
    let is_waiting = inside.choose(attempt.argument(0), try_once, |b| vec![b.bool(false)]);
    inside.loop_while(is_waiting[0], &is_waiting);
    b.within(again).scf_yield(&again.arguments());
}
