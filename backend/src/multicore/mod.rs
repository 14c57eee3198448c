//! Kernels and device routines for CPU cores: a gang is a call on one thread, and its vector loops are SIMD.

pub(crate) mod across_files;
mod chain;
mod choices;
mod columns;
mod cost;
pub(crate) mod extremes;
mod handover;
mod independence;
mod invariants;
mod loops;
mod routines;
mod runs;
mod share;
mod streaming;
mod strips;
mod subscripts;
mod tallies;
mod twins;
mod unroll;
pub(crate) mod versions;
mod width;

pub(crate) use independence::annotate_independent_loops;

use crate::kernel::{Gangs, Kernel, Levels, Nest, Size, Storage, Tally, bind_gangs};
use crate::names::mark;

use crate::rewrite::motion::{hoist_allocas, prologue};
use crate::rewrite::records::{site, static_record, store_words, word_address};
use crate::rewrite::symbols;
use crate::{Options, Remark};
use accc_abi::Owner;
use accc_ir::{Attribute, Builder, Kind, Linkage, Module, Op, Type, Value};
use std::collections::HashSet;
use versions::Versions;

/// Private arrays above this many bytes come from the runtime, not from a thread's stack.
const LARGEST_ON_STACK: i64 = 64 << 10;

pub(crate) fn is_tuned(options: &Options) -> bool {
    options.optimisation >= 2 && !options.sanitize
}

pub(crate) fn lower(module: &Module, options: &Options) -> Vec<Remark> {
    let (tune, mut remarks) = (is_tuned(options), Vec::new());
    let hosts = if tune { symbols::functions(module) } else { Vec::new() };
    let neighbours: HashSet<&str> = hosts.iter().copied().flat_map(chain::neighbours).collect();
    for kernel in Kernel::all(module) {
        lower_kernel(module, kernel, options, neighbours.contains(kernel.name()), &mut remarks);
    }
    hosts.into_iter().for_each(|function| chain::Host::delay_launches(module, function));
    for function in symbols::functions(module) {
        if tune {
            promise_distinct_arguments(function);
        }
        let nests = Nest::inside(function);
        if !nests.is_empty() {
            if tune {
                routines::expose_vector_loops(module, function);
            }
            let b = prologue(function);
            let shares_with_caller = nests.iter().any(|nest| nest.levels().gang.is_some());
            let gangs = if shares_with_caller { current_gang(module, b) } else { only_gang(b) };
            if tune {
                routines::lower_tuned(module, function, gangs)
            } else {
                loops::lower(function, gangs, None, None)
            }
        }
        if tune {
            width::widen_if_costly(function);
            subscripts::widen(function);
        }
        hoist_allocas(function);
    }
    // A debugger would show a twin's lines.
    if tune && !options.line_tables {
        twins::merge(
            module,
            symbols::functions(module).into_iter().filter(|it| it.has(mark::GANG_BODY)).collect(),
        );
    }
    remarks
}

/// Only here: on a GPU the promise would also cover the other threads.
fn promise_distinct_arguments(function: Op) {
    let Some(positions) = function.attribute(mark::DISTINCT).map(Attribute::numbers) else { return };
    let mut promises = function.attribute("arg_attrs").map(Attribute::elements).unwrap_or_default();
    let none = Attribute::dictionary(&[]);
    promises.resize(function.body().arguments().len(), none);
    for (_, promise) in
        (0..).zip(&mut promises).filter(|(at, promise)| positions.contains(at) && **promise == none)
    {
        *promise = Attribute::parse("{llvm.noalias}");
    }
    function.set_attribute("arg_attrs", Attribute::array(&promises));
}

fn only_gang(b: Builder) -> Gangs {
    Gangs { index: b.i64(0), sizes: [b.i64(1); 3] }
}

/// Where a kernel tells gang routines which gang runs them: the index, then each size less 1, so that zeros say
/// "the only gang" to a routine that the host calls.
fn current_gang_record(module: &Module, b: Builder) -> Value {
    const NAME: &str = "accc_current_gang";
    if module.symbol(NAME).is_none() {
        let global = module.global(b.location(), NAME, Type::array(Type::i8(), 32), Linkage::Weak, 8);
        global.set_attribute("value", Attribute::string([0; 32]));
        global.mark("thread_local_");
    }
    b.address_of(NAME)
}

fn current_gang(module: &Module, b: Builder) -> Gangs {
    let record = current_gang_record(module, b);
    let word = |index| b.load(Type::i64(), word_address(b, record, index));
    Gangs { index: word(0), sizes: [1, 2, 3].map(|index| b.add(word(index), b.i64(1))) }
}

fn lower_kernel(
    module: &Module,
    kernel: Kernel,
    options: &Options,
    has_neighbours: bool,
    remarks: &mut Vec<Remark>,
) {
    let (function, tune) = (kernel.0, is_tuned(options));
    let calls_gang_routine = crate::kernel::routines::calls_gang_routine(module, function);
    let mut levels: Vec<Levels> = Nest::inside(function).into_iter().map(Nest::levels).collect();
    levels.extend(calls_gang_routine.then_some(Levels { gang: Some(1), ..Levels::default() }));

    for nest in Nest::inside(function) {
        while nest.take_clause(Nest::LIKELY_COUNT).is_some() {}
    }
    if tune {
        width::widen(function);
        // The call of a library copies a row more slowly than its loop does.
        ["no-builtin-memcpy", "no-builtin-memmove"]
            .into_iter()
            .for_each(|it| width::add_attribute(function, &[it]));
        routines::expose_vector_loops(module, function);
    }
    let link = has_neighbours.then(|| chain::Link::of(module, kernel));
    remarks.extend(link.as_ref().and_then(|link| chain::remark(kernel, link)));
    let link = link.and_then(Result::ok);
    let mut storage = kernel.partials();
    let finish = kernel
        .finish(module)
        .map(|finish| gang_function(module, finish, &mut storage, options, Extras::default()));
    let run = gang_function(
        module,
        function,
        &mut storage,
        options,
        Extras { announce_gang: calls_gang_routine, tune, takes_rows: link.is_some() },
    );

    let b = accc_ir::Block::detached(&[]).builder(function.location());
    if let Some(link) = link {
        link.record(module, b, kernel, &rows_name(function));
    }
    static_record(module, b, &kernel.record_name(), |b| {
        let words = [
            site(module, b),
            module.c_string(b, kernel.name()),
            b.i64(Levels::bits(&levels)),
            b.address_of(&run),
            finish.map_or_else(|| b.null(), |finish| b.address_of(&finish)),
            static_record(module, b, "storage", |b| {
                storage.iter().flat_map(|storage| storage.words(b)).collect()
            }),
            b.i64(storage.len() as i64),
            b.i64(0),
        ];
        debug_assert_eq!(8 * words.len(), size_of::<accc_abi::Kernel>());
        words.to_vec()
    });
}

#[derive(Clone, Copy, Default)]
struct Extras {
    announce_gang: bool,
    tune: bool,
    /// It gets a `RowsFunction` too.
    takes_rows: bool,
}

fn rows_name(function: Op) -> String {
    format!("{}.rows", symbols::name(function))
}

/// Lowers `function`, and returns the name of the runtime's `GangFunction` that calls it. The two stay apart so
/// that what the arguments promise about aliasing reaches LLVM.
fn gang_function(
    module: &Module,
    function: Op,
    storage: &mut Vec<Storage>,
    options: &Options,
    Extras { announce_gang, tune, takes_rows }: Extras,
) -> String {
    let (entry, arguments) = (function.body(), function.body().arguments());
    let b = prologue(function);
    let (gang, gangs) = (entry.add_argument(Type::i64()), entry.add_argument(Type::i64()));
    let rows = takes_rows.then(|| share::Rows {
        first: entry.add_argument(Type::i64()),
        end: entry.add_argument(Type::i64()),
    });
    let numbers = entry.arguments().len();
    let mut memory: Vec<Value> = storage.iter().map(|_| entry.add_argument(Type::ptr())).collect();
    let position = bind_gangs(function, b, gang, gangs, &memory);
    if announce_gang {
        let (record, sizes) =
            (current_gang_record(module, b), position.sizes.map(|size| b.sub(size, b.i64(1))));
        store_words(b, record, &[&[gang], &sizes[..]].concat());
        let end = Builder::before(entry.terminator().expect("a kernel returns"));
        store_words(end, record, &[end.i64(0); 4]);
    }
    let mut own_copy = |size: Size| {
        let first = entry.add_argument(Type::ptr());
        storage.push(Storage { owner: Owner::Thread, size });
        memory.push(first);
        first
    };
    let mut shared = arguments.clone();
    for Tally { array, offset, bytes } in Kernel(function).tallies().into_iter().filter(|_| tune) {
        let tally = Tally { array: arguments[array], offset: arguments[offset], bytes: arguments[bytes] };
        let copy = own_copy(Size::Argument(bytes));
        tallies::privatise(module, function, b, tally, copy);
        shared.push(copy);
    }
    subscripts::widen(function);
    independence::note_shared_arguments(function, arguments.len());
    let mut promises = function.attribute("arg_attrs").map(Attribute::elements).unwrap_or_default();
    let promised =
        arguments.iter().zip(&promises).filter(|(_, promise)| **promise != Attribute::dictionary(&[]));
    let distinct: Vec<Value> = promised.map(|(&argument, _)| argument).collect();
    loops::lower(
        function,
        position,
        rows,
        tune.then_some(&loops::Tuning { module, shared: &shared, distinct: &distinct }),
    );
    let mut private_arrays = Vec::new();
    for alloca in function.find_all(Kind::ALLOCA) {
        let is_small = |size: &Size| matches!(size, Size::Fixed(..=LARGEST_ON_STACK));
        let Some(size) = Size::of_alloca(alloca, &arguments).filter(|size| !is_small(size)) else { continue };
        private_arrays.push((alloca, own_copy(size)));
    }
    private_arrays.into_iter().for_each(|(alloca, address)| alloca.replace_with(&[address]));

    promises.resize(numbers, Attribute::dictionary(&[]));
    promises.resize(entry.arguments().len(), Attribute::parse("{llvm.noalias}"));
    let types: Vec<Type> = entry.arguments().into_iter().map(Value::ty).collect();
    function.set_attribute("arg_attrs", Attribute::array(&promises));
    function.set_attribute("function_type", Attribute::of_type(Type::function(&types, None)));

    // Inlined into its caller, it would be optimised twice.
    function.mark("no_inline");
    function.mark(mark::GANG_BODY);

    let has_versions = tune && versions::are_made(options);
    let versions =
        if has_versions { Versions::of(module, function, options) } else { Versions::only(function) };
    let wrap = |name: &str, count: usize, numbers: &dyn Fn(Builder, &[Value]) -> Vec<Value>| {
        let parameters = [vec![Type::ptr(); 2], vec![Type::i64(); count]].concat();
        let (_, caller) =
            module.define(function.location().in_scope(None), name, &parameters, None, Linkage::Internal);

        let b = caller.builder(function.location());
        let load_all = |values: &[Value], record: Value| -> Vec<Value> {
            values
                .iter()
                .enumerate()
                .map(|(index, value)| b.load(value.ty(), word_address(b, record, index)))
                .collect()
        };
        let passed = [
            load_all(&arguments, caller.argument(0)),
            numbers(b, &caller.arguments()[2..]),
            load_all(&memory, caller.argument(1)),
        ];
        versions.call(module, b, &passed.concat());
        b.ret(None);
    };
    let name = format!("{}.gang", symbols::name(function));
    wrap(&name, 2, &|b, given| [given.to_vec(), vec![b.i64(-1); if takes_rows { 2 } else { 0 }]].concat());
    if takes_rows {
        wrap(&rows_name(function), 3, &|b, given| vec![given[0], b.i64(1), given[1], given[2]]);
    }
    name
}
