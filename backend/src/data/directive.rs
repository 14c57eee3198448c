//! What `if`, `self`, `async` and `wait` mean for a directive.

use crate::names::Callee;
use crate::rewrite::records::{site, stack_record};
use accc_abi::entry;
use accc_abi::{DEFAULT_QUEUE, SYNC, UNSPECIFIED};
use accc_ir::{Attribute, Builder, Kind, Module, Op, Value};

/// Where and when a directive acts.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    /// An `i1`: whether it acts on a device with memory of its own.
    pub(crate) offload: Value,
    /// An `i1`: whether `if` or `self` keeps a compute region on the calling thread.
    pub(crate) on_calling_thread: Value,
    pub(crate) queue: Value,
}

pub(super) struct Directive {
    pub(super) op: Op,
    pub(super) placement: Placement,
}

impl Directive {
    /// Decides where the directive acts and does its waiting, just before `op`.
    pub(super) fn new(module: &Module, op: Op, has_device_code: bool) -> Directive {
        let b = Builder::before(op);
        let enabled = op.optional("if").unwrap_or_else(|| b.bool(true));
        let local = op.optional("self").unwrap_or_else(|| b.bool(op.has("selfAttr")));
        let on_calling_thread = b.or(b.not(enabled), local);
        let separate = b.is_not_zero(entry::OFFLOADING.call(module, b, &[]).result());
        let mut offload = b.and(separate, b.not(on_calling_thread));
        let queue = queue(b, op);

        if op.has("wait") || op.has("waitOnly") || op.optional("wait").is_some() {
            // A compute region runs, and so waits, whatever its condition says; the host then waits itself.
            let is_compute = matches!(op.kind(), Kind::ACC_PARALLEL | Kind::ACC_SERIAL | Kind::ACC_KERNELS);
            let waiter = b.select(offload, queue, b.i64(SYNC));
            b.when(if is_compute { separate } else { offload }, |b| wait(module, b, op, waiter));
        }
        if !has_device_code {
            b.when(offload, |b| refuse_device(module, b));
            offload = b.bool(false);
        }
        Directive { op, placement: Placement { offload, on_calling_thread, queue } }
    }
}

fn refuse_device(module: &Module, b: Builder) {
    const MESSAGE: &str = "this file was compiled without device code: compile it with the -acc option of the rest of the program";
    let (file, line, _) = b.location().position().unwrap_or(("unknown", 0, 0));
    let arguments = [module.c_string(b, MESSAGE), module.c_string(b, file), b.i32(line as i32)];
    module.call(b, "_FortranAReportFatalUserError", &arguments, None);
}

pub(super) fn queue(b: Builder, op: Op) -> Value {
    match op.optional("async") {
        Some(number) => b.to_i64(number),
        None => b.i64(if op.has("async") || op.has("asyncOnly") { DEFAULT_QUEUE } else { SYNC }),
    }
}

/// Makes `waiter` wait for the queues that `op` lists, or for all if it lists none.
pub(super) fn wait(module: &Module, b: Builder, op: Op, waiter: Value) {
    let operands: Vec<Value> = op.group("wait").into_iter().map(|value| b.to_i64(value)).collect();
    let lengths =
        op.attribute("waitOperandsSegments").map_or_else(|| vec![operands.len() as i64], Attribute::numbers);
    let leads_with_device = op.attribute("hasWaitDevnum").map(Attribute::elements).unwrap_or_default();
    let mut rest = &operands[..];
    let mut lists: Vec<(Option<Value>, &[Value])> = Vec::new();
    for (position, length) in lengths.into_iter().enumerate() {
        let list;
        (list, rest) = rest.split_at(length as usize);
        lists.push(match list.split_first() {
            Some((&device, queues)) if leads_with_device.get(position) == Some(&Attribute::bool(true)) => {
                (Some(device), queues)
            }
            _ => (op.optional("wait_devnum").map(|device| b.to_i64(device)), list),
        });
    }
    if op.has("waitOnly") && lists.iter().all(|(_, queues)| !queues.is_empty()) {
        lists.push((None, &[]));
    }
    for (device, queues) in lists {
        let device = device.unwrap_or_else(|| b.i64(UNSPECIFIED));
        let arguments =
            [site(module, b), device, stack_record(b, queues), b.i64(queues.len() as i64), waiter];
        entry::WAIT.call(module, b, &arguments);
    }
}
