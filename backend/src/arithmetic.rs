//! Says how freely floating-point operations may be rewritten.

use crate::Options;
use crate::names::mark;
use crate::rewrite::effects::{is_load, is_store};
use accc_ir::{Attribute, Builder, Kind, Module, Op, Value};

/// Infinities stay meaningful: reductions start from them.
const FAST_IN_ORDER: [&str; 4] = ["nnan", "nsz", "arcp", "afn"];

pub(crate) fn relax(module: &Module, options: &Options) {
    let fuses = !options.unfused && (options.fast_math || options.optimisation >= 2);
    if !fuses && !options.fast_math {
        return;
    }
    for op in module.op().walk().into_iter().filter(|op| op.has("fastmath") && !op.is(Kind::CMPF)) {
        let mut flags = Vec::new();
        if options.fast_math {
            flags.extend(FAST_IN_ORDER);
            flags.extend((!keeps_its_order(op)).then_some("reassoc"));
        } else if op.has(mark::REDUCED) {
            flags.extend(["reassoc", "nsz"]);
        }
        flags.extend((fuses && (is_sum(op) || is_term(op))).then_some("contract"));
        if !flags.is_empty() {
            op.set_attribute("fastmath", Attribute::parse(&format!("#arith.fastmath<{}>", flags.join(","))));
        }
    }
}

fn is_sum(op: Op) -> bool {
    matches!(op.kind(), Kind::ADDF | Kind::SUBF)
}

/// Whether it is a product, or the negative of one, that only sums of its own expression use. No store has been
/// forwarded yet, so one that goes through a variable is not, and is rounded.
fn is_term(op: Op) -> bool {
    let is_product = |op: Op| op.is(Kind::MULF) && !op.has(mark::PARENTHESISED);
    let is_negated_product = || {
        op.is(Kind::NEGF)
            && !op.has(mark::PARENTHESISED)
            && op.operand(0).definition().is_some_and(is_product)
    };
    let adds = |user: Op| is_sum(user) || user.is(Kind::NEGF) && is_term(user);
    (is_product(op) || is_negated_product()) && op.result().users().into_iter().all(adds)
}

/// `(a + b) - a` is how programs find a rounding error, and Fortran promises to compute it so.
fn keeps_its_order(op: Op) -> bool {
    if !is_sum(op) {
        return op.has(mark::PARENTHESISED);
    }
    let is_enclosed_sum = |op: Op| is_sum(op) && op.has(mark::PARENTHESISED);
    let is_inner = is_enclosed_sum(op) && op.result().users().into_iter().any(is_sum);
    let is_outer = op.operands().into_iter().filter_map(Value::definition).any(is_enclosed_sum);
    (is_inner || is_outer) && !accumulates(op)
}

/// Whether it is the sum in `s = s + ...`, which vectorising has to reorder.
fn accumulates(sum: Op) -> bool {
    let loads =
        sum.operands().into_iter().filter_map(|operand| operand.definition()).filter(|&op| is_load(op));
    let places: Vec<_> = loads.map(Op::operands).collect();
    sum.result()
        .users()
        .into_iter()
        .any(|user| is_store(user) && places.iter().any(|place| *place == user.operands()[1..]))
}

/// Joins each sum with a product that [`relax`] chose, once no pass looks for sums any more. Given just the flags, LLVM
/// would copy them to other products as it moves signs about. They stay only on sums that it may reorder anyway.
pub(crate) fn fuse(module: &Module) {
    settle_fusing(module, true);
}

/// Takes back what [`relax`] chose.
pub(crate) fn forbid_fusing(module: &Module) {
    settle_fusing(module, false);
}

fn settle_fusing(module: &Module, fuses: bool) {
    let only_contracts = Attribute::parse("#arith.fastmath<contract>");
    let is_chosen = |op: &Op| op.attribute("fastmath") == Some(only_contracts);
    let clear = |op: Op| op.set_attribute("fastmath", Attribute::parse("#arith.fastmath<none>"));
    for sum in module.op().walk().into_iter().filter(|op| is_sum(*op) && is_chosen(op)) {
        let product_at = |position: usize| {
            let term = sum.operand(position).definition().filter(is_chosen)?;
            let is_negated = term.is(Kind::NEGF);
            let product = if is_negated { term.operand(0).definition().filter(is_chosen)? } else { term };
            product.is(Kind::MULF).then_some((position, product, is_negated))
        };
        let Some((position, product, is_negated)) = product_at(0).or_else(|| product_at(1)).filter(|_| fuses)
        else {
            clear(sum);
            continue;
        };
        let (b, subtracts) = (Builder::before(sum), sum.is(Kind::SUBF));
        let signed =
            |value: Value, negative: bool| if negative { b.apply(Kind::NEGF, &[value]) } else { value };
        let factor = signed(product.operand(0), is_negated != (subtracts && position == 1));
        let addend = signed(sum.operand(1 - position), subtracts && position == 0);
        sum.replace_with(&[b.apply(Kind::FMULADD, &[factor, product.operand(1), addend])]);
    }
}

/// Whether the host's arithmetic must raise no exception that the program's own does not, and round as it runs.
pub(crate) fn is_exact_in_exceptions(module: &Module, options: &Options) -> bool {
    let observers = ["feenableexcept", "fetestexcept", "fesetround"];
    options.exact_exceptions || observers.iter().any(|name| module.symbol(name).is_some())
}

/// LLVM takes arithmetic to be harmless: it would divide ahead of the test that the divisor is not zero, or pair two
/// quotients in a vector of four. It can do neither between instructions that it knows nothing of.
pub(crate) fn hold_in_place(module: &Module) {
    for op in module.op().walk() {
        let may_raise = match op.kind() {
            Kind::NEGF | Kind::MATH_ABSF | Kind::MATH_COPYSIGN => false,
            Kind::SITOFP => matches!(op.operand(0).ty().int_bits(), Some(32 | 64)),
            kind => op.has("fastmath") || matches!(kind, Kind::FPTOSI | Kind::TRUNCF | Kind::EXTF),
        };
        if !may_raise {
            continue;
        }
        op.set_operand(0, opaque(Builder::before(op), op.operand(0)));
        let result = op.result();
        if result.ty().float_bits().is_some() {
            let held = opaque(Builder::after(op), result);
            result.replace_uses_if(held, |user| Some(user) != held.definition());
        }
    }
}

fn opaque(b: Builder, value: Value) -> Value {
    let register = match value.ty().float_bits() {
        None => "=r,0",
        Some(80) => "={st},0",
        Some(_) => "=x,0",
    };
    b.op(Kind::INLINE_ASM)
        .operands(&[value])
        .attribute("asm_string", Attribute::string(""))
        .attribute("constraints", Attribute::string(register))
        .flag("has_side_effects", true)
        .value(value.ty())
}
