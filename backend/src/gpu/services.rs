//! What device code may call besides device routines. Output and stops are written to a log, which the host plays
//! back through the Fortran runtime: formats then mean exactly what they mean on the host.

use super::teams::index;
use super::{Hardware, heap};
use crate::kernel::atomics::{self, Native};
use crate::kernel::routines;
use crate::names::{Callee, mark, marker};
use crate::rewrite::motion::remove_dead_code;
use crate::rewrite::records::{store_words, word_address};
use crate::rewrite::symbols;
use accc_abi::{Log, LogKind, LogRecord, device_type, entry};
use accc_ir::{Builder, Error, IntTest, Kind, Linkage, Location, Module, Op, Type, Value};
use std::collections::HashSet;

/// The log, as a variable that kernels receive.
pub(super) const LOG: &str = "accc.log";

// What [`supply`] makes of the C library's functions. The first never gives null.
accc_abi::functions! {
    DEVICE_MALLOC = "device.malloc"(bytes: i64) -> *mut u8;
    DEVICE_FREE = "device.free"(memory: *mut u8);
}

/// Whether [`supply`] has defined it.
pub(super) fn is_service(function: Op) -> bool {
    ["device.", "_Fortran"].iter().any(|prefix| symbols::name(function).starts_with(prefix))
}

/// Those with an `f` appended are for single precision.
const LIBM: [&str; 44] = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "copysign",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "fabs",
    "floor",
    "fma",
    "fmax",
    "fmin",
    "fmod",
    "hypot",
    "ilogb",
    "j0",
    "j1",
    "ldexp",
    "lgamma",
    "log",
    "log10",
    "log1p",
    "logb",
    "nextafter",
    "pow",
    "remainder",
    "round",
    "scalbn",
    "sin",
    "sinh",
    "tan",
    "tanh",
    "tgamma",
    "y0",
];

/// The name of a function of libm without its suffix, and whether it is for single precision.
pub(crate) fn libm_function(name: &str) -> Option<(&str, bool)> {
    let is_known = |name: &&str| LIBM.contains(name) || matches!(*name, "y1" | "sqrt" | "trunc" | "rint");
    Some(name)
        .filter(is_known)
        .map(|name| (name, false))
        .or_else(|| Some((name.strip_suffix('f').filter(is_known)?, true)))
}

/// Whether a function of this name is the device's own business, and no other file's.
pub(crate) fn is_supplied(name: &str) -> bool {
    marker::is_marker(name)
        || libm_function(name).is_some()
        || ["_Fortran", "accc_", "llvm."].iter().any(|start| name.starts_with(start))
        || matches!(name, "malloc" | "aligned_alloc" | "free" | "acc_on_device")
}

/// Whether devices have this function of the C or Fortran library, as far as its name tells.
pub(super) fn is_on_every_device(declaration: Op) -> bool {
    const PREFIXES: [&str; 7] = [
        "Stop",
        "ReportFatalUserError",
        "Abort",
        "ioBeginExternalListOutput",
        "ioBeginExternalFormattedOutput",
        "ioOutput",
        "ioEnd",
    ];
    let name = symbols::name(declaration);
    let is_listed =
        |rest: &str| rest != "ioOutputDescriptor" && PREFIXES.iter().any(|it| rest.starts_with(it));
    matches!(name, "malloc" | "aligned_alloc" | "free")
        || libm_function(name).is_some()
        || name.strip_prefix("_FortranA").is_some_and(is_listed)
}

/// Gives every call that the kernels can reach a callee that exists on the device.
pub(crate) fn resolve_calls(module: &Module, roots: &[Op], hardware: Hardware) -> Result<(), Error> {
    let mut pending = roots.to_vec();
    let mut seen: HashSet<Op> = HashSet::new();
    while let Some(user) = pending.pop() {
        if !seen.insert(user) || symbols::is_variable(user) {
            continue;
        }

        routines::apply_bindings(module, user);
        drop_data_actions(user);
        for op in user.walk() {
            let Some(symbol) = symbols::reference(op).and_then(|(_, name)| module.symbol(name)) else {
                continue;
            };
            let symbol = if symbol.is(Kind::FUNC) && !symbols::is_defined(symbol) {
                supply(module, symbol, op, hardware)?
            } else {
                symbol
            };
            if op.is(Kind::CALL) {
                check_call(op, symbol)?;
            }
            pending.push(symbol);
        }
    }
    Ok(())
}

/// Whether the kernel's log may hold more than a stop.
pub(crate) fn can_print(code: &Module, kernel: Op) -> bool {
    symbols::reachable(code, &[kernel]).into_iter().any(|it| symbols::name(it).starts_with("_FortranAio"))
}

/// A routine's data directives act only when it runs on the host.
fn drop_data_actions(function: Op) {
    let questions = entry::OFFLOADING.calls_in(function);
    if questions.is_empty() {
        return;
    }
    questions.into_iter().for_each(|call| call.replace_with(&[Builder::before(call).i64(0)]));
    [entry::DATA_ENTER, entry::DATA_EXIT]
        .into_iter()
        .flat_map(|action| action.calls_in(function))
        .for_each(Op::erase);
    remove_dead_code(function);
}

/// A call through an implicit interface may go through the callee's address.
pub(super) fn make_direct(call: Op) {
    let address = call.operands().first().and_then(|callee| callee.defined_by(Kind::ADDRESSOF));
    if let Some((address, name)) =
        address.and_then(|op| Some((op, op.text("global_name")?))).filter(|_| !call.has("callee"))
    {
        let result = call.results().first().map(|result| result.ty());
        call.replace_with(&Builder::before(call).call(name, &call.operands()[1..], result).results());
        if address.result().is_unused() {
            address.erase();
        }
    }
}

fn fortran_name(symbol: Op) -> &'static str {
    symbol.text(mark::NAME).unwrap_or_else(|| symbols::name(symbol).trim_end_matches('_'))
}

fn check_call(call: Op, callee: Op) -> Result<(), Error> {
    let passed: Vec<Type> = call.operands().into_iter().map(Value::ty).collect();
    if (passed, call.results().first().map(|result| result.ty())) == callee.signature() {
        return Ok(());
    }
    Err(Error::at(
        call.location(),
        format!("this call does not match the definition of `{}`", fortran_name(callee)),
    ))
}

fn supply(module: &Module, declaration: Op, user: Op, hardware: Hardware) -> Result<Op, Error> {
    let name = symbols::name(declaration);
    if marker::is_marker(name) || libm_function(name).is_some() {
        return Ok(declaration);
    }
    let (parameters, result) = declaration.signature();
    let body = accc_ir::Block::detached(&parameters);
    let service = Service { module, b: body.builder(user.location()), arguments: body.arguments() };
    let Some(returned) = service.generate(name, result, hardware) else {
        let message = match name.starts_with("_Fortran") || name.starts_with("accc_") {
            true => format!("this needs the host's runtime ({name}), so it is not supported in GPU code"),
            false => format!(
                "`{}` is called in device code, but no linked file has it as a device routine: add `!$acc routine` to it, \
                 and compile it with the same -acc option",
                fortran_name(declaration)
            ),
        };
        return Err(Error::at(user.location(), message));
    };
    service.b.ret(returned);
    declaration.region(0).append(body);
    // A name of the C library would be taken for that library's function.
    if matches!(name, "malloc" | "aligned_alloc" | "free") {
        return Ok(symbols::rename(module, declaration, &format!("device.{name}")));
    }
    Ok(declaration)
}

struct Service<'a> {
    module: &'a Module,
    b: Builder,
    arguments: Vec<Value>,
}

impl Service<'_> {
    /// The body of the function `name`, and what it returns; `None` if a device has no such function.
    fn generate(&self, name: &str, result: Option<Type>, hardware: Hardware) -> Option<Option<Value>> {
        let (b, module) = (self.b, self.module);
        let nothing = (b.null(), b.i64(0));
        // emu knows its own blocks.
        let is_sealed = hardware.device_type != device_type::EMU;
        let mut returned = result.map(|ty| if ty == Type::i1() { b.bool(true) } else { b.zero(ty) });
        match (name.strip_prefix("_FortranA").unwrap_or(name), &self.arguments[..]) {
            ("ioBeginExternalListOutput", &[unit, ..]) => self.log(b, LogKind::BeginOutput, unit, nothing),
            ("ioBeginExternalFormattedOutput", &[format, length, _, unit, ..]) => {
                self.log(b, LogKind::BeginOutput, unit, (format, length))
            }
            (
                "ioOutputInteger8" | "ioOutputInteger16" | "ioOutputInteger32" | "ioOutputInteger64",
                &[_, number],
            ) => {
                self.log_item(LogKind::Integer, number);
            }
            ("ioOutputReal32" | "ioOutputReal64", &[_, number]) => self.log_item(LogKind::Real, number),
            ("ioOutputComplex32" | "ioOutputComplex64", &[_, real, imaginary]) => {
                self.log_item(LogKind::Complex, b.structure(&[real, imaginary]))
            }
            ("ioOutputLogical", &[_, truth]) => {
                self.log_item(LogKind::Logical, b.convert(truth, Type::i32()))
            }
            ("ioOutputAscii", &[_, text, length]) => self.log(b, LogKind::Text, length, (text, length)),
            ("ioSetAdvance", &[_, text, length]) => self.log(b, LogKind::Advance, b.i64(0), (text, length)),
            ("ioBeginFlush", _) => self.log(b, LogKind::BeginFlush, b.i64(0), nothing),
            ("ioFlushIfOpen" | "ioFlushAll", _) => [LogKind::BeginFlush, LogKind::EndOutput]
                .into_iter()
                .for_each(|kind| self.log(b, kind, b.i64(0), nothing)),
            ("ioEndIoStatement", _) => self.log(b, LogKind::EndOutput, b.i64(0), nothing),
            ("StopStatement", &[code, is_error, _]) => self.stop(is_error, code, nothing),
            ("StopStatementText", &[text, length, is_error, _]) => {
                self.stop(is_error, b.i64(0), (text, length))
            }
            ("ReportFatalUserError", &[message, _, line]) => {
                self.fail(b, line, (message, length_of(b, message)))
            }
            ("Abort", []) => {
                const MESSAGE: &[u8] = b"device code called `abort`";
                self.fail(b, b.i64(0), (module.constant(b, MESSAGE), b.i64(MESSAGE.len() as i64)))
            }
            ("malloc", &[bytes]) | ("aligned_alloc", &[_, bytes]) => {
                const MESSAGE: &[u8] = b"the device's heap has no room for a temporary or automatic array";
                let bytes = b.add(b.max(bytes, b.i64(1)), b.i64(if is_sealed { heap::ROOM } else { 0 }));
                let memory = marker::ALLOCATE.call(module, b, &[bytes]).result();
                b.when(b.is_zero(memory), |b| {
                    self.fail(b, b.i64(0), (module.constant(b, MESSAGE), b.i64(MESSAGE.len() as i64)))
                });
                returned = Some(if is_sealed { heap::seal(b, memory) } else { memory });
            }
            ("free", &[memory]) => {
                let message = accc_abi::FOREIGN_FREE.as_bytes();
                let refuse = |b: Builder| {
                    self.fail(b, b.i64(0), (module.constant(b, message), b.i64(message.len() as i64)))
                };
                b.when(b.is_not_zero(memory), |b| {
                    let block = if is_sealed { heap::unseal(b, memory, refuse) } else { memory };
                    marker::FREE.call(module, b, &[block]);
                })
            }
            ("acc_on_device", &[asked]) => {
                let is = |kind| b.compare(IntTest::Eq, b.to_i64(asked), b.i64(kind));
                returned =
                    Some(b.convert(b.or(is(device_type::NOT_HOST), is(hardware.device_type)), result?));
            }
            _ => return None,
        }
        Some(returned)
    }

    fn log_item(&self, kind: LogKind, item: Value) {
        let (b, bytes) = (self.b, item.ty().size() as i64);
        let copy = b.alloca(item.ty());
        b.store(item, copy);
        self.log(b, kind, b.i64(bytes), (copy, b.i64(bytes)));
    }

    fn stop(&self, is_error: Value, code: Value, message: (Value, Value)) {
        let b = self.b;
        let kind =
            b.select(b.is_not_zero(is_error), b.i64(LogKind::ErrorStop as i64), b.i64(LogKind::Stop as i64));
        self.record(b, kind, code, message);
        marker::EXIT.call(self.module, b, &[]);
    }

    fn fail(&self, b: Builder, line: Value, message: (Value, Value)) {
        self.log(b, LogKind::Fault, line, message);
        marker::EXIT.call(self.module, b, &[]);
    }

    fn log(&self, b: Builder, kind: LogKind, value: Value, payload: (Value, Value)) {
        self.record(b, b.i64(kind as i64), value, payload);
    }

    fn record(&self, b: Builder, kind: Value, value: Value, (payload, bytes): (Value, Value)) {
        const NAME: &str = "device.log";
        if self.module.symbol(NAME).is_none() {
            define_recorder(self.module, NAME);
        }
        b.call(NAME, &[kind, b.to_i64(value), payload, b.to_i64(bytes)], None);
    }
}

fn length_of(b: Builder, text: Value) -> Value {
    let (search, test, step) = b.open_while(&[b.i64(0)]);
    let (inside, position) = (b.within(test), test.argument(0));
    inside
        .loop_while(inside.is_not_zero(inside.load(Type::i8(), inside.offset(text, position))), &[position]);
    let inside = b.within(step);
    inside.scf_yield(&[inside.add(step.argument(0), inside.i64(1))]);
    search.result()
}

fn define_recorder(module: &Module, name: &str) {
    let location = Location::unknown();
    module.global(location, LOG, Type::i8(), Linkage::External, 8);
    let (_, entry) = module.define(
        location,
        name,
        &[Type::i64(), Type::i64(), Type::ptr(), Type::i64()],
        None,
        Linkage::Internal,
    );
    let b = entry.builder(location);
    let [kind, value, payload, bytes] = [0, 1, 2, 3].map(|position| entry.argument(position));
    let in_block = b.add(
        b.mul(index(b, Kind::GPU_THREAD_ID, "y"), index(b, Kind::GPU_BLOCK_DIM, "x")),
        index(b, Kind::GPU_THREAD_ID, "x"),
    );
    let thread =
        b.add(b.mul(index(b, Kind::GPU_BLOCK_ID, "x"), b.i64(accc_abi::MAX_BLOCK_THREADS)), in_block);

    let log = b.address_of(LOG);
    let size = b.add(b.i64(size_of::<LogRecord>() as i64), b.and(b.add(bytes, b.i64(7)), b.i64(-8)));
    let start = atomics::native(b, Native::Add, log, size);
    b.when(b.compare(IntTest::Le, b.add(start, size), b.load(Type::i64(), word_address(b, log, 1))), |b| {
        let record = b.offset(b.offset_by(log, size_of::<Log>() as i64), start);
        store_words(b, record, &[kind, thread, value, bytes]);
        let text = b.offset_by(record, size_of::<LogRecord>() as i64);
        b.repeat(bytes, |b, at| b.store(b.load(Type::i8(), b.offset(payload, at)), b.offset(text, at)));
    });
    b.ret(None);
}
