//! The host's accesses, and the end of its variables' lives.

use super::accesses::{self, Announcer};
use super::{allocated_bytes, calls};
use crate::names::{Callee, heap, mark};
use crate::rewrite::records::site;
use crate::rewrite::symbols;
use accc_abi::entry;
use accc_ir::{Attribute, Builder, Kind, Module, Op, Value};
use std::collections::HashSet;

const MAIN_PROGRAM: &str = "MAIN__";

/// Before the directives are lowered.
pub(crate) fn announce_discarded_scalars(module: &Module) {
    for clause in module.op().walk().into_iter().filter(|op| op.has(mark::DISCARDED)) {
        let construct =
            clause.result().users().into_iter().find(|user| {
                matches!(user.kind(), Kind::ACC_PARALLEL | Kind::ACC_SERIAL | Kind::ACC_KERNELS)
            });
        let Some((construct, ty)) = construct.zip(clause.attribute("varType").and_then(Attribute::as_type))
        else {
            continue;
        };
        let (before, after) = (Builder::before(construct), Builder::after(construct));
        for (b, site) in [(before, before.null()), (after, site(module, after))] {
            let name = module.c_string(b, clause.text("name").unwrap_or_default());
            entry::SANITIZE_DISCARD.call(
                module,
                b,
                &[site, name, clause.operand(0), b.i64(ty.size() as i64)],
            );
        }
    }
}

/// `module` holds no directive and no parallel loop any more.
pub(crate) fn instrument(module: &Module) {
    let mut announcer = Announcer::new(module);
    for function in symbols::functions(module) {
        let accesses = accesses::all_in(function);
        // These may come to hold what the device has never set.
        let copies: HashSet<Value> =
            accesses.iter().filter(|it| it.ends_a_copy()).map(|it| it.root()).collect();
        let holds_copies = |it: &Op| copies.contains(&it.result()) && it.block() == Some(function.body());
        let exposed: Vec<Op> = function
            .find_all(Kind::ALLOCA)
            .into_iter()
            .filter(|it| is_exposed(it.result()) || holds_copies(it))
            .collect();
        let watched: HashSet<Op> = exposed.iter().copied().collect();
        let calls = function.find_all(Kind::CALL);
        announcer.begin_function();
        for access in accesses {
            let is_hidden = access.root().defined_by(Kind::ALLOCA).is_some_and(|it| !watched.contains(&it));
            if !is_hidden && !access.is_of_a_constant(module) {
                announcer.announce(access, entry::SANITIZE_HOST, &[]);
            }
        }
        let is_main = symbols::name(function) == MAIN_PROGRAM;
        for call in calls {
            calls::instrument(module, &mut announcer, call);
            if heap::FREE.is_called_by(call) {
                let (b, memory) = (Builder::before(call), call.operand(0));
                // The main program's own large arrays are freed at its end.
                let is_at_the_end = is_main && memory.defined_by(Kind::LOAD).is_none();
                let site = if is_at_the_end { b.null() } else { site(module, b) };
                entry::SANITIZE_FREE.call(module, b, &[site, memory, b.i64(-1)]);
            }
        }
        for end in function.find_all(Kind::RETURN).into_iter().filter(|_| !is_main) {
            let b = Builder::before(end);
            for &alloca in exposed.iter().filter(|alloca| alloca.block() == Some(function.body())) {
                entry::SANITIZE_FREE.call(
                    module,
                    b,
                    &[site(module, b), alloca.result(), allocated_bytes(b, alloca)],
                );
            }
        }
        calls::define_proof(module, function);
    }
    announcer.finish();
}

/// Whether stack memory may come to be mapped. The records that are made for the runtime and the library cannot.
fn is_exposed(pointer: Value) -> bool {
    crate::rewrite::notes::real_uses(pointer).into_iter().any(|(user, position)| {
        match (user.kind(), position) {
            (Kind::LOAD | Kind::ICMP | Kind::MEMCPY | Kind::MEMMOVE | Kind::MEMSET, _) => false,
            (Kind::STORE, 1) => false,
            (Kind::CALL, _) => {
                let keeps_nothing = |name: &str| {
                    name.starts_with("_FortranA")
                        || name.starts_with("accc_") && name != entry::SANITIZE_DISCARD.name
                };
                !user.text("callee").is_some_and(keeps_nothing)
            }
            (Kind::GEP, _) => is_exposed(user.result()),
            _ => true,
        }
    })
}
