//! Without `-march`, a kernel has versions for AVX2 and AVX-512 too, and each call takes the best that the processor runs.
//! All must give the same results, so none fuses products with sums, and those of a kernel that reorders real sums
//! are made from the same vectorised code.

use super::independence::reorders;
use super::width;
use crate::Options;
use crate::names::{Callee, mark};
use crate::rewrite::effects::is_load;
use crate::rewrite::symbols;
use accc_abi::{entry, vectors};
use accc_ir::{Attribute, Builder, IntTest, Kind, LlvmModule, Module, Op, Value};
use std::collections::HashSet;

const AVX2: &str = "+avx2,+bmi,+bmi2,+lzcnt,+popcnt";
const AVX512: &str = "+avx512f,+avx512bw,+avx512dq,+avx512vl";

/// On the versions that LLVM optimises alike, as if both had AVX2.
const FIXED_ORDER: &str = "accc-fixed-order";

/// Whether kernels get versions.
pub(crate) fn are_made(options: &Options) -> bool {
    let is_tuned = options.optimisation >= 2 && !options.sanitize && !options.exact_exceptions;
    cfg!(target_arch = "x86_64") && is_tuned && options.cpu.is_none() && options.extensions.is_empty()
}

/// A kernel's functions, each with the vectors that it needs, narrowest first.
pub(super) struct Versions(Vec<(i64, Op)>);

impl Versions {
    pub(super) fn only(function: Op) -> Versions {
        Versions(vec![(vectors::BASELINE, function)])
    }

    /// `function` is a kernel whose loops have been lowered.
    pub(super) fn of(module: &Module, function: Op, options: &Options) -> Versions {
        let has_loops = function.find_all(Kind::FOR).into_iter().any(|op| op.has(mark::INDEPENDENT));
        let keeps_order =
            has_loops && !options.fast_math && reorders_sums(module, function, &mut HashSet::new());
        if !has_loops
            || keeps_order && (has_troublesome_calls(module, function) || has_masked_loads(function))
        {
            return Versions::only(function);
        }
        let fma = if options.fast_math { ",+fma" } else { "" };
        let mut wanted = vec![(vectors::AVX2, "avx2", format!("{AVX2}{fma}"))];
        wanted.extend(
            (width::is_widest(function) && !keeps_order)
                .then(|| (vectors::AVX512, "avx512", format!("{AVX2},{AVX512}"))),
        );
        let copy = |(level, name, features): (i64, &str, String)| {
            let copy = function.duplicate();
            copy.set_attribute("sym_name", Attribute::string(format!("{}.{name}", symbols::name(function))));
            allow(copy, &features);
            (level, module.add(copy))
        };
        let copies: Vec<_> = wanted.into_iter().map(copy).collect();
        if keeps_order {
            allow(function, AVX2);
            width::add_attribute(function, &[FIXED_ORDER, "baseline"]);
            copies.iter().for_each(|copy| width::add_attribute(copy.1, &[FIXED_ORDER, "wide"]));
        } else {
            // Hardly any processor runs this one, so little time goes into compiling it.
            width::add_attribute(function, &["optsize"]);
            width::add_attribute(function, &["noimplicitfloat"]);
        }
        Versions([vec![(vectors::BASELINE, function)], copies].concat())
    }

    pub(super) fn call(&self, module: &Module, b: Builder, arguments: &[Value]) {
        let call = |b: Builder, function: Op| _ = b.call(symbols::name(function), arguments, None);
        let [(_, baseline), wider @ ..] = &self.0[..] else { return };
        if wider.is_empty() {
            return call(b, *baseline);
        }
        let level = entry::VECTORS.call(module, b, &[]).result();
        let otherwise = wider.iter().rev().fold(b, |b, &(needed, function)| {
            let (_, then, otherwise) = b.open_if(b.compare(IntTest::Ge, level, b.i64(needed)), &[]);
            call(b.within(then), function);
            [then, otherwise].into_iter().for_each(|side| b.within(side).scf_yield(&[]));
            Builder::at_start(otherwise, b.location())
        });
        call(otherwise, *baseline);
    }
}

fn allow(function: Op, features: &str) {
    width::add_attribute(
        function,
        &["target-features", &format!("{features},+prefer-no-gather,+prefer-no-scatter")],
    );
}

/// Once LLVM has chosen the order of the sums, keeps its code generator to that, and takes AVX2 from the baseline.
pub(crate) fn fix_order(llvm: &LlvmModule) {
    for function in llvm.functions_with(FIXED_ORDER) {
        function.forbid_rearranging();
        if function.attribute(FIXED_ORDER).as_deref() == Some("baseline") {
            function.remove_attribute("target-features");
        }
    }
}

/// AVX2's measured half as fast as the branches that the baseline keeps, and these versions cannot use AVX-512's.
fn has_masked_loads(function: Op) -> bool {
    let is_masked = |load: Op| {
        let is_sequential = |op: &Op| !op.has(mark::INDEPENDENT);
        load.ancestors().take_while(is_sequential).any(|op| op.is(Kind::IF))
            && !load.ancestors().all(|op| is_sequential(&op))
    };
    function.walk().into_iter().filter(|&op| is_load(op)).any(is_masked)
}

/// A callee might be inlined in one version only, and the vector form of a function needs AVX2.
fn has_troublesome_calls(module: &Module, function: Op) -> bool {
    let is_in_vector_loop = |op: Op| op.ancestors().any(|it| it.has(mark::INDEPENDENT));
    let may_be_inlined = |callee: Op| symbols::is_defined(callee) && !callee.has("no_inline");
    function.walk().into_iter().filter(width::is_costly).any(|op| {
        is_in_vector_loop(op) || !op.is(Kind::CALL) || symbols::callee(module, op).is_some_and(may_be_inlined)
    })
}

/// The order would depend on the width of the vectors.
fn reorders_sums(module: &Module, function: Op, seen: &mut HashSet<Op>) -> bool {
    function.walk().into_iter().any(|op| match op.kind() {
        Kind::CALL => symbols::callee(module, op).is_some_and(|callee| {
            let will_reorder =
                || crate::kernel::Nest::inside(callee).iter().any(|nest| !nest.reductions().is_empty());
            seen.insert(callee) && (will_reorder() || reorders_sums(module, callee, seen))
        }),
        _ => reorders(op),
    })
}
