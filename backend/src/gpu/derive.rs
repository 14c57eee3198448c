//! Has the host compute, once for a launch, what every thread would compute alike from the kernel's parameters.

use crate::rewrite::motion::{Recomputer, remove_dead_code};
use crate::rewrite::records::{store_words, word_address};
use crate::rewrite::uniform::Uniform;
use crate::rewrite::{symbols, words};
use accc_ir::{Attribute, Builder, Kind, Linkage, Module, Op, Type, Value};
use std::collections::HashSet;

/// Beyond these 4 kB a kernel needs a later driver.
const MOST_PARAMETERS: usize = 512;

/// The runtime's record of that name.
#[derive(Clone, Default)]
pub(crate) struct Derivation {
    pub(crate) function: Option<String>,
    pub(crate) count: usize,
}

impl Derivation {
    /// Defines a function in `host` that computes these uniform values of `kernel` from its first parameters.
    pub(super) fn define(host: &Module, kernel: Op, values: &[Value]) -> Derivation {
        let name = host.unused_name(&format!("{}.derive", symbols::name(kernel)));
        let (function, entry) =
            host.define(kernel.location().in_scope(None), &name, &[Type::ptr(); 2], None, Linkage::Internal);
        let (b, given) = (entry.builder(kernel.location()), kernel.body().arguments());
        let mut load = |parameter: Value| {
            let position = given.iter().position(|&other| other == parameter)?;
            Some(b.load(parameter.ty(), word_address(b, entry.argument(0), position)))
        };
        let mut copies = Recomputer::new(kernel, b);
        let as_word = |&value: &Value| {
            let copy = copies.value_or(value, &mut load).expect("it has only parameters to go by");
            if copy.ty().is_ptr() { copy } else { b.to_i64(copy) }
        };
        store_words(b, entry.argument(1), &values.iter().map(as_word).collect::<Vec<_>>());
        b.ret(None);
        // The promise holds only where the kernel gets as far as that operation.
        for op in function.walk().into_iter().filter(|op| op.has("overflowFlags")) {
            op.set_attribute("overflowFlags", Attribute::parse("#arith.overflow<none>"));
        }
        Derivation { function: Some(name), count: values.len() }
    }
}

/// Gives `kernel` the uniform values that it uses as its parameters.
pub(super) fn parameters(host: &Module, kernel: Op) -> Derivation {
    let uniform = Uniform::of(kernel);
    let mut wanted = frontier(kernel, &uniform, |_| true);
    if wanted.len() > MOST_PARAMETERS {
        let is_reciprocal = |value: Value| {
            value.defined_by(Kind::TRUNCI).is_some_and(|op| op.operand(0).defined_by(Kind::DIVUI).is_some())
        };
        wanted = std::cmp::min_by_key(wanted, frontier(kernel, &uniform, is_reciprocal), Vec::len);
    }
    let (entry, old) = (kernel.body(), kernel.body().arguments());
    let derivation = Derivation::define(host, kernel, &wanted);

    let promises = kernel.attribute("arg_attrs").map(Attribute::elements).unwrap_or_default();
    let promise = |value: &Value| {
        let source = value.defined_by(Kind::GEP).map_or(*value, |step| step.operand(0));
        let position = old.iter().position(|&it| it == source);
        position.and_then(|position| promises.get(position).copied()).unwrap_or(Attribute::dictionary(&[]))
    };
    kernel.set_attribute("arg_attrs", Attribute::array(&wanted.iter().map(promise).collect::<Vec<_>>()));
    let b = Builder::at_start(entry, kernel.location());
    let mut types = Vec::new();
    for value in wanted {
        let word = entry.add_argument(if value.ty().is_ptr() { Type::ptr() } else { Type::i64() });
        types.push(word.ty());
        value.replace_uses(if value.ty().is_ptr() {
            word
        } else {
            words::join(b, &mut [word].into_iter(), value.ty())
        });
    }
    remove_dead_code(kernel);
    entry.remove_first_arguments(old.len());
    kernel.set_attribute("function_type", Attribute::of_type(super::kernel_type(&types)));
    derivation
}

/// The lanes and the workers follow the parameters that the runtime gives.
pub(super) fn take_block_shape(kernel: Op) {
    let b = Builder::at_start(kernel.body(), kernel.location());
    let [lanes, workers] = [(); 2].map(|()| {
        let narrow = b.convert(kernel.body().add_argument(Type::i64()), Type::i32());
        b.convert(b.cast(Kind::EXTUI, narrow, Type::i64()), Type::index())
    });
    for size in kernel.find_all(Kind::GPU_BLOCK_DIM) {
        let is_x = size.attribute("dimension").is_some_and(|dimension| dimension.keyword() == "x");
        size.replace_with(&[if is_x { lanes } else { workers }]);
    }
}

/// The uniform values that the rest of the kernel uses. Those that are not `worth` a parameter give way to their operands.
fn frontier(kernel: Op, uniform: &Uniform, worth: impl Fn(Value) -> bool) -> Vec<Value> {
    // What a parameter promises about aliasing passes to an offset from it, if nothing else leads into that memory.
    let is_origin = |op: Op| {
        let only_compares = |user: &Op| *user == op || user.is(Kind::ICMP) && uniform.contains(user.result());
        op.is(Kind::GEP)
            && op.operands().into_iter().all(|operand| uniform.contains(operand))
            && op.operand(0).definition().is_none()
            && op.operand(0).users().iter().all(only_compares)
    };
    let is_uniform =
        |op: &Op| op.results().first().is_some_and(|&result| uniform.contains(result) || is_origin(*op));
    let mut pending: Vec<Value> =
        kernel.walk().into_iter().filter(|op| !is_uniform(op)).flat_map(Op::operands).collect();
    pending.reverse();
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(value) = pending.pop() {
        match value.definition() {
            _ if !seen.insert(value) => {}
            None if uniform.contains(value) => found.push(value),
            Some(op) if is_origin(op) => found.push(value),
            Some(op) if uniform.contains(value) => {
                // LLVM gains from seeing constants and that an integer is a narrow one; a condition needs a comparison anyway.
                let is_plain = op.operands().is_empty()
                    || matches!(
                        op.kind(),
                        Kind::EXTSI | Kind::EXTUI | Kind::INDEX_CAST | Kind::CMPI | Kind::ICMP
                    );
                if !is_plain
                    && value.ty().size() <= 8
                    && has_parameter(value, &mut HashSet::new())
                    && worth(value)
                {
                    found.push(value);
                } else {
                    pending.extend(op.operands());
                }
            }
            _ => {}
        }
    }
    found
}

fn has_parameter(value: Value, seen: &mut HashSet<Value>) -> bool {
    seen.insert(value)
        && value.definition().is_none_or(|op| op.operands().into_iter().any(|it| has_parameter(it, seen)))
}
