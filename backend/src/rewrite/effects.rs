//! What operations do to memory.

use super::alias_class::{class, tag};
use crate::names::{Callee, marker};
use accc_ir::{Attribute, Dialect, Kind, Module, Op, Value};

/// Whether it computes its results from its operands alone.
pub(crate) fn is_pure(op: Op) -> bool {
    let kind = op.kind();
    matches!(kind.dialect(), Dialect::Arith | Dialect::Math)
        || kind.is_llvm_constant()
        || derives_address(op)
        || marker::OPAQUE.is_called_by(op)
        || matches!(kind, Kind::PTRTOINT | Kind::INTTOPTR | Kind::ICMP | Kind::LLVM_BITCAST)
        || matches!(kind, Kind::GPU_THREAD_ID | Kind::GPU_BLOCK_DIM | Kind::GPU_BLOCK_ID | Kind::GPU_GRID_DIM)
        || matches!(kind, Kind::GPU_DYNAMIC_SHARED_MEMORY | Kind::MEMREF_POINTER)
}

/// Whether its result may point into what an operand points into.
fn derives_address(op: Op) -> bool {
    matches!(
        op.kind(),
        Kind::GEP
            | Kind::ADDRSPACECAST
            | Kind::INSERTVALUE
            | Kind::EXTRACTVALUE
            | Kind::LLVM_SELECT
            | Kind::SELECT
            | Kind::UNREALIZED_CAST
            | Kind::MEMREF_VIEW
            | Kind::MEMREF_SUBVIEW
    )
}

/// Neither atomic nor volatile.
fn is_plain(op: Op) -> bool {
    !op.has("volatile_") && op.attribute("ordering").and_then(|ordering| ordering.as_int()).unwrap_or(0) == 0
}

pub(crate) fn is_load(op: Op) -> bool {
    matches!(op.kind(), Kind::LOAD | Kind::MEMREF_LOAD) && is_plain(op)
}

pub(crate) fn is_store(op: Op) -> bool {
    matches!(op.kind(), Kind::STORE | Kind::MEMREF_STORE) && is_plain(op)
}

/// Whether a load or store is of a descriptor's field, which shares no memory with data.
pub(crate) fn is_of_descriptor(op: Op) -> bool {
    op.attribute("tbaa").is_some_and(|it| it == tag(&class("descriptor")))
}

pub(crate) fn is_terminator(op: Op) -> bool {
    op.block().and_then(|block| block.terminator()) == Some(op)
}

/// What one operation does by itself, whatever its regions hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    None,
    Reads(Value),
    Writes(Value),
    Any,
}

pub(crate) fn effect(op: Op) -> Effect {
    if is_load(op) {
        Effect::Reads(op.operand(0))
    } else if is_store(op) {
        Effect::Writes(op.operand(1))
    } else if is_pure(op)
        || op.is(Kind::ALLOCA)
        || op.is(Kind::ACC_LOOP)
        || op.kind().dialect() == Dialect::Scf
        || is_terminator(op)
    {
        Effect::None
    } else {
        Effect::Any
    }
}

/// The pointer that `address`, or a view, is an offset from.
pub(crate) fn root(address: Value) -> Value {
    let offset = address.definition().filter(|op| matches!(op.kind(), Kind::GEP | Kind::ADDRSPACECAST));
    offset.map(|op| op.operand(0)).or_else(|| address.view_base()).map_or(address, root)
}

/// Whether it is an argument by which alone its function reaches any of that memory which is written.
pub(crate) fn is_distinct(pointer: Value) -> bool {
    let promise = || {
        let function = pointer.block().filter(|_| pointer.definition().is_none())?.parent()?;
        let position = function.region(0).entry()?.arguments().iter().position(|&it| it == pointer)?;
        function.attribute("arg_attrs")?.elements().get(position).copied()
    };
    promise() == Some(Attribute::parse("{llvm.noalias}"))
}

/// Who may read and write through a pointer.
#[derive(Default)]
pub(crate) struct Accesses {
    pub(crate) readers: Vec<Op>,
    pub(crate) writers: Vec<Op>,
}

/// `None` if the pointer goes where it cannot be followed.
pub(crate) fn accesses(module: &Module, pointer: Value) -> Option<Accesses> {
    accesses_by(module, pointer.uses())
}

/// Like [`accesses`], for some of a pointer's uses.
pub(crate) fn accesses_by(module: &Module, uses: Vec<(Op, usize)>) -> Option<Accesses> {
    const DEEPEST_CALL: u32 = 4;
    let mut found = Accesses::default();
    follow(module, uses, DEEPEST_CALL, &mut found)?;
    // A view holds its pointer twice.
    for ops in [&mut found.readers, &mut found.writers] {
        let mut seen = std::collections::HashSet::new();
        ops.retain(|&op| seen.insert(op));
    }
    Some(found)
}

fn follow(module: &Module, uses: Vec<(Op, usize)>, calls_left: u32, found: &mut Accesses) -> Option<()> {
    for (user, position) in uses {
        match (user.kind(), position) {
            (Kind::ICMP, _) => {}
            // An atomic read expects the value to change.
            (Kind::ATOMICRMW | Kind::CMPXCHG | Kind::LOAD, 0) if !is_load(user) => {
                found.readers.push(user);
                found.writers.push(user);
            }
            (Kind::LOAD | Kind::MEMREF_LOAD, _) | (Kind::MEMCPY | Kind::MEMMOVE, 1) => {
                found.readers.push(user)
            }
            (Kind::STORE | Kind::MEMREF_STORE, 1) | (Kind::MEMCPY | Kind::MEMMOVE | Kind::MEMSET, 0) => {
                found.writers.push(user);
            }
            (Kind::CALL, _) => {
                found.readers.push(user);
                if callee_writes(module, user, position, calls_left)? {
                    found.writers.push(user);
                }
            }
            _ if derives_address(user) => follow(module, user.result().uses(), calls_left, found)?,
            _ => return None,
        }
    }
    Some(())
}

fn callee_writes(module: &Module, call: Op, position: usize, calls_left: u32) -> Option<bool> {
    let name = call.text("callee")?;
    let Some(entry) = module.symbol(name)?.region(0).entry() else {
        // The compiler's own functions keep no pointer.
        return marker::is_marker(name).then_some(true);
    };
    let mut inside = Accesses::default();
    follow(module, entry.arguments().get(position)?.uses(), calls_left.checked_sub(1)?, &mut inside)?;
    Some(!inside.writers.is_empty())
}
