//! Scalars that a `kernels` region only reads are passed by value. One that is present is current on the device, and
//! fetching it would make the host wait for the queue; so unless the host needs it too, the kernels load it themselves.

use crate::names::mark;
use crate::rewrite::effects::is_pure;
use crate::rewrite::motion::{sink, substitute};
use accc_ir::{Builder, Kind, Op, Type, Value};
use std::collections::{HashMap, HashSet};

/// A complex number of doubles.
const LARGEST: u64 = 16;

/// After the passes that ask the host for counts and sizes.
pub(crate) fn leave_on_device(function: Op) {
    for read in function.find_all(Kind::IF).into_iter().filter(|op| op.has(mark::PRESENT_SCALAR)) {
        let (scalar, device) =
            (read.result(), read.operand(0).definition().expect("it is a test").operand(0));
        let Some((on_host, launches)) = dependents(scalar).filter(|_| scalar.ty().size() <= LARGEST) else {
            continue;
        };
        for launch in launches {
            sink(launch, |op| on_host.contains(&op));
            let (users, b) = (launch.walk(), Builder::at_start(launch.body(), launch.location()));
            let current = b.choose(
                b.is_not_zero(device),
                |b| {
                    b.op(Kind::LOAD)
                        .operands(&[device])
                        .flag(mark::UNCHANGED, true)
                        .results(&[scalar.ty()])
                        .build()
                        .results()
                },
                |_| vec![scalar],
            );
            substitute(&users, &HashMap::from([(scalar, current[0])]));
        }
        let fetch = read.body().ops();
        let b = Builder::before(fetch[0]);
        b.scf_yield(&[b.zero(scalar.ty())]);
        fetch.into_iter().rev().for_each(Op::erase);
    }
}

/// What the host computes from `scalar`, and the launches that use any of that. `None` if the host acts on it, or may
/// have taken a count, a size or an address from it: those all have 64 bits.
fn dependents(scalar: Value) -> Option<(HashSet<Op>, Vec<Op>)> {
    let (mut on_host, mut launches, mut pending) = (HashSet::new(), Vec::new(), vec![scalar]);
    while let Some(value) = pending.pop() {
        if [Type::i64(), Type::index(), Type::ptr()].contains(&value.ty()) {
            return None;
        }
        for user in value.users() {
            match user.ancestors().find(|outer| outer.has(mark::LAUNCH)) {
                Some(launch) if !launches.contains(&launch) => launches.push(launch),
                Some(_) => {}
                None if !is_pure(user) || user.results().len() != 1 => return None,
                None => pending.extend(on_host.insert(user).then(|| user.result())),
            }
        }
    }
    Some((on_host, launches))
}
