//! Calls from the host to code that announces nothing: the Fortran library, the OpenACC API, and foreign code.

use super::accesses::Announcer;
use crate::gpu::services::libm_function;
use crate::names::{Callee, mark};
use crate::rewrite::effects::root;
use crate::rewrite::records::site;
use crate::rewrite::symbols;
use accc_abi::entry::{self, Function};
use accc_abi::sanitizer::access::WRITE;
use accc_ir::{Attribute, Builder, Kind, Linkage, Module, Op, Type, Value};

/// How an argument of the Fortran library gives its data.
#[derive(Clone, Copy)]
enum Given {
    Descriptor,
    Namelist,
    /// The argument at this position is its length.
    Text(usize),
}

/// The arguments by which users' arrays and strings reach a function of the library: position, kind and flags.
fn library_arguments(name: &str) -> &'static [(usize, Given, i64)] {
    use Given::*;
    let internal =
        name.strip_prefix("ioBeginInternal").map(|it| (it.starts_with("Array"), it.ends_with("Output")));
    match (name, internal) {
        ("ioOutputDescriptor", _) => &[(1, Descriptor, 0)],
        ("ioInputDescriptor", _) => &[(1, Descriptor, WRITE)],
        ("ioOutputNamelist", _) => &[(1, Namelist, 0)],
        ("ioInputNamelist", _) => &[(1, Namelist, WRITE)],
        ("ioOutputAscii", _) => &[(1, Text(2), 0)],
        (_, Some((true, true))) => &[(0, Descriptor, WRITE)],
        (_, Some((true, false))) => &[(0, Descriptor, 0)],
        (_, Some((false, true))) => &[(0, Text(1), WRITE)],
        (_, Some((false, false))) => &[(0, Text(1), 0)],
        ("CharacterCompareScalar1", _) => &[(0, Text(2), 0), (1, Text(3), 0)],
        ("Index1" | "Scan1" | "Verify1", _) => &[(0, Text(1), 0), (2, Text(3), 0)],
        _ => &[],
    }
}

/// For the routines of MPI whose first argument is only read: the position of its count.
fn count_of_send_buffer(name: &str) -> Option<usize> {
    let routine = name.strip_prefix("mpi_")?.strip_suffix('_')?;
    let routine = routine.trim_end_matches("_f08");
    match routine.strip_prefix('i').unwrap_or(routine) {
        "send" | "bsend" | "rsend" | "ssend" | "sendrecv" | "gather" | "allgather" | "alltoall" => Some(1),
        "reduce" | "allreduce" | "scan" => Some(2),
        _ => None,
    }
}

/// A symbol that exists only if the function `name` is instrumented.
fn proof_name(name: &str) -> String {
    format!("{name}.sanitized")
}

pub(super) fn define_proof(module: &Module, function: Op) {
    if !symbols::is_internal(function) {
        let proof = module.global(
            function.location(),
            &proof_name(symbols::name(function)),
            Type::i8(),
            Linkage::Weak,
            1,
        );
        proof.set_attribute("value", Attribute::int(Type::i8(), 0));
    }
}

/// The callee's name and the arguments, unless the call is through a procedure pointer.
pub(super) fn named_call(call: Op) -> Option<(&'static str, Vec<Value>)> {
    let mut operands = call.operands();
    let name =
        call.text("callee").or_else(|| operands.remove(0).defined_by(Kind::ADDRESSOF)?.text("global_name"));
    Some((name?, operands))
}

pub(super) fn instrument(module: &Module, announcer: &mut Announcer, call: Op) {
    let Some((name, arguments)) = named_call(call) else { return };
    let b = Builder::before(call);
    if module.symbol(name).is_some_and(symbols::is_defined) {
        return;
    }
    if let Some(name) = name.strip_prefix("_FortranA") {
        for &(position, given, flags) in library_arguments(name) {
            let data = arguments[position];
            let whole = |entry_point: Function| {
                _ = entry_point.call(module, b, &[site(module, b), data, b.i64(flags)])
            };
            match given {
                Given::Descriptor => whole(entry::SANITIZE_DESCRIBED),
                Given::Namelist => whole(entry::SANITIZE_NAMELIST),
                Given::Text(length) => {
                    announcer.call(b, entry::SANITIZE_HOST, [data, arguments[length]], flags, b.null(), &[]);
                }
            }
        }
    } else if name.starts_with("acc_") || name.starts_with("accc_f_") {
        let data = call.text(mark::NAME).map_or_else(|| b.null(), |name| module.c_string(b, name));
        entry::SANITIZE_ROUTINE.call(module, b, &[site(module, b), data]);
    } else if !(name.starts_with("accc_") && !name.starts_with("accc_cuda_")
        || matches!(name, "malloc" | "aligned_alloc" | "free")
        || libm_function(name).is_some())
    {
        announce_if_foreign(module, b, name, &arguments);
    }
}

/// Only the linker knows whether a procedure of another file is instrumented.
fn announce_if_foreign(module: &Module, b: Builder, name: &str, arguments: &[Value]) {
    let proof = proof_name(name);
    if module.symbol(&proof).is_none() {
        module.global(b.location(), &proof, Type::i8(), Linkage::ExternalWeak, 1);
    }
    b.when(b.is_zero(b.address_of(&proof)), |b| {
        let count = count_of_send_buffer(name).and_then(|position| arguments.get(position));
        if let Some(&count) = count.filter(|count| count.ty().is_ptr()) {
            entry::SANITIZE_SEND.call(module, b, &[site(module, b), arguments[0], count]);
        }
        let writable = arguments.iter().skip(count.iter().len());
        let mut addresses: Vec<Value> = writable.flat_map(|&argument| reachable(b, argument)).collect();
        addresses.extend(addresses.is_empty().then(|| b.null()));
        for address in addresses {
            entry::SANITIZE_FOREIGN.call(module, b, &[site(module, b), address]);
        }
    });
}

/// The addresses that an argument may give away: itself, and the one that a descriptor or `c_ptr` starts with.
fn reachable(b: Builder, argument: Value) -> Vec<Value> {
    if argument.ty() == Type::i64() && argument.as_int().is_none() {
        return vec![b.int_to_address(argument)];
    }
    if !argument.ty().is_ptr() {
        return Vec::new();
    }
    let stores_address = |(user, position): (Op, usize)| {
        user.is(Kind::STORE)
            && position == 1
            && (user.operand(0).ty().is_ptr() || user.operand(0).defined_by(Kind::PTRTOINT).is_some())
    };
    let holds_address =
        root(argument).defined_by(Kind::ALLOCA).is_some() && argument.uses().into_iter().any(stores_address);
    std::iter::once(argument).chain(holds_address.then(|| b.load(Type::ptr(), argument))).collect()
}
