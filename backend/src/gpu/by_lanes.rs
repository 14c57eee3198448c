//! A gang loop around a vector loop that reads the same data in every gang has each block stream all of that data, and
//! end each iteration in a reduction. With a lane for each outer iteration, a block reads it once for all its lanes.
//! That needs many outer iterations, so it is a second kernel, which the runtime takes when there are.

use super::Hardware;
use super::memory::scalar_type;
use super::staging::common_loads;
use crate::kernel::{Kernel, Levels, Nest, Reduction};
use crate::names::{Callee, mark, marker};
use crate::rewrite::common::share_equal_values;
use crate::rewrite::effects::{accesses, is_store};
use crate::rewrite::motion::splice;
use accc_abi::BY_LANES_SUFFIX;
use accc_ir::{Attribute, Builder, Error, Kind, Module, Op, Value};

pub(crate) fn add_kernels(module: &Module, _: &[Op], hardware: Hardware) -> Result<(), Error> {
    for kernel in Kernel::all(module) {
        if hardware.is_plain || loops(kernel).is_none() {
            continue;
        }
        let other = Kernel(kernel.0.duplicate());
        other.0.set_attribute("sym_name", Attribute::string(format!("{}{BY_LANES_SUFFIX}", kernel.name())));
        share_equal_values(other.0);
        match turn(module, other) {
            Some(()) => _ = module.add(other.0),
            None => other.0.erase(),
        }
    }
    Ok(())
}

/// The kernel's one gang loop, and the one loop that it shares out.
fn loops(kernel: Kernel) -> Option<(Nest, Nest)> {
    let nests = Nest::inside(kernel.0);
    let [outer] = nests.iter().copied().filter(|nest| nest.levels().gang.is_some()).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let [inner] = Nest::inside(outer.0)[..] else { return None };
    let is_plain = |nest: Nest| {
        nest.counts().len() == 1
            && nest.reductions().into_iter().all(Reduction::is_scalar)
            && marker::CLAUSE
                .calls_in(nest.0)
                .iter()
                .all(|clause| clause.text(mark::CLAUSE) != Some("static"))
    };
    let fits = outer.levels() == Levels { gang: Some(1), ..Levels::default() }
        && nests.iter().all(|nest| !nest.levels().worker)
        && (outer.0.parent(), inner.0.parent()) == (Some(kernel.0), Some(outer.0));
    (fits && is_plain(outer) && is_plain(inner)).then_some((outer, inner))
}

/// `None` if it would not pay, or the gang's iterations have something in common that lanes cannot share.
fn turn(module: &Module, kernel: Kernel) -> Option<()> {
    let (outer, inner) = loops(kernel)?;
    common_loads(outer, inner.0)?;
    for op in kernel.0.walk().into_iter().filter(|op| op.is(Kind::ALLOCA) || op.is(Kind::CALL)) {
        match op.results()[..] {
            [_] if outer.0.contains(op) && op.is(Kind::ALLOCA) => _ = scalar_type(op)?,
            [memory] if !outer.0.contains(op) && memory.ty().is_ptr() => {
                keep_from_lanes(module, memory, outer)?
            }
            _ => {}
        }
    }
    inner.reductions().into_iter().for_each(|it| it.call.replace_with(&[it.target()]));
    marker::CLAUSE.calls_in(inner.0).into_iter().for_each(Op::erase);
    Builder::before(inner.0).repeat(inner.counts()[0], |b, index| splice(inner.0.body(), &[index], b));
    inner.0.erase();
    outer.set_levels(Levels { vector: true, ..outer.levels() });
    Some(())
}

/// Makes sure that no two iterations of `outer` change the gang's own `memory`. A scalar that each sets before it uses
/// it, and that nothing reads afterwards, becomes the iteration's.
fn keep_from_lanes(module: &Module, memory: Value, outer: Nest) -> Option<()> {
    let found = accesses(module, memory)?;
    let is_inside = |op: &Op| outer.0.contains(*op);
    let is_reduced = |op: &Op| Reduction::of(*op).is_some() && op.parent() == Some(outer.0);
    if found.writers.iter().all(|op| !is_inside(op) || is_reduced(op)) {
        return Some(());
    }
    let ty = scalar_type(memory.defined_by(Kind::ALLOCA)?)?;
    let sets = |op: Op| is_store(op) && op.operand(1) == memory && op.operand(0).ty() == ty;
    let users = memory.users();
    let first = outer.0.body().ops().into_iter().find(|&op| users.iter().any(|&user| op.contains(user)))?;
    let is_temporary =
        sets(first) && users.iter().all(|user| is_inside(user) && !is_reduced(user) || sets(*user));
    is_temporary.then(|| memory.replace_uses_if(Builder::before(first).alloca(ty), |user| is_inside(&user)))
}
